"""In a real browser: no typing, comment or statement is lost, and no result is stale."""

import re

import pytest
from playwright.sync_api import expect

import surefoot as sf
from tests.web import acts
from tests.web.acts import bids, download, enter, keys, press, saved, settled, stock, visit


def test_two_word_orders_typed_in_a_row_are_both_kept(page, tmp_path):
    path = bids(tmp_path)
    visit(page, "table")
    page.evaluate("window.loaded = 'once'")
    held = []
    page.route("**/change/*", lambda route: held.append(route))
    acts.point(page, "Service", "levels")
    acts.point(page, "Support", "levels")
    expect(page.get_by_label("Words of Service")).to_have_value("")
    page.get_by_label("Words of Service").fill("poor < fair < good")
    second = page.get_by_label("Words of Support")
    second.press_sequentially("phone < on")
    # The saves arrive only now, in the middle of the typing.
    page.unroute("**/change/*")
    expect(page.locator("#unfinished")).to_have_text(re.compile("better for Support,"))
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(second).to_be_focused()
    page.keyboard.type(" site\n")
    saved(page)
    assert keys(path)["criteria"]["Service"] == {"levels": ["poor", "fair", "good"]}
    assert keys(path)["criteria"]["Support"] == {"levels": ["phone", "on site"]}
    assert page.evaluate("window.loaded") == "once"


def test_back_does_not_bring_old_text_back_and_comments_stay(page, tmp_path):
    path = stock(tmp_path)
    visit(page)
    page.get_by_label("Must hold in each").fill("north + 1 <= stock\nnorth <= 2 * stock")
    acts.tab(page, "Study file")
    assert "# From the contract." in path.read_text()
    assert '"north + 1 <= stock",  # Never run out.' in path.read_text()
    path.write_text(edited := path.read_text().replace("north + 1", "north + 5"))
    page.go_back()
    press(page, "Solve")
    settled(page)
    expect(page.get_by_label("Must hold in each")).to_have_value(re.compile(r"north \+ 5"))
    assert path.read_text() == edited


@pytest.mark.parametrize("pause", [pytest.param(0, marks=pytest.mark.long), 400])
def test_a_double_click_removes_one_statement(page, tmp_path, pause):
    path = bids(tmp_path, ["Acme > Bolt", "Acme > Delta", "Acme > Delta"])
    visit(page)
    settled(page)
    page.get_by_label("Remove Acme > Bolt").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(pause)
    settled(page)
    assert keys(path)["statements"] == ["Acme > Delta", "Acme > Delta"]
    expect(page.get_by_label("Remove Acme > Delta").first).to_be_focused()


def test_a_picked_point_keeps_its_decision_and_its_bound(page, tmp_path):
    def chosen():
        settled(page)
        return page.locator("#everything .recommendation").first.inner_text()

    def bound():
        settled(page)
        return page.locator(".figures dd").nth(1).inner_text()

    path = stock(tmp_path, "target = 0.3", "[sweep]\nrho = [0.011, 0.021, 0.055]")
    visit(page)
    first, found = chosen(), sf.run(path)
    value = found.points[found.chosen].value
    press(page, f"Pick {value}")
    expect(page.get_by_label("Price of violation")).to_have_value(f"{value:g}")
    assert chosen() == first

    enter(page, "Price of violation", "0.0777")
    expect(page.locator("#everything")).to_contain_text("0.0777")
    assert bound() in download(page, "Report").read_text()
    page.get_by_label("Values to sweep").fill('rho = "auto"')
    press(page, "Solve")
    settled(page)
    page.get_by_role("button", name="Pick").last.click()
    expect(page.get_by_label("Price of violation")).not_to_have_value("")
    page.get_by_label("Constants").fill("price = 150")
    press(page, "Solve")
    assert "chosen point" in chosen()

    enter(page, "Target risk", "40%")
    expect(page.get_by_label("Price of violation")).to_have_value("")
    assert 20 < float(bound()[:-1]) <= 40
    assert "pick" not in keys(path)

    page.get_by_role("button", name="Pick").first.click()
    expect(page.get_by_label("Price of violation")).not_to_have_value("")
    page.get_by_label("Values to sweep").fill("")
    press(page, "Solve")
    expect(page.locator("#notice")).to_contain_text("its bound held only for the sweep")
    assert not keys(path).keys() & {"pick", "rho", "sweep", "target"}


def test_a_changed_data_file_changes_the_page_as_it_does_the_report(page, tmp_path):
    stock(tmp_path)
    visit(page)
    settled(page)
    (tmp_path / "days.csv").write_text(acts.days() + "777,1\n")
    expect(page.locator("#everything")).to_contain_text("777")
    (tmp_path / "days.csv").write_text(acts.days() + "888,1\n")
    assert "888" in download(page, "Report").read_text()
    expect(page.locator("#everything")).to_contain_text("888")


def test_what_was_typed_survives_a_conflict_between_tabs(page, tmp_path):
    path = stock(tmp_path)
    other = page.context.new_page()
    for each in (other, page):
        visit(each)
    page.get_by_label("Objective").fill("2 * stock")
    enter(other, "Objective", "3 * stock")
    saved(other)
    other.close()
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("changed elsewhere")
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(page.get_by_label("Objective")).to_have_value("2 * stock")
    assert keys(path)["minimize"] == "3 * stock"
    press(page, "Save what I typed")
    saved(page)
    assert keys(path)["minimize"] == "2 * stock"
    for way, expected in (("Undo", "3 * stock"), ("Redo", "2 * stock")):
        press(page, way)
        expect(page.get_by_label("Objective")).to_have_value(expected)
        assert keys(path)["minimize"] == expected


def test_a_cell_is_not_saved_into_the_row_that_took_its_place(page, tmp_path):
    path = bids(tmp_path)
    visit(page, "table")
    page.get_by_label("Support of Bolt").fill("none")
    lines = acts.BIDS.splitlines(keepends=True)
    (tmp_path / "bids.csv").write_text("".join([lines[0], *lines[2:]]))
    expect(page.locator("#notice")).to_contain_text("changed elsewhere")
    page.keyboard.press("Enter")
    press(page, "Discard it")
    saved(page)
    expect(page.get_by_label("Support of Crane")).to_have_value("on site")
    assert keys(path)["table"] == "bids.csv"
