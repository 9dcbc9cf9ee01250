"""What ELECTRE and PROMETHEE share: an unknown preference function of each difference."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Ints
from surefoot.core.blocks import listed
from surefoot.core.errors import InputError, located
from surefoot.preference.inputs.checks import exact, whole_numbers
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.inputs.thresholds import Threshold
from surefoot.preference.models.base import Model, Shape
from surefoot.proof.forms import Form
from surefoot.proof.logic import Row

MOST_COMPARED = 500
_NONE = Threshold(Fraction(0), Fraction(0))


def _thresholds(criterion: Criterion, ends: list[Fraction]) -> tuple[Threshold, Threshold]:
    """Indifference is 0 unless stated, and preference is the same as indifference."""
    indifference = criterion.indifference or _NONE
    preference = criterion.preference or indifference
    sloped = indifference.slope or preference.slope
    with located(f"criteria.{criterion.name}"):
        if sloped and any(low < high for low, high, _ in (indifference, preference)):
            raise InputError("beside a threshold with a slope, give a number and not an interval.")
        for score in ends:
            lower, upper = indifference.at(score), preference.at(score)
            where = f"at the value {criterion.shown(score)}, " if sloped else ""
            if min(lower[0], upper[0]) < 0:
                raise InputError(f"{where}a threshold is negative. Raise its intercept.")
            if lower[0] > upper[0] or lower[1] > upper[1]:
                raise InputError(
                    f"{where}the indifference threshold lies above the preference threshold. "
                    "Lower the first or raise the second."
                )
    return indifference, preference


class Differences:
    """One criterion's scores as whole numbers, so that differences meet thresholds exactly.

    `between`, `indifference` and `preference` share a scale on which the thresholds are constant,
    with `unit` steps to one: that of the scores or, under thresholds with a slope, the share of
    the way from indifference to preference. `against_veto` and `veto` are in steps of
    1 / `denominator`, less the part of the veto that grows with the value, and so is `veto_floor`,
    the greatest preference threshold.
    """

    def __init__(self, scores: list[float], criterion: Criterion) -> None:
        ends = [exact(min(scores)), exact(max(scores))]
        (q, p), v = _thresholds(criterion, ends), criterion.veto or _NONE
        floor = max(p.at(score)[1] - v.slope * score for score in ends)
        limits = [q.low, q.high, p.low, p.high, v.low, v.high, floor]
        numbers, denominator = whole_numbers([*limits, *scores])
        self._slopes, finer = whole_numbers([q.slope, p.slope, v.slope])
        self._finer, self.denominator = finer, denominator * finer
        fits = max(map(abs, numbers)) * (finer + max(map(abs, self._slopes))) < 2**60
        self._scores: NDArray[Any] = np.array(numbers[7:], np.int64 if fits else object)
        whole = [each * finer for each in numbers[:7]]
        self.veto, self.veto_floor = whole[4:6], whole[6]
        self._sloped, self._intercepts = any(self._slopes[:2]), (whole[0], whole[2])
        self.indifference, self.preference, self.unit = (
            ([0, 0], [1, 1], 1) if self._sloped else (whole[:2], whole[2:4], self.denominator)
        )

    def between(self, first: Ints, second: Ints) -> NDArray[Any]:
        gaps = self._gaps(first, second)
        if not self._sloped:
            return gaps
        worse = np.minimum(self._scores[first], self._scores[second])
        q, p = (self._intercepts[k] + self._slopes[k] * worse for k in (0, 1))
        past, width = abs(gaps) - q, p - q
        shares = np.where(past > 0, 1, 0).astype(object)
        inside = (past > 0) & (past < width)
        shares[inside] = list(map(Fraction, past[inside].tolist(), width[inside].tolist()))
        return np.where(gaps < 0, -shares, shares)

    def against_veto(self, first: Ints, second: Ints) -> NDArray[Any]:
        worse = np.minimum(self._scores[first], self._scores[second])
        return np.asarray(self._gaps(first, second) - self._slopes[2] * worse)

    def _gaps(self, first: Ints, second: Ints) -> NDArray[Any]:
        return np.asarray((self._scores[first] - self._scores[second]) * self._finer)


class Outranking(Model):
    """Criterion j's function rises from 0 to its weight by one coordinate at each difference.

    Only differences between the least indifference and the greatest preference threshold count,
    and only those of the `pairs` that can be compared.
    """

    pairwise = True

    def __init__(
        self,
        table: Performance,
        settings: Settings,
        scores: list[list[float]],
        pairs: tuple[Ints, Ints],
    ) -> None:
        super().__init__(table, settings)
        if table.has_ranges:
            columns = listed([*dict.fromkeys(table.criteria[j].name for _, j in table.unknowns)])
            self.refuse(
                f"A range or an unknown value in a cell (of {columns})",
                'It needs each difference exactly. Give single values, set missing = "worst" or '
                '"drop", or use the additive or the Choquet model.',
            )
        self.differences = list(map(Differences, scores, table.criteria))
        self._steps: list[NDArray[Any]] = []
        size = 0
        for own in self.differences:
            (least, surely), (short, full) = own.indifference, own.preference
            gaps = abs(own.between(*pairs))
            steps = np.unique(gaps[(gaps > least) & (gaps < full)])
            points = [float(each / own.unit) for each in [least, *steps.tolist(), full]]
            shape = Shape(size, points)
            self._steps.append(steps)
            self.shapes.append(shape)
            # Positive past the greatest indifference, and short of the weight before preference.
            rising = size + int(np.searchsorted(steps, surely, "right")) + 1
            topping = size + int(np.searchsorted(steps, short))
            for run in dict.fromkeys([(size, rising), (topping, shape.stop)]):
                if run[1] - run[0] == 1:
                    self.positive.append(run[0])
                else:
                    self.given.append(Row(Form.run(*run), True))
            size = shape.stop
        self.blocks = [size]

    def reach(self, first: Ints, second: Ints, j: int) -> Ints:
        """Where the run of coordinates ends that makes criterion j's preference for the first."""
        own = self.differences[j]
        gaps = own.between(first, second)
        steps = np.searchsorted(self._steps[j], gaps, "right") + (gaps >= own.preference[1])
        return np.asarray(self.shapes[j].start + steps * (gaps > own.indifference[0]), np.int64)

    def preferences(self, first: Ints, second: Ints) -> tuple[list[Form], Ints]:
        """The distinct total preferences for a first alternative over a second, and each pair's."""
        stops = np.stack([self.reach(first, second, j) for j in range(len(self.shapes))], axis=1)
        seen: dict[tuple[int, ...], int] = {}
        which = [seen.setdefault(own, len(seen)) for own in map(tuple, stops.tolist())]
        forms = []
        for own in seen:
            steps: dict[int, int] = {}
            for (start, *_), stop in zip(self.shapes, own, strict=True):
                if stop > start:
                    if not steps.pop(start, 0):
                        steps[start] = 1
                    steps[stop] = -1
            forms.append(Form(steps))
        return forms, np.array(which, np.int64)
