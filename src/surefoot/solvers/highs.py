"""Linear and mixed-integer linear programs, by HiGHS."""

import math
import threading
from contextlib import nullcontext
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import step
from surefoot.solvers import tolerances as tol
from surefoot.solvers.gap import showing_gap
from surefoot.solvers.interruptible import interruptibly
from surefoot.solvers.outcome import Outcome, Status

_MODEL = highspy.HighsModelStatus
_STATUSES = {
    _MODEL.kOptimal: Status.OPTIMAL,
    _MODEL.kObjectiveTarget: Status.OPTIMAL,  # Only where the caller set `objective_target`.
    _MODEL.kInfeasible: Status.INFEASIBLE,
    _MODEL.kUnbounded: Status.UNBOUNDED,
    _MODEL.kTimeLimit: Status.TIME_LIMIT,
    _MODEL.kSolutionLimit: Status.TIME_LIMIT,  # Only where the caller limited the nodes.
    _MODEL.kInterrupt: Status.TIME_LIMIT,  # Only with `end_on_stalling`: cancelling raises.
}
_QUICK_ENTRIES = 100_000
# Tried in turn, from a cold start, when a run ends without a verdict.
_RESCUES: tuple[dict[str, Any], ...] = (
    {"presolve": "off", "simplex_scale_strategy": 2},
    {"presolve": "off", "simplex_strategy": 4},
    {"presolve": "on", "solver": "ipm"},
)


