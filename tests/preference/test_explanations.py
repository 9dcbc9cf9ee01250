"""Conflicts, repairs, reasons, improvements and groups, against trying every subset or value."""

import random
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import surefoot as sf
from tests.preference.logic import ROUNDED, at_least
from tests.preference.studies import KINDS, VALUED, Study, pairs, random_statement, random_study


def distinct(statements):
    return list({each.text: each for each in statements}.values())


def subsets(statements):
    count = len(statements)
    return [frozenset(s) for size in range(count + 1) for s in combinations(range(count), size)]


def worded(statements, chosen):
    return {frozenset(statements[k].text for k in own) for own in chosen}


def minimal_conflicts(study, statements):
    found = []
    for chosen in subsets(statements):
        if not any(each <= chosen for each in found):
            found += [] if study.possibly(statements=[statements[k] for k in chosen]) else [chosen]
    return found


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_conflicts_and_repairs(model, rule, seed):
    study = random_study(
        seed, model, rule, size=4, stated=9, keep=lambda s: s.possibly(statements=s.statements[-1:])
    )
    study.statements = statements = distinct(study.statements)[:7]
    expected, problem = minimal_conflicts(study, statements), study.problem()
    found = problem.conflicts()
    assert problem.consistent == (not expected), study
    assert found.complete and found.smallest
    assert set(map(frozenset, found.conflicts)) == worded(statements, expected), study
    if expected:
        repairs = [own for own in subsets(statements) if all(own & each for each in expected)]
        smallest = worded(statements, [own for own in repairs if len(own) == len(repairs[0])])
        assert set(map(frozenset, found.repairs)) <= smallest, study
        assert len(found.repairs) == min(len(smallest), 5), study
        assert problem.analyse().to_dict()["consistent"] is False
        with pytest.raises(sf.ContradictionError):
            problem.relations()


def test_twenty_of_thousands_of_conflicts_are_each_minimal():
    rng = random.Random(0)
    rows = [[rng.randint(1, 9) for _ in range(3)] for _ in range(20)]
    study = Study(rows, {name: {"direction": "max", "breakpoints": 3} for name in "xyz"})
    for pair in rng.sample(list(pairs(study)), 60):
        study.state("compare", pair, ">", ())
    found, by_text = study.problem().conflicts(), {each.text: each for each in study.statements}
    assert len(found.conflicts) == 20 and not found.complete
    for conflict in found.conflicts:
        own = [by_text[text] for text in conflict]
        assert minimal_conflicts(study, own) == [frozenset(range(len(own)))]
    assert study.possibly(statements=[by_text[k] for k in by_text if k not in found.repairs[0]])


def test_a_contradiction_says_whether_a_choquet_model_would_fit():
    rows = [[2, 1], [1, 2], [2, 3], [3, 2], [1, 1], [3, 3]]
    study = Study(rows, {name: {"direction": "max", "breakpoints": 2} for name in "xy"})
    study.state("intensity", (0, 4, 5, 2), ">", ())
    assert study.problem().conflicts().choquet_fits is True
    assert study.problem(["E > F"]).conflicts().choquet_fits is False


@pytest.mark.parametrize("seed", [*range(4), 305])
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_why_gives_the_fewest_statements(model, rule, seed):
    study = random_study(seed, model, rule, stated=8)
    study.statements = statements = distinct(study.statements)
    problem = study.problem()
    for a, b in random.Random(seed).sample(list(pairs(study)), 8):
        found, claim = problem.why(study.names[a], study.names[b]), study.at_least_as_good(a, b)
        assert found.necessary == study.necessarily(claim), study
        assert found.possible == study.possibly(claim), study
        if found.necessary:
            own = [each for each in statements if each.text in found.statements]
            assert found.fewest and study.necessarily(claim, own), study
            for fewer in combinations(statements, len(own) - 1) if own else ():
                assert not study.necessarily(claim, fewer), study
        else:
            point = study.point(found.counterexample)
            assert study.compatible().holds(point, ROUNDED), (a, b, study)
            assert (~claim).holds(point, ROUNDED), (a, b, study)


def reaches(study, a, j, value, rank, level, necessarily):
    improved = [value if k == j else cell for k, cell in enumerate(study.rows[a])]
    other, copy = study.varied(new=[improved]), len(study.rows)
    if rank:
        values = other.model.in_place_of(a, copy)
        claim = at_least(copy - rank, [values[a] >= values[b] for b in study.everyone if b != a])
    else:
        claim = other.reaches(copy, level, not necessarily)
    return other.necessarily(claim) if necessarily else other.possibly(claim)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("necessarily", [False, True])
@pytest.mark.parametrize(("model", "rule"), [*VALUED, ("electre", "thresholds")])
def test_the_least_improvement_is_enough_and_less_is_not(model, rule, necessarily, seed):
    study, rng = random_study(seed, model, rule, stated=6), random.Random(seed)
    a, j = rng.randrange(5), rng.randrange(3)
    rank, level = (None, rng.randrange(1, len(study.classes))) if rule else (rng.randint(1, 3), 0)
    target = {"to": study.classes[level]} if rule else {"rank": rank}
    found = study.problem().improvement(study.names[a], "xyz"[j], necessarily=necessarily, **target)
    criterion = study.model.criteria[j]
    now, best = float(study.model.scores[a][j]), float(study.model.scale(j)[1])

    @cache
    def enough(score):
        if "levels" in criterion:
            cell = criterion["levels"][int(score)]
        else:
            cell = round(score, 4) * (1 if criterion["direction"] == "max" else -1)
        return reaches(study, a, j, cell, rank, level, necessarily)

    if found.value is None:
        assert not enough(best), study
        return
    score, step = now + found.change, 1 if "levels" in criterion else 0.01
    assert enough(score if step == 1 else min(score + step, best)), (found.to_dict(), study)
    assert score - step < now or not enough(score - step), (found.to_dict(), study)
    if found.change == 0 or found.beyond:
        assert enough(score) != found.beyond, (found.to_dict(), study)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_groups(model, rule, seed):
    study, rng = random_study(seed, model, rule, size=4, stated=1), random.Random(seed)
    common, members, tables = study.statements, {}, []
    for name in ("finance", "legal", "sales"):
        study.statements = list(common)
        while len(study.statements) < len(common) + 2:
            study.statements.append(random_statement(rng, study))
            if not study.possibly():
                study.statements.pop()
        members[name] = study.statements[len(common) :]
        claims = [[study.in_class(a, h) for h in range(len(study.classes))] for a in study.everyone]
        own = [[list(map(f, row)) for row in claims] for f in (study.necessarily, study.possibly)]
        tables.append(own if rule else study.relations())
    study.statements = common
    texts = {name: [each.text for each in own] for name, own in members.items()}
    found = study.problem(members=texts).group()
    for kind, own in zip(("necessary", "possible"), np.swapaxes(tables, 0, 1), strict=True):
        assert np.array_equal(found.tables[f"{kind}_for_all"], own.all(axis=0)), study
        assert np.array_equal(found.tables[f"{kind}_for_some"], own.any(axis=0)), study
    pooled = [*common, *(each for own in members.values() for each in own)]
    expected = minimal_conflicts(study, pooled)
    assert {frozenset(text for _, text in own) for own in found.conflicts} == worded(
        pooled, expected
    )
    assert found.pooled.consistent == (not expected)
    for each in found.agreements:
        both = [*common, *members[each.members[0]], *members[each.members[1]]]
        assert each.compatible == study.possibly(statements=both)
