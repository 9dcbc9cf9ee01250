"""Every operator and function that an expression may use.

A value is a NumPy array or number where it is fixed, and a cvxpy expression where it depends on
the variables, the data or a swept constant.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.errors import InputError, check_limit
from surefoot.scenario.canon.averages import expected, shortfall
from surefoot.scenario.canon.tapes.applied import Applied

Value = Any
MOST_ENTRIES = 4_000_000
KEYWORDS = (
    "axis",
    "keepdims",
    "p",
    "q",
    "k",
    "M",
    "beta",
    "alpha",
    "ddof",
    "order",
    "shape",
    "level",
)
STACKS = ("hstack", "vstack", "concatenate", "stack", "bmat")
WORDS = {"pi": math.pi, "inf": math.inf, "True": True, "true": True, "False": False, "false": False}

_ATOMS = """
    abs bmat concatenate cvar diag diff dotsort entr exp
    harmonic_mean hstack huber inv_pos inv_prod kl_div kron lambda_max lambda_min
    lambda_sum_largest lambda_sum_smallest log log1p log_det log_normcdf log_sum_exp loggamma
    logistic matmul matrix_frac maximum minimum mixed_norm multiply neg norm norm1 norm2 normNuc
    norm_inf outer pos prod ptp quad_form quad_over_lin rel_entr scalar_product scalene sigma_max
    sqrt square squeeze stack sum sum_largest sum_smallest sum_squares tr_inv trace transpose tv
    upper_tri vdot vec_to_upper_tri vstack xexp
"""
_OF_DATA = """
    sin cos tan arcsin arccos arctan sinh cosh tanh deg2rad rad2deg floor ceil round sign cbrt
    log2 log10 expm1
