"""A linear program taken apart into blocks of one pattern, and a master with what they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import ZERO
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram
from surefoot.solvers.two_stage.batch import Batch


@dataclass(frozen=True, eq=False)
class _Links:
    """Equalities across blocks. Each defines a column that is in no other row, as for a mean.

    Their multipliers are known, so they only change the costs.
    """

    rows: Ints
    columns: Ints
    entries: Floats
    matrix: Any


@dataclass(frozen=True, eq=False)
class BlockProgram:
    """`own` and `rows` have a line for each block. `coupling` is its entries in `shared` columns.

    `whole` has the costs with the links priced in, at the multipliers `prices`.
    """

    whole: ConeProgram
    shared: Ints
    own: Ints
    common: Ints
    rows: Ints
    links: _Links
    prices: Floats
    master: ConeProgram
    batch: Batch
    coupling: Any

    @property
    def costs(self) -> Floats:
        return self.whole.cost[self.own]

    def limits_at(self, x: Floats) -> Floats:
        """Of each block, with the shared columns at x."""
        return np.asarray(self.batch.limits - (self.coupling @ x).reshape(self.rows.shape))

    def slopes(self, duals: Floats) -> Floats:
        """Of each block's least cost in the shared columns, from its multipliers."""
        return np.asarray(self._by_block @ duals.ravel()).reshape(len(self.own), -1)

    @cached_property
    def _by_block(self) -> Any:
        """The transposed coupling, with the shared columns once for each block."""
        entries, size = self.coupling, len(self.shared)
        places = entries.row // self.rows.shape[1] * size + entries.col, entries.row
        return sparse.coo_array((entries.data, places), (len(self.own) * size, self.rows.size))

    def sampled(self, count: int) -> ConeProgram:
        """With that many blocks, which stand for all. The shared columns come first."""
        whole, some = self.whole, np.arange(count) * len(self.own) // count
        rows, columns = (
            np.append(self.common, self.rows[some]),
            np.append(self.shared, self.own[some]),
        )
        cost = np.append(self.master.cost, self.costs[some] * (len(self.own) / count))
        return replace(_part(whole, rows, columns), cost=cost)

    def joined(self, x: Floats, points: Floats, common: Floats, duals: Floats) -> Solution:
        """An optimum of the whole, from the master's and the blocks' with their multipliers."""
        whole, links = self.whole, self.links
        point, multipliers = np.zeros(len(whole.cost)), np.zeros(len(whole.limits))
        point[self.shared], point[self.own] = x, points
        point[links.columns] = (whole.limits[links.rows] - links.matrix @ point) / links.entries
        multipliers[self.common], multipliers[self.rows] = common, duals
        multipliers[links.rows] = self.prices
        binding = (np.abs(multipliers) > tol.LINEAR_NEGLIGIBLE) | (whole.cones["kind"] == ZERO)
        return Solution(Status.OPTIMAL, point, multipliers, binding)


def in_blocks(program: ConeProgram, own: Ints) -> BlockProgram | None:
    """`own` has a line with the columns of each block. None if the rows do not fall in with it."""
    matrix, count = program.matrix, len(own)
    block = np.zeros(len(program.cost))
    block[own] = np.arange(1, count + 1)[:, None]
    marks = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    lengths, sums, squares = marks @ (block > 0), marks @ block, marks @ block**2
    across = sums**2 != lengths * squares  # Only equal numbers have no variance.
    owner = (sums / lengths.clip(1)).astype(np.int64)
    inside = np.flatnonzero((owner > 0) & ~across)
    heights = np.bincount(owner[inside], minlength=count + 1)[1:]
    links = _links(program, np.flatnonzero(across), block == 0)
    if links is None or not heights[0] or (heights != heights[0]).any():
        return None
    rows = inside[np.argsort(owner[inside], kind="stable")].reshape(count, -1)
    shared, common = (
        np.setdiff1d(np.flatnonzero(block == 0), links.columns),
        np.flatnonzero(owner == 0),
    )
    if not len(shared) or np.ptp(program.cones["kind"][rows], axis=0).any():
        return None
    prices = -program.cost[links.columns] / links.entries
    whole = replace(program, cost=program.cost + prices @ links.matrix)
    stack, cones = matrix[rows.ravel()], program.cones[rows[0]]
    batch = Batch.of(stack[:, own.ravel()], program.limits[rows], cones, count, program.integer)
    parts = _part(whole, common, shared), batch, stack[:, shared].tocoo()
    return BlockProgram(whole, shared, own, common, rows, links, prices, *parts)


def _links(program: ConeProgram, rows: Ints, shared: Any) -> _Links | None:
    matrix = program.matrix[rows]
    alone = shared & (np.bincount(program.matrix.indices, minlength=len(shared)) == 1)
    found = np.flatnonzero(alone[matrix.indices])
    each_has_one = np.array_equal(np.searchsorted(found, matrix.indptr), np.arange(len(rows) + 1))
    if not each_has_one or (program.cones["kind"][rows] != ZERO).any():
        return None
    return _Links(rows, matrix.indices[found], matrix.data[found], matrix)


def _part(program: ConeProgram, rows: Ints, columns: Ints) -> ConeProgram:
    matrix = program.matrix[rows][:, columns]
    return ConeProgram(program.cost[columns], matrix, program.limits[rows], program.cones[rows])
