"""Soft walls: rows that a point may break, at a cost in energy that can be raised by stages."""

from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cuts import joined, multiplier
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut
from surefoot.polytope.screening import far
from surefoot.polytope.walk import Walk

JUMPS = 1.0, 0.5, 1.0, 0.2, 0.5, 0.1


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
        # Later blocks, such as thresholds, shift all rows at once, so hard walls hem them in.
        self._later = np.flatnonzero(self.cone.block > 0)
        free = len(self._later) and not self.cone.sliced and not len(cut.rows)
        flat = (self.cone.shapes[self._later] == 1).all()
        self._spread = sample[self._later] if free and flat else None

    def _energies(self, linear: Floats, slacks: Floats) -> Floats:
        return linear + self._stiffness * Walls.shortfalls(slacks)

    def _jumped(
        self, points: Floats, slacks: Floats, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Metropolis steps in the later blocks, by differences within the sample."""
        if self._spread is None:
            return points, slacks
        points, count, rates = points.copy(), points.shape[1], self.density.rates
        own, rows, linear = points[self._later], self._walls.rows[:, self._later], rates @ points
        energies = self._energies(linear, slacks)
        for scale in JUMPS:
            one, other = random.integers(self._spread.shape[1], size=(2, count))
            step = scale * (self._spread[:, one] - self._spread[:, other])
            trial = self._energies(linear + rates[self._later] @ step, slacks + rows @ step)
            highest = energies * np.exp(random.standard_exponential(count) / self.density.degree)
            step *= (taken := (trial < highest) & (own + step > 0).all(axis=0))
            own, linear, slacks = (
                own + step,
                linear + rates[self._later] @ step,
                slacks + rows @ step,
            )
            energies = np.where(taken, trial, energies)
        points[self._later] = own
        return points, slacks

    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        return self.trail(points, sweeps, 1, random)

    def trail(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        found = []
        slacks = self._walls.slacks(points)
        for _ in range(skipped + stops):
            points, slacks = self._jumped(points, slacks, random)
            energies = self._energies(self.density.rates @ points, slacks)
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
