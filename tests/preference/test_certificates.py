"""Certificates for sampled statements, on finite populations whose true risk is known."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

import surefoot as sf
from tests.preference.studies import random_study

BETA, RUNS, DRAWS = 0.3, 20, 80
CRITERIA, CLASSES = dict.fromkeys("xyz", "max"), ["poor", "fair", "good"]


def table(scores, prefix="a"):
    return {
        c: {f"{prefix}{a}": v for a, v in enumerate(own)}
        for c, own in zip("xyz", scores.T, strict=True)
    }


def population(model, count, rng):
    scores = rng.integers(0, 21, (count, 3)) / 20
    weights = rng.dirichlet(np.full(3, 5))
    if model == "additive":
        return scores, scores ** np.array([0.5, 1, 2]) @ weights
    return scores, 0.6 * scores @ weights + 0.4 * scores[:, :2].min(axis=1)


def ranking(model, noisy, rng):
    """Pairs are drawn from a fixed table. A noisy person picks the worse one now and then."""
    scores, values = population(model, 25, rng)
    leads = values[:, None] - values
    chances = expit(25 * leads) if noisy else (leads > 1e-9) * 1.0
    np.fill_diagonal(chances, 0)
    chances /= chances.sum()
    pairs = zip(*np.divmod(rng.choice(chances.size, DRAWS, p=chances.ravel()), 25), strict=True)
    keys = {"model": model, "sampled": True, "errors": "fit" if noisy else "stop"}
    problem = sf.Ranking(table(scores), CRITERIA, [f"a{a} > a{b}" for a, b in pairs], **keys)
    if noisy:
        fitted = np.array(list(problem.fit().values.values()))
        return problem, chances[fitted[:, None] <= fitted + 1e-9].sum()
    return problem, chances[problem.relations().is_possible.T].sum()


def sorting(model, noisy, rng):
    """The table's rows are themselves the draws, some repeated; noise swaps one label in ten."""
    scores, values = population(model, 150, rng)
    chances = np.eye(3)[np.digitize(values, np.quantile(values, [0.35, 0.7]) + 1e-6)]
    chances = 0.85 * chances + 0.05 if noisy else chances
    rows, labels = np.divmod(rng.choice(chances.size, DRAWS, p=chances.ravel() / 150), 3)
    examples = [f"a{a} in {CLASSES[h]}" for a, h in enumerate(labels)]
    keys = {"model": model, "sampled": True, "errors": "fit" if noisy else "stop"}
    problem = sf.Sorting(table(scores[rows]), CRITERIA, CLASSES, examples, **keys)
    found = problem.classify(table(scores, "new"))
    right = (
        np.eye(3)[list(map(CLASSES.index, found.classes.values()))] if noisy else found.is_necessary
    )
    return problem, 1 - (chances * right).sum() / 150


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("model", ["additive", "choquet"])
@pytest.mark.parametrize("simulate", [ranking, sorting])
def test_the_bound_covers_the_true_risk(simulate, model, noisy):
    runs = []
    for seed in range(RUNS):
        problem, risk = simulate(model, noisy, np.random.default_rng(seed))
        found = problem.certificate(BETA)
        assert found.risk.lower is None and found.risk.scenarios == DRAWS
        runs.append((risk, found.risk.upper, found.complexity))
    risks, bounds, sizes = np.array(runs).T
    assert (risks > bounds).sum() <= binom.isf(0.01, RUNS, BETA)
    assert bounds.mean() < 0.95
    # The check can fail: a bound that left out most of the support set would not pass it.
    careless = sf.risk_bounds(sizes.astype(int) // (20 if noisy else 3), DRAWS, BETA).upper
    assert (risks > careless).sum() > binom.isf(0.01, RUNS, BETA)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rule", [None, "thresholds"])
@pytest.mark.parametrize("model", ["additive", "choquet"])
def test_the_support_set_implies_all_and_none_of_it_can_be_spared(model, rule, seed):
    def drawn(study):
        kind, chain, *_ = study.statements[-1].spec
        return (kind == "example" or (kind == "compare" and len(chain) == 2)) and study.possibly()

    study = random_study(seed, model, rule, stated=40, keep=drawn)
    study.statements += (
        study.statements[:1] or [study.statement("compare", (0, 0), (">=",), ())] * 2
    )
    support = [study.statements[k] for k in study.problem(sampled=True).certificate().support]
    assert all(study.necessarily(each.formula, support) for each in study.statements), study
    for k, each in enumerate(support):
        assert not study.necessarily(each.formula, support[:k] + support[k + 1 :]), study


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", ["additive", "choquet"])
def test_the_support_set_of_a_noisy_fit_holds_each_miss_and_gives_the_same_model(model, seed):
    rng = np.random.default_rng(seed)
    scores, values = population(model, 200, rng)
    labels = np.digitize(values + rng.normal(0, 0.03, 200), np.quantile(values, [0.35, 0.7]))

    def problem(rows):
        examples = [f"a{a} in {CLASSES[h]}" for a, h in enumerate(labels[rows])]
        keys = {"model": model, "sampled": True, "errors": "fit"}
        return sf.Sorting(table(scores[rows]), CRITERIA, CLASSES, examples, **keys)

    whole = problem(np.arange(200))
    support, fitted = list(whole.certificate().support), whole.classify(table(scores))
    wrong = np.flatnonzero(np.array(CLASSES)[labels] != list(fitted.classes.values()))
    assert set(wrong) < set(support) and len(support) < 150
    again = problem(support[::-1]).classify(table(scores))
    assert again.values == pytest.approx(fitted.values, abs=1e-4)


def test_draws_that_set_the_end_of_a_scale_are_in_the_support_set():
    scores = np.array([[0, 0, 0], [1, 1, 1], [2, 2, 2], [3, 3, 3]])
    examples = [f"a{a} in {label}" for a, label in enumerate(["poor", "poor", "good", "good"])]
    stated = dict.fromkeys("xyz", {"direction": "max", "range": [0, 3]})  # noqa: RUF024
    for criteria, support in ((CRITERIA, (0, 1, 2, 3)), (stated, (1, 2))):
        problem = sf.Sorting(table(scores), criteria, CLASSES, examples, sampled=True)
        assert problem.certificate().support == support


@pytest.mark.parametrize(
    ("statements", "keys", "reason"),
    [
        (["a0 > a1"], {"sampled": False}, "sampled = true"),
        (["a0 > a1"], {"asked": ["a0 > a1"]}, "questions"),
        (["a0 > a1 > a2"], {}, "chain"),
        (["weight(x) > 0.2"], {}, "no draw"),
        (["rank(a0) in 1..2"], {}, "no draw"),
        (["a0 > a1"], {"model": "promethee"}, "additive and Choquet"),
        (["a0 > a1"], {"errors": "fit", "method": "utastar"}, "utastar"),
        ([], {}, "no statements"),
    ],
)
def test_no_certificate_and_the_reason(statements, keys, reason):
    problem = sf.Ranking(table(np.eye(3)), CRITERIA, statements, **{"sampled": True} | keys)
    found = problem.analyse(["certificate"]).to_dict()
    assert found["risk"] is None and found["complexity"] is None
    assert reason in found["no_certificate"] and reason in found["warnings"][0]


def test_an_answer_to_a_chosen_question_ends_the_certificate():
    problem = sf.Ranking(table(np.eye(3)), CRITERIA, ["a0 > a1"], sampled=True)
    assert problem.certificate().risk
    answer = next(iter(problem.next_question().answers.values()))
    assert "questions" in problem.add(answer).certificate().reason
