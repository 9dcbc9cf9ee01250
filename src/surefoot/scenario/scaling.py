"""Units for the solver's columns, so that it sees numbers near 1 whatever the user's units are.

Scaling changes no solution, so taking it from the scenarios does not touch the certificate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario.forms import Shared
from surefoot.scenario.reading import Form
from surefoot.scenario.rotation import unit_rows
from surefoot.solvers.cones import NONNEGATIVE, Cones, inequalities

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
    # A loose bound says little about a variable's size, and a price little more.
    trust = np.where((base.cones["kind"] == NONNEGATIVE) | moved, 1e-3, 0.3)
    kept = base.limits[0] * (base.cones["rotated"] | (not moved))
    trust[base.cones["rotated"]] = 1
    table.add(base.cones, (base.row, base.column, base.values[0], 1.0), (kept, trust))
    table.add(inequalities(1), (0 * np.arange(common), np.arange(common), shared.cost, 0.01))
    priced = 1.0 * (relaxed | (column < total - 1))
    entries = (block.row, column, typical_size(np.abs(block.values)), priced)
    table.add(block.cones, entries, (typical_size(np.abs(limits)), 1.0))
    anchors = np.zeros(total) if seen is None else seen.copy()
    anchors[whole] = 1
    if len(known := np.flatnonzero(anchors)):
        entries = (np.arange(len(known)), known, np.ones(len(known)), np.full(len(known), 100.0))
        table.add(inequalities(len(known)), entries, (anchors[known], 100.0))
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


def typical_size(sizes: Floats) -> Floats:
    """The median of the positive entries of each column, or 0."""
    zeros = (sizes == 0).sum(axis=0)
    middle = np.minimum((len(sizes) + zeros) // 2, len(sizes) - 1)
    return np.sort(sizes, axis=0)[middle, np.arange(sizes.shape[1])]


class _Entries:
    """Weighted entries of a matrix, and of its limits, which are one more column of size 1."""

    def __init__(self, columns: int) -> None:
        self._columns, self._unknowns = columns, columns + 1
        self._parts: list[Floats] = []

    def add(
        self,
        cones: Cones,
        entries: tuple[Ints, Ints, Floats, Floats | float],
        limits: tuple[Floats, Floats | float] | None = None,
    ) -> None:
        """New rows: each entry's row, column, value and weight, and each limit's value and weight."""
        one, other = (each + self._unknowns for each in unit_rows(cones))
        self._unknowns += len(cones)
        groups = [entries, (np.arange(len(cones)), self._columns, *limits)] if limits else [entries]
        for row, column, value, weight in groups:
            part = np.empty((5, len(value)))
            part[0], part[1], part[2] = one[row], other[row], column
            part[3], part[4] = np.abs(value), weight
            self._parts.append(part)

    def column_logs(self, force: bool) -> Floats:
        table = np.hstack(self._parts)
        table = table[:, (table[3] > 0) & (table[3] < 1e100) & (table[4] > 0)]
        logs, trust, count = np.log2(table[3]), table[4], table.shape[1]
        if not force and np.abs(logs).max(initial=0) <= _TAME:
            return np.zeros(self._columns)
        shares, unknown = np.tile([0.5, 0.5, -1], count), table[:3].T.ravel().astype(np.int64)
        design = sparse.csr_array(
            (shares, unknown, 3 * np.arange(count + 1)), (count, self._unknowns)
        )
        anchor = sparse.diags_array(np.where(np.arange(self._unknowns) == self._columns, 1e9, 1e-9))
        weight = trust
        for _ in range(4):
            weighted = design.T @ sparse.diags_array(weight)
            found = spsolve((weighted @ design + anchor).tocsc(), weighted @ logs, "MMD_AT_PLUS_A")
            misfit = np.abs(logs - design @ found)
            if misfit.max(initial=0) <= _TAME:
                break
            # Rounding dust and huge stand-ins for infinity must not drag the rest along.
            weight = trust / np.maximum(misfit / 3, 1) ** 2
        return np.asarray(found[: self._columns])
