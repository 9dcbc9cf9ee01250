"""A small dense program with hinge penalties, solved only far enough to tell which rows bind.

Mehrotra's interior-point method. The penalties' own variables are eliminated, so that a step costs
one factorisation of the size of x. A general solver spends longer than that on setting up.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from surefoot.core.arrays import Bools, Floats
from surefoot.solvers import tolerances as tol

_MOST_STEPS = 30
_BOTH_WAYS = np.array([[1.0], [-1.0]])


@dataclass(frozen=True, eq=False)
class Guess:
    """Rows are `tight` at zero, `passed` and paying in full, or neither."""

    x: Floats
    multipliers: Floats
    tight: Bools
    passed: Bools


def guess_optimum(
    cost: Floats, quadratic: Floats, matrix: Floats, values: Floats, weights: Floats, equal: Bools
) -> Guess | None:
    """Minimise cost @ x + x @ quadratic @ x / 2 + weights @ max(matrix @ x + values, 0).

    An infinite weight makes a constraint, and `equal` an equality. The answer proves nothing.
    """
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    norms[norms == 0] = 1
    matrix, values, free = matrix / norms[:, None], values / norms, ~equal
    weights = (weights * norms)[free]
    if not len(weights):
        return None
    reach = float(np.sort(np.abs(values[free]))[len(weights) * 3 // 4])
    force = min(float(np.sqrt(cost @ cost)) / len(cost), float(weights.min()))
    if not (reach > 0 and force > 0):
        return None
    size, sides = len(cost), matrix[equal]
    system = np.zeros((size + len(sides),) * 2)
    system[:size, :size] = quadratic * (reach / force)
    system[size:, :size], system[:size, size:] = sides, sides.T
    constant = np.concatenate([cost / force, values[equal] / reach])
    limits = np.minimum(weights / force, tol.HARD)
    found = _interior_point(system, constant, matrix[free], values[free] / reach, limits)
    if found is None:
        return None
    point, gaps, duals = found
    multipliers, tight, passed = np.zeros(len(values)), equal.copy(), np.zeros(len(values), bool)
    multipliers[free], multipliers[equal] = duals[0], point[size:]
    tight[free], passed[free] = (duals > gaps).all(axis=0), duals[1] <= gaps[1]
    return Guess(point[:size] * reach, multipliers * force / norms, tight, passed)


def _interior_point(
    system: Floats, constant: Floats, matrix: Floats, values: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """The point; each row's room and excess; and its multiplier and the rest of its weight."""
    size, point = matrix.shape[1], np.zeros(len(constant))
    state = np.empty((2, 2, len(values)))
    gaps, duals = state
    gaps[0] = np.maximum(-values, 0) + 1
    duals[0] = np.minimum(weights / 2, 1) / gaps[0]
    # A constraint that nearly binds may have to bear the whole cost.
    bearing = (weights == tol.HARD) & (values > -30)
    duals[0, bearing] = np.abs(constant[:size]).max().clip(1, tol.HARD / 2)
    gaps[0, bearing] = np.maximum(-values[bearing], 0) + 1 / duals[0, bearing]
    duals[1] = weights - duals[0]
    gaps[1] = np.minimum(1 / duals[1], 1)
    move, missing = np.empty_like(state), 1.0

    def direction(wanted: Floats) -> tuple[Floats, float]:
        """Towards gaps * duals = wanted * duals; fills `move`, and gives the longest step."""
        pull = stiffness * (levels + wanted[0] - wanted[1])
        right = residual.copy()
        right[:size] += pull @ matrix
        step = -lapack.dgetrs(factors, pivots, right)[0]
        np.multiply(_BOTH_WAYS, stiffness * (matrix @ step[:size]) + pull, out=move[1])
        np.subtract(wanted - gaps, ratios * move[1], out=move[0])
        return step, 1 / max(-float((move / state).min()), tol.LINEAR_NEGLIGIBLE)

    for _ in range(_MOST_STEPS):
        gap = float(np.vdot(gaps, duals)) / gaps.size
        if not gap < tol.GUESS_DIVERGED:
            return None
        if missing < tol.GUESS_RESIDUAL and (
            gap < tol.GUESS_LEAST_GAP or (gap < tol.GUESS_GAP and _is_clear(gaps / duals))
        ):
            return point, gaps, duals
        ratios, levels = gaps / duals, matrix @ point[:size] + values
        stiffness, residual = 1 / (ratios[0] + ratios[1]), system @ point + constant
        residual[:size] += duals[0] @ matrix
        full = system.copy()
        full[:size, :size] += (matrix.T * stiffness) @ matrix
        factors, pivots, singular = lapack.dgetrf(full)
        if singular:
            return None
        trial = state + min(direction(np.zeros_like(gaps))[1], 1) * move
        centre = (float(np.vdot(trial[0], trial[1])) / gaps.size) ** 3 / gap**2
        step, longest = direction((centre - move[0] * move[1]) / duals)
        length = min(0.995 * longest, 1)
        point, missing = point + length * step, missing * (1 - length)
        state += length * move
    return None


def _is_clear(ratios: Floats) -> bool:
    return not ((ratios > 1 / tol.GUESS_CLEAR) & (ratios < tol.GUESS_CLEAR)).any()
