"""Reaching a tiny set from a large one by thinning a population and regrowing it, in levels."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import UndecidedError
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.cuts import joined, margin
from surefoot.polytope.density import Density
from surefoot.polytope.levels import IntermediateLevels, LostError
from surefoot.polytope.mixing import PILOT, spacing
from surefoot.polytope.region import Cut
from surefoot.polytope.soft import Softness, SoftWalk, Walls
from surefoot.polytope.walk import Walk

BROOD = 4
# In log weight, without walls and with them. Walls lower most weights, and raise none by much.
STEEPEST_RISE = 1.0, 1.5
LOOSELY_FORGOTTEN = 0.35
OPERATIONS_A_TASK = 2e7
OPERATIONS_A_LEVEL = 5e6


@dataclass
class Budget:
    """The operations that may still be spent, and when on `time.monotonic` to stop anyway."""

    operations: float
    deadline: float = math.inf

    @classmethod
    def within(cls, operations: float, seconds: float | None) -> Self:
        return cls(operations, math.inf if seconds is None else time.monotonic() + seconds)

    @property
    def spent(self) -> bool:
        return self.operations < 0 or time.monotonic() > self.deadline

    def spend(self, operations: float) -> None:
        self.operations -= operations
        if self.spent:
            raise UndecidedError(
                "The compatible models are too small a share of all models for the sampler to "
                "reach within its limit of work or time. Use fewer statements or break points."
            )


class Population:
    """Families of equally many points, uniform in `cut`. Each family regrows from itself alone.

    So each family's product of survival rates is its own estimate of the share that is left.
    The first `guides` families alone decide the levels and tune the walk. That leaves the others
    independent of each other and unbiased, however badly the walk mixes.
    """

    def __init__(
        self,
        density: Density,
        cut: Cut,
        points: Floats,
        budget: Budget,
        random: np.random.Generator,
        families: int = 1,
        guides: int = 1,
    ) -> None:
        # Each point lies together in memory, since whole points are picked and replaced.
        self.points, self.levels, self.mixed = np.array(points, order="F"), 0, True
        self._density, self._cuts, self._budget, self._random = density, [cut], budget, random
        self._weights, self._guiding = np.ones(len(points.T)), len(points.T) // families * guides
        self._foreseen: dict[Cut, Bools] = {}
        self._logs, self._variance, self._sweeps = np.zeros(families), 0.0, 1

    def log_shares(self) -> Floats:
        """Each family's estimate, as a natural logarithm; minus infinity if it died out."""
        with np.errstate(divide="ignore"):
            left: Floats = np.log(self._weights.reshape(len(self._logs), -1).mean(axis=1))
        return self._logs + left

    @property
    def least_variance(self) -> float:
        """The variance of a log share, times the points behind it, if no points were related."""
        # One more point is counted as lost, so that seeing no loss does not read as certainty.
        return self._variance + (len(self._weights) + 1) / effective_size(self._weights) - 1

    def _worth(self, weights: Floats) -> float:
        """The share of the guides that is effectively left."""
        return effective_size(weights[: self._guiding]) / self._guiding

    def _passing(self, cut: Cut, ahead: Sequence[Cut]) -> Bools:
        """The rows of the cuts `ahead` are tried too, since reading the points is the cost."""
        if cut not in self._foreseen:
            cuts = (cut, *ahead)
            rows = np.concatenate([each.rows for each in cuts])
            self._budget.operations -= self.points.size * (2 + len(rows) / 8)
            holds = np.split(rows @ self.points > 0, np.cumsum([len(each.rows) for each in cuts]))
            for each, own in zip(cuts, holds, strict=False):
                self._foreseen[each] = np.asarray(own.all(axis=0))
        passing = self._foreseen.pop(cut)
        if cut.disjunctions:
            passing &= margin(Cut(cut.rows[:0], cut.disjunctions), self.points) > 0
        return passing

    def enter(self, cut: Cut, ahead: Sequence[Cut] = ()) -> None:
        """Keep what passes `cut`, by way of eased versions of it where few points would."""
        checkpoint()
        guides, stages = self.points[:, : self._guiding], None
        while self._worth(kept := self._weights * self._passing(cut, ahead)) < 0.8 / BROOD:
            ahead = ()
            alive = self._weights[: self._guiding] > 0
            if self._worth(self._weights) < max(1.2 / BROOD, 0.99 * alive.mean()):
                self.regrow()
                continue
            stages = stages or IntermediateLevels(cut, _sample(guides), self._density.cone.total)
            eased = stages.tightened(guides[:, alive], self._guiding // BROOD)
            self._weights *= margin(eased, self.points) > 0
            if not self._worth(self._weights):
                raise LostError
            self.regrow(eased)
        self._weights = kept
        self._cuts.append(cut)

    def weigh(self, logs: Floats) -> None:
        """Multiply each point's weight, and so the shares, by the exponential of its log."""
        self._weights *= np.exp(logs - logs.max())
        self._logs = self._logs + logs.max()

    def tilt(self, rates: Floats, walls: Walls | None = None) -> None:
        """Change the density's rates by stages. The shares then refer to its new integral.

        Meanwhile any `walls` stiffen from nothing, until only points that pass them are left.
        """
        first, reached = self._density.rates, 0.0
        if self._worth(self._weights) < 0.5:
            self.regrow()
        while True:
            shortfalls = Walls.shortfalls(walls.slacks(self.points)) if walls else 0 * self._weights
            terms = np.array([first @ self.points, rates @ self.points, shortfalls])
            for part in 0.85 ** np.arange(200):
                stage = 1 - (1 - reached) * (1 - part)
                logs = self._log_ratios(terms[:, : self._guiding], reached, stage)
                # A sample of heavy-tailed weights looks even, and its mean usually falls short.
                usual, high = np.sort(logs)[[len(logs) // 2, -1 - len(logs) // 100]]
                if high < usual + STEEPEST_RISE[walls is not None]:
                    break
            self.weigh(self._log_ratios(terms, reached, stage))
            self._density = self._density.tilted(first + stage * (rates - first))
            if (reached := stage) == 1:
                return
            self.regrow(soft=Softness(walls, stage / (1 - stage)) if walls else None)

    def _log_ratios(self, terms: Floats, before: float, after: float) -> Floats:
        """Of the densities at two stages of a tilt, each integrated along the point's ray."""
        old, new = (
            (1 - stage) * terms[0] + stage * terms[1] + stage / (1 - stage + 1e-200) * terms[2]
            for stage in (before, after)
        )
        return np.asarray(self._density.degree * np.log(old / new))

    def _parents(self) -> Ints:
        """A quarter of each family, by weight."""
        families = self._weights.reshape(len(self._logs), -1)
        size, parents = families.shape[1], []
        # A family that died out counts as zero from here on, whatever points it carries.
        for number in np.where(
            families.any(axis=1), range(len(families)), families.sum(1).argmax()
        ):
            parents.append(number * size + resampled(families[number], size // BROOD, self._random))
        return np.concatenate(parents)

    def regrow(self, *eased: Cut, soft: Softness | None = None) -> Walk:
        """Replace the population by survivors and the stops of a walk from each."""
        self._logs, self._variance = self.log_shares(), self.least_variance
        parents = self.points.T[self._parents()]
        self._cuts = [joined(self._cuts)]
        sample = _sample(parents[: self._guiding // BROOD].T)
        parts = self._density, joined([*self._cuts, *eased]), sample
        walk = SoftWalk(*parts, soft) if soft else Walk(*parts)
        if self.levels % 4 == 0 or self.levels < 3:
            guess, pilot = max(1, self._sweeps * 2 // 3), sample[:, :: len(sample.T) // PILOT or 1]
            self._sweeps, _, mixed = spacing(walk, pilot, guess, self._random, LOOSELY_FORGOTTEN)
            # Separate pieces are weighed by the population, not by the walk.
            self.mixed &= mixed or bool(walk.cut.disjunctions)
        self.levels += 1
        cost = walk.cost * self._sweeps * (BROOD - 1)
        self._budget.spend(
            cost * (len(parents) + PILOT // 2) + OPERATIONS_A_LEVEL + 300 * walk.cost
        )

        stride = walk.lanes * math.ceil(OPERATIONS_A_TASK / (cost * walk.lanes))
        firsts = range(0, len(parents), stride)
        broods = self.points.T.reshape(len(parents), BROOD, -1)
        broods[:, 0] = parents

        def grow(task: tuple[int, np.random.Generator]) -> None:
            start, random = task
            for first in range(start, min(start + stride, len(parents)), walk.lanes):
                block = slice(first, first + walk.lanes)
                trail = walk.trail(parents[block].T, self._sweeps, BROOD - 1, random)
                broods[block, 1:] = trail.reshape(len(trail), BROOD - 1, -1).T

        in_threads(grow, zip(firsts, self._random.spawn(len(firsts)), strict=True))
        self._weights, self._foreseen = np.ones_like(self._weights), {}
        return walk


def effective_size(weights: Floats) -> float:
    """How many equally weighted points these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights + 1e-300))


def resampled(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """`count` positions, by weight and as evenly as can be (systematic resampling)."""
    edges = np.cumsum(weights)
    marks = (np.arange(count) + random.random()) * (edges[-1] / count)
    return np.asarray(np.searchsorted(edges, marks))


def _sample(points: Floats) -> Floats:
    return np.ascontiguousarray(points[:, :: max(1, points.shape[1] // (2 * PILOT))])
