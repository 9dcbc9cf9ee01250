import json

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.core.charts import CostRisk
from surefoot.scenario.driver.loop import solve
from surefoot.scenario.errors import UnboundedError
from surefoot.scenario.program import ScenarioProgram
from surefoot.scenario.sweep import chain
from tests.scenario import problems

w, t, r = cp.Variable(4, nonneg=True, name="w"), cp.Variable(name="t"), cp.Parameter(4, name="r")
radius = cp.Parameter(name="radius", nonneg=True)
PORTFOLIO = ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1])
TETHERED = ScenarioProgram(
    cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1, cp.norm(w - np.eye(4)[0]) <= radius]
)


def returns(count, unit=1.0):
    return {r: unit * np.random.default_rng(0).normal(size=(count, 4))}


def words(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("count", [300, 20_000])
def test_each_point_is_the_single_solve_with_its_share_of_beta(count):
    data, prices = returns(count), [*(np.geomspace(300, 3.1, 11) / count), np.inf]
    sweep = PORTFOLIO.sweep(data, rho=prices, beta=1e-3)
    for point, rho in zip(sweep.points, prices, strict=True):
        alone = PORTFOLIO.solve(data, rho, beta=1e-3 / 12)
        assert point.value == rho
        assert point.decision.objective == pytest.approx(alone.objective, abs=1e-10)
        assert list(point.decision.support) == list(alone.support)
        assert point.decision.risk.upper == alone.risk.upper
    with sf.working(jobs=1):
        assert PORTFOLIO.sweep(data, rho=prices, beta=1e-3).to_dict() == sweep.to_dict()


@pytest.mark.parametrize("make", problems.SMOOTH)
def test_following_the_optimum_gives_what_single_solves_give(make, monkeypatch):
    problem, started = make(), []
    rows, prices = problem.sample(20_000, seed=3), problem.load / np.geomspace(2_000.3, 3.3, 8)
    monkeypatch.setattr(chain, "solve", lambda *a: started.append(a) or solve(*a))
    rules = problem.uncertain(problem.parameter, None), problem.certain
    sweep = ScenarioProgram(cp.Minimize(problem.cost), *rules).sweep(
        {problem.parameter: rows}, prices
    )
    assert len(started) <= 2
    for decision, rho in zip(sweep.decisions, prices, strict=True):
        alone = problem.solve(rows, rho)
        assert list(decision.support) == list(alone.support)
        assert decision.objective == pytest.approx(alone.objective, rel=1e-9)
        assert decision.violated == decision.violates({problem.parameter: rows}).sum()


def test_a_scenario_that_only_a_later_point_violates_is_found():
    """Rare crashes drive the weight to the second asset, whose worst day was the first's best."""
    shares, day = cp.Variable(2, nonneg=True), cp.Parameter(2)
    program = ScenarioProgram(cp.Minimize(t), [-day @ shares <= t], [cp.sum(shares) == 1])
    days = np.random.default_rng(0).normal(size=(30_000, 2)) * [0.3, 1]
    days[::1_000, 0] -= 8
    days[77] = 5, -9
    data, prices = {day: days}, 1 / np.geomspace(1_500.3, 20.3, 12)
    for decision, rho in zip(program.sweep(data, prices).decisions, prices, strict=True):
        assert list(decision.support) == list(program.solve(data, rho).support)


def test_all_later_prices_are_checked_in_one_pass():
    class Counted:
        sizes, reads = (20_000,), 0

        def read(self, _):
            self.reads += 1
            return {"r": returns(20_000)[r]}

    one, many, prices = Counted(), Counted(), 1 / np.geomspace(1_000.3, 100.3, 20)
    PORTFOLIO.solve(one, prices[0])
    PORTFOLIO.sweep(many, prices)
    assert many.reads == one.reads + 1


@pytest.mark.parametrize(("count", "shortfall"), [(200, None), (10_000, None), (10_000, 0.913)])
def test_a_constant(count, shortfall):
    data, radii = returns(count), [0.5, 0.1, 2.0]
    sweep = TETHERED.sweep(data, shortfall=shortfall, over=(radius, radii))
    for decision, value in zip(sweep.decisions, radii, strict=True):
        alone = TETHERED.solve(data, shortfall=shortfall, constants={radius: value})
        assert decision.objective == pytest.approx(alone.objective, abs=1e-7)
        assert list(decision.support) == list(alone.support)
    assert radius.value is None


def test_an_unbounded_point_does_not_stop_the_others():
    sweep = PORTFOLIO.sweep(returns(100), rho=[0.001, 0.05])
    plain = json.loads(json.dumps(sweep.to_dict(), allow_nan=False))["sweep"]
    assert [(p["value"], p["status"]) for p in plain] == [(0.001, "unbounded"), (0.05, "optimal")]
    assert list(sweep.to_frame()["status"]) == ["unbounded", "optimal"]
    [chart] = [b for s in sweep.describe() for b in s.blocks if isinstance(b, CostRisk)]
    assert list(np.isnan(chart.costs)) == [True, False]
    with pytest.raises(UnboundedError):
        PORTFOLIO.sweep(returns(100), rho=[0.001, 0.002])


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_the_automatic_grid_runs_from_many_violations_to_none(unit):
    program = ScenarioProgram(cp.Minimize(unit * t), [-r @ w <= t], [cp.sum(w) == 1])
    sweep = program.sweep(returns(1_000))
    violated = [each.violated for each in sweep.decisions]
    assert violated == sorted(violated, reverse=True)
    assert (violated[0] > 150, violated[-1], len(violated)) == (True, 0, 12)
    # The scenarios chose the grid, so every rung that they might have chosen shares beta.
    assert sweep.decisions[0].risk.beta == pytest.approx(1e-6 / 480)


def test_automatic_levels_and_constants():
    levels = PORTFOLIO.sweep(returns(400), shortfall="auto")
    assert (levels.points[0].value, levels.decisions[-1].violated) == (0.5, 0)
    costs = [each.cost for each in TETHERED.sweep(returns(200), over=(radius, "auto")).decisions]
    ends = [TETHERED.solve(returns(200), constants={radius: each}).cost for each in (0, 100)]
    assert costs[0] - costs[-1] > 0.8 * (ends[0] - ends[1])


def test_the_cheapest_point_under_a_target():
    sweep = PORTFOLIO.sweep(returns(2_000), target=0.1)
    best = sweep.points[sweep.chosen].decision
    assert best.risk.upper <= 0.1 < sweep.points[sweep.chosen - 1].decision.risk.upper
    assert sweep.points[sweep.chosen].value / sweep.points[sweep.chosen - 1].value < 1.3
    assert best.cost == min(each.cost for each in sweep.decisions if each.risk.upper <= 0.1)
    assert best.risk.beta * best.risk.candidates == pytest.approx(1e-6)
    assert best.risk.beta == pytest.approx(0.5e-6 / 480)

    stated = PORTFOLIO.solve(returns(2_000), risk=0.1, beta=0.5e-6)
    assert sweep.cheapest() is sweep.stated and sweep.stated.cost == stated.cost < best.cost
    assert sweep.stated.risk.confidence == 1 - 1e-6 and "held out" in words(sweep)
    assert sweep.to_dict()["stated"]["cost"] == stated.cost


def test_listed_prices_alone_compete_for_a_target():
    sweep = PORTFOLIO.sweep(returns(2_000), rho=[0.005, 0.02, 1], target=0.1)
    assert sweep.stated is None and sweep.cheapest() is sweep.points[sweep.chosen].decision
    assert "cheapest whose chance of violation is certified to be at most 10%" in words(sweep)


def test_a_missed_target_says_how_many_scenarios_would_do():
    sweep = PORTFOLIO.sweep(returns(200), rho=[0.05, 2.0], target=0.02)
    needed, safest = sweep.scenarios_needed(), sweep.decisions[-1]
    assert (sweep.cheapest(), sweep.to_dict()["scenarios_needed"]) == (None, needed)
    bounds = [sf.risk_bounds(safest.complexity, n, 5e-7).upper for n in (needed - 1, needed)]
    assert bounds[0] > 0.02 >= bounds[1]
    assert "No point is certified" in words(sweep)
    assert "would not help" in words(PORTFOLIO.sweep(returns(200), rho=[0.02], target=0.02))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": 0.1}, "just one of"),
        ({"rho": [1], "shortfall": [0.9]}, "just one of"),
        ({"rho": [1], "shortfall": 0.9}, "not both"),
        ({"rho": []}, "list of numbers"),
        ({"rho": "all"}, "list of numbers"),
        ({"rho": [1, -1]}, "positive"),
        ({"rho": np.ones(1_001)}, "past the limit"),
        ({"over": (r, [1])}, "both as data and as a constant"),
        ({"over": (radius, [1])}, "no parameter"),
        ({"rho": [1], "target": 5}, "between 0 and 1"),
    ],
)
def test_bad_sweeps(options, message):
    with pytest.raises(sf.InputError, match=message):
        PORTFOLIO.sweep(returns(10), **options)


