"""Integer searches that stop early, and designs by other solvers."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats

import surefoot as sf
from surefoot.scenario.stated.designs import optimiser
from surefoot.solvers import early

w, chosen = cp.Variable(12, nonneg=True, name="w"), cp.Variable(12, boolean=True, name="chosen")
t, r = cp.Variable(name="t"), cp.Parameter(12, name="r")
FEW = [cp.sum(w) == 1, w <= chosen, cp.sum(chosen) <= 3]
SPREADS = np.linspace(1, 3, 12)
ROWS = {r: np.random.default_rng(0).normal(size=(600, 12)) * SPREADS}


def true_risk(decision):
    return stats.norm.sf(decision.value(t) / np.linalg.norm(decision.value(w) * SPREADS))


@pytest.mark.parametrize(
    "options",
    [
        {"risk": 0.2},
        {"risk": 0.2, "solver": "SCIPY", "time_limit": 60, "gap": 0.05},
        {"shortfall": 0.9, "gap": 0.3},
        {"time_limit": 60},
    ],
)
def test_a_few_assets(options):
    decision = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], FEW).solve(ROWS, **options)
    assert np.count_nonzero(decision.value(w)) <= 3 and decision.value(w).sum() == pytest.approx(1)
    assert true_risk(decision) <= decision.risk.upper < true_risk(decision) + 0.15
    assert "solver" in options or decision.gap <= options.get("gap", 1e-3)


def test_whole_stocks_are_near_the_best_by_enumeration():
    stock, demand, prices = cp.Variable(2, integer=True), cp.Parameter(2), np.array([1, 4])
    law = stats.poisson(20)
    rows = {demand: law.rvs((20_000, 2), random_state=1)}
    decision = sf.ScenarioProgram(cp.Minimize(prices @ stock), [demand <= stock]).solve(
        rows, risk=0.1
    )
    best = min(
        prices @ each for each in product(range(40), repeat=2) if law.cdf(each).prod() >= 0.91
    )
    assert law.cdf(decision.value(stock)).prod() >= 0.9 and decision.cost <= best + 2


def test_a_search_that_stalls_ends_with_its_gap_and_a_true_bound(monkeypatch):
    monkeypatch.setattr(early, "_PATIENCE", 0)
    monkeypatch.setattr(early, "_LEAST_NODES", 0)
    decision = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], FEW).solve(ROWS, risk=0.2)
    assert np.count_nonzero(decision.value(w)) <= 3 and decision.gap > 0.01
    assert true_risk(decision) <= decision.risk.upper <= 0.2


def test_the_path_goes_on_when_the_time_is_up(monkeypatch):
    clock = iter([0.0])
    monkeypatch.setattr(optimiser, "time", SimpleNamespace(monotonic=lambda: next(clock, np.inf)))
    program = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], FEW)
    decision = program.solve(ROWS, risk=0.1, time_limit=600)
    assert np.count_nonzero(decision.value(w)) <= 3 and true_risk(decision) <= 0.1


def test_a_search_reports_progress():
    class Watcher:
        labels = ()

        def start(self, label, total):
            self.labels += (label,)
            return 0

        def advance(self, task, amount): ...
        def finish(self, task): ...

    with sf.working(watcher=(watcher := Watcher())):
        sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], FEW).solve(ROWS, gap=0.5)
    assert "Searching whole numbers" in watcher.labels


def test_an_integer_quadratic_program_needs_a_solver():
    program = sf.ScenarioProgram(cp.Minimize(t + cp.sum_squares(w)), [-r @ w <= t], FEW)
    with pytest.raises(sf.InputError, match="name a solver"):
        program.solve(ROWS, risk=0.2)
    with pytest.raises(sf.SolverError, match="HIGHS did not solve"):
        program.solve(ROWS, risk=0.2, solver="HIGHS")
    decision = program.solve(ROWS, risk=0.2, solver="SCIP", time_limit=60)
    assert np.flatnonzero(decision.value(w)).tolist() == [0, 1, 2]
    assert 0.08 < true_risk(decision) <= 0.2


x, p = cp.Variable(2, name="x"), cp.Parameter(2, name="p")
CONES = {
    "second-order": cp.norm(x - p),
    "exponential": cp.log_sum_exp(cp.hstack([x - p, p - x])),
    "semidefinite": cp.lambda_max(
        cp.bmat([[x[0] - p[0], x[1] - p[1]], [x[1] - p[1], p[0] - x[0]]])
    ),
    "power": cp.sum(cp.power(cp.abs(x - p), 1.7, approx=False)),
}


@pytest.mark.parametrize("cone", CONES)
def test_another_solver_reaches_the_same_design(cone):
    program = sf.ScenarioProgram(cp.Minimize(t), [CONES[cone] <= t], [cp.sum(x) == 1])
    rows = {p: np.random.default_rng(0).normal(size=(60, 2))}
    decision = program.solve(rows, solver="SCS")
    exact = program.solve({p: rows[p][decision.designed]})
    assert decision.cost == pytest.approx(exact.cost, rel=2e-3)
    assert decision.value(x).sum() == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_a_wrong_point_from_a_solver_never_gets_a_false_certificate(monkeypatch, factor):
    solve = optimiser.solve_named

    def faulty(*given):
        found = solve(*given)
        return replace(found, x=factor * found.x)

    monkeypatch.setattr(optimiser, "solve_named", faulty)
    program = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1])
    decision = program.solve(ROWS, risk=0.2, solver="CLARABEL")
    assert decision.value(w).sum() == pytest.approx(1, abs=1e-9) and true_risk(decision) <= 0.2
