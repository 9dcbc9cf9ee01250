"""Optima that are only approached, as that of exp(-x), where a solver stops at a modest point."""

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats
from surefoot.solvers.cones import EXPONENTIAL, NONNEGATIVE, ZERO, inequalities
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Solution


def fading_ray(program: ConeProgram, solution: Solution) -> Floats:
    """A direction along which the cost falls for ever by ever less, or zeros if none is found.

    In a cone y exp(x / y) <= z with y > 0 and a price on z, lowering x always gains something. So
    no optimum exists if x can fall without end while no constraint tightens and no cost rises.
    """
    cones, matrix, nowhere = program.cones, program.matrix, np.zeros(len(program.cost))
    starts = np.flatnonzero(cones["first"] & (cones["kind"] == EXPONENTIAL))
    if not len(starts):
        return nowhere
    slack = program.limits - matrix @ solution.x
    y, z, price = slack[starts + 1], slack[starts + 2], solution.duals[starts + 2]
    if not len(faded := starts[(y > 1e-4) & (z < 1e-5 * y) & (price > 1e-4)]):
        return nowhere
    # Linear rows may loosen, x may fall and z may rise. All other rows of cones stay as they are.
    signs, free = np.ones(len(cones)), cones["kind"] == NONNEGATIVE
    signs[starts], free[starts], free[starts + 2] = -1, True, True
    kinds = inequalities(len(cones))
    kinds["kind"][~free] = ZERO
    fall = np.asarray(matrix[faded].sum(axis=0)).ravel()
    rays = ConeProgram(-fall, sparse.diags_array(signs) @ matrix, np.zeros(len(cones)), kinds)
    rays = rays.with_rows(np.array([program.cost, fall]), np.array([0.0, 1.0]))
    if (square := program.quadratic) is not None:
        rays = rays.with_rows(sparse.vstack([square, -square]), np.zeros(2 * len(nowhere)))
    found = rays.solve()
    return found.x if found.status is Status.OPTIMAL and fall @ found.x > 0.5 else nowhere
