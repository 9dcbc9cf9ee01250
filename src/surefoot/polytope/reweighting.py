"""Steps that change the groups' totals under a balanced prior and keep the shares inside them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cuts import by_part, margin
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut

# A group is long where its shapes add up to this.
LONG = 2.0
THIN = 0.02
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Reweighting:
    """Steps in single coordinates move a long group's total very slowly, so these are added.

    Given the shares, the totals of the `parts` (groups, then each coordinate of another block)
    are exponential and every row is linear in them. Steps keep the `held` rows at their values.
    Penalties, a tree, and the shapes of another block come in by a Metropolis test.
    """

    density: Density
    cut: Cut
    parts: list[slice]
    held: Floats

    @classmethod
    def fitted(cls, density: Density, cut: Cut, sample: Floats) -> Self | None:
        """None without a long group, and where equalities tie the totals in excess."""
        cone, groups = density.cone, density.groups
        if len(groups) < 2 or max(cone.shapes[run].sum() for run in groups) < LONG:
            return None
        parts = [*groups, *(slice(k, k + 1) for k in range(groups[-1].stop, cone.size))]
        tied = by_part(cone.equalities, parts, sample[:, :1])[0]
        rank = np.linalg.matrix_rank(tied, NEGLIGIBLE / cone.size) if len(tied) else 0
        freedom = len(parts) - rank - 1
        if freedom < 1 or abs(rank + density.absorbed.sum() - len(tied)) > NEGLIGIBLE:
            return None
        # A thin row would stop every step that did not run along it.
        sizes = np.abs(cut.rows) @ sample.mean(axis=1)
        widths = (cut.rows @ sample).mean(axis=1) / sizes
        thin = np.argsort(widths)[: np.count_nonzero(widths < THIN)]
        rows = cut.rows[thin] / np.linalg.norm(cut.rows[thin], axis=1)[:, None]
        # The two walls of a slab are one direction.
        repeated = np.triu(np.abs(rows @ rows.T) > 1 - THIN**2, 1).any(axis=0)
        held = np.vstack([cone.equalities, rows[~repeated][: freedom - 1]])
        # In a tree, the steps between siblings do better, unless rows must be held.
        return cls(density, cut, parts, held) if len(held) or not len(cone.nodes) else None

    @property
    def cost(self) -> int:
        """Operations for each point and sweep."""
        options = sum(disjunction.rows.size for disjunction in self.cut.disjunctions) // 8
        rows = len(self.cut.rows) + len(self.parts) + 4 * len(self.held)
        rows += len(self.density.penalties.rows)
        return len(self.parts) * (15 * rows + options) + 10 * self.density.cone.size

    def moved(self, points: Floats, random: np.random.Generator) -> Floats:
        """Each point after a step in each total, up to a factor."""
        count, number = points.shape[1], len(self.parts)
        starts = [part.start for part in self.parts]
        lengths = np.diff(starts, append=len(points))
        totals = np.add.reduceat(points, starts, axis=0)
        shares = points / np.repeat(totals, lengths, axis=0)
        totals = totals.T * random.standard_gamma(self.density.degree, (count, 1))
        directions = np.broadcast_to(np.eye(number), (count, number, number))
        if len(self.held):
            _, sizes, normals = np.linalg.svd(by_part(self.held, self.parts, shares), False)
            normals *= sizes[:, :, None] > NEGLIGIBLE
            directions = directions - normals.transpose(0, 2, 1) @ normals
        rates = directions[:, :, : len(self.density.groups)].sum(axis=2)
        directions = directions * np.where(rates < 0, -1.0, 1.0)[:, :, None]
        rates = np.maximum(np.abs(rates), 1e-7)

        penalties, bounded = self.density.penalties, number + len(self.cut.rows)
        rows = by_part(np.concatenate([self.cut.rows, penalties.rows]), self.parts, shares)
        slopes = np.concatenate([directions, directions @ rows.transpose(0, 2, 1)], axis=2)
        slopes = np.ascontiguousarray(slopes.transpose(1, 2, 0))
        values = np.concatenate([totals.T, np.einsum("prg,pg->rp", rows, totals)])
        disjunctions = Cut(self.cut.rows[:0], self.cut.disjunctions)
        powers = (self.density.cone.shapes[starts] - 1) * (self.density.cone.group[starts] < 0)
        bent = np.flatnonzero(powers)
        # The total and the nodes, as sums of parts.
        tree = [0, *range(1 + len(self.density.groups), len(self.density.sums))]
        nodes, pulls = self.density.sums[tree][:, starts], self.density.powers[tree]
        for slope, rate in zip(slopes, rates.T, strict=True):
            speeds = slope[:bounded] / np.maximum(values[:bounded], 1e-300)
            back = 1 / np.maximum(speeds.max(axis=0), 1e-100)
            ahead = 1 / np.maximum(-speeds.min(axis=0), 1e-100)
            # An exponential modulo the chord's length is a truncated exponential.
            step = (random.standard_exponential(count) / rate) % (back + ahead) - back
            # A total that the held rows pin has no direction but rounding errors.
            step *= np.abs(slope[:number]).max(axis=0) > 1e-6
            if disjunctions.disjunctions:
                trial = values[:number] + slope[:number] * step
                step *= margin(disjunctions, shares * np.repeat(trial, lengths, axis=0)) > 0
            if penalties.disjunctions or len(bent) or pulls.any():
                before = values[bounded:]
                rise = penalties.energy(before + slope[bounded:] * step) - penalties.energy(before)
                rise -= powers[bent] @ np.log(np.maximum(1 + speeds[bent] * step, 1e-300))
                growth = (nodes @ slope[:number]) * step / (nodes @ values[:number] + 1e-300)
                rise -= pulls @ np.log(np.maximum(1 + growth, 1e-300))
                step *= rise < random.standard_exponential(count)
            values += slope * step
        return np.asarray(shares * np.repeat(values[:number], lengths, axis=0))
