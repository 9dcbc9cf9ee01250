"""The knots of a design, in order from safe to cheap. No held-out scenario has a say in them.

Without a risk, the bound holds for all knots at once, so those that are not needed are not made.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from surefoot.bounds.testing import binomial_upper
from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import evenly
from surefoot.scenario.driver.loop import LOG
from surefoot.scenario.gate.verify import UnmetError
from surefoot.scenario.stated.designs.base import Design, held_rows, optimal
from surefoot.scenario.stated.designs.formulation import Formulation, Knot
from surefoot.scenario.stated.designs.sampled import PlainDesign
from surefoot.scenario.stated.trials import Tester

_STEPS = [0.0, *(2.0**power for power in range(11))]
# No segments join knots whose whole numbers differ. The fine steps are for quick searches.
_WHOLE_STEPS = [0.0, 0.5, *_STEPS[1:]]
_FINE_STEPS = [at / 3 for at in range(9)] + [3.0, 4.0, 6.0, *_STEPS[4:]]
_FARTHEST, _FARTHEST_WHOLE = 200.0, 12.0  # In standard deviations from the aim.
_CHEAPEST = -1.5  # And from the mean.
_LIMIT_STEPS = 32.0
_EDGE_HALVINGS, _LIMIT_HALVINGS = 3, 7  # A mean that is never negative is safest near its edge.


class Path:
    """The safe side is made at once, and the cheap side only as far as the walk goes.

    `failure` is why the last step that was tried had no knot.
    """

    def __init__(self, design: Design, tester: Tester) -> None:
        self.design, self._tester, brief = design, tester, design.brief
        self._pool = Pool(np.arange(len(brief.rows)), brief.rows)
        self._risks = brief.request.strictest is not None
        self._steps = _WHOLE_STEPS if brief.problem.integer else _STEPS
        self._steps = self._steps if self._risks or tester.limits else [0.0]
        self._halvings = _LIMIT_HALVINGS if tester.limits else _EDGE_HALVINGS
        self.failure: SolverError | None = None

    @property
    def most_knots(self) -> int:
        return 2 * len(self._steps) - 1 + self._halvings * (len(self._steps) > 1)

    def __iter__(self) -> Iterator[tuple[float, Knot]]:
        brief = self.design.brief
        if (centre := self.knot(0.0)) and brief.problem.integer and len(self._steps) > 1:
            optimiser, model = self.design.optimiser, brief.problem.model
            # Each scenario chooses its own whole numbers anew when it tests a knot.
            kept = optimiser.adjustable and not len(model.layout.integer)
            optimiser.hard |= kept
            if optimiser.adjustable:
                self.design.calibrate()  # Fractions had another spread than whole numbers have.
                centre = self.knot(0.0) or centre
            if kept or not (optimiser.hard or len(model.recourse.integer)):
                self._steps = _FINE_STEPS
        cheap = self._cheap_side()
        if centre:
            found = [(0.0, centre), *self._safe_side(centre)]
        elif first := next(cheap, None):
            found = [first, *self._edge(first[0], -self._steps[self._steps.index(-first[0]) - 1])]
        else:
            found = []
        yield from reversed(found + self._robust(found))
        yield from cheap

    def knot(self, step: float) -> Knot | None:
        return self._checked(partial(self.design.knot, step), step)

    def _checked(self, make: Callable[[], Knot], step: float) -> Knot | None:
        try:
            knot = make()
            try:
                self._tester.check_certain(knot)
            except UnmetError:
                self._tester.check_certain(knot := self._projected(knot))
        except SolverError as failure:
            LOG.info("The design has no point at step %g: %s", step, failure)
            self.failure = failure
            return None
        return knot

    def _cheap_side(self) -> Iterator[tuple[float, Knot]]:
        brief = self.design.brief
        for before, step in pairwise(self._steps):
            cheapest = (brief.aims - before * brief.noise).max() < _CHEAPEST
            if cheapest if self._risks else before >= _LIMIT_STEPS:
                return
            if knot := self.knot(-step):
                yield -step, knot

    def _robust(self, found: list[tuple[float, Knot]]) -> list[tuple[float, Knot]]:
        """Where even the safest knot fails too many design rows, one that meets them all.

        Bounded data can put that at the edge of the certain constraints, which no step reaches.
        """
        brief, most = self.design.brief, held_rows(self.design.brief.problem)
        goals = ndtr(-brief.aims) * len(brief.rows)
        if not self._risks or (found and (self._counts(found[-1][1]) <= goals).all()):
            return []
        some = replace(brief, rows=brief.rows[evenly(len(brief.rows), most)])
        step = found[-1][0] if found else 0.0
        knot = self._checked(partial(PlainDesign(some, self.design.optimiser).knot, step), step)
        return [(step, knot)] if knot else []

    def _safe_side(self, centre: Knot) -> list[tuple[float, Knot]]:
        """Until the design rows leave no doubt, or a step fails, or makes them worse off."""
        found: list[tuple[float, Knot]] = []
        brief, counts = self.design.brief, self._counts(centre)
        goals, farthest = ndtr(-brief.aims), _FARTHEST_WHOLE if brief.problem.integer else _FARTHEST
        for before, step in pairwise(self._steps):
            if self._suffices(found[-1][1] if found else centre):
                break
            sure = all(
                binomial_upper(c, len(brief.rows), tol.FALSE_ALARMS) < g
                for c, g in zip(counts, goals, strict=True)
            )
            far = not self._risks or sure or before * brief.noise.min() > farthest
            if before >= 2 and far and (before >= _LIMIT_STEPS or not self._tester.limits):
                break
            if not (knot := self.knot(step)):
                return found + self._edge(before, step) * (before <= 8)
            last, counts = counts, self._counts(knot)
            if self._risks and (counts > np.maximum(last, goals * len(brief.rows))).any():
                break
            found.append((step, knot))
        return found

    def _edge(self, solved: float, failed: float) -> list[tuple[float, Knot]]:
        """Knots ever nearer to the safest decision that there is."""
        found = []
        for _ in range(self._halvings):
            if knot := self.knot(step := (solved + failed) / 2):
                found.append((solved := step, knot))
                if self._suffices(knot):
                    break
            else:
                failed = step
        return found

    def _suffices(self, knot: Knot) -> bool:
        """Whether a walk without a risk can start there."""
        return not self._risks and self._tester.within_limits(knot)

    def _counts(self, knot: Knot) -> Floats:
        if not self._risks:
            return np.zeros(1, np.int64)
        return np.asarray(self._tester.failures(knot, self._pool).groups.sum(axis=0))

    def _projected(self, knot: Knot) -> Knot:
        """The nearest point that meets the certain constraints, which a loose solver may miss."""
        brief, scaling = self.design.brief, self.design.brief.problem.scaling
        certain = Formulation(brief.problem, brief.means, brief.rows[:0], False)
        point, program = (knot.common - scaling.origin) / scaling.size, certain.program
        whole, square = point[program.integer].round(), sparse.eye_array(len(point), format="csr")
        nearest = replace(program.relaxation(), cost=-point, quadratic=square)
        found = optimal(nearest.with_bounds(program.integer, whole, whole).solve())
        return replace(knot, x=certain.decision(found))
