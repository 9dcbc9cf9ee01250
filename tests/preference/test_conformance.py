"""What every model owes, given the answers of a simulated person who follows it.

The person is a textbook model with drawn weights and thresholds, and shares no code with the
references or the product.
"""

import json
from itertools import combinations

import numpy as np
import pytest

import surefoot as sf
from surefoot.preference.inputs.statements import quoted
from tests.preference.studies import KINDS, random_study
from tests.preference.tenders import random_tender

MODELS = ["additive", "choquet", "promethee", "electre"]
COUNT, LIMITS = 9, {"indifference": [0, 1], "preference": [2, 4]}
NAMES = [f"a{k}" for k in range(COUNT)]


def true_relation(model, scores, rng):
    """Whether the first alternative is at least as good as the second."""
    weights = rng.dirichlet(np.ones(4))
    leads = scores[:, None] - scores
    q, p = rng.uniform(0, 1, 4), rng.uniform(2, 4, 4)
    preference = np.clip((leads - q) / (p - q), 0, 1) @ weights
    if model == "electre":
        vetoed = -leads[..., 0] >= rng.uniform(5, 7)
        return (rng.uniform(0.5, 0.8) <= 1 - preference.T) & ~vetoed
    if model == "promethee":
        values = (preference - preference.T).sum(axis=1)
    elif model == "additive":
        values = scores ** rng.uniform(0.3, 3, 4) @ weights
    else:
        pairs = [rng.choice([np.minimum, np.maximum])(*own) for own in combinations(scores.T, 2)]
        values = rng.dirichlet(np.ones(10)) @ [*scores.T, *pairs]
    return values[:, None] >= values - 1e-12


class Person:
    def __init__(self, model, seed):
        rng = np.random.default_rng(seed)
        self.model, self.scores = model, rng.integers(1, 9, (COUNT, 4)).astype(float)
        self.truth = true_relation(model, self.scores, rng)
        self.asked = [rng.choice(COUNT, 2, replace=False) for _ in range(8)]

    def answer(self, a, b, names=NAMES):
        first, second = quoted(names[a]), quoted(names[b])
        if self.model == "electre":
            return f"{'' if self.truth[a, b] else 'not '}{first} outranks {second}"
        sign = "<" if not self.truth[a, b] else "=" if self.truth[b, a] else ">"
        return f"{first} {sign} {second}"

    def problem(
        self, answers=8, names=NAMES, order=range(COUNT), columns=range(4), each=(), **keys
    ):
        table = {f"c{j}": {names[a]: self.scores[a, j] for a in order} for j in columns}
        limits = LIMITS if self.model in ("promethee", "electre") else {}
        criteria = {name: {"direction": "max", **limits, **dict(each)} for name in table}
        criteria["c0"] |= {"veto": [5, 7]} if self.model == "electre" else {}
        statements = [self.answer(a, b, names) for a, b in self.asked[:answers]]
        return sf.Ranking(table, criteria, statements, model=self.model, **keys)


@pytest.fixture(params=[(model, seed) for model in MODELS for seed in range(3)], ids=str)
def person(request):
    return Person(*request.param)


def test_the_truth_lies_between_necessary_and_possible_which_close_in(person):
    necessary, possible = np.eye(COUNT, dtype=bool), np.ones((COUNT, COUNT), bool)
    for answers in (0, 2, 5, 8):
        found = person.problem(answers).relations()
        assert (necessary <= found.is_necessary).all() and (found.is_possible <= possible).all()
        necessary, possible = found.is_necessary, found.is_possible
        assert (necessary <= person.truth).all() and (person.truth <= possible).all()
    assert (
        person.problem().add(*(person.answer(*p) for p in combinations(range(COUNT), 2))).consistent
    )


def test_every_draw_meets_every_statement(person):
    drawn = person.problem().sample(400, seed=1)
    values = drawn.values
    holds = (
        drawn.outranks
        if person.model == "electre"
        else values[..., None] >= values[:, None] - 1e-12
    )
    for a, b in person.asked:
        assert (holds[:, a, b] == person.truth[a, b]).all()
        assert person.model == "electre" or (holds[:, b, a] == person.truth[b, a]).all()
    assert len(np.unique(drawn.weights[:, 0])) > 300


def test_order_and_names_change_nothing(person):
    names = [
        "Peugeot 505 GR",
        "16-4",
        "a > b",
        "in",
        'the "one"',
        "Ünal, Ltd",
        "北京",
        "1.5",
        "x on y",
    ]
    order = np.random.default_rng(0).permutation(COUNT)
    one, other = person.problem(), person.problem(8, names, order, [2, 0, 3, 1])
    for kind in ("is_necessary", "is_possible"):
        tables = (getattr(each.relations(), kind) for each in (one, other))
        assert np.array_equal(next(tables)[np.ix_(order, order)], next(tables))
    if person.model != "electre":
        assert np.array_equal(one.ranks().ends[order], other.ranks().ends)


@pytest.mark.parametrize("model", MODELS)
def test_answers_to_the_next_question_are_open_and_lead_to_the_truth(model):
    person = Person(model, 0)
    problem, goal = person.problem(0), "order" if model == "electre" else "winner"
    first = problem.next_question(goal)
    assert problem.next_question(goal, skip=[first.subject]).subject != first.subject
    for _ in range(12):
        if (question := problem.next_question(goal)).done:
            break
        assert len(question.answers) > 1
        assert all(problem.possibly(text) for text in question.answers.values())
        problem = problem.add(person.answer(*map(NAMES.index, question.subject)))
    assert question.settled > first.settled
    if model != "electre":
        assert question.done
        assert NAMES[person.truth.sum(axis=1).argmax()] in question.status


