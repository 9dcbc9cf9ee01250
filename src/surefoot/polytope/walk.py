"""A Markov chain that keeps the prior restricted to a cut, tuned to that cut's shape."""

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.polytope import kernels
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import all_rows, margin
from surefoot.polytope.density import Density
from surefoot.polytope.region import Cut
from surefoot.polytope.tableau import Tableau

LANES = 64
MIRRORED = 0.8
WINDOW = 6.0
STEP_COST = 12
OPERATIONS_A_CALL = 2e8


class Walk:
    """Gibbs steps along the directions of a tableau, fitted to the spread of `sample`.

    The forms are the coordinates, the cut's rows, its options' rows, and the density's sums,
    of which the first is the total. `cost` counts the operations of one sweep of one point.
    """

    def __init__(self, density: Density, cut: Cut, sample: Floats) -> None:
        self.density, self.cone, self.cut = density, density.cone, cut
        cone = self.cone
        self._rows = np.concatenate([*all_rows(cut), density.sums])
        total = cone.size + len(self._rows) - len(density.sums)
        self._powers = np.zeros(cone.size + len(self._rows))
        self._powers[: cone.size], self._powers[total:] = cone.shapes - 1, density.powers
        self._checks, self._spans = _checks(cone, cut)

        values = self.values(sample)
        # The cone's own spread along its rays counts too, or a narrow cone would look round.
        scales = np.sqrt(values.var(axis=1) + values.mean(axis=1) ** 2 / density.degree) + 1e-150
        scales[total:] = np.inf
        tableau = Tableau(self._rows, cone.equalities, scales)
        self._windows = WINDOW * density.degree * scales[tableau.free]
        self._lay_out(tableau, scales, total)

    def _lay_out(self, tableau: Tableau, scales: Floats, total: int) -> None:
        """Write the directions as `kernels.walk` reads them."""
        cone, count = self.cone, len(tableau.free)
        slopes = np.column_stack([np.ones(count), tableau.entries.T])
        forms = np.column_stack([tableau.free, np.tile(tableau.basic, (count, 1))])
        rates = tableau.entries[tableau.basic == total][0]
        slopes[rates < 0] *= -1
        self._rates = np.maximum(np.abs(rates), 1e-200)
        reach = np.where(np.isfinite(scales), scales, 1.0)
        direction, place = np.nonzero(
            np.abs(slopes) * scales[tableau.free, None] > 1e-14 * reach[forms]
        )
        forms, slopes = forms[direction, place], slopes[direction, place]

        kinds = np.zeros(len(scales), dtype=np.int64)
        kinds[cone.size + len(self.cut.rows) : total] = kinds[cone.signed] = 2
        kinds[total:] = 3
        kind = kinds[forms] + ((kinds[forms] == 0) & (slopes < 0))
        # An owner must stay positive and is checked too, so it is listed again with no slope.
        owned = np.flatnonzero(np.isin(forms, cone.owners))
        curved = np.flatnonzero(self._powers[forms])
        keys = np.concatenate([5 * direction + kind, 5 * direction[curved] + 4])
        order = np.concatenate([np.arange(len(forms)), curved])[np.argsort(keys, kind="stable")]
        self._forms, self._slopes = forms[order].astype(np.uint64), slopes[order]
        ends = np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=5 * count))])
        self._bounds = ends[5 * np.arange(count)[:, None] + np.arange(6)]
        sizes = np.diff(self._bounds, axis=1)
        checked = sizes[:, 2] > 0
        checked[direction[owned]] = True
        self._bounds = np.column_stack([self._bounds, checked])
        check_cost = 2 * len(self._spans) + int(np.sum(self._spans[:, 1] - self._spans[:, 0]))
        self.cost = int(
            len(forms) + STEP_COST * (count + 2 * len(curved)) + checked.sum() * check_cost
        )

    def values(self, points: Floats) -> Floats:
        return np.concatenate([points, self._rows @ points])

    def moved(self, points: Floats, sweeps: int, random: np.random.Generator) -> Floats:
        """Each point after `sweeps` steps along every direction."""
        moved = np.empty_like(points)
        work, column = np.zeros((9, LANES)), np.zeros(len(self._powers))
        order = np.tile(np.arange(len(self._rates)), sweeps)
        stride = max(1, int(OPERATIONS_A_CALL * len(self._rates) / (self.cost * LANES)))
        radii = random.standard_gamma(self.density.degree, points.shape[1])
        for first in range(0, points.shape[1], LANES):
            lanes = slice(first, first + LANES)
            values = self.values(points[:, lanes] * radii[lanes])
            for done in range(0, len(order), stride):
                checkpoint()
                kernels.walk(
                    values, order[done : done + stride], self._bounds, self._forms, self._slopes,
                    self._rates, self._windows, self._powers, self._checks, self._spans, MIRRORED,
                    int(random.integers(2**62)), work, column,
                )  # fmt: skip
            moved[:, lanes] = values[: self.cone.size]
        moved = self.cone.normalised(moved)
        # Rounding can leave a point just outside a thin region; it then stays where it was.
        outside = ~(self.cone.contains(moved) & (margin(self.cut, moved) > 0))
        moved[:, outside] = points[:, outside]
        return moved


def _checks(cone: Cone, cut: Cut) -> tuple[Ints, Ints]:
    """The choices and the owners' limits, as `kernels.refuse_failures` reads them."""
    checks, spans = [], list[tuple[int, int]]()
    first = cone.size + len(cut.rows)
    for choice in cut.choices:
        starts = (first + choice.starts).tolist()
        checks.append((choice.count, len(spans), len(spans) + len(starts) - 1))
        spans += zip(starts, starts[1:], strict=False)
        first = starts[-1]
    for owner in np.unique(cone.owners):
        forms = [owner, *cone.signed[np.nonzero(cone.owners == owner)[0]]]
        checks.append((0, len(spans), len(spans) + len(forms)))
        spans += [(form, form + 1) for form in forms]
    return np.array(checks, np.int64).reshape(-1, 3), np.array(spans, np.int64).reshape(-1, 2)
