"""Output folders of 0.2 that hold several runs: a replaced one, a blind one, and a sweep of checkpoints.

A scripted server gave the replies. Each `report.json` is what that release wrote, from inside `release-0.2`.
"""

import json
from pathlib import Path

import pytest

from lmeval_mvlm import load_run
from tests.support import mvlm

EARLIER = "replaced/earlier/2027-01-04T18-41-37.646999"
# A report may reword its sentences. Every other value stays.
SENTENCES = {"notes", "provenance", "sentence", "sentences"}
each_folder = pytest.mark.parametrize("folder", ["replaced", EARLIER, "blind", "sweep"])


@pytest.fixture(autouse=True)
def in_the_release(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "release-0.2")


def report(*arguments):
    code, output, errors = mvlm("report", *arguments)
    assert code == 0, errors
    return output


def assert_kept(then, now, path):
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), path
        for key, value in then.items():
            if key in SENTENCES:
                assert type(now[key]) is type(value), f"{path}/{key}"
                assert bool(now[key]) == bool(value), f"{path}/{key}"
            else:
                assert_kept(value, now[key], f"{path}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_kept(value, now[index], f"{path}/{index}")
    else:
        assert now == pytest.approx(then), path


@each_folder
def test_every_run_opens_with_its_stored_scores(folder):
    stored = {}
    for file in Path(folder).glob("*/results_*.json"):
        results = json.loads(file.read_bytes())
        blind = file.parent.name.endswith("+blind")
        for task, metrics in results["results"].items():
            stored[results["model_name"], blind, task] = metrics["acc,multilingual"]
    opened = {
        (row.model, row.blind, f"{row.benchmark}_{row.language}"): row.value
        for row in load_run(folder).scores.itertuples()
    }
    assert opened == stored


@each_folder
def test_every_run_opens_with_all_its_replies(folder):
    stored = []
    for log in Path(folder).glob("*/samples_*.jsonl"):
        for sample in map(json.loads, log.read_bytes().splitlines()):
            if sample["filter"] == "multilingual":
                doc = sample["doc"]
                stored.append((doc["language"], doc["question"], doc["gold"], sample["resps"][0][0]))
    opened = [
        (row.language, row.question, row.gold, row.reply) for row in load_run(folder).items.itertuples()
    ]
    assert sorted(opened) == sorted(stored)


@each_folder
def test_the_report_keeps_the_released_keys_and_values(folder):
    released = json.loads(Path(folder, "report.json").read_bytes())
    assert_kept(released, json.loads(report(folder, "--json")), folder)


def test_a_replaced_run_is_reported_only_when_it_is_named():
    assert list(load_run("replaced").scores.value) == [0.6, 0.4]
    assert list(load_run(EARLIER).scores.value) == [0.6, 0.1]
    later, earlier = json.loads(report("replaced", EARLIER, "--json"))["runs"]
    assert later["label"] != earlier["label"]
    assert earlier["benchmarks"]["ai2d"]["scores"]["de"]["value"] == 0.1


@pytest.mark.parametrize("runs", [["blind"], ["blind/strong+blind", "blind/strong"]])
def test_a_blind_run_is_set_beside_its_sighted_one(runs):
    content = json.loads(report(*runs, "--json"))
    (pair,) = content["blindness"]
    assert content["runs"][pair["blind_run"]]["blind"]
    assert not content["runs"][pair["sighted_run"]]["blind"]
    german = pair["tasks"]["ai2d_de"]
    assert (german["sighted"], german["blind"]) == (0.9, 0.3)
    assert german["gain"]["value"] == pytest.approx(0.6)
    assert "+60.0" in report(*runs)


@pytest.mark.parametrize("runs", [["sweep"], [f"sweep/tuned__checkpoint-{step}" for step in (300, 100, 200)]])
def test_checkpoints_are_one_sweep_in_order_of_step(runs):
    content = json.loads(report(*runs, "--json"))
    (sweep,) = content["sweeps"]
    assert sweep["steps"] == [100, 200, 300]
    assert [content["runs"][place]["step"] for place in sweep["runs"]] == [100, 200, 300]
    assert sweep["choices"]["de"]["points"] == [30.0, 90.0, 50.0]
    assert sweep["choices"]["de"]["best"] == [200]


def test_a_sweep_has_its_steps_in_python():
    english = load_run("sweep").scores.query("language == 'en'")
    assert dict(zip(english.step, english.value, strict=True)) == {100: 0.3, 200: 1.0, 300: 0.9}
