"""A basis in which a cone is round enough to walk along the axes, and a point deep inside it."""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.work import checkpoint

WORTH_A_PIVOT = 1.2


class Tableau:
    """Linear forms on a subspace: the `basic` ones as `entries` times the `free` ones.

    Forms are numbered: first the coordinates, then `rows`. Moving one free form with the others
    held is a direction to walk in. Once a thin slab's own row is free, all the other directions
    run along the slab, so that its width no longer matters.
    """

    def __init__(self, rows: Floats, equalities: Floats, scales: Floats) -> None:
        size, count = rows.shape[1], len(equalities)
        self.entries = np.concatenate([equalities, rows])
        self.basic = np.concatenate([np.full(count, -1), size + np.arange(len(rows))])
        self.free = np.arange(size)
        for row in range(count):
            sizes = np.abs(self.entries[row]) * (self.free >= 0)
            sizes[sizes < 1e-6 * sizes.max()] = 0
            self._pivot(row, int(np.argmax(sizes * scales[self.free])))
        if count:
            self.entries = np.ascontiguousarray(self.entries[:, self.free >= 0])
            self.free = self.free[self.free >= 0]
        self.rebase(scales)

    def _pivot(self, row: int, column: int) -> None:
        entries = self.entries
        pivot, old = entries[row, column], entries[:, column].copy()
        solved = entries[row] / -pivot
        solved[column] = 1 / pivot
        entries[:, column] = 0
        entries += old[:, None] * solved
        entries[row] = solved
        self.basic[row], self.free[column] = self.free[column], self.basic[row]

    def scaled(self, scales: Floats) -> Floats:
        """The entries with every form in units of its scale."""
        return self.entries * scales[self.free] / scales[self.basic, None]

    def rebase(self, scales: Floats) -> None:
        """Pivot until no free form moves a basic one by much more than that one's scale.

        Each pivot enlarges the basis's determinant. A form of infinite scale stays basic.
        """
        for _ in range(4 * min(self.entries.shape)):
            checkpoint()
            sizes = np.abs(self.scaled(scales))
            row, column = divmod(int(sizes.argmax()), sizes.shape[1])
            if sizes[row, column] < WORTH_A_PIVOT:
                return
            self._pivot(row, column)


def centre(
    tableau: Tableau, values: Floats, weights: Floats, total: int, steps: int, rebase: bool
) -> Floats:
    """Damped Newton steps from `values` towards the maximum of weights @ log(values) - total.

    `total` numbers a form, which has no weight. All `values` are positive, and stay so.
    """
    values = values * (weights.sum() / values[total])
    roots = np.sqrt(weights)
    for _ in range(steps):
        checkpoint()
        with np.errstate(divide="ignore"):
            scales = values / roots
        if rebase:
            tableau.rebase(scales)
        slopes = weights / values
        slopes[total] = -1
        free, basic, scaled = tableau.free, tableau.basic, tableau.scaled(scales)
        gradient = (slopes[free] + slopes[basic] @ tableau.entries) * scales[free]
        if len(basic) < len(free):
            inner = np.eye(len(basic)) + scaled @ scaled.T
            newton = gradient - np.linalg.solve(inner, scaled @ gradient) @ scaled
        else:
            newton = np.linalg.solve(np.eye(len(free)) + scaled.T @ scaled, gradient)
        if gradient @ newton < 0.1:
            break
        change = np.empty_like(values)
        change[free] = newton * scales[free]
        change[basic] = tableau.entries @ change[free]
        ratios = change / values
        lengths = min(4.0, 0.95 / max(-ratios.min(), 1e-9)) * 0.6 ** np.arange(8)
        gains = np.log1p(lengths[:, None] * ratios) @ weights - lengths * change[total]
        values = values + lengths[gains.argmax()] * change
    return values
