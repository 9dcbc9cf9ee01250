"""Read cvxpy's conic data once, as an affine map of a problem's parameters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.spread import spread, typical_size
from surefoot.solvers.cones import SECOND_ORDER, Cones, by_row, first_rows, pair_mixing
from surefoot.solvers.conic import Cone


@dataclass(frozen=True, eq=False)
class Form:
    """Copies of one sparse pattern, sorted by row: `limits - values @ columns` is in the cones.

    The decision's columns come first, then `own` more for each copy. A scenario's own columns are
    its recourse variables, then cvxpy's helpers, and last its violation. `entry_rows` has the row
    of each entry of each constraint, or -1 where that is a cone.
    """

    row: Ints
    column: Ints
    values: Floats
    limits: Floats
    cones: Cones
    own: int
    entry_rows: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        if not (self.limits > -np.inf).all() or not np.isfinite(self.values).all():
            raise InputError("A constant in the program is missing or infinite.")
        self.limits.clip(max=tol.NO_LIMIT, out=self.limits)

    @cached_property
    def data_spread(self) -> tuple[Floats, Floats]:
        """How much each entry, and each limit, varies between the copies."""
        return spread(self.values), spread(self.limits)

    @cached_property
    def entry_sizes(self) -> Floats:
        return typical_size(np.abs(self.values))

    def by_row(self, entries: Floats, combine: np.ufunc = np.add) -> Floats:
        """For each copy, the sums of `entries` along its rows, or what `combine` makes of them."""
        sums = np.zeros(self.limits.shape)
        if len(self.row):
            starts = np.flatnonzero(np.append(True, self.row[1:] != self.row[:-1]))
            sums[:, self.row[starts]] = combine.reduceat(entries, starts, axis=1)
        return sums

    def times(self, point: Floats) -> Floats:
        return self.by_row(self.values * point[self.column])

    def balanced(self, duals: Floats) -> Floats:
        """The size of each multiplier. The rows of a norm share their unit, and so their size."""
        plain = (self.cones["kind"] == SECOND_ORDER) & ~self.cones["rotated"]
        return np.abs(
            np.where(plain, duals[:, first_rows(self.cones)], duals) if plain.any() else duals
        )


def dense_form(matrix: Floats, limits: Floats, cones: Cones, own: int) -> Form:
    row, column = np.nonzero(matrix.any(axis=0))
    return Form(row, column, matrix[:, row, column], limits, cones, own, np.arange(len(cones)))


def alike(blocks: Sequence[Form]) -> Form:
    """The first of the blocks, with all that share its pattern."""
    first = blocks[0]
    same = [
        each
        for each in blocks
        if np.array_equal(each.column, first.column) and np.array_equal(each.row, first.row)
    ]
    values, limits = np.vstack([f.values for f in same]), np.vstack([f.limits for f in same])
    return replace(first, values=values, limits=limits)


class ProblemData:
    """cvxpy's conic data as an affine map of the parameters, with columns in a chosen order."""

    def __init__(
        self,
        cost: Any,
        constraints: Sequence[Any],
        first: Sequence[Any],
        last: Sequence[Any],
        parameters: Sequence[Any],
        shared: int,
    ) -> None:
        problem = cp.Problem(cp.Minimize(cost), constraints)
        if not problem.variables():
            problem = cp.Problem(cp.Minimize(cost + 0 * cp.sum(first[0])), constraints)
        try:
            with warnings.catch_warnings(action="ignore"):
                data, _, _ = problem.get_problem_data(cp.CLARABEL, canon_backend="COO")
        except (
            cp.SolverError,
            cp.DCPError,
            ValueError,
            NotImplementedError,
            AssertionError,
        ) as error:
            raise InputError(f"The program cannot be put in conic form: {error}") from error
        compiled, self._cones = data["param_prob"], _cones(data["dims"])
        place, total = _columns(compiled, first, last)
        self._own, self._entry_rows = total - shared, _entry_rows(compiled, constraints)
        self._total, source = total, _sources(compiled, parameters)
        self._read(compiled.A.tocoo(), place, source)
        linear = sparse.coo_array(compiled.q)
        self._linear = (np.append(place, total)[linear.row], source[linear.col], linear.data)
        square = sparse.coo_array((0, 0) if compiled.P is None else compiled.P)
        column, row = np.divmod(square.row.astype(np.int64), len(place))
        self._square = (place[row], place[column], source[square.col], square.data)

    def _read(self, tensor: Any, place: Ints, source: Ints) -> None:
        """The tensor has a row for each cell of [-matrix, limits], and a column for each source."""
        height, width = len(self._cones), int(source.max()) + 1
        column, row = np.divmod(tensor.row.astype(np.int64), max(height, 1))
        total = self._total
        term, numbers = np.append(place, total)[column] * width + source[tensor.col], tensor.data
        if (self._cones["kind"] == SECOND_ORDER).any():
            terms, term = np.unique(term, return_inverse=True)
            by_term = sparse.csr_array((numbers, (row, term)), (height, len(terms)))
            mixed, self._cones = rotated(by_term, self._cones)
            row, term, numbers = sparse.find(mixed)
            row, term = row.astype(np.int64), terms[term]
        column, source = np.divmod(term, width)
        inside = column < total
        cells, entry = np.unique(row[inside] * total + column[inside], return_inverse=True)
        self._row, self._column = np.divmod(cells, total)
        target = row + len(cells)
        target[inside] = entry
        entries = (np.where(inside, -numbers, numbers), (target, source))
        self._map = sparse.csr_array(entries, (len(cells) + height, width))

    def objective(self, data: Floats) -> tuple[Floats, float, Any]:
        """The linear cost, the offset and any quadratic term, for one row of `data`."""
        numbers, total = np.append(data, 1.0), self._total
        column, source, terms = self._linear
        linear = np.bincount(column, terms * numbers[source], total + 1).astype(float)
        row, column, source, terms = self._square
        square = None
        if (kept := np.flatnonzero(terms := terms * numbers[source])).size:
            square = sparse.csr_array((terms[kept], (row[kept], column[kept])), (total, total))
        return linear[:-1], float(linear[-1]), square

    def form(self, data: Floats) -> Form:
        numbers = (self._map @ np.vstack([data.T, np.ones(len(data))])).T
        values, limits = np.hsplit(numbers, [len(self._row)])
        pattern = (self._cones, self._own, self._entry_rows)
        return Form(self._row, self._column, values, limits, *pattern)


