"""A program that is solved again with other constants answers as a fresh one does."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import surefoot as sf

ROWS = np.random.default_rng(0).normal(size=(5, 40, 3))
PLAIN = [1.5, 2.0, 0.5, 0.5]
SIGNED = [1.5, 2.0, 0.0, -1.0, 3.0]
VECTORS = [np.random.default_rng(seed).normal(size=3) for seed in range(4)]
MATRICES = [np.eye(3) + np.outer(each, each) / 9 for each in VECTORS]
MATRICES[2] = np.eye(3)


def covering(x, d):
    return [d <= x]


def cost_of(cost, certain=lambda x, c: []):
    return lambda x, d, c: (cost(x, c), covering(x, d), certain(x, c))


def rows_of(rows):
    return lambda x, d, c: (cp.sum_squares(x - 1), rows(x, d, c), [])


def with_recourse(x, d, c):
    y = cp.Variable(3, name="y")
    return cp.sum(x), [d <= x + y], [cp.abs(y) <= c, cp.sum(y) == 0], [y]


def bounded(x, d, c):
    z = cp.Variable(name="z", bounds=[0, c])
    return cp.sum(x), [d <= x + z]


def whole(x, d, c):
    z = cp.Variable(name="z", integer=True)
    return cp.sum(x) + c * z, [d <= x + z], [z >= 0, x >= 0]


WIDE = sparse.eye_array(15_000, 3, format="csr")
CASES = {
    "target": (cost_of(lambda x, c: cp.sum_squares(x - 3 * c) + cp.sum_squares(c)), VECTORS),
    "weight": (cost_of(lambda x, c: c * cp.sum_squares(x) - 9 * cp.sum(x)), PLAIN),
    "divisor": (cost_of(lambda x, c: cp.quad_over_lin(x, c) - 9 * cp.sum(x)), PLAIN),
    "exponent": (cost_of(lambda x, c: cp.sum(cp.power(x, c))), [2.0, 4.0, 3.0]),
    "matrix": (cost_of(lambda x, c: cp.sum_squares(c @ x - 4)), MATRICES),
    "quadratic form": (cost_of(lambda x, c: cp.quad_form(x - 3, c)), MATRICES),
    "kink": (cost_of(lambda x, c: cp.sum(cp.maximum(x, 2 * c))), PLAIN),
    "limit": (cost_of(lambda x, c: cp.norm1(x - 9), lambda x, c: [x <= 4 * c]), [1, 2, np.inf, 1]),
    "complex": (cost_of(lambda x, c: cp.sum(cp.abs(x - 4 + 1j * c))), PLAIN),
    "shift": (rows_of(lambda x, d, c: [d + c <= x]), VECTORS),
    "gain": (rows_of(lambda x, d, c: [c * (d @ x) <= 1]), SIGNED),
    "gain on a norm": (rows_of(lambda x, d, c: [c * cp.norm(x - d) <= 7]), PLAIN),
    "quotient": (rows_of(lambda x, d, c: [cp.norm(x / c - d) <= 4]), PLAIN),
    "curved constant": (rows_of(lambda x, d, c: [cp.abs(x - d) <= 4 + cp.log(c)]), PLAIN),
    "sparse": (rows_of(lambda x, d, c: [cp.sum(cp.multiply(WIDE, c) @ x) <= d[0]]), PLAIN),
    "offset": (rows_of(lambda x, d, c: [(1e6 + d[0]) * x[0] + c * x[1] >= d[1]]), PLAIN),
    "recourse": (with_recourse, PLAIN),
    "bound": (bounded, PLAIN),
    "integer": (whole, [1.5, 2.5, 3.5]),
}


def made(name):
    model, values = CASES[name]
    x, d = cp.Variable(3, name="x"), cp.Parameter(3, name="d")
    shape = np.shape(values[0])
    attributes = {"PSD": True} if name == "quadratic form" else {}
    cost, *rest = model(x, d, cp.Parameter(shape, name="c", **attributes))
    return sf.ScenarioProgram(cp.Minimize(cost), *rest)


def assert_same(found, expected):
    assert found.objective == pytest.approx(expected.objective, rel=1e-7)
    assert found.value("x") == pytest.approx(expected.value("x"), rel=1e-5, abs=1e-5)
    assert found.support.tolist() == expected.support.tolist()


@pytest.mark.parametrize("name", CASES)
def test_each_solve_is_that_of_a_fresh_program(name):
    program, earlier = made(name), []
    for rows, value in zip(ROWS, CASES[name][1], strict=False):
        given = {"data": {"d": rows}, "constants": {"c": value}}
        earlier.append((program.solve(**given), made(name).solve(**given)))
    for found, expected in earlier:
        assert_same(found, expected)
        assert np.array_equal(found.violations({"d": ROWS[4]}), expected.violations({"d": ROWS[4]}))


def test_a_weight_that_turns_negative_is_refused_and_nothing_is_lost():
    program = made("weight")
    first, _ = (program.solve({"d": ROWS[0]}, constants={"c": c}) for c in (1, 2))
    with pytest.raises(sf.InputError, match="not convex"):
        program.solve({"d": ROWS[0]}, constants={"c": -1})
    assert_same(program.solve({"d": ROWS[0]}, constants={"c": 1}), first)


@pytest.mark.parametrize("name", ["target", "weight", "matrix", "recourse", "curved constant"])
def test_later_solves_compile_nothing(name, monkeypatch):
    program, values = made(name), CASES[name][1]
    for value in values[:2]:
        program.solve({"d": ROWS[0]}, constants={"c": value})
    monkeypatch.delattr(cp.Problem, "get_problem_data")
    found = program.solve({"d": ROWS[1]}, constants={"c": values[3]})
    monkeypatch.undo()
    assert_same(found, made(name).solve({"d": ROWS[1]}, constants={"c": values[3]}))


def test_a_constant_can_become_data():
    program = made("shift")
    program.solve({"d": ROWS[0]}, constants={"c": VECTORS[0]})
    both = {"d": ROWS[0], "c": ROWS[1]}
    assert_same(program.solve(both), made("shift").solve(both))


def test_a_used_program_and_its_decision_pickle():
    program = made("target")
    decisions = [program.solve({"d": ROWS[0]}, constants={"c": each}) for each in VECTORS]
    program, last = pickle.loads(pickle.dumps((program, decisions[-1])))
    assert_same(last, decisions[-1])
    assert_same(program.solve({"d": ROWS[0]}, constants={"c": VECTORS[0]}), decisions[0])
