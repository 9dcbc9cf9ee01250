"""The share of a slice that its cuts leave."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import UndecidedError
from surefoot.core.work import in_threads, progress
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import all_rows, joined
from surefoot.polytope.density import Density
from surefoot.polytope.easing import LostError
from surefoot.polytope.mixing import Convex
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.splitting import Budget, Population

FAMILIES = 16
SMALLEST_FAMILY = 128
MOST_NUMBERS = 20_000_000
OPERATIONS = 1.5e11
LOG_10 = math.log(10)


@dataclass(frozen=True)
class Volume:
    """`error` is the standard error of `log10`, and `steps` are the cuts' parts of `log10`.

    Where the work ran out before the last cut, the result is not `complete`: `log10` is then an
    upper bound, `error` is infinite, and the steps that were not reached are zero.
    """

    log10: float
    error: float
    steps: tuple[float, ...]
    converged: bool
    complete: bool = True


def volume(
    region: Region, seed: int, error: float = 0.05, time_limit: float | None = None
) -> Volume:
    """Estimate the share by multilevel splitting, to a standard error of `error` in log10."""
    if not region.cuts:
        return Volume(0.0, 0.0, (), True)
    deadline = math.inf if time_limit is None else time.monotonic() + time_limit
    descent = _Descent(Cone(region), Budget(OPERATIONS, deadline), np.random.default_rng(seed))
    cuts = descent.cone.cuts
    if not any(cut.choices for cut in cuts[:-1]):
        return descent.refined(cuts, error).estimate(error)
    # A piece that is negligible after one choice may be all that a later cut leaves. So the total
    # is found with the choices last and together, and the given order only apportions it.
    choices = Cut(cuts[0].rows[:0], joined(cuts).choices)
    whole = descent.refined([*(Cut(cut.rows) for cut in cuts), choices], error).estimate(error)
    descent.budget.operations = OPERATIONS / 4
    return replace(whole, steps=descent.refined(cuts, error, LostError).steps_to(whole.log10))


@dataclass(frozen=True, eq=False)
class _Run:
    """The log of each family's share after each cut (cuts x families), from `size` points each."""

    logs: Floats
    size: int
    least_variance: float
    mixed: bool
    entered: int

    @property
    def complete(self) -> bool:
        return self.entered == len(self.logs)

    def pooled(self, other: "_Run") -> "_Run":
        """Each family joined with its independent namesake, weighted by size."""
        size = self.size + other.size
        own, others = self.size / size, other.size / size
        logs = np.logaddexp(self.logs + math.log(own), other.logs + math.log(others))
        least = own**2 * self.least_variance + others**2 * other.least_variance
        return _Run(logs, size, least, self.mixed and other.mixed, self.entered)

    def _variances(self) -> tuple[float, float]:
        """Of the log of the mean share as the families show it, and of one family's log."""
        logs = self.logs[-1]
        shares, living = np.exp(logs - logs.max()), logs[np.isfinite(logs)]
        shown = float(shares.var(ddof=1) / shares.mean() ** 2) / FAMILIES
        own = float(living.var(ddof=1)) if len(living) > 1 else 0.0
        return max(shown, self.least_variance), max(own, FAMILIES * self.least_variance)

    def size_for(self, error: float) -> float:
        shown, own = self._variances()
        return self.size * max(shown, own / FAMILIES) / (error * LOG_10) ** 2

    def _means(self) -> Floats:
        tops = self.logs.max(axis=1)
        return np.asarray(tops + np.log(np.exp(self.logs - tops[:, None]).mean(axis=1)))

    def steps_to(self, total: float) -> tuple[float, ...]:
        """The steps in log10, made to sum to `total` by changing the least certain ones most."""
        means = self._means()
        changes = np.diff(np.exp(self.logs - means[:, None]), axis=0, prepend=1.0)
        doubts = np.cumsum(changes.var(axis=1) + 1e-300)
        doubts[self.entered :] = 1e100
        reached = means / LOG_10 + (total - means[-1] / LOG_10) * doubts / doubts[-1]
        reached = np.minimum.accumulate(np.append(0.0, np.maximum(reached, total)))
        return tuple(np.diff(reached).tolist())

    def estimate(self, error: float) -> Volume:
        total = min(0.0, float(self._means()[-1]) / LOG_10)
        steps = self.steps_to(total)
        if not self.complete:
            return Volume(total, math.inf, steps, converged=False, complete=False)
        variance, own = self._variances()
        if own > 1:
            # Families that differ by large factors are near lognormal. The mean of a few then
            # spreads more than they show, and usually falls short.
            lognormal = own + math.log((1 + (FAMILIES - 1) * math.exp(-own)) / FAMILIES)
            variance = max(variance, lognormal) + max(0.0, own / 2 - 2 * math.sqrt(own)) ** 2
        found = math.sqrt(variance) / LOG_10
        return Volume(total, found, steps, self.mixed and found <= error)


class _Descent:
    """Runs of a population through cuts, within one budget."""

    def __init__(self, cone: Cone, budget: Budget, random: np.random.Generator) -> None:
        self.cone, self.budget = cone, budget
        self._density, self._random = Density(cone), random
        walked = cone.sliced or len(cone.given.rows)
        self._slice = Convex(self._density, False, random) if walked else None

    def refined(self, cuts: list[Cut], error: float, *borne: type[Exception]) -> _Run:
        """Add runs until the error is met or the budget would not last."""
        height = self.cone.size + max(sum(map(len, all_rows(cut))) for cut in cuts)
        largest = max(SMALLEST_FAMILY, MOST_NUMBERS / (height * FAMILIES))
        before = self.budget.operations
        pool = self._run(cuts, SMALLEST_FAMILY * (2 if self.cone.size < 100 else 1), borne)
        while error < pool.estimate(error).error < math.inf and not self.budget.spent:
            affordable = (
                0.8 * pool.size * self.budget.operations / (before - self.budget.operations)
            )
            wanted = max(pool.size / 2, 1.25 * pool.size_for(error) - pool.size)
            if affordable < SMALLEST_FAMILY:
                break
            size = 16 * math.ceil(max(SMALLEST_FAMILY, min(wanted, largest, affordable)) / 16)
            if not (more := self._run(cuts, size, borne)).complete:
                break
            pool = pool.pooled(more)
        return pool

    def _start(self, size: int) -> Floats:
        if (convex := self._slice) is None:
            return self.cone.prior_draws(size * FAMILIES, self._random)
        self.budget.operations -= convex.start_cost * size * FAMILIES
        randoms = self._random.spawn(FAMILIES)
        return np.hstack(in_threads(lambda random: convex.start(size, random), randoms))

    def _run(self, cuts: list[Cut], size: int, borne: tuple[type[Exception], ...]) -> _Run:
        """One run. A spent budget, or an error in `borne`, only cuts it short."""
        population = Population(
            self._density, self.cone.given, self._start(size), FAMILIES, self.budget, self._random
        )
        logs = []
        with (
            progress("Measuring the volume", len(cuts)) as advance,
            suppress(UndecidedError, *borne),
        ):
            for cut in cuts:
                population.enter(cut)
                logs.append(population.log_shares())
                advance(1)
        entered = len(logs)
        logs += [population.log_shares()] * (len(cuts) - entered)
        mixed = population.mixed and (self._slice is None or self._slice.mixed)
        return _Run(np.array(logs), size, population.least_variance, mixed, entered)
