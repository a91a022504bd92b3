"""Scripted models, whose generated and likelihood runs are reported together."""

import csv
import json
import math
import random
import re

import numpy as np
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from benchmarks.likelihood import drawn_auc
from lmeval_mvlm import load_run
from lmeval_mvlm.stats.chance import auc
from tests.data.tables import png, write
from tests.report.browsing import embedded
from tests.support import ScriptedModel, evaluate, mvlm

QUESTIONS = {
    "en": "Is there a thing {}?",
    "de": "Gibt es ein Ding {}?",
    "es": "¿Hay una cosa {}?",
    "fr": "Y a-t-il une chose {} ?",
}
WORDS = {"en": ("Yes", "No"), "de": ("Ja", "Nein"), "es": ("Sí", "No"), "fr": ("Oui", "Non")}
TASKS = [f"pope_{code}" for code in QUESTIONS]
FINDINGS = {"en": "knows_and_says", "de": "knows_not_in_form", "es": "knows_not_in_form", "fr": "no_sign"}
SENTENCES = [
    "POPE in English: the model knows, and its replies show it.",
    "POPE in German and Spanish: the model knows, but its generated replies do not show it.",
    "POPE in French: there is no sign that the model knows.",
]


def reply(request):
    """It echoes German questions, says no to Spanish ones, and yes to French ones."""
    doc = request.doc
    return {"en": doc["gold"], "de": doc["question"], "es": "No", "fr": "Oui"}[doc["language"]]


