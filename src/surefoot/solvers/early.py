"""An integer search that may stop early, with a good point in place of a proved optimum."""

import math

from surefoot.core.work import progress
from surefoot.solvers import tolerances as tol
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex

_FEW_NODES = 20


def search(program: ConeProgram, seconds: float | None, gap: float) -> tuple[Solution, bool]:
    """The best point found, unchecked, with the search's `bound`; and whether it was hard."""
    highs, done = Simplex(program).highs, 0.0
    aim = max(gap, tol.INTEGRAL)
    highs.set_options(mip_rel_gap=gap, mip_feasibility_tolerance=tol.INTEGRAL)
    highs.set_options(**{f"mip_heuristic_run_{name}": True for name in ("rins", "rens")})

    with progress("Searching whole numbers", 1.0) as advance:

        def report(elapsed: float, left: float) -> None:
            nonlocal done
            closed = math.log(min(max(left, aim), 1)) / math.log(aim)
            if (reached := min(max(closed, elapsed / (seconds or math.inf)), 1)) > done + 0.01:
                advance(reached - done)
                done = reached

        highs.watch(report)
        status = highs.solve(seconds).status
    point, bound, nodes = highs.incumbent()
    hard = nodes > _FEW_NODES or status is Status.TIME_LIMIT
    if point is None or status is Status.UNBOUNDED:
        return Solution(status), hard
    return Solution(Status.OPTIMAL, point, bound=bound), hard
