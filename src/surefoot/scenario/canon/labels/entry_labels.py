"""The labels of a variable's entries: stated, or those of the data that it plainly pairs with.

Two axes pair where the program adds, multiplies or compares them entry by entry, or takes their
inner product; whole, or in pieces that cover the variable. Equal length alone is no pairing, and
an axis with rival labels gets none.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product, takewhile
from typing import Any, NamedTuple

import cvxpy as cp
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.affine.broadcast_to import broadcast_to
from cvxpy.atoms.affine.hstack import Hstack
from cvxpy.atoms.affine.index import index
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.axis_atom import AxisAtom
from cvxpy.atoms.elementwise.elementwise import Elementwise
from cvxpy.constraints import Equality, Inequality, NonNeg, NonPos, Zero

from surefoot.scenario.canon.averages import Average
from surefoot.scenario.canon.labels.stated_labels import AxisKey, Labels, StatedLabels
from surefoot.scenario.canon.statement import Statement
from surefoot.scenario.data.names import Axes, axis_labels
from surefoot.scenario.data.source import Field

_ENTRY_BY_ENTRY = (
    *(Elementwise, AddExpression, NegExpression, DivExpression, cp.multiply, broadcast_to),
    *(cp.cumsum, Equality, Inequality, NonNeg, NonPos, Zero),
)


class _Strand(NamedTuple):
    """An axis of a leaf that runs along an axis of an expression: all of it, or a `part`."""

    key: AxisKey
    part: range | None = None


_Strands = tuple[frozenset[_Strand], ...]


class EntryLabels:
    """The labels along each axis of the program's variables, data and constraints."""

    def __init__(self, statement: Statement, fields: Sequence[Field], stated: StatedLabels) -> None:
        self._known: dict[AxisKey, Labels | None] = {
            (each.id, axis): labels
            for each in fields
            for axis, labels in enumerate(each.axes)
            if labels
        }
        self._known |= stated.own
        self._scalars = {each.id: each.title for each in fields if each.title}
        leaves = statement.leaves("variables")
        if (self._known or self._scalars) and any(each.ndim for each in leaves):
            walk = _Walk(self._scalars, self._known)
            for item in (*statement.objective.args, *statement.uncertain, *statement.certain):
                walk.strands(item)
            data = {each.id for each in statement.leaves("parameters")}
            self._infer(walk.pairings, stated.like, data)
            sizes = {(each.id, axis): n for each in leaves for axis, n in enumerate(each.shape)}
            self._known = self._pieced(walk.pairings, sizes) | self._known
            self._infer(walk.pairings, stated.like, data)

    def of(self, item: Any) -> Axes:
        """Of a variable, an expression or a constraint."""
        strands = _Walk(self._scalars, self._known).strands(item)
        return tuple(_agreed(self._offers(each)) for each in strands)

    def _offers(self, strands: Iterable[_Strand]) -> set[Labels]:
        return {
            labels if part is None else tuple(labels[at] for at in part)
            for key, part in strands
            if (labels := self._known.get(key))
        }

    def _pieced(
        self, pairings: set[frozenset[_Strand]], sizes: Mapping[AxisKey, int]
    ) -> dict[AxisKey, Labels | None]:
        """The axes in which each entry pairs with one label, as in x[0] >= d[0], x[1:] >= d[1:]."""
        offers: dict[AxisKey, set[tuple[int, str]]] = defaultdict(set)
        for strands in pairings:
            for (key, part), labels in product(strands, self._offers(strands)):
                if part and key in sizes:
                    offers[key].update(zip(part, labels, strict=True))
        return {
            key: axis_labels([label for _, label in sorted(found)])
            for key, found in offers.items()
            if [at for at, _ in sorted(found)] == list(range(sizes[key]))
        }

    def _infer(
        self, pairings: set[frozenset[_Strand]], like: Mapping[AxisKey, AxisKey], data: set[int]
    ) -> None:
        """In rounds, so that a direct pairing outranks one through another variable."""
        while True:
            offers: dict[AxisKey, set[Labels]] = defaultdict(set)
            for key, model in like.items():
                if key not in self._known and (labels := self._known.get(model)):
                    offers[key].add(labels)
            for strands in () if offers else pairings:
                for key, part in strands if (found := self._offers(strands)) else ():
                    if not (part or key in self._known or key in like or key[0] in data):
                        offers[key] |= found
            if not offers:
                return
            self._known |= {key: _agreed(found) for key, found in offers.items()}


def _agreed(offers: set[Labels]) -> Labels | None:
    """The one set of labels, or what several share, as load_north and wind_north do."""
    if len(offers) > 1:
        offers = set(map(_stems, offers))
    return next(iter(offers)) if len(offers) == 1 else None


def _stems(labels: Labels) -> Labels:
    """Without the words that all of them start or end with."""
    words = [re.findall(r"[^\W\d_]+|\d+|.", each) for each in labels]
    start, end = _shared(words), _shared([each[::-1] for each in words])
    stems = tuple("".join(each[start : len(each) - end]) for each in words)
    return stems if all(stems) else labels


