"""Necessary and possible conclusions of every model, against one search for each claim."""

import random

import numpy as np
import pytest

import surefoot as sf
from tests.preference.studies import KINDS, VALUED, Study, pairs, random_statement, random_study

FREE = {"direction": "max"}


def assert_relations(found, expected, study):
    assert not found.is_undecided.any()
    assert np.array_equal(found.is_necessary, expected[0]), study
    assert np.array_equal(found.is_possible, expected[1]), study


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_relations(model, rule, seed):
    study = random_study(seed, model, rule, stated=6)
    assert_relations(study.problem().relations(), study.relations(), study)


@pytest.mark.parametrize("seed", range(8))
def test_pairwise_outranking_of_promethee(seed):
    study = random_study(seed, "promethee")
    assert_relations(study.problem().outranking(), study.relations(study.model.outranks), study)


@pytest.mark.parametrize("seed", range(10))
def test_outranking_between_the_alternatives_of_an_electre_sorting(seed):
    study = random_study(seed, "electre", "thresholds").varied(paired=True)
    problem, expected = study.problem(), study.relations(study.model.outranks)
    assert_relations(problem.outranking(), expected, study)
    assert_relations(problem.analyse(["outranking"]).parts["outranking"], expected, study)
    for a, b in pairs(study):
        text = study.statement("outranks", a, b, True).text
        assert problem.necessarily(text) == expected[0][a, b], study
        assert problem.possibly(text) == expected[1][a, b], study
    assert problem.why("A outranks B").necessary == expected[0][0, 1]
    if study.state("outranks", 0, 1, False).possibly():
        assert_relations(problem.add("not A outranks B").relations(), study.relations(), study)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_a_time_limit_leaves_pairs_undecided_and_none_wrong(model, rule, seed):
    study = random_study(seed, model, rule, stated=6)
    problem, (necessary, possible) = study.problem(), study.relations()
    for limit in (0, 3e-4, 1e-3, 3e-3):
        try:
            found = problem.relations(time_limit=limit)
        except sf.UndecidedError:
            continue
        wrong = (found.is_necessary != necessary) | (found.is_possible != possible)
        assert (found.is_necessary <= necessary).all() and (possible <= found.is_possible).all()
        assert (wrong <= found.is_undecided).all(), study
    assert_relations(problem.relations(), (necessary, possible), study)


def test_a_claim_that_fails_only_on_an_excluded_boundary_is_necessary():
    study = Study([[1, 1, 0], [1, 0, 0], [0, 0, 1]], dict.fromkeys("xyz", FREE))
    problem = study.state("rank", 0, 2, 3).problem()
    assert "A" in problem.relations().necessary["C"]
    assert_relations(problem.relations(), study.relations(), study)


def test_a_tie_that_only_an_excluded_boundary_reaches_is_impossible():
    study = Study([[1, 0], [0, 1]], dict.fromkeys("xy", FREE)).state("compare", (0, 1), ">", ())
    assert study.problem().relations().possible == {"A": ["A", "B"], "B": ["B"]}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("model", "rule"), [kind for kind in KINDS if kind[1] != "examples"])
def test_any_statement_as_a_claim(model, rule, seed):
    study, rng = random_study(seed, model, rule, margin=None), random.Random(seed)
    problem = study.problem()
    for text, claim, _ in (random_statement(rng, study) for _ in range(8)):
        assert problem.possibly(text) == study.possibly(claim), (text, study)
        assert problem.necessarily(text) == study.necessarily(claim), (text, study)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("model", "rule"), [kind for kind in KINDS if kind[1]])
def test_classes_also_of_newcomers_beyond_the_range(model, rule, seed):
    study = random_study(seed, model, rule, stated=6, new=2)
    found = study.problem().classes()
    for a, name in enumerate(study.names):
        claims = {label: study.in_class(a, h) for h, label in enumerate(study.classes)}
        assert found.possible[name] == [k for k in claims if study.possibly(claims[k])], study
        assert found.necessary[name] == [k for k in claims if study.necessarily(claims[k])], study
    again = study.problem().classify(study.table(study.new, "AB"))
    assert np.array_equal(again.is_possible, found.is_possible[-2:])


def extreme_ranks(study):
    count, found = len(study.rows), {}
    for a, name in enumerate(study.names):
        best = next(r for r in range(1, count + 1) if study.possibly(study.rank(a, 1, r)))
        worst = next(r for r in range(count, 0, -1) if study.possibly(study.rank(a, r, count)))
        found[name] = best, worst
    return found


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("model", [model for model, rule in VALUED if not rule])
def test_extreme_ranks(model, seed):
    study = random_study(seed, model, size=6)
    found, expected = study.problem().ranks(), extreme_ranks(study)
    assert found.exact
    assert found.ranks == expected, study
    hurried = study.problem().ranks(time_limit=1e-9)
    for name, (best, worst) in hurried.ranks.items():
        assert best <= expected[name][0] and worst >= expected[name][1]
        assert name in hurried.unproved or (best, worst) == expected[name]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_ranges(model, rule, seed):
    study = random_study(seed, model, rule, size=4)
    found, reference = study.problem().ranges().to_dict()["ranges"], study.model
    checks = list(zip(found["weights"].values(), reference.weights, strict=True))
    checks += zip(found.get("thresholds", {}).values(), study.thresholds, strict=True)
    if model == "additive":
        for own, shape in zip(found["marginals"].values(), reference.shapes, strict=True):
            checks += zip(zip(own["low"], own["high"], strict=True), shape.values(), strict=True)
    if model == "choquet":
        checks.append((found["interactions"]["x, z"], reference.index({0, 2})))
    if model == "electre":
        checks.append((found["cutting_level"], reference.cutting_level))
        checks += zip(found["vetoes"].values(), reference.vetoes.values(), strict=True)
    for ends, form in checks:
        assert list(ends) == pytest.approx(study.extremes(form), abs=2e-5), study


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_is_stable_and_absorbs_the_rest(seed):
    found = random_study(seed, "electre", size=7).problem().relations()
    edges = found.is_necessary
    paths = np.linalg.matrix_power(edges.astype(float), len(edges)) > 0
    cycles = paths & paths.T
    inside = np.isin(found.names, found.to_dict()["kernel"])
    assert not cycles[np.ix_(inside, ~inside)].any()
    assert not (edges & ~cycles)[np.ix_(inside, inside)].any()
    assert (edges[inside] @ cycles).any(axis=0).all()
