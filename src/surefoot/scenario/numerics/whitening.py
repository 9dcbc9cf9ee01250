"""A change of variables that parts nearly dependent columns, as a slope from its intercept.

No scaling can: with times near 1.7e9, the two differ only in their eighth digit. The basis is the
identity, but each such column becomes its own residual on those before it (Gram-Schmidt). It
changes no solution, so taking it from the scenarios does not touch the certificate.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, qr
from scipy.linalg.lapack import dpstrf

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.basis import Basis
from surefoot.scenario.canon.problem_data import Form

MOST_COLUMNS, _MOST_CELLS = 600, 1_000_000


def find_basis(block: Form, shared: Form, size: int, rank: Ints, polyhedral: bool) -> Basis | None:
    """For the first `len(rank)` of `size` columns, or None if they need none.

    Columns of a higher `rank` are mixed into fewer others. Rank 2 is for integers, which stay pure.
    """
    varies = np.zeros(len(block.cones), bool)
    varies[block.row[(block.values != block.values[0]).any(axis=0)]] = True
    # Rows with data in their entries come first, since a single other row could hide their fault.
    tiers = [(block, varies, len(block.values)), (block, ~varies, 1), (shared, None, 1)]
    near = tol.LINEAR_NEARLY_DEPENDENT if polyhedral else tol.CURVED_NEARLY_DEPENDENT
    directions, unseen = {}, np.arange(size) < len(rank)
    for form, chosen, copies in tiers:
        inside = np.append(unseen, False)[form.column.clip(max=size)]
        inside &= np.bincount(form.row[inside], minlength=len(form.cones))[form.row] > 1
        if not (inside := inside if chosen is None else inside & chosen[form.row]).any():
            continue
        columns, table = _dense(form.row[inside], form.column[inside], form.values[:copies, inside])
        unseen[columns] = False
        for at, weights in _residual_directions(table, rank[columns], near).items():
            directions[int(columns[at])] = np.bincount(columns, weights, size).astype(float)
    return Basis(directions, size) if directions else None


def _dense(row: Ints, column: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The columns with the most entries, and a table of them on as many rows as are affordable."""
    counts = np.bincount(column)
    columns = np.flatnonzero(counts)
    if len(columns) > MOST_COLUMNS:
        columns = np.sort(np.argsort(-counts, kind="stable")[:MOST_COLUMNS])
        kept = np.isin(column, columns)
        row, column, values = row[kept], column[kept], values[:, kept]
    line = np.cumsum(np.diff(row, prepend=row[0]) > 0)
    most = _MOST_CELLS // (len(columns) * min(len(values), 8))
    kept = line % -(-(line[-1] + 1) // most) == 0
    line = np.cumsum(np.diff(line[kept], prepend=0) > 0)
    values = values[: max(_MOST_CELLS // (len(columns) * (line[-1] + 1)), 8), kept]
    table = np.zeros((len(values), line[-1] + 1, len(columns)))
    table[:, line, np.searchsorted(columns, column[kept])] = values
    return columns, table.reshape(-1, len(columns))


def _residual_directions(table: Floats, rank: Ints, near: float) -> dict[int, Floats]:
    """For each nearly dependent column, the weights on all columns that leave its residual."""
    sizes = np.ones(table.shape[1])
    for _ in range(2):
        sizes *= (step := _norms(table, axis=0))
        table = table / step
        table /= _norms(table, axis=1)[:, None]
    sizes *= (step := _norms(table, axis=0))
    table /= step
    if _is_clearly_parted(table, near):
        return {}
    triangle, order = qr(table, mode="r", pivoting=True, check_finite=False)
    pivots = np.abs(triangle.diagonal())
    if not ((pivots < near) & (pivots > tol.DEPENDENT)).any():
        return {}
    found, units, recipes = {}, table[:, :0], np.zeros((len(sizes), 0))
    for at in order[np.argsort(rank[order], kind="stable")].tolist():
        residual, recipe = table[:, at], np.eye(1, len(sizes), at)[0]
        for _ in range(2):
            overlap = residual @ units
            residual, recipe = residual - units @ overlap, recipe - recipes @ overlap
        if (length := float(np.linalg.norm(residual))) <= tol.DEPENDENT:
            continue
        if length < near * np.abs(recipe).max():
            stretch = 1.0 if rank[at] == 2 else np.exp2(-np.round(np.log2(length)))
            # Rounding would tie in unrelated columns, at a cost that no row can show.
            real = np.abs(recipe) > tol.EPSILON * np.abs(recipe).max()
            found[at] = real * recipe / sizes * sizes[at] * stretch
        if rank[at] < 2:
            units = np.column_stack([units, residual / length])
            recipes = np.column_stack([recipes, recipe / length])
    return found


def _is_clearly_parted(table: Floats, near: float) -> bool:
    """Whether each column is far from the others' span or in it. Ten times quicker than a QR."""
    triangle, order, rank, _ = dpstrf(table.T @ table, tol=near**2)
    if rank == len(order):
        return True
    apart, rest, factor = (
        table[:, order[:rank] - 1],
        table[:, order[rank:] - 1],
        triangle[:rank, :rank],
    )
    for _ in range(2 if rank else 0):
        rest -= apart @ cho_solve((factor, False), apart.T @ rest, check_finite=False)
    return bool((np.linalg.norm(rest, axis=0) <= tol.DEPENDENT).all())


def _norms(table: Floats, axis: int) -> Floats:
    norms = np.sqrt(np.einsum("ij,ij->j" if axis == 0 else "ij,ij->i", table, table))
    return np.where((norms > 0) & (norms < np.inf), norms, 1.0)


def rebased(forms: Sequence[Form], basis: Basis) -> list[Form]:
    """The same rows, with the decision's columns in the basis."""
    return [_rebased(form, basis.padded(form.own)) for form in forms]


def _rebased(form: Form, matrix: Any) -> Form:
    total, spreads = matrix.shape[0], matrix[form.column].tocoo()
    cells, target = np.unique(form.row[spreads.row] * total + spreads.col, return_inverse=True)
    mixing = sparse.csr_array((spreads.data, (spreads.row, target)), (len(form.row), len(cells)))
    row, column = np.divmod(cells, total)
    return replace(form, row=row, column=column, values=form.values @ mixing)
