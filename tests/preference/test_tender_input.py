"""Requirements, gaps, ranges, trees and weights, as people state them."""

import io

import numpy as np
import pandas as pd
import pytest

import surefoot as sf

BIDS = pd.read_csv(
    io.StringIO(
        """bid,price,weeks,comfort,certified
        Ash,120,6,low,yes
        Elm,95..105,9,medium..high,yes
        Fir,140,4,high,no
        Oak,110,8-10,medium,yes
        Yew,100,12,low,yes""".replace("  ", "")
    ),
    index_col=0,
)
PLAIN = {
    "x": {"A": 1, "B": 3, "C": 4},
    "y": {"A": 5, "B": 4, "C": 1},
    "z": {"A": 2, "B": 0, "C": 3},
}
LINEAR = {"direction": "max", "shape": "linear", "range": [0, 10]}
CRITERIA = {"price": "min", "weeks": "min", "comfort": {"levels": ["low", "medium", "high"]}}


def bids(statements=(), table=BIDS, **keys):
    return sf.Ranking(table, CRITERIA, statements, **keys)


def plain(statements=(), table=PLAIN, **keys):
    return sf.Ranking(table, dict.fromkeys(table, "max"), statements, **keys)


def with_cell(cell, name="B"):
    return PLAIN | {"x": PLAIN["x"] | {name: cell}}


def proofs(problem):
    return problem.relations().to_dict(), problem.ranks().ranks, problem.ranges().to_dict()


@pytest.mark.parametrize(
    ("rule", "excluded", "straddling"),
    [
        ("price <= 110", "Ash Fir", ""),
        ("price<110", "Ash Fir Oak", ""),
        ("price ≤ 100", "Ash Fir Oak", "Elm"),
        ("price > 105", "Elm Yew", ""),
        ("Price >= 105", "Yew", "Elm"),
        ("weeks in 6..9", "Fir Yew", "Oak"),
        ("weeks != 9", "Elm", "Oak"),
        ("comfort >= medium", "Ash Yew", ""),
        ('"comfort" = high', "Ash Oak Yew", "Elm"),
        ("certified = Yes", "Fir", ""),
    ],
)
def test_a_requirement_is_met_failed_or_straddled(rule, excluded, straddling):
    found = bids(require=[rule]).analyse(["relations"]).to_dict()
    assert found["excluded"] == {name: [rule] for name in excluded.split()}
    assert found["straddling"] == {name: [rule] for name in straddling.split()}
    assert [*found["necessary"]] == [name for name in BIDS.index if name not in excluded]
    assert bool(found["warnings"]) == bool(straddling) and straddling in "".join(found["warnings"])


def test_the_excluded_change_nothing_until_a_statement_names_them():
    said = ["weight(price) = 50%", "Elm > Oak"]
    screened, removed = bids(said, require=["certified = yes"]), bids(said, BIDS.drop("Fir"))
    assert proofs(screened) == proofs(removed)
    assert np.array_equal(screened.sample(50).values, removed.sample(50).values)
    assert not screened.necessarily("Ash > Yew")
    assert screened.add("Ash > Fir > Yew").necessarily("Ash > Yew")
    with pytest.raises(sf.InputError, match="Fir is excluded, since it fails 'certified = yes'"):
        screened.why("Fir", "Ash")


def test_members_may_each_name_other_excluded_bids():
    members = {"ann": ["Elm > Fir > Oak"], "bo": ["Oak > Ash > Elm"]}
    found = bids(require=["price <= 110"], members=members).analyse(["relations"]).to_dict()
    assert found["group"]["conflicts"] == [[*members["ann"], *members["bo"]]]
    assert "Oak" in found["members"]["ann"]["necessary"]["Elm"]


def test_a_sole_survivor_wins_and_a_uniform_criterion_keeps_its_weight():
    assert bids(require=["weeks <= 4"]).analyse().parts["recommendation"].best == "Fir"
    assert bids(["weight(comfort) = 20%"], require=["comfort = low"]).consistent


