"""Cutting planes, for scenarios with many affine rows: the working set holds single rows.

In a relaxed program, violated scenarios that the same row leads share one slack, on the rows of
their mean. That model lies below the penalty, and groups are split until the two agree.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.tapes.tape import signs
from surefoot.scenario.gate.screen import Margins, Screen
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.constraint_generation import settled
from surefoot.scenario.solve.restricted import RestrictedProblem, RestrictedSolution
from surefoot.scenario.solve.unbounded import NONE
from surefoot.scenario.solve.working_set import NOBODY, WorkingSet

_IDLE_ROUNDS = 2  # A relaxed program's cut goes after more rounds without a multiplier.


@dataclass(frozen=True, eq=False)
class CutSolution(RestrictedSolution):
    """Its scenarios are the groups of a working set. `working` has the first member of each."""

    held: WorkingSet = field(kw_only=True)

    @classmethod
    def of(cls, found: RestrictedSolution, held: WorkingSet) -> "CutSolution":
        found = replace(found, working=held.firsts())
        return cls(*(getattr(found, each.name) for each in fields(found)), held=held)

    @property
    def boundary(self) -> Floats:
        """In the gate's order, which then finds their tolerance measured."""
        return self.held.screen.rows[np.sort(self.held.firsts()[self.needed & ~self.paying])]


def solve_by_cuts(problem: CompiledProblem, rows: Floats, x: Floats | None = None) -> CutSolution:
    """The optimum for all `rows`, from the worst of them at x, or else at an arbitrary point."""
    if x is None:
        steps = np.abs(signs((1, problem.size), 0)[0]) * np.where(problem.shared.upper > 0, 1, -1)
        x = problem.scaling.origin[: len(steps)] + problem.scaling.size[: len(steps)] * steps
    # With a row on every variable from the start, the solver cannot try each loophole in turn.
    held, levels = WorkingSet(Screen(problem.pieces, rows)), np.full(problem.model.width, np.inf)
    levels[problem.sample.pieces] = -np.inf
    held.add_worst(held.screen.at(x), levels)
    held.idle[:] = -np.inf  # These stay.
    if problem.integer and (loose := CuttingPlanes(problem.relaxation(), held).solve()).optimal:
        # Another round would cost a whole search, so rows that only come near go in too.
        margins = held.screen.at(loose.x)
        held.add_worst(margins, -np.nan_to_num(margins.swing, posinf=0.0) / 2)
    return CuttingPlanes(problem, held).solve()


