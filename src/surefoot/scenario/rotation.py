"""Second-order cones that state a product, u v >= |w|², as squares and powers do.

cvxpy writes them with the rows u + v and u - v. Where u is 1e12 and v is 1, those two rows are
equal to a solver. Kept apart, u and v can each take a unit of their own.
"""

from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.solvers.cones import SECOND_ORDER, Cones, first_rows, largest_in_cone


def rotated(matrix: Any, cones: Cones) -> tuple[Any, Cones]:
    """Rewrite as u and v the first two rows of each cone in which that cancels entries."""
    first = cones["first"] & (cones["kind"] == SECOND_ORDER)
    starts = np.flatnonzero(first[:-1] & ~cones["first"][1:])
    trial = _mixing(starts, len(cones), 1.0) @ matrix
    trial.eliminate_zeros()
    saved = np.diff(matrix.indptr) - np.diff(trial.indptr)
    starts = starts[saved[starts] + saved[starts + 1] > 0]
    marked = cones.copy()
    marked["rotated"] = np.isin(first_rows(cones), starts)
    return _mixing(starts, len(cones), 1.0) @ matrix, marked


def unrotated(matrix: Any, limits: Floats, cones: Cones) -> tuple[Any, Floats]:
    if not cones["rotated"].any():
        return matrix, limits
    mixing = _mixing(np.flatnonzero(cones["rotated"] & cones["first"]), len(cones), 0.5)
    return mixing @ matrix, mixing @ limits


def unit_rows(cones: Cones) -> tuple[Ints, Ints]:
    """For each row, two rows whose units have its own unit as their geometric mean."""
    first, own = first_rows(cones), np.arange(len(cones))
    return first + (cones["rotated"] & (own == first + 1)), first + (
        cones["rotated"] & (own > first)
    )


def shrinking(cones: Cones, entries: Floats, limits: Floats) -> Floats:
    """Factors that bring each row's largest entry near 1, and keep each cone a cone."""
    reach = largest_in_cone(cones, entries)
    reach = np.where(reach > 0, reach, largest_in_cone(cones, limits))
    if not cones["rotated"].any():
        return np.ldexp(2.0, -np.frexp(reach)[1])
    reach = np.where(cones["rotated"], np.maximum(entries, np.abs(limits)), reach)
    factors, (one, other) = np.ldexp(2.0, -np.frexp(reach)[1]), unit_rows(cones)
    return np.asarray(np.sqrt(factors[one] * factors[other]))


def _mixing(starts: Ints, size: int, share: float) -> Any:
    """Replaces the pairs of rows at `starts` by `share` times their sum and their difference."""
    diagonal, beside = np.ones(size), np.zeros(size - 1)
    diagonal[starts], diagonal[starts + 1], beside[starts] = share, -share, share
    return sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1], format="csr")