@pytest.mark.parametrize(
    "cell", ["2..3", "2-3", " 2 \u2013 3", "2 to 3", [2, 3], pd.Interval(2, 3)]
)
def test_a_range_as_people_write_it(cell):
    assert proofs(plain(table=with_cell(cell))) == proofs(plain(table=with_cell((2, 3))))


@pytest.mark.parametrize(("cell", "ends"), [("-5--3", (-5, -3)), ("1e-3", 0.001), ("3..3", 3)])
def test_signs_and_exponents_part_no_range(cell, ends):
    assert proofs(plain(table=with_cell(cell))) == proofs(plain(table=with_cell(ends)))


@pytest.mark.parametrize("gap", [None, np.nan, " ", "n/a", "?"])
def test_each_rule_for_gaps(gap):
    table = with_cell(gap)
    assert proofs(plain(table=table, missing="unknown")) == proofs(plain(table=with_cell((1, 4))))
    assert proofs(plain(table=table, missing="worst")) == proofs(plain(table=with_cell(1)))
    dropped = plain(table=table, missing="drop")
    assert proofs(dropped) == proofs(plain(table=pd.DataFrame(PLAIN).drop("B")))
    assert dropped.screening().dropped == ["B"]


def test_one_message_counts_the_gaps_of_those_that_pass():
    table = BIDS.copy()
    table.loc[["Ash", "Fir", "Oak"], "price"] = table.loc["Oak", "comfort"] = None
    with pytest.raises(sf.InputError, match=r"3 gaps, in 2 alternatives.*unknown.*worst.*drop"):
        bids(table=table, require=["certified = yes"])


def test_new_alternatives_meet_the_same_rules():
    new = {
        "x": {"D": 0, "E": None, "F": "4..6"},
        "y": dict.fromkeys("DEF", 5),
        "z": dict.fromkeys("DEF", 3),
    }
    keys = {"require": ["x >= 1"], "missing": "unknown", "new": new}
    problem = sf.Sorting(PLAIN, dict.fromkeys(PLAIN, "max"), ["no", "yes"], ["C in yes"], **keys)
    found = problem.analyse().to_dict()
    assert found["excluded"] == {"D": ["x >= 1"]} and found["straddling"] == {"E": ["x >= 1"]}
    assert found["classes"]["necessary"] | {"E": [], "F": ["yes"]} == found["classes"]["necessary"]
    assert found["unknowns"][0]["alternative"] == "E"
    assert "exclude 1 alternative: D" in problem.classify(new).warnings[0]


@pytest.mark.parametrize(
    "figures",
    ["5 3 2", "50 30 20", "50% 30% 20%", "2.5 1.5 1", "5/10 0.3 20%", "49.5% 29.7% 19.8%"],
)
def test_weights_in_any_total(figures):
    said = [
        f"weight({name}) = {figure}" for name, figure in zip("xyz", figures.split(), strict=True)
    ]
    assert plain(said).necessarily("weight(x) = 0.5") and plain(said).necessarily("weight(z) = 0.2")


@pytest.mark.parametrize(
    ("said", "ends"),
    [
        (["weight(x) = 1", "weight(y) = 1", "weight(z) = 1"], [1 / 3, 1 / 3]),
        (["weight(x) = 3", "weight(y) = 1"], [0, 0.75]),
        (["weight(x) = 2 out of 8"], [0.25, 0.25]),
        (["weight(x) in 20..40%"], [0.2, 0.4]),
        (["weight(x) = 40% within 25%"], [0.3, 0.5]),
        (["x > y > z"], [1 / 3, 1]),
        (["z >= pair"], [0, 0.5]),
        (["weight(pair) = 40%", "weight(x) = 25% of weight(pair)"], [0.1, 0.1]),
        (["weight(pair) = 60", "weight(z) = 40", "weight(x) = 2", "weight(y) = 1"], [0.4, 0.4]),
    ],
)
def test_what_a_statement_leaves_of_a_weight(said, ends):
    assert plain(said, tree={"pair": ["x", "y"]}).ranges().weights["x"] == pytest.approx(ends)


def test_weights_that_do_not_add_up_blame_no_row():
    found = plain(["weight(x) = 50%", "weight(y) = 40%", "weight(z) = 30%"]).analyse()
    assert "add up to 120%" in repr(found) and "rows" not in repr(found)