def _shared(lists: list[list[str]]) -> int:
    """How many entries all of them start with."""
    return len(list(takewhile(lambda each: len(set(each)) == 1, zip(*lists, strict=False))))


class _Walk:
    """Follows axes up through expressions, and notes which ones meet."""

    def __init__(self, scalars: Mapping[int, str], known: dict[AxisKey, Labels | None]) -> None:
        self._scalars, self._known = scalars, known
        self.pairings: set[frozenset[_Strand]] = set()
        self._seen: dict[int, _Strands] = {}
        self._entries: dict[int, frozenset[_Strand]] = {}

    def strands(self, node: Any) -> _Strands:
        if id(node) not in self._seen:
            found = self._through(node, [self.strands(each) for each in node.args])
            fits = found is not None and len(found) == len(node.shape)
            self._seen[id(node)] = found if found and fits else (frozenset(),) * len(node.shape)
            if not node.shape:
                self._entries[id(node)] = self._entry(node)
        return self._seen[id(node)]

    def _entry(self, node: Any) -> frozenset[_Strand]:
        """The entries of vectors that meet in a single number."""
        if isinstance(node, index) and (vector := node.args[0]).ndim == 1:
            part = range(vector.size)[_slices(node)[0]]
            return _cut(self.strands(vector)[0], part, vector.size)
        if isinstance(node, _ENTRY_BY_ENTRY):
            return self._paired(self._entries.get(id(each), frozenset()) for each in node.args)
        return frozenset()

    def _through(self, node: Any, args: list[_Strands]) -> _Strands | None:
        if isinstance(node, Average):
            return self.strands(node.term)
        if isinstance(node, cp.Variable | cp.Parameter):
            return tuple(frozenset({_Strand((node.id, axis))}) for axis in range(node.ndim))
        if isinstance(node, _ENTRY_BY_ENTRY):
            return tuple(
                self._paired(
                    strands[axis]
                    for each, strands in zip(node.args, args, strict=True)
                    if -axis <= each.ndim and each.shape[axis] == node.shape[axis]
                )
                for axis in range(-len(node.shape), 0)
            )
        if isinstance(node, MulExpression) and all(len(each) in (1, 2) for each in args):
            self._paired([args[0][-1], args[1][0]])
            return (*args[0][:-1], *args[1][1:])
        if isinstance(node, cp.transpose) and node.ndim == 2 and node.axes in (None, (1, 0)):
            return args[0][::-1]
        if isinstance(node, cp.reshape):
            return _refitted(args[0], node.args[0].shape, node.shape)
        if isinstance(node, index):
            parts = [
                range(size)[key]
                for size, key in zip(node.args[0].shape, _slices(node), strict=True)
            ]
            cut = tuple(map(_cut, args[0], parts, node.args[0].shape))
            return _refitted(cut, tuple(map(len, parts)), node.shape)
        if isinstance(node, AxisAtom) and isinstance(node.axis, int) and len(args[0]) == 2:
            other = 1 - node.axis % 2
            return _refitted((args[0][other],), (node.args[0].shape[other],), node.shape)
        return self._listed(node) if isinstance(node, Hstack) else None

    def _paired(self, sides: Iterable[frozenset[_Strand]]) -> frozenset[_Strand]:
        if len(together := frozenset().union(*sides)) > 1:
            self.pairings.add(together)
        return together

    def _listed(self, node: Any) -> _Strands | None:
        """A list of single columns is labelled by their names."""
        leaves = [each.args[0] if isinstance(each, cp.reshape) else each for each in node.args]
        names = [self._scalars.get(each.id) for each in leaves if isinstance(each, cp.Parameter)]
        if len(names) < len(leaves) or not all(names):
            return None
        self._known[node.id, 0] = axis_labels(names)
        return (frozenset({_Strand((node.id, 0))}),)


def _slices(node: Any) -> list[slice]:
    """As NumPy reads them. cvxpy's own have a stop of -1 where they run backwards to the start."""
    return [
        slice(k.start, None if k.stop is None or k.stop < 0 else k.stop, k.step) for k in node.key
    ]


def _cut(strands: frozenset[_Strand], part: range, size: int) -> frozenset[_Strand]:
    if part == range(size):
        return strands
    return frozenset(_Strand(key, part) for key, earlier in strands if earlier is None and part)


def _refitted(strands: _Strands, old: tuple[int, ...], new: tuple[int, ...]) -> _Strands | None:
    """For a shape that differs only in axes of length 1."""
    if old == new:
        return strands
    if [size for size in old if size != 1] != [size for size in new if size != 1]:
        return None
    long = (each for each, size in zip(strands, old, strict=True) if size != 1)
    return tuple(frozenset() if size == 1 else next(long) for size in new)
