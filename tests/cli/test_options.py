import json
import subprocess
import sys

import pytest

from tests.backends.standin import completion, standin
from tests.data.tables import choice_rows, write
from tests.support import mvlm

COMMANDS = ("run", "score", "report", "items", "compare", "check", "translate", "tasks", "export")


@pytest.fixture(scope="module")
def server():
    with standin(lambda body: completion("Yes")) as started:
        yield started


@pytest.fixture(scope="module")
def run(server, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    lists = ["--tasks", "pope_en,pope_de", "--tasks", "pope_fr,mme_de"]
    lists += ["--model-args", "enable_thinking=false", "--model-args", "timeout=9"]
    quick = ["--data", "sample", "--limit", 2, "--base-url", server.url]
    code, _, said = mvlm("run", "m", *lists, *quick, "--out", out)
    assert code == 0, said
    return out


def test_the_list_of_commands_cuts_no_sentence_short():
    lines = mvlm("--help")[1].partition("Commands:\n")[2].splitlines()
    assert [line.split()[0] for line in lines] == list(COMMANDS)
    assert not [line for line in lines if line.endswith("...")]


def test_help_waits_for_no_large_library():
    code = "import sys, lmeval_mvlm.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "PIL", "yaml"}.isdisjoint(imported)


def test_a_repeated_option_of_run_adds_to_its_list(run):
    (file,) = run.glob("m/results_*.json")
    results = json.loads(file.read_bytes())
    assert results["configs"].keys() == {"pope_en", "pope_de", "pope_fr", "mme_de"}
    assert results["config"]["model_args"].items() >= {("enable_thinking", False), ("timeout", 9)}


def test_a_repeated_option_of_the_other_commands_does_too(run, tmp_path):
    checked = mvlm("check", "--data", "sample", "--tasks", "pope_en", "--tasks", "mme_en", "--json")[1]
    assert list(json.loads(checked)) == ["pope_en", "mme_en"]
    assert "covers DE and FR" in " ".join(mvlm("report", run, "--mean", "de", "--mean", "FR")[1].split())
    assert "no Spanish task" in mvlm("compare", run, run, "--languages", "es", "--languages", "en")[2]
    mvlm("items", run, "--languages", "de", "--languages", "fr", "--out", tmp_path / "items.csv")
    assert {"reply_de", "reply_fr"} <= set((tmp_path / "items.csv").read_text("utf-8").split(","))
    lists = ["--to", "pl", "--to", "dutch", "--tasks", "pope", "--tasks", "mme"]
    said = mvlm("translate", *lists, "--data", "sample", "--out", tmp_path)[1]
    assert set(said.split()[-1].split(",")) == {"pope_pl", "mme_pl", "pope_nl", "mme_nl"}


def test_a_task_after_a_space_is_not_taken_for_a_second_model(server, tmp_path):
    quick = ["--data", "sample", "--base-url", server.url, "--out", tmp_path]
    code, _, said = mvlm("run", "m", "--tasks", "pope_en", "pope_de", *quick)
    assert (code, "pope_de is a task" in said, list(tmp_path.iterdir())) == (2, True, [])


def test_a_run_says_once_why_a_figure_is_missing(server, tmp_path, caplog):
    quick = ["--data", "sample", "--limit", 1, "--base-url", server.url, "--out", tmp_path]
    _, table, said = mvlm("run", "m", "--tasks", "mme_de,mme_fr", *quick)
    assert (table.count("needs a whole pair"), "NaN" in said + caplog.text) == (1, False)


def test_without_tasks_data_that_is_not_the_suite_says_what_to_give(server, tmp_path):
    for code in ("en", "de"):
        write(tmp_path / f"ai2d_{code}.tsv", choice_rows())
    code, _, said = mvlm("run", "m", "--data", tmp_path, "--base-url", server.url, "--out", tmp_path / "run")
    assert (code, "lacks 23" in said, said.split()[-2:]) == (2, True, ["--tasks", "ai2d_en,ai2d_de"])


def test_a_run_says_what_it_waits_for_and_why_it_has_fewer_requests_than_replies(server, tmp_path):
    rows = choice_rows()
    for name in ("scienceqa", "ai2d"):
        write(tmp_path / f"{name}_en.tsv", rows)
    arguments = ["--tasks=scienceqa_en,ai2d_en", "--data", tmp_path, "--base-url", server.url]
    code, _, said = mvlm("run", "m", *arguments, "--out", tmp_path / "run")
    assert code == 0, said
    assert said.splitlines()[:2] == ["Loading the data of scienceqa_en, ai2d_en", "Connecting to m"]
    assert f"{2 * len(rows)} replies: 0 reused, {2 * len(rows)} new." in said
    assert f"took {len(rows)} requests" in said
    assert "fewer requests than rows" in mvlm("run", "m", *arguments, "--dry-run")[1]


def test_the_list_of_tasks_labels_each_benchmarks_languages_and_data():
    lines = [" ".join(line.split()) for line in mvlm("tasks")[1].splitlines()]
    start = lines.index("pope: POPE (yes or no; metric: f1)")
    assert lines[start + 2] == "languages: de es fr it data: VillanovaAI/multi-pope"
