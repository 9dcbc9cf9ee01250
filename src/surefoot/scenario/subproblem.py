"""The program on a few scenarios, with its tie-break."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint
from surefoot.scenario.gauge import Gauge
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import distinct
from surefoot.scenario.stack import Stack
from surefoot.solvers.least_norm import least_norm
from surefoot.solvers.lexicographic import lexicographic
from surefoot.solvers.multipliers import firmly_priced
from surefoot.solvers.outcome import Status
from surefoot.solvers.program import ConeProgram, Simplex, Solution

_STEEPEST_PRICE = 1e4  # In the solver's units. Higher prices are tried only if this one is paid.


@dataclass(frozen=True, eq=False)
class Fold:
    """A quadratic about `centre` that stands for the penalty of scenarios that are left out."""

    centre: Floats
    slope: Floats
    curvature: Floats | None = None


@dataclass(frozen=True, eq=False)
class Found:
    """A subproblem's answer. An unbounded one may carry a far-away x.

    `needed` marks the scenarios with a multiplier, and `paying` those that pay for a violation.
    """

    status: Status
    subproblem: "Subproblem"
    solution: Solution
    x: Floats = field(default_factory=lambda: np.zeros(0))
    needed: Bools = field(default_factory=lambda: np.zeros(0, bool))
    paying: Bools = field(default_factory=lambda: np.zeros(0, bool))

    @property
    def optimal(self) -> bool:
        return self.status is Status.OPTIMAL

    @cached_property
    def gauge(self) -> Gauge:
        setting, rows = self.subproblem.setting, self.subproblem.rows
        cheap = setting.integer or not setting.model.recourse.size
        return setting.gauge(self.x, rows[~self.paying & (self.needed | cheap)])

    @property
    def balanced(self) -> bool:
        return self.subproblem.program.is_balanced(self.solution)

    @property
    def objective(self) -> float:
        """In the solver's units, and without any constant."""
        return self.subproblem.program.objective(self.solution.x)


