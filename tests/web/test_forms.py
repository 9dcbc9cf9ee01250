"""What the page's forms do to a study and its tables, without a browser."""

import datetime
import io
import json
import re

import pytest
import xlsxwriter
from starlette.testclient import TestClient

import surefoot as sf
from surefoot.preference.inputs.statements import quoted
from surefoot.web import routes
from surefoot.web.desk import Desk
from tests.web.acts import BIDS, bids, keys, stock


class Page:
    def __init__(self, folder, name="study.toml"):
        self.client = TestClient(routes.application(Desk(folder), "t"), "http://127.0.0.1/t/")
        self.study = {"name": name}

    def get(self, address="study", **more):
        reply = self.client.get(address, params=self.study | more)
        assert reply.status_code == 200, reply.text
        return reply.text

    def post(self, address, query=(), **body):
        version = json.loads(self.get("version"))
        return self.client.post(address, params=self.study | version | dict(query), **body).json()

    def change(self, action, **fields):
        """The refusal, or None."""
        return self.post(f"change/{action}", json=fields).get("error")

    def upload(self, name, data, kind="ranking"):
        reply = self.client.post("upload", params={"file": name, "kind": kind}, content=data)
        self.study = {"name": re.search("name=([^&]*)", reply.json()["go"])[1]}


@pytest.fixture
def page(tmp_path):
    return Page(tmp_path)


def test_rules_are_set_without_toml(page, tmp_path):
    path = bids(tmp_path)
    assert not page.change("require", column="Support", sign="=", limit="on site")
    assert "0.9%" in page.change("require", column="Defects", sign="<=", limit="1")
    assert not page.change("require", column="Defects", sign="<=", limit="1%")
    assert not page.change("criterion", column="Service", levels="good > fair > poor")
    for child in ("Defects", "Service"):
        assert not page.change("parent", child=child, parent="Quality")
    assert not page.change("tune", criterion="Price (EUR)", shape="concave")
    study = keys(path)
    assert study["tree"] == {"Quality": ["Defects", "Service"]}
    assert study["criteria"]["Price (EUR)"] == {"direction": "min", "shape": "concave"}
    assert set(sf.run(path, "relations").to_dict()["excluded"]) == {"Acme", "Bolt", "Delta"}
    assert not page.change("waive", text="Support = on site")
    for column in ("Defects", "Service"):
        assert not page.change("criterion", column=column, use="")
    assert "tree" not in keys(path)
    assert 'id="fault"' not in page.get()


def test_thresholds_are_read_in_the_columns_own_unit(page, tmp_path):
    path = bids(tmp_path)
    page.change("choose-model", model="electre")
    assert "in percent" in page.change("tune", criterion="Defects", preference="1")
    assert "of value" in page.change("tune", criterion="Price (EUR)", preference="5%")
    assert not page.change("tune", criterion="Defects", preference="0,5%-1%")
    assert not page.change("tune", criterion="Price (EUR)", preference="5% of value + 20")
    assert "above the preference" in page.change("tune", criterion="Defects", veto="0.2%")
    found = [own["preference"] for own in keys(path)["criteria"].values()]
    assert found == [{"slope": 0.05, "intercept": 20}, [0.005, 0.01]]
    assert re.search(r"5% of value \+ 20.*0.5% to 1%", page.get(view="rules"), re.DOTALL)


def test_every_switch_runs_and_switching_back_restores_the_study(page, tmp_path):
    path = bids(tmp_path, ["rank(Acme) in 1..2"], '[members]\nAnn = ["weight(all) >= 0.1"]\n')
    path.write_text(f'{path.read_text()}[tree]\nall = ["Defects"]\n')
    page.change("tune", criterion="Defects", shape="3")
    page.change("options", errors="fit")
    before = keys(path)
    for model in ("electre", "choquet", "promethee", "additive"):
        assert not page.change("choose-model", model=model)
        assert 'id="fault"' not in page.get()
    assert not page.change("task", kind="sorting", classes="no < yes")
    assert 'id="fault"' not in page.get()
    assert not page.change("task", kind="ranking")
    after = keys(path)
    assert after.pop("unused") == {"rescale": True, "classes": ["no", "yes"]}
    assert after == before | {"model": "additive"}


