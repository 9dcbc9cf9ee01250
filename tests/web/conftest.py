import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from surefoot.web.server import serving
from tests.web.acts import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("the page's tests need Chromium on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    """A tab on `tmp_path`, which must raise no error and ask no other server for anything."""
    faults = []
    with serving(tmp_path) as address, browser.new_context(base_url=address) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        context.on("response", lambda reply: reply.status < 500 or faults.append(reply.text()))
        yield context.new_page()
    assert not faults
