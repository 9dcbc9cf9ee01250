"""The support set of a continuous program: from its multipliers, and then by deletion."""

from collections.abc import Callable
from functools import partial

import numpy as np

from surefoot.core.arrays import Bools, Ints
from surefoot.core.errors import SolverError
from surefoot.core.subsets import irreducible
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import distinct
from surefoot.scenario.gate.verify import RejectedError
from surefoot.scenario.solve.aggregation import at_kink
from surefoot.scenario.solve.constraint_generation import solve_restricted, worst_outside
from surefoot.scenario.solve.passes import Optimum
from surefoot.scenario.solve.restricted import Aggregate, RestrictedProblem, RestrictedSolution
from surefoot.scenario.solve.unbounded import NONE
from surefoot.scenario.support.search import SupportSearch

_EFFORT = 100_000


class Deletion(SupportSearch):
    def __init__(self, optimum: Optimum) -> None:
        super().__init__(optimum)
        self._aggregate: Aggregate | None = None
        self._always = self._violated
        self._unsure = False  # Whether a trial failed without showing a different decision.

    def _members(self) -> tuple[Ints, int]:
        members, doubtful = self._pruned(*self._first_guess())
        return members, doubtful + int(self._is_slack(members).sum())

    def _first_guess(self) -> tuple[Ints, RestrictedSolution]:
        """Few satisfied scenarios that are known to give the decision, and their solution."""
        full, problem = self._found, self._problem
        everyone = full.working[self._inside]
        needed = full.working[self._inside & full.needed]
        needed = needed[~self._is_slack(needed)]
        # The smallest programs aggregate every violated scenario that has one tangent.
        models = [(full.restricted.aggregate, full.working[~self._inside])]
        if full.restricted.aggregate is not None:
            kinked = models[0][1][at_kink(problem, self._x, self._rows[models[0][1]])]
            aggregated = np.delete(self._violated, np.searchsorted(self._violated, kinked))
            subgradient = problem.penalty_subgradient(self._x, self._rows[aggregated])
            models.insert(
                0, (Aggregate(self._x, subgradient, full.restricted.aggregate.curvature), kinked)
            )
        for self._aggregate, self._always in models:
            guess = needed
            if (found := self._reproduced(guess)) is None and len(guess) < len(everyone):
                # With ties, multipliers can miss scenarios that the tie-break needs.
                guess = self._completed(guess, np.setdiff1d(everyone, guess), 1)[0]
                found = self._reproduced(guess)
            if found is not None:
                self._to_beat = None if found.restricted.shrunk else found.objective
                return guess, found
        raise RejectedError("the scenarios that hold the decision give another one")

    def _pruned(self, members: Ints, found: RestrictedSolution) -> tuple[Ints, int]:
        """An irreducible subset, and how many of it were left unexamined."""
        problem, program = self._problem, found.restricted.program
        proved = np.zeros(len(members), bool)
        # For a few members of a large program, solving again is quicker than a dense factorisation.
        if len(program.cost) ** 2 <= 100_000 * (len(members) + 1):
            proved = found.restricted.essential(found)[: len(members)]
        kept, open_ = members[proved].tolist(), members[~proved]
        open_ = open_[np.argsort(-self._scores[open_], kind="stable")]
        self._unsure = False
        suffices = partial(self._suffices, kept)
        halving = problem.rho is None and len(open_) > 2 * problem.size
        # Rounding can break the monotony that halving relies on, hence the second look.
        if halving and suffices(more := irreducible(open_.tolist(), suffices)):
            return np.array(sorted(kept + more), np.int64), len(more) * self._unsure
        # Mass ties can leave thousands to examine, each at the cost of a large solve.
        budget = 2 * problem.size + 20 + _EFFORT // (program.matrix.nnz + 100)
        more, doubtful = _one_by_one(open_, distinct(self._rows[open_])[1], suffices, budget)
        return np.array(sorted(kept + more), np.int64), len(more) if self._unsure else doubtful

    def _suffices(self, kept: list[int], more: list[int]) -> bool:
        return self._reproduced(np.array(kept + more, np.int64)) is not None

    def _reproduced(self, some: Ints) -> RestrictedSolution | None:
        """The solution on `some` and the violated scenarios, if it is the decision."""
        try:
            found = self._solution(some)
        except SolverError:
            self._unsure = True
            return None
        if not self._is_cheaper(found) and self._is_same(found, some):
            return found
        self._unsure |= self._may_be_same(found)
        return None

    def _solution(self, some: Ints) -> RestrictedSolution:
        rows = self._rows[np.concatenate([some, self._always])]
        restricted = RestrictedProblem(self._problem, rows, self._aggregate)
        # A lower cost proves a different decision, and saves the tie-break.
        if not (found := restricted.solve()).optimal or self._is_cheaper(found):
            return found
        return restricted.break_tie(found)

    def _may_be_same(self, found: RestrictedSolution) -> bool:
        """Whether a cone solver's error could be all that sets a solution apart."""
        return (
            not self._problem.polyhedral and self._is_close(found) and not self._is_cheaper(found)
        )

    def _is_slack(self, some: Ints) -> Bools:
        """Far from the boundary, where only the solver's error can make a scenario look needed."""
        return (self._scores[some] < -tol.SLACK) & (not self._problem.model.has_domain_constraints)

    def _error(self, members: Ints) -> float:
        """Members are on the boundary, so any room that they seem to have is the solver's error."""
        return -float(self._scores[members].clip(-tol.SLACK).min(initial=0))

    def _rivals(self, members: Ints) -> Ints:
        """Satisfied scenarios outside the support set that might stand in for a member."""
        problem, outside = self._problem, self._outside(members)
        error = 0 if problem.polyhedral else self._error(members)
        near, model = self._scores[outside] >= -tol.NEAR * max(error, 1), problem.model
        if not model.has_domain_constraints:
            outside, near = outside[near], near[near]
            if not model.recourse.size:
                return outside
        # At a domain constraint, or with recourse, only a nudge shows a scenario on its boundary.
        size = problem.scaling.size[: problem.size]
        nudge = (
            (tol.LINEAR_NUDGE if problem.polyhedral else tol.CURVED_NUDGE)
            * size
            * np.cos(np.arange(len(size)) ** 2)
        )
        rows = self._rows[outside]
        worst = np.maximum(
            *(self._tolerance.scores(problem.margins(self._x + s * nudge, rows)) for s in (1, -1))
        )
        return outside[worst > 1 if model.recourse.size else near | np.isinf(worst)]

    def _replaceable(self, members: Ints) -> bool:
        rivals = self._rivals(members)
        if not len(rivals) or not len(members):
            return False
        group = distinct(self._rows[np.concatenate([members, rivals])])[1]
        if np.isin(group[: len(members)], group[len(members) :]).any():
            return True
        # Among very many scenarios some are near by chance, and can still be told from a tie.
        tied = self._scores[rivals].max() >= -max(tol.NEAR * self._error(members), 1)
        for at in range(len(members)):
            some, found = self._completed(np.delete(members, at), rivals, self._problem.batch)
            if found is None or (tied and self._may_be_same(found)) or self._is_same(found, some):
                return True
        return False

    def _completed(
        self, some: Ints, rivals: Ints, count: int
    ) -> tuple[Ints, RestrictedSolution | None]:
        """`some` with the violated `rivals`, `count` at first, and their solution if any."""
        problem, called = self._problem, NONE

        def violators(found: RestrictedSolution) -> Ints:
            margins = problem.margins(found.x, self._rows[rivals])
            return worst_outside(margins, found.tolerance, called, max(count, len(called)))

        while True:
            present = np.concatenate([some, rivals[called]])
            rows = self._rows[np.concatenate([present, self._always])]
            try:
                found, violating = solve_restricted(problem, rows, self._aggregate, violators)
            except SolverError:
                return np.union1d(some, rivals), None
            if not len(violating):
                return present, found
            called = np.union1d(called, violating)

    def _barely_violated(self) -> Ints:
        """Those that a cone solver's error may have pushed off the boundary."""
        barely = self._scores[self._violated] <= tol.NEAR
        return NONE if self._problem.polyhedral else self._violated[barely]

    def _pile_up(self, members: Ints) -> bool:
        """Whether distinct scenarios lie on the boundary for the same reason, as at a cap.

        A relaxed program may need them all, yet its lower bound assumes that this never happens.
        Their responses to nudges of x are then linearly dependent.
        """
        members = np.union1d(members, self._barely_violated())
        problem, rows, count = self._problem, self._rows[members], len(members)
        if problem.rho is None or count < 2:
            return False
        if count > problem.size:
            return True
        size = problem.scaling.size[: problem.size]
        if problem.model.flat and problem.aggregable:
            responses = problem.subgradients(self._x, rows) * size
        else:
            nudges = (
                tol.CURVED_NUDGE
                * size
                * np.random.default_rng(0).normal(size=(count + 1, len(size)))
            )
            moved = [problem.excess(self._x + each, rows) for each in (*nudges, *-nudges)]
            responses = np.nan_to_num(np.transpose(moved), posinf=tol.CURVED_NUDGE)
        responses /= np.linalg.norm(responses, axis=1, keepdims=True).clip(tol.TINY)
        return bool(np.linalg.svdvals(responses)[-1] < tol.PILED_UP)


def _one_by_one(
    items: Ints, kinds: Ints, suffices: Callable[[list[int]], bool], budget: int
) -> tuple[list[int], int]:
    """Drop items from the end while the rest suffice, and count those that `budget` left unasked.

    Items of one kind are interchangeable: where one must stay, all do.
    """
    remaining, staying, unasked = items.tolist(), set(), 0
    if kinds.max(initial=0) > budget:
        return remaining, len(remaining)
    for at in reversed(range(len(items))):
        if kinds[at] in staying:
            continue
        if (budget := budget - 1) < 0:
            unasked += 1
        elif suffices(remaining[:at] + remaining[at + 1 :]):
            del remaining[at]
        else:
            staying.add(kinds[at])
    return remaining, unasked
