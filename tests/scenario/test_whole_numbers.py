"""Integer programs beside an enumeration of all their points."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.scenario.support import growth

KINDS = {"boolean": (0, 1, 9), "bounded": (0, 3, 5), "open": (0, 5, 4), "signed": (-2, 2, 4)}


class Packing:
    """Gains are small whole numbers, so optima tie. Open variables are held by their sum alone."""

    def __init__(self, kind, seed):
        rng, (low, high, size) = np.random.default_rng(seed), KINDS[kind]
        self.gains, self.room = rng.integers(0, 3, size), rng.uniform(2.5, 4.5)
        self.rows, self.rho = rng.lognormal(0, 0.25, (90, size)), 0.4 if seed % 2 else None
        points = np.array(list(product(range(low, high + 1), repeat=size)))
        self.points = points[points.sum(axis=1) <= 5]
        self.x, weights = cp.Variable(size, integer=True), cp.Parameter(size, name="weights")
        certain = [self.x >= low, cp.sum(self.x) <= 5] + [self.x <= high] * (kind != "open")
        uncertain = [weights @ self.x <= self.room]
        program = sf.ScenarioProgram(cp.Maximize(self.gains @ self.x), uncertain, certain)
        self.decision = program.solve({weights: self.rows}, self.rho)

    def best(self, chosen):
        excess = (self.points @ self.rows[chosen].T - self.room).clip(0).sum(axis=1)
        costs = (self.rho or 1e12) * excess - self.points @ self.gains
        optima = self.points[costs < costs.min() + 1e-10].tolist()
        return min(optima, key=lambda point: [(abs(each), each) for each in point])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "seed", [2, 3, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 40))]
)
def test_the_decision_is_the_earliest_optimum_and_its_support_set_is_irreducible(kind, seed):
    case = Packing(kind, seed)
    found, support = list(case.decision.value(case.x)), np.array(case.decision.support, int)
    assert found == case.best(slice(None)) == case.best(support)
    satisfied = support[case.rows[support] @ found <= case.room]
    needless = [each for each in satisfied if case.best(support[support != each]) == found]
    assert len(needless) <= case.decision.diagnostics.doubtful
    if not case.decision.degenerate:
        assert all(case.best(np.arange(90) != each) != found for each in satisfied)


@pytest.mark.parametrize("allowance", [0, 300])
def test_a_search_that_runs_out_of_work_keeps_a_set_that_gives_the_decision(monkeypatch, allowance):
    monkeypatch.setattr(growth, "_ALLOWANCE", allowance)
    case = Packing("boolean", 2)
    support = np.array(case.decision.support)
    assert list(case.decision.value(case.x)) == case.best(support)
    assert case.decision.diagnostics.doubtful and case.decision.degenerate


def sites(seed, scaled):
    """Twelve demands, met by sites that must be opened. The data may also scale their yields."""
    rng = np.random.default_rng(seed)
    reach, prices = rng.random((12, 6)) ** 2 + 0.05, rng.uniform(1, 3, (2, 6))
    opened, made = cp.Variable(6, boolean=True), cp.Variable(6, nonneg=True)

    def margins(row):
        supply = reach @ made if row.ndim == 1 else (reach @ made)[None]
        return 3 - cp.multiply(row, supply) if scaled else 3 * row - supply

    cost = 4 * prices[0] @ opened + prices[1] @ made
    return cost, margins, [made <= 8 * opened], rng.uniform(0.7, 1.3, (120, 12)), [opened, made]


@pytest.mark.parametrize(("scaled", "rho"), [(False, None), (True, None), (False, 0.83)])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 20))]
)
def test_scenarios_of_many_rows_reach_the_plain_optimum_from_their_support_set(seed, scaled, rho):
    (cost, margins, certain, rows, variables), row = sites(seed, scaled), cp.Parameter(12)
    program = sf.ScenarioProgram(cp.Minimize(cost), [margins(row) <= 0], certain)
    decision = program.solve({row: rows}, rho)
    for chosen in (rows, rows[decision.support]):
        short = cp.Variable((len(chosen), 1), bounds=[0, np.inf if rho else 0])
        total = cp.Minimize(cost + (rho or 0) * cp.sum(short))
        plain = cp.Problem(total, [*certain, margins(chosen) <= short])
        assert plain.solve(cp.HIGHS, mip_rel_gap=0) == pytest.approx(decision.objective)
        for each in variables:
            assert each.value == pytest.approx(decision.value(each), abs=1e-5)
