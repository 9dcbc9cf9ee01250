"""Extreme ranking analysis: the best and the worst rank of each alternative."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools, Ints
from surefoot.core.blocks import Block, Section, Table, Text, counted, listed
from surefoot.core.charts import Placement
from surefoot.core.errors import LimitError, UndecidedError, check_limit
from surefoot.core.result import frame
from surefoot.core.work import in_threads, progress
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.results import Part, frozen
from surefoot.preference.robust import graphs
from surefoot.preference.robust.pairwise import by_value
from surefoot.proof.clock import tick, within
from surefoot.proof.forms import pack
from surefoot.proof.logic import Condition, Row
from surefoot.proof.system import Point

if TYPE_CHECKING:
    import pandas as pd

SECONDS = 20.0
MOST_RIVALS = 1_000
# The most searches that run side by side, without sharing the points that they find.
MOST_AT_ONCE = 24
FIRST_EFFORT = 60


@dataclass(frozen=True, eq=False, repr=False)
class Ranks(Part):
    """The extreme ranks. An unproved end lies too far out, never too far in.

    Attributes
    ----------
    ranks : dict
        Each alternative's best and worst rank.
    exact : bool
        Whether all ends are proved; `unproved` names the alternatives that have others.
    ends, proved : ndarray
        The same as alternatives x (best, worst).
    published : dict
        The ranks in the study's `published` column; `off_published` names those out of range.

    References
    ----------
    Kadziński, Greco and Słowiński, "Extreme ranking analysis in robust ordinal regression", Omega
    40 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.ranks().exact
    True
    """

    names: tuple[str, ...]
    ends: Ints
    proved: Bools
    published: dict[str, int]

    @cached_property
    def ranks(self) -> dict[str, tuple[int, int]]:
        return {n: (a, b) for n, (a, b) in zip(self.names, self.ends.tolist(), strict=True)}

    @property
    def exact(self) -> bool:
        return bool(self.proved.all())

    @property
    def unproved(self) -> list[str]:
        """The alternatives whose range may be too wide."""
        return [self.names[a] for a in np.flatnonzero(~self.proved.all(axis=1))]

    @property
    def off_published(self) -> list[str]:
        """The alternatives whose published rank no compatible model gives."""
        ends = self.ranks
        return [n for n, rank in self.published.items() if not ends[n][0] <= rank <= ends[n][1]]

    @property
    def warnings(self) -> tuple[str, ...]:
        said = (
            f"The search stopped with the ranks of {counted(len(self.unproved), 'alternative')} "
            "unproved: those ranges may be too wide, but are never too narrow."
        )
        return () if self.exact else (said,)

    def to_dict(self) -> dict[str, Any]:
        ranks = {name: list(ends) for name, ends in self.ranks.items()}
        found = {"ranks": ranks, "ranks_exact": self.exact, "ranks_unproved": self.unproved}
        audit = {"published": self.published, "off_published": self.off_published}
        return found | (audit if self.published else {})

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's best and worst rank, and whether both are proved."""
        columns: dict[str, Any] = {
            "best": self.ends[:, 0],
            "worst": self.ends[:, 1],
            "exact": self.proved.all(axis=1),
        }
        columns |= {"published": [*map(self.published.get, self.names)]} if self.published else {}
        return frame(columns, index=list(self.names))

    def places(self) -> Bools:
        """Alternatives by ranks: whether each rank lies in the alternative's range."""
        ranks = np.arange(1, len(self.names) + 1)
        return np.asarray((self.ends[:, :1] <= ranks) & (ranks <= self.ends[:, 1:]))

    def describe(self) -> list[Section]:
        stated = np.array([self.published.get(name, np.inf) for name in self.names])
        order = np.lexsort((self.ends[:, 0], self.ends.sum(axis=1), stated))
        names = [self.names[a] for a in order]
        notes = [] if self.exact else ["Proved"]
        rows = [
            [
                self.names[a],
                *([self.published.get(self.names[a])] if self.published else []),
                *self.ends[a].tolist(),
                *(["yes" if self.proved[a].all() else "no"] * len(notes)),
            ]
            for a in order
        ]
        text = (
            "The best and the worst rank in any model that fits the statements; ties share a rank."
        )
        places = [str(rank + 1) for rank in range(len(names))]
        chart = Placement("Possible ranks", names, "Rank", places, self.places()[order], None)
        table = Table(
            ["Alternative", *["Published"] * bool(self.published), "Best", "Worst", *notes], rows
        )
        if self.published:
            blocks: list[Block] = [Text(self._audit()), Text(text), table, chart]
            return [Section("The published ranks", "recommendation", blocks)]
        return [Section("Ranks", "certainty", [Text(text), table, chart])]

    def _audit(self) -> str:
        count, off = counted(len(self.published), "published rank"), self.off_published
        widths = {name: self.ranks[name][1] - self.ranks[name][0] for name in self.published}
        if off:
            return (
                f"No model that fits the statements gives {len(off):,} of the {count}: those of "
                f"{listed(off)}. Check the weights, shapes and ranges against the publisher's, and "
                "whether it rounded its figures or its scores."
            )
        if not any(widths.values()):
            return f"All {count} come back exactly."
        widest = max(widths, key=widths.__getitem__)
        best, worst = self.ranks[widest]
        return (
            f"Each of the {count} lies in its range, and {[*widths.values()].count(0):,} cannot "
            f"move. The widest range is that of {widest}: published {self.published[widest]}, and "
            f"anywhere from {best} to {worst}."
        )


