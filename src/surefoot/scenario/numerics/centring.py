"""A shift of the variables that takes an offset, such as the epoch's, out of a program's limits.

It changes no solution. Without it, a first solve can be too far off to show better units.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.conic_blocks import Shared
from surefoot.scenario.canon.problem_data import Form, row_terms
from surefoot.scenario.numerics.equilibrate import Scaling, fit_scaling
from surefoot.solvers.cones import NONNEGATIVE

_REWEIGHTINGS, _REFINEMENTS = 12, 3


def centred_scaling(shared: Shared, block: Form, integers: Ints, relaxed: bool) -> Scaling | None:
    """The units of the program without its offsets, about them. None if it has none."""
    common, size = len(shared.cost), len(shared.cost) - shared.form.own
    places = np.delete(np.arange(common + block.own), slice(size, common))
    parts = [(shared.form, np.arange(common)), (block, places)]
    moves = np.ones(common + block.own, bool)
    moves[[-1, *integers, *places[block.column[block.data_spread[0] > 0]]]] = False
    matrices, offsets = zip(*(_equations(*part, moves) for part in parts), strict=True)
    shift = _least_deviations(sparse.vstack(matrices, "csr"), np.concatenate(offsets))
    if not shift.any():
        return None
    form, block = (_about(each, shift[columns]) for each, columns in parts)
    shared = Shared(form, shared.cost, shared.offset, shared.quadratic)
    scaling = fit_scaling(shared, block, integers, relaxed)
    return replace(scaling, origin=shift[:common], own_origin=shift[common:])


def _equations(form: Form, columns: Ints, moves: Bools) -> tuple[sparse.csr_array, Floats]:
    """What a shift should add to each row: its limit where that is an offset, and else nothing."""
    limits, spreads, column = form.limits[0], form.data_spread[1], columns[form.column]
    entries = (form.values[0] * moves[column], (form.row, column))
    matrix = sparse.csr_array(entries, (len(limits), len(moves)))
    sizes = abs(matrix).max(axis=1).toarray().ravel()
    far = np.abs(limits) > tol.FAR_OFFSET * np.where(spreads > 0, spreads, sizes)
    # A bound on one variable, such as 0 on a time, says nothing of where that variable lies.
    single = np.bincount(form.row, column < len(moves) - 1, len(limits)) == 1
    bound = single & (form.cones["kind"] == NONNEGATIVE) & (spreads == 0) & ~far
    kept = np.flatnonzero(~bound & (sizes > 0) & (np.abs(limits) < tol.LARGEST_ENTRY))
    return sparse.diags_array(1 / sizes[kept]) @ matrix[kept], (limits * far)[kept] / sizes[kept]


def _least_deviations(matrix: sparse.csr_array, offsets: Floats) -> Floats:
    """By reweighted least squares. A loose limit is then left over, and moves nothing."""
    shift, weights = np.zeros(matrix.shape[1]), np.ones(len(offsets))
    least = np.abs(offsets).max(initial=0) / tol.FAR_OFFSET
    for _ in range(_REWEIGHTINGS if least else 0):
        weighted = matrix.T @ sparse.diags_array(weights)
        system = weighted @ matrix
        ridge = sparse.diags_array(tol.SHIFT_RIDGE * system.diagonal() + tol.UNPINNED)
        factors = splu((system + ridge).tocsc(), "MMD_AT_PLUS_A")
        for _ in range(_REFINEMENTS):
            shift += factors.solve(weighted @ (offsets - matrix @ shift))
        weights = np.square(least / np.abs(offsets - matrix @ shift).clip(least))
    return np.where(np.abs(shift) > least, shift, 0)


def _about(form: Form, point: Floats) -> Form:
    slack, terms = row_terms(form, point)
    return replace(form, limits=slack * (np.abs(slack) > tol.ROUNDING * terms))
