"""False alarms on independent rows, and what a walk-forward record costs."""

import time

import cvxpy as cp
import numpy as np
import pandas as pd

import surefoot as sf
from benchmarks.harness import Row
from surefoot.scenario.data.independence import dependence
from tests.scenario.test_independence import DRAWS


def cpu_time(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def portfolio(size):
    w, t, r = cp.Variable(size, nonneg=True), cp.Variable(), cp.Parameter(size)
    return sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1]), r


def days(values):
    return pd.DataFrame(values, pd.date_range("1970-01-01", periods=len(values)))


def rows():
    rng = np.random.default_rng(2027)
    shapes = [(count, width) for count in (40, 100, 250, 1000, 5000) for width in (1, 2, 5, 20)]
    alarms = [
        bool(dependence(draw(rng, shape)).doubts)
        for draw in DRAWS.values()
        for shape in shapes
        for _ in range(100)
    ]
    work = f"Doubts about {len(alarms):,} independent tables"
    yield Row(work, "the aim", 1000 * np.mean(alarms), 1, 1, "in 1,000")
    program, r = portfolio(3)
    broken = [
        program.solve(
            {r: days(rng.standard_t(4, (count, 3)))}, shortfall=0.9, beta=0.05
        ).walk_forward.broken
        for count in (100, 500, 3000)
        for _ in range(300)
    ]
    work = f"Broken records of {len(broken):,} independent histories, beta 0.05"
    yield Row(work, "the aim", 1000 * np.mean(broken), 1, 1, "in 1,000")
    stock, demand = cp.Variable(), cp.Parameter()
    tight = sf.ScenarioProgram(cp.Minimize(stock), [demand <= stock])
    broken = [
        tight.solve({demand: days(rng.normal(size=4000))}, risk=0.05, beta=0.05).walk_forward.broken
        for _ in range(500)
    ]
    work = f"Broken records of {len(broken):,} such histories, at a stated risk"
    yield Row(work, "the aim", 1000 * np.mean(broken), 1, 1, "in 1,000")
    program, r = portfolio(20)
    for count in (1000, 12_000):
        data = {r: days(rng.standard_t(4, (count, 20)))}
        ours, theirs = (
            cpu_time(lambda d=data, w=walk: program.solve(d, shortfall=0.95, walk_forward=w))
            for walk in (True, False)
        )
        yield Row(f"Relaxed LP with its record, {count:,} days x 20", "without", ours, theirs, 0.25)
