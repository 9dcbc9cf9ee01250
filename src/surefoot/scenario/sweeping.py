"""Solve the points of a sweep, each starting from its neighbour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from surefoot.core.errors import SolverError
from surefoot.core.work import progress, settings, spread
from surefoot.scenario.axes import Axis, Stop
from surefoot.scenario.deciding import Promise, decide
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.grids import LADDER, halfway
from surefoot.scenario.passes import optimise
from surefoot.scenario.source import Scenarios
from surefoot.scenario.sweep import Point, Sweep

_CHAIN = 10  # Points that one worker solves in turn. It is fixed, so that workers change nothing.
_STATUSES = {InfeasibleError: "infeasible", UnboundedError: "unbounded"}


def run_sweep(
    axis: Axis, values: Sequence[Any] | None, promise: Promise, target: float | None
) -> Sweep:
    """Raises only if no point has a decision."""
    on_ladder = values is None and axis.on_ladder
    stops = [axis.stop(value) for value in values or axis.automatic()]
    promise = replace(promise, candidates=len(LADDER if on_ladder else stops))
    # A higher price violates fewer scenarios, so the last point's pool serves the next.
    order = sorted(range(len(stops)), key=lambda at: stops[at].setting.price or math.inf)
    chains = [[stops[at] for at in order[s : s + _CHAIN]] for s in range(0, len(order), _CHAIN)]
    with progress("Sweeping", len(stops)) as advance:
        report = advance if settings().client is None else None
        solved = spread(partial(_solve_chain, axis.scenarios, promise, report), chains)
    by_place = dict(zip(order, (point for chain in solved for point in chain), strict=True))
    points = tuple(by_place[at] for at in range(len(stops)))
    if (error := by_place[order[-1]].error) and not any(point.decision for point in points):
        raise error
    maximises, warnings = stops[0].setting.model.maximises, tuple(stops[0].survey.warnings)
    sweep = Sweep(axis.name, points, maximises, target, warnings)
    while on_ladder and (closer := _closer_values(sweep)):
        more = _solve_chain(axis.scenarios, promise, None, [axis.stop(value) for value in closer])
        sweep = replace(sweep, points=tuple(sorted((*sweep.points, *more), key=lambda p: p.value)))
    return sweep if target is None else replace(sweep, chosen=sweep.choice(target))


def _closer_values(sweep: Sweep) -> list[float]:
    """Rungs of the ladder between the chosen point and its neighbours that miss the target."""
    if sweep.target is None or (at := sweep.choice(sweep.target)) is None:
        return []
    neighbours = sweep.points[max(at - 1, 0) : at + 2]
    missing = [p for p in neighbours if not p.decision or p.decision.risk.upper > sweep.target]
    return [value for p in missing if (value := halfway(p.value, sweep.points[at].value))]


def _solve_chain(
    scenarios: Scenarios,
    promise: Promise,
    advance: Callable[[float], None] | None,
    stops: list[Stop],
) -> list[Point]:
    points, warm = [], None
    for stop in stops:
        try:
            optimum = optimise(stop.setting, scenarios, stop.survey.sample, warm)
            decision = decide(optimum, stop.survey, scenarios.count, promise, stop.shortfall)
        except (InfeasibleError, UnboundedError, SolverError) as error:
            points.append(Point(stop.value, _STATUSES.get(type(error), "failed"), error=error))
            warm = None
        else:
            points.append(Point(stop.value, "optimal", decision))
            warm = optimum
        if advance:
            advance(1)
    return points
