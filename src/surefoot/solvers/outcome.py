"""What any solver answers."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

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
    ray: Floats | None = None

    @classmethod
    def without_solution(cls, status: Status, ray: Floats | None = None) -> "Outcome":
        return cls(status, math.nan, np.zeros(0), np.zeros(0), np.zeros(0), ray)
