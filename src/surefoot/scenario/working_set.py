"""Solve on a few scenarios, add those that object, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario.gauge import Gauge
from surefoot.scenario.setting import Setting
from surefoot.scenario.subproblem import Fold, Found, Subproblem
from surefoot.solvers.fading import fading_ray
from surefoot.solvers.outcome import Status

NONE = np.zeros(0, np.int64)
FAR = 2.0**23  # This many sizes from home, and still improving, a decision counts as unbounded.
_RADII = (16.0, 4096.0, FAR)


@dataclass(frozen=True, eq=False)
class Settled:
    """The answer for a table of scenarios.

    The solver saw the `working` rows in full, and any other violated ones only as the `fold`.
    """

    found: Found
    working: Ints
    fold: Fold | None = None


def attempt(
    setting: Setting, rows: Floats, fold: Fold | None, objections: Callable[[Found], Ints]
) -> tuple[Found, Ints]:
    """Solve on `rows`, and ask who objects. An answer without objections is final."""
    subproblem = Subproblem(setting, rows, fold)
    found = subproblem.solve()
    if found.optimal and not _may_run_on(found, fold):
        if len(objecting := objections(found)):
            return found, objecting
        if far := fading(found):
            return far, objections(far)
        chosen = subproblem.break_tie(found)
        return chosen, NONE if chosen is found else objections(chosen)
    if found.status is Status.INFEASIBLE or not subproblem.program.feasible():
        return replace(found, status=Status.INFEASIBLE), NONE
    return _in_boxes(setting, rows, fold, objections)


def _may_run_on(found: Found, fold: Fold | None) -> bool:
    """A curved cost can improve for ever without a ray to show it; the solver just stops."""
    setting, rows = found.subproblem.setting, found.subproblem.rows
    if setting.polyhedral or setting.steps(found.x).max() < _RADII[1]:
        return False
    try:
        boxed = _in_boxes(setting, rows, fold, lambda _: NONE)[0]
    except SolverError:
        return False
    # Where it just stops is chance, so the same point twice is an optimum that lies far from home.
    moved = np.abs(boxed.x - found.x) / setting.scaling.size[: setting.size]
    return not boxed.optimal and moved.max() > 1e-6 * setting.steps(found.x).max()


def fading(found: Found) -> Found | None:
    """A far-away point, if the solver stopped only because an exponential became too small."""
    setting = found.subproblem.setting
    if setting.polyhedral:
        return None
    ray = fading_ray(found.subproblem.program, found.solution)[: setting.size]
    if not ray.any():
        return None
    step = FAR * setting.scaling.size[: setting.size] * ray / np.abs(ray).max()
    return replace(found, status=Status.UNBOUNDED, x=found.x + step)


def _in_boxes(
    setting: Setting, rows: Floats, fold: Fold | None, objections: Callable[[Found], Ints]
) -> tuple[Found, Ints]:
    """Solve an unbounded subproblem in ever larger boxes, to find who stops it."""
    reached = []
    for radius in _RADII:
        boxed = Subproblem(setting, rows, fold, radius)
        if (found := boxed.solve()).optimal:
            found = boxed.break_tie(found)
            room = 2 if setting.polyhedral or radius < FAR else 64
            if np.abs(found.solution.x[: setting.size]).max() > boxed.edge / room:
                found = replace(found, status=Status.UNBOUNDED)
            if len(objecting := objections(found)) or found.optimal:
                return found, objecting
            reached.append(found)
    if not reached:
        raise SolverError("The solver could not tell whether the program is bounded.")
    if len(reached) < 2 or not setting.polyhedral or setting.model.recourse.size:
        return reached[-1], NONE
    # A linear program's direction is exact, so it can be followed past what a solver resolves.
    ray = reached[-1].x - reached[-2].x
    steps = np.abs(ray) / setting.scaling.size[: len(ray)]
    found = replace(reached[-1], x=reached[-1].x + 2.0**20 * ray * (steps > 1e-9 * steps.max()))
    return found, objections(found)


def highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest scores, in rising order of place."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:]) if count else NONE


def worst_outside(
    margins: Floats, gauge: Gauge, working: Ints, count: int, spare: bool = False
) -> Ints:
    """Violated scenarios outside the working set: the worst overall, and the worst in each row."""
    scores = gauge.scores(margins)
    scores[working] = -np.inf
    violated = np.flatnonzero(scores > 1)
    if len(violated) <= count:
        # Those that nearly object would often do so next, at the price of another solve.
        nearly = highest(scores, min(2 * len(violated), count, len(scores) - len(working)))
        return nearly if spare else violated
    by_row = np.nan_to_num(margins[violated], nan=np.inf).argmax(axis=0)
    return violated[np.union1d(highest(scores[violated], count), by_row)]


def grow(setting: Setting, rows: Floats, working: Ints) -> Settled:
    """The optimum for all `rows`, starting from the `working` ones."""
    count = setting.batch

    def objections(found: Found) -> Ints:
        if len(working) == len(rows):
            return NONE
        return worst_outside(
            setting.margins(found.x, rows), found.gauge, working, count, spare=True
        )

    while True:
        found, objecting = attempt(setting, rows[working], None, objections)
        if not len(objecting):
            return Settled(found, working)
        working = np.union1d(working, objecting)
        count = max(count, len(working) // (4 if setting.price is None else 1))
