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
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 40))]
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
