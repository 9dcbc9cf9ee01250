"""A design for any program: the design rows share a budget of violation.

That is the relaxed program, priced by the budget's multiplier. Where the rows are too few to show
so small a risk, they are stretched away from their mean, and more of them are given up.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.tapes.tape import signs
from surefoot.scenario.data.source import evenly
from surefoot.scenario.stated.designs.base import (
    Brief,
    Design,
    NoOptimumError,
    density,
    held_rows,
    optimal,
    with_signs_of,
)
from surefoot.scenario.stated.designs.formulation import Formulation, Knot, widened
from surefoot.scenario.stated.designs.optimiser import Optimiser
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution

_ROUNDS, _MOST_TRIES, _LOOSENING = 3, 6, 8
_FEW_ROWS = 32
_ROWS_A_VARIABLE, _MILDEST = 4, 0.2  # How many rows should be given up, and at most what share.


class SampledDesign(Design):
    """A row's violation counts in its spread. A group's budget is a normal loss's, scaled."""

    def __init__(self, brief: Brief, optimiser: Optimiser, has_recourse: bool) -> None:
        super().__init__(brief, optimiser)
        problem, count = brief.problem, len(brief.rows)
        self._formulations: dict[float, Formulation] = {}
        self._rarest = max(-ndtri(1 / (count + 1)), 1.0)
        share = min(_ROWS_A_VARIABLE * problem.model.size / count, _MILDEST)
        # Stretching would change the running costs, so with recourse it is the last resort.
        self._stretch = 1.0 if has_recourse else max(float(brief.aims.max() / -ndtri(share)), 1.0)
        self._scales = np.ones(len(brief.aims))
        self._units = self._first_units(has_recourse)

    def knot(self, step: float, rough: bool = False) -> Knot:
        formulation, solution = self._solved(step, rough)
        return formulation.knot(solution)

    def calibrate(self) -> Knot:
        formulation, solution = self._first()
        for _ in range(_ROUNDS - 1):
            self._learn(formulation, solution)
            with suppress(SolverError):
                formulation, solution = self._solved(0.0, True)
        self._learn(formulation, solution)
        return formulation.knot(solution)

    def _first(self) -> tuple[Formulation, Solution]:
        for _ in range(_MOST_TRIES):
            try:
                return self._solved(0.0, True)
            except NoOptimumError as error:
                if error.status is not Status.INFEASIBLE:
                    raise
                self._scales *= _LOOSENING if self._stretch == 1 else 1
                self._stretch = 1.0
        raise NoOptimumError(Status.INFEASIBLE)

    def _solved(self, step: float, rough: bool) -> tuple[Formulation, Solution]:
        brief = self.brief
        aims = brief.aims + step * brief.noise
        stretch = max(self._stretch, float(aims.max()) / self._rarest)
        formulation, groups = self._formulation(stretch), len(aims)
        count, program = len(formulation.shares), formulation.linked(self._shifts(step))
        rows, columns = formulation.margin_rows, groups * np.arange(count)[:, None] + self._owner
        entries = (
            (-self._units * formulation.factors[rows]).ravel(),
            (rows.ravel(), columns.ravel()),
        )
        slacks = sparse.csr_array(entries, (len(program.limits), count * groups))
        sums = sparse.kron(len(brief.rows) * formulation.shares[None], sparse.eye_array(groups))
        budgets = len(brief.rows) * self._scales * stretch * _mean_excess(aims / stretch)
        program = widened(program, np.zeros(count * groups), slacks).with_rows(
            sparse.hstack([sparse.csr_array((groups, len(program.cost))), sums]), budgets
        )
        return formulation, optimal(self.optimiser.solve(program, rough))

    def _formulation(self, stretch: float) -> Formulation:
        if stretch not in self._formulations:
            brief, mean = self.brief, self.brief.rows.mean(axis=0)
            rows = with_signs_of(brief.rows, brief.rows + (stretch - 1) * (brief.rows - mean))
            try:
                made = Formulation(brief.problem, brief.means, rows, True)
            except InputError as error:
                if stretch == 1:
                    raise
                raise NoOptimumError(Status.INFEASIBLE) from error
            self._formulations = dict(list(self._formulations.items())[:1]) | {stretch: made}
        return self._formulations[stretch]

    def _learn(self, formulation: Formulation, solution: Solution) -> None:
        """The scenarios that hold a decision are about the share of new ones that violate it."""
        knot, shares, groups = formulation.knot(solution), formulation.shares, len(self._scales)
        slacks = solution.x[-len(shares) * groups :].reshape(-1, groups)
        holding = solution.binding[formulation.margin_rows] @ np.eye(groups)[self._owner] > 0
        # A running cost keeps rows binding in every scenario. Those do not hold the decision.
        most, used = self.brief.problem.model.size / len(self.brief.rows), slacks > tol.SLACK_USED
        share = shares @ used + np.minimum(shares @ (holding & ~used), most)
        units = self._spreads_at(knot.x, formulation.recourse_values(solution))
        stretch = max(self._stretch, float(self.brief.aims.max()) / self._rarest)
        quantiles = -ndtri(share.clip(0.5 / len(self.brief.rows), 0.9))
        seen = (shares @ slacks) / (stretch * _mean_excess(quantiles))
        ratios = np.divide(units, self._units, np.ones(len(units)), where=self._units > 0)
        steady = [_is_steady(ratios[self._owner == group]) for group in range(groups)]
        self._scales = np.where(steady & (seen > tol.SLACK_USED), seen, self._scales)
        self._units, self._spreads = units, knot.spreads

    def _first_units(self, has_recourse: bool) -> Floats:
        scaling, size = self.brief.problem.scaling, self.brief.problem.size
        x = scaling.origin[:size] + scaling.size[:size] * np.abs(signs((1, size), 0)[0]) / size**0.5
        own = scaling.own_origin[None, : self.brief.problem.model.recourse.size]
        units = self._spreads_at(x, own)
        plain = self._formulation(1.0)
        self._formulations = {} if self._stretch > 1 else self._formulations
        unknown = np.isnan(units) | ((units == 0) & has_recourse)
        return np.where(unknown, 1 / plain.factors[plain.margin_rows[0]], units)

    def _spreads_at(self, x: Floats, recourse: Floats) -> Floats:
        """Of each margin: with the recourse variables at their mean, or as they were chosen."""
        model, rows = self.brief.problem.model, self.brief.rows
        tape = model.tape(model.margins)

        def spread(own: Floats, data: Floats) -> Floats:
            count = max(len(own), len(data))
            points = np.column_stack([np.tile(x, (len(own), 1)), own])
            data = np.broadcast_to(data, (count, data.shape[1]))
            with np.errstate(all="ignore"):
                values = tape.values(points if len(own) > 1 else points[0], data)
                found: Floats = values.std(axis=0)
                return np.where(found < tol.TIE * np.abs(values).max(axis=0), 0.0, found)

        by_data = spread(recourse.mean(axis=0)[None], rows)
        return np.where(by_data == 0, spread(recourse, rows[:1]), by_data)