class CuttingPlanes:
    """Mends the working set that is `held` until its optimum is right for all its scenarios."""

    def __init__(
        self,
        problem: CompiledProblem,
        held: WorkingSet,
        tolerance: Tolerance | None = None,
        room: float = 0.0,
    ) -> None:
        """A `tolerance` is measured, if none is given. Every row is loosened by `room`."""
        self._problem, self._held, self._tolerance, self._room = problem, held, tolerance, room
        self._measures, self._highest = tolerance is None, -np.inf

    def solve(self, to_beat: float | None = None) -> CutSolution:
        """The optimum under the tie-break, or perhaps any point that clearly beats `to_beat`."""
        while True:
            found, added = settled(self._restricted(), self._refine, to_beat)
            if not len(added):
                return CutSolution.of(found, self._held)

    def search(
        self, method: Callable[[RestrictedProblem], RestrictedSolution | None]
    ) -> RestrictedSolution | None:
        """The first point that `method` finds and that meets all the rows, if there is one."""
        while (found := method(self._restricted())) and found.optimal:
            if not len(self._refine(found)):
                return found
        return None

    def _restricted(self) -> RestrictedProblem:
        problem, held = self._problem, self._held
        cuts = replace(held.cuts, limits=held.cuts.limits + self._room)
        warm = partial(held.simplex, problem.shared)
        return RestrictedProblem(problem, cuts.rows, cuts=cuts, warm=warm)

    def _refine(self, found: RestrictedSolution) -> Ints:
        """Mend the model where it is wrong at the solution. Empty if it is nowhere."""
        margins = self._held.screen.at(found.x)
        mend = self._cut_off if self._problem.rho is None else self._regroup
        # Measuring the tolerance is dear, and a rough one nearly always finds something to add.
        rough = margins.clearly if self._tolerance is None else self._threshold
        if rough is not None and (len(added := mend(found, margins, rough)) or not self._measures):
            return added
        boundary = CutSolution.of(found, self._held).boundary
        self._tolerance = self._problem.tolerance(found.x, boundary)
        return mend(found, margins, self._threshold)

    @property
    def _threshold(self) -> Floats:
        assert self._tolerance is not None
        return self._tolerance.threshold / 2

    def _cut_off(self, _: RestrictedSolution, margins: Margins, threshold: Floats) -> Ints:
        return self._held.add_worst(margins, threshold + self._room)

    def _regroup(self, found: RestrictedSolution, margins: Margins, threshold: Floats) -> Ints:
        """Add the rows that exceed their group's slack, and split groups by their leading rows."""
        held, width = self._held, len(threshold)
        cuts, group = held.cuts, held.group
        at_means = self._problem.pieces.tape.values(found.x, cuts.rows) - self._room
        slack = np.zeros(len(cuts.rows))
        np.maximum.at(slack, cuts.owner, at_means[cuts.owner, cuts.piece])
        wanted = _worst_cells(at_means - slack[:, None] - threshold)
        # In what follows, the last place stands for the scenarios outside all groups.
        leading = np.append(_leaders(at_means.T, np.arange(width), threshold)[0], NOBODY)
        leaders, gaps = self._standing(margins, threshold, leading[group])
        leads = np.where(gaps > threshold[leaders], leaders, leading[group])
        # Only a group whose members disagree is split, so that rounding cannot go on for ever.
        differs = leads != np.append(leads[held.firsts()], NOBODY)[group]
        if not differs.any() and not wanted.any():
            return NONE
        split = np.bincount(group[differs] + 1, minlength=len(leading))[1:] > 0
        moving = np.flatnonzero(differs | np.append(split, False)[group])
        parent, lead = group[moving], leads[moving]
        label = parent * (width + 1) + lead if self._problem.pieces.affine_in_data else moving
        _, first, child = np.unique(label, True, True)
        # With the rows that had a multiplier, the parts of a group cost no less than it did.
        priced = found.restricted.priced(found)
        inherited = np.pad(wanted, ((0, 1), (0, 1)))
        inherited[cuts.owner[priced], cuts.piece[priced]] = True
        fresh = inherited[parent[first]]
        fresh[np.arange(len(first)), lead[first]] = True
        staying, kept = self._in_use(found, priced, np.asarray(wanted.any(axis=1)))
        held.keep(staying := staying & ~split, kept & ~split[cuts.owner])
        held.add_groups(moving, child)
        groups, pieces = np.nonzero(np.vstack([wanted[staying], fresh[:, :-1]]))
        held.add_cuts(groups, pieces)
        return np.append(pieces, NOBODY)

    def _in_use(
        self, found: RestrictedSolution, priced: Bools, growing: Bools
    ) -> tuple[Bools, Bools]:
        """The groups and the cuts that stay. Others go only at a new highest cost: no cycling."""
        held, cost = self._held, found.objective
        held.idle = np.where(priced, held.idle.clip(max=0), held.idle + 1)
        if not found.optimal or cost - tol.TIE * abs(cost) <= self._highest:
            return np.ones(len(growing), bool), np.ones(len(priced), bool)
        self._highest, kept = cost, held.idle <= _IDLE_ROUNDS
        return growing | (np.bincount(held.cuts.owner[kept], minlength=len(growing)) > 0), kept

    def _standing(self, margins: Margins, threshold: Floats, given: Ints) -> tuple[Ints, Floats]:
        """Each scenario's leading piece, and by how much that exceeds the one that is `given`."""
        live = np.append(margins.reaching(threshold + self._room), False)
        live[given] = True
        pieces, place = np.flatnonzero(live[:-1]), np.cumsum(live[:-1]) - 1
        leaders, gaps, least = np.full(len(given), NOBODY), np.zeros(len(given)), threshold.min()
        for run, values in margins.blocks(pieces):
            own = values[place[given[run]], np.arange(values.shape[1])] - self._room
            own[given[run] == NOBODY] = 0
            some = np.flatnonzero((values.max(axis=0) - self._room).clip(0) > own + least)
            values = values[:, some] - self._room
            leaders[run][some], most = _leaders(values, pieces, threshold[pieces])
            gaps[run][some] = most - own[some]
        return leaders, gaps


def _worst_cells(excess: Floats) -> Bools:
    """The largest in each row and in each column, if positive."""
    by_row, by_column = excess.max(axis=1, keepdims=True), excess.max(axis=0, initial=0)
    return np.asarray(((excess == by_row) | (excess == by_column)) & (excess > 0))


def _leaders(values: Floats, pieces: Ints, threshold: Floats) -> tuple[Ints, Floats]:
    """In each column, the first piece that ties with the largest, if that is above 0; its value."""
    most = values.max(axis=0)
    first = (values >= most - threshold[:, None] / 2).argmax(axis=0)
    return np.where(most > threshold[first], pieces[first], NOBODY), most.clip(0)
