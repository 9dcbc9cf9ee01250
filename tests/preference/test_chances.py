"""The balanced prior, and answers that may be slips, against invariances and Bayes' rule."""

import math
from itertools import pairwise

import numpy as np
import pytest

import surefoot as sf
from benchmarks.bench_calibration import gaps, pair_claims
from benchmarks.bench_questions import interview
from surefoot.preference.inputs.statements import Answer
from tests.preference.logic import DRAWN
from tests.preference.studies import KINDS, random_study
from tests.preference.test_shares import corners, roomy

QUALITY = {"levels": ["poor", "fair", "good"]}


def bids(prices, *statements, model="additive", **keys):
    """A is fair and B good; all the others are poor."""
    quality = dict.fromkeys(prices, "poor") | {"A": "fair", "B": "good"}
    price = {"direction": "min"} | ({} if model == "additive" else {"preference": 30_000})
    criteria = {"price": price, "quality": QUALITY}
    return sf.Ranking(
        {"price": prices, "quality": quality}, criteria, statements, model=model, **keys
    )


@pytest.mark.parametrize("model", ["additive", "promethee", "electre"])
@pytest.mark.parametrize("price", [100_100, 115_000])
def test_hopeless_bids_change_no_share(model, price):
    def share(hopeless):
        prices = {"A": 100_000, "B": price, "Z": 130_000}
        drawn = bids(prices | hopeless, "weight(price) >= 0.3", model=model).sample(20_000)
        if model == "additive":
            return np.mean(drawn.values[:, 0] >= drawn.values[:, 1])
        return drawn.outranks[:, 0, 1].mean()

    few, many = share({}), share({f"X{k}": 100_010 + 10 * k for k in range(9)})
    assert many == pytest.approx(few, abs=4 * math.sqrt(2 * few * (1 - few) / 20_000))


def test_shares_follow_how_far_apart_two_values_are():
    near, far = (
        bids({"A": 100_000, "B": price, "Z": 130_000}).credibility().credibility["A"]["B"]
        for price in (100_100, 129_000)
    )
    assert 0 < near < 0.03 and far > 0.6


def test_weights_are_uniform_whatever_the_number_of_values():
    table = {"x": dict(enumerate(range(60))), "y": {a: a % 2 for a in range(60)}}
    weights = sf.Ranking(table, {"x": "max", "y": "max"}).sample(10_000).weights[:, 0]
    tenths = np.linspace(0.1, 0.9, 9)
    assert np.quantile(weights, tenths) == pytest.approx(tenths, abs=0.02)


def test_a_step_between_two_close_values_keeps_its_mass():
    said = "(A, B) > (B, Z) on price", "A > B"
    values = bids({"A": 100_000, "B": 100_001, "Z": 130_000}, *said).sample(500).values
    assert (values[:, 0] > values[:, 1]).all() and values[:, 0].std() > 0.02


def test_near_twins_are_not_drawn_as_ties():
    table = {"x": {"A": 500.001, "B": 500, "L": 0, "H": 1000}}
    table["y"] = {"A": 500, "B": 500.001, "L": 1000, "H": 0}
    shares = sf.Ranking(table, {"x": "max", "y": "max"}).credibility().shares
    assert [shares[0, 1], shares[1, 0]] == pytest.approx([0.5, 0.5], abs=0.025)


def test_many_ties_on_two_criteria_leave_both_their_weight():
    names = [f"a{k}" for k in range(9)]
    table = {"x": dict(zip(names, range(9), strict=True))}
    table["y"] = {name: 8 - k for name, k in table["x"].items()}
    table["z"] = dict.fromkeys(names, 0)
    for column, cell in zip(table.values(), (0, 0, 1), strict=True):
        column["other"] = cell
    ties = [f"{a} = {b}" for a, b in pairwise(names)]
    drawn = sf.Ranking(table, dict.fromkeys(table, "max"), ties).sample(2_000)
    assert np.ptp(drawn.values[:, :9], axis=1).max() < 1e-9 and drawn.mixed
    # Plain conditioning has infinite mass where both weights vanish.
    assert np.median(drawn.weights, axis=0).min() > 0.2


def test_the_volume_stays_uniform_unless_a_prior_is_stated():
    table = {"x": dict(enumerate([1, 2, 3, 4, 5])), "y": dict(enumerate([0, 1, 0, 1, 0]))}
    problem = sf.Ranking(table, {"x": "max", "y": "max"}, ["weight(x) > weight(y)"])
    assert problem.volume(error=0.005).share == pytest.approx(1 - 0.5**4, abs=0.03)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (2, 0), (1, 1), (3, 1), (0, 2)])
