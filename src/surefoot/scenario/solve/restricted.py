"""The program on a few scenarios, with its tie-break."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.problem_data import Form, alike
from surefoot.scenario.data.source import distinct, evenly
from surefoot.scenario.gate.dual_bound import ConeDuals, EntryMultipliers
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.numerics.collapse import collapsed
from surefoot.scenario.numerics.cone_scaling import pulled_back
from surefoot.scenario.solve.assemble import Stack
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.cuts import Cuts
from surefoot.solvers import tolerances as solver
from surefoot.solvers.cones import NONNEGATIVE, interior, is_linear, largest_in_cone
from surefoot.solvers.optima.least_norm import least_norm
from surefoot.solvers.optima.lexicographic import challenge, lexicographic
from surefoot.solvers.optima.multipliers import provably_binding
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex
from surefoot.solvers.two_stage.benders import TwoStageProgram


@dataclass(frozen=True, eq=False)
class Aggregate:
    """A quadratic about `centre` that stands for the penalty of scenarios that are left out."""

    centre: Floats
    subgradient: Floats
    curvature: Floats | None = None


@dataclass(frozen=True, eq=False)
class RestrictedSolution:
    """A restricted problem's answer. An unbounded one may carry a far-away x.

    `needed` marks the scenarios with a multiplier, and `paying` those that pay for a violation.
    `working` says where those scenarios are in the table that they were chosen from. `holding`
    marks the solver's rows that stop the tie-break, if one was needed.
    """

    status: Status
    restricted: "RestrictedProblem"
    solution: Solution
    x: Floats = field(default_factory=lambda: np.zeros(0))
    needed: Bools = field(default_factory=lambda: np.zeros(0, bool))
    paying: Bools = field(default_factory=lambda: np.zeros(0, bool))
    working: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    holding: Bools = field(default_factory=lambda: np.zeros(0, bool))

    @property
    def optimal(self) -> bool:
        return self.status is Status.OPTIMAL

    @property
    def boundary(self) -> Floats:
        """The scenarios that have a multiplier, and are not violated."""
        return self.restricted.rows[self.needed & ~self.paying]

    @cached_property
    def tolerance(self) -> Tolerance:
        """For the search: it allows for the solver's error on the scenarios that it met."""
        problem, rows = self.restricted.problem, self.restricted.rows
        cheap = problem.integer or not problem.model.recourse.size
        tolerance = problem.tolerance(self.x, self.boundary, finest=not self.optimal)
        met = problem.margins(self.x, rows[~self.paying & (self.needed | cheap)])
        return tolerance.allowing(
            met[met[:, 0] < tol.HOPELESS] if problem.model.recourse.size else met
        )

    @property
    def objective(self) -> float:
        """In the solver's units, and without any constant."""
        return self.restricted.program.objective(self.solution.x)

    def beats(self, known: float | None) -> bool:
        """Whether it is clearly cheaper than an `objective`, and so another decision."""
        if known is None or self.restricted.shrunk or not self.optimal:
            return False
        return self.objective < known - solver.CLEARLY * (1 + abs(known))


class StalledError(SolverError):
    """A failure that other units may mend. `found` has the problem, and perhaps a point."""

    def __init__(self, message: str, found: RestrictedSolution) -> None:
        super().__init__(message)
        self.found = found


