"""The line for chance and `--metric`, through the commands and the Python API."""

import csv
import html
import json
import re
import shutil

import pytest

from benchmarks import chance_simulation as simulation
from lmeval_mvlm import load_run
from lmeval_mvlm.pack.errors import InputError
from tests.data.tables import yes_no_rows
from tests.report.making import answering, choice_rows, picture, reported, run_on
from tests.support import evaluate, mvlm

ROWS = [row | {"image": picture(row["index"] // 4)} for row in yes_no_rows(160)]
CODES = ("en", "de", "es", "fr")
VERDICT = "Spanish and French are at chance on POPE"


def model(doc):
    """It knows English and German. In French it nearly always says yes, and in Spanish always no."""
    if doc["language"] == "fr":
        return "Non" if doc["position"] in (0, 7) else "Oui"
    return "No" if doc["language"] == "es" else doc["position"] % 4 != 2 or doc["position"] % 5 == 0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("chance"), {f"pope_{code}": ROWS for code in CODES}, model)


def written(run, folder, suffixes, *options):
    files = [folder / f"report.{suffix}" for suffix in suffixes]
    code, out, err = mvlm("report", run, *options, *(word for file in files for word in ("--out", file)))
    assert code == 0, err
    return {"terminal": out} | {file.suffix[1:]: file.read_text() for file in files}


def test_a_guesser_is_at_chance_whatever_its_f1_and_its_loss_has_no_cause(run):
    pope = reported(run)[0]["benchmarks"]["pope"]
    expected = {"en": True, "de": True, "es": False, "fr": False}
    assert {code: score["above_chance"] for code, score in pope["scores"].items()} == expected
    assert pope["scores"]["fr"]["value"] > 0.65
    assert pope["gaps"]["es"]["high"] < 0
    assert not pope["causes"]
    assert dict(load_run(run).scores[["language", "above_chance"]].values) == expected


def test_every_format_marks_it_and_the_verdict_says_it_first(run, tmp_path):
    texts = written(run, tmp_path, ("html", "md", "tex", "csv", "yaml"))
    for name in ("terminal", "md"):
        marked = [line for line in texts[name].splitlines() if "at chance" in line and VERDICT not in line]
        assert [line.replace("|", " ").split()[0] for line in marked] == ["ES", "FR"]
        assert texts[name].index(f"{VERDICT}.") < texts[name].index("Score")
    assert texts["tex"].count(r"{\tiny at chance}") == texts["yaml"].count("F1, at chance") == 2
    [row] = csv.DictReader(texts["csv"].splitlines())
    assert [row[f"{code}_above_chance"] for code in CODES] == ["True", "True", "False", "False"]
    page = html.unescape(texts["html"])
    assert page.index(f"{VERDICT}.") < page.index("below English")
    assert "No clear loss" not in page


@pytest.fixture(scope="module")
def other_run(run):
    """Here it echoes German questions, and says yes to every Spanish one."""

    def echoing(doc):
        return {"de": doc["question"], "es": "Sí"}.get(doc["language"]) or model(doc | {"language": "en"})

    tasks, out = [f"pope_{code}" for code in CODES], run.parent / "other"
    evaluate(answering(echoing), tasks, data=str(run.parent / "data"), output=out, name="other")
    return out


def test_replies_that_cannot_be_read_are_told_of_and_given_no_cost(other_run):
    printed = mvlm("report", other_run)[1]
    assert "POPE: many of the replies in German give no answer that can be read." in printed
    assert "costs" not in printed


def test_the_verdict_on_several_runs_says_it_first(run, other_run, tmp_path):
    def verdict(*runs):
        code, printed, errors = mvlm("report", *runs, "--out", tmp_path / "page.html")
        assert code == 0, errors
        words = re.search(r'"verdict bad">\s*<h2>(.*?)</h2>', (tmp_path / "page.html").read_text())[1]
        assert words.startswith(printed.splitlines()[0])
        return words

    copy = shutil.copytree(run, tmp_path / "copy")
    assert verdict(run, copy).startswith(f"{VERDICT} in at least one run. No significant loss in English.")
    assert "are at chance on POPE in at least one run. " in verdict(run, copy, other_run)


def test_another_leaning_is_no_gain(run, other_run):
    found = json.loads(mvlm("compare", run, other_run, "--json")[1])
    assert found["tasks"]["pope_es"]["change"]["low"] > 0
    assert [name for name, task in found["tasks"].items() if task["new_at_chance"]] == ["pope_de", "pope_es"]
    assert re.match(r"At chance in NEW: German on POPE .*; Spanish on POPE", found["changes"][0])
    assert not any("Spanish" in line for line in found["changes"][1:])


def test_an_answer_that_never_varies_is_at_chance_however_few_the_images_or_rare_a_gold(tmp_path):
    rows = choice_rows(40, per_image=20, answer=lambda row: "A" if row else "B")
    [found] = reported(run_on(tmp_path, {"ai2d_en": rows}, lambda doc: "A"))
    assert found["benchmarks"]["ai2d"]["scores"]["en"]["above_chance"] is False


def test_a_language_that_may_be_at_chance_is_named(tmp_path):
    tables = dict.fromkeys(["ai2d_en", "ai2d_de"], choice_rows(24))
    [found] = reported(
        run_on(tmp_path, tables, lambda doc: doc["language"] == "en" or doc["position"] % 5 < 3)
    )
    assert "AI2D: too few images to tell whether the model beats guessing in German." in found["notes"]


def test_unread_replies_are_given_as_the_reason_for_a_score_at_chance(tmp_path):
    tables = dict.fromkeys(["ai2d_en", "ai2d_de"], choice_rows(200))
    run = run_on(
        tmp_path, tables, lambda doc: doc["language"] == "en" or ("Hm." if doc["position"] % 5 else "A")
    )
    why = mvlm("report", run)[1].partition("Why languages lose")[2]
    assert "AI2D, German: 80% of the replies give no answer" in why


def test_the_picture_adds_nothing_to_a_score_at_chance(run, tmp_path):
    tasks = [f"pope_{code}" for code in CODES]
    silent = answering(lambda doc: "I see no image.")
    evaluate(silent, tasks, data=str(run.parent / "data"), blind=True, output=tmp_path)
    [blind] = json.loads(mvlm("report", run, tmp_path, "--json")[1])["blindness"]
    gains = {task: found["gain"]["value"] for task, found in blind["tasks"].items()}
    assert gains == pytest.approx({"pope_en": 0.8, "pope_de": 0.8, "pope_es": None, "pope_fr": None})
    assert re.search("Even with the picture.* at chance in Spanish.* French", " ".join(blind["sentences"]))
    assert not any(re.search(r"points.*(Spanish|French)", sentence) for sentence in blind["sentences"])


@pytest.mark.parametrize(
    "rows",
    [choice_rows(40, per_image=10), choice_rows(40, answer=lambda row: "A")],
    ids=["four images", "one gold"],
)
def test_right_answers_are_not_judged_where_they_could_not_show_it(rows, tmp_path):
    [found] = reported(run_on(tmp_path, {"ai2d_en": rows}))
    assert found["benchmarks"]["ai2d"]["scores"]["en"]["above_chance"] is None


@pytest.mark.parametrize(
    ("shape", "trials"),
    [("POPE, 50 images", 100), ("MMBench, 10 circles", 100), ("6 images with one gold each", 400)],
)
def test_a_guesser_of_any_leaning_is_seldom_above_chance(shape, trials):
    rates = simulation.rates(shape, trials)
    assert rates.pop("knows_half") > 0.5
    assert max(rates.values()) <= 0.05


def test_a_chosen_metric_is_in_every_format_and_in_python(run, tmp_path):
    texts = written(run, tmp_path, ("html", "md", "tex", "csv", "yaml", "json"), "--metric", "acc")
    assert all("POPE acc" in texts[name] and "80.0" in texts[name] for name in ("terminal", "md", "tex"))
    assert "value: 80.0" in texts["yaml"]
    assert "<b>80.0</b>" in texts["html"]
    assert ",pope,acc,0.8," in texts["csv"]
    assert "plain accuracy" not in texts["json"]
    scores = load_run(run, metric="acc").scores
    assert (set(scores.metric), scores.value[0]) == ({"acc"}, pytest.approx(0.8))
    assert load_run(run, reader="vlmevalkit").scores.value.isna().tolist() == [False, True, True, True]


def test_a_metric_goes_to_the_benchmarks_that_have_it(tmp_path):
    evaluate(answering(), ["mme_en", "ai2d_en"], output=tmp_path)
    found = reported(tmp_path, "--metric", "perception")[0]["benchmarks"]
    shown = {name: (line["metric"], line["scores"]["en"]["value"]) for name, line in found.items()}
    assert shown == {"mme": ("perception", 2000), "ai2d": ("acc", 1)}
    with pytest.raises(InputError, match=r"the metric 'f1'\. They have: score, perception"):
        load_run(tmp_path, metric="f1")


def test_a_lower_yes_ratio_is_no_loss(run, tmp_path):
    texts = written(run, tmp_path, ("html",), "--metric", "yes_ratio")
    assert "POPE yes ratio" in texts["terminal"]
    assert "below English" not in texts["html"]
