"""Solve for a table of scenarios in memory: a small pilot first, then the method that suits."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario.calibration import calibrated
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
        found = calibrated(setting, rows[working], weight)
        setting = found.subproblem.setting.priced(setting.price)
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
        if not len(found.x) or len(working) == len(rows):
            return setting, Settled(found, working)
        violation = setting.total_violation(found.x, rows)
        if not found.optimal and runs_away(setting, found.x, violation):
            return setting, Settled(found, working)
        working = evenly(len(rows), 4 * len(working))


def runs_away(setting: Setting, far: Floats, violation: float) -> bool:
    """Whether the cost gained by going far out exceeds the penalty for it."""
    model, home = setting.model, setting.scaling.origin[: setting.size]
    gain = 2 * (model.cost_at((far + home) / 2) - model.cost_at(far))
    return bool((setting.price or 0) * violation < gain * (1 - 1e-4))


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
        elif runs_away(setting, x, setting.total_violation(x, rows)):
            return escaped(setting, x)
    if folds(setting, violated):
        return solve_band(setting, rows, start.x)
    gauge, margins = setting.gauge(start.x), setting.margins(start.x, rows)
    likely = highest(gauge.scores(margins), int(1.3 * violated) + setting.batch)
    working = np.union1d(likely, worst_outside(margins, gauge, NONE, setting.batch))
    return grow(setting, rows, np.union1d(start.working, working))
