"""A verdict says what it rests on: English in a training, runs left out, too little data, and marks."""

import csv
import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup
from huggingface_hub import ModelCard

from lmeval_mvlm.api import load_run
from lmeval_mvlm.runs.run import Run
from tests.report.browsing import page_of
from tests.report.making import (
    CODES,
    answering,
    choice_rows,
    edit_results,
    picture,
    reported,
    run_on,
    saved_run,
)
from tests.support import evaluate, mvlm

ROWS = choice_rows(200, per_image=1)
TABLES = {f"ai2d_{code}": ROWS for code in CODES}


def knowing(rows, **elsewhere):
    return lambda doc: doc["position"] < elsewhere.get(doc["language"], rows)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("base"), TABLES, knowing(100, en=180), name="out/checkpoint-0")


@pytest.fixture
def another(base, tmp_path):
    def run(name, right, codes=CODES, **options):
        out, tasks = tmp_path / f"run{len(list(tmp_path.iterdir()))}", [f"ai2d_{code}" for code in codes]
        evaluate(answering(right), tasks, data=str(base.parent / "data"), output=out, name=name, **options)
        return out

    return run


def page(folder, *arguments):
    return BeautifulSoup(page_of(folder / "page.html", *arguments).read_text(), "html.parser")


def verdict(soup):
    box = soup.select_one(".verdict")
    return box.h2.text, " ".join(box["class"][1:]), box.text


@pytest.mark.parametrize("codes", [CODES, ("en", "de")])
@pytest.mark.parametrize(
    ("english", "words", "tone", "figure"),
    [
        (144, "English got worse.", "bad", "from 90.0 to 72.0 on AI2D (-18.0*)"),
        (179, "No significant loss in English.", "good", "from 90.0 to 89.5 on AI2D (-0.5)"),
    ],
)
def test_a_sweep_gives_the_gates_verdict_on_english(
    base, another, tmp_path, codes, english, words, tone, figure
):
    best = another("out/checkpoint-100", knowing(160, en=english), codes)
    runs = base, best, another("out/checkpoint-200", knowing(120, en=180), codes)
    files = [tmp_path / name for name in ("table.md", "table.tex", "table.json")]
    heading, colour, text = verdict(
        page(tmp_path, *runs, *(part for file in files for part in ("--out", file)))
    )
    highest_in = "the mean of DE, ES, FR and IT" if codes == CODES else "German"
    assert heading == f"Step 100 scores highest of 3 checkpoints in {highest_in}. {words}"
    assert colour == tone
    assert f"From step 0 to step 100, English went {figure}." in text
    assert words in mvlm("compare", base, best)[1]
    for printed in (mvlm("report", *runs)[1], *(file.read_text() for file in files)):
        assert words in printed
        assert figure[:-2] in printed
    assert ("not ranked on ai2d_es, ai2d_fr, ai2d_it" in text) == (codes != CODES)


def test_a_fall_in_english_after_a_first_step_that_is_best_is_not_calm(base, another, tmp_path):
    later = [another(f"out/checkpoint-{step}", knowing(60, en=90)) for step in (1, 2)]
    heading, tone, text = verdict(page(tmp_path, base, *later))
    assert heading.endswith("The first step is the best. After it, English got worse.")
    assert tone == "bad"
    assert "From step 0 to step 2, English went from 90.0 to 45.0" in text


def test_english_is_told_of_beside_another_model_and_when_it_was_not_run(base, another, tmp_path):
    collapsed, other = another("out/checkpoint-9", knowing(160, en=100)), another("other", knowing(190))
    heading, tone, _ = verdict(page(tmp_path, base, collapsed, other))
    assert heading == "other scores highest in the mean of DE, ES, FR and IT. English got worse."
    assert tone == "bad"
    german = another("out/checkpoint-9", knowing(160), ["de"])
    assert "The change in English is unknown." in mvlm("report", base, german)[1]


