"""How much the rows of a scenario's conic form vary between scenarios, at a point."""

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.basis import Basis
from surefoot.scenario.canon.problem_data import Form, row_terms
from surefoot.scenario.data.spread import finite, typical_size
from surefoot.solvers.cones import EXPONENTIAL


class Variation:
    """For some typical scenarios in one `form`, at a `point` with all its columns.

    `units` is each row's spread. `exact` says that the point leaves no row any, and `blurred` that
    some row's is lost in rounding.
    """

    def __init__(self, form: Form, point: Floats, size: int, basis: Basis | None = None) -> None:
        self._form, self._size = form, size
        chosen = [] if basis is None else list(basis.directions.values())
        self.directions = np.array(chosen).reshape(-1, size).T
        slack, terms = row_terms(form, point)
        self.slack, rounding = slack, tol.ROUNDING * terms.min(axis=0)
        # The data's own steps cap the width, which outliers and far clusters would inflate.
        own = form.data_spread[1]
        data = own + np.bincount(
            form.row, form.data_spread[0] * np.abs(point[form.column]), len(own)
        )
        left = np.minimum(np.ptp(slack, axis=0), data)
        fitted = (left <= tol.RESOLUTION * rounding) & ((left <= tol.EXACT_FIT * own) | (own == 0))
        self.units = np.where(fitted, own, left)
        # Whatever the data, an exponent is measured against its cone's second row.
        exponents = np.flatnonzero(
            fitted & form.cones["first"] & (form.cones["kind"] == EXPONENTIAL)
        )
        self.units[exponents] = np.abs(slack[0, exponents + 1])
        varied = len(form.values) == 1 or any(each.any() for each in form.data_spread)
        self.exact = bool(fitted.all() and varied)
        self.blurred = bool((~fitted & (left < tol.RESOLUTION * rounding) & (own > rounding)).any())

    def responses(self) -> Floats:
        """How many units some row moves for a step of 1 along each axis, and each direction."""
        form, size = self._form, self._size
        weights = np.divide(1, self.units, np.zeros(len(self.units)), where=self.units > 0)
        found = np.zeros(size + form.own)
        np.maximum.at(found, form.column, form.entry_sizes * weights[form.row])
        along = [
            (typical_size(np.abs(form.times(np.append(each, np.zeros(form.own))))) * weights).max()
            for each in self.directions.T
        ]
        return np.append(found[:size], along)

    def own_steps(self) -> Floats:
        """The step in each of a scenario's own columns that moves some row by its spread."""
        form = self._form
        own = (form.column >= self._size) & (form.column < self._size + form.own - 1)
        steps = np.full(self._size + form.own, np.inf)
        return passed_steps(form, own, self.units, steps)[self._size :]

    def own_lengths(self) -> Floats:
        """The longest such step. A row that hardly varies does not show that a column cannot."""
        form, lengths = self._form, np.append(np.zeros(self._size), finite(self.own_steps()))
        there = form.entry_sizes > 0
        np.maximum.at(
            lengths, form.column[there], self.units[form.row[there]] / form.entry_sizes[there]
        )
        return lengths[self._size :]


def passed_steps(form: Form, entries: Bools, units: Floats, steps: Floats) -> Floats:
    """`steps`, with each infinite one replaced by the step that moves some row by its unit.

    A row without a unit takes one from the columns in it, so that the data's steps pass down a
    chain of constraints, by the chosen `entries`. A column that they never reach stays infinite.
    """
    entries, steps = entries & (form.entry_sizes > 0), steps.copy()
    row, column, sizes = form.row[entries], form.column[entries], form.entry_sizes[entries]
    while True:
        passed = np.bincount(row, sizes * finite(steps)[column], len(units))
        units = np.where(units > 0, units, passed)
        if not (fresh := (units[row] > 0) & np.isinf(steps[column])).any():
            return steps
        np.minimum.at(steps, column[fresh], units[row[fresh]] / sizes[fresh])
