"""Solves the programs of a design, which need not be optimal for the certificate to hold."""

import time
from dataclasses import replace

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint, progress
from surefoot.scenario import tolerances as tol
from surefoot.scenario.stated.request import Effort
from surefoot.solvers.early import neighbourhood, search, search_hastily
from surefoot.solvers.named import solve_named
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram, Simplex, warm_simplex
from surefoot.solvers.two_stage.benders import TwoStageProgram

_FEW_OWN = 8  # Columns of a scenario. With so few, the rows of the means are most of the work.
_FIRST_SHARE, _LATER_SHARE = 0.8, 0.25  # Of the time that is left, for one search.


class Optimiser:
    """Neighbouring programs start from the last basis, and keep whole numbers that came hard.

    `adjustable` says that other variables can follow the path while the whole numbers stay. `gap`
    is the relative distance from the best possible objective that the first search left, and
    `hard` says that it took much work.
    """

    def __init__(self, effort: Effort, adjustable: bool, deadline: float | None) -> None:
        self._effort, self.adjustable, self._deadline = effort, adjustable, deadline
        self._simplex: Simplex | None = None
        self._proven: Simplex | None = None
        self._found: list[Floats] = []  # The whole numbers of the first search, and of the last.
        self.hard = False
        self.gap: float | None = None

    def solve(self, program: ConeProgram, rough: bool = False) -> Solution:
        """A `rough` answer takes known whole numbers, or else fractions.

        Only there is infeasibility proved, which is slow. Elsewhere it merely ends a path.
        """
        checkpoint()
        if not len(program.integer):
            if name := self._effort.solver:
                return solve_named(program, name, None, 0.0)
            return self._continuous(program, rough)
        known = [each for each in self._found if len(each) == len(program.integer)]
        for integers in known if self.adjustable and (rough or self.hard) else ():
            if (found := self._pinned(program, integers)).status is Status.OPTIMAL:
                return found
        relaxed = self._continuous(program.relaxation(), rough)
        if rough or relaxed.status is not Status.OPTIMAL:
            return relaxed
        if known and self.hard and not (self._effort.limited or self._effort.solver):
            found = self._searched(neighbourhood(program, relaxed, np.array(known)), relaxed.x)
            if found.status is Status.OPTIMAL:
                return found
        found = self._searched(program, relaxed.x)
        late = known and found.status is Status.TIME_LIMIT
        return self._pinned(program, known[-1]) if late else found

    def _searched(self, program: ConeProgram, relaxed: Floats) -> Solution:
        first, seconds = not self._found, None
        if self._deadline is not None:
            seconds = (self._deadline - time.monotonic()) * (
                _FIRST_SHARE if first else _LATER_SHARE
            )
            if seconds <= 0 and not first:
                return Solution(Status.TIME_LIMIT)
            seconds = max(seconds, tol.LEAST_SECONDS)
        gap = tol.DESIGN_GAP if self._effort.gap is None else self._effort.gap
        if name := self._effort.solver:
            with progress(f"Searching whole numbers with {name}"):
                found, hard = solve_named(program, name, seconds, gap), True
        elif self._effort.limited:
            found, hard = search(program, seconds, gap)
        else:
            found, hard = search_hastily(program, relaxed, gap, optional=not first)
        if found.status is not Status.OPTIMAL:
            return found
        integers = found.x[program.integer].round()
        if (pinned := self._pinned(program, integers)).status is not Status.OPTIMAL:
            if self._deadline is not None or name:
                raise SolverError("The integer solver's answer does not stand up to checking.")
            if (found := program.solve()).status is not Status.OPTIMAL:
                return found
            pinned = self._pinned(program, integers := found.x[program.integer])
        if first and not name:
            reached, bound = program.objective(pinned.x), program.objective(relaxed)
            self.gap = max(reached - max(bound, found.bound), 0) / max(abs(reached), tol.TINY)
        self._found, self.hard = [*self._found[:1], integers], hard if first else self.hard
        return pinned

    def _pinned(self, program: ConeProgram, values: Floats) -> Solution:
        found = self._continuous(program.pinned(values))
        rows = slice(len(program.limits))
        return replace(found, duals=found.duals[rows], binding=found.binding[rows])

    def _continuous(self, program: ConeProgram, proved: bool = False) -> Solution:
        if isinstance(program, TwoStageProgram) and (cut := program.by_cuts()):
            return cut
        self._simplex = simplex = warm_simplex(self._simplex, program)
        if simplex and isinstance(program, TwoStageProgram) and program.own.shape[1] <= _FEW_OWN:
            simplex.highs.price_cheaply()
        absurd = tol.HIGHEST_COST * (1 + float(np.abs(program.cost).sum()))
        doubtful = simplex and not proved and not simplex.highs.reaches(absurd)
        # One that has solved a neighbour needs no second opinion, which takes far longer.
        if doubtful and (simplex is self._proven or program.rough_point() is None):
            return Solution(Status.INFEASIBLE)
        if (found := program.solve(simplex=simplex)).status is Status.OPTIMAL:
            self._proven = simplex
        return found
