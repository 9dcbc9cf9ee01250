"""Solve the points of a sweep, and close in on a target."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from surefoot.core.work import Advance, progress, settings, spread
from surefoot.scenario.results.certificate import CertificateSpec
from surefoot.scenario.sweep.axes import Axis, Stop
from surefoot.scenario.sweep.chain import Chain
from surefoot.scenario.sweep.grids import LADDER, halfway
from surefoot.scenario.sweep.result import Point, Sweep

_CHAIN = 10  # Points that one worker solves in turn. It is fixed, so that workers change nothing.


def run_sweep(
    axis: Axis,
    values: Sequence[Any] | None,
    spec: CertificateSpec,
    target: float | None,
    pick: Any = None,
) -> Sweep:
    """Raises only if no point has a decision. A `pick` is always among the points."""
    on_ladder = values is None and axis.on_ladder
    stops = [axis.stop(value) for value in _including(values or axis.automatic(), pick)]
    count = len(_including(LADDER, pick) if on_ladder else stops)
    spec = replace(spec, candidates=spec.candidates * count)
    # A higher penalty violates fewer scenarios, so the last point's pool serves the next.
    order = sorted(range(len(stops)), key=lambda at: stops[at].rho or math.inf)
    with progress("Sweeping", len(stops)) as advance:
        solved = _solve(partial(Chain, axis.scenarios, spec), [stops[at] for at in order], advance)
    by_place = dict(zip(order, solved, strict=True))
    points = tuple(by_place[at] for at in range(len(stops)))
    if (error := by_place[order[-1]].error) and not any(point.decision for point in points):
        raise error
    maximises, warnings = stops[0].model.maximises, stops[0].first_pass.dependence.warnings
    sweep = Sweep(axis.name, points, maximises, target, warnings)
    if values is None and pick is not None:
        sweep = replace(sweep, points=tuple(sorted(points, key=lambda point: point.value)))
    while on_ladder and (closer := _closer_values(sweep)):
        more = Chain(axis.scenarios, spec, None).run(axis.stop(value) for value in closer)
        sweep = replace(sweep, points=tuple(sorted((*sweep.points, *more), key=lambda p: p.value)))
    if pick is not None:
        chosen = _place([point.value for point in sweep.points], pick)
        return replace(sweep, chosen=chosen, picked=True)
    return sweep if target is None else replace(sweep, chosen=sweep.choice(target))


def _place(values: Sequence[Any], pick: Any) -> int | None:
    return next((at for at, value in enumerate(values) if np.array_equal(value, pick)), None)


def _including(values: Sequence[Any], pick: Any) -> Sequence[Any]:
    return values if pick is None or _place(values, pick) is not None else [*values, pick]


def _solve(
    new_chain: Callable[[Advance | None], Chain], stops: list[Stop], advance: Advance
) -> list[Point]:
    """Following a non-degenerate optimum is quicker than starting again, even on another core."""
    # A chain on a cluster cannot report its points, so it counts once it is back.
    report = advance if settings().client is None else None
    first = new_chain(report)
    points = first.run(stops[:1])
    if first.last and first.last.kkt_point:
        return points + first.run(stops[1:])
    parts = [stops[start : start + _CHAIN] for start in range(1, len(stops), _CHAIN)]
    chains = [new_chain(report) if at else first for at in range(len(parts))]
    solved = spread(
        _run, zip(chains, parts, strict=True), lambda _: advance(0 if report else _CHAIN)
    )
    return points + [point for part in solved for point in part]


def _run(work: tuple[Chain, list[Stop]]) -> list[Point]:
    return work[0].run(work[1])


def _closer_values(sweep: Sweep) -> list[float]:
    """Rungs of the ladder between the chosen point and its neighbours that miss the target."""
    if sweep.target is None or (at := sweep.choice(sweep.target)) is None:
        return []
    neighbours = sweep.points[max(at - 1, 0) : at + 2]
    missing = [p for p in neighbours if not p.decision or p.decision.risk.upper > sweep.target]
    return [value for p in missing if (value := halfway(p.value, sweep.points[at].value))]
