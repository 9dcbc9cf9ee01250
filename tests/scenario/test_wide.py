"""Programs with many affine rows a scenario, against plain cvxpy on every row."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import surefoot as sf
from surefoot.scenario.canon import splitting
from surefoot.scenario.solve import passes
from tests.scenario.generator import judge

LINES, UNITS, FARMS = 30, 6, 3


class Network:
    """A small dispatch. `idle` units have no capacity, so their rows bind in every scenario."""

    def __init__(self, seed, count=60, affine=False, quadratic=False, tied=False, idle=0):
        rng = np.random.default_rng(seed)
        self.by_unit = rng.normal(0, 0.3, (LINES, UNITS)) * (rng.random((LINES, UNITS)) < 0.7)
        self.by_farm = rng.normal(0, 0.3, (LINES, FARMS))
        self.capacity = np.where(np.arange(UNITS) < idle, 0, rng.uniform(60, 120, UNITS))
        even = 150 * self.capacity / self.capacity.sum()
        self.limit = np.abs(self.by_unit @ even) + rng.uniform(16, 40, LINES)
        self.prices = np.ones((2, UNITS)) if tied else rng.uniform(1, 3, (2, UNITS))
        self.errors = rng.normal(0, 4, (count, FARMS)).round(0 if tied else 9)
        self.affine, self.quadratic = affine, quadratic

    def parts(self):
        output, reserve = cp.Variable(UNITS, nonneg=True), cp.Variable(UNITS, nonneg=True)
        policy = cp.Variable((UNITS, FARMS if self.affine else 1), nonneg=True)
        cost = self.prices[0] @ output + self.prices[1] @ reserve
        cost += 0.01 * cp.sum_squares(output) if self.quadratic else 0
        certain = [cp.sum(output) == 150, cp.sum(policy, axis=0) == 1]
        return (output, reserve, policy), cost, [*certain, output + reserve <= self.capacity]

    def solve(self, rho=None, rows=slice(None), lines=lambda flow, limit: [cp.abs(flow) <= limit]):
        (output, reserve, policy), cost, certain = self.parts()
        error = cp.Parameter(FARMS)
        change = policy @ error if self.affine else policy[:, 0] * cp.sum(error)
        flow = sparse.csr_array(self.by_unit) @ (output - change) + self.by_farm @ error
        uncertain = [*lines(flow, self.limit), cp.abs(change) <= reserve]
        program = sf.ScenarioProgram(cp.Minimize(cost), uncertain, certain)
        decision = program.solve({error: self.errors[rows]}, rho)
        return decision, np.hstack([decision.value(e).ravel() for e in (output, reserve, policy)])

    def truth(self, rho=None):
        (output, reserve, policy), cost, certain = self.parts()
        errors, slack = self.errors, cp.Variable((len(self.errors), 1), nonneg=True)
        change = (errors if self.affine else errors.sum(axis=1, keepdims=True)) @ policy.T
        flow = (output[None] - change) @ self.by_unit.T + errors @ self.by_farm.T
        room = slack if rho else 0
        rows = [cp.abs(flow) <= self.limit[None] + room, cp.abs(change) <= reserve[None] + room]
        problem = cp.Problem(cp.Minimize(cost + (rho or 0) * cp.sum(slack)), certain + rows)
        return problem.solve(cp.CLARABEL, canon_backend="SCIPY")


def kind_of(seed):
    names = ("affine", "quadratic", "tied", "idle")
    return {name: seed >> at & 1 for at, name in enumerate(names)}, (None, 0.5, 3)[seed % 3]


def check(seed, count=60):
    """The optimum, the same decision in any order, and a support set with nothing to spare."""
    kind, rho = kind_of(seed)
    network = Network(seed, count, **kind)
    decision, x = network.solve(rho)
    assert decision._solution[0].wide
    assert decision.objective == pytest.approx(network.truth(rho), rel=1e-6)
    assert network.solve(rho, slice(None, None, -1))[1] == pytest.approx(x, abs=1e-6)
    assert network.solve(rho, decision.support)[1] == pytest.approx(x, abs=1e-6)
    satisfied = decision.support[~decision.violates(decision_data(decision, network))]
    spare = 0
    for member in satisfied[:: len(satisfied) // 3 + 1] if decision.complexity > 1 else ():
        others = decision.support if decision.degenerate else np.arange(count)
        spare += np.abs(network.solve(rho, others[others != member])[1] - x).max() < 1e-9
    assert spare <= decision.diagnostics.doubtful


def decision_data(decision, network):
    (field,) = decision._solution[0].model.fields
    return {field.name: network.errors[decision.support]}


@pytest.mark.parametrize("seed", [0, 1, 5, 6, 8])
def test_a_dispatch_has_the_optimum_and_an_irreducible_support_set(seed):
    check(seed)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(16, 208))
def test_many_dispatches(seed):
    check(seed, 150)


@pytest.mark.parametrize(
    "lines",
    [
        lambda flow, limit: [flow <= limit, -limit <= flow],
        lambda flow, limit: [cp.norm(flow / limit, "inf") <= 1],
        lambda flow, limit: [cp.max(cp.multiply(2 / limit, cp.abs(flow))) <= 2],
        lambda flow, limit: [cp.minimum(limit - flow, limit + flow, 5) >= 0],
        lambda flow, limit: [cp.max(cp.vstack([flow, -flow]), axis=0) / 3 <= limit / 3],
        lambda flow, limit: [cp.pos(cp.abs(flow) - limit) <= 0, flow <= np.inf],
        lambda flow, limit: [cp.abs(flow[at]) <= limit[at] for at in range(LINES)],
    ],
)
def test_each_way_to_write_the_limits_gives_one_decision(lines):
    network = Network(7)
    (plain, x), (other, y) = network.solve(), network.solve(lines=lines)
    assert other._solution[0].wide
    assert y == pytest.approx(x, abs=1e-8)
    assert other.support.tolist() == plain.support.tolist()


@pytest.mark.parametrize("rho", [None, 0.02])
def test_scenarios_too_many_to_hold_give_the_same_decision(rho, monkeypatch):
    network = Network(4, 9_000)
    network.limit += 10
    held, x = network.solve(rho)
    monkeypatch.setattr(passes, "_MOST_HELD", 0)
    scanned, y = network.solve(rho)
    assert y == pytest.approx(x, abs=1e-7)
    assert network.solve(rho, scanned.support)[1] == pytest.approx(x, abs=1e-7)
    assert scanned.degenerate == held.degenerate
    assert held.degenerate or scanned.support.tolist() == held.support.tolist()


@pytest.mark.parametrize("rho", [None, 0.3])
def test_rows_that_are_not_affine_in_the_data(rho):
    rng, x, d = np.random.default_rng(0), cp.Variable(4), cp.Parameter(2)
    one, other, rows = *rng.normal(size=(2, 70, 4)), rng.normal(size=(80, 2))
    uncertain = [d[0] * (d[1] * (one @ x)) + cp.abs(d[0]) * (other @ x) <= 1]
    decision = sf.ScenarioProgram(cp.Maximize(cp.sum(x)), uncertain).solve({d: rows}, rho)
    matrix = np.vstack([a * b * one + abs(a) * other for a, b in rows])
    slack = cp.Variable(len(rows), nonneg=True)
    room, paid = (slack[np.arange(len(matrix)) // 70], rho * cp.sum(slack)) if rho else (0, 0)
    truth = cp.Problem(cp.Maximize(cp.sum(x) - paid), [matrix @ x <= 1 + room]).solve(cp.HIGHS)
    assert decision.objective == pytest.approx(truth, rel=1e-8)


def test_whole_numbers_go_by_single_rows_too():
    rng, on, output = np.random.default_rng(0), cp.Variable(5, boolean=True), cp.Variable(5)
    demand, shares, days = cp.Parameter(3), rng.random((70, 5)), rng.normal(20, 3, (100, 3))
    mix, cost = rng.dirichlet(np.ones(3), 70), rng.uniform(20, 40, 5) @ on + cp.sum(output)
    certain = [output >= 0, output <= 60 * on]
    program = sf.ScenarioProgram(cp.Minimize(cost), [mix @ demand <= shares @ output], certain)
    decision = program.solve({demand: days})
    for rows in (days, days[decision.support]):
        needs = (rows @ mix.T).max(axis=0) <= shares @ output
        truth = cp.Problem(cp.Minimize(cost), [*certain, needs]).solve(cp.HIGHS, mip_rel_gap=0)
        assert decision.objective == pytest.approx(truth, rel=1e-8)
    assert decision.complexity <= 10


def test_the_duals_of_a_split_constraint_are_those_of_its_entries():
    rng, x, d = np.random.default_rng(0), cp.Variable(40), cp.Parameter(40)
    cost, rows, band = rng.normal(size=40), rng.uniform(-1, 1, (200, 40)), cp.abs(x - d) <= 2
    decision = sf.ScenarioProgram(cp.Minimize(cost @ x), [band]).solve({d: rows})
    assert decision.dual(band) == pytest.approx(np.abs(cost))


def test_the_screen_clears_no_scenario_that_the_tape_finds_violated():
    network = Network(0, 300)
    decision, _ = network.solve()
    checker = decision._checker
    fresh = np.random.default_rng(1).standard_t(2, (5_000, FARMS)) * 4
    fresh[:50] = network.errors[decision.support[0]] * (1 + np.linspace(-1e-7, 1e-7, 50))[:, None]
    places, _, scores = checker.near(fresh)
    assert 100 < (scores > 1).sum() <= len(places) < 4_000
    assert places[scores > 1].tolist() == np.flatnonzero(checker.violates(fresh)).tolist()


def test_an_infeasible_dispatch_names_its_scenario():
    network = Network(2)
    network.errors[17] = 900
    with pytest.raises(sf.InfeasibleError) as caught:
        network.solve()
    assert list(caught.value.scenarios) == [17]


@pytest.mark.parametrize("number", [np.nan, -np.inf])
def test_a_missing_limit_is_refused_in_any_row(number):
    rng, x, d = np.random.default_rng(0), cp.Variable(40), cp.Parameter(2)
    limits = np.where(np.arange(200) == 77, number, 9.0)
    rows = rng.normal(size=(200, 40)) @ x + rng.normal(size=(200, 2)) @ d <= limits
    with pytest.raises(sf.InputError, match="missing or infinite"):
        sf.ScenarioProgram(cp.Minimize(cp.sum(x)), [rows]).solve({d: rng.normal(size=(50, 2))})


def test_an_unbounded_program_is_called_so():
    x, d = cp.Variable(70), cp.Parameter(70)
    program = sf.ScenarioProgram(cp.Minimize(cp.sum(x)), [d <= x])
    with pytest.raises(sf.UnboundedError):
        program.solve({d: np.random.default_rng(0).normal(size=(200, 70))}, rho=0.1)


@pytest.mark.parametrize(
    "seed", [1266, 1513, 1688, *(pytest.param(s, marks=pytest.mark.long) for s in range(600))]
)
def test_awkward_programs_by_single_rows(seed, monkeypatch):
    monkeypatch.setattr(splitting, "WIDE", 1)
    assert judge(seed) in ("right", "no truth")
