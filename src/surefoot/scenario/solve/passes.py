"""Solve for all scenarios in a few passes: each keeps only those near or past the boundary."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.data.spread import largest
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.constraint_generation import generate_constraints, highest
from surefoot.scenario.solve.cutting import solve_by_cuts
from surefoot.scenario.solve.pilot import (
    WarmStart,
    aggregates,
    pilot,
    solve_from,
    solve_table,
)
from surefoot.scenario.solve.restricted import RestrictedSolution
from surefoot.scenario.solve.smoothing import smoothed_newton
from surefoot.scenario.solve.unbounded import gains_far_out, is_far
from surefoot.solvers.outcome import Status

_MOST_HELD = 8_000_000  # Up to so many numbers, a wide program is solved on all at once.
_FEW = 64  # With no more scenarios, an integer search may as well start at once.


@dataclass(frozen=True, eq=False)
class Optimum:
    """The answer for a `pool` of scenarios. Once complete, no scenario outside it is violated.

    `nearest` are the scenarios that the last scan kept, from which a neighbouring program starts.
    """

    problem: CompiledProblem
    pool: Pool
    found: RestrictedSolution
    nearest: Pool | None = None


@dataclass(frozen=True, eq=False)
class _Scan:
    kept: Pool
    violated: Ints
    total: float


def optimise(
    problem: CompiledProblem,
    scenarios: Scenarios,
    sample: Pool,
    warm: tuple[Pool, WarmStart] | None = None,
) -> Optimum:
    """Scan and solve until no scenario is violated, from the `sample` or from a `warm` start."""
    at_once = problem.screens or (problem.wide and problem.rho is not None)
    if at_once and len(sample) < scenarios.count <= _MOST_HELD // sample.rows.shape[1]:
        every = np.arange(scenarios.count)
        sample = Pool(every, scenarios.rows(every))
    spare = _spare(problem, sample)
    if warm is None:
        first = None if problem.wide else _from_relaxation(problem, scenarios, sample)
        first = first or _from_sample(problem, scenarios, sample, spare)
        return _completed(first, scenarios, spare)
    pool, start = warm
    found = solve_from(problem, pool.rows, start, start.share * len(pool))
    return _completed(Optimum(problem, pool, found), scenarios, spare)


def nearest(
    problem: CompiledProblem, scenarios: Scenarios, sample: Pool, x: Floats, tolerance: Tolerance
) -> Pool:
    """The scenarios that x violates, and those that a nearby decision might."""
    relaxed = problem.rho is not None
    return _scan(problem, scenarios, x, tolerance, _spare(problem, sample), relaxed).kept


def trimmed(
    problem: CompiledProblem, scenarios: Scenarios, sample: Pool, pool: Pool, margins: Floats
) -> Pool:
    """Without scenarios that have fallen far behind, once they are a good part of the pool."""
    excess = largest(margins)
    count = int(1.5 * (np.count_nonzero(excess > 0) + _spare(problem, sample) * scenarios.count))
    return pool[highest(excess, count)] if count + 1_000 < 0.75 * len(pool) else pool


def _spare(problem: CompiledProblem, sample: Pool) -> float:
    """A sample's decision is off by about this share of the scenarios."""
    return min((3 * problem.size + 30) / len(sample), 0.25)


def _completed(best: Optimum, scenarios: Scenarios, spare: float) -> Optimum:
    while best.found.status is not Status.INFEASIBLE and len(best.pool) < scenarios.count:
        problem, pool, found = best.problem, best.pool, best.found
        relaxed = problem.rho is not None
        scan = _scan(problem, scenarios, found.x, found.tolerance, spare, relaxed and found.optimal)
        wider = pool.extended(scan.kept)
        working = np.searchsorted(wider.numbers, pool.numbers[found.working])
        if not found.optimal and relaxed and gains_far_out(problem, found.x, scan.total):
            break
        if pool.holds(scan.violated).all() and (found.optimal or len(working)):
            if problem.wide and found.optimal and len(wider) > len(pool):
                # Its support set is sought in its working set, which must know the near scenarios.
                again = solve_by_cuts(problem, wider.rows, found.x)
                return Optimum(problem, wider, again, scan.kept)
            return Optimum(problem, wider, replace(found, working=working), scan.kept)
        if found.optimal:
            start = WarmStart(found.x, working if problem.integer else working[found.needed])
            best = Optimum(
                problem, wider, solve_from(problem, wider.rows, start, relaxed * len(scan.violated))
            )
        else:
            found = solve_table(problem, wider.rows)
            best, spare = Optimum(problem, wider, found), min(4 * spare, 1.0)
    return best


