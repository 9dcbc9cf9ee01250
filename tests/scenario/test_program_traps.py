"""Ways in which a certificate can come out false, and that it does not."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats

import surefoot as sf
from surefoot.scenario.program import ScenarioProgram
from surefoot.solvers.program import ConeProgram
from tests.scenario import problems


def test_ties_are_not_undercounted():
    """Leaving out any one row changes nothing, so leave-one-out alone would count none."""
    problem = problems.envelope()
    rows = np.array([[5, 5, 0], [5, 0, 5], [0, 5, 5], [1, 1, 1]], float)
    decision = problem.solve(rows)
    assert (decision.complexity, decision.degenerate, decision.risk.lower) == (2, True, None)
    assert list(rows[decision.support].max(axis=0)) == [5, 5, 5]


@pytest.mark.parametrize("seed", range(12))
def test_support_and_degeneracy_equal_a_search_of_all_subsets(seed):
    rows = np.random.default_rng(seed).integers(0, 5, (7, 3)).astype(float)
    subsets = [set(c) for n in range(1, 8) for c in itertools.combinations(range(7), n)]
    enough = [c for c in subsets if (rows[list(c)].max(0) == rows.max(0)).all()]
    supports = [c for c in enough if not any(other < c for other in enough)]
    decision = problems.envelope().solve(rows)
    assert set(decision.support) in supports
    assert decision.degenerate == (len(supports) > 1)


@pytest.mark.parametrize("make", [problems.tied, problems.tied_cone])
def test_scenarios_that_hold_only_the_tie_break_count(make):
    problem = make()
    decision = problem.solve(rows := problem.sample(60) + 3)
    if make is problems.tied_cone:
        assert decision.value("free") == pytest.approx(rows[:, 2].max(), abs=1e-7)
        assert rows[:, 2].argmax() in decision.support
    else:
        assert decision.value("c") == pytest.approx(rows.max(0) - decision.cost, abs=1e-9)
        assert set(rows.argmax(0)) <= set(decision.support)


def test_the_least_norm_tie_break_works_across_units():
    x, d = cp.Variable(3), cp.Parameter(3)
    rows = (1 + np.random.default_rng(0).random((50, 3))) * [1e-9, 1, 1e9]
    decision = ScenarioProgram(cp.Minimize(0), [d <= x]).solve({d: rows})
    assert decision.value(x) / rows.max(0) == pytest.approx(1, rel=1e-9)
    assert set(decision.support) == set(rows.argmax(0))


def test_a_matrix_inequality_with_many_optima_repeats():
    shape, d = cp.Variable((2, 2), symmetric=True), cp.Parameter((2, 2))
    program = ScenarioProgram(
        cp.Minimize(shape[0, 0]),
        [shape >> d @ d.T + np.eye(2)],
        [shape[0, 1] == 0, shape[1, 1] <= 30],
    )
    rows = np.random.default_rng(0).normal(size=(50, 2, 2))
    one, other = program.solve({d: rows}), program.solve({d: rows[::-1]})
    assert one.value(shape) == pytest.approx(other.value(shape), abs=1e-3)
    assert list(one.support) == sorted(49 - other.support)


def test_a_whole_number_of_violations_still_has_one_answer():
    """Any threshold between two neighbouring losses is optimal; the one nearest 0 is chosen."""
    t, loss = cp.Variable(), cp.Parameter()
    for count in (100, 20_000):
        losses = np.random.default_rng(0).normal(size=count)
        decision = ScenarioProgram(cp.Minimize(t), [loss <= t]).solve({loss: losses}, shortfall=0.9)
        worst = np.sort(losses)[::-1]
        assert decision.value(t) == pytest.approx(worst[count // 10], abs=1e-9)
        assert decision.objective == pytest.approx(worst[: count // 10].mean(), abs=1e-9)
        assert (decision.violated, decision.complexity) == (count // 10, count // 10 + 1)


@pytest.mark.parametrize(
    "make",
    [problems.interval, problems.ball, problems.squared_ball, problems.envelope, problems.recourse],
)
@pytest.mark.parametrize("rho", [None, 0.123])
@pytest.mark.parametrize("offset", [1e5, 1e9])
def test_a_large_offset_in_the_data_hides_no_scenario(make, rho, offset):
    problem = make()
    rows = problem.sample(300)
    plain, moved = problem.solve(rows + 5, rho), problem.solve(rows + offset, rho)
    assert list(moved.support) == list(plain.support)
    assert moved.violated == plain.violated


def test_rows_in_different_units_each_count():
    problem = problems.envelope()
    rows = problem.sample(500) * [1e-9, 1, 1e9]
    decision = problem.solve(rows)
    assert list(decision.value("top")) == list(rows.max(0))
    assert set(decision.support) == set(rows.argmax(0))
    relaxed = problem.solve(rows, rho=0.3)
    assert set(np.flatnonzero((rows > relaxed.value("top") * (1 + 1e-9)).any(1))) <= set(
        relaxed.support
    )


def test_a_cluster_finer_than_the_tolerance_is_not_waved_through():
    x, d = cp.Variable(), cp.Parameter()
    generator = np.random.default_rng(0)
    rows = np.where(
        generator.random(2_000) < 0.7, -generator.random(2_000), 1 + 1e-11 * generator.random(2_000)
    )
    decision = ScenarioProgram(cp.Minimize(x), [d <= x]).solve({d: rows})
    assert decision.risk.upper >= (rows > decision.value(x) + 1e-12).mean()


def test_stand_ins_for_infinity_do_no_harm():
    problem = problems.interval()
    rows = problem.sample(200) * 1e-3
    problem.certain = [cp.abs(each) <= 1e12 for each in problem.uncertain(0, None)[0].variables()]
    decision = problem.solve(rows)
    assert decision.cost == pytest.approx(np.ptp(rows) / 2, rel=1e-12)
    assert set(decision.support) == {rows.argmin(), rows.argmax()}


@pytest.mark.parametrize("slope", [1e-4, 1e-9])
def test_the_one_scenario_that_bounds_the_program_is_found(slope):
    x, a = cp.Variable(), cp.Parameter()
    rows = -np.random.default_rng(0).random(30_000)
    rows[12_345] = slope
    decision = ScenarioProgram(cp.Maximize(x), [a * x <= 1]).solve({a: rows})
    assert (decision.cost, list(decision.support)) == (pytest.approx(1 / slope), [12_345])


def test_a_decision_on_every_boundary_is_not_called_violated():
    """Holding nothing is best, so every margin is 0."""
    w, t, r = cp.Variable(3), cp.Variable(), cp.Parameter(3)
    program = ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.norm(w) <= 1])
    decision = program.solve({r: np.random.default_rng(0).normal(size=(2_000, 3))})
    assert (decision.violated, decision.risk.lower) == (0, None)
    assert decision.complexity <= 6


def test_whole_decisions_take_the_fixed_tie_break_and_no_lower_bound():
    x, d = cp.Variable(3, integer=True), cp.Parameter()
    program = ScenarioProgram(cp.Minimize(cp.sum(x)), [cp.sum(x) >= d], [x >= -4, x <= 4])
    decision = program.solve({d: [1.2, 5.1, 5.7, 3.0]})
    assert list(decision.value(x)) == [0, 2, 4]
    assert (decision.complexity, decision.degenerate, decision.risk.lower) == (1, True, None)


def test_recourse_variables_are_left_out_of_the_comparison():
    """Every scenario can be made to look active by its own variable, yet one decides."""
    x, y, d = cp.Variable(), cp.Variable(), cp.Parameter()
    rows = np.random.default_rng(0).random(200)
    decision = ScenarioProgram(cp.Minimize(x), [y == d, y <= x], recourse=[y]).solve({d: rows})
    assert (list(decision.support), decision.degenerate) == ([rows.argmax()], False)
    assert decision.value(y, {d: rows}) == pytest.approx(rows)


def test_certain_constraints_on_recourse_hold_in_every_scenario_at_any_price():
    x, y, d = cp.Variable(), cp.Variable(), cp.Parameter(2)
    rows = np.random.default_rng(0).random((1_500, 2)) * [2, 1]
    program = ScenarioProgram(cp.Minimize(x), [d[0] <= y], [d[1] <= y, y <= x], recourse=[y])
    decision = program.solve({d: rows}, rho=1e-4)
    assert decision.cost == pytest.approx(rows[:, 1].max())
    assert set(decision.support) == {
        rows[:, 1].argmax(),
        *np.flatnonzero(rows[:, 0] > decision.cost),
    }
    assert list(decision.violations({d: [[0, 0], [3, 0], [0, 3]]})) == pytest.approx(
        [0, 3 - decision.cost, np.inf]
    )


def test_whole_recourse_variables():
    x, trucks, load = cp.Variable(), cp.Variable(integer=True), cp.Parameter()
    program = ScenarioProgram(cp.Minimize(x), [load <= 4 * trucks], [trucks <= x], [trucks])
    decision = program.solve({load: [1, 7, 9.5, 3]})
    assert (decision.cost, list(decision.support), decision.risk.lower) == (
        pytest.approx(3),
        [2],
        None,
    )


def test_a_solver_failure_is_not_a_verdict(monkeypatch):
    def fail(*_, **__):
        raise sf.SolverError("The solver failed.")

    monkeypatch.setattr(ConeProgram, "solve", fail)
    with pytest.raises(sf.SolverError):
        problems.ball().solve(np.eye(3))


def test_rows_in_time_order_draw_a_warning():
    problem = problems.interval()
    assert not problem.solve(problem.sample(500)).warnings
    assert "independent" in problem.solve(problem.sample(500).cumsum()).warnings[0]


@pytest.mark.parametrize("rho", [None, 0.07])
def test_coverage_against_the_exact_risk(rho):
    """At beta = 0.4 the bounds do fail, and they would fail far more often for a count too low."""
    problem, beta, runs = problems.interval(), 0.4, 150
    missed = short = 0
    for seed in range(runs):
        decision = problem.solve(problem.sample(60, seed), rho, beta=beta)
        centre, half = decision.value("c"), decision.value("h")
        risk = stats.norm.cdf(centre - half) + stats.norm.sf(centre + half)
        missed += not decision.risk.lower <= risk <= decision.risk.upper
        short += risk > sf.risk_bounds(decision.complexity // 4, 60, beta).upper
    assert 0 < missed <= beta * runs
    assert short > 2 * missed


@pytest.mark.parametrize("dust", [1e-17, 1e-12, 1e-9, 1e-5])
@pytest.mark.parametrize("mixed_units", [False, True])
def test_dust_in_the_constants_does_not_mislead_the_scaling(dust, mixed_units):
    generator, size = np.random.default_rng(0), 20
    root = np.eye(size) + dust * np.triu(generator.normal(size=(size, size)))
    aim, rows = generator.normal(1, 1, size) * np.tile([1, dust], 10), generator.random((200, size))
    units = 10.0 ** generator.integers(-6, 7, size) if mixed_units else np.ones(size)
    x, a = cp.Variable(size), cp.Parameter(size)
    best = cp.Problem(cp.Minimize(cp.sum_squares(root @ (x - aim))), [rows @ x <= 2]).solve()
    cost = cp.Minimize(cp.sum_squares(root @ (x / units - aim)))
    decision = ScenarioProgram(cost, [a @ (x / units) <= 2], [x / units <= 1e9]).solve({a: rows})
    assert decision.cost == pytest.approx(best, rel=1e-6)
    assert decision.complexity == (rows @ x.value > 2 - 1e-6).sum()


@pytest.mark.parametrize("no_limit", [1e6, 1e12])
def test_the_few_scenarios_that_bind_set_the_units(no_limit):
    generator, x, limit = np.random.default_rng(0), cp.Variable(2), cp.Parameter()
    rows = np.where(generator.random(3_000) < 0.97, no_limit, generator.uniform(1, 2, 3_000))
    cone = ScenarioProgram(cp.Maximize(cp.sum(x)), [cp.norm(x) <= limit]).solve({limit: rows})
    assert (cone.cost, cone.complexity) == (pytest.approx(rows.min() * 2**0.5), 1)
    relaxed = ScenarioProgram(cp.Maximize(x[0]), [x[0] <= limit]).solve({limit: rows}, 1 / 10.5)
    assert (relaxed.cost, relaxed.violated) == (pytest.approx(np.sort(rows)[10]), 10)


@pytest.mark.parametrize("spread", [1, 4, 6])
def test_an_exponential_cone_over_many_orders_of_magnitude(spread):
    x, limit = cp.Variable(), cp.Parameter()
    rows = np.random.default_rng(0).lognormal(0, spread, 3_000)
    decision = ScenarioProgram(cp.Maximize(x), [cp.exp(x) <= limit]).solve({limit: rows})
    assert decision.cost == pytest.approx(np.log(rows.min()), abs=1e-5)
    assert list(decision.support) == [rows.argmin()]


@pytest.mark.parametrize("gain", [cp.sqrt, lambda x: -cp.inv_pos(x)])
def test_a_gain_that_never_ends_gets_no_certificate(gain):
    x, floor = cp.Variable(name="x"), cp.Parameter()
    with pytest.raises(sf.UnboundedError, match="along x"):
        ScenarioProgram(cp.Maximize(gain(x)), [x >= floor]).solve({floor: [0.5, 1, 2]})


def test_flat_recourse_margins_are_not_mistaken_for_an_offset():
    x, y, d = cp.Variable(2, nonneg=True), cp.Variable(2, nonneg=True), cp.Parameter(3)
    rows = np.random.default_rng(0).uniform(0.5, 1.5, (1_200, 3))
    hard = [cp.sum(y) == d[0], y[0] <= d[1] * x[0], y[1] <= d[2]]
    program = ScenarioProgram(cp.Minimize(x[0] + 2 * x[1]), [y[1] <= x[1]], hard, [y])
    assert program.solve({d: rows}).cost == pytest.approx((rows[:, 0] / rows[:, 1]).max())


def test_a_scenario_can_hold_the_decision_by_the_domain_of_an_atom():
    x, t, d = cp.Variable(), cp.Variable(), cp.Parameter(2)
    program = ScenarioProgram(cp.Minimize(t + x), [cp.power(x - d[0], 1.5) + d[1] <= t])
    rows = [[1, 0], [0, 5], [-1, 0]]
    decision = program.solve({d: rows})
    assert (decision.value(x), list(decision.support)) == (pytest.approx(1, abs=1e-6), [0, 1])
    assert not decision.degenerate
    assert program.solve({d: [*rows, [1, 0.5]]}).degenerate


def test_nearly_dependent_columns_are_not_taken_for_a_tie():
    """Powers and Chebyshev polynomials span the same fits, but powers are badly conditioned."""
    generator = np.random.default_rng(0)
    points = generator.random(2_000)
    heights = np.sin(6 * points) + 0.1 * generator.normal(size=2_000)
    c, t, basis, height = cp.Variable(10), cp.Variable(), cp.Parameter(10), cp.Parameter()
    program = ScenarioProgram(cp.Minimize(t), [cp.abs(basis @ c - height) <= t])
    tables = np.vander(points, 10), np.polynomial.chebyshev.chebvander(2 * points - 1, 9)
    hard, easy = (program.solve({basis: each, height: heights}) for each in tables)
    assert (hard.cost, list(hard.support)) == (pytest.approx(easy.cost), list(easy.support))


@pytest.mark.parametrize("outlier", [300, 1e5])
def test_an_outlier_that_the_pilot_missed_is_met(outlier):
    ball, ellipse = problems.squared_ball(), problems.matrix_inequality()
    points, matrices = ball.sample(400), ellipse.sample(400)
    points[1, 0] = matrices[1, 0, 0] = outlier
    assert ball.solve(points).cost == pytest.approx(np.ptp(points[:, 0]) ** 2 / 4, rel=1e-3)
    assert ellipse.solve(matrices).cost == pytest.approx(outlier**2, rel=1e-3)


@pytest.mark.parametrize("shift", [300, 1e5])
def test_variables_that_sit_far_from_zero(shift):
    rows = np.random.default_rng(0).normal(size=(400, 3))
    x, t, d = cp.Variable(2), cp.Variable(), cp.Parameter(3)
    found = [
        ScenarioProgram(
            cp.Minimize(t + cp.sum_squares(x - at)), [cp.huber(d[:2] @ (x - at) - d[2]) <= t]
        ).solve({d: rows}, 0.31)
        for at in (0, shift)
    ]
    assert found[1].objective == pytest.approx(found[0].objective, rel=1e-6)
    assert list(found[1].support) == list(found[0].support)


@pytest.mark.parametrize("seed", range(4))
def test_mostly_zero_data_in_a_relaxed_cone_program(seed):
    """The folded scenarios need not move with x, though the curvature says that they do."""
    generator = np.random.default_rng(seed)
    rows = generator.normal(size=(700, 4)) * (generator.random((700, 4)) < 0.03)
    x, t, d, rho = cp.Variable(3), cp.Variable(), cp.Parameter(4), 3 / 700
    decision = ScenarioProgram(cp.Minimize(t), [cp.square(d[:3] @ x - d[3]) <= t]).solve(
        {d: rows}, rho
    )
    full = t + rho * cp.sum(cp.pos(cp.square(rows[:, :3] @ x - rows[:, 3]) - t))
    assert decision.objective == pytest.approx(
        cp.Problem(cp.Minimize(full)).solve(cp.CLARABEL), abs=1e-6
    )


@pytest.mark.parametrize("recourse", [False, True])
def test_scenarios_piled_up_at_a_cap_get_no_lower_bound(recourse):
    """All fifty are needed and no two are equal, yet no new scenario can violate the decision."""
    x, y, d = cp.Variable(60), cp.Variable(), cp.Parameter()
    rows = np.append(np.linspace(0, 0.8, 350), np.linspace(0.91, 1, 50))
    cost, capped = cp.Minimize(x[0] + cp.sum_squares(x[1:])), cp.minimum(d, 0.9)
    parts = ([y <= x[0]], [capped <= y], [y]) if recourse else ([capped <= x[0]],)
    decision = ScenarioProgram(cost, *parts).solve({d: rows}, rho=1 / 49.5)
    assert (decision.complexity, decision.risk.lower) == (50, None)


@pytest.mark.parametrize("rho", [None, 0.3])
@pytest.mark.parametrize("shift", [3e3, 1e4, 3e4])
def test_few_scenarios_of_a_curved_program_far_from_the_origin(shift, rho):
    centre, square, point = cp.Variable(2), cp.Variable(), cp.Parameter(2)
    program = ScenarioProgram(cp.Minimize(square), [cp.sum_squares(centre - point) <= square])
    points = np.random.default_rng(0).normal(size=(8, 2)) * 2
    near, far = (program.solve({point: points + each}, rho=rho) for each in (0, shift))
    assert far.objective == pytest.approx(near.objective, rel=1e-6)
    assert far.support.tolist() == near.support.tolist()


def test_a_square_that_one_heavy_tailed_scenario_decides():
    centre, square, point = cp.Variable(1), cp.Variable(), cp.Parameter(1)
    rules = [cp.sum_squares(centre - point) <= square], [centre <= 3, centre >= -3]
    program = ScenarioProgram(cp.Minimize(square), *rules)
    for seed in (27, 238, 541, 565):
        points = np.random.default_rng(seed).standard_t(1.5, (60, 1))
        best = np.clip((points.max() + points.min()) / 2, -3, 3)
        expected = np.square(points - best).max()
        assert program.solve({point: points}).cost == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_an_exact_fit_of_few_scenarios_is_bounded(count):
    slopes, worst = cp.Variable(4), cp.Variable()
    row, target = cp.Parameter(4), cp.Parameter()
    rules = [cp.huber(row @ slopes - target) <= worst], [slopes <= 3, slopes >= -3]
    program = ScenarioProgram(cp.Minimize(worst), *rules)
    for seed in range(4):
        rows = np.random.default_rng(seed).normal(size=(count, 4))
        decision = program.solve({row: rows, target: rows @ [1, -2, 0.5, 0]}, rho=10)
        assert decision.objective == pytest.approx(0, abs=1e-7)
