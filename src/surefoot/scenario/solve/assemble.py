"""Forms stacked into one scaled sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.numerics.cone_scaling import restored, shrinking
from surefoot.scenario.numerics.equilibrate import Scaling
from surefoot.scenario.solve.cuts import Cuts
from surefoot.solvers.cones import NONNEGATIVE, Cones, inequalities


class Stack:
    """Rows in the solver's units. Each column's value is `origin + size *` the solver's number.

    `owner` says which scenario a row belongs to (-1: none), and `starts` where each scenario's own
    columns begin. `violations` are the last of those, unless they are left out.
    """

    def __init__(self, origin: Floats, size: Floats, model: Model) -> None:
        self.origin, self.size, self._decision, self._model = origin, size, model.layout.size, model
        self.starts = self.violations = np.zeros(0, np.int64)
        self._height, self.factors = 0, np.zeros(0)
        self._parts: list[tuple[Ints, Ints, Floats, Floats, Cones, Ints, Floats]] = []

    def add_shared(self, form: Form) -> None:
        self._add(form, form.column[None], np.full(len(form.cones), -1), None)

    def add_scenarios(self, forms: Sequence[Form], scaling: Scaling, violation: str) -> None:
        """A violation is "absent", "stated" in the user's units, or "relative" to each row."""
        for form in forms:
            count, own = len(form.values), form.own - (violation == "absent")
            origin, size = (each[:own] for each in scaling.of_block(form.own))
            starts = len(self.size) + own * np.arange(count)
            self.origin = np.concatenate([self.origin, np.tile(origin, count)])
            self.size = np.concatenate([self.size, np.tile(size, count)])
            local = form.column - self._decision
            columns = np.where(local < 0, form.column, starts[:, None] + local)
            owners = len(self.starts) + np.arange(count)
            self.starts = np.concatenate([self.starts, starts])
            if violation != "absent":
                self.violations = np.concatenate([self.violations, starts + own - 1])
            self._add(form, columns, np.repeat(owners, len(form.cones)), violation)

    def add_cuts(self, cuts: Cuts, scaling: Scaling, violation: str) -> None:
        form, count = cuts.form(), len(cuts.rows) * (violation != "absent")
        self.starts = len(self.size) + np.arange(len(cuts.rows)) * (count > 0)
        self.violations = self.starts[:count]
        self.origin = np.append(self.origin, np.full(count, scaling.own_origin[-1]))
        self.size = np.append(self.size, np.full(count, scaling.own_size[-1]))
        own = self.starts[cuts.owner][form.row]
        columns = np.where(form.column < self._decision, form.column, own)
        self._add(form, columns, cuts.owner, violation)

    def add_bounds(
        self, columns: Ints, sign: float, limit: float, owners: Ints | None = None
    ) -> None:
        """Rows sign * column <= limit, in the solver's units."""
        count = len(columns)
        rows = self._height + np.arange(count)
        owners = np.full(count, -1) if owners is None else owners
        entries = (rows, columns, np.full(count, sign))
        self._parts.append(
            (*entries, np.full(count, limit), inequalities(count), owners, np.ones(count))
        )
        self._height += count

    def own_columns(self) -> Ints:
        """A line for each scenario, or none unless all have as many."""
        widths = np.unique(np.diff(self.starts, append=len(self.size)))
        return self.starts[:, None] + np.arange(widths[0]) if len(widths) == 1 else self.starts[:0]

    def finished(self) -> tuple[Any, Floats, Cones, Ints]:
        """The matrix, its limits, their cones and the owner of each row."""
        row, column, values, limits, cones, owner, factors = map(
            np.concatenate, zip(*self._parts, strict=True)
        )
        kept = values != 0
        ends = np.cumsum(np.bincount(row[kept] + 1, minlength=self._height + 1))
        matrix = sparse.csr_array(
            (values[kept], column[kept], ends), (self._height, len(self.size))
        )
        self.factors = factors
        return *restored(matrix, limits, cones, factors), cones, owner

    def _add(self, form: Form, columns: Ints, owner: Ints, violation: str | None) -> None:
        count, height = form.limits.shape
        if violation == "absent":
            columns = np.where(form.column == self._decision + form.own - 1, 0, columns)
        first = np.atleast_2d(columns)[0]
        values, limits, factors = in_units(
            form, self.origin[first], self.size[first], self._model, violation
        )
        row = self._height + form.row + height * np.arange(count)[:, None]
        entries = row.ravel(), columns.ravel(), values.ravel()
        self._parts.append(
            (*entries, limits.ravel(), np.tile(form.cones, count), owner, factors.ravel())
        )
        self._height += limits.size


def in_units(
    form: Form, origin: Floats, size: Floats, model: Model, violation: str | None
) -> tuple[Floats, Floats, Floats]:
    """The values and limits of each copy for the solver, and the factors on its rows.

    `origin` and `size` are those of each entry's column. Cones still have to be `restored`.
    """
    last = (form.column == model.layout.size + form.own - 1) & bool(violation)
    values, limits, cones = form.values, form.limits, form.cones
    values = values[:1] if (values == values[0]).all() else values
    if origin.any():
        limits = limits - form.by_row(values * (origin * ~last))
    values = values * size
    sizes = np.abs(values) * ~last
    if len(integers := model.integers if violation else model.layout.integer):
        # A big M must not shrink its row until the continuous terms are lost in the tolerance.
        marked = np.isin(form.column, integers)
        mixed = form.by_row(sizes * ~marked)[: len(sizes), form.row] > 0
        sizes = np.where(marked & mixed, sizes / tol.BIG_M, sizes)
    # A row that is far from binding is shrunk, as a huge limit would cost the solver accuracy.
    loose = limits * ((cones["kind"] == NONNEGATIVE) / 1024)
    reach = np.maximum(form.by_row(sizes, np.maximum), loose)
    stacked = cones if cones["first"].all() else np.tile(cones, len(limits))
    factors = shrinking(stacked, reach.ravel(), limits.ravel()).reshape(limits.shape)
    values = values * factors[:, form.row]
    if violation in ("absent", "relative"):
        values[:, last] = 0 if violation == "absent" else -1
    return values, limits * factors, factors
