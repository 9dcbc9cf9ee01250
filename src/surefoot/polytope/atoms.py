"""A walk for a prior of many tiny shapes, in which a few atoms carry nearly all of the weight.

Its sweeps cost as many steps as there are atoms, however many coordinates there are.
"""

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.polytope import atom_kernels as kernels
from surefoot.polytope.cone import runs
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut
from surefoot.polytope.screening import far
from surefoot.polytope.walk import OPERATIONS_A_CALL, Mover

FEWEST_POLES = 80
# The kernel's loops take this many forms at once.
FORMS_A_VECTOR = 32
# The highest floor, in usual steps and as a share of its group.
FLOOR_IN_STEPS, FLOOR_IN_GROUP = 1.2, 0.1
ATOMS_A_SHAPE = 5
STEP_COST = 60
NEAREST_ROWS = 10


class AtomWalk(Mover):
    """Steps in the atoms of the coordinates with a pole, and in the other coordinates, the bulk.

    The bulk follows each step, so that equalities hold and tight rows change as little as they can.
    The forms are the bulk, the density's sums, the rows near `sample`, and then the far ones.
    """

    lanes, chains, burn_in = 32, 1, 16

    @staticmethod
    def suits(density: Density) -> bool:
        cone = density.cone
        poles = int(_atomic(density).sum())
        return poles >= max(FEWEST_POLES, 4 * (cone.size - poles)) and not len(cone.nodes)

    def __init__(self, density: Density, cut: Cut, sample: Floats, screened: bool = True) -> None:
        super().__init__(density, cut, sample)
        cone, atomic = self.cone, _atomic(density)
        self._atomic, self._bulk = np.flatnonzero(atomic), np.flatnonzero(~atomic)
        self._unsorted = np.argsort(np.append(self._atomic, self._bulk))
        distant = far(cut.rows, sample) & screened
        near, self.screened = cut.rows[~distant], bool(distant.any())
        own = np.vstack([1.0 * (self._bulk[:, None] == np.arange(cone.size)), density.sums])
        powers = np.append(cone.shapes[self._bulk] - 1, density.powers)
        # The exponent is a factor of its own, beside any power of the total.
        curved = np.append(np.flatnonzero(powers), len(self._bulk))
        powers = np.append(powers[curved[:-1]], 0.0)
        spare = -(len(own) + len(near) + len(curved)) % FORMS_A_VECTOR
        followed = np.vstack([own, near, np.tile(cone.total, (spare, 1))])
        self._forms = np.vstack([followed, cut.rows[distant]])

        sample = sample * (density.degree / (density.rates @ sample))
        weights = np.append(1 / (own @ sample).mean(axis=1), _tightness(near @ sample))
        self._follow = self._directions(followed[: len(weights)] * weights[:, None])
        exact = (self._forms[:, self._bulk] @ self._follow).T.copy()
        exact[: len(self._atomic)] += self._forms[:, self._atomic].T
        walls = exact[:, curved] * np.where(powers > 0, 1, -1)
        slopes = np.pad(np.hstack([exact[:, : len(followed)], walls]), [(0, 1), (0, 0)])
        shapes, groups = cone.shapes[self._atomic], runs(cone.group[self._atomic])
        totals = (sample[cone.group == cone.group[self._atomic[g.start]]] for g in groups)
        floors = [
            min(
                FLOOR_IN_STEPS * _usual_step(slopes[run, : len(followed)], followed @ sample),
                FLOOR_IN_GROUP * np.median(total.sum(axis=0)),
            )
            for run, total in zip(groups, totals, strict=True)
        ]
        self._layout = kernels.Layout(
            exact,
            np.ascontiguousarray(slopes, np.float32),
            curved,
            powers,
            np.append(0, shapes.cumsum()),
            np.array([*(run.start for run in groups), len(shapes)]),
            np.array(floors),
        )
        steps = ATOMS_A_SHAPE * shapes.sum() + kernels.BULK_VISITS * len(self._bulk)
        self.cost = int(kernels.PASSES * steps * (STEP_COST + slopes.shape[1] / 3) + 3 * cone.size)

    def _directions(self, weighted: Floats) -> Floats:
        """The bulk's part in each direction: by least squares, then in conjugate ones alone."""
        ties, bulk = self.cone.equalities, weighted[:, self._bulk]
        free = np.linalg.svd(ties[:, self._bulk])[2][len(ties) :].T
        tied = -np.linalg.pinv(ties[:, self._bulk]) @ ties[:, self._atomic]
        basis, triangle = np.linalg.qr(bulk @ free)
        conjugate = free @ np.linalg.inv(triangle)
        left = weighted[:, self._atomic] + bulk @ tied
        return np.hstack([tied - conjugate @ (basis.T @ left), conjugate])

    def probes(self, points: Floats) -> list[Floats]:
        """A single coordinate is nearly always negligible, and says nothing."""
        return [self.density.sums @ points, points[self._bulk], self.cut.rows @ points]

    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        return self.trail(points, sweeps, 1, random)

    def trail(
        self, points: Floats, sweeps: int, stops: int, random: np.random.Generator, skipped: int = 0
    ) -> Floats:
        layout, (size, lanes), count = self._layout, points.shape, len(self._atomic)
        radii = random.standard_gamma(self.density.degree, lanes)
        scaled = self.cone.normalised(points)
        scaled *= radii / (self.density.rates @ scaled)
        trail = np.zeros((lanes, 1 + skipped + stops, len(layout.exact)))
        forms = np.empty((*trail.shape[:2], len(self._forms)))
        trail[:, 0, :count], forms[:, 0] = scaled[self._atomic].T, (self._forms @ scaled).T
        scratch, stride = self._scratch(), max(1, int(OPERATIONS_A_CALL / (self.cost * sweeps)))
        for lane in range(lanes):
            for done in range(0, skipped + stops, stride):
                checkpoint()
                part = lane, slice(done, done + stride + 1)
                kernels.walk(trail[part], forms[part], sweeps, layout, scratch, random)
        ends = trail[:, -stops:, :count], forms[:, -stops:, : len(self._bulk)]
        moved = np.concatenate(ends, axis=2).swapaxes(0, 1).take(self._unsorted, axis=2)
        moved /= (moved @ self.cone.total)[..., None]
        return moved.reshape(-1, size).T

    def _scratch(self) -> kernels.Scratch:
        layout = self._layout
        # Far more atoms than the process can give above the least floor.
        most, groups = 2 * len(layout.exact) + int(100 * layout.edges[-1]), len(layout.scales)

        def integers(count: int) -> Ints:
            return np.zeros(count, np.int64)

        return kernels.Scratch(
            integers(most),
            integers(most),
            np.empty(most),
            integers(groups + 1),
            np.empty(groups),
            np.empty(groups),
            integers(most + kernels.BULK_VISITS * len(self._bulk)),
            np.empty(layout.slopes.shape[1], np.float32),
        )


def _atomic(density: Density) -> Bools:
    return (density.cone.shapes < 1) & (density.cone.group >= 0)


def _tightness(slacks: Floats) -> Floats:
    """For each row of slacks, about 1 over its distance while it is among the nearest."""
    means = slacks.mean(axis=1, keepdims=True)
    usual = np.sort(slacks, axis=0)[:NEAREST_ROWS].mean(axis=1).max(initial=0)
    return np.asarray(np.sqrt(np.mean((slacks + np.minimum(usual, means)) ** -2.0, axis=1)))


def _usual_step(slopes: Floats, values: Floats) -> float:
    """The median of how far some of the directions go from some of the points."""
    speeds = -slopes[:: 1 + len(slopes) // 12, :, None] / values[:, :32]
    return float(1 / max(np.median(speeds.max(axis=1)), kernels.SMALLEST))
