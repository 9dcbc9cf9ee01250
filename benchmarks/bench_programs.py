"""Scenario programs with their certificates, beside one vectorised cvxpy solve without one.

Both sides build their model inside the timing. cvxpy gets whichever solver is quickest on a sample.
"""

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import Row, timed

SIZE, MANY, FEW = 20, 100_000, 1_000
VIOLATED = 0.04


def draw(count, seed=0):
    """Heavy-tailed daily returns with a common factor."""
    generator = np.random.default_rng(seed)
    market = generator.normal(size=(count, 1)) * np.linspace(0.2, 0.8, SIZE)
    return 0.01 * (market + generator.standard_t(5, (count, SIZE))) + 0.0005


def portfolio(data):
    """The cost, the margin of one scenario or of all, and the certain constraints."""
    weights, loss = cp.Variable(SIZE, nonneg=True), cp.Variable()
    return loss, -data @ weights - loss, [cp.sum(weights) == 1]


def ball(data):
    centre, radius = cp.Variable(SIZE), cp.Variable()
    if data.ndim == 1:
        return radius, cp.norm(data - centre) - radius, []
    return radius, cp.norm(data - centre[None, :], axis=1) - radius, []


def program(model):
    scenario = cp.Parameter(SIZE, name="scenario")
    cost, margin, certain = model(scenario)
    return sf.ScenarioProgram(cp.Minimize(cost), [margin <= 0], certain)


def ours(model, rows, rho):
    return program(model).solve({"scenario": rows}, rho).objective


def theirs(model, rows, rho, solver):
    cost, margin, certain = model(rows)
    slack = cp.Variable(len(rows), nonneg=True) if rho else 0
    objective = cp.Minimize(cost + (rho * cp.sum(slack) if rho else 0))
    return cp.Problem(objective, [margin <= slack, *certain]).solve(solver)


def compare(work, model, count, relaxed, goal):
    rows, rho = draw(count), 1 / (VIOLATED * count) if relaxed else None
    trial, solvers = rows[:20_000], [cp.CLARABEL, cp.HIGHS] if model is portfolio else [cp.CLARABEL]
    repeats = 20 if count == FEW else 1
    trial_rho = rho and rho * count / len(trial)
    solver = (
        min(solvers, key=lambda s: timed(lambda: theirs(model, trial, trial_rho, s), repeats)[0])
        if solvers[1:]
        else solvers[0]
    )
    slow, expected = timed(lambda: theirs(model, rows, rho, solver), repeats)
    fast, found = timed(lambda: ours(model, rows, rho), max(repeats, 5))
    assert abs(found - expected) < 1e-5 * abs(expected), (found, expected)
    label = f"{work} with its certificate, N = {count:,} x {SIZE}"
    return Row(label, f"one vectorised cvxpy solve ({solver})", fast, slow, goal)


def sweep():
    """From 10% of the scenarios violated to 1%, beside the mean of the same solves one by one."""
    data, prices = {"scenario": draw(MANY)}, 1 / (MANY * np.geomspace(0.1, 0.01, 20))
    together, _ = timed(lambda: program(portfolio).sweep(data, prices), 5)
    apart, _ = timed(lambda: [program(portfolio).solve(data, rho) for rho in prices], 3)
    label = f"20-point sweep of a relaxed LP, N = {MANY:,} x {SIZE}"
    return Row(label, "five single solves", together, apart / 4, 1)


def rows():
    yield compare("Robust LP", portfolio, MANY, False, 50)
    yield compare("Relaxed LP", portfolio, MANY, True, 30)
    yield compare("Robust LP", portfolio, FEW, False, 1)
    yield compare("Robust cone program", ball, MANY, False, 50)
    yield compare("Relaxed cone program", ball, MANY, True, 10)
    yield sweep()