@pytest.mark.parametrize("short_of", [{"codes": CODES[:-1]}, {"limit": 50}])
def test_no_winner_is_called_over_a_run_that_is_left_out(another, tmp_path, short_of):
    runs = (
        another("best", knowing(190), **short_of),
        another("mid", knowing(150)),
        another("low", knowing(90)),
    )
    heading, tone, text = verdict(page(tmp_path, *runs))
    assert re.fullmatch(r"No winner, because best.* cannot be ranked\.", heading)
    assert tone == "undecided"
    assert "the mean of DE, ES, FR and IT: mid, with 75.0, among 2 of the 3 runs." in text
    assert "above the rest" not in text


def test_a_mean_names_its_languages(base, tmp_path):
    assert "The mean of DE and FR loses 40.0 points" in verdict(page(tmp_path, base, "--mean", "de,fr"))[2]
    assert "multilingual: the mean of DE, ES, FR and IT." in mvlm("compare", base, base)[1]


def test_the_verdict_the_table_and_why_agree_on_the_largest_loss_and_on_luck(tmp_path):
    few = choice_rows(10, per_image=1, seed=1)
    tables = TABLES | {"scienceqa_en": few, "scienceqa_de": few}

    def right(doc):
        return doc["position"] >= {"scienceqa_de": 6, "ai2d_es": 40}.get(
            "{benchmark}_{language}".format(**doc), 0
        )

    run = run_on(tmp_path, tables, right)
    soup = page(tmp_path, run)
    heading, _, text = verdict(soup)
    assert heading == "Spanish scores below English on at least one benchmark."
    assert "The largest loss is in German on ScienceQA: 60.0 points, but it may be noise." in text
    assert "The largest clear loss is in Spanish on AI2D: 20.0 points." in text
    assert "Too little data to say for German." in text
    assert "No clear loss in French or Italian." in text
    luck = "not significant after correcting for 5 comparisons: German on ScienceQA."
    for place in (text, soup.select_one("#gaps").text, mvlm("report", run)[1]):
        assert luck in place
    losses = [(loss.b.text, "noise" in loss.text) for loss in soup.select("#why .loss")]
    assert losses == [("German", True), ("Spanish", False)]


