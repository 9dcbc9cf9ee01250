"""A cone program as data, solved by whichever solver suits it. Its numbers should be near 1."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.solvers.cones import (
    NONNEGATIVE,
    ZERO,
    Cones,
    by_run,
    inequalities,
    interior,
    is_linear,
    largest_in_cone,
)
from surefoot.solvers.conic import solve_conic
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.outcome import Status
from surefoot.solvers.polish import polished

CLEARLY = 1e-6  # Objectives that differ by this share differ by more than any solver's error.
_TOUCHING = 1e-7  # Cones that miss each other by less count as meeting.
_CONTINUOUS_OPTIONS: dict[str, Any] = {"tolerance": 1e-10, "simplex_scale_strategy": 0}
# These searches for good points cost more than they save on programs solved to zero gap.
_INTEGER_OPTIONS: dict[str, Any] = {
    f"mip_heuristic_run_{name}": False
    for name in ("rins", "rens", "root_reduced_cost", "feasibility_jump")
}


@dataclass(frozen=True, eq=False)
class Solution:
    """`binding` marks the cones whose multipliers are not zero; `unique` is a proof, if true."""

    status: Status
    x: Floats = field(default_factory=lambda: np.zeros(0))
    duals: Floats = field(default_factory=lambda: np.zeros(0))
    binding: Bools = field(default_factory=lambda: np.zeros(0, bool))
    unique: bool = False


@dataclass(frozen=True, eq=False)
class ConeProgram:
    """Minimise x @ quadratic @ x / 2 + cost @ x with `limits - matrix @ x` in the cones.

    `matrix` is in compressed rows and stores no zeros. Integer columns need a linear program.
    """

    cost: Floats
    matrix: Any
    limits: Floats
    cones: Cones
    quadratic: Any = None
    integer: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def polyhedral(self) -> bool:
        return bool(is_linear(self.cones).all())

    def objective(self, x: Floats) -> float:
        curved = 0.0 if self.quadratic is None else x @ (self.quadratic @ x) / 2
        return float(self.cost @ x + curved)

    def is_balanced(self, solution: Solution) -> bool:
        """Whether the multipliers answer each column's cost, measured in that column's own terms.

        A solver's own test is on all columns together, so it overlooks those that are badly scaled.
        """
        if len(self.integer) or solution.unique:
            return True
        pull = self.cost + solution.duals @ self.matrix
        terms = np.abs(self.cost) + np.abs(solution.duals) @ abs(self.matrix)
        if self.quadratic is not None:
            pull += self.quadratic @ solution.x
            terms += abs(self.quadratic) @ np.abs(solution.x)
        return bool((np.abs(pull) <= 1e-2 * terms)[self.cost != 0].all())

    def with_rows(self, matrix: Any, limits: Floats, cones: Cones | None = None) -> "ConeProgram":
        cones = inequalities(len(limits)) if cones is None else cones
        return replace(
            self,
            matrix=sparse.vstack([self.matrix, sparse.csr_array(matrix)], "csr"),
            limits=np.concatenate([self.limits, limits]),
            cones=np.concatenate([self.cones, cones]),
        )

    def solve(self, rough: bool = False, to_beat: float | None = None) -> Solution:
        """A `rough` solution serves as a starting point only.

        `to_beat` is an objective that is known to be reachable; an integer search then stops at the
        first point that does clearly better.
        """
        if self.polyhedral and self.quadratic is None:
            simplex = Simplex(self)
            if to_beat is not None and len(self.integer):
                gap = 2 * CLEARLY * (1 + abs(to_beat))
                simplex.highs.set_options(
                    objective_target=to_beat - gap, objective_bound=to_beat + gap
                )
            return simplex.solve()
        try:
            return self._by_interior_points(rough)
        except SolverError:
            if rough or not self._misses_clearly():
                raise
            return Solution(Status.INFEASIBLE)

    def feasible(self) -> bool:
        aimless = replace(self, cost=np.zeros(len(self.cost)), quadratic=None)
        if self.polyhedral:
            return aimless.solve().status is not Status.INFEASIBLE
        try:
            return aimless._by_interior_points(rough=False).status is not Status.INFEASIBLE
        except SolverError:
            return not self._misses_clearly()

    def _by_interior_points(self, rough: bool) -> Solution:
        data = (self.cost, self.matrix, self.limits, by_run(self.cones), self.quadratic)
        found = solve_conic(*data, *((1e-6, 1e-3) if rough else (1e-11, 1e-6)))
        if found.status is not Status.OPTIMAL:
            return Solution(found.status)
        x, duals = found.x, found.row_duals
        slack = self.limits - self.matrix @ x
        curved = largest_in_cone(self.cones, duals) > 1e-6
        equal = self.cones["kind"] == ZERO
        binding = equal | np.where(is_linear(self.cones), duals > np.abs(slack) / 100, curved)
        if self.polyhedral and not rough:
            x, duals, binding = polished(self, x, duals, binding, equal)
        return Solution(found.status, x, duals, binding)

    def _misses_clearly(self) -> bool:
        """Whether the cones must widen to hold a point.

        Clarabel can stall where a program is barely feasible or barely not. This one has room.
        """
        size = len(self.cost)
        wide = sparse.block_array([[self.matrix, -interior(self.cones)[:, None]], [None, [[-1.0]]]])
        cones = by_run(np.concatenate([self.cones, inequalities(1)]))
        cost, limits = np.eye(1, size + 1, size)[0], np.append(self.limits, 0)
        found = solve_conic(cost, wide, limits, cones, accept=_TOUCHING / 10)
        return found.status is Status.INFEASIBLE or found.objective > _TOUCHING


class Simplex:
    """A linear `ConeProgram` inside HiGHS, with its one-entry inequalities as column bounds."""

    def __init__(self, program: ConeProgram) -> None:
        matrix, lengths = program.matrix, np.diff(program.matrix.indptr)
        single = (lengths == 1) & (program.cones["kind"] == NONNEGATIVE)
        self._single, self._rest = np.flatnonzero(single), np.flatnonzero(~single)
        starts = matrix.indptr[self._single]
        self._column, self._entry = matrix.indices[starts], matrix.data[starts]
        row_bounds = self._read_limits(program)
        options = _INTEGER_OPTIONS if len(program.integer) else _CONTINUOUS_OPTIONS
        self.highs = LinearProgram(program.cost, self.lower, self.upper, **options)
        self.highs.add_rows(matrix[self._rest], *row_bounds)
        self.highs.set_integer(program.integer)
        if not len(program.integer):
            # On badly scaled rows HiGHS can cycle for ever; the limit sends it to its rescues.
            self.highs.set_options(simplex_iteration_limit=20 * sum(matrix.shape) + 2_000)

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
        self.lower[whole] = np.ceil(self.lower[whole] - 1e-9)
        self.upper[whole] = np.floor(self.upper[whole] + 1e-9)
        limits = program.limits[self._rest]
        return np.where(program.cones["kind"][self._rest] == ZERO, limits, -np.inf), limits

    def solve(self) -> Solution:
        found, program = self.highs.solve(), self._program
        if found.status is not Status.OPTIMAL:
            return Solution(found.status)
        duals = np.zeros(len(program.limits))
        if len(program.integer):
            found.x[program.integer] = found.x[program.integer].round()
            return Solution(found.status, found.x, duals, duals > 0)
        duals[self._rest] = -found.row_duals
        pull = -found.column_duals[self._column] / self._entry
        tightest = np.where(self._entry > 0, self.upper[self._column], self.lower[self._column])
        holding = np.flatnonzero((pull > 0) & (self._bound == tightest))
        holding = holding[np.unique(self._column[holding], return_index=True)[1]]
        duals[self._single[holding]] = pull[holding]
        priced = np.abs(duals) > 1e-9
        binding = priced | (program.cones["kind"] == ZERO)
        # Rows with a price are independent, so as many as there are columns leave no freedom.
        return Solution(found.status, found.x, duals, binding, bool(priced.sum() == len(found.x)))
