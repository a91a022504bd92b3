"""The page in Firefox. Playwright cannot drive a stock Firefox, so these speak its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.report.browsing import page_of
from tests.report.making import CODES, HOSTILE, choice_rows, run_on

PATIENCE = 120  # seconds: only a failing test waits so long
ENTER, ESCAPE = "\ue007", "\ue00c"
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "focusmanager.testmode": True}
ROWS = choice_rows(
    30, hint=lambda row: "Bir bıçak var." if row == 17 else "", category=lambda row: "ab"[row % 2]
)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()  # its greeting
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None
        return result.get("value") if result else None

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[], sandbox=None)

    def each(self, selector, expression="node.innerText"):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {expression})"
        )

    def element(self, selector):
        [reference] = self.send("FindElement", using="css selector", value=selector).values()
        return reference

    def click(self, selector):
        self.send("ElementClick", id=self.element(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.element(selector), text=text)

    def shows(self, rows):
        return until(lambda: self.each(".card h3") == [f"AI2D {row}" for row in rows])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("neither firefox-esr nor firefox is on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    announced = profile / "MarionetteActivePort"
    with subprocess.Popen(
        [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    ) as process:
        try:
            port = until(lambda: announced.exists() and announced.read_text())
            connection = socket.create_connection(("127.0.0.1", int(port)), PATIENCE)
            with connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    def right(doc):
        return {("de", 1): False, ("de", 2): HOSTILE}.get((doc["language"], doc["position"]), True)

    folder = tmp_path_factory.mktemp("run")
    return page_of(folder / "page.html", run_on(folder, {f"ai2d_{code}": ROWS for code in CODES}, right))


@pytest.fixture
def page(firefox, file):
    firefox.send("SetWindowRect", width=1400, height=900)
    firefox.send("Navigate", url="about:blank")
    firefox.send("Navigate", url=file.as_uri())
    assert firefox.shows(range(10))
    return firefox


def test_the_filters_survive_back_forward_and_reload(page):
    page.click("[name=show] [value=lost]")
    assert page.shows([1, 2])
    page.type("[name=search]", "onerror")
    assert page.shows([2])
    for command, rows, search in (
        ("Back", [1, 2], ""),
        ("Forward", [2], "onerror"),
        ("Refresh", [2], "onerror"),
    ):
        page.send(command)
        assert page.shows(rows)
        assert page.each("[name=show], [name=search]", "node.value") == ["lost", search]


def test_search_marks_what_it_finds_in_any_case(page):
    page.type("[name=search]", "BIÇAK")
    assert page.shows([17])
    assert set(page.each("mark")) == {"bıçak"}


def test_text_from_a_run_stays_text(page):
    assert page.each(".unread .reply", "node.textContent") == [HOSTILE]
    assert page.each("img[src=x]") == []


def test_next_brings_the_focus_up_with_the_view(page):
    page.type("#cards + .pager [data-step='1']", ENTER)
    assert page.shows(range(10, 20))
    assert page.each("[data-step='1']", "node === document.activeElement") == [True, False]
    assert 0 < page.evaluate("document.activeElement.getBoundingClientRect().y / innerHeight") < 1


def test_a_picture_is_enlarged_and_closed_by_keys(page):
    page.type(".card figure button", ENTER)
    assert until(lambda: page.each("#enlarged[open] img", "node.naturalWidth") == [24])
    page.type("#enlarged button", ESCAPE)
    assert until(lambda: not page.each("#enlarged[open]"))


def test_languages_stand_side_by_side_and_a_narrow_window_hints_at_what_is_out_of_sight(page):
    assert len(set(page.each(".card:first-child h4", "node.getBoundingClientRect().y"))) == 1
    page.click("#parts summary")
    assert not any(page.each("#parts .sideways", "node.checkVisibility()"))
    page.send("SetWindowRect", width=500, height=900)  # Firefox's narrowest
    assert until(lambda: page.each("#parts .sideways", "node.checkVisibility()")[0])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
