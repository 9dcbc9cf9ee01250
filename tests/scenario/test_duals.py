"""Multipliers, against cvxpy's on the program written out for every scenario."""

import pickle

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf

RANDOM = np.random.default_rng(0)
DATA = RANDOM.uniform(1, 2, size=(150, 2, 3))
COSTS = RANDOM.uniform(1, 2, size=(2, 3))
SHAPES = {
    "linear": lambda x, d: cp.multiply(d, x) >= 1,
    "norm": lambda x, d: cp.norm(x - d, axis=0) <= 0.9,
    "abs": lambda x, d: cp.abs(x - d) <= 0.8,
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rho", [None, 0.3, 0.06])
@pytest.mark.parametrize("shape", SHAPES)
def test_duals_equal_those_of_the_extensive_form(shape, rho, sign):
    x, d = cp.Variable((2, 3), name="x"), cp.Parameter((2, 3))
    cost = cp.sum(cp.multiply(COSTS, x)) + (shape == "abs") * 0.1 * cp.sum_squares(x)
    certain = [x[0, 0] - x[1, 2] == 0.05, x >= np.array([[0, 1.3, 0], [0, 0, 0]])]
    objective = cp.Minimize(cost) if sign == 1 else cp.Maximize(-cost)
    uncertain = SHAPES[shape](x, d)
    decision = sf.ScenarioProgram(objective, [uncertain], certain).solve({d: DATA}, rho)

    slack = cp.Variable(len(DATA), nonneg=True) if rho else np.zeros(len(DATA))
    copies = [SHAPES[shape](x, row).expr <= slack[at] for at, row in enumerate(DATA)]
    cp.Problem(cp.Minimize(cost + (rho or 0) * cp.sum(slack)), certain + copies).solve(cp.CLARABEL)
    decision = pickle.loads(pickle.dumps(decision))
    for each in certain:
        assert decision.dual(each) == pytest.approx(each.dual_value, abs=2e-3)
    assert decision.dual(uncertain) == pytest.approx(sum(c.dual_value for c in copies), abs=2e-3)


def test_a_constraint_on_recourse_is_priced_in_all_scenarios_at_once():
    size, run, load = cp.Variable(), cp.Variable(), cp.Parameter()
    balance, limit = run == load, 2 * run <= size
    program = sf.ScenarioProgram(cp.Minimize(3 * size), [balance], [limit], [run])
    decision = program.solve({load: [1.0, 4.0, 2.0]})
    assert (decision.dual(limit), decision.dual(balance)) == pytest.approx((3, -6))


@pytest.mark.parametrize("draw", ["normal", "lognormal"])
def test_nodal_prices_at_a_stated_risk_are_the_slopes_of_the_cost(draw):
    power, flow, error = cp.Variable(2, nonneg=True), cp.Variable(), cp.Parameter()
    load = cp.Parameter(2, value=np.array([20.0, 90.0]))
    nodes, line = power + cp.hstack([-flow, flow]) == load, flow + error <= 50
    program = sf.ScenarioProgram(cp.Minimize(np.array([10, 35]) @ power), [line], [nodes])
    data = {error: getattr(np.random.default_rng(1), draw)(size=3000)}
    decision = program.solve(data, risk=0.05)
    more = program.solve(data, risk=0.05, constants={load: [20.0, 91.0]})
    assert decision.dual(nodes) == pytest.approx([-10, -35]) and decision.dual(
        line
    ) == pytest.approx(25)
    assert more.cost - decision.cost == pytest.approx(35, rel=1e-3)


def test_a_limit_that_binds_through_its_chance_has_that_dual():
    stake, loss = cp.Variable(nonneg=True), cp.Parameter()
    limit = sf.shortfall(stake * loss, 0.5) <= 1
    program = sf.ScenarioProgram(cp.Maximize(stake), [limit])
    decision = program.solve({loss: np.random.default_rng(0).normal(size=1000)}, risk=0.05)
    assert decision.dual(limit) == pytest.approx(decision.cost, rel=0.01)


def test_only_entrywise_constraints_of_the_program_have_duals():
    x, d = cp.Variable(2), cp.Parameter()
    cone = cp.SOC(x[0], x[1:])
    decision = sf.ScenarioProgram(cp.Minimize(x[0]), [d <= x[1]], [cone]).solve({d: [1, 2]})
    with pytest.raises(sf.InputError, match="has no dual"):
        decision.dual(cone)
    with pytest.raises(sf.InputError, match="no constraint of the program"):
        decision.dual(x >= 0)
