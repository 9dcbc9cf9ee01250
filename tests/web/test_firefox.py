"""The main journey in Firefox, which restores forms and pages on Back in ways of its own."""

import shutil

import pytest

from surefoot.web.server import serving
from tests.web import acts, firefox
from tests.web.firefox import DOWN, ENTER

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")


@pytest.mark.skipif(not FIREFOX, reason="this journey needs Firefox on the PATH")
def test_from_a_table_to_a_recommendation_and_back(tmp_path, tmp_path_factory):
    table, path = tmp_path_factory.mktemp("own") / "bids.csv", tmp_path / "bids.toml"
    table.write_text(acts.BIDS)
    profile = tmp_path_factory.mktemp("profile")
    with serving(tmp_path) as address, firefox.opened(FIREFOX, profile) as tab:
        tab.goto(address)
        tab.choose_file("[data-kind=ranking] input", table)
        tab.shows("#unfinished", "Defects")
        tab.type("[aria-label='Price (EUR)']", DOWN * 2)
        tab.type("[aria-label=Defects]", DOWN * 2)
        tab.type("[aria-label^='Words of Service']", f"poor < fair < good{ENTER}")
        tab.type("[aria-label^='Words of Support']", f"phone < on site{ENTER}")
        tab.until("!document.querySelector('#unfinished')")
        tab.click("#onward")
        tab.shows("#order", "chance of being the best")
        tab.type("#say [name=text]", f"Crane > Acme{ENTER}")
        tab.shows("#volume", "Crane > Acme")

        edited = path.read_text().replace('"phone", "on site"', '"on site", "phone"')
        path.write_text(edited)
        tab.back()
        tab.shows("[aria-label^='Words of Support']", "on site < phone", "value")
        tab.type("[aria-label='Defects of Bolt']", f"1.5%{ENTER}")
        tab.shows("#notice", "bids.csv is unchanged")
    study = acts.keys(path)
    assert study["criteria"]["Support"] == {"levels": ["on site", "phone"]}
    assert study["statements"] == ["Crane > Acme"]
    assert "Bolt,1100,1.5%" in (tmp_path / study["table"]["file"]).read_text("utf-8")
