"""The compiled simplex method against whole numbers, and the search against enumeration."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from surefoot.proof.forms import PRIME, Form
from surefoot.proof.logic import Condition, Row, Space
from surefoot.proof.prover import Prover
from surefoot.proof.system import System


def random_rows(random, count, size, scale=1, noise=0):
    levels = random.integers(-2, 3, (count, size)).astype(object) * scale
    levels += random.integers(-noise, noise + 1, (count, size)).astype(object)
    return [Row(Form.of(own.tolist(), scale), bool(random.integers(2))) for own in levels]


def passed_over(growth):
    return [core[0] for core in growth.cores]


@pytest.mark.parametrize(
    ("scale", "noise"),
    [(1, 0), (10**6, 1), (10**12, 1), (10**20, 1), (PRIME, 1), (PRIME * 10**9, 3)],
    ids=["small", "1e6", "1e12", "1e20", "no inverse", "no inverse, 1e17"],
)
def test_floats_and_residues_agree_with_whole_numbers(scale, noise):
    random, refused = np.random.default_rng(noise), 0
    for _ in range(40):
        size = int(random.integers(2, 7))
        rows = random_rows(random, 6, size, scale, noise)
        rows += [Row(-each.form, False) for each in random_rows(random, 2, size)]
        space = Space((size,), random.random(size) < 0.3)
        system, soft = System(space).extended([[each] for each in rows]), list(range(1, 9))
        found = system.grow([], soft)
        assert passed_over(found) == passed_over(system._grow_exactly([0, *soft], 1))
        for core in found.cores:
            assert system._grow_exactly([0, *core], len(core) + 1).point is None
        refused += len(found.cores)
    assert refused > 40


@pytest.mark.parametrize("gap", [Fraction(1, 10**30), Fraction(134_217_689, 10**30), Fraction(0)])
def test_a_sliver_is_told_from_nothing(gap):
    """A multiple of a prime would fool a modulus that was known beforehand."""
    first, second = Form.run(0, 1), Form.run(1, 2)
    rows = [Row(first - second, True), Row(second * (1 + gap) - first, True)]
    assert (Prover(Space((2,), np.zeros(2, bool)), rows).cell is not None) == (gap > 0)


def test_the_search_keeps_as_many_rows_as_any_subset():
    random = np.random.default_rng(0)
    for _ in range(15):
        space, rows = Space((4,), np.zeros(4, bool)), random_rows(random, 9, 4)
        system = System(space).extended([[each] for each in rows])
        most = next(
            size
            for size in range(9, -1, -1)
            if any(system.grow(part).point for part in combinations(range(1, 10), size))
        )
        search = Prover(space, []).search(Condition([], []), goal=rows)
        assert len(search.solve().kept) == most == search.bound


def test_columns_that_come_and_go_change_no_verdict():
    """Many more columns than the table keeps, with rows of a few runs each."""
    random, refused, size = np.random.default_rng(0), 0, 90
    for _ in range(3):
        ends = random.integers(30, size=(12, 3)) + 30 * np.arange(3)
        values = [
            Form.total([Form.run(end // 30 * 30, end) for end in own]) for own in ends.tolist()
        ]
        pairs = random.integers(12, size=(40, 2))
        rows = [Row(values[a] - values[b], bool(random.integers(4))) for a, b in pairs if a != b]
        rows += random_rows(random, 2, size)
        system = System(Space((size,), random.random(size) < 0.1)).extended([[r] for r in rows])
        found = system.grow([], soft := list(range(1, len(rows) + 1)))
        assert system.trusted and system.state.width[0] < len(system.edges)
        assert passed_over(found) == passed_over(system._grow_exactly([0, *soft], 1))
        refused += len(found.cores)
    assert refused > 20
