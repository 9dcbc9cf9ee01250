"""The proof from the conditions of optimality, beside the search that solves again."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from surefoot.scenario.driver import loop as solving
from surefoot.scenario.program import ScenarioProgram
from surefoot.scenario.solve import aggregation as folding
from surefoot.scenario.solve.constraint_generation import solve_restricted
from surefoot.scenario.support import active_set as following
from surefoot.scenario.support.active_set import polish
from surefoot.scenario.support.kkt import verify_kkt
from tests.scenario import problems

pytestmark = pytest.mark.usefixtures("by_solvers")
x, y, d = cp.Variable(name="x"), cp.Variable(name="y"), cp.Parameter(2, name="d")


@pytest.fixture
def proofs(monkeypatch):
    """Whether each solve was proved regular."""
    seen = []

    def watched(*arguments):
        seen.append(bool(found := polish(*arguments)))
        return found

    monkeypatch.setattr(solving, "polish", watched)
    return seen


@pytest.mark.parametrize("make", problems.SMOOTH)
@pytest.mark.parametrize(("count", "share"), [(60, None), (60, 9.3), (9_000, None), (9_000, 400.3)])
def test_the_proof_finds_the_support_set_that_the_search_does(
    make, count, share, proofs, monkeypatch
):
    problem = make()
    rows, rho = problem.sample(count, seed=5), share and problem.load / share
    quick = problem.solve(rows, rho)
    assert proofs == [True]
    monkeypatch.setattr(solving, "polish", lambda *_: None)
    searched = problem.solve(rows, rho)
    assert list(quick.support) == list(searched.support)
    assert quick.objective == pytest.approx(searched.objective, rel=1e-7)
    assert quick.risk.lower is not None


def test_a_regular_cone_optimum_is_exact_to_rounding():
    centre, radius = cp.Variable(2), cp.Variable()
    ball = ScenarioProgram(cp.Minimize(radius), [cp.norm(d - centre) <= radius])
    inside = np.random.default_rng(0).uniform(-2, 2, (50, 2))
    decision = ball.solve({d: np.vstack([inside, [[3, 4], [-3, -4]]]) + 7})
    assert decision.value(centre) == pytest.approx([7, 7], abs=1e-13)
    assert decision.cost == pytest.approx(5, abs=1e-13)


@pytest.mark.parametrize(
    ("cost", "uncertain", "certain", "rows", "support"),
    [
        pytest.param(x, [d[0] <= x], [y >= 0], [[1, 0], [2, 0]], [1], id="a bound without a price"),
        pytest.param(
            x + cp.square(cp.pos(y)),
            [d[0] <= x],
            [],
            [[1, 0], [2, 0]],
            [1],
            id="curvature on one side only",
        ),
        pytest.param(
            x + cp.abs(y),
            [d[0] <= x, d[1] <= y],
            [],
            [[1, 0], [2, -1]],
            [1],
            id="a kink does a scenario's work",
        ),
        pytest.param(
            x + y / 2,
            [d[0] + cp.abs(y - d[1]) <= x],
            [],
            [[1, 0], [0, 1]],
            [0],
            id="one scenario's kink does another's work",
        ),
        pytest.param(
            x + y,
            [d[0] <= x, d[1] <= y],
            [y >= 1],
            [[1, 1], [2, 0]],
            [1],
            id="a bound does a scenario's work",
        ),
        pytest.param(
            x + cp.square(y - 1),
            [d[0] <= x, d[1] <= y],
            [],
            [[1, 1], [2, 0]],
            [1],
            id="a scenario touches without a price",
        ),
    ],
)
def test_ties_are_left_to_the_search(cost, uncertain, certain, rows, support, proofs):
    decision = ScenarioProgram(cp.Minimize(cost), uncertain, certain).solve({d: np.array(rows)})
    assert (proofs, list(decision.support)) == ([False], support)


def test_an_outline_that_leaves_out_a_tied_scenario_is_not_proved(monkeypatch):
    seen = []
    monkeypatch.setattr(following, "verify_kkt", lambda *given: seen.append(given))
    ScenarioProgram(cp.Minimize(x), [d[0] <= x]).solve({d: np.array([[1.0, 0], [2, 0]])})
    [(active, *start)] = seen
    assert verify_kkt(active, *start)
    assert not verify_kkt(replace(active, table=np.array([[2.0, 1], [2, 0]])), *start)


@pytest.mark.parametrize(("shift", "cost", "violated"), [(0, 90, 10), (-200, -109, 9)])
def test_a_whole_number_of_prices_leaves_the_threshold_nearest_zero(shift, cost, violated, proofs):
    rows = np.column_stack([np.arange(1.0, 101) + shift, np.zeros(100)])
    decision = ScenarioProgram(cp.Minimize(x), [d[0] <= x]).solve({d: rows}, 0.1)
    assert (proofs, decision.cost, decision.violated) == ([True], cost, violated)
    assert decision.complexity == violated + 1


@pytest.mark.parametrize(("count", "seed"), [(1_000, 9), (1_000, 13), (20_000, 21)])
def test_that_tie_is_broken_where_heavy_tails_defeat_the_cone_solver(count, seed):
    rows = np.random.default_rng(seed).standard_t(1.5, (count, 2 + seed % 3))
    centre, point = cp.Variable(rows.shape[1]), cp.Parameter(rows.shape[1])
    program = ScenarioProgram(cp.Minimize(x), [cp.sum_squares(centre - point) <= x])
    decision = program.solve({point: rows}, shortfall=0.95)
    losses = np.sort(np.square(rows - decision.value(centre)).sum(axis=1))
    assert decision.cost == pytest.approx(losses[-1 - count // 20], rel=1e-12)
    assert decision.complexity == count // 20 + 1


def test_a_scenario_that_curvature_makes_needless_is_not_counted(proofs):
    program = ScenarioProgram(cp.Minimize(cp.square(x - 2)), [d[0] <= x])
    decision = program.solve({d: np.array([[1.0, 0], [2, 0]])}, 0.5)
    assert (proofs, decision.complexity) == ([False], 0)


def test_many_rows_a_scenario_need_only_a_narrow_band(monkeypatch):
    """Some rows lead in no scenario near the start, and so give Newton's method no curvature."""
    stock, demand, sizes = cp.Variable(24), cp.Parameter(24), []
    rows = np.random.default_rng(1).normal(size=(100_000, 24)) * np.linspace(0.5, 2, 24)

    def attempted(problem, chosen, *rest):
        sizes.append(len(chosen))
        assert len(chosen) < 5_000
        return solve_restricted(problem, chosen, *rest)

    monkeypatch.setattr(folding, "solve_restricted", attempted)
    cost = cp.Minimize(np.linspace(1, 2, 24) @ stock / 24)
    decision = ScenarioProgram(cost, [demand <= stock]).solve({demand: rows}, 1.0137e-3)
    assert sizes and decision.violated < 1.5 / 1.0137e-3 < decision.complexity
