"""Small rewrites of cvxpy expressions. None changes the user's own objects."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy import constraints
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.affine.wraps import symmetric_wrap
from cvxpy.reductions.complex2real.complex2real import Complex2Real

from surefoot.core.errors import InputError


def rewritten(
    roots: Sequence[Any],
    before: Callable[[Any], Any] | None = None,
    after: Callable[[Any, Any], Any] | None = None,
) -> list[Any]:
    """Copies of expressions or constraints, in which shared parts stay shared.

    `before(node)` may answer with a replacement for a whole subtree. `after(node, copy)` gives the
    final form of a node whose arguments are done.
    """
    done: dict[int, Any] = {}

    def visit(node: Any) -> Any:
        if id(node) not in done:
            new = before(node) if before and isinstance(node, cp.Expression) else None
            if new is None:
                arguments = [visit(each) for each in node.args]
                same = all(a is b for a, b in zip(arguments, node.args, strict=True))
                new = node if same else node.copy(arguments)
                new = after(node, new) if after else new
            done[id(node)] = new
        return done[id(node)]

    return [visit(root) for root in roots]


def nodes(roots: Sequence[Any], stop: Callable[[Any], bool] = lambda _: False) -> Iterator[Any]:
    """Each expression under `roots` once, in reading order, but none below where `stop` holds."""
    seen, waiting = set(), list(reversed(roots))
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            if isinstance(node, cp.Expression):
                yield node
                if stop(node):
                    continue
            waiting += reversed(node.args)


def with_constants(roots: Sequence[Any], values: Mapping[int, Any]) -> list[Any]:
    """Put in the parameters that have `values`, and turn division by data into a product.

    A value is an array, or a symbol for one. Empty slices are worked out, and variables lose
    bounds that are parameters.
    """

    def constant(node: Any) -> Any:
        if isinstance(node, cp.Variable) and node.parameters():
            rest = node.attributes | {"bounds": None}
            return cp.Variable(node.shape, node.name(), node.id, **rest)
        if not isinstance(node, cp.Parameter) or node.id not in values:
            return None
        value = values[node.id]
        return value if isinstance(value, cp.Expression) else cp.Constant(value)

    def finish(_: Any, node: Any) -> Any:
        if isinstance(node, cp.Expression) and node.size and not all(e.size for e in node.args):
            return _without_empty(node)
        if (
            isinstance(node, DivExpression)
            and node.args[1].parameters()
            and node.args[0].variables()
        ):
            return cp.multiply(1 / node.args[1], node.args[0])
        settings = (node.get_data() or []) if isinstance(node, cp.atoms.atom.Atom) else []
        if not any(isinstance(each, cp.Parameter) for each in settings):
            return node
        if any(isinstance(each, cp.Parameter) and each.id not in values for each in settings):
            raise InputError(
                f"In {node}, an exponent or a threshold cannot come from the scenarios."
            )
        known = [float(values[e.id]) if isinstance(e, cp.Parameter) else e for e in settings]
        return type(node)(*node.args, *known)

    return rewritten(roots, constant, finish)


def _without_empty(node: Any) -> Any:
    if type(node).__name__ in ("Hstack", "Vstack", "Concatenate"):
        kept = [each for each in node.args if each.size]
        return cp.concatenate(kept, node.axis) if hasattr(node, "axis") else type(node)(*kept)
    return cp.Constant(np.reshape(node.numeric([np.ones(e.shape) for e in node.args]), node.shape))


def _holds_complex(item: Any) -> bool:
    return any(isinstance(node, cp.Constant) and node.is_complex() for node in nodes([item]))


def real_form(expression: Any) -> list[Any]:
    """The real part of an expression that holds complex constants, and any imaginary part."""
    if not _holds_complex(expression):
        return [expression]
    try:
        real, imaginary = Complex2Real().canonicalize_tree(expression, {}, {})
    except (NotImplementedError, AssertionError, ValueError) as error:
        raise InputError(f"Complex numbers are not supported in {quoted(expression)}.") from error
    zero = cp.Constant(np.zeros(expression.shape))
    return [zero if real is None else real, *([] if imaginary is None else [imaginary])]


def standard_form(constraint: Any) -> list[Any]:
    """The same demand by real constraints that are not empty, one matrix to an inequality."""
    if not constraint.size:
        return []
    if _holds_complex(constraint):
        if isinstance(constraint, constraints.Inequality):
            return [real_form(constraint.expr)[0] <= 0]
        if isinstance(constraint, constraints.Equality):
            return [part == 0 for part in real_form(constraint.expr)]
        raise InputError(f"Complex numbers are not supported in {quoted(constraint)}.")
    if isinstance(constraint, constraints.PSD) and len(constraint.shape) > 2:
        return [constraint.expr[at] >> 0 for at in np.ndindex(constraint.shape[:-2])]
    return [constraint]


def selection(constraint: Any) -> tuple[Any, list[Any]]:
    """A `FiniteSet` by booleans. The values nearest 0 come last, so the tie-break prefers them."""
    if constraint.vec.parameters() or constraint.vec.variables():
        raise InputError(f"The values of {quoted(constraint)} must be constants.")
    values = np.unique(constraint.vec.value)
    values = values[np.argsort(np.abs(values), kind="stable")][::-1]
    chosen = cp.Variable((constraint.size, len(values)), boolean=True)
    entries = cp.vec(constraint.expre, order="C")
    return chosen, [entries == chosen @ values, cp.sum(chosen, axis=1) == 1, chosen >= 0]


def margins(constraint: Any) -> list[Any]:
    """Expressions that are at most 0 exactly where the constraint holds."""
    parts = constraint.args
    match constraint:
        case constraints.Inequality():
            return [constraint.expr]
        case constraints.Equality() | constraints.Zero():
            return [constraint.expr, -constraint.expr]
        case constraints.NonNeg():
            return [-parts[0]]
        case constraints.NonPos():
            return [parts[0]]
        case constraints.PSD():
            return [cp.lambda_max(symmetric_wrap(-0.5 * (parts[0] + parts[0].T)))]
        case constraints.SOC():
            axis = constraint.axis if parts[1].ndim > 1 else None
            return [cp.norm(parts[1], 2, axis=axis) - parts[0]]
        case constraints.ExpCone():
            return [parts[0] + cp.rel_entr(parts[1], parts[2])]
    raise InputError(
        f"The violation of {quoted(constraint)} has no size. Write it with <=, >=, ==, << or >>."
    )


def is_entrywise(constraint: Any) -> bool:
    """Whether it compares numbers entry by entry, where others put them in a cone."""
    kinds = ("Inequality", "Equality", "NonNeg", "NonPos", "Zero")
    return type(constraint).__name__ in kinds


def multiplied_by_data(roots: Sequence[Any]) -> int:
    """How many entries the variables have whose coefficients hold a parameter."""
    products = MulExpression | cp.kron | cp.conv | cp.convolve
    sizes = {
        variable.id: variable.size
        for node in nodes(roots)
        if isinstance(node, products)
        for one, other in (node.args, node.args[::-1])
        for variable in one.variables()
        if other.parameters()
    }
    return sum(sizes.values())


def residuals(constraint: Any) -> list[Any]:
    """Like `margins`, for any supported constraint; but only to be evaluated, as few are convex."""
    parts = constraint.args
    match constraint:
        case constraints.RSOC():
            axis = constraint.axis if parts[2].ndim > 1 else None
            one, other, squares = parts[0], parts[1], cp.sum(cp.square(parts[2]), axis=axis)
            return [cp.sqrt(cp.square(one - other) + 2 * squares) - one - other]
        case constraints.PowCone3D():
            logs = [cp.log(cp.pos(each)) for each in parts[:2]]
            share = constraint.alpha
            mean = cp.exp(cp.multiply(share, logs[0]) + cp.multiply(1 - share, logs[1]))
            return [cp.abs(parts[2]) - mean, -parts[0], -parts[1]]
        case constraints.PowConeND():
            axis = constraint.axis if parts[0].ndim > 1 else None
            logs = cp.multiply(constraint.alpha, cp.log(cp.pos(parts[0])))
            return [cp.abs(parts[1]) - cp.exp(cp.sum(logs, axis=axis)), -parts[0]]
    return margins(constraint)


def quoted(item: Any) -> str:
    """An expression or constraint for a message: by any label, on one line, and short."""
    text = (
        " ".join(str(getattr(item, "label", None) or item).split())
        .replace("PowerApprox(", "power(")
        .replace("PnormApprox(", "norm(")
    )
    text = re.sub(r"Promote\(([\w.-]+), \([\d, ]+\)\)", r"\1", text)
    return f"`{text if len(text) <= 120 else f'{text[:70]} ... {text[-40:]}'}`"
