"""An integer search that may stop early, with a good point in place of a proved optimum."""

from dataclasses import replace
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.solvers import tolerances as tol
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.lazy import lazily
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import NEIGHBOURHOOD_SEARCHES, ConeProgram, Simplex

_FEW_ITERATIONS, _FREE = 1_000, 6
_PATIENCE, _LEAST_NODES = 3_000_000, 150  # The first is in nodes times the matrix's entries.
# These pay only where a search goes on to prove its optimum.
_HASTY: dict[str, Any] = {
    "mip_pscost_minreliable": 1,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_allow_restart": False,
    "mip_find_analytic_centre": False,
}


def search(program: ConeProgram, seconds: float | None, gap: float) -> tuple[Solution, bool]:
    """The best point found, unchecked, with the search's `bound`; and whether it was hard."""
    return _run(Simplex(program).highs, seconds, gap)


def search_hastily(
    program: ConeProgram, near: Floats, gap: float, optional: bool
) -> tuple[Solution, bool]:
    """As `search`, until it has long found nothing better, on the lazy rows that matter `near`.

    An `optional` search does not insist on finding a point.
    """
    runs: list[tuple[Solution, bool]] = []

    def run(part: ConeProgram) -> Solution:
        highs = Simplex(part).highs
        highs.set_options(**_HASTY)
        highs.end_on_stalling(max(_PATIENCE // (program.matrix.nnz + 1), _LEAST_NODES), optional)
        runs.append(_run(highs, None, gap))
        found = runs[-1][0]
        # The other rows may cost what the gap allows, or anything where the search stalled.
        allowed = found.bound + gap * abs(found.bound)
        closed = found.status is Status.OPTIMAL and part.objective(found.x) <= allowed
        return replace(found, bound=allowed if closed else np.inf)

    lazy = program.lazy.size
    found = lazily(run, ConeProgram.solve, near, -np.inf, program) if lazy else run(program)
    return replace(found, bound=runs[-1][0].bound), any(hard for _, hard in runs)


def _run(highs: LinearProgram, seconds: float | None, gap: float) -> tuple[Solution, bool]:
    highs.set_options(mip_rel_gap=gap, mip_feasibility_tolerance=tol.INTEGRAL)
    highs.set_options(**NEIGHBOURHOOD_SEARCHES)
    status = highs.solve(seconds).status
    point, bound = highs.incumbent()
    hard = highs.iterations > _FEW_ITERATIONS or status is Status.TIME_LIMIT
    if point is None or status is Status.UNBOUNDED:
        return Solution(status), hard
    return Solution(Status.OPTIMAL, point, bound=bound), hard


def neighbourhood(program: ConeProgram, relaxed: Solution, known: Floats) -> ConeProgram:
    """With the integer columns fixed where the relaxation agrees with each row of `known`.

    A few with the least reduced costs stay free too.
    """
    whole, bounds = program.integer, np.diff(program.matrix.indptr) == 1
    reduced = ((relaxed.duals * bounds) @ abs(program.matrix))[whole]
    agreed = np.flatnonzero((np.abs(known - relaxed.x[whole]) < tol.INTEGRAL).all(axis=0))
    fixed = agreed[np.argsort(reduced[agreed], kind="stable")[_FREE:]]
    return program.with_bounds(whole[fixed], known[0, fixed], known[0, fixed])
