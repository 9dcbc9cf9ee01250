"""Split the scenarios, design on one part, walk on the other, and share beta between designs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from surefoot.bounds.holdout import LEAST_DESIGN, allowed_failures, design_rows, design_size
from surefoot.core.arrays import Ints
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.rewrite import multiplied_by_data
from surefoot.scenario.data.first_pass import FirstPass, first_pass
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios, evenly
from surefoot.scenario.driver.loop import LOG
from surefoot.scenario.gate.variation import Variation
from surefoot.scenario.numerics.equilibrate import fit_scaling
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.stated import all_rows
from surefoot.scenario.stated.certify import certified
from surefoot.scenario.stated.design import Brief, Design, cells
from surefoot.scenario.stated.formulation import Knot, Means, with_means
from surefoot.scenario.stated.gaussian import GaussianDesign
from surefoot.scenario.stated.optimiser import Optimiser
from surefoot.scenario.stated.path import Path
from surefoot.scenario.stated.refusal import refusal, too_few
from surefoot.scenario.stated.request import Request
from surefoot.scenario.stated.sampled import PlainDesign, SampledDesign
from surefoot.scenario.stated.trials import Tester
from surefoot.scenario.stated.walk import Walk
from surefoot.solvers.named import takes_norms

Kind = Callable[[Brief, Optimiser], Design]

_ALL_ROWS_SHARE = 0.05  # Of beta.
_MOST_CELLS, _MOST_INTEGER_CELLS = 100_000, 30_000  # Of a design that holds its scenarios.
_MOST_MOMENT_CELLS = 2_000_000
_FEWEST_HELD = 64  # A design may hold this many scenarios, however large each is.
_MEANS_SHARE = 0.3  # Of the rows, to design on where noise there costs to first order.


@dataclass(frozen=True, eq=False)
class _Split:
    """The compiled program for some design rows."""

    designed: Pool
    problem: CompiledProblem


class Route:
    """One solve. Shares of beta depend on the program, on N and on design rows alone."""

    def __init__(self, model: Model, scenarios: Scenarios, request: Request) -> None:
        self._model, self._scenarios, self._request = model, scenarios, request
        self._full = with_means(model)
        self._looked: FirstPass = first_pass(self._full, scenarios)
        self._means = Means(self._full)
        limit = request.effort.time_limit
        self._deadline = None if limit is None else time.monotonic() + limit
        self._walks: list[Walk] = []
        self._failures: list[SolverError] = []

    def decision(self) -> Decision:
        found = self._plain() if self._request.strictest is None else self._stated()
        if not found:
            raise refusal(self._model, self._scenarios, self._request, self._walks, self._failures)
        sign = -1 if self._model.maximises else 1
        return min(found, key=lambda each: sign * each.cost)

    def _plain(self) -> list[Decision]:
        if (count := self._scenarios.count) < 2 * LEAST_DESIGN:
            raise too_few(count, None, self._request.beta)
        split = self._split(design_rows(count, min(count // 2, self._most_held()), self._seed))
        return self._walked(PlainDesign, split, 1.0)

    def _stated(self) -> list[Decision]:
        """The normal fit alone, if the design rows bear it out; else each route has its share."""
        count, request, risk = self._scenarios.count, self._request, self._request.strictest
        assert risk is not None
        sizes = [self._size(risk, held) for held in (False, True)]
        large = design_rows(count, max(sizes), self._seed)
        roomy = allowed_failures(count - len(large), risk, request.beta / 3) >= 0
        reserved = _ALL_ROWS_SHARE * (roomy and all_rows.suits(self._model, request, count))
        share, kinds = 1 - reserved, []
        if self._takes_moments():
            split = self._split(large[design_rows(len(large), sizes[0], self._seed)])
            if design := self._calibrated(GaussianDesign, split, share):
                assert isinstance(design[0], GaussianDesign)
                if design[0].fits(design[1]) or not roomy:
                    return self._walk(design[0], split, share) or self._on_all_rows(reserved)
            kinds = [_skewed] if design else []
        split = self._split(large)
        if not kinds or self._most_held() >= min(2 * self._model.size, len(large)):
            kinds = [*kinds, self._sampled]
        found = [each for kind in kinds for each in self._walked(kind, split, share / len(kinds))]
        return found + self._on_all_rows(reserved)

    @property
    def _seed(self) -> int:
        return self._request.seed

    def _size(self, risk: float, held: bool) -> int:
        """How many rows to design on, for a design that has `held` them or takes their moments."""
        model, count, beta = self._model, self._scenarios.count, self._request.beta
        moments = self._takes_moments() and not held
        most = _MOST_MOMENT_CELLS // cells(model) if self._takes_moments() else self._most_held()
        # Fitted to simulations of joint stocks and of loss limits, in 5 to 100 variables.
        difficulty = 1.4 * model.width**0.5 + 1.6 * multiplied_by_data(model.margins) ** 0.6
        difficulty = difficulty if moments else difficulty + 4 + 2 * model.size
        size = design_size(count, risk, (1 - _ALL_ROWS_SHARE) * beta, difficulty, max(most, 64))
        if not (size := size or design_size(count, risk, beta, difficulty)):
            raise too_few(count, risk, beta)
        if self._means.averages or len(self._request.groups) > 1:
            wanted = min(int(_MEANS_SHARE * count), most)
            if allowed_failures(count - wanted, risk, beta) > 0:
                return max(size, wanted)
        return size

    def _most_held(self) -> int:
        most = _MOST_INTEGER_CELLS if len(self._full.integers) else _MOST_CELLS
        return max(most // cells(self._full), _FEWEST_HELD)

    def _takes_moments(self) -> bool:
        model, solver = self._model, self._request.effort.solver
        if model.local or not all(each.is_affine() for each in model.margins):
            return False
        integer = bool(len(model.integers))
        return not multiplied_by_data(model.margins) or (
            takes_norms(solver, integer) if solver else not integer
        )

    def _split(self, numbers: Ints) -> _Split:
        pool = Pool(numbers, self._scenarios.rows(numbers))
        looked = replace(self._looked, sample=pool, rare=pool.rows[:0])
        named = self._request.effort.solver is not None
        problem = CompiledProblem.compile(self._full, looked, None, any_solver=named)
        return _Split(pool, _with_mean_sizes(problem, self._means))

    def _sampled(self, brief: Brief, optimiser: Optimiser) -> Design:
        some = brief.rows[evenly(len(brief.rows), self._most_held())]
        return SampledDesign(replace(brief, rows=some), optimiser, bool(self._model.local))

    def _calibrated(self, kind: Kind, split: _Split, share: float) -> tuple[Design, Knot] | None:
        """A design in the units that suit it, and a rough knot."""
        request, rows = self._request, split.designed.rows
        trials, beta = self._scenarios.count - len(rows), share * request.beta
        allowed = [allowed_failures(trials, g.risk, beta) if g.risk else 0 for g in request.groups]
        brief = Brief(split.problem, self._means, request, rows, trials, allowed)
        if kind in (GaussianDesign, _skewed) and not split.problem.compiled.blocks.quick:
            return None
        adjustable = len(self._model.layout.integer) + len(self._means.columns) < self._model.size
        try:
            design = kind(brief, Optimiser(request.effort, adjustable, self._deadline))
            knot = design.calibrate()
        except SolverError as failure:
            LOG.info("A design was set aside: %s", failure)
            self._failures.append(failure)
            return None
        if problem := _recentred(split.problem, knot, self._means):
            with suppress(SolverError):
                optimiser = Optimiser(request.effort, adjustable, self._deadline)
                again = kind(replace(brief, problem=problem), optimiser)
                return again, again.calibrate()
        return design, knot

    def _walked(self, kind: Kind, split: _Split, share: float) -> list[Decision]:
        design = self._calibrated(kind, split, share)
        return self._walk(design[0], split, share) if design else []

    def _walk(self, design: Design, split: _Split, share: float) -> list[Decision]:
        model, problem = self._full if self._model.local else self._model, design.brief.problem
        groups, numbers = self._request.groups, split.designed.numbers
        tester = Tester(model, problem, self._means, groups, self._scenarios, numbers)
        self._walks.append(walk := Walk(Path(design, tester), tester))
        knot = walk.run()
        return [certified(knot, walk, tester, split.designed, self._looked, share)] if knot else []

    def _on_all_rows(self, share: float) -> list[Decision]:
        return (
            all_rows.decisions(self._model, self._scenarios, self._request, share) if share else []
        )


def _skewed(brief: Brief, optimiser: Optimiser) -> Design:
    return GaussianDesign(brief, optimiser, skewed=True)


def _with_mean_sizes(problem: CompiledProblem, means: Means) -> CompiledProblem:
    """A mean has the unit of what it averages, which no row of the conic form says."""
    scaling, size = problem.scaling, problem.scaling.size.copy()
    size[means.columns] = scaling.own_size[means.summands]
    return replace(problem, scaling=replace(scaling, size=size))


def _recentred(problem: CompiledProblem, knot: Knot, means: Means) -> CompiledProblem | None:
    """Units about the knot, if the first ones were a guess or it lies far out in them."""
    near = problem.scaling.is_plain and problem.steps(knot.x).max() <= tol.FAR_STEPS
    if near or problem.integer:
        return None
    form = problem.typical_form
    units = Variation(form, np.append(knot.x, np.resize(knot.own, form.own)), problem.size).units
    origin, sizes = np.append(knot.common, knot.own), problem.scaling
    origin[np.abs(origin) < tol.CURVED_ACCURACY * np.append(sizes.size, sizes.own_size)] = 0
    scaling = fit_scaling(problem.shared, form, problem.integers, False, origin, units)
    return _with_mean_sizes(replace(problem, scaling=scaling), means)
