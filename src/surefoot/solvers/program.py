"""A cone program, solved by whichever solver suits it. No answer is passed on unchecked."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import NONNEGATIVE, ZERO, by_run, interior, is_linear, largest_in_cone
from surefoot.solvers.conic import solve_conic
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.integer import BranchAndCheck
from surefoot.solvers.lazy import lazily
from surefoot.solvers.outcome import Status
from surefoot.solvers.polish import polished
from surefoot.solvers.problem import ConeData, Solution

_CONTINUOUS_OPTIONS: dict[str, Any] = {"tolerance": tol.SIMPLEX_AIM, "simplex_scale_strategy": 0}
# These searches for good points cost more than they save on small programs, or from a start.
_INTEGER_OPTIONS: dict[str, Any] = {
    f"mip_heuristic_run_{name}": False
    for name in ("rins", "rens", "root_reduced_cost", "feasibility_jump")
}
NEIGHBOURHOOD_SEARCHES = {f"mip_heuristic_run_{name}": True for name in ("rins", "rens")}
_FEW_ENTRIES = 5_000
_SETUP_WORK, _LEAST_NODE_WORK = 150, 4  # In simplex iterations.


class ConeProgram(ConeData):
    def solve(
        self,
        to_beat: float | None = None,
        simplex: "Simplex | None" = None,
        start: Floats | None = None,
    ) -> Solution:
        """An optimum that meets the KKT conditions, a ray, or infeasibility by Farkas's lemma.

        `to_beat` is an objective that is known to be reachable; an integer search then stops at the
        first point that does clearly better. It may `start` from a point that reaches it. A
        `simplex` that holds this program starts warm.
        """
        if len(self.integer):
            search = partial(_search, to_beat, start)
            if self.lazy.size and (near := self._near(start)) is not None:
                target = -np.inf if to_beat is None else to_beat - clear_gain(to_beat)
                search = partial(lazily, search, ConeProgram.solve, near, target)
            return BranchAndCheck(search, ConeProgram.solve).solve(self)
        try:
            return self._checked(simplex)
        except SolverError:
            if self._is_infeasible():
                return Solution(Status.INFEASIBLE)
            raise

    def rough_point(self) -> Floats | None:
        """Near an optimum, perhaps. It serves as a starting point only."""
        try:
            found = self._by_interior_points(tol.ROUGH_AIM, tol.ROUGH_ACCEPT)
        except SolverError:
            return None
        return found.x if found.status is Status.OPTIMAL else None

    def feasible(self) -> bool:
        if not len(self.integer):
            return not self._is_infeasible()
        return replace(self, cost=np.zeros(len(self.cost))).solve().status is Status.OPTIMAL

    def _near(self, start: Floats | None) -> Floats | None:
        """A point that shows which rows an integer optimum is likely to meet."""
        if start is not None:
            return start
        found = Simplex(self.relaxation()).solve()
        return found.x if found.status is Status.OPTIMAL else None

    def _checked(self, simplex: "Simplex | None" = None) -> Solution:
        if self.polyhedral and self.quadratic is None:
            found, accuracy = (simplex or Simplex(self)).solve(), tol.LINEAR_CHECK
        else:
            found, accuracy = (
                self._by_interior_points(tol.CONE_AIM, tol.CONE_ACCEPT),
                tol.CONE_CHECK,
            )
            if self.polyhedral and found.status is Status.OPTIMAL:
                found = Solution(
                    found.status,
                    *polished(
                        self, found.x, found.duals, found.binding, self.cones["kind"] == ZERO
                    ),
                )
        if found.status is Status.OPTIMAL and self.is_optimal(found.x, found.duals, accuracy):
            return found
        if found.status is Status.UNBOUNDED and self.is_ray(found.x):
            return found
        raise SolverError(
            f"The solver's answer, {found.status.value}, does not stand up to checking."
        )

    def _by_interior_points(self, aim: float, accept: float) -> Solution:
        data = (self.cost, self.matrix, self.limits, by_run(self.cones), self.quadratic)
        found = solve_conic(*data, aim, accept)
        if found.status is not Status.OPTIMAL:
            return Solution(found.status, np.zeros(0) if found.ray is None else found.ray)
        x, duals = found.x, found.row_duals
        slack = self.limits - self.matrix @ x
        # On the central path a multiplier times its room is the same in every cone. Where the
        # solver stopped early, only one above the root of that product is more than the barrier's.
        # A row that is wrongly let go shows in the cost. One that is wrongly held would hide a tie.
        product = abs(duals @ slack) / max(np.count_nonzero(self.cones["first"]), 1)
        barrier = tol.BARRIER_MARGIN * np.sqrt(product)
        curved = largest_in_cone(self.cones, duals) > max(barrier, tol.CONE_BINDING)
        equal = self.cones["kind"] == ZERO
        linear = duals > np.maximum(np.abs(slack) / 100, 0 if self.polyhedral else barrier)
        binding = equal | np.where(is_linear(self.cones), linear, curved)
        return Solution(found.status, x, duals, binding)

    def _is_infeasible(self) -> bool:
        """Phase one: widen the cones until they hold a point. Its duals are the proof.

        Solvers stall, or err, where a program is barely feasible or barely not. This one has room.
        """
        size, opened = len(self.cost), self.opened()
        wide = sparse.hstack(
            [opened.matrix, sparse.csr_array(-interior(opened.cones)[:, None])], "csr"
        )
        elastic = ConeProgram(np.eye(1, size + 1, size)[0], wide, opened.limits, opened.cones)
        found = elastic.with_bounds(np.array([size]), 0.0, np.inf)._checked()
        if found.status is Status.OPTIMAL:
            if found.x[size] <= (tol.LINEAR_TOUCHING if self.polyhedral else tol.CONE_TOUCHING):
                return False
            if opened.is_refuted_by(found.duals[:-1]):
                return True
        raise SolverError("The solver could not tell whether the program is feasible.")


def clear_gain(to_beat: float) -> float:
    """By how much a point must beat that objective to end a search."""
    return 2 * tol.CLEARLY * (1 + abs(to_beat))


def _search(to_beat: float | None, start: Floats | None, program: ConeProgram) -> Solution:
    simplex, meter = Simplex(program), program.meter
    if to_beat is not None:
        gap = clear_gain(to_beat)
        simplex.highs.set_options(objective_target=to_beat - gap, objective_bound=to_beat + gap)
    if start is not None:
        simplex.highs.suggest(start)
    elif program.matrix.nnz > _FEW_ENTRIES:
        simplex.highs.set_options(**NEIGHBOURHOOD_SEARCHES)
    if np.isfinite(left := max(meter.limit - meter.spent, 0)):
        simplex.highs.set_options(mip_max_nodes=int(left) // _LEAST_NODE_WORK + _SETUP_WORK)
    found = simplex.solve()
    meter.spent += _SETUP_WORK + simplex.highs.rows + simplex.highs.iterations
    if found.status is Status.TIME_LIMIT and np.isfinite(left):
        meter.spent = max(meter.spent, meter.limit)
        raise SolverError("The integer search took more work than it was given.")
    return found


def warm_simplex(last: "Simplex | None", program: ConeProgram) -> "Simplex | None":
    """One that holds `program`, if that is linear: from the `last` one's basis, if that fits."""
    if not program.polyhedral or program.quadratic is not None or len(program.integer):
        return None
    if last and last.reuse(program):
        return last
    simplex = Simplex(program)
    if last:
        simplex.highs.start_from(last.highs)
    return simplex


