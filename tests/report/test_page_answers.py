"""What the page says of one model, two, many, checkpoints and a blind run, and that it fits."""

import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lmeval_mvlm.pack.languages import languages
from lmeval_mvlm.report.plot import Plot, draw, summary_plot
from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.stats.summary import summarise
from tests.report.browsing import embedded, listed, page_of
from tests.report.making import CODES, answering, choice_rows, run_on, saved_run, without
from tests.support import evaluate, mvlm

ROWS = choice_rows(120, per_image=1, question=lambda row: f"{row} + 1")
ROWS = [row | {"A": "1", "B": "2"} for row in ROWS]
TABLES = {f"ai2d_{code}": ROWS for code in CODES}
A4 = 810  # the sheet's width inside its margins, in the page's pixels


def knowing(rows, **elsewhere):
    """A model that is right on this many rows, or on another number in some language."""
    return lambda doc: doc["position"] < elsewhere.get(doc["language"], rows)


def mute_in_spanish(doc):
    return "Hm." if doc["language"] == "es" and doc["position"] % 3 == 0 else doc["position"] < 100


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("base"), TABLES, mute_in_spanish, name="base")


@pytest.fixture
def another(base, tmp_path):
    def run(name, right, tasks=TABLES, **options):
        out = tmp_path / (name.replace("/", "_") + "-blind" * options.get("blind", False))
        evaluate(answering(right), tasks, data=str(base.parent / "data"), output=out, name=name, **options)
        return out

    return run


def row_of(page, section, label):
    return " ".join(page.locator(f"#{section} tr", has_text=label).first.inner_text().split())


