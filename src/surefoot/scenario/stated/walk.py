"""Walk a path on the held-out scenarios, and stop before the first point that fails.

The scenarios that a point satisfies form a convex set of decisions each. So all that fail inside a
segment fail at one of its ends, and halving finds the first failure on the whole line.
"""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.core.work import progress
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.stated.formulation import Knot
from surefoot.scenario.stated.path import Path
from surefoot.scenario.stated.trials import Failures, Tester

_HALVINGS, _COSTLY_HALVINGS = 12, 8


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
        quick = tester.model.measure is not None and self._allowed is not None
        self._halvings = _HALVINGS if quick else _COSTLY_HALVINGS
        self.first: Trial | None = None
        self.limits = tester.limits

    @property
    def points(self) -> int:
        """How many decisions the walk could end on."""
        return (self.path.most_knots - 1) * (1 << self._halvings) + 1

    def run(self) -> Knot | None:
        """The cheapest of the points that passed."""
        passed: list[Trial] = []
        with progress("Designing and testing decisions"):
            for step, knot in self.path:
                trial = self._trial(step, knot)
                self.first = self.first or trial
                joined = passed and self._joined(passed[-1].knot, knot)
                if joined and (share := self._reach(passed[-1], trial, self._halvings)) < 1:
                    # A step back keeps the last scenario clear of the tolerance for a violation.
                    share = max(share - 2.0**-self._halvings, 0)
                    return self._cheapest([*passed, self._between(passed[-1], trial, share)])
                if not self._clear(trial, trial):
                    break
                passed.append(trial)
        return self._cheapest(passed) if passed else None

    def _cheapest(self, passed: list[Trial]) -> Knot:
        """Between knots, the multipliers come from solving at that very step."""
        model = self._tester.problem.model
        best = min(passed, key=lambda each: model.cost_at(each.knot.x))
        if best.knot.duals:
            return best.knot
        near = self.path.knot(best.step) or passed[-2].knot
        return replace(best.knot, duals=near.duals)

    def _trial(self, step: float, knot: Knot) -> Trial:
        nobody = Pool(np.zeros(0, np.int64), self._tester.problem.typical[:0])
        failures = self._tester.failures(knot, nobody if self._allowed is None else None)
        return Trial(step, knot, failures, self._within_limits(knot))

    def _within_limits(self, knot: Knot) -> bool:
        return not self._tester.limits or self._tester.estimate(knot, True).within_limits

    def _joined(self, one: Knot, other: Knot) -> bool:
        model = self._tester.problem.model
        same = np.array_equal(one.x[model.layout.integer], other.x[model.layout.integer])
        return same and not len(model.recourse.integer)

    def _clear(self, safe: Trial, cheap: Trial) -> bool:
        """Whether every point from one to the other passes."""
        return (safe.within_limits and cheap.within_limits) and all(
            len(np.union1d(safe.failures.of(group), cheap.failures.of(group))) <= allowed
            for group, allowed in enumerate(self._allowed or ())
        )

    def _reach(self, safe: Trial, cheap: Trial, halvings: int) -> float:
        """The share of the segment that passes, from its safe end."""
        if (clear := self._clear(safe, cheap)) or not halvings:
            return float(clear)
        middle = self._between(safe, cheap, 0.5)
        suspects = Pool.merged([safe.failures.pool, cheap.failures.pool])
        within = cheap.within_limits or self._within_limits(middle.knot)
        failures = self._tester.failures(middle.knot, suspects)
        middle = replace(middle, failures=failures, within_limits=within)
        if (share := self._reach(safe, middle, halvings - 1)) < 1:
            return share / 2
        return (1 + self._reach(middle, cheap, halvings - 1)) / 2

    def _between(self, safe: Trial, cheap: Trial, share: float) -> Trial:
        """Not yet tried, and with no multipliers."""
        one, other = safe.knot, cheap.knot
        x, common, own, prices = (
            getattr(one, name) + share * (getattr(other, name) - getattr(one, name))
            for name in ("x", "common", "own", "prices")
        )
        knot = Knot(self._tester.problem.model.tightened(x), common, own, prices, one.spreads, {})
        return replace(safe, step=safe.step + share * (cheap.step - safe.step), knot=knot)
