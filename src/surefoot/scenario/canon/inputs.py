"""Constants that change from solve to solve stay symbols, so that a model is compiled once."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import cvxpy as cp
import numpy as np

from surefoot.core.arrays import Floats

Signs = Mapping[int, int]  # By cvxpy's id of the constant: 1, -1, or 0 for either.
Thing = TypeVar("Thing")


class NumberNeededError(ValueError):
    """The form of the program depends on an input's value, as on that of an exponent."""


class Input(cp.Parameter):  # type: ignore[misc]
    """Stands for a constant of that `sign`. It lists no parameters, as those are scenario data."""

    def __init__(self, constant: Any, sign: int) -> None:
        super().__init__(
            constant.shape, constant.name(), id=constant.id, nonneg=sign > 0, nonpos=sign < 0
        )

    def parameters(self) -> list[Any]:
        return []

    @property
    def value(self) -> Floats:
        raise NumberNeededError(self.name())

    def __float__(self) -> float:
        return float(self.value)


def signs_of(constants: Iterable[Mapping[int, Floats]], keys: Iterable[int], known: Signs) -> Signs:
    """For each of the `keys`, the sign that its values share with any that is `known`."""

    def sign(key: int) -> int:
        values = np.array([each[key] for each in constants])
        shared = (s for s in (1, -1) if known.get(key, s) == s and (s * values >= 0).all())
        return next(shared, 0)

    return {key: sign(key) for key in keys}


def input_expressions(roots: Sequence[Any]) -> tuple[list[Any], bool]:
    """The largest parts that hold inputs and constants alone, and whether all enter affinely."""
    found: dict[int, Any] = {}
    held: dict[int, bool] = {}
    affine = True

    def holds(node: Any) -> bool:
        if id(node) not in held:
            held[id(node)] = isinstance(node, Input) or any(map(holds, node.args))
        return held[id(node)]

    seen, waiting = set(), [(root, True) for root in roots]
    while waiting:
        node, plainly = waiting.pop()
        is_expression = isinstance(node, cp.Expression)
        if not holds(node):
            continue
        if is_expression and not node.variables():
            if not node.parameters():
                found[id(node)], affine = node, affine and plainly
        elif id(node) not in seen:
            seen.add(id(node))
            waiting += [(each, not is_expression or node.is_atom_affine()) for each in node.args]
    return list(found.values()), affine


def uncached(thing: Thing) -> Thing:
    """A shallow copy without the values of its cached properties, which may rest on inputs."""
    kind = type(thing)
    copy = object.__new__(kind)
    for name, value in vars(thing).items():
        if not isinstance(getattr(kind, name, None), cached_property):
            vars(copy)[name] = value
    return copy
