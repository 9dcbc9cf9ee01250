"""Statements over a space: whether a claim can hold together with them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from surefoot.proof.logic import (
    TRUE,
    Clause,
    Condition,
    Formula,
    Row,
    Space,
    branches,
    condition,
)
from surefoot.proof.pruning import needed
from surefoot.proof.search import Attempt, Count, Search
from surefoot.proof.system import Point, System

FEWEST_PRUNED = 100


class Cell(NamedTuple):
    """A convex set that is not empty: the `groups` of a system, and a point in it."""

    system: System
    groups: list[int]
    point: Point

    @property
    def rows(self) -> list[Row]:
        """Those besides the space's own."""
        rows, starts = self.system.rows, self.system.starts
        return [each for g in self.groups for each in rows[starts[g] : starts[g + 1]]]


class Prover:
    """Statement k is group k + 1 of the system; the options of clauses follow."""

    def __init__(self, space: Space, statements: Sequence[Formula]) -> None:
        self.space, self.statements = space, statements
        self.conditions = [condition(each) for each in statements]
        self.convex = not any(each.clauses for each in self.conditions)

    @cached_property
    def system(self) -> System:
        return System(self.space).extended([each.rows for each in self.conditions])

    @cached_property
    def relaxation(self) -> Cell | None:
        """The convex parts of all statements: it holds every compatible point."""
        system = self.system
        if len(system.rows) > FEWEST_PRUNED:
            own = len(self.space.rows)
            keep = needed(system.dense()[:, own:])
            system = System(self.space).extended([list(compress(system.rows[own:], keep))])
        groups = list(range(1, system.groups))
        point = system.grow(groups).point
        return None if point is None else Cell(system, groups, point)

    @cached_property
    def cell(self) -> Cell | None:
        """A convex set of compatible points, or None where there is no such point."""
        return self.relaxation if self.convex or self.relaxation is None else self.find()

    def plus(self, statement: Formula) -> "Prover":
        """With one more statement, without writing out the others again."""
        other = Prover(self.space, [statement])
        other.system = self.system.extended([other.conditions[0].rows])
        other.statements, other.conditions = (
            [*self.statements, statement],
            self.conditions + other.conditions,
        )
        other.convex &= self.convex
        return other

    def find(
        self, claim: Formula = TRUE, among: Sequence[int] | None = None, near: Cell | None = None
    ) -> Cell | None:
        """A cell in which the claim and the statements (all, or those `among`) hold.

        The search starts `near` a cell that was found among the same statements.
        """
        for branch in branches(claim):
            if best := self.search(condition(branch), among, near=near).solve():
                return best.evidence
        return None

    def unclaimed(self, cell: Cell) -> Cell:
        """A cell that was found among all the statements, without its claim's convex part."""
        assert self.relaxation is not None
        claim = self.relaxation.system.groups
        return cell._replace(groups=[group for group in cell.groups if group != claim])

    def search(
        self,
        claim: Condition,
        among: Sequence[int] | None = None,
        goal: Sequence[Row] = (),
        implied: Callable[[], Iterable[tuple[int, int]]] = tuple,
        near: Cell | None = None,
    ) -> Search[Cell]:
        """A search for the cell in which most rows of the goal hold; they are its first options."""
        chosen = range(len(self.conditions)) if among is None else among
        clauses = [c for k in chosen for c in self.conditions[k].clauses] + claim.clauses
        options, counts = _numbered(clauses, [[each] for each in goal])
        base, hard = self.system, [k + 1 for k in chosen]
        if among is None and self.relaxation:
            base, hard, _ = self.relaxation
        system, first = base.extended([claim.rows, *options]), base.groups + 1
        hard = [*hard, base.groups]

        def oracle(order: list[int]) -> Attempt[Cell]:
            found, point = system.grow(hard, [first + option for option in order])
            if point is None:
                return Attempt(set(), [], None)
            cores = [[group - first for group in core if group >= first] for core in found]
            kept = set(order).difference(core[0] for core in cores)
            return Attempt(kept, cores, Cell(system, hard + [first + k for k in kept], point))

        stated = len(options) - sum(len(clause.options) for clause in claim.clauses)
        likely = [g - first for g in near.groups if 0 <= g - first < stated] if near else []
        return Search(oracle, len(options), counts, range(len(goal)), implied, likely)


def _numbered(
    clauses: Sequence[Clause], options: list[list[Row]]
) -> tuple[list[list[Row]], list[Count]]:
    counts = []
    for need, own in clauses:
        counts.append(Count(need, range(len(options), len(options) + len(own))))
        options += own
    return options, counts
