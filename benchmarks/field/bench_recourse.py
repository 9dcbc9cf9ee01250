"""Programs with recourse, beside the extensive form or a loop that adds scenarios.

A mean is designed on some of the scenarios and measured on the rest. So its decision must be
optimal for the former, and its cost must agree with the optimum on all of them within its error.
"""

import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.field import two_stage
from benchmarks.field.two_stage import TwoStage
from benchmarks.harness import Row, released, same_optimum, timed
from surefoot.core.arrays import Floats

_BOOLEAN = """
import cvxpy as cp, numpy as np, surefoot as sf, sys, time
def solve(count):
    rng, own = np.random.default_rng(1), cp.Variable(nonneg=True)
    hired, hires = cp.Variable(nonneg=True), cp.Variable(boolean=True)
    need, chance = cp.Parameter(), cp.Parameter()
    certain = [hired <= 1e6 * hires, hires <= 2 * chance]
    program = sf.ScenarioProgram(cp.Minimize(own), [own + hired >= need], certain, [hired, hires])
    return program.solve({need: rng.uniform(50, 100, count), chance: rng.random(count)}).cost
solve(20)
start = time.process_time()
print(solve(3000), time.process_time() - start)
"""


def ours(model: TwoStage, mean: bool, rho: float | None) -> tuple[Any, Floats]:
    x = model.decision()
    y, data = cp.Variable(model.own, nonneg=True), [cp.Parameter(e.shape[1]) for e in model.data]
    running, uncertain, certain = model.stage(x, data, y)
    cost = cp.Minimize(model.prices @ x + (sf.expected(running) if mean else 0))
    program = sf.ScenarioProgram(cost, uncertain, certain + model.limits(x), recourse=[y])
    decision = program.solve(dict(zip(data, model.data, strict=True)), rho)
    return decision, decision.value(x)


def extensive(
    model: TwoStage, mean: bool, rho: float | None, rows: Any, options: Any, fixed: Any = None
) -> tuple[float, Floats, Floats]:
    """The objective, the decision and each scenario's violation. The decision may be `fixed`."""
    data = [each[rows] for each in model.data]
    x = model.decision() if fixed is None else cp.Constant(fixed)
    running, uncertain, certain = model.stage(
        x, data, cp.Variable((len(data[0]), model.own), nonneg=True)
    )
    cost, excess = model.prices @ x + (cp.mean(running) if mean else 0), cp.Constant(0)
    if rho:
        excess = cp.Variable((len(data[0]), 1), nonneg=True)
        cost, uncertain = cost + rho * cp.sum(excess), [each.expr <= excess for each in uncertain]
    limits = model.limits(x) if fixed is None else []
    problem = cp.Problem(cp.Minimize(cost), uncertain + certain + limits)
    problem.solve(canon_backend="SCIPY", **options)
    if problem.status != cp.OPTIMAL:
        raise cp.SolverError(problem.status)
    return problem.value, x.value, np.ravel(excess.value)


def adding(model: TwoStage, options: Any) -> tuple[float, Floats, Floats]:
    """Solve on a few scenarios, test all in one program, and add the worst."""
    working = np.arange(20)
    while True:
        found = extensive(model, False, None, working, {"solver": cp.HIGHS})
        excess = extensive(model, False, 1.0, slice(None), options, found[1])[2]
        if not len(worst := np.setdiff1d(np.argsort(excess)[-20:], working)) or excess.max() < 1e-6:
            return found
        working = np.append(working, worst)


def quickest(*ways: Callable[[Any], tuple[float, Floats, Floats]]) -> tuple[float, float]:
    """The least time of any way on any solver, and its optimum. HiGHS stops once it has lost."""
    best = np.inf, np.nan
    for method in (None, "simplex", "ipm"):
        for way in ways:
            highs = {"solver": cp.HIGHS, "highs_options": {"solver": method, "time_limit": best[0]}}
            with suppress(cp.SolverError), warnings.catch_warnings(action="ignore"):
                solve = partial(way, highs if method else {"solver": cp.CLARABEL})
                seconds, found = timed(solve)
                seconds = min(seconds, timed(solve)[0]) if seconds < 0.4 else seconds
                best = min(best, (seconds, found[0]))
    return best


def expected_cost(model: TwoStage) -> Row:
    seconds, (decision, x) = timed(partial(ours, model, True, None), 2)
    theirs, optimum = quickest(partial(extensive, model, True, None, slice(None)))
    designed = partial(extensive, model, True, None, decision.designed, {"solver": cp.HIGHS})
    same_optimum(designed(x * (1 + 1e-9))[0], designed()[0], 1e-3 if model.booleans else 1e-6)
    # Where a held-out scenario is violated, the extensive form pays to meet it.
    if not decision.violated:
        same_optimum(decision.cost, optimum, 4 * decision.cost_error / abs(optimum))
    work = f"Expected cost: {model.name}, N = {decision.scenarios:,}"
    return Row(work, "the extensive form, best solver", seconds, theirs, 5)


def feasibility(model: TwoStage, rho: float | None = None) -> Row:
    seconds, (decision, _) = timed(partial(ours, model, False, rho), 2)
    ways = [partial(adding, model)] * (rho is None)
    theirs, optimum = quickest(*ways, partial(extensive, model, False, rho, slice(None)))
    same_optimum(decision.objective, optimum)
    work = f"{'Relaxed' if rho else 'Robust'}: {model.name}, N = {decision.scenarios:,}"
    beside = "the extensive form" + " or a loop that adds scenarios" * (rho is None)
    return Row(work, f"{beside}, best solver", seconds, theirs, 2)


def one_boolean() -> Row:
    command = [sys.executable, "-c", _BOOLEAN]
    cost, seconds = map(float, subprocess.check_output(command).split())
    with released() as environment:
        before, theirs = map(float, subprocess.check_output(command, env=environment).split())
    same_optimum(cost, before)
    return Row("One boolean recourse variable, N = 3,000", "commit 7b68c3c", seconds, theirs, 10)


def rows() -> Iterator[Row]:
    transport = two_stage.transport
    yield expected_cost(two_stage.generation(1, 4000))
    yield expected_cost(transport(1, 4000, 3, 5))
    yield expected_cost(transport(1, 4000, 3, 5, shed=False, tolls=True))
    yield expected_cost(two_stage.substitution(1, 4000))
    yield expected_cost(two_stage.farmer(1, 4000))
    yield expected_cost(two_stage.supply_chain(1, 1000))
    for model in (transport(1, 10_000, 3, 5, False), two_stage.supply_chain(1, 1000, False)):
        yield feasibility(model)
        yield feasibility(model, 400 / len(model.data[0]))
    yield feasibility(two_stage.generation(1, 1000, shed=False), 0.1)
    yield feasibility(two_stage.lossy_generation(1, 1000), 0.1)
    yield one_boolean()
