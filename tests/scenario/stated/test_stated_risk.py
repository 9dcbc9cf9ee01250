"""One decision at a stated risk, against exact risks and optima."""

import pickle
from functools import partial

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats

import surefoot as sf
from surefoot.scenario.canon.arguments import model_of
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.stated import all_rows
from surefoot.scenario.stated.request import Effort, Request, groups_of

x, d = cp.Variable(name="x"), cp.Parameter(name="d")
COVER = sf.ScenarioProgram(cp.Minimize(x), [d <= x])
stock, demand = cp.Variable(3, name="stock"), cp.Parameter(3, name="demand")
PRICES = np.array([1.0, 3.0, 9.0])
STOCKS = sf.ScenarioProgram(cp.Minimize(PRICES @ stock), [demand <= stock])


def words(result):
    return " ".join(str(result).split())


def drawn(law, shape, seed=0):
    return law.rvs(shape, random_state=np.random.default_rng(seed))


def test_one_limit_is_the_order_statistic_that_the_binomial_test_allows():
    rows = drawn(stats.norm(), 3000)
    decision = COVER.solve({d: rows}, risk="5%")
    held = np.sort(np.delete(rows, decision.designed))
    allowed = int(stats.binom.ppf(0.95e-6, len(held), 0.05)) - 1
    assert decision.cost == pytest.approx(held[-allowed - 1], abs=1e-3)
    assert decision.cost >= held[-allowed - 1]
    assert decision.risk.upper == pytest.approx(
        stats.beta.isf(0.95e-6, allowed + 1, len(held) - allowed)
    )
    assert (decision.risk.scenarios, decision.risk.beta) == (len(held), 1e-6)
    assert decision.violated == (rows > decision.cost).sum() and decision.complexity is None
    assert f"The other {len(held):,} were held out" in words(decision)
    assert "as cheap as the test allows" in words(decision)
    assert pickle.loads(pickle.dumps(decision)).to_dict() == decision.to_dict()


def on_all_rows(rows, risk, beta):
    model = model_of(STOCKS._statement, rows, {})
    request = Request(groups_of(model, risk), beta, 0, Effort())
    return all_rows.decisions(model, Scenarios(rows, model.fields), request, 1.0)[0]


ROUTES = {
    "normal fit": (stats.norm(10), partial(STOCKS.solve, risk=0.2, beta=0.3)),
    "choice": (stats.lognorm(1), partial(STOCKS.solve, risk=0.2, beta=0.3)),
    "all rows": (stats.lognorm(1), partial(on_all_rows, risk=0.2, beta=0.3)),
    "sampled": (
        stats.lognorm(1),
        partial(
            sf.ScenarioProgram(cp.Minimize(PRICES @ stock), [cp.max(demand - stock) <= 0]).solve,
            risk=0.2,
            beta=0.3,
        ),
    ),
}


@pytest.mark.parametrize("repeats", [3, pytest.param(200, marks=pytest.mark.long)])
@pytest.mark.parametrize("route", ROUTES)
def test_coverage(route, repeats):
    law, solve = ROUTES[route]
    decisions = [solve({demand: drawn(law, (500, 3), seed)}) for seed in range(repeats)]
    risks = np.array([1 - law.cdf(each.value(stock)).prod() for each in decisions])
    bounds = np.array([each.risk.upper for each in decisions])
    assert (bounds <= 0.2).all()
    assert (risks > bounds).sum() <= stats.binom.isf(0.001, repeats, 0.3)
    assert risks.mean() > (0.1 if route == "all rows" else 0.15)
    print(f"{route}: {(risks > bounds).mean():.1%} wrong, at a mean risk of {risks.mean():.1%}")


def test_risk_goes_to_the_dearest_site():
    decision = STOCKS.solve({demand: drawn(stats.norm(), (40_000, 3))}, risk=0.1, beta=0.01)
    levels = decision.value(stock)
    best = cp.Variable(3)
    grid = np.linspace(1, 3.5, 200)[:, None]
    tangents = stats.norm.logcdf(grid) + cp.multiply(
        stats.norm.pdf(grid) / stats.norm.cdf(grid), cp.reshape(best, (1, 3), "C") - grid
    )
    chance = cp.sum(cp.min(tangents, axis=0)) >= stats.norm.logcdf(levels).sum()
    optimum = cp.Problem(cp.Minimize(PRICES @ best), [chance]).solve(
        cp.HIGHS, canon_backend="SCIPY"
    )
    assert optimum <= decision.cost <= 1.003 * optimum


