import json

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.stats import norm

from surefoot import ContradictionError, InputError
from surefoot.scenario.program import ScenarioProgram
from surefoot.scenario.simulation import simulate
from surefoot.scenario.variational import VariationalInequality


def game(size, twist, seed=0):
    rng = np.random.default_rng(seed)
    square, skew = rng.normal(size=(2, size, size))
    matrix = square @ square.T / size + 0.3 * np.eye(size) + twist * (skew - skew.T)
    return matrix, -(5 + 5 * twist) * rng.random(size) - 2, rng.normal(0.3, 1, (400, size))


def assert_equilibrium(x, pull, normals, slack):
    """The operator's pull is balanced by the normals of the constraints that bind."""
    assert slack.min() > -1e-6
    assert nnls(normals[slack < 1e-5].T, -pull)[1] < 1e-5 * np.linalg.norm(pull)


@pytest.mark.parametrize(("size", "twist"), [(2, 0.5), (5, 1), (5, 30), (20, 2), (50, 0.1)])
def test_affine_operators(size, twist):
    matrix, offset, rows = game(size, twist)
    x, a = cp.Variable(size, name="x"), cp.Parameter(size)
    problem = VariationalInequality(matrix @ x + offset, x, [a @ x <= 1])
    found = problem.solve({a: rows})
    point = found.value(x)
    assert_equilibrium(point, matrix @ point + offset, rows, 1 - rows @ point)
    assert found.support.tolist() == np.flatnonzero(rows @ point > 1 - 1e-6).tolist()
    assert problem.solve({a: rows[found.support][::-1]}).value(x) == pytest.approx(point, abs=1e-6)
    assert found.risk.lower is None
    assert "cost" not in json.loads(json.dumps(found.to_dict(), allow_nan=False))


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_a_curved_operator_on_balls_in_any_units(unit):
    matrix, offset, rows = game(3, 1)

    def operator(x):
        return matrix @ x / unit + (x / unit) ** 3 + np.exp(x / unit) + 10 * offset

    x, centre = cp.Variable(3), cp.Parameter(3)
    problem = VariationalInequality(operator, x, [cp.norm(x - centre) <= 5 * unit])
    point = problem.solve({centre: rows * unit}).value(x)
    away = point / unit - rows
    assert_equilibrium(point, operator(point), away, 5 - np.linalg.norm(away, axis=1))


def test_a_gradient_gives_the_optimum_of_its_cost():
    matrix, offset, rows = game(4, 0)
    x, a = cp.Variable(4, nonneg=True), cp.Parameter(4)
    cost = cp.Minimize(cp.quad_form(x, matrix) / 2 + offset @ x)
    optimum = ScenarioProgram(cost, [a @ x <= 1]).solve({a: rows})
    found = VariationalInequality(matrix @ x + offset, x, [a @ x <= 1]).solve({a: rows})
    assert found.value(x) == pytest.approx(optimum.value(x), abs=1e-7)
    assert found.support.tolist() == optimum.support.tolist()


def test_an_equilibrium_that_no_scenario_touches():
    x, cap = cp.Variable(), cp.Parameter()
    found = VariationalInequality(2 * x - 6, x, [x <= cap]).solve({cap: np.arange(5.0, 9)})
    assert (found.value(x), found.complexity) == (pytest.approx(3), 0)


@pytest.mark.parametrize("matrix", [[[0, 1], [-1, 0]], [[1, 1], [1, 1]], [[1, 3], [0, 1]]])
def test_an_operator_that_is_not_strongly_monotone_is_refused(matrix):
    x, cap = cp.Variable(2), cp.Parameter(2)
    with pytest.raises(InputError, match="not strongly monotone"):
        VariationalInequality(np.array(matrix) @ x - 1, x, [x <= cap]).solve({cap: np.ones((5, 2))})


def test_bad_problems():
    x, cap = cp.Variable(2, nonneg=True), cp.Parameter(2)
    with pytest.raises(ContradictionError):
        VariationalInequality(x, x, [x <= cap]).solve({cap: -np.ones((5, 2))})
    with pytest.raises(InputError, match="not scenario data"):
        VariationalInequality(x - cap, x, [x <= cap]).solve({cap: np.ones((5, 2))})
    with pytest.raises(InputError, match="continuous"):
        VariationalInequality(x, x, [x <= cap + cp.Variable()])


def test_coverage():
    x, cap = cp.Variable(2), cp.Parameter(2)
    found = simulate(
        VariationalInequality(np.array([[2, 1], [-1, 2]]) @ x - 20, x, [x <= cap]),
        lambda rng, count: {cap: rng.normal(size=(count, 2))},
        scenarios=30,
        repeats=40,
        true_risk=lambda result: 1 - norm.sf(result.value(x)).prod(),
        holdout=False,
        beta=0.9,
    )
    assert found.misses <= 0.45 * 40
    assert found.risk.mean() == pytest.approx(found.complexity.mean() / 31, rel=0.3)
