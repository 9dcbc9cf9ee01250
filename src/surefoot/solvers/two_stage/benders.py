"""Linear programs that fall into many small blocks once a few shared columns are fixed.

This is the L-shaped method (Benders decomposition), with a cut for each group of blocks, inside a
trust region. It ends at a vertex, where no cut is violated.
"""

from dataclasses import dataclass, field, fields, replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import ZERO
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.outcome import Outcome, Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex
from surefoot.solvers.two_stage.batch import Resolver, Vertices
from surefoot.solvers.two_stage.blocks import BlockProgram, in_blocks

_GROUPS, _MOST_ROUNDS, _MOST_GROWTH = 64, 300, 2**20
_KEPT = 16  # Cuts for each column of the master.
# With fewer blocks and entries, or fewer blocks for each shared column, the whole is solved sooner.
_FEWEST_BLOCKS, _FEWEST_ENTRIES, _BLOCKS_A_COLUMN = 150, 50_000, 8
_MOST_GENERAL = 1_000  # Rows of a block that are not bounds.
_PILOT, _PILOT_ROWS = 24, 4_000  # Blocks, beyond two for each shared column; and their most rows.


@dataclass(frozen=True, eq=False)
class TwoStageProgram(ConeProgram):
    """`own` has a line with the columns of each block. `unique` may speak of the others alone."""

    own: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int64))

    @classmethod
    def of(cls, program: ConeProgram, own: Ints) -> "TwoStageProgram":
        return cls(
            **{each.name: getattr(program, each.name) for each in fields(ConeProgram)}, own=own
        )

    @property
    def suits_cuts(self) -> bool:
        linear = self.polyhedral and self.quadratic is None and not len(self.integer)
        shared = len(self.cost) - self.own.size
        large = len(self.own) >= _FEWEST_BLOCKS or self.matrix.nnz >= _FEWEST_ENTRIES
        return linear and large and len(self.own) >= _BLOCKS_A_COLUMN * shared

    def solve(
        self,
        to_beat: float | None = None,
        simplex: Simplex | None = None,
        start: Floats | None = None,
    ) -> Solution:
        return (not simplex and self.by_cuts()) or super().solve(to_beat, simplex, start)

    def by_cuts(self) -> Solution | None:
        """A checked optimum, if the method suits and finds one. It gives no other verdict."""
        split = in_blocks(self, self.own) if self.suits_cuts else None
        if split is None or (~split.batch.bounds).sum() > _MOST_GENERAL:
            return None
        try:
            found = _LShaped(split).solve()
        except SolverError:
            return None
        return found if self.is_optimal(found.x, found.duals, tol.LINEAR_CHECK) else None


@dataclass(frozen=True, eq=False)
class _Cut:
    """The multipliers that made it, for the blocks from `start` on."""

    start: int
    duals: Floats


