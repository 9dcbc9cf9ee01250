"""A basis in which a cone is round enough to walk along the axes."""

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.compiled import kernel
from surefoot.core.work import checkpoint

WORTH_A_PIVOT = 1.5
MOST_PASSES = 20
ENTRIES_A_CALL = 200_000_000


class Tableau:
    """Linear forms on a subspace: the `basic` ones as `entries` times the `free` ones.

    Forms are numbered: first the coordinates, then `rows`. Moving one free form with the others
    held is a direction to walk in. Once a thin slab's own row is free, all the other directions
    run along the slab, so that its width no longer matters.
    """

    def __init__(self, rows: Floats, equalities: Floats, scales: Floats) -> None:
        size, count = rows.shape[1], len(equalities)
        self.entries = np.ascontiguousarray(np.concatenate([equalities, rows]))
        self.basic = np.concatenate([np.full(count, -1), size + np.arange(len(rows))])
        self.free = np.arange(size)
        for row in range(count):
            sizes = np.abs(self.entries[row]) * (self.free >= 0)
            sizes[sizes < 1e-6 * sizes.max()] = 0
            _pivot(self.entries, self.basic, self.free, row, int(np.argmax(sizes * scales[:size])))
        if count:
            self.entries = np.ascontiguousarray(self.entries[:, self.free >= 0])
            self.free = self.free[self.free >= 0]
        self.rebase(scales)

    def scaled(self, scales: Floats) -> Floats:
        """The entries with every form in units of its scale."""
        return self.entries * scales[self.free] / scales[self.basic, None]

    def rebase(self, scales: Floats) -> None:
        """Pivot until no free form moves a basic one by much more than that one's scale.

        Each pivot enlarges the basis's determinant. A form of infinite scale stays basic.
        """
        stride = max(1, ENTRIES_A_CALL // self.entries.size)
        for _ in range(MOST_PASSES):
            sizes = np.abs(self.scaled(scales)).max(axis=1)
            rows = np.argsort(-sizes)[: np.count_nonzero(sizes > WORTH_A_PIVOT)]
            if not len(rows):
                return
            for first in range(0, len(rows), stride):
                checkpoint()
                _improve(self.entries, self.basic, self.free, scales, rows[first : first + stride])


@kernel
def _pivot(entries: Floats, basic: Ints, free: Ints, row: int, column: int) -> None:
    factor = -1.0 / entries[row, column]
    entries[row, column] = -1.0
    solved = entries[row]
    for j in range(len(free)):
        solved[j] *= factor
    for i in range(len(basic)):
        old, other = entries[i, column], entries[i]
        if i != row and old != 0.0:
            other[column] = 0.0
            for j in range(len(free)):
                other[j] += old * solved[j]
    basic[row], free[column] = free[column], basic[row]


@kernel
def _improve(entries: Floats, basic: Ints, free: Ints, scales: Floats, rows: Ints) -> None:
    for row in rows:
        best, largest = -1, WORTH_A_PIVOT * scales[basic[row]]
        for j in range(len(free)):
            size = abs(entries[row, j]) * scales[free[j]]
            if size > largest:
                best, largest = j, size
        if best >= 0:
            _pivot(entries, basic, free, row, best)
