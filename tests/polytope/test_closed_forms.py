"""Volumes and means that are known exactly, far beyond the reach of rejection."""

import math

import numpy as np
import pytest

from surefoot.polytope.region import Prior
from surefoot.polytope.sampling import Chains
from surefoot.polytope.volume import Volume, volume
from tests.polytope.references import choquet, share_of_half_space
from tests.polytope.regions import assert_inside, at_least, full_order, region


def assert_share(made, log10, error=0.05):
    found = volume(made, 3, error)
    assert found.converged
    assert 0 < found.error <= error
    assert abs(found.log10 - log10) < 4 * found.error
    return found


def assert_means(made, expected, probe=lambda draws: draws, per_chain=512, within=0.01):
    chains = Chains(made, 4)
    draws = chains.draw(per_chain)
    assert chains.mixed
    assert_inside(made, draws)
    means = probe(draws).mean(axis=1)
    errors = means.std(axis=0, ddof=1) / 4
    assert np.all(np.abs(means.mean(axis=0) - expected) <= 4.5 * errors + 1e-12)
    assert np.max(errors) < within


def test_no_cuts_leave_everything():
    made = region([0.25, 0.25, 0.5], equalities=[[1, -1, 0]])
    assert volume(made, 0) == Volume(0.0, 0.0, (), True)


def test_full_order_of_twenty_weights():
    found = assert_share(full_order(20), -math.log10(math.factorial(20)))
    # Ordering k + 1 weights leaves 1 / (k + 1) of what ordering k did.
    assert found.steps == pytest.approx(-np.log10(np.arange(2, 21)), abs=0.08)
    assert_means(full_order(20), np.cumsum(1 / np.arange(20, 0, -1))[::-1] / 20)


@pytest.mark.parametrize(("size", "shift", "repeats"), [(5, 0, 1), (30, 0.6, 1), (10, 0.3, 40)])
def test_one_row_matches_varsi(size, shift, repeats):
    row = np.repeat(np.linspace(-1, 1, size) - shift, repeats)
    inside = np.where(row == row.max(), 1, 1e-3)
    assert_share(region(inside / inside.sum(), [row]), math.log10(share_of_half_space(row)), 0.08)


def test_a_share_of_1e_minus_100():
    # All but the first of 11 weights sum to at most 1e-10.
    made = region([1 - 1e-11, *[1e-12] * 10], [1e-10 - np.arange(11).clip(max=1)])
    assert_share(made, -100, error=0.15)
    assert_means(made, 1 / 11, lambda draws: draws[..., 1:] * 1e10)


def test_order_inside_a_slice_with_zeros():
    # With x0 = x1 and x2 = 0, nine other weights remain exchangeable.
    unit = np.eye(12)
    inside = np.array([1, 1, 0, *range(9, 0, -1)]) / 47
    made = region(inside, unit[3:11] - unit[4:], equalities=[unit[0] - unit[1]], zeros=[2])
    assert_share(made, -math.log10(math.factorial(9)))
    assert_means(made, 1 / 20, lambda draws: draws[..., 0])


@pytest.mark.parametrize("width", [1e-3, 1e-9])
def test_thin_slab(width):
    row = np.array([1.0, 1, -1, -1, -1, 0])
    inside = np.array([0.15 + width / 4, 0.15 + width / 4, 0.1, 0.1, 0.1, 0.4 - width / 2])
    made = region(inside, [row, width - row])
    assert_share(made, math.log10(share_of_half_space(row) - share_of_half_space(row - width)))
    # On the slab's wall, five signed weights of exponentials leave a Gamma(4) beside a Gamma(1).
    assert_means(made, 0.2, lambda draws: draws[..., 5])
    assert_means(made, 0.5, lambda draws: draws @ row / width)


def test_a_start_next_to_the_boundary():
    made = full_order(8)
    inside = 1e-40 ** np.arange(8.0)
    made = region(inside / inside.sum(), made.cuts)
    assert_means(made, np.cumsum(1 / np.arange(8, 0, -1))[::-1] / 8)


