"""Convex quadratic and conic programs, by Clarabel."""

import threading
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, step
from surefoot.solvers import tolerances as tol
from surefoot.solvers.interruptible import interruptibly
from surefoot.solvers.outcome import Outcome, Status

Kind = Literal["zero", "nonnegative", "second-order", "semidefinite", "exponential", "power"]

_STATUSES = {
    "Solved": Status.OPTIMAL,
    "AlmostSolved": Status.OPTIMAL,
    "PrimalInfeasible": Status.INFEASIBLE,
    "DualInfeasible": Status.UNBOUNDED,
    "MaxTime": Status.TIME_LIMIT,
}
_QUICK_ENTRIES = 20_000
# Tried in turn until one reaches a verdict: how much looser the tolerance is, and other settings.
_ATTEMPTS: tuple[tuple[float, dict[str, Any]], ...] = (
    (1, {}),
    (10, {"max_step_fraction": 0.8, "static_regularization_constant": tol.LESS_REGULARISED}),
    (100, {"max_step_fraction": 0.9, "equilibrate_enable": False}),
    (
        tol.LOOSEST,
        {"max_step_fraction": 0.7, "static_regularization_constant": tol.MORE_REGULARISED},
    ),
)


class Cone(NamedTuple):
    """A run of `rows` rows. A matrix is its upper triangle by columns, off-diagonals times √2."""

    kind: Kind
    rows: int
    exponents: tuple[float, ...] = ()


def solve_conic(
    cost: Floats,
    matrix: Any,
    limits: Floats,
    cones: Sequence[Cone],
    quadratic: Any = None,
    tolerance: float = tol.DEFAULT_AIM,
    accept: float = tol.CONE_ACCEPT,
    time_limit: float | None = None,
    fills_in: bool = False,
) -> Outcome:
    """Minimise x @ quadratic @ x / 2 + cost @ x with `limits - matrix @ x` in the cones.

    Matrices are dense or sparse, and `quadratic` is symmetric. The solver aims at `tolerance`, and
    where it stalls settles for `accept`. Row duals lie in the dual cones. Unbounded means that the
    cost falls along a `ray` that the constraints allow; they may still have no common point.
    A supernodal factorisation is used where the caller knows that the factor `fills_in`.
    """
    size = len(cost)
    square = sparse.csc_array((size, size) if quadratic is None else quadratic)
    data = (square, cost, sparse.csc_array(matrix), limits, [_native(c) for c in cones if c.rows])
    for looser, attempt in _ATTEMPTS:
        checkpoint()
        step()
        settings = clarabel.DefaultSettings()
        method = "faer" if fills_in else "qdldl"
        chosen = {"verbose": False, "max_threads": 1, "direct_solve_method": method} | attempt
        for name in ("tol_gap_abs", "tol_gap_rel", "tol_feas"):
            chosen |= {name: min(tolerance * looser, accept), f"reduced_{name}": accept}
        if time_limit is not None:
            chosen["time_limit"] = max(time_limit, 0.0)
        for name, value in chosen.items():
            setattr(settings, name, value)
        found = _run(clarabel.DefaultSolver(*data, settings), data[2].nnz)
        status = _STATUSES.get(str(found.status))
        if status is Status.OPTIMAL:
            return Outcome(status, found.obj_val, np.array(found.x), np.array(found.z), np.zeros(0))
        if status is not None:
            ray = np.array(found.x) if status is Status.UNBOUNDED else None
            return Outcome.without_solution(status, ray)
    raise SolverError(f"Clarabel failed: {found.status}.")


def _run(solver: Any, entries: int) -> Any:
    if entries < _QUICK_ENTRIES:
        return solver.solve()
    stop = threading.Event()
    solver.set_termination_callback(lambda _: stop.is_set())
    return interruptibly(solver.solve, stop)


def _native(cone: Cone) -> Any:
    match cone.kind:
        case "zero":
            return clarabel.ZeroConeT(cone.rows)
        case "nonnegative":
            return clarabel.NonnegativeConeT(cone.rows)
        case "second-order":
            return clarabel.SecondOrderConeT(cone.rows)
        case "semidefinite":
            return clarabel.PSDTriangleConeT(int((2 * cone.rows) ** 0.5))
        case "exponential":
            return clarabel.ExponentialConeT()
    if len(cone.exponents) == 1:
        return clarabel.PowerConeT(cone.exponents[0])
    return clarabel.GenPowerConeT(list(cone.exponents), 1)
