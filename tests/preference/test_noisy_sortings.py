"""Probabilities, costs, cross-validation, reasons and least improvements after a fit."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from tests.preference.noisy import CLASSES, CRITERIA, LEVELS, book, graded, level, value

COSTS = [[0, 2, 9], [1, 0, 3], [2, 1, 0]]
SHAPED = CRITERIA | {
    "income": {"direction": "max", "shape": "concave"},
    "debt": {"direction": "min", "shape": "linear"},
}
KINDS = {
    "plain": {},
    "costs": {"costs": COSTS},
    "shapes": {"criteria": SHAPED},
    "tree": {"tree": {"money": ["income", "debt"]}, "statements": ["weight(money) = 70%"]},
    "choquet": {"model": "choquet", "rescale": True},
    "utadis": {"method": "utadis"},
    "certified": {"sampled": True},
}
NEW = book(1, 25, prefix="n").drop(columns="grade")
NEW.loc["n0", ["income", "debt"]], NEW.loc["n1", ["income", "debt"]] = (2, 70), (120, -5)


@cache
def study(kind):
    return graded(book(0, 60), new=NEW, **KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_values_and_classes_of_its_fit(kind, tmp_path):
    fit, table = study(kind).fit(), pd.concat([book(0, 60), NEW])
    sf.save_model(fit, tmp_path / "model.json")
    model = sf.load_model(tmp_path / "model.json")
    saved, found = model.to_dict(), model.apply(table)
    assert saved == fit.model.to_dict() and found.to_dict() == fit.scored.to_dict()
    assert model.weights == pytest.approx(fit.weights, abs=1e-8)
    assert model.thresholds == pytest.approx(fit.parameters["thresholds"])
    for name, row in table.iterrows():
        assert found.values[name] == pytest.approx(value(saved, row), abs=1e-12)
        assert found.classes[name] == CLASSES[level(saved, row)]
    # `unmet` comes from the solver's own rows, and not from the saved curves.
    wrong = [
        f"{n} in {own}" for n, own in table["grade"].dropna().items() if found.classes[n] != own
    ]
    assert [text for text in fit.unmet if " in " in text] == wrong
    assert "n0 (income)" in found.warnings[0]


@pytest.mark.parametrize("kind", ["plain", "costs", "shapes", "choquet"])
def test_reasons_and_least_improvements_equal_a_search(kind):
    problem = study(kind)
    scored, saved = problem.fit().scored, problem.fit().model.to_dict()
    for name, row in NEW.iloc[:12].iterrows():
        row, gains, lifting = dict(row), {}, {}
        for criterion, own in saved["criteria"].items():
            scale = own.get("levels") or own["points"]
            gains[criterion] = value(saved, row | {criterion: scale[-1]}) - value(saved, row)
            grid = own.get("levels") or np.linspace(scale[0], scale[-1], 401)
            up = (x for x in grid if level(saved, row | {criterion: x}) > level(saved, row))
            if (first := next(up, None)) is not None:
                lifting[criterion] = first
        reasons = {each["criterion"]: each["gain"] for each in scored.reasons[name]}
        assert reasons == pytest.approx({k: gain for k, gain in gains.items() if gain > 1e-6})
        assert list(reasons.values()) == sorted(reasons.values(), reverse=True)
        steps = {each["criterion"]: each for each in scored.improvements.get(name, ())}
        assert steps.keys() == lifting.keys()
        for criterion, step in steps.items():
            assert step["value"] == pytest.approx(lifting[criterion], abs=0.21)
            assert CLASSES[level(saved, row | {criterion: step["value"]})] == step["to"]
            assert problem.improvement(name, criterion, to=step["to"]).value == step["value"]
            if criterion != "record":
                told = float(scored.in_words(step).split()[1])
                assert level(saved, row | {criterion: told}) > level(saved, row)
        reason = problem.why(name)
        assert reason.fitted and list(reason.reasons) == scored.reasons[name]


def test_the_least_improvement_for_a_rank_passes_that_rival():
    problem = study("plain")
    saved, table = problem.fit().model.to_dict(), book(0, 60)
    values = sorted((value(saved, row) for _, row in table.iterrows()), reverse=True)
    name = next(n for n, r in table.iterrows() if r.income < 40 and value(saved, r) < values[30])
    needed = problem.improvement(name, "income", rank=30).value
    assert value(saved, dict(table.loc[name]) | {"income": needed}) == pytest.approx(
        values[29], abs=1e-5
    )


@pytest.mark.parametrize("kind", ["plain", "costs"])
def test_each_case_gets_the_class_of_least_expected_cost(kind):
    fit, costs = study(kind).fit(), KINDS[kind].get("costs", 1 - np.eye(3))
    for name, chances in fit.probabilities.items():
        assert sum(chances.values()) == pytest.approx(1)
        assert fit.classes[name] == CLASSES[(np.array([*chances.values()]) @ costs).argmin()]


def test_costs_move_the_cut_offs_and_nothing_else():
    plain, careful = study("plain").fit(), study("costs").fit()
    assert careful.probabilities == plain.probabilities
    assert careful.model.thresholds["good"] > plain.model.thresholds["good"]
    by_name = {"poor": {"fair": 2, "good": 9}, "fair": {"good": 3}, "good": {"poor": 2}}
    assert graded(book(0, 60), costs=by_name).fit().model.thresholds == careful.model.thresholds
    assert graded(book(0, 60), costs=COSTS, sampled=True).certificate().risk is None


def test_the_confusion_matrix_equals_refitting_by_hand():
    table, keys = book(0, 60), KINDS["certified"]
    ranged = {
        "income": {"direction": "max", "range": [10, 90]},
        "debt": {"direction": "min", "range": [0, 50]},
    }
    criteria, confusion = CRITERIA | ranged, np.zeros((3, 3), int)
    order = sorted(
        table.index, key=lambda n: (CLASSES.index(table.grade[n]), table.income[n], -table.debt[n])
    )
    for held in (order[fold::5] for fold in range(5)):
        given = graded(table.drop(held), criteria, **keys).classify(table.loc[held]).classes
        for name in held:
            confusion[CLASSES.index(table.grade[name]), CLASSES.index(given[name])] += 1
    assert (
        graded(table[::-1], criteria, **keys).fit().validation.confusion.tolist()
        == confusion.tolist()
    )


def outcomes(seed, count, noise):
    """Chances of fresh cases with their truth, and the fit's foretold and true accuracy."""
    fit, fresh = graded(book(seed, count, noise)).fit(), book(seed, 400, noise)
    found = fit.model.apply(fresh)
    chances = np.array([[*own.values()] for own in found.probabilities.values()])
    right = np.mean(fresh["grade"] == pd.Series(found.classes))
    return (
        chances.ravel(),
        (fresh[["grade"]].to_numpy() == CLASSES).ravel(),
        fit.validation.accuracy - right,
    )


