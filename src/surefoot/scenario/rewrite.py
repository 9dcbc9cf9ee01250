"""Small rewrites of cvxpy expressions. None changes the user's own objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import cvxpy as cp
from cvxpy import constraints
from cvxpy.atoms.affine.binary_operators import DivExpression
from cvxpy.atoms.affine.wraps import symmetric_wrap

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
    """Put in the parameters that have `values`, and turn division by data into a product."""

    def constant(node: Any) -> Any:
        known = isinstance(node, cp.Parameter) and node.id in values
        return cp.Constant(values[node.id]) if known else None

    def finish(_: Any, node: Any) -> Any:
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


def quoted(item: Any) -> str:
    """An expression or constraint for a message: on one line, and short."""
    text = (
        " ".join(str(item).split())
        .replace("PowerApprox(", "power(")
        .replace("PnormApprox(", "norm(")
    )
    return f"`{text if len(text) <= 120 else f'{text[:70]} ... {text[-40:]}'}`"
