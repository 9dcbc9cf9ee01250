"""Search for an irreducible subset."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def irreducible(items: Sequence[Item], suffices: Callable[[list[Item]], bool]) -> list[Item]:
    """A subset that suffices, from which no item can go; `items` as a whole must suffice.

    Halving (Junker's QuickXplain) finds k of n items in about 2k log(n/k) calls. It prefers
    early items. `suffices` must be monotone: more items never hurt.
    """

    def needed(kept: list[Item], rest: list[Item], grew: bool) -> list[Item]:
        if grew and suffices(kept):
            return []
        if len(rest) <= 1:
            return rest
        early, late = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        late = needed(kept + early, late, True)
        return needed(kept + late, early, bool(late)) + late

    return needed([], list(items), True)
