"""Whole journeys in a real browser, from a dropped file to a report. axe checks each screen."""

import re
import threading
import time

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from surefoot import CancelledError
from surefoot.core.work import progress
from surefoot.web import panels
from tests.study.vans import vans
from tests.web import acts
from tests.web.acts import download, drop, enter, keys, point, press, settled, state, tab

PHONE = {"width": 375, "height": 700}


def accessible(page):
    """No serious finding by axe, and no sideways scrolling on a phone."""
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
    wide = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(wide)


def begin(page, kind, name, text):
    page.goto("start")
    drop(page, f"[data-kind={kind}]", name, text)
    page.wait_for_url(re.compile("view=table"))


def test_a_ranking(page, tmp_path):
    path = tmp_path / "bids.toml"
    begin(page, "ranking", "bids.csv", acts.BIDS.replace("2%", ""))
    expect(page.locator("#unfinished")).to_contain_text("Price (EUR), Defects, Service and Support")
    for column, way in (("Price (EUR)", "min"), ("Defects", "min"), ("Support", "")):
        point(page, column, way)
    accessible(page)
    for word in ("poor", "fair", "good"):
        press(page, word)
    expect(page.locator("#fault")).to_contain_text("Delta")
    enter(page, "Defects of Delta", "2%")
    expect(page.locator("#notice")).to_contain_text("bids.csv is unchanged")
    page.get_by_text("Add a row").click()
    for column, text in enumerate(["Late", "900", "0.1%", "good"]):
        page.locator(f"[name='new:{column}']").fill(text)
    press(page, "Add the row")
    expect(page.get_by_label("Defects of Late")).to_have_value("0.1%")
    assert (tmp_path / "bids.csv").read_text() == acts.BIDS.replace("2%", "")
    assert keys(path)["criteria"]["Service"] == {"levels": ["poor", "fair", "good"]}

    page.get_by_role("link", name="Start deciding").click()
    expect(page.locator("#order")).to_contain_text("Choose Late")
    tab(page, "Table")
    drop(page, "[data-table]", "bids.csv", acts.BIDS.replace("1100", "1150"))
    expect(page.locator("#changes")).to_contain_text(
        re.compile("1 row gone: Late.*Bolt.*1100.*1150.*before.*Recommended: Late.*now", re.DOTALL)
    )

    tab(page, "Decide")
    page.locator(".answers .primary").first.click()
    expect(page.locator("#statements li span")).to_have_text([re.compile(">")])
    assert keys(path)["asked"] == keys(path)["statements"]
    press(page, "Undo")
    expect(page.locator("#statements")).to_contain_text("Nothing yet")
    enter(page, "A new statement", "Bolt > Crain")
    expect(page.locator("#say .error")).to_contain_text("Crane")
    state(page, "Bolt > Crane")
    settled(page)
    accessible(page)
    for name in ("Bolt", "Crane"):
        page.locator("#order").get_by_role("button", name=name).click()
    expect(page.locator("#why")).to_contain_text("Bolt > Crane")
    page.keyboard.press("Escape")
    page.get_by_text("Download").click()
    page.keyboard.press("Escape")
    expect(page.locator("#why, .menu .card")).to_have_count(2)
    expect(page.locator("#why:visible, .menu .card:visible")).to_have_count(0)

    state(page, "Crane > Bolt")
    page.locator(".conflicts").get_by_label("Remove Bolt > Crane").click()
    expect(page.locator("#volume svg")).to_contain_text("Crane > Bolt")
    report = download(page, "Report").read_text()
    assert re.search("<h1>Bids: which to choose.*1,150.*Crane &gt; Bolt", report, re.DOTALL)
    page.goto("start")
    accessible(page)
    page.set_content(report)
    accessible(page)


