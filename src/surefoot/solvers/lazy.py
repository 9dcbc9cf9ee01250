"""An integer search on those of a program's `lazy` rows that are near to binding."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.solvers import tolerances as tol
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import ConeData, Solution

Program = TypeVar("Program", bound=ConeData)
# Beside the rows that bind: so many for each scenario, and at most that share. Another round would
# cost a whole search.
_SPARE_ROWS, _SPARE_SHARE = 4, 0.3


def lazily(
    search: Callable[[Program], Solution],
    relax: Callable[[Program], Solution],
    near: Floats,
    target: float,
    program: Program,
) -> Solution:
    """Start from the rows that bind at the point `near`, and add any that the answer violates.

    Its whole numbers may yet be optimal with all the rows, or reach the `target`.
    """
    lazy, kept = program.lazy, np.ones(len(program.limits), bool)
    spare, kept[lazy] = np.ceil(len(lazy) * min(_SPARE_ROWS / lazy.shape[1], _SPARE_SHARE)), False
    slack = (program.limits - program.matrix @ near)[lazy]
    while True:
        counts = np.count_nonzero(slack < tol.LINEAR_TIGHT, axis=0) + spare
        kept[lazy[slack.argsort(axis=0, kind="stable").argsort(axis=0) < counts]] = True
        found = search(program.only_rows(np.flatnonzero(kept)))
        if found.status is not Status.OPTIMAL:
            return search(program) if found.status is Status.UNBOUNDED else found
        slack = (program.limits - program.matrix @ found.x)[lazy]
        if (slack[~kept[lazy]] >= -tol.SIMPLEX_AIM).all():
            return found
        held = relax(program.pinned(found.x[program.integer].round()))
        if held.status is Status.OPTIMAL:
            if (cost := program.objective(held.x)) <= max(target, found.bound):
                return Solution(Status.OPTIMAL, held.x, bound=cost)
            slack = np.minimum(slack, (program.limits - program.matrix @ held.x)[lazy])
        spare *= 2
