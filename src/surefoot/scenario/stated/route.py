"""Split the scenarios, design on one part, walk on the other, and share beta between designs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from surefoot.bounds.holdout import LEAST_DESIGN, allowed_failures, design_size
from surefoot.core.errors import SolverError
from surefoot.core.work import stage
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
from surefoot.scenario.stated.designs.base import Brief, Design, cells, held_rows
from surefoot.scenario.stated.designs.formulation import Knot, Means, with_means
from surefoot.scenario.stated.designs.gaussian import GaussianDesign
from surefoot.scenario.stated.designs.optimiser import Optimiser
from surefoot.scenario.stated.designs.sampled import PlainDesign, SampledDesign
from surefoot.scenario.stated.path import Path
from surefoot.scenario.stated.refusal import refusal, too_few
from surefoot.scenario.stated.request import Request
from surefoot.scenario.stated.trials import Tester
from surefoot.scenario.stated.walk import Walk
from surefoot.solvers.named import takes_norms

Kind = Callable[[Brief, Optimiser], Design]

_ALL_ROWS_SHARE = 0.05  # Of beta.
_MOST_CELLS, _LEAST_DRAWN = 4_000_000, 1_000  # Of all the design rows; and in rows.
_PLAIN_FACTOR = 4  # A design with one solve can hold more rows than one with a path.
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
        drawn = min(max(_MOST_CELLS // cells(model), _LEAST_DRAWN), scenarios.count)
        # By place, whatever the rows hold. A larger design takes more of the same order.
        self._order = np.random.default_rng(request.seed).choice(scenarios.count, drawn, False)
        self._walks: list[Walk] = []
        self._failures: list[SolverError] = []

    @stage("Solving with held-out scenarios")
    def decision(self) -> Decision:
        risk = self._request.strictest
        if not (found := self._plain() if risk is None else self._stated(risk)):
            raise refusal(self._model, self._scenarios, self._request, self._walks, self._failures)
        sign = -1 if self._model.maximises else 1
        return min(found, key=lambda each: sign * each.cost)

    def _plain(self) -> list[Decision]:
        if (count := self._scenarios.count) < 2 * LEAST_DESIGN:
            raise too_few(count, None, self._request.beta)
        size = min(count // 2, _PLAIN_FACTOR * max(self._held, self._model.size))
        return self._walked(PlainDesign, self._split(size), 1.0)

    def _stated(self, risk: float) -> list[Decision]:
        """The normal fit alone, if the design rows bear it out; else each route has its share."""
        model, count, request = self._model, self._scenarios.count, self._request
        # Fitted to simulations of joint stocks and of loss limits, in 5 to 100 variables.
        fitting = 1.4 * model.width**0.5 + 1.6 * multiplied_by_data(model.margins) ** 0.6
        sampling = fitting + 4 + 2 * model.size
        large = self._size(risk, sampling, len(self._order))
        roomy = allowed_failures(count - large, risk, request.beta / 3) >= 0
        reserved = _ALL_ROWS_SHARE * (roomy and all_rows.suits(model, request, count))
        share, kinds = 1 - reserved, list[Kind]()
        if moments := self._takes_moments():
            split = self._split(min(self._size(risk, fitting, len(self._order)), large))
            if made := self._calibrated(GaussianDesign, split, share):
                design, knot = made
                if not roomy or (isinstance(design, GaussianDesign) and design.fits(knot)):
                    return self._walk(design, split, share) or self._on_all_rows(reserved)
                kinds.append(partial(GaussianDesign, skewed=True))
        else:
            large = self._size(risk, sampling, max(self._held, 2 * model.size))
        if not moments or self._held >= min(2 * model.size, large):
            kinds.append(self._sampled)
        split = self._split(large)
        found = [each for kind in kinds for each in self._walked(kind, split, share / len(kinds))]
        return found + self._on_all_rows(reserved)

    def _size(self, risk: float, difficulty: float, most: int) -> int:
        count, beta = self._scenarios.count, self._request.beta
        size = design_size(count, risk, (1 - _ALL_ROWS_SHARE) * beta, difficulty, most)
        if not (size := size or design_size(count, risk, beta, difficulty)):
            raise too_few(count, risk, beta)
        if self._means.averages or len(self._request.groups) > 1:
            wanted = min(int(_MEANS_SHARE * count), most)
            if allowed_failures(count - wanted, risk, beta) > 0:
                return max(size, wanted)
        return size

    @cached_property
    def _probe(self) -> CompiledProblem:
        """Compiled on rows that every design has."""
        return self._split(LEAST_DESIGN).problem

    @property
    def _held(self) -> int:
        return held_rows(self._probe)

    def _takes_moments(self) -> bool:
        model, solver = self._model, self._request.effort.solver
        if model.local or not all(each.is_affine() for each in model.margins):
            return False
        if not (self._probe.compiled.blocks.quick and model.checks.differentiable):
            return False
        integer = bool(len(model.integers))
        return not multiplied_by_data(model.margins) or (
            takes_norms(solver, integer) if solver else not integer
        )

    def _split(self, size: int) -> _Split:
        numbers = np.sort(self._order[:size])
        pool = Pool(numbers, self._scenarios.rows(numbers))
        looked = replace(self._looked, sample=pool, rare=pool.rows[:0])
        named = self._request.effort.solver is not None
        problem = CompiledProblem.compile(self._full, looked, None, any_solver=named, whole=True)
        if not problem.scaling.is_plain:
            problem = problem.centred() or problem
        return _Split(pool, _with_mean_sizes(problem, self._means))

    def _sampled(self, brief: Brief, optimiser: Optimiser) -> Design:
        some = brief.rows[evenly(len(brief.rows), max(self._held, 2 * self._model.size))]
        return SampledDesign(replace(brief, rows=some), optimiser, bool(self._model.local))

    def _calibrated(self, kind: Kind, split: _Split, share: float) -> tuple[Design, Knot] | None:
        """A design in the units that suit it, and a rough knot."""
        request, rows = self._request, split.designed.rows
        trials, beta = self._scenarios.count - len(rows), share * request.beta
        allowed = [allowed_failures(trials, g.risk, beta) if g.risk else 0 for g in request.groups]
        brief = Brief(split.problem, self._means, request, rows, trials, allowed)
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
                again = kind(replace(brief, problem=problem), design.optimiser)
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


def _with_mean_sizes(problem: CompiledProblem, means: Means) -> CompiledProblem:
    """A mean has the unit of what it averages, which no row of the conic form says."""
    scaling, size = problem.scaling, problem.scaling.size.copy()
    size[means.columns] = scaling.own_size[means.summands]
    return replace(problem, scaling=replace(scaling, size=size))


def _recentred(problem: CompiledProblem, knot: Knot, means: Means) -> CompiledProblem | None:
    """Units about the knot, if the first ones were a guess or it lies far out in them."""
    trusted = problem.scaling.is_plain or problem.scaling.origin.any()
    if problem.integer or (trusted and problem.steps(knot.x).max() <= tol.FAR_STEPS):
        return None
    form = problem.typical_form
    units = Variation(form, np.append(knot.x, np.resize(knot.own, form.own)), problem.size).units
    origin, sizes = np.append(knot.common, knot.own), problem.scaling
    origin[np.abs(origin) < tol.CURVED_ACCURACY * np.append(sizes.size, sizes.own_size)] = 0
    scaling = fit_scaling(problem.shared, form, problem.integers, False, origin, units)
    return _with_mean_sizes(replace(problem, scaling=scaling), means)
