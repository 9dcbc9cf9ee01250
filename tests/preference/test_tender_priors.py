"""The laws that trees, shapes and ranges are drawn from, against closed forms and rejection."""

import numpy as np
import pytest
from scipy.stats import beta, kstest

import surefoot as sf

LINEAR = {"direction": "max", "shape": "linear", "range": [0, 10]}
TREE = {"quality": ["a", "b", "inner"], "inner": ["c", "d"]}
DRAWS = 8_000


def table(columns, count=6, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: dict(zip("ABCDEFGHIJKL", rng.uniform(0, 10, count).round(1), strict=False))
        for name in columns
    }


def drawn_tree(rng, count):
    """Weights of a, b, c, d, x and y: uniform among siblings."""
    top, middle, inner = (rng.dirichlet(np.ones(size), count) for size in (3, 3, 2))
    return np.hstack([top[:, :1] * middle[:, :2], top[:, :1] * middle[:, 2:] * inner, top[:, 1:]])


def assert_law(draws, law):
    assert kstest(draws, law).statistic < 0.035


def test_splitting_a_criterion_does_not_triple_its_weight():
    frame = table("abcx")
    problem = sf.Ranking(frame, dict.fromkeys(frame, "max"), tree={"quality": list("abc")})
    weights = problem.sample(DRAWS).weights
    assert_law(weights[:, 3], "uniform")
    assert_law(weights[:, 0] / (1 - weights[:, 3]), beta(1, 2).cdf)


@pytest.mark.parametrize("shape", [LINEAR, "max"], ids=["linear", "free"])
@pytest.mark.parametrize(
    ("statements", "holds"),
    [
        (["weight(quality) < 5%"], lambda w: w[:, :4].sum(axis=1) < 0.05),
        (["c > a > x"], lambda w: (w[:, 2] > w[:, 0]) & (w[:, 0] > w[:, 4])),
        (["weight(quality) = 40%"], lambda w: abs(w[:, :4].sum(axis=1) - 0.4) < 0.005),
        (
            ["weight(a) = 10%", "weight(b) = 20%"],
            lambda w: abs(w[:, :2] - [0.1, 0.2]).max(axis=1) < 0.012,
        ),
    ],
    ids=["light", "ordered", "fixed node", "fixed leaves"],
)
def test_a_walk_in_a_tree_equals_rejection(statements, holds, shape):
    frame, weights = table("abcdxy"), drawn_tree(np.random.default_rng(0), 600_000)
    expected = weights[holds(weights)]
    drawn = sf.Ranking(frame, dict.fromkeys(frame, shape), statements, tree=TREE).sample(4_000)
    assert drawn.mixed
    errors = 5 * expected.std(axis=0) * np.sqrt(1 / len(expected) + 1 / 2_000)
    assert (abs(drawn.weights.mean(axis=0) - expected.mean(axis=0)) < errors + 0.002).all()


@pytest.mark.parametrize("shape", [LINEAR, "max"], ids=["linear", "free"])
def test_shares_inside_a_node_leave_its_own_weight_open(shape):
    frame, said = table("abcdxy"), ["weight(c) = 3", "weight(d) = 1", "weight(a) = weight(b)"]
    weights = sf.Ranking(frame, dict.fromkeys(frame, shape), said, tree=TREE).sample(DRAWS).weights
    assert np.allclose(weights[:, 2], 3 * weights[:, 3])
    assert_law(weights[:, :4].sum(axis=1), beta(1, 2).cdf)


@pytest.mark.parametrize("prior", ["balanced", "uniform"])
@pytest.mark.parametrize(("shape", "bend"), [("concave", 1), ("convex", -1)])
def test_every_drawn_curve_bends_the_stated_way(shape, bend, prior):
    scores = np.sort(np.random.default_rng(0).choice(1000, 40, replace=False))
    frame = {"x": dict(enumerate(scores)), "y": dict.fromkeys(range(40), 0) | {0: 1}}
    criteria = {"x": {"direction": "max", "shape": shape}, "y": "max"}
    drawn = sf.Ranking(frame, criteria, ["1 < 30"], prior=prior).sample(DRAWS)
    slopes = np.diff(drawn.values[:, 1:]) / np.diff(scores[1:])
    assert drawn.mixed and (bend * np.diff(slopes) < 1e-12).all() and (slopes > -1e-12).all()
    assert_law(drawn.weights[:, 1], beta(1, 1 if prior == "balanced" else 39).cdf)


