"""Gibbs steps on a Dirichlet tree: one child's share of its node, against all its siblings."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.polytope.cuts import by_part, margin
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut

NEGLIGIBLE = 1e-9


class _Step(NamedTuple):
    """The groups of the child and of its siblings, whose share has the density s ** (power - 1)."""

    sides: Floats
    power: float


@dataclass(frozen=True, eq=False)
class Siblings:
    """A node of little weight hems in its groups, so that steps in one of them seldom leave it.

    These steps scale a whole child, and keep the shares inside it and its node's total. Every row
    is linear along them. Those that would break an equality are left out.
    """

    density: Density
    cut: Cut
    steps: list[_Step]

    @classmethod
    def fitted(cls, density: Density, cut: Cut, sample: Floats) -> Self | None:
        cone, parts = density.cone, density.sums[1:] > 0
        if not len(cone.nodes):
            return None
        starts, steps = [run.start for run in density.groups], []
        nodes = np.vstack([cone.nodes, cone.group >= 0])
        for child in parts:
            node = next(own for own in nodes if (own >= child).all() and (own > child).any())
            sides = np.array([child, node & ~child])
            moves = np.array([1, -1]) @ (
                sides[..., None] / (sides @ sample + 1e-300)[:, None]
            ).swapaxes(0, 1)
            powers = [_power(density, own) for own in sides]
            kept = abs(cone.equalities @ (moves * sample)).max(initial=0) < NEGLIGIBLE
            if kept and abs(powers[0] - 1) < NEGLIGIBLE and powers[1] > NEGLIGIBLE:
                steps.append(_Step(1.0 * sides[:, starts], powers[1]))
        return cls(density, cut, steps)

    @property
    def cost(self) -> int:
        """Operations for each point and sweep."""
        rows = len(self.cut.rows) + len(self.density.penalties.rows)
        options = sum(disjunction.rows.size for disjunction in self.cut.disjunctions) // 8
        return len(self.steps) * (15 * (rows + 4) + options) + 10 * self.density.cone.size

    def moved(self, points: Floats, random: np.random.Generator) -> Floats:
        groups, penalties, hard = self.density.groups, self.density.penalties, len(self.cut.rows)
        count, stop = points.shape[1], groups[-1].stop
        lengths = [run.stop - run.start for run in groups]
        totals = np.add.reduceat(points[:stop], [run.start for run in groups], axis=0)
        rows = np.concatenate([self.cut.rows, penalties.rows])
        parts, values = np.ascontiguousarray(by_part(rows, groups, points).T), rows @ points
        factors, disjunctions = np.ones(totals.shape), Cut(rows[:0], self.cut.disjunctions)

        def scaled(factors: Floats) -> Floats:
            return np.vstack([points[:stop] * factors.repeat(lengths, axis=0), points[stop:]])

        for sides, power in self.steps:
            child, others = sides @ (totals * factors) + 1e-300
            # What each factor gains as a unit of weight goes from the child to its siblings.
            rates = factors * (np.outer(sides[1], 1 / others) - np.outer(sides[0], 1 / child))
            slopes = np.einsum("grp,gp->rp", parts, rates)
            speeds = slopes[:hard] / np.maximum(values[:hard], 1e-300)
            least = others - np.minimum(1 / speeds.max(axis=0, initial=1e-100), others)
            most = others + np.minimum(1 / (-speeds).max(axis=0, initial=1e-100), child)
            floor = (least / most) ** power
            step = most * (floor + (1 - floor) * random.random(count)) ** (1 / power) - others
            if disjunctions.disjunctions:
                step *= margin(disjunctions, scaled(factors + rates * step)) > 0
            if penalties.disjunctions:
                before = values[hard:]
                rise = penalties.energy(before + slopes[hard:] * step) - penalties.energy(before)
                step *= rise < random.standard_exponential(count)
            factors, values = factors + rates * step, values + slopes * step
        return scaled(factors)


def _power(density: Density, own: Bools) -> float:
    """The degree of the measure on these coordinates alone, as they are scaled together."""
    cone = density.cone
    within = ~density.sums[:, ~own].any(axis=1)
    carried = np.sum(np.linalg.svd(cone.equalities[:, own], compute_uv=False) > 1 - NEGLIGIBLE)
    return float(cone.shapes[own].sum() + density.powers[within].sum() - carried)