class _Extremes:
    """Ranks that points have reached, and limits that none can pass; both are sides x names.

    Side 0 holds negated best ranks, so that each side seeks its largest number.
    """

    def __init__(self, compatible: CompatibleSet) -> None:
        self.compatible, self.values = compatible, compatible.model.values
        self.packed = pack(self.values)
        holding, failing = compatible.proved(by_value)
        self.necessary = ~failing.allowed
        self.open = holding.allowed & failing.allowed
        self.behind = (~holding.allowed).sum(axis=1)
        self.limits = np.stack([-1 - self.behind, 1 + self.behind + self.open.sum(axis=1)])
        self.reached = -self.limits[::-1]
        self.standing = self.necessary.sum(axis=1) - self.necessary.sum(axis=0)

    def pursue(self, side: int, a: int, effort: int, work: float) -> tuple[Point | None, int]:
        """Search for the model in which most open rivals fall behind a (side 0) or pass it.

        Returns any that is better than those known, and the work: steps x rows x parameters.
        The `effort` is cut to the `work` allowed, though not below that of a first round.
        """
        sign = 1 if side else -1
        rivals = np.flatnonzero(self.open[a])
        check_limit("open rivals in one search", len(rivals), MOST_RIVALS)
        rivals = rivals[np.argsort(-sign * self.standing[rivals], kind="stable")]
        goal = [Row((self.values[b] - self.values[a]) * sign, bool(side)) for b in rivals]

        def implied() -> list[tuple[int, int]]:
            edges = graphs.covers(self.necessary[np.ix_(rivals, rivals)])
            return [(b, c) for b, c in np.argwhere(edges.T if side else edges).tolist()]

        prover = self.compatible.prover
        search = prover.search(Condition([], []), goal=goal, implied=implied)
        base = sign * (1 + self.behind[a]) - (0 if side else len(rivals))
        search.score = self.reached[side, a] - base
        each = (len(goal) + len(prover.system.rows)) * prover.space.size
        try:
            search.run(min(effort, max(FIRST_EFFORT, work / each)))
        finally:
            self.limits[side, a] = min(self.limits[side, a], base + max(search.bound, search.score))
            self.reached[side, a] = base + search.score
        cell = search.best.evidence if search.best else None
        return cell.point if cell else None, (1 + search.steps) * each

    def observe(self, point: Point) -> None:
        (values, _), margin = point.values(self.packed)
        ascending = np.sort(values)
        surely = len(values) - np.searchsorted(ascending, values + margin, "right")
        perhaps = len(values) - 1 - np.searchsorted(ascending, values - margin)
        np.maximum(self.reached, [-1 - perhaps, 1 + surely], out=self.reached)


def ranks(
    compatible: CompatibleSet, time_limit: float | None = None, work: float = math.inf
) -> Ranks:
    """Short of the time limit, the result does not depend on the threads."""
    extremes = _Extremes(compatible)
    limits = extremes.limits
    with (
        suppress(UndecidedError, LimitError),
        within(SECONDS if time_limit is None else time_limit),
        progress("Extreme ranks", limits.size) as advance,
    ):

        def attempt(effort: int, allowed: float, task: list[int]) -> tuple[Point | None, int]:
            tick()
            return extremes.pursue(task[0], task[1], effort, allowed)

        # Each round searches deeper, so a hard alternative cannot use up the others' time.
        effort, together = FIRST_EFFORT, 2
        while work > 0 and len(waiting := np.argwhere(extremes.reached < limits)):
            # Those with few open rivals are the quickest, and include the leaders.
            waiting = waiting[np.argsort(extremes.open.sum(axis=1)[waiting[:, 1]], kind="stable")]
            while work > 0 and len(waiting):
                tasks, waiting = waiting[:together].tolist(), waiting[together:]
                before = np.count_nonzero(extremes.reached < limits)
                for point, spent in in_threads(partial(attempt, effort, work / len(tasks)), tasks):
                    work -= spent
                    if point:
                        extremes.observe(point)
                waiting = waiting[(extremes.reached < limits)[tuple(waiting.T)]]
                advance(int(before - np.count_nonzero(extremes.reached < limits)))
                together = min(together + 2, MOST_AT_ONCE)
            effort *= 10
    stated = zip(compatible.names, compatible.table.published, strict=False)
    published = {name: rank for name, rank in stated if rank}
    proved = (extremes.reached >= limits).T
    return Ranks(compatible.names, frozen(abs(limits.T)), frozen(proved), published)
