"""Come close to the optimum of a relaxed program by Newton steps on a smoothed penalty."""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import evenly
from surefoot.scenario.subproblem import Fold, Subproblem
from surefoot.scenario.working_set import FAR

_MOST_STEPS = 25


def slopes(setting: Setting, x: Floats, rows: Floats) -> Floats:
    assert setting.model.measure is not None
    return setting.model.measure.slopes(x, rows)


def bending(setting: Setting, x: Floats, rows: Floats, rise: float | None = None) -> Floats | None:
    """The second derivative of the total margin of `rows`, by differences.

    Steps that change a margin by about `rise` average over the kinks. Without it the steps are tiny,
    and scenarios at a kink are left out.
    """
    if setting.model.flat or not len(rows):
        return None
    few = rows[evenly(len(rows), 400 if rise is None else 1000)]
    size = setting.scaling.size[: len(x)]
    here = slopes(setting, x, few) * size
    steepest = np.abs(here).max(axis=0)
    steps = np.full(len(x), 1e-6) if rise is None else rise / np.where(steepest > 0, steepest, rise)
    limit = np.abs(here).max(axis=1) * (1e-2 if rise is None else 1e3)
    matrix = np.zeros((len(x), len(x)))
    for column, step in enumerate(steps):
        moved = x.copy()
        moved[column] += step * size[column]
        change = slopes(setting, moved, few) * size - here
        matrix[column] = change[np.abs(change).max(axis=1) <= limit].sum(axis=0) / step
    if not np.isfinite(matrix).all():
        return None
    values, vectors = np.linalg.eigh((matrix + matrix.T) * (len(rows) / len(few) / 2))
    real = values > max(values[-1] * 1e-5, 1e-7 * len(rows) * float(np.nanmax(np.abs(here))))
    if not real.any():
        return None
    root = vectors[:, real] * np.sqrt(values[real]) / size[:, None]
    root[np.abs(matrix).max(axis=0) == 0] = 0
    return root @ root.T


def approach(setting: Setting, rows: Floats, x: Floats, feasible: bool = True) -> Floats:
    """A point near the optimum for `rows`. Its accuracy affects the time taken, and nothing else.

    The penalty's kink is rounded over the scenarios nearest the boundary, ever fewer of them.
    """
    assert setting.price is not None
    least, size = 5 * setting.size + 100, setting.scaling.size[: len(x)]
    excess = setting.excess(x, rows)
    count, bend = max(least, int((excess > 0).sum()) // 2), None
    for turn in range(_MOST_STEPS):
        nearest = min(count, len(rows) - 1)
        width = float(np.partition(np.abs(excess), nearest)[nearest])
        if not 0 < width < np.inf or not np.isfinite(excess.sum()):
            break
        live = np.flatnonzero(excess > -width)
        tangents, shares = slopes(setting, x, rows[live]), _shares(excess[live], width)
        if not np.isfinite(tangents).all():
            break
        edge = tangents[shares < 1]
        if turn % 3 == 0:
            past = live[shares >= 0.5]
            bend = bending(
                setting,
                x,
                rows[past],
                float(np.abs(excess[past]).sum()) / (3 * len(past) + 1) + width / 10,
            )
        curvature = edge.T @ edge / (2 * width) + (0 if bend is None else bend)
        curvature += np.diag(1e-6 * (curvature.diagonal() * size**2).max() / size**2)
        fold = Fold(x, setting.price * (shares @ tangents), setting.price * curvature)
        try:
            found = Subproblem(setting, rows[:0], fold).solve(rough=True)
        except SolverError:
            break
        if not found.optimal:
            break
        moved, after, whole = _line_search(setting, rows, x, found.x, excess, width, feasible)
        crossed = int(((after > 0) != (excess > 0)).sum())
        x, excess, feasible = moved, after, True
        if (count == least and crossed <= least // 3 and whole) or is_far(setting, x):
            break
        count = max(least, count // 4, min(2 * crossed, 2 * count))
    return x


def is_far(setting: Setting, x: Floats) -> bool:
    scaling = setting.scaling
    return bool((np.abs(x - scaling.origin[: len(x)]) > FAR * scaling.size[: len(x)]).any())


def _shares(excess: Floats, width: float) -> Floats:
    return ((excess + width) / (2 * width)).clip(0, 1)


def _line_search(
    setting: Setting,
    rows: Floats,
    x: Floats,
    goal: Floats,
    excess: Floats,
    width: float,
    feasible: bool,
) -> tuple[Floats, Floats, bool]:
    """Halve the step until the smoothed objective falls; also says whether the step is whole."""

    def smoothed(point: Floats, values: Floats) -> float:
        penalty = (_shares(values, width) ** 2).sum() * width + (values - width).clip(0).sum()
        return setting.model.cost_at(point) + (setting.price or 0) * float(penalty)

    before = smoothed(x, excess) if feasible else np.inf
    for halvings in range(12):
        point = x + (goal - x) / 2**halvings
        after = setting.excess(point, rows)
        if smoothed(point, after) <= before:
            return point, after, not halvings
    return x, excess, True