def assert_it_fits(page, section):
    """Nothing of the section's tables is out of sight on a desktop or on paper, nor anything on a phone."""
    for width, media in ((1400, "screen"), (A4, "print"), (360, "screen")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        edges = page.locator(f"#{section} table").evaluate_all(
            "all => all.map(it => it.getBoundingClientRect().right)"
        )
        assert max(edges) <= width or (width, section) == (360, "ranking")


def test_one_model_has_its_verdict_then_its_gaps_then_why_and_a_link_to_those_items(base, visit, tmp_path):
    page = visit(page_of(tmp_path / "page.html", base))
    assert page.locator("section").evaluate_all("all => all.map(it => it.id)")[:3] == [
        "verdict",
        "gaps",
        "why",
    ]
    assert page.inner_text("#verdict h2") == "Spanish scores below English."
    assert "in Spanish on AI2D: 28.3 points. 33% of the replies" in page.inner_text("#verdict")
    assert re.fullmatch(r"Spanish 33% unread 55.0 \[.*\] -28.3\* \[.*\]", row_of(page, "gaps", "Spanish"))
    dot, bar = (page.locator(f"#gaps .track.down {it}").first.bounding_box() for it in (".dot", "u"))
    assert (
        bar["x"]
        < dot["x"]
        < bar["x"] + bar["width"]
        < page.locator("#gaps thead span").last.bounding_box()["x"]
    )
    page.locator("#why").get_by_role("link", name="Unread").click()
    assert (listed(page), page.inner_text("#count")) == (list(range(0, 30, 3)), "1–10 of 40 items")
    expect(page.locator(".card").first).to_be_in_viewport()
    page.go_back()
    assert listed(page) == list(range(10))


def test_the_page_follows_the_chosen_reader_and_mean(base, another, visit, tmp_path):
    runs = base, another("new", knowing(100, de=70))
    page = visit(page_of(tmp_path / "page.html", *runs, "--reader", "vlmevalkit", "--mean", "de,fr"))
    assert "Reader: vlmevalkit" in page.inner_text("header")
    assert page.locator("#change tbody bdi").all_inner_texts()[:4] == ["English", "German", "French", "Mean"]
    assert row_of(page, "gaps", "Mean").startswith("Mean 83.3")
    assert row_of(page, "change", "Mean").startswith("Mean -12.5*")
    assert "score with the multilingual reader" in page.text_content("#parts")
    assert page.locator(".rule").count() == 0


def test_two_models_say_what_gained_and_a_failed_gate_looks_unlike_a_pass(base, another, visit, tmp_path):
    passed = visit(page_of(tmp_path / "better.html", base, another("better", knowing(115))))
    failed = visit(page_of(tmp_path / "worse.html", base, another("worse", knowing(70, es=100))))
    assert passed.inner_text("#verdict h2") == "No significant loss in English."
    assert failed.inner_text("#verdict h2") == "English got worse."
    assert re.search("Lost: English.*\n+Gained: Spanish", failed.inner_text("#verdict"))
    colour = "it => getComputedStyle(it).color.match(/\\d+/g).map(Number)"
    (red, green, _), (less_red, more_green, _) = (
        it.locator("#verdict h2").evaluate(colour) for it in (failed, passed)
    )
    assert (red > green, less_red < more_green) == (True, True)
    expect(failed.locator("#gaps tbody").first).to_be_in_viewport()


def test_a_starred_english_loss_that_passes_the_gate_is_explained(tmp_path, visit):
    tables = {f"{name}_en": ROWS for name in ("ai2d", "scienceqa", "mmbench")}

    def slipping(doc):
        return doc["position"] < (96 if doc["benchmark"] == "ai2d" else 100)

    runs = [
        run_on(tmp_path / name, tables, right, name=name)
        for name, right in (("a", knowing(100)), ("b", slipping))
    ]
    page = visit(page_of(tmp_path / "page.html", *runs))
    assert page.locator("#change td.down b").count() == 1
    assert "has a star, but does not fail the gate" in page.inner_text("#verdict")


def test_many_models_have_a_row_each_and_only_the_leaders_items(base, another, visit, tmp_path):
    runs = [base, another("best", knowing(112)), another("close", knowing(111)), another("poor", knowing(60))]
    file = page_of(tmp_path / "page.html", *runs)
    page = visit(file)
    assert (
        page.inner_text("#verdict h2")
        == "best scores highest in the mean of DE, ES, FR and IT, but not significantly."
    )
    assert "best, with 93.3. Not significantly lower: close" in page.inner_text("#verdict")
    starts = [row_of(page, "ranking", name)[:12] for name in ("best", "close", "poor")]
    assert starts == ["best ★ 93.3 ", "close ○ 92.5", "poor 50.0 50"]
    assert embedded(file)[0]["runs"] == ["best"]
    assert_it_fits(page, "ranking")


def test_checkpoints_are_drawn_against_their_steps_with_the_best_and_its_ties(another, visit, tmp_path):
    skills = {1000: 110, 10000: 109, 2000: 80}
    runs = [
        another(f"/home/private/out/checkpoint-{step}", knowing(rows, de=rows - 12))
        for step, rows in skills.items()
    ]
    file = page_of(tmp_path / "page.html", *runs, "--out", tmp_path / "curves.pdf")
    page = visit(file)
    assert page.inner_text("#verdict h2") == (
        "Step 1000 scores highest of 3 checkpoints in the mean of DE, ES, FR and IT. "
        "The first step is the best."
    )
    assert page.locator("#ranking tbody th").all_inner_texts() == ["step 1000", "step 2000", "step 10000"]
    assert page.locator("#curves img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    assert "private" not in file.read_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert Path(download.value.path()).read_bytes() == (tmp_path / "curves.pdf").read_bytes()

    [panel], drawn = summary_plot(summarise(load_runs(runs))).panels, []
    draw(Plot([panel._replace(draw=lambda axes: (panel.draw(axes), drawn.append(axes)))]), "svg")
    [axes] = drawn
    german, marks = axes.lines[1], {it.get_marker(): list(it.get_xdata()) for it in axes.lines[6:8]}
    assert list(german.get_xdata()) == [1000, 2000, 10000]
    assert list(german.get_ydata()) == pytest.approx([(rows - 12) / 1.2 for rows in (110, 80, 109)])
    assert {it.get_text() for it in axes.texts} == {*map(str.upper, CODES), "Mean"}
    assert (len(axes.collections), marks) == (6, {"*": [1000], "o": [10000]})


def test_a_blind_run_stands_beside_its_sighted_one(base, another, visit, tmp_path):
    page = visit(page_of(tmp_path / "page.html", base, another("base", knowing(60), blind=True)))
    assert row_of(page, "blind", "English").startswith("English 83.3 50.0 +33.3*")
    assert page.locator("#change").count() == 0


def test_every_language_fits_a_desktop_a_phone_and_paper(visit, tmp_path):
    pick = random.Random(0).choice
    evaluate(
        answering(lambda _: pick([True, False, "Hm."])),
        [f"pope_{it}" for it in languages()],
        output=tmp_path,
        limit=12,
    )
    page = visit(page_of(tmp_path / "page.html", tmp_path))
    assert page.locator("#gaps tbody tr").count() == len(languages()) + 1
    assert page.locator(".card").first.locator("h4").count() == 5
    page.get_by_role("link", name=f"All {len(languages())} languages").first.click()
    expect(page.locator(".card h4")).to_have_count(len(languages()))
    assert_it_fits(page, "gaps")


def test_a_gap_without_an_interval_is_not_drawn_as_if_it_had_one(visit, tmp_path):
    for code, reply in (("en", "A"), ("de", "B")):
        rows = [
            row | {"question": f"{row['question']} {code}", "prediction": reply}
            for row in without(ROWS, "image")
        ]
        run = saved_run(tmp_path, f"ai2d_{code}", rows)
    page = visit(page_of(tmp_path / "page.html", run))
    assert "no intervals" in page.inner_text("#verdict")
    assert (page.locator("#gaps .dot").count(), page.inner_text("#gaps em")) == (0, "no interval")
    assert [label for _, label in summary_plot(summarise(load_runs([run]))).key][1:] == ["no interval"]


def test_a_language_that_the_reader_lacks_neither_disagrees_nor_loses(pope, visit, tmp_path):
    page = visit(page_of(tmp_path / "page.html", pope, "--reader", "vlmevalkit"))
    assert page.locator("[aria-label='Same answer'] tbody td b").all_text_contents() == ["n/a"] * 5
    assert page.inner_text("[name=show] [value=lost]") == "Lost (0)"
    assert page.locator("[data-language=de] .answer > b").first.inner_text().startswith("Not scored")


def test_no_verdict_covers_what_could_not_be_tested(tmp_path):
    def run(name, german):
        for code, reply in (("en", None), ("de", german)):
            rows = [
                row | {"question": f"{row['question']} {code}", "prediction": row["answer"]}
                for row in without(ROWS, "image")
            ]
            saved_run(tmp_path, f"scienceqa_{code}", rows, name)
            imageless = [row | {"prediction": reply or row["answer"]} for row in rows]
            folder = saved_run(tmp_path, f"ai2d_{code}", imageless, name)
        return folder

    whole, broken = run("whole", None), run("broken", "Hm.")
    text = page_of(tmp_path / "page.html", broken).read_text()
    assert "Too little data to say whether German scores below English." in text
    assert "Not tested, because there is no interval: German on AI2D." in text
    said = mvlm("compare", whole, broken)[1]
    assert (
        "Not tested, because there is no interval: ai2d_en, ai2d_de.\nNo clear change in the other 2" in said
    )


def test_a_copy_of_english_has_no_breakdown_and_passes_no_gate(tmp_path):
    rows = choice_rows(prediction=lambda _: "A", category=lambda row: "ab"[row % 2])
    run = [saved_run(tmp_path, f"scienceqa_{code}", rows) for code in ("en", "de")][-1]
    parts = re.search('id="parts".*?</section>', page_of(tmp_path / "page.html", run).read_text(), re.DOTALL)
    assert parts
    assert "EN and DE" not in parts[0]
    code, said, _ = mvlm("compare", run, run, "--languages", "en,de")
    assert (code, "scienceqa_de is not compared: in NEW, every question is the English" in said) == (3, True)


def test_checkpoints_own_up_to_a_subset_and_their_blind_runs_name_no_best(another, tmp_path):
    runs = [
        another(f"out-50M/step-{step}", knowing(rows), subset=0.5, blind=blind)
        for blind in (True, False)
        for step, rows in ((50, 30 + 80 * blind), (100, 70), (150, 40))
    ]
    file = page_of(tmp_path / "page.html", *runs, "--out", tmp_path / "curves.svg")
    assert "Step 100 scores highest of 3 checkpoints in the mean of" in file.read_text()
    assert file.read_text().count("Best checkpoint of out-50M (50% subset) in English: step 100") == 1
    assert "step 50," not in file.read_text()
    assert "(50% subset)" in (tmp_path / "curves.svg").read_text()
