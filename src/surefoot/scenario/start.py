"""Solve for a table of scenarios in memory: a small pilot first, then the method that suits."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario.folding import solve_band
from surefoot.scenario.setting import Setting
from surefoot.scenario.smoothing import approach, is_far
from surefoot.scenario.source import evenly
from surefoot.scenario.subproblem import Found, Subproblem
from surefoot.scenario.working_set import NONE, Settled, attempt, grow, highest, worst_outside
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import Solution


@dataclass(frozen=True, eq=False)
class Start:
    """A point to go on from, the rows that hold it, and the share that it is likely to violate."""

    x: Floats
    working: Ints
    share: float = 0.0
    feasible: bool = True


def solve_table(setting: Setting, rows: Floats) -> tuple[Setting, Settled]:
    setting, start = pilot(setting, rows)
    if isinstance(start, Settled):
        return setting, start
    return setting, finish(setting, rows, start, start.share * len(rows))


def pilot(setting: Setting, rows: Floats) -> tuple[Setting, Start | Settled]:
    """A start from a few of the rows, or the verdict if there is no optimum; and better units."""
    robust = setting.price is None
    working = evenly(len(rows), 2 * setting.batch if robust else max(64, 3 * setting.batch))
    while True:
        weight = len(rows) / len(working)
        setting, found = _calibrated(setting, rows[working], weight)
        if found.optimal:
            share = 0.0 if robust else found.subproblem.load(found) / len(working)
            held = working if setting.integer and robust else working[found.needed]
            return setting, Start(found.x, held, share)
        if found.status is Status.INFEASIBLE:
            return setting, Settled(found, working)
        if robust:
            settled = grow(setting, rows, working)
            if not settled.found.optimal or len(settled.working) == len(working):
                return setting, settled
            working = settled.working
            continue
        found, _ = attempt(setting.weighted(weight), rows[working], None, lambda _: NONE)
        if (
            not len(found.x)
            or len(working) == len(rows)
            or runs_away(setting, found.x, total_violation(setting, found.x, rows))
        ):
            return setting, Settled(found, working)
        working = evenly(len(rows), 4 * len(working))


def runs_away(setting: Setting, far: Floats, violation: float) -> bool:
    """Whether the cost gained by going far out exceeds the penalty for it."""
    model, home = setting.model, setting.scaling.origin[: setting.size]
    gain = 2 * (model.cost_at((far + home) / 2) - model.cost_at(far))
    return bool((setting.price or 0) * violation < gain * (1 - 1e-4))


def total_violation(setting: Setting, x: Floats, rows: Floats) -> float:
    return float(setting.excess(x, rows).clip(0).sum())


def escaped(setting: Setting, far: Floats) -> Settled:
    nobody = Subproblem(setting, setting.typical[:0])
    return Settled(Found(Status.UNBOUNDED, nobody, Solution(Status.UNBOUNDED), far), NONE)


def folds(setting: Setting, violated: float) -> bool:
    return setting.foldable and violated > 2 * setting.size + 60


def finish(setting: Setting, rows: Floats, start: Start, violated: float) -> Settled:
    """The optimum for `rows`, of which about `violated` will be."""
    crowded = len(rows) > 16 * setting.batch and violated > setting.size
    if folds(setting, violated) or (setting.foldable and crowded):
        x = approach(setting, rows, start.x, violated, start.feasible)
        if not is_far(setting, x):
            start = replace(start, x=x)
        elif runs_away(setting, x, total_violation(setting, x, rows)):
            return escaped(setting, x)
    if folds(setting, violated):
        return solve_band(setting, rows, start.x)
    gauge, margins = setting.gauge(start.x), setting.margins(start.x, rows)
    likely = highest(gauge.scores(margins), int(1.3 * violated) + setting.batch)
    working = np.union1d(likely, worst_outside(margins, gauge, NONE, setting.batch))
    return grow(setting, rows, np.union1d(start.working, working))


def _calibrated(setting: Setting, rows: Floats, weight: float) -> tuple[Setting, Found]:
    """Solve, and again in better units for as long as the solution shows that some exist."""
    found = Subproblem(setting.weighted(weight), rows).solve()
    for _ in range(3):
        if not found.optimal or (better := _better_units(setting, found)) is None:
            break
        try:
            again = Subproblem(better.weighted(weight), rows).solve()
        except SolverError:
            break
        if again.status is Status.UNBOUNDED:
            break
        setting, found = better, again
    return setting, found


def _better_units(setting: Setting, found: Found) -> Setting | None:
    scaling, size = setting.scaling, setting.size
    origin = np.concatenate([scaling.origin, scaling.own_origin])
    values = np.concatenate(found.subproblem.columns(found))
    away = np.abs(values - origin)
    steps = away[:size] / scaling.size[:size]
    steps[setting.model.layout.integer] = 0
    if 1e-7 < steps.max() < 2**-7 or steps.max() > 2**10:
        away[size:] = 0
        away[:size][steps < 1e-5 * steps.max()] = 0
        return setting.rescaled(origin if origin.any() else None, away)
    return setting.rescaled(values, None) if setting.gauge(found.x).offset else None