def _from_relaxation(
    problem: CompiledProblem, scenarios: Scenarios, sample: Pool
) -> Optimum | None:
    """Linear programs find the scenarios that an integer search is likely to need."""
    if not problem.integer or len(problem.model.recourse.integer) or len(sample) <= _FEW:
        return None
    try:
        loose = optimise(problem.relaxation(), scenarios, sample)
    except SolverError:
        return None
    if not (found := loose.found).optimal:
        return None
    pool = loose.pool.extended(sample)
    margins = problem.margins(found.x, pool.rows)
    scores = found.tolerance.scores(margins)
    held = np.searchsorted(pool.numbers, loose.pool.numbers[found.working[found.needed]])
    violated = int((scores > 1).sum())
    # Another round would cost a whole search, and some more scenarios cost little.
    spare = problem.batch // (1 if problem.rho is None else 3)
    count = violated + min(violated, 3 * problem.size) + max(spare, 8)
    working = np.unique(np.concatenate([held, highest(scores, count), margins.argmax(axis=0)]))
    return Optimum(problem, pool, generate_constraints(problem, pool.rows, working))


def _from_sample(
    problem: CompiledProblem, scenarios: Scenarios, sample: Pool, spare: float
) -> Optimum:
    rho, count = problem.rho, scenarios.count
    if rho is None or len(sample) == count:
        found = solve_table(problem, sample.rows)
        # With recourse, ties cannot be told by their margins, so the whole sample stays.
        if len(sample) == count or problem.model.recourse.size or problem.wide:
            return Optimum(problem, sample, found)
        seen = replace(found, working=np.arange(len(found.working)))
        return Optimum(problem, sample[found.working], seen)
    light = problem.weighted(count / len(sample))
    if problem.wide:
        if not (found := solve_table(light, sample.rows)).optimal:
            return Optimum(problem, sample, found)
        pool = _scan(problem, scenarios, found.x, found.tolerance, spare, True).kept
        return Optimum(problem, pool, solve_by_cuts(problem, pool.rows, found.x))
    if isinstance(start := pilot(light, sample.rows), RestrictedSolution):
        return Optimum(problem, sample, start)
    if aggregates(problem, start.share * count):
        x, held = (
            smoothed_newton(light, sample.rows, start.x, start.share * len(sample)),
            sample[:0],
        )
        x = start.x if is_far(problem, x) else x
    else:
        found = solve_from(light, sample.rows, start, start.share * len(sample))
        if not found.optimal:
            return Optimum(problem, sample, found)
        x, held = found.x, sample[found.working]
    # Ties can leave far fewer scenarios violated than it takes to hold the decision in place.
    spare += max(start.share - float((problem.excess(x, sample.rows) > 0).mean()) * 1.5, 0)
    pool = Pool.merged([held, _scan(problem, scenarios, x, problem.tolerance(x), spare, True).kept])
    violated, start = start.share * count, WarmStart(x, np.searchsorted(pool.numbers, held.numbers))
    return Optimum(problem, pool, solve_from(problem, pool.rows, start, violated))


def _scan(
    problem: CompiledProblem,
    scenarios: Scenarios,
    x: Floats,
    tolerance: Tolerance,
    spare: float,
    every: bool,
) -> _Scan:
    """Keep the worst `spare` share of each part; with `every`, that many beyond the violated."""
    work = partial(_scan_part, problem, x, tolerance, spare, every)
    parts = scenarios.map(work, "Scanning scenarios")
    violated = np.concatenate([part.violated for part in parts])
    return _Scan(Pool.merged([part.kept for part in parts]), violated, sum(p.total for p in parts))


def _scan_part(
    problem: CompiledProblem,
    x: Floats,
    tolerance: Tolerance,
    spare: float,
    every: bool,
    start: int,
    rows: Floats,
) -> _Scan:
    scores = problem.scores(x, rows, tolerance)
    positive, violated = int((scores > 0).sum()), np.flatnonzero(scores > 1)
    certain = positive + len(violated) // 4 if every else positive - len(violated)
    kept = highest(scores, certain + int(spare * len(rows)) + 16)
    far_out = problem.rho is not None and not every
    total = problem.total_violation(x, rows[violated]) if far_out else 0.0
    return _Scan(Pool(start + kept, rows.take(kept, axis=0)), start + violated, total)