class RestrictedProblem:
    """Equal scenarios are merged. A `radius` boxes the decision in, by that many sizes.

    With `cuts`, it has only those rows of their scenarios. `warm` gives a simplex to go on with.
    """

    many_rows = 8  # With fewer in a scenario, choosing the scenarios has already chosen the rows.

    def __init__(
        self,
        problem: CompiledProblem,
        rows: Floats,
        aggregate: Aggregate | None = None,
        radius: float | None = None,
        cuts: Cuts | None = None,
        warm: Callable[[ConeProgram], Simplex | None] = lambda _: None,
    ) -> None:
        self.problem, scaling, size = problem, problem.scaling, problem.size
        self.rows, self.aggregate = rows, aggregate
        self._unit = 1.0  # Of the objective.
        self.shrunk = False  # Whether a huge penalty has changed the unit of the objective.
        self._given, self._warm, every = cuts, warm, np.arange(len(rows))
        first, self._group, self._counts = (every, every, cuts.counts) if cuts else distinct(rows)
        origin = scaling.origin
        if aggregate is not None and (aggregate.curvature is not None or not problem.polyhedral):
            origin = np.concatenate([aggregate.centre, origin[size:]])
        self._stack = stack = Stack(origin, scaling.size, problem.model)
        stack.add_shared(problem.shared.form)
        violation = "absent" if problem.rho is None else "stated"
        self._distinct, self.cuts = rows[first], cuts
        if problem.wide:
            self.cuts = cuts or Cuts.every(problem.pieces, self._distinct, self._counts)
            stack.add_cuts(self.cuts, scaling, violation)
        else:
            self._forms = problem.forms(self._distinct)
            stack.add_scenarios(self._forms, scaling, violation)
        for sign in (1.0, -1.0) if radius else ():
            stack.add_bounds(np.arange(size), sign, radius or 0.0)
        stack.add_bounds(stack.violations, -1.0, 0.0, np.arange(len(stack.violations)))
        matrix, limits, cones, self._owner = stack.finished()
        self._floors = slice(len(limits) - len(stack.violations), len(limits))
        if problem.backoff:
            limits[: self._floors.start] -= problem.backoff * interior(cones[: self._floors.start])
        self._zoom = 1.0 if problem.integer else radius or 1.0
        self.edge = (radius or np.inf) / self._zoom
        own_integers = (stack.starts[:, None] + problem.model.recourse.integer).ravel()
        integers = np.concatenate([problem.model.layout.integer, own_integers])
        integers = integers if problem.integer else integers[:0]
        cost, quadratic = self._objective(aggregate)
        self.program = ConeProgram(cost, matrix, limits / self._zoom, cones, quadratic, integers)
        if problem.integer and not problem.wide and self._has_lazy_rows():
            shape, first_row = self._forms[0].limits.shape, len(problem.shared.form.cones)
            lazy = first_row + np.arange(shape[0] * shape[1]).reshape(shape)
            self.program = replace(self.program, lazy=lazy)
        if problem.model.recourse.size:
            self.program = TwoStageProgram.of(self.program, stack.own_columns())

    def solve(
        self, to_beat: float | None = None, incumbent: Floats | None = None
    ) -> RestrictedSolution:
        """Any optimum, or perhaps just a point that is clearly better than `to_beat`.

        With the whole numbers of an `incumbent` that reaches it, any point that beats those.
        """
        checkpoint()
        with self._stalling():
            return self._solve(to_beat, incumbent)

    def _has_lazy_rows(self) -> bool:
        """Whether each scenario is many inequalities, which no column but its violation joins."""
        if len(self._forms) != 1 or (form := self._forms[0]).own > 1:
            return False
        return len(form.cones) >= self.many_rows and bool((form.cones["kind"] == NONNEGATIVE).all())

    def feasible(self) -> bool:
        with self._stalling():
            return self.program.feasible()

    @contextmanager
    def _stalling(self, reached: RestrictedSolution | None = None) -> Iterator[None]:
        try:
            yield
        except SolverError as error:
            nothing = RestrictedSolution(Status.TIME_LIMIT, self, Solution(Status.TIME_LIMIT))
            raise StalledError(str(error), reached or nothing) from error

    def _solve(self, to_beat: float | None, incumbent: Floats | None) -> RestrictedSolution:
        program, penalties = self.program, self.program.cost[self._stack.violations]
        if penalties.max(initial=0) > tol.STEEPEST_PENALTY:
            cost = program.cost.copy()
            cost[self._stack.violations] = penalties.clip(max=tol.STEEPEST_PENALTY)
            self.program = replace(program, cost=cost)
            found = self._searched(to_beat, incumbent)
            if found.optimal and not found.paying.any():
                return found
            shrink = max(float(penalties.max()) / tol.HIGHEST_PENALTY, 1.0)
            square = None if program.quadratic is None else program.quadratic / shrink
            self.program = replace(program, cost=program.cost / shrink, quadratic=square)
            self.shrunk, self._unit, to_beat = shrink > 1, self._unit * shrink, None
        return self._searched(to_beat, incumbent)

    def _searched(self, to_beat: float | None, incumbent: Floats | None) -> RestrictedSolution:
        if incumbent is None:
            return self._found(self.program.solve(to_beat, self._warm(self.program)))
        zero = -(self._stack.origin / self._stack.size)[self.program.integer]
        return self._found(challenge(self.program, incumbent, zero, to_beat))

    def boxed(self, radius: float) -> "RestrictedProblem":
        return RestrictedProblem(self.problem, self.rows, self.aggregate, radius, self._given)

    def unboxed(self, found: RestrictedSolution) -> Solution:
        """A solution in a box, in the rows and units of the program without it."""
        box = slice(self._floors.start - 2 * self.problem.size, self._floors.start)
        solution = found.solution
        return Solution(solution.status, self._zoom * solution.x, np.delete(solution.duals, box))

    def aim(self, aggregate: Aggregate) -> Floats | None:
        """Roughly the best decision with `aggregate` added to the cost, if the solver finds one."""
        program, size = self.program, self._stack.size[: len(aggregate.subgradient)]
        assert aggregate.curvature is not None
        home, cost = self._stack.origin[: len(size)], program.cost.copy()
        subgradient = aggregate.subgradient + aggregate.curvature @ (home - aggregate.centre)
        cost[: len(size)] += subgradient * size / self._unit
        if not np.isfinite(cost).all():
            return None
        square = sparse.csc_array(aggregate.curvature * np.outer(size, size / self._unit))
        square.resize(len(cost), len(cost))
        square = square if program.quadratic is None else square + program.quadratic
        point = replace(program, cost=cost, quadratic=square).rough_point()
        return None if point is None else self._decision(point[: len(size)])

    def compromise(self, firm: int) -> Floats | None:
        """A decision of least total violation that meets the first `firm` rows, if any does."""
        cost, violations = np.zeros(len(self.program.cost)), self._stack.violations
        cost[violations] = 1
        caps = sparse.eye_array(len(cost), format="csr")[violations[self._group[:firm]]]
        found = replace(self.program, cost=cost, quadratic=None).with_rows(caps, np.zeros(firm))
        if (solution := found.solve()).status is Status.INFEASIBLE:
            return None
        if solution.status is not Status.OPTIMAL:
            raise SolverError("The solver could not tell whether some scenarios conflict.")
        return self._decision(solution.x[: self.problem.size])

    def break_tie(self, found: RestrictedSolution) -> RestrictedSolution:
        """The one optimum that the tie-break picks: integers in turn, then least norm."""
        with self._stalling(found):
            return self._break_tie(found)

    def _break_tie(self, found: RestrictedSolution) -> RestrictedSolution:
        model, stack = self.problem.model, self._stack
        program, solution = self.program, found.solution
        size = stack.size[: model.size] * self._zoom
        zero = -stack.origin[: model.size] / size
        if len(program.integer):
            integers = model.layout.integer
            rest = np.setdiff1d(np.arange(model.size), integers)
            # With integer recourse variables the optima are not convex even once x's are fixed.
            order = np.concatenate([integers, rest]) if len(model.recourse.integer) else integers
            point = solution.x
            point = point if solution.settled else lexicographic(program, point, order, zero[order])
            solution = replace(solution, x=point)
            if len(order) == model.size:
                return self._found(solution)
            program, solution = _pinned(program, point)
        counts = model.norm_weights[: model.size]
        weights, rows = (
            (counts * size**2, None)
            if model.basis is None
            else model.basis.norm_terms(np.sqrt(counts), size)
        )
        point, holding = least_norm(program, solution, weights, zero, rows)
        height = len(self._owner)
        kept = Solution(solution.status, point, solution.duals[:height], solution.binding[:height])
        return found if point is found.solution.x else self._found(kept, holding[:height])

    def priced(self, found: RestrictedSolution) -> Bools:
        """Which of the `cuts` have a multiplier."""
        assert self.cuts is not None
        return found.solution.binding[len(self.problem.shared.form.cones) :][: len(self.cuts.piece)]

    def essential(self, found: RestrictedSolution) -> Bools:
        """Scenarios that the optimum provably needs. Others may be needed too."""
        firm = provably_binding(self.program, found.solution)
        firm[self._floors] = False
        return np.asarray(self._owners(firm) & (self._counts == 1))[self._group]

    def columns(self, found: RestrictedSolution) -> tuple[Floats, Floats]:
        """The shared columns, and a typical scenario's own, in the user's units."""
        stack, own = self._stack, len(self.problem.scaling.own_size)
        values = stack.origin + stack.size * self._zoom * found.solution.x
        blocks = values.take(stack.starts[:, None] + np.arange(own - 1), mode="clip")
        typical = np.sort(blocks, axis=0)[len(blocks) // 2]
        return values[: len(self.problem.shared.cost)], np.append(typical, 0.0)

    def binding_form(self, found: RestrictedSolution) -> tuple[Form, Bools]:
        """The blocks of some scenarios that have a multiplier, and the rows that bind in any."""
        chosen = np.unique(self._group[found.needed])
        chosen = chosen[evenly(len(chosen), 32)]
        if (cuts := self.cuts) is not None:
            binding = np.isin(self.problem.sample.pieces, cuts.piece[self.priced(found)])
            return self.problem.sampled_form(self._distinct[chosen]), binding
        form = self._forms[0]
        if len(self._forms) > 1:
            form = alike([self._forms[at] for at in chosen])
            return form, np.ones(len(form.cones), bool)
        rows = found.solution.binding[len(self.problem.shared.form.cones) :][: form.limits.size]
        binding = np.asarray(rows.reshape(form.limits.shape).any(axis=0))
        return replace(form, values=form.values[chosen], limits=form.limits[chosen]), binding

    def stated_duals(
        self, found: RestrictedSolution
    ) -> tuple[ConeDuals, list[ConeDuals], EntryMultipliers | None]:
        """The multipliers in the user's units: of the shared form, and of blocks or tangents."""
        problem, stack, program, point = self.problem, self._stack, self.program, found.solution.x
        solution = _pinned(program, point)[1] if len(program.integer) else found.solution
        cones, duals = program.cones, solution.duals[: len(program.cones)]
        slack = np.abs(program.limits - program.matrix @ point)
        idle = np.where(
            is_linear(cones),
            np.abs(duals) < solver.CONE_BINDING * slack,
            largest_in_cone(cones, duals) < solver.LINEAR_NEGLIGIBLE,
        )
        duals = self._unit * pulled_back(
            np.where(idle & ~solution.binding[: len(cones)], 0, duals), cones, stack.factors
        )
        values = stack.origin + stack.size * self._zoom * point
        if np.abs(solution.duals).max(initial=0) < solver.CONE_NEGLIGIBLE:  # Nothing binds.
            duals, values = (
                0 * duals,
                values * (np.abs(values) > solver.CONE_NEGLIGIBLE * stack.size),
            )
        form, compiled = problem.compiled.shared.form, problem.compiled
        row, column = len(form.cones), problem.size + form.own
        shared, parts = ConeDuals(form, duals[None, :row], values[None, problem.size : column]), []
        if (cuts := self.cuts) is not None:
            at = np.flatnonzero((weights := duals[row:][: len(cuts.piece)]) > 0)
            rows = cuts.rows[cuts.owner[at]]
            return shared, [], EntryMultipliers(rows, cuts.piece[at], weights[at])
        if problem.tangent_point is not None:
            weights = duals[row:][: len(self._distinct) * problem.model.width].reshape(
                -1, problem.model.width
            )
            at, entries = np.nonzero(weights > 0)
            return shared, [], EntryMultipliers(self._distinct[at], entries, weights[at, entries])
        for form in compiled.blocks.forms(self._distinct):
            count, width = len(form.limits), form.own - (problem.rho is None)
            own = np.zeros((count, form.own))
            own[:, : form.own - 1] = values[column : (column := column + count * width)].reshape(
                count, width
            )[:, : form.own - 1]
            parts.append(
                ConeDuals(
                    form, duals[row : (row := row + form.limits.size)].reshape(count, -1), own
                )
            )
        return shared, parts, None

    def load(self, found: RestrictedSolution) -> float:
        """About how many scenarios are violated: all their multipliers, in units of rho."""
        past = found.solution.x[self._stack.violations] > solver.CLEARLY
        if self.problem.integer:
            return float(found.paying.sum())
        return float(np.maximum(self._copies(found.solution), past * self._counts).sum())

    def _objective(self, aggregate: Aggregate | None) -> tuple[Floats, sparse.csr_array | None]:
        problem, stack, shared = self.problem, self._stack, self.problem.shared
        common, total = len(shared.cost), len(stack.size)
        cost, pieces = np.zeros(total), []
        cost[:common] = shared.cost
        terms = np.abs(cost * stack.size)
        if shared.quadratic is not None:
            cost[:common] += shared.quadratic @ stack.origin[:common]
            square = shared.quadratic.tocoo()
            pieces.append((square.data, square.row, square.col))
            terms[:common] += square.diagonal() * stack.size[:common] ** 2 * self._zoom
        terms = terms[terms > 0]
        unit = (
            max(np.exp2(np.log2(terms).mean()), terms.max() / tol.HIGHEST_COST)
            if len(terms)
            else 0.0
        )
        if problem.rho is not None:
            cost[stack.violations] = problem.rho * self._counts
            single = problem.rho * problem.scaling.own_size[-1]
            unit = min(unit, single) if aggregate is not None and unit else unit or single
        if aggregate is not None:
            cost[: problem.size] += aggregate.subgradient
            if aggregate.curvature is not None and aggregate.curvature.any():
                row, column = np.nonzero(aggregate.curvature)
                pieces.append((aggregate.curvature[row, column], row, column))
        self._unit = unit = unit or 1.0
        quadratic = None
        if pieces:
            values, row, column = map(np.concatenate, zip(*pieces, strict=True))
            values = values * stack.size[row] * stack.size[column] * (self._zoom / unit)
            quadratic = sparse.csr_array((values, (row, column)), (total, total))
        return cost * stack.size / unit, quadratic

    def _found(self, solution: Solution, holding: Bools | None = None) -> RestrictedSolution:
        if solution.status is not Status.OPTIMAL:
            return RestrictedSolution(solution.status, self, solution)
        problem, stack, size = self.problem, self._stack, self.problem.size
        x = self._decision(solution.x[:size])
        binding = solution.binding & (np.abs(solution.duals) > solver.LINEAR_NEGLIGIBLE)
        binding[self._floors] = False
        copies = 1.0 * self._owners(binding)
        paying = np.zeros(len(copies), bool)
        if problem.rho is not None:
            copies *= np.ceil(self._copies(solution) - solver.CLEARLY).clip(1)
            paying = solution.x[stack.violations] > (
                tol.LINEAR_PAYING if self.program.polyhedral else tol.CURVED_PAYING
            )
            paying &= self._copies(solution) > self._counts * (1 - tol.FULL_PENALTY)
        if holding is not None:
            copies += self._owners(holding)
        needed = _rank_in_group(self._group) < copies[self._group]
        found = RestrictedSolution(solution.status, self, solution, x, needed, paying[self._group])
        return found if holding is None else replace(found, holding=holding)

    def _decision(self, point: Floats) -> Floats:
        """In the user's units, without the error that an interior-point solver leaves on zeros."""
        problem, program = self.problem, self.program
        size, integers = self._stack.size[: len(point)], problem.model.layout.integer
        x = self._stack.origin[: len(point)] + point * self._zoom * size
        scaling, negligible = problem.scaling, solver.CONE_AIM
        if not program.polyhedral:
            # In units that a large offset has inflated, a small number may be more than that error.
            if scaling.is_plain or scaling.origin.any() or not problem.provisional:
                x = collapsed(problem.typical_form, x, size, problem.model.size)
            negligible = (
                solver.CONE_NEGLIGIBLE
                if (np.abs(x) < solver.CONE_NEGLIGIBLE * size).all()
                else solver.LINEAR_NEGLIGIBLE
            )
        x[np.abs(x) < negligible * size] = 0
        x = x.clip(problem.shared.lower, problem.shared.upper)
        if problem.integer:
            x[integers] = x[integers].round()
        return problem.model.tightened(x + 0.0)

    def _copies(self, solution: Solution) -> Floats:
        """How many copies of each scenario its multiplier uses up."""
        penalties = self.program.cost[self._stack.violations]
        return np.asarray(self._counts * (1 - solution.duals[self._floors] / penalties).clip(0, 1))

    def _owners(self, rows: Bools) -> Bools:
        return np.bincount(self._owner[rows] + 1, minlength=len(self._counts) + 1)[1:] > 0


def _rank_in_group(group: Ints) -> Ints:
    rank, counts = np.empty(len(group), np.int64), np.bincount(group)
    rank[np.argsort(group, kind="stable")] = np.arange(len(group))
    return rank - (np.cumsum(counts) - counts)[group]


def _pinned(program: ConeProgram, point: Floats) -> tuple[ConeProgram, Solution]:
    """The linear program that is left with the integer columns as at `point`, and its optimum."""
    pinned = program.pinned(point[program.integer])
    if (solution := pinned.solve()).status is not Status.OPTIMAL:
        raise SolverError("The integer solver's answer does not stand up to checking.")
    return pinned, solution
