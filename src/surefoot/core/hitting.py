"""Search for a smallest conflict among very many items, within a fixed effort.

Sets of items are the bits of whole numbers. Any point breaks some items, and a conflict holds at
least one of those. So only a set that meets every such cut is worth testing, and each test that it
survives gives another cut.
"""

from collections.abc import Callable
from functools import reduce
from operator import and_

from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint

Broken = Callable[[list[int]], int | None]


class _SpentError(Exception):
    """The effort is used up."""


def smallest_conflict(
    count: int, known: int, broken: Broken, tests: int, steps: int
) -> tuple[list[int] | None, int]:
    """A smallest conflict if one is found below the `known` size, and a size that none is below.

    `broken(items)` gives all that some point breaks while it meets `items`, or None if no point
    does. It is called at most `tests` times. Early items are tried first.
    """
    search = _Search(broken, tests, steps)
    for size in range(1, known):
        try:
            if (found := search.extended([], (1 << count) - 1, [], 0, size)) is not None:
                return found, len(found)
        except (_SpentError, SolverError):
            return None, size
    return None, known


class _Search:
    def __init__(self, broken: Broken, tests: int, steps: int) -> None:
        self._broken, self._tests, self._steps = broken, tests, steps
        self._cuts: list[int] = []

    def extended(
        self, chosen: list[int], allowed: int, unmet: list[int], seen: int, room: int
    ) -> list[int] | None:
        """A conflict of `chosen` and up to `room` more. Of `seen` cuts, the `unmet` remain."""
        members = sum(1 << item for item in chosen)
        while True:
            checkpoint()
            unmet = [cut & allowed for cut in (*unmet, *self._cuts[seen:]) if not cut & members]
            seen, self._steps = len(self._cuts), self._steps - len(unmet) - 1
            if self._steps < 0 or (not unmet and seen >= self._tests):
                raise _SpentError
            if not unmet:
                if (cut := self._broken(chosen)) is None:
                    return chosen
                self._cuts.append(cut & ~members)
            elif not (candidates := _candidates(unmet, room)):
                return None
            else:
                first = candidates & -candidates
                allowed ^= first
                rest, more = [cut for cut in unmet if not cut & first], first.bit_length() - 1
                if found := self.extended([*chosen, more], allowed, rest, seen, room - 1):
                    return found


def _candidates(cuts: list[int], room: int) -> int:
    """Items of which one must come next, if `room` items are to meet all the cuts."""
    if room <= 1:
        return reduce(and_, cuts) if room else 0
    cuts, taken = sorted(cuts, key=int.bit_count), 0
    for cut in cuts:
        if not cut & taken:
            taken, room = taken | cut, room - 1
    return cuts[0] if room >= 0 else 0