"""


def is_fixed(value: Value) -> bool:
    return not isinstance(value, cp.Expression)


def is_decided(value: Value) -> bool:
    """Whether the value depends on a variable."""
    return not is_fixed(value) and not value.is_constant()


def shape_of(value: Value) -> tuple[int, ...]:
    return tuple(np.shape(value) if is_fixed(value) else value.shape)


def shape_words(value: Value) -> str:
    shape = shape_of(value)
    if len(shape) < 2:
        return f"a vector of {shape[0]:,}" if shape else "a single number"
    return f"a {' x '.join(map(str, shape))} matrix"


def check_entries(shape: tuple[int, ...]) -> None:
    check_limit("entries in one value", math.prod(shape), MOST_ENTRIES)


def lifted(value: Value) -> Value:
    return cp.Constant(np.asarray(value, dtype=float)) if is_fixed(value) else value


def matrix_product(left: Value, right: Value) -> Value:
    pair = f"{shape_words(left)} and {shape_words(right)}"
    if not shape_of(left) or not shape_of(right):
        raise InputError(f"@ stands between {pair}. To multiply by a single number, write *.")
    if shape_of(left)[-1] != shape_of(right)[0]:
        raise InputError(
            f"the sizes do not match: {pair}. @ pairs {shape_of(left)[-1]:,} entries on its left "
            f"with {shape_of(right)[0]:,} on its right."
        )
    return lifted(left) @ lifted(right)


def times(left: Value, right: Value) -> Value:
    if math.prod(shape_of(left)) > 1 and math.prod(shape_of(right)) > 1:
        raise InputError(
            f"* between {shape_words(left)} and {shape_words(right)} is ambiguous. Write a @ b "
            "for the matrix or inner product, or multiply(a, b) for entry by entry."
        )
    return cp.multiply(lifted(left), lifted(right))


def divided(left: Value, right: Value) -> Value:
    if is_decided(right):
        raise InputError("dividing by a variable is not convex. For x > 0, write inv_pos(x).")
    if is_fixed(right) and not np.all(right):
        raise InputError("this divides by zero.")
    if is_decided(left):
        return cp.multiply(left, 1 / right)
    return lifted(left) / lifted(right)


def power(x: Value, p: Value) -> Value:
    if not is_fixed(p):
        if is_decided(x):
            raise InputError("the exponent of a variable must be a fixed number.")
        return cp.exp(cp.multiply(p, np.log(x) if is_fixed(x) else cp.log(x)))
    if is_fixed(x):
        check_entries(np.broadcast_shapes(np.shape(x), np.shape(p)))
        return np.float_power(x, p)
    if np.ndim(p):
        raise InputError("the exponent must be a single number.")
    if is_decided(x):
        return cp.power(x, p)
    # cvxpy rounds exponents, and takes every power for positive: wrong for the cube of a loss.
    raised = Applied(partial(_raised, exponent=p), x)
    return cp.abs(raised) if x.is_nonneg() or p % 2 != 1 else raised


def _raised(base: Value, exponent: float) -> Value:
    return np.float_power(base, exponent)


def _of_data(name: str, x: Value) -> Value:
    if is_decided(x):
        raise InputError(f"{name} is not convex, so it takes data and constants, not variables.")
    return getattr(np, name)(x) if is_fixed(x) else Applied(getattr(np, name), x)


def _extreme(name: str, x: Value, *others: Value, **options: Value) -> Value:
    if others:  # cvxpy would read the 0 of max(x, 0) as an axis.
        raise InputError(
            f"{name} takes one vector or matrix. To compare several values write "
            f"{name}imum(a, b); along an axis write {name}(x, axis=0)."
        )
    return getattr(cp, name)(x, **options)


def _running(name: str, x: Value, axis: Value = 0) -> Value:
    return getattr(cp, name)(x, range(len(shape_of(x)) or 1)[axis])


def _statistic(name: str, x: Value, *others: Value, **options: Value) -> Value:
    if not is_fixed(x) and x.size == 1:
        raise InputError(
            f"{name} works within one scenario, where this is a single number. For a mean over the "
            "scenarios, write expected(...); or put a known value under [constants]."
        )
    return getattr(cp, name)(x, *others, **options)


def _shortfall(loss: Value, level: Value = None) -> Value:
    if level is None:
        raise InputError("give the level too: shortfall(loss, 0.95) is the mean of the worst 5%.")
    return shortfall(lifted(loss), level)


def _fixed(value: Value) -> Value:
    if not is_fixed(value):
        raise InputError("the first argument must be fixed numbers.")
    return value


def _dimensions(shape: Value) -> tuple[int, ...]:
    if not is_fixed(shape) or np.ndim(shape) > 1 or np.size(shape) > 2 or np.any(shape % 1):
        raise InputError("a size is a whole number, or a pair of them.")
    sizes = tuple(int(each) for each in np.atleast_1d(shape))
    check_entries(sizes)
    return sizes


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: getattr(cp, name) for name in _ATOMS.split()},
    **{name: partial(_of_data, name) for name in _OF_DATA.split()},
    **{name: partial(_extreme, name) for name in ("max", "min")},
    **{name: partial(_statistic, name) for name in ("mean", "std", "var")},
    **{name: partial(_running, name) for name in ("cumsum", "cumprod", "cummax")},
    "expected": lambda term: expected(lifted(term)),
    "shortfall": _shortfall,
    "power": power,
    "convolve": lambda weights, x: cp.convolve(_fixed(weights), x),
    "pnorm": lambda x, p=2, axis=None, keepdims=False: cp.pnorm(x, p, axis, keepdims),
    "geo_mean": lambda x, p=None: cp.geo_mean(x, p),
    "reshape": lambda x, shape, order="F": cp.reshape(x, _dimensions(shape), order),
    "vec": lambda x, order="F": cp.vec(x, order),
    "eye": lambda n: np.eye(_dimensions(np.array([n, n]))[0]),
    "ones": lambda shape: np.ones(_dimensions(shape)),
    "zeros": lambda shape: np.zeros(_dimensions(shape)),
}
OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "*": times,
    "/": divided,
    "**": power,
    "@": matrix_product,
}
