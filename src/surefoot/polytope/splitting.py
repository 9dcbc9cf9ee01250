"""Reaching a tiny set from a large one by thinning a population and regrowing it, level by level."""

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.cuts import joined, margin, rewritten
from surefoot.polytope.density import Density
from surefoot.polytope.mixing import PILOT, spacing
from surefoot.polytope.region import Cut
from surefoot.polytope.walk import LANES, Walk

KEPT = 0.3
OPERATIONS_A_TASK = 2e7


class LostError(SolverError):
    """The population found no way into a cut."""


class Population:
    """Families of equally many points, uniform in `cut`. Each family regrows from itself alone.

    So each family's product of survival rates is its own estimate of the share that is left.
    """

    def __init__(
        self, density: Density, cut: Cut, points: Floats, families: int, random: np.random.Generator
    ) -> None:
        self.points, self.operations, self.levels, self.mixed = points, 0.0, 0, True
        self._density, self._cuts, self._random = density, [cut], random
        self._alive: Bools = np.ones(points.shape[1], dtype=bool)
        self._logs, self._sweeps = np.zeros(families), 1

    def log_shares(self) -> Floats:
        """Each family's estimate, as a natural logarithm; minus infinity if it died out."""
        with np.errstate(divide="ignore"):
            return self._logs + np.log(self._alive.reshape(len(self._logs), -1).mean(axis=1))

    def enter(self, cut: Cut) -> None:
        """Keep what passes `cut`, by way of eased versions of it where few points would."""
        checkpoint()
        passing = self._alive & (margin(cut, self.points) > 0)
        wanted = int(KEPT * len(passing))
        if passing.sum() < wanted:
            sample, total = self.points[:, self._sample()], self._density.cone.total
            scaled = rewritten(
                cut, lambda rows: rows / ((rows @ sample).std(axis=1)[:, None] + 1e-100)
            )
            while True:
                margins = np.where(self._alive, margin(scaled, self.points), -np.inf)
                level = np.partition(margins, -wanted)[-wanted]
                if level > 0:
                    break
                excess = np.mean(margins[margins >= level]) - level
                reach = 10 * self._density.cone.dimension * excess
                if excess < 1e-15 or (cut.choices and self.levels > 20 and level + 10 * reach < 0):
                    raise LostError(
                        "The sampler found no way into the set of compatible models, which is too "
                        "thin or lies in scattered pieces. Loosen or remove a statement."
                    )
                level -= 1e-6 * excess
                self._alive = margins > level
                self.regrow(rewritten(scaled, lambda rows, ease=-level: rows + ease * total))
            passing = margins > 0
        self._alive = passing
        self._cuts.append(cut)

    def _sample(self) -> slice:
        return slice(None, None, max(1, self.points.shape[1] // (2 * PILOT)))

    def regrow(self, *eased: Cut) -> None:
        """Replace the lost points by copies of survivors, and walk until the copies differ."""
        self._logs = self.log_shares()
        families = self._alive.reshape(len(self._logs), -1)
        size, parents = families.shape[1], []
        for number, family in enumerate(families):
            # A family that died out counts as zero from here on, whatever points it carries.
            living = (
                number * size + np.flatnonzero(family)
                if family.any()
                else np.flatnonzero(self._alive)
            )
            parents.append(np.resize(self._random.permutation(living), size))
        points = self.points = self.points[:, np.concatenate(parents)]
        self._alive = np.ones(points.shape[1], dtype=bool)
        self._cuts = [joined(self._cuts)]
        sample = points[:, self._sample()]
        walk = Walk(self._density, joined([*self._cuts, *eased]), sample)
        if self.levels % 4 == 0 or self.levels < 4:
            guess = max(1, self._sweeps * 2 // 3)
            self._sweeps, _, mixed = spacing(walk, sample[:, :PILOT], guess, self._random)
            self.mixed &= mixed
        self.levels += 1
        cost = walk.cost * self._sweeps
        self.operations += cost * points.shape[1]
        stride = LANES * int(np.ceil(OPERATIONS_A_TASK / (cost * LANES)))
        pieces = [slice(first, first + stride) for first in range(0, points.shape[1], stride)]

        def move(task: tuple[slice, np.random.Generator]) -> None:
            points[:, task[0]] = walk.moved(points[:, task[0]], self._sweeps, task[1])

        in_threads(move, zip(pieces, self._random.spawn(len(pieces)), strict=True))
