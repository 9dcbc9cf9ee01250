"""One fixed optimum of a mixed-integer linear program: each column in turn nearest to zero."""

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Simplex

_WORD = 4096  # Small whole columns are read as digits of one number, up to this size.


def lexicographic(program: ConeProgram, x: Floats, order: Ints, zero: Floats) -> Floats:
    """Among optima like `x`, bring each column of `order` nearest its `zero`; below wins ties."""
    search = _Search(program, x)
    lower, upper = search.lower, search.upper
    whole = np.isin(order, program.integer)
    spans = np.where(whole & (lower[order] >= zero), upper[order] - lower[order] + 1, np.inf)
    if np.log(spans).sum() > 3 * np.log(_WORD) and len(order) > 1 and search.is_only(order):
        return x
    at = 0
    while at < len(order):
        count = int((np.cumprod(spans[at : at + 64].clip(max=2 * _WORD)) <= _WORD).sum())
        columns = order[at : at + max(count, 1)]
        if count:
            digits = spans[at : at + count]
            search.lower_sum(columns, digits.prod() / np.cumprod(digits))
        else:
            search.approach(int(columns[0]), float(zero[at]))
        search.highs.set_bounds(columns, search.x[columns], search.x[columns])
        at += len(columns)
    return search.x


class _Search:
    def __init__(self, program: ConeProgram, x: Floats) -> None:
        self._simplex, self.x = Simplex(program), x
        self.highs, self.lower, self.upper = (
            self._simplex.highs,
            self._simplex.lower,
            self._simplex.upper,
        )
        best = program.objective(x)
        self.highs.add_rows(program.cost, upper=best + 1e-9 + 1e-13 * abs(best))

    def is_only(self, columns: Ints) -> bool:
        """Whether all optima agree on a sum with unrelated weights, and so on every column."""
        weights = 1.5 + np.cos(np.arange(1, len(columns) + 1) ** 2) / 2
        for sign in (1, -1):
            found = self._minimise(columns, sign * weights)
            if found is None or np.abs(found - self.x)[columns].max() > 1e-9:
                return False
        return True

    def lower_sum(self, columns: Ints, weights: Floats) -> None:
        if (self.x[columns] > self.lower[columns]).any():
            found = self._minimise(columns, weights)
            if found is None:
                raise SolverError("HiGHS lost the optimum while breaking a tie.")
            self.x = found

    def approach(self, column: int, zero: float) -> None:
        low, high, distance = self.lower[column], self.upper[column], abs(self.x[column] - zero)
        if self.x[column] == np.clip(zero, low, high):
            return
        for direction in (1, -1):
            ends = sorted([zero, zero + direction * distance])
            start, end = max(ends[0], low), min(ends[1], high)
            if start <= end:
                self.highs.set_bounds(column, start, end)
                if (found := self._minimise(np.array([column]), np.array([direction]))) is not None:
                    self.x, distance = found, abs(found[column] - zero)

    def _minimise(self, columns: Ints, weights: Floats) -> Floats | None:
        self.highs.set_cost(0.0)
        self.highs.set_cost(weights, columns)
        found = self._simplex.solve()
        return found.x if found.status is Status.OPTIMAL else None
