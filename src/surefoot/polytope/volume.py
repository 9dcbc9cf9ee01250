"""The share of a slice that its cuts leave."""

import math
import time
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
MOST_NUMBERS = 30_000_000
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
        return descent.refined(cuts, error)
    # A piece that is negligible after one choice may be all that a later cut leaves. So the total
    # is found with the choices last and together, and the given order only apportions it.
    choices = Cut(cuts[0].rows[:0], joined(cuts).choices)
    descent.budget.operations /= 2
    whole = descent.refined([*(Cut(cut.rows) for cut in cuts), choices], error)
    descent.budget.operations += OPERATIONS / 2
    first = next(number for number, cut in enumerate(cuts) if cut.choices)
    steps = np.array(descent.run(cuts, LostError).steps)
    steps[:first] = whole.steps[:first]
    left, seen = sum(whole.steps[first:]), steps[first:].sum()
    if seen < 0:
        steps[first:] *= left / seen
    else:
        steps[first] = left
    return replace(whole, steps=tuple(steps.tolist()))


class _Descent:
    """Runs of a population through cuts, with families of `size` points."""

    def __init__(self, cone: Cone, budget: Budget, random: np.random.Generator) -> None:
        self.cone, self.budget = cone, budget
        self._density, self._random = Density(cone), random
        walked = cone.sliced or len(cone.given.rows)
        self._slice = Convex(self._density, False, random) if walked else None
        self.size = SMALLEST_FAMILY * (2 if cone.size < 100 else 1)
        self._variance = 0.0

    def refined(self, cuts: list[Cut], error: float) -> Volume:
        """Run with larger families until the error is met or the budget would not last."""
        height = self.cone.size + max(sum(map(len, all_rows(cut))) for cut in cuts)
        best = None
        while True:
            before = self.budget.operations
            found = self.run(cuts)
            if not found.complete:
                return replace(best or found, converged=False)
            best = found
            if found.error <= error:
                return found
            cost = before - self.budget.operations + 1
            wanted = max(2.0, 1.4 * self._variance / (error * LOG_10) ** 2)
            room = MOST_NUMBERS / (height * FAMILIES * self.size)
            growth = min(wanted, room, 0.8 * self.budget.operations / cost)
            if growth < 1.5:
                return replace(found, converged=False)
            self.size = 16 * math.ceil(self.size * growth / 16)

    def _families(self) -> list[Floats]:
        if self._slice is None:
            return [self.cone.prior_draws(self.size * FAMILIES, self._random)]
        convex = self._slice
        return in_threads(
            lambda random: convex.start(self.size, random), self._random.spawn(FAMILIES)
        )

    def run(self, cuts: list[Cut], *borne: type[Exception]) -> Volume:
        """One run, `converged` if its walks mixed. An error in `borne` only cuts it short."""
        families = np.split(np.concatenate(self._families(), axis=1), FAMILIES, axis=1)
        population = Population(self._density, self.cone.given, families, self.budget, self._random)
        del families
        means, complete = [0.0], True
        with progress("Measuring the volume", len(cuts)) as advance:
            for cut in cuts:
                try:
                    if complete:
                        population.enter(cut)
                except (UndecidedError, *borne):
                    complete = False
                logs = population.log_shares()
                top = float(logs.max())
                means.append((top + math.log(np.exp(logs - top).mean())) / LOG_10)
                advance(1)
        steps = tuple(np.diff(means).tolist())
        if not complete:
            return Volume(means[-1], math.inf, steps, converged=False, complete=False)
        spread, self._variance = _spread(logs, population.least_variance)
        mixed = population.mixed and (self._slice is None or self._slice.mixed)
        return Volume(means[-1], spread / LOG_10, steps, mixed)


def _spread(logs: Floats, least_variance: float) -> tuple[float, float]:
    """The standard error of the log of the families' mean, and the variance to plan with."""
    shares = np.exp(logs - logs.max())
    variance = max(least_variance, float(shares.var(ddof=1) / shares.mean() ** 2) / len(logs))
    living = logs[np.isfinite(logs)]
    own = max(float(living.var(ddof=1)) if len(living) > 1 else 0.0, least_variance * len(logs))
    if own < 1:
        return math.sqrt(variance), variance
    # Families that differ by orders of magnitude are near lognormal. The mean of a few then
    # spreads more than they show, and usually falls short.
    lognormal = own + math.log((1 + (len(logs) - 1) * math.exp(-own)) / len(logs))
    shortfall = max(0.0, own / 2 - 2 * math.sqrt(own))
    return math.sqrt(max(variance, lognormal) + shortfall**2), max(variance, own / len(logs))