def test_repeated_answers_follow_bayes_rule(wins, losses):
    said = [Answer("a0 > a1")] * wins + [Answer("a1 > a0")] * losses
    found, odds = corners(2, *said, slips=0.2).recommendation(), 4.0 ** (wins - losses)
    assert found.chances["a0"] == pytest.approx(odds / (1 + odds), abs=4 * found.error)


@pytest.mark.parametrize(("model", "rule"), [kind for kind in KINDS if kind[1] != "examples"])
def test_chances_equal_weighted_rejection(model, rule):
    many = 8 if model == "choquet" else 1
    study = random_study(1, model, rule, stated=2, keep=roomy(0.2), kinds={"ties": False})
    points, problem = study.draws(30_000 * many)[0], study.problem(slips=0.1)
    rng, likelihood = np.random.default_rng(0), np.ones(len(points))
    for _ in range(4):
        subject = rng.choice(5, 2, replace=False).tolist()
        if rule:
            level = int(rng.integers(len(study.classes)))
            said = study.statement("example", subject[0], level, level)
        elif model == "electre":
            said = study.statement("outranks", *subject, rng.random() < 0.5)
        else:
            said = study.statement("compare", tuple(subject), (">",), ())
        wrong = 0.1 / (len(study.classes) - 1 if rule else 1)
        likelihood *= np.where(said.formula.holds(points, DRAWN), 0.9, wrong)
        problem = problem.add(Answer(said.text))
    found, worth = problem.recommendation(), likelihood.sum() ** 2 / (likelihood @ likelihood)
    if model == "electre" and not rule:
        outranks = np.array(
            [
                [study.model.outranks(a, b).holds(points, DRAWN) for b in study.everyone]
                for a in study.everyone
            ]
        )
        values = outranks.sum(axis=1) - outranks.sum(axis=0)
    elif not rule:
        values = np.array([value.at(points) for value in study.model.values]).round(10)
    for a in study.everyone:
        name = study.names[a]
        if rule:
            event = study.in_class(a, study.classes.index(found.classes[name])).holds(points, DRAWN)
        else:
            event = values[a] == values.max(axis=0)
        tolerance = 4 * math.hypot(getattr(found, "error", 0.01), 0.5 / math.sqrt(worth))
        assert found.chances[name] == pytest.approx(
            np.average(event, weights=likelihood), abs=tolerance
        ), study


def test_either_answer_is_taken_and_a_clash_is_set_aside():
    problem = corners(3)
    question = problem.next_question()
    first, second = question.subject
    clashing = problem.answer(question, first).answer(question, second)
    assert clashing.statements == (f"{first} > {second}", f"{second} > {first}")
    assert clashing.consistent and clashing.set_aside == (f"{first} > {second}",)
    assert first in clashing.relations().necessary[second]
    assert clashing.answer(question, first).set_aside == (f"{second} > {first}",)
    found = clashing.analyse()
    assert found.to_dict()["set_aside"] == [f"{first} > {second}"]
    assert sum(f"said: {first} > {second}" in each for each in found.warnings) == 1
    assert f"{first} > {second}" in repr(clashing.next_question())
    with pytest.raises(sf.InputError, match="no answer 'a9'"):
        problem.answer(question, "a9")


def test_the_fewest_answers_are_set_aside_and_never_a_firm_statement():
    said = ["a0 > a1", "a0 > a2", "a1 > a3", "a2 > a3", "a3 > a0"]
    assert corners(4, *said, asked=said).set_aside == ("a3 > a0",)
    assert len(corners(4, *said, asked=said[:-1]).set_aside) == 2
    firm = corners(4, *said, "a1 > a2", asked=["a1 > a2"])
    assert not firm.consistent and not firm.set_aside


@pytest.mark.parametrize("slips", [0.5, -0.1, "often", True])
def test_slips_must_be_a_small_chance(slips):
    with pytest.raises(sf.InputError, match="slips"):
        corners(2, slips=slips)


def test_an_answer_against_a_firm_statement_changes_no_chance():
    plain, answered = corners(3, "a0 = a1"), corners(3, "a0 = a1", Answer("a0 > a1"))
    assert answered.set_aside == ("a0 > a1",)
    assert answered.recommendation().chances == plain.recommendation().chances


def test_one_answer_is_not_enough_and_is_asked_again():
    problem = corners(2, slips=0.1)
    once = problem.answer(problem.next_question(), "a1")
    again = once.next_question()
    assert not again.done and again.subject == ("a0", "a1") and "Once more" in again.text
    assert again.settled == once.recommendation().chance and again.leader == "a1"
    assert once.answer(again, "a1").next_question().done
    certain = corners(2, Answer("a1 > a0"), slips=0).next_question()
    assert certain.settled == 1 and not certain.answers


