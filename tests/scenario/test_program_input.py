"""What users write, what they get back, and what they are told when it cannot work."""

import json

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.core.charts import ScenarioPoints
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.program import ScenarioProgram
from tests.scenario import problems

x, d, other = cp.Variable(name="x"), cp.Parameter(name="d"), cp.Parameter(name="other")
v, r = cp.Variable(2, name="v"), cp.Parameter(2, name="r")
ROWS = np.array([1.0, 4.0, 2.0, 3.0])
LOW = cp.Minimize(x)


def test_the_result_in_every_form():
    program = ScenarioProgram(cp.Maximize(10 - x), [d <= x])
    decision = program.solve({d: pd.Series(ROWS)}, rho=0.6, confidence=0.9)
    assert (decision.cost, decision.penalty, decision.objective) == pytest.approx((7, 0.6, 6.4))
    assert decision.value(x) == decision.value("x") == decision.value(2 * x) / 2 == 3
    assert list(decision.value(d - x, {d: ROWS})) == [-2, 1, -1, 0]
    assert x.value is None and d.value is None
    plain = json.loads(json.dumps(decision.to_dict(), allow_nan=False))
    assert (plain["decision"], plain["support"], plain["violated"]) == ({"x": 3}, [1, 3], 1)
    assert plain["risk"]["upper"] == sf.risk_bounds(2, 4, 0.1).upper
    assert decision.to_frame().loc["x", "value"] == 3
    assert "1 of the 4 scenarios" in " ".join(repr(decision).split())


@pytest.mark.parametrize("make", [problems.interval, problems.squared_ball, problems.portfolio])
def test_the_picture_marks_the_support_set(make):
    problem = make()
    decision = problem.solve(problem.sample(200), rho=0.13)
    [chart] = [b for s in decision.describe() for b in s.blocks if isinstance(b, ScenarioPoints)]
    assert list(np.flatnonzero(chart.support)) == list(decision.support)
    assert chart.violated.sum() == decision.violated


def test_validation_is_clopper_pearson():
    decision = ScenarioProgram(LOW, [d <= x]).solve({d: ROWS})
    checked = decision.validate({d: [0, 4, 5, 6, 1]}, beta=0.05)
    assert (checked.violated, checked.scenarios) == (2, 5)
    assert checked.upper == sf.bounds.validation(2, 5, 0.05).upper


def test_constants_come_from_their_value_or_the_call():
    gap = cp.Parameter(name="gap", value=1.0, nonneg=True)
    program = ScenarioProgram(LOW, [cp.huber(d, gap) + gap <= x])
    assert program.solve({"d": ROWS}).cost == pytest.approx(8)
    assert program.solve({d: ROWS}, constants={gap: 2}).cost == pytest.approx(14)


def test_the_sign_of_the_data_can_make_a_constraint_convex():
    program = ScenarioProgram(cp.Maximize(x), [d * cp.square(x) <= 1, x / d <= 1])
    assert program.solve({d: ROWS}).cost == pytest.approx(0.5)
    with pytest.raises(sf.InputError, match="not convex in every scenario"):
        program.solve({d: -ROWS})


def test_a_covariance_in_each_scenario():
    spread = cp.Parameter((2, 2), PSD=True)
    roots = np.random.default_rng(0).normal(size=(30, 2, 2))
    rows = roots @ roots.swapaxes(1, 2)
    program = ScenarioProgram(LOW, [cp.quad_form(v, spread) <= x], [cp.sum(v) == 1])
    full = cp.Problem(LOW, [cp.sum(v) == 1, *(cp.quad_form(v, each) <= x for each in rows)])
    assert program.solve({spread: rows}).cost == pytest.approx(full.solve(cp.CLARABEL), rel=1e-6)
    x.value = v.value = None
    with pytest.raises(sf.InputError, match="declared PSD, but is not in scenario 0"):
        program.solve({spread: -rows})


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, [[-1, 2], [3, 4]]),
        ({"nonneg": True}, [[0, 2], [3, 4]]),
        ({"bounds": [2.5, 9]}, [[2.5, 2.5], [3, 4]]),
        ({"symmetric": True}, [[-1, 3], [3, 4]]),
        ({"PSD": True}, [[2.25, 3], [3, 4]]),
        ({"integer": True}, [[-1, 2], [3, 4]]),
    ],
)
def test_attributes_of_variables(attributes, expected):
    matrix, floor = cp.Variable((2, 2), **attributes), cp.Parameter((2, 2))
    program = ScenarioProgram(cp.Minimize(cp.sum(matrix)), [floor <= matrix])
    decision = program.solve({floor: [[[-1, 2], [0, 4]], [[-2, 0], [3, 1]]]})
    assert decision.value(matrix) == pytest.approx(np.array(expected), abs=1e-6)


