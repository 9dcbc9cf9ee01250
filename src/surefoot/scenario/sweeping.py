"""Solve the points of a sweep, each starting from its neighbour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from surefoot.core.errors import SolverError, check_limit
from surefoot.core.work import progress, settings, spread
from surefoot.scenario.deciding import Promise, decide
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.grids import halfway
from surefoot.scenario.passes import optimise
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import Scenarios
from surefoot.scenario.survey import Survey
from surefoot.scenario.sweep import Point, Sweep

MOST_POINTS = 1_000
_CHAIN = 10  # Points that one worker solves in turn. It is fixed, so that workers change nothing.
_STATUSES = {InfeasibleError: "infeasible", UnboundedError: "unbounded"}


@dataclass(frozen=True, eq=False)
class Stop:
    """One point, compiled and ready to be solved."""

    value: Any
    setting: Setting
    survey: Survey
    shortfall: float | None


@dataclass(frozen=True, eq=False)
class Route:
    """What is swept. `stop` compiles the program for one value."""

    name: str
    stop: Callable[[Any], Stop]
    scenarios: Scenarios
    promise: Promise

    def sweep(self, values: Sequence[Any], target: float | None) -> Sweep:
        check_limit("points in a sweep", len(values), MOST_POINTS)
        stops = [self.stop(value) for value in values]
        order = sorted(range(len(stops)), key=lambda at: stops[at].setting.price or math.inf)
        chains = [[stops[at] for at in order[s : s + _CHAIN]] for s in range(0, len(order), _CHAIN)]
        with progress("Sweeping", len(stops)) as advance:
            report = advance if settings().client is None else None
            solved = spread(partial(_solve_chain, self.scenarios, self.promise, report), chains)
        by_place = dict(zip(order, (point for chain in solved for point in chain), strict=True))
        points = tuple(by_place[at] for at in range(len(stops)))
        if points[0].error and not any(point.decision for point in points):
            raise by_place[order[-1]].error or points[0].error
        return Sweep(self.name, points, stops[0].setting.model.maximises, target)

    def refined(self, sweep: Sweep) -> Sweep:
        """Add rungs of the ladder between the chosen point and neighbours that miss the target."""
        while (best := sweep.cheapest()) is not None:
            at = next(at for at, point in enumerate(sweep.points) if point.decision is best)
            neighbours = sweep.points[max(at - 1, 0) : at + 2]
            failing = [
                p
                for p in neighbours
                if not p.decision or p.decision.risk.upper > (sweep.target or 0)
            ]
            values = [v for p in failing if (v := halfway(p.value, sweep.points[at].value))]
            if not values:
                break
            more = _solve_chain(self.scenarios, self.promise, None, [self.stop(v) for v in values])
            sweep = replace(
                sweep, points=tuple(sorted((*sweep.points, *more), key=lambda p: p.value))
            )
        return sweep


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