class LinearProgram:
    """Minimise cost @ x with lower <= x <= upper and rows; each solve starts from the last basis.

    Bounds broadcast. A dual is the objective's slope in the bound that binds. An object belongs
    to one thread and does not pickle. `options` are HiGHS's own.
    """

    def __init__(
        self,
        cost: ArrayLike,
        lower: ArrayLike = -math.inf,
        upper: ArrayLike = math.inf,
        tolerance: float = tol.DEFAULT_AIM,
        **options: Any,
    ) -> None:
        self._highs = highspy.Highs()
        self._integral = False
        self._patience = self._best = self._best_node = math.inf
        self._stop: threading.Event | None = None
        self._options = {
            "output_flag": False,
            "presolve": "off",
            "solver": "choose",
            "simplex_strategy": 1,
            "simplex_scale_strategy": 2,
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
            "mip_feasibility_tolerance": tolerance,
            "mip_rel_gap": 0.0,
            "mip_abs_gap": 0.0,
            "small_matrix_value": tol.SMALLEST_ENTRY,
        }
        self.set_options(**self._options | options)
        self.add_columns(cost, lower, upper)

    @property
    def columns(self) -> int:
        return int(self._highs.getNumCol())

    @property
    def rows(self) -> int:
        return int(self._highs.getNumRow())

    @property
    def iterations(self) -> int:
        """Of the simplex method, in the last run."""
        return max(int(self._highs.getInfo().simplex_iteration_count), 0)

    def copy(self) -> "LinearProgram":
        """The same continuous program, with the same basis."""
        other = LinearProgram([])
        other.set_options(**self._options)
        _check(other._highs.passModel(self._highs.getLp()))
        if (basis := self._highs.getBasis()).valid:
            _check(other._highs.setBasis(basis))
        return other

    def set_options(self, **options: Any) -> None:
        self._options |= options
        self._apply(options)

    def add_columns(
        self,
        cost: ArrayLike,
        lower: ArrayLike = -math.inf,
        upper: ArrayLike = math.inf,
        entries: Any = None,
    ) -> range:
        """Append columns and return their numbers; `entries` has one row for each new column."""
        costs, first = np.atleast_1d(np.asarray(cost, float)), self.columns
        count = len(costs)
        packed = _packed(np.zeros((count, 0)) if entries is None else entries)
        _check(self._highs.addCols(count, costs, *_filled(count, lower, upper), *packed))
        return range(first, first + count)

    def add_rows(
        self, matrix: Any, lower: ArrayLike = -math.inf, upper: ArrayLike = math.inf
    ) -> range:
        """Append the rows of a dense or SciPy sparse matrix, and return their numbers."""
        packed, first = _packed(matrix), self.rows
        count = len(packed[1])
        _check(self._highs.addRows(count, *_filled(count, lower, upper), *packed))
        return range(first, first + count)

    def delete_rows(self, rows: ArrayLike) -> None:
        """Later rows move up."""
        chosen = np.sort(_numbers(rows))
        _check(self._highs.deleteRows(len(chosen), chosen))

    def delete_columns(self, columns: ArrayLike) -> None:
        """Later columns move up."""
        chosen = np.sort(_numbers(columns))
        _check(self._highs.deleteCols(len(chosen), chosen))

    def set_cost(self, cost: ArrayLike, columns: ArrayLike | None = None) -> None:
        chosen = _numbers(np.arange(self.columns) if columns is None else columns)
        _check(self._highs.changeColsCost(len(chosen), chosen, *_filled(len(chosen), cost)))

    def set_bounds(self, columns: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        chosen = _numbers(columns)
        bounds = _filled(len(chosen), lower, upper)
        _check(self._highs.changeColsBounds(len(chosen), chosen, *bounds))

    def set_row_bounds(self, rows: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        chosen = _numbers(rows)
        bounds = _filled(len(chosen), lower, upper)
        _check(self._highs.changeRowsBounds(len(chosen), chosen, *bounds))

    def start_from(self, other: "LinearProgram") -> None:
        """Take its basis, if it has one and the same shape. HiGHS mends one that is singular."""
        same = (self.rows, self.columns) == (other.rows, other.columns)
        if same and (basis := other._highs.getBasis()).valid:
            basis.alien = True
            _check(self._highs.setBasis(basis))

    def set_integer(self, columns: ArrayLike) -> None:
        """Integer programs are solved to zero gap, and have no duals."""
        chosen = _numbers(columns)
        if len(chosen):
            kinds = np.ones(len(chosen), np.uint8)
            _check(self._highs.changeColsIntegrality(len(chosen), chosen, kinds))
            self.set_options(presolve="choose")
            self._integral = True

    def end_on_stalling(self, nodes: int, empty_handed: bool) -> None:
        """An integer search ends that many `nodes` after twice those that its best point took.

        If it may end `empty_handed`, that holds before it has any point too.
        """
        self._patience, self._best_node = nodes, 0 if empty_handed else math.inf

    def suggest(self, x: Floats) -> None:
        """A feasible point for the next integer search. One that is not is passed over."""
        self._highs.setSolution(len(x), _numbers(np.arange(len(x))), x)

    def incumbent(self) -> tuple[Floats | None, float]:
        """After an integer search: any best point, and the bound on the optimum."""
        info = self._highs.getInfo()
        found = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
        point = np.array(self._highs.getSolution().col_value) if found else None
        return point, info.mip_dual_bound

    def ray(self) -> Floats | None:
        """After an unbounded solve, a direction in which the cost falls for ever."""
        _, found, direction = self._highs.getPrimalRay()
        return np.array(direction) if found else None

    def price_cheaply(self) -> None:
        """By Devex. The steepest edge takes fewer pivots, but a dense row makes each one dear."""
        self.set_options(simplex_dual_edge_weight_strategy=1)

    def reaches(self, objective: float) -> bool:
        """Whether one run finds an optimum below that. It gives up once its dual bound is past."""
        self._apply({"objective_bound": objective, "time_limit": math.inf})
        status = self._run()
        self._apply({"objective_bound": math.inf})
        return status is Status.OPTIMAL

    def solve(self, time_limit: float | None = None) -> Outcome:
        """Raises `SolverError` where HiGHS reaches no verdict."""
        highs = self._highs
        # HiGHS holds a linear program's limit against the time of all runs so far.
        spent = 0.0 if self._integral else highs.getRunTime()
        limit = math.inf if time_limit is None else spent + max(time_limit, 0.0)
        highs.setOptionValue("time_limit", limit)
        status = self._run()
        for rescue in _RESCUES:
            if status is not None:
                break
            highs.clearSolver()
            self._apply(rescue)
            status = self._run()
            self._apply(self._options)
        if status is None:
            raise SolverError(f"HiGHS failed: {highs.modelStatusToString(highs.getModelStatus())}.")
        if status is not Status.OPTIMAL:
            return Outcome.without_solution(status)
        found = highs.getSolution()
        arrays = (np.array(each) for each in (found.col_value, found.row_dual, found.col_dual))
        return Outcome(status, highs.getObjectiveValue(), *arrays)

    def _run(self) -> Status | None:
        step()
        self._run_highs()
        status = self._highs.getModelStatus()
        if status == _MODEL.kUnboundedOrInfeasible:
            return self._unbounded_if_feasible()
        return _STATUSES.get(status)

    def _run_highs(self) -> None:
        if not self._integral and self._highs.getNumNz() < _QUICK_ENTRIES:
            _run_leaving_no_scheduler(self._highs)
            return
        if self._stop is None:
            self._stop = stop = threading.Event()
            for event in (self._highs.cbMipInterrupt, self._highs.cbSimplexInterrupt):
                event.subscribe(lambda call: call.interrupt(stop.is_set()))
            if self._patience < math.inf:
                self._highs.cbMipInterrupt.subscribe(self._end_if_stalled)
        with showing_gap(self._highs) if self._integral else nullcontext():
            interruptibly(self._highs.run, self._stop)

    def _end_if_stalled(self, call: Any) -> None:
        state = call.data_out
        if state.mip_primal_bound < self._best:
            self._best, self._best_node = state.mip_primal_bound, state.mip_node_count
        if state.mip_node_count > 2 * self._best_node + self._patience:
            call.interrupt(True)

    def _unbounded_if_feasible(self) -> Status | None:
        cost = np.array(self._highs.getLp().col_cost_)
        self.set_cost(0.0)
        self._run_highs()
        status = _STATUSES.get(self._highs.getModelStatus())
        self.set_cost(cost)
        return Status.UNBOUNDED if status is Status.OPTIMAL else status

    def _apply(self, options: dict[str, Any]) -> None:
        for name, value in options.items():
            _check(self._highs.setOptionValue(name, value))


def _run_leaving_no_scheduler(highs: Any) -> None:
    """A thread's first run starts its task scheduler, and runs that ask for another size fail.

    So share the caller's scheduler where there is one. Otherwise start one with no workers, which
    takes a microsecond, and end it. A scheduler on a thread of our own ends with that thread.
    """
    if highs.getThreadSchedulerNumThreads():
        highs.run()
        return
    highs.setOptionValue("threads", 1)
    try:
        highs.run()
    finally:
        highs.resetThreadScheduler(True)
        highs.setOptionValue("threads", 0)


def _check(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS refused the model: a number in it is too large or not a number.")


def _numbers(chosen: ArrayLike) -> Any:
    return np.atleast_1d(np.asarray(chosen, np.int32))


def _filled(count: int, *values: ArrayLike) -> list[Floats]:
    return [np.full(count, value, float) for value in values]


def _packed(matrix: Any) -> tuple[int, Any, Any, Floats]:
    """The count of entries, then where each row starts, their columns and their values."""
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr()
        return rows.nnz, _numbers(rows.indptr[:-1]), _numbers(rows.indices), rows.data
    dense = np.atleast_2d(np.asarray(matrix, float))
    row, column = np.nonzero(dense)
    starts = np.searchsorted(row, np.arange(len(dense)))
    return len(row), _numbers(starts), _numbers(column), dense[row, column]
