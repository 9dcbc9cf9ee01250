"""Try the fitted units on a few scenarios, and replace them where better ones show."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError, SolverError
from surefoot.scenario.gauge import take_gauge
from surefoot.scenario.reading import alike
from surefoot.scenario.rewrite import margins
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import evenly
from surefoot.scenario.subproblem import Found, Subproblem
from surefoot.scenario.working_set import NONE, attempt
from surefoot.solvers.outcome import Status

RESTATE = "Restate the program in units that bring its numbers nearer to 1."


def calibrated(setting: Setting, rows: Floats, weight: float) -> Found:
    """Solve on `rows`, each of that `weight`. The answer's setting has the best units."""
    first = setting.weighted(weight)
    found = _refined(first, rows)
    if found is None or first.scaling.doubtful:
        # Tiny entries may be dust or another unit, and either mistake can hide a column.
        rivals = [first.rescaled(wary=False), replace(first, scaling=first.scaling.plain())]
        for rival in filter(None, (_refined(each, rows) for each in rivals)):
            found = rival if found is None or _is_better(rival, found) else found
    if found is None:
        raise SolverError(f"The solver failed on the first scenarios. {RESTATE}")
    return found


def recalibrated(found: Found) -> Setting | None:
    """Units from the scenarios that bind, where those are far smaller or larger than the others."""
    setting, binding = found.subproblem.setting, found.subproblem.rows[found.needed]
    steps = setting.steps(found.x)
    ordinary = (steps > 2**-10) & (steps < 2**10)
    if (ordinary.any() and (ordinary | (steps == 0)).all()) or not len(binding):
        return None
    scaling = setting.scaling
    if scaling.origin.any() or setting.integer:
        return None
    seen = np.zeros(len(scaling.size) + len(scaling.own_size))
    seen[: len(steps)] = np.abs(found.x) * (steps > 2**10)
    better = replace(setting, typical=binding[evenly(len(binding), 32)])
    better = better.rescaled(seen=seen if seen.any() else None)
    # A variable that the binding scenarios leave out gets an arbitrary size, which must not pass.
    growth = np.log2(better.scaling.size / scaling.size)[: len(steps)]
    before = np.log2(steps + 1e-200)
    gain = np.abs(before) - np.abs(before - growth)
    return better if gain.max() > 7 and gain.min() > (-16 if seen.any() else -7) else None


def mended(found: Found) -> Setting | None:
    """Units about a robust solution that misses, by a hair, a scenario that it was told to meet."""
    setting, binding = found.subproblem.setting, found.subproblem.rows[found.needed]
    if setting.polyhedral or setting.price is not None or not len(binding):
        return None
    missed = found.gauge.scores(setting.margins(found.x, binding)).max()
    return _about(found) if 1 < missed < 100 else None


def _refined(setting: Setting, rows: Floats) -> Found | None:
    first = found = None
    with suppress(SolverError):
        first = found = Subproblem(setting, rows).solve()
        for _ in range(4):
            if not found.optimal or (better := _better_units(found)) is None:
                break
            again = Subproblem(better, rows).solve()
            recentred = found.gauge.offset or found.gauge.cancels
            worse = not recentred and _is_better(found, again)
            if (
                worse
                or again.status is Status.UNBOUNDED
                or not (again.optimal or found.gauge.offset)
            ):
                break
            found = again
    if first and found and found.optimal and not setting.polyhedral:
        # A solution that leaps outwards with each change of units is on its way to infinity.
        start, end = (setting.steps(each.x).max() for each in (first, found))
        if start > 2**10 and end > 30 * start:
            return replace(first, status=Status.UNBOUNDED)
    return found and _recentred_if_better(found)


def _recentred_if_better(found: Found) -> Found:
    """Try units about a coarse solution, even where too few scenarios confirm an offset."""
    setting, rows = found.subproblem.setting, found.subproblem.rows
    rescaled = not setting.polyhedral and not setting.scaling.is_plain
    if not found.optimal or not rescaled or setting.model.measure is None:
        return found
    margins = setting.margins(found.x, rows)
    if not np.isfinite(margins).all():
        return found
    spread = np.ptp(margins, axis=0)
    coarse = found.gauge.offset or (found.gauge.tolerance > 1e-5 * spread).all()
    # Shifted variables can inflate the unit of the cost until the optimum is lost in its rounding.
    coarse |= abs(found.objective) < 1e-4 and not setting.scaling.origin.any()
    if coarse and spread.all():
        with suppress(SolverError):
            again = Subproblem(about := _resolvable(_about(found)), rows).solve()
            # An exact fit shrinks the units until its tie-break looks like a flight to infinity.
            better = _corrects(again, found) or _resolves(again, found, margins)
            if better and attempt(about, rows, None, lambda _: NONE)[0].optimal:
                return again
    return found


def _corrects(again: Found, found: Found) -> bool:
    """Whether a solution in finer units shows that a coarse one was too dear, or infeasible."""
    if not again.optimal or np.isclose(_objective(again), _objective(found), 1e-6, 0):
        return False
    setting, rows = again.subproblem.setting, again.subproblem.rows
    if setting.price is None and again.balanced and _infeasibility(again) <= 1:
        ours, theirs = (again.gauge.scores(setting.margins(e.x, rows)) for e in (again, found))
        if ours.max() <= 1 and theirs.max() > 10:
            return True
    return _is_better(again, found)


