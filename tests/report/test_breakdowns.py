"""The figures behind a headline."""

import pytest

from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.stats import breakdowns
from lmeval_mvlm.stats.summary import summarise
from tests.report.making import CODES, answering, choice_rows, run_on
from tests.support import MME_SUBTASKS, evaluate, mvlm


def lines(folder):
    [scored] = summarise(load_runs([folder])).runs
    return {result.benchmark.name: (result, scored.run.of(result.benchmark)) for result in scored.results}


def values(figures):
    return {code: figure.value for code, figure in figures.items()}


def parts(result, tasks):
    return {(part.group, part.metric): values(part.figures) for part in breakdowns.parts(result, tasks)}


def test_the_parts_are_lm_evals_figures_and_subtasks_add_up(suite):
    folder, results = suite
    for name, (result, tasks) in lines(folder).items():
        found = parts(result, tasks) | {("", "unread"): values(breakdowns.unread(tasks))}
        for metric in result.benchmark.metrics[1:]:
            assert found["", metric] == {
                code: results[f"{name}_{code}"][f"{metric},multilingual"] for code in CODES
            }
        for code, value in values(breakdowns.scores_by("vlmevalkit", result, tasks)).items():
            assert value == results[f"{name}_{code}"][f"{result.metric},vlmevalkit"]
        if name == "mme":
            total = sum(found[subtask, "of 200"]["de"] for subtask in MME_SUBTASKS)
            assert total == pytest.approx(results["mme_de"]["score,multilingual"])


def test_pope_by_split_is_as_published(real_data, tmp_path):
    mvlm("score", real_data / "saved/vila-8b/POPE.xlsx", "--task", "pope_en", "--out", tmp_path)
    found = parts(*lines(tmp_path)["pope"])
    for split, published in {"random": 0.848508, "popular": 0.834014, "adversarial": 0.818215}.items():
        f1, precision, recall = (found[split, metric]["en"] for metric in ("f1", "precision", "recall"))
        assert f1 == pytest.approx(published, abs=1e-6) == 2 / (1 / precision + 1 / recall)


def test_translated_categories_take_the_english_names(tmp_path):
    tables = {
        "scienceqa_en": choice_rows(category=lambda row: "plants" if row < 20 else "maps"),
        "scienceqa_de": choice_rows(category=lambda row: "Pflanzen" if row < 20 else "Karten"),
    }
    run = run_on(tmp_path, tables, lambda doc: doc["language"] == "en" or doc["position"] >= 5)
    assert parts(*lines(run)["scienceqa"]) == {
        ("maps", "acc"): {"en": 1, "de": 1},
        ("plants", "acc"): {"en": 1, "de": 0.75},
    }


def test_agreement_counts_only_answers_that_are_read(tmp_path):
    def right(doc):
        row = doc["position"]
        if row == 0 or (doc["language"] == "de" and row < 4):
            return "Hm."
        return row != 3 and (doc["language"], row) not in {("de", 4), ("fr", 5)}

    _, tasks = lines(run_on(tmp_path, {f"ai2d_{code}": choice_rows(20) for code in CODES}, right))["ai2d"]
    assert values(breakdowns.agreement(tasks)) == {
        "de": 0.75,
        "es": 0.95,
        "fr": 0.9,
        "it": 0.95,
        "all": 0.7,
    }
    assert breakdowns.agreement({code: tasks[code] for code in ("en", "es", "fr")})["all"].value == 0.9


@pytest.mark.parametrize(("prompt", "shown"), [("native", ["en"]), ("english", ["en", "de"])])
def test_the_papers_reader_scores_translated_yes_and_no_only_under_the_english_prompt(
    tmp_path, prompt, shown
):
    evaluate(answering(), ["pope_en", "pope_de", "ai2d_de"], output=tmp_path, prompt=prompt)
    found = lines(tmp_path)
    assert list(breakdowns.scores_by("vlmevalkit", *found["pope"])) == shown
    assert list(breakdowns.scores_by("vlmevalkit", *found["ai2d"])) == ["de"]
