"""The page, in a real browser."""

import base64
import io
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from lmeval_mvlm.report.browser import RULE_MEANINGS
from tests.report.browsing import embedded, listed, page_of, side_by_side
from tests.report.making import (
    HOSTILE,
    choice_rows,
    edit_results,
    picture,
    run_on,
    saved_run,
    without,
)

ROWS = choice_rows(
    30,
    question=lambda row: f"Find number {row}.",
    category=lambda row: HOSTILE if row else "plain",
    hint=lambda row: {17: "Das Feld ist grün.", 18: "bıçak"}.get(row, "<b>hint</b>"),
)
TRANSLATED = [
    row | {"question": f"Finde Nummer {row['index']}.", "A": "Katze", "B": "Hund", "hint": "Hinweis"}
    for row in ROWS
]
MERGED = [row | {"B": row["A"]} if row["index"] == 21 else row for row in TRANSLATED]
TABLES = {"ai2d_en": ROWS, "ai2d_de": TRANSLATED, "ai2d_fr": MERGED}


def first_model(doc):
    return {("de", 1): False, ("de", 2): HOSTILE, ("fr", 3): False, ("en", 4): False, ("de", 4): False}.get(
        (doc["language"], doc["position"]), True
    )


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("first"), TABLES, first_model, name=HOSTILE)


