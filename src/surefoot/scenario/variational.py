"""Equilibria under uncertain constraints."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.bounds import certificate, resolve_beta
from surefoot.core.arrays import Floats
from surefoot.core.blocks import counted
from surefoot.core.errors import InputError, SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.rewrite import with_constants
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.data.source import Data, Scenarios
from surefoot.scenario.operators import Linearisation, Operator, damped
from surefoot.scenario.program import ScenarioProgram
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.solve.restricted import Aggregate, RestrictedProblem

_MOST_ROUNDS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Decision):
    """A `Decision` that solves a variational inequality. Its ``cost`` and ``objective`` are NaN.

    References
    ----------
    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import surefoot as sf
    >>> x, room = cp.Variable(2, name="x"), cp.Parameter(name="room")
    >>> game = sf.VariationalInequality(2 * x + x[::-1] - 9, x, [cp.sum(x) <= room])
    >>> found = game.solve({room: [5, 4, 7]})
    >>> found.support.tolist(), found.risk.lower
    ([1], None)
    """

    def to_dict(self) -> dict[str, Any]:
        costs = ("cost", "penalty", "objective", "rho", "shortfall")
        return {key: value for key, value in super().to_dict().items() if key not in costs}

    def _summary(self) -> str:
        return (
            f"This equilibrium meets the constraints in all {counted(self.scenarios, 'scenario')}."
        )


class VariationalInequality:
    """Find x that meets every scenario, with F(x) @ (y - x) >= 0 for each y that does too.

    Parameters
    ----------
    operator : cvxpy expression or callable
        F, in ``variable`` or as a function of a NumPy array. It must be strongly monotone. In a
        game it lists each player's marginal cost.
    variable : cvxpy.Variable
        One continuous vector.
    uncertain, certain, recourse : list
        As in `ScenarioProgram`.

    References
    ----------
    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import surefoot as sf
    >>> x, room = cp.Variable(2, name="x"), cp.Parameter(name="room")
    >>> game = sf.VariationalInequality(2 * x + x[::-1] - 9, x, [cp.sum(x) <= room])
    >>> found = game.solve({room: [5, 4, 7]})
    >>> found.value(x).round(6).tolist()
    [2.0, 2.0]
    """

    def __init__(
        self,
        operator: Any,
        variable: Any,
        uncertain: Iterable[Any],
        certain: Iterable[Any] = (),
        recourse: Iterable[Any] = (),
    ) -> None:
        if not isinstance(variable, cp.Variable) or variable.ndim > 1:
            raise InputError("The variable must be one cvxpy vector; stack the players' choices.")
        self._operator, self._variable = operator, variable
        nearest = ScenarioProgram(
            cp.Minimize(cp.sum_squares(variable)), uncertain, certain, recourse
        )
        self._statement = statement = nearest._statement
        known = {variable.id, *(each.id for each in statement.recourse)}
        for each in statement.leaves("variables"):
            if each.id not in known or each.attributes["integer"] or each.attributes["boolean"]:
                raise InputError(
                    f"{each.name()} must be continuous, and either the variable or for recourse."
                )

    def solve(
        self,
        data: Data,
        *,
        beta: float | None = None,
        confidence: float | None = None,
        start: Any = 0.0,
    ) -> Equilibrium:
        """Find the equilibrium, with an upper bound on its chance of violation.

        Newton's method ends with a projection that has the KKT conditions of the equilibrium,
        and so the same support sets.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.
        beta : float, default 1e-6
            The chance, over the draw of the scenarios, that the bounds are wrong.
        confidence : float, optional
            ``1 - beta``, in place of ``beta``.
        start : float or array, default 0
            The method begins at the feasible point nearest to it.

        Returns
        -------
        Equilibrium
        """
        beta, operator = resolve_beta(beta, confidence), self._function()
        nearest = self._project(
            data, np.eye(self._variable.size), np.zeros(self._variable.size) + start
        )
        x, error = np.ravel(nearest.value(self._variable)), math.inf
        scenarios = Scenarios(data, nearest._checker.model.fields)
        working = np.zeros(0, np.int64)
        for _ in range(_MOST_ROUNDS):
            local = Linearisation(operator, x)
            nearest = self._project(data, local.root, local.aim())
            reached = np.ravel(nearest.value(self._variable))
            before, error = error, local.length(reached - x) / (local.step * local.size() or 1.0)
            if error <= tol.SETTLED or before / 2 < error <= tol.GOOD_ENOUGH:
                return _certified(nearest, beta)
            feasible = np.isin(nearest.support, working).all()
            working = np.union1d(working, nearest.support)
            rows = scenarios.rows(working)
            goal = local.solve(partial(_projected, nearest, rows, local))
            x = damped(operator, x, local.value, goal) if feasible else goal
        raise SolverError("Newton's method did not reach the equilibrium. Give a nearer start.")

    def _project(self, data: Data, root: Floats, point: Floats) -> Decision:
        x, metric = cp.vec(self._variable, "C"), root.T @ root
        distance = cp.quad_form(x, metric, assume_PSD=True) - 2 * (metric @ point) @ x
        statement = self._statement
        constraints = (statement.uncertain, statement.certain, statement.recourse)
        projection = ScenarioProgram(cp.Minimize(distance / 2), *constraints)
        return projection.solve(data, walk_forward=False)

    def _function(self) -> Operator:
        variable, given = self._variable, self._operator
        if isinstance(given, cp.Expression):
            given = _evaluator(given, variable)
        if not callable(given):
            raise InputError("The operator must be a cvxpy expression or a function.")

        def operator(x: Floats) -> Floats:
            value = np.array(given(x.reshape(variable.shape).copy()), dtype=float).ravel()
            if value.size != x.size:
                raise InputError(f"The operator gives {value.size} numbers, not {x.size}.")
            return value

        return operator


def _evaluator(expression: Any, variable: Any) -> Callable[[Floats], Floats]:
    constants: Mapping[int, Any] = {each.id: each.value for each in expression.parameters()}
    others = [each for each in expression.variables() if each.id != variable.id]
    if others or any(value is None for value in constants.values()):
        raise InputError(
            "The operator may hold only the variable and constants, not scenario data."
        )
    places = np.arange(variable.size).reshape(variable.shape)
    tape = Tape(with_constants([expression], constants), {variable.id: places}, {}, False)
    return lambda x: tape.values(x.ravel(), np.zeros((1, 0)))


def _projected(nearest: Decision, rows: Floats, local: Linearisation, point: Floats) -> Floats:
    """Project `point` on `rows` alone, by tilting the compiled projection of `local.aim()`."""
    (problem, x), size = nearest._solution, len(point)
    subgradient = np.zeros(problem.size)
    subgradient[:size] = local.root.T @ (local.root @ (local.aim() - point))
    if (basis := problem.model.basis) is not None:
        subgradient = subgradient @ basis.matrix
    found = RestrictedProblem(problem, rows, Aggregate(x, subgradient)).solve()
    if not found.optimal:
        raise SolverError(f"A projection on the scenarios ended as {found.status.value}.")
    return problem.stated(found.x)[:size]


def _certified(nearest: Decision, beta: float) -> Equilibrium:
    assumed = ["The operator is strongly monotone everywhere, as it was at each point visited."]
    counts = nearest.complexity, nearest.scenarios
    risk = certificate(*counts, beta, assumptions=assumed, doubts=nearest.risk.doubts)
    return Equilibrium(**vars(replace(nearest, cost=math.nan, risk=risk, notes=())))
