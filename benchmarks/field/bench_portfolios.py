"""Portfolios of least expected shortfall, beside one vectorised solve in cvxpy."""

from functools import partial

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import Row, same_optimum, timed

LEVEL, RISK = 0.95, 0.1


def returns(assets, days, seed):
    """One market factor, and heavy tails. The first days do not depend on how many follow."""
    traits, market, own = np.random.default_rng(seed).spawn(3)
    means, betas, spreads = traits.uniform([0, 0.005, 0.005], [0.001, 0.015, 0.02], (assets, 3)).T
    common = market.standard_t(4, (days, 1))
    return means + betas * common + spreads * own.standard_t(4, (days, assets))


def holdings(assets, most):
    weights = cp.Variable(assets, nonneg=True, name="weights")
    if most is None:
        return weights, [cp.sum(weights) == 1]
    held = cp.Variable(assets, boolean=True, name="held")
    return weights, [cp.sum(weights) == 1, weights <= held, cp.sum(held) <= most]


def ours(days, most, **options):
    weights, certain = holdings(days.shape[1], most)
    limit, day = cp.Variable(name="limit"), cp.Parameter(days.shape[1], name="day")
    program = sf.ScenarioProgram(cp.Minimize(limit), [-day @ weights <= limit], certain)
    decision = program.solve({day: days}, **options)
    return decision, decision.value(weights)


def plain(days, most, solver=cp.HIGHS):
    weights, certain = holdings(days.shape[1], most)
    limit, excess = cp.Variable(), cp.Variable(len(days), nonneg=True)
    cost = cp.Minimize(limit + cp.sum(excess) / ((1 - LEVEL) * len(days)))
    problem = cp.Problem(cost, [*certain, -days @ weights - limit <= excess])
    return problem.solve(solver), weights.value


def few_assets(seeds=(0, 1)):
    times = np.zeros(3)
    for seed in seeds:
        days, fresh = np.split(returns(64, 101_000, seed), [1_000])
        theirs, (optimum, rival) = timed(partial(plain, days, 8))
        exact, (decision, _) = timed(partial(ours, days, 8, shortfall=LEVEL))
        same_optimum(decision.objective, optimum, 1e-4)  # The rival's default gap.
        stated, (decision, weights) = timed(partial(ours, days, 8, risk=RISK))
        # Another program, so its promise is checked, and its limit beside the rival's at that risk.
        risk = (-fresh @ weights > decision.cost).mean()
        assert risk <= RISK and decision.cost <= 1.1 * np.quantile(-fresh @ rival, 1 - risk)
        times += theirs, exact, stated
    theirs, exact, stated = times / len(seeds)
    work = "Shortfall portfolio, 8 of 64 assets, N = 1,000, with"
    yield Row(f"{work} `risk`", "one plain MILP", stated, theirs, 2)
    yield Row(f"{work} `shortfall`", "one plain MILP", exact, theirs, 0.5)


def best_return(days, limit, stated):
    """Under a limit on the shortfall. Returns the mean return, and Surefoot's standard error."""
    weights, certain = holdings(days.shape[1], None)
    if stated:
        day = cp.Parameter(days.shape[1])
        certain.append(sf.shortfall(-day @ weights, LEVEL) <= limit)
        program = sf.ScenarioProgram(cp.Maximize(sf.expected(day @ weights)), [], certain)
        return (decision := program.solve({day: days})).cost, decision.cost_error
    edge = cp.Variable()
    certain.append(edge + cp.mean(cp.pos(-days @ weights - edge)) / (1 - LEVEL) <= limit)
    return cp.Problem(cp.Maximize(days.mean(axis=0) @ weights), certain).solve(cp.CLARABEL)


def limited(count):
    days = returns(20, count, 0)
    mine, (found, error) = timed(partial(best_return, days, 0.05, True))
    theirs, optimum = timed(partial(best_return, days, 0.05, False))
    same_optimum(found, optimum, 4 * error / optimum)
    work = f"Best return under a limit on the shortfall, 20 assets, N = {count:,}"
    return Row(work, "one vectorised cvxpy solve (CLARABEL)", mine, theirs, 2)


def rows():
    ours(returns(4, 400, 0), 2, risk=RISK)  # Imports.
    yield from few_assets()
    days = returns(450, 250, 0)
    mine, (decision, _) = timed(partial(ours, days, None, shortfall=LEVEL), 5)
    rivals = [timed(partial(plain, days, None, name), 5) for name in (cp.HIGHS, cp.CLARABEL)]
    theirs, (optimum, _) = min(rivals, key=lambda each: each[0])
    same_optimum(decision.objective, optimum)
    work = "Shortfall portfolio, 450 assets x 250 days"
    yield Row(work, "one vectorised cvxpy solve, best solver", mine, theirs, 1)
    yield from map(limited, (2_000, 20_000))