def _columns(compiled: Any, first: Sequence[Any], last: Sequence[Any]) -> tuple[Ints, int]:
    """Where each of cvxpy's columns goes, and how many there are then."""
    place, total = np.full(compiled.x.size, -1), 0
    helpers = [
        each for each in compiled.variables if each.id not in {v.id for v in (*first, *last)}
    ]
    for variable in (*first, *helpers, *last):
        if (at := compiled.var_id_to_col.get(variable.id)) is not None:
            place[at : at + variable.size] = total + np.arange(variable.size)
        total += variable.size
    return place, total


def _entry_rows(compiled: Any, constraints: Sequence[Any]) -> Ints:
    """cvxpy puts linear rows first, keeps a constraint's id, and lists its entries by columns."""
    linear = [each for each in compiled.constraints if isinstance(each, cp.Zero | cp.NonNeg)]
    ends = dict(zip((each.id for each in linear), np.cumsum([e.size for e in linear]), strict=True))
    rows = [
        np.arange(ends[each.id] - each.size, ends[each.id]).reshape(each.shape, order="F").ravel()
        if each.id in ends
        else np.full(each.size, -1)
        for each in constraints
    ]
    return np.concatenate([np.zeros(0, np.int64), *rows])


def _sources(compiled: Any, parameters: Sequence[Any]) -> Ints:
    """Where each of cvxpy's parameter entries is in the data; the constant 1 comes last."""
    source, start = np.full(compiled.A.shape[1], sum(each.size for each in parameters)), 0
    for each in parameters:
        if (at := compiled.param_id_to_col.get(each.id)) is not None:
            source[at : at + each.size] = start + np.arange(each.size).reshape(each.shape).ravel(
                "F"
            )
        start += each.size
    return source


def _cones(dims: Any) -> Cones:
    return by_row(
        [
            Cone("zero", dims.zero),
            Cone("nonnegative", dims.nonneg),
            *(Cone("second-order", size) for size in dims.soc),
            *(Cone("semidefinite", side * (side + 1) // 2) for side in dims.psd),
            *[Cone("exponential", 3)] * dims.exp,
            *(Cone("power", 3, (float(each),)) for each in dims.p3d),
            *(Cone("power", len(each) + 1, tuple(map(float, each))) for each in dims.pnd),
        ]
    )


def row_terms(form: Form, points: Floats) -> tuple[Floats, Floats]:
    """The slack of each row of each copy, and the size of its terms."""
    products = form.values * points[..., form.column]
    slack = form.limits - form.by_row(products)
    return slack, np.abs(form.limits) + form.by_row(np.abs(products))


def rotated(matrix: Any, cones: Cones) -> tuple[Any, Cones]:
    """Rewrite as u and v the first two rows of each cone in which that cancels entries."""
    first = cones["first"] & (cones["kind"] == SECOND_ORDER)
    starts = np.flatnonzero(first[:-1] & ~cones["first"][1:])
    trial = pair_mixing(starts, len(cones), 1.0) @ matrix
    trial.eliminate_zeros()
    saved = np.diff(matrix.indptr) - np.diff(trial.indptr)
    starts = starts[saved[starts] + saved[starts + 1] > 0]
    marked = cones.copy()
    marked["rotated"] = np.isin(first_rows(cones), starts)
    return pair_mixing(starts, len(cones), 1.0) @ matrix, marked
