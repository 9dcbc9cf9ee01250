"""The least violation that each scenario's own variables can reach, once the decision is fixed."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, in_threads
from surefoot.scenario.forms import Blocks
from surefoot.scenario.model import Model
from surefoot.scenario.scaling import Scaling
from surefoot.scenario.stack import Stack
from surefoot.solvers.cones import ZERO, inequalities, interior
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram

_CHUNK_ROWS = 600  # The simplex method slows down on larger stacks of separate problems.
_HOPELESS = 1e6


@dataclass(frozen=True, eq=False)
class Recourse:
    model: Model
    blocks: Blocks
    scaling: Scaling

    def margins(self, x: Floats, rows: Floats, violation: str) -> Floats:
        return self.solve(x, rows, violation)[:, -1]

    def solve(self, x: Floats, rows: Floats, violation: str) -> Floats:
        """For each scenario, its recourse variables and then its violation.

        Where the certain constraints cannot be met, a "stated" violation is infinite, and a
        "relative" one is huge but still ranks the scenarios.
        """
        if not len(rows):
            return np.zeros((0, self.model.recourse.size + 1))
        height = len(self.blocks.forms(rows[:1])[0].cones)
        length = 1 if len(self.model.recourse.integer) else max(_CHUNK_ROWS // height, 1)
        chunks = [rows[start : start + length] for start in range(0, len(rows), length)]
        return np.vstack(in_threads(partial(self._solve_chunk, x, violation), chunks))

    def _solve_chunk(self, x: Floats, violation: str, rows: Floats) -> Floats:
        checkpoint()
        size, stated = len(x), violation == "stated"
        stack = Stack(x, self.scaling.size[:size], size)
        stack.add_scenarios(self.blocks.forms(rows), self.scaling, violation)
        stack.add_bounds(stack.violations, -1.0, 0.0 if stated else 1.0, np.arange(len(rows)))
        matrix, limits, cones, owner = stack.finished()
        cost = np.zeros(len(stack.size))
        cost[stack.violations] = 1
        whole = (stack.starts[:, None] + self.model.recourse.integer).ravel() - size
        program = ConeProgram(cost[size:], matrix[:, size:], limits, cones, integer=whole)
        try:
            found = program.solve()
        except SolverError:
            found = None
        if found is not None and found.status is Status.OPTIMAL:
            point, strain = found.x, np.zeros(len(rows))
        else:
            point, strain = _strained(program, owner, len(rows))
        values = stack.origin[size:] + stack.size[size:] * point
        least = (values if stated else point)[stack.violations - size]
        hopeless = strain > (1e-9 if program.polyhedral else 1e-7) * (
            1 + np.abs(limits).max() / 1e3
        )
        least[hopeless] = np.inf if stated else _HOPELESS * (1 + strain[hopeless])
        own = values[stack.starts[:, None] - size + np.arange(self.model.recourse.size)]
        return np.column_stack([np.where(hopeless[:, None], np.nan, own), least])


def _strained(program: ConeProgram, owner: Ints, count: int) -> tuple[Floats, Floats]:
    """Solve with each scenario's rows loosened just enough to be met, and say how much that is."""
    equal, size = program.cones["kind"] == ZERO, len(program.cost)
    opened = replace(program, cones=np.where(equal, inequalities(1), program.cones))
    opened = opened.with_rows(-program.matrix[equal], -program.limits[equal])
    give, owners = interior(opened.cones), np.concatenate([owner, owner[equal]])
    loosening = sparse.csr_array((-give, (np.arange(len(give)), owners)), (len(give), count))
    loosening.eliminate_zeros()
    matrix = sparse.hstack([opened.matrix, loosening], "csr")
    elastic = replace(opened, cost=np.append(np.zeros(size), np.ones(count)), matrix=matrix)
    floors = -sparse.eye_array(count, size + count, k=size)
    first = elastic.with_rows(floors, np.zeros(count)).solve()
    if first.status is not Status.OPTIMAL:
        raise SolverError("The solver failed on the recourse variables of a scenario.")
    strain = first.x[size:].clip(0)
    spare = strain * 1e-6 + (1e-10 if program.polyhedral else 1e-8)
    second = replace(opened, limits=opened.limits + give * (strain + spare)[owners]).solve()
    return (second.x if second.status is Status.OPTIMAL else first.x[:size]), strain
