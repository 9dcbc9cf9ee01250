"""What a user does on the page, and small studies to do it with."""

import tomllib

import numpy as np
from playwright.sync_api import expect

# The first sample may wait for its kernels to compile.
PATIENCE = 120_000
BIDS = """Supplier,Price (EUR),Defects,Service,Support
Acme,1200,0.9%,good,phone
Bolt,1100,1.4%,poor,on site
Crane,1500,0.4%,fair,on site
Delta,1250,2%,good,phone
"""
RANKING = """kind = "ranking"
table = "bids.csv"
statements = {statements}

[criteria]
"Price (EUR)" = "min"
Defects = "min"
"""
STOCK = """kind = "scenario"
scenarios = "days.csv"
minimize = "price * stock"
uncertain = [
  # From the contract.
  "north <= stock",  # Never run out.
]
{more}
[variables]
stock = {{ min = 0 }}

[constants]
price = 1
"""


def days(count=300, seed=0):
    rows = np.random.default_rng(seed).gamma(5, [20, 10], (count, 2)).round(2)
    return "north,South side\n" + "".join(f"{north},{south}\n" for north, south in rows)


def bids(folder, statements=(), more=""):
    (folder / "bids.csv").write_text(BIDS)
    (folder / "study.toml").write_text(RANKING.format(statements=list(statements)) + more)
    return folder / "study.toml"


def stock(folder, more="", tables=""):
    (folder / "days.csv").write_text(days())
    (folder / "study.toml").write_text(STOCK.format(more=more) + tables)
    return folder / "study.toml"


def keys(path):
    return tomllib.loads(path.read_text())


def visit(page, view=""):
    page.goto(f"study?name=study.toml&view={view}")


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def settled(page):
    saved(page)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    expect(page.locator("[aria-current]", has_text=name)).to_be_visible()
    expect(page.locator("main")).to_be_visible()


def drop(page, zone, name, text):
    make = """([name, text]) => {
        const dropped = new DataTransfer();
        dropped.items.add(new File([text], name));
        return dropped;
    }"""
    files = page.evaluate_handle(make, [name, text])
    page.dispatch_event(zone, "drop", {"dataTransfer": files})


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def state(page, statement):
    enter(page, "A new statement", statement)
    expect(page.locator("#statements")).to_contain_text(statement)
    saved(page)


def point(page, column, way):
    page.get_by_role("combobox", name=column, exact=True).select_option(way)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, what):
    page.get_by_text("Download").click()
    with page.expect_download() as arrival:
        press(page, what)
    return arrival.value.path()
