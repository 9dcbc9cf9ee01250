"""Evaluate cvxpy expressions for many scenarios at once, with their subgradients."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import MulExpression
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.elementwise.power import Power
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.inputs import Input, uncached
from surefoot.scenario.canon.tapes.atom_rules import Gather, Rule, dense, rule_for, side_by_side

_CHUNK_ENTRIES = 160_000  # Keeps the values of a chunk in the processor's cache.
_DENSE_ENTRIES = 40_000
_DECISION, _DATA = 0, 1
_SPECTRAL = ("lambda_max", "lambda_sum_largest", "sigma_max", "normNuc")
_SIGNS = np.cos(np.arange(1.0, 4100) ** 2)
_SIGNS += np.sign(_SIGNS) / 2

# Given a step's value and unrelated numbers near 1 and -1, it says what to add to that value.
Noise = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class _Step:
    rule: Rule
    arguments: Sequence[int]


class Tape:
    """Expressions as a list of array steps. Their entries come out side by side, a row a scenario.

    `variables` and `data` say, by cvxpy's id, where a leaf's entries are in the decision vector and
    in a scenario's row, and `inputs` gives their values. With `guarded`, a scenario gets +inf
    outside the domain of an atom.
    """

    def __init__(
        self,
        expressions: Sequence[Any],
        variables: Mapping[int, Ints],
        data: Mapping[int, Ints],
        guarded: bool = False,
        inputs: Mapping[int, Floats] | None = None,
    ) -> None:
        self._places, self._inputs = (variables, data), inputs or {}
        self._remade: dict[int, _Recipe] = {}  # The steps that depend on the inputs' values.
        self._widths = [1 + max((p.max() for p in of.values()), default=0) for of in self._places]
        self._steps: list[_Step | Any] = [None, None]
        self._decided = [True, False]
        self._seen: dict[int, tuple[Any, int]] = {}
        self._domains: list[Any] | None = [] if guarded else None
        self._widest = max((each.size for each in expressions), default=1)
        self._arguments: set[int] = set()  # The steps that curved atoms take.
        self._factorised: set[int] = set()
        self._outputs = [self._add(each) for each in expressions]
        domains, self._domains = self._domains or [], None
        self._guards = [self._add(margin) for each in domains for margin in _outside(each)]
        self._seen, self.has_domain = {}, any(self._decided[at] for at in self._guards)
        self.curved = bool(self._arguments)
        self.width = sum(each.size for each in expressions)
        needed = zip(self._steps[2:], self._decided[2:], strict=True)
        self.differentiable = all(step.rule.back for step, decided in needed if decided)

    def with_inputs(self, inputs: Mapping[int, Floats]) -> "Tape":
        """The tape that would be made for other values of the inputs."""
        if not self._remade:
            return self
        tape = uncached(self)
        tape._inputs, tape._steps = inputs, list(self._steps)
        for place, recipe in self._remade.items():
            tape._steps[place] = recipe(tape)
        return tape

    def values(
        self, x: Floats, rows: Floats, noise: Noise | None = None, arguments_only: bool = False
    ) -> Floats:
        """`noise` disturbs each step that depends on x, or only the arguments of curved atoms."""
        found = np.empty((len(rows), self.width))
        for chunk, values in self._chunks(x, rows, noise, arguments_only) if self.width else ():
            found[chunk] = self._result(values)
        return found

    def subgradients(self, x: Floats, rows: Floats, entries: Ints | None = None) -> Floats:
        """For each scenario, a subgradient in x of one of its `entries`, by default the largest."""
        return self.chosen(x, rows, entries)[1]

    def chosen(self, x: Floats, rows: Floats, entries: Ints | None) -> tuple[Floats, Floats]:
        """Those entries' values and `subgradients`. x may have a row for each scenario."""
        levels, subgradients = np.empty(len(rows)), np.zeros((len(rows), x.shape[-1]))
        for chunk, values in self._chunks(x, rows):
            result, seed = self._result(values), np.zeros((len(levels[chunk]), self.width))
            every = np.arange(len(seed))
            chosen = result.argmax(axis=1) if entries is None else entries[chunk]
            seed[every, chosen], levels[chunk] = 1, result[every % len(result), chosen]
            with np.errstate(all="ignore"):
                subgradients[chunk] = self._back(seed, values)
        return levels, subgradients

    def weighted(self, x: Floats, rows: Floats, weights: Floats) -> Floats:
        """For each scenario, a subgradient of the sum of its entries times its row of `weights`."""
        subgradients = np.zeros((len(rows), len(x)))
        for chunk, values in self._chunks(x, rows):
            with np.errstate(all="ignore"):
                subgradients[chunk] = self._back(weights[chunk], values)
        return subgradients

    def tangents(self, x: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """The value and the subgradient of every entry, for each scenario."""
        shape, entries = (len(rows), self.width), np.tile(np.arange(self.width), len(rows))
        values, subgradients = self.chosen(x, np.repeat(rows, self.width, axis=0), entries)
        return values.reshape(shape), subgradients.reshape(*shape, len(x))

    def total_subgradient(self, x: Floats, rows: Floats, weights: Floats | float = 1.0) -> Floats:
        """The weighted sum of `subgradients`, without forming them."""
        total, shares = np.zeros((1, len(x))), np.broadcast_to(weights, len(rows))
        for chunk, values in self._chunks(x, rows):
            seed = shares[chunk, None]
            if self.width > 1:
                seed = seed * (
                    np.arange(self.width) == self._result(values).argmax(axis=1)[:, None]
                )
            with np.errstate(all="ignore"):
                total += self._back(seed, values, summed=True)
        return total.ravel()

    def _chunks(
        self, x: Floats, rows: Floats, noise: Noise | None = None, arguments_only: bool = False
    ) -> Iterator[tuple[slice, list[Floats]]]:
        length = max(_CHUNK_ENTRIES // max(self._widest, self.width), 16)
        for start in range(0, len(rows), length):
            checkpoint()
            chunk = slice(start, start + length)
            values = [x[None] if x.ndim == 1 else x[chunk], rows[chunk], *self._constants]
            with np.errstate(all="ignore"):
                for place, step in self._computed:
                    value = step.rule.forward([values[at] for at in step.arguments])
                    if noise and self._decided[place]:
                        count = len(values[_DATA])
                        value = self._disturbed(value, place, count, noise, arguments_only)
                    values[place] = value
            yield chunk, values

    @cached_property
    def _constants(self) -> list[Any]:
        """After the decision and the data, each step's value if that is fixed."""
        return [e.reshape(1, -1) if isinstance(e, np.ndarray) else e for e in self._steps[2:]]

    @cached_property
    def _computed(self) -> list[tuple[int, _Step]]:
        return [(at, step) for at, step in enumerate(self._steps) if isinstance(step, _Step)]

    def _disturbed(
        self, value: Floats, place: int, count: int, noise: Noise, arguments_only: bool
    ) -> Floats:
        if arguments_only and place not in self._arguments:
            return value
        # A factorisation errs in every entry by a share of the largest.
        normwise = place in self._factorised and not arguments_only
        size = np.abs(value).max(axis=1, keepdims=True) if normwise else value
        return value + noise(size, signs((count, value.shape[1]), place))

    def _result(self, values: list[Floats]) -> Floats:
        result = side_by_side([values[at] for at in self._outputs])
        if self._guards:
            outside = side_by_side([values[at] for at in self._guards]).max(axis=1) > 0
            result = np.where(outside[:, None], np.inf, result)
        return result

    def _back(self, seed: Floats, values: list[Floats], summed: bool = False) -> Floats | float:
        subgradients: dict[int, Floats] = {}

        def receive(at: int, share: Floats) -> None:
            if summed and len(values[at]) == 1 < len(share):
                share = np.einsum("ij->j", share)[None]
            subgradients[at] = subgradients[at] + share if at in subgradients else share

        start = 0
        for at in self._outputs:
            receive(at, seed[:, start : (start := start + values[at].shape[1])])
        for at, step in reversed(self._computed):
            if at in subgradients and self._decided[at]:
                subgradient = subgradients.pop(at)
                arguments = [values[each] for each in step.arguments]
                for which, each in enumerate(step.arguments):
                    if self._decided[each]:
                        quick = step.rule.back_summed if summed and len(values[each]) == 1 else None
                        back = quick or step.rule.back
                        assert back is not None
                        receive(each, back(subgradient, arguments, values[at], which))
        return subgradients.get(_DECISION, 0.0)

    def _add(self, expression: Any) -> int:
        if id(expression) not in self._seen:
            # The expression is kept so that its id is not used again.
            self._seen[id(expression)] = (expression, self._compile(expression))
        return self._seen[id(expression)][1]

    def _compile(self, node: Any) -> int:
        if not node.args:
            return self._leaf(node)
        if type(node) is MulExpression and isinstance(node.args[0], NegExpression):
            # Negating the product is cheaper than negating every scenario.
            return self._add(-(node.args[0].args[0] @ node.args[1]))
        if isinstance(node, cp.atoms.QuadForm) and node.args[1].parameters():
            point, matrix = node.args
            return self._add(cp.reshape(point.T @ (matrix @ point), node.shape, order="C"))
        if self._domains is not None and may_touch_zero(node):
            return self._add(node.copy([_forgiven(node.args[0])]))
        arguments = [self._add(each) for each in node.args]
        if all(each is not None for each in self._fixed(arguments)):
            return self._append(partial(_folded, node, arguments), False, arguments)
        if type(node) is not MulExpression or max(each.ndim for each in node.args) > 2:
            for which, at in enumerate(arguments):
                if sparse.issparse(self._steps[at]):
                    arguments[which] = self._append(partial(_densified, at), False, [at])
        self._widest = max(self._widest, node.size)
        decided = any(self._decided[at] for at in arguments)
        if type(node).__name__ in _SPECTRAL:
            self._factorised.update(arguments)
        if decided and not node.is_atom_affine():
            self._arguments |= {at for at in arguments if self._decided[at]}
        if decided and self._domains is not None:
            self._domains += node._domain()
        return self._append(partial(_applied, node, arguments), decided, arguments)

    def _leaf(self, leaf: Any) -> int:
        origin = _DECISION if isinstance(leaf, cp.Variable) else _DATA
        if isinstance(leaf, Input):
            self._remade[len(self._steps)] = given = partial(_given, leaf.id)
            return self._append(given, False)
        if isinstance(leaf, cp.Constant) or leaf.id not in self._places[origin]:
            return self._append(lambda _: _constant(leaf.value, leaf.shape), False)
        pick = Gather(self._places[origin][leaf.id], int(self._widths[origin]))
        rule = Rule(lambda values: pick(values[0]), lambda subgradient, *_: pick.back(subgradient))
        return self._append(lambda _: _Step(rule, [origin]), origin == _DECISION)

    def _fixed(self, places: Sequence[int]) -> list[Any]:
        """The value of each step that is a constant, and None for the others."""
        return [None if isinstance(step := self._steps[at], _Step) else step for at in places]

    def _append(self, recipe: "_Recipe", decided: bool, arguments: Sequence[int] = ()) -> int:
        if any(at in self._remade and not isinstance(self._steps[at], _Step) for at in arguments):
            self._remade[len(self._steps)] = recipe
        self._steps.append(recipe(self))
        self._decided.append(decided)
        return len(self._steps) - 1


_Recipe = Callable[[Tape], Any]  # It makes a step, or a constant, from the steps before it.


def _given(key: int, tape: Tape) -> Floats:
    return tape._inputs[key]


def _densified(at: int, tape: Tape) -> Floats:
    return dense(tape._steps[at])


def _folded(node: Any, arguments: Sequence[int], tape: Tape) -> Any:
    return _constant(node.numeric(tape._fixed(arguments)), node.shape)


def _applied(node: Any, arguments: Sequence[int], tape: Tape) -> _Step:
    return _Step(rule_for(node, tape._fixed(arguments)), arguments)


def _constant(value: Any, shape: tuple[int, ...]) -> Any:
    large = sparse.issparse(value) and np.prod(shape) > _DENSE_ENTRIES
    return value if large else dense(value).reshape(shape)


def signs(shape: tuple[int, int], step: int) -> Floats:
    """Fixed, unrelated numbers near 1 and -1, which differ from `step` to step."""
    start, count = 37 * step % 1000, shape[0] * shape[1]
    run = _SIGNS[start : start + count]
    return run.reshape(shape) if len(run) == count else np.resize(_SIGNS[start:], shape)


def may_touch_zero(node: Any) -> bool:
    """An atom of a sum, whose domain ends at 0 with a finite value: an optimum can lie there."""
    finite = isinstance(node, cp.entr) or (isinstance(node, Power) and node.p.value > 0)
    summed = finite and isinstance(node.args[0], AddExpression)
    return summed and bool(node.variables()) and bool(node._domain())


def _forgiven(total: Any) -> Any:
    """`total`, but 0 where it is below 0 by no more than a solver's error in its terms."""
    error = tol.DOMAIN_EDGE * sum(cp.abs(term) for term in total.args)
    return cp.maximum(total, cp.minimum(total + error, 0))


def _outside(domain: Any) -> list[Any]:
    """Expressions that are positive where a point is outside an atom's domain."""
    if isinstance(domain, cp.constraints.PSD):
        return [cp.lambda_max(-domain.expr)]
    return [domain.expr] if isinstance(domain, cp.constraints.Inequality) else []