def test_an_index_comes_back_exactly_and_each_rank_has_its_range():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (12, 3)).round(2), columns=list("xyz"))
    frame["rank"] = (frame @ [5, 3, 2]).rank(ascending=False, method="min")
    linear = dict.fromkeys("xyz", LINEAR)

    def audit(criteria, within=""):
        said = [f"weight({c}) = {w}{within}" for c, w in zip("xyz", (5, 3, 2), strict=True)]
        return sf.Ranking(frame, criteria, said, published="rank").analyse(
            ["ranks", "recommendation"]
        )

    exact = audit(linear)
    assert (frame["rank"].to_numpy() == exact.parts["ranks"].ends.T).all()
    intervals = exact.to_dict()["recommendation"]["rank_interval"]
    assert intervals == {str(a): [rank, rank] for a, rank in frame["rank"].items()}
    assert "All 12 published ranks come back exactly" in repr(exact)
    grid = np.array([(a, b, 400 - a - b) for a in range(150, 251) for b in range(90, 151)])
    values = frame[list("xyz")].to_numpy() @ grid[abs(grid[:, 2] - 80) <= 20].T
    ranks = 1 + (values[None] > values[:, None]).sum(axis=1)
    ends = audit(linear, " within 25%").parts["ranks"].ends
    assert np.array_equal(ends, np.column_stack([ranks.min(axis=1), ranks.max(axis=1)]))
    assert 'shape = "linear"' in audit(dict.fromkeys("xyz", "max")).warnings[-1]


def test_an_improvement_keeps_the_other_unknowns():
    table = {"x": {"A": "0..10", "B": 5, "C": 0}, "y": {"A": 0, "B": 4, "C": 10}}
    linear = dict.fromkeys(table, LINEAR)
    problem = sf.Ranking(table, linear, ["weight(x) = 50%", "A > B on x"])
    assert problem.improvement("A", "y", rank=1, necessarily=True).value == pytest.approx(5)


def test_a_fit_takes_midpoints_and_says_so():
    fit = plain(["B > A"], with_cell("2..4")).fit()
    assert fit.values == plain(["B > A"], with_cell(3)).fit().values and "midpoint" in fit.summary


BAD = [
    (lambda: bids(require=["price"]), "one limit on one column"),
    (lambda: bids(require="price < 3"), "must be a list"),
    (lambda: bids(require=["prize < 3"]), "Did you mean 'price'"),
    (lambda: bids(require=["price < 1,000"]), "without separators"),
    (lambda: bids(require=["certified >= maybe"]), "`levels`"),
    (lambda: bids(require=["comfort >= meduim"]), "Did you mean 'medium'"),
    (lambda: bids(require=["price < 3"]), "No alternative is left.*Ash is excluded"),
    (lambda: bids(missing="skip"), "missing cannot be"),
    (lambda: plain(table=with_cell("3..2")), "lower end first"),
    (lambda: plain(table={"x": {"A": 1, "B": None}}, missing="unknown"), "no range for its gaps"),
    (lambda: plain(tree={"x": ["y"]}), "a criterion has this name"),
    (lambda: plain(tree={"n": ["x", "w"]}), "tree.n: There is no criterion or node 'w'"),
    (lambda: plain(tree={"n": ["x"], "m": ["x"]}), "count twice"),
    (lambda: plain(tree={"n": ["m"], "m": ["n", "x"]}), "circle"),
    (lambda: plain(tree={"n": []}), "empty"),
    (lambda: plain().nodes(), "no tree"),
    (lambda: plain(["weight(x) = 40"]), "40% or 40 out of 100"),
    (lambda: plain(["weight(x) <= 40"]), "Write 40%"),
    (lambda: plain(["weight(x) = 1/0"]), "total above 0"),
    (
        lambda: sf.Ranking(PLAIN, {"x": {"direction": "max", "shape": "linear", "breakpoints": 3}}),
        "no break",
    ),
    (lambda: plain(table=with_cell("2..3"), sampler="vertices").credibility(), "single values"),
]


@pytest.mark.parametrize(("attempt", "message"), BAD)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(sf.InputError, match=message):
        attempt()
