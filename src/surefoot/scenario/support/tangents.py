"""Guess which rows bind in a small robust program from their tangents, with no conic form.

Each round adds the tangents of the rows that are violated or nearly so, and solves the quadratic
model of the Lagrangian under all tangents so far. Only `verify_kkt` accepts an answer.
"""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import evenly
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.constraint_generation import highest
from surefoot.scenario.solve.unbounded import NONE
from surefoot.scenario.support.kkt import KKTPoint, verify_kkt
from surefoot.scenario.support.lagrangian import ZERO, ActiveSet, Common
from surefoot.solvers.guesses.projection import projected_optimum

_MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Binding:
    """A guess: the point, and the rows that bind there with their multipliers."""

    active: ActiveSet
    x: Floats
    multipliers: Floats
    curvature: Floats

    def moved(self, places: Ints) -> "Binding":
        """For another table, in which the scenarios of its rows have those `places`."""
        return replace(self, active=replace(self.active, places=places))

    def proved(self) -> KKTPoint | None:
        return verify_kkt(self.active, self.x, self.multipliers, self.curvature)


@np.errstate(all="ignore")
def guess_binding(
    problem: CompiledProblem, common: Common, table: Floats, start: Binding | None = None
) -> Binding | None:
    """The first guess at whose point no other row of `table` is violated."""
    rows, size = _Rows(problem, common, table), problem.scaling.size[: problem.size]
    x, tight, multipliers = np.zeros(problem.size), NONE, np.zeros(0)
    if start is not None:
        x, tight, multipliers = start.x, rows.keys(start.active), start.multipliers
    values = rows.values(x)
    keys, slopes, levels = NONE, np.zeros((0, len(x))), np.zeros(0)
    curvature, equal, known = None, np.zeros(0, bool), NONE
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        fresh = np.setdiff1d(np.append(tight, rows.worst(values, 2 * len(x) + 8)), known)
        band = rows.active(fresh)
        tangents = band.at(x)
        if curvature is None or band.curved:
            curvature = rows.active(tight).curvature(x, multipliers)
        keys, slopes = np.append(keys, fresh), np.vstack([slopes, tangents.subgradients])
        levels, equal = np.append(levels, tangents.values), np.append(equal, band.equal)
        model = (tangents.gradient * size, curvature * np.outer(size, size), slopes * size)
        if (found := projected_optimum(*model, levels, equal)) is None:
            return None
        step, held = found[0] * size, (found[1] != 0) | equal
        x, levels = x + step, levels + slopes @ step
        before, (tight, row) = tight, np.unique(keys[held], return_inverse=True)
        multipliers = np.bincount(row, found[1][held], len(tight)).astype(float)
        values = rows.values(x)
        # A row that still lies on its tangent has nothing to add, whatever its rounding.
        rounding = tol.TIE * np.abs(slopes) @ (np.abs(x) + np.abs(step))
        known, others = keys[values[keys] - levels <= rounding], values.copy()
        others[0] = others[tight] = others[known] = 0
        if (others <= 0).all() and (problem.polyhedral or np.array_equal(tight, before)):
            return Binding(rows.active(tight), x, multipliers, curvature)
    return None


class _Rows:
    """All rows by one key: the entries of `common`, and then the margins of each scenario."""

    def __init__(self, problem: CompiledProblem, common: Common, table: Floats) -> None:
        self._problem, self._common, self._table = problem, common, table
        self._shared, self._width = len(common.equal), problem.model.width

    def values(self, x: Floats) -> Floats:
        return np.append(self._common.values(x), self._problem.margins(x, self._table))

    def worst(self, values: Floats, count: int) -> Ints:
        """The certain rows, each margin's worst scenario, and the worst margins of all."""
        margins = values[self._shared :]
        by_entry = margins.reshape(-1, self._width).argmax(axis=0) * self._width
        by_entry += np.arange(self._width)
        by_entry = by_entry[highest(margins[by_entry], 2 * count)]
        # The worst of all often lie close together, so others are spread over the violated.
        violated = np.flatnonzero(margins > 0)
        spread = violated[evenly(len(violated), count)]
        found = np.concatenate([by_entry, spread, highest(margins, count // 2)])
        return np.concatenate([np.arange(1, self._shared), found + self._shared])

    def keys(self, active: ActiveSet) -> Ints:
        own = self._shared + active.places * self._width + active.options
        return np.append(active.certain, own)

    def active(self, keys: Ints) -> ActiveSet:
        """Of keys in rising order."""
        certain: Bools = keys < self._shared
        places, options = np.divmod(keys[~certain] - self._shared, self._width)
        rows = (keys[certain], places, options, np.full(len(places), ZERO))
        return ActiveSet(
            self._problem, self._common, self._table, *rows, np.zeros(len(self._table), bool)
        )
