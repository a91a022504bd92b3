"""The page, in a real browser."""

import base64
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from lmeval_mvlm.report.page import selection, thumbnails
from tests.report.making import (
    HOSTILE,
    choice_rows,
    edit_results,
    picture,
    run_on,
    saved_run,
    without,
)
from tests.support import mvlm

OFFLINE = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)
ROWS = choice_rows(30, category=lambda row: HOSTILE if row else "plain", hint=lambda row: "<b>hint</b>")
TABLES = {"ai2d_en": ROWS, "ai2d_de": ROWS, "ai2d_fr": ROWS}


def first_model(doc):
    return {("de", 1): False, ("de", 2): HOSTILE, ("fr", 3): False, ("en", 4): False, ("de", 4): False}.get(
        (doc["language"], doc["position"]), True
    )


def page_of(file, *arguments):
    code, _, err = mvlm("report", *arguments, "--out", file)
    assert code == 0, err
    return file


def embedded(file):
    return json.loads(re.search('id="data">(.*?)</script>', file.read_text())[1])


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("first"), TABLES, first_model, name=HOSTILE)


@pytest.fixture(scope="module")
def two_models(first, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    second = run_on(folder, TABLES, lambda doc: doc["position"] != 9 and first_model(doc), name="second")
    return page_of(folder / "page.html", first, second)


@pytest.fixture
def page(browser, two_models):
    page = browser.new_page(offline=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )
    page.goto(two_models.as_uri())
    yield page
    page.close()
    assert faults == []


def listed(page):
    return [int(text.split()[1]) for text in page.locator(".card figcaption b").all_inner_texts()]


def test_the_filters_pick_out_their_items(page):
    for flag, language, expected in [
        ("lost", "", [1, 2, 3]),
        ("lost", "fr", [3]),
        ("unread", "", [2]),
        ("unread", "fr", []),
        ("changed", "", [9]),
    ]:
        page.select_option("[name=flag]", flag)
        page.select_option("[name=language]", language)
        assert listed(page) == expected


def test_paging_and_search(page):
    page.get_by_role("button", name="Next").first.click()
    assert (listed(page), page.inner_text("#count")) == (list(range(10, 20)), "11–20 of 30 items")
    page.fill("[name=search]", "NUMBER 27")
    assert listed(page) == [27]


def test_an_item_has_its_picture_and_each_language_side_by_side(page):
    card = page.locator(".card").nth(1)
    assert card.locator("h4").all_inner_texts() == ["EN", "DE", "FR"]
    assert len({heading.bounding_box()["y"] for heading in card.locator("h4").all()}) == 1
    gold, other = "AB" if ROWS[1]["answer"] == "A" else "BA"
    right, wrong = f"Read as {gold}: right", f"Read as {other}: wrong"
    assert card.locator(".answer > b").all_inner_texts() == [right, right, wrong, wrong, right, right]
    assert card.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 24
    assert page.locator(".panels img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0


def test_text_from_a_run_stays_text(page):
    assert page.locator(".card").nth(2).locator(".unread .reply").first.text_content() == HOSTILE
    assert page.locator(".hint").first.text_content() == "<b>hint</b>"
    assert HOSTILE in page.text_content("h1")
    assert HOSTILE in page.text_content("#parts tbody")
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("width", [360, 1400])
def test_the_page_is_no_wider_than_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_page_has_the_change_between_two_models_and_offers_its_plot(page):
    assert "Too little data" in page.inner_text("#change")
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert Path(download.value.path()).read_bytes().startswith(b"%PDF")


def test_the_page_states_its_source_and_no_secret(pope, tmp_path):
    arguments = "pretrained=org/m,revision=v7,api_key=hush,base_url=http://me:hush@127.0.0.1/v1"
    engine = {"dtype": "bfloat16", "base_url": "http://me:hush@127.0.0.1/v1"}
    edit_results(
        pope, lambda content: content["config"].update(model_args=arguments, mvlm={"engine": engine})
    )
    text = page_of(tmp_path / "page.html", pope).read_text()
    for fact in ("revision=v7", "dtype=bfloat16", "max_gen_toks=1024", "<td>native</td>", "<td>sample</td>"):
        assert fact in text
    assert "hush" not in text


def test_a_page_that_lists_only_some_items_says_so_and_keeps_the_telling_ones(first, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ITEMS", 3)
    file = page_of(tmp_path / "page.html", first)
    assert "lists only 3 of the 30 items" in file.read_text()
    assert [item["id"] for item in embedded(file)["items"]] == ["1", "2", "3"]


def test_long_replies_and_noisy_pictures_keep_to_their_budgets(tmp_path, monkeypatch):
    def noise(_):
        file = io.BytesIO()
        Image.effect_noise((300, 300), 100).save(file, "JPEG")
        return base64.b64encode(file.getvalue()).decode()

    monkeypatch.setattr(selection, "MAX_TEXT_BYTES", 100_000)
    monkeypatch.setattr(thumbnails, "MAX_PICTURE_BYTES", 30_000)
    run = run_on(tmp_path, {"ai2d_en": choice_rows(12, image=noise)}, lambda _: "<ü" * 5000 + " Answer: A")
    file = page_of(tmp_path / "page.html", run)
    found = embedded(file)
    assert len(found["pictures"]) == len(found["items"]) > 0
    assert found["items"][0]["answers"][0]["reply"].endswith("Answer: A")
    assert file.stat().st_size < 100_000 + 30_000 * 4 / 3 + 25_000


def test_the_runs_own_reading_stands_when_the_reader_has_changed(first, tmp_path):
    run = shutil.copytree(first, tmp_path / "run")
    [log] = run.glob("*/samples_ai2d_en*")
    log.write_text(re.sub(r'"resps": \[\["."\]\]', '"resps": [["Hm."]]', log.read_text()))
    answer = embedded(page_of(tmp_path / "page.html", run))["items"][0]["answers"][0]
    assert (answer["reply"], answer["right"], answer.get("rule")) == ("Hm.", True, None)


def test_saved_replies_are_listed_without_pictures(tmp_path):
    run = saved_run(tmp_path, "ai2d_en", without(choice_rows(prediction=lambda _: "A"), "image"))
    file = page_of(tmp_path / "page.html", run)
    assert (len(embedded(file)["items"]), embedded(file)["pictures"]) == (60, {})
    assert "no pictures unless" in file.read_text()


def test_a_new_process_finds_the_pictures_or_says_why_not(tmp_path, monkeypatch):
    """This process has every picture in memory already."""
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    sizes = {"ai2d_en": 0, "scienceqa_en": 100, "mmbench_en": 200}
    tables = {task: choice_rows(4, image=lambda row, at=at: picture(at + row)) for task, at in sizes.items()}
    run = run_on(tmp_path, tables)
    (tmp_path / "data/scienceqa_en.tsv").unlink()

    def from_the_hub(content):
        metadata = content["configs"]["mmbench_en"]["metadata"]
        metadata["data"], metadata["source"]["kind"] = None, "hub"

    edit_results(run, from_the_hub)
    file = tmp_path / "page.html"
    subprocess.run([Path(sys.executable).with_name("mvlm"), "report", run, "--out", file], check=True)
    found = embedded(file)
    assert {item["benchmark"] for item in found["items"] if item["picture"] in found["pictures"]} == {"AI2D"}
    assert re.search("Pictures of scienceqa_en are missing.*--data", file.read_text())
    assert re.search("Pictures of mmbench_en are missing.*--download", file.read_text())