@pytest.mark.parametrize("asked", [{}, {"asked": "yes"}])
def test_a_model_that_is_too_strict_is_blamed_and_not_the_answers(page, tmp_path, asked):
    bids(tmp_path)
    for name in ("Price (EUR)", "Defects"):
        page.change("tune", criterion=name, shape="linear")
    for text in ("Bolt > Acme", "Crane > Acme"):
        page.change("state", text=text, **asked)
    assert "It is the chosen model" in page.get("panel/order")
    page.change("loosen-model")
    assert 'class="warning"' not in page.get("panel/order")
    page.change("state", text="Acme > Bolt", **asked)
    assert "It is the chosen model" not in page.get("panel/order")


def workbook():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet, day = book.add_worksheet("Bids"), datetime.date(2026, 3, 1)
        percent, date = (book.add_format({"num_format": code}) for code in ("0.0%", "d/m/yyyy"))
        sheet.write(0, 0, "Bids received")
        sheet.write_row(2, 0, ["Supplier", "Price", "Defects", "Ready"])
        for row, (name, price, defects) in enumerate([("=A1", 1200, 0.009), ("B", 900, 0.014)], 3):
            sheet.write_string(row, 0, name)
            sheet.write(row, 1, price)
            sheet.write(row, 2, defects, percent)
            sheet.write(row, 3, day + datetime.timedelta(row), date)
    return buffer.getvalue()


def test_a_workbook_is_corrected_in_a_copy_that_undo_takes_away(page, tmp_path):
    page.upload("bids.xlsx", original := workbook())
    for column in ("Price", "Defects", "Ready"):
        page.change("criterion", column=column, use="min")
    assert "in percent" in page.change("cells", table="table", **{"cell:1:2": "2"})
    assert not page.change("cells", table="table", **{"cell:1:2": "2%"})
    cells = re.findall(r'name="cell:[^"]*" value="([^"]*)"', page.get(view="table"))
    assert cells == ["=A1", "1200", "0.9%", "2026-03-04", "B", "900", "2%", "2026-03-05"]
    assert re.search("Defects.*0.9%.*2%", page.get("panel/question"))
    assert (tmp_path / "bids.xlsx").read_bytes() == original
    assert not page.change("undo")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["bids.toml", "bids.xlsx"]
    assert not page.change("redo")
    assert 'value="2%"' in page.get(view="table")


def test_a_row_that_was_typed_in_is_an_entry_whatever_its_name(page, tmp_path):
    path = bids(tmp_path)
    page.change("add-row", table="table", **{"new:0": "Weights", "new:1": "60", "new:2": "40%"})
    page.change("remove-row", table="table", row=0)
    assert sf.load(path).names == ("Bolt", "Crane", "Delta", "Weights")
    assert (tmp_path / "bids.csv").read_text() == BIDS


@pytest.mark.parametrize("name", ["Acme Ltd", 'A > "B", in stock', "Defects"])
def test_statements_follow_a_new_name(page, tmp_path, name):
    more = '[members]\nAnn = [\n  "rank(acme) <= 3",  # Agreed.\n]\n'
    more += '[unused]\nstatements = ["Acme outranks Bolt"]'
    path = bids(tmp_path, ['"Acme" > Bolt', "Acme > Delta on Defects", "Crane > Delta"], more)
    page.change("state", text="Crane > Acme", asked="yes")
    assert not page.change("cells", table="table", **{"cell:0:0": name})
    study, new = keys(path), quoted(name)
    said = [f"{new} > Bolt", f"{new} > Delta on Defects", "Crane > Delta", f"Crane > {new}"]
    assert (study["statements"], study["asked"]) == (said, said[-1:])
    assert study["members"] == {"Ann": [f"rank({new}) <= 3"]}
    assert study["unused"] == {"statements": [f"{new} outranks Bolt"]}
    assert "# Agreed." in path.read_text()
    assert 'id="fault"' not in page.get()
    assert not page.change("cells", table="table", **{"cell:0:0": "Acme"})
    assert keys(path)["statements"][1] == "Acme > Delta on Defects"


