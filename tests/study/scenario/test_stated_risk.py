import json

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.cli import main

SITES = ["north", "east", "south"]
SALES = pd.DataFrame(np.random.default_rng(0).normal([9, 6, 8], [2, 1, 1], (600, 3)), columns=SITES)
TABLES = """
[variables]
stock = { like = "demand", min = 0 }
[data]
demand = { from = "north", to = "south" }
"""
PLAIN = 'minimize = "sum(stock)"\nuncertain = "demand <= stock"\n'
NAMED = """
minimize = "[1, 2, 3] @ stock"
risk = { first = "5%", rest = 0.2 }
[uncertain]
first = "demand[0] <= stock[0]"
rest = "demand[1:] <= stock[1:]"
[certain]
floor = "stock >= [0, 20, 0]"
"""


@pytest.fixture
def write(tmp_path):
    def written(body, sales=SALES, tables=TABLES):
        sales.to_csv(tmp_path / "sales.csv", index=sales.index.name is not None)
        path = tmp_path / "study.toml"
        path.write_text(f'kind = "scenario"\nscenarios = "sales.csv"\nbeta = 0.01\n{body}{tables}')
        return path

    return written


def test_risk_and_seed_reach_the_solve(write, capsys):
    stock, demand = cp.Variable(3, nonneg=True), cp.Parameter(3)
    program = sf.ScenarioProgram(cp.Minimize(cp.sum(stock)), [demand <= stock])
    costs = [program.solve({demand: SALES}, risk=0.1, beta=0.01, seed=n).cost for n in (0, 3)]
    assert costs[0] != pytest.approx(costs[1])
    assert main(["run", str(write(PLAIN + 'risk = "10%"')), "--json", "--seed", "3"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["cost"] == pytest.approx(costs[1])
    assert found["risk"]["upper"] <= 0.1


def test_named_risks_duals_check_and_record(write, tmp_path):
    later = SALES + np.array([2.5, 0, -1])
    later.to_csv(tmp_path / "later.csv", index=False)
    dated = SALES.set_axis(pd.date_range("2020-01-01", periods=600, name="day"))
    result = sf.run(write('check = "later.csv"' + NAMED, dated))
    found, stock = result.to_dict(), result.value("stock")
    assert found["risks"]["first"]["upper"] <= 0.05 < found["risks"]["rest"]["upper"] <= 0.2
    assert found["duals"]["floor"] == pytest.approx([0, 2, 0], abs=1e-5)
    assert found["duals"]["first"] == pytest.approx(1, rel=1e-4)
    assert found["dual_labels"] == {"floor": SITES, "rest": SITES[1:]}
    assert found["check"]["groups"]["first"]["violated"] == (later["north"] > stock[0]).sum()
    assert any("break the bound for first" in each for each in found["warnings"])
    for name, risk in (("first", 0.05), ("rest", 0.2)):
        periods = found["walk_forward"]["groups"][name]["periods"]
        assert all(risk / 2 < each["bound"] <= risk for each in periods)
    assert "floor[east]" in repr(result)
    assert "hold at the same time" not in repr(result)
    for ending in ("html", "xlsx"):
        sf.write_report(result, tmp_path / f"report.{ending}")
    assert "stock[east]" in (tmp_path / "report.html").read_text("utf-8")


def test_an_expected_cost_finds_the_newsvendors_quantile(write):
    result = sf.run(write('minimize = "sum(stock) + 4 * sum(expected(pos(demand - stock)))"'))
    design = SALES.iloc[result.designed]
    assert result.value("stock") == pytest.approx(design.quantile(0.75), abs=0.05)
    short = (SALES.drop(design.index) - result.value("stock")).clip(lower=0).mean()
    assert result.to_dict()["means"]["expected(pos(demand - stock))"]["value"] == pytest.approx(
        short
    )
    assert "expected(pos(demand - stock))[east]" in repr(result)


def test_a_constraint_may_have_the_name_of_a_key(write):
    body = 'minimize = "sum(stock)"\n[uncertain]\nshortfall = "demand <= stock"'
    assert sf.run(write(body)).duals["shortfall"] == pytest.approx([1, 1, 1])


def test_a_limit_on_a_shortfall(write):
    body = 'maximize = "sum(stock)"\ncertain = "shortfall(demand @ stock, level=0.9) <= 100"'
    result = sf.run(write(body))
    assert 95 < np.sort(SALES @ result.value("stock"))[-60:].mean() < 101


@pytest.mark.parametrize(("key", "limit"), [("time_limit = 20\ngap = 0.01", None), ("", 20)])
def test_a_time_limit_on_whole_numbers_still_certifies(write, key, limit):
    path = write(PLAIN + key, tables=TABLES.replace("min = 0", "integer = true"))
    found = sf.run(path, time_limit=limit).to_dict()
    assert found["designed_on"] + found["risk"]["scenarios"] == 600
    assert found["risk"]["upper"] < 0.05


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (PLAIN + "risk = 5", "For 5%, write 0.05"),
        (PLAIN + "risk = 0.001", r"needs at least 4,6\d\d scenarios"),
        (PLAIN + 'risk = 0.1\n[sweep]\nrho = "auto"', "Write target in its place"),
        (PLAIN + 'solver = "CLARABLE"', "CLARABEL"),
        (NAMED.replace("rest = 0.2", "rests = 0.2"), "Did you mean 'rest'"),
        (NAMED + "rho = 3", r"rho: this line is below \[certain\]"),
        (NAMED + "wrong = 3", r"certain\.wrong.*should be text"),
        (NAMED + 'first = "stock <= 99"', "'first' names both"),
        (NAMED.replace("stock[1:]", "stok[1:]"), r"uncertain\.rest: 'stok'"),
        ('minimize = "demand @ stock"', r"write expected\(\.\.\.\)"),
        ('minimize = "shortfall(demand @ stock)"', "give the level too"),
        ('minimize = "sum(stock)"', "no constraint uses the scenarios"),
    ],
)
def test_errors_name_the_fix(write, body, message):
    with pytest.raises(sf.InputError, match=message):
        sf.run(write(body))


def test_the_short_output_says_which_rows_did_what_and_what_a_failure_costs(write, capsys):
    body = """minimize = "sum(stock) + expected(sum(sent))"
uncertain = "demand <= sent"
certain = "sent <= stock"
risk = 0.2
"""
    tables = TABLES.replace("[data]", 'sent = { like = "demand", recourse = true }\n[data]')
    main(["run", str(write(body, SALES[:200], tables))])
    text = " ".join(capsys.readouterr().out.split())
    assert "of the 200 scenarios, drawn at random (seed 0), shaped the decision" in text
    assert "the violation itself costs nothing" in text