def recentred(found: Found) -> Setting | None:
    """Units about a cone solver's answer, if shifted variables may have made its own too coarse."""
    setting = found.subproblem.setting
    if setting.polyhedral or setting.scaling.is_plain or not len(found.subproblem.rows):
        return None
    return _resolvable(_about(found))


def _resolves(again: Found, found: Found, margins: Floats) -> bool:
    """Whether finer units give the same `margins`, and would not hide a violation among them.

    Where all the scenarios tie, the margins differ only by a solver's noise, which never repeats.
    """
    if not again.optimal or not again.balanced or _infeasibility(again) > 1:
        return False
    moved = again.subproblem.setting.margins(again.x, again.subproblem.rows) - margins
    same = (np.abs(moved) <= 1e-2 * np.ptp(margins, axis=0)).all()
    return bool(same and (again.gauge.tolerance < found.gauge.tolerance / 30).all())


def _about(found: Found) -> Setting:
    return found.subproblem.setting.rescaled(np.concatenate(found.subproblem.columns(found)))


def _resolvable(setting: Setting) -> Setting:
    """With no size so small beside its origin that the solver's steps are lost in rounding."""
    scaling = setting.scaling
    least = np.ldexp(1.0 * (scaling.origin != 0), np.frexp(scaling.origin)[1] - 23)
    return replace(setting, scaling=replace(scaling, size=np.maximum(scaling.size, least)))


def _better_units(found: Found) -> Setting | None:
    """Where the solution is far from its expected size, or the data sits on a large offset."""
    setting = found.subproblem.setting
    origin = np.concatenate([setting.scaling.origin, setting.scaling.own_origin])
    values, steps = np.concatenate(found.subproblem.columns(found)), setting.steps(found.x)
    steps[setting.model.layout.integer] = 0
    if (1e-7 < steps.max() < 2**-7 and not origin.any()) or steps.max() > 2**10:
        away = np.zeros(len(origin))
        telling = np.flatnonzero(steps >= 1e-5 * min(steps.max(), 1))
        away[telling] = np.abs(values - origin)[telling]
        return setting.rescaled(origin if origin.any() else None, away)
    # Among very few scenarios, margins can agree just because all of them bind.
    telling_sample = len(found.subproblem.rows) > 2 * setting.size + 8
    if found.gauge.offset and (telling_sample or _sits_on_offset(setting)):
        return setting.rescaled(values)
    # The simplex method bears cancellation well; interior points lose a square's worth of digits.
    curved = not setting.polyhedral or setting.shared.quadratic is not None
    return setting.rescaled(values) if curved and found.gauge.cancels else None


def _is_better(rival: Found, found: Found) -> bool:
    """Judged on the user's own expressions, which no choice of units can blur."""
    if not rival.optimal or not rival.balanced or _infeasibility(rival) > 1:
        return False
    if not found.optimal or not found.balanced or _infeasibility(found) > 100:
        return True
    ours, theirs = _objective(found), _objective(rival)
    home = found.subproblem.setting.model.cost_at(0 * found.x)
    reach = abs(theirs - home) if np.isfinite(home) else abs(theirs)
    if abs(theirs - ours) > 1e-7 * min(reach, abs(theirs)):
        return theirs < ours
    agreed = np.abs(rival.x - found.x) < 1e-2 * np.abs(found.x)
    return _misfit(rival, agreed) < _misfit(found, agreed) - 3


def _misfit(found: Found, chosen: Bools) -> float:
    """How many powers of two lie between the solver's numbers and 1. A centre may well be 0."""
    centred = found.subproblem.setting.scaling.origin[: len(chosen)] != 0
    numbers = np.maximum(np.abs(found.solution.x[: len(chosen)]), centred + 1e-30)
    return float(np.abs(np.log2(numbers[chosen])).max(initial=0))


def check_sound(found: Found) -> None:
    """Refuse an optimum that the solver accepted only because the units hid something from it."""
    setting = found.subproblem.setting
    blurred = found.gauge.blurred and _sits_on_offset(setting)
    if blurred or not found.balanced or (setting.scaling.doubtful and _infeasibility(found) > 1e3):
        raise SolverError(f"The solver's answer does not stand up to checking. {RESTATE}")


def _sits_on_offset(setting: Setting) -> bool:
    """Whether some number of the scenarios' rows varies, but by very little of its size."""
    form = alike(setting.blocks.forms(setting.typical))
    numbers = np.hstack([form.values, form.limits])
    spread = np.ptp(numbers, axis=0)
    return bool(((spread > 0) & (spread < 1e-4 * np.abs(numbers[0]))).any())


def _objective(found: Found) -> float:
    setting, rows = found.subproblem.setting, found.subproblem.rows
    return setting.model.cost_at(found.x) + (setting.price or 0) * setting.total_violation(
        found.x, rows
    )


def _infeasibility(found: Found) -> float:
    """The worst violation, in millionths of the size of its constraint's terms."""
    setting, rows = found.subproblem.setting, found.subproblem.rows
    shared = []
    for constraint in setting.model.shared:
        with suppress(InputError):
            shared += margins(constraint)
    measures = [partial(setting.model.tape(shared).values, rows=rows[:1])] if shared else []
    if setting.price is None:
        measures.append(partial(setting.margins, rows=rows))
    worst, x = 0.0, found.x
    for measure in measures:
        values = measure(x)
        floor = 1e-7 if setting.model.measure is None and len(values) == len(rows) else 0.0
        gauge = take_gauge(measure, len(values), x, 0 * x, np.abs(x) + 1e-300, 1e-6, floor)
        worst = max(worst, float(gauge.scores(values).max()))
    return worst
