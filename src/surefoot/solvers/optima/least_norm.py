"""The point of least norm among all optima of a continuous cone program."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import (
    NONNEGATIVE,
    SEMIDEFINITE,
    ZERO,
    Cones,
    by_row,
    interior,
    is_linear,
    largest_in_cone,
    numbered,
)
from surefoot.solvers.conic import Cone
from surefoot.solvers.membership import in_cones
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram

_MOST_PRODUCTS, _MOST_CELLS = 100_000_000, 4_000_000


def least_norm(
    program: ConeProgram,
    solution: Solution,
    weights: Floats,
    zero: Floats,
    rows: Any = None,
    by_rays: bool = True,
) -> tuple[Floats, Bools]:
    """Minimise weights @ (rows @ (x - zero))² over the first columns, among the optima.

    Returns the point, and the rows that hold it there. Keeping smooth cones on their rays is exact
    where it works; otherwise they are capped, as matrix cones always are.
    """
    x, holding = solution.x, np.zeros(len(program.limits), bool)
    if solution.unique:
        return x, holding
    kind = program.cones["kind"]
    capped = solution.binding & (kind == SEMIDEFINITE if by_rays else ~is_linear(program.cones))
    face, size = _optimal_face(program, solution, capped), len(weights)
    if _is_one_point(face, size):
        return x, holding
    step, waiting = np.zeros(len(face.cost)), weights > 0
    terms = sparse.eye_array(size, len(step), format="csr")
    terms = terms if rows is None else rows @ terms
    away = terms[:, :size] @ (x[:size] - zero)
    heft = weights * np.maximum(1, np.abs(away))
    while waiting.any():
        scaled = waiting * weights / heft[waiting].max()
        square = terms.T @ sparse.diags_array(scaled) @ terms
        found = _solved(
            replace(face, cost=(scaled * away) @ terms, quadratic=square), program.polyhedral
        )
        if (
            by_rays
            and not program.polyhedral
            and (found is None or _is_wedged(face, found, len(x)))
        ):
            return least_norm(program, solution, weights, zero, rows, by_rays=False)
        if found is None:
            raise SolverError("The solver could not break a tie between optima.")
        step = found.x
        holding |= (found.binding & (face.cones["kind"] != ZERO))[: len(holding)]
        done = waiting & (heft >= tol.TIER * heft[waiting].max())
        if (waiting := waiting & ~done).any():
            pinned = terms[done]
            if not program.polyhedral:
                slack = face.limits - face.matrix @ step
                room = _room(face.cones, slack, face.cones["kind"] != ZERO)
                face = replace(face, limits=face.limits + room)
            face = face.with_rows(pinned, pinned @ step, _equalities(done.sum()))
    noise = tol.LINEAR_STILL if program.polyhedral else tol.CURVED_STILL
    noise = tol.CAPPED_STILL if capped.any() else noise
    if np.abs(step[:size]).max(initial=0) < noise:
        return x, np.zeros_like(holding)
    return x + step[: len(x)], holding


def _solved(face: ConeProgram, exact: bool) -> Solution | None:
    """A face without interior can defeat the solver."""
    try:
        if (
            (found := face.solve()).status is Status.OPTIMAL
            and exact
            and _leaves(face, found.x, exact)
        ):
            found = _with_orthonormal_rows(face).solve()
    except SolverError:
        return None
    if found.status is not Status.OPTIMAL or _leaves(face, found.x, exact):
        return None
    return replace(
        found, duals=found.duals[: len(face.limits)], binding=found.binding[: len(face.limits)]
    )


def _with_orthonormal_rows(face: ConeProgram) -> ConeProgram:
    """With the equalities once more, in a form that no step can slip off."""
    equal = face.cones["kind"] == ZERO
    rows = face.matrix[equal]
    columns = np.unique(rows.indices)
    if rows.shape[0] * len(columns) > _MOST_CELLS:
        return face
    left, sizes, right = np.linalg.svd(rows[:, columns].toarray(), full_matrices=False)
    kept = sizes > tol.LINEAR_NEGLIGIBLE * sizes[0]
    basis = right[kept] @ sparse.eye_array(len(face.cost), format="csr")[columns]
    limits = face.limits[equal] @ left[:, kept] / sizes[kept]
    return face.with_rows(basis, limits, _equalities(len(limits)))


def _optimal_face(program: ConeProgram, solution: Solution, capped: Bools) -> ConeProgram:
    """The steps from the solution that keep it optimal, by complementary slackness.

    A binding linear row stays tight, and a binding smooth cone stays on its ray, along which a
    new column slides it. The `capped` cones share a cap on the cost that they may give away.
    """
    cones, kind = program.cones.copy(), program.cones["kind"]
    slack = program.limits - program.matrix @ solution.x
    held = solution.binding & ~capped
    limits = np.where(kind == NONNEGATIVE, slack.clip(0), slack)
    limits[held] = 0
    cones[held] = _equalities(1)
    face = ConeProgram(program.cost, program.matrix, limits, cones)
    if program.quadratic is not None:
        square = sparse.csr_array(program.quadratic)
        sizes = abs(square).max(axis=1).toarray().ravel()
        rows = sparse.diags_array(1 / sizes[sizes > 0]) @ square[sizes > 0]
        face = face.with_rows(rows, np.zeros(rows.shape[0]), _equalities(rows.shape[0]))
    # The solution itself may lie a hair outside a curved cone, and must be on the face.
    curved = ~held & ~is_linear(program.cones)
    face.limits[: len(slack)] += _room(program.cones, slack, curved)
    if capped.any():
        multipliers = solution.duals * capped
        face = face.with_rows(-(multipliers @ program.matrix)[None], np.array([tol.COST_SLACK]))
    reach = largest_in_cone(program.cones, slack)
    rays = np.flatnonzero(held & ~is_linear(program.cones) & (reach > tol.CONE_NEGLIGIBLE))
    if not len(rays):
        return face
    _, starts, ray = np.unique(numbered(program.cones)[rays], True, True)
    slides = sparse.csr_array(
        (slack[rays] / reach[rays], (rays, ray)), (len(face.limits), len(starts))
    )
    wide = sparse.hstack([face.matrix, slides], "csr")
    floors = -sparse.eye_array(len(starts), wide.shape[1], k=len(solution.x))
    face = replace(face, cost=np.zeros(wide.shape[1]), matrix=wide)
    return face.with_rows(floors, reach[rays[starts]])


def _room(cones: Cones, slack: Floats, chosen: Bools) -> Floats:
    """What to add to the limits, so that a point with that slack is inside the `chosen` cones."""
    room, cut = tol.COST_SLACK / 10, cones[chosen]
    while room < tol.CONE_ACCEPT and not in_cones(cut, slack[chosen], np.full(len(cut), room / 2)):
        room *= 4
    return np.asarray(chosen * interior(cones) * room)


def _leaves(face: ConeProgram, step: Floats, exact: bool) -> bool:
    """Where equalities are nearly dependent, the solver can slip off them and call that a tie."""
    slip = np.abs(face.matrix @ step - face.limits)[face.cones["kind"] == ZERO].max(initial=0)
    return bool(slip > (tol.LINEAR_SLIP if exact else tol.CURVED_SLIP) * (1 + np.abs(step).max()))


def _is_wedged(face: ConeProgram, found: Solution, columns: int) -> bool:
    """Rays that should be parallel cross by the solver's error, and need a huge multiplier."""
    multipliers = np.abs(found.duals[face.cones["kind"] == ZERO])
    return len(face.cost) > columns + 1 and bool(multipliers.max() > tol.WEDGED)


def _is_one_point(face: ConeProgram, size: int) -> bool:
    """Whether the equalities alone fix the first columns: a push on them then moves nothing."""
    rows, columns = face.matrix[face.cones["kind"] == ZERO], len(face.cost)
    if np.square(np.diff(rows.indptr), dtype=float).sum() > _MOST_PRODUCTS:
        return False
    push = np.zeros(columns)
    push[:size] = 1.5 + np.cos(np.arange(size) ** 2)
    stiffness = (rows.T @ rows + tol.GIVE * sparse.eye_array(columns)).tocsc()
    return bool(
        np.abs(spsolve(stiffness, tol.GIVE * push, "MMD_AT_PLUS_A")[:size]).max() < tol.RIGID
    )


def _equalities(count: int) -> Cones:
    return by_row([Cone("zero", count)])
