"""Small robust programs by their tangents, beside the solvers and plain cvxpy."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

import surefoot as sf
from surefoot.scenario.driver import loop
from surefoot.scenario.support import tangents
from surefoot.solvers.guesses.projection import projected_optimum
from tests.scenario import problems


def assert_same(found, expected):
    assert list(found.support) == list(expected.support)
    assert found.objective == pytest.approx(expected.objective, rel=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_the_projection_reaches_a_linear_programs_vertex(seed):
    rng = np.random.default_rng(seed)
    matrix, cost, values = rng.normal(size=(60, 8)), rng.normal(size=8), -rng.uniform(1, 2, 60)
    equal = np.arange(60) < 2
    values[equal] /= 10
    x, multipliers = projected_optimum(cost, np.zeros((8, 8)), matrix, values, equal)
    sides = (matrix[~equal], -values[~equal], matrix[equal], -values[equal])
    expected = linprog(cost, *sides, bounds=(None, None))
    assert x == pytest.approx(expected.x, abs=1e-7)
    assert multipliers[~equal] == pytest.approx(-expected.ineqlin.marginals, abs=1e-2)


def test_the_projection_has_no_point_for_rows_that_conflict():
    rows = (np.array([[1.0], [-1.0]]), np.ones(2), np.zeros(2, bool))
    assert projected_optimum(np.ones(1), np.eye(1), *rows) is None


@pytest.mark.parametrize("make", [problems.portfolio, problems.quadratic, problems.ball])
@pytest.mark.parametrize("count", [60, 9_000])
def test_no_solver_is_needed_for_the_solvers_answer(make, count, monkeypatch, request):
    problem = make()
    rows = problem.sample(count, seed=5)
    with monkeypatch.context() as patch:
        patch.delattr(loop, "optimise")
        found = problem.solve(rows)
    request.getfixturevalue("by_solvers")
    assert_same(found, problem.solve(rows))


@pytest.mark.parametrize("make", [problems.portfolio, problems.quadratic, problems.ball])
@pytest.mark.parametrize(
    "fault",
    [
        lambda x, multipliers: (0.9 * x, multipliers),
        lambda x, multipliers: (x * np.nan, multipliers),
        lambda x, multipliers: (x, 0 * multipliers),
        lambda x, multipliers: (x, np.roll(multipliers, 1)),
    ],
)
def test_a_projection_that_errs_changes_no_answer(make, fault, monkeypatch):
    problem = make()
    expected = problem.solve(rows := problem.sample(40))

    def faulty(*arguments):
        return (found := projected_optimum(*arguments)) and fault(*found)

    monkeypatch.setattr(tangents, "projected_optimum", faulty)
    assert_same(problem.solve(rows), expected)


def test_each_step_of_a_controller_is_the_plain_solve():
    rng, horizon = np.random.default_rng(0), 8
    u, start, noise = cp.Variable(horizon), cp.Parameter(), cp.Parameter(horizon)
    states = start + cp.cumsum(u)
    cost, limits = cp.Minimize(cp.sum_squares(states) + cp.sum_squares(u)), [cp.abs(u) <= 0.6]
    program = sf.ScenarioProgram(cost, [states + cp.cumsum(noise) >= 0], limits)
    for start.value in (2.0, 1.0, 0.3, -0.1):
        rows = 0.1 * rng.normal(size=(50, horizon))
        found = program.solve({noise: rows})
        cp.Problem(cost, [*limits, states + rows.cumsum(axis=1).min(axis=0) >= 0]).solve("CLARABEL")
        assert found.value(u) == pytest.approx(u.value, abs=1e-5)


def test_limits_that_are_zero_but_for_rounding_leave_the_units_alone():
    angles = np.linspace(0, np.pi / 2, 30)
    target, shapes = np.cos(np.minimum(6 * angles, np.pi / 2)), np.cos(np.outer(angles, range(5)))
    x, error, gain = cp.Variable(5), cp.Variable(), cp.Parameter(5)
    missed = cp.abs(shapes @ cp.multiply(gain, x) - target)
    rows = np.random.default_rng(0).normal(1, 0.01, (50, 5))
    decision = sf.ScenarioProgram(cp.Minimize(error), [missed <= error]).solve({gain: rows})
    assert (decision.diagnostics.retries, decision.diagnostics.support_proof) == ((), "kkt")
