"""A value function as plain numbers, which needs neither its study nor a solver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import TIE
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.models.choquet import Choquet

HALVINGS = 40
# A least improvement is rounded, towards the better end, to about this share of the range.
PRECISION = 1e-6


@dataclass(frozen=True, eq=False)
class Scale:
    """A criterion's `values` at rising scores, the `points`. It is straight between them.

    Past an end it stays level, unless the criterion's shape forbids that.
    """

    criterion: Criterion
    points: Floats
    values: Floats

    @property
    def ranged(self) -> Criterion:
        """The criterion, with the ends of the scale as its range."""
        return replace(self.criterion, range=(exact(self.points[0]), exact(self.points[-1])))

    def at(self, scores: Floats) -> Floats:
        found, shape = np.interp(scores, self.points, self.values), self.criterion.shape
        slopes = np.diff(self.values) / np.diff(self.points)
        if len(slopes) and shape in ("linear", "concave"):
            found += slopes[0] * np.minimum(scores - self.points[0], 0)
        if len(slopes) and shape in ("linear", "convex"):
            found += slopes[-1] * np.maximum(scores - self.points[-1], 0)
        return np.asarray(found)


@dataclass(frozen=True, eq=False)
class Scorer:
    """The sum of the scales' values or, with `moebius` coefficients, their Choquet integral."""

    scales: tuple[Scale, ...]
    moebius: dict[tuple[int, ...], float] | None = None

    @classmethod
    def of(cls, compatible: CompatibleSet, x: Floats) -> Self:
        """The additive or Choquet model at the point x."""
        model, table, scales = compatible.model, compatible.table, []
        for j, given in enumerate(table.criteria):
            criterion = Criterion(
                given.name, given.sign, given.levels, shape=given.shape, percent=given.percent
            )
            if isinstance(model, Choquet):
                criterion = replace(criterion, shape="linear")
                points = np.unique(np.array(table.span(j), float))
                values = (
                    np.arange(len(points), dtype=float) if compatible.settings.rescale else points
                )
            else:
                shape = model.shapes[j]
                values = np.append(0.0, np.maximum(x[shape.start : shape.stop], 0).cumsum())
                points, values = _in_floats(shape.points, values)
            if criterion.levels:
                each = np.arange(len(criterion.levels), dtype=float)
                points, values = each, np.interp(each, points, values)
            scales.append(Scale(criterion, points, values))
        if not isinstance(model, Choquet):
            return cls(tuple(scales))
        return cls(tuple(scales), {own: form.at(x) for own, form in model.moebius.items()})

    @property
    def weights(self) -> dict[str, float]:
        """For a Choquet integral, the Shapley values."""
        if self.moebius is None:
            return {each.criterion.name: float(np.ptp(each.values)) for each in self.scales}
        return {
            each.criterion.name: sum(m / len(own) for own, m in self.moebius.items() if j in own)
            for j, each in enumerate(self.scales)
        }

    def values(self, scores: Floats) -> Floats:
        """Of each row of scores."""
        return self._combined(self._marginals(scores))

    def changes(self, scores: Floats, others: Floats) -> Floats:
        """Rows x criteria: what a row gains if that criterion alone takes its score in `others`."""
        own = self._marginals(scores)
        moved = self._marginals(np.broadcast_to(others, scores.shape))
        if self.moebius is None:
            return moved - own
        one = np.eye(len(self.scales), dtype=bool)
        gains = [self._combined(np.where(chosen, moved, own)) for chosen in one]
        return np.asarray(np.transpose(gains - self._combined(own)))

    def end(self, place: int) -> Floats:
        """The worst scores of the scales (0), or the best (-1)."""
        return np.array([each.points[place] for each in self.scales])

    def least_scores(self, scores: Floats, goals: Floats) -> Floats:
        """Rows x criteria: the least score with which that criterion alone takes a row to its goal.

        NaN where the best of the scale is not enough.
        """
        wanted = (goals - self.values(scores))[:, None]
        low, best = scores, np.maximum(scores, self.end(-1))
        high, reached = best, self.changes(scores, best) >= wanted
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            enough = self.changes(scores, middle) >= wanted
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        for j, scale in enumerate(self.scales):
            width = float(np.ptp(scale.points)) or 1.0
            digits = 0 if scale.criterion.levels else -int(np.floor(np.log10(PRECISION * width)))
            # Where the least score is a short decimal, it lies between `low` and `high`.
            high[:, j] = np.round((np.floor(low[:, j] * 10.0**digits) + 1) / 10.0**digits, digits)
        high = np.minimum(high, best)
        high = np.where(wanted <= 0, scores, high)
        return np.where(reached, high, np.nan)

    def _marginals(self, scores: Floats) -> Floats:
        return np.column_stack(
            [each.at(own) for each, own in zip(self.scales, scores.T, strict=True)]
        )

    def _combined(self, marginals: Floats) -> Floats:
        if self.moebius is None:
            return np.asarray(marginals.sum(axis=1))
        terms = [m * marginals[:, own].min(axis=1) for own, m in self.moebius.items()]
        return np.asarray(np.sum(terms, axis=0))


def _in_floats(points: Sequence[Fraction | float], values: Floats) -> tuple[Floats, Floats]:
    """The same curve at every float. Beside a large offset, a break point may lie between two."""
    rounded, steps = np.array(points, float), np.array([p - points[0] for p in points], float)
    blurred = np.abs(rounded - rounded[0] - steps)[1:-1] > TIE * steps[-1]
    if not blurred.any():
        return rounded, values
    around = np.nextafter(rounded[1:-1][blurred], [[-np.inf], [np.inf]])
    rounded = np.union1d(rounded, around.clip(rounded[0], rounded[-1]))
    return rounded, np.interp(rounded - rounded[0], steps, values)
