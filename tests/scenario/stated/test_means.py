"""Expected costs and limits on shortfalls, against closed forms."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats

import surefoot as sf
from surefoot.scenario.stated.path import Path

size, run = cp.Variable(2, nonneg=True, name="size"), cp.Variable(2, nonneg=True, name="run")
load, x = cp.Parameter(name="load"), cp.Variable(name="x")
BUILD, FUEL = np.array([30.0, 10.0]), np.array([20.0, 70.0])
FUEL_COST = sf.expected(FUEL @ run)
LOADS = np.random.default_rng(0).uniform(size=3000)


def plan(uncertain=None, certain=()):
    objective = cp.Minimize(BUILD @ size + FUEL_COST)
    return sf.ScenarioProgram(
        objective, uncertain or [cp.sum(run) >= load], [run <= size, *certain], [run]
    )


def merit_order(sizes, loads):
    return np.column_stack([loads.clip(0, sizes[0]), (loads - sizes[0]).clip(0, sizes[1])])


def test_a_capacity_plan_follows_the_screening_curve():
    decision = plan().solve({load: LOADS}, risk=0.1, beta=0.01)
    sizes = decision.value(size)
    assert sizes[0] == pytest.approx(1 - 20 / 50, abs=0.04) and 0.9 < sizes.sum() < 0.94
    held = np.delete(LOADS, decision.designed)
    costs = merit_order(sizes, held) @ FUEL
    assert decision.value(FUEL_COST) == pytest.approx(costs.mean())
    assert decision.cost == pytest.approx(BUILD @ sizes + costs.mean())
    assert decision.cost_error == pytest.approx(stats.sem(costs))
    fresh = np.array([0.2, 0.8, 5.0])
    assert decision.value(run, {load: fresh}) == pytest.approx(merit_order(sizes, fresh), abs=1e-7)
    assert list(decision.values) == ["size"] and "violation itself costs" in " ".join(
        str(decision).split()
    )


def test_one_recourse_serves_the_stricter_group_first():
    named = {"served": [cp.sum(run) >= load], "clean": [run[1] <= 0.1]}
    decision = plan(named).solve({load: LOADS}, risk={"served": 0.05, "clean": 0.3}, beta=0.01)
    sizes = decision.value(size)
    assert 0.95 < sizes.sum() < 1 and 0.6 < sizes[0] < 0.7
    assert np.array_equal(decision.violates({load: LOADS}, "served"), sizes.sum() < LOADS)
    assert np.array_equal(decision.violates({load: LOADS}, "clean"), sizes[0] + 0.1 < LOADS)
    assert decision.value(run, {load: [0.94]})[0] == pytest.approx([sizes[0], 0.94 - sizes[0]])


@pytest.mark.parametrize(("options", "total"), [({}, 1), ({"rho": 120 / 3000}, 0.8)])
def test_without_a_risk_the_design_is_robust_or_relaxed(options, total):
    decision = plan().solve({load: LOADS}, **options)
    assert decision.value(size).sum() == pytest.approx(total, abs=0.03)
    failed = (np.delete(LOADS, decision.designed) > decision.value(size).sum()).sum()
    assert decision.risk.upper == pytest.approx(stats.beta.isf(1e-6, failed + 1, 1500 - failed))


def test_a_limit_on_a_mean_of_recourse():
    decision = plan(certain=[sf.expected(run[1]) <= 0.02]).solve({load: LOADS}, risk=0.1, beta=0.01)
    peak = merit_order(decision.value(size), np.linspace(0, 1, 10_001))[:, 1].mean()
    assert 0.015 < peak <= 0.02


def test_the_newsvendor_needs_no_constraint():
    profit = sf.expected(5 * cp.minimum(x, load)) - 2 * x
    decision = sf.ScenarioProgram(cp.Maximize(profit), []).solve({load: LOADS})
    assert decision.value(x) == pytest.approx(0.6, abs=0.03)
    assert decision.cost == pytest.approx(0.9, abs=3 * decision.cost_error)


@pytest.mark.parametrize("repeats", [4, pytest.param(200, marks=pytest.mark.long)])
def test_a_limit_on_the_shortfall_holds_out_of_sample(repeats):
    w, r = cp.Variable(8), cp.Parameter(8)
    program = sf.ScenarioProgram(cp.Maximize(cp.sum(w)), [sf.shortfall(r @ w, 0.9) <= 1])
    found = []
    for seed in range(repeats):
        decision = program.solve({r: np.random.default_rng(seed).normal(size=(800, 8))})
        spread = np.linalg.norm(decision.value(w))
        found.append(spread * stats.norm.pdf(stats.norm.isf(0.1)) / 0.1)
        assert stats.norm.sf(1 / spread) <= decision.risk.upper < 0.15
    assert (np.array(found) > 1).sum() <= stats.binom.isf(0.001, repeats, 0.05) and np.mean(
        found
    ) > 0.85
    print(f"{(np.array(found) > 1).mean():.1%} past the limit, at a mean of {np.mean(found):.3f}")


@pytest.mark.parametrize(
    ("objective", "certain", "message"),
    [
        (x + load, [], "put that term in expected"),
        (-sf.shortfall(x - load, 0.9), [], "minimise it"),
        (-sf.expected(cp.square(x - load)), [], "not convex"),
        (x, [sf.expected(x - load) == 0], "only by <= or >="),
        (x, [sf.expected(x * load) <= load], "holds scenario data"),
    ],
)
def test_misuse_is_named(objective, certain, message):
    with pytest.raises(sf.InputError, match=message):
        sf.ScenarioProgram(cp.Minimize(objective), [load <= x], certain).solve({load: LOADS})


def test_a_mean_is_neither_nested_nor_swept():
    with pytest.raises(sf.InputError, match="another mean"):
        sf.expected(load - sf.expected(load))
    with pytest.raises(sf.InputError, match="Solve with risk"):
        plan().sweep({load: LOADS})


def test_a_limit_that_holds_at_once_asks_for_no_safer_knot(monkeypatch):
    steps, knot = [], Path.knot
    monkeypatch.setattr(Path, "knot", lambda path, step: steps.append(step) or knot(path, step))
    stake, loss = cp.Variable(bounds=[0, 1]), cp.Parameter()
    program = sf.ScenarioProgram(cp.Maximize(stake), [sf.shortfall(stake * loss, 0.8) <= 9])
    assert program.solve({loss: np.random.default_rng(0).random(400)}).cost == 1
    assert max(steps) == 0
