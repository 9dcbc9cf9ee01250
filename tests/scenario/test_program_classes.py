"""The contract that every class of program meets, robust and relaxed."""

from functools import cache

import numpy as np
import pytest

from surefoot import InputError
from tests.scenario import problems

COUNT = 40
every_class = pytest.mark.parametrize("make", problems.CLASSES)
both_ways = pytest.mark.parametrize("relaxed", [False, True], ids=["robust", "relaxed"])


@cache
def solved(make, relaxed):
    problem = make()
    rows, rho = problem.sample(COUNT), problem.load / 6.3 if relaxed else None
    return problem, rows, rho, problem.solve(rows, rho)


def same_values(problem, one, other):
    pairs = zip(one.values.values(), other.values.values(), strict=True)
    return all(np.allclose(a, b, rtol=0, atol=problem.tolerance) for a, b in pairs)


@every_class
@both_ways
def test_equals_a_plain_full_solve(make, relaxed):
    problem, rows, rho, decision = solved(make, relaxed)
    assert decision.objective == pytest.approx(problem.reference(rows, rho), abs=1e-6)
    violated = np.flatnonzero(decision.violates({problem.parameter: rows}))
    assert len(violated) == decision.violated
    assert (decision.violated > 0) == relaxed
    assert set(violated) <= set(decision.support)
    assert (decision.risk.lower is None) == (make is problems.knapsack)


@every_class
@both_ways
def test_the_support_set_alone_gives_the_decision_and_needs_every_member(make, relaxed):
    problem, rows, rho, decision = solved(make, relaxed)
    alone = problem.solve(rows[decision.support], rho)
    assert same_values(problem, alone, decision)
    assert alone.complexity == decision.complexity
    violated = decision.violates({problem.parameter: rows})
    for member in decision.support[~violated[decision.support]]:
        try:
            without = problem.solve(rows[np.setdiff1d(decision.support, member)], rho)
        except InputError:  # Unbounded, or no scenario is left.
            continue
        assert without.violates({problem.parameter: rows[[member]]})[0]


@every_class
@both_ways
def test_row_order_cost_offset_and_cost_units_change_nothing(make, relaxed):
    problem, rows, rho, decision = solved(make, relaxed)
    order = np.random.default_rng(1).permutation(COUNT)
    for offset, unit in [(1e9, 1.0), (0.0, 1e-9), (-1e6, 1e9)]:
        other = problem.solve(rows[order], rho, offset, unit)
        assert same_values(problem, other, decision)
        if not decision.degenerate:
            assert sorted(order[other.support]) == list(decision.support)


@pytest.mark.parametrize("make", [each for each in problems.CLASSES if each().degree])
@both_ways
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_of_the_data_change_nothing(make, relaxed, unit):
    problem, rows, rho, decision = solved(make, relaxed)
    other = problem.solve(rows * unit, rho)
    assert other.objective / unit**problem.degree == pytest.approx(decision.objective, rel=1e-6)
    assert list(other.support) == list(decision.support)
    assert other.violated == decision.violated


@every_class
@both_ways
def test_repeated_rows_keep_the_decision_and_lose_the_lower_bound(make, relaxed):
    problem, rows, rho, decision = solved(make, relaxed)
    twice = problem.solve(np.concatenate([rows, rows]), rho and rho / 2)
    assert same_values(problem, twice, decision)
    assert twice.violated == 2 * decision.violated
    holding = decision.complexity - decision.violated
    if make is not problems.knapsack:  # Its support sets differ in size.
        assert holding <= twice.complexity - twice.violated <= holding * (2 if relaxed else 1)
    assert twice.risk.lower is None


@pytest.mark.parametrize("make", [m for m in problems.CLASSES if m is not problems.not_dpp])
@both_ways
def test_many_scenarios_give_what_their_support_set_gives(make, relaxed):
    """Sampling, scans and folding must not show in the answer."""
    problem = make()
    count = 1_500 if problem.recourse is not None or make is problems.knapsack else 12_000
    rows, rho = problem.sample(count, seed=2), problem.load / 150.3 if relaxed else None
    decision = problem.solve(rows, rho)
    amounts = decision.violations({problem.parameter: rows})
    assert (amounts > 0).sum() == decision.violated
    assert decision.complexity - decision.violated <= 5
    expected = problem.reference(rows[decision.support], rho)
    assert decision.cost + (rho or 0) * amounts.sum() == pytest.approx(expected, abs=2e-6)


@every_class
@both_ways
def test_coverage_by_simulation(make, relaxed):
    """At beta = 0.02, more than one miss in six designs has a chance below 1%."""
    problem, missed = make(), 0
    fresh = {problem.parameter: problem.sample(300 if problem.recourse is not None else 4_000, 99)}
    for seed in range(6):
        decision = problem.solve(
            problem.sample(24, seed), problem.load / 4.3 if relaxed else None, beta=0.02
        )
        missed += (
            not (decision.risk.lower or 0) <= decision.violates(fresh).mean() <= decision.risk.upper
        )
    assert missed <= 1
