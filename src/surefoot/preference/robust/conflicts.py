"""Irreducible infeasible subsets of the statements, and minimum correction sets."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.core.blocks import Block, Bullets, Section, Text, counted
from surefoot.core.errors import InputError, UndecidedError
from surefoot.core.subsets import irreducible
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.statements import Importance
from surefoot.preference.results import Part
from surefoot.proof.clock import within
from surefoot.proof.logic import TRUE, Formula
from surefoot.proof.prover import Prover
from surefoot.proof.search import Attempt, Count, Search

MOST_CONFLICTS = 20
MOST_REPAIRS = 5
MOST_TRIALS = 3_000
MOST_IN_BRIEF = 3
SECONDS = 3.0
ALONE = (
    "A statement that stands alone fails whatever else is said, for instance because it prefers "
    "an alternative that is no better on any criterion. Check its rows, and the directions."
)
WEIGHTS = (
    "Weights are shares that add up to 100%, and a criterion on which all alternatives are alike "
    "has none, unless it is given a range."
)


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts(Part):
    """Statements that contradict each other, and the fewest whose removal ends that.

    Attributes
    ----------
    conflicts : tuple of tuple of str
        No conflict holds, and each holds without any one of its statements.
    repairs : tuple of tuple of str
        Statements whose removal leaves the rest consistent.
    complete, smallest : bool
        Whether there is no other conflict, and no shorter repair.
    choquet_fits : bool or None
        For an additive study, whether a Choquet integral would meet the statements.
    hints : tuple of str
        The likely causes, where the conflicts show any.

    References
    ----------
    Mousseau, Figueira, Dias, Gomes da Silva and Clímaco, "Resolving inconsistencies among
    constraints on the parameters of an MCDA model", European Journal of Operational Research 147
    (2003).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.add("A > B").conflicts().repairs
    (('B > A',), ('A > B',))
    """

    conflicts: tuple[tuple[str, ...], ...]
    complete: bool
    repairs: tuple[tuple[str, ...], ...]
    smallest: bool
    choquet_fits: bool | None = None
    hints: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "conflicts": [list(each) for each in self.conflicts],
            "conflicts_complete": self.complete,
            "repairs": [list(each) for each in self.repairs],
            "repairs_smallest": self.smallest,
            "hints": list(self.hints),
        } | ({} if self.choquet_fits is None else {"choquet_fits": self.choquet_fits})

    def describe(self) -> list[Section]:
        if not self.conflicts:
            return [Section("Conflicts", "evidence", [Text("The statements are consistent.")])]
        more = "" if self.complete else " There may be more."
        blocks: list[Block] = [
            Text(f"No model fits all the statements on any one line below.{more}"),
            Bullets([_joined(each) for each in self.conflicts]),
        ]
        blocks += map(Text, self.hints)
        if self.repairs:
            size = counted(len(self.repairs[0]), "statement")
            proof = "no fewer will do" if self.smallest else "fewer might do"
            blocks += [
                Text(f"Withdrawing {size} is enough, and {proof}. Any one of these lines works:"),
                Bullets([_joined(each) for each in self.repairs]),
            ]
        if self.choquet_fits is not None:
            blocks.append(Text(_CHOQUET[self.choquet_fits]))
        return [Section("The statements contradict each other", "recommendation", blocks)]

    def in_brief(self) -> list[Section]:
        """For a study that is fitted in spite of them."""
        text = "No model fits all the statements. These conflicts are the first that were found:"
        lines = Bullets([_joined(each) for each in self.conflicts[:MOST_IN_BRIEF]])
        return [Section("Why one model is fitted", "evidence", [Text(text), lines])]


_CHOQUET = {
    True: 'A model in which criteria interact fits them all: try model = "choquet" (with '
    "rescale = true unless the criteria share one scale).",
    False: "A Choquet model, in which pairs of criteria interact, does not fit them either.",
}


def _joined(texts: Sequence[str]) -> str:
    return "; ".join(texts[:12]) + (f"; and {len(texts) - 12:,} more" if len(texts) > 12 else "")


class Subsets:
    """Which sets of statements can hold, together with a `claim`."""

    def __init__(self, prover: Prover, claim: Formula = TRUE) -> None:
        self.size = len(prover.statements)
        self._prover = Prover(prover.space, [*prover.statements, claim])

    def core(self, chosen: Sequence[int]) -> list[int] | None:
        """Some of the chosen statements that cannot hold, or None where all can."""
        prover, among = self._prover, [self.size, *chosen]
        cores, point = prover.system.grow([k + 1 for k in among])
        if point is None:
            return self._statements(cores[0])
        if prover.convex or prover.find(among=among):
            return None
        return list(chosen)

    def minimal(self, core: Sequence[int]) -> list[int]:
        return irreducible(sorted(core), lambda part: self.core(part) is not None)

    def attempt(self, order: list[int]) -> Attempt[bool]:
        """Keep each statement in turn that can still hold."""
        if self._prover.convex:
            found, point = self._prover.system.grow([self.size + 1], [k + 1 for k in order])
            cores = [self._statements(core) for core in found]
            if point is None:
                return Attempt(set(), [], None)
            return Attempt(set(order).difference(core[0] for core in cores), cores, True)
        kept, cores = list(order), []
        while (core := self.core(kept)) is not None:
            # From the whole leading run, so that the core ends as early in the order as any can.
            leading = kept[: max(map(kept.index, core), default=-1) + 1]
            core = irreducible(leading, lambda part: self.core(part) is not None)
            if not core:
                return Attempt(set(), [], None)
            kept.remove(core[-1])
            cores.append(core[::-1])
        return Attempt(set(kept), cores, True)

    def _statements(self, groups: list[int]) -> list[int]:
        return [group - 1 for group in groups if 0 < group <= self.size]


def minimal_conflicts(subsets: Subsets) -> tuple[list[list[int]], bool]:
    """Up to `MOST_CONFLICTS`, shortest first, and whether they are all.

    A further conflict lacks a statement of each known one, so the search withdraws such sets.
    """
    everything, found = range(subsets.size), dict[frozenset[int], None]()
    waiting, tried = deque([frozenset[int]()]), set[frozenset[int]]()
    if (core := subsets.core(everything)) is None:
        return [], True
    found[frozenset(subsets.minimal(core))] = None
    with suppress(UndecidedError), within(SECONDS):
        for core in sorted(subsets.attempt(list(everything)).cores, key=len)[:MOST_CONFLICTS]:
            found[frozenset(subsets.minimal(core))] = None
        for _ in range(MOST_TRIALS):
            if not waiting or len(found) > MOST_CONFLICTS:
                break
            without = waiting[0]
            conflict = min((each for each in found if not each & without), key=len, default=None)
            if not conflict and (rest := subsets.core(sorted(set(everything) - without))):
                found[conflict := frozenset(subsets.minimal(rest))] = None
            further = [
                wider for k in sorted(conflict or ()) if (wider := without | {k}) not in tried
            ]
            tried.update(further)
            waiting.popleft()
            waiting.extend(further)
    ordered = sorted(map(sorted, found), key=lambda each: (len(each), each))
    return ordered[:MOST_CONFLICTS], not waiting and len(found) <= MOST_CONFLICTS


def smallest_repairs(subsets: Subsets) -> tuple[list[list[int]], bool]:
    everything = range(subsets.size)
    search, repairs = Search(subsets.attempt, subsets.size, goal=everything), []
    with suppress(UndecidedError), within(SECONDS):
        # Statements that are often in conflict go last, which soon gives a short repair.
        blame = np.zeros(subsets.size)
        for _ in range(20):
            for core in search.suggest(np.argsort(blame, kind="stable").tolist()).cores:
                blame[core] += 1 / len(core)
        search.run()
    best = search.best
    with suppress(UndecidedError), within(SECONDS):
        while best:
            repairs.append([k for k in everything if k not in best.kept])
            if not search.finished or len(repairs) == MOST_REPAIRS:
                break
            counts = [Count(search.score, everything), *(Count(1, each) for each in repairs)]
            best = Search(subsets.attempt, subsets.size, counts).solve()
    return sorted(repairs), search.finished


def conflicts(compatible: CompatibleSet) -> Conflicts:
    if compatible.consistent:
        return Conflicts((), True, (), True)
    subsets = Subsets(compatible.prover)
    found, complete = minimal_conflicts(subsets)
    repairs, smallest = smallest_repairs(subsets)

    def worded(sets: list[list[int]]) -> tuple[tuple[str, ...], ...]:
        return tuple(dict.fromkeys(tuple(compatible.texts[k] for k in each) for each in sets))

    hints = _hints(compatible, found)
    fits = None if WEIGHTS in hints else _choquet_fits(compatible)
    return Conflicts(worded(found), complete, worded(repairs), smallest, fits, hints)


def _hints(compatible: CompatibleSet, found: list[list[int]]) -> tuple[str, ...]:
    """Statements on weights alone say nothing against the rows."""
    hints = []
    for conflict in found:
        weights = [s for k in conflict if isinstance(s := compatible.statements[k], Importance)]
        if len(weights) == len(conflict):
            hints += [*(each.note for each in weights), WEIGHTS]
        elif len(conflict) == 1:
            hints.append(ALONE)
    return tuple(dict.fromkeys(filter(None, hints)))


def _choquet_fits(compatible: CompatibleSet) -> bool | None:
    """None where the question has no meaning, or no quick answer."""
    if not compatible.model.marginal:
        return None
    criteria = tuple(
        replace(each, breakpoints=None, shape=None) for each in compatible.table.criteria
    )
    table, fits = replace(compatible.table, criteria=criteria), None
    for rescale in (False, True):
        settings = replace(compatible.settings, model="choquet", rescale=rescale)
        with suppress(InputError, UndecidedError), within(SECONDS):
            fits = fits or replace(compatible, table=table, settings=settings).consistent
    return fits
