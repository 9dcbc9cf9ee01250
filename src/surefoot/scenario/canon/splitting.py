"""A margin that is the largest of some affine rows, such as `abs(flow) - limit`, as those rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.arrays import Ints

Part = tuple[Any, Ints]  # An expression, and the entry of a margin that each of its own lies below.

WIDE = 64  # With so many affine rows in a scenario, they are better handled one by one.


def whole(margins: Sequence[Any]) -> list[list[Part]]:
    """Each margin as its only part."""
    return [[(each, np.arange(each.size))] for each in margins]


def split(margins: Sequence[Any]) -> list[list[Part]]:
    """The affine parts of each margin, if all have such and there are many. Else it stays whole."""
    found = whole(margins)
    for at, margin in enumerate(margins):
        if not margin.is_affine():
            if (parts := _parts(margin, 1)) is None:
                return whole(margins)
            found[at] = parts
    rows = sum(part.size for parts in found for part, _ in parts)
    return found if rows >= WIDE else whole(margins)


def _parts(node: Any, sign: int) -> list[Part] | None:
    """Those of `sign * node`."""
    name, given = type(node).__name__, node.args
    if node.is_affine():
        return [(_flat(node if sign > 0 else -node), np.arange(node.size))]
    if name == "NegExpression":
        return _parts(given[0], -sign)
    if name in (("max", "norm_inf", "abs") if sign > 0 else ("min",)):
        sides = (sign,) if name in ("max", "min") else (1, -1)
        entries = np.arange(node.size).reshape(node.shape)
        if getattr(node, "axis", None) is not None and not node.keepdims:
            entries = np.expand_dims(entries, node.axis)
        entries = np.broadcast_to(entries, given[0].shape).ravel()
        return _moved(_joined(_parts(given[0], side) for side in sides), entries)
    if name == ("maximum" if sign > 0 else "minimum"):
        return _joined(_parts(_widened(each, node), sign) for each in given)
    kinked = [each for each in given if not each.is_affine()]
    if len(kinked) != 1 or kinked[0].size != node.size:
        return None
    others = [_flat(_widened(each, node)) for each in given if each is not kinked[0]]
    if name == "AddExpression":
        rest = sum(others[1:], others[0])
        return _each(_parts(kinked[0], sign), rest if sign > 0 else -rest, lambda a, b: a + b)
    if name in ("multiply", "DivExpression") and others[0].is_nonneg():
        combine = cp.multiply if name == "multiply" else lambda a, b: a / b
        return _each(_parts(kinked[0], sign), others[0], combine)
    return None


def _each(
    parts: list[Part] | None, other: Any, combine: Callable[[Any, Any], Any]
) -> list[Part] | None:
    """Each row, combined with its own entry of `other`."""

    def at(entries: Ints) -> Any:
        return other if np.array_equal(entries, np.arange(other.size)) else other[entries]

    return parts and [(combine(vector, at(entries)), entries) for vector, entries in parts]


def _moved(parts: list[Part] | None, places: Ints) -> list[Part] | None:
    return parts and [(vector, places[entries]) for vector, entries in parts]


def _joined(lists: Iterable[list[Part] | None]) -> list[Part] | None:
    joined: list[Part] = []
    for parts in lists:
        if parts is None:
            return None
        joined += parts
    return joined


def _flat(node: Any) -> Any:
    return node if node.ndim == 1 else cp.reshape(node, (node.size,), order="C")


def _widened(argument: Any, node: Any) -> Any:
    return argument if argument.shape == node.shape else argument + np.zeros(node.shape)
