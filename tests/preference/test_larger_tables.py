"""Tables large enough for the pruning and the searches to matter, against plain programs."""

import random

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import surefoot as sf
from surefoot.preference.robust.extreme_ranks import ranks
from tests.preference.logic import ONE, split
from tests.preference.studies import Study, pairs


def answered(seed, count, stated, **keys):
    """Five criteria, and the answers of one drawn model whose rounding makes some ties."""
    rng = random.Random(seed)
    levels, shape = rng.choice([3, 5, 9]), rng.choice([{}, {"breakpoints": 3}])
    shape = {"additive": shape, "choquet": {}}.get(keys["model"], {"preference": [1, 2]})
    rows = [[rng.randint(1, levels) for _ in range(5)] for _ in range(count)]
    study = Study(rows, {f"c{j}": {"direction": "max"} | shape for j in range(5)}, **keys)
    weights = [rng.randint(1, 4) for _ in range(5)]
    for a, b in rng.sample(list(pairs(study)), stated):
        lead = np.dot(weights, np.subtract(rows[a], rows[b]))
        study.state(
            "compare", (a, b), [rng.choice([">=", "="]) if not lead else "<>"[int(lead > 0)]], ()
        )
        if not study.possibly():
            study.statements.pop()
    return study


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", ["additive", "choquet", "promethee"])
def test_relations_equal_one_program_a_pair(model, seed):
    study = answered(seed, 22, 30, model=model)
    found, (necessary, possible) = study.problem().relations(), study.relations()
    assert np.array_equal(found.is_necessary, necessary), study
    assert np.array_equal(found.is_possible, possible), study


@pytest.mark.parametrize("seed", range(1))
@pytest.mark.parametrize(
    "keys", [{"model": "choquet", "additivity": k} for k in (1, 3, 4)] + [{"model": "electre"}]
)
def test_other_capacities_and_electre_on_five_criteria(keys, seed):
    study = answered(seed, 12, 8, **keys)
    found, (necessary, possible) = study.problem().relations(), study.relations()
    assert np.array_equal(found.is_necessary, necessary), study
    assert np.array_equal(found.is_possible, possible), study


def extreme_rank(study, a, worst):
    """A binary for each rival says that it is ahead. The scale is free, so "more" is 1 more."""
    size, count, values = study.model.size, len(study.rows), study.model.values
    rows = split(study.compatible())[0]
    rows += [values[b] > values[a] if worst else values[a] >= values[b] for b in study.everyone]
    matrix, most = np.zeros((len(rows), size + count)), 2e4
    for own, row in zip(matrix, rows, strict=True):
        own[row.entries[0]] = row.entries[1]
    matrix[-count:, size:] = np.eye(count) * 10 * most
    binary = np.arange(size + count) >= size
    lower, upper = np.where(binary, 0, -most), np.where(binary, 1, most)
    lower[ONE] = most
    found = milp(
        binary * 1.0,
        integrality=binary,
        bounds=Bounds(lower, upper),
        constraints=LinearConstraint(matrix, [row.strict for row in rows]),
    )
    return 1 + (count - round(found.fun) if worst else round(found.fun))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", ["additive", "choquet"])
def test_ranks_equal_two_integer_programs_an_alternative(model, seed):
    study = answered(seed, 14, 6, model=model)
    expected = [[extreme_rank(study, a, worst) for worst in (False, True)] for a in study.everyone]
    assert study.problem().ranks().ends.tolist() == expected, study


@pytest.mark.parametrize("model", ["additive", "choquet", "promethee"])
def test_pruning_implied_rows_changes_no_relation(model, monkeypatch):
    monkeypatch.setattr("surefoot.proof.prover.FEWEST_PRUNED", 0)
    study = answered(7, 12, 60, model=model)
    problem, (necessary, possible) = study.problem(), study.relations()
    prover, found = problem._compatible.prover, problem.relations()
    assert len(prover.relaxation.system.rows) < len(prover.system.rows)
    assert np.array_equal(found.is_necessary, necessary), study
    assert np.array_equal(found.is_possible, possible), study


def test_ranks_under_a_limit_of_work_are_never_too_narrow_on_any_threads():
    random = np.random.default_rng(0)
    table = {f"g{j}": dict(enumerate(random.random(30))) for j in range(4)}
    values = np.sqrt([[*own.values()] for own in table.values()]).sum(axis=0)
    table = {name: {f"a{a}": x for a, x in own.items()} for name, own in table.items()}
    pairs = (sorted(random.choice(30, 2, replace=False), key=values.item) for _ in range(20))
    study = sf.Ranking(table, dict.fromkeys(table, "max"), [f"a{b} > a{a}" for a, b in pairs])
    exact, found = study.ranks(), []
    for jobs in (1, 3):
        with sf.working(jobs=jobs):
            found.append(ranks(study._said, work=1e5))
    assert exact.exact and not found[0].exact
    assert np.array_equal(found[0].ends, found[1].ends)
    assert ((found[0].ends - exact.ends) * [-1, 1] >= 0).all()
    assert (found[0].ends == exact.ends)[found[0].proved].all()