def test_a_sorting(page, tmp_path):
    text = "Firm,Sales,Debt,Grade\nA,10,9,weak\nB,50,5,sound\nC,90,1,strong\nD,60,4,\n"
    begin(page, "ranking", "firms.csv", text)
    point(page, "Sales", "max")
    point(page, "Debt", "min")
    page.get_by_label("Task").select_option("sorting")
    page.get_by_label("Column of known classes").select_option("Grade")
    expect(page.get_by_label("Classes, worst first")).to_have_value("")
    enter(page, "Classes, worst first", "weak < sound")
    expect(page.locator("#task .error")).to_have_text("Still to place: strong.")
    enter(page, "Classes, worst first", "weak < sound < strong")
    tab(page, "New ones to classify")
    for label, cell in (("Firm", "Newco"), ("Sales", "90"), ("Debt", "1")):
        page.get_by_label(label, exact=True).fill(cell)
    press(page, "Add the row")
    expect(page.get_by_label("Sales of Newco")).to_be_visible()
    tab(page, "Decide")
    expect(page.locator("#order")).to_contain_text(re.compile(r"Newco\s*strong"))

    tab(page, "Rules")
    page.locator("[name=model]").select_option("electre")
    enter(page, "Veto from on Sales", "60 to 70")
    page.get_by_role("link", name="Set the limits").click()
    for cell, text in (("Sales of sound", 40), ("Debt of sound", 6), ("Sales of strong", 80)):
        page.get_by_label(cell).fill(str(text))
    enter(page, "Debt of strong", "2")
    tab(page, "Decide")
    expect(page.locator("#order")).to_contain_text(re.compile(r"Newco\s*strong"))
    assert keys(tmp_path / "firms.toml")["criteria"]["Sales"]["veto"] == [60, 70]
    page.locator("[name=model]").select_option("additive")
    expect(page.locator("#notice")).to_contain_text("profiles and veto of Sales")
    settled(page)
    expect(page.locator("#order")).to_contain_text(re.compile(r"Newco\s*strong"))


def test_a_committee(page, tmp_path):
    path = acts.bids(tmp_path)
    acts.visit(page)
    page.get_by_text("Add a member").click()
    for member, statement in (("Finance", "Bolt > Crane"), ("Quality", "Crane > Bolt")):
        enter(page, "The new member's name", member)
        expect(page.get_by_label("Speaking as")).to_have_value(member)
        state(page, statement)
    assert keys(path)["statements"] == []
    assert keys(path)["members"] == {"Finance": ["Bolt > Crane"], "Quality": ["Crane > Bolt"]}
    report = download(page, "Report").read_text()
    assert "The view of Quality alone" in report
    assert "Finance" not in report
    page.get_by_label("Speaking as").select_option("")
    expect(page.locator("#order")).to_contain_text("best compromise")
    tab(page, "Rules")
    accessible(page)


def test_a_scenario_study(page, tmp_path):
    begin(page, "scenario", "days.csv", acts.days(1000))
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Ask your question").click()
    page.get_by_label("Cover demand").check()
    press(page, "Tick all")
    page.get_by_label("Cost of a unit of north").fill("3")
    press(page, "Solve")
    expect(page.locator(".column", has_text="South side").locator(".error")).to_be_in_viewport()
    page.get_by_label("Cost of a unit of South side").fill("1,5")
    enter(page, "It may fail", "0.1%")
    expect(page.locator("#ask .error")).to_contain_text("and there are 1,000")
    page.get_by_label("It may fail").fill("at most 10%")
    press(page, "Solve")
    expect(page.locator(".figures")).to_be_in_viewport()
    shown = page.locator("#everything").inner_text()
    assert not re.search("rho|beta|complexity", shown)
    amounts = [float(re.search(rf"{name}\S*\s+([\d.]+)", shown)[1]) for name in ("north", "side")]
    later = np.loadtxt(acts.days(2000, seed=1).splitlines()[1:], delimiter=",")
    rate = (later > amounts).any(axis=1).mean()
    assert 0.01 < rate < 0.1
    accessible(page)

    tab(page, "Scenarios")
    tab(page, "Later rows to check on")
    drop(page, "[data-table]", "later.csv", acts.days(2000, seed=1))
    expect(page.locator("#notice")).to_contain_text("later.csv")
    tab(page, "Question")
    expect(page.locator(".figures")).to_contain_text(f"2,000 later rows{100 * rate:g}%")
    assert "any one of them is more than its stock" in download(page, "Report").read_text()

    tab(page, "Model")
    page.get_by_label("Constants").fill("unit_cost = [3, 1.5, 2]")
    press(page, "Solve")
    error = page.locator("[data-place=objective] .error")
    expect(error).to_contain_text("the sizes do not match: a vector of 3 and a vector of 2")
    expect(error).to_be_in_viewport(ratio=0.9)
    accessible(page)


def test_long_work_is_shown_and_cancelled_and_outside_edits_appear(page, tmp_path, monkeypatch):
    stopped = threading.Event()

    def endless(*_, **__):
        try:
            with progress("Counting sheep") as advance:
                while True:
                    time.sleep(0.02)
                    advance(1)
        except CancelledError:
            stopped.set()
            raise

    monkeypatch.setattr(panels, "run_study", endless)
    vans(tmp_path)
    page.goto("study?name=study.toml")
    expect(page.locator("#progress")).to_contain_text("Counting sheep")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#order")).to_contain_text("Cancelled")
    assert stopped.wait(30)
    monkeypatch.undo()
    vans(tmp_path, old="Birch > Cedar", new="Alder > Cedar")
    expect(page.locator("#statements")).to_contain_text("Alder > Cedar")
