"""Arithmetic on cuts. Points are the columns of an array, here and throughout the package."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.compiled import kernel
from surefoot.core.errors import SolverError
from surefoot.polytope.region import Cut, Disjunction, Penalty

FEWEST_STEPPED = 60_000
ENTRIES_A_STEP = 16
POINTS_A_BLOCK = 64


class TooThinError(SolverError):
    """Rounding errors are as wide as the region."""

    def __init__(self) -> None:
        super().__init__(
            "The compatible models form a set too thin to sample in floating point. "
            "State near-ties as ties, or round the data."
        )


def all_rows(cut: Cut) -> list[Floats]:
    return [cut.rows, *(disjunction.rows for disjunction in cut.disjunctions)]


def rewritten(cut: Cut, rewrite: Callable[[Floats], Floats]) -> Cut:
    """The cut with `rewrite` applied to each of its matrices."""
    disjunctions = (
        Disjunction(each.count, rewrite(each.rows), each.starts) for each in cut.disjunctions
    )
    return Cut(rewrite(cut.rows), tuple(disjunctions))


def rewritten_penalties(
    penalties: Sequence[Penalty], rewrite: Callable[[Floats], Floats]
) -> tuple[Penalty, ...]:
    return tuple(
        Penalty(replace(each.disjunction, rows=rewrite(each.disjunction.rows)), each.weight)
        for each in penalties
    )


def joined(cuts: Sequence[Cut]) -> Cut:
    """One cut that asks all that these do. There must be at least one."""
    disjunctions = tuple(disjunction for cut in cuts for disjunction in cut.disjunctions)
    return Cut(np.concatenate([cut.rows for cut in cuts]), disjunctions)


def simplified(cut: Cut, size: int) -> Cut:
    """The same cut without empty options, and without disjunctions that leave nothing to choose."""
    rows, disjunctions = [np.reshape(cut.rows, (-1, size))], []
    for disjunction in cut.disjunctions:
        starts = np.unique(disjunction.starts)
        count = disjunction.count - (len(disjunction.starts) - len(starts))
        used = disjunction.rows[starts[0] : starts[-1]]
        if 0 < count == len(starts) - 1:
            rows.append(used)
        elif count > 0:
            disjunctions.append(Disjunction(count, used, starts - starts[0]))
    return Cut(rows[0] if len(rows) == 1 else np.concatenate(rows), tuple(disjunctions))


def margin(cut: Cut, points: Floats) -> Floats:
    """The most that could be taken from every row with each point still passing the cut."""
    least: Floats = (cut.rows @ points).min(axis=0, initial=np.inf)
    for disjunction in cut.disjunctions:
        options, count = option_margins(disjunction, points), disjunction.count
        needed = (
            options.max(axis=0) if count == 1 else np.partition(options, -count, axis=0)[-count]
        )
        least = np.minimum(least, needed)
    return least


def _steps(rows: Floats) -> Any:
    """Long rows that change at few coordinates, as a sparse matrix over running sums, or None."""
    if rows.size < FEWEST_STEPPED:
        return None
    steps = -np.diff(rows, append=0)
    if ENTRIES_A_STEP * np.count_nonzero(steps) > steps.size:
        return None
    from scipy.sparse import csr_array

    return csr_array(steps)


@kernel
def _accumulate(points: Floats) -> None:
    for j in range(1, len(points)):
        above, own = points[j - 1], points[j]
        for k in range(len(own)):
            own[k] += above[k]


def _stepped(steps: Any, points: Floats) -> Floats:
    products = np.empty((steps.shape[0], points.shape[1]))
    for first in range(0, points.shape[1], POINTS_A_BLOCK):
        block = slice(first, first + POINTS_A_BLOCK)
        _accumulate(sums := np.array(points[:, block], order="C"))
        products[:, block] = steps @ sums
    return products


def multiplier(rows: Floats) -> Callable[[Floats], Floats]:
    """`rows @ points`, by running sums where that is cheaper. Those round as the total does."""
    steps = _steps(rows)
    return partial(np.matmul, rows) if steps is None else partial(_stepped, steps)


def tester(cut: Cut) -> Callable[[Floats], Bools]:
    """Says which points have a positive margin. They must have a total of 1.

    Running sums round more, so they only clear the points that pass by far.
    """
    if cut.disjunctions or (steps := _steps(cut.rows)) is None:
        return lambda points: margin(cut, points) > 0
    rounding = 1e-10 * abs(steps).sum(axis=1)[:, None]

    def passing(points: Floats) -> Bools:
        passed = np.asarray((_stepped(steps, points) > rounding).all(axis=0))
        if not passed.all():
            passed[~passed] = margin(cut, points[:, ~passed]) > 0
        return passed

    return passing


def option_margins(disjunction: Disjunction, points: Floats) -> Floats:
    """Options x points: the least of each option's rows."""
    values = disjunction.rows @ points
    if len(values) < len(disjunction.starts):
        return values
    return np.array([values[a:b].min(axis=0) for a, b in pairwise(disjunction.starts)])


def by_part(rows: Floats, parts: list[slice], points: Floats) -> Floats:
    """Points x rows x parts: what each part adds to each row."""
    return np.stack([points[part].T @ rows[:, part].T for part in parts], axis=2)
