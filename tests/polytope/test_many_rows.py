"""The short cuts for sets that hundreds of rows enclose."""

import math
from itertools import combinations

import numpy as np
import pytest

from surefoot.core.work import working
from surefoot.polytope import box, cuts
from surefoot.polytope.region import Cut, Prior
from surefoot.polytope.volume import volume
from tests.polytope.regions import region, sorting, value_rows


@pytest.fixture
def boxes(monkeypatch):
    """The boxes that volumes have gone through."""
    used, widened = [], box.Box.widened
    monkeypatch.setattr(box.Box, "widened", lambda *given: used.append(given) or widened(*given))
    return used


def narrow_orders(blocks, ratio):
    """In each block, every weight is at most `ratio` times each earlier one; and its log10 share.

    The set's corners are the geometric series that start at the first weight.
    """
    rows, inside, log10, units = [], [], 0.0, np.eye(sum(blocks))
    for size in blocks:
        own = units[len(inside) :][:size]
        rows += [ratio * first - second for first, second in combinations(own, 2)]
        series = (0.9 * ratio) ** np.arange(size)
        inside += list(series / series.sum())
        powers = ratio ** np.arange(size)
        log10 += np.log10(powers / powers.cumsum()).sum()
    return region(inside, rows, Prior(blocks)), log10


@pytest.mark.parametrize("blocks", [(15,), (12, 9)])
def test_a_box_gives_the_closed_form(blocks, boxes):
    made, log10 = narrow_orders(blocks, 0.7)
    found = volume(made, 0)
    assert boxes
    assert found.converged
    assert found.log10 == pytest.approx(log10, abs=3 * found.error)
    assert sum(found.steps) == pytest.approx(found.log10)
    assert found.steps[0] == pytest.approx(math.log10(0.7 / 1.7), abs=0.06)


def test_a_box_agrees_with_plain_levels_on_any_threads(boxes, monkeypatch):
    made, _ = sorting(300, 4, 5, 3)
    with working(jobs=1):
        boxed = volume(made, 0)
    with working(jobs=3):
        assert volume(made, 0) == boxed
    monkeypatch.setattr(box, "FEWEST_ROWS", math.inf)
    plain = volume(made, 1)
    assert len(boxes) == 2
    assert abs(boxed.log10 - plain.log10) < 3 * math.hypot(boxed.error, plain.error)


def test_running_out_of_work_in_a_box_gives_an_upper_bound(boxes, monkeypatch):
    made, _ = sorting(300, 6, 7, 3)
    log10 = volume(made, 0, 0.1).log10
    monkeypatch.setattr("surefoot.polytope.volume.OPERATIONS", 1e7)
    found = volume(made, 0)
    assert len(boxes) == 2
    assert (found.complete, found.converged, found.error) == (False, False, math.inf)
    assert log10 < found.log10 < log10 / 2
    assert sum(found.steps) == pytest.approx(found.log10)


def test_running_sums_pass_the_same_points_as_rows():
    random = np.random.default_rng(0)
    values = value_rows(300, 3, None, random)
    points = random.dirichlet(np.ones(values.shape[1]), 200).T
    least = np.sort(values @ points, axis=1)[:, :1]
    # Each row's nearest point passes or fails it by less than running sums can tell.
    cut = Cut(values - least + random.choice([-1e-12, 1e-12], least.shape))
    expected = cuts.margin(cut, points) > 0
    assert cut.rows.size >= cuts.FEWEST_STEPPED
    assert 20 < expected.sum() < 180
    assert np.array_equal(cuts.tester(cut)(points), expected)
