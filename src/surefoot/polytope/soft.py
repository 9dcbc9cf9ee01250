"""Soft walls: rows that a point may break, at a cost in energy that can be raised by stages."""

from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cuts import joined, multiplier
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut
from surefoot.polytope.screening import far
from surefoot.polytope.walk import Walk


class Walls:
    """Each unit by which a row is negative costs one unit of energy, times a stiffness."""

    def __init__(self, rows: Floats) -> None:
        self.rows, self.slacks = rows, multiplier(rows)

    @staticmethod
    def shortfalls(slacks: Floats) -> Floats:
        return np.asarray(-np.minimum(slacks, 0).sum(axis=0))


class Softness(NamedTuple):
    walls: Walls
    stiffness: float


class SoftWalk(Walk):
    """A walk in `cut` whose density also falls with the walls' energy.

    A slice under each wall's factor puts a hard wall behind it, afresh for each point and move.
    """

    def __init__(self, density: Density, cut: Cut, sample: Floats, soft: Softness) -> None:
        self._walls, self._stiffness = soft
        self._near = ~far(self._walls.rows, sample)
        near = Cut(self._walls.rows[self._near])
        super().__init__(density, joined([near, cut]), sample, screened=False)

    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        return self.trail(points, sweeps, 1, random)

    def trail(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        found = []
        slacks = self._walls.slacks(points)
        for _ in range(skipped + stops):
            energies = self.density.rates @ points + self._stiffness * Walls.shortfalls(slacks)
            factors = random.standard_gamma(self.density.degree, len(energies)) / energies
            behind = random.standard_exponential(slacks.shape) / self._stiffness
            behind -= np.minimum(slacks, 0) * factors
            values = self.values(points, factors, (slacks * factors + behind)[self._near])
            moved = self._stepped(values, sweeps, 1, random)
            after = self._walls.slacks(moved)
            undone = (after + behind <= 0).any(axis=0) | ~self.cone.contains(moved)
            after /= self.cone.total @ moved
            moved = self.cone.normalised(moved)
            moved[:, undone], after[:, undone] = points[:, undone], slacks[:, undone]
            found.append(points := moved)
            slacks = after
        return np.hstack(found[skipped:])
