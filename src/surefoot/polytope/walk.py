"""A Markov chain that keeps the prior restricted to a cut, tuned to that cut's shape."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.polytope import kernels
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import TooThinError, all_rows, tester
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut, Disjunction
from surefoot.polytope.reweighting import Reweighting
from surefoot.polytope.screening import nearby
from surefoot.polytope.siblings import Siblings
from surefoot.polytope.tableau import Tableau

LANES = 64
CACHED_FORMS = 400
WINDOW = 10.0
STEP_COST = 12
OPERATIONS_A_CALL = 2e8
THINNEST = 1e-14
LEAST_JUMP = 1e-6
PROBES = 200


class Mover(ABC):
    """A Markov chain on the points of a cut. `cost` counts the operations of a sweep.

    With `screened`, rows that a sample stays far from are only checked after a move. A call is
    best given `lanes` points or stops. A stream runs so many `chains`, after `burn_in` moves.
    """

    cost: int
    screened: bool
    lanes: int
    chains, burn_in = LANES, 6

    def __init__(self, density: Density, cut: Cut, sample: Floats) -> None:
        self.density, self.cone, self.cut = density, density.cone, cut
        slacks = abs(cut.rows @ sample)
        if np.any(slacks.max(axis=1) < THINNEST * np.abs(cut.rows) @ np.abs(sample).mean(axis=1)):
            raise TooThinError

    @abstractmethod
    def probes(self, points: Floats) -> list[Floats]:
        """Families of forms x points, which the chain must forget."""

    @abstractmethod
    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        """Each point after `sweeps` steps along every direction."""

    @abstractmethod
    def trail(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        """The points after each of `stops` moves, in order, once `skipped` moves have been made."""


class Walk(Mover):
    """Gibbs steps along the directions of a tableau, fitted to the spread of `sample`.

    The forms are the coordinates, the cut's rows, its options' rows, the penalties' rows, and the
    density's sums, the first being its exponent. Screened rows are no forms.
    """

    def __init__(self, density: Density, cut: Cut, sample: Floats, screened: bool = True) -> None:
        super().__init__(density, cut, sample)
        cone, near = self.cone, nearby(cut, sample) if screened else cut
        self._passing = tester(cut)
        self.screened = sum(map(len, all_rows(near))) < sum(map(len, all_rows(cut)))
        self._rows = np.concatenate([*all_rows(near), density.penalties.rows, density.sums])
        self._bounded = cone.size + len(near.rows)
        self._total = cone.size + len(self._rows) - len(density.sums)
        self._powers = np.zeros(cone.size + len(self._rows))
        self._powers[: cone.size], self._powers[self._total :] = cone.shapes - 1, density.powers
        self._checks, self._spans = _checks(cone, near, density.penalties.disjunctions)
        self._soft = slice(
            len(near.disjunctions), len(near.disjunctions) + len(density.penalties.disjunctions)
        )

        # As many points a call as keep their forms in the processor's cache.
        self.lanes = LANES * min(10, max(1, CACHED_FORMS // len(self._powers)))
        values = self.values(sample, 1 / (density.rates @ sample))
        # The spread along the cone's rays counts too, or a narrow cone would look round.
        scales = np.sqrt(values.var(axis=1) + values.mean(axis=1) ** 2 / density.degree) + 1e-150
        # A coordinate with a pole can jump, however near 0 the sample shows it.
        scales[: cone.size] = np.maximum(scales[: cone.size], LEAST_JUMP * (cone.shapes < 1))
        scales[self._total - len(density.penalties.rows) :] = np.inf
        tableau = Tableau(self._rows, cone.equalities, _pivot_scales(cone, values, scales))
        # A direction that many forms hem in takes short steps, so it is visited more often.
        hemmed = (1 + np.sum(tableau.scaled(scales) ** 2, axis=0)) ** 0.7
        repeats = np.clip(np.round(hemmed / np.sort(hemmed)[len(hemmed) // 4]), 1, 16)
        self._visits = np.repeat(np.arange(len(hemmed)), repeats.astype(np.int64))
        self._windows = WINDOW * density.degree * scales[tableau.free]
        self.cost = (
            self._lay_out(tableau, scales)
            + sum(rows.size for rows in all_rows(cut)) // 12
            + 10 * cone.size
        )
        fitted = Reweighting.fitted(density, cut, sample), Siblings.fitted(density, cut, sample)
        self._reweightings = [each for each in fitted if each]
        self.cost += sum(each.cost for each in self._reweightings)

    def tempered(self, power: float) -> "Walk":
        """The same walk, with the likelihood raised to `power`."""
        other = copy(self)
        other.density = self.density.penalised(power)
        other._reweightings = [replace(each, density=other.density) for each in self._reweightings]
        return other

    def _lay_out(self, tableau: Tableau, scales: Floats) -> int:
        """Write the directions as `kernels.walk` reads them, and count a sweep's operations."""
        cone, count = self.cone, len(tableau.free)
        slopes = np.column_stack([np.ones(count), tableau.entries.T])
        forms = np.column_stack([tableau.free, np.tile(tableau.basic, (count, 1))])
        rates = tableau.entries[tableau.basic == self._total][0]
        slopes[rates < 0] *= -1
        self._shapes = np.minimum(self._powers[tableau.free] + 1, 1) * cone.sparse
        self._rates = np.maximum(np.abs(rates), 1e-200)
        noise = 1e-14 * np.minimum(scales, 1.0)[forms] / scales[tableau.free, None]
        direction, place = np.nonzero(np.abs(slopes) > noise)
        forms, slopes = forms[direction, place], slopes[direction, place]

        unbounded = np.arange(len(scales)) >= self._bounded
        unbounded[cone.signed] = True
        # A step by quantiles takes care of its own coordinate's pole.
        poles = (place == 0) & (self._powers[forms] < 0)
        curved = np.flatnonzero(self._powers[forms] * ~poles)
        run = np.where(unbounded[forms], 2, slopes < 0)
        keys = np.concatenate([4 * direction + run, 4 * direction[curved] + 3])
        order = np.concatenate([np.arange(len(forms)), curved])[np.argsort(keys, kind="stable")]
        # Unsigned indices spare the kernel its test for negative ones.
        self._forms, self._slopes = forms[order].astype(np.uint64), slopes[order]
        ends = np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=4 * count))])

        watched = unbounded.copy()
        watched[cone.owners], watched[self._total :] = True, False
        checked = np.bincount(direction[watched[forms]], minlength=count) > 0
        runs = ends[4 * np.arange(count)[:, None] + np.arange(5)]
        self._bounds = np.column_stack([runs, checked * len(self._checks), tableau.free])
        check_cost = 2 * len(self._spans) + 2 * np.sum(self._spans[:, 1] - self._spans[:, 0])
        costs = (
            np.diff(runs) @ (1, 1, 1, STEP_COST) + STEP_COST + checked * (STEP_COST + check_cost)
        )
        return int(costs[self._visits].sum())

    def values(
        self, points: Floats, factors: Floats | float = 1.0, known: Floats | None = None
    ) -> Floats:
        """Forms x points, with each point times its factor. The first rows may be `known`."""
        size, skip = len(points), 0 if known is None else len(known)
        values = _aligned(len(self._powers), points.shape[1])
        np.multiply(points, factors, out=values[:size])
        values[size : size + skip] = known
        np.matmul(self._rows[skip:], values[:size], out=values[size + skip :])
        return values

    def probes(self, points: Floats) -> list[Floats]:
        """The coordinates, their running sums, and the other forms."""
        size, values = len(points), self.values(points)
        picked = np.arange(0, size, max(1, size // PROBES))
        sums = np.cumsum(np.add.reduceat(values[:size], picked, axis=0), axis=0)
        return [values[picked], sums, values[size:]]

    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        if not self._reweightings:
            return self._swept_in_blocks(points, sweeps, random)
        for done in range(0, sweeps, 2):
            for each in self._reweightings:
                points = self._settled(each.moved(points, random), points)
            points = self._swept_in_blocks(points, min(2, sweeps - done), random)
        return points

    def _swept_in_blocks(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        blocks = (points[:, k : k + self.lanes] for k in range(0, points.shape[1], self.lanes))
        return np.hstack([self._swept(np.ascontiguousarray(b), sweeps, 1, random) for b in blocks])

    def trail(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        if not self._reweightings and not self.screened:
            return self._swept(points, sweeps, stops, random, skipped)
        for _ in range(skipped):
            points = self.moved(points, sweeps, random)
        return np.hstack([points := self.moved(points, sweeps, random) for _ in range(stops)])

    def _swept(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        radii = random.standard_gamma(self.density.degree, points.shape[1])
        values = self.values(points, radii / (self.density.rates @ points))
        return self._settled(self._stepped(values, sweeps, stops, random, skipped), points)

    def _stepped(
        self, values: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        """The coordinates at each stop of the kernel, neither scaled nor checked."""
        size, lanes = self.cone.size, values.shape[1]
        work, column = _aligned(kernels.WORK_ROWS, lanes), np.zeros(len(values))
        work[:] = 0
        penalties = np.full(len(self._checks), kernels.FAR)
        penalties[self._soft] = self.density.penalties.weights
        # An order is as likely as its reverse, so the move is reversible, as `_settled` needs.
        order = np.concatenate([random.permutation(self._visits)] * sweeps)
        stride = max(1, int(OPERATIONS_A_CALL * len(self._visits) / (self.cost * lanes)))
        moved, counter = np.empty((size, stops * lanes)), int(random.random() * 2**62)
        for stop in range(stops):
            steps = order if stop else np.concatenate([order] * (1 + skipped))
            for done in range(0, len(steps), stride):
                checkpoint()
                counter = kernels.walk(
                    values, steps[done : done + stride], self._bounds, self._forms, self._slopes,
                    self._rates, self._windows, self._shapes, self._powers, self._checks,
                    penalties, self._spans, counter, work, column,
                )  # fmt: skip
            moved[:, stop * lanes : (stop + 1) * lanes] = values[:size]
        return moved

    def _settled(self, moved: Floats, before: Floats) -> Floats:
        """Points that crossed a screened row, or a wall by rounding, go back to their start."""
        moved = self.cone.normalised(moved)
        inside = self.cone.contains(moved) & self._passing(moved)
        if not inside.all():
            moved[:, ~inside] = before[:, np.flatnonzero(~inside) % before.shape[1]]
        return moved


def _aligned(rows: int, lanes: int) -> Floats:
    """An empty array that starts on a cache line. Vectors that straddle two are slow."""
    spare = np.empty(rows * lanes + 8)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + rows * lanes].reshape(rows, lanes)


def _pivot_scales(cone: Cone, values: Floats, scales: Floats) -> Floats:
    """A basic coordinate that lies near its pole stops every step, so it counts as narrow.

    A young sample has not sunk into the poles yet, so the shape's own lower decile counts too.
    """
    poles, narrowed = np.flatnonzero(cone.shapes < 1), scales.copy()
    if len(poles):
        decile = values[poles].mean(axis=1) * 0.1 ** (1 / cone.shapes[poles] - 1)
        usual = np.minimum(np.quantile(values[poles], 0.25, axis=1), decile)
        narrowed[poles] = np.clip(3 * usual, 1e-4 * scales[poles], scales[poles])
    return narrowed


def _checks(cone: Cone, cut: Cut, soft: Sequence[Disjunction]) -> tuple[Ints, Ints]:
    """The disjunctions, the `soft` ones and the owners' limits, as `kernels.judge` reads them."""
    checks, spans = [], list[tuple[int, int]]()
    first = cone.size + len(cut.rows)
    for disjunction in (*cut.disjunctions, *soft):
        starts = (first + disjunction.starts).tolist()
        checks.append((disjunction.count, len(spans), len(spans) + len(starts) - 1))
        spans += pairwise(starts)
        first = starts[-1]
    for owner in np.unique(cone.owners).tolist():
        forms = [owner, *cone.signed[np.nonzero(cone.owners == owner)[0]].tolist()]
        checks.append((0, len(spans), len(spans) + len(forms)))
        spans += [(form, form + 1) for form in forms]
    return np.array(checks, np.int64).reshape(-1, 3), np.array(spans, np.int64).reshape(-1, 2)
