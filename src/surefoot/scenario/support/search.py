"""The scenarios that a decision rests on, confirmed by solving on them alone.

Decisions are compared, never costs alone. Every violated scenario counts, and so does any scenario
in doubt: a larger count only loosens the upper bound.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import distinct
from surefoot.scenario.data.spread import finite
from surefoot.scenario.gate.tolerance import plain_steps, response
from surefoot.scenario.gate.verify import UnmetError
from surefoot.scenario.solve.passes import Optimum
from surefoot.scenario.solve.restricted import RestrictedSolution


@dataclass(frozen=True, eq=False)
class Support:
    """Places in the pool. The `holding` members are not violated.

    `degenerate` says that another set would do as well, or that this is not ruled out.
    """

    members: Ints
    holding: Ints
    degenerate: bool
    doubtful: int
    repeated: bool


class SupportSearch(ABC):
    """How each scenario stands at an optimum, and whether another solution is that decision."""

    def __init__(self, optimum: Optimum) -> None:
        self._problem, self._rows = problem, rows = optimum.problem, optimum.pool.rows
        self._found = found = optimum.found
        self._x = found.x
        self._tolerance = problem.tolerance(self._x, found.boundary)
        self._margins = problem.margins(self._x, rows)
        self._scores = self._tolerance.scores(self._margins)
        self._violated = np.flatnonzero(self._scores > 1)
        if problem.rho is None and len(self._violated):
            raise UnmetError("the solver did not meet the constraints accurately")
        working = found.working
        self._inside = self._scores[working] <= 1
        near = np.flatnonzero(np.abs(self._scores) <= tol.NEAR)
        self._watched = np.union1d(working[self._inside], near[self._scores[near] <= 1][:2000])
        self._to_beat: float | None = None

    def run(self) -> Support:
        members, doubtful = self._members()
        strays = self._strays(members)
        everyone = np.sort(np.concatenate([members, strays, self._violated]))
        doubtful = min(doubtful + len(strays), len(everyone))
        degenerate = doubtful > 0 or self._replaceable(members)
        return Support(
            everyone,
            np.union1d(members, strays),
            degenerate,
            doubtful,
            repeats(self._rows, everyone, self._scores[everyone])
            or (not degenerate and self._pile_up(members)),
        )

    @abstractmethod
    def _members(self) -> tuple[Ints, int]:
        """The satisfied scenarios that the decision rests on, and how many are in doubt."""

    @abstractmethod
    def _replaceable(self, members: Ints) -> bool:
        """Whether the decision survives the loss of some member, with all the others present."""

    def _pile_up(self, members: Ints) -> bool:
        """It matters only to a lower bound."""
        return False

    def _outside(self, members: Ints) -> Ints:
        """The satisfied scenarios that are no members."""
        satisfied = self._scores <= 1
        satisfied[members] = False
        return np.flatnonzero(satisfied)

    def _is_cheaper(self, found: RestrictedSolution) -> bool:
        return found.beats(self._to_beat)

    def _is_close(self, found: RestrictedSolution) -> bool:
        problem, size = self._problem, self._problem.model.size
        x, scaling = self._x[:size], problem.scaling
        reach = scaling.size[:size] + np.abs(x - scaling.origin[:size]) * (not problem.integer)
        allowed = (
            tol.LINEAR_SAME if problem.polyhedral else tol.CURVED_SAME
        ) * reach + tol.SAME_ROUNDING * np.abs(x)
        return found.optimal and not (np.abs(found.x[:size] - x) > allowed).any()

    def _is_same(self, found: RestrictedSolution, some: Ints) -> bool:
        """Whether a solution is next to the decision, and satisfies whom the decision satisfies."""
        if not self._is_close(found):
            return False
        watched, others = self._watched, ~np.isin(self._watched, some, assume_unique=True)
        if self._problem.model.recourse.size:  # Its margins are dear, and in the solver's units.
            watched, others = watched[others], others[others]
        if not len(watched):
            return True
        margins = self._problem.margins(found.x, self._rows[watched])
        if not self._problem.model.recourse.size and self._have_moved(margins):
            return False
        if not len(margins := margins[others]):
            return True
        if self._tolerance.scores(margins).max() <= 1:
            return True
        return bool(
            np.minimum(self._tolerance.scores(margins), found.tolerance.scores(margins)).max() <= 1
        )

    def _have_moved(self, margins: Floats) -> bool:
        """Beside the rows' spread: in units that an offset inflated, any decision is close."""
        tolerance = self._tolerance
        share = tol.LINEAR_SAME if self._problem.polyhedral else tol.CURVED_SAME
        allowed = share * tolerance.unit + tol.NEAR * tolerance.threshold
        before, tape = self._margins[self._watched], self._problem.model.measure
        if tape is None or not (moved := np.abs(finite(margins) - finite(before)) > allowed).any():
            return False
        # Where all the scenarios tie, what is left of the spread is the solver's error.
        size = response(tape, self._x, self._rows[self._watched], before, plain_steps(self._x))
        return bool((moved & (tolerance.unit > tol.CURVED_NUDGE * share * size)).any())

    def _strays(self, members: Ints) -> Ints:
        """Scenarios past the boundary within the tolerance, unless a member shares the value."""
        past = np.setdiff1d(np.flatnonzero((self._scores > 0) & (self._scores <= 1)), members)
        values, noise = self._margins[past], self._tolerance.noise
        unexplained: Bools = values > noise
        for member in members if unexplained.any() else ():
            unexplained &= np.abs(values - self._margins[member]) > noise
        return past[unexplained.any(axis=1)]


def repeats(rows: Floats, members: Ints, scores: Floats) -> bool:
    """Whether two members are equal rows. Their `scores` would then be equal too."""
    with np.errstate(invalid="ignore"):
        close = np.flatnonzero(np.diff(np.sort(scores)) < 1)
    if not len(close):
        return False
    suspects = members[np.argsort(scores)[np.union1d(close, close + 1)]]
    return len(distinct(rows[suspects])[0]) < len(suspects)
