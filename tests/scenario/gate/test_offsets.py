"""An offset in constraints that no scenario changes excuses its rounding, and nothing more."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.scenario.support.search import SupportSearch
from tests.scenario import generator, problems

SIDE_RULES = {
    "floors": lambda v, _: [v >= np.array([5, 2, 1]), v[0] + v[1] >= 9.5],
    "plane": lambda v, _: [np.array([0.13, -0.13, 0.64]) @ v == 1.3, v <= 4, v >= -4],
    "ball": lambda v, _: [cp.norm(v - 1) <= 2],
    "chain": lambda v, h: [v[0] >= h + 2, v[1] >= v[0] + 1.5, v[2] == v[1] + 0.7],
}


def beside_a_ball(offset, name, uncertain=False):
    """The cost, and the side constraints' worst miss, where their variables lie at the offset."""
    centre, h, u, d = cp.Variable(2), cp.Variable(), cp.Variable(3), cp.Parameter(2)
    side, cost = SIDE_RULES[name](u - offset, h), h + np.array([1, 2, 0.5]) @ (u - offset)
    rules = [cp.sum_squares(d - centre) <= h, *side * uncertain]
    program = sf.ScenarioProgram(cp.Minimize(cost), rules, side * (not uncertain))
    decision = program.solve({d: np.random.default_rng(0).normal(size=(40, 2)).round()})
    u.value, h.value = decision.value(u), decision.value(h)
    return decision.cost, max(np.max(each.violation()) for each in side)


@pytest.mark.parametrize("name", SIDE_RULES)
@pytest.mark.parametrize(("offset", "uncertain"), [(1.7e9, False), (1.7e9, True), (1.7e12, False)])
def test_constraints_in_epoch_time_are_met_as_their_twins_are(name, offset, uncertain):
    cost, miss = beside_a_ball(offset, name, uncertain)
    assert cost == pytest.approx(beside_a_ball(0, name)[0], abs=1e-4 + 5e-15 * offset)
    assert miss <= 1e-6 + 5e-15 * offset


def test_limits_that_miss_by_their_rounding_are_not_called_infeasible():
    x, h, d, time = cp.Variable(), cp.Variable(), cp.Parameter(), 1.7e12 + 0.7
    certain = [x >= time + h, x - h <= np.nextafter(time, 0), h <= 100]
    program = sf.ScenarioProgram(cp.Minimize(h), [cp.square(d - x + time) <= h], certain)
    with pytest.raises(sf.SolverError, match="no more than their rounding"):
        program.solve({d: [1, 2, 3]})


def test_limits_in_epoch_time_that_do_contradict_are_called_so():
    x, d = cp.Variable(2, name="x"), cp.Parameter()
    certain = [x[0] >= 1.7e9 + 2, x[1] >= x[0] + 1, x[1] <= 1.7e9 + 2.5]
    with pytest.raises(sf.InfeasibleError, match="contradict"):
        sf.ScenarioProgram(cp.Minimize(x[1]), [d <= x[0]], certain).solve({d: [1.7e9, 1.7e9 + 1]})


@pytest.mark.parametrize(("loss", "cost"), [(cp.abs, 1.5), (cp.square, 2.25)])
@pytest.mark.parametrize("offset", [1.7e9, 1.7e12])
def test_scenarios_that_are_all_the_same(loss, cost, offset):
    c, h, d = cp.Variable(), cp.Variable(), cp.Parameter()
    program = sf.ScenarioProgram(cp.Minimize(h), [loss(d - c) <= h], [c >= offset + 3])
    decision = program.solve({d: np.full(9, offset + 1.5)})
    assert decision.cost == pytest.approx(cost, abs=1e-5)
    assert decision.violates({d: offset + np.array([2, 1])}).tolist() == [False, True]


@pytest.mark.parametrize("seed", [23154, 42978], ids=["a cone", "a linear row"])
def test_what_only_the_barrier_prices_does_not_hold_a_tie(seed):
    assert generator.judge(seed) == "right"


@pytest.mark.parametrize("seed", [48214, 50299, 51131], ids=["offset", "all tie", "nearly"])
def test_decisions_are_compared_beside_a_real_spread_and_not_in_the_solvers_units(seed):
    assert generator.judge(seed) == "right"


def test_a_decision_that_its_own_scenarios_do_not_give_is_refused(monkeypatch):
    same = SupportSearch._is_same
    monkeypatch.setattr(
        SupportSearch,
        "_is_same",
        lambda self, found, some: same(self, replace(found, x=-found.x), some),
    )
    problem = problems.tied()
    with pytest.raises(sf.SolverError, match="give another one"):
        problem.solve(problem.sample(30))


@pytest.mark.parametrize("offset", [0, 1.7e9, 1.7e12])
def test_whole_numbers_beside_epoch_times_are_the_best_ones(offset):
    k, u, d = cp.Variable(integer=True), cp.Variable(2), cp.Parameter()
    side = [u[0] >= offset + 2.5 * k, u[1] >= u[0] + 1.5, cp.sum(u) >= 2 * offset + 19]
    program = sf.ScenarioProgram(cp.Minimize(k + cp.sum(u - offset)), [d <= k], side)
    rows = np.random.default_rng(0).normal(size=30)
    best = min(19 + each + 0.23 * (rows - each).clip(0).sum() for each in range(-2, 4))
    assert program.solve({d: rows}, 0.23).objective == pytest.approx(best, abs=1e-3)


def test_a_recourse_row_without_data_is_met_in_epoch_time():
    (x, w, y, z), d, offset = (cp.Variable() for _ in range(4)), cp.Parameter(), 1.7e12
    hard = [y >= d, z >= offset + 5 + cp.square(w - offset - 7)]
    cost = cp.Minimize(x + 0.3 * (w - offset))
    program = sf.ScenarioProgram(cost, [y <= x, z <= w], hard, [y, z])
    decision = program.solve({d: np.random.default_rng(0).normal(size=30)}, 0.23)
    assert decision.value(w) - offset == pytest.approx(6, abs=2e-3)
