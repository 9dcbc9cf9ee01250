"""Ordinary programs in awkward numbers are solved, and claims of no optimum are checked."""

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from tests.scenario import generator

BATCH = 16  # One case of each family.


@pytest.mark.parametrize("first", range(0, 12 * BATCH, BATCH))
def test_generated_programs_agree_with_their_twins(first):
    verdicts = {seed: generator.judge(seed) for seed in range(first, first + BATCH)}
    assert not {seed: v for seed, v in verdicts.items() if v not in ("right", "no truth")}
    assert list(verdicts.values()).count("right") >= BATCH - 1


def test_a_big_m_beside_shifted_variables_keeps_its_support_set():
    assert generator.judge(2556) == "right"


def drift(seed, count, start, span):
    rng = np.random.default_rng(seed)
    times = start + np.round(span * rng.random(count))
    return times, 20 + 5 * (times - start)[:, None] / span + rng.normal(0, 0.2, (count, 2))


@pytest.mark.parametrize(("start", "span"), [(1.7e9, 300), (1.7e12, 6e4)])
@pytest.mark.parametrize("rho", [None, 0.013])
def test_a_trend_in_epoch_time_has_its_twins_support_and_sees_fresh_violations(start, span, rho):
    a, b, h, t, y = cp.Variable(2), cp.Variable(2), cp.Variable(), cp.Parameter(), cp.Parameter(2)
    tube = sf.ScenarioProgram(cp.Minimize(h), [cp.sum_squares(y - a * t - b) <= h])
    times, heights = drift(0, 2_000, start, span)
    raw, twin = (tube.solve({t: each, y: heights}, rho) for each in (times, (times - start) / span))
    assert raw.objective == pytest.approx(twin.objective, rel=1e-6)
    assert (list(raw.support), raw.violated) == (list(twin.support), twin.violated)
    assert raw.diagnostics.whitened and raw.risk.lower is not None
    times, heights = drift(1, 20_000, start, span)
    seen = raw.violates({t: times, y: heights})
    assert list(seen) == list(twin.violates({t: (times - start) / span, y: heights}))
    assert 0 < seen.mean() <= raw.risk.upper


@pytest.mark.parametrize("loss", [cp.abs, cp.square])
def test_a_tie_in_epoch_time_goes_to_the_least_norm_in_the_users_variables(loss):
    """The quiet sensor's line is free enough to have no intercept, which is most of the norm."""
    rng = np.random.default_rng(0)
    times = 1.7e9 + np.round(86_400 * rng.random(100))
    rows = np.c_[times, 20 + rng.normal(0, 2, 100), 20 + rng.normal(0, 0.2, 100)]
    c, r, p = cp.Variable(4), cp.Variable(), cp.Parameter(3)
    tube = sf.ScenarioProgram(cp.Minimize(r), [loss(p[1:] - c[:2] * p[0] - c[2:]) <= r])
    for order in (rows, rows[::-1]):
        decision = tube.solve({p: order})
        width = decision.cost if loss is cp.abs else decision.cost**0.5
        assert decision.value(c)[3] == pytest.approx(0, abs=1e-3)
        assert decision.value(c)[1] == pytest.approx(((rows[:, 2] - width) / times).max(), rel=1e-4)


@pytest.mark.parametrize("kind", [{"nonneg": True}, {"integer": True}])
def test_a_trend_whose_slope_is_bounded_or_whole(kind):
    rng = np.random.default_rng(0)
    times = np.round(50 * rng.random(200))
    heights = (-2.3 if "nonneg" in kind else 2.3) * times + rng.normal(size=200)
    a, b, h, t, y = (
        cp.Variable(**kind),
        cp.Variable(),
        cp.Variable(),
        cp.Parameter(),
        cp.Parameter(),
    )
    tube = sf.ScenarioProgram(cp.Minimize(h), [cp.abs(y - a * t - b) <= h])
    raw, twin = (tube.solve({t: times + start, y: heights}) for start in (1.7e9, 0))
    assert (raw.cost, raw.value(a)) == pytest.approx((twin.cost, twin.value(a)), abs=1e-5)