@pytest.mark.parametrize("shape", ["concave", "convex"])
def test_statements_can_straighten_or_flatten_a_bend(shape):
    frame = {
        "x": dict(zip("ABCDE", range(5), strict=True)),
        "y": dict.fromkeys("ABCD", 0) | {"E": 1},
    }
    problem = sf.Ranking(frame, {"x": {"direction": "max", "shape": shape}, "y": "max"})
    steps = np.diff(problem.add("(B, A) = (D, C)").sample(200).values[:, :4])
    assert np.allclose(steps, steps[:, :1]) and steps.std() > 0.01
    flat = problem.add("C = D" if shape == "concave" else "A = B").sample(200)
    steps = np.diff(flat.values[:, :4])[:, :: 1 if shape == "concave" else -1]
    assert np.allclose(steps[:, 2], 0) and (steps[:, 0] > steps[:, 1]).all()


def test_a_range_is_drawn_evenly_on_its_own_scale():
    frame = {
        "x": {"A": "10..14", "B": 11, "C": 0},
        "y": {"A": "low..high", "B": "high", "C": "low"},
    }
    levels = {"levels": ["low", "middle", "high"]}
    for criteria, share in (({"x": "max"}, 3 / 4), ({"y": levels}, 1 / 3)):
        found = sf.Ranking(frame, criteria).credibility()
        assert found.credibility["A"]["B"] == pytest.approx(share, abs=4 * found.error)


RANGED = {"x": {"A": "2..9", "B": 6, "C": "0..6"}, "y": {"A": 3, "B": "3..6", "C": 8}}


def ranged_values(rng, count):
    weight, (a, b, c) = rng.random(count), rng.uniform([2, 3, 0], [9, 6, 6], (count, 3)).T
    return np.array([weight * x + (1 - weight) * y for x, y in ((a, 3), (6, b), (c, 8))]) / 10


def test_a_tie_with_a_range_is_met_in_every_draw():
    values = ranged_values(np.random.default_rng(0), 1_000_000)
    values = values[:, abs(values[0] - values[1]) < 0.002]
    problem = sf.Ranking(RANGED, dict.fromkeys("xy", LINEAR), ["A = B"])
    drawn, found = problem.sample(500).values, problem.credibility(error=0.01)
    assert np.allclose(drawn[:, 0], drawn[:, 1])
    assert found.credibility["C"]["A"] == pytest.approx((values[2] > values[0]).mean(), abs=0.04)
    volume = problem.add("C > A").volume(error=0.01)
    assert volume.share == pytest.approx((values[2] > values[0]).mean(), abs=0.04)


def test_an_answer_about_a_range_may_be_a_slip():
    values = ranged_values(np.random.default_rng(0), 200_000)
    likelihood = np.where(values[0] > values[1], 0.8, 0.2)
    problem = sf.Ranking(RANGED, dict.fromkeys("xy", LINEAR), ["A > B"], asked=["A > B"], slips=0.2)
    chances = problem.recommendation().chances
    for a, name in enumerate("ABC"):
        expected = np.average(values.argmax(axis=0) == a, weights=likelihood)
        assert chances[name] == pytest.approx(expected, abs=0.035)


def test_what_to_find_out_equals_brute_force():
    rng = np.random.default_rng(0)
    weight, shares = rng.random(200_000), rng.random((3, 200_000))
    a, b, c = np.array([[2], [3], [0]]) + np.array([[7], [3], [6]]) * shares
    values = np.array([weight * x + (1 - weight) * y for x, y in ((a, 3), (6, b), (c, 8))])
    winners, bits = values.argmax(axis=0), {}
    for name, quarters in zip("ABC", (4 * shares).astype(int), strict=True):
        joint = np.histogram2d(quarters, winners, (4, 3))[0] / len(winners)
        apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        bits[name] = (joint * np.log2(np.where(joint > 0, joint / apart, 1))).sum()
    cells = sf.Ranking(RANGED, dict.fromkeys("xy", LINEAR)).unknowns().cells
    assert [each.alternative for each in cells] == sorted(bits, key=bits.get, reverse=True)
    for each in cells:
        wins, own = winners == "ABC".index(each.event[0]), shares["ABC".index(each.alternative)]
        assert each.bits == pytest.approx(bits[each.alternative], abs=0.03)
        assert each.if_worse == pytest.approx(wins[own < 0.25].mean(), abs=0.06)
        assert each.if_better == pytest.approx(wins[own > 0.75].mean(), abs=0.06)


def test_statements_that_no_drawn_value_meets_are_refused_and_proofs_remain():
    frame = {"x": {"A": "low..high", "B": "low", "C": "high"}}
    found = sf.Ranking(frame, {"x": {"levels": ["low", "high"]}}, ["C > A > B"]).analyse()
    assert found.parts["ranks"].ranks["A"] == (2, 2) and "credibility" not in found.parts
    assert "too few of the values" in found.warnings[0]
