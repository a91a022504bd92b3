"""`mvlm run` does without lm-eval's evaluator, and must store what that would."""

import json
import subprocess
import sys

import pytest

from lmeval_mvlm import load_run
from tests.backends.standin import completion, standin, text_of
from tests.support import evaluate, mvlm

TASKS = ["pope", "mmbench_en", "mmbench_de"]
REPLIES = ["A", "Ja", "No.", "B", "Hm.", "Oui"]


@pytest.fixture(scope="module")
def server():
    with standin(lambda body: completion(REPLIES[len(text_of(body)) % len(REPLIES)])) as running:
        yield running


def run(server, out, *options, tasks=TASKS):
    asked = ["--base-url", server.url, "--data", "sample", "--tasks", ",".join(tasks)]
    code, _, errors = mvlm("run", "m", *asked, "--out", out, *options)
    assert code == 0, errors
    return errors


def as_json(value):
    return json.dumps(json.loads(json.dumps(value)), sort_keys=True)


def contents(folder):
    return {file: file.read_bytes() for file in folder.glob("m/*.json*")}


@pytest.mark.parametrize("blind", [False, True])
def test_results_and_logs_are_those_of_lm_evals_evaluator(server, tmp_path, blind):
    run(server, tmp_path / "ours", "--blind" if blind else "--sighted")
    evaluate(
        "mvlm-api",
        TASKS,
        model_args=f"model=m,base_url={server.url}",
        blind=blind,
        output=tmp_path / "theirs",
    )
    ours, theirs = (next(tmp_path.glob(f"{side}/*/results_*.json")) for side in ("ours", "theirs"))
    results = [json.loads(file.read_bytes()) for file in (ours, theirs)]
    for part in (
        "results",
        "groups",
        "group_subtasks",
        "versions",
        "n-shot",
        "higher_is_better",
        "n-samples",
    ):
        assert as_json(results[0][part]) == as_json(results[1][part]), part
    for task, config in results[0]["configs"].items():
        assert config.items() <= results[1]["configs"][task].items()
        logs = [
            next(file.parent.glob(f"samples_{task}_*")).read_bytes().splitlines() for file in (ours, theirs)
        ]
        assert list(map(json.loads, logs[0])) == list(map(json.loads, logs[1]))


def test_a_finished_run_never_changes_and_opens_by_its_file(server, tmp_path):
    run(server, tmp_path, tasks=["pope_en"])
    [first], before = tmp_path.glob("m/results_*.json"), contents(tmp_path)
    assert str(first) in run(server, tmp_path, "--prompt", "short", tasks=["pope_en", "pope_de"])
    assert before.items() < contents(tmp_path).items()
    assert list(load_run(tmp_path).scores.language) == ["en", "de"]
    assert list(load_run(first).scores.language) == ["en"]
    assert mvlm("score", tmp_path, "--json")[0] == 0


def test_a_run_on_a_server_does_not_import_lm_eval(server, tmp_path):
    code = (
        "import sys, lmeval_mvlm; "
        f"lmeval_mvlm.evaluate('m', base_url={server.url!r}, data='sample', tasks='pope_en'); "
        "assert 'lm_eval' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_superseded_run_is_never_joined_to_a_later_one(server, tmp_path):
    run(server, tmp_path, tasks=["pope_de"])
    run(server, tmp_path, "--prompt", "short", tasks=["pope_en"])
    run(server, tmp_path, tasks=["pope_en"])
    first, second, _ = sorted(tmp_path.glob("m/results_*.json"))
    assert len(load_run(tmp_path, first).summary.runs) == 2
    second.unlink()
    assert list(load_run(tmp_path).scores.language) == ["en"]


def test_a_servers_runs_of_other_languages_join_and_are_marked_without_proof(server, tmp_path):
    run(server, tmp_path, tasks=["pope_en", "pope_de"])
    assert load_run(tmp_path).summary.runs[0].title == "m (sample)"
    run(server, tmp_path, tasks=["pope_es", "pope_fr", "pope_it"])
    joined = load_run(tmp_path)
    assert list(joined.scores.language) == ["en", "de", "es", "fr", "it", "multilingual"]
    assert joined.summary.runs[0].title == "m (sample) (unproven model)"