class Simplex:
    """A linear program inside HiGHS, unchecked, with one-entry inequalities as column bounds."""

    def __init__(self, program: ConeProgram) -> None:
        matrix, row_bounds = program.matrix, self._read(program)
        self._keys = np.zeros(0, np.int64), np.zeros(0, np.int64)
        options = _INTEGER_OPTIONS if len(program.integer) else _CONTINUOUS_OPTIONS
        self.highs = LinearProgram(program.cost, self.lower, self.upper, **options)
        self.highs.add_rows(matrix[self._rest], *row_bounds)
        self.highs.set_integer(program.integer)
        if not len(program.integer):
            self._limit_iterations()

    @classmethod
    def following(
        cls, last: "Simplex | None", program: ConeProgram, rows: Ints, columns: Ints
    ) -> "Simplex":
        """One that holds a continuous `program`, with what is left of the `last` one's basis.

        `rows` and `columns` are rising keys, which stay with them from one program to the next.
        New ones are higher than all before, and only new rows have entries in new columns. Bounds
        at the end of the program need no keys.
        """
        simplex = last or cls(program)
        if last is not None:
            (old_rows, old_columns), highs = last._keys, last.highs
            lower, upper = last._read(program)
            highs.delete_rows(np.flatnonzero(~np.isin(old_rows, rows)))
            highs.delete_columns(np.flatnonzero(~np.isin(old_columns, columns)))
            highs.add_columns(program.cost[highs.columns :])
            highs.set_cost(program.cost)
            highs.set_bounds(np.arange(len(columns)), last.lower, last.upper)
            old, new = np.arange(highs.rows), slice(highs.rows, None)
            highs.set_row_bounds(old, lower[old], upper[old])
            highs.add_rows(program.matrix[last._rest[new]], lower[new], upper[new])
            last._limit_iterations()
        simplex._keys = rows[simplex._rest], columns
        return simplex

    def copy(self) -> "Simplex":
        other = copy(self)
        other.highs = self.highs.copy()
        return other

    def _limit_iterations(self) -> None:
        """On badly scaled rows HiGHS can cycle for ever; the limit sends it to its rescues."""
        limit = 20 * sum(self._program.matrix.shape) + 2_000
        self.highs.set_options(simplex_iteration_limit=limit)

    def _read(self, program: ConeProgram) -> tuple[Floats, Floats]:
        """Tells bounds from rows, and reads the limits of both."""
        matrix, lengths = program.matrix, np.diff(program.matrix.indptr)
        single = (lengths == 1) & (program.cones["kind"] == NONNEGATIVE)
        self._single, self._rest = np.flatnonzero(single), np.flatnonzero(~single)
        starts = matrix.indptr[self._single]
        self._column, self._entry = matrix.indices[starts], matrix.data[starts]
        return self._read_limits(program)

    def reuse(self, program: ConeProgram) -> bool:
        """Take on `program`, keeping the last basis, if it differs only in its limits."""
        old, new = self._program.matrix, program.matrix
        pairs = [(old.data, new.data), (old.indices, new.indices), (old.indptr, new.indptr)]
        pairs += [
            (self._program.cost, program.cost),
            (self._program.cones["kind"], program.cones["kind"]),
        ]
        if len(program.integer) or not all(np.array_equal(*pair) for pair in pairs):
            return False
        self.highs.set_row_bounds(np.arange(len(self._rest)), *self._read_limits(program))
        self.highs.set_bounds(np.arange(len(program.cost)), self.lower, self.upper)
        return True

    def _read_limits(self, program: ConeProgram) -> tuple[Floats, Floats]:
        """Sets the bounds of the columns, and returns those of the rows."""
        self._program, whole, above = program, program.integer, self._entry > 0
        self._bound = program.limits[self._single] / self._entry
        self.lower, self.upper = np.full((2, len(program.cost)), [[-np.inf], [np.inf]])
        np.maximum.at(self.lower, self._column[~above], self._bound[~above])
        np.minimum.at(self.upper, self._column[above], self._bound[above])
        self.lower[whole] = np.ceil(self.lower[whole] - tol.INTEGRAL)
        self.upper[whole] = np.floor(self.upper[whole] + tol.INTEGRAL)
        limits = program.limits[self._rest]
        return np.where(program.cones["kind"][self._rest] == ZERO, limits, -np.inf), limits

    def solve(self) -> Solution:
        found, program = self.highs.solve(), self._program
        if len(program.integer):
            return Solution(found.status, found.x, bound=found.objective)
        if found.status is not Status.OPTIMAL:
            return Solution(
                found.status, self._ray() if found.status is Status.UNBOUNDED else found.x
            )
        duals = np.zeros(len(program.limits))
        duals[self._rest] = -found.row_duals
        pull = -found.column_duals[self._column] / self._entry
        tightest = np.where(self._entry > 0, self.upper[self._column], self.lower[self._column])
        holding = np.flatnonzero((pull > 0) & (self._bound == tightest))
        holding = holding[np.unique(self._column[holding], return_index=True)[1]]
        duals[self._single[holding]] = pull[holding]
        has_multiplier = np.abs(duals) > tol.LINEAR_NEGLIGIBLE
        binding = has_multiplier | (program.cones["kind"] == ZERO)
        # Rows with a multiplier are independent, so as many as there are columns leave no freedom.
        return Solution(
            found.status, found.x, duals, binding, bool(has_multiplier.sum() == len(found.x))
        )

    def _ray(self) -> Floats:
        """HiGHS keeps none where the bounds alone show it."""
        if (ray := self.highs.ray()) is not None:
            return ray
        cost = self._program.cost
        return np.where(np.isinf(np.where(cost < 0, self.upper, self.lower)), -np.sign(cost), 0.0)