def test_whole_demands_are_covered_in_full():
    rows = drawn(stats.poisson(3), 40_000)
    for scale in (1, 1e-6, 1e6):
        cost = COVER.solve({d: scale * rows}, risk=0.05).cost
        assert 6 * scale <= cost < 6.000001 * scale


def test_bounded_data_may_need_the_edge_of_the_certain_constraints():
    rows = {demand: drawn(stats.randint(0, 3), (120, 3))}
    program = sf.ScenarioProgram(
        cp.Minimize(PRICES @ stock), [demand <= stock], [cp.sum(stock) <= 6]
    )
    assert program.solve(rows, risk=0.1, beta=0.1).value(stock).tolist() == [2, 2, 2]


def test_a_far_cluster_does_not_blur_the_quantile():
    rows = drawn(stats.uniform(), 40_000) - 1e7 * drawn(stats.bernoulli(0.7), 40_000, 1)
    assert 2 / 3 < COVER.solve({d: rows}, risk=0.1).cost < 0.72


@pytest.mark.parametrize("offset", [0, 2020, 1.7e9])
def test_a_trend_in_any_units_of_time(offset):
    a, b, t = cp.Variable(name="a"), cp.Variable(name="b"), cp.Parameter(name="t")
    program = sf.ScenarioProgram(cp.Minimize(x), [cp.square(d - a * t - b) <= x])
    times = np.random.default_rng(1).uniform(0, 300, 2000)
    decision = program.solve(
        {t: offset + times, d: times / 50 + drawn(stats.norm(), 2000)}, risk=0.1
    )
    assert decision.value(a) == pytest.approx(0.02, abs=0.003)
    assert stats.chi2(1).isf(0.1) < decision.cost < stats.chi2(1).isf(0.04)


@pytest.mark.parametrize("gain", [cp.sum, lambda each: cp.sum(cp.sqrt(each))])
def test_a_running_total_is_the_same_however_it_is_written(gain):
    rows, costs = {demand: drawn(stats.norm(20, 3), (2000, 3))}, []
    for total in (cp.cumsum, lambda each: np.tri(3) @ each):
        program = sf.ScenarioProgram(cp.Maximize(gain(stock)), [total(demand - stock) >= -5])
        costs.append(program.solve(rows, risk=0.1).cost)
    assert costs[0] == pytest.approx(costs[1], rel=1e-4)


def test_weights_that_are_zero_are_exactly_so():
    w, r = cp.Variable(4, nonneg=True), cp.Parameter(4)
    program = sf.ScenarioProgram(cp.Minimize(x), [-r @ w <= x], [cp.sum(w) == 1])
    rows = drawn(stats.norm([3, 3, 0, -1]), (2000, 4))
    assert program.solve({r: rows}, risk=0.1).value(w)[2:].tolist() == [0, 0]


def test_variables_at_an_offset_that_only_certain_constraints_reach():
    rows, costs = {demand: drawn(stats.norm(), (1000, 3))}, []
    for offset in (0, 1.7e9):
        cost = x + PRICES @ (stock - offset)
        near = cp.norm(stock - offset - 1) <= 2
        program = sf.ScenarioProgram(cp.Minimize(cost), [cp.max(cp.abs(demand)) <= x], [near])
        costs.append(program.solve(rows, risk=0.1).cost)
    assert costs[1] == pytest.approx(costs[0], abs=1e-3)


def test_each_group_has_its_own_risk():
    named = {"cheap": [demand[0] <= stock[0]], "rest": [demand[1:] <= stock[1:]]}
    program = sf.ScenarioProgram(cp.Minimize(PRICES @ stock), named)
    rows = {demand: drawn(stats.norm(), (20_000, 3))}
    decision = program.solve(rows, risk={"rest": "10%", "cheap": 0.02}, beta=0.01)
    safe = stats.norm.cdf(decision.value(stock))
    assert 0.012 < 1 - safe[0] <= decision.risks["cheap"].upper <= 0.02
    assert 0.08 < 1 - safe[1:].prod() <= decision.risks["rest"].upper <= 0.1
    assert 1 - safe.prod() <= decision.risk.upper < 0.1201
    failing = rows[demand][:, 0] > decision.value(stock)[0]
    assert np.array_equal(decision.violates(rows, "cheap"), failing)
    assert set(decision.to_dict()["risks"]) == {"cheap", "rest"} and "cheap" in words(decision)
    assert program.solve(rows, risk=0.1).risks["rest"].upper <= 0.1