def test_a_question_is_asked_around_and_not_only_again():
    problem, asked = corners(3), []
    for _ in range(4):
        asked.append((question := problem.next_question()).subject)
        # A circle, which no model fits, from someone who never takes an answer back.
        first, second = question.subject
        problem = problem.answer(question, second if (first, second) == ("a0", "a2") else first)
    assert len(set(asked)) == 3


def test_studies_that_differ_in_anything_have_their_own_chances():
    firm, answered = (corners(2, kind("a0 > a1")).recommendation() for kind in (str, Answer))
    assert firm.chance == 1 > answered.chance
    assert corners(2, Answer("a0 > a1")).recommendation(seed=1).chance != answered.chance


def test_a_kept_answer_that_looks_like_a_slip_is_named():
    found = corners(2, "weight(c0) >= 0.49", Answer("a1 > a0"), slips=0.05).recommendation()
    assert found.best == "a0" and not found.proved and not found.set_aside
    assert found.chance == pytest.approx(2.5 / (2.5 + 0.95), abs=4 * found.error)
    assert "slip than not: a1 > a0" in found.warnings[0]


def test_two_that_are_called_equal_end_the_interview():
    problem = corners(2)
    for _ in range(3):
        problem = problem.answer(problem.next_question(), "equal")
    assert problem.next_question().done


@pytest.mark.parametrize("rule", ["thresholds", "examples"])
def test_a_class_answer_may_be_a_slip(rule):
    table = {"x": {"A": 1, "B": 2, "C": 3}, "y": {"A": 3, "B": 2, "C": 1}}
    problem = sf.Sorting(table, {"x": "max", "y": "max"}, [1, 2], rule=rule, slips=0.2)
    question = problem.next_question()
    once = problem.answer(question, 2)
    assert once.recommendation().chances[question.subject[0]] == pytest.approx(0.8, abs=0.03)
    assert once.answer(question, 1).set_aside == (f"{question.subject[0]} in 2",)


def test_interviews_with_people_stop_soon_and_right():
    asked, stopped, right = np.array([interview(seed, 0.075) for seed in range(6)]).T
    assert stopped.all() and asked.mean() <= 15 and right.sum() >= 5


def test_pair_shares_are_near_what_comes_true():
    assert abs(gaps(map(pair_claims, range(32)))).max() < 12


@pytest.mark.parametrize("rule", [None, "thresholds"])
def test_shares_of_a_general_capacity_equal_plain_rejection(rule):
    keys = {"kinds": {"ties": False}, "additivity": 3}
    study = random_study(0, "choquet", rule, stated=3, keep=roomy(0.1), **keys)
    points, found = study.draws(300_000)[0], study.problem().credibility(error=0.01)
    plain = [
        [study.at_least_as_good(a, b).holds(points, DRAWN).mean() for b in study.everyone]
        for a in study.everyone
    ]
    tolerance = 4.5 * math.hypot(found.error, 0.5 / math.sqrt(len(points)))
    assert found.shares == pytest.approx(np.array(plain), abs=tolerance), study


@pytest.mark.parametrize("said", ["weight(c0) = 0", "weight(c0) = 0.5", "weight(c0) = 1"])
def test_a_general_capacity_is_drawn_where_a_weight_is_pinned(said):
    drawn = corners(4, said, model="choquet", additivity=3).sample(200)
    assert drawn.mixed and drawn.weights[:, 0] == pytest.approx(float(said[13:]), abs=1e-9)


@pytest.mark.parametrize("rule", ["thresholds", "examples"])
def test_a_new_alternative_has_the_chances_of_a_row_of_the_table(rule):
    table = {"x": {"A": 0, "B": 4, "C": 10}, "y": {"A": 10, "B": 3, "C": 0}}
    new = {"x": {"N": 7, "M": 1}, "y": {"N": 2, "M": 6}}
    study = {"x": "max", "y": "max"}, ["poor", "good"], ["A in good", "B in poor"]
    apart = sf.Sorting(table, *study, new=new, rule=rule).recommendation()
    whole = sf.Sorting({key: table[key] | new[key] for key in new}, *study, rule=rule)
    assert apart.new == ("N", "M") and "of 2 new alternatives" in apart.headline()
    assert apart.chances == pytest.approx(whole.recommendation().chances, abs=0.045)


def test_a_value_beyond_the_range_counts_for_more_than_its_end():
    table = {"x": {"A": 0, "B": 10}, "y": {"A": 10, "B": 0}}
    new = {"x": {"end": 10, "far": 40}, "y": {"end": 0, "far": 0}}
    said = ["A in good", "B in poor"]
    found = sf.Sorting(table, {"x": "max", "y": "max"}, ["poor", "good"], said, new=new)
    advice = found.recommendation()
    assert (advice.classes["end"], advice.chances["end"]) == ("poor", 1)
    assert advice.chances["far"] < 0.8 and found.classes().possible["far"] == ["poor", "good"]