class Model(ScriptedModel):
    """It knows all but French. In Spanish, even a thing that is there gets a likelier no."""

    def loglikelihood(self, requests):
        return [(self.logprob(request.doc, request.args[1]), False) for request in requests]

    @staticmethod
    def logprob(doc, text):
        is_there = doc["gold"] == "yes"
        guess = random.Random(doc["id"]).uniform(0.6, 0.9)
        yes = {"es": 0.1 + 0.2 * is_there, "fr": guess}.get(doc["language"], 0.1 + 0.8 * is_there)
        probabilities = dict(zip(WORDS[doc["language"]], (yes / 2, (1 - yes) / 2), strict=True))
        return math.log(probabilities[text]) if text in probabilities else -math.inf


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("knowledge")
    for code, question in QUESTIONS.items():
        rows = [
            {"index": n, "question": question.format(n), "answer": ("yes", "no")[n % 2], "image": png(n // 4)}
            | {"category": "random"}
            for n in range(80)
        ]
        write(folder / "data" / f"pope_{code}.jsonl", rows)
    for method in ("generate", "likelihood"):
        evaluate(Model(reply), TASKS, data=str(folder / "data"), method=method, output=folder / method)
    return folder / "generate", folder / "likelihood"


def test_every_format_says_which_languages_it_knows(runs, tmp_path):
    files = {suffix: tmp_path / f"report.{suffix}" for suffix in ("md", "tex", "html", "json", "csv", "yaml")}
    code, printed, errors = mvlm("report", *runs, *(f"--out={file}" for file in files.values()))
    assert code == 0, errors
    for text in (printed, *(files[suffix].read_text() for suffix in ("md", "tex", "html"))):
        for sentence in SENTENCES:
            assert sentence in text

    report = json.loads(files["json"].read_text())
    [found] = report["likelihood"]
    assert {task[-2:]: record["finding"] for task, record in found["tasks"].items()} == FINDINGS
    spanish = found["tasks"]["pope_es"]
    assert spanish["auc"]["value"] == 1
    assert spanish["gold_probability"] == pytest.approx(0.6)
    assert spanish["allowed_probability"] == pytest.approx(0.5)
    assert [run["method"] for run in report["runs"]] == ["generate", "likelihood"]
    assert report["runs"][0]["group"] != report["runs"][1]["group"]

    for row in csv.DictReader(files["csv"].open()):
        assert {code: row[f"{code}_finding"] for code in FINDINGS} == FINDINGS
    results = yaml.safe_load(files["yaml"].read_text())["model-index"][0]["results"]
    assert [result["metrics"][0]["args"]["finding"] for result in results] == list(FINDINGS.values())
    replies = embedded(files["html"])[0]["replies"]
    assert {"yes 30.0%, no 70.0% (together 50.0% of all)", "Oui"} <= set(replies)


def test_alone_it_says_only_whether_it_knows(runs):
    printed = mvlm("report", runs[1])[1]
    assert "POPE in English, German and Spanish: the model knows.\n" in printed
    assert SENTENCES[2] in printed


def test_a_reader_that_lacks_a_language_does_not_decide_whether_it_answers_in_form(runs, tmp_path):
    model = Model(lambda request: WORDS["de"][request.doc["gold"] == "no"])
    evaluate(model, "pope_de", data=str(runs[0].parent / "data"), output=tmp_path)
    printed = mvlm("report", tmp_path, runs[1], "--reader=vlmevalkit")[1]
    assert "POPE in German: the model knows, and its replies show it." in printed


def test_a_metric_of_likelihood_is_shown_for_the_run_that_has_it(runs, tmp_path):
    files = [tmp_path / f"report.{suffix}" for suffix in ("md", "tex", "html", "yaml", "csv", "json", "svg")]
    options = ["--metric=gold_probability", *(f"--out={file}" for file in files)]
    code, printed, errors = mvlm("report", *runs, *options)
    assert code == 0, errors
    assert "n/a" not in printed
    assert SENTENCES[0] in printed
    assert all(re.search("gold.probability", file.read_text()) for file in files)
    results = yaml.safe_load(files[3].read_text())["model-index"][0]["results"]
    assert [result["metrics"][0]["value"] for result in results[:3]] == [90, 90, 60]


def test_models_are_ranked_by_their_generated_runs_whatever_stands_beside_them(runs, tmp_path):
    evaluate(
        Model(lambda request: "Yes"), TASKS, data=str(runs[0].parent / "data"), output=tmp_path, name="yes"
    )
    assert mvlm("report", runs[1], tmp_path, runs[0], "--out", tmp_path / "page.html")[0] == 0
    assert "scripted scores highest in English.</h2>" in (tmp_path / "page.html").read_text()


def test_the_two_methods_are_not_compared_and_nothing_is_unread(runs):
    code, _, errors = mvlm("compare", *runs)
    assert code == 2
    assert "'generate' in BASE and 'likelihood' in NEW" in errors
    scores = load_run(runs[1], metric="acc").scores.set_index("language")
    assert scores.value[["en", "de", "es"]].tolist() == [1, 1, 0.5]
    assert not scores.unread.any()


def test_items_have_the_probabilities_and_scoring_again_keeps_them(runs, tmp_path):
    assert mvlm("score", runs[1], "--out", tmp_path / "again")[0] == 0
    for folder in (runs[1], tmp_path / "again"):
        first = load_run(folder).items.iloc[0]
        assert first.probabilities == pytest.approx({"yes": 0.9, "no": 0.1})
        assert first.method == "likelihood"
    assert mvlm("items", runs[1], "--out", tmp_path / "items.csv")[0] == 0
    first = next(csv.DictReader((tmp_path / "items.csv").open(encoding="utf-8-sig")))
    assert first["probabilities_de"] == "yes 90.0%, no 10.0% (together 50.0% of all)"


def test_the_auc_of_yes_and_no_is_the_usual_one():
    generator = np.random.default_rng(0)
    golds = generator.integers(2, size=200)
    no = np.round(0.2 * golds + 0.8 * generator.random(200), 1)  # with ties
    figure = auc(np.column_stack([1 - no, no]), golds, np.arange(200) // 4, np.arange(200))
    assert figure.value == pytest.approx(roc_auc_score(golds, no))
    assert figure.low < figure.value < figure.high


@pytest.mark.parametrize(("shape", "images"), [("pope", 8), ("pope", 100), ("scienceqa", 100)])
def test_guessers_are_seldom_said_to_know(shape, images):
    generator = np.random.default_rng(1)
    assert sum(drawn_auc(generator, shape, images, skill=0).low > 0.5 for _ in range(100)) <= 5
    assert drawn_auc(generator, shape, images, skill=3).low > 0.5
