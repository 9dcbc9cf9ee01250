"""The fewest scenarios that no decision can meet together, and the limits that they run into."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.core.hitting import smallest_conflict
from surefoot.core.subsets import irreducible
from surefoot.core.work import stage
from surefoot.scenario.canon.model import Model
from surefoot.scenario.data.first_pass import FirstPass
from surefoot.scenario.data.independence import Dependence
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios, distinct
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.restricted import RestrictedProblem

# Past this many entries, or scenarios with recourse, only the suspects are searched.
_MOST_HELD, _MOST_SOLVED = 5_000_000, 5_000
_DIVES, _LIMIT_TESTS = 3, 200
_EFFORT = 2_000_000  # In entries of a linear program. It is no clock, so that answers repeat.


@dataclass(frozen=True)
class Conflict:
    """No scenario can be left out of `numbers`, and no conflict has fewer than `least`."""

    numbers: list[int]
    rows: Floats
    least: int


@stage("Finding the scenarios in conflict")
def find_conflict(
    problem: CompiledProblem, scenarios: Scenarios, suspects: Pool, effort: float
) -> Conflict | None:
    """None if the `suspects` cannot truly conflict. `effort` is a share of the full one."""
    known, model = _irreducible(problem, suspects), problem.model
    if (
        known
        and problem.rho is not None
        and not model.has_domain_constraints
        and not model.recourse.size
    ):
        return None
    least, table = min(len(known), 1), suspects
    if len(known) > 1:
        most = _MOST_SOLVED if model.recourse.size else _MOST_HELD // suspects.rows.shape[1]
        whole = scenarios.count <= most
        table = Pool.merged(scenarios.map(_numbered, "Reading scenarios")) if whole else suspects
        with suppress(SolverError):
            tests = _Tests(problem, table, suspects)
            for start in range(math.ceil(_DIVES * effort)):
                known = min(known, tests.dive(start, len(known)) or known, key=len)
            known, proved = tests.smallest(known, _EFFORT * effort)
            least = proved if whole else least
    return Conflict(sorted(known), table.rows[np.searchsorted(table.numbers, known)], least)


def conflicting_limits(problem: CompiledProblem, rows: Floats, effort: float) -> list[Any]:
    """Certain constraints that conflict, with `rows`, though any fewer do not; none if unsure."""
    model, tests = problem.model.stated, count()
    typical = Pool(np.arange(len(problem.typical)), problem.typical)
    first_pass = FirstPass(typical, *problem.compiled.ranges, Dependence(), typical.rows[:0])

    def conflict(some: list[Any]) -> bool:
        if next(tests) > _LIMIT_TESTS * effort + 10:
            raise SolverError("The search for the constraints at fault was cut short.")
        part = Model(model.statement, model.fields, model.constants, certain=some)
        return not RestrictedProblem(
            CompiledProblem.compile(part, first_pass, problem.rho), rows
        ).feasible()

    with suppress(SolverError):
        return irreducible(model.certain, conflict) if conflict(list(model.certain)) else []
    return []


def _irreducible(problem: CompiledProblem, pool: Pool) -> list[int]:
    def conflict(some: list[int]) -> bool:
        return not RestrictedProblem(problem, pool.rows[some]).program.feasible()

    return [int(pool.numbers[at]) for at in irreducible(range(len(pool)), conflict)]


def _numbered(start: int, rows: Floats) -> Pool:
    return Pool(start + np.arange(len(rows)), rows)


class _Tests:
    """Items are the distinct scenarios, those first that a compromise violates most."""

    def __init__(self, problem: CompiledProblem, table: Pool, suspects: Pool) -> None:
        self._problem, self._soft = problem, problem.with_rho(1.0)
        self._items, self._wishes = table[np.sort(distinct(table.rows)[0])], suspects.rows
        if (scores := self._scores([])) is not None:
            self._items = self._items[np.argsort(-scores, kind="stable")]
        self._wishes = self._items.rows[: 4 * problem.batch]

    def dive(self, start: int, most: int) -> list[int] | None:
        """From one item, add the worst violated until they conflict, if about `most` will do."""
        chosen = [min(start, len(self._items) - 1)]
        while (scores := self._scores(chosen)) is not None:
            if len(chosen) > most:
                return None
            chosen.append(int(scores.argmax()))
        return _irreducible(self._problem, self._items[np.array(chosen)])

    def smallest(self, known: list[int], effort: float) -> tuple[list[int], int]:
        problem, size = self._problem, len(self._items)
        entries = RestrictedProblem(self._soft, self._wishes).program.matrix.nnz
        solve = (entries + 2_000) * (20 if problem.integer else 1 if problem.polyhedral else 4)
        scan = size * entries / len(self._wishes) / (1 if problem.model.recourse.size else 500)
        tests, steps = max(int(effort / (solve + scan)), 3), int(effort / (1 + size / 2_000))
        found, least = smallest_conflict(size, len(known), self._broken, tests, steps)
        return self._items.numbers[found].tolist() if found else known, least

    def _broken(self, chosen: list[int]) -> int | None:
        if (scores := self._scores(chosen)) is None:
            return None
        if not (scores > 1).any():
            raise SolverError("The conflict is finer than the check of the scenarios.")
        return int.from_bytes(np.packbits(scores > 1, bitorder="little").tobytes(), "little")

    def _scores(self, chosen: list[int]) -> Floats | None:
        """Each item's violation at a point that meets the `chosen` ones, and many others."""
        problem, rows, x = self._problem, self._items.rows, None
        if problem.rho is None:
            wishful = RestrictedProblem(self._soft, np.vstack([rows[chosen], self._wishes]))
            with suppress(SolverError):
                x = wishful.compromise(len(chosen))
        if x is None and (x := RestrictedProblem(problem, rows[chosen]).compromise(0)) is None:
            return None
        if problem.rho is not None:
            return np.where(np.isfinite(problem.excess(x, rows)), 0.0, np.inf)
        return problem.tolerance(x).scores(problem.margins(x, rows))