class Subproblem:
    """Equal scenarios are merged. With a `radius`, the decision stays that many sizes from home."""

    def __init__(
        self, setting: Setting, rows: Floats, fold: Fold | None = None, radius: float | None = None
    ) -> None:
        self.setting, scaling, size = setting, setting.scaling, setting.size
        self.rows = rows
        self.shrunk = False  # Whether a huge price has changed the unit of the objective.
        first, self._group, self._counts = distinct(rows)
        origin = scaling.origin
        if fold is not None and (fold.curvature is not None or not setting.polyhedral):
            origin = np.concatenate([fold.centre, origin[size:]])
        self._stack = stack = Stack(origin, scaling.size, size)
        stack.add_shared(setting.shared.form)
        violation = "absent" if setting.price is None else "stated"
        stack.add_scenarios(setting.blocks.forms(rows[first]), scaling, violation)
        for sign in (1.0, -1.0) if radius else ():
            stack.add_bounds(np.arange(size), sign, radius or 0.0)
        stack.add_bounds(stack.violations, -1.0, 0.0, np.arange(len(stack.violations)))
        matrix, limits, cones, self._owner = stack.finished()
        self._floors = slice(len(limits) - len(stack.violations), len(limits))
        self._zoom = 1.0 if setting.integer else radius or 1.0
        self.edge = (radius or np.inf) / self._zoom
        own_whole = (stack.starts[:, None] + setting.model.recourse.integer).ravel()
        whole = np.concatenate([setting.model.layout.integer, own_whole])
        cost, quadratic = self._objective(fold)
        self.program = ConeProgram(cost, matrix, limits / self._zoom, cones, quadratic, whole)

    def solve(self, to_beat: float | None = None) -> Found:
        """Any optimum, or perhaps just a point that is clearly better than `to_beat`."""
        checkpoint()
        program, prices = self.program, self.program.cost[self._stack.violations]
        if prices.max(initial=0) > _STEEPEST_PRICE:
            cost = program.cost.copy()
            cost[self._stack.violations] = prices.clip(max=_STEEPEST_PRICE)
            self.program = replace(program, cost=cost)
            found = self._found(self.program.solve(to_beat=to_beat))
            if found.optimal and not found.paying.any():
                return found
            shrink = max(float(prices.max()) / 1e6, 1.0)
            square = None if program.quadratic is None else program.quadratic / shrink
            self.program = replace(program, cost=program.cost / shrink, quadratic=square)
            self.shrunk, to_beat = shrink > 1, None
        return self._found(self.program.solve(to_beat=to_beat))

    def aim(self, fold: Fold) -> Floats | None:
        """Roughly the best decision with `fold` added to the cost, if the solver finds one."""
        program, size = self.program, self._stack.size[: len(fold.slope)]
        assert fold.curvature is not None
        home, cost = self._stack.origin[: len(size)], program.cost.copy()
        slope = fold.slope + fold.curvature @ (home - fold.centre)
        cost[: len(size)] += slope * size / self._unit
        if not np.isfinite(cost).all():
            return None
        square = sparse.csc_array(fold.curvature * np.outer(size, size / self._unit))
        square.resize(len(cost), len(cost))
        square = square if program.quadratic is None else square + program.quadratic
        try:
            found = replace(program, cost=cost, quadratic=square).solve(rough=True)
        except SolverError:
            return None
        return self._decision(found.x[: len(size)], False) if len(found.x) else None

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
        return self._decision(solution.x[: self.setting.size], False)

    def break_tie(self, found: Found) -> Found:
        """The one optimum that the tie-break picks: whole numbers in turn, then least norm."""
        model, stack = self.setting.model, self._stack
        program, solution = self.program, found.solution
        size = stack.size[: model.size] * self._zoom
        zero = -stack.origin[: model.size] / size
        if len(program.integer):
            whole = model.layout.integer
            rest = np.setdiff1d(np.arange(model.size), whole)
            # With whole recourse variables the optima are not convex even once x's are fixed.
            order = np.concatenate([whole, rest]) if len(model.recourse.integer) else whole
            point = lexicographic(program, solution.x, order, zero[order])
            solution = replace(solution, x=point)
            if len(order) == model.size:
                return self._found(solution)
            program = _pinned(program, whole, point[whole])
            if (solution := Simplex(program).solve()).status is not Status.OPTIMAL:
                return self._found(replace(found.solution, x=point))
        weights = model.norm_weights[: model.size] * size**2
        point, holding = least_norm(program, solution, weights, zero)
        height = len(self._owner)
        kept = Solution(solution.status, point, solution.duals[:height], solution.binding[:height])
        return found if point is found.solution.x else self._found(kept, holding[:height])

    def essential(self, found: Found) -> Bools:
        """Scenarios that the optimum provably needs. Others may be needed too."""
        firm = firmly_priced(self.program, found.solution)
        firm[self._floors] = False
        return np.asarray(self._owners(firm) & (self._counts == 1))[self._group]

    def columns(self, found: Found) -> tuple[Floats, Floats]:
        """The shared columns, and a typical scenario's own, in the user's units."""
        stack, own = self._stack, len(self.setting.scaling.own_size)
        values = stack.origin + stack.size * self._zoom * found.solution.x
        blocks = values.take(stack.starts[:, None] + np.arange(own - 1), mode="clip")
        typical = np.sort(blocks, axis=0)[len(blocks) // 2]
        return values[: len(self.setting.shared.cost)], np.append(typical, 0.0)

    def load(self, found: Found) -> float:
        """About how many scenarios are violated: all their multipliers, in prices of one."""
        past = found.solution.x[self._stack.violations] > 1e-6
        if self.setting.integer:
            return float(found.paying.sum())
        return float(np.maximum(self._copies(found.solution), past * self._counts).sum())

    def _objective(self, fold: Fold | None) -> tuple[Floats, sparse.csr_array | None]:
        setting, stack, shared = self.setting, self._stack, self.setting.shared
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
        unit = max(np.exp2(np.log2(terms).mean()), terms.max() / 1e4) if len(terms) else 0.0
        if setting.price is not None:
            cost[stack.violations] = setting.price * self._counts
            single = setting.price * setting.scaling.own_size[-1]
            unit = min(unit, single) if fold is not None and unit else unit or single
        if fold is not None:
            cost[: setting.size] += fold.slope
            if fold.curvature is not None and fold.curvature.any():
                row, column = np.nonzero(fold.curvature)
                pieces.append((fold.curvature[row, column], row, column))
        self._unit = unit = unit or 1.0
        quadratic = None
        if pieces:
            values, row, column = map(np.concatenate, zip(*pieces, strict=True))
            values = values * stack.size[row] * stack.size[column] * (self._zoom / unit)
            quadratic = sparse.csr_array((values, (row, column)), (total, total))
        return cost * stack.size / unit, quadratic

    def _found(self, solution: Solution, holding: Bools | None = None) -> Found:
        if solution.status is not Status.OPTIMAL:
            return Found(solution.status, self, solution)
        setting, stack, size = self.setting, self._stack, self.setting.size
        x = self._decision(solution.x[:size], holding is not None)
        binding = solution.binding & (np.abs(solution.duals) > 1e-9)
        binding[self._floors] = False
        copies = 1.0 * self._owners(binding)
        paying = np.zeros(len(copies), bool)
        if setting.price is not None:
            copies *= np.ceil(self._copies(solution) - 1e-6).clip(1)
            paying = solution.x[stack.violations] > (1e-11 if self.program.polyhedral else 1e-8)
            paying &= self._copies(solution) > self._counts * (1 - 1e-4)
        if holding is not None:
            copies += self._owners(holding)
        needed = _rank_in_group(self._group, self._counts) < copies[self._group]
        return Found(solution.status, self, solution, x, needed, paying[self._group])

    def _decision(self, point: Floats, moved: bool) -> Floats:
        """In the user's units, without the dust that an interior-point solver leaves on zeros."""
        setting, program = self.setting, self.program
        size, whole = self._stack.size[: len(point)], setting.model.layout.integer
        x = self._stack.origin[: len(point)] + point * self._zoom * size
        steps = np.abs(x) / size
        if not program.polyhedral:
            x[steps < (1e-7 if steps.max() < 1e-7 else 1e-9)] = 0
        elif moved or program.quadratic is not None or steps.max() < 1e-13:
            x[steps < 1e-13] = 0
        x = x.clip(setting.shared.lower, setting.shared.upper)
        x[whole] = x[whole].round()
        return setting.model.tightened(x + 0.0)

    def _copies(self, solution: Solution) -> Floats:
        """How many copies of each scenario its multiplier uses up."""
        prices = self.program.cost[self._stack.violations]
        return np.asarray(self._counts * (1 - solution.duals[self._floors] / prices).clip(0, 1))

    def _owners(self, rows: Bools) -> Bools:
        return np.bincount(self._owner[rows] + 1, minlength=len(self._counts) + 1)[1:] > 0


def _rank_in_group(group: Ints, counts: Ints) -> Ints:
    rank = np.empty(len(group), np.int64)
    rank[np.argsort(group, kind="stable")] = np.arange(len(group))
    return rank - (np.cumsum(counts) - counts)[group]


def _pinned(program: ConeProgram, columns: Ints, values: Floats) -> ConeProgram:
    """The continuous program that is left once whole columns have their values."""
    rows = sparse.eye_array(len(program.cost), format="csr")[columns]
    relaxed = replace(program, integer=np.zeros(0, np.int64))
    return relaxed.with_rows(sparse.vstack([rows, -rows]), np.concatenate([values, -values]))