def test_cone_constraints_as_cvxpy_writes_them():
    rows = np.array([[0.0, 0.0], [6.0, 8.0]])
    assert ScenarioProgram(LOW, [cp.SOC(x, v - r)]).solve({r: rows}).cost == pytest.approx(5)
    exponential = ScenarioProgram(LOW, [cp.ExpCone(d, cp.Constant(1.0), x)])
    assert exponential.solve({d: ROWS}).cost == pytest.approx(np.exp(4), rel=1e-6)


def test_an_infeasible_program_names_the_scenarios():
    rows = np.random.default_rng(0).random(20_000)
    rows[[77, 15_001]] = -0.6, 1.6
    program = ScenarioProgram(LOW, [cp.abs(x - d) <= 1])
    with pytest.raises(InfeasibleError, match=r"77 and 15001.*rho") as caught:
        program.solve({d: rows})
    assert (caught.value.scenarios, caught.value.exit_status) == ((77, 15_001), 3)
    assert program.solve({d: rows}, rho=2).violated == 1
    with pytest.raises(InfeasibleError, match="whatever the scenarios"):
        ScenarioProgram(LOW, [d <= x], [x <= 0, x >= 1]).solve({d: ROWS})
    with pytest.raises(InfeasibleError, match="scenario 1 "):
        ScenarioProgram(LOW, [cp.norm(v) + d <= 3.5], [x >= 0]).solve({d: ROWS})


@pytest.mark.parametrize("count", [4, 20_000])
def test_an_unbounded_program_names_the_variable(count):
    rows = np.random.default_rng(0).random(count)
    for rule in (d <= x, cp.square(d - x) <= 4):
        with pytest.raises(UnboundedError, match="along v") as caught:
            ScenarioProgram(cp.Minimize(x + v[0]), [rule]).solve({d: rows})
        assert (caught.value.variables, caught.value.exit_status) == (("v",), 2)
    with pytest.raises(UnboundedError, match=r"along x.*raise rho"):
        ScenarioProgram(LOW, [d <= x]).solve({d: rows}, rho=0.9 / count)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({d: [1, np.nan]}, {}, "d has a missing .* in scenario 1"),
        ({d: np.ma.masked_equal([1.0, 2.0], 2)}, {}, "d has a missing .* in scenario 1"),
        ({d: ["a"]}, {}, "must be real numbers"),
        ({d: [1j]}, {}, "must be real numbers"),
        ({d: np.ones((3, 2))}, {}, r"shape \(3, 2\), but must be N"),
        ({d: []}, {}, "no scenarios"),
        ({d: ROWS, other: ROWS}, {}, "other .* no parameter of the program"),
        ({}, {}, "gives no parameter"),
        (ROWS, {}, "Give the scenarios as"),
        ({d: ROWS}, {"rho": 0}, "positive"),
        ({d: ROWS}, {"rho": np.nan}, "positive"),
        ({d: ROWS}, {"rho": 1, "shortfall": 0.9}, "not both"),
        ({d: ROWS}, {"shortfall": 95}, "write 0.95"),
        ({d: ROWS}, {"constants": {d: 1}}, "both as data and as a constant"),
    ],
)
def test_bad_data_and_options(data, options, message):
    with pytest.raises(sf.InputError, match=message):
        ScenarioProgram(LOW, [d <= x]).solve(data, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((x, [d <= x]), "cp.Minimize"),
        ((LOW, []), "no uncertain constraint"),
        ((LOW, [True]), "must list cvxpy constraints"),
        ((cp.Minimize(d * x), [d <= x]), "objective cannot hold"),
        ((LOW, [d <= x], [x >= 2 * d]), "voids the certificate"),
        ((cp.Minimize(-cp.abs(x)), [d <= x]), "not convex"),
        ((LOW, [d <= cp.square(x)]), "not convex"),
        ((LOW, [d + other <= x]), "other has neither"),
        ((LOW, [cp.log(d - 1.5) <= x]), "undefined or infinite in scenario 0"),
        ((LOW, [d + np.nan <= x]), "constant"),
        ((LOW, [d <= x], [], [v]), "in no constraint"),
        ((LOW, [d <= x + cp.Variable(name="x")]), "Two variables are called x"),
        ((LOW, [cp.square(d - cp.Variable(integer=True)) <= x]), "Integer variables need"),
        ((LOW, [d <= x + cp.sum(cp.Variable((200, 200)))]), "past the limit"),
    ],
)
def test_bad_programs(arguments, message):
    with pytest.raises(sf.InputError, match=message):
        ScenarioProgram(*arguments).solve({d: ROWS})
