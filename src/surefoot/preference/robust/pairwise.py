"""For every pair: can the first be at least as good as the second, and can it fail to be?"""

import numpy as np

from surefoot.core.arrays import Bools, Ints
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.statements import Example
from surefoot.proof.claims import Bounds, Tests, pairwise_signs, settle, settle_pairs
from surefoot.proof.implications import separations
from surefoot.proof.logic import Formula, negation
from surefoot.proof.prover import Cell


def by_value(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    reach, exceed = pairwise_signs(compatible.prover, compatible.model.values)
    return reach, Bounds(exceed.shown.T, exceed.allowed.T)


def outranking_tests(compatible: CompatibleSet) -> Tests:
    return compatible.model.outranking(*_all_pairs(compatible))


def by_outranking(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    return _shaped(
        outranking_tests(compatible).decide(compatible.prover), compatible.table.count, -1
    )


def flow_tests(compatible: CompatibleSet) -> Tests:
    """At least as good on both flows."""
    leaving, entering = compatible.model.row_facets
    left, right = (np.stack([own, own + len(leaving)], axis=1) for own in _all_pairs(compatible))
    used = np.ones(left.shape, bool)
    return Tests([*leaving, *entering], left, right, ~used, used, used.sum(axis=1))


def by_flows(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    return _shaped(flow_tests(compatible).decide(compatible.prover), compatible.table.count, -1)


def marks(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    """Whether each alternative can, and can fail to, lie above each side of each boundary."""
    rule, table = compatible.rule, compatible.table
    assert rule is not None
    # Whatever dominates an example is in no lower class, which needs no proof.
    known = np.zeros((len(table.scores), rule.sides, rule.boundaries), np.int64)
    for example in {each for each in compatible.statements if isinstance(each, Example)}:
        low, high = table.valued[:, table.row(example.alternative)]
        known[(table.low >= high).all(axis=1), :, : example.low] = 1
        known[(table.high <= low).all(axis=1), :, example.high :] = -1
    return _shaped(rule.marks.decide(compatible.prover, known.reshape(-1)), len(known), -1)


def by_class_ranges(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    """What each alternative's own marks, and dominance, already say about the class relation."""
    rule = compatible.rule
    assert rule is not None
    can, cannot = compatible.proved(marks)
    always, never = ~cannot.allowed, ~can.allowed
    failing = Bounds(
        _some(never, can.shown) | _some(cannot.shown, always),
        _some(cannot.allowed, can.allowed) & ~_dominance(compatible),
    )
    # It is enough that one of the two can be in the extreme class that its marks allow.
    top, bottom = rule.boundaries - 1, (rule.sides - 1) * rule.boundaries
    holding = Bounds(can.shown[:, [top]] | cannot.shown[:, bottom], ~_some(never, always))
    if rule.sides == 1:
        holding.shown[_some(can.shown[:, :-1], never[:, 1:])] = True
        holding.shown[_some(always[:, :-1], cannot.shown[:, 1:])] = True
    return holding, failing


def by_class(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    """a is in no lower class than b where it has every mark that b has."""
    rule, prover = compatible.rule, compatible.prover
    assert rule is not None
    holding, failing = by_class_ranges(compatible)
    if rule.sides == 1:
        _separate(compatible, failing)
    bits = 1 << np.arange(rule.sides * rule.boundaries, dtype=np.uint64)

    def codes(cell: Cell) -> list[Ints]:
        """The marks that each alternative surely has, and surely lacks, as bits."""
        return [each.reshape(-1, len(bits)) @ bits for each in rule.marks.at(cell.point)]

    def passes(cell: Cell, a: Ints, b: Ints) -> Bools:
        has, lacks = codes(cell)
        return np.asarray(has[a] & lacks[b] != 0)

    def reaches(cell: Cell, a: Ints, b: Ints) -> Bools:
        has, lacks = codes(cell)
        return np.asarray(has[a] | lacks[b] == bits.sum())

    claim = compatible.concluding.at_least_as_good
    passing = Bounds(failing.shown.T.copy(), failing.allowed.T.copy())
    settle_pairs(prover, passing, passing.allowed, lambda a, b: negation(claim(b, a)), passes)
    holding.shown[~passing.allowed.T | (passing.shown & (rule.sides == 1))] = True
    settle_pairs(prover, holding, passing.allowed, claim, reaches)
    return holding, Bounds(passing.shown.T, passing.allowed.T)


def _separate(compatible: CompatibleSet, failing: Bounds) -> None:
    """Narrow the bounds in bulk, boundary by boundary, where each mark is one inequality."""
    rule, relaxation = compatible.rule, compatible.prover.relaxation
    assert rule is not None and relaxation is not None
    (can, cannot), ahead = compatible.proved(marks), _dominance(compatible)
    best_first = np.argsort(ahead.sum(axis=0) - ahead.sum(axis=1), kind="stable")
    anywhere = np.zeros_like(ahead)
    for mark in range(rule.boundaries):
        allowed = np.outer(cannot.allowed[:, mark], can.allowed[:, mark])
        tests = best_first * rule.boundaries + mark
        usable = (can.shown & cannot.shown)[best_first, mark]
        usable &= ~rule.marks.used[tests, 1:].any(axis=1)
        square = np.ix_(best_first[usable], best_first[usable])
        found = separations(relaxation, rule.marks, tests[usable], ahead[square])
        allowed[square] = found.allowed
        failing.shown[square] |= found.shown & compatible.prover.convex
        anywhere |= allowed
    failing.allowed[~anywhere] = False


def comparison(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    """The study's own relation."""
    if compatible.rule:
        return compatible.proved(by_class)
    if not compatible.model.valued:
        return compatible.proved(by_outranking)
    return compatible.proved(by_value if compatible.settings.flows == "net" else by_flows)


def assignments(compatible: CompatibleSet) -> tuple[Bounds, Bounds]:
    """For each alternative (new ones too) and class: can it be given, and can it be withheld?"""
    rule = compatible.rule
    assert rule is not None
    width, count = rule.boundaries, len(compatible.table.scores)

    def lower(table: Bools, fill: bool) -> Bools:
        """For each class, the mark of the highest side at the boundary below it."""
        return np.pad(table[:, -width:], ((0, 0), (1, 0)), constant_values=fill)

    def upper(table: Bools, fill: bool) -> Bools:
        return np.pad(table[:, :width], ((0, 0), (0, 1)), constant_values=fill)

    can, cannot = compatible.proved(marks)
    withheld = Bounds(
        *(lower(no, False) | upper(yes, False) for yes, no in zip(can, cannot, strict=True))
    )
    high_enough, low_enough = lower(can.shown, True), upper(cannot.shown, True)
    # On a convex set a value passes through every class between two that it can take.
    between = compatible.prover.convex and bool(rule.blocks)
    sure = ~lower(cannot.allowed, False) | ~upper(can.allowed, False)
    given = Bounds(
        high_enough & low_enough & (sure | between),
        lower(can.allowed, True) & upper(cannot.allowed, True),
    )

    def seen(found: Cell, cells: Ints) -> Bools:
        passing, missing = (each.reshape(count, -1) for each in rule.marks.at(found.point))
        return np.asarray((lower(passing, True) & upper(missing, True)).reshape(-1)[cells])

    def claim(cell: int) -> Formula:
        a, level = divmod(cell, width + 1)
        return rule.admits(a, level, level)

    settle(compatible.prover, given, claim, seen)
    return given, withheld


def _all_pairs(compatible: CompatibleSet) -> tuple[Ints, Ints]:
    return np.divmod(np.arange(compatible.table.count**2), compatible.table.count)


def _shaped(answer: tuple[Bounds, Bounds], *shape: int) -> tuple[Bounds, Bounds]:
    first, second = (Bounds(*(each.reshape(shape) for each in bounds)) for bounds in answer)
    return first, second


def _some(first: Bools, second: Bools) -> Bools:
    """At [a, b]: whether some column is set both in row a of the first and row b of the second."""
    return np.asarray(first.astype(np.float32) @ second.T.astype(np.float32) > 0)


def _dominance(compatible: CompatibleSet) -> Bools:
    table = compatible.table
    ahead = np.ones((table.count,) * 2, bool)
    for low, high in zip(table.low.T, table.high.T, strict=True):
        ahead &= low[:, None] >= high
    return ahead | np.eye(table.count, dtype=bool)
