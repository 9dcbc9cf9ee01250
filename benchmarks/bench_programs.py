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
    repeats, trials = (20, 20) if count == FEW else (1, 5)
    trial_rho = rho and rho * count / len(trial)
    solver = (
        min(solvers, key=lambda s: timed(lambda: theirs(model, trial, trial_rho, s), trials)[0])
        if solvers[1:]
        else solvers[0]
    )
    slow, expected = timed(lambda: theirs(model, rows, rho, solver), repeats)
    fast, found = timed(lambda: ours(model, rows, rho), max(repeats, 5))
    assert abs(found - expected) < 1e-5 * abs(expected), (found, expected)
    label = f"{work} with its certificate, N = {count:,} x {SIZE}"
    return Row(label, f"one vectorised cvxpy solve ({solver})", fast, slow, goal)


def tethered(data):
    """The portfolio, within a radius of one asset."""
    weights, loss = cp.Variable(SIZE, nonneg=True), cp.Variable()
    near = cp.norm(weights - np.eye(SIZE)[-1]) <= cp.Parameter(nonneg=True, name="radius")
    return loss, -data @ weights - loss, [cp.sum(weights) == 1, near]


def sweep(work, model, swept, singles):
    """Beside the mean of the same solves one by one."""
    data = {"scenario": draw(MANY)}
    together, found = timed(lambda: program(model).sweep(data, **swept), 5)
    apart, expected = timed(lambda: [program(model).solve(data, **each) for each in singles], 3)
    for one, other in zip(found.decisions, expected, strict=True):
        assert np.array_equal(one.support, other.support)
    label = f"20-point sweep of {work}, N = {MANY:,} x {SIZE}"
    return Row(label, "five single solves", together, apart / 4, 1)


def sweeps():
    shares, radii = np.geomspace(0.1, 0.01, 20), np.linspace(0.05, 1, 20)
    prices, levels = 1 / (MANY * shares), np.linspace(0.9, 0.995, 20)
    for work, model, name, values in (
        ("rho, LP", portfolio, "rho", prices),
        ("rho, cone program", ball, "rho", prices),
        ("the shortfall level, LP", portfolio, "shortfall", levels),
    ):
        yield sweep(work, model, {name: values}, [{name: each} for each in values])
    for kind, rho in (("robust", None), ("relaxed", 1 / (VIOLATED * MANY))):
        singles = [{"rho": rho, "constants": {"radius": each}} for each in radii]
        yield sweep(f"a radius, {kind}", tethered, {"rho": rho, "over": ("radius", radii)}, singles)


def rows():
    yield compare("Robust LP", portfolio, MANY, False, 50)
    yield compare("Relaxed LP", portfolio, MANY, True, 30)
    yield compare("Robust LP", portfolio, FEW, False, 1)
    yield compare("Robust cone program", ball, MANY, False, 50)
    yield compare("Relaxed cone program", ball, MANY, True, 10)
    yield from sweeps()
