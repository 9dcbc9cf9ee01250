"""How a decision is run in a scenario: the least violation first, and then the least cost."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, in_threads
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.solve.assemble import Stack
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.second_stage import Recourse, in_runs
from surefoot.scenario.stated.designs.formulation import Knot, Means, entry_rows, widened
from surefoot.scenario.stated.request import Group
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Simplex, warm_simplex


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
            runs = in_runs(self.problem.model, self.problem.forms, rows[able])
            found[able, :-1] = np.vstack(in_threads(self._run, runs))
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

    def _run(self, chunks: list[Floats]) -> Floats:
        warm: dict[int, Simplex | None] = {}
        return np.vstack([self._chunk(rows, warm) for rows in chunks])

    def _chunk(self, rows: Floats, warm: dict[int, Simplex | None]) -> Floats:
        checkpoint()
        problem, model, size, count = self.problem, self.problem.model, self.problem.size, len(rows)
        stack, forms = Stack(self.knot.x, problem.scaling.size[:size], model), problem.forms(rows)
        stack.add_scenarios(forms, problem.scaling, "absent")
        matrix, limits, cones, _ = stack.finished()
        own, total = stack.starts[:, None] - size, matrix.shape[1] - size
        integer = (own + model.recourse.integer).ravel()
        program = ConeProgram(np.zeros(total), matrix[:, size:], limits, cones, integer=integer)
        margins = entry_rows(forms, 0)[:, : model.width]
        factors = stack.factors[margins]
        entries = (-(factors / factors.max()).ravel(), (margins.ravel(), np.arange(margins.size)))
        slacks = sparse.csr_array(entries, (len(limits), margins.size))
        program = widened(program, np.zeros(margins.size), slacks)
        for stage, group in enumerate(self.groups):
            sums = sparse.kron(sparse.eye_array(count), group.entries[None].astype(float), "csr")
            sums = sparse.hstack([sparse.csr_array((count, total)), sums], "csr")
            sums.eliminate_zeros()
            least = sums @ _solved(replace(program, cost=sums.sum(axis=0)), warm, stage)
            spare = tol.LINEAR_SPARE if program.polyhedral else tol.CURVED_SPARE
            program = program.with_rows(sums, least.clip(0) + spare * (1 + least))
        own, cost = own + np.arange(model.recourse.size), np.zeros(len(program.cost))
        cost[own] = self._prices
        point = _solved(replace(program, cost=cost), warm, len(self.groups))
        return np.asarray(stack.origin[size + own] + stack.size[size + own] * point[own])


def _solved(program: ConeProgram, warm: dict[int, Simplex | None], stage: int) -> Floats:
    warm[stage] = warm_simplex(warm.get(stage), program)
    found = program.solve(simplex=warm[stage])
    if found.status is not Status.OPTIMAL:
        raise SolverError(f"The running cost of a scenario is {found.status.value}.")
    return found.x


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
