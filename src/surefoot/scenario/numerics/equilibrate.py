"""Units for the solver's columns, so that it sees numbers near 1 whatever the user's units are.

Scaling changes no solution, so taking it from the scenarios does not touch the certificate.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.conic_blocks import Shared
from surefoot.scenario.canon.problem_data import Form, row_terms
from surefoot.scenario.data.spread import typical_size
from surefoot.scenario.numerics.cone_scaling import has_own_unit, unit_rows
from surefoot.solvers.cones import NONNEGATIVE, Cones, inequalities

_TAME = 9  # Numbers within 2 to this power of 1 need no scaling.
_LONG, _MOST_CELLS = 30, 8_000_000


@dataclass(frozen=True, eq=False)
class Scaling:
    """A column's value is its origin plus its size times the solver's number.

    Sizes are powers of two, which keeps exact data exact. `own_*` serve every scenario's block.
    A `doubtful` scaling leaves some numbers far from 1.
    """

    origin: Floats
    size: Floats
    own_origin: Floats
    own_size: Floats
    doubtful: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the user's own units serve."""
        return bool((self.size == 1).all() and not self.origin.any() and not self.doubtful)

    def of_block(self, own: int) -> tuple[Floats, Floats]:
        if own == len(self.own_size):
            return self.own_origin, self.own_size
        # Putting in numbers can give a scenario more or fewer helper columns than the others.
        sizes = np.append(np.resize(self.own_size, own - 1), self.own_size[-1])
        return np.zeros(own), sizes


def fit_scaling(
    shared: Shared,
    block: Form,
    integers: Ints,
    relaxed: bool,
    origin: Floats | None = None,
    units: Floats | None = None,
    wary: bool = True,
) -> Scaling:
    """Fit the logarithms of all entries by a row's size less a column's (Curtis and Reid).

    `origin` covers the shared columns and then a block's own; about it, the block's rows have these
    `units`. `integers` columns keep size 1. A `wary` fit starts by taking tiny entries for
    negligible; the other kind starts by believing the scenarios' entries.
    """
    common = len(shared.cost)
    total, moved = common + block.own, origin is not None
    origin = np.zeros(total) if origin is None else np.resize(origin, total)
    table, size = _Entries(total, integers), common - shared.form.own
    _add_shared(table, shared, origin[:common])
    column = np.where(block.column < size, 0, shared.form.own) + block.column
    weights = np.where(relaxed | (column < total - 1), 1.0 if wary else tol.FIRM, 0.0)
    entries = (block.row, column, block.entry_sizes, weights)
    point = np.delete(origin, slice(size, common))
    table.add(block.cones, entries, _block_limits(block, point, units))
    logs, doubtful = table.column_logs(np.abs(origin) if moved else None, wary)
    sizes = np.exp2(logs.round())
    sizes[integers] = 1
    return Scaling(origin[:common], sizes[:common], origin[common:], sizes[common:], doubtful)


def levelled(scaling: Scaling, block: Form) -> Scaling:
    """With all sizes shrunk alike, until a usual row's largest term is no more than its limit.

    The fit matches a limit to its row's mean entry, which in a long row is far below the largest.
    """
    reach, limits = np.zeros(len(block.cones)), typical_size(np.abs(block.limits))
    inside = block.column < block.column.max()
    terms = block.entry_sizes[inside] * scaling.size[block.column[inside]]
    np.maximum.at(reach, block.row[inside], terms)
    if scaling.is_plain or not (known := (reach > 0) & (limits > 0)).any():
        return scaling
    share = min(np.exp2(np.median(np.log2(limits[known] / reach[known])).round()), 1)
    return replace(scaling, size=share * scaling.size, own_size=share * scaling.own_size)


def _add_shared(table: "_Entries", shared: Shared, origin: Floats) -> None:
    """Entries tie the sizes together. Costs and limits say much less, and loose limits least."""
    form, columns = shared.form, np.arange(len(shared.cost))
    limits, rotated = form.limits[0], form.cones["rotated"]
    loose = (form.cones["kind"] == NONNEGATIVE) & (limits > 0)
    if origin.any():
        slack, terms = (each[0] for each in row_terms(form, origin))
        limits, loose = (
            np.where(np.abs(slack) > tol.BINDING_LIMIT * terms, slack, terms),
            np.ones(len(terms), bool),
        )
    trust = np.where(
        rotated,
        1,
        np.where(loose, tol.LOOSE_LIMIT, tol.FIXED_LIMIT) / max(np.count_nonzero(limits), 1),
    )
    table.add(form.cones, (form.row, form.column, form.values[0], 1.0), (limits, trust))
    table.add(inequalities(1), (0 * columns, columns, shared.cost, tol.COST_ENTRY))
    if shared.quadratic is not None:
        roots = np.sqrt(shared.quadratic.diagonal().clip(0))
        table.add(inequalities(1), (0 * columns, columns, roots, tol.COST_ENTRY))


def _block_limits(block: Form, point: Floats, units: Floats | None) -> tuple[Floats, Floats]:
    """The size of each limit, and its weight. About a solution, only their variation counts."""
    limits, rotated = block.limits, block.cones["rotated"]
    varies = np.ptp(limits, axis=0) > 0
    varies[block.row[np.ptp(block.values, axis=0) > 0]] = True
    trust = np.where(rotated, 1, np.where(varies, tol.VARYING_LIMIT, tol.FIXED_LIMIT / len(varies)))
    if units is None:
        # What rounding leaves of a zero, as of cos(pi / 2), says nothing of the units.
        sizes = typical_size(np.abs(limits))
        dust = tol.EPSILON * sizes.max(initial=0, where=sizes < tol.NO_LIMIT)
        return np.where(sizes < dust, 0, sizes), trust
    slack = typical_size(np.abs(limits - block.times(point)))
    return np.where(has_own_unit(block.cones), slack, units), np.where(units > 0, 1, trust)


