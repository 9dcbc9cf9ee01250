import cvxpy as cp
import numpy as np
import pytest

from surefoot.solvers.guesses.hinges import guess_optimum


@pytest.mark.parametrize("curved", [0.0, 3.0])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_a_general_solver(seed, curved):
    generator = np.random.default_rng(seed)
    matrix, values = generator.normal(size=(80, 6)), generator.normal(size=80)
    cost, weights = generator.normal(size=6), generator.uniform(0.5, 2, 80)
    weights[:4], values[:4], equal = np.inf, values[:4] / 10, np.arange(80) == 0
    guess = guess_optimum(cost, curved * np.eye(6), matrix, values, weights, equal)
    x = cp.Variable(6)
    rows = matrix @ x + values
    objective = cost @ x + curved * cp.sum_squares(x) / 2 + weights[4:] @ cp.pos(rows[4:])
    cp.Problem(cp.Minimize(objective), [rows[0] == 0, rows[1:4] <= 0]).solve(cp.CLARABEL)
    assert guess.x == pytest.approx(x.value, abs=1e-3)
    assert list(guess.tight) == list(np.abs(rows.value) < 1e-5)
    assert list(guess.passed) == list(rows.value > 1e-5)


@np.errstate(all="ignore")
def test_an_unbounded_program_has_no_guess():
    matrix, values, weights = -np.ones((3, 1)), np.arange(1.0, 4), np.full(3, 0.2)
    equal = np.zeros(3, bool)
    assert guess_optimum(np.ones(1), np.zeros((1, 1)), matrix, values, weights, equal) is None
