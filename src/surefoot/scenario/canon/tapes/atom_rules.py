"""cvxpy's atoms for many scenarios at once.

A value is a matrix with one row a scenario, or a single row if it is the same in all, and its
entries in C order. A `Rule` computes an atom's value, and passes subgradients back to its
arguments.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.affine.wraps import Wrap
from cvxpy.atoms.elementwise.elementwise import Elementwise
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.tapes.subgradients import ELEMENTWISE, REDUCTIONS, Reduction
from surefoot.scenario.canon.variables import gathered

Values = Sequence[Floats]
Back = Callable[[Floats, Values, Floats, int], Floats]
REARRANGING = {
    *("index", "special_index", "reshape", "transpose", "Promote", "broadcast_to", "upper_tri"),
    *("Hstack", "Vstack", "Concatenate", "diag_vec", "diag_mat"),
}
_RUNNING: dict[str, np.ufunc] = {"cumprod": np.multiply, "cummax": np.maximum}
_UNIVERSAL: dict[str, np.ufunc] = {
    "AddExpression": np.add,
    "NegExpression": np.negative,
    "multiply": np.multiply,
    "abs": np.abs,
}
_MOST_PROBES = 2_000


@dataclass(frozen=True)
class Rule:
    """`back(subgradient, arguments, value, which)` gives that in one argument, if known.

    `back_summed` is a quicker way to its sum over the scenarios.
    """

    forward: Callable[[Values], Floats]
    back: Back | None = None
    back_summed: Back | None = None


def rule_for(atom: Any, fixed: Sequence[Any]) -> Rule:
    """`fixed` holds the value of each argument that never changes, and None for the others."""
    name, shapes = type(atom).__name__, [each.shape for each in atom.args]
    if isinstance(atom, Wrap):
        return Rule(lambda values: values[0], lambda subgradient, *_: subgradient)
    if name in REARRANGING:
        return _rearranging(atom, shapes)
    if isinstance(atom, Elementwise | cp.multiply) or name in ELEMENTWISE:
        return _elementwise(atom, shapes)
    if name == "MulExpression" and all(1 <= len(shape) <= 2 for shape in shapes):
        return _matrix_product(shapes, fixed)
    if name in REDUCTIONS and all(each is not None for each in fixed[1:]):
        return _reduction(atom, REDUCTIONS[name](atom, fixed))
    if name in _RUNNING:
        return _running(_RUNNING[name], shapes[0], atom.axis)
    changing = [at for at, each in enumerate(fixed) if each is None]
    small = len(changing) == 1 and atom.args[changing[0]].size < _MOST_PROBES
    if small and isinstance(atom, AffAtom) and (rule := _probed(atom, fixed, changing[0])):
        return rule
    return _one_by_one(atom, shapes)


def dense(value: Any) -> Floats:
    array = np.asarray(value.toarray() if sparse.issparse(value) else value)
    if array.dtype.kind == "c" and array.imag.any():
        raise InputError("A complex number arrived where only real ones have a meaning.")
    return np.asarray(array.real, float)


class Gather:
    """Pick entries by their places (-1: a zero), and send subgradients back to them."""

    def __init__(self, places: Ints, width: int) -> None:
        self._places, self._width = places.ravel(), width
        start = int(self._places[0])
        run = start >= 0 and (self._places == start + np.arange(places.size)).all()
        self._run = slice(start, start + places.size) if run else None

    def __call__(self, values: Floats) -> Floats:
        return values[:, self._run] if self._run else gathered(values, self._places)

    def back(self, subgradient: Floats) -> Floats:
        if self._run == slice(0, self._width):
            return subgradient
        if self._run:
            spread = np.zeros((len(subgradient), self._width))
            spread[:, self._run] = subgradient
            return spread
        if self._width == 1:
            return np.asarray(subgradient[:, self._places == 0].sum(axis=1, keepdims=True))
        if self._sources is not None:
            return gathered(subgradient, self._sources)
        return np.asarray((self._matrix @ subgradient.T).T)

    @cached_property
    def _sources(self) -> Ints | None:
        """Which entry each one went to, if none went to several."""
        kept, sources = np.flatnonzero(self._places >= 0), np.full(self._width, -1)
        sources[self._places[kept]] = kept
        return sources if np.count_nonzero(sources >= 0) == len(kept) else None

    @cached_property
    def _matrix(self) -> Any:
        kept = np.flatnonzero(self._places >= 0)
        entries = (np.ones(len(kept)), (self._places[kept], kept))
        return sparse.csr_array(entries, (self._width, len(self._places)))


def side_by_side(values: Values) -> Floats:
    if len(values) == 1:
        return values[0]
    count = max(map(len, values))
    return np.concatenate([e if len(e) == count else e.repeat(count, 0) for e in values], axis=1)


def _numbered(shape: tuple[int, ...]) -> Ints:
    return np.arange(math.prod(shape)).reshape(shape)


def _rearranging(atom: Any, shapes: list[tuple[int, ...]]) -> Rule:
    starts = np.cumsum([0, *map(math.prod, shapes)])
    labels = [_numbered(shape) + start + 1.0 for shape, start in zip(shapes, starts, strict=False)]
    pick = Gather(dense(atom.numeric(labels)).astype(np.int64) - 1, int(starts[-1]))
    return Rule(
        lambda values: pick(side_by_side(values)),
        lambda subgradient, _, __, which: pick.back(subgradient)[
            :, starts[which] : starts[which + 1]
        ],
    )


def _elementwise(atom: Any, shapes: list[tuple[int, ...]]) -> Rule:
    name = type(atom).__name__
    partial, function = ELEMENTWISE.get(name), _UNIVERSAL.get(name)
    picks = {
        at: Gather(np.broadcast_to(_numbered(shape), atom.shape), math.prod(shape))
        for at, shape in enumerate(shapes)
        if shape != atom.shape
    }

    def widened(values: Values) -> Values:
        return [
            picks[at](v) if at in picks and v.shape[1] > 1 else v for at, v in enumerate(values)
        ]

    def forward(values: Values) -> Floats:
        wide = widened(values) if picks else values
        if function is None:
            return dense(atom.numeric(list(wide)))
        result: Floats = function(*wide) if function.nin == 1 else reduce(function, wide)
        return result

    def back(subgradient: Floats, values: Values, value: Floats, which: int) -> Floats:
        assert partial is not None
        if function is not np.add:
            subgradient = subgradient * partial(atom, widened(values), value, which)
        return picks[which].back(subgradient) if which in picks else subgradient

    return Rule(forward, back if partial else None)


def _matrix_product(shapes: list[tuple[int, ...]], fixed: Sequence[Any]) -> Rule:
    left, right = (1, *shapes[0])[-2:], (*shapes[1], 1)[:2]
    if sparse.issparse(fixed[0]):
        return _linear(sparse.kron(fixed[0].reshape(left), sparse.eye_array(right[1])).T, 1)
    if sparse.issparse(fixed[1]):
        return _linear(sparse.kron(sparse.eye_array(left[0]), fixed[1].reshape(right)), 0)

    # With a vector, a constant matrix needs no stacks.
    if fixed[0] is not None and right[1] == 1 and left[1] > 1:
        return _linear(fixed[0].reshape(left).T, 1)

    def back(subgradient: Floats, values: Values, _: Floats, which: int) -> Floats:
        subgradient = subgradient.reshape(-1, left[0], right[1])
        if which == 0:
            return _product(subgradient, values[1].reshape(-1, *right).swapaxes(1, 2))
        return _product(values[0].reshape(-1, *left).swapaxes(1, 2), subgradient)

    def back_summed(subgradient: Floats, values: Values, value: Floats, which: int) -> Floats:
        if which == 0 or len(values[0]) != len(subgradient):
            return np.asarray(back(subgradient, values, value, which).sum(axis=0, keepdims=True))
        return (values[0].reshape(-1, left[1]).T @ subgradient.reshape(-1, right[1])).reshape(1, -1)

    def forward(values: Values) -> Floats:
        return _product(values[0].reshape(-1, *left), values[1].reshape(-1, *right))

    return Rule(forward, back, back_summed)


def _product(left: Floats, right: Floats) -> Floats:
    """Stacks of matrices multiplied, as one large product wherever a side is shared."""
    if left.shape[2] == 1:
        product = left * right
    elif len(right) == 1:
        product = left.reshape(-1, left.shape[2]) @ right[0]
    elif len(left) == 1 and right.shape[2] == 1:
        product = right[:, :, 0] @ left[0].T
    elif right.shape[2] == 1:
        product = np.einsum("sij,sj->si", left, right[:, :, 0])
    else:
        product = left @ right
    return product.reshape(max(len(left), len(right)), -1)


def _linear(matrix: Any, which: int) -> Rule:
    return Rule(
        lambda values: values[which] @ matrix, lambda subgradient, *_: subgradient @ matrix.T
    )


def _probed(atom: Any, fixed: Sequence[Any], which: int) -> Rule | None:
    """An atom that is linear in one argument, learnt from its value at each unit vector."""
    shape = atom.args[which].shape

    def at(point: Floats) -> Floats:
        return dense(
            atom.numeric([*fixed[:which], point.reshape(shape), *fixed[which + 1 :]])
        ).ravel()

    matrix = np.array([at(unit) for unit in np.eye(math.prod(shape))])
    # cvxpy files some atoms under affine that are not.
    trial = 2 + np.cos(np.arange(len(matrix)) ** 2)
    linear = (np.abs(at(trial) - trial @ matrix) <= tol.LINEARITY * (trial @ np.abs(matrix))).all()
    return _linear(matrix, which) if linear else None


def _running(operation: np.ufunc, shape: tuple[int, ...], axis: int | None) -> Rule:
    shape = (math.prod(shape),) if axis is None or not shape else shape
    along = 1 + (axis or 0) % len(shape)
    return Rule(
        lambda v: operation.accumulate(v[0].reshape(-1, *shape), along).reshape(len(v[0]), -1)
    )


def _reduction(atom: Any, reduction: Reduction) -> Rule:
    places, axis = _numbered(atom.args[0].shape), getattr(atom, "axis", None)
    if axis is not None:
        places = np.moveaxis(places, axis, range(-np.size(axis), 0))
    pick, length = Gather(places, places.size), places.size // atom.size

    def runs(values: Values) -> Floats:
        return pick(values[0]).reshape(len(values[0]), atom.size, length)

    def back(subgradient: Floats, values: Values, value: Floats, _: int) -> Floats:
        partial = reduction.subgradient(runs(values), value[:, :, None])
        return pick.back((subgradient[:, :, None] * partial).reshape(len(subgradient), -1))

    return Rule(lambda values: reduction.value(runs(values)), back)


def _one_by_one(atom: Any, shapes: list[tuple[int, ...]]) -> Rule:
    def forward(values: Values) -> Floats:
        count = max(map(len, values))
        stacks = [
            np.broadcast_to(each.reshape(-1, *shape), (count, *shape))
            for each, shape in zip(values, shapes, strict=True)
        ]
        found = np.full((count, atom.size), np.nan)
        for at, arguments in enumerate(zip(*stacks, strict=True)):
            if all(np.isfinite(each).all() for each in arguments):
                found[at] = dense(atom.numeric([np.array(each) for each in arguments])).ravel()
        return found

    return Rule(forward)
