"""Trees, ranges, shapes and requirements together, against brute force."""

import numpy as np
import pytest

from tests.preference import logic
from tests.preference.studies import KINDS
from tests.preference.tenders import NODES, random_tender


def seeds(quick, long):
    return [*range(quick), *(pytest.param(k, marks=pytest.mark.long) for k in range(quick, long))]


@pytest.mark.parametrize("seed", seeds(1, 30))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_proofs(model, rule, seed):
    study = random_tender(seed, model, rule)
    problem = study.problem()
    found, (necessary, possible) = problem.relations(), study.relations()
    assert np.array_equal(found.is_necessary, necessary), study
    assert np.array_equal(found.is_possible, possible), study
    if rule:
        claims = [[study.in_class(a, h) for h in range(3)] for a in study.everyone]
        assert problem.classes().is_possible.tolist() == [[*map(study.possibly, c)] for c in claims]
    elif model != "electre":
        for a, (best, worst) in enumerate(problem.ranks().ends.tolist()):
            assert study.necessarily(study.rank(a, best, worst)), study
            assert all(study.possibly(study.rank(a, own, own)) for own in (best, worst)), study


@pytest.mark.parametrize("seed", seeds(1, 20))
@pytest.mark.parametrize("rule", [None, "thresholds"])
@pytest.mark.parametrize("model", ["additive", "promethee"])
def test_proofs_on_nodes(model, rule, seed):
    study = random_tender(seed, model, rule)
    nodes = study.problem().nodes(["relations", "ranks"])
    for name in NODES:
        necessary, possible = study.relations(study.on(name))
        assert np.array_equal(nodes[name].relations.is_necessary, necessary), study
        assert np.array_equal(nodes[name].relations.is_possible, possible), study
        assert nodes[name].ranks.ranks == study.ranks_on(name), study


def assert_shares(found, claim, study, points):
    for a, b in np.ndindex(found.shares.shape):
        share = claim(a, b).holds(points, logic.DRAWN).mean()
        error = np.hypot(found.error, 0.5 / np.sqrt(len(points)))
        assert abs(found.shares[a, b] - share) <= 4.5 * error, (a, b, study)


@pytest.mark.parametrize("seed", seeds(1, 12))
@pytest.mark.parametrize("prior", ["balanced", "uniform"])
@pytest.mark.parametrize(
    ("model", "rule"),
    [
        ("additive", None),
        ("choquet", None),
        *(
            pytest.param("additive", own, marks=pytest.mark.long)
            for own in ("thresholds", "examples")
        ),
    ],
)
def test_shares_and_volume(model, rule, prior, seed):
    study = random_tender(seed, model, rule, stated=2, excluded=1, drawn=True, prior=prior)
    problem, (points, tried) = study.problem(), study.draws(60_000, seed)
    if len(points) < 300:
        points, tried = study.draws(1_000_000, seed)
    if len(points) < 100:
        pytest.skip("Too few models fit for plain rejection.")
    assert_shares(problem.credibility(error=0.01), study.at_least_as_good, study, points)
    if model == "additive":
        nodes = problem.nodes(["credibility"])
        for name in NODES:
            assert_shares(nodes[name].credibility, study.on(name), study, points)
    volume = problem.volume(error=0.02)
    error = np.hypot(volume.error, 0.44 / np.sqrt(len(points)))
    assert abs(volume.log10 - np.log10(len(points) / tried)) <= 4.5 * error, study
    assert sum(volume.bits) == pytest.approx(-np.log2(volume.share))
