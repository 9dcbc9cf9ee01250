"""How soon the page answers a statement, in a real browser, with 50 alternatives."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from surefoot.web.server import serving, warm_up

ALTERNATIVES, CRITERIA, STATEMENTS = 50, 5, 15
PANELS = {
    "order": "the recommendation and diagram",
    "question": "the next question",
    "volume": "the new volume",
}


def write_study(folder, rng):
    """Writes a study without statements, and returns some that one decision maker holds."""
    table = rng.random((ALTERNATIVES, CRITERIA)).round(3)
    columns = [f"g{column}" for column in range(CRITERIA)]
    lines = [["name", *columns], *([f"Bid {n}", *map(str, row)] for n, row in enumerate(table))]
    (folder / "bids.csv").write_text("\n".join(map(",".join, lines)))
    criteria = "".join(f'{column} = "max"\n' for column in columns)
    head = 'format = 1\nkind = "ranking"\ntable = "bids.csv"\n[criteria]\n'
    (folder / "bids.toml").write_text(head + criteria)
    values = table @ rng.dirichlet(np.ones(CRITERIA))
    pairs = (rng.choice(ALTERNATIVES, 2, replace=False) for _ in range(STATEMENTS))
    return ["Bid {} > Bid {}".format(*sorted(pair, key=lambda n: -values[n])) for pair in pairs]


def waits(page, statement):
    """Seconds from the Enter key until each panel is up to date."""
    page.get_by_label("A new statement").fill(statement)
    start = time.perf_counter()
    page.keyboard.press("Enter")
    page.wait_for_function(
        "text => document.querySelector('ol').innerText.includes(text)", arg=statement
    )
    for panel in PANELS:
        page.wait_for_function("id => document.getElementById(id).ariaBusy == 'false'", arg=panel)
        yield time.perf_counter() - start


def answer_waits(page, random):
    """Seconds from a click on an answer until the next question is there."""
    said = page.locator("#statements li span").count()
    button = page.locator(".answers .primary").nth(int(random.integers(2)))
    start = time.perf_counter()
    button.click()
    # These look at every frame. A wait for a selector comes to sleep half a second between looks.
    count = "document.querySelectorAll('#statements li span').length"
    page.wait_for_function(f"said => {count} > said", arg=said)
    page.wait_for_function("() => document.querySelector('#question[aria-busy=false] .answers')")
    return time.perf_counter() - start


def rows():
    if not (chromium := shutil.which("chromium")):
        print("The page's benchmark is skipped: it needs Chromium.", file=sys.stderr)
        return
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        statements = write_study(Path(folder), np.random.default_rng(5))
        with serving(Path(folder), "bids.toml") as address:
            warm_up()
            page = driver.chromium.launch(executable_path=chromium).new_page()
            page.goto(address)
            page.wait_for_selector("#question .answers")
            slowest = np.max([list(waits(page, each)) for each in statements], axis=0)
            write_study(Path(folder), random := np.random.default_rng(5))
            page.reload()
            page.wait_for_selector("#question .answers")
            answered = max(answer_waits(page, random) for _ in statements)
    work = f"Page, 50 alternatives: from an answer to the next question (slowest of {STATEMENTS})"
    yield Row(work, "one second", answered, 1, 1)
    for shown, wait in zip(PANELS.values(), slowest, strict=True):
        work = f"Page, 50 alternatives: from a statement to {shown} (slowest of {STATEMENTS})"
        yield Row(work, "one second", wait, 1, 1)
