"""One model fitted to the statements, even where they contradict each other."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Section, Text, counted
from surefoot.core.errors import InputError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import values_at
from surefoot.preference.fitting.solving import Solver
from surefoot.preference.fitting.validation import (
    CrossValidation,
)
from surefoot.preference.fitting.value_function import ValueFunction, read_function
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.statements import Example
from surefoot.preference.inputs.table import NewAlternatives, Performance
from surefoot.preference.scoring.model import FittedModel
from surefoot.preference.scoring.scored import Scored
from surefoot.preference.scoring.scorer import Scorer
from surefoot.proof.forms import pack
from surefoot.proof.logic import condition

_SUMMARIES = {
    "regularised": "the likeliest model if the evidence is noisy, with its shapes drawn straight",
    "certified": "the model that meets the statements by the widest margin, paying for each miss",
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ValueFunction):
    """A `ValueFunction` that was fitted to the statements.

    Attributes
    ----------
    error : float
        The total by which values miss the statements. For UTA, UTASTAR and UTADIS it is the least
        total error.
    unmet : tuple of str
        The statements that fail.
    weight_ranges : dict or None
        For those three methods, each weight's extremes near that error.
    scored : Scored
        Each alternative's reasons and, in a sorting, its least improvement.
    probabilities : dict or None
        In a noisy sorting, each alternative's chance of each class.
    validation : CrossValidation or None
        There, the confusion matrix on examples that were held out.
    new : tuple of str
        The new alternatives among the `values`.
    model : FittedModel
        The fit without its study, to save and to apply to further rows.

    References
    ----------
    Jacquet-Lagrèze and Siskos, "Assessing a set of additive utility functions for multicriteria
    decision-making, the UTA method", European Journal of Operational Research 10 (1982).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.fit("uta").error
    0.0
    """

    method: str
    error: float
    margin: float
    unmet: tuple[str, ...]
    weight_ranges: dict[str, list[float]] | None
    scored: Scored
    validation: CrossValidation | None
    new: tuple[str, ...]
    _past: frozenset[str]
    _model: FittedModel | None

    @property
    def model(self) -> FittedModel:
        if self._model is None:
            raise InputError(
                "A PROMETHEE fit cannot stand without its study, since flows compare each row with "
                "all the others. Use the additive or the Choquet model."
            )
        return self._model

    @property
    def probabilities(self) -> dict[str, dict[str, float]] | None:
        return self.scored.probabilities

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.scored.warnings + (self.validation.warnings if self.validation else ())

    def contents(self) -> dict[str, Any]:
        found = {"method": self.method, "error": self.error, "margin": self.margin}
        found |= {"weight_ranges": self.weight_ranges} if self.weight_ranges else {}
        found |= {"validation": self.validation.to_dict()} if self.validation else {}
        found |= {"new": list(self.new)} if self.new else {}
        found |= {"model": self._model.to_dict()} if self._model else {}
        return super().contents() | self.scored.to_dict() | found | {"unmet": list(self.unmet)}

    def headline(self) -> str:
        """What it makes of the alternatives that are no examples, and how often it is right."""
        fresh, noun = self._fresh, "new alternative" if self._past else "alternative"
        said = [self.scored.summary(fresh or self.scored.names, noun if fresh else "past case")]
        return " ".join(said + ([self.validation.headline()] if self.validation else []))

    def describe(self) -> list[Section]:
        if not self.classes:
            return super().describe()
        fresh, past = self._fresh, [name for name in self.values if name in self._past]
        new = [Section("New alternatives", "certainty", [self.scored.table(fresh)])] * bool(fresh)
        old = [Section("Past cases", "evidence", [self.scored.table(past)])] * bool(past)
        model = Section(self.title, "evidence", [Text(self.summary), *self.blocks(())])
        return [*new, *(self.validation.describe() if self.validation else ()), model, *old]

    @property
    def _fresh(self) -> list[str]:
        return [name for name in self.values if name not in self._past]

    def only(self, names: tuple[str, ...], first: int) -> "Fit":
        """The alternatives from the `first` on, under these names."""
        own = self.scored.only(names, first)
        return replace(
            self, values=own.values, classes=own.classes, scored=own, new=names, _past=frozenset()
        )


def fit(
    compatible: CompatibleSet, method: str, tolerance: float, new: NewAlternatives | None = None
) -> Fit:
    whole, settings, kept = compatible.with_new(new), compatible.settings, None
    # Flows need parameters of their own for a new alternative; other models just score it.
    pairwise = compatible.model.pairwise
    found = (whole if pairwise else compatible).remembered(Solver(method, tolerance))
    names, table = compatible.names + (new.names if new else ()), whole.table
    fields = read_function(found.margined, found.x, names[table.count :] if pairwise else ())
    if pairwise:
        rows = Performance(Names("alternative", names), table.criteria, table.scores, table.ends)
        scored = Scored(rows, np.array([*fields["values"].values()]), found.grading, None)
    else:
        scorer = Scorer.of(found.margined, found.x)
        kept = FittedModel(scorer, found.grading, found.method, settings.require, settings.missing)
        scored = kept.scored(NewAlternatives(names, table.scores, table.ends))
    fields.update(values=scored.values, classes=scored.classes)
    shortfall, unmet = _misses(found.margined, found.x)
    kind = _SUMMARIES.get(found.method, f"the mean of the best fits by {found.method.upper()}")
    summary = (
        f"This is {kind}. It meets {len(compatible.texts) - len(unmet):,} of the "
        f"{counted(len(compatible.texts), 'statement')}. It is one estimate, and no proof."
    )
    summary += " Each range or unknown value counts as its midpoint." * table.has_ranges
    examples = (each.alternative for each in compatible.statements if isinstance(each, Example))
    return Fit(
        "fit",
        "The fitted model",
        summary,
        **fields,
        method=found.method,
        error=shortfall if found.error is None else found.error,
        margin=float(found.margined.settings.margin or 0),
        unmet=unmet,
        weight_ranges=found.weight_ranges,
        scored=scored,
        validation=found.validation,
        new=names[table.count :],
        _past=frozenset(map(table.name, examples)),
        _model=kept,
    )


def _misses(compatible: CompatibleSet, x: Floats) -> tuple[float, tuple[str, ...]]:
    """The total shortfall from the margin, and the statements that fail even without one."""
    point, unmet = x[None], []
    rows = [each.form for own in compatible.prover.conditions for each in own.rows]
    shortfall = np.maximum(-values_at(pack(rows), point), 0).sum()
    for text, statement in zip(compatible.texts, compatible.statements, strict=True):
        own = condition(compatible.concluding.formula(statement)).rows
        if any(each.form.at(x) < (1e-12 if each.strict else -1e-7) for each in own):
            unmet.append(text)
    return float(shortfall), tuple(unmet)
