"""How a decision is run in a scenario: the least violation first, and then the least cost."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.second_stage import Recourse, Stage
from surefoot.scenario.stated.designs.formulation import Knot, Means
from surefoot.scenario.stated.request import Group


@dataclass(frozen=True, eq=False)
class Operation:
    """The second stage of a knot. Groups are served in turn, the strictest first."""

    problem: CompiledProblem
    means: Means
    groups: list[Group]
    knot: Knot

    def __call__(self, rows: Floats, violation: str) -> Floats:
        """As `CompiledProblem.second_stage`. "stated" recourse values are also the cheapest."""
        found = self.problem.second_stage(self.knot.x, rows, "relative")
        if violation == "stated" and (able := ~np.isnan(found[:, 0])).any():
            found[able, :-1] = self.problem.recourse.each(
                self.knot.x, rows[able], "absent", self._cheapest
            )
        return found

    @cached_property
    def _prices(self) -> Floats:
        """Of the recourse variables in the solver's units. A mean at no price still breaks ties."""
        prices = np.zeros(self.problem.model.recourse.size)
        scaled = self.knot.prices * self.problem.scaling.own_size[self.means.outcomes]
        scaled /= np.abs(scaled).max(initial=0) or 1.0
        idle = np.abs(scaled) < tol.IDLE_MULTIPLIER
        prices[self.means.outcomes] = np.where(idle, tol.TIE_NUDGE * self.means.senses, scaled)
        return prices

    def _cheapest(self, stage: Stage) -> Floats:
        model, size = self.problem.model, stage.batch.size
        margins, own = stage.form.entry_rows[: model.width], slice(model.recourse.size)
        factors = stage.factors[:, margins]
        entries = -factors / factors.max(axis=1, keepdims=True)
        batch = stage.batch.widened(model.width, margins, np.arange(model.width), entries)
        costs = np.zeros((len(self.groups) + 1, batch.size))
        costs[:-1, size:], costs[-1, own] = [each.entries for each in self.groups], self._prices
        if np.isnan(points := batch.minimise(costs)).any():
            raise SolverError("The running cost of a scenario has no least value.")
        return np.asarray(stage.origin[own] + stage.size[own] * points[:, own])


def serving(problem: CompiledProblem, entries: Bools) -> Recourse:
    """The second stage that minds only those entries of the margins."""
    return Recourse(problem.model, partial(_forms_with, problem, entries), problem.scaling)


def _forms_with(problem: CompiledProblem, entries: Bools, rows: Floats) -> list[Form]:
    forms = []
    for form in problem.forms(rows):
        waived, limits = form.entry_rows[: len(entries)][~entries], form.limits.copy()
        limits[:, waived] = 1
        values = np.where(np.isin(form.row, waived), 0.0, form.values)
        forms.append(replace(form, values=values, limits=limits))
    return forms
