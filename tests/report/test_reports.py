import re
import zipfile
from dataclasses import dataclass
from datetime import date

import cvxpy as cp
import numpy as np
import pytest
import tomlkit
from python_calamine import CalamineWorkbook

import surefoot as sf
from surefoot.cli import main
from surefoot.core.blocks import Bullets, Section, Table, Text, sampled_share
from surefoot.core.charts import Hasse
from surefoot.core.render import as_html
from surefoot.core.result import Result
from surefoot.report.outline import outline
from surefoot.study.scenario.questions import Answers, model_for
from tests.study.vans import FROZEN
from tests.web.acts import bids, days, stock

FORMULA, MARKUP, ESCAPE = "=1+1", "<script>x</script>", "\x1b[2J"


@dataclass(frozen=True, eq=False, repr=False)
class Awkward(Result):
    def to_dict(self):
        return {}

    def describe(self):
        table = Table([FORMULA, "Share"], [[FORMULA, sampled_share(1.0)], [MARKUP + ESCAPE, 2]])
        return [
            Section("Assumed", "assumptions", [Bullets([MARKUP]), table]),
            Section(MARKUP, "recommendation", [Text(FORMULA), Hasse(MARKUP, [[MARKUP]], [])]),
        ]


def test_the_terminal_shows_control_characters_as_text():
    assert "\x1b" not in repr(Awkward())
    assert r"\x1b[2J" in repr(Awkward())


def test_html_keeps_text_as_text(tmp_path):
    sf.write_report(Awkward(), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "&gt; 99.9%" in page


def test_a_workbook_keeps_text_as_text(tmp_path):
    sf.write_report(Awkward(), tmp_path / "r.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "r.xlsx")
    rows = book.get_sheet_by_name("1 Assumed", load_merged_cells=False).to_python()
    assert rows[:2] == [[FORMULA, "Share"], [FORMULA, 1]]
    with zipfile.ZipFile(tmp_path / "r.xlsx") as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist() if ".xml" in name)
        assert b"&gt; 99.9%" in parts.read("xl/styles.xml")


@pytest.mark.parametrize("kind", ["ranking", "scenario"])
def test_a_report_is_offline_and_in_reading_order(tmp_path, kind):
    result = sf.run(FROZEN / f"{kind}.toml")
    sf.write_report(result, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    roles = list(dict.fromkeys(re.findall(r'<section class="(\w+)"', page)))
    assert roles[:3] == ["recommendation", "certainty", "inputs"]
    assert roles[3:] == ["evidence", "assumptions", "reproduction"]
    assert "<svg" in page
    assert result.input_hash in page
    assert not re.search(r'(?:src|href)="(?!#|data:)', page)


@pytest.mark.parametrize("rows", [12, 40])
def test_only_a_long_table_scrolls_and_it_says_so(rows):
    markup = as_html([Section("Ranks", "certainty", [Table(["n"], [[n] for n in range(rows)])])])
    assert ('"table long"' in markup) == ("its 40 rows" in markup) == (rows == 40)


def first_sheet(result, path):
    sf.write_report(result, path)
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    return {row[0]: row[1] for row in sheet.to_python()}


def test_a_ranking_opens_with_its_choice_and_then_gives_the_bids_own_figures(tmp_path):
    path = bids(tmp_path, ["Acme > Bolt"], '[members]\nlegal = ["Crane > Acme"]\nstores = []')
    path.write_text(f'title = "Valves <2027>"\n{path.read_text()}')
    result = sf.run(path, only="recommendation")
    advice, today = result.to_dict()["group"]["recommendation"], date.today()
    sf.write_report(result, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text().partition("<body")[2]
    marks = ["Valves &lt;2027&gt;", f"{today:%B %Y}", f"<dd>{advice['best']}<", ">1,200<", ">0.9%<"]
    marks += ["Everyone:", "legal:", "Crane &gt; Acme", "stores: nothing", "The model", "hash"]
    assert re.search(".*".join(map(re.escape, marks)), page, re.DOTALL)
    cells = first_sheet(result, tmp_path / "r.xlsx")
    assert advice["best"] in (cells.get("Recommended"), cells.get("In the lead"))
    assert cells["Chance that it stays the choice"] == pytest.approx(advice["chance"])


def test_a_decision_is_on_the_first_sheet_in_numbers(tmp_path):
    result = sf.run(stock(tmp_path))
    cells = first_sheet(result, tmp_path / "r.xlsx")
    assert cells["stock"] == cells["Cost"] == pytest.approx(result.cost)
    assert 0 <= cells["Chance of failure, at most"] - result.risk.upper < 1e-3
    sf.write_report(result, tmp_path / "r.html", title="Winter stock")
    page = (tmp_path / "r.html").read_text()
    assert re.search("<h1>Winter stock.*is a failure.*north &lt;= stock", page, re.DOTALL)


def test_page_one_of_a_decision_says_why():
    a, b, need = cp.Variable(name="a"), cp.Variable(name="b"), cp.Parameter(name="need")
    spare = cp.Variable(name="spare")
    decision = sf.ScenarioProgram(
        cp.Minimize(2 * a + 5 * b + 7 * spare),
        uncertain=[need <= a + b],
        certain={"cheap": a <= 4, "dear": b <= 100, "kept": spare == 1},
    ).solve({need: [3, 9, 4]})
    page = outline(decision)
    assert page.lead[-1].blocks[0].items == [
        "The limit cheap binds: easing it improves the objective by 3 a unit.",
        "Adding to the right side of kept worsens the objective by 7 a unit.",
        "Solving with only 1 scenario gives the same decision: 1 (counting from 0).",
    ]
    assert not re.search("cheap|Solving with", as_html([*page.body, *page.method], lambda _: ""))


def test_page_one_names_the_worst_failures_and_counts_them_by_column(tmp_path):
    (tmp_path / "days.csv").write_text(days())
    model = model_for(Answers("cover", ["north", "South side"], [3, 1]))
    keys = {"kind": "scenario", "scenarios": "days.csv", "risk": 0.3, **model}
    (tmp_path / "study.toml").write_text(tomlkit.dumps(keys))
    result = sf.run(tmp_path / "study.toml")
    excess = np.loadtxt(days().splitlines()[1:], delimiter=",") - result.values["stock"]
    limit, worst, counts = outline(result).lead[-1].blocks[0].items
    assert "as cheap as the test allows" in limit
    assert worst.startswith(f"The worst failures: row {excess.max(axis=1).argmax() + 2},")
    for name, count in zip(("north", "South side"), (excess > 1e-6).sum(axis=0), strict=True):
        assert f"{name} in {count} scenario" in counts


def test_the_terminal_gives_the_decision_and_names_the_rest(tmp_path, capsys):
    path, printed = bids(tmp_path, ["Acme > Bolt"]), []
    for options in ([], ["--full"]):
        assert main(["run", str(path), *options]) == 0
        printed.append(" ".join(capsys.readouterr().out.split()))
    short, full = printed
    assert full.startswith(short.partition(" More ----")[0])
    assert "chance of being the best" in short
    assert "share of compatible models" in short.partition("Add --full")[2]
    assert ("random models" in short, "random models" in full) == (False, True)
