"""What every design shares: the certain constraints, and the sample means with their scenarios."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.averages import Average, sense_of
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.canon.rewrite import with_constants
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.duals import Duals, by_constraint, by_entry
from surefoot.scenario.solve.restricted import RestrictedProblem
from surefoot.solvers.cones import by_row
from surefoot.solvers.conic import Cone
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram
from surefoot.solvers.two_stage.benders import TwoStageProgram


@dataclass(frozen=True, eq=False)
class Knot:
    """A point of a path, in the basis: the `common` columns, and a typical scenario's `own`.

    `prices` is what a unit of each entry of the means costs, and `spreads` how its summands vary.
    """

    x: Floats
    common: Floats
    own: Floats
    prices: Floats
    spreads: Floats
    duals: Duals


class Means:
    """Where the entries of a model's means are: in the decision, and in a scenario's own columns.

    `senses` says whether each is better lower (1) or higher (-1), and `limited` whether a
    constraint holds it.
    """

    def __init__(self, model: Model) -> None:
        self.averages = averages = model.statement.averages
        sizes = [each.size for each in averages]
        held = {each.id for constraint in model.shared for each in constraint.variables()}
        self.limited = np.repeat([each.id in held for each in averages], sizes).astype(bool)
        self.senses = np.repeat([_sense(model, each) for each in averages], sizes)
        slots = model.layout.slots | model.recourse.slots

        def places(variables: list[Average]) -> Ints:
            return np.array([at for e in variables for at in slots[e.id].places.flat], np.int64)

        self.columns = places(averages)
        self.outcomes = places([each.outcome for each in averages])
        self.summands = places([each.summand for each in averages])


def with_means(model: Model) -> Model:
    """The model in which each scenario also works out its share of the means."""
    statement = model.statement
    if not statement.averages:
        return model
    ties = [tie for each in statement.averages for tie in each.definition(_sense(model, each))]
    local = [variable for each in statement.averages for variable in each.local]
    wider = replace(
        statement, certain=(*statement.certain, *ties), recourse=(*statement.recourse, *local)
    )
    return Model(wider, model.fields, model.constants)


def _sense(model: Model, average: Average) -> int:
    items = (model.statement.objective, *model.statement.certain)
    uses = [each for each in items if average.id in {v.id for v in each.variables()}]
    return sense_of(average, with_constants(uses, model.constants))


def entry_rows(forms: list[Form], start: int) -> Ints:
    """Scenarios by entries of their constraints: the rows in a stack that has them from `start`."""
    found = []
    for form in forms:
        starts = start + len(form.cones) * np.arange(len(form.limits))[:, None]
        found.append(np.where(form.entry_rows < 0, -1, starts + form.entry_rows))
        start += form.limits.size
    return np.vstack(found)


def widened(program: ConeProgram, cost: Floats, entries: sparse.csr_array) -> ConeProgram:
    """With more columns, which are not negative: as many for each scenario, in their order."""
    size, total = len(program.cost), len(program.cost) + len(cost)
    square = program.quadratic
    if square is not None:
        (square := square.copy()).resize(total, total)
    entries.eliminate_zeros()
    matrix = sparse.hstack([program.matrix, entries], "csr")
    wide = replace(program, cost=np.append(program.cost, cost), matrix=matrix, quadratic=square)
    if isinstance(wide, TwoStageProgram) and len(wide.own):
        added = np.arange(size, total).reshape(len(wide.own), -1)
        wide = replace(wide, own=np.hstack([wide.own, added]))
    return wide.with_bounds(np.arange(size, total), 0.0, np.inf)


class Formulation(RestrictedProblem):
    """The robust program on `rows`, with its means tied to them. A design adds rows and columns.

    `shares` is the weight of each distinct scenario, and `margin_rows` says where its margins are.
    Those are left out unless they are `enforced`.
    """

    many_rows = 1

    def __init__(
        self, problem: CompiledProblem, means: Means, rows: Floats, enforced: bool
    ) -> None:
        super().__init__(problem.with_rho(None), rows)
        self._means, self.shares = means, self._counts / max(len(rows), 1)
        program, model, stack = self.program, problem.model, self._stack
        self._entry_rows = np.zeros((0, model.width + sum(e.size for e in model.hard)), np.int64)
        if len(rows):
            self._entry_rows = entry_rows(self._forms, len(problem.shared.form.cones))
        self.margin_rows, self.factors = self._entry_rows[:, : model.width], stack.factors
        self._kept = np.arange(len(program.limits))
        if not enforced:
            self._kept = kept = np.delete(self._kept, self.margin_rows.ravel())
            program = program.only_rows(kept)
        self._unlinked = program

    @property
    def unit(self) -> float:
        """Of the objective."""
        return self._unit

    def linked(self, shifts: Floats) -> ConeProgram:
        """Each entry of the means is that of the scenarios, plus its shift."""
        means, stack, count = self._means, self._stack, len(shifts)
        if not count:
            return self._unlinked
        own, size = stack.starts + means.summands[:, None], stack.size[means.columns]
        entries = np.column_stack([np.ones(count), -self.shares * stack.size[own] / size[:, None]])
        places = np.column_stack([means.columns, own])
        starts = places.shape[1] * np.arange(count + 1)
        links = sparse.csr_array(
            (entries.ravel(), places.ravel(), starts), (count, len(stack.size))
        )
        limits = (shifts + stack.origin[own] @ self.shares - stack.origin[means.columns]) / size
        return self._unlinked.with_rows(links, limits, by_row([Cone("zero", count)]))

    def decision(self, solution: Solution) -> Floats:
        """Interior points stop just short of a bound, or of 0. Such entries are put on it."""
        problem, x = self.problem, self._decision(solution.x[: self.problem.size])
        for edge in (problem.shared.lower, problem.shared.upper, 0.0):
            x = np.where(np.abs(x - edge) < tol.DUST * problem.scaling.size[: len(x)], edge, x)
        return problem.model.tightened(x)

    def recourse_values(self, solution: Solution) -> Floats:
        """Distinct scenarios by the entries of their recourse variables."""
        return self._own_values(solution, self.problem.model.recourse.size)

    def knot(self, solution: Solution, margin_duals: Floats | None = None) -> Knot:
        """`margin_duals` are the design's own, in the user's units."""
        problem, stack, means = self.problem, self._stack, self._means
        model, common = problem.model, len(problem.shared.cost)
        duals = np.zeros(len(self.factors) + 1)
        duals[self._kept] = (
            self._unit * solution.duals[: len(self._kept)] * self.factors[self._kept]
        )
        block, shared = duals[self._entry_rows].sum(axis=0), problem.shared.form
        if margin_duals is not None:
            block[: model.width] = margin_duals
        links = solution.duals[len(self._kept) :][: len(means.columns)]
        own, spreads = problem.scaling.own_origin, np.zeros(len(links))
        if len(self.shares):
            values = self._own_values(solution, len(own) - 1)
            own, summands = np.append(np.median(values, axis=0), 0.0), values[:, means.summands]
            spreads = np.sqrt(self.shares @ (summands - self.shares @ summands) ** 2)
        return Knot(
            self.decision(solution),
            stack.origin[:common] + stack.size[:common] * solution.x[:common],
            own,
            -self._unit * links / stack.size[means.columns],
            spreads,
            by_constraint(model, by_entry(shared, duals[None, : len(shared.cones)]), block),
        )

    def _own_values(self, solution: Solution, count: int) -> Floats:
        stack = self._stack
        values = stack.origin + stack.size * solution.x[: len(stack.size)]
        return values.take(stack.starts[:, None] + np.arange(count), mode="clip")
