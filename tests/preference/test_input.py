"""Any text gives a result or our own error; bad input and excess are refused by name."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surefoot as sf
from surefoot.preference.inputs.statements import quoted

TABLE = {"x": {"A": 1, "B": 2, "C": 3}, "y": {"A": 3, "B": 2, "C": 1}}
CRITERIA, CLASSES = {"x": "max", "y": "max"}, ["poor", "good"]
LIMIT = {"x": {"good": 2}, "y": {"good": 2}}
PIECES = [
    *'ABCxy<>=(),.*+-"“”≥ \t\n\0',
    *["..", ">=", " in ", " on ", "not ", " outranks ", "0", "1", "2", "0.5", "1e99", "9" * 40],
    *["rank(", "class(", "count(", "weight(", "interaction(", "poor", "good", "A > B", "(A, B)"],
    *["rank(A)", "class(A)", " - class(B)", "count(good)", "weight(x)", "interaction(x, y)", "٣"],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=7).map("".join)
SEEDED = settings(max_examples=400, derandomize=True, database=None, deadline=None)


def ranking(statements=(), table=TABLE, criteria=CRITERIA, **keys):
    return sf.Ranking(table, criteria, statements, **keys)


def sorting(statements=(), classes=CLASSES, table=TABLE, **keys):
    return sf.Sorting(table, CRITERIA, classes, statements, **keys)


@SEEDED
@given(TEXTS, st.sampled_from(["additive", "choquet", "promethee", "electre"]))
def test_any_text_gives_a_result_or_our_own_error(text, model):
    for problem in (
        ranking(model=model),
        sorting(model=model, profiles=LIMIT if model == "electre" else None),
    ):
        try:
            assert problem.add(text).consistent == problem.possibly(text)
        except sf.InputError as error:
            assert str(error).startswith("Statement ")


@SEEDED
@given(TEXTS.filter(lambda name: name.strip() and "\0" not in name and name != "other"))
def test_any_name_can_be_written_in_every_kind_of_statement(name):
    table = {name: {name: 1, "other": 0}, "other": {name: 0, "other": 1}}
    criteria, own = dict.fromkeys(table, "max"), quoted(name)
    problem = sf.Sorting(table, criteria, ["other", name], model="promethee")
    for text in (
        f"{own} > other",
        f"other < {own}",
        f"({own}, other) > (other, {own})",
        f"not other outranks {own}",
        f"weight({own}) > weight(other)",
    ):
        assert problem.add(text).necessarily("rank(other) in 2..2")
    assert problem.add(f"rank({own}) in 2..2").necessarily(f"other > {own}")
    assert problem.necessarily(f"{own} > other on {own}")
    assert problem.necessarily(f"{own} outranks {own}")
    assert problem.necessarily(f"{own} in other..{own}")
    assert problem.add(f"{own} in {own}").classes().necessary[name] == [name]


@pytest.mark.parametrize(
    "text", ["A>B", " a  >  b ", "B<A", '"A" > “B”', "A\t>\u00a0B", "A > B ≥ B"]
)
def test_a_statement_as_people_type_it(text):
    assert ranking([text]).relations().to_dict() == ranking(["A > B"]).relations().to_dict()


def changed(value, column="x"):
    return TABLE | {column: TABLE[column] | {"B": value}}


def on_x(**keys):
    return CRITERIA | {"x": {"direction": "max", **keys}}


BAD = [
    (lambda: ranking(["A > D"]), "no alternative 'D'"),
    (lambda: ranking(["A B"]), "no comparison"),
    (lambda: ranking("A > B"), "must be a list"),
    (lambda: ranking([None]), "plain text"),
    (lambda: ranking(["A > B on w"]), "no criterion 'w'"),
    (lambda: ranking(["rank(A) in 3..1"]), "lower end first"),
    (lambda: ranking(["weight(x) in 0.4..0.1"]), "lower end first"),
    (lambda: ranking(["weight(x) = 0,4"]), "decimals with a point"),
    (lambda: ranking(table=changed(math.nan)), "'B', column 'x'.*empty"),
    (lambda: ranking(table=changed(math.inf)), "'B', column 'x'"),
    (lambda: ranking(table=changed("high")), "levels"),
    (lambda: ranking(table=changed(2**53 + 1)), "more digits"),
    (lambda: ranking(table=pd.DataFrame(TABLE).rename(index={"B": "A"})), "appears twice"),
    (lambda: ranking(table=pd.DataFrame(TABLE).iloc[:0]), "at least one row"),
    (lambda: ranking(table=np.eye(2)), "DataFrame"),
    (lambda: ranking(criteria={"xx": "max"}), "Did you mean 'x'"),
    (lambda: ranking(criteria={"x": "maximum"}), "Did you mean 'max'"),
    (lambda: ranking(criteria={}), "direction"),
    (lambda: ranking(criteria=on_x(range=[1, 2])), "outside the stated range"),
    (lambda: ranking(criteria=on_x(breakpoints=1)), "at least 2"),
    (lambda: ranking(monotonic="weak"), "Did you mean 'monotone'"),
    (lambda: ranking(margin=0), "above 0"),
    (lambda: ranking(members={"legal": ["A > D"]}), "members.legal"),
    (lambda: ranking().analyse(["rank"]), "Did you mean 'ranks'"),
    (lambda: ranking().analyse(time_limit=-1), "time_limit"),
    (lambda: ranking().volume(seed=-1), "seed"),
    (lambda: sorting(classes=["only"]), "two or more"),
    (lambda: sorting(classes={"poor", "good"}), "must be a list"),
    (lambda: sorting(table=TABLE | {"k": {"A": "goood"}}, examples="k"), "Did you mean 'good'"),
    (lambda: sorting(new=TABLE), "in the table too"),
    (lambda: sorting(model="electre"), "profiles"),
    (lambda: ranking(table=changed(200), model="choquet"), "rescale = true"),
    (lambda: ranking(criteria={"x": "max", "y": "min"}, model="choquet"), "rescale = true"),
    (lambda: ranking(criteria=on_x(indifference=2, preference=1), model="electre"), "lies above"),
    (lambda: ranking(criteria=on_x(preference=2, veto=1), model="electre"), "veto must lie above"),
]
MEANINGLESS = [
    lambda: ranking(["A outranks B"]),
    lambda: ranking(["interaction(x, y) > 0"]),
    lambda: ranking(["A > B on x"], model="choquet"),
    lambda: ranking(["rank(A) in 1..2"], model="electre"),
    lambda: ranking(["(A, B) > (B, C)"], model="electre"),
    lambda: ranking(criteria=on_x(veto=2), model="promethee"),
    lambda: ranking(criteria=on_x(indifference=1)),
    lambda: ranking(criteria=on_x(breakpoints=3), model="choquet"),
    lambda: ranking(model="electre", margin=0.1),
    lambda: ranking(model="promethee", sampler="vertices"),
    lambda: ranking(rule="examples"),
    lambda: ranking(model="electre").ranks(),
    lambda: ranking(model="electre").fit(),
    lambda: ranking(model="electre").next_question("winner"),
    lambda: ranking(model="electre").improvement("A", "x", rank=1),
    lambda: ranking().outranking(),
    lambda: sorting(model="electre", profiles=LIMIT).sample(2).outranks,
    lambda: ranking().analyse(["classes"]),
    lambda: sorting(["count(good) in 1..2"], rule="examples"),
]
TOO_LARGE = [
    lambda: ranking(table={"x": dict.fromkeys(range(10_001), 1)}, criteria={"x": "max"}),
    lambda: ranking(["A >= B"] * 20_001),
    lambda: ranking(["A > " * 60_000 + "B"]),
    lambda: ranking(criteria={f"c{j}": "max" for j in range(201)}),
    lambda: ranking(criteria=on_x(breakpoints=10**9)),
    lambda: ranking(members={str(k): [] for k in range(201)}),
    lambda: sorting(classes=range(101)),
    lambda: ranking().sample(10**12),
    lambda: ranking([], {"x": dict(enumerate(range(501)))}, {"x": "max"}, model="promethee"),
    lambda: ranking([], {"x": dict(enumerate(range(501)))}, {"x": "max"}, model="electre"),
    lambda: ranking(
        [], dict.fromkeys("abcdefgh", TABLE["x"]), dict.fromkeys("abcdefgh", "max"),
        model="choquet", additivity=3,
    ),
]  # fmt: skip


@pytest.mark.parametrize(("attempt", "message"), BAD)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(sf.InputError, match=message):
        attempt()


@pytest.mark.parametrize("attempt", MEANINGLESS)
def test_a_combination_without_meaning_says_so(attempt):
    with pytest.raises(sf.InputError, match="meaning"):
        attempt()


@pytest.mark.parametrize("attempt", TOO_LARGE)
def test_input_past_a_limit_is_refused(attempt):
    with pytest.raises(sf.LimitError, match="past the limit"):
        attempt()
