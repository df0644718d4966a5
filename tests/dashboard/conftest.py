import os

import pytest
from dashboard import staged
from playwright.sync_api import expect

from autoimprove.dashboard.server import serve_in_background

PATIENCE = 90_000  # milliseconds, for a loaded machine


@pytest.fixture(scope="module")
def browser():
    if not staged.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with staged.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, and on anything that the page's own policy had to block."""
    opened, faults = browser.new_page(), []
    opened.set_default_timeout(PATIENCE)
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield opened
    opened.close()
    assert not faults


@pytest.fixture
def url(project):
    return serve_in_background(project.root, 0)
