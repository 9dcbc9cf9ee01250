"""Both flows, from a dropped file to a report, in a real browser."""

import re
import shutil
import threading
import time
import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from surefoot import CancelledError
from surefoot.core.work import progress
from surefoot.web import panels
from surefoot.web.server import serving
from tests.study.vans import FROZEN, vans

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the page's tests need Chromium on the PATH")
# The first sample may wait for its kernels to compile.
PATIENCE = 120_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, tmp_path):
    faults = []
    with serving(tmp_path) as address, browser.new_context(base_url=address) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        yield page
    assert not faults


def drop(page, kind, name, text):
    page.goto("start")
    make = """([name, text]) => {
        const dropped = new DataTransfer();
        dropped.items.add(new File([text], name));
        return dropped;
    }"""
    files = page.evaluate_handle(make, [name, text])
    page.dispatch_event(f"[data-kind={kind}]", "drop", {"dataTransfer": files})


def state(page, statement):
    page.get_by_label("A new statement").fill(statement)
    page.keyboard.press("Enter")


def download(page, what):
    page.get_by_text("Download").click()
    with page.expect_download() as arrival:
        page.get_by_role("button", name=what, exact=True).click()
    return arrival.value.path().read_text()


def fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 375


def test_from_a_table_to_a_report(page, tmp_path):
    def study():
        return tomllib.loads((tmp_path / "vans.toml").read_text())

    drop(page, "ranking", "vans.csv", (FROZEN / "vans.csv").read_text())
    expect(page.locator("#preview")).to_contain_text("semicolons, decimal comma, header in row 3")
    page.get_by_label("Words of Comfort").fill("low < medium < high")
    page.get_by_label("Comfort", exact=True).select_option("levels")
    page.get_by_role("link", name="Start deciding").click()
    expect(page.locator("#order svg")).to_be_visible()
    assert study()["criteria"]["Comfort"] == {"levels": ["low", "medium", "high"]}

    page.locator(".answers .primary").first.click()
    expect(page.locator("#statements li span")).to_have_text([re.compile(">")])
    assert study()["asked"] == study()["statements"]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#statements")).to_contain_text("Nothing yet")

    state(page, "Birch > Ceder")
    expect(page.locator("[data-clears] .error")).to_contain_text("Cedar")
    state(page, "Birch > Cedar")
    expect(page.locator("#volume svg")).to_contain_text("Birch > Cedar")
    for name in ("Birch", "Cedar"):
        page.locator("#order").get_by_role("button", name=name).click()
    expect(page.locator("#why")).to_contain_text("Birch > Cedar")
    page.keyboard.press("Escape")

    state(page, "Cedar > Birch")
    page.locator(".conflicts").get_by_label("Remove Birch > Cedar").click()
    expect(page.locator("#volume svg")).to_contain_text("Cedar > Birch")

    page.get_by_text("Add a member").click()
    page.get_by_label("The new member's name").fill("Finance")
    page.keyboard.press("Enter")
    page.locator("#member").select_option("Finance")
    page.wait_for_url(re.compile("member=Finance"))
    state(page, "Alder > Cedar")
    expect(page.locator("#volume svg")).to_contain_text("Alder > Cedar")
    assert (study()["statements"], study()["members"]) == (
        ["Cedar > Birch"],
        {"Finance": ["Alder > Cedar"]},
    )

    assert "<svg" in download(page, "Report")
    page.locator("[name=model]").select_option("promethee")
    assert tomllib.loads(download(page, "Study file"))["model"] == "promethee"
    assert fits_a_phone(page)


def test_from_scenarios_to_a_point_on_the_curve(page, tmp_path):
    demand = np.random.default_rng(0).gamma(5, 20, 300)
    drop(page, "scenario", "days.csv", "demand\n" + "\n".join(map(str, demand)))
    page.get_by_role("link", name="Write the model").click()
    page.locator("[name=variables]").fill("stock = { min = 0 }")
    page.locator("[name=data]").fill("")
    page.get_by_label("Objective").fill("stock")
    page.locator("[name=uncertain]").fill("demand <= stok")
    page.get_by_role("button", name="Solve").click()
    expect(page.locator("[data-place=uncertain] .error")).to_contain_text(
        re.compile("Line 1.*stock", re.S)
    )

    page.locator("[name=uncertain]").fill("demand <= stock")
    page.get_by_role("button", name="Solve").click()
    expect(page.locator("#everything")).to_contain_text(str(demand.max())[:5])

    page.locator("[name=sweep]").fill("rho = [0.021, 0.055, 0.3]")
    page.get_by_role("button", name="Sweep").click()
    page.get_by_role("button", name="Pick 0.055").click()
    expect(page.locator("[data-points] svg")).to_contain_text("chosen")
    study = tomllib.loads((tmp_path / "days.toml").read_text())
    assert (study["rho"], study["sweep"]) == (0.055, {"rho": [0.021, 0.055, 0.3]})
    assert "chosen" in download(page, "Report")
    assert fits_a_phone(page)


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
