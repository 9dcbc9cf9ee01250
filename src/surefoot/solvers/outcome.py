"""What any solver answers."""

from dataclasses import dataclass
from enum import Enum

from surefoot.core.arrays import Floats


class Status(Enum):
    """A solver's own failure is no status: it raises `SolverError`."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    TIME_LIMIT = "time limit"


@dataclass(frozen=True, eq=False)
class Outcome:
    """The arrays are empty unless the status is optimal."""

    status: Status
    objective: float
    x: Floats
    row_duals: Floats
    column_duals: Floats
