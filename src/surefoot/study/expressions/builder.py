"""From the tree of an expression to cvxpy objects, with errors that point at the place."""

import math
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from surefoot.core.errors import InputError, SurefootError, check_limit, suggest
from surefoot.scenario.canon.averages import Average
from surefoot.study.expressions.functions import (
    FUNCTIONS,
    KEYWORDS,
    OPERATORS,
    STACKS,
    WORDS,
    Value,
    check_entries,
    is_decided,
    is_fixed,
    lifted,
    shape_of,
    shape_words,
)
from surefoot.study.expressions.syntax import Node, parse, pointing

MOST_TOTAL_ENTRIES = 40_000_000

_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_NOT_CONVEX = (
    "this is neither convex nor concave by cvxpy's rules. Variables may not multiply each other: "
    "use square, sum_squares, quad_form or norm. For a model that is not convex, use "
    "pick_to_learn in Python."
)


class Expressions:
    """Builds the expressions of one study from its `names`, within one budget of size."""

    def __init__(self, names: Mapping[str, Value], columns: Iterable[str] = ()) -> None:
        """`columns` are further names to suggest for a misspelt one."""
        self.names, self._known = names, [*names, *columns]
        self.warnings: list[str] = []
        self._text = ""
        self._entries = 0

    def value(self, text: str) -> Value:
        self._text = text
        return self._number(parse(text))

    def constraints(self, text: str) -> list[Any]:
        """One constraint for each comparison in a chain such as `0 <= x <= 1`."""
        self._text, tree = text, parse(text)
        with self._at(tree):
            if tree.kind != "compare":
                raise InputError("a constraint needs <=, >= or ==; or << or >> for matrices.")
        sides = [self._number(part) for part in tree.parts]
        with self._at(tree):
            pairs = zip(tree.word.split(), pairwise(sides), strict=True)
            return [self._constraint(sign, *pair) for sign, pair in pairs]

    def _constraint(self, sign: str, left: Value, right: Value) -> Any:
        self._check_alike(left, right)
        if sign in ("<<", ">>") and any(
            not shape_of(side) and not (is_fixed(side) and side == 0) for side in (left, right)
        ):
            raise InputError(f"{sign} compares square matrices. For a number a, write a * eye(n).")
        made = _COMPARE[sign](lifted(left), lifted(right))
        if _never_convex(made):
            rule = (
                "both sides must be linear"
                if sign not in ("<=", ">=")
                else ("the smaller side must be convex and the larger side concave")
            )
            raise InputError(f"this constraint is not convex: with {sign}, {rule}.")
        square = len(made.shape) == 2 and made.shape[0] == made.shape[1] > 1
        if square and sign in ("<=", ">="):
            symmetric = any(each.size > 1 and each.is_symmetric() for each in made.variables())
            if symmetric or (lifted(left) - lifted(right)).is_symmetric():
                self.warnings.append(
                    f"In {self._text!r:.80}, {sign} compares symmetric matrices entry by entry. "
                    f"For a matrix inequality, write {sign[0] * 2}."
                )
        return made

    @contextmanager
    def _at(self, node: Node) -> Iterator[None]:
        """Point any fault at `node`. cvxpy refuses bad arguments with errors of every kind."""
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                yield
        except SurefootError as error:
            error.args = (pointing(self._text, node.start, node.end, str(error)),)
            raise
        except Exception as error:
            problem = f"this cannot be computed: {str(error).strip().rstrip('.'):.200}."
            raise InputError(pointing(self._text, node.start, node.end, problem)) from None

    def _number(self, node: Node) -> Value:
        value = self._build(node)
        with self._at(node):
            if isinstance(value, str):
                raise InputError("write names without quotes; [data] can name any column.")
            if is_fixed(value) and not np.isfinite(value).all():
                raise InputError("this is not a finite number.")
        return value

    def _build(self, node: Node) -> Value:
        if node.kind == "call":
            return self._call(node)
        if node.kind == "index":
            whole, key = self._number(node.parts[0]), [self._key(each) for each in node.parts[1:]]
            with self._at(node):
                return self._checked(_indexed(whole, key))
        parts = [] if node.kind == "compare" else [self._number(each) for each in node.parts]
        with self._at(node):
            if node.kind == "name":
                return self._named(node.word)
            if node.kind == "text":
                return node.word
            return self._checked(self._combine(node, parts))

    def _named(self, name: str) -> Value:
        if name in self.names or name in WORDS:
            return self.names[name] if name in self.names else WORDS[name]
        raise InputError(
            f"{name!r:.60} is not a variable, a constant or a column. {suggest(name, self._known)}"
        )

    def _combine(self, node: Node, parts: list[Value]) -> Value:
        match node.kind:
            case "number":
                return float(node.word)
            case "negate":
                return -parts[0]
            case "transpose":
                return np.transpose(parts[0]) if is_fixed(parts[0]) else parts[0].T
            case "binary":
                return OPERATORS[node.word](*parts)
            case "sum":
                self._check_alike(*parts)
                return reduce(operator.add, map(lifted, parts))
            case "list":
                return _listed(parts)
        raise InputError("a comparison cannot stand here. Put it under certain or uncertain.")

    def _call(self, node: Node) -> Value:
        with self._at(node):
            if node.word not in FUNCTIONS:
                fix = "Write * to multiply, or [ ] to index." if node.word in self.names else ""
                fix = fix or suggest(node.word, FUNCTIONS)
                raise InputError(f"there is no function {node.word!r:.60}. {fix}")
        given: list[Value] = []
        options = {}
        for part in node.parts:
            if part.kind != "keyword":
                given.append(self._blocks(part, node.word) if not given else self._option(part))
            elif part.word in KEYWORDS:
                options[part.word] = self._option(part.parts[0])
            else:
                with self._at(part):
                    raise InputError(f"unknown option. {suggest(part.word, KEYWORDS)}")
        with self._at(node):
            if node.word in STACKS and len(given) > 1 and not isinstance(given[0], list):
                raise InputError(f"{node.word} takes one list, as in {node.word}([a, b]).")
            made = FUNCTIONS[node.word](*given, **options)
            if isinstance(made, Average):
                made.rename(" ".join(self._text[node.start : node.end].split()))
            return self._checked(made)

    def _blocks(self, node: Node, function: str) -> Value:
        """The first argument, which stays a list of blocks for the functions that stack them."""
        if function not in STACKS or node.kind != "list":
            return self._number(node)
        if function == "bmat":
            return [self._blocks(row, "hstack") for row in node.parts]
        return [lifted(self._number(each)) for each in node.parts]

    def _option(self, node: Node) -> Value:
        """A later argument, which may also be a word such as "fro", or inf."""
        return self._build(node) if node.kind in ("text", "name") else self._number(node)

    def _key(self, node: Node) -> Any:
        if node.kind == "slice":
            return slice(*map(self._key, node.parts))
        if node.kind == "blank":
            return None
        value = self._number(node)
        with self._at(node):
            if not is_fixed(value) or np.ndim(value) > 1 or np.any(value % 1):
                raise InputError("an index is a whole number, a list of them, or a range a:b.")
            return value.astype(int) if np.ndim(value) else int(value)

    def _check_alike(self, *values: Value) -> None:
        distinct = list({shape_of(each): each for each in values}.values())
        described = " and ".join(map(shape_words, distinct[:4]))
        try:
            shape = np.broadcast_shapes(*map(shape_of, distinct))
        except ValueError:
            raise InputError(f"the sizes do not match: {described}.") from None
        check_entries(shape)
        if math.prod(shape) > max(math.prod(shape_of(each)) for each in distinct):
            self.warnings.append(
                f"In {self._text!r:.80}, {described} are paired each entry with each. "
                "To pair them one to one, wrap the matrix in vec()."
            )

    def _checked(self, value: Value) -> Value:
        """`value` within the limits and convex or concave, as plain numbers if it is fixed."""
        check_entries(shape_of(value))
        self._entries += math.prod(shape_of(value))
        check_limit("entries in the study's expressions", self._entries, MOST_TOTAL_ENTRIES)
        if not math.prod(shape_of(value)):
            raise InputError("this has no entries.")
        if is_decided(value) and _never_convex(value):
            raise InputError(_NOT_CONVEX)
        if not is_fixed(value) and (is_decided(value) or value.parameters()):
            return value
        return plain(value if is_fixed(value) else value.value)


