"""Reaching a tiny set from a large one by thinning a population and regrowing it, in levels."""

import math
import time
from dataclasses import dataclass

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import UndecidedError
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.cuts import all_rows, joined, margin
from surefoot.polytope.density import Density
from surefoot.polytope.easing import Easing
from surefoot.polytope.mixing import PILOT, spacing
from surefoot.polytope.region import Cut
from surefoot.polytope.walk import LANES, Walk

BROOD = 4
LOOSELY_FORGOTTEN = 0.35
OPERATIONS_A_TASK = 2e7
OPERATIONS_A_LEVEL = 5e6


@dataclass
class Budget:
    """The operations that may still be spent, and when on `time.monotonic` to stop anyway."""

    operations: float
    deadline: float = math.inf

    @property
    def spent(self) -> bool:
        return self.operations < 0 or time.monotonic() > self.deadline

    def spend(self, operations: float) -> None:
        self.operations -= operations
        if self.spent:
            raise UndecidedError(
                "The compatible models are too small a share of all models for the sampler to "
                "reach within its work limit. Use fewer statements or fewer break points."
            )


class Population:
    """Families of equally many points, uniform in `cut`. Each family regrows from itself alone.

    So each family's product of survival rates is its own estimate of the share that is left.
    `least_variance` is what the logarithm of their mean would have if no points were related.
    """

    def __init__(
        self,
        density: Density,
        cut: Cut,
        points: Floats,
        families: int,
        budget: Budget,
        random: np.random.Generator,
    ) -> None:
        self.points, self.levels, self.mixed = points, 0, True
        self._density, self._cuts, self._budget, self._random = density, [cut], budget, random
        self._alive: Bools = np.ones(self.points.shape[1], dtype=bool)
        self._logs, self._variance, self._sweeps = np.zeros(families), 0.0, 1
        self._sample = slice(None, None, max(1, len(self._alive) // (2 * PILOT)))

    def log_shares(self) -> Floats:
        """Each family's estimate, as a natural logarithm; minus infinity if it died out."""
        with np.errstate(divide="ignore"):
            return self._logs + np.log(self._alive.reshape(len(self._logs), -1).mean(axis=1))

    @property
    def least_variance(self) -> float:
        # One more point is counted as lost, so that seeing no loss does not read as certainty.
        return self._variance + 1 / int(self._alive.sum()) - 1 / (len(self._alive) + 1)

    def enter(self, cut: Cut) -> None:
        """Keep what passes `cut`, by way of eased versions of it where few points would."""
        checkpoint()
        self._budget.operations -= self.points.size * (1 + sum(map(len, all_rows(cut))) / 4)
        wanted, easing = len(self._alive) // BROOD, None
        while (passing := self._alive & (margin(cut, self.points) > 0)).sum() < 0.8 * wanted:
            if self._alive.sum() < 1.2 * wanted:
                self.regrow()
                continue
            easing = easing or Easing(cut, self.points[:, self._sample], self._density.cone.total)
            self._alive = easing.tighten(self.points, self._alive, wanted)
            self.regrow(easing.cut())
        self._alive = passing
        self._cuts.append(cut)

    def _parents(self) -> Ints:
        """A quarter of a family's size from each family's survivors, as evenly as can be."""
        families = self._alive.reshape(len(self._logs), -1)
        size, parents = families.shape[1], []
        for number, family in enumerate(families):
            # A family that died out counts as zero from here on, whatever points it carries.
            living = number * size + np.flatnonzero(family)
            living = self._random.permutation(
                living if len(living) else np.flatnonzero(self._alive)
            )
            parents.append(living[np.arange(size // BROOD) % len(living)])
        return np.concatenate(parents)

    def regrow(self, *eased: Cut) -> tuple[Walk, int]:
        """Walk from survivors, keeping their stops. Returns the walk and the sweeps between stops."""
        self._logs, self._variance = self.log_shares(), self.least_variance
        parents = self.points[:, self._parents()]
        self._cuts = [joined(self._cuts)]
        sample = parents[:, :: max(1, parents.shape[1] // (2 * PILOT))]
        walk = Walk(self._density, joined([*self._cuts, *eased]), sample)
        if self.levels % 4 == 0 or self.levels < 4:
            guess, pilot = max(1, self._sweeps * 2 // 3), sample[:, :: len(sample.T) // PILOT or 1]
            self._sweeps, _, mixed = spacing(walk, pilot, guess, self._random, LOOSELY_FORGOTTEN)
            self.mixed &= mixed
        self.levels += 1
        cost = walk.cost * self._sweeps * (BROOD - 1)
        self._budget.spend(cost * parents.shape[1] + OPERATIONS_A_LEVEL)

        stride = LANES * math.ceil(OPERATIONS_A_TASK / (cost * LANES))
        pieces = [slice(first, first + stride) for first in range(0, parents.shape[1], stride)]
        broods = np.empty((*parents.shape, BROOD))

        def grow(task: tuple[slice, np.random.Generator]) -> None:
            piece, random = task
            broods[:, piece, 0] = points = parents[:, piece]
            for stop in range(1, BROOD):
                broods[:, piece, stop] = points = walk.moved(points, self._sweeps, random)

        in_threads(grow, zip(pieces, self._random.spawn(len(pieces)), strict=True))
        self.points = broods.reshape(len(parents), -1)
        self._alive = np.ones_like(self._alive)
        return walk, self._sweeps
