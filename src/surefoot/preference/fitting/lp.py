"""Linear programs that pick one model. Their answers are rounded, and prove nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.proof.clock import remaining, tick
from surefoot.proof.forms import Form
from surefoot.proof.hull import hull
from surefoot.proof.logic import AtLeast, Row, Space, all_of, row
from surefoot.proof.prover import Cell, Prover
from surefoot.solvers.conic import Cone, solve_conic
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.outcome import Outcome, Status

# How much of an optimum a later stage may give up, and the least gain that counts as one.
SLACK, GAIN = 1e-8, 1e-6
# This many rows, across as many coordinates, make a factorisation dense.
FEWEST_FILLING = 200


class Program:
    """The closure of a convex set of models with unit 1.

    The variables are prefix sums of the coordinates, in which every form is sparse.
    """

    def __init__(self, space: Space, rows: Sequence[Row]) -> None:
        self.space = space
        size = space.size
        self._steps = sparse.eye_array(size, format="csr") - sparse.eye_array(size, k=-1)
        self._equal = self.matrix([space.unit, *space.ties])
        self._blocks, self._floors = [self._steps], [np.zeros(size)]
        # The last column is a level that `widest` raises.
        self._program = LinearProgram(np.zeros(size + 1))
        self._program.add_rows(self._steps, 0)
        self._targets = np.append(1.0, np.zeros(len(space.ties)))
        self._program.add_rows(self._equal, self._targets, self._targets)
        self.require([each.form for each in [*space.given, *rows]], 0.0)

    def matrix(self, forms: Sequence[Form]) -> Any:
        entries = [
            (k, place - 1, -step / form.denominator)
            for k, form in enumerate(forms)
            for place, step in form.steps.items()
            if place
        ]
        rows, columns, values = np.array(entries).reshape(-1, 3).T
        places = rows.astype(int), columns.astype(int)
        return sparse.csr_array((values, places), shape=(len(forms), self.space.size))

    def require(self, forms: Sequence[Form], floor: float) -> None:
        self._blocks.append(self.matrix(forms))
        self._floors.append(np.full(len(forms), floor))
        self._program.add_rows(self._blocks[-1], floor)

    def lift(self, forms: Sequence[Form]) -> None:
        """Keep the forms at or above the level."""
        self._program.add_rows(sparse.hstack([self.matrix(forms), -np.ones((len(forms), 1))]), 0)

    def widest(self) -> tuple[float, Floats] | None:
        """The highest level, up to 1, and a point at it; None where there is no point."""
        self._program.set_cost(np.append(np.zeros(self.space.size), -1.0))
        self._program.set_bounds(self.space.size, -np.inf, 1)
        return self._solved()

    def most(self, form: Form) -> tuple[float, Floats] | None:
        self._program.set_cost(np.append(-self.matrix([form]).toarray(), 0.0))
        return self._solved()

    def minimum_norm(self, floors: Sequence[tuple[Form, float]] = ()) -> Floats:
        """The point of least norm, which no order of rows or choice of solver can change."""
        tick()
        above = sparse.vstack([*self._blocks, self.matrix([form for form, _ in floors])])
        limits = np.concatenate([*self._floors, [floor for _, floor in floors]])
        outcome = solve_conic(
            np.zeros(self.space.size),
            sparse.vstack([self._equal, -above]),
            np.concatenate([self._targets, -limits]),
            [Cone("zero", len(self._targets)), Cone("nonnegative", len(limits))],
            self.space.size * (self._steps.T @ self._steps),
            tolerance=1e-10,
            time_limit=remaining(),
            fills_in=min(self.space.size, len(limits) - self.space.size) > FEWEST_FILLING,
        )
        if not _optimal(outcome):
            raise SolverError("The compatible set is too thin to pick a model from.")
        return self._coordinates(outcome.x)

    def _solved(self) -> tuple[float, Floats] | None:
        tick()
        outcome = self._program.solve(remaining())
        return (
            (-outcome.objective, self._coordinates(outcome.x[:-1])) if _optimal(outcome) else None
        )

    def _coordinates(self, prefix: Floats) -> Floats:
        return self.space.normalised(np.maximum(self._steps @ prefix, 0))


def _optimal(outcome: Outcome) -> bool:
    if outcome.status is Status.TIME_LIMIT:
        tick()
    return outcome.status is Status.OPTIMAL


def above(space: Space, forms: Sequence[Form], level: float) -> AtLeast | Row:
    floor = space.unit * Fraction(round(level * 10**9), 10**9)
    return all_of(row(form - floor) for form in forms)


@dataclass
class Goal:
    """Make the least of the `forms` large. `more` names others that a point has below a level."""

    forms: list[Form] = field(default_factory=list)
    more: Callable[[Floats, float], list[Form]] = lambda x, level: []
    level: float = -np.inf


def choose(prover: Prover, goals: Sequence[Goal], cell: Cell | None = None) -> Floats:
    """A compatible model that is best on each goal in turn, and then central.

    Where a `cell` is given, the search keeps to it.
    """
    space, roaming = prover.space, cell is None and not prover.convex
    cell = cell or prover.cell
    assert cell is not None
    for stage, goal in enumerate(goals):
        trial: Cell | None = cell
        while trial:
            if (level := _raise(space, trial, goals[:stage], goal)[0]) > goal.level:
                cell, goal.level = trial, level
            if not roaming or goal.level >= 1 - GAIN:
                break
            kept = [above(space, done.forms, done.level - SLACK) for done in goals[:stage]]
            trial = prover.find(all_of([*kept, above(space, goal.forms, goal.level + GAIN)]))
            # Those rows would leave no room to step inside the statements at the end.
            trial = trial and prover.unclaimed(trial)
    return _central(space, cell, list(goals))


def _raise(space: Space, cell: Cell, done: Sequence[Goal], goal: Goal) -> tuple[float, Floats]:
    program = _keeping(space, cell, done)
    program.lift(goal.forms)
    while found := program.widest():
        level, x = found
        goal.forms += (fresh := goal.more(x, level - SLACK))
        program.lift(fresh)
        if not (_repaired(program, done, x) or fresh):
            return found
    return -np.inf, space.normalised(cell.point.x[0, :-1])


def _keeping(space: Space, cell: Cell, goals: Sequence[Goal]) -> Program:
    program = Program(space, cell.rows)
    for goal in goals:
        program.require(goal.forms, goal.level - 2 * SLACK)
    return program


def _repaired(program: Program, goals: Sequence[Goal], x: Floats) -> bool:
    """Whether the point broke a goal that was reached, by a form that is now required too."""
    broken = False
    for goal in goals:
        goal.forms += (fresh := goal.more(x, goal.level - 4 * SLACK))
        program.require(fresh, goal.level - 2 * SLACK)
        broken |= bool(fresh)
    return broken


def _central(space: Space, cell: Cell, goals: list[Goal]) -> Floats:
    rows = cell.rows
    found = hull(Prover(space, [AtLeast(len(rows), tuple(rows))] if rows else []))
    assert found is not None
    forms = [each.form for own in found.conditions for each in own.rows]
    forms += [each.form for each in space.given if each.strict]
    forms += [Form.run(j, j + 1) for j in np.flatnonzero(space.positive).tolist()]
    # Only the signs of these forms matter, so each is scaled to a largest coefficient of 1.
    forms = [Form(form.steps, max(map(abs, form.plateaus()[1]))) for form in forms]
    room = Goal(forms)
    room.level = _raise(space, cell, goals, room)[0]
    program = _keeping(space, cell, [*goals, room])
    while _repaired(program, goals, x := program.minimum_norm()):
        pass
    if room.level > 100 * SLACK:
        return x
    # The optimum lies on a boundary that is not compatible, so step just inside.
    return np.asarray(x + 1e-5 * (_raise(space, cell, [], room)[1] - x))
