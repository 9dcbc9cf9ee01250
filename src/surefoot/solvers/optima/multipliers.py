"""Which constraints an optimum provably needs, read from its multipliers without solving again."""

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import SEMIDEFINITE, first_rows, is_linear, largest_in_cone
from surefoot.solvers.problem import ConeData, Solution

_MOST_ENTRIES = 1_500_000  # The test takes a dense factorisation.


def provably_binding(program: ConeData, solution: Solution) -> Bools:
    """The rows whose multiplier is the same, and not zero, in every dual solution.

    Without such a row the point is no longer optimal. Unmarked rows may be needed too.
    """
    cones, firm = program.cones, np.zeros(len(program.limits), bool)
    slack = program.limits - program.matrix @ solution.x
    linear, exact = is_linear(cones), program.polyhedral
    tight = np.flatnonzero(
        solution.binding | (linear & (slack < (tol.LINEAR_TIGHT if exact else tol.CURVED_TIGHT)))
    )
    if len(program.integer) or not len(tight):
        return firm
    # On the smooth part of a cone's boundary the multiplier has one direction: one row.
    smooth = (
        ~linear
        & (cones["kind"] != SEMIDEFINITE)
        & (largest_in_cone(cones, slack) > tol.SMOOTH_PART)
    )
    starts = first_rows(cones)
    _, normal = np.unique(
        np.where(smooth, starts, np.arange(len(firm)))[tight], return_inverse=True
    )
    shares = np.where(smooth, solution.duals, 1.0)[tight]
    combine = sparse.csr_array((shares, (normal, tight)), (normal.max() + 1, len(firm)))
    alone = _independent(sparse.csr_array(combine @ program.matrix), exact)
    has_multiplier = largest_in_cone(cones, solution.duals)[tight] > (
        tol.LINEAR_NEEDED if exact else tol.CURVED_NEEDED
    )
    firm[tight] = has_multiplier & alone[normal]
    return firm


def _independent(normals: sparse.csr_array, exact: bool) -> Bools:
    """The rows that take part in no dependence. Bounds, often the most, are eliminated first."""
    single = np.diff(normals.indptr) == 1
    fixed, alone = normals.indices[normals.indptr[:-1][single]], np.zeros(len(single), bool)
    if np.count_nonzero(~single) * normals.shape[1] > _MOST_ENTRIES:
        return alone
    rest, bounds = normals[~single].toarray(), np.bincount(fixed, minlength=normals.shape[1])
    rest /= np.linalg.norm(rest, axis=1, keepdims=True).clip(tol.TINY)
    basis, sizes, _ = np.linalg.svd(rest[:, bounds == 0], full_matrices=False)
    basis = basis[:, sizes > (tol.LINEAR_RANK if exact else tol.CURVED_RANK)]
    # What the free columns do not span is a dependence. It takes in the bounds that it meets.
    span = tol.LINEAR_SPAN if exact else tol.CURVED_SPAN
    met = rest[:, fixed] - basis @ (basis.T @ rest[:, fixed])
    alone[~single] = np.square(basis).sum(axis=1) > 1 - span
    alone[single] = (bounds[fixed] == 1) & (np.square(met).sum(axis=0) < span)
    return alone