def _never_convex(part: Any) -> bool:
    """With data in it, as in price * square(x), it takes the data's signs to tell."""
    return not part.is_dcp() and not part.parameters()


def plain(value: Any) -> Value:
    """Fixed numbers as a float array, or one Python number; axes and counts must be ints."""
    array = np.asarray(value.toarray() if sparse.issparse(value) else value, dtype=float)
    if array.ndim:
        return array
    return int(array) if array % 1 == 0 and abs(array) < 2**31 else float(array)


def _indexed(whole: Value, key: list[Any]) -> Value:
    try:
        np.broadcast_to(0, shape_of(whole))[tuple(key)]
    except IndexError:
        raise InputError(f"this index is outside {shape_words(whole)}. Count from 0.") from None
    if not shape_of(whole):
        raise InputError("a single number has no index.")
    return whole[tuple(key) if len(key) > 1 else key[0]]


def _listed(parts: list[Value]) -> Value:
    if len({shape_of(each) for each in parts}) > 1 or len(shape_of(parts[0])) > 1:
        raise InputError("a list holds numbers, or rows of one length. hstack joins other pieces.")
    check_entries((len(parts), *shape_of(parts[0])))
    if all(map(is_fixed, parts)):
        return np.array(parts)
    return (cp.vstack if shape_of(parts[0]) else cp.hstack)([lifted(each) for each in parts])
