"""One model fitted to the statements, even where they contradict each other."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import counted
from surefoot.core.errors import InputError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import values_at
from surefoot.preference.fitting.regularised import map_estimate, with_slacks
from surefoot.preference.fitting.uta import uta
from surefoot.preference.fitting.value_function import ValueFunction, read_function
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.statements import Importance, Statement
from surefoot.preference.inputs.table import NewAlternatives
from surefoot.proof.forms import pack
from surefoot.proof.logic import condition

MARGIN = Fraction(1, 100)
MOST_POINTS, CERTIFIED_POINTS = 12, 6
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

    def contents(self) -> dict[str, Any]:
        found = {"method": self.method, "error": self.error, "margin": self.margin}
        found |= {"weight_ranges": self.weight_ranges} if self.weight_ranges else {}
        return super().contents() | found | {"unmet": list(self.unmet)}

    def only(self, names: tuple[str, ...], first: int) -> "Fit":
        """The alternatives from the `first` on, under these names."""
        assert self.classes is not None
        values = dict(zip(names, list(self.values.values())[first:], strict=True))
        classes = dict(zip(names, list(self.classes.values())[first:], strict=True))
        return replace(self, values=values, classes=classes)


def fit(
    compatible: CompatibleSet, method: str, tolerance: float, new: NewAlternatives | None = None
) -> Fit:
    compatible = compatible.with_new(new)
    if not compatible.model.valued or compatible.settings.flows != "net":
        compatible.model.refuse("A fit to values", "Use the representative model.")
    if method in ("uta", "utastar", "utadis") and (method == "utadis") != bool(compatible.rule):
        raise InputError('A ranking is fitted by "uta" or "utastar", and a sorting by "utadis".')
    if method == "auto" and compatible.settings.sampled and compatible.settings.errors == "fit":
        method = "certified"
    margined = variant(compatible, method)
    if method == "auto":
        usual = "utadis" if compatible.rule else "utastar"
        method = usual if margined.consistent else "regularised"
        margined = margined if margined.consistent else variant(compatible, method)
    ranges, error = None, None
    if not margined.prover.convex and (method in _SUMMARIES or not margined.consistent):
        raise InputError(
            "Statements on ranks, class gaps or class sizes cannot be fitted with errors. "
            "Withdraw them, or resolve the conflicts."
        )
    if method == "certified":
        x = with_slacks(margined)[0]
    elif method == "regularised":
        x = map_estimate(margined)
    else:
        x, error, ends = uta(margined, method, tolerance)
        # On a set that is not convex, the extremes are those of one piece of it only.
        if margined.prover.convex:
            ranges = dict(zip(compatible.table.criterion_names.all, ends, strict=True))
    shortfall, unmet = _misses(margined, x)
    kind = _SUMMARIES.get(method, f"the mean of the best fits by {method.upper()}")
    summary = (
        f"This is {kind}. It meets {len(compatible.texts) - len(unmet):,} of the "
        f"{counted(len(compatible.texts), 'statement')}. It is one estimate, and no proof."
    )
    summary += " Each range or unknown value counts as its midpoint." * compatible.table.has_ranges
    return Fit(
        "fit",
        "The fitted model",
        summary,
        **read_function(margined, x, new.names if new else ()),
        method=method,
        error=shortfall if error is None else error,
        margin=float(margined.settings.margin or 0),
        unmet=unmet,
        weight_ranges=ranges,
    )


def variant(compatible: CompatibleSet, method: str) -> CompatibleSet:
    """The study with thresholds, a margin, and straight pieces for new alternatives to lie on."""
    table = compatible.table.central()

    def pieced(j: int, criterion: Criterion) -> Criterion:
        if criterion.breakpoints or criterion.levels or not compatible.model.marginal:
            return criterion
        if method == "certified":
            return replace(criterion, breakpoints=CERTIFIED_POINTS)
        own = table.scores[: table.count, j]
        if method == "regularised" and len(np.unique(own)) > MOST_POINTS:
            own = np.quantile(own, np.linspace(0, 1, MOST_POINTS), method="nearest")
        return replace(criterion, breakpoints=tuple(map(exact, np.unique(own))))

    criteria = tuple(pieced(j, each) for j, each in enumerate(table.criteria))
    settings = replace(compatible.settings, rule="thresholds")
    return _with_margin(
        replace(compatible, table=replace(table, criteria=criteria), settings=settings)
    )


def _with_margin(compatible: CompatibleSet) -> CompatibleSet:
    """Without a margin, tying everything would cost nothing."""
    if compatible.settings.margin:
        return compatible
    low, high = compatible.model.span

    def on_the_scale(statement: Statement) -> Statement:
        """Weights are shares, so they are multiplied up to meet a margin in the values' units."""
        if not isinstance(statement, Importance):
            return statement
        sums = [[(factor * (high - low), of) for factor, of in own] for own in statement.terms]
        return Importance(sums, statement.signs)

    settings = replace(compatible.settings, margin=MARGIN * (high - low))
    return replace(
        compatible, settings=settings, statements=tuple(map(on_the_scale, compatible.statements))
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
