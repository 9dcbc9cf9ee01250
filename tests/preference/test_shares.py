"""Volumes and shares of compatible models, against closed forms and plain rejection."""

import math
from itertools import product

import numpy as np
import pytest

import surefoot as sf
from tests.preference.logic import DRAWN, split
from tests.preference.studies import KINDS, VALUED, pairs, random_study

STRAIGHT = {"direction": "max", "breakpoints": 2}


def corners(count, *statements, **keys):
    """Alternative k is best on criterion k alone, so its value is that criterion's weight."""
    table = {f"c{j}": {f"a{k}": int(j == k) for k in range(count)} for j in range(count)}
    return sf.Ranking(table, dict.fromkeys(table, "max"), statements, **keys)


def roomy(share):
    """Whether the statements leave enough for rejection."""

    def keep(study):
        kept, tried = study.draws(16_000 if study.keys["model"] == "choquet" else 2_000)
        return len(kept) > share * tried

    return keep


def assert_share(found, share):
    assert found.converged and found.error <= 0.05
    assert found.log10 == pytest.approx(math.log10(share), abs=4.5 * found.error + 1e-9)
    assert sum(found.bits) == pytest.approx(-found.log10 / math.log10(2))


def test_a_full_order_of_twenty_weights():
    found = corners(20, *(f"a{k} > a{k + 1}" for k in range(19))).volume()
    assert_share(found, 1 / math.factorial(20))
    assert found.dimension == 19
    assert found.bits == pytest.approx(np.log2(np.arange(2, 21)), abs=0.35)


def varsi(coefficients):
    """The share of the simplex on which a linear form is positive."""
    gains, losses = coefficients[coefficients > 0], coefficients[coefficients < 0]
    shares = np.append(1.0, np.zeros(len(gains)))
    for loss in losses:
        for k, gain in enumerate(gains, 1):
            shares[k] = (gain * shares[k] - loss * shares[k - 1]) / (gain - loss)
    return 1 - shares[-1]


@pytest.mark.parametrize("seed", range(3))
def test_one_statement_has_the_share_of_varsi(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.random(12).round(3) ** 2, rng.random(12).round(3)
    table = {f"c{j}": {"A": first[j], "B": second[j]} for j in range(12)}
    criteria, share = dict.fromkeys(table, STRAIGHT | {"range": [0, 1]}), varsi(first - second)
    assert_share(sf.Ranking(table, criteria, ["A > B"]).volume(seed, error=0.01), share)
    found = sf.Ranking(table, criteria).credibility(seed)
    assert found.credibility["A"]["B"] == pytest.approx(share, abs=4.5 * found.error)


@pytest.mark.parametrize(
    ("statements", "share", "dimension"),
    [
        ([], 1, 3),
        (["a0 = a1"], 1, 2),
        (["a0 >= a1", "a1 >= a0"], 1, 2),
        # Twice the shared weight, and the other two, are uniform on a simplex.
        (["a0 = a1", "a0 > a2"], 1 / 3, 2),
        (["a0 >= a1 >= a2", "a2 >= a0", "a3 > a0"], 3 / 4, 1),
        (["a0 = a1 = a2 = a3"], 1, 0),
        (["weight(c0) <= 0", "a1 > a2 > a3"], 1 / 6, 2),
        (["weight(c0) = 0.4", "weight(c1) >= 0.3"], 1 / 4, 2),
        (["rank(a0) in 2..3"], 1 / 2, 3),
        (["a0 = a1", "rank(a2) in 1..1"], 1 - 1 / 2 - 1 / 3 + 1 / 4, 2),
    ],
)
def test_ties_lower_the_dimension(statements, share, dimension):
    found = corners(4, *statements).volume(error=0.01)
    assert_share(found, share)
    assert (found.dimension, found.lost) == (dimension, 3 - dimension)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "rule"), VALUED)
def test_the_dimension_counts_every_implied_tie(model, rule, seed):
    study = random_study(seed, model, rule, stated=10, kinds={"convex": True})
    tied = [row for row in split(study.compatible())[0] if not study.possibly(row.form > 0)]
    size = study.model.size
    matrix = [[float(row.form.get(k, 0)) for k in range(1, size)] for row in tied]
    assert study.problem().volume().dimension == size - 1 - np.linalg.matrix_rank(matrix), study


@pytest.mark.parametrize(("prior", "weight"), [("uniform", 0.8), ("balanced", 0.5)])
def test_the_balanced_prior_gives_no_weight_for_more_levels(prior, weight):
    table = {"x": dict(enumerate([1, 2, 3, 4, 5])), "y": dict(enumerate([0, 1, 0, 1, 0]))}
    problem = sf.Ranking(table, {"x": "max", "y": "max"}, prior=prior)
    assert problem.volume().prior_weights["x"] == weight
    assert problem.sample(8_000).weights[:, 0].mean() == pytest.approx(weight, abs=0.015)
    share = 1 - 0.5**4 if prior == "uniform" else 0.5
    assert_share(problem.add("weight(x) > weight(y)").volume(error=0.01), share)