@pytest.mark.parametrize("model", MODELS)
def test_results_do_not_depend_on_jobs(model):
    def run(jobs):
        with sf.working(jobs=jobs):
            return Person(model, 1).problem(4).analyse(seed=3).to_dict()

    assert run(1) == run(3)


def blurred(person):
    """Some true scores, hidden in ranges and gaps."""
    cells = person.scores.astype(object)
    for a in range(0, COUNT, 2):
        cells[a, a % 4] = (cells[a, a % 4] - 1, cells[a, a % 4] + 0.5) if a else None
    return cells


@pytest.mark.parametrize("model", MODELS)
def test_the_truth_stays_possible_with_ranges_or_the_model_says_that_it_has_none(model):
    person = Person(model, 0)
    exact, person.scores = person.problem().relations(), blurred(person)
    keys = {"missing": "unknown", "each": {"range": [0, 9]}}
    if model in ("promethee", "electre"):
        with pytest.raises(sf.InputError, match=f"range.*no meaning for the {model} model"):
            person.problem(**keys)
        return
    found = person.problem(**keys).relations()
    assert (found.is_necessary <= exact.is_necessary).all()
    assert (exact.is_possible <= found.is_possible).all()
    values = person.problem(**keys).sample(200).values
    assert all(((values[:, a] > values[:, b]) == person.truth[a, b]).all() for a, b in person.asked)


@pytest.mark.parametrize("model", MODELS)
def test_a_tree_changes_no_proof_or_the_model_says_that_it_has_none(model):
    person, tree = Person(model, 0), {"all": ["half", "c1", "c2"], "half": ["c0", "c3"]}
    if model in ("choquet", "electre"):
        with pytest.raises(sf.InputError, match=f"tree.*no meaning for the {model} model"):
            person.problem(tree=tree)
        return
    found, flat = person.problem(tree=tree).analyse(["relations"]), person.problem().relations()
    assert found.to_dict()["necessary"] == found.to_dict()["nodes"]["all"]["necessary"]
    assert found.to_dict()["necessary"] == flat.necessary


@pytest.mark.parametrize("model", MODELS[1:])
def test_only_the_additive_model_has_shapes(model):
    with pytest.raises(sf.InputError, match=f"shape has no meaning for the {model} model"):
        Person(model, 0).problem(each={"shape": "concave"})


@pytest.mark.parametrize("model", MODELS)
def test_requirements_and_points_serve_every_model(model):
    person = Person(model, 0)
    problem = person.problem(require=["c1 > 2"])
    kept = np.flatnonzero(person.scores[:, 1] > 2)
    assert problem.names == tuple(NAMES[a] for a in kept) != tuple(NAMES)
    # Flows are against the other alternatives, so they change with who takes part.
    if model != "promethee":
        found, truth = problem.relations(), person.truth[np.ix_(kept, kept)]
        assert (found.is_necessary <= truth).all() and (truth <= found.is_possible).all()
    points = person.problem(0).add(*(f"weight(c{j}) = {j + 1}" for j in range(4)))
    assert np.allclose(points.sample(5).weights, [0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_a_whole_tender_is_plain_json_and_reads_as_text(model, rule):
    problem = random_tender(0, model, rule, size=3, stated=0, excluded=1, drawn=True).problem()
    found = problem.analyse(["relations", "recommendation", "unknowns", "ranges", "representative"])
    assert found.to_dict()["excluded"] == {"D": ["late < 1"]}
    for result in (found, problem.why("A", "B"), problem.next_question(), problem.sample(3)):
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert repr(result)


def test_members_on_a_cluster_give_the_local_result():
    distributed = pytest.importorskip("distributed")
    person = Person("additive", 0)
    members = {"a": [person.answer(0, 1)], "b": [person.answer(1, 2)], "c": ["a3 >= a4"]}
    problem, only = person.problem(2, members=members), ["relations", "ranks", "volume"]
    local = problem.analyse(only).to_dict()
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
        sf.working(client=client),
    ):
        assert problem.analyse(only).to_dict() == local
        assert cluster.scheduler.n_tasks == len(members) + 1


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("model", "rule"), KINDS)
def test_a_whole_result_is_plain_json_and_reads_as_text(model, rule, seed):
    problem = random_study(seed, model, rule, size=3, stated=6, new=bool(rule)).problem()
    found = problem.analyse()
    assert not found.warnings
    for result in (found, problem.why("A", "B"), problem.next_question(), problem.sample(3)):
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert repr(result)


@pytest.mark.parametrize("model", MODELS)
def test_a_kept_model_ranks_as_its_fit_or_is_refused_by_name(model, tmp_path):
    person, path = Person(model, 0), tmp_path / "model.json"
    if model in ("promethee", "electre"):
        with pytest.raises(sf.InputError, match=f"(?i){model}"):
            sf.save_model(person.problem().fit(), path)
        return
    sf.save_model(fit := person.problem().fit(), path)
    table = {f"c{j}": dict(zip(NAMES, person.scores[:, j], strict=True)) for j in range(4)}
    kept = sf.load_model(path).apply(table).to_dict()["values"]
    assert kept == pytest.approx(dict(fit.values))


@pytest.mark.parametrize("model", MODELS)
def test_never_is_said_of_one_that_is_worse_on_everything(model):
    person = Person(model, 0)
    person.scores[1] = person.scores[0] - 5 * (np.arange(4) == 0) - 2
    problem = person.problem(0)
    assert "never" in str(problem.why("a1", "a0")) and "never" not in str(problem.why("a0", "a1"))
