"""The least violation that each scenario's own variables can reach, once the decision is fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import in_threads
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.numerics.cone_scaling import restored
from surefoot.scenario.numerics.equilibrate import Scaling
from surefoot.scenario.solve.assemble import in_units
from surefoot.solvers import tolerances as solver
from surefoot.solvers.cones import interior
from surefoot.solvers.two_stage.batch import Batch

_RUN_ROWS = 50_000  # Of the scenarios that one worker solves in turn.
_FLOOR = -1.0  # Of a relative violation: more room than this is not sought.
_REMEMBERED = 5_000_000  # Numbers, with 20 for the upkeep of each scenario.


@dataclass(frozen=True, eq=False)
class Stage:
    """The separate programs of some `rows` in one `form`, in their own columns.

    A column's value is `origin + size *` the solver's number, and `factors` multiplied the rows.
    """

    rows: Floats
    form: Form
    batch: Batch
    origin: Floats
    size: Floats
    factors: Floats


class Recourse:
    def __init__(
        self, model: Model, forms: Callable[[Floats], list[Form]], scaling: Scaling
    ) -> None:
        self._model, self._forms, self._scaling = model, forms, scaling
        self._roomy: dict[bytes, Floats] = {}
        self._known: dict[tuple[bytes, str], tuple[dict[bytes, int], Floats]] = {}

    def solve(self, x: Floats, rows: Floats, violation: str) -> Floats:
        """For each scenario, its recourse variables and then its violation.

        Where the certain constraints cannot be met, a "stated" violation is infinite, and a
        "relative" one is huge but still ranks the scenarios. Each takes a solve, so those at the
        last few decisions are remembered.
        """
        place, width = (x.tobytes(), violation), self._model.recourse.size + 1
        known, table = self._known.get(place, ({}, np.zeros((0, width))))
        keys = _keys(rows)
        if missing := {key: at for at, key in enumerate(keys) if key not in known}:
            work = partial(self._least_violation, violation == "stated")
            table = np.vstack([table, self.each(x, rows[list(missing.values())], violation, work)])
            known = known | dict(zip(missing, range(len(known), len(table)), strict=True))
            if len(table) * (width + 20) < _REMEMBERED:
                self._known = dict(list(self._known.items())[-5:]) | {place: (known, table)}
        return table[[known[key] for key in keys]]

    def each(
        self, x: Floats, rows: Floats, violation: str, work: Callable[[Stage], Floats]
    ) -> Floats:
        """What `work` makes of the scenarios' programs at x, a line for each."""

        def run(some: Floats) -> Floats:
            forms = self._forms(some)
            parts = zip(np.split(some, len(forms)), forms, strict=True)
            return np.vstack([work(self._stage(x, *part, violation)) for part in parts])

        length = max(_RUN_ROWS // len(self._forms(rows[:1])[0].cones), 1)
        runs = [rows[start : start + length] for start in range(0, len(rows), length)]
        return np.vstack(in_threads(run, runs))

    def _stage(self, x: Floats, rows: Floats, form: Form, violation: str) -> Stage:
        shared, (own_origin, own_size) = len(x), self._scaling.of_block(form.own)
        origin, size = np.append(x, own_origin), np.append(self._scaling.size[:shared], own_size)
        values, limits, factors = in_units(
            form, origin[form.column], size[form.column], self._model, violation
        )
        width, integer = form.own - (violation == "absent"), self._model.recourse.integer
        own = (form.column >= shared) & (form.column < shared + width)
        batch = Batch(
            form.row[own],
            form.column[own] - shared,
            values[:, own],
            limits,
            form.cones,
            width,
            integer,
        )
        if not batch.polyhedral:
            cones = np.tile(form.cones, len(batch))
            matrix, limits = restored(batch.matrix(), limits.ravel(), cones, factors.ravel())
            batch = Batch.of(matrix, limits, cones, len(batch), integer)
        return Stage(rows, form, batch, own_origin[:width], own_size[:width], factors)

    def _least_violation(self, stated: bool, stage: Stage) -> Floats:
        batch = stage.batch.with_floors(np.array([stage.batch.size - 1]), 0.0 if stated else _FLOOR)
        cost = np.eye(1, batch.size, batch.size - 1)
        plain = stated or batch.polyhedral
        points = batch.minimise(cost) if plain else self._from_roomy(stage.rows, batch, cost)
        strain = np.zeros(len(batch))
        if (failed := np.isnan(points[:, 0])).any():
            points[failed], strain[failed] = _strained(batch[failed], cost)
        values = stage.origin + stage.size * points
        negligible = solver.SUM_ROUNDING if batch.polyhedral else solver.CONE_NEGLIGIBLE / 10
        values[np.abs(values) < negligible * stage.size] = 0
        least, hopeless = (values if stated else points)[:, -1], np.isnan(points[:, 0])
        least[hopeless] = np.inf if stated else tol.HOPELESS * (1 + strain[hopeless])
        return np.column_stack([values[:, : self._model.recourse.size], least])

    def _from_roomy(self, rows: Floats, batch: Batch, cost: Floats) -> Floats:
        """`batch.minimise`, but first with the points that had all the room there is to have.

        An interior-point method leaves those well inside their rows, so they suit nearby decisions.
        """
        keys, nothing = _keys(rows), np.full(batch.size, np.nan)
        points = np.array([self._roomy.get(key, nothing) for key in keys])
        points[:, -1] = _FLOOR
        left = np.flatnonzero(~batch.admits(points))
        points[left] = batch[left].minimise(cost)
        if len(self._roomy) * (batch.size + 20) < _REMEMBERED:
            roomy = left[points[left, -1] < _FLOOR + solver.CONE_NEGLIGIBLE]
            self._roomy.update(zip((keys[at] for at in roomy), points[roomy], strict=True))
        return points


def _keys(rows: Floats) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel().tolist()
    return keys


def _strained(batch: Batch, cost: Floats) -> tuple[Floats, Floats]:
    """Solve with each scenario's rows loosened just enough to be met, and say how much that is.

    Where that is more than a solver's error, the point is NaN.
    """
    opened, first = batch.opened(), np.full((len(batch), batch.size + 1), np.nan)
    # Bounds cost the simplex method nothing, so they are loosened only where they cross.
    for firm in [opened.bounds] * opened.small + [np.zeros(len(opened.cones), bool)]:
        if (left := np.isnan(first[:, 0])).any():
            first[left] = _least_strain(opened[left], firm)
    if np.isnan(first).any():
        raise SolverError("The solver failed on the recourse variables of a scenario.")
    points, strain = first[:, :-1], first[:, -1].clip(0)
    negligible = solver.LINEAR_NEGLIGIBLE if batch.polyhedral else solver.CONE_NEGLIGIBLE
    met = strain <= negligible * (1 + np.abs(batch.limits).max() / tol.LARGE_LIMIT)
    points[~met] = np.nan
    if met.any():
        spare = solver.LINEAR_SPARE if batch.polyhedral else solver.CURVED_SPARE
        room = np.outer(strain * (1 + tol.STRAIN_SPARE) + spare, interior(opened.cones))
        second = replace(opened, limits=opened.limits + room)[met].minimise(cost)
        points[met] = np.where(np.isnan(second), points[met], second)
    return points, strain


def _least_strain(opened: Batch, firm: Bools) -> Floats:
    rows = np.flatnonzero(give := interior(opened.cones) * ~firm)
    elastic = opened.widened(1, rows, 0 * rows, -give[rows])
    return elastic.minimise(np.eye(1, elastic.size, opened.size))
