"""An integer search that may stop early, with a good point in place of a proved optimum."""

from surefoot.solvers import tolerances as tol
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex

_FEW_NODES = 20


def search(program: ConeProgram, seconds: float | None, gap: float) -> tuple[Solution, bool]:
    """The best point found, unchecked, with the search's `bound`; and whether it was hard."""
    highs = Simplex(program).highs
    highs.set_options(mip_rel_gap=gap, mip_feasibility_tolerance=tol.INTEGRAL)
    highs.set_options(**{f"mip_heuristic_run_{name}": True for name in ("rins", "rens")})
    status = highs.solve(seconds).status
    point, bound, nodes = highs.incumbent()
    hard = nodes > _FEW_NODES or status is Status.TIME_LIMIT
    if point is None or status is Status.UNBOUNDED:
        return Solution(status), hard
    return Solution(Status.OPTIMAL, point, bound=bound), hard
