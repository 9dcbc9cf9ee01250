"""Whether a vector lies in the cones, or in their duals, by arithmetic alone."""

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.solvers.cones import (
    EXPONENTIAL,
    NONNEGATIVE,
    POWER,
    SECOND_ORDER,
    SEMIDEFINITE,
    ZERO,
    Cones,
    interior,
)


def in_cones(cones: Cones, values: Floats, allowed: Floats, dual: bool = False) -> bool:
    """`allowed` is the error that each row may have, the same throughout a cone."""
    return bool(each_in_cones(cones, values[None], allowed, dual)[0])


def each_in_cones(cones: Cones, values: Floats, allowed: Floats, dual: bool = False) -> Bools:
    """The same for each line of `values`."""
    kind, count = cones["kind"], len(values)
    holds = np.isfinite(values) & ((values >= -allowed) | (kind != NONNEGATIVE))
    if not dual:
        holds &= (np.abs(values) <= allowed) | (kind != ZERO)
    inside: Bools = holds.all(axis=1)
    if kind.max(initial=0) <= NONNEGATIVE or not inside.any():
        return inside
    widened = np.where(holds, values + allowed * interior(cones), 0)
    with np.errstate(all="ignore"):
        for rows in curved_groups(cones):
            exponents = np.tile(cones["exponent"][rows], (count, 1))
            each = widened[:, rows].reshape(exponents.shape)
            inside &= _holds(kind[rows[0, 0]], each, exponents, dual).reshape(count, -1).all(axis=1)
    return inside


def curved_groups(cones: Cones) -> list[Ints]:
    """The curved cones by kind and size: the numbers of each cone's rows, a cone a line."""
    starts = np.flatnonzero(cones["first"])
    shapes = np.diff(starts, append=len(cones)) * 8 + cones["kind"][starts]
    return [
        starts[shapes == shape][:, None] + np.arange(shape // 8)
        for shape in np.unique(shapes[shapes % 8 > NONNEGATIVE])
    ]


def triangle(length: int) -> tuple[Ints, Ints]:
    """The row and the column of each entry of a matrix cone of that many rows."""
    column, row = np.tril_indices(int((2 * length) ** 0.5))
    return row, column


def matrices(values: Floats) -> Floats:
    """The symmetric matrix of each line of `values`."""
    row, column = triangle(values.shape[1])
    square = np.zeros((len(values), row[-1] + 1, row[-1] + 1))
    square[:, row, column] = square[:, column, row] = values / np.where(row == column, 1, 2**0.5)
    return square


def _holds(kind: int, values: Floats, exponents: Floats, dual: bool) -> Bools:
    holds: Bools
    if kind == SECOND_ORDER:
        holds = values[:, 0] >= np.linalg.norm(values[:, 1:], axis=1)
    elif kind == SEMIDEFINITE:
        holds = np.linalg.eigvalsh(matrices(values))[:, 0] >= 0
    elif kind == EXPONENTIAL:
        x, y, z = values.T
        x, y = (x - y, -x) if dual else (x, y)
        holds = (y >= 0) & (z >= 0) & (x <= np.where(y > 0, y * np.log(z / y), 0))
    else:
        assert kind == POWER
        shares = exponents[:, :-1].copy()
        shares[:, -1] = 1 - shares[:, :-1].sum(axis=1)
        bases = values[:, :-1] / (shares if dual else 1)
        holds = np.prod(bases**shares, axis=1) >= np.abs(values[:, -1])
    return holds
