"""Programs with recourse on many scenarios, against the extensive form in plain cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from benchmarks.field.two_stage import supply_chain
from surefoot.scenario.driver import loop
from surefoot.scenario.solve import rescale
from surefoot.solvers.two_stage import benders


class Plan:
    """Plants serve customers. The seed picks what is random, what ties, and the units."""

    def __init__(self, seed, count, whole=False):
        self.rng = rng = np.random.default_rng([19, seed])
        self.plants, self.customers = plants, customers = rng.integers(2, 5, 2)
        self.unit, self.money = 10.0 ** rng.choice([0, 0, -3, 4], 2)
        tied, self.exactly, self.buys = rng.random(3) < [0.3, 0.3, 0.5]
        demand = rng.gamma(9, rng.uniform(1, 3, customers), (count, customers))
        freight = rng.uniform(1, 5, plants * customers)
        self.prices = self.money * (np.full(plants, 3.0) if tied else rng.uniform(2, 4, plants))
        self.data = [
            self.unit * (demand.round(-1) if tied else demand),
            self._perhaps_random(count, plants),  # The share of each plant that works.
            self._perhaps_random(count, plants * customers),  # The share that arrives.
            self.money * freight * self._perhaps_random(count, plants * customers),
        ]
        self.whole, self.tied = whole, tied

    def _perhaps_random(self, count, width):
        varies = self.rng.random() < 0.4
        return self.rng.uniform(0.6, 1, (count, width)) if varies else np.ones((count, width))

    def parts(self, data):
        """The variables, the running costs, the shortages, and the certain constraints."""
        demand, working, arriving, freight = data
        count, x = demand.shape[0], cp.Variable(self.plants, nonneg=True, name="x")
        y, bought = cp.Variable(freight.shape, nonneg=True), cp.Variable(demand.shape, nonneg=True)
        used = cp.Variable(demand.shape, boolean=True) if self.whole else None
        sent = y @ np.kron(np.eye(self.plants), np.ones((self.customers, 1)))
        received = cp.multiply(arriving, y) @ np.tile(np.eye(self.customers), (self.plants, 1))
        room = cp.multiply(working, np.ones((count, 1)) @ x[None]) - sent
        most = 8 * self.unit * (used if self.whole else self.buys)
        certain = [room >= 0, bought <= most] + ([cp.sum(used, 1) <= 1] if self.whole else [])
        short = demand - received - bought
        certain += [short >= 0] * bool(self.exactly)
        cost = cp.sum(cp.multiply(freight, y), 1) + 9 * self.money * cp.sum(bought, 1)
        return x, [y, bought] + [used] * self.whole, cost, short, certain

    def solve(self, mean=None, **options):
        parameters = [cp.Parameter((1, each.shape[1])) for each in self.data]
        x, own, cost, short, certain = self.parts(parameters)
        objective = cp.Minimize(self.prices @ x + (mean(cp.sum(cost)) if mean else 0))
        program = sf.ScenarioProgram(objective, [short <= 0], certain, recourse=own)
        data = {p: each[:, None] for p, each in zip(parameters, self.data, strict=True)}
        if not mean:
            del data[parameters[-1]]
        return program.solve(data, **options)

    def extensive(self, rows, running=lambda cost: 0, rho=None, fixed=None):
        """The least objective on those rows, perhaps with the decision `fixed`."""
        x, _, cost, short, certain = self.parts([each[rows] for each in self.data])
        excess = cp.Variable((short.shape[0], 1), nonneg=True)
        objective = self.prices @ x + running(cost) + (rho or 0) * cp.sum(excess)
        certain += [short <= (excess if rho else 0)]
        certain += [] if fixed is None else [x == fixed * (1 + 1e-9)]
        scale = self.unit * self.money
        program = cp.Problem(cp.Minimize(objective / scale), certain)
        aims = {f"{side}_feasibility_tolerance": 1e-10 for side in ("primal", "dual")}
        return scale * program.solve(cp.HIGHS, canon_backend="SCIPY", mip_rel_gap=0, **aims)


def seeds(few, many):
    return [*range(few), *(pytest.param(e, marks=pytest.mark.long) for e in range(few, many))]


@pytest.fixture
def by_cuts(monkeypatch):
    """Whether each decomposition that was tried ended at an optimum."""
    ended, solve = [], benders.TwoStageProgram.by_cuts

    def watched(program):
        found = solve(program)
        ended.extend([found is not None] * program.suits_cuts)
        return found

    monkeypatch.setattr(benders.TwoStageProgram, "by_cuts", watched)
    return ended


@pytest.mark.parametrize("seed", seeds(5, 80))
def test_a_design_for_a_mean_is_the_optimum_of_its_scenarios(seed, by_cuts):
    plan, tail = Plan(seed, 400), seed % 4 == 3
    rho = 30 * plan.money / 400 if seed % 3 == 2 else None
    decision = plan.solve((lambda cost: sf.shortfall(cost, 0.8)) if tail else sf.expected, rho=rho)
    running = (lambda cost: cp.cvar(cost, 0.8)) if tail else cp.mean
    problem = decision.designed, running, rho and 2 * rho
    best = plan.extensive(*problem)
    assert plan.extensive(*problem, decision.value("x")) == pytest.approx(best, rel=1e-7)
    assert all(by_cuts) and (by_cuts or plan.tied)


@pytest.mark.parametrize("seed", seeds(4, 80))
def test_cuts_change_neither_a_relaxed_decision_nor_its_support(seed, by_cuts, monkeypatch):
    plan = Plan(seed, 400)
    rho = plan.money * plan.customers / 40
    decision = plan.solve(rho=rho)
    assert decision.objective == pytest.approx(plan.extensive(slice(None), rho=rho), rel=1e-7)
    assert all(by_cuts)
    monkeypatch.setattr(benders, "_FEWEST_BLOCKS", 10**9)
    plain = plan.solve(rho=rho)
    assert decision.value("x") == pytest.approx(plain.value("x"), abs=1e-6 * plan.unit)
    assert (decision.violated, decision.degenerate) == (plain.violated, plain.degenerate)
    assert plain.degenerate or list(decision.support) == list(plain.support)


@pytest.mark.parametrize(("limit", "ends"), [("_KEPT", True), ("_MOST_ROUNDS", False)])
def test_forgotten_cuts_or_too_few_rounds_change_no_answer(limit, ends, by_cuts, monkeypatch):
    plan = Plan(0, 400)
    expected = plan.solve(sf.expected).value("x")
    monkeypatch.setattr(benders, limit, 2)
    assert plan.solve(sf.expected).value("x") == pytest.approx(expected)
    assert by_cuts[-1] == ends


@pytest.mark.parametrize("seed", seeds(2, 40))
def test_booleans_in_each_scenario(seed):
    plan = Plan(seed, 60, whole=True)
    decision = plan.solve()
    assert decision.cost == pytest.approx(plan.extensive(slice(None)), rel=1e-6)
    assert decision.cost == pytest.approx(plan.extensive(decision.support), rel=1e-6)


def test_rounding_on_an_unused_route_is_no_violation():
    model = supply_chain(1, 1000, shed=False)
    x, y = model.decision(), cp.Variable(model.own, nonneg=True)
    data = [cp.Parameter(each.shape[1]) for each in model.data]
    _, served, certain = model.stage(x, data, y)
    plan = sf.ScenarioProgram(cp.Minimize(model.prices @ x), served, certain, recourse=[y])
    assert not plan.solve(dict(zip(data, model.data, strict=True))).diagnostics.retries


def lossy_plants():
    """The first few scenarios need none of the second plant, of which a cone solver leaves 1e-9."""
    rng = np.random.default_rng(1)
    load = rng.gamma(25, 4, 1000)
    weather = np.c_[rng.beta(2, 3, 1000), rng.beta(2, 3, 1000), np.ones(1000)]
    size, run = cp.Variable(3, nonneg=True), cp.Variable(3, nonneg=True)
    demand, working = cp.Parameter(), cp.Parameter(3)
    served, able = demand <= cp.sum(run - 0.002 * run**2), run <= cp.multiply(working, size)
    plan = sf.ScenarioProgram(cp.Minimize(size @ [6, 5, 18]), [served], [able], recourse=[run])
    return plan.solve({demand: load, working: weather})


def test_a_solvers_error_on_a_zero_does_not_become_a_unit():
    decision = lossy_plants()  # SciPy's SLSQP finds that cost, with each plant run in full.
    assert (decision.cost, list(decision.support)) == (pytest.approx(4792.86005), [202, 950])


def test_the_gate_sees_a_recourse_variable_that_its_units_hide(monkeypatch):
    monkeypatch.setattr(rescale, "_resolved", lambda _, x: x)
    monkeypatch.setattr(loop, "_MOST_RESCALINGS", 1)
    with pytest.raises(sf.SolverError, match="KKT residual"):
        lossy_plants()
