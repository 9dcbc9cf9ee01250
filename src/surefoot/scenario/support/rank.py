"""Which scenarios of a wide program an optimum needs, proved by the rank of the rows that bind.

If some direction keeps every binding row of every other scenario as it is, and changes the cost,
then the decision moves without that scenario, whichever others are present. Binding rows are
usually dependent and may be countless, so they are gathered only until they span them all.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import svd

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.gate.screen import Margins
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.solve.cutting import CutSolution
from surefoot.scenario.solve.working_set import NOBODY
from surefoot.solvers import tolerances as solver
from surefoot.solvers.cones import ZERO

_MOST_CELLS, _MOST_ROUNDS = 4_000_000, 40


def provably_needed(found: CutSolution, candidates: Ints, tolerance: Tolerance) -> Ints:
    """Those of the satisfied `candidates`, each a group of its own, that no others can replace."""
    binding = _Binding(found, candidates, tolerance)
    return candidates[binding.needed()] if len(candidates) and binding.span() else candidates[:0]


class _Binding:
    """Unit rows on the columns that no bound fixes. `owner` is a place among the candidates."""

    def __init__(self, found: CutSolution, candidates: Ints, tolerance: Tolerance) -> None:
        restricted, held, solution = found.restricted, found.held, found.solution
        problem, program, cuts = restricted.problem, restricted.program, held.cuts
        self._found, self._candidates, self._size = found, candidates, problem.scaling.size
        self._margins = held.screen.at(found.x)
        self._room = tol.NEAR * tolerance.threshold + solver.LINEAR_TIGHT * tolerance.unit
        height, common = len(problem.shared.form.cones), len(self._size)
        tight = program.limits - program.matrix @ solution.x < solver.LINEAR_TIGHT
        tight |= solution.binding | (program.cones["kind"] == ZERO)
        shared = program.matrix[np.flatnonzero(tight[:height])][:, :common]
        bound = np.diff(shared.indptr) == 1
        self._free = np.setdiff1d(np.arange(common), shared[bound].indices)
        self._rows, self._owner = np.zeros((0, len(self._free))), np.zeros(0, np.int64)
        self._duals, self._holds = np.zeros(0), np.zeros(0, bool)
        self._add(shared[~bound])
        # The slack of a group that pays follows its rows, which then only have to stay level.
        paying = np.append(
            solution.x[common:] >= solver.LINEAR_TIGHT, np.zeros(len(cuts.rows), bool)
        )
        tight, pays = tight[height:][: len(cuts.piece)], paying[cuts.owner]
        ties, plain = np.flatnonzero(tight & pays), np.flatnonzero(tight & ~pays)
        _, first, group = np.unique(cuts.owner[ties], True, True)
        self._add(self._scaled(cuts.matrix[ties] - cuts.matrix[ties[first][group]]))
        place = np.full(len(cuts.rows), NOBODY)
        place[held.group[candidates]] = np.arange(len(candidates))
        rows = height + plain
        duals = np.where(solution.binding, solution.duals, 0)[rows]
        holds = found.holding[rows] if len(found.holding) and program.quadratic is None else False
        self._add(program.matrix[rows][:, :common], place[cuts.owner[plain]], duals, holds)

    def span(self) -> bool:
        """Add binding rows until no direction that the others' allow moves another; or give up."""
        for turn in range(_MOST_ROUNDS):
            if self._rows.size > _MOST_CELLS:
                return False
            right = _factors(self._rows[self._owner == NOBODY])[1]
            way = np.cos(turn + np.arange(len(self._free)) ** 2.0)
            way -= right.T @ (right @ way)
            step = np.zeros(len(self._size))
            step[self._free] = way * self._size[self._free] * (np.abs(way) > solver.SUM_ROUNDING)
            x = self._found.x + step[: len(self._found.x)]
            moved, before = self._margins.screen.at(x), len(self._rows)
            self._add(self._others_moving(moved, way))
            if len(self._rows) == before:
                self._add_own(x)
                return True
        return False

    def needed(self) -> Bools:
        """The candidates whose multipliers no dependence among the rows can take over."""
        left, needed = _factors(self._rows)[0], np.zeros(len(self._candidates), bool)
        for at in range(len(needed)):
            own = np.flatnonzero(self._owner == at)
            # The changes of its own rows that leave all other rows alone.
            changes = _factors(left[own], 1 - solver.LINEAR_SPAN)[0]
            gain = np.linalg.norm(self._duals[own] @ changes)
            alone = np.square(changes).sum(axis=1) > 1 - solver.LINEAR_SPAN
            least = solver.LINEAR_NEEDED + solver.CLEARLY * np.linalg.norm(self._duals[own])
            needed[at] = gain > least or (alone & self._holds[own]).any()
        return needed

    def _others_moving(self, moved: Margins, way: Floats) -> sparse.csr_array:
        """For each piece, the binding row that changes most, if it truly does. No candidate's."""
        scenarios, pieces, leaders = self._most_changed(moved)
        rows, screen = self._margins.screen.rows[scenarios], self._margins.screen
        matrix = screen.pieces.inequalities(rows, pieces)[0]
        if (pays := leaders >= 0).any():
            matrix -= screen.pieces.inequalities(rows, leaders.clip(0))[0].multiply(pays[:, None])
        matrix = self._scaled(matrix)
        free = matrix[:, self._free]
        return matrix[np.abs(free @ way) > solver.LINEAR_RANK * (abs(free) @ np.ones(len(way)))]

    def _most_changed(self, moved: Margins) -> tuple[Ints, Ints, Ints]:
        """Scenarios and pieces that bind, each with the piece that it ties with, if it is paid."""
        margins = self._margins
        pieces = np.flatnonzero(margins.reaching(-self._room) & ~margins.stays_flat(moved))
        room, every = self._room[pieces, None], np.arange(len(pieces))
        most, best = room[:, 0].copy(), np.full((2, len(pieces)), NOBODY)
        others = np.ones(len(margins.screen.rows), bool)
        others[self._candidates] = False
        for (run, here), (_, there) in zip(
            margins.blocks(pieces), moved.blocks(pieces), strict=True
        ):
            if not len(near := np.flatnonzero((here >= -room).any(axis=0) & others[run])):
                continue
            here, change = here[:, near], there[:, near] - here[:, near]
            leader, columns = here.argmax(axis=0), np.arange(len(near))
            pays = here[leader, columns] > room[leader, 0]
            change = np.abs(change - pays * change[leader, columns])
            change *= here >= pays * here[leader, columns] - room - pays * room[leader, 0]
            at = change.argmax(axis=1)
            better = change[every, at] > most
            most = np.maximum(most, change[every, at])
            best[:, better] = np.array([run.start + near, np.where(pays, pieces[leader], NOBODY)])[
                :, at[better]
            ]
        seen = best[0] >= 0
        return best[0, seen], pieces[seen], best[1, seen]

    def _add_own(self, moved: Floats) -> None:
        """The candidates' binding rows that are no cuts, unless they are the same at `moved`."""
        found, screen = self._found, self._margins.screen
        rows = screen.rows[self._candidates]
        here, there = (screen.pieces.tape.values(x, rows) for x in (found.x, moved))
        owner, pieces = np.nonzero((here >= -self._room) & (here != there))
        new = ~found.held.holds(self._candidates[owner], pieces)
        matrix = screen.pieces.inequalities(rows[owner[new]], pieces[new])[0]
        self._add(self._scaled(matrix), owner[new])

    def _scaled(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Rows in the user's units, as rows on all the solver's shared columns."""
        entries = (matrix.data * self._size[matrix.indices], matrix.indices, matrix.indptr)
        return sparse.csr_array(entries, (matrix.shape[0], len(self._size)))

    def _add(
        self,
        matrix: sparse.csr_array,
        owner: Ints | int = NOBODY,
        duals: Floats | float = 0.0,
        holds: Bools | bool = False,
    ) -> None:
        if not (count := matrix.shape[0]):
            return
        rows = matrix[:, self._free].toarray()
        norms = np.linalg.norm(rows, axis=1)
        kept = norms > 0
        owner, duals, holds = (np.broadcast_to(each, count)[kept] for each in (owner, duals, holds))
        self._rows = np.vstack([self._rows, rows[kept] / norms[kept, None]])
        self._owner, self._holds = np.append(self._owner, owner), np.append(self._holds, holds)
        self._duals = np.append(self._duals, duals * norms[kept])


def _factors(matrix: Floats, least: float = solver.LINEAR_RANK) -> tuple[Floats, Floats]:
    """The left and the right singular vectors whose values are above `least`."""
    if not matrix.size:
        return matrix[:, :0], matrix[:0]
    left, sizes, right = svd(matrix, full_matrices=False, check_finite=False)
    return left[:, sizes > least], right[sizes > least]