def test_no_edit_leaves_a_statement_without_its_alternative(page, tmp_path):
    path = bids(tmp_path, ["Acme > Bolt"], '[unused]\nstatements = ["Delta outranks Crane"]')
    before = path.read_text()
    assert "appears twice" in page.change("cells", table="table", **{"cell:0:0": "Bolt"})
    assert "needs a name" in page.change("cells", table="table", **{"cell:0:0": ""})
    assert "'Acme > Bolt'" in page.change("remove-row", table="table", row=1)
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == (before, 2)
    assert not page.change("cells", table="table", **{"cell:0:0": "Bolt", "cell:1:0": "Acme"})
    assert keys(path)["statements"] == ["Bolt > Acme"]
    assert not page.change("remove-row", table="table", row=3)


def test_published_ranks_and_costs_of_errors_have_fields(page, tmp_path):
    path = bids(tmp_path)
    (tmp_path / "bids.csv").write_text("Name,Price (EUR),Defects,Rank\nA,1,2,2\nB,2,3,1\nC,3,1,3\n")
    assert 'name="published"' in page.get(view="rules")
    assert not page.change("published", published="Rank")
    assert sf.run(path, "ranks").to_dict()["published"] == {"A": 2, "B": 1, "C": 3}
    page.change("task", kind="sorting", classes="bad < good")
    page.change("options", errors="fit")
    assert 'id="fault"' not in page.get()
    assert "must cost more" in page.change("costs", **{"cost:0:1": "0"})
    assert not page.change("costs", **{"cost:0:1": "5"})
    assert not page.change("costs", **{"cost:1:0": "1,5"})
    assert keys(path)["costs"] == {"bad": {"good": 5}, "good": {"bad": 1.5}}
    assert 'name="cost:0:1" value="5"' in page.get(view="rules")
    for errors in ("", "fit"):
        page.change("options", errors=errors)
        assert ("costs" in keys(path)) == bool(errors)
        assert 'id="fault"' not in page.get()
    page.change("task", kind="sorting", classes="no < yes")
    assert "costs" not in keys(path)
    assert 'id="fault"' not in page.get()
    page.change("task", kind="ranking")
    assert keys(path)["published"] == "Rank"


def test_rows_are_joined_into_blocks(page, tmp_path):
    path = stock(tmp_path)
    assert not page.change("model", block="3")
    assert sf.run(path).scenarios == 100
    page.change("model", block="day")
    assert re.search('name="block"[^>]*>\\s*<span class="error"[^<]*needs a date', page.get())
    page.change("model", block="")
    assert "block" not in keys(path)
    page.change("model", block="3")
    page.change(
        "ask", question="capacity", capacity="total", cost="1", risk="20%", **{"use:north": "on"}
    )
    assert "block" not in keys(path)


def test_a_doubt_about_the_layout_is_settled_with_a_button(page, tmp_path):
    page.upload("bids.csv", "Supplier,Price,Weeks\nA,10,3\nB,20,1\nC,40,2\nTotal,70,6\n")
    choices = re.findall(r'name="choice" value="([^"]*)">([^<]*)', page.get(view="table"))
    assert [label for _, label in choices] == ["Set it aside", "Read it as data"]
    page.change("settle", table="table", choice=choices[0][0].replace("&#34;", '"'))
    assert keys(tmp_path / "bids.toml")["table"] == {"file": "bids.csv", "skip": [5]}
    assert 'id="fault"' not in page.get(view="table")


def test_a_row_that_may_be_an_entry_is_asked_about_before_there_is_a_study(page, tmp_path):
    page.upload("bids.csv", "id,a,b,c\nA1,1,4,2\nA2,5,3,3\nA3,2,2,5\nA4,4,4,1\nQqq,5,3,2\n")
    choices = re.findall(r'name="choice" value="([^"]*)">', page.get(view="table"))
    assert "criteria" not in keys(tmp_path / "bids.toml")
    page.change("settle", table="table", choice=choices[1].replace("&#34;", '"'))
    study = keys(tmp_path / "bids.toml")
    assert (study["table"]["keep"], list(study["criteria"])) == ([6], ["a", "b", "c"])


def test_accented_names_are_shown_as_read_until_the_language_is_right(page, tmp_path):
    page.upload("miasta.csv", "Miasto;Cena;Jakość\nŁódź;10;3\nGdańsk;20;7\n".encode("cp1250"))
    assert "Do these look right?" in page.get(view="table")
    page.change("reading", table="table", **{"read:encoding": "cp1250"})
    assert "Łódź" in page.get(view="table")
    assert keys(tmp_path / "miasta.toml")["criteria"] == {"Cena": "?", "Jakość": "?"}


