"""What 0.3 wrote. A scripted server answered the sample, so all of it is made up.

`run` has generated choices and short answers, a run that those superseded, a likelihood run and the reply
store. Its `report.json` was written from inside `release-0.3`. One row of the workbook was edited.
"""

import json
from pathlib import Path

import pytest

from lmeval_mvlm import load_run
from lmeval_mvlm.backends.store import ReplyStore, engines_in, request_key, unfinished_keys
from tests.stored.test_stored_folders import assert_kept, report
from tests.support import ScriptedModel, evaluate

RUN = Path("run")
METRICS = {"ai2d": "acc", "xgqa": "match"}
each_model_folder = pytest.mark.parametrize("folder", ["scripted", "scripted+likelihood"])


@pytest.fixture(autouse=True)
def in_the_release(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "release-0.3")


def latest_results(folder):
    return max((RUN / folder).glob("results_*.json"))


def latest_samples(folder):
    date = latest_results(folder).stem.removeprefix("results_")
    logs = (RUN / folder).glob(f"samples_*_{date}.jsonl")
    samples = (json.loads(line) for log in logs for line in log.read_bytes().splitlines())
    return [sample for sample in samples if sample["filter"] == "multilingual"]


@each_model_folder
def test_the_latest_run_opens_with_its_stored_scores_and_replies(folder):
    opened, stored = load_run(RUN / folder), json.loads(latest_results(folder).read_bytes())
    scores = {f"{row.benchmark}_{row.language}": row.value for row in opened.scores.itertuples()}
    assert scores == {
        task: stored["results"][task][f"{METRICS[task.partition('_')[0]]},multilingual"]
        for task in stored["configs"]
    }
    rows = [(row.question, row.gold, row.reply) for row in opened.items.itertuples()]
    samples = latest_samples(folder)
    logged = [(each["doc"]["question"], each["doc"]["gold"], each["resps"][0][0]) for each in samples]
    assert sorted(rows) == sorted(logged)


def test_the_stored_probabilities_give_the_stored_figure():
    stored = json.loads(latest_results("scripted+likelihood").read_bytes())["results"]
    scores = load_run(RUN / "scripted+likelihood", metric="gold_probability").scores
    assert list(scores.value) == pytest.approx(
        [stored[task]["gold_probability,multilingual"] for task in ("ai2d_en", "ai2d_de")]
    )


def test_the_superseded_run_opens_by_its_file():
    assert list(load_run(min(RUN.glob("scripted/results_*.json"))).scores.rows) == [1]


def test_the_report_keeps_the_released_keys_and_values():
    assert_kept(json.loads((RUN / "report.json").read_bytes()), json.loads(report(RUN, "--json")), "")


def test_the_page_shows_the_recorded_command(tmp_path):
    report(RUN / "scripted", "--out", tmp_path / "page.html")
    assert "mvlm run scripted --base-url URL --tasks" in (tmp_path / "page.html").read_text("utf-8")


def test_the_store_gives_its_replies_and_the_requests_that_it_kept_whole():
    (engine,) = engines_in(RUN / "replies")
    parts = ReplyStore(RUN / "replies", engine).read()
    replies = {key: reply for part in parts for key, reply in part.replies.items()}
    generated = [reply.text for reply in replies.values() if not reply.likelihoods]
    assert sorted(generated) == sorted(sample["resps"][0][0] for sample in latest_samples("scripted"))
    assert len(replies) - len(generated) == len(latest_samples("scripted+likelihood"))
    assert not unfinished_keys(parts)
    requests = [request for part in parts for request in part.witnesses]
    assert {bool(request.answers) for request in requests} == {False, True}
    assert set(map(request_key, requests)) <= replies.keys()
    assert not any(image.fault() for request in requests for image in request.images)


def test_the_workbook_gives_its_translations_and_its_edit():
    model = ScriptedModel(lambda _: "Ja")
    evaluate(model, "pope_de", data="translation/data.yaml")
    prompts = [arguments[0] for arguments in model.asked]
    assert sum("Ist ein Stern im Bild?" in prompt for prompt in prompts) == 3
    assert sum("Gibt es ein" in prompt for prompt in prompts) == len(prompts) - 3
