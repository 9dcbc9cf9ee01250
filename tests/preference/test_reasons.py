"""The figures in an explanation, "never", and why an alternative is first or in its class."""

import json
from itertools import combinations, permutations

import pytest

import surefoot as sf
from tests.preference.logic import All
from tests.preference.studies import KINDS, random_study
from tests.preference.test_explanations import distinct

TABLE = {
    "price": {"A": 18_800, "B": 20_000, "C": "17000..19000", "D": 30_000},
    "weeks": {"A": 1.1, "B": 1.1, "C": 0.8, "D": 1},
    "comfort": {"A": "high", "B": "high", "C": "low", "D": "low"},
}
CRITERIA = {"price": "min", "weeks": "min", "comfort": {"levels": ["low", "high"]}}


def told(*asked, **keys):
    return " ".join(repr(sf.Ranking(TABLE, CRITERIA, **keys).why(*asked)).split())


def test_a_dominant_bid_is_told_its_figures():
    assert "A is cheaper by 1,200, and no worse on the rest." in told("A", "B")


def test_a_bid_that_is_better_on_nothing_is_told_never():
    assert "B can never be preferred to A. At best the two are level." in told("B", "A")
    assert "B is better on nothing: A is cheaper by 1,200" in told("B", "A")
    assert "Nor can it draw level" in told("B", "A", monotone="strict")


def test_ranges_are_compared_at_their_nearest_ends():
    assert "C is cheaper by at least 1,000 and better on weeks by 0.3; B is" in told("C", "B")
    assert "The ranges leave open which is better on price" in told("A", "C")


def test_an_excluded_bid_is_told_what_it_fails():
    with pytest.raises(sf.InputError, match="D is excluded, since it fails 'price <= 25000'"):
        told("D", require=["price <= 25000"])


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(sf.InputError, match="no alternative 'Z'"):
        told("Z")


@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_never_and_the_figures_equal_brute_force(model, rule):
    study = random_study(0, model, rule, stated=4)
    study.statements = statements = distinct(study.statements)
    problem = study.problem()
    for a, b in permutations(range(3), 2):
        found = problem.why(study.names[a], study.names[b])
        claim, ahead = study.at_least_as_good(a, b), ~study.at_least_as_good(b, a)
        never = not study.necessarily(claim) and not (
            study.possibly(claim) and study.possibly(ahead)
        )
        assert found.never == never, (a, b, study)
        if never:
            denied = ~ahead if found.possible else ~claim
            own = [each for each in statements if each.text in found.against]
            assert study.necessarily(denied, own), study
            for fewer in combinations(statements, len(own) - 1) if own else ():
                assert not study.necessarily(denied, fewer), study
        first, second = study.model.scores[a], study.model.scores[b]
        leads = [x - y for x, y in zip(first, second, strict=True) if x != y]
        assert [each.better for each in found.differences] == [lead > 0 for lead in leads]
        for each, lead in zip(found.differences, leads, strict=True):
            assert each.by in (None, float(abs(lead)))
        json.dumps(found.to_dict())


@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_why_one_has_its_place_equals_brute_force(model, rule):
    study = random_study(2, model, rule, stated=4, kinds={"ties": False})
    problem = study.problem()
    advice = problem.recommendation()
    for a in range(3):
        found = problem.why(name := study.names[a])
        if rule:
            assert found.question == f"Why is {name} in {advice.classes[name]}?"
            level = study.classes.index(advice.classes[name])
            claim = All([study.reaches(a, level), ~study.reaches(a, level + 1, study.by_examples)])
        else:
            assert ("not" in found.question) == (advice.chances[name] < advice.chance)
            claim = All(study.at_least_as_good(a, b) for b in study.everyone if b != a)
            assert found.possible == study.possibly(claim), study
            for rival in found.rivals:
                beside = study.at_least_as_good(a, study.names.index(rival.name))
                assert rival.proved == study.necessarily(beside), study
        assert found.necessary == study.necessarily(claim), study
        json.dumps(found.to_dict())


def test_a_new_alternative_is_told_why_it_has_its_class():
    table = {"x": {"A": 0, "B": 5, "C": 10}, "y": {"A": 10, "B": 5, "C": 0}}
    new = {"x": {"sure": 6, "open": 12}, "y": {"sure": 5, "open": 1}}
    said = ["B in good", "C in poor"]
    problem = sf.Sorting(table, {"x": "max", "y": "max"}, ["poor", "good"], said, new=new)
    sure, other = problem.why("sure"), problem.why("open")
    assert sure.statements == ("B in good",) and "sure is better on x by 1" in repr(sure)
    assert other.claim == f"open is in {problem.recommendation().classes['open']}"
    assert other.possible and not other.necessary
