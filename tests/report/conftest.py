import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report.browsing import settled
from tests.report.making import erring
from tests.support import evaluate

PATIENCE = 120_000  # milliseconds: only a failing test waits so long, however busy the machine is
OFFLINE = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """A run of all 25 tasks on the sample, and lm-eval's results. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("suite")
    return folder, evaluate(erring(0), "mvlm", output=folder, name="org/model")["results"]


@pytest.fixture(scope="session")
def pope_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pope")
    evaluate(erring(1), "pope", output=folder, name="org/model")
    return folder


@pytest.fixture
def pope(pope_original, tmp_path):
    """A run of POPE's sample in five languages, for a test to change."""
    return shutil.copytree(pope_original, tmp_path / "pope")


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())


@pytest.fixture
def visit(browser):
    """Open a page from its file. It must raise no error and ask for nothing."""
    pages, faults = [], []

    def opened(file, address="", width=1400):
        pages.append(page := browser.new_page(offline=True, viewport={"width": width, "height": 800}))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda it: it.url.startswith(("file:", "data:")) or faults.append(it.url))
        page.goto(file.as_uri() + address)
        return settled(page)

    yield opened
    for page in pages:
        page.close()
    assert faults == []
