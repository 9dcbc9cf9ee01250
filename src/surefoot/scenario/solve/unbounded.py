"""Whether a restricted program has an optimum. No solver's word is taken for that.

It has none if a checked ray lowers the cost, or if a direction of recession keeps lowering it by
ever less. Either way the answer is a far-away point, which the other scenarios may still reject.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import Scenarios, evenly
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.restricted import RestrictedProblem, RestrictedSolution, StalledError
from surefoot.solvers.cones import SECOND_ORDER
from surefoot.solvers.optima.recession import may_be_asymptote, recedes_along, recession_rays
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution

NONE = np.zeros(0, np.int64)


def solve_or_suspect(restricted: RestrictedProblem) -> RestrictedSolution:
    """Any optimum, infeasibility, or a suspicion of "unbounded" for `in_boxes` to settle."""
    problem = restricted.problem
    try:
        found = restricted.solve()
    except StalledError:
        # A cost like -sqrt(x) falls for ever without a ray, and defeats an interior-point method.
        if problem.linear:
            raise
        return RestrictedSolution(Status.UNBOUNDED, restricted, Solution(Status.TIME_LIMIT))
    far = found.optimal and not problem.polyhedral and problem.steps(found.x).max() > tol.RADII[1]
    if (
        far
        and not unattained(found)
        and recedes_along(restricted.program, found.solution, problem.size)
    ):
        return replace(found, status=Status.UNBOUNDED)
    return found


def unattained(found: RestrictedSolution) -> RestrictedSolution | None:
    """A far-away point, if the solver stopped only because its gains became too small to see."""
    problem, step, reach = found.restricted.problem, np.zeros(len(found.x)), tol.RADII[-1]
    for ray in recession_rays(found.restricted.program, found.solution):
        if (ray := ray[: problem.size]).any():
            step, reach = step + reach * ray / np.abs(ray).max(), reach ** (1 / 3)
    if not step.any():
        return None
    step *= max(1.0, problem.steps(found.x).max() / tol.RADII[1])
    x = problem.model.tightened(found.x + step * problem.scaling.size[: problem.size])
    return replace(found, status=Status.UNBOUNDED, x=x)


def in_boxes(
    unbounded: RestrictedSolution, violators: Callable[[RestrictedSolution], Ints]
) -> tuple[RestrictedSolution, Ints]:
    """Solve in ever larger boxes, and last far along the ray, to find what stops it."""
    restricted, reached = unbounded.restricted, None
    problem, shown = restricted.problem, len(unbounded.solution.x) > 0
    for radius in tol.RADII:
        boxed = restricted.boxed(radius)
        if (found := boxed.solve()).optimal:
            # Single rows leave many ways out at first, and any far point shows the next to add.
            if problem.wide and len(violating := violators(found)):
                return found, violating
            shown = shown or bool(recession_rays(restricted.program, boxed.unboxed(found)))
            found = boxed.break_tie(found)
            room = 2 if problem.polyhedral or radius < tol.RADII[-1] else 64
            if np.abs(found.solution.x[: problem.size]).max() > boxed.edge / room:
                found = replace(found, status=Status.UNBOUNDED)
            if len(violating := violators(found)) or found.optimal:
                return found, violating
            reached = found
    if reached is None or not shown:
        raise StalledError(
            "the solver could not tell whether the program is bounded", reached or unbounded
        )
    if unbounded.solution.status is not Status.UNBOUNDED or problem.model.recourse.size:
        return reached, NONE
    ray = unbounded.solution.x[: problem.size]
    ray = np.where(np.abs(ray) > tol.RAY_NEGLIGIBLE * np.abs(ray).max(), ray, 0) / (
        np.abs(ray).max() or 1
    )
    beyond = reached.x + tol.BEYOND * ray * problem.scaling.size[: problem.size]
    found = replace(reached, x=problem.model.tightened(beyond))
    return found, violators(found)


def better_far_point(
    found: RestrictedSolution, rows: Floats, scenarios: Scenarios
) -> RestrictedSolution | None:
    """The last word on an optimum: a far-away point that all the scenarios make better, if any.

    Tangents hide an infimum that is not attained, so where the solver saw some, a few of the `rows`
    show the way. An asymptote cannot be followed exactly, and is refused.
    """
    problem, program = found.restricted.problem, found.restricted.program
    if may_be_asymptote(program, found.solution):
        raise SolverError("the best value may only be approached, ever further out")
    loosens = program.cones["rotated"] | (program.cones["kind"] > SECOND_ORDER)
    if found.restricted.aggregate is None or not loosens.any():
        return None
    few = rows[evenly(len(rows), 3 * problem.batch)]
    near = solve_or_suspect(RestrictedProblem(problem.weighted(scenarios.count / len(few)), few))
    if not near.optimal or not (far := unattained(near)):
        return None
    away = found.x + (far.x - near.x)
    changes = scenarios.map(partial(_changes, problem, found.x, away), "Scanning scenarios")
    cost = problem.model.cost_at(away) - problem.model.cost_at(found.x)
    return replace(far, x=away) if cost + (problem.rho or 0) * sum(changes) < 0 else None


def _changes(problem: CompiledProblem, home: Floats, away: Floats, _: int, rows: Floats) -> float:
    before, after = (problem.excess(x, rows).clip(0) for x in (home, away))
    return float((after - before).sum())


def is_far(problem: CompiledProblem, x: Floats) -> bool:
    return bool(problem.steps(x).max() > tol.RADII[-1])


def gains_far_out(problem: CompiledProblem, far: Floats, violation: float) -> bool:
    """Whether the cost gained by going far out exceeds the penalty for its total `violation`."""
    model, home = problem.model, problem.scaling.origin[: problem.size]
    gain = 2 * (model.cost_at((far + home) / 2) - model.cost_at(far))
    return bool((problem.rho or 0) * violation < gain * (1 - tol.CLEAR_GAIN))
