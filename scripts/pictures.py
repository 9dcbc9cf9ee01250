"""Make the README's pictures, in docs/images. The screenshot needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import surefoot as sf
from surefoot.study.files.examples import copy_example
from surefoot.web.server import serving

IMAGES = Path(__file__).parents[1] / "docs/images"


def cost_risk(folder):
    sweep = sf.run(copy_example("portfolio", folder))
    sweep.plot("risk").savefig(IMAGES / "cost-risk.png", dpi=130)


def page(folder):
    copy_example("cars", folder / "cars")
    with serving(folder, "cars/study.toml") as address, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 1020})
        tab.goto(address)
        tab.wait_for_selector("#volume svg", timeout=120_000)
        tab.screenshot(path=IMAGES / "page.png", animations="disabled")


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    for draw in (cost_risk, page):
        with tempfile.TemporaryDirectory() as scratch:
            draw(Path(scratch))
