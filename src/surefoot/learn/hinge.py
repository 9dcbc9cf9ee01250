"""Quadratic programs with few variables and one slack a row, solved near their boundary."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.solvers.conic import Cone, solve_conic
from surefoot.solvers.outcome import Status

_SLACK = 1e-9
_WILD = 1e4  # A row this far from the boundary would blunt the solver's relative tolerance.


@dataclass(frozen=True, eq=False)
class Hinge:
    """Minimise ridge @ x^2 + cost @ x + rho sum over i of max(0, excess of row i).

    Row i's excess is the largest of `sides[:, i] @ x - limits[:, i]`; an infinite limit switches
    a side off. `floors @ x >= 0` always holds.
    """

    ridge: Floats
    cost: Floats
    sides: Floats
    limits: Floats
    floors: Floats

    def excess(self, x: Floats) -> Floats:
        return self.sides @ x - self.limits

    def solve(self, rho: float, start: Floats | None = None) -> tuple[Floats, Bools]:
        """The optimum, and the rows with a non-zero multiplier.

        Rows that are clearly violated join the linear cost, and clearly satisfied ones are left
        out. The band between them grows until no row is on the wrong side of it.
        """
        _, count, size = self.sides.shape
        reach = 3 * size + int(0.5 * np.sqrt(count * size))
        if start is None and count > 6 * reach:
            some = np.random.default_rng(0).choice(count, count // 5, replace=False)
            part = replace(self, sides=self.sides[:, some], limits=self.limits[:, some])
            start = part.solve(rho * count / len(some))[0]
        if start is None:
            start, reach = np.zeros(size), count
        excess = self.excess(start)
        side, worst = excess.argmax(axis=0), excess.max(axis=0)
        band = _nearest(worst, reach)
        while True:
            folded = (worst > 0) & ~band
            if found := self._solve_band(rho, start, band, folded, side):
                now = self.excess(found[0])
                charged = np.where(folded, now[side, np.arange(count)], 0)
                wrong = ~band & (np.maximum(now.max(axis=0), 0) > charged + _SLACK)
                if not wrong.any():
                    return found[0], found[1] | folded
                if wrong.sum() <= 2 * reach:
                    band |= wrong | _nearest(now.max(axis=0), reach // 4)
                    continue
            elif band.all():
                raise SolverError("Clarabel found no optimum. Scale the data, or pass scale=True.")
            reach *= 2
            band |= _nearest(worst, reach) | (reach > 2 * count)

    def _solve_band(
        self, rho: float, start: Floats, band: Bools, folded: Bools, side: np.ndarray
    ) -> tuple[Floats, Bools] | None:
        """In steps from `start`, so that the solver's relative gap is taken of a small number."""
        rows, size = np.flatnonzero(band), len(start)
        which, slack = np.nonzero(np.isfinite(self.limits[:, rows]))
        normals = self.sides[which, rows[slack]]
        slacks = -sparse.eye_array(len(rows), format="csr")
        matrix = sparse.block_array(
            [[normals, slacks[slack]], [None, slacks], [-self.floors, None]]
        )
        room = self.limits[which, rows[slack]] - normals @ start
        limits = np.r_[room, np.zeros(len(rows)), self.floors @ start]
        pull = rho * self.sides[side[folded], folded].sum(axis=0)
        cost = np.r_[self.cost + 2 * self.ridge * start + pull, np.full(len(rows), rho)]
        quadratic = sparse.diags_array(np.r_[2 * self.ridge, np.zeros(len(rows))])
        cones = [Cone("nonnegative", len(limits))]
        found = solve_conic(cost, matrix, limits, cones, quadratic, tolerance=1e-11, accept=1e-7)
        if found.status is not Status.OPTIMAL:
            return None
        multipliers = np.bincount(rows[slack], found.row_duals[: len(slack)], len(band))
        return start + found.x[:size], multipliers > 1e-5 * multipliers.max()


def _nearest(excess: Floats, reach: int) -> Bools:
    """The `reach` rows on each side of the boundary that lie nearest to it."""
    band = np.zeros(len(excess), dtype=bool)
    for rows in (np.flatnonzero(excess > 0), np.flatnonzero(excess <= 0)):
        if len(rows) > reach:
            rows = rows[np.argpartition(np.abs(excess[rows]), reach)[:reach]]
        band[rows] = np.abs(excess[rows]) < _WILD
    return band
