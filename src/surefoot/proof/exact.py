"""The simplex method in whole numbers, for what floating point leaves in doubt."""

from collections.abc import Sequence

import numpy as np

from surefoot.proof.clock import tick
from surefoot.proof.logic import Row, Space


class ExactTableau:
    """Variables are numbered as in `simplex`. Entries share one positive `denominator`."""

    def __init__(self, space: Space, rows: Sequence[Row]) -> None:
        self.space = space
        self.edges = sorted({0, space.size}.union(*(each.form.steps for each in rows)))
        self.columns = len(self.edges) - 1
        seats, floors = {edge: j for j, edge in enumerate(self.edges)}, space.floors.tolist()
        self.table = np.zeros((len(rows), self.columns + 1), object)
        for r, (form, strict) in enumerate(rows):
            for place, step in form.steps.items():
                self.table[r, seats[place] : -1] += step
            self.table[r, -1] = form.weigh(floors) - strict
        self.denominator = 1
        self.nonbasic = list(range(self.columns))
        self.basic = list(range(self.columns, self.columns + len(rows)))
        self.held = set(self.nonbasic)

    def hold(self, rows: range) -> list[int] | None:
        """Hold all these rows, or none of them and return the rows that exclude them."""
        for r in rows:
            slack = self.columns + r
            if slack in self.basic and not self._raise(i := self.basic.index(slack)):
                self.held -= {self.columns + each for each in rows}
                used = zip(self.nonbasic, self.table[i], strict=False)
                return [each - self.columns for each, y in used if y and each >= self.columns]
            self.held.add(slack)
        return None

    def point(self) -> list[int]:
        """The current vertex, up to a positive factor."""
        x = [self.denominator * each for each in self.space.positive.tolist()]
        for variable, value in zip(self.basic, self.table[:, -1], strict=True):
            if variable < self.columns:
                x[self.edges[variable]] += value
        return x

    def _raise(self, i: int) -> bool:
        stalled = False
        while self.table[i, -1] < 0:
            tick()
            table = self.table
            useful = [
                # Bland's rule, while no progress is made, ends any cycle.
                (variable if stalled else -abs(gain), j)
                for j, (variable, gain) in enumerate(zip(self.nonbasic, table[i], strict=False))
                if gain > 0 or (gain and variable not in self.held)
            ]
            if not useful:
                return False
            c = min(useful)[1]
            sign = 1 if table[i, c] > 0 else -1
            r, room, fall = i, -table[i, -1], abs(table[i, c])
            for k in sorted(range(len(table)), key=self.basic.__getitem__):
                own = -sign * table[k, c]
                if own > 0 and self.basic[k] in self.held and table[k, -1] * fall < room * own:
                    r, room, fall = k, table[k, -1], own
            self._pivot(r, c)
            if r == i:
                break
            stalled = room == 0
        return True

    def _pivot(self, r: int, c: int) -> None:
        """Fraction-free (Edmonds): every entry stays a minor, so the division is exact."""
        old, pivot = self.table, self.table[r, c]
        table = (old * pivot - np.outer(old[:, c], old[r])) // self.denominator
        table[:, c], table[r] = old[:, c], -old[r]
        table[r, c] = self.denominator
        self.table, self.denominator = (table if pivot > 0 else -table), abs(pivot)
        self.basic[r], self.nonbasic[c] = self.nonbasic[c], self.basic[r]
