"""The proof from the conditions of optimality, beside the search that solves again."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from surefoot.scenario import following, solved
from surefoot.scenario.following import sharpen
from surefoot.scenario.program import ScenarioProgram
from surefoot.scenario.regular import proved
from tests.scenario import problems

x, y, d = cp.Variable(name="x"), cp.Variable(name="y"), cp.Parameter(2, name="d")


@pytest.fixture
def proofs(monkeypatch):
    """Whether each solve was proved regular."""
    seen = []

    def watched(*arguments):
        seen.append(bool(found := sharpen(*arguments)))
        return found

    monkeypatch.setattr(solved, "sharpen", watched)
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
    monkeypatch.setattr(solved, "sharpen", lambda *_: None)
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
    monkeypatch.setattr(following, "proved", lambda *given: seen.append(given))
    ScenarioProgram(cp.Minimize(x), [d[0] <= x]).solve({d: np.array([[1.0, 0], [2, 0]])})
    [(outline, *start)] = seen
    assert proved(outline, *start)
    assert not proved(replace(outline, table=np.array([[2.0, 1], [2, 0]])), *start)


def test_a_whole_number_of_prices_leaves_the_threshold_to_the_tie_break(proofs):
    rows = np.column_stack([np.arange(1.0, 101), np.zeros(100)])
    decision = ScenarioProgram(cp.Minimize(x), [d[0] <= x]).solve({d: rows}, 0.1)
    assert (proofs, decision.cost, decision.violated) == ([False], 90, 10)