def check_calibration(books, count, noise):
    chances, truths, gaps = zip(
        *(outcomes(seed, count, noise) for seed in range(books)), strict=True
    )
    chances, truths = np.concatenate(chances), np.concatenate(truths)
    for fifth in range(5):
        if (own := np.minimum(5 * chances, 4.5).astype(int) == fifth).sum() >= 200:
            # The chances are meant to err towards doubt.
            too_sure = (chances[own].mean() - truths[own].mean()) * (1 if fifth > 1 else -1)
            assert -0.12 < too_sure < 0.07
    assert (chances < 0.95).all() or truths[chances >= 0.95].mean() >= 0.93
    assert abs(np.mean(gaps)) < 0.07


def test_probabilities_and_validation_hold_for_fresh_cases():
    check_calibration(3, 150, 0.12)


@pytest.mark.long
@pytest.mark.parametrize(
    ("count", "noise"), [(20, 0.12), (50, 0.25), (50, 0.05), (100, 0.04), (300, 0.12)]
)
def test_probabilities_hold_for_books_of_many_sizes(count, noise):
    check_calibration(30, count, noise)


def test_shares_and_the_recommendation_are_the_fits():
    problem = study("plain")
    chances, shares = problem.fit().probabilities, problem.credibility()
    assert shares.to_dict()["class_acceptability"]["c3"] == [*chances["c3"].values()]
    first, second = (list(chances[name].values()) for name in ("c3", "c4"))
    expected = sum(first[h] * second[k] for h in range(3) for k in range(h + 1))
    assert shares.credibility["c3"]["c4"] == pytest.approx(expected, abs=1e-5)
    advice = problem.recommendation()
    assert advice.chances["n5"] == max(chances["n5"].values()) and len(advice.new) == 25
    values = problem.fit().values
    assert problem.why("c3 > c4").fitted == (values["c3"] > values["c4"])
    worths = [each.worth for each in problem.why("n5", "c4").differences]
    assert sum(worths) == pytest.approx(values["n5"] - values["c4"])
    assert not problem.why(f"c3 in {min(chances['c3'], key=chances['c3'].get)}").fitted


def test_the_output_leads_with_the_new_cases_and_ends_with_the_conflicts():
    found = graded(book(0, 20, noise=0.4), new=NEW).analyse()
    titles = [section.title for section in found.describe()]
    assert titles[:3] == ["Recommendation", "New alternatives", "How often it is right"]
    assert titles.index("The fitted model") < titles.index("Why one model is fitted")
    assert found.headline().startswith("Of 25 new alternatives,") and "20 past" in found.headline()


def test_requirements_gaps_and_ranges_hold_for_further_rows():
    model = graded(book(0, 30), require=["debt <= 45"], missing="unknown").fit().model
    columns = {"income": [50, None, "10..90"], "debt": [49, 20, 20], "record": [LEVELS[1]] * 3}
    found = model.apply(pd.DataFrame(columns, index=["out", "gap", "wide"]))
    assert found.to_dict()["excluded"] == {"out": ["debt <= 45"]} and found.names == ("gap", "wide")
    ends = [value(model.to_dict(), {"income": x, "debt": 20, "record": "mid"}) for x in (10, 90)]
    assert found.value_ranges["wide"] == pytest.approx(ends)
    assert "class of gap and wide hangs on a range" in found.warnings[0]


def test_promethee_has_probabilities_but_no_model_to_keep():
    fit = graded(book(0, 15, noise=0.3), model="promethee", new=NEW[:2], method="regularised").fit()
    assert sum(fit.probabilities["n1"].values()) == pytest.approx(1)
    with pytest.raises(sf.InputError, match="PROMETHEE"):
        sf.save_model(fit, "model.json")


def test_too_few_examples_give_no_chances():
    table = pd.DataFrame({"x": range(4), "grade": ["good", "poor", "good", "poor"]})
    problem = graded(table, {"x": "max"})
    assert problem.fit().probabilities is None and "chance" not in repr(problem.why(0))
    with pytest.raises(sf.ContradictionError, match="10 or more examples"):
        problem.credibility()
    with pytest.raises(sf.InputError, match="10 or more examples"):
        graded(table, {"x": "max"}, costs=COSTS).fit()


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ([1, 2, 3], "does not fit"),
        ({"por": {"good": 2}}, "poor"),
        ({"poor": {"good": -1}}, "must cost more"),
        ({"poor": {"good": "high"}}, "finite number"),
        ([[0, 1, 1], [9, 0, 90], [1, 9, 0]], "worse class"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(sf.InputError, match=message):
        graded(book(0, 30), costs=costs).fit()
