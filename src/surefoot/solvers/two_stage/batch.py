"""Many separate programs of one pattern. Small linear ones are solved by compiled code."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import NONNEGATIVE, ZERO, Cones, inequalities, is_linear
from surefoot.solvers.membership import each_in_cones
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Simplex, warm_simplex

_MOST_GENERAL = 400  # Rows that are not bounds. With more, a sparse factorisation is quicker.
_STACKED_ROWS = 2_500  # The simplex method slows down on larger stacks of separate programs.


@dataclass(frozen=True, eq=False)
class Vertices:
    """For each program: a point and its multipliers, or those that prove it `infeasible`."""

    optimal: Bools
    infeasible: Bools
    points: Floats
    duals: Floats


@dataclass(frozen=True, eq=False)
class Batch:
    """In each program, `limits - matrix @ y` is in the cones, for `size` columns y.

    `values` and `limits` have a line for each. The numbers should be near 1.
    """

    row: Ints
    column: Ints
    values: Floats
    limits: Floats
    cones: Cones
    size: int
    integer: Ints

    @classmethod
    def of(cls, matrix: Any, limits: Floats, cones: Cones, count: int, integer: Ints) -> "Batch":
        """From `count` blocks of one shape along the diagonal of a matrix in compressed rows."""
        height, size = matrix.shape[0] // count, matrix.shape[1] // count
        lengths, ends = np.diff(matrix.indptr), matrix.indptr[::height]
        cell = np.repeat(np.tile(size * np.arange(height), count), lengths) + matrix.indices
        cell -= np.repeat(size * np.arange(count), np.diff(ends))
        if np.array_equal(cell, np.tile(cells := cell[: ends[1]], count)):
            values = matrix.data.reshape(count, -1)
        else:  # Some entries are 0 in some blocks.
            cells, places = np.unique(cell, return_inverse=True)
            values = np.zeros((count, len(cells)))
            values[np.repeat(np.arange(count), np.diff(ends)), places] = matrix.data
        row, column = np.divmod(cells, size)
        return cls(
            row, column, values, limits.reshape(count, height), cones[:height], size, integer
        )

    def __len__(self) -> int:
        return len(self.limits)

    def __getitem__(self, chosen: Any) -> "Batch":
        return replace(self, values=self.values[chosen], limits=self.limits[chosen])

    @property
    def polyhedral(self) -> bool:
        return bool(is_linear(self.cones).all())

    @cached_property
    def bounds(self) -> Bools:
        """The rows that bound one column in every program."""
        height = len(self.cones)
        lengths = np.bincount(self.row, np.where(self.values.all(axis=0), 1, 2), height)
        return np.asarray((lengths == 1) & (self.cones["kind"] == NONNEGATIVE))

    @property
    def small(self) -> bool:
        """Whether `vertices` is the quicker way."""
        return self.polyhedral and int((~self.bounds).sum()) <= _MOST_GENERAL

    def matrix(self) -> Any:
        """With each program's block along the diagonal."""
        (count, height), blocks = self.limits.shape, np.arange(len(self))[:, None]
        places = (self.row + height * blocks).ravel(), (self.column + self.size * blocks).ravel()
        whole = sparse.csr_array((self.values.ravel(), places), (count * height, count * self.size))
        whole.eliminate_zeros()
        return whole

    def with_floors(self, columns: Ints, floor: float) -> "Batch":
        shape = (len(self), len(columns))
        return replace(
            self,
            row=np.append(self.row, len(self.cones) + np.arange(len(columns))),
            column=np.append(self.column, columns),
            values=np.hstack([self.values, np.full(shape, -1.0)]),
            limits=np.hstack([self.limits, np.full(shape, -floor)]),
            cones=np.concatenate([self.cones, inequalities(len(columns))]),
        )

    def widened(self, count: int, row: Ints, column: Ints, values: Floats) -> "Batch":
        """With `count` more columns, numbered from 0, which are not negative."""
        wide = replace(
            self,
            row=np.append(self.row, row),
            column=np.append(self.column, self.size + column),
            values=np.hstack([self.values, np.broadcast_to(values, (len(self), len(row)))]),
            size=self.size + count,
        )
        return wide.with_floors(np.arange(self.size, wide.size), 0.0)

    def opened(self) -> "Batch":
        """With each equality as two inequalities, the second ones last."""
        equal = self.cones["kind"] == ZERO
        mirrored, seconds = equal[self.row], len(equal) + np.cumsum(equal) - 1
        cones = np.where(equal, inequalities(1), self.cones)
        return replace(
            self,
            row=np.append(self.row, seconds[self.row[mirrored]]),
            column=np.append(self.column, self.column[mirrored]),
            values=np.hstack([self.values, -self.values[:, mirrored]]),
            limits=np.hstack([self.limits, -self.limits[:, equal]]),
            cones=np.concatenate([cones, cones[equal]]),
        )

    def admits(self, points: Floats) -> Bools:
        """Whether each program's point meets its rows: equalities nearly, and all others fully."""
        sums = sparse.eye_array(len(self.cones), format="csr")[self.row]
        slack = self.limits - (self.values * points[:, self.column]) @ sums
        return each_in_cones(self.cones, slack, tol.SIMPLEX_AIM * (self.cones["kind"] == ZERO))

    def minimise(self, costs: Floats) -> Floats:
        """Each program's point that is least in each of the `costs` in turn.

        It is NaN where there is none, and perhaps in programs that were solved together with those.
        """
        points, left = np.full((len(self), self.size), np.nan), np.arange(len(self))
        if self.small:
            found = self.vertices(costs[None])
            points[found.optimal] = found.points[found.optimal]
            left = left[~(found.optimal | found.infeasible)]
        length = 1 if len(self.integer) else max(_STACKED_ROWS // len(self.cones), 1)
        warm: list[Simplex | None] = [None] * len(costs)
        for chunk in (left[start : start + length] for start in range(0, len(left), length)):
            checkpoint()
            with suppress(SolverError):
                points[chunk] = self[chunk]._stacked_minimum(costs, warm)
        return points

    def vertices(self, costs: Floats) -> Vertices:
        """By compiled code, which may leave some undecided. `costs` are for each, or for all."""
        return Resolver(self, costs, tol.SIMPLEX_AIM).solve(self.limits, np.arange(len(self)))

    def _stacked_minimum(self, costs: Floats, warm: list[Simplex | None]) -> Floats:
        """As one program, in which each cost then becomes a limit. `warm` has a solver a cost."""
        count, cones = len(self), np.tile(self.cones, len(self))
        integer = (self.integer + self.size * np.arange(count)[:, None]).ravel()
        program = ConeProgram(np.zeros(0), self.matrix(), self.limits.ravel(), cones, None, integer)
        spare = tol.LINEAR_SPARE if self.polyhedral else tol.CURVED_SPARE
        for level, cost in enumerate(costs):
            program = replace(program, cost=np.tile(cost, count))
            warm[level] = warm_simplex(warm[level], program)
            if (found := program.solve(simplex=warm[level])).status is not Status.OPTIMAL:
                raise SolverError(f"Some of the programs are {found.status.value}.")
            if level + 1 < len(costs):
                sums = sparse.kron(sparse.eye_array(count), sparse.csr_array(cost[None]), "csr")
                sums.eliminate_zeros()
                least = sums @ found.x
                program = program.with_rows(sums, least + spare * (1 + np.abs(least)))
        return found.x.reshape(count, self.size)


class Resolver:
    """Solves the programs of a linear batch for new limits, each from its last basis.

    Every answer is written into the same `Vertices`.
    """

    def __init__(self, batch: Batch, costs: Floats, aim: float) -> None:
        from surefoot.solvers.two_stage import small_simplex  # Numba is slow to load.

        self._compiled, count = small_simplex, len(batch)
        general = ~batch.bounds
        general[0] |= not general.any()  # A basis needs a row.
        equal = batch.cones["kind"] == ZERO
        pattern = small_simplex.pattern_of(
            batch.row, batch.column, batch.size, general, equal, batch.integer
        )
        accuracy = small_simplex.Accuracy(
            aim,
            tol.LINEAR_NEGLIGIBLE,
            tol.LEAST_PIVOT,
            tol.SHIFT,
            tol.INTEGRAL,
            tol.DUST,
            tol.NO_BOUND,
        )
        self._fixed = pattern, small_simplex.blank_state(pattern, costs.shape[1]), accuracy
        self._programs = small_simplex.Programs(
            np.ascontiguousarray(batch.values),
            np.ascontiguousarray(costs),
            np.full((count, len(pattern.general)), -1),
            np.zeros(count, np.int64),
            np.zeros((count, batch.size)),
            np.zeros(batch.limits.shape),
        )

    def solve(self, limits: Floats, chosen: Ints) -> Vertices:
        """Those that are not `chosen` keep their last answers."""
        checkpoint()
        compiled, programs = self._compiled, self._programs
        compiled.solve_all(*self._fixed, programs, np.ascontiguousarray(limits), chosen)
        optimal, none = (programs.verdicts == e for e in (compiled.OPTIMAL, compiled.INFEASIBLE))
        return Vertices(optimal, none, programs.points, programs.duals)
