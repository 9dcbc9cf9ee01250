"""Joint safety stocks at a stated risk, beside the relaxed program in cvxpy.

The rival takes far too long on all the scenarios, so it gets a few, and the ratio is a floor.
"""

from functools import partial

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import Row, same_optimum, timed

SITES, DAYS, RIVAL_DAYS, RISK = 100, 50_000, 4_000, 0.05


def instance(skewed, seed=0):
    """Prices, and two samples of demands that share one factor."""
    rng = np.random.default_rng(seed)
    prices, means, spreads = rng.uniform([1, 50, 0.1], [5, 200, 0.3], (SITES, 3)).T
    scores = 0.5 * rng.normal(size=(2, DAYS, 1)) + 0.866 * rng.normal(size=(2, DAYS, SITES))
    return prices, *means * (np.exp(spreads * scores) if skewed else 1 + spreads * scores)


def ours(prices, days, **options):
    stock, demand = cp.Variable(SITES, name="stock"), cp.Parameter(SITES, name="demand")
    program = sf.ScenarioProgram(cp.Minimize(prices @ stock), [demand <= stock])
    decision = program.solve({demand: days}, **options)
    return decision, decision.value(stock)


def plain(prices, days, rho):
    """Clarabel is the quicker solver at this size."""
    stock, short = cp.Variable(SITES), cp.Variable((len(days), 1), nonneg=True)
    cost = cp.Minimize(prices @ stock + rho * cp.sum(short))
    return cp.Problem(cost, [days <= stock[None] + short]).solve(cp.CLARABEL), stock.value


def rows():
    for skewed in (False, True):
        prices, days, fresh = instance(skewed)
        few, rho = days[:RIVAL_DAYS], prices.sum() / (RISK * RIVAL_DAYS)
        theirs, (optimum, rival) = timed(partial(plain, prices, few, rho))
        same_optimum(ours(prices, few, rho=rho)[0].objective, optimum)
        mine, (decision, stock) = timed(partial(ours, prices, days, risk=RISK))
        # Another program, so its promise is checked, and its cost beside the rival's at that risk.
        risk = (fresh > stock).any(axis=1).mean()
        alike = rival + np.quantile((fresh - rival).max(axis=1), 1 - risk)
        assert risk <= RISK and decision.cost <= 1.01 * prices @ alike
        yield Row(
            f"Joint safety stock, {SITES} sites, N = {DAYS:,}, with `risk`{', skewed' * skewed}",
            f"one vectorised cvxpy solve of the relaxed program, on {RIVAL_DAYS:,} of them",
            mine,
            theirs,
            10,
        )
