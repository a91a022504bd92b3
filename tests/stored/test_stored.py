"""What a release has stored must open in every later one. Add folders here, and never edit them.

`format-1` is from 0.1.0. `release-0.2` has the same formats with more keys, and a translation.
"""

import json
from pathlib import Path

import pytest

from lmeval_mvlm import load_run
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.backends.store import ReplyStore, request_key
from lmeval_mvlm.pack.images import Picture
from tests.support import ScriptedModel, evaluate, mvlm

STORED = Path(__file__).parent
each_run = pytest.mark.parametrize(
    "run",
    [STORED / name for name in ("format-1", "release-0.2/local", "release-0.2/served")],
    ids=lambda run: run.name,
)


def results_of(run):
    return json.loads(next(run.glob("*/results_*.json")).read_bytes())


def samples_of(run, task="*"):
    lines = (line for log in run.glob(f"*/samples_{task}_*") for line in log.read_bytes().splitlines())
    return [sample for sample in map(json.loads, lines) if sample["filter"] == "multilingual"]


def prompt_of(sample):
    return sample["arguments"]["gen_args_0"]["arg_0"]


def key_paths(value, path=()):
    if isinstance(value, dict):
        return {path}.union(*(key_paths(it, (*path, key)) for key, it in value.items()))
    return {path}.union(*(key_paths(it, path) for it in value)) if isinstance(value, list) else {path}


@each_run
def test_a_stored_run_opens_whole_with_its_own_scores(run):
    opened, stored = load_run(run), results_of(run)
    scores = {(it.benchmark, it.language, it.metric): it.value for it in opened.scores.itertuples()}
    for task in stored["configs"]:
        metric = "f1" if task.startswith("pope") else "circular_acc"
        assert scores[(*task.split("_"), metric)] == stored["results"][task][f"{metric},multilingual"]
    assert sorted(opened.items.reply) == sorted(sample["resps"][0][0] for sample in samples_of(run))


@each_run
def test_a_stored_run_is_scored_again(run, tmp_path):
    assert mvlm("score", run, "--out", tmp_path)[0] == 0
    assert list(load_run(tmp_path).scores.value) == list(load_run(run).scores.value)


@each_run
def test_a_report_keeps_every_key_that_a_release_wrote(run):
    then, now = json.loads((run / "report.json").read_bytes()), json.loads(mvlm("report", run, "--json")[1])
    assert now["format_version"] == then["format_version"]
    assert key_paths(then) <= key_paths(now)


@each_run
def test_stored_replies_are_found_by_their_requests(run):
    (series,) = ReplyStore(run / "replies", results_of(run)["config"]["mvlm"]["engine"]).read()
    logged = {
        request_key(
            Request(prompt_of(it).removeprefix("<image>"), (Picture(it["doc"]["image"], bytes),), 8)
        ): it["resps"][0][0]
        for it in samples_of(run)
    }
    assert {key: reply.text for key, reply in series.replies.items()} == logged


def test_a_stored_translation_asks_what_it_asked_then():
    model, data = ScriptedModel(lambda _: "Ja"), STORED / "release-0.2/translation/data.yaml"
    results = evaluate(model, "pope_de", data=str(data))
    asked = {arguments[0] for arguments in model.asked}
    assert asked == set(map(prompt_of, samples_of(STORED / "release-0.2/local", "pope_de")))
    assert any("Ist ein Stern im Bild?" in prompt for prompt in asked)
    assert results["configs"]["pope_de"]["metadata"]["source"]["translation"]["edited_rows"] == 3