def test_the_vertex_recipe_counts_corners_and_not_volume():
    assert corners(4, "a0 > a1", sampler="vertices").volume().share == pytest.approx(1 / 4)
    assert corners(4, "a0 > a1 > a2", sampler="vertices").volume().share == 0
    problem = corners(3, "a0 >= a1", sampler="vertices")
    drawn = {tuple(own) for own in problem.sample(200).values.round(9)}
    assert drawn == {(1, 0, 0), (0.5, 0.5, 0), (0, 0, 1)}
    costs = np.random.default_rng(0).dirichlet(np.ones(3), 100_000)
    share = (costs[:, 2] < np.maximum(costs[:, 0], costs[:, :2].mean(axis=1))).mean()
    found = problem.credibility(error=0.02)
    assert found.credibility["a0"]["a2"] == pytest.approx(share, abs=4.5 * found.error)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_shares_equal_plain_rejection(model, rule, seed):
    many = 8 if model == "choquet" else 1
    keys = {"kinds": {"ties": False}} | ({"prior": "uniform"} if seed == 2 else {})
    study = random_study(seed, model, rule, stated=6, keep=roomy(0.02), **keys)
    (points, tried), problem = study.draws(40_000 * many, seed + 1, "uniform"), study.problem()
    volume, share = problem.volume(seed, error=0.01), len(points) / tried
    spread = math.hypot(volume.error, math.sqrt((1 - share) / len(points)) / math.log(10))
    assert volume.log10 == pytest.approx(math.log10(share), abs=5 * spread + 1e-9), study
    assert volume.lost == 0

    if "prior" not in study.keys:
        points = study.draws(40_000 * many, seed + 1)[0]
    found = problem.credibility(seed, error=0.01)
    tolerance = 4.5 * math.hypot(found.error, 0.5 / math.sqrt(len(points)))

    def assert_close(claim, share):
        assert share == pytest.approx(claim.holds(points, DRAWN).mean(), abs=tolerance), study

    assert found.converged and found.error <= 0.01
    for a, b in product(study.everyone, repeat=2):
        assert_close(study.at_least_as_good(a, b), found.shares[a, b])
    for a, k in product(study.everyone, range(len(found.places))):
        claim = study.in_class(a, k) if rule else study.rank(a, k + 1, k + 1)
        assert_close(claim, found.acceptability[a, k])
    relations = problem.relations()
    assert (found.shares[relations.is_necessary] == 1).all()
    assert (found.shares[~relations.is_possible] == 0).all()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("model", "rule"), [kind for kind in VALUED if kind[1] != "examples"])
def test_shares_under_a_tie_are_those_of_a_thin_slab_around_it(model, rule, seed):
    def slab(study):
        weights, count = study.model.weights, 10 if model == "choquet" else 1
        points = study.draws(150_000 * count)[0]
        return points[abs((weights[0] - weights[2]).at(points)) < 0.02]

    def keep(study):
        return roomy(0.2)(study) and study.statements[-1].spec[0] not in ("weights", "share")

    prior = "balanced" if seed and model != "choquet" else "uniform"
    study = random_study(
        seed, model, rule, keep=keep, kinds={"ties": False}, flows=None, prior=prior
    )
    problem, points = study.problem().add("weight(x) = weight(z)"), slab(study)
    study.statements = []
    volume = problem.volume(seed, error=0.01)
    assert volume.lost == 1 and len(points) > 200
    assert volume.share == pytest.approx(len(points) / len(slab(study)), abs=0.06), study
    for form, own in zip(study.model.values, problem.sample(4_000, seed).values.T, strict=True):
        expected = form.at(points)
        assert own.mean() == pytest.approx(expected.mean(), abs=0.01 + 0.2 * expected.std()), study


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("goal", ["winner", "top", "order", "classes"])
def test_the_next_question_leaves_the_least_entropy(goal, seed):
    rule = "thresholds" if goal == "classes" else None
    study = random_study(seed, rule=rule, size=6, keep=roomy(0.1), kinds={"ties": False})
    points, slips = study.draws(20_000)[0], 0.1 * (seed % 2)
    question = study.problem(slips=slips).next_question(goal, k=2, seed=seed)
    values = np.array([value.at(points) for value in study.model.values]).round(10)
    ranks = (values[:, None] < values).sum(axis=1)

    def entropy(*outcomes):
        digits = np.vstack(outcomes)
        counts = np.unique(7 ** np.arange(len(digits)) @ digits, return_counts=True)[1]
        return -(counts / len(points)) @ np.log2(counts / len(points))

    if rule:
        thresholds = np.array([each.at(points) for each in study.thresholds])
        answers = {(a,): (values[a] >= thresholds).sum(axis=0) for a in study.everyone}
        aim = list(answers.values())
    else:
        answers = {(a, b): values[a] > values[b] for a, b in pairs(study)}
        aim = {"winner": ranks < 1, "top": ranks < 2, "order": ranks}[goal]
    rng, ways = np.random.default_rng(seed), len(study.classes) or 2
    slipped = (rng.random(len(points)) < slips) * rng.integers(1, ways, len(points))
    heard = {k: (own + slipped) % ways for k, own in answers.items()}
    gains = {k: entropy(own) + entropy(aim) - entropy(aim, own) for k, own in heard.items()}
    assert gains.get(tuple(map(study.names.index, question.subject)), 0) > max(gains.values()) - 0.1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_draws_keep_to_what_is_possible_under_ties(model, rule, seed):
    study = random_study(seed, model, rule, stated=6)
    problem = study.problem()
    drawn, relations = problem.sample(64, seed), problem.relations()
    if rule:
        levels = drawn.classes.reshape(64, 5, -1)
        holds = (levels[:, :, None] >= levels[:, None]).all(axis=3)
    elif model == "electre":
        holds = drawn.outranks
    else:
        holds = drawn.values[:, :, None] >= drawn.values[:, None] - 1e-10
    assert holds[:, relations.is_necessary].all(), study
    assert study.keys.get("flows") or not holds[:, ~relations.is_possible].any(), study
    assert drawn.weights.sum(axis=1) == pytest.approx(1)
    assert problem.volume(seed).log10 <= 0