@pytest.fixture(scope="module")
def two_models(first, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    second = run_on(folder, TABLES, lambda doc: doc["position"] != 9 and first_model(doc), name="second")
    return page_of(folder / "page.html", first, second)


@pytest.fixture
def page(visit, two_models):
    return visit(two_models)


def filters(page):
    return {name: value for name, value in page.evaluate("[...new FormData(filters)]") if value}


def test_the_filters_pick_out_their_items_and_count_them(page):
    for flag, language, expected in [
        ("lost", "", [1, 2, 3]),
        ("lost", "fr", [3]),
        ("unread", "", [2]),
        ("unread", "fr", []),
        ("faulty", "", [21]),
        ("changed", "", [9]),
    ]:
        page.select_option("[name=show]", flag)
        page.select_option("[name=language]", language)
        assert listed(page) == expected
        assert page.inner_text("[name=show] :checked").endswith(f"({len(expected)})")


def test_search_finds_words_in_any_order_wherever_a_card_shows_them(page):
    for words, expected in [
        ("27 NUMBER", [27]),
        ("ai2d 28", [28]),
        ("grun", [17]),
        ("GRÜN feld", [17]),
        ("plain", [0]),
        ("just the answer", []),
        ("BIÇAK", [18]),
        ("grün 27", []),
    ]:
        page.fill("[name=search]", words)
        assert listed(page) == expected, words


def test_back_forward_and_reload_keep_the_filters_and_the_list_together(page):
    def seen():
        return listed(page), filters(page), page.inner_text("#count")

    steps = [seen()]
    for act in (
        lambda: page.get_by_role("button", name="Next").first.click(),
        lambda: page.select_option("[name=show]", "lost"),
        lambda: page.select_option("[name=language]", "de"),
        lambda: page.locator("[name=search]").press_sequentially("onerror"),
        lambda: page.get_by_role("link", name="AI2D 2", exact=True).click(),
    ):
        act()
        steps.append(seen())
    assert steps[1] == (list(range(10, 20)), {}, "11–20 of 30 items")
    assert steps[-1] == ([2], {"show": "lost", "language": "de", "search": "onerror"}, "Back to the list")
    for step in reversed(steps[:-1]):
        page.go_back()
        assert seen() == step
    for step in steps[1:4]:
        page.go_forward()
        assert seen() == step
    page.reload()
    assert seen() == steps[3]


def test_an_address_opens_its_list_or_item_in_a_new_window(visit, two_models):
    page = visit(two_models, "#items?show=lost&language=fr&model=2")
    assert (listed(page), filters(page)) == ([3], {"show": "lost", "language": "fr", "model": "2"})
    expect(page.locator(".card")).to_be_in_viewport()
    for address, expected in [
        ("#items?item=ai2d:25", [25]),
        ("#items?item=ai2d:99", []),
        ("#items?language=xx&show=%&page=99", list(range(20, 30))),
    ]:
        page.goto(two_models.as_uri() + address)
        assert (listed(page), filters(page)) == (expected, {})


def test_each_link_of_the_menu_reaches_its_section_and_keeps_the_filters(page):
    page.select_option("[name=show]", "unread")
    for link in page.locator("nav a").all():
        section = page.locator(f"#{link.get_attribute('data-section')} h2").first
        for _ in range(2):  # the second time, the address is the same already
            page.evaluate("scrollTo(0, scrollY > 400 ? 0 : 1e6)")
            link.click()
            expect(section).to_be_in_viewport()
        assert listed(page) == [2]


def test_an_item_has_its_picture_and_each_language_side_by_side(page):
    card = page.locator(".card").nth(1)
    assert card.locator("h4").all_inner_texts() == ["English", "German", "French"]
    assert side_by_side(card.locator("h4"))
    gold, other = "AB" if ROWS[1]["answer"] == "A" else "BA"
    right, wrong = f"Read as {gold}: right", f"Read as {other}: wrong"
    assert card.locator(".answer > b").all_inner_texts() == [right, right, wrong, wrong, right, right]
    assert card.locator(".rule").first.inner_text() == "bare · just the answer"
    assert card.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 24


def test_on_a_phone_english_stands_beside_the_chosen_language(visit, two_models):
    headings = visit(two_models, "#items?language=fr", width=360).locator(".card").first.locator("h4")
    assert headings.all_inner_texts() == ["English", "French"]
    assert side_by_side(headings)


def test_keys_turn_the_pages_and_enlarge_a_picture(page):
    page.get_by_role("button", name="Next").first.focus()
    for start in (10, 20, 20):
        page.keyboard.press("Enter")
        assert listed(page)[0] == start
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#enlarged img").bounding_box()["width"] > 600
    page.keyboard.press("Escape")
    expect(page.locator("#enlarged")).to_be_hidden()
    expect(page.locator(".card button").first).to_be_focused()


def test_next_below_the_list_brings_the_focus_up_with_the_view(page):
    above, below = page.get_by_role("button", name="Next").all()
    below.press("Enter")
    assert listed(page)[0] == 10
    expect(above).to_be_focused()
    expect(above).to_be_in_viewport()


def test_search_shows_and_marks_a_hit_in_any_language(visit, tmp_path):
    rows = choice_rows(4, question=lambda row: f"{row} + 1", A=lambda _: "1", B=lambda _: "2")
    tables = {f"ai2d_{code}": rows for code in ("en", "de", "es", "fr", "it", "pt", "tr")}
    run = run_on(tmp_path, tables, lambda doc: (doc["language"], doc["id"]) != ("tr", "2") or "Bir bıçak.")
    page = visit(page_of(tmp_path / "page.html", run), "#items?search=BICAK")
    assert listed(page) == [2]
    assert page.locator("[data-language=tr] mark").all_inner_texts() == ["bıçak"]
    assert page.inner_text("[data-language=tr] .reply") == "Bir bıçak."
    assert "finds no single answer" in page.inner_text("[data-language=tr] .rule")


def test_breakdowns_have_gaps_and_say_when_columns_are_out_of_sight(visit, tmp_path):
    rows = choice_rows(60, 1, category=lambda row: ("easy", "hard")[row % 2])
    tables = {f"ai2d_{code}": rows for code in ("en", "de", "es", "fr", "it")}
    run = run_on(tmp_path, tables, lambda doc: doc["language"] != "de" or doc["position"] % 4 != 1)
    page = visit(page_of(tmp_path / "page.html", run))
    page.get_by_text("AI2D in detail").click()
    gaps = page.locator("#parts tr", has_text="gap to English").locator("td:nth-of-type(2) b")
    assert gaps.all_inner_texts() == ["+0.0", "-50.0*"]
    hint = page.locator("#parts .sideways").first
    expect(hint).to_be_hidden()
    page.set_viewport_size({"width": 360, "height": 800})
    expect(hint).to_be_visible()


def test_every_rule_in_the_manual_is_explained():
    manual = Path("docs/reading.md").read_text(encoding="utf-8")
    table = manual[manual.index("| Tier |") :].partition("\n\n")[0]
    rules = {re.match(" `(.*?)`", row.split("|")[2])[1] for row in table.splitlines()[2:]}
    assert len(rules) > 10
    assert rules <= RULE_MEANINGS.keys()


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
    assert "Too little data" in page.inner_text("#verdict")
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


def test_local_paths_keep_only_the_end_that_tells_them_apart(tmp_path):
    home = tmp_path / "Jo Private"
    runs = [run_on(home / it, TABLES, name=f"{home}/{it}/final") for it in ("first try", "second")]
    edit_results(runs[0], lambda it: it["config"].update(model_args={"peft": "C:\\Users\\Private\\lora"}))
    file = page_of(tmp_path / "page.html", *runs, "--out", tmp_path / "gaps.svg")
    assert embedded(file)[0]["runs"] == ["first try/final", "second/final"]
    assert "peft=lora" in file.read_text()
    assert "Private" not in file.read_text() + (tmp_path / "gaps.svg").read_text()


def test_every_item_is_listed_and_the_telling_ones_get_the_pictures(first, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("lmeval_mvlm.report.browser.MAX_PICTURES", 3)
    page = visit(page_of(tmp_path / "page.html", first))
    assert page.inner_text("#count") == "1–10 of 30 items"
    assert page.locator(".card").nth(8).locator("figure").inner_text() == "Its picture is not on this page."
    page.select_option("[name=show]", "faulty")
    assert page.locator(".card img").count() == 1


def test_long_replies_and_noisy_pictures_keep_to_their_budgets(tmp_path, monkeypatch):
    def noise(_):
        file = io.BytesIO()
        Image.effect_noise((300, 300), 100).save(file, "JPEG")
        return base64.b64encode(file.getvalue()).decode()

    def rambling(doc):
        return random.Random(doc["id"]).randbytes(3000).hex() + " Answer: A"

    monkeypatch.setattr("lmeval_mvlm.report.browser.MAX_TEXT_BYTES", 6000)
    monkeypatch.setattr("lmeval_mvlm.report.browser.MAX_PICTURE_BYTES", 30_000)
    file = page_of(
        tmp_path / "page.html", run_on(tmp_path, {"ai2d_en": choice_rows(12, image=noise)}, rambling)
    )
    found, pictures = embedded(file)
    assert len(pictures) == len(found["items"]) == 12
    assert all(reply.endswith("Answer: A") for reply in found["replies"])
    assert "only its start and end" in file.read_text()
    assert file.stat().st_size < (6000 + 30_000) * 4 / 3 + 35_000


def test_the_runs_own_reading_stands_when_the_reader_has_changed(first, visit, tmp_path):
    run = shutil.copytree(first, tmp_path / "run")
    [log] = run.glob("*/samples_ai2d_en*")
    log.write_text(re.sub(r'"resps": \[\["."\]\]', '"resps": [["Hm."]]', log.read_text()))
    answer = visit(page_of(tmp_path / "page.html", run)).locator(".answer").first
    assert answer.inner_text() == f"Hm.\nRead as {ROWS[0]['answer']}: right"


def test_saved_replies_are_listed_without_pictures(tmp_path):
    run = saved_run(tmp_path, "ai2d_en", without(choice_rows(prediction=lambda _: "A"), "image"))
    file = page_of(tmp_path / "page.html", run)
    found, pictures = embedded(file)
    assert (len(found["items"]), pictures) == (60, {})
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
    found, pictures = embedded(file)
    assert {item["benchmark"] for item in found["items"] if item["pictures"][0] in pictures} == {"ai2d"}
    assert str(tmp_path) not in file.read_text()
    assert re.search("Pictures of scienceqa_en are missing.*--data", file.read_text())
    assert re.search("Pictures of mmbench_en are missing.*--download", file.read_text())


def test_a_letter_with_its_options_text_is_read_beside_its_own_question(tmp_path):
    run = run_on(
        tmp_path, {"ai2d_en": choice_rows(3)}, lambda doc: ("B.", "B. a dog", "B. Hm")[doc["position"]]
    )
    found = embedded(page_of(tmp_path / "page.html", run))[0]
    rules = [found["readings"][item["answers"][0][-1]]["rule"] for item in found["items"]]
    assert rules == ["bare", "bare", "opening"]
