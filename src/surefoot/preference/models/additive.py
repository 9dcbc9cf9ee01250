"""UTA-GMS: a sum of monotone marginal values. The parameters are their increments."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.base import Model, Shape
from surefoot.proof.forms import ZERO, Form, dense
from surefoot.proof.logic import Row

Score = Fraction | float
_BENDS = {"concave": 1, "convex": -1}


class _Tail(NamedTuple):
    """The spare steps beyond one end of a criterion's range, outwards, as shares of that range."""

    criterion: int
    above: bool
    widths: Floats


class Additive(Model):
    """A cell in lo..hi has a value of its own between u(lo) and u(hi).

    Beyond its range a linear shape goes on straight; of any other, only monotony and its bend are
    known.
    """

    title = "additive value functions"
    measure = "the steps of the marginal values between break points"
    criterion_keys = ("breakpoints", "shape")
    marginal = True

    def __init__(self, table: Performance, settings: Settings, reserved: int) -> None:
        super().__init__(table, settings)
        size, self._reserved = 0, reserved
        for j in range(len(table.criteria)):
            self.shapes.append(
                Shape(size, self._points(j), _BENDS.get(table.criteria[j].shape or "", 0))
            )
            size = self.shapes[-1].stop
        if not size:
            raise InputError(
                "All alternatives are the same on every criterion. Add one that varies."
            )
        self.blocks = [size]
        self._beyond: list[_Tail] = []
        self._curves = [self._curve(j) for j in range(len(table.criteria))]
        if settings.monotone == "strict":
            self.positive = [*range(size), *range(size + reserved, size + reserved + self.spare)]
        self._marginals = [self._at(j, table.valued[0, :, j]) for j in range(len(table.criteria))]
        for a, j in table.unknowns:
            low, [high] = self._marginals[j][a], self._at(j, table.valued[1, [a], j])
            self.unknown_spares.append(self.spare)
            self._marginals[j][a] = low + self._new_spare(high - low, reserved)
        if table.original is not None:
            for j in np.flatnonzero(table.low[table.count] < table.high[table.count]).tolist():
                self._marginals[j][table.count] = self._marginals[j][table.original]

    @cached_property
    def row_values(self) -> list[Form]:
        return [Form.total(parts) for parts in zip(*self._marginals, strict=True)]

    def partial(self, a: int, j: int) -> Form:
        return self._marginals[j][a]

    def spares_at(self, points: Floats, places: Floats, random: np.random.Generator) -> Floats:
        """Between its break points a curve is straight."""
        known = np.hstack([points[:, : self.blocks[0]], np.zeros((len(points), self._reserved))])
        known = np.hstack([known, *(self._gains(own, points, random) for own in self._beyond)])
        gains, draws = np.empty(places.shape), np.arange(len(points))[:, None]
        for cells, scores, columns, matrix in self._ranged:
            heights, lows = known[:, columns] @ matrix.T, self._lows[cells]
            k = np.clip(np.searchsorted(scores, places[..., cells]), 1, len(scores) - 1)
            share = (places[..., cells] - scores[k - 1]) / (scores[k] - scores[k - 1])
            at = (1 - share) * heights[draws, k - 1] + share * heights[draws, k]
            gains[..., cells] = at - heights[:, np.searchsorted(scores, lows)]
        beyond = known[None, :, self.blocks[0] + self._reserved :].repeat(len(places), axis=0)
        return np.concatenate([beyond, gains], axis=2)

    def _gains(self, tail: _Tail, points: Floats, random: np.random.Generator) -> Floats:
        """Slopes beyond a range scatter about the mean one inside it, or go on bending."""
        shape, size = self.shapes[tail.criterion], (len(points), len(tail.widths))
        steps = points[:, shape.start : shape.stop]
        slopes = steps.sum(axis=1, keepdims=True) * random.standard_exponential(size)
        if shape.bend and steps.size:
            edge = (steps / shape.widths)[:, [-1 if tail.above else 0]]
            flattens = tail.above == (shape.bend > 0)
            slopes = (
                edge * random.random(size).cumprod(axis=1)
                if flattens
                else edge + slopes.cumsum(axis=1)
            )
        return np.asarray(slopes * tail.widths)

    @cached_property
    def _lows(self) -> Floats:
        return np.array([self.table.valued[0, a, j] for a, j in self.table.unknowns])

    @cached_property
    def _ranged(self) -> list[tuple[list[int], Floats, Ints, Floats]]:
        """By criterion: its unknowns, the scores where it may bend, and its heights there."""
        found, unknowns = [], self.table.unknowns
        for j in sorted({j for _, j in unknowns}):
            cells = [k for k, (_, own) in enumerate(unknowns) if own == j]
            ends = self.table.valued[:, [unknowns[k][0] for k in cells], j]
            scores = np.union1d(ends, np.array(self._curves[j][0], float))
            scores = scores[(scores >= ends.min()) & (scores <= ends.max())]
            matrix = dense(self._at(j, scores), self.blocks[0] + self._reserved + self.spare)
            columns = np.flatnonzero(matrix.any(axis=0))
            found.append((cells, scores, columns, matrix[:, columns]))
        return found

    def _points(self, j: int) -> Sequence[Score]:
        criterion, (low, high) = self.table.criteria[j], self.table.span(j)
        count = criterion.breakpoints
        if low == high:
            return [float(low)]
        if isinstance(count, tuple):
            return sorted({low, *count, high})
        if count:
            return [low + (high - low) * Fraction(k, count - 1) for k in range(count)]
        if criterion.levels:
            return list(map(float, range(len(criterion.levels))))
        ends = [float(low), float(high)]
        return sorted(
            {*ends, *np.clip(self.table.valued[..., j], ends[0], ends[1]).ravel().tolist()}
        )

    def _read(self, j: int, scores: Floats) -> list[Score]:
        """In the same kind of number as the break points."""
        floats = isinstance(self.shapes[j].points[0], float)
        return list(scores.tolist() if floats else map(exact, scores))

    def _curve(self, j: int) -> tuple[list[Score], list[Form]]:
        """The break points and the scores beyond them, and the marginal value at each."""
        shape = self.shapes[j]
        points, forms = list(shape.points), shape.forms
        if self.table.criteria[j].shape == "linear" and len(points) > 1:
            return points, forms
        scores = self._read(j, np.unique(self.table.valued[..., j]))
        width = float(points[-1] - points[0]) or 1.0
        below = scores[: bisect_left(scores, points[0])][::-1]
        for above, outwards in enumerate([below, scores[bisect_right(scores, points[-1]) :]]):
            points, forms = (points, forms) if above else (points[::-1], forms[::-1])
            if outwards:
                widths = abs(np.diff(np.array([points[-1], *outwards], float))) / width
                self._beyond.append(_Tail(j, bool(above), widths))
            for score in outwards:
                step = self._new_spare(None, self._reserved)
                points.append(score)
                forms.append(forms[-1] + (step if above else -step))
            points, forms = (points, forms) if above else (points[::-1], forms[::-1])
        if shape.bend:
            steps = zip(pairwise(map(_exactly, points)), pairwise(forms), strict=True)
            slopes = [(after - before) * (1 / (b - a)) for (a, b), (before, after) in steps]
            for form in ((a - b) * shape.bend for a, b in pairwise(slopes)):
                rows = self.given if max(form.steps) <= self.blocks[0] else self.spare_rows
                rows.append(Row(form, False))
        return points, forms

    def _at(self, j: int, scores: Floats) -> list[Form]:
        points, forms = self._curves[j]
        distinct, which = np.unique(scores, return_inverse=True)
        found = []
        for score in self._read(j, distinct):
            k = max(bisect_right(points, score) - 1, 0)
            rise = ZERO
            if score != points[k]:
                left = min(k, len(points) - 2)
                a, b, at, own = map(_exactly, (*points[left : left + 2], points[k], score))
                rise = (forms[left + 1] - forms[left]) * ((own - at) / (b - a))
            found.append(forms[k] + rise)
        return [found[k] for k in which.tolist()]


def _exactly(score: Score) -> Fraction:
    return score if isinstance(score, Fraction) else exact(score)
