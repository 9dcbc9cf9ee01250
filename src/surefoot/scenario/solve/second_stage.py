"""The least violation that each scenario's own variables can reach, once the decision is fixed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, in_threads
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.numerics.equilibrate import Scaling
from surefoot.scenario.solve.assemble import Stack
from surefoot.solvers import tolerances as solver
from surefoot.solvers.cones import ZERO, interior
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Simplex, warm_simplex

_CHUNK_ROWS = 2_500  # The simplex method slows down on larger stacks of separate problems.
_RUN = 8  # Chunks that one worker solves in turn, each from the basis of the one before.
_REMEMBERED = 5_000_000  # Numbers, with 20 for the upkeep of each scenario.


class Recourse:
    def __init__(
        self, model: Model, forms: Callable[[Floats], list[Form]], scaling: Scaling
    ) -> None:
        self._model, self._forms, self._scaling = model, forms, scaling
        self._known: dict[tuple[bytes, str], dict[bytes, Floats]] = {}

    def solve(self, x: Floats, rows: Floats, violation: str) -> Floats:
        """For each scenario, its recourse variables and then its violation.

        Where the certain constraints cannot be met, a "stated" violation is infinite, and a
        "relative" one is huge but still ranks the scenarios. Each takes a solve, so those at the
        last few decisions are remembered.
        """
        place, width = (x.tobytes(), violation), self._model.recourse.size + 1
        most = _REMEMBERED // (width + 20)
        known = self._known.get(place, {}) if len(rows) < most else {}
        keys = [row.tobytes() for row in rows]
        missing = {key: at for at, key in enumerate(keys) if key not in known}
        found = self._solve(x, rows[list(missing.values())], violation)
        known = known | dict(zip(missing, found, strict=True))
        if len(known) < most:
            self._known = dict(list(self._known.items())[-5:]) | {place: known}
        return np.array([known[key] for key in keys]).reshape(-1, width)

    def _solve(self, x: Floats, rows: Floats, violation: str) -> Floats:
        if not len(rows):
            return np.zeros((0, self._model.recourse.size + 1))
        runs = in_runs(self._model, self._forms, rows)
        return np.vstack(in_threads(partial(self._solve_run, x, violation), runs))

    def _solve_run(self, x: Floats, violation: str, chunks: list[Floats]) -> Floats:
        answers, simplex = [], None
        for rows in chunks:
            checkpoint()
            chunk = _Chunk(self._model, self._forms(rows), self._scaling, x, violation)
            answers.append(chunk.solve(simplex := warm_simplex(simplex, chunk.program)))
        return np.vstack(answers)


def in_runs(
    model: Model, forms: Callable[[Floats], list[Form]], rows: Floats
) -> list[list[Floats]]:
    """Scenarios in chunks that are solved as one program, and those in runs for one worker."""
    height = len(forms(rows[:1])[0].cones)
    length = 1 if len(model.recourse.integer) else max(_CHUNK_ROWS // height, 1)
    chunks = [rows[start : start + length] for start in range(0, len(rows), length)]
    return [chunks[start : start + _RUN] for start in range(0, len(chunks), _RUN)]


class _Chunk:
    """The separate problems of some scenarios, as one program in their own columns."""

    def __init__(
        self, model: Model, forms: list[Form], scaling: Scaling, x: Floats, violation: str
    ) -> None:
        size, self._stated = len(x), violation == "stated"
        stack = Stack(x, scaling.size[:size], model)
        stack.add_scenarios(forms, scaling, violation)
        stack.add_bounds(
            stack.violations, -1.0, float(not self._stated), np.arange(len(stack.starts))
        )
        matrix, limits, cones, self._owner = stack.finished()
        self._origin, self._size = stack.origin[size:], stack.size[size:]
        self._violations, starts = stack.violations - size, stack.starts[:, None] - size
        self._own = starts + np.arange(model.recourse.size)
        cost, whole = np.zeros(len(self._size)), (starts + model.recourse.integer).ravel()
        cost[self._violations] = 1
        self.program = ConeProgram(cost, matrix[:, size:], limits, cones, integer=whole)

    def solve(self, simplex: Simplex | None) -> Floats:
        program, count = self.program, len(self._violations)
        try:
            found = program.solve(simplex=simplex)
        except SolverError:
            found = None
        if found is not None and found.status is Status.OPTIMAL:
            point, strain = found.x, np.zeros(count)
        else:
            point, strain = _strained(program, self._owner, count)
        values = self._origin + self._size * point
        negligible = solver.SUM_ROUNDING if program.polyhedral else solver.CONE_NEGLIGIBLE / 10
        values[np.abs(values) < negligible * self._size] = 0
        least = (values if self._stated else point)[self._violations]
        hopeless = strain > (
            solver.LINEAR_NEGLIGIBLE if program.polyhedral else solver.CONE_NEGLIGIBLE
        ) * (1 + np.abs(program.limits).max() / tol.LARGE_LIMIT)
        least[hopeless] = np.inf if self._stated else tol.HOPELESS * (1 + strain[hopeless])
        return np.column_stack([np.where(hopeless[:, None], np.nan, values[self._own]), least])


def _strained(program: ConeProgram, owner: Ints, count: int) -> tuple[Floats, Floats]:
    """Solve with each scenario's rows loosened just enough to be met, and say how much that is."""
    equal, size = program.cones["kind"] == ZERO, len(program.cost)
    opened = program.opened()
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
    spare = strain * tol.STRAIN_SPARE + (
        tol.LINEAR_SPARE if program.polyhedral else tol.CURVED_SPARE
    )
    second = replace(opened, limits=opened.limits + give * (strain + spare)[owners]).solve()
    return (second.x if second.status is Status.OPTIMAL else first.x[:size]), strain
