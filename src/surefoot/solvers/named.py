"""A cone program, handed to any solver that cvxpy has installed."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError, SolverError
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import NONNEGATIVE, ZERO, by_run
from surefoot.solvers.conic import Cone
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import ConeData, Solution

# How each is told a time limit and a relative gap: a key that holds them, and their names.
_LIMITS = {
    "HIGHS": ("", "time_limit", "mip_rel_gap"),
    "SCIPY": ("scipy_options", "time_limit", "mip_rel_gap"),
    "SCIP": ("scip_params", "limits/time", "limits/gap"),
    "GUROBI": ("", "TimeLimit", "MIPGap"),
    "COPT": ("", "TimeLimit", "RelGap"),
    "CPLEX": ("cplex_params", "timelimit", "mip.tolerances.mipgap"),
    "MOSEK": ("mosek_params", "MSK_DPAR_OPTIMIZER_MAX_TIME", "MSK_DPAR_MIO_TOL_REL_GAP"),
    "CBC": ("", "maximumSeconds", "allowableFractionGap"),
}


def checked_name(solver: Any, limited: bool) -> str:
    """`limited` says that the user gave a time limit or a gap."""
    installed = cp.installed_solvers()
    if (name := str(solver).upper()) not in installed:
        raise InputError(f"cvxpy has no solver {solver!r}. Installed are {listed(installed)}.")
    if limited and name not in _LIMITS:
        raise InputError(f"time_limit and gap can be passed only to {listed(list(_LIMITS))}.")
    return name


@cache
def takes_norms(name: str, integer: bool) -> bool:
    x = cp.Variable(3, integer=integer)
    try:
        cp.Problem(cp.Minimize(x[0]), [cp.SOC(x[0], x[1:])]).get_problem_data(name)
    except cp.SolverError:
        return False
    return True


def solve_named(program: ConeData, name: str, seconds: float | None, gap: float) -> Solution:
    """Unchecked. Only linear rows get their multipliers, and `bound` is not known."""
    integer = [(int(column),) for column in program.integer]
    x = cp.Variable(len(program.cost), integer=integer or False)
    linear = [np.flatnonzero(program.cones["kind"] == kind) for kind in (ZERO, NONNEGATIVE)]
    stated = [
        (rows, relation(program.matrix[rows] @ x, program.limits[rows]))
        for rows, relation in zip(linear, (cp.Expression.__eq__, cp.Expression.__le__), strict=True)
        if len(rows)
    ]
    constraints, start = [each for _, each in stated], 0
    for cone in by_run(program.cones):
        rows = slice(start, start := start + cone.rows)
        if cone.kind in _CURVED:
            constraints += _CURVED[cone.kind](program.limits[rows] - program.matrix[rows] @ x, cone)
    cost = program.cost @ x
    if program.quadratic is not None:
        cost += cp.quad_form(x, program.quadratic, assume_PSD=True) / 2
    problem = cp.Problem(cp.Minimize(cost), constraints)
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(name, **(_options(name, seconds, gap) if integer else {}))
    except cp.SolverError as error:
        raise SolverError(f"{name} did not solve the program: {error}") from error
    if x.value is None:
        unbounded = problem.status in (cp.UNBOUNDED, cp.UNBOUNDED_INACCURATE)
        return Solution(Status.UNBOUNDED if unbounded else Status.INFEASIBLE)
    duals = np.zeros(len(program.limits))
    for places, each in () if integer else stated:
        duals[places] = each.dual_value
    return Solution(Status.OPTIMAL, x.value, duals, np.abs(duals) > tol.CONE_BINDING)


def _options(name: str, seconds: float | None, gap: float) -> dict[str, Any]:
    if name not in _LIMITS:
        return {}
    holder, time_key, gap_key = _LIMITS[name]
    options = {gap_key: gap} | ({} if seconds is None else {time_key: seconds})
    return {holder: options} if holder else options


def _semidefinite(slack: Any, cone: Cone) -> list[Any]:
    side = int((2 * cone.rows) ** 0.5)
    column, row = np.tril_indices(side)
    matrix = cp.Variable((side, side), PSD=True)
    return [cp.multiply(np.where(row == column, 1, 2**0.5), matrix[row, column]) == slack]


def _power(slack: Any, cone: Cone) -> list[Any]:
    if len(cone.exponents) == 1:
        return [cp.PowCone3D(slack[0], slack[1], slack[2], cone.exponents[0])]
    return [cp.PowConeND(slack[:-1], slack[-1], np.array(cone.exponents))]


_CURVED: dict[str, Callable[[Any, Cone], list[Any]]] = {
    "second-order": lambda slack, _: [cp.SOC(slack[0], slack[1:])],
    "exponential": lambda slack, _: [cp.ExpCone(slack[0], slack[1], slack[2])],
    "semidefinite": _semidefinite,
    "power": _power,
}
