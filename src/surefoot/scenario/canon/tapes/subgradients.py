"""Subgradients of the common atoms, by class name. Any other atom is solved without them."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from surefoot.core.arrays import Floats


def _first_equal(_: Any, values: Sequence[Floats], value: Floats, which: int) -> Any:
    chosen = values[which] == value
    for earlier in values[:which]:
        chosen = chosen & (earlier != value)
    return chosen


def _power(atom: Any, values: Sequence[Floats], *_: Any) -> Any:
    exponent = float(atom.p.value)
    return exponent * values[0] ** (exponent - 1)


# Each takes the atom, its arguments, its value, and the number of an argument.
ELEMENTWISE: dict[str, Callable[[Any, Sequence[Floats], Floats, int], Any]] = {
    "AddExpression": lambda *_: 1.0,
    "NegExpression": lambda *_: -1.0,
    "multiply": lambda _, v, __, which: v[1 - which],
    "DivExpression": lambda _, v, *__: 1 / v[1],
    "abs": lambda _, v, *__: np.sign(v[0]),
    "maximum": _first_equal,
    "minimum": _first_equal,
    "Power": _power,
    "PowerApprox": _power,
    "exp": lambda _, __, value, ___: value,
    "log": lambda _, v, *__: 1 / v[0],
    "log1p": lambda _, v, *__: 1 / (1 + v[0]),
    "entr": lambda _, v, *__: -np.log(v[0]) - 1,
    "xexp": lambda _, v, *__: (1 + v[0]) * np.exp(v[0]),
    "logistic": lambda _, v, *__: special.expit(v[0]),
    "HuberAtom": lambda atom, v, *_: 2 * v[0].clip(-atom.M.value, atom.M.value),
    "kl_div": lambda _, v, __, which: 1 - v[0] / v[1] if which else np.log(v[0] / v[1]),
    "rel_entr": lambda _, v, __, which: -v[0] / v[1] if which else np.log(v[0] / v[1]) + 1,
}


class Reduction(NamedTuple):
    """A function of the last axis, and its subgradient given the argument and the value."""

    value: Callable[[Floats], Floats]
    subgradient: Callable[[Floats, Floats], Any]


def _total(runs: Floats) -> Floats:
    return np.asarray(np.einsum("...i->...", runs))


def _squares(runs: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", runs, runs))


def _at(runs: Floats, places: Any) -> Any:
    return np.arange(runs.shape[-1]) == places[..., None]


def _norm(order: float) -> Reduction:
    def value(runs: Floats) -> Floats:
        return np.sqrt(_squares(runs)) if order == 2 else np.linalg.norm(runs, order, axis=-1)

    def subgradient(runs: Floats, norm: Floats) -> Any:
        if order == math.inf:
            return np.sign(runs) * _at(runs, np.abs(runs).argmax(-1))
        unit = runs / np.where(norm > 0, norm, 1)
        return unit if order == 2 else np.sign(unit) * np.abs(unit) ** (order - 1)

    return Reduction(value, subgradient)


def _quadratic_form(matrix: Any) -> Reduction:
    square = matrix.toarray() if sparse.issparse(matrix) else np.atleast_2d(matrix)
    return Reduction(
        lambda runs: _total((runs[:, 0] @ square) * runs[:, 0])[:, None],
        lambda runs, _: (runs[:, 0] @ (square + square.T))[:, None],
    )


def _sum_largest(count: float) -> Reduction:
    def shares(runs: Floats, _: Any = None) -> Any:
        return (count - np.argsort(np.argsort(-runs))).clip(0, 1)

    return Reduction(lambda runs: _total(runs * shares(runs)), shares)


def _spectral(shape: tuple[int, ...], symmetric: bool) -> Reduction:
    """The largest eigenvalue of the symmetric part, or the largest singular value."""

    def matrices(runs: Floats) -> Floats:
        stack = np.nan_to_num(runs, posinf=0, neginf=0).reshape(-1, *shape[-2:])
        return (stack + stack.swapaxes(1, 2)) / 2 if symmetric else stack

    def value(runs: Floats) -> Floats:
        stack = matrices(runs)
        top = np.linalg.eigvalsh(stack)[:, -1] if symmetric else np.linalg.svdvals(stack)[:, 0]
        return np.where(np.isfinite(_total(runs)), top.reshape(runs.shape[:2]), np.nan)

    def subgradient(runs: Floats, _: Floats) -> Any:
        if symmetric:
            left = right = np.linalg.eigh(matrices(runs))[1][:, :, -1]
        else:
            columns, _, rows = np.linalg.svd(matrices(runs), full_matrices=False)
            left, right = columns[:, :, 0], rows[:, 0]
        return (left[:, :, None] * right[:, None]).reshape(runs.shape)

    return Reduction(value, subgradient)


# Each takes the atom and the values of its arguments; all but the first are constant.
REDUCTIONS: dict[str, Callable[[Any, Sequence[Any]], Reduction]] = {
    "Sum": lambda *_: Reduction(_total, lambda runs, _: np.ones(runs.shape[-1])),
    "max": lambda *_: Reduction(lambda r: r.max(-1), lambda r, _: _at(r, r.argmax(-1))),
    "min": lambda *_: Reduction(lambda r: r.min(-1), lambda r, _: _at(r, r.argmin(-1))),
    "norm1": lambda *_: _norm(1),
    "norm_inf": lambda *_: _norm(math.inf),
    "Pnorm": lambda atom, _: _norm(float(atom.p)),
    "PnormApprox": lambda atom, _: _norm(float(atom.p)),
    "quad_over_lin": lambda _, fixed: Reduction(
        lambda runs: _squares(runs) / np.ravel(fixed[1]), lambda r, _: 2 * r / np.ravel(fixed[1])
    ),
    "QuadForm": lambda _, fixed: _quadratic_form(fixed[1]),
    "log_sum_exp": lambda *_: Reduction(
        lambda runs: special.logsumexp(runs, axis=-1), lambda runs, value: np.exp(runs - value)
    ),
    "sum_largest": lambda atom, _: _sum_largest(atom.k),
    "lambda_max": lambda atom, _: _spectral(atom.args[0].shape, symmetric=True),
    "sigma_max": lambda atom, _: _spectral(atom.args[0].shape, symmetric=False),
}