class PlainDesign(Design):
    """The robust or the relaxed program, as the user asked, on the design rows."""

    def __init__(self, brief: Brief, optimiser: Optimiser) -> None:
        super().__init__(brief, optimiser)
        self._enforced = bool(brief.request.strictest or not brief.problem.model.statement.implied)
        self._rho = brief.request.rho if self._enforced else None

    @cached_property
    def _formulation(self) -> Formulation:
        return Formulation(self.brief.problem, self.brief.means, self.brief.rows, self._enforced)

    def knot(self, step: float, rough: bool = False) -> Knot:
        formulation, brief = self._formulation, self.brief
        program, count = formulation.linked(self._shifts(step)), len(formulation.shares)
        if self._rho is not None:
            rows = formulation.margin_rows
            unit = 1 / np.median(factors := formulation.factors[rows])
            entries = (-unit * factors.ravel(), (rows.ravel(), np.indices(rows.shape)[0].ravel()))
            price = self._rho * (len(brief.rows) + brief.trials) * unit / formulation.unit
            slacks = sparse.csr_array(entries, (len(program.limits), count))
            program = widened(program, price * formulation.shares, slacks)
        # A calibration on a few rows has not shown that all of them can be met.
        proved = rough or not (step or brief.problem.integer)
        return formulation.knot(optimal(self.optimiser.solve(program, proved)))

    def calibrate(self) -> Knot:
        brief = self.brief
        few = min(_ROWS_A_VARIABLE * brief.problem.size + _FEW_ROWS, held_rows(brief.problem) // 8)
        if not (brief.problem.integer or brief.means.limited.any()) and len(brief.rows) > 4 * few:
            # No limit needs the spreads, so the knot only has to show the units.
            rows, others = brief.rows[evenly(len(brief.rows), few)], len(brief.rows) - few
            with suppress(SolverError):
                some = replace(brief, rows=rows, trials=brief.trials + others)
                return PlainDesign(some, self.optimiser).knot(0.0, True)
        self._spreads = (knot := self.knot(0.0, True)).spreads
        return knot


def _mean_excess(quantiles: Floats) -> Floats:
    """The mean of what a standard normal loss exceeds them by."""
    return np.asarray(density(quantiles) - quantiles * ndtr(-quantiles))


def _is_steady(ratios: Floats) -> bool:
    """Whether the units hardly changed, so that a budget in the old ones holds in the new."""
    return bool(0.5 < np.median(ratios) < 2)