def pope_run(folder, french):
    """English is right on 60% of the yes-questions and all the others, and German answers the same."""
    rows = [
        {"index": row, "question": f"Is there a thing {row}?", "answer": ("yes", "no")[row % 2]}
        | {"image": picture(row // 2), "category": "random"}
        for row in range(1000)
    ]

    def right(doc):
        if doc["language"] == "fr" and french:
            return french(doc)
        return doc["gold"] == "no" or doc["position"] % 10 < 6

    return run_on(folder, {f"pope_{code}": rows for code in ("en", "de", "fr")}, right, name=folder.name)


@pytest.fixture(scope="module")
def yes_sayer(tmp_path_factory):
    """In French it says yes to so many that F1 is English's 75, while accuracy falls from 80 to 67."""
    return pope_run(
        tmp_path_factory.mktemp("yes"), lambda doc: doc["gold"] == "yes" or doc["position"] % 3 == 0
    )


def test_a_loss_in_accuracy_that_f1_hides_is_a_loss(yes_sayer, tmp_path):
    [run] = reported(yes_sayer)
    assert run["benchmarks"]["pope"]["gaps"]["fr"]["value"] == pytest.approx(0, abs=0.005)
    heading, tone, text = verdict(page(tmp_path, yes_sayer, "--out", tmp_path / "table.tex"))
    assert heading == "French scores below English, in accuracy."
    assert tone == "bad"
    assert "No clear loss in German." in text
    for printed in (text, mvlm("report", yes_sayer)[1]):
        assert "13.3 points in French" in printed
    caption = (tmp_path / "table.tex").read_text().split(r"\caption")[1]
    assert "accuracy shows a loss in French" in caption
    assert "F1" not in mvlm("report", yes_sayer, "--metric", "acc")[1]


def test_the_gate_names_a_loss_in_accuracy_whether_or_not_it_guards_the_language(yes_sayer, tmp_path):
    even = pope_run(tmp_path / "even", None)
    assert "accuracy" not in mvlm("report", even)[1]
    for languages, exit_code, outcome in (("en", 0, "The gate passed."), ("fr", 1, "The gate failed.")):
        code, out, _ = mvlm("compare", even, yes_sayer, "--languages", languages)
        assert code == exit_code
        assert outcome in out
        assert "Lost in accuracy, though not clearly in F1: French on POPE (-13.3)." in out
        assert ("--languages" in out) == (code == 0)


def test_too_little_data_is_no_good_news(tmp_path):
    tables = {"ai2d_en": ROWS, "ai2d_de": ROWS[:6]}
    runs = [run_on(tmp_path / name, tables, name=name) for name in ("one", "other")]
    heading, tone, _ = verdict(page(tmp_path, runs[0]))
    assert (heading, tone) == ("Too little data to say whether German scores below English.", "undecided")
    _, tone, text = verdict(page(tmp_path, *runs))
    assert tone == ""
    assert "Too little data to rule out a loss of 5 points: German on AI2D" in text


def test_two_runs_without_english_are_compared(another, tmp_path):
    runs = another("one", knowing(180), ["de", "fr"]), another("other", knowing(180, fr=120), ["de", "fr"])
    soup = page(tmp_path, *runs)
    assert verdict(soup)[:2] == ("French got worse.", "bad")
    assert "-30.0*" in soup.select_one("#change").text


def test_rows_that_are_no_sample_can_fail_the_gate_and_cannot_pass_it(base, another, tmp_path):
    def saved(name, rows):
        return saved_run(tmp_path, "ai2d_en", [row | {"prediction": row["answer"]} for row in rows], name)

    whole, limited = saved("whole", ROWS), another("limited", knowing(200), ["en"], limit=150)
    shorter_data = run_on(tmp_path / "shorter", {"ai2d_en": ROWS[:150]})
    subset_of_shorter = run_on(tmp_path / "subset", {"ai2d_en": ROWS[:150]}, subset=0.5)
    for pair, reason in [
        ((base, subset_of_shorter), "subset was drawn from only 150 of the 200 rows"),
        ((base, limited), "NEW has only 150 of the 200 rows"),
        ((another("again", knowing(140), ["en"], limit=150), base), "BASE has only 150 of the 200 rows"),
        ((limited, limited), "both have only a part"),
        ((base, shorter_data), "NEW has only 150"),
        ((base, saved("last", ROWS[100:])), "NEW has only 100"),
        ((base, saved("first", ROWS[:100])), "not a random sample"),
    ]:
        code, out, _ = mvlm("compare", *pair, "--max-loss", 50, "--out", tmp_path / "gate.md")
        assert code == 3, reason
        assert reason in out
        assert reason in (tmp_path / "gate.md").read_text()
    assert mvlm("compare", base, another("poor", knowing(70), ["en"], limit=150))[0] == 1
    assert mvlm("compare", base, whole)[0] == 0
    assert mvlm("compare", base, saved("holed", ROWS[:9] + ROWS[10:]))[0] == 0
    assert mvlm("compare", base, another("sampled", knowing(200), ["en"], subset=0.5))[0] == 0


@pytest.mark.parametrize("marked", [("one",), ("out/step-2",), ("out/step-1", "out/step-2")])
def test_every_mark_is_in_every_format(another, tmp_path, monkeypatch, marked):
    """No format can know this mark."""
    mark, meaning, usual = "odd Mark", "Odd: it means this.", Run.marks.func
    marks = property(lambda run: usual(run) | ({mark: meaning} if run.model in marked else {}))
    monkeypatch.setattr(Run, "marks", marks)
    names = marked if marked == ("one",) else ("out/step-1", "out/step-2")
    runs = [another(name, knowing(150), ["en", "de"]) for name in names]
    suffixes = ["md", "tex", "csv", "json", "svg", "html", *(["yaml"] if len(runs) == 1 else [])]
    _, terminal, _ = mvlm("report", *runs, *(f"--out={tmp_path}/report.{suffix}" for suffix in suffixes))
    texts = {suffix: (tmp_path / f"report.{suffix}").read_text() for suffix in suffixes}
    texts["tex"], texts["caption"] = texts["tex"].split(r"\toprule")[1].split(r"\caption")
    texts |= {
        "terminal": terminal,
        "gate": mvlm("compare", runs[0], runs[-1], "--out", tmp_path / "gate.md")[1],
        "gate.md": (tmp_path / "gate.md").read_text(),
        "gate.json": mvlm("compare", runs[0], runs[-1], "--json")[1],
        "items": mvlm("items", runs[-1], "--out", tmp_path / "items.csv")[2],
    }
    assert [name for name, text in texts.items() if mark not in text] == []
    assert {name for name, text in texts.items() if meaning not in text} <= {"tex", "svg", "yaml"}
    assert list(csv.DictReader(texts["csv"].splitlines()))[-1]["marks"] == mark
    assert json.loads(texts["json"])["runs"][-1]["marks"] == [mark]
    assert meaning in load_run(*runs).notes


def test_a_blind_run_beside_its_sighted_one_keeps_its_marks(another):
    runs = (
        another("model", knowing(180), ["en"]),
        another("model", knowing(90), ["en"], blind=True, limit=150),
    )
    assert "The blind run is marked (partial)." in mvlm("report", *runs)[1]


@pytest.mark.parametrize("parts_differ", [True, False])
def test_two_benchmarks_of_one_dataset_stay_apart_on_a_card(tmp_path, parts_differ):
    codes, benchmarks = ("en", "ar", "pt", "ru", "tr", "zh"), ("mmmb", "mtl_mmbench")
    rows = choice_rows(20, question=lambda row: f"{row} + 1", A=lambda _: "1", B=lambda _: "2")
    tables = {f"{name}_{code}": rows for name in benchmarks for code in codes}
    run = run_on(tmp_path, tables, lambda doc: doc["benchmark"] == "mmmb" or doc["position"] < 10)

    def from_the_hub(content):
        for task, config in content["configs"].items():
            part = {"config": task[:-3] if parts_differ else "default", "split": task[-2:]}
            config["metadata"]["source"] |= {"kind": "hub", "location": "org/data"} | part

    edit_results(run, from_the_hub)
    assert mvlm("report", run, "--out", tmp_path / "card.yaml")[0] == 0
    results = ModelCard(f"---\n{(tmp_path / 'card.yaml').read_text()}---\n").data.eval_results
    assert len({result.dataset_name for result in results}) == len(results) == 14
    for result in results:
        assert result.metric_value == (100 if result.dataset_name.startswith("MMMB") else 50)
    published = {(one.dataset_config, one.dataset_split) for one in results if one.dataset_type == "org/data"}
    assert published == {(name, code) for name in benchmarks for code in codes if parts_differ}


def test_a_refusal_in_a_pull_request_has_no_whole_path(base, tmp_path):
    home = tmp_path / "Jo Private"
    other = run_on(home / "other", {"ai2d_en": choice_rows(200, seed=1)}, name=f"{home}/models/final")
    both = shutil.copytree(other, home / "both")
    shutil.copytree(base, both, dirs_exist_ok=True)
    (home / "broken").mkdir()
    (home / "broken" / "results_2026-01-01T00-00-00.000000.json").write_text("{")
    for new, reason in [
        (other, "different questions"),
        (both, "several models"),
        (home / "broken", "not a whole"),
        (home / "missing", "missing"),
    ]:
        assert mvlm("compare", base, new, "--out", tmp_path / "gate.md")[0] == 2
        text = (tmp_path / "gate.md").read_text()
        assert reason in text
        assert not re.search("Private|pytest", text)