def test_too_few_rows_say_how_many_are_needed():
    with pytest.raises(
        sf.RiskNotMetError, match="at least 278 scenarios, and there are 100"
    ) as found:
        COVER.solve({d: drawn(stats.norm(), 100)}, risk=0.05)
    with pytest.raises(sf.RiskNotMetError):
        COVER.solve({d: drawn(stats.norm(), found.value.needed - 1)}, risk=0.05)
    for law in (stats.norm(), stats.lognorm(1), stats.poisson(1)):
        assert COVER.solve({d: drawn(law, found.value.needed)}, risk=0.05).risk.upper <= 0.05
    for seed in range(10):
        rows = {demand: drawn(stats.lognorm(1), (found.value.needed, 3), seed)}
        assert STOCKS.solve(rows, risk=0.05).risk.violated == 0


@pytest.mark.parametrize(
    ("certain", "objective", "error", "message"),
    [
        ([x <= 1.66], cp.Minimize, sf.RiskNotMetError, "The safest one found fails in"),
        ([x <= -9], cp.Minimize, sf.RiskNotMetError, "accept a higher risk"),
        ([x <= 1, x >= 2], cp.Minimize, sf.InfeasibleError, "contradict each other"),
        ([], cp.Maximize, sf.UnboundedError, "unbounded"),
    ],
)
def test_refusals(certain, objective, error, message):
    with pytest.raises(error, match=message):
        sf.ScenarioProgram(objective(x), [d <= x], certain).solve(
            {d: drawn(stats.norm(), 2000)}, risk=0.05
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk": 5}, "write 0.05"),
        ({"risk": "five%"}, "such as 0.05"),
        ({"risk": 0.1, "rho": 1}, "Give risk, rho or shortfall"),
        ({"risk": {"a": 0.1}}, "needs named constraints"),
        ({"risk": 0.1, "gap": 2}, "gap must be"),
        ({"risk": 0.1, "time_limit": 0}, "time_limit must be"),
        ({"risk": 0.1, "seed": -1}, "seed must be"),
        ({"solver": "none"}, "has no solver"),
        ({"solver": "scs", "gap": 0.1}, "can be passed only to"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(sf.InputError, match=message):
        COVER.solve({d: np.arange(500.0)}, **options)


def test_parts_and_threads_change_nothing():
    rows = drawn(stats.lognorm(0.5), (3000, 3))

    class Parts:
        sizes = (1000, 1, 0, 1999)

        def read(self, part):
            return {"demand": np.split(rows, np.cumsum(self.sizes))[part]}

    whole = STOCKS.solve({demand: rows}, risk=0.05, seed=3)
    assert STOCKS.solve(Parts(), risk=0.05, seed=3).to_dict() == whole.to_dict()
    assert STOCKS.solve({demand: rows}, risk=0.05).cost != whole.cost


def test_held_out_rows_move_a_decision_only_along_its_path():
    w, r = cp.Variable(3, nonneg=True), cp.Parameter(3)
    program = sf.ScenarioProgram(cp.Minimize(x), [-r @ w <= x], [cp.sum(w) == 1])
    rows = drawn(stats.norm(), (4000, 3))
    first = program.solve({r: rows}, risk=0.05)
    rows[np.delete(np.arange(4000), first.designed), 0] *= 1.5
    second = program.solve({r: rows}, risk=0.05)
    assert second.value(w) == pytest.approx(first.value(w), abs=0.01) and second.cost > first.cost


def test_a_simulation_takes_a_risk():
    found = sf.simulate(
        COVER, lambda random, count: {d: random.normal(size=count)}, 300, 5, fresh=500, risk=0.05
    )
    assert (found.upper <= 0.05).all() and "nan" not in str(found) and "omplexity" not in str(found)
