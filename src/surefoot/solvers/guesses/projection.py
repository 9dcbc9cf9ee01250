"""A small dense linear or quadratic program, solved only to tell which rows bind.

With a slight pull towards 0 it is a projection on a polyhedron, and so a non-negative least-squares
problem (Lawson and Hanson). A pull that is slight enough leaves a linear program's optimum as it is
(Mangasarian), and an unbounded program gives a far point along its ray.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from surefoot.core.arrays import Bools, Floats
from surefoot.solvers import tolerances as tol


def projected_optimum(
    cost: Floats, quadratic: Floats, matrix: Floats, values: Floats, equal: Bools
) -> tuple[Floats, Floats] | None:
    """Minimise cost @ x + x @ quadratic @ x / 2 with matrix @ x + values at most 0, or `equal`.

    The point and the rows' multipliers prove nothing. Rows with a multiplier are independent.
    """
    pull = max(np.abs(cost).max() / tol.PROJECTION_REACH, tol.PROJECTION_PULL * quadratic.max())
    root, failed = lapack.dpotrf(quadratic + pull * np.eye(len(cost)), lower=True)
    if failed or not np.isfinite(root.sum() + matrix.sum() + values.sum()):
        return None
    inverse = lapack.dtrtri(root, lower=True)[0]
    rows, free = matrix @ inverse.T, -inverse @ cost
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    norms[norms == 0] = 1
    rows, levels = rows / norms[:, None], (rows @ free + values) / norms
    across = np.linalg.pinv(rows[equal], tol.LINEAR_NEGLIGIBLE)
    step = -across @ levels[equal]
    along = rows[~equal] - rows[~equal] @ across @ rows[equal]
    if (weights := _shortest(along, levels[~equal] + rows[~equal] @ step)) is None:
        return None
    step -= weights @ along
    multipliers = np.zeros(len(values))
    multipliers[~equal], multipliers[equal] = weights, -(step + weights @ rows[~equal]) @ across
    return (free + step) @ inverse, multipliers / norms


def _shortest(rows: Floats, levels: Floats) -> Floats | None:
    """The multipliers of the shortest step with rows @ step + levels at most 0."""
    if (distance := levels.max(initial=0)) == 0:
        return np.zeros(len(levels))
    size = rows.shape[1]
    table, target = np.vstack([rows.T, levels / distance]), np.eye(1, size + 1, size)[0]
    try:
        weights, residual = nnls(table, target, maxiter=20 * size + 100)
    except (RuntimeError, ValueError):
        return None
    return None if residual < tol.PROJECTION_EMPTY else weights * (distance / residual**2)
