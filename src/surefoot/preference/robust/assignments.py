"""Possible and necessary classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools
from surefoot.core.blocks import Section, Table, Text, counted, listed
from surefoot.core.charts import Placement
from surefoot.core.result import frame
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.results import Part, frozen, named, verdicts
from surefoot.preference.robust.pairwise import assignments

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Classes(Part):
    """Possible and necessary classes. An undecided class is possible and not necessary.

    Attributes
    ----------
    possible, necessary : dict
        For each alternative, the classes that some compatible model gives it, and that all do.
    is_necessary, is_possible, is_undecided : ndarray of bool
        The same as `names` x `classes`.

    References
    ----------
    Greco, Mousseau and Słowiński, "Multiple criteria sorting with a set of additive value
    functions", European Journal of Operational Research 207 (2010).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> said = ["B in good", "C in poor"]
    >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
    >>> cars.classes().necessary["C"]
    ['poor']
    """

    names: tuple[str, ...]
    classes: tuple[str, ...]
    is_necessary: Bools
    is_possible: Bools
    is_undecided: Bools
    notes: tuple[str, ...] = ()

    @cached_property
    def possible(self) -> dict[str, list[str]]:
        return named(self.names, self.classes, self.is_possible)

    @cached_property
    def necessary(self) -> dict[str, list[str]]:
        return named(self.names, self.classes, self.is_necessary)

    @property
    def warnings(self) -> tuple[str, ...]:
        count = int(self.is_undecided.any(axis=1).sum())
        said = (
            f"The time limit left {counted(count, 'alternative')} with classes that are unproved."
        )
        return self.notes + (said,) * bool(count)

    def joined(self, other: "Classes") -> "Classes":
        """These alternatives, followed by those of `other`."""
        tables = ("is_necessary", "is_possible", "is_undecided")
        both = (frozen(np.vstack([getattr(self, k), getattr(other, k)])) for k in tables)
        necessary, possible, undecided = both
        return Classes(self.names + other.names, self.classes, necessary, possible, undecided)

    def to_dict(self) -> dict[str, Any]:
        found = {"possible": self.possible, "necessary": self.necessary}
        if self.is_undecided.any():
            found["undecided"] = named(self.names, self.classes, self.is_undecided)
        return {"classes": found}

    def to_frame(self) -> "pd.DataFrame":
        """Alternatives by classes: necessary, possible, impossible or undecided."""
        cells = verdicts(self.is_necessary, self.is_possible, self.is_undecided)
        return frame(cells, index=list(self.names), columns=list(self.classes))

    def headline(self) -> str:
        """How many classes the evidence fixes, and who is surely in the top one."""
        settled = self.is_possible.sum(axis=1) == 1
        top = [self.names[a] for a in np.flatnonzero(settled & self.is_possible[:, -1])]
        return (
            f"The evidence fixes the class of {settled.sum():,} of "
            f"{counted(len(self.names), 'alternative')}."
        ) + (f" Surely in the top class, {self.classes[-1]}: {listed(top)}." if top else "")

    def describe(self) -> list[Section]:
        levels = np.arange(len(self.classes))
        middle = self.is_possible @ levels / np.maximum(self.is_possible.sum(axis=1), 1)
        order = np.argsort(-middle, kind="stable")
        names = [self.names[a] for a in order]
        rows = [[n, ", ".join(self.possible[n]), ", ".join(self.necessary[n])] for n in names]
        text = (
            "A class is possible if some model that fits the statements gives it, and necessary "
            "if all do."
        )
        chart = Placement(
            "Possible classes", names, "Class", self.classes, self.is_possible[order], None
        )
        table = Table(["Alternative", "Possible", "Necessary"], rows)
        return [Section("Classes", "certainty", [Text(text), table, chart])]


def classes(compatible: CompatibleSet, newcomers: tuple[str, ...] = ()) -> Classes:
    """For the table's own alternatives or, where they are named, for the new ones."""
    assert compatible.classes is not None
    given, withheld = compatible.proved(assignments)
    necessary = ~withheld.allowed
    undecided = (~given.shown | ~withheld.shown) & given.allowed & ~necessary
    rows = slice(compatible.table.count, None) if newcomers else slice(compatible.table.count)
    names, labels = newcomers or compatible.names, compatible.classes.all
    return Classes(
        names, labels, frozen(necessary[rows]), frozen(given.allowed[rows]), frozen(undecided[rows])
    )
