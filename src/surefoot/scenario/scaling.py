"""Units for the solver's columns, so that it sees numbers near 1 whatever the user's units are.

Scaling changes no solution, so taking it from the scenarios does not touch the certificate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario.forms import Form, Shared
from surefoot.solvers.cones import NONNEGATIVE, numbered

_TAME = 9  # Numbers within 2 to this power of 1 need no scaling.


@dataclass(frozen=True, eq=False)
class Scaling:
    """A column's value is its origin plus its size times the solver's number.

    Sizes are powers of two, which keeps exact data exact. `own_*` serve every scenario's block.
    """

    origin: Floats
    size: Floats
    own_origin: Floats
    own_size: Floats

    def of_block(self, own: int) -> tuple[Floats, Floats]:
        if own == len(self.own_size):
            return self.own_origin, self.own_size
        # Putting in numbers can give a scenario more or fewer helper columns than the others.
        sizes = np.append(np.resize(self.own_size, own - 1), self.own_size[-1])
        return np.zeros(own), sizes


def fit_scaling(
    shared: Shared,
    blocks: Sequence[Form],
    whole: Ints,
    relaxed: bool,
    origin: Floats | None = None,
    seen: Floats | None = None,
) -> Scaling:
    """Fit the logarithms of all entries by a row's size less a column's (Curtis and Reid).

    `origin` and `seen` (known distances from it, or 0) cover the shared columns and then a block's
    own. `whole` columns keep size 1.
    """
    base, block = shared.form, _alike(blocks)
    common = len(shared.cost)
    total = common + block.own
    moved = origin is not None
    origin = np.zeros(total) if origin is None else origin
    decision = common - base.own
    column = np.where(block.column < decision, block.column, block.column + base.own)
    limits = block.limits.copy()
    np.subtract.at(limits.T, block.row, (block.values * origin[column]).T)
    table = _Entries(total)
    table.add(numbered(base.cones)[base.row], base.column, base.values[0], 1.0)
    # A loose bound says little about a variable's size, and a price little more.
    trust = np.where(base.cones["kind"] == NONNEGATIVE, 1e-3, 1e-3 if moved else 0.3)
    table.add(numbered(base.cones), total, base.limits[0] * (not moved), trust, same_rows=True)
    table.add(0, np.arange(common), shared.cost, 0.01)
    priced = 1.0 * (relaxed | (column < total - 1))
    table.add(numbered(block.cones)[block.row], column, _typical(block.values), priced)
    table.add(numbered(block.cones), total, _typical(limits), 1.0, same_rows=True)
    anchors = np.zeros(total) if seen is None else seen.copy()
    anchors[whole] = 1
    if anchors.any():
        table.add(np.arange(total), np.arange(total), 1.0 * (anchors > 0), 100.0)
        table.add(np.arange(total), total, anchors, 100.0, same_rows=True)
    size = np.exp2(table.column_logs(force=moved or seen is not None).round())
    size[whole] = 1
    return Scaling(origin[:common], size[:common], origin[common:], size[common:])


def _alike(blocks: Sequence[Form]) -> Form:
    """The first of the blocks, with all that share its pattern."""
    first = blocks[0]
    same = [
        each
        for each in blocks
        if np.array_equal(each.column, first.column) and np.array_equal(each.row, first.row)
    ]
    values, limits = np.vstack([f.values for f in same]), np.vstack([f.limits for f in same])
    return Form(first.row, first.column, values, limits, first.cones, first.own)


def _typical(values: Floats) -> Floats:
    return typical_size(np.abs(values))


def typical_size(sizes: Floats) -> Floats:
    """The median of the positive entries of each column, or 0."""
    zeros = (sizes == 0).sum(axis=0)
    middle = np.minimum((len(sizes) + zeros) // 2, len(sizes) - 1)
    return np.sort(sizes, axis=0)[middle, np.arange(sizes.shape[1])]


class _Entries:
    """Weighted entries of a matrix whose last column, the limits, has size 1."""

    def __init__(self, columns: int) -> None:
        self._columns, self._start, self._end = columns, 0, 0
        self._parts: list[Floats] = []

    def add(
        self,
        row: Ints | int,
        column: Ints | int,
        value: Floats,
        weight: Floats | float,
        same_rows: bool = False,
    ) -> None:
        self._start = self._start if same_rows else self._end
        self._end = max(self._end, self._start + int(np.max(row, initial=0)) + 1)
        part = np.empty((4, len(value)))
        part[0], part[1], part[2], part[3] = row + self._start, column, np.abs(value), weight
        self._parts.append(part)

    def column_logs(self, force: bool) -> Floats:
        table = np.hstack(self._parts)
        table = table[:, (table[2] > 0) & (table[2] < 1e100) & (table[3] > 0)]
        logs, trust, count = np.log2(table[2]), table[3], self._columns
        if not force and np.abs(logs).max(initial=0) <= _TAME:
            return np.zeros(count)
        column = table[1].astype(np.int64)
        row, total = table[0].astype(np.int64) + count + 1, count + 1 + self._end
        every = np.arange(total)
        cells = (np.concatenate([row, column, every]), np.concatenate([column, row, every]))
        anchor = np.where(every == count, 1e9, 1e-9)
        weight = trust
        for _ in range(3):
            degree = np.bincount(row, weight, total) + np.bincount(column, weight, total)
            pull = np.bincount(row, weight * logs, total) - np.bincount(
                column, weight * logs, total
            )
            system = sparse.csc_array((np.concatenate([-weight, -weight, degree + anchor]), cells))
            found = spsolve(system, pull, "MMD_AT_PLUS_A")
            misfit = np.abs(logs - found[row] + found[column])
            if misfit.max(initial=0) <= _TAME:
                break
            # Rounding dust and huge stand-ins for infinity must not drag the rest along.
            weight = trust / np.maximum(misfit / 3, 1) ** 2
        return np.asarray(found[:count])
