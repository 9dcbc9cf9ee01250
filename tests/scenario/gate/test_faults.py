"""A solver that errs never gets a false answer through, on any route."""

import logging
from dataclasses import replace
from functools import cache
from itertools import count

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.solvers import program
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.outcome import Outcome, Status
from surefoot.solvers.problem import ConeData
from surefoot.solvers.two_stage.batch import Batch
from tests.scenario import problems

pytestmark = pytest.mark.usefixtures("by_solvers")
FAULTS = {
    "small point": lambda found: replace(found, x=0.9 * found.x),
    "large point": lambda found: replace(found, x=found.x + 0.01),
    "undefined point": lambda found: replace(found, x=found.x * np.nan),
    "no duals": lambda found: replace(found, row_duals=0 * found.row_duals),
    "shuffled duals": lambda found: replace(found, row_duals=np.roll(found.row_duals, 1)),
    "infeasible": lambda _: Outcome.without_solution(Status.INFEASIBLE),
    "unbounded": lambda found: Outcome.without_solution(Status.UNBOUNDED, found.x),
    "time limit": lambda _: Outcome.without_solution(Status.TIME_LIMIT),
}


def solving(make, relaxed=False, size=30):
    def route():
        problem = make()
        return [
            problem.solve(problem.sample(size), problem.load / (size / 7.3) if relaxed else None)
        ]

    return route


def sweep():
    w, t, r = cp.Variable(3, nonneg=True, name="w"), cp.Variable(name="t"), cp.Parameter(3)
    portfolio = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1])
    found = portfolio.sweep({r: np.random.default_rng(0).normal(size=(60, 3))}, [0.11, 0.23])
    assert {point.status for point in found.points} <= {"optimal", "failed"}
    return [point.decision for point in found.points]


def equilibrium():
    x, d = cp.Variable(2, name="x"), cp.Parameter(2)
    game = sf.VariationalInequality(np.array([[2, 1], [0, 2]]) @ x - 9, x, [d @ x <= 1])
    return [game.solve({d: np.random.default_rng(0).uniform(0.5, 1.5, (30, 2))})]


ROUTES = {
    "linear": solving(problems.portfolio),
    "folded": solving(problems.portfolio, True, 900),
    "tied": solving(problems.tied, True),
    "quadratic": solving(problems.quadratic),
    "cone": solving(problems.tied_cone, True),
    "matrix": solving(problems.matrix_inequality),
    "integer": solving(problems.knapsack, size=8),
    "recourse": solving(problems.recourse, True),
    "cone recourse": solving(problems.conic_recourse),
    "sweep": sweep,
    "equilibrium": equilibrium,
}


@cache
def truth(route):
    return ROUTES[route]()


def inject(monkeypatch, fault, when):
    """Into both back ends, at each call that `when` picks. Returns the calls that it changed."""
    calls, changed = count(), []

    def faulty(solve):
        def wrapped(*arguments):
            found = solve(*arguments)
            if found.status is Status.OPTIMAL and when(call := next(calls)):
                changed.append(call)
                return FAULTS[fault](found)
            return found

        return wrapped

    monkeypatch.setattr(LinearProgram, "solve", faulty(LinearProgram.solve))
    monkeypatch.setattr(program, "solve_conic", faulty(program.solve_conic))
    return changed


def inject_past_the_batch_checks(monkeypatch, fault):
    """The second stage has a third back end, whose checks are compiled into it."""
    solve = Batch.vertices

    def wrapped(*arguments):
        found = solve(*arguments)
        wrong = FAULTS[fault](Outcome(Status.OPTIMAL, 0.0, found.points, found.duals, found.duals))
        return replace(found, points=wrong.x, duals=wrong.row_duals)

    monkeypatch.setattr(Batch, "vertices", wrapped)


def assert_right_or_refused(route, expected):
    try:
        decisions = ROUTES[route]()
    except sf.SolverError:
        return
    for found, right in zip(decisions, expected, strict=True):
        if found is not None:
            for name, value in right.values.items():
                assert found.value(name) == pytest.approx(value, abs=2e-3)
            assert found.violated == right.violated
            assert found.complexity >= right.complexity
            assert found.risk.lower is None or found.complexity == right.complexity


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("route", ROUTES)
def test_a_back_end_that_always_errs(route, fault, monkeypatch):
    expected, changed = truth(route), inject(monkeypatch, fault, lambda _: True)
    assert_right_or_refused(route, expected)
    assert changed


@pytest.mark.parametrize("fault", ["small point", "shuffled duals", "infeasible", "unbounded"])
@pytest.mark.parametrize("route", ROUTES)
def test_a_back_end_that_errs_from_some_call_on(route, fault, monkeypatch):
    expected = truth(route)
    for when in (lambda call: call == 1, lambda call: call == 3, lambda call: call >= 2):
        with monkeypatch.context() as patch:
            inject(patch, fault, when)
            assert_right_or_refused(route, expected)


@pytest.mark.parametrize("fault", ["small point", "large point", "shuffled duals"])
@pytest.mark.parametrize("route", ROUTES)
def test_the_gate_stands_without_the_solvers_own_checks(route, fault, monkeypatch):
    expected = truth(route)
    monkeypatch.setattr(ConeData, "is_optimal", lambda *_: True)
    monkeypatch.setattr(ConeData, "admits", lambda *_: True)
    inject(monkeypatch, fault, lambda _: True)
    inject_past_the_batch_checks(monkeypatch, fault)
    assert_right_or_refused(route, expected)


def test_a_passing_fault_is_retried_and_logged(monkeypatch, caplog):
    (expected,) = truth("linear")
    inject(monkeypatch, "small point", lambda call: call == 0)
    with caplog.at_level(logging.INFO, "surefoot.scenario"):
        (found,) = ROUTES["linear"]()
    assert (found.cost, list(found.support)) == (
        pytest.approx(expected.cost),
        list(expected.support),
    )
    assert not expected.diagnostics.retries
    assert found.diagnostics.retries[0] in caplog.text
    assert "was set aside" in repr(found.diagnostics)