class _LShaped:
    """The master has the shared columns, and then the cost of each group in `_unit`s."""

    def __init__(self, split: BlockProgram) -> None:
        self._split, master = split, split.master
        self._size, count = len(master.cost), len(split.costs)
        self._weights = np.abs(split.costs).max(axis=1)
        self._unit = float(self._weights.mean()) or 1.0
        costs = split.costs / self._weights.clip(tol.TINY)[:, None]
        # The master must see any miss that a block complains of, so the blocks allow a little more.
        self._blocks = Resolver(split.batch, costs[:, None], 2 * tol.SIMPLEX_AIM)
        self._groups = groups = min(_GROUPS, count)
        self._edges = np.arange(groups + 1) * count // groups
        self._cuts: list[_Cut] = []
        cost = np.append(master.cost, np.full(groups, self._unit))
        self._master = LinearProgram(cost, tolerance=tol.SIMPLEX_AIM)
        lower = np.where(master.cones["kind"] == ZERO, master.limits, -np.inf)
        self._master.add_rows(master.matrix, lower, master.limits)

    def solve(self) -> Solution:
        split, size = self._split, self._size
        few = min(_PILOT + 2 * size, _PILOT_ROWS // split.rows.shape[1] + 2, len(split.rows))
        if (pilot := split.sampled(few).solve()).status is not Status.OPTIMAL:
            raise SolverError("A few of the blocks have no optimum.")
        centre = pilot.x[:size]
        radius = np.maximum(np.abs(centre), max(np.median(np.abs(centre)), 1)) / 8
        best, _ = self._cut(centre, np.full(self._groups, -np.inf))
        widest = _MOST_GROWTH * radius[0]
        for _ in range(_MOST_ROUNDS):
            if radius[0] > widest:
                break
            self._master.set_bounds(np.arange(size), centre - radius, centre + radius)
            if (found := self._master.solve()).status is not Status.OPTIMAL:
                radius = 4 * radius
                continue
            x, boxed = found.x[:size], np.abs(found.column_duals[:size]).max() > tol.SIMPLEX_AIM
            reached, exact = self._cut(x, found.x[size:])
            if exact and not boxed:
                return self._solution(found, exact)
            self._forget(found)
            if exact or reached < best:
                good = exact or reached <= (best + found.objective) / 2
                centre, best, radius = x, reached, radius * (2 if boxed and good else 1)
            elif 2 * best - found.objective < reached < np.inf:
                radius = radius / 2
        raise SolverError("The cuts did not settle.")

    def _cut(self, x: Floats, estimates: Floats) -> tuple[float, Vertices | None]:
        """Add the cuts that x violates. Returns its objective, and its blocks if there are none."""
        split, starts, before = self._split, self._edges[:-1], len(self._cuts)
        limits = split.limits_at(x)
        found = self._vertices(limits, np.arange(len(limits)))
        if len(failed := np.flatnonzero(found.infeasible)):
            self._cut_off(x, limits, found, failed)
            # Without limits a block is feasible, and its multipliers still bound the true cost.
            found = self._vertices(0 * limits, failed)
        duals = found.duals * (self._weights / self._unit)[:, None]
        values = -np.add.reduceat(np.einsum("ij,ij->i", duals, limits), starts)
        slopes = np.add.reduceat(split.slopes(duals), starts)
        noise = tol.LINEAR_NEGLIGIBLE + tol.SUM_ROUNDING * (abs(values) + abs(slopes) @ abs(x))
        groups = np.flatnonzero(values > estimates + noise)
        rows = np.hstack([slopes, -np.eye(self._groups)])[groups]
        self._master.add_rows(rows, upper=(slopes @ x - values)[groups])
        self._cuts += [
            _Cut(starts[g], duals[starts[g] : self._edges[g + 1]].copy()) for g in groups
        ]
        objective = np.inf if len(failed) else split.master.cost @ x + self._unit * values.sum()
        return float(objective), found if len(self._cuts) == before else None

    def _cut_off(self, x: Floats, limits: Floats, found: Vertices, failed: Ints) -> None:
        """Feasibility cuts, from the blocks that x is farthest from suiting."""
        slopes = self._split.slopes(found.duals)[failed]
        misses = -np.einsum("ij,ij->i", found.duals[failed], limits[failed])
        distances = misses / np.linalg.norm(slopes, axis=1).clip(tol.LINEAR_NEGLIGIBLE)
        worst = np.argsort(distances)[-_GROUPS:]
        self._master.add_rows(slopes[worst], upper=slopes[worst] @ x - misses[worst])
        self._cuts += [_Cut(at, found.duals[[at]]) for at in failed[worst]]

    def _forget(self, found: Outcome) -> None:
        """Drop old cuts that do not bind. Each holds the multipliers of its blocks."""
        if len(self._cuts) > (most := _KEPT * len(found.x)):
            first = len(self._split.master.limits)
            idle = np.flatnonzero(found.row_duals[first : first + most // 2] == 0)
            self._master.delete_rows(first + idle)
            for at in idle[::-1]:
                del self._cuts[at]

    def _vertices(self, limits: Floats, chosen: Ints) -> Vertices:
        found = self._blocks.solve(limits, chosen)
        if not (found.optimal | found.infeasible).all():
            raise SolverError("A block has no verdict.")
        return found

    def _solution(self, master: Outcome, blocks: Vertices) -> Solution:
        shared, multipliers = len(self._split.master.limits), -master.row_duals
        duals = np.zeros(blocks.duals.shape)
        for at in np.flatnonzero(multipliers[shared:]):
            cut = self._cuts[at]
            duals[cut.start :][: len(cut.duals)] += multipliers[shared + at] * cut.duals
        whole = self._split.joined(
            master.x[: self._size], blocks.points, multipliers[:shared], duals
        )
        # The master's optima include the program's, so one that is unique there is unique here.
        firm = np.count_nonzero(np.abs(multipliers) > tol.LINEAR_NEGLIGIBLE)
        return replace(whole, unique=bool(firm == len(master.x)))
