"""Solve for a table of scenarios in memory: a small pilot first, then the method that suits."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario.data.source import evenly
from surefoot.scenario.solve.aggregation import solve_band
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.constraint_generation import (
    by_range,
    generate_constraints,
    highest,
    solve_restricted,
    worst_outside,
)
from surefoot.scenario.solve.cutting import solve_by_cuts
from surefoot.scenario.solve.rescale import PilotScaleError, check_scale
from surefoot.scenario.solve.restricted import RestrictedProblem, RestrictedSolution
from surefoot.scenario.solve.smoothing import smoothed_newton
from surefoot.scenario.solve.unbounded import (
    NONE,
    gains_far_out,
    is_far,
    solve_or_suspect,
    unattained,
)
from surefoot.solvers.outcome import Status


@dataclass(frozen=True, eq=False)
class WarmStart:
    """A point to go on from, the rows that hold it, and the share that it is likely to violate.

    `complete` is the solution that it came from, where that had all the rows already.
    """

    x: Floats
    working: Ints
    share: float = 0.0
    feasible: bool = True
    complete: RestrictedSolution | None = None


def any_optimum(problem: CompiledProblem, rows: Floats) -> RestrictedSolution:
    """For a few scenarios, perhaps without the tie-break. Raises `SolverError` where it fails."""
    return (
        solve_by_cuts(problem, rows) if problem.wide else RestrictedProblem(problem, rows).solve()
    )


def solve_table(problem: CompiledProblem, rows: Floats) -> RestrictedSolution:
    if problem.wide:
        return solve_by_cuts(problem, rows)
    if isinstance(start := pilot(problem, rows), RestrictedSolution):
        return start
    if found := start.complete:
        return replace(found.restricted.break_tie(found), working=np.arange(len(rows)))
    return solve_from(problem, rows, start, start.share * len(rows))


def pilot(problem: CompiledProblem, rows: Floats) -> WarmStart | RestrictedSolution:
    """A start from a few of the rows, or the verdict if there is no optimum."""
    robust = problem.rho is None
    working = evenly(len(rows), 2 * problem.batch if robust else max(64, 3 * problem.batch))
    while True:
        light = problem.weighted(len(rows) / len(working))
        first = found = solve_or_suspect(RestrictedProblem(light, rows[working]))
        if found.status is Status.INFEASIBLE:
            return replace(found, working=working)
        if not found.optimal or (robust and unattained(found)):
            if robust:
                if not (found := generate_constraints(problem, rows, working)).optimal:
                    return found
                working = found.working
            else:
                found, _ = solve_restricted(light, rows[working], None, lambda _: NONE)
        if found.optimal:
            if robust or not unattained(found):
                check_scale(found, PilotScaleError)
            share = 0.0 if robust else found.restricted.load(found) / len(working)
            held = working if problem.integer and robust else working[found.needed]
            complete = problem.polyhedral and len(working) == len(rows) and first is found
            return WarmStart(found.x, held, share, complete=found if complete else None)
        if not len(found.x) or len(working) == len(rows):
            return replace(found, working=working)
        if gains_far_out(problem, found.x, problem.total_violation(found.x, rows)):
            return replace(found, working=working)
        working = evenly(len(rows), 4 * len(working))


def aggregates(problem: CompiledProblem, violated: float) -> bool:
    return problem.aggregable and violated > 2 * problem.size + 60


def solve_from(
    problem: CompiledProblem, rows: Floats, start: WarmStart, violated: float
) -> RestrictedSolution:
    """The optimum for `rows`, of which about `violated` will be."""
    if problem.wide:
        return solve_by_cuts(problem, rows, start.x)
    crowded = len(rows) > 16 * problem.batch and violated > problem.size
    if aggregates(problem, violated) or (problem.aggregable and crowded):
        x = smoothed_newton(problem, rows, start.x, violated, start.feasible)
        start = start if is_far(problem, x) else replace(start, x=x)
    if aggregates(problem, violated):
        return solve_band(problem, rows, start.x)
    margins = problem.margins(start.x, rows)
    tolerance = by_range(problem, margins) or problem.tolerance(start.x)
    likely = highest(tolerance.scores(margins), int(1.3 * violated) + problem.batch)
    working = np.union1d(likely, worst_outside(margins, tolerance, NONE, problem.batch))
    return generate_constraints(problem, rows, np.union1d(start.working, working))
