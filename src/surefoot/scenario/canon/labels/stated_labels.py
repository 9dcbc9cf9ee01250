"""The labels that the user gives to entries, with `like` and `labels`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp

from surefoot.core.errors import InputError, suggest
from surefoot.scenario.canon.statement import Statement
from surefoot.scenario.data.names import label_text

Labels = tuple[str, ...]
AxisKey = tuple[int, int]  # The id of a variable or a parameter, and one of its axes.


@dataclass(frozen=True, eq=False)
class StatedLabels:
    """What the user said: axes with labels of their `own`, and axes that are `like` another."""

    own: Mapping[AxisKey, Labels] = field(default_factory=dict)
    like: Mapping[AxisKey, AxisKey] = field(default_factory=dict)

    @classmethod
    def of(
        cls, statement: Statement, like: Mapping[Any, Any], labels: Mapping[Any, Any]
    ) -> "StatedLabels":
        if not like and not labels:
            return cls()
        leaves = [*statement.leaves("variables"), *statement.leaves("parameters")]
        own: dict[AxisKey, Labels] = {}
        alike: dict[AxisKey, AxisKey] = {}
        for key, given in labels.items():
            own |= _own_labels(_leaf(key, leaves), given)
        for key, given in like.items():
            models = given if isinstance(given, list | tuple) else [given]
            alike |= _like_axes(_leaf(key, leaves), [_leaf(each, leaves) for each in models])
        return cls(own, alike)


def _leaf(key: Any, leaves: Sequence[Any]) -> Any:
    if isinstance(key, cp.Variable | cp.Parameter):
        return key
    named = {each.name(): each for each in leaves}
    if not isinstance(key, str) or key not in named:
        raise InputError(
            f"{key!s:.60} is no variable or parameter of the program. {suggest(str(key), named)}"
        )
    return named[key]


def _own_labels(leaf: Any, given: Any) -> dict[AxisKey, Labels]:
    """`given` is a list of labels, or for a matrix one such list (or an empty one) an axis."""
    found = {}
    sides = given if leaf.ndim > 1 else [given]
    fault = f"The labels of {leaf.name()} must be " + (
        f"a list of {leaf.size} different names."
        if leaf.ndim < 2
        else f"a list of different names for each axis, which have the lengths {list(leaf.shape)}."
    )
    if not isinstance(sides, list | tuple) or len(sides) != leaf.ndim:
        raise InputError(fault)
    for axis, side in enumerate(sides):
        if side is None:
            continue
        if isinstance(side, str) or not isinstance(side, Iterable):
            raise InputError(fault)
        if labels := tuple(map(label_text, side)):
            if not len(labels) == len(set(labels)) == leaf.shape[axis]:
                raise InputError(fault)
            found[leaf.id, axis] = labels
    return found


def _like_axes(leaf: Any, models: Sequence[Any]) -> dict[AxisKey, AxisKey]:
    """One model of the same shape, one vector for each axis, or one for the last axis it fits."""
    if len(models) == 1 and models[0].shape == leaf.shape:
        return {(leaf.id, axis): (models[0].id, axis) for axis in range(leaf.ndim)}
    lengths = [each.shape[-1] if each.ndim else 0 for each in models]
    if tuple(lengths) == leaf.shape:
        places = list(range(leaf.ndim))
    elif len(models) == 1 and lengths[0] in leaf.shape:
        places = [max(axis for axis, size in enumerate(leaf.shape) if size == lengths[0])]
    else:
        shapes = " and ".join(f"{each.name()}, of shape {each.shape}" for each in models)
        raise InputError(f"{leaf.name()} has shape {leaf.shape}, so it cannot be like {shapes}.")
    return {
        (leaf.id, axis): (each.id, each.ndim - 1) for axis, each in zip(places, models, strict=True)
    }
