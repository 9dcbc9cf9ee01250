"""Infima that are not attained, as those of exp(-x) and 1 / x, where a solver stops all the same.

Some rows of a curved cone only ever loosen it: u and v of u v >= w², z and -x of y exp(x / y) <= z,
the bases of a power cone and the diagonal of a matrix. If a cone has a multiplier, and such a row
can rise for ever while no constraint tightens and no cost rises, there is always something left to
gain. Directions of recession in these rows come from linear programs, and so are exact.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import (
    EXPONENTIAL,
    NONNEGATIVE,
    POWER,
    SECOND_ORDER,
    SEMIDEFINITE,
    ZERO,
    inequalities,
    interior,
    is_linear,
    largest_in_cone,
    pair_mixing,
)
from surefoot.solvers.membership import curved_groups, matrices, triangle
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram

_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class _Loosening:
    """`turn` gives the rows as u, v and -x. Each `rising` row, once infinite, `frees` others.

    A `suspect` row would gain by rising, though too little for the solver to see.
    """

    turn: Any
    rising: Bools
    frees: Any
    suspect: Bools


def recession_rays(program: ConeProgram, solution: Solution) -> list[Floats]:
    """Directions along which the cost falls for ever by ever less; none if none is found.

    Each is open only far out along those before it, as s is with x in s² <= x.
    """
    if program.polyhedral or not (rows := _loosening(program, solution)).suspect.any():
        return []
    matrix, rays = rows.turn @ program.matrix, []
    signed = rows.rising | (program.cones["kind"] == NONNEGATIVE)
    waiting, kept = rows.rising.copy(), np.ones(len(signed), bool)
    for _ in range(_MOST_LEVELS):
        ray = _widest_ray(program, matrix[kept], signed[kept], waiting[kept])
        risen = waiting & kept & (-(matrix @ ray) > 0.5)
        if not risen.any():
            break
        rays.append(ray)
        if (risen & rows.suspect).any():
            return rays
        waiting &= ~risen
        kept &= ~(risen @ rows.frees > 0)
    return []


def recedes_along(program: ConeProgram, solution: Solution, size: int) -> bool:
    """Whether the first `size` columns can go on for ever at no cost, about the way they went.

    The limits play no part in that, so a large offset cannot pass for an unbounded program. A cone
    solver's ray may lean on its tolerance, so a polyhedral outer approximation must have one too.
    """
    gain = solution.x * (np.arange(len(solution.x)) < size) / np.abs(solution.x[:size]).max()
    return _recedes(program, gain) and _recedes(_outer(program, solution), gain)


def _outer(program: ConeProgram, solution: Solution) -> ConeProgram:
    """The linear rows, and of each curved cone only the rows that are never negative.

    A column's unit is its distance out, since a step of 1 in a poor unit may move no row at all.
    """
    rows, cones = _loosening(program, solution), program.cones
    signed = np.where(cones["kind"] == EXPONENTIAL, ~cones["first"], rows.rising)
    kept = is_linear(cones) | signed | (cones["first"] & (cones["kind"] == SECOND_ORDER))
    linear = inequalities(int(kept.sum()))
    linear["kind"][cones["kind"][kept] == ZERO] = ZERO
    units = sparse.diags_array(np.maximum(np.abs(solution.x), 1))
    matrix, level = (rows.turn @ program.matrix).tocsr()[kept], _level_rows(program)
    matrix, level = _normalised(matrix @ units), _normalised(level @ units)
    outer = ConeProgram(np.zeros(len(program.cost)), matrix, np.zeros(len(linear)), linear)
    return outer.with_rows(level, np.zeros(level.shape[0]))


def _normalised(matrix: Any) -> Any:
    sizes = abs(matrix) @ np.ones(matrix.shape[1])
    return (sparse.diags_array(1 / np.where(sizes > 0, sizes, 1)) @ matrix).tocsr()


def may_be_asymptote(program: ConeProgram, solution: Solution) -> bool:
    """Whether a binding cone is far out, and can go on growing at no cost, like a hyperbola."""
    cones = program.cones
    if program.polyhedral:
        return False
    far = largest_in_cone(cones, program.limits - program.matrix @ solution.x) > tol.FAR_OUT
    has_multiplier = largest_in_cone(cones, solution.duals) > tol.FIRMLY_BINDING
    kinds = (cones["kind"] == SEMIDEFINITE) | ((cones["kind"] == SECOND_ORDER) & ~cones["rotated"])
    growth = -((interior(cones) * (far & has_multiplier & kinds)) @ program.matrix)
    return bool(growth.any()) and _recedes(program, growth / np.abs(growth).max())


def _recedes(program: ConeProgram, gain: Floats) -> bool:
    """Whether some ray that costs nothing clearly raises `gain @ x`."""
    level, moved = _level_rows(program), np.flatnonzero(gain)
    rays = ConeProgram(-gain, program.matrix, np.zeros(len(program.limits)), program.cones)
    rays = rays.with_rows(level, np.zeros(level.shape[0])).with_bounds(moved, -1.0, 1.0)
    ray = rays.solve().x if rays.polyhedral else rays.rough_point()
    return ray is not None and len(ray) > 0 and bool(gain @ ray > 0.1)


def _level_rows(program: ConeProgram) -> Any:
    """Rows that are at most 0 along a ray on which the objective never rises."""
    level = [program.cost[None]]
    if program.quadratic is not None:
        level += [program.quadratic, -program.quadratic]
    return sparse.vstack([sparse.csr_array(each) for each in level])


def _widest_ray(program: ConeProgram, matrix: Any, signed: Bools, wanted: Bools) -> Floats:
    """A ray along which as many `wanted` rows as possible rise by 1 or more, at no cost."""
    size, count = len(program.cost), int(wanted.sum())
    rises = sparse.eye_array(len(wanted), format="csc")[:, wanted]
    costs = _level_rows(program)
    cones = inequalities(len(signed) + costs.shape[0])
    cones["kind"][np.flatnonzero(~signed)] = ZERO
    whole = sparse.block_array([[matrix, rises], [costs, None]], format="csr")
    whole.eliminate_zeros()
    rays = ConeProgram(np.repeat([0.0, -1.0], [size, count]), whole, np.zeros(len(cones)), cones)
    found = rays.with_bounds(size + np.arange(count), 0.0, 1.0).solve()
    return found.x[:size] if found.status is Status.OPTIMAL else np.zeros(size)


def _loosening(program: ConeProgram, solution: Solution) -> _Loosening:
    cones, height = program.cones, len(program.cones)
    turn = pair_mixing(np.flatnonzero(cones["rotated"] & cones["first"]), height, 1.0)
    falls = cones["first"] & (cones["kind"] == EXPONENTIAL)
    turn = sparse.diags_array(np.where(falls, -1.0, 1.0)) @ turn
    slack, duals = turn @ (program.limits - program.matrix @ solution.x), turn @ solution.duals
    rising, suspect, pairs = np.zeros(height, bool), np.zeros(height, bool), [np.zeros((2, 0), int)]
    for rows in curved_groups(cones):
        rows = rows[cones["rotated"][rows[:, 0]] | (cones["kind"][rows[:, 0]] >= SEMIDEFINITE)]
        if not len(rows):
            continue
        kind, multiplier = cones["kind"][rows[0, 0]], np.abs(duals[rows]).max(axis=1)
        for own, freed, pull in _loosening_rows(kind, slack[rows], duals[rows]):
            rising[rows[:, own]] = True
            # Where the rest of the cone is at its apex, loosening it gains nothing.
            useful = (
                np.abs(slack[rows[:, freed if kind != EXPONENTIAL else [1]]]).max(axis=1, initial=0)
                > tol.OFF_APEX
            )
            faint = np.abs(duals[rows[:, own]]) < tol.VANISHED * multiplier
            suspect[rows[:, own]] = useful & faint & pull & (multiplier > tol.FIRMLY_BINDING)
            others = rows[useful][:, freed]
            pairs.append(np.array([np.repeat(rows[useful, own], len(freed)), others.ravel()]))
    pair = np.hstack(pairs)
    frees = sparse.csr_array((np.ones(pair.shape[1]), tuple(pair)), (height, height))
    return _Loosening(turn, rising, frees, suspect)


def _loosening_rows(kind: int, slack: Floats, duals: Floats) -> list[tuple[int, Ints, Any]]:
    """For cones of one shape: each such row, those that it frees, and whether they bind."""
    length = slack.shape[1]
    if kind == EXPONENTIAL:
        return [(0, np.zeros(0, int), True), (2, np.array([0]), True)]
    if kind != SEMIDEFINITE:
        bases = length - 1 if kind == POWER else 2
        return [(own, np.arange(bases, length), True) for own in range(bases)]
    (row, column), found = triangle(length), []
    values, dual_matrices = matrices(slack), matrices(duals)
    for at, own in enumerate(np.flatnonzero(row == column)):
        rest = np.delete(np.arange(values.shape[1]), at)
        pull = np.einsum("sij,sj->si", dual_matrices[:, rest][:, :, rest], values[:, rest, at])
        beside = np.flatnonzero((row != column) & ((row == at) | (column == at)))
        found.append((int(own), beside, np.abs(pull).max(axis=1, initial=0) > tol.OFF_APEX))
    return found