def test_sweeps_and_equilibria_in_epoch_time():
    times, heights = drift(0, 400, 1.7e9, 3_600)
    x, t, y, room = cp.Variable(3), cp.Parameter(), cp.Parameter(), cp.Parameter(value=0.0)
    tube = sf.ScenarioProgram(cp.Minimize(x[2]), [cp.square(y - x[0] * t - x[1]) <= x[2] + room])
    for swept in ({"rho": [0.013, 0.037, 0.11]}, {"over": (room, [0.0, 0.1, 0.2])}):
        raw, twin = (
            [each.objective for each in tube.sweep({t: when, y: heights[:, 0]}, **swept).decisions]
            for when in (times, (times - 1.7e9) / 3_600)
        )
        assert len(raw) == 3 and raw == pytest.approx(twin, abs=1e-6)
    z, years = cp.Variable(2), 2020 + (times - 1.7e9) / 3_600
    found = sf.VariationalInequality(z - np.array([0, 9.0]), z, [y <= z[0] * t + z[1]])
    data = {t: years, y: heights[:, 0]}
    nearest = cp.Problem(cp.Minimize(cp.sum_squares(z - [0, 9])), [data[y] <= z[0] * years + z[1]])
    nearest.solve(cp.CLARABEL)
    assert found.solve(data).value(z) == pytest.approx(z.value, rel=1e-5)


def test_a_matrix_rounded_to_six_decimals():
    """Rounding turns exact zeros and exact dependences into entries of 1e-6."""
    rng = np.random.default_rng(3)
    links = np.eye(12)[1:] - np.eye(12)[[rng.integers(at) for at in range(1, 12)]]
    links = np.vstack([links, np.eye(12)[[5, 9]] - np.eye(12)[[2, 1]]])
    shift = links @ np.linalg.pinv(links.T @ links)
    shift, prices = (shift - shift[:, :1]).round(6), rng.uniform(10, 60, 6)
    output, share, w = cp.Variable(6, nonneg=True), cp.Variable(6, nonneg=True), cp.Parameter(2)

    def rules(wind):
        made = output - share * cp.sum(wind)
        flow = shift[:, ::2] @ made + shift[:, [3, 7]] @ wind - shift @ np.full(12, 30.0)
        return [made >= 0, made <= 150, flow <= 130, -flow <= 130]

    winds, certain = 8 * rng.normal(size=(60, 2)), [cp.sum(output) == 360, cp.sum(share) == 1]
    cost = cp.Minimize(prices @ output)
    full = cp.Problem(cost, certain + [rule for each in winds for rule in rules(each)])
    found = sf.ScenarioProgram(cost, rules(w), certain).solve({w: winds})
    assert found.cost == pytest.approx(full.solve(cp.HIGHS), rel=1e-8)


@pytest.mark.parametrize("level", [None, 0.8])
def test_a_logistic_loss_at_which_all_scenarios_tie(level):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(3_000, 5))
    rows = inputs * np.sign(inputs.sum(axis=1) + 2 * rng.normal(size=3_000))[:, None]
    w, t, r = cp.Variable(5), cp.Variable(), cp.Parameter(5)
    program = sf.ScenarioProgram(cp.Minimize(t), [cp.logistic(-r @ w) <= t])
    decision = program.solve({r: rows}, shortfall=level)
    assert (decision.objective, decision.violated) == (pytest.approx(np.log(2), rel=1e-12), 0)
    assert not decision.value(w).any()
    assert decision.complexity <= (610 if level else 10)


@pytest.mark.parametrize("big", [1e4, 1e10, 1e12])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_a_big_m_neither_hides_a_plant_nor_opens_it_for_free(big, unit):
    opened, made, need = cp.Variable(2, boolean=True), cp.Variable(2, nonneg=True), cp.Parameter()
    cost = cp.Minimize(np.array([100, 90]) @ opened + np.array([1, 9]) @ made / unit)
    program = sf.ScenarioProgram(cost, [need <= cp.sum(made)], [made <= big * unit * opened])
    decision = program.solve({need: unit * np.linspace(1, 2, 50)})
    assert (decision.cost, list(decision.value(opened))) == (pytest.approx(102), [1, 0])


def test_whole_numbers_alone_can_make_a_program_infeasible():
    x, d = cp.Variable(integer=True), cp.Parameter()
    with pytest.raises(sf.InfeasibleError) as refusal:
        sf.ScenarioProgram(cp.Minimize(x), [cp.abs(x - d) <= 0.6]).solve({d: [0.1, 0.2, 0.9]})
    assert 2 in refusal.value.scenarios and len(refusal.value.scenarios) == 2


x, t, d = cp.Variable(name="x"), cp.Variable(name="t"), cp.Parameter(2, nonneg=True)
NEVER_REACHED = {
    "1 / x": d[0] + d[1] * cp.inv_pos(x) <= t,
    "1 / sqrt(x)": d[0] + d[1] * cp.inv_pos(cp.sqrt(x)) <= t,
    "x to the -3": d[0] + d[1] * cp.power(x, -3) <= t,
    "a power cone": d[0] + d[1] * cp.power(x, -0.7, approx=False) <= t,
    "exp(-x)": d[0] + cp.exp(-d[1] * x) <= t,
    "a matrix": cp.bmat([[t - d[0], d[1]], [d[1], x]]) >> 0,
    "an asymptote": d[0] + cp.norm(cp.hstack([x, d[1]])) - x <= t,
}


