"""A box fitted to a small convex set, from which that set is only a few levels away."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cone import Cone, runs
from surefoot.polytope.cuts import joined
from surefoot.polytope.estimate import FAMILIES, LOG_10, Estimate
from surefoot.polytope.region import Cut, Prior, Region
from surefoot.polytope.sampling import Chains

FEWEST_ROWS = 100
MOST_COORDINATES = 300
HELD = 0.15
# The logarithm of a round set's volume, for each dimension, in units of its standard deviation.
ROUND_ENTROPY = 1.3
WORTH_A_BOX = 15.0
MOST_DRAWS = 2**14


class Box:
    """The set's volume is the box's, times the share of the box in it, over its share in the box.

    `region` is the set as seen from the box, which is a product of two-coordinate simplices.
    """

    def __init__(self, chains: Chains, cone: Cone, rows: Floats) -> None:
        self._chains, self._cone, blocks = chains, cone, runs(cone.block)
        # The last coordinate of each block follows from the others.
        self._free = np.flatnonzero(cone.block[:-1] == cone.block[1:])
        size = len(self._free)
        points = np.concatenate(chains.draw(64 + 2 * size, self._charted))
        self._centre, root = points.mean(axis=0), np.linalg.cholesky(np.cov(points.T))
        self._inverse = np.linalg.inv(root)
        self._reach = float(np.quantile(self._distances(points), HELD))
        edges = 2 * self._reach * root
        self.log_share = float(
            np.log(np.diag(edges)).sum() + sum(math.lgamma(b.stop - b.start) for b in blocks)
        )
        self.log_excess = size * (math.log(2 * self._reach) - ROUND_ENTROPY)

        rows = np.concatenate([np.eye(cone.size), rows])
        lasts = np.array([block.stop - 1 for block in blocks])
        slopes = rows[:, self._free] - rows[:, lasts[cone.block[self._free]]]
        # Each pair (y, 1 - y) moves the point by y - 1/2 of an edge.
        paired = np.kron(slopes @ edges, [0.5, -0.5])
        paired[:, :2] += (slopes @ self._centre + rows[:, lasts].sum(axis=1))[:, None]
        none, inside = paired[:0], np.full(2 * size, 0.5)
        zeros = np.empty(0, np.int64)
        self.region = Region(Prior((2,) * size), none, zeros, none, (Cut(paired),), inside)

    @classmethod
    def fitted(cls, region: Region, cone: Cone, random: np.random.Generator) -> Self | None:
        """A box, where the prior is flat, the set is convex, and half the levels are saved."""
        cut = joined(cone.cuts)
        curved = region.prior.groups is not None or len(cone.signed) or cone.shapes.max() > 1
        if curved or cone.sliced or len(cone.given.rows) or cut.choices:
            return None
        if len(cut.rows) < max(FEWEST_ROWS, cone.size) or not 2 < cone.dimension < MOST_COORDINATES:
            return None
        chains = Chains(region, int(random.integers(2**62)), FAMILIES)
        if chains.exact or not chains.mixed:
            return None
        try:
            box = cls(chains, cone, cut.rows)
        except np.linalg.LinAlgError:
            return None
        return box if box.log_share + box.log_excess < -WORTH_A_BOX else None

    def _charted(self, draws: Floats) -> Floats:
        return self._cone.entered(draws.T)[self._free].T

    def _distances(self, points: Floats) -> Floats:
        return np.asarray(np.abs((points - self._centre) @ self._inverse.T).max(axis=1))

    def widened(self, part: Estimate, error: float) -> Estimate:
        """The set's share of the prior, from its share of the box and from fresh draws of it."""
        count = min(math.ceil(1 / (HELD * FAMILIES * (error * LOG_10) ** 2)), MOST_DRAWS)
        distances = self._chains.draw(count, lambda draws: self._distances(self._charted(draws)))
        held = np.mean(distances < self._reach, axis=1)
        # Each family takes on one stream's deviation, so that their spread shows both errors.
        logs = part.logs + self.log_share - math.log(held.mean()) + 1 - held / held.mean()
        least = part.least_variance + (1 / held.mean() - 1) / distances.size
        return replace(part, logs=logs, least_variance=least)