class _Entries:
    """Weighted entries of a matrix, and of its limits, which are one more column of size 1."""

    def __init__(self, columns: int, integers: Ints) -> None:
        self._integers = integers
        self._columns, self._unknowns = columns, columns + 1
        self._parts: list[Floats] = []

    def add(
        self,
        cones: Cones,
        entries: tuple[Ints, Ints, Floats, Floats | float],
        limits: tuple[Floats, Floats | float] | None = None,
    ) -> None:
        """New rows: the entries' rows, columns, values and weights; the limits' last two."""
        one, other = (each + self._unknowns for each in unit_rows(cones))
        self._unknowns += len(cones)
        groups = [entries]
        if limits:
            groups.append((np.arange(len(cones)), np.full(len(cones), self._columns), *limits))
        for row, column, value, weight in groups:
            part = np.empty((5, len(value)))
            part[0], part[1], part[2] = one[row], other[row], column
            part[3], part[4] = np.abs(value), weight
            if len(self._integers):
                # An integer column has size 1, so its entries are limits, and a big M a loose one.
                marked = np.isin(column, self._integers)
                part[2, marked], part[4, marked] = self._columns, tol.LOOSE_LIMIT
            self._parts.append(part)

    def column_logs(self, seen: Floats | None, wary: bool) -> tuple[Floats, bool]:
        """The logarithm of each column's size, and whether some entry fits badly.

        Values that were `seen` tell which entries matter.
        """
        table = np.hstack(self._parts)
        table = table[:, (table[3] > 0) & (table[3] < tol.LARGEST_ENTRY) & (table[4] > 0)]
        logs, trust, count = np.log2(table[3]), table[4], table.shape[1]
        if seen is None and np.abs(logs).max(initial=0) <= _TAME:
            return np.zeros(self._columns), False
        shares, unknown = np.tile([0.5, 0.5, -1], count), table[:3].T.ravel().astype(np.int64)
        row, column = unknown[::3], unknown[2::3]
        shape, is_limit = (count, self._unknowns), column == self._columns
        design = sparse.csr_array((shares, unknown.copy(), 3 * np.arange(count + 1)), shape)
        anchor = np.where(np.arange(self._unknowns) == self._columns, tol.PINNED, tol.UNPINNED)
        if seen is None:
            size = _beside_largest(logs, row, column, ~is_limit & wary, True)
        else:
            known = np.append(seen, 0)[column]
            size = _beside_largest(
                logs + np.log2(known + (known == 0)), row, column, known > 0, False
            )
        for _ in range(4):
            weighted = design.T @ sparse.diags_array(
                np.where(trust < tol.FIRM, trust * _notice(size), trust)
            )
            system = weighted @ design
            system += sparse.diags_array(anchor + tol.RIDGE * system.diagonal())
            found = _solved(system, weighted @ logs, self._columns + 1)
            misfit = logs - design @ found
            if not (doubtful := bool(np.abs(misfit).max(initial=0) > _TAME)):
                break
            # Neither a negligible entry nor a huge stand-in for infinity may drag the rest along.
            size = _beside_largest(logs + found[column], row, column, ~is_limit, False)
            size[is_limit] = np.minimum(misfit, -misfit / 4)[is_limit]
        return found[: self._columns], doubtful


def _solved(system: sparse.csc_array, target: Floats, columns: int) -> Floats:
    """Long rows defeat a sparse factorisation's ordering, so their unknowns go first."""
    if system.nnz > _LONG * len(target) and columns * len(target) <= _MOST_CELLS:
        pivots, cross = system.diagonal()[columns:], system[columns:, :columns].toarray()
        if system[columns:, columns:].nnz == len(pivots):  # Each row has a unit of its own.
            shares = cross / pivots[:, None]
            reduced = system[:columns, :columns].toarray() - cross.T @ shares
            found = np.linalg.solve(reduced, target[:columns] - target[columns:] @ shares)
            return np.append(found, (target[columns:] - cross @ found) / pivots)
    return np.asarray(spsolve(system.tocsc(), target, "MMD_AT_PLUS_A"))


def _beside_largest(logs: Floats, row: Ints, column: Ints, inside: Bools, columns: bool) -> Floats:
    """The logarithms of entries once the largest in every row, and then in all `columns`, is 1."""
    top = np.full(int(row.max(initial=0)) + 1, -np.inf)
    np.maximum.at(top, row[inside], logs[inside])
    # A row of one entry is a bound, which says nothing of its column's other entries.
    telling = inside & (np.bincount(row[inside], minlength=len(top))[row] > 1)
    relative = np.where(telling, logs - top[row], 0)
    np.maximum.at(top, column[telling], relative[telling])
    return np.where(telling, relative - top[column], 0) if columns else relative


def _notice(logs: Floats) -> Floats:
    """The weight of an entry of this size: one far below its neighbours hardly matters."""
    return np.asarray(np.exp2((logs + 3).clip(-17, 0)))