@pytest.mark.parametrize("rho", [None, 0.07])
@pytest.mark.parametrize("name", NEVER_REACHED)
def test_an_infimum_that_is_never_reached_gets_no_certificate(name, rho):
    data = {d: np.random.default_rng(0).uniform([50, 1], [100, 2], (200, 2))}
    unproved = (sf.SolverError,) * (name == "an asymptote")
    with pytest.raises((sf.UnboundedError, *unproved), match=r"along x|only be approached"):
        sf.ScenarioProgram(cp.Minimize(t), [NEVER_REACHED[name]]).solve(data, rho)
    held = sf.ScenarioProgram(cp.Minimize(t), [NEVER_REACHED[name]], [x <= 5]).solve(data, rho)
    assert held.value(x) == pytest.approx(5, rel=1e-3)


def test_the_one_scenario_that_bounds_a_cone_program_far_out_is_found():
    y, a = cp.Variable(name="y"), cp.Parameter()
    rows = np.append(-np.random.default_rng(0).random(200), 1e-9)
    program = sf.ScenarioProgram(cp.Maximize(x), [a * x <= 1], [cp.norm(cp.hstack([y, 1])) <= 2])
    assert program.solve({a: rows}).cost == pytest.approx(1e9, rel=1e-6)


@pytest.mark.parametrize("seed", [22064, 22065])
def test_an_optimum_that_poor_units_put_far_out_is_not_called_unbounded(seed):
    assert generator.judge(seed) == "right"


def test_a_large_offset_in_the_cost_excuses_no_gap():
    assert generator.judge(15583) == "right"


def chained(start, span, curved, soft):
    """A job begins after its arrival, and ends by the deadline. Only the first row has data."""
    deadline, begin, end, speed, arrival = *(cp.Variable() for _ in range(4)), cp.Parameter()
    link = [end >= begin + span * (cp.inv_pos(speed) if curved else 2 - speed), speed <= 1]
    first, last = [begin >= arrival], [end <= deadline]
    uncertain, certain = (first + last, link) if soft else (last, first + link)
    program = sf.ScenarioProgram(cp.Minimize(deadline), uncertain, certain, [begin, end, speed])
    return program, deadline, arrival, start + span * np.random.default_rng(0).random(150)


@pytest.mark.parametrize(
    ("start", "span", "curved", "soft", "rho", "violated"),
    [
        (1.7e9, 10, False, False, 0.13, 7),
        (1.7e9, 10, True, False, None, 0),
        (1.7e9, 10, True, True, None, 0),
        (1.7e9, 1000, True, False, 0.13, 7),
        (1.7e12, 1000, False, True, 0.13, 15),
        (1.7e12, 1000, True, False, None, 0),
        (1.7e12, 1000, True, True, 0.13, 15),
    ],
)
def test_epoch_times_passed_down_a_chain_of_recourse(start, span, curved, soft, rho, violated):
    program, deadline, arrival, times = chained(start, span, curved, soft)
    decision = program.solve({arrival: times}, rho)
    last = np.sort(times)[-1 - violated]
    assert decision.value(deadline) - last == pytest.approx(span, rel=1e-4)
    assert decision.violated == violated
    fresh = last + span * np.array([-0.5, -0.01, 0.01, 0.5])
    assert decision.violates({arrival: fresh}).tolist() == [False, False, True, True]


def test_an_optimum_far_from_the_solvers_origin_is_not_called_unbounded():
    program, _, arrival, times = chained(1.7e12, 10, curved=True, soft=True)
    with pytest.raises(sf.SolverError, match="No answer stood up"):
        program.solve({arrival: times}, 0.13)


@pytest.mark.parametrize(("start", "delay"), [(1.7e9, 1), (1.7e12, 1000)])
@pytest.mark.parametrize(("rho", "count"), [(None, 400), (0.01, 400), (None, 20_000)])
def test_a_time_that_is_nearly_always_the_same(start, delay, rho, count):
    times = np.full(count, start)
    times[[101, 203, 377]] += delay * np.arange(1, 4)
    deadline, begin, arrival = cp.Variable(), cp.Variable(), cp.Parameter()
    program = sf.ScenarioProgram(
        cp.Minimize(deadline), [begin <= deadline], [begin >= arrival], [begin]
    )
    decision, last = program.solve({arrival: times}, rho), start + (0 if rho else 3 * delay)
    assert (decision.value(deadline), decision.violated) == (last, 3 if rho else 0)
    assert decision.violates({arrival: last + delay * np.array([0, 0.5])}).tolist() == [False, True]
