"""The support set of an integer program, grown until no other decision beats the optimum.

A scenario with room to spare may still be what rules out other whole numbers. Each trial solves on
the members alone, and stops at the first rival. The scenarios that this rival violates then join.
Only the last trial is a whole search, where deleting would take one for each scenario that goes.
"""

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario.gate.verify import RejectedError
from surefoot.scenario.solve.constraint_generation import highest
from surefoot.scenario.solve.cutting import CutSolution, CuttingPlanes
from surefoot.scenario.solve.passes import Optimum
from surefoot.scenario.solve.restricted import RestrictedProblem, RestrictedSolution
from surefoot.scenario.support.search import SupportSearch
from surefoot.solvers.cones import ZERO
from surefoot.solvers.tolerances import CLEARLY

# Work, as a `Meter` counts it. Growth may also take some times that of the optimum itself.
_ALLOWANCE, _TIMES = 20_000, 4
_LARGEST_SHARE = 0.4  # Of the scenarios that are left, the most that one rival brings in.
_LEAST_WORK = 50  # Of a trial that needs no integer search.


class Growth(SupportSearch):
    def __init__(self, optimum: Optimum) -> None:
        super().__init__(optimum)
        restricted = self._found.restricted
        self._to_beat = None if restricted.shrunk else self._found.objective
        self._incumbent = None
        if not len(self._problem.model.recourse.integer):
            self._incumbent = self._found.solution.x[restricted.program.integer].round()
        # Each rival so far: by how much it is cheaper, and what each scenario would add to that.
        self._rivals: list[tuple[float, Floats]] = []
        self._spent, self._dearest = 0.0, 0.0
        self._limit: float = _ALLOWANCE

    def _members(self) -> tuple[Ints, int]:
        found, work = self._found, self._found.restricted.program.meter.spent
        everyone = self._undominated(found.working[self._inside])
        needed = np.intersect1d(everyone, found.working[found.needed])
        others, members, confirmed = np.setdiff1d(everyone, needed), needed, False
        # The work follows the share of the set that might go. The last trial alone takes about as
        # much as the tie-break did, which is half of the optimum's.
        more = _TIMES * work * len(others) / max(len(everyone) + len(self._violated), 1)
        if _ALLOWANCE + more > work / 2:
            self._limit += more
            members, confirmed = self._grown(needed, others)
            if not confirmed and self._spent < self._limit:
                raise RejectedError("the scenarios that hold the decision give another one")
        if not confirmed:  # These have all the rows that the decision was found on.
            return everyone, len(everyone)
        self._limit = _ALLOWANCE
        # Those with a multiplier are nearly always needed, so they are examined last.
        added = np.setdiff1d(members, needed)
        return self._pruned(members, np.append(added[np.argsort(self._scores[added])], needed))

    def _undominated(self, some: Ints) -> Ints:
        """Where the data only moves limits, the tightest scenario of each row implies the rest."""
        if self._problem.rho is not None or self._problem.wide or not len(some):
            return some
        form, *unlike = self._problem.forms(self._rows[some])
        if unlike or form.own > 1 or np.ptp(form.values, axis=0).any():
            return some
        equal = form.cones["kind"] == ZERO
        return some if equal.any() else some[np.unique(form.limits.argmin(axis=0))]

    def _grown(self, members: Ints, others: Ints) -> tuple[Ints, bool]:
        """With as many of the `others` as it takes, and whether those do give the decision.

        The others are spread over the trials that half the limit pays for. The rest is a reserve.
        """
        count = 0
        while self._spent < self._limit:
            before = self._spent
            if (found := self._trial(members)) and self._is_same(found, members):
                return members, True
            if not len(others):
                break
            share = (self._spent - before) / max(self._limit / 2 - self._spent, 1)
            most = int(min(share, _LARGEST_SHARE) * len(others))
            joining = self._violators(found, members, others, most)
            if not len(joining):
                joining = highest(self._scores[others], count := 2 * count + 1)
            members, others = np.union1d(members, others[joining]), np.delete(others, joining)
        return members, False

    def _violators(
        self, rival: RestrictedSolution | None, members: Ints, others: Ints, count: int
    ) -> Ints:
        """The places of the worst: `count` or enough to undo its lead, and one for each row."""
        if rival is None or not rival.optimal:
            return others[:0]
        margins = np.nan_to_num(self._problem.margins(rival.x, self._rows[others]), nan=np.inf)
        scores, tolls = self._tolerance.scores(margins), np.full(len(self._rows), np.inf)
        if self._problem.rho is None:
            lead, tolls[members], tolls[others] = 1.0, 0.0, np.where(scores > 1, np.inf, 0.0)
        else:
            seen = np.append(members, others)
            tolls[seen] = self._tolls(rival.x, seen)
            lead = (self._cost(self._x) - self._cost(rival.x)) * (1 - CLEARLY)
        self._rivals.append((lead, tolls))
        paid = tolls[members].sum() + np.cumsum(tolls[others[np.argsort(-scores)]])
        worst = highest(scores, max(count, int((paid < lead).sum()) + 1))
        by_row = margins.argmax(axis=0)[margins.max(axis=0) > self._tolerance.threshold]
        worst = np.union1d(worst, by_row)
        return worst[scores[worst] > 1]

    def _tolls(self, x: Floats, some: Ints) -> Floats:
        excess: Floats = self._problem.excess(x, self._rows[some]).clip(0)
        return (self._problem.rho or 0.0) * excess

    def _cost(self, x: Floats) -> float:
        """With the penalty of the violated scenarios, which every trial has."""
        penalty = self._tolls(x, self._violated).sum() if len(self._violated) else 0.0
        return self._problem.model.cost_at(x) + float(penalty)

    def _pruned(self, members: Ints, suspects: Ints) -> tuple[Ints, int]:
        """Without the `suspects` that are shown to be needless, and how many stay in doubt."""
        doubtful = 0
        for suspect in suspects:
            rest = members[members != suspect]
            if any(tolls[rest].sum() < lead for lead, tolls in self._rivals):
                continue
            if self._spent >= self._limit or (found := self._trial(rest)) is None:
                doubtful += 1
            elif self._is_same(found, rest):
                members = rest
        return members, doubtful

    def _replaceable(self, members: Ints) -> bool:
        """It is left open, and so true, where the work that is left would not settle it."""
        if not len(outside := self._outside(members)):
            return False
        if self._spent + len(members) * self._dearest > self._limit:
            return len(members) > 0
        return any(
            self._grown(np.delete(members, at), outside)[1] or self._spent >= self._limit
            for at in range(len(members))
        )

    def _trial(self, some: Ints) -> RestrictedSolution | None:
        """The decision on `some` and the violated scenarios, or a rival; None on a failure."""
        problem, places = self._problem, np.append(some, self._violated)
        if isinstance(found := self._found, CutSolution):
            return CuttingPlanes(problem, found.held.on(places), self._tolerance).search(
                self._metered
            )
        return self._metered(RestrictedProblem(problem, self._rows[places]))

    def _metered(self, restricted: RestrictedProblem) -> RestrictedSolution | None:
        meter = restricted.program.meter
        meter.limit = self._limit - self._spent
        try:
            found = restricted.solve(self._to_beat, self._incumbent)
            if not found.optimal or self._is_cheaper(found):
                return found
            return restricted.break_tie(found)
        except SolverError:
            return None
        finally:
            self._spent += max(meter.spent, _LEAST_WORK)
            self._dearest = max(self._dearest, meter.spent)
