"""The one loop: solve in the present units, verify, and where that fails take better units."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surefoot.core.errors import SolverError
from surefoot.core.work import stage
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.driver.candidate import Candidate
from surefoot.scenario.driver.direct import by_tangents
from surefoot.scenario.driver.no_optimum import infeasibility, unboundedness
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.gate.verify import GapError, RejectedError, UnmetError, Verified, verify
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.passes import Optimum, nearest, optimise
from surefoot.scenario.solve.pilot import WarmStart, pilot
from surefoot.scenario.solve.rescale import (
    PilotScaleError,
    PoorScaleError,
    TiedError,
    check_scale,
    refined,
    rescaled,
)
from surefoot.scenario.solve.restricted import RestrictedProblem, StalledError
from surefoot.scenario.solve.smoothing import smoothed_newton
from surefoot.scenario.solve.unbounded import better_far_point, is_far
from surefoot.scenario.support.active_set import polish, search_from
from surefoot.solvers.outcome import Status

LOG = logging.getLogger("surefoot.scenario")
_MOST_RESCALINGS, _MOST_SCANS = 7, 4
_SAME_UNITS = 6  # In powers of two.


@dataclass(frozen=True, eq=False)
class VerifiedSolution:
    """A solution that passed the gate, and why each earlier try did not."""

    candidate: Candidate
    verified: Verified
    retries: tuple[str, ...] = ()


@stage("Solving the program")
def solve(
    problem: CompiledProblem,
    scenarios: Scenarios,
    sample: Pool,
    warm: Candidate | None = None,
    effort: float = 1.0,
) -> VerifiedSolution:
    """Raises if the program is unbounded or infeasible, with that `effort` to find a conflict."""
    for candidate in by_tangents(problem, scenarios, sample):
        with suppress(RejectedError):
            return VerifiedSolution(candidate, verify(candidate.claim, scenarios))
    retries: list[str] = []
    try:
        found = _refining(problem, scenarios, sample, warm, effort, retries)
    except (SolverError, InfeasibleError, UnboundedError):
        # Beside a large offset, a solver's verdict can rest on differences that it cannot see.
        if (centred := problem.centred()) is None:
            raise
    else:
        # So can its choice of whole numbers, which the gate cannot check.
        centred = problem.centred() if problem.integer else None
        if centred is None or not _resolves_better(centred, found.candidate):
            return found
    _set_aside(retries, "the limits hold large offsets")
    return _refining(centred, scenarios, sample, None, effort, retries)


def _resolves_better(centred: CompiledProblem, found: Candidate) -> bool:
    """Whether some variable lies at its offset, where its units were far too coarse."""
    size = centred.size
    origin, used = centred.scaling.origin[:size], found.problem.scaling.size[:size]
    away = np.maximum(np.abs(found.x - origin), centred.scaling.size[:size])
    return bool((tol.FAR_STEPS * away < np.minimum(used, np.abs(origin))).any())


def _set_aside(retries: list[str], reason: str) -> None:
    retries.append(reason.rstrip("."))
    LOG.info("Try %d was set aside: %s.", len(retries), retries[-1])


def _refining(
    problem: CompiledProblem,
    scenarios: Scenarios,
    sample: Pool,
    warm: Candidate | None,
    effort: float,
    retries: list[str],
) -> VerifiedSolution:
    """From the problem's units on, until an answer passes. Each failure is added to `retries`."""
    cold = partial(_from_start, scenarios, sample, effort)
    tries: deque[tuple[Callable[[CompiledProblem], VerifiedSolution], CompiledProblem]] = deque(
        [(cold, problem)]
    )
    hopeful = partial(_by_shortcut, scenarios, sample)
    if warm and warm.suits(problem):
        same = problem.compiled is warm.problem.compiled
        units = replace(problem, scaling=warm.problem.scaling) if same else problem
        tries.appendleft((partial(hopeful, warm=warm), units))
    if problem.aggregable:
        tries.append((partial(_by_newton, scenarios, sample), replace(problem, provisional=False)))
    rescalings = 0
    while tries:
        method, units = tries.popleft()
        try:
            return replace(method(units), retries=tuple(retries))
        except SolverError as failure:
            _set_aside(retries, str(failure))
            if method is cold and isinstance(failure, StalledError):
                if isinstance(failure, PoorScaleError):
                    tries.appendleft((cold, replace(units, provisional=False)))
                if isinstance(failure, TiedError):
                    flat = replace(units, provisional=False, tangent_point=failure.found.x)
                    tries.appendleft((hopeful, flat))
                elif (rescalings := rescalings + 1) <= _MOST_RESCALINGS:
                    tries.appendleft((cold, _next_units(units, failure, rescalings)))
    raise SolverError(
        f"No answer stood up to checking: {'; '.join(dict.fromkeys(retries))}. Restate the program "
        "in units that bring its numbers nearer to 1."
    )


