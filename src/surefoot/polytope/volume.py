"""The share of a slice that its cuts leave."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blas import one_blas_thread
from surefoot.core.errors import UndecidedError
from surefoot.core.work import in_threads, progress
from surefoot.polytope.box import Box
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import all_rows, joined
from surefoot.polytope.density import Density
from surefoot.polytope.estimate import FAMILIES, Estimate
from surefoot.polytope.interior import Interior
from surefoot.polytope.levels import LostError
from surefoot.polytope.mixing import Convex
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.soft import Walls
from surefoot.polytope.splitting import BROOD, Budget, Population

GUIDING_POINTS = 1024
MOST_GUIDES = 4
SMALLEST_FAMILY = 128
MOST_NUMBERS = 20_000_000
OPERATIONS = 1.5e11
OPERATIONS_FOR_STEPS = 2e9
FAR = 6.0
LOOK_AHEAD = 15
# A wall's force halfway through a tilt, over that of its row at the centre.
STIFFNESS = 3.0


@dataclass(frozen=True)
class Volume:
    """`error` is the standard error of `log10`, and `steps` are the cuts' parts of `log10`.

    Where the work ran out before the last cut, the result is not `complete`: `log10` is then an
    upper bound, `error` is infinite, and the steps are not to be relied on.
    """

    log10: float
    error: float
    steps: tuple[float, ...]
    converged: bool
    complete: bool = True


@one_blas_thread()
def volume(
    region: Region, seed: int, error: float = 0.05, time_limit: float | None = None
) -> Volume:
    """Estimate the share by multilevel splitting, to a standard error of `error` in log10."""
    if not region.cuts:
        return Volume(0.0, 0.0, (), True)
    budget = Budget.within(OPERATIONS, time_limit)
    descent = _Descent(Cone(region), budget, np.random.default_rng(seed))
    cuts = descent.cone.cuts
    # A piece that is negligible after one disjunction may be all that a later cut leaves. So
    # the total is found with the disjunctions last and together.
    route = _Route(cuts)
    if any(cut.disjunctions for cut in cuts[:-1]):
        route = _Route(
            [*(Cut(cut.rows) for cut in cuts), Cut(cuts[0].rows[:0], joined(cuts).disjunctions)]
        )
    direct, whole = False, descent.from_box(region, error)
    if whole is None:
        route, whole = descent.refined(route, error)
        direct = route.cuts is cuts and route.rates is None
    total, found = float(whole.log10s()[-1]), whole.error()
    parts = whole if direct else descent.in_order(whole)
    converged = found <= error and whole.mixed and (parts.complete or not descent.budget.spent)
    return Volume(total, found, parts.steps_to(total), converged, whole.complete)


@dataclass(frozen=True, eq=False)
class _Route:
    """Cuts to enter in turn. With `rates`, the first is reached from that tilt, by its `walls`."""

    cuts: list[Cut]
    rates: Floats | None = None
    walls: Walls | None = None


class _Descent:
    """Runs of a population through cuts, within one budget."""

    def __init__(self, cone: Cone, budget: Budget, random: np.random.Generator) -> None:
        self.cone, self.budget = cone, budget
        self._density, self._random = Density(cone), random
        walked = cone.sliced or len(cone.given.rows)
        self._slice = Convex(self._density, False, random) if walked else None

    def refined(self, route: _Route, error: float) -> tuple[_Route, Estimate]:
        """Add runs, on this route or a shorter one, until the error is met or the work is spent."""
        size, before, pool = SMALLEST_FAMILY * (2 if self.cone.size < 100 else 1), 0.0, None
        if tilted := self._tilted(route):
            before, pool = self.budget.operations, self._run(tilted, FAMILIES, size)
            # Work times variance, beside what plain levels would come to.
            plain = (BROOD - 1) * (pool.log10s()[-1] / math.log10(BROOD)) ** 2
            if pool.levels * pool.least_variance * size * FAMILIES < plain or not pool.complete:
                route = tilted
        if pool is None or route is not tilted:
            before, pool = self.budget.operations, self._run(route, FAMILIES, size)
        height = self.cone.size + max(sum(map(len, all_rows(cut))) for cut in route.cuts)
        largest = MOST_NUMBERS / (height * FAMILIES)
        while error < pool.error() < math.inf and not self.budget.spent:
            affordable = (
                0.8 * pool.size * self.budget.operations / (before - self.budget.operations)
            )
            if affordable < 2 * SMALLEST_FAMILY:
                break
            wanted = max(pool.size / 2, 1.25 * pool.size_for(error) - pool.size)
            size = 16 * math.ceil(max(SMALLEST_FAMILY, min(wanted, largest, affordable)) / 16)
            if not (more := self._run(route, FAMILIES, size)).complete:
                break
            pool = pool.pooled(more)
        return route, pool

    def from_box(self, region: Region, error: float) -> Estimate | None:
        """A short cut to a small set that many rows enclose, if the region is one."""
        if self.budget.spent or not (box := Box.fitted(region, self.cone, self._random)):
            return None
        inner = _Descent(Cone(box.region), self.budget, self._random)
        _, part = inner.refined(_Route(inner.cone.cuts), 0.85 * error)
        return box.widened(part, error)

    def _tilted(self, route: _Route) -> _Route | None:
        """A short cut to a set far out in a tail, where many coordinates make the prior narrow.

        Plain levels grow with the square of the distance, and a tilt's with the distance itself.
        """
        cone, whole = self.cone, joined(route.cuts)
        curved = self._density.groups or cone.sparse or len(cone.signed)
        if curved or 2 * len(whole.rows) > self._density.degree:
            return None
        interior = Interior(cone, True)
        if Interior(cone, False).depth() - interior.depth() < FAR + len(whole.rows) / 4:
            return None
        cuts = [Cut(whole.rows), Cut(whole.rows[:0], whole.disjunctions)]
        return _Route(cuts, interior.rates(), Walls(STIFFNESS * interior.walls()))

    def in_order(self, whole: Estimate) -> Estimate:
        """A light run through the cuts in their given order, which only apportions the total."""
        levels = 1 - whole.log10s()[-1] / math.log10(BROOD)
        each = (100 + len(self.cone.cuts) / 4) * (self.cone.size + 10)
        affordable = OPERATIONS_FOR_STEPS / (levels * each)
        size = 16 * math.ceil(min(max(affordable, 4 * SMALLEST_FAMILY), FAMILIES * whole.size) / 16)
        self.budget.operations = OPERATIONS / 2 if whole.complete else 0
        return self._run(_Route(self.cone.cuts), 1, size, LostError)

    def _start(
        self, families: int, size: int, rates: Floats | None
    ) -> tuple[Floats, Density, Floats]:
        """Points of the slice, a density, and log weights for its integral over the prior's."""
        cone, density, even = self.cone, self._density, np.zeros(size * families)
        if convex := self._slice:
            self.budget.operations -= convex.start_cost * size * families
            randoms = self._random.spawn(families)
            starts = in_threads(lambda random: convex.start(size, random), randoms)
            return np.hstack(starts), density, even
        points = cone.prior_draws(size * families, self._random)
        if rates is None:
            return points, density, even
        # The first block is drawn under its tilt, and the others are only weighed.
        own = slice(0, np.count_nonzero(cone.block == 0))
        points[own] /= rates[own, None]
        points[own] /= points[own].sum(axis=0)
        logs = cone.shapes[own].sum() * np.log(rates[own] @ points[own])
        logs -= density.degree * np.log(rates @ points) + cone.shapes[own] @ np.log(rates[own])
        return points, density.tilted(rates), logs

    def _run(self, route: _Route, families: int, size: int, *borne: type[Exception]) -> Estimate:
        """One run. A spent budget, or an error in `borne`, only cuts it short."""
        # A lone family guides itself.
        guides = min(MOST_GUIDES, math.ceil(GUIDING_POINTS / size)) if families > 1 else 0
        points, density, weights = self._start(guides + families, size, route.rates)
        count, given = guides + families, self.cone.given
        population = Population(
            density, given, points, self.budget, self._random, count, guides or 1
        )
        population.weigh(weights)
        del points
        logs: list[Floats] = []
        tilted = route.rates is not None
        with (
            progress("Measuring the volume", len(route.cuts)) as advance,
            suppress(UndecidedError, *borne),
        ):
            if route.rates is not None:
                population.tilt(route.rates)
                population.tilt(self._density.rates, route.walls)
                tilted = False
            for number, cut in enumerate(route.cuts, 1):
                population.enter(cut, route.cuts[number : number + LOOK_AHEAD])
                reached = population.log_shares()
                if np.isneginf(reached[guides:]).all():
                    raise LostError
                logs.append(reached)
                advance(1)
        entered = len(logs)
        # Under a tilt, what was found so far bounds nothing.
        bound = np.zeros(count) if tilted else population.log_shares()
        mixed = population.mixed and (self._slice is None or self._slice.mixed)
        logs += [bound] * (len(route.cuts) - entered)
        least = population.least_variance / (families * size)
        return Estimate(np.array(logs)[:, guides:], size, entered, population.levels, least, mixed)
