"""Values from 1e-9 to 1e9, and near-ties, against exact arithmetic."""

import random
from itertools import accumulate

import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from tests.preference.logic import All, exactly_feasible
from tests.preference.references import TRUE
from tests.preference.studies import Study, pairs, random_statement

COLUMNS = [
    [0, 1e-9, 2e-9, 1, 1e9],
    [0, 1e9 - 1e-6, 1e9, 5e8, 5e8 + 1e-6],
    [0, 0.5 - 1e-15, 0.5, 0.5 + 1e-15, 1],
    [0.1, 0.2, 0.3, 0.1 + 0.2, 0.4],
    [1e-9, 2e-9, 3e-9, 3.000000001e-9, 4e-9],
    [0, 1 / 3, 2 / 3, 0.333333333, 1],
    [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 3, 1e9 + 1.000001],
]


def exactly(study):
    return lambda claim=TRUE: exactly_feasible(All([study.compatible(), claim]))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    ("model", "classes"), [("additive", 0), ("additive", 2), ("choquet", 0), ("promethee", 0)]
)
def test_relations_and_ranks_in_exact_arithmetic(model, classes, seed):
    rng = random.Random(seed)
    columns = rng.choices(COLUMNS, k=3)
    criterion, keys = {"direction": "max", "breakpoints": 2}, {"model": model}
    if model == "choquet":
        columns, criterion = [columns[0]] * 2, {"direction": "max", "range": [0, 2e9]}
    if model == "promethee":
        step = rng.choice([0.1, 1e-9, 1e-15, 1, 0.5])
        criterion = {"direction": "min", "indifference": step}
    rows = [[rng.choice(own) for own in columns] for _ in range(5)]
    study = Study(rows, dict.fromkeys("xyz"[: len(columns)], criterion), classes, **keys)
    possibly = exactly(study)
    for _ in range(4):
        study.statements.append(random_statement(rng, study, convex=classes or seed % 3 > 0))
        consistent = possibly()
        assert study.problem().consistent == consistent, study
        if not consistent:
            study.statements.pop()
    found, (necessary, possible) = study.problem().relations(), study.relations(None, possibly)
    assert np.array_equal(found.is_necessary, necessary), study
    assert np.array_equal(found.is_possible, possible), study
    if not classes:
        best, worst = study.problem().ranks().ranks["A"]
        assert possibly(study.rank(0, best, best)) and possibly(study.rank(0, worst, worst)), study
        assert not possibly(~study.rank(0, best, worst)), study


@pytest.mark.parametrize("gap", [1e-6, 1e-10, 1e-15])
def test_the_thinnest_room_is_still_room(gap):
    table = {"x": {"A": 1, "B": 0, "C": 0.5}, "y": {"A": 0, "B": 1, "C": 0.5 - gap}}
    criteria = dict.fromkeys("xy", {"direction": "max", "breakpoints": 2})  # noqa: RUF024
    problem = sf.Ranking(table, criteria, ["A > B > C"])
    assert problem.consistent
    assert problem.relations().possible == {"A": ["A", "B", "C"], "B": ["B", "C"], "C": ["C"]}
    assert not problem.add("weight(x) > 0.500001").consistent


@pytest.mark.parametrize("width", ["float32", "float64"])
@pytest.mark.parametrize("model", ["electre", "promethee"])
def test_differences_are_those_of_the_decimals_as_written(model, width):
    criteria = {"x": {"direction": "max", "indifference": 0.3}}
    problem = sf.Ranking(
        pd.DataFrame({"x": {"A": 1.1, "B": 0.8}}, dtype=width), criteria, model=model
    )
    assert problem.necessarily("B outranks A")


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_truth_stays_compatible_on_a_larger_table(seed):
    """Weights and values span many orders of size, so floats cannot tell most pairs apart."""
    rng = random.Random(seed)
    columns = rng.choices(COLUMNS, k=5)
    rows = [[rng.choice(own) for own in columns] for _ in range(20)]
    criteria = {f"c{j}": {"direction": "max", "breakpoints": rng.randint(2, 4)} for j in range(5)}
    study, point = Study(rows, criteria), {}
    for chain in study.model.chains:
        point |= zip(chain, accumulate(rng.choice([0, 1, 1, 3, 10**9]) for _ in chain), strict=True)
    values = [sum(v * point[k] for k, v in own.items()) for own in study.model.values]
    for a, b in rng.sample(list(pairs(study)), 30):
        sign = ">" if values[a] > values[b] else "<" if values[a] < values[b] else "="
        study.state("compare", (a, b), sign, ())
    found, truth = study.problem().relations(), np.greater_equal.outer(values, values)
    assert (found.is_necessary <= truth).all() and (truth <= found.is_possible).all()
    ends, ranks = study.problem().ranks().ends, 1 + (~truth).sum(axis=1)
    assert (ends[:, 0] <= ranks).all() and (ranks <= ends[:, 1]).all()
    study.rows, study.names = study.rows[::-1], study.names[::-1]
    study.statements.reverse()
    again = study.problem().relations()
    assert np.array_equal(again.is_necessary[::-1, ::-1], found.is_necessary)
    assert np.array_equal(again.is_possible[::-1, ::-1], found.is_possible)