def _next_units(last: CompiledProblem, failure: StalledError, count: int) -> CompiledProblem:
    scaling = rescaled(failure.found)
    change = np.log2(scaling.size / last.scaling.size)
    same = np.abs(change).max() <= _SAME_UNITS
    if isinstance(failure.__cause__, GapError) and not last.linear and change.min() >= -_SAME_UNITS:
        scaling = refined(last, scaling)
    # What all the scenarios showed is not for the pilot's few to overrule.
    zooming = isinstance(failure, PilotScaleError) and (count < 2 or (count < 5 and not same))
    units = replace(last, scaling=scaling, provisional=zooming)
    # Where much the same units come back, they cannot be what broke the constraint.
    if same and isinstance(failure.__cause__, UnmetError) and not last.linear:
        return replace(units, backoff=10 * last.backoff or tol.BACKOFF)
    return units


def _from_start(
    scenarios: Scenarios, sample: Pool, effort: float, problem: CompiledProblem
) -> VerifiedSolution:
    optimum = optimise(problem, scenarios, sample)
    status = optimum.found.status
    if status is Status.INFEASIBLE:
        _check_beyond_rounding(optimum.found.restricted)
        raise infeasibility(optimum, scenarios, effort)
    if status is Status.UNBOUNDED:
        raise unboundedness(optimum, scenarios.count)
    return _concluded(optimum, scenarios)


def _check_beyond_rounding(infeasible: RestrictedProblem) -> None:
    """Limits that held large offsets may miss each other by their rounding alone."""
    problem, scaling = infeasible.problem, infeasible.problem.scaling
    if rounding := tol.ROUNDING * float(np.abs(scaling.origin / scaling.size).max()):
        loosened = RestrictedProblem(replace(problem, backoff=-rounding), infeasible.rows)
        if loosened.feasible():
            raise SolverError("the constraints miss each other by no more than their rounding")


def _by_shortcut(
    scenarios: Scenarios, sample: Pool, problem: CompiledProblem, warm: Candidate | None = None
) -> VerifiedSolution:
    """From a neighbour or on tangents. Either can mislead, so only an optimum is believed."""
    start = warm.warm_start(problem) if warm else None
    if not (optimum := optimise(problem, scenarios, sample, start)).found.optimal:
        raise SolverError("a shortcut found no optimum")
    return _concluded(optimum, scenarios)


def _concluded(optimum: Optimum, scenarios: Scenarios) -> VerifiedSolution:
    pool, found = optimum.pool, optimum.found
    if not optimum.problem.wide and (kkt_point := polish(optimum.problem, pool.rows, found.x)):
        candidate = Candidate.by_proof(kkt_point, pool, optimum.nearest)
        try:
            return VerifiedSolution(candidate, verify(candidate.claim, scenarios))
        except RejectedError as rejection:
            LOG.info("The proof from the KKT conditions was set aside: %s.", rejection)
    if away := better_far_point(found, pool.rows, scenarios):
        raise unboundedness(replace(optimum, found=away), scenarios.count)
    check_scale(found)
    try:
        candidate = Candidate.by_search(optimum)
        return VerifiedSolution(candidate, verify(candidate.claim, scenarios))
    except RejectedError as rejection:
        raise StalledError(str(rejection), found) from rejection


def _by_newton(scenarios: Scenarios, sample: Pool, problem: CompiledProblem) -> VerifiedSolution:
    """Newton's method needs no cones, whose solver can fail on high powers and exponentials."""
    light = problem.weighted(scenarios.count / len(sample))
    if isinstance(start := pilot(light, sample.rows), WarmStart):
        x = smoothed_newton(light, sample.rows, start.x, start.share * len(sample))
        for _ in range(_MOST_SCANS):
            if is_far(problem, x):
                break
            pool = nearest(problem, scenarios, sample, x, problem.tolerance(x))
            x = smoothed_newton(problem, pool.rows, x, start.share * scenarios.count)
            if kkt_point := search_from(problem, pool.rows, x):
                candidate, x = Candidate.by_proof(kkt_point, pool), kkt_point.x
                with suppress(RejectedError):
                    return VerifiedSolution(candidate, verify(candidate.claim, scenarios))
    raise SolverError("Newton's method alone proved no optimum")