def test_a_new_study_guesses_nothing(page, tmp_path):
    page.upload("bids.csv", "Name,Cost,Days (min),Certified,Risk (max)\nA,1,4,yes,2\nB,2,3,no,1\n")
    criteria = keys(tmp_path / "bids.toml")["criteria"]
    assert (criteria["Cost"], criteria["Certified"], criteria["Risk (max)"]) == ("?", "?", "max")
    assert "Yes is better" in page.get(view="table")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"question": "capacity", "capacity": "total", "cost": "2"}, "sum(load) <= capacity"),
        ({"question": "capacity", "capacity": "peak", "cost": "2"}, "load <= capacity"),
        ({"question": "mix", "mix": "gains", "most": "60%"}, "returns @ share >= assured_return"),
        ({"question": "mix", "mix": "costs"}, "costs @ share <= cost_limit"),
    ],
)
def test_each_question_gives_a_study_that_runs_and_reopens(page, tmp_path, answers, expected):
    path = stock(tmp_path)
    ticks = {"use:north": "on", "use:South side": "on"}
    assert not page.change("ask", risk="20", **answers, **ticks)
    assert keys(path)["uncertain"] == [expected]
    assert sf.run(path).risk.upper <= 0.2
    assert f'value="{answers["question"]}" checked' in page.get()


def test_named_constraints_keep_their_names_and_risks(page, tmp_path):
    path = stock(tmp_path)
    lines = "low: north <= stock\nlow: stock >= north / 2\nhigh: north <= 2 * stock"
    assert not page.change("model", uncertain=lines, risk="low: 20%; high: 15%")
    assert keys(path)["risk"] == {"low": 0.2, "high": 0.15}
    assert keys(path)["uncertain"]["high"] == "north <= 2 * stock"
    assert lines.replace("<", "&lt;").replace(">", "&gt;") in page.get()
    assert 'id="fault"' not in page.get()
    assert not page.change("model", uncertain="north <= stock", risk="20%")
    assert keys(path)["uncertain"] == ["north <= stock"]


def test_a_sweep_keeps_its_method_under_details(page, tmp_path):
    stock(tmp_path, "target = 0.3\npick = 0.021", "[sweep]\nrho = [0.001, 0.021, 0.055]")
    shown, _, details = page.get("panel/everything").partition("<details>")
    assert not re.search(r"(?i)\b(rho|beta|complexity)\b", shown)
    assert re.search(r"\(point 2\).*Why.*Solving with only", shown, re.DOTALL)
    assert re.search("rho.*Complexity.*0.021", details, re.DOTALL)


def test_the_picture_of_a_record_follows_the_decision_and_its_why(page, tmp_path):
    stock(tmp_path, "walk_forward = true")
    order = "Fitted on the past.*>Decision<.*>Why<.*>The record over time<.*<svg"
    for shown in (page.get("panel/everything"), page.get("download/html")):
        assert re.search(order, shown, re.DOTALL)
        assert "<svg" not in shown.partition(">Why<")[0]


def test_the_contenders_among_many_come_first(page, tmp_path):
    path = bids(tmp_path)
    rows = (
        f"Regional Health Authority of {n} District Office,{n},{n * 7 % 60}\n" for n in range(60)
    )
    (tmp_path / "bids.csv").write_text("Name,Price (EUR),Defects\n" + "".join(rows))
    some, everyone = (
        json.loads(found.replace("&quot;", '"'))
        for found in re.findall('data-nodes="([^"]*)"', page.get("panel/order"))
    )
    assert sf.run(path, "recommendation").to_dict()["recommendation"]["best"] in some
    assert len(some) < 20 < len(everyone)


def test_a_fitted_model_can_be_downloaded_and_applied(page, tmp_path):
    bids(tmp_path, ["Crane > Acme"])
    assert 'data-download="json"' in page.get()
    (tmp_path / "model.json").write_text(page.get("download/json"))
    assert set(sf.load_model(tmp_path / "model.json").weights) == {"Price (EUR)", "Defects"}
