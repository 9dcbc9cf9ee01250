"""What given models say: values, ranks, classes and outranking, at many points at once."""

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Bools, Floats
from surefoot.core.compiled import kernel
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.robust.pairwise import outranking_tests
from surefoot.proof.claims import Tests
from surefoot.proof.forms import Packed, pack

Scores = NDArray[np.int16]
# Values of a drawn model that lie this close are equal: only a forced tie comes so close.
TIE = 1e-11
# Points that are evaluated side by side, in vector instructions.
LANES = 32


@kernel
def values_at(forms: Packed, points: Floats) -> Floats:
    """Points x forms."""
    starts, places, levels = forms
    values, totals = np.empty((len(points), len(starts) - 1)), np.empty(LANES)
    prefix = np.empty((points.shape[1] + 1, LANES))
    for first in range(0, len(points), LANES):
        lanes = min(LANES, len(points) - first)
        for lane in range(lanes):
            prefix[0, lane] = 0.0
        for j in range(points.shape[1]):
            for lane in range(lanes):
                prefix[j + 1, lane] = prefix[j, lane] + points[first + lane, j]
        for k in range(len(starts) - 1):
            for lane in range(lanes):
                totals[lane] = 0.0
            for piece in range(starts[k], starts[k + 1] - 1):
                level, start, stop = levels[0, piece], places[piece], places[piece + 1]
                for lane in range(lanes if level != 0.0 else 0):
                    totals[lane] += level * (prefix[stop, lane] - prefix[start, lane])
            for lane in range(lanes):
                values[first + lane, k] = totals[lane]
    return values


def passing(tests: Tests, points: Floats) -> Bools:
    """Points x tests."""
    tie = TIE * abs(tests.packed.levels[0]).max(initial=0)
    floors, pieces = np.where(tests.strict, tie, -tie), []
    for piece in np.array_split(points, 1 + len(points) * tests.used.size // 2_000_000):
        values = values_at(tests.packed, np.ascontiguousarray(piece))
        holding = (values[:, tests.left] - values[:, tests.right] >= floors) & tests.used
        pieces.append(holding.sum(axis=2) >= tests.need)
    return np.concatenate(pieces)


def class_levels(compatible: CompatibleSet, points: Floats) -> Scores:
    """Points x alternatives x sides: the position of the lowest and the highest class."""
    rule = compatible.rule
    assert rule is not None
    marks = passing(rule.marks, points).reshape(len(points), -1, rule.sides, rule.boundaries)
    return np.asarray(marks.sum(axis=3), np.int16)


def standings(values: Floats, tie: float = 0.0) -> Scores:
    """Points x alternatives: how many of the others are no better."""
    order = np.argsort(-values, axis=1)
    falls = np.diff(np.take_along_axis(values, order, axis=1), axis=1, prepend=np.inf) < -tie
    ahead = np.maximum.accumulate(falls * np.arange(values.shape[1], dtype=np.int16), axis=1)
    scores = np.empty_like(ahead)
    np.put_along_axis(scores, order, values.shape[1] - 1 - ahead, axis=1)
    return scores


def worth(compatible: CompatibleSet, points: Floats) -> Floats:
    """Points x alternatives: values, or for ELECTRE the class or the net share outranked."""
    if compatible.model.valued:
        return values_at(pack(compatible.model.values), points)
    if compatible.rule:
        return class_levels(compatible, points)[..., 0].astype(float)
    count = compatible.table.count
    return net_outranking(passing(outranking_tests(compatible), points).reshape(-1, count, count))


def net_outranking(outranks: Bools) -> Floats:
    """Points x alternatives: the share of others that it outranks, less those that outrank it."""
    others = max(outranks.shape[1] - 1, 1)
    return np.asarray((outranks.sum(axis=2) - outranks.sum(axis=1)) / others)
