"""The batched evaluator against cvxpy's own values, and its slopes against differences."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

from surefoot.scenario.canon.tapes.applied import Applied
from surefoot.scenario.canon.tapes.tape import Tape

x, X = cp.Variable(3), cp.Variable((2, 3))
a, A, s = cp.Parameter(3), cp.Parameter((3, 3)), cp.Parameter()
M = np.arange(6.0).reshape(2, 3) - 2
WIDE = sparse.random_array((20_000, 3), density=0.01, random_state=0, format="csr")

SLOPED = [
    *(-a @ x, x @ a, A @ x, x @ A, X @ A, A @ X.T, M @ (x - a), (A @ X.T) @ M, X @ (A @ a)),
    *(cp.sum(WIDE @ (x + a)), cp.sum((x + a) @ WIDE.T), sparse.eye_array(3) @ x + a),
    *(cp.multiply(a, x), x / a, s * X, X + a, (X + a)[1, ::-1], (X + a)[[0, 1, 1], [2, 0, 0]]),
    *(
        cp.reshape(X + a, (3, 2), order="F"),
        cp.hstack([x, a, s]),
        cp.vstack([X, a]),
        cp.diff(x + a),
    ),
    *(cp.diag(x + a), cp.diag(A + cp.diag(x)), cp.upper_tri(A @ cp.diag(x)), cp.cumsum(X + a, 1)),
    *(cp.trace(X.T @ M + A), cp.kron(M, X + a), cp.convolve(M[0], x + a), cp.sum(X + a, axis=0)),
    *(cp.abs(x - a), cp.pos(x - a), cp.maximum(X, a, 1), cp.minimum(x, a), cp.huber(x - a, 0.2)),
    *(cp.square(x - a), cp.sqrt(x + a), cp.inv_pos(x + a), cp.exp(x - a), cp.log(x + a)),
    *(cp.log1p(x + a), cp.entr(x + a), cp.logistic(x - a), cp.xexp(x + a), cp.kl_div(x + a, x)),
    *(cp.rel_entr(x, x + a), cp.max(X + a, axis=1), cp.min(X + a), cp.sum_largest(X + a, 2.5)),
    *(cp.norm(x - a, p) for p in (1, 2, 3, "inf")),
    *(cp.norm(X - a, 2, axis=0), cp.norm(X - a, "fro"), cp.sum_squares(X - a), cp.sigma_max(X + a)),
    *(
        cp.log_sum_exp(X + a, axis=1),
        cp.quad_form(x - a, M.T @ M),
        cp.lambda_max(A + A.T + cp.diag(x)),
    ),
    *(
        cp.power(cp.minimum(a, 1), 3) @ x,
        Applied(np.sin, a) @ x,
        cp.geo_mean(a) * x,
        cp.cumprod(a) @ x,
        cp.cumprod(A, axis=1) @ x,
        cp.cummax(A) @ x,
    ),
]
UNSLOPED = [cp.geo_mean(x + a), cp.normNuc(X + a), cp.quad_over_lin(x - a, x[0])]


def places(leaves):
    starts = np.cumsum([0] + [each.size for each in leaves])
    return {
        e.id: at + np.arange(e.size).reshape(e.shape) for e, at in zip(leaves, starts, strict=False)
    }


def taped(expression, guarded=False):
    return Tape([expression], places([x, X]), places([a, A, s]), guarded)


POINT = np.random.default_rng(0).uniform(0.5, 1.5, 9)
ROWS = np.random.default_rng(1).uniform(0.5, 1.5, (4, 13))


@pytest.mark.parametrize("expression", SLOPED + UNSLOPED, ids=range(len(SLOPED + UNSLOPED)))
def test_values_are_those_of_cvxpy(expression):
    x.value, X.value = POINT[:3], POINT[3:].reshape(2, 3)
    for row, found in zip(ROWS, taped(expression, True).values(POINT, ROWS), strict=True):
        a.value, A.value, s.value = row[:3], row[3:12].reshape(3, 3), row[12]
        assert found == pytest.approx(np.ravel(expression.value), rel=1e-12)


@pytest.mark.parametrize("expression", SLOPED, ids=range(len(SLOPED)))
def test_slopes_are_the_differences_of_the_largest_entry(expression):
    tape = taped(expression)
    ends = [
        [tape.values(POINT + sign * step, ROWS).max(1) for step in 1e-6 * np.eye(9)]
        for sign in (1, -1)
    ]
    expected = (np.array(ends[0]) - np.array(ends[1])).T / 2e-6
    assert tape.subgradients(POINT, ROWS) == pytest.approx(expected, abs=1e-6, rel=1e-6)
    weights = np.array([1, 0.5, 0, 2])
    assert tape.total_subgradient(POINT, ROWS, weights) == pytest.approx(
        weights @ expected, abs=1e-5, rel=1e-6
    )


def test_an_atom_without_slopes_says_so():
    assert not any(taped(each).differentiable for each in UNSLOPED)


@pytest.mark.parametrize("atom", [cp.inv_pos, lambda e: cp.power(e, 3), lambda e: -cp.log(e)])
def test_a_point_outside_the_domain_is_a_violation(atom):
    found = taped(atom(x[0] - s), guarded=True).values(POINT, ROWS)[:, 0]
    assert list(found == np.inf) == list(ROWS[:, 12] > POINT[0])
    assert 0 < np.isinf(found).sum() < len(ROWS)
