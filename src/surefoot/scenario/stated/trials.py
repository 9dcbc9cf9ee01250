"""Try a knot on scenarios: which of them fail it, and what its means come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.averages import Average, averages_in
from surefoot.scenario.canon.model import NO_DATA, Model
from surefoot.scenario.canon.rewrite import with_constants
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.gate.checker import SecondStage, ViolationChecker
from surefoot.scenario.gate.variation import Variation
from surefoot.scenario.gate.verify import RejectedError, check_certain
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.stated import estimates
from surefoot.scenario.stated.designs.formulation import Knot, Means
from surefoot.scenario.stated.estimates import Outcomes, held_out
from surefoot.scenario.stated.failures import Failures, union
from surefoot.scenario.stated.operation import Operation, serving
from surefoot.scenario.stated.request import Group

Tests = list[tuple[ViolationChecker, Bools]]


@dataclass(frozen=True, eq=False)
class Estimate:
    """The decision `x` with its means as held-out scenarios show them, to within `x_errors`.

    `values` and their standard `errors` are those of the cost, and then of each entry of each limit
    on a mean. `undefined` scenarios have no recourse at all, and are left out.
    """

    x: Floats
    x_errors: Floats
    values: Floats
    errors: Floats
    undefined: int

    @property
    def within_limits(self) -> bool:
        return bool((self.values + tol.LIMIT_ERRORS * self.errors <= 0)[1:].all())


class Tester:
    """`model` is the one to judge by, in the user's variables. The `designed` rows test nothing."""

    def __init__(
        self,
        model: Model,
        problem: CompiledProblem,
        means: Means,
        groups: list[Group],
        scenarios: Scenarios,
        designed: Ints,
    ) -> None:
        self.model, self.problem, self.means, self.groups = model, problem, means, groups
        self.scenarios, self.designed = scenarios, designed
        self._last: tuple[Knot, ViolationChecker] | None = None
        # Arrays are treated as files are, so that both give the same decision.
        self._most_rows = max(estimates.MOST_ENTRIES // problem.typical.shape[1], 1)
        self._loaded = Pool(designed[:0], problem.typical[:0])
        self.limits = [each for each in model.shared if averages_in([each])]
        # With recourse, a group is served only together with all the stricter ones.
        entries = [group.entries for group in groups]
        self._entries = entries if model.measure else list(accumulate(entries, np.logical_or))
        self._stages = [] if model.measure else [serving(problem, e) for e in self._entries[:-1]]

    def checker(self, knot: Knot, x: Floats | None = None) -> ViolationChecker:
        """`x` is the knot in the user's variables, perhaps with other means."""
        if x is None and self._last is not None and self._last[0] is knot:
            return self._last[1]
        checker = self._checker(knot, Operation(self.problem, self.means, self.groups, knot), x)
        self._last = (knot, checker) if x is None else self._last
        return checker

    def tests(self, knot: Knot) -> Tests:
        """For each group, a checker and the entries that it looks at."""
        checkers = [self.checker(knot)] * len(self.groups)
        for at, stage in enumerate(self._stages):
            checkers[at] = self._checker(knot, partial(stage.solve, knot.x))
        others = np.ones(self.model.checks.width - self.model.width, bool)
        return [(c, np.append(e, others)) for c, e in zip(checkers, self._entries, strict=True)]

    def check_certain(self, knot: Knot, x: Floats | None = None) -> tuple[float, float]:
        """The gate, but for optimality: the cost, and the most by which a constraint is missed."""
        problem, variation = self.problem, self._variation(knot)
        if variation.blurred:
            raise RejectedError("the differences between the scenarios are lost in rounding")
        x, form = problem.stated(knot.x) if x is None else x, problem.compiled.shared.form
        return check_certain(self.model, x, form, variation.responses(), False)

    def failures(self, knot: Knot, among: Pool | None = None, exact: bool = False) -> Failures:
        """Among those scenarios, or else all that are held out. `exact` allows no tolerance."""
        tests = self.tests(knot)
        if among is not None:
            return _failures(tests, exact, among)
        parts = self.scenarios.map(partial(_held_failures, tests, exact, self.designed), "Testing")
        return Failures.joined(parts)

    def failures_among(self, knot: Knot, numbers: Ints, exact: bool = False) -> Failures:
        """Among those held-out scenarios; or among all, if those are too many to hold."""
        if len(numbers) > self._most_rows:
            return self.failures(knot, None, exact)
        if not self._loaded.holds(numbers).all():
            self._loaded = Pool(numbers, self.scenarios.rows(numbers))
        among = self._loaded[np.searchsorted(self._loaded.numbers, numbers)]
        return self.failures(knot, among, exact)

    def failures_between(self, knot: Knot, one: Failures, other: Failures) -> Failures:
        """At least those that fail a knot between two others, since each fails one of those.

        Where they are too many to hold, one that fails alike at both ends is taken to fail here.
        """
        if len(suspects := union(one.numbers, other.numbers)) <= self._most_rows:
            return self.failures_among(knot, suspects)
        lasting = one.shared_with(other)
        changing = np.setdiff1d(suspects, lasting.numbers, assume_unique=True)
        if len(changing) <= self._most_rows:
            return Failures.joined([lasting, self.failures_among(knot, changing)])
        return self.failures(knot)

    def total_violation(self, checker: ViolationChecker, numbers: Ints) -> float:
        """Of those scenarios, of which as many are read at a time as memory may hold."""
        runs = np.split(numbers, range(self._most_rows, len(numbers), self._most_rows))
        return float(sum(checker.violations(self.scenarios.rows(run)).sum() for run in runs))

    def within_limits(self, knot: Knot) -> bool:
        return not self.limits or self.estimate(knot, True).within_limits

    def estimate(self, knot: Knot, limits_only: bool = False) -> Estimate:
        model, checker = self.model, self.checker(knot)
        averages = averages_in(self.limits) if limits_only else self.means.averages
        columns = np.concatenate([model.layout.slots[each.id].places.ravel() for each in averages])
        x, x_errors = checker.x.copy(), np.zeros(len(checker.x))

        def tangents(means: Floats) -> tuple[Floats, Floats]:
            x[columns] = means
            values, slopes = self._measures.tangents(x, NO_DATA)
            return values[0], slopes[0][:, columns]

        evaluate = partial(_outcomes, checker, averages)
        outcomes = Outcomes(self.scenarios, self.designed, averages, evaluate)
        found = outcomes.moments(lambda means: tangents(means)[1])
        values = tangents(found.mean[: len(columns)])[0]
        x_errors[columns], errors = np.split(found.errors, [len(columns)])
        undefined = self.scenarios.count - len(self.designed) - found.count
        return Estimate(x, x_errors, values, errors, undefined)

    @cached_property
    def _measures(self) -> Tape:
        return self.model.tape([self.model.cost, *(each.expr for each in self.limits)])

    def _checker(
        self, knot: Knot, second: SecondStage, x: Floats | None = None
    ) -> ViolationChecker:
        problem = self.problem
        x, variation = problem.stated(knot.x) if x is None else x, self._variation(knot)
        return ViolationChecker(
            self.model, x, problem.typical, problem.polyhedral, second, variation
        )

    def _variation(self, knot: Knot) -> Variation:
        problem, x = self.problem, self.problem.stated(knot.x)
        point = np.append(x, np.resize(knot.own, problem.sampled.own))
        return Variation(problem.sampled, point, len(x), problem.model.basis)


def _held_failures(tests: Tests, exact: bool, designed: Ints, start: int, rows: Floats) -> Failures:
    places = held_out(designed, start, len(rows))
    return _failures(tests, exact, Pool(start + places, rows.take(places, axis=0)))


def _failures(tests: Tests, exact: bool, pool: Pool) -> Failures:
    if not len(pool):
        return Failures(pool.numbers, np.zeros((0, len(tests)), bool))
    scores = [checker.margins(pool.rows, entries)[1] for checker, entries in tests]
    failed = np.column_stack(scores) > (0 if exact else 1)
    places = np.flatnonzero(failed.any(axis=1))
    return Failures(pool.numbers[places], failed[places])


def _outcomes(checker: ViolationChecker, averages: Sequence[Average], rows: Floats) -> Floats:
    model = checker.model
    terms = with_constants([each.term for each in averages], model.constants)
    local = any(each.id in model.recourse.slots for term in terms for each in term.variables())
    return model.tape(terms).values(checker.points(rows, "stated") if local else checker.x, rows)
