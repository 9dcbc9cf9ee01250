"""The support set of a wide program: proved by rank where it can be, and else by deletion."""

from dataclasses import replace

import numpy as np

from surefoot.core.arrays import Bools, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.spread import typical_size
from surefoot.scenario.gate.verify import RejectedError
from surefoot.scenario.solve.cutting import CutSolution, CuttingPlanes
from surefoot.scenario.solve.passes import Optimum
from surefoot.scenario.solve.restricted import RestrictedSolution
from surefoot.scenario.solve.working_set import WorkingSet
from surefoot.scenario.support.deletion import Deletion
from surefoot.scenario.support.rank import provably_needed
from surefoot.scenario.support.search import Support

_TRIALS = 30  # A robust program gets two more for each variable, as its trials are small.


class CutDeletion(Deletion):
    """It examines only the scenarios at some `places` in the pool: the others have room."""

    def __init__(self, optimum: Optimum, found: CutSolution) -> None:
        problem, self._held = optimum.problem, found.held
        tolerance = problem.tolerance(found.x, found.boundary)
        alone = found.working[found.needed & ~found.paying & (found.held.cuts.counts == 1)]
        self._firm = provably_needed(found, alone, tolerance)
        self._guess, self._loosened = found.held.members(found.needed), found.x
        if (found.needed & ~found.paying & (found.held.cuts.counts > 1)).any():
            # Very many scenarios share the load. With a little room, the fewest that can do so.
            room = tol.LOOSENED * float(typical_size(tolerance.unit[:, None])[0])
            every = found.held.on(np.arange(len(optimum.pool)))
            if (loose := CuttingPlanes(problem, every, room=room).solve()).optimal:
                self._guess = np.union1d(every.members(loose.needed), self._firm)
                self._loosened = loose.x
        suspects = found.held.screen.at(found.x).suspects(tolerance)
        parts = [suspects, found.working, found.held.members(found.needed), self._guess]
        self._places = places = np.unique(np.concatenate(parts))
        near = replace(found, working=np.searchsorted(places, found.working))
        super().__init__(Optimum(problem, optimum.pool[places], near))
        self._to_beat = None if found.restricted.shrunk else found.objective
        self._scanned = optimum.nearest is not None
        self._last = self._held, np.arange(len(optimum.pool))
        self._rival: RestrictedSolution | None = None

    def run(self) -> Support:
        support = super().run()
        members, holding = self._places[support.members], self._places[support.holding]
        return replace(support, members=members, holding=holding)

    def _first_guess(self) -> tuple[Ints, RestrictedSolution]:
        satisfied, tried = self._scores <= 1, -1
        # Where tied scenarios share a load, those that are proved one by one cannot carry it.
        firm = [self._firm] if self._loosened is self._x else []
        for some in (*firm, self._guess, self._places):
            guess = np.flatnonzero(np.isin(self._places, some) & satisfied)
            if len(guess) > tried and (found := self._reproduced(guess)) is not None:
                return guess, found
            tried = len(guess)
        raise RejectedError("the scenarios that hold the decision give another one")

    def _pruned(self, members: Ints, found: RestrictedSolution) -> tuple[Ints, int]:
        """Drop the least loaded first, ever more at a time while that works."""
        problem, is_firm = self._problem, np.isin(self._places[members], self._firm)
        kept, open_, count = members[is_firm], members[~is_firm], 1
        loads = problem.excess(self._loosened, self._rows[open_])
        open_ = open_[np.argsort(loads, kind="stable")]
        self._unsure, budget = False, _TRIALS + 2 * problem.size * (problem.rho is None)
        while len(open_) and (budget := budget - 1) >= 0:
            if self._reproduced(np.union1d(kept, open_[count:])):
                open_, count = open_[count:], 2 * count
            elif count > 1:
                count = max(min(count, len(open_)) // 4, 1)
            else:
                needed = self._keep_out(np.append(open_, kept))[: len(open_)]
                kept, open_ = np.append(kept, open_[needed]), open_[~needed]
        return np.union1d(kept, open_), len(open_) + self._unsure * (len(kept) - int(is_firm.sum()))

    def _keep_out(self, members: Ints) -> Bools:
        """The first member, and others without which the last trial's rival is also cheaper."""
        problem, rival, needed = self._problem, self._rival, np.zeros(len(members), bool)
        needed[0] = True
        if problem.rho is None or rival is None or not rival.optimal:
            return needed
        rows, cost = self._rows[np.append(members, self._violated)], problem.model.cost_at(self._x)
        before, after = (problem.rho * problem.excess(x, rows).clip(0) for x in (self._x, rival.x))
        loss = problem.model.cost_at(rival.x) - cost + (after - before).sum()
        needed[after[: len(members)] - loss > tol.GAP_FLOOR * (abs(cost) + before.sum())] = True
        return needed

    def _solution(self, some: Ints) -> RestrictedSolution:
        """Each trial goes on from the working set of the last that gave the decision."""
        places, self._rival = self._places[np.union1d(some, self._violated)], None
        held, among = self._last
        if not np.isin(places, among).all():
            held, among = self._held, np.arange(len(self._held.group))
        held = held.on(np.searchsorted(among, places))
        self._rival = found = self._solved(held)
        if self._is_close(found):
            self._last = held, places
        return found

    def _solved(self, held: WorkingSet) -> RestrictedSolution:
        return CuttingPlanes(self._problem, held, self._tolerance).solve(self._to_beat)

    def _replaceable(self, members: Ints) -> bool:
        everyone = np.arange(len(self._held.group))
        unproved = members[~np.isin(self._places[members], self._firm)]
        # A scan leaves out scenarios that tie only in rows which never vary, yet might stand in.
        if self._scanned:
            return len(unproved) > 0
        for member in unproved:
            try:
                found = self._solved(self._held.on(np.delete(everyone, self._places[member])))
            except SolverError:
                return True
            if self._is_close(found):
                return True
        return False
