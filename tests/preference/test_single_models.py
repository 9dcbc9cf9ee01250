"""The representative function and the classical fits, against their own plain programs."""

import random
from itertools import product

import numpy as np
import pytest

import surefoot as sf
from tests.preference import logic
from tests.preference.logic import ROUNDED, All, total
from tests.preference.references import exact
from tests.preference.studies import KINDS, VALUED, Study, pairs, random_study


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_the_representative_model_is_compatible(model, rule, seed):
    study = random_study(seed, model, rule)
    found = study.problem().representative()
    point = study.point(found)
    assert study.compatible().holds(point, ROUNDED), study
    if study.model.values:
        expected = [value.at(point) for value in study.model.values]
        assert list(found.values.values()) == pytest.approx(expected, abs=1e-9)
    for a, name in enumerate(study.names if rule else ()):
        for label in found.classes[name].split(".."):
            claim = study.in_class(a, study.classes.index(label))
            assert study.possibly(claim), study
            assert claim.holds(point, (-1e-7, -1e-7)), study
    for a, b in pairs(study) if found.outranks else ():
        claim = study.model.outranks(a, b)
        claim = claim if study.names[b] in found.outranks[study.names[a]] else ~claim
        assert study.possibly(claim) and claim.holds(point, (-1e-7, -1e-7)), study


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("model", [model for model, rule in VALUED if not rule])
def test_the_representative_model_reaches_both_optima(model, seed):
    study = random_study(seed, model, flows=None)
    necessary, values = study.relations()[0], study.model.values
    apart = [(a, b) for a, b in pairs(study) if necessary[a, b] and not necessary[b, a]]
    close = [(a, b) for a, b in pairs(study) if not necessary[a, b] and not necessary[b, a]]
    found = list(study.problem().representative().values.values())
    level, kept = study.model.variable(), study.compatible()
    for chosen in filter(None, [apart, close]):
        rows = [values[a] - values[b] >= level for a, b in chosen]
        best = logic.supremum(All([kept, *rows]), study.model.size, level)
        assert min(found[a] - found[b] for a, b in chosen) == pytest.approx(best, abs=1e-3), study
        kept = All([kept, *(values[a] - values[b] >= exact(best - 1e-5) for a, b in chosen)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("model", "rule"), VALUED)
def test_the_representative_model_ignores_the_order_of_rows(model, rule, seed):
    study = random_study(seed, model, rule, kinds={"convex": True})
    one = study.problem().representative()
    study.rows, study.names = study.rows[::-1], study.names[::-1]
    study.statements.reverse()
    assert study.problem().representative().values == pytest.approx(one.values, abs=2e-4), study


def noisy_study(seed, method):
    rng = random.Random(seed)
    rows = [[rng.randint(1, 6) for _ in range(3)] for _ in range(9)]
    shapes = [{"breakpoints": 3}, {"breakpoints": 2}, {}]
    criteria = {k: {"direction": rng.choice(["min", "max"])} | rng.choice(shapes) for k in "xyz"}
    study = Study(rows, criteria, 3 if method == "utadis" else 0, margin=0.05)
    if method != "utadis":
        return study.state("compare", range(9), rng.choices(">=", [4, 1], k=8), ())
    for a in study.everyone:
        study.state("example", a, *[rng.randrange(3)] * 2)
    return study


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("method", ["uta", "utastar", "utadis"])
def test_classical_fits_have_the_least_error_and_the_extremes_near_it(method, seed):
    study = noisy_study(seed, method)
    found, model, errors = study.problem().fit(method, tolerance=0.1), study.model, []
    plain = list(model.values)
    for a, sign in product(study.everyone, (1,) if method == "uta" else (1, -1)):
        errors.append(model.variable())
        model.values[a] += errors[-1] * sign
    statements = [study.statement(*each.spec) for each in study.statements]
    allowed = All([study.compatible(statements), *(error >= 0 for error in errors)])
    least = -logic.supremum(allowed, model.size, total(errors) * -1)
    assert found.error == pytest.approx(least, abs=1e-4), study
    near = All([allowed, total(errors) <= exact(1.1 * least + 1e-5 * (method == "utadis"))])
    for name, weight in zip("xyz", model.weights, strict=True):
        ends = [s * logic.supremum(near, model.size, weight * s) for s in (-1, 1)]
        assert found.weight_ranges[name] == pytest.approx(ends, abs=2e-3), study
    fixed = [(value - exact(own)) for value, own in zip(plain, found.values.values(), strict=True)]
    same = [row for gap in fixed for row in (gap >= exact(-1e-5), gap <= exact(1e-5))]
    assert logic.solve(logic.split(All([near, *same]))[0], model.size)[1] is not None, study


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "rule"), [kind for kind in VALUED if kind[1] != "examples"])
def test_a_fit_to_consistent_statements_meets_them(model, rule, seed):
    study = random_study(seed, model, rule, margin=0.05, flows=None, monotone=None)
    found = study.problem().fit()
    assert (found.error, found.unmet) == (0, ()), study
    if not rule:
        assert study.compatible().holds(study.point(found), ROUNDED), study
    for a, low, high in study.examples():
        assert low <= study.classes.index(found.classes[study.names[a]]) <= high, study


def test_a_cycle_is_fitted_with_errors_or_refused_by_name():
    table = {"x": {"A": 1, "B": 2, "C": 3}, "y": {"A": 3, "B": 2, "C": 1}}
    problem = sf.Ranking(table, {"x": "max", "y": "max"}, ["A > B", "B > A", "A > C"], errors="fit")
    found = problem.analyse().to_dict()
    assert not found["consistent"] and "necessary" not in found
    assert found["fit"]["values"]["A"] > found["fit"]["values"]["C"]
    assert np.isclose(sum(found["fit"]["weights"].values()), 1)
    with pytest.raises(sf.InputError, match="cycle"):
        problem.fit("utastar")


@pytest.mark.parametrize("method", ["auto", "regularised"])
@pytest.mark.parametrize("unit", [1e-6, 100, 1e6])
def test_a_choquet_fit_does_not_depend_on_the_unit_of_the_scores(unit, method):
    def weights(unit):
        rows = {"A": (1, 0.2), "B": (0.25, 0.75), "C": (0, 1), "D": (0.5, 0.5)}
        table = {c: {name: own[j] * unit for name, own in rows.items()} for j, c in enumerate("xy")}
        statements = ["B > A", "D > C", "weight(y) > weight(x)", "interaction(x, y) > 0"]
        problem = sf.Ranking(table, dict.fromkeys("xy", "max"), statements, model="choquet")
        return problem.fit(method).weights

    assert weights(unit) == pytest.approx(weights(1), abs=1e-4)
