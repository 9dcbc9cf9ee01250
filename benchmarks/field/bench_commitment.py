"""Unit commitment with spinning reserve, and a knapsack, beside the best plain MILP.

The plain MILP gives no certificate, and breaks no ties.
"""

from functools import partial

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import Row, same_optimum, timed

HOURS, RISK = 24, 0.1


class Commitment:
    """Thermal units with start-up costs, ramps and least times on and off.

    Their reserve must cover the error of the forecast in every hour.
    """

    def __init__(self, units, seed):
        self._rng = rng = np.random.default_rng(seed)
        self._most = most = np.sort(rng.uniform(50, 450, units))[::-1, None]
        self._running = 15 + 2_000 / most + rng.uniform(0, 4, (units, 1))
        self._idle = most * rng.uniform(2, 4, (units, 1))
        self._starting = most * rng.uniform(4, 10, (units, 1))
        self._stays = np.ceil(most.ravel() / 60).astype(int)
        self._load = most.sum() * (0.6 - 0.2 * np.cos(2 * np.pi * (np.arange(HOURS) - 3) / HOURS))
        self.price = 1_500

    def draw(self, count):
        errors = self._rng.normal(size=(count, HOURS))
        for hour in range(1, HOURS):
            errors[:, hour] = 0.8 * errors[:, hour - 1] + 0.6 * errors[:, hour]
        return 0.03 * self._load * errors

    def model(self):
        """The cost, the certain constraints, and the margins of some scenarios."""
        most, shape = self._most, (len(self._most), HOURS)
        on = cp.Variable(shape, boolean=True, name="on")
        start, stop, output, reserve = (
            cp.Variable(shape, nonneg=True, name=name)
            for name in ("start", "stop", "output", "reserve")
        )
        before = cp.hstack([most > np.median(most), on[:, :-1]])
        certain = [
            on - before == start - stop,
            cp.sum(output, axis=0) == self._load,
            output >= cp.multiply(0.3 * most, on),
            output + reserve <= cp.multiply(most, on),
            reserve <= cp.multiply(0.25 * most, on),
            cp.abs(cp.diff(output, axis=1)) <= 0.5 * most,
        ]
        for unit, hours in enumerate(self._stays):
            window = np.tri(HOURS) - np.tri(HOURS, k=-hours)
            certain += [window @ start[unit] <= on[unit], window @ stop[unit] <= 1 - on[unit]]
        cost = cp.sum(self._running.T @ (output + 0.1 * reserve) + self._idle.T @ on)
        cost += cp.sum(self._starting.T @ start)
        held = cp.sum(reserve, axis=0)
        return cost, certain, lambda errors: errors - (held if errors.ndim == 1 else held[None])

    def robust(self, days):
        """The errors only add, so each hour's worst is all that matters."""
        return days.max(axis=0, keepdims=True)


class Knapsack:
    """Items of uncertain weight, whose values follow their weights."""

    def __init__(self, items, seed):
        self._rng = rng = np.random.default_rng(seed)
        self._means = rng.uniform(10, 100, items)
        self._values, self.price = self._means + rng.uniform(0, 20, items), 20

    def draw(self, count):
        return self._means * self._rng.lognormal(0, 0.15, (count, len(self._means)))

    def model(self):
        take, room = cp.Variable(len(self._means), boolean=True), 0.4 * self._means.sum()
        return -self._values @ take, [], lambda weights: (weights @ take - room)[..., None]

    def robust(self, days):
        return days


def ours(case, days, **options):
    (cost, certain, margins), day = case.model(), cp.Parameter(days.shape[1], name="day")
    program = sf.ScenarioProgram(cp.Minimize(cost), [margins(day) <= 0], certain)
    return program.solve({day: days}, **options), day


def plain(case, days, rho):
    cost, certain, margins = case.model()
    short = cp.Variable((len(days), 1), nonneg=True) if rho else 0
    rule = margins(days if rho else case.robust(days)) <= short
    problem = cp.Problem(cp.Minimize(cost + rho * cp.sum(short) if rho else cost), [*certain, rule])
    return problem.solve(cp.HIGHS, mip_rel_gap=1e-6)


def compared(name, case, count):
    days, name = case.draw(count), f"{name}, N = {count:,}"
    for kind, rho in (("robust", None), ("relaxed", case.price / count)):
        theirs, optimum = timed(partial(plain, case, days, rho))
        mine, (decision, _) = timed(partial(ours, case, days, rho=rho))
        same_optimum(decision.objective, optimum)
        yield Row(f"{name}, {kind}", "one plain MILP", mine, theirs, 2)
    mine, (decision, day) = timed(partial(ours, case, days, risk=RISK))
    # Another program, so it is its promise that is checked.
    assert decision.violates({day: case.draw(20_000)}).mean() <= RISK
    yield Row(f"{name}, with `risk`", "one plain MILP of the relaxed program", mine, theirs, 2)


def rows():
    ours(case := Knapsack(4, 0), case.draw(400), risk=RISK)  # Imports.
    yield from compared("Unit commitment, 10 units x 24 hours", Commitment(10, 0), 500)
    yield from compared("Knapsack, 30 items", Knapsack(30, 0), 1_000)
