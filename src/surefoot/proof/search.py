"""Which options can hold together: branch and cut over the cores that an oracle finds.

The oracle alone decides what can hold, exactly. HiGHS sees only zeros and ones: it bounds counts
and suggests what to try, so there is no big-M constant and no epsilon.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import UndecidedError
from surefoot.proof.clock import remaining, tick

Evidence = TypeVar("Evidence")
WHOLE = 1e-6
# Rows reach HiGHS this many at a time, which bounds the memory that they take on the way.
PIECE = 256


class Attempt(NamedTuple, Generic[Evidence]):
    """What an oracle finds on trying options in an order; `evidence` is None if nothing holds.

    `kept` hold together. No core does. Where a leading run of the order does not hold, either a
    core lies within it or `kept` is at least as large.
    """

    kept: set[int]
    cores: list[list[int]]
    evidence: Evidence | None


class Count(NamedTuple):
    """At least `need` of the options are kept."""

    need: int
    options: Collection[int]


class Search(Generic[Evidence]):
    """Keep options so that every count is met, and as many of the `goal` as can be.

    `best` is the best attempt so far, and no attempt keeps more than `bound` of the goal. A pair
    (a, b) in `implied` says that wherever option a holds, so does b. The `likely` options are
    tried first.
    """

    def __init__(
        self,
        oracle: Callable[[list[int]], Attempt[Evidence]],
        size: int,
        counts: Sequence[Count] = (),
        goal: Collection[int] = (),
        implied: Callable[[], Iterable[tuple[int, int]]] = tuple,
        likely: Collection[int] = (),
    ) -> None:
        self.best: Attempt[Evidence] | None = None
        self.score, self.bound, self.steps = -1, len(goal), 0
        self._oracle, self._size, self._counts, self._implied = oracle, size, counts, implied
        self._goal, self._likely = set(goal), set(likely)
        self._known: set[frozenset[int]] = set()
        self._fresh: list[list[int]] = []
        # Each open node: its bound, and the options that it fixes.
        self._nodes: list[tuple[int, dict[int, int]]] = [(self.bound, {})]
        self._master: _Master | None = None

    @property
    def finished(self) -> bool:
        return self.score >= self.bound

    def suggest(self, order: list[int]) -> Attempt[Evidence]:
        """Try an order that is likely to do well."""
        attempt = self._oracle(order)
        if attempt.evidence is None:
            self._nodes, self.bound = [], -1
            return attempt
        for core in attempt.cores:
            if (key := frozenset(core)) not in self._known:
                self._known.add(key)
                self._fresh.append(core)
        score = len(attempt.kept & self._goal)
        if score > self.score and all(
            len(attempt.kept.intersection(options)) >= need for need, options in self._counts
        ):
            self.best, self.score = attempt, score
        return attempt

    def run(self, effort: float = math.inf) -> None:
        """Go on until finished, or for `effort` more steps that leave the bound where it is."""
        if not self._known and self.best is None:
            self.suggest(sorted(range(self._size), key=lambda option: option not in self._likely))
        while not self.finished and effort > 0:
            tick()
            self._step()
            # The highest bound comes next, and among equals the deepest.
            self._nodes.sort(key=lambda node: node[0])
            before, self.steps = self.bound, self.steps + 1
            self.bound = max([self.score, *(bound for bound, _ in self._nodes)])
            effort -= self.bound >= before

    def solve(self, effort: float = math.inf) -> Attempt[Evidence] | None:
        """The best attempt, or None where the counts cannot be met."""
        self.run(effort)
        if not self.finished:
            raise UndecidedError("The search was cut short.")
        return self.best

    def _step(self) -> None:
        master = self._master = self._master or _Master(
            self._size, self._counts, self._goal, self._likely, self._implied()
        )
        master.exclude(self._fresh)
        self._fresh = []
        bound, fixed = self._nodes[-1]
        shares = master.solve(fixed) if bound > self.score else None
        if shares is not None:
            bound = min(bound, math.floor(shares[list(self._goal)].sum() + WHOLE))
        if shares is None or bound <= self.score:
            self._nodes.pop()
            return
        self._nodes[-1] = bound, fixed
        self.suggest(np.argsort(-shares.round(6), kind="stable").tolist())
        doubt = np.minimum(shares, 1 - shares)
        depth = WHOLE if doubt.max() < WHOLE else 0.05
        if bound <= self.score or any((1 - shares[core]).sum() < 1 - depth for core in self._fresh):
            return
        if doubt.max() < WHOLE:
            raise UndecidedError("The search made no progress.")
        option = int(np.argmax(doubt * (1 + master.involvement)))
        self._nodes[-1:] = [(bound, fixed | {option: 0}), (bound, fixed | {option: 1})]


class _Master:
    """The linear relaxation: a share between 0 and 1 for each option."""

    def __init__(
        self,
        size: int,
        counts: Sequence[Count],
        goal: set[int],
        likely: set[int],
        implied: Iterable[tuple[int, int]],
    ) -> None:
        from surefoot.solvers.highs import LinearProgram

        self._size = size
        self.involvement = np.zeros(size)
        cost = -self._marked([goal or range(size), likely]).sum(axis=0)
        # Solves are many and short, so what HiGHS works out before each counts most.
        quick: dict[str, Any] = {
            "simplex_scale_strategy": 0,
            "simplex_dual_edge_weight_strategy": 1,
        }
        self._program = LinearProgram(cost, 0, 1, tolerance=1e-8, **quick)
        self._program.add_rows(self._marked([c.options for c in counts]), [c.need for c in counts])
        self._implied = np.array(list(implied), np.int64).reshape(-1, 2)

    def exclude(self, cores: list[list[int]]) -> None:
        for start in range(0, len(cores), PIECE):
            rows = self._marked(cores[start : start + PIECE])
            self.involvement += 0.5 ** rows.sum(axis=1) @ rows
            self._program.add_rows(rows, upper=rows.sum(axis=1) - 1)
        # An implication binds only once something can lower the share of what it implies.
        lowered, due = self.involvement > 0, np.zeros(len(self._implied), bool)
        while (fresh := lowered[self._implied[:, 1]] & ~due).any():
            lowered[self._implied[fresh, 0]], due = True, due | fresh
        pairs, self._implied = self._implied[due], self._implied[~due]
        for start in range(0, len(pairs), PIECE):
            firsts, seconds = pairs[start : start + PIECE].T[:, :, None].tolist()
            self._program.add_rows(self._marked(seconds) - self._marked(firsts), 0)

    def solve(self, fixed: dict[int, int]) -> Floats | None:
        from surefoot.solvers.outcome import Status

        lower, upper = np.zeros(self._size), np.ones(self._size)
        lower[list(fixed)] = upper[list(fixed)] = list(fixed.values())
        self._program.set_bounds(np.arange(self._size), lower, upper)
        outcome = self._program.solve(remaining())
        if outcome.status is Status.TIME_LIMIT:
            raise UndecidedError("The time limit passed during a search.")
        return None if outcome.status is Status.INFEASIBLE else outcome.x

    def _marked(self, sets: Sequence[Collection[int]]) -> Floats:
        rows = np.zeros((len(sets), self._size))
        for each, members in zip(rows, sets, strict=True):
            each[list(members)] = 1
        return rows
