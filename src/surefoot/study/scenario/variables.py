"""A study's variables: their sizes, limits and labels."""

from collections.abc import Collection, Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.errors import InputError, located, suggest
from surefoot.scenario.data.names import Axes
from surefoot.study.expressions.builder import Expressions
from surefoot.study.expressions.functions import Value, check_entries, lifted, shape_of, shape_words
from surefoot.study.scenario.data import numbers
from surefoot.study.scenario.keys import VariableKeys

Shape = tuple[int, ...]


def shapes_of(
    declared: Mapping[str, VariableKeys], others: Mapping[str, Shape]
) -> dict[str, Shape]:
    """Each variable's size. It may be like one of the `others`, or like an earlier variable."""
    known = dict(others)
    for name, keys in declared.items():
        with located(f"variables.{name}"):
            known[name] = _shape(keys, known)
    return {name: known[name] for name in declared}


def _shape(keys: VariableKeys, known: Mapping[str, Shape]) -> Shape:
    for model in keys.like:
        if model not in known:
            raise InputError(
                f"like names {model!r:.60}, which is not data, a constant or an earlier variable. "
                + suggest(model, known)
            )
    if keys.size is not None:
        shape = tuple(keys.size)
    elif keys.labels:
        nested = all(isinstance(each, list) for each in keys.labels)
        shape = tuple(map(len, keys.labels)) if nested else (len(keys.labels),)
    elif len(keys.like) == 1:
        shape = known[keys.like[0]]
    else:
        shape = tuple(size for model in keys.like for size in known[model][-1:])
    if len(shape) > 2 or 0 in shape:
        raise InputError("a variable is a number, a vector or a matrix. Give it a size.")
    if keys.symmetric and (len(shape) != 2 or shape[0] != shape[1]):
        raise InputError("a symmetric variable is square. Give it a size such as [3, 3].")
    return shape


def labelling(
    declared: Mapping[str, VariableKeys],
    shapes: Mapping[str, Shape],
    data: Mapping[str, Axes],
    used: Collection[str],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The program's `like` and `labels`. It knows only the names that are `used`."""
    like: dict[str, Any] = {}
    labels: dict[str, Any] = {}
    for name, keys in declared.items():
        if name not in used:
            continue
        sides = data.get(keys.like[0], ()) if keys.like else ()
        if keys.labels is not None:
            labels[name] = keys.labels
        elif keys.like and all(model in used for model in keys.like):
            like[name] = keys.like
        elif sides and tuple(len(side or ()) for side in sides) == shapes[name]:
            labels[name] = sides if len(sides) > 1 else sides[0]
    return like, labels


def variable_of(
    name: str, keys: VariableKeys, shape: Shape, constants: dict[str, Value]
) -> tuple[Any, list[Any]]:
    """The variable, and the constraints that its `min` and `max` stand for."""
    check_entries(shape)
    low, high = (_limit(keys, side, shape, constants) for side in ("min", "max"))
    fixed = not any(isinstance(each, cp.Expression) for each in (low, high))
    if fixed and np.any((low > high) | (low == np.inf) | (high == -np.inf)):
        raise InputError("min is above max, so no value is allowed.")
    # The sign lets cvxpy see that square(norm(x) + y), say, is convex.
    nonnegative = lifted(low).is_nonneg() and not (keys.symmetric or keys.integer)
    variable = cp.Variable(
        shape, name=name, integer=keys.integer, symmetric=keys.symmetric, nonneg=nonnegative
    )
    limits = []
    for limit, sign, label in (
        (low, 1, f"{name} >= {keys.min}"),
        (high, -1, f"{name} <= {keys.max}"),
    ):
        if isinstance(limit, cp.Expression):
            limits.append((sign * (limit - variable) <= 0).set_label(label))
            continue
        limit = np.broadcast_to(limit, shape)
        binding = np.isfinite(limit) & ~(nonnegative & (sign > 0) & (limit == 0))
        if binding.any():
            gap = limit - variable if binding.all() else limit[binding] - variable[binding]
            limits.append((sign * gap <= 0).set_label(label))
    return variable, limits


def _limit(keys: VariableKeys, side: str, shape: Shape, constants: dict[str, Value]) -> Value:
    given = getattr(keys, side)
    with located(side):
        if given is None:
            return -np.inf if side == "min" else np.inf
        limit = Expressions(constants).value(given) if isinstance(given, str) else numbers(given)
        if shape_of(limit) not in ((), shape):
            raise InputError(f"{shape_words(limit)} does not fit a variable of size {list(shape)}.")
    return limit