def test_the_automatic_grid_where_every_scenario_stays_violated():
    program = ScenarioProgram(cp.Minimize(cp.abs(t - 1)), [r[0] == t])
    sweep = program.sweep(returns(101))
    assert [point.status for point in sweep.points] == ["optimal"] * 12
    assert min(each.violated for each in sweep.decisions) == 100


@pytest.mark.parametrize(("offset", "values"), [(1e6, [0.5, 0.7, 1, 0.1]), (0, [1, 1e6, 1e-3])])
def test_a_constant_does_not_inherit_units_that_no_longer_suit(offset, values):
    x, d, data = cp.Variable(2), cp.Parameter(3), np.random.default_rng(7).normal(size=(30, 3))
    loss = cp.log_sum_exp(cp.multiply(d[:2], x)) + cp.norm1(x) / 9 + radius * d[2]
    program = ScenarioProgram(cp.Minimize(t - offset), [loss <= t - offset], [cp.abs(x) <= 1])
    sweep = program.sweep({d: data}, 0.4, over=(radius, values))
    for point, value in zip(sweep.points, values, strict=True):
        alone = program.solve({d: data}, 0.4, constants={radius: value})
        assert point.decision.objective == pytest.approx(alone.objective, rel=1e-6)
        assert point.decision.violated == alone.violated


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_the_automatic_grid_where_few_scenarios_are_violated_at_any_price(unit):
    program = ScenarioProgram(cp.Minimize(unit * cp.square(t - 1.3)), [r[0] <= t])
    violated = [each.violated for each in program.sweep(returns(2_000)).decisions]
    assert violated[0] > 120 and violated[-1] <= 10 and len(set(violated)) >= 8


def test_the_automatic_grid_where_no_scenario_is_violated():
    sweep = ScenarioProgram(cp.Minimize(cp.square(t - 9)), [r[0] <= t]).sweep(returns(400))
    assert all(1e-4 < p.value < 10 and p.decision.complexity == 0 for p in sweep.points)
