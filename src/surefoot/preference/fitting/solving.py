"""Choosing a method of fitting, and running it on a variant of the study that has a margin."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.fitting.regularised import map_estimate, with_slacks
from surefoot.preference.fitting.uta import uta
from surefoot.preference.fitting.validation import (
    FEWEST_EXAMPLES,
    CrossValidation,
    thresholds_at,
    validated,
    with_thresholds,
)
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.statements import Importance, Statement
from surefoot.preference.scoring.grading import Grading

MARGIN = Fraction(1, 100)
MOST_POINTS, CERTIFIED_POINTS = 12, 6
FOR_NOISE = ("regularised", "certified")


class Solution(NamedTuple):
    """`margined` is the variant of the study that x is a point of."""

    margined: CompatibleSet
    method: str
    x: Floats
    error: float | None
    weight_ranges: dict[str, list[float]] | None
    grading: Grading | None = None
    validation: CrossValidation | None = None


@dataclass(frozen=True)
class Solver:
    """Equal solvers are one key, so a set remembers the solution."""

    method: str
    tolerance: float

    def __call__(self, compatible: CompatibleSet) -> Solution:
        margined, method = _chosen(compatible, self.method)
        found, settings = self._solved(margined, method), compatible.settings
        if not margined.classes:
            return found
        costs = None if settings.costs is None else np.array(settings.costs)
        by_noise, both = method == "regularised" or costs is not None, None
        if by_noise or settings.errors == "fit":
            both = validated(
                margined, found.x, lambda own: self._solved(own, method).x, costs, by_noise
            )
        if both:
            x = with_thresholds(margined, found.x, both[0].thresholds) if by_noise else found.x
            return found._replace(x=x, grading=both[0], validation=both[1])
        if costs is not None:
            raise InputError(
                f"costs need the chance of each class, and that needs {FEWEST_EXAMPLES} or more "
                "examples that are not all in one class. Add examples, or remove the costs."
            )
        return found._replace(
            grading=Grading(margined.classes.all, thresholds_at(margined, found.x))
        )

    def _solved(self, margined: CompatibleSet, method: str) -> Solution:
        if method in FOR_NOISE:
            x = with_slacks(margined)[0] if method == "certified" else map_estimate(margined)
            return Solution(margined, method, x, None, None)
        x, error, ends = uta(margined, method, self.tolerance)
        ranges = dict(zip(margined.table.criterion_names.all, ends, strict=True))
        # On a set that is not convex, the extremes are those of one piece of it only.
        return Solution(margined, method, x, error, ranges if margined.prover.convex else None)


def _chosen(compatible: CompatibleSet, method: str) -> tuple[CompatibleSet, str]:
    """The variant to fit, and the method that "auto" stands for."""
    settings = compatible.settings
    if not compatible.model.valued or settings.flows != "net":
        compatible.model.refuse("A fit to values", "Use the representative model.")
    if method in ("uta", "utastar", "utadis") and (method == "utadis") != bool(compatible.rule):
        raise InputError('A ranking is fitted by "uta" or "utastar", and a sorting by "utadis".')
    if method == "auto" and settings.costs is not None:
        method = "regularised"
    if method == "auto" and settings.sampled and settings.errors == "fit":
        method = "certified"
    margined = variant(compatible, method)
    if method == "auto":
        usual = "utadis" if compatible.rule else "utastar"
        method = usual if margined.consistent else "regularised"
        margined = margined if margined.consistent else variant(compatible, method)
    if not margined.prover.convex and (method in FOR_NOISE or not margined.consistent):
        raise InputError(
            "Statements on ranks, class gaps or class sizes cannot be fitted with errors. "
            "Withdraw them, or resolve the conflicts."
        )
    return margined, method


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
