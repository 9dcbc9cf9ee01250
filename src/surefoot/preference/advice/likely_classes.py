"""A sorting's recommendation: the likeliest class of each alternative, and its chance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.blocks import Cell, Percent, Section, Table, Text, counted, listed
from surefoot.core.result import frame
from surefoot.preference.advice.posterior import SURE, posterior
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.table import NewAlternatives
from surefoot.preference.results import Advice, class_sizes, frozen, shown_chance

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(Advice):
    """A sorting's recommendation.

    Attributes
    ----------
    classes, chances : dict
        Each alternative's likeliest class among the `labels`, and its chance, the best first. With
        costs of errors, it is the class of least expected cost.
    new : tuple of str
        The new alternatives among those.
    unsure : list of str
        Those whose class is less than 95% sure.
    weights : dict
        Of the mean model.

    References
    ----------
    Kadziński and Tervonen, "Stochastic ordinal regression for multiple criteria sorting problems",
    Decision Support Systems 55 (2013).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> said = ["B in good", "C in poor"]
    >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
    >>> cars.recommendation().unsure
    ['A']
    """

    labels: tuple[str, ...]
    classes: dict[str, str]
    chances: dict[str, float]
    weights: dict[str, float]
    new: tuple[str, ...] = ()
    by_cost: bool = False

    @property
    def unsure(self) -> list[str]:
        """Those whose class is less than 95% sure, the least sure first."""
        ranked = sorted(self.chances, key=self.chances.__getitem__)
        return [name for name in ranked if self.chances[name] < SURE]

    @property
    def _kind(self) -> str:
        return "least costly" if self.by_cost else "likeliest"

    def to_dict(self) -> dict[str, Any]:
        keys = "classes", "chances", "unsure", "weights"
        new = {"new": list(self.new)} if self.new else {}
        return {"recommendation": {key: getattr(self, key) for key in keys} | new}

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's likeliest class, and its chance."""
        return frame({"class": self.classes, "chance": self.chances})

    def headline(self) -> str:
        """About the new alternatives, if there are any."""
        classes = {name: self.classes[name] for name in self.new} or self.classes
        unsure = [name for name in self.unsure if name in classes]
        count = counted(len(classes), "new alternative" if self.new else "alternative")
        return (
            f"The {self._kind} classes put {class_sizes(classes, self.labels)}. That is at least "
            f"{SURE:.0%} sure for {len(classes) - len(unsure):,} of {count}."
        ) + (f" Least sure: {listed(unsure[:3])}." if unsure else "")

    def details(self) -> list[Section]:
        new = set(self.new)

        def table(head: str, of_new: bool) -> Table:
            rows: list[list[Cell | Percent]] = [
                [name, own, shown_chance(self.chances[name])]
                for name, own in self.classes.items()
                if (name in new) == of_new
            ]
            return Table([head, f"{self._kind.capitalize()} class", "Chance"], rows)

        weights = listed([f"{name} {weight:.0%}" for name, weight in self.weights.items()], 12)
        text = Text(f"These are estimates. The mean weights are {weights}.")
        tables = [table("New alternative", True)] * bool(new) + [table("Alternative", False)]
        return [Section("The likely classes", "certainty", [text, *tables])]


def assignment(
    compatible: CompatibleSet, seed: int, new: NewAlternatives | None = None
) -> Assignment:
    assert compatible.classes is not None
    drawn, labels, names = posterior(compatible, seed), compatible.classes.all, compatible.names
    chances, middles = drawn.class_chances, drawn.levels.mean(axis=2)
    if new:
        # From draws of their own, so that they change no figure of the table's alternatives.
        theirs = posterior(compatible.with_new(new), seed).class_chances[len(names) :]
        chances, names = np.vstack([chances, theirs]), names + new.names
    likeliest, expected = chances.argmax(axis=1), middles.mean(axis=0)
    order = np.lexsort((-chances @ np.arange(len(labels)), -likeliest)).tolist()
    weights = drawn.weights.mean(axis=0).tolist()
    return Assignment(
        expected=frozen(expected),
        variance=float(middles.var(axis=0).sum() / drawn.draws),
        set_aside=compatible.set_aside_texts,
        notes=drawn.notes(compatible),
        labels=labels,
        classes={names[a]: labels[likeliest[a]] for a in order},
        chances={names[a]: float(chances[a].max()) for a in order},
        weights=dict(zip(compatible.table.criterion_names.all, weights, strict=True)),
        new=new.names if new else (),
    )