def test_separate_corners_get_their_weights():
    # The corner where x[k] > 1 - r has the share r^5.
    reach = np.array([0.05, 0.04])
    corners = at_least(1, *(np.eye(6)[:2] - (1 - reach[:, None])))
    made = region([0.99, *[0.002] * 5], [corners])
    assert_share(made, math.log10(np.sum(reach**5)))
    weight = reach[0] ** 5 / np.sum(reach**5)
    assert_means(made, weight, lambda draws: draws[..., 0] > 0.5, per_chain=2048, within=0.02)


def test_a_rare_rank_is_one_piece():
    # The first of 12 weights is over 30 times at least 10 of the others.
    unit = np.eye(12)
    made = region([0.89, *[0.01] * 11], [at_least(10, *(unit[0] - 30 * unit[1:]))])
    # Given its exponential t, each other one is small enough with chance 1 - exp(-t / 30).
    t = np.linspace(0, 80, 8001)
    small = -np.expm1(-t / 30)
    every, all_but_one = (
        np.trapezoid(np.exp(-t) * p, t) for p in (small**11, 11 * small**10 * (1 - small))
    )
    assert_share(made, math.log10(every + all_but_one))
    expected = every / (every + all_but_one)
    assert_means(made, expected, lambda draws: draws[..., 0] > 30 * draws[..., 1:].max(axis=2))


def test_a_nearly_met_option_does_not_hide_a_far_one():
    unit = np.eye(8)
    sliver = [unit[1] - unit[2], 1e-12 - unit[1] + unit[2]]
    made = region([0.93, *[0.01] * 7], [at_least(1, sliver, unit[0] - 0.9)])
    assert_share(made, -7)
    assert_means(made, 1, lambda draws: draws[..., 0] > 0.9, within=1e-3)


def test_a_later_cut_keeps_only_a_negligible_piece():
    unit = np.eye(6)
    either = at_least(1, unit[0] - 0.6, unit[1] - 0.97)
    found = assert_share(
        region([0.004, 0.98, *[0.004] * 4], [either, 0.5 - unit[0]]), 5 * math.log10(0.03)
    )
    assert found.steps[0] == pytest.approx(5 * math.log10(0.4), abs=0.2)
    assert sum(found.steps) == pytest.approx(found.log10)


def test_balanced_totals_stay_uniform_in_long_groups():
    groups = (60, 5, 30, 1)
    sums = np.repeat(np.eye(4), groups, axis=1)
    inside = (np.array([0.4, 0.3, 0.2, 0.1]) / groups) @ sums
    # This cut tells all columns apart, and leaves half whatever the totals are.
    half = np.concatenate([np.linspace(-1, 1, 60), np.zeros(36)])
    inside += 1e-3 * half
    made = region(inside, [*(sums[:-1] - sums[1:]), half], Prior((96,), groups))
    assert_share(made, -math.log10(48))
    assert_means(made, np.array([25, 13, 7, 3]) / 48, lambda draws: draws @ sums.T, per_chain=256)


@pytest.mark.parametrize(
    ("equalities", "zeros"),
    [([[1, -1, 0, 0, 0, 0]], []), ([], [2]), ([[1, -1, 0, 0, 0, 0], [0, 0, 0, 1, -1, 0]], [2])],
)
def test_conditions_on_a_group_shape_leave_balanced_totals_uniform(equalities, zeros):
    inside = np.where(np.isin(range(6), zeros), 0, 1 / (6 - len(zeros)))
    made = region(inside, [], Prior((6,), (3, 2, 1)), equalities, zeros)
    assert_means(made, 1 / 3, lambda draws: np.add.reduceat(draws, [0, 3, 5], axis=2))


def test_balanced_groups_tied_in_excess_keep_their_weight():
    # Plain conditioning on two equalities in two groups would send both totals to zero.
    tied = [[1, 0, -1, 0, 0], [0, 1, 0, -1, 0]]
    made = region([0.2] * 5, [], Prior((5,), (2, 2, 1)), tied)
    assert_means(made, 1 / 3, lambda draws: draws[..., 4])


