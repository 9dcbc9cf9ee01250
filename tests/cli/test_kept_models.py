"""Saving a fit, and applying it without its study."""

import json
from pathlib import Path

import pytest

import surefoot as sf
from tests.preference.noisy import book

FROZEN = Path(__file__).parents[1] / "study" / "format-1" / "model.json"
STUDY = """
kind = "sorting"
table = { file = "book.csv", missing_codes = [-999] }
classes = ["poor", "fair", "good"]
examples = "grade"
errors = "fit"
method = "regularised"
missing = "worst"
costs = { poor = { good = 5 } }
[criteria]
income = "max"
debt = "min"
record = { levels = ["low", "mid", "high"] }
"""
ROWS = "name,debt,income,record,insured\nAda,10,50,high,yes\nBo,40,15,low,yes\nCy,5,80,mid,no\n"


def test_a_model_of_format_1_keeps_its_meaning(surefoot):
    Path("rows.csv").write_text(ROWS)
    found = json.loads(surefoot("apply", FROZEN, "rows.csv", "--json").out)
    assert found["values"] == pytest.approx({"Ada": 0.4 + 0.24 + 0.2, "Bo": 0.05 + 0.06})
    assert found["classes"] == {"Ada": "good", "Bo": "bad"}
    assert found["probabilities"]["Ada"]["good"] == pytest.approx(0.01 + 0.98 * 0.9677, abs=1e-4)
    assert found["excluded"] == {"Cy": ["insured = yes"]}
    assert found["improvements"]["Bo"] == []
    assert sf.load_model(FROZEN).to_dict() | {"version": "0.1.0"} == json.loads(FROZEN.read_text())


def test_a_saved_model_outlives_its_study(surefoot):
    book(0, 20).to_csv("book.csv", index_label="name")
    Path("study.toml").write_text(STUDY)
    ran = surefoot("run", "study.toml", "--only", "fit", "--json", "--save", "model.json").out
    Path("run.json").write_text(ran)
    for old in ("study.toml", "book.csv"):
        Path(old).unlink()
    book(0, 20).to_csv("later.csv", sep=";", decimal=",", index_label="name")
    for model in ("model.json", "run.json"):
        found = json.loads(surefoot("apply", model, "later.csv", "--json").out)
        for key in ("values", "classes", "probabilities", "reasons", "improvements"):
            assert found[key] == json.loads(ran)["fit"][key]
    Path("rows.csv").write_text(ROWS.replace("Ada,10", "Ada,-999"))
    printed = surefoot("apply", "model.json", "rows.csv", "--read", "id=name", "--report", "r.xlsx")
    assert "1 gap: Ada (debt)" in printed.out and Path("r.xlsx").exists()


def test_a_ranking_is_saved_and_says_why_one_is_first(surefoot):
    surefoot("example", "cars")
    surefoot("run", "cars/study.toml", "--only", "relations", "--save", "cars.json")
    ranks = json.loads(surefoot("apply", "cars.json", "cars/cars.csv", "--json").out)["ranks"]
    assert ranks["Honda Civic"] < ranks["Toyota Celica"] < ranks["Honda Accord"]
    assert (
        "Why is Ford Mustang not first?" in surefoot("why", "cars/study.toml", "ford mustang").out
    )


@pytest.mark.parametrize(
    ("example", "name", "message"),
    [
        ("cars", "cars/cars.csv", "must end in .json"),
        ("cars", "nowhere/m.json", "no folder"),
        ("sites", "m.json", "additive or Choquet"),
        ("committee", "m.json", "has members"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_the_run(surefoot, example, name, message):
    surefoot("example", example)
    printed = surefoot("run", f"{example}/study.toml", "--save", name, status=2)
    assert message in printed.err and not printed.out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "upgrade"),
        ('"kind": "model"', '"kind": "ranking"', "no saved model"),
        ("{", "", "not valid JSON"),
        ('"debt":', '"income":', "income"),
        ("[0.0, 0.4, 0.5]", "[0.0, 0.6, 0.5]", "none below"),
        ("[0.0, 0.4, 0.5]", "[0.0, 0.4]", "3 in number"),
        ("[0.0, 0.4, 0.5]", "[0.0, NaN, 0.5]", "values"),
        ("[50.0, 0.0]", "[0.0, 50.0]", "worst to the best"),
        ('"slope"', '"slop"', "slope"),
        ("[0.0, 5.0]", "[0.0, 2.0]", "not those of the costs"),
        ('"record"', '"history"', "history"),
    ],
)
def test_a_damaged_model_is_refused(surefoot, old, new, message):
    Path("rows.csv").write_text(ROWS)
    Path("model.json").write_text(FROZEN.read_text().replace(old, new, 1))
    assert message in surefoot("apply", "model.json", "rows.csv", status=2).err
