"""Constraint generation: solve on a few scenarios, add the most violated, and repeat."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import stage
from surefoot.scenario import tolerances as tol
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.restricted import Aggregate, RestrictedProblem, RestrictedSolution
from surefoot.scenario.solve.unbounded import NONE, in_boxes, solve_or_suspect, unattained
from surefoot.solvers.outcome import Status


def solve_restricted(
    problem: CompiledProblem,
    rows: Floats,
    aggregate: Aggregate | None,
    violators: Callable[[RestrictedSolution], Ints],
) -> tuple[RestrictedSolution, Ints]:
    """Solve the restricted problem on `rows`, and return its violators. With none it is final."""
    return settled(RestrictedProblem(problem, rows, aggregate), violators)


def settled(
    restricted: RestrictedProblem,
    violators: Callable[[RestrictedSolution], Ints],
    to_beat: float | None = None,
) -> tuple[RestrictedSolution, Ints]:
    """Its solution, with the tie broken unless it has `violators` or beats `to_beat`; and those."""
    if (found := solve_or_suspect(restricted)).optimal:
        if len(violating := violators(found)) or found.beats(to_beat):
            return found, violating
        if far := unattained(found):
            return far, violators(far)
        chosen = restricted.break_tie(found)
        return chosen, NONE if chosen is found else violators(chosen)
    if found.status is Status.INFEASIBLE or not restricted.feasible():
        return replace(found, status=Status.INFEASIBLE), NONE
    return in_boxes(found, violators)


def highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest scores, in rising order of place."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:]) if count else NONE


def by_range(problem: CompiledProblem, margins: Floats) -> Tolerance | None:
    """A tolerance that costs nothing, for a single row. It ranks scenarios, and clears none."""
    if problem.model.recourse.size or margins.shape[1] > 1 or not np.isfinite(margins).all():
        return None
    unit = np.ptp(margins, axis=0)
    floor = tol.CURVED_ACCURACY * unit
    return Tolerance(floor, floor, unit) if floor.all() else None


def worst_outside(
    margins: Floats, tolerance: Tolerance, working: Ints, count: int, spare: bool = False
) -> Ints:
    """Violated scenarios outside the working set: the worst overall, and the worst in each row."""
    scores = tolerance.scores(margins)
    scores[working] = -np.inf
    violated = np.flatnonzero(scores > 1)
    if len(violated) <= count:
        # Those that are nearly violated would often be so next, at the cost of another solve.
        nearly = highest(scores, min(2 * len(violated), count, len(scores) - len(working)))
        return nearly if spare else violated
    by_row = np.nan_to_num(margins[violated], nan=np.inf).argmax(axis=0)
    return violated[np.union1d(highest(scores[violated], count), by_row)]


@stage("Adding violated scenarios")
def generate_constraints(
    problem: CompiledProblem, rows: Floats, working: Ints
) -> RestrictedSolution:
    """The optimum for all `rows`, starting from the `working` ones."""
    count, first = problem.batch, working

    def violators(found: RestrictedSolution) -> Ints:
        if len(working) == len(rows):
            return NONE
        margins = problem.margins(found.x, rows)
        # A first solution nearly always has plain violators, and rounding can cost just one round.
        rough = by_range(problem, margins) if working is first and found.optimal else None
        plain = worst_outside(margins, rough, working, count, spare=True) if rough else NONE
        return (
            plain
            if len(plain)
            else worst_outside(margins, found.tolerance, working, count, spare=True)
        )

    while True:
        found, violating = solve_restricted(problem, rows[working], None, violators)
        if not len(violating):
            return replace(found, working=working)
        working = np.union1d(working, violating)
        count = max(count, len(working) // (4 if problem.rho is None else 1))
