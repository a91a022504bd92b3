"""Finding and reading runs."""

import shutil
from pathlib import Path

import pytest
from lm_eval.loggers import EvaluationTracker

from tests.report.making import choice_rows, edit_results, erring, reported, run_on, write_table
from tests.support import evaluate, mvlm


def english(run):
    return run["benchmarks"]["pope"]["scores"]["en"]


def test_a_run_is_its_folder_the_model_folder_or_the_results_file(pope):
    [file] = pope.glob("*/results_*.json")
    assert reported(pope) == reported(file.parent) == reported(file) == reported(pope, file)


@pytest.mark.parametrize("output_path", ["out", "out/named.json"])
@pytest.mark.parametrize("name", ["org/m", "./checkpoint"])
def test_what_lm_eval_itself_wrote_is_read(tmp_path, output_path, name):
    tracker = EvaluationTracker(output_path=str(tmp_path / output_path))
    results = evaluate(erring(0), "pope_en", evaluation_tracker=tracker, model_args=f"pretrained={name}")
    samples = results.pop("samples")
    tracker.save_results_aggregated(results, samples)
    tracker.save_results_samples("pope_en", samples["pope_en"])
    [run] = reported(tmp_path / output_path)
    assert run["model"] == name
    assert english(run)["low"] < english(run)["value"] == results["results"]["pope_en"]["f1,multilingual"]


def test_without_logs_the_table_stands_and_says_what_the_rest_needs(pope, tmp_path):
    [whole] = reported(pope)
    for log in pope.glob("*/samples_*"):
        log.unlink()
    [run] = reported(pope)
    for part in ("scores", "gaps"):
        for code, figure in run["benchmarks"]["pope"][part].items():
            assert figure["value"] == pytest.approx(whole["benchmarks"]["pope"][part][code]["value"])
            assert figure["low"] is figure["high"] is None
    assert "--log_samples" in " ".join(run["notes"])
    assert mvlm("report", pope, "--out", tmp_path / "page.html")[0] == 0
    assert "need whole sample logs" in (tmp_path / "page.html").read_text()
    assert "Gap: the score minus the English score." in mvlm("report", pope)[1]
    edit_results(pope, lambda content: content["n-samples"]["pope_de"].update(original=12, effective=12))
    gaps = reported(pope)[0]["benchmarks"]["pope"]["gaps"]
    assert [gaps[code].get("paired_by") for code in ("de", "es")] == ["different item sets", None]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-20],
        lambda text: "".join(text.splitlines(keepends=True)[:-1]),
        lambda text: "".join(line for line in text.splitlines(keepends=True) if '"doc_id": 3,' not in line),
        lambda text: text.replace('"filtered_resps": ["yes"]', '"filtered_resps": ["no"]'),
        lambda text: "",
    ],
)
def test_a_damaged_log_is_noticed_and_gives_no_interval(pope, damage):
    [whole] = reported(pope)
    [log] = pope.glob("*/samples_pope_en_*")
    log.write_text(damage(log.read_text()))
    [run] = reported(pope)
    assert (english(run)["value"], english(run)["low"]) == (english(whole)["value"], None)
    assert "No interval for pope_en: the sample log" in " ".join(run["notes"])


def test_tasks_of_other_packs_are_ignored(pope):
    def add_foreign(content):
        for name in ("hellaswag", "pope_random"):
            content["configs"][name] = {"task": name}
            content["results"][name] = {"acc,none": 0.5}

    before = reported(pope)
    edit_results(pope, add_foreign)
    assert reported(pope) == before


def test_models_and_repeated_runs_in_one_folder_stay_apart(tmp_path):
    expected = [
        evaluate(erring(seed), "pope_en", output=tmp_path, name=name)["results"]["pope_en"]["f1,multilingual"]
        for seed, name in enumerate(["one", "one", "two"])
    ]
    runs = reported(tmp_path)
    assert [english(run)["value"] for run in runs] == expected
    assert len({run["label"] for run in runs}) == 3
    code, _, err = mvlm("compare", tmp_path, tmp_path)
    assert code == 2
    assert err.count("results_") == 3


def test_tasks_run_in_turn_are_joined_openly_and_only_under_the_same_settings(tmp_path):
    evaluate(erring(0), "pope_en", output=tmp_path)
    evaluate(erring(0), "pope_de", output=tmp_path)
    evaluate(erring(0), "pope_fr", output=tmp_path, prompt="english")
    joined, other = reported(tmp_path)
    assert list(joined["benchmarks"]["pope"]["scores"]) == ["en", "de"]
    assert "Joined from 2 results files" in " ".join(joined["notes"])
    assert list(other["benchmarks"]["pope"]["scores"]) == ["fr"]


def test_runs_that_were_set_aside_are_left_out(pope):
    for aside in ("earlier/2020/model", ".saving-1/model"):
        shutil.copytree(pope / "org__model", pope / aside)
    assert len(reported(pope)) == len(reported(pope / "earlier/2020")) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no results_<date>.json"),
        ('{"results": {', "not a whole lm-eval results file"),
        ("[]", "not a whole lm-eval results file"),
        pytest.param("[" * 100_000, "not a whole lm-eval results file", id="nested too deeply"),
        ('{"results": {}, "configs": {}, "config": {}}', "no results of this pack's tasks"),
    ],
)
def test_what_is_no_run_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "results_2026-01-01T00-00-00.json").write_text(content)
    code, out, err = mvlm("report", tmp_path)
    assert (code, out) == (2, "")
    assert message in err


def test_saved_replies_to_part_of_the_data_are_marked_partial(tmp_path):
    rows = choice_rows(20)
    write_table(tmp_path / "data" / "ai2d_en.tsv", rows)
    half = write_table(tmp_path / "half.tsv", [{"index": row, "prediction": "A"} for row in range(10)])
    mvlm("score", half, "--task", "ai2d_en", "--data", tmp_path / "data", "--out", tmp_path / "run")
    assert reported(tmp_path / "run")[0]["partial"]
    mvlm("report", tmp_path / "run", "--out", tmp_path / "page.html")
    assert ">10 of 20<" in (tmp_path / "page.html").read_text()


def test_scoring_a_runs_logs_again_does_not_multiply_its_capped_replies(pope, tmp_path):
    edit_results(pope, lambda content: content["config"].update(mvlm={"capped": 7}))
    for log in pope.glob("*/samples_*"):
        mvlm("score", log, "--out", tmp_path / "again")
    assert "cut off 7 of" in " ".join(reported(pope)[0]["notes"])
    assert "token limit" not in " ".join(reported(tmp_path / "again")[0]["notes"])


def test_a_run_opens_without_the_file_of_its_language(tmp_path, monkeypatch):
    portuguese = (Path(__file__).parents[2] / "docs" / "pt.yml").read_text(encoding="utf-8")
    file = tmp_path / "ca.yml"
    file.write_text("code: ca\nname: Catalan\n" + portuguese[portuguese.index("prompt:") :], encoding="utf-8")
    monkeypatch.setenv("MVLM_LANGUAGES", str(file))
    run = run_on(
        tmp_path, dict.fromkeys(("ai2d_en", "ai2d_ca"), choice_rows()), lambda doc: doc["language"] == "en"
    )
    monkeypatch.delenv("MVLM_LANGUAGES")
    assert mvlm("report", run, "--out", tmp_path / "page.html")[0] == 0
    assert "Catalan scores below English" in (tmp_path / "page.html").read_text()
    assert mvlm("compare", run, run, "--languages", "all")[0] == 0
    assert mvlm("items", run, "--out", tmp_path / "items.csv")[0] == 0
