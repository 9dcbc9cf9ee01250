"""Walk a path on the held-out scenarios, and stop before the first point that fails.

The scenarios that a point satisfies form a convex set of decisions each. So all that fail inside a
segment fail at one of its ends, and halving finds the first failure on the whole line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from surefoot.core.work import stage
from surefoot.scenario import tolerances as tol
from surefoot.scenario.stated.designs.formulation import Knot
from surefoot.scenario.stated.failures import Failures, union
from surefoot.scenario.stated.path import Path
from surefoot.scenario.stated.trials import Tester

_HALVINGS, _RECOURSE_DEPTH, _DEPTH = 8, 16, 36
_HAIRS = [2.0**-power for power in range(36, 8, -4)]


@dataclass(frozen=True, eq=False)
class Trial:
    step: float
    knot: Knot
    failures: Failures
    within_limits: bool


class Walk:
    """`first` is the safest point's trial, once `run` has made it."""

    def __init__(self, path: Path, tester: Tester) -> None:
        self.path, self._tester, brief = path, tester, path.design.brief
        self._allowed = None if brief.request.strictest is None else brief.allowed
        self._exact = tester.model.measure is not None and self._allowed is not None
        self._deepest = _DEPTH if self._exact else _RECOURSE_DEPTH
        self.first: Trial | None = None
        self.limits = tester.limits

    @property
    def points(self) -> int:
        """How many decisions a walk without a risk could end on."""
        return (self.path.most_knots - 1) * (1 << _HALVINGS) + 1

    def run(self) -> Knot | None:
        """The cheapest of the points that passed."""
        passed: list[Trial] = []
        with stage("Designing and testing decisions"):
            for step, knot in self.path:
                trial = self._trial(step, knot)
                self.first = self.first or trial
                joined = passed and self._joined(passed[-1].knot, knot)
                if joined and (share := self._reach(passed[-1], trial, self._deepest)) < 1:
                    return self._cheapest(
                        [*passed, self._between(passed[-1], trial, max(share, 0))]
                    )
                if not self._clear(trial, trial):
                    break
                passed.append(trial)
        return self._cheapest(passed) if passed else None

    def _cheapest(self, passed: list[Trial]) -> Knot:
        """Between knots, the multipliers come from solving at that very step."""
        costs = [self._tester.problem.model.cost_at(each.knot.x) for each in passed]
        best = passed[at := int(np.argmin(costs))]
        near = best.knot if best.knot.duals else self.path.knot(best.step) or passed[at - 1].knot
        if self._exact:
            best = self._off_ties(best, self._just_safer(passed[: at + 1], costs[: at + 1]))
        return replace(best.knot, duals=near.duals)

    def _off_ties(self, best: Trial, safer: Iterator[Trial]) -> Trial:
        """Back by a hair where only the tolerance lets scenarios pass, as when many tie.

        A count without any tolerance then agrees. A row that is tight in every scenario may allow
        no such point; one between knots then still keeps clear of the tolerance's own edge.
        """
        first, point = self._tester.failures(best.knot, exact=True), best
        for point in chain([best], safer):
            failures = first
            if point is not best:
                failures = self._tester.failures_among(point.knot, first.numbers, exact=True)
            if self._clear(strictly := replace(point, failures=failures), strictly):
                return point
        return best if best.knot.duals else point

    def _just_safer(self, passed: list[Trial], costs: list[float]) -> Iterator[Trial]:
        """Points that passed before the last, and cost next to nothing more."""
        dearest = costs[-1] + _HAIRS[-1] * np.ptp(costs) + tol.GAP_FLOOR * abs(costs[-1])
        for at in reversed(range(1, len(passed))):
            if self._joined(passed[at - 1].knot, passed[at].knot):
                yield from (self._between(passed[at], passed[at - 1], hair) for hair in _HAIRS)
            if costs[at - 1] > dearest:
                return
            yield passed[at - 1]

    def _trial(self, step: float, knot: Knot) -> Trial:
        if self._allowed is None:
            failures = self._tester.failures_among(knot, np.zeros(0, np.int64))
        else:
            failures = self._tester.failures(knot)
        return Trial(step, knot, failures, self._tester.within_limits(knot))

    def _joined(self, one: Knot, other: Knot) -> bool:
        model = self._tester.problem.model
        same = np.array_equal(one.x[model.layout.integer], other.x[model.layout.integer])
        return same and not len(model.recourse.integer)

    def _clear(self, safe: Trial, cheap: Trial) -> bool:
        """Whether every point from one to the other passes."""
        return (safe.within_limits and cheap.within_limits) and all(
            len(union(safe.failures.of(group), cheap.failures.of(group))) <= allowed
            for group, allowed in enumerate(self._allowed or ())
        )

    def _reach(self, safe: Trial, cheap: Trial, depth: int, fine: int = _HALVINGS) -> float:
        """The share of the segment that passes, from its safe end, less one last cell for rounding.

        Once a single scenario is in question, `fine` more halvings place it well enough.
        """
        if self._clear(safe, cheap):
            return 1.0
        if not depth or not fine:
            return -1.0
        middle = self._between(safe, cheap, 0.5)
        within = cheap.within_limits or self._tester.within_limits(middle.knot)
        failures = self._tester.failures_between(middle.knot, safe.failures, cheap.failures)
        middle = replace(middle, failures=failures, within_limits=within)
        fine -= len(union(safe.failures.numbers, cheap.failures.numbers)) <= len(safe.failures) + 1
        if (share := self._reach(safe, middle, depth - 1, fine)) < 1:
            return share / 2
        return (1 + self._reach(middle, cheap, depth - 1, fine)) / 2

    def _between(self, safe: Trial, cheap: Trial, share: float) -> Trial:
        """Not yet tried, and with no multipliers."""
        one, other = safe.knot, cheap.knot
        x, common, own, prices = (
            getattr(one, name) + share * (getattr(other, name) - getattr(one, name))
            for name in ("x", "common", "own", "prices")
        )
        knot = Knot(self._tester.problem.model.tightened(x), common, own, prices, one.spreads, {})
        return replace(safe, step=safe.step + share * (cheap.step - safe.step), knot=knot)