def test_signs_of_interactions_are_independent_and_fair():
    prior = choquet(5)
    unit, (rising, falling) = np.eye(25), prior.exchanges[:, :2].T
    inside = 1 + unit[rising].sum(axis=0)
    made = region(inside / inside.sum(), unit[rising[:8]] - unit[falling[:8]], prior)
    assert_share(made, -8 * math.log10(2))
    expected = np.array([1] * 5 + [1, 0] * 8 + [0.5] * 4) / 15
    assert_means(made, expected)


def test_no_interaction_as_an_equality():
    prior, unit = choquet(4), np.eye(16)
    made = region(np.ones(16) / 16, [], prior, [unit[4] - unit[5]])
    assert_means(made, np.array([1] * 4 + [0, 0] + [0.5] * 10) / 9)


def test_a_tiny_given_part_is_the_whole_slice():
    order = full_order(14)
    rows = [cut.rows[0] for cut in order.cuts]
    assert_share(region(order.inside, rows[11:], given=rows[:11]), -math.log10(13 * 14))


def beta_tail(above, below, edge):
    """log10 P(Beta(above, below) > edge), as a binomial sum."""
    trials = above + below - 1
    terms = (math.comb(trials, k) * edge**k * (1 - edge) ** (trials - k) for k in range(above))
    return math.log10(sum(terms))


@pytest.mark.parametrize("kind", ["plain", "sliced", "blocks", "given", "disjunction"])
def test_far_tails_in_many_dimensions(kind):
    # The first 20 of 300 weights hold over a half, and 5 of those over 0.9 of it.
    size = 302 if kind == "blocks" else 300
    first, fifth, total = (1.0 * (np.arange(size) < stop) for stop in (20, 5, 300))
    inside = (0.4 / 280) * (total - first) + (0.03 / 15) * (first - fifth) + (0.57 / 5) * fifth
    inside[300:] = 0.5
    unit, cuts = np.eye(size), [first - total / 2, fifth - 0.9 * first]
    steps = [beta_tail(20, 279 if kind == "sliced" else 280, 0.5), beta_tail(5, 15, 0.9)]
    extra = {
        "sliced": {"equalities": [unit[298] - unit[299]]},
        "blocks": {"prior": Prior((300, 2))},
        "given": {"given": [unit[298] - 0.5 * unit[299]]},
    }.get(kind, {})
    if kind == "disjunction":
        cuts.insert(0, at_least(1, unit[50] - 3 * unit[51], unit[51] - 3 * unit[50]))
        steps.insert(0, math.log10(0.5))
        inside[50:52] *= (1.9, 0.1)
    found = assert_share(region(inside, cuts, **extra), sum(steps), 0.06)
    assert found.log10 < -65
    assert found.steps == pytest.approx(steps, abs=0.5)


@pytest.mark.parametrize("seeds", [1, pytest.param(16, marks=pytest.mark.long)])
def test_many_soft_walls_give_the_share_and_an_honest_error(seeds):
    # In each of 15 runs of 20 weights, the first 6 hold over 0.8. The runs are independent.
    own = np.where(np.arange(20) < 6, 0.2, -0.8)
    rows = np.pad(np.kron(np.eye(15), own), [(0, 0), (0, 2)])
    inside = np.append(np.tile(np.where(own > 0, 0.9 / 6, 0.1 / 14), 15) / 15, [0.5, 0.5])
    found = [volume(region(inside, rows, Prior((300, 2))), seed) for seed in range(seeds)]
    scores = np.array([(each.log10 - 15 * beta_tail(6, 14, 0.8)) / each.error for each in found])
    assert all(each.converged for each in found)
    assert abs(scores.mean()) < 3.5 / math.sqrt(seeds)
    assert np.sqrt(np.mean(scores**2)) < 1 + 2.5 / math.sqrt(seeds)
