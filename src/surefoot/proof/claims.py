"""Which of many claims can hold: proofs in bulk first, then one search for each that is left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import UndecidedError
from surefoot.core.work import progress
from surefoot.proof import signs
from surefoot.proof.forms import Form, Packed, pack
from surefoot.proof.logic import Formula, at_least, negation, row
from surefoot.proof.prover import Cell, Prover
from surefoot.proof.system import Point

MOST_TRIED = 500


class Bounds(NamedTuple):
    """Claims that are `shown` to be possible, and those still `allowed`; the rest is undecided."""

    shown: Bools
    allowed: Bools


def settle(
    prover: Prover,
    bounds: Bounds,
    claim: Callable[[int], Formula],
    seen: Callable[[Cell, Ints], Bools],
    decided: Callable[[int], None] | None = None,
    priority: Callable[[Ints], Floats] | None = None,
) -> None:
    """Close the gap between the bounds in place, as far as time allows. Claims are flat indices.

    `seen` says which claims a cell shows. `decided` hears of each claim that a search settles,
    and may settle others from it.
    """
    shown, allowed = bounds.shown.reshape(-1), bounds.allowed.reshape(-1)
    waiting = np.flatnonzero(allowed & ~shown)
    near = prover.cell if len(waiting) else None
    if priority and len(waiting):
        waiting = waiting[np.argsort(priority(waiting), kind="stable")]
    with progress("Deciding the remaining claims", len(waiting)) as advance:
        while before := len(waiting):
            first, waiting = int(waiting[0]), waiting[1:]
            try:
                cell = prover.find(claim(first), near=near)
            except UndecidedError:
                return
            if cell is None:
                allowed[first] = False
            else:
                near = cell
                shown[first] = shown[waiting[seen(cell, waiting)]] = True
            if decided:
                decided(first)
            waiting = waiting[allowed[waiting] & ~shown[waiting]]
            advance(before - len(waiting))


def settle_pairs(
    prover: Prover,
    bounds: Bounds,
    can_pass: Bools,
    claim: Callable[[int, int], Formula],
    seen: Callable[[Cell, Ints, Ints], Bools],
) -> None:
    """Settle claims about pairs [a, b] that a better a, or a worse b, can only help.

    `can_pass[a, b]` is False where b is known to be at least as good as a in every model.
    """
    count = len(can_pass)

    def decided(pair: int) -> None:
        a, b = divmod(pair, count)
        if bounds.allowed[a, b]:
            bounds.shown[np.ix_(~can_pass[a], ~can_pass[:, b])] = True
        else:
            bounds.allowed[np.ix_(~can_pass[:, a], ~can_pass[b])] = False

    def nearness(pairs: Ints) -> Floats:
        standing = (~can_pass).sum(axis=0)
        return np.asarray(standing[pairs % count] - standing[pairs // count], float)

    settle(
        prover,
        bounds,
        lambda pair: claim(*divmod(pair, count)),
        lambda cell, pairs: seen(cell, *np.divmod(pairs, count)),
        decided,
        nearness,
    )


def _reached(point: Point, forms: Packed, left: Ints, right: Ints) -> tuple[Bools, Bools, Bools]:
    """Where the left form is surely above, equal to, and below the right one."""
    (values, residues), margin = point.values(forms)
    gaps = values[left] - values[right]
    return (
        gaps > margin,
        (abs(gaps) <= margin) & (residues[left] == residues[right]),
        gaps < -margin,
    )


def _cells(prover: Prover) -> tuple[Cell, Cell]:
    assert prover.relaxation is not None and prover.cell is not None
    return prover.relaxation, prover.cell


def pairwise_signs(prover: Prover, forms: Sequence[Form]) -> tuple[Bounds, Bounds]:
    """Whether form a can be at least form b, and whether it can exceed it, at [a, b]."""
    outer, inner = _cells(prover)
    packed = pack(forms)
    upper = np.ascontiguousarray(signs.order(outer, packed))
    lower = upper if prover.convex else np.ascontiguousarray(signs.order(inner, packed))
    reach = Bounds((lower == 0) | (lower == 1), upper >= 0)
    exceed = Bounds(lower == 1, upper >= 1)
    for strict, bounds in ((True, exceed), (False, reach)):

        def claim(a: int, b: int, strict: bool = strict) -> Formula:
            return row(forms[a] - forms[b], strict)

        def seen(cell: Cell, a: Ints, b: Ints, strict: bool = strict) -> Bools:
            above, equal, _ = _reached(cell.point, packed, a, b)
            shown = above if strict else above | equal
            # A cell is dear to find, and cheap to look round in.
            rest = np.flatnonzero(~shown)[:MOST_TRIED]
            most = signs.compare(cell, packed, a[rest], b[rest])
            shown[rest] = (most >= strict) & (most <= 1)
            return shown

        settle_pairs(prover, bounds, exceed.allowed, claim, seen)
        reach.shown[exceed.shown] = True
    return reach, exceed


@dataclass(frozen=True, eq=False)
class Tests:
    """Many claims of one shape: at least `need` of a few comparisons of `forms` hold.

    Arrays are tests x comparisons, and `used` marks those that count. A comparison says that the
    left form is at least the right one, or above it where strict. Where `separate`, the
    comparisons of a test share no parameter, and no row of a cell links them.
    """

    __test__ = False

    forms: Sequence[Form]
    left: Ints
    right: Ints
    strict: Bools
    used: Bools
    need: Ints
    separate: bool = False

    @staticmethod
    def single(forms: Sequence[Form], left: Ints, right: Ints) -> "Tests":
        """Each test is one weak comparison."""
        used = np.ones((len(left), 1), bool)
        return Tests(forms, left[:, None], right[:, None], ~used, used, np.ones(len(left), int))

    @cached_property
    def packed(self) -> Packed:
        return pack(self.forms)

    def formula(self, test: int) -> Formula:
        used = self.used[test]
        parts = zip(
            self.left[test, used],
            self.right[test, used],
            self.strict[test, used].tolist(),
            strict=True,
        )
        rows = (row(self.forms[a] - self.forms[b], strict) for a, b, strict in parts)
        return at_least(int(self.need[test]), rows)

    def at(self, point: Point, tests: Ints | slice = slice(None)) -> tuple[Bools, Bools]:
        """Which tests surely pass at the point, and which surely fail."""
        above, equal, below = _reached(point, self.packed, self.left[tests], self.right[tests])
        strict, used, need = self.strict[tests], self.used[tests], self.need[tests]
        passing = (used & (above | (equal & ~strict))).sum(axis=1)
        not_failing = (used & ~(below | (equal & strict))).sum(axis=1)
        return passing >= need, not_failing < need

    def decide(self, prover: Prover, known: Ints | None = None) -> tuple[Bounds, Bounds]:
        """Which tests can pass, and which can fail.

        `known` is 1 for a test that is already known always to pass, and -1 never to.
        """
        if known is not None:
            passing, failing = (Bounds(known * way > 0, known * way > 0) for way in (1, -1))
            rest = known == 0
            tables = ("left", "right", "strict", "used", "need")
            others = replace(self, **{name: getattr(self, name)[rest] for name in tables})
            for whole, part in zip((passing, failing), others.decide(prover), strict=True):
                whole.shown[rest], whole.allowed[rest] = part
            return passing, failing
        outer, inner = _cells(prover)
        passing, failing = self._on(outer)
        if not prover.convex:
            within = self._on(inner)
            passing = Bounds(within[0].shown, passing.allowed)
            failing = Bounds(within[1].shown, failing.allowed)
        settle(prover, passing, self.formula, lambda cell, tests: self.at(cell.point, tests)[0])
        settle(
            prover,
            failing,
            lambda test: negation(self.formula(test)),
            lambda cell, tests: self.at(cell.point, tests)[1],
        )
        return passing, failing

    def _on(self, cell: Cell) -> tuple[Bounds, Bounds]:
        count = len(self.forms)
        pairs, back = np.unique((self.left * count + self.right)[self.used], return_inverse=True)
        left, right = np.divmod(pairs, count)
        both = signs.compare(cell, self.packed, np.append(left, right), np.append(right, left))
        ahead, behind = np.full((2, *self.used.shape), -1)
        ahead[self.used], behind[self.used] = both.reshape(2, -1)[:, back]
        can_pass, can_fail = ahead >= self.strict, behind >= ~self.strict
        to_fail = self.used.sum(axis=1) - self.need + 1
        return (
            self._counted(can_pass, can_pass & (ahead <= 1), self.used & ~can_fail, self.need),
            self._counted(can_fail, can_fail & (behind <= 1), self.used & ~can_pass, to_fail),
        )

    def _counted(self, allowed: Bools, shown: Bools, certain: Bools, need: Ints) -> Bounds:
        # Comparisons that are each possible need not be possible together.
        others = (shown & ~certain).sum(axis=1)
        together = certain.sum(axis=1) + (others if self.separate else np.minimum(others, 1))
        return Bounds(together >= need, allowed.sum(axis=1) >= need)
