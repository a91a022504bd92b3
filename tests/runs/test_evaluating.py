import gc
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.backends.hf import loading as engine
from lmeval_mvlm.cli import main
from lmeval_mvlm.data.load import Loader, select
from lmeval_mvlm.pack.benchmarks import expand, groups, without_overlap
from lmeval_mvlm.runs.folder import log_of, results_files
from lmeval_mvlm.runs.opening import load_runs
from tests import support
from tests.backends.hf.tiny import picture, save_tiny
from tests.backends.processes import SCRIPTS
from tests.backends.standin import by_length, completion, standin
from tests.support import BENCHMARKS, TASKS

QUICK = ["--limit=4", "--max-new-tokens=3"]
LOCAL = ["--tasks=pope_en", *QUICK]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def mvlm(out, monkeypatch, capsys):
    """Give the exit status and stderr of `mvlm run` on the sample."""
    monkeypatch.setenv("TQDM_DISABLE", "1")

    def run(*arguments):
        monkeypatch.setattr(
            sys, "argv", ["mvlm", "run", "--data=sample", f"--out={out}", *map(str, arguments)]
        )
        capsys.readouterr()
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, capsys.readouterr().err

    return run


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("models") / "tiny")


def results(out):
    (file,) = results_files(out)
    return json.loads(file.read_text())


def logs(folder):
    return [
        log_of(file, task).read_text()
        for file in results_files(folder)
        for task in sorted(json.loads(file.read_text())["configs"])
    ]


def test_the_same_command_again_reuses_every_reply_and_leaves_one_run(mvlm, out, tiny):
    assert mvlm(tiny, *LOCAL)[0] == 0
    first = logs(out)
    code, said = mvlm(tiny, *LOCAL)
    assert code == 0
    assert "4 replies: 4 reused, 0 new." in said
    assert logs(out) == first
    (run,) = load_runs([out])
    assert run.model == "/".join(Path(tiny).parts[-2:])
    assert list(out.glob("*/report.html"))


@pytest.mark.parametrize(
    "change",
    ["--dtype=bfloat16", "--max-new-tokens=2", "--model-args=do_image_splitting=false", "--prompt=english"],
)
def test_other_settings_reuse_nothing_and_destroy_nothing(mvlm, out, tiny, change):
    mvlm(tiny, *QUICK, "--tasks=pope_de")
    first, (earlier,) = logs(out), results_files(out)
    code, said = mvlm(tiny, *QUICK, "--tasks=pope_de", change)
    assert code == 0
    assert results(out)["config"]["mvlm"]["reused"] == 0
    assert str(earlier) in said
    assert logs(earlier) == first
    assert len(load_runs([out])) == len(load_runs([earlier])) == 1


def test_a_checkpoint_is_known_by_its_weights(mvlm, out, tiny, tmp_path):
    mvlm(tiny, *LOCAL)
    copy = shutil.copytree(tiny, tmp_path / "copy")
    assert "4 reused" in mvlm(copy, *LOCAL)[1]
    save_tiny("idefics3", copy, seed=1)
    assert " 0 reused" in mvlm(copy, *LOCAL)[1]
    assert len(load_runs([out])) == 2


def test_further_tasks_join_the_run_and_further_rows_replace_it(mvlm, out, tiny):
    mvlm(tiny, *LOCAL)
    mvlm(tiny, *QUICK, "--tasks=ai2d_it", "--batch-size=2")
    (run,) = load_runs([out])
    assert run.tasks.keys() == {"pope_en", "ai2d_it"}
    assert "6 replies: 4 reused" in mvlm(tiny, *LOCAL, "--limit=6")[1]
    assert results(out)["config"]["limit"] == 6


def test_a_finished_server_run_is_asked_again_of_another_model(mvlm, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key")
    with standin() as server:
        for word, ratio in (("Yes", 1), ("No", 0)):
            server.respond = lambda body, word=word: completion(word, "length")
            code, said = mvlm("org/m", "--tasks= POPE_en, pope_en", "--limit=6", "--base-url", server.url)
            assert code == 0
            assert "6 replies: 0 reused, 6 new. 6 hit the token limit." in said
            assert results(out)["results"]["pope_en"]["yes_ratio,multilingual"] == ratio
    assert results(out)["model_name"] == "org/m"
    assert not any(b"sk-test-key" in file.read_bytes() for file in out.rglob("*") if file.is_file())


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes(mvlm, out, tmp_path, stop, status):
    release = threading.Event()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"

    def respond(body):
        if len(server.bodies) == 6:
            os.kill(process.pid, stop)
            release.wait()  # the run must not wait for this reply
        return by_length(body)

    with standin(respond) as server:
        arguments = ["m", "--tasks=ai2d_en", "--concurrency=1", "--base-url", server.url]
        process = subprocess.Popen(
            [SCRIPTS / "mvlm", "run", *arguments, "--data=sample", "--out", out],
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
            release.set()
        assert process.returncode == status
        if stop == signal.SIGINT:  # after a kill, Python 3.14 itself lists the semaphores that it clears up
            expected = "Loading", "Connecting", "Asking", "mvlm: Stopped"
            assert all(line.startswith(expected) for line in said.splitlines() if line)
        assert "10 replies: 5 reused" in mvlm(*arguments)[1]
        assert len(server.bodies) == 11 + 5 + 9  # the stored ones are checked, and nine at the end
        mvlm(*arguments, "--out", tmp_path / "unbroken")
    assert logs(out) == logs(tmp_path / "unbroken")


@contextmanager
def room_for(size):
    """Writes past `size` fail, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("room", "kept"), [(35_000, 3), (150_000, 10)], ids=["replies", "results"])
def test_a_run_resumes_after_a_full_disk(mvlm, out, room, kept):
    with standin(lambda body: completion("A" + " " * 10_000)) as server:
        arguments = ["m", "--tasks=ai2d_en", "--base-url", server.url]
        mvlm(*arguments)
        first = logs(out)
        shutil.rmtree(out / "replies")
        with room_for(room):
            code, said = mvlm(*arguments)
        assert code == 2
        assert "File too large. The replies so far are kept" in said
        assert logs(out) == first
        assert f"10 replies: {kept} reused" in mvlm(*arguments)[1]
    assert logs(out) == first
    assert sorted(path.name for path in out.iterdir()) == ["m", "replies"]


def test_a_failing_server_gives_no_score(mvlm, out):
    with standin(lambda body: (500, {"error": "engine dead"})) as server:
        code, said = mvlm("m", "--tasks=pope_en", "--base-url", server.url)
    assert code == 1
    assert "engine dead" in said
    assert not list(out.glob("*/results_*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--tasks=pope_dee"], "Did you mean 'pope_de'"),
        (["--tasks=,"], "`tasks` is empty"),
        (["--data=.", "--tasks=pope_en"], "pope_en"),
        (["--prompt=german"], "prompt"),
        (["--concurrency=4"], "needs --base-url"),
        (["--dtype=float32", "--base-url=http://127.0.0.1/v1"], "--dtype does not go with"),
        (["--model-args=fast"], "key=value"),
        (["--model-args=dtype=float32", "--dtype=float16"], "`dtype` is set by"),
        (["--limit=0"], "--limit"),
        ([], "not a transformers checkpoint"),
    ],
)
def test_a_wrong_call_is_refused_before_the_model_is_loaded(mvlm, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    code, said = mvlm(tmp_path, *arguments)
    assert code == 2
    assert cause in said


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([*groups(), *TASKS, "pope_*", "*_de"]), min_size=1, max_size=5))
def test_overlapping_names_give_each_task_once_and_every_mean(names):
    wanted = select(",".join(names), Loader("sample"))
    chosen = without_overlap(wanted)
    assert sorted(task for name in chosen for task in expand([name])) == sorted(wanted)
    for benchmark in BENCHMARKS:
        translations = set(expand([f"{benchmark}_multilingual"]))
        if translations <= set(wanted):
            assert any(translations <= set(expand([name])) for name in chosen)


def test_a_sweep_holds_one_model_at_a_time_and_skips_those_that_are_done(mvlm, out, tmp_path, monkeypatch):
    folders = [
        save_tiny("idefics3", tmp_path / "sft" / name, len(name)) for name in ("checkpoint-1000", "ckpt-200")
    ]
    folders.append(save_tiny("idefics3", tmp_path / "sft" / "final"))
    (tmp_path / "sft" / "final" / "trainer_state.json").write_text('{"global_step": 1200}')
    networks, usual = [], engine.load_network

    def load(*arguments, **options):
        assert not any(earlier() for earlier in networks)
        networks.append(weakref.ref(network := usual(*arguments, **options)))
        return network

    def loads(*arguments):
        before = len(networks)
        assert mvlm(*arguments)[0] == 0
        gc.collect()
        return len(networks) - before

    monkeypatch.setattr(engine, "load_network", load)
    assert loads(folders[0], *LOCAL) == 1
    assert loads(*folders, *LOCAL, "--batch-size=2") == 2
    steps = sorted(json.loads(file.read_text())["config"]["step"] for file in out.glob("*/results_*.json"))
    assert steps == [200, 1000, 1200]
    assert (out / "report.html").is_file()
    assert loads(*folders, *LOCAL) == 0
    assert not list(out.rglob("unfinished.txt"))
    save_tiny("idefics3", folders[0], seed=1)
    next(out.glob("*final/samples_*")).unlink()
    assert loads(*folders, *LOCAL) == 2
    assert loads(*folders[:2], *LOCAL, "--prompt=short") == 2


def test_a_translations_subset_is_run_again_once_english_gives_another(mvlm, tiny, tmp_path):
    def write(code, question):
        rows = [(f"{it}\t{question(it)}\tyes\t{it}.png\n") for it in range(6)]
        (tmp_path / f"pope_{code}.tsv").write_text("index\tquestion\tanswer\timage\n" + "".join(rows))

    for number in range(6):
        (tmp_path / f"{number}.png").write_bytes(picture(number).read())
    write("de", "Ist da Ding {}?".format)
    arguments = [tiny, shutil.copytree(tiny, tmp_path / "copy"), "--tasks=pope_de", "--max-new-tokens=1"]
    for order in (lambda it: it, lambda it: 6 - it):
        write("en", lambda it, order=order: f"Is there a thing {order(it)}?")
        code, said = mvlm(*arguments, "--subset=0.1", f"--data={tmp_path}")
        assert (code, said.count("Skipped")) == (0, 0)


def test_a_sweep_does_not_take_one_log_scored_again_for_the_finished_run(mvlm, out, tiny, tmp_path):
    options = [*QUICK, "--tasks=pope_en,ai2d_en"]
    mvlm(tiny, *options, "--out", tmp_path / "first")
    assert support.mvlm("score", *tmp_path.glob("first/*/samples_pope_*"), "--out", out)[0] == 0
    code, said = mvlm(tiny, shutil.copytree(tiny, tmp_path / "copy"), *options)
    assert (code, said.count("Skipped")) == (0, 0)


def test_a_sweep_finds_all_its_checkpoints_before_it_asks_one(mvlm, out, tiny, tmp_path):
    code, said = mvlm(tiny, tmp_path / "checkpoint-300", *LOCAL)
    assert (code, "checkpoint-300" in said, out.exists()) == (2, True, False)


def test_a_run_that_is_scored_again_in_its_own_folder_keeps_its_results(mvlm, out):
    with standin() as server:
        mvlm("m", "--tasks=ai2d_en", "--base-url", server.url)
    live, (file,) = results(out), results_files(out)
    assert support.mvlm("score", out, "--out", out)[0] == 0
    assert results(file) == live != results(out)


def test_two_checkpoints_of_one_name_are_refused(mvlm, tiny, tmp_path):
    copies = [shutil.copytree(tiny, tmp_path / name / "out" / "final") for name in "ab"]
    code, said = mvlm(*copies, *LOCAL)
    assert code == 2
    assert "under the name out/final" in said


def test_blind_and_subset_runs_stand_beside_the_full_one(mvlm, out):
    def sees(body):
        return completion("A" if isinstance(body["messages"][-1]["content"], list) else "B")

    with standin(sees) as server:
        arguments = ["m", "--tasks=ai2d_en", "--base-url", server.url]
        said = [mvlm(*arguments, *more)[1] for more in ([], ["--blind"], ["--subset=0.4"])]
    assert [re.search(r"\d+ replies: \d+ reused", it)[0] for it in said] == [
        "10 replies: 0 reused",
        "10 replies: 0 reused",
        "4 replies: 0 reused",  # this server gives no proof of its model
    ]
    tasks = [run.tasks["ai2d_en"] for run in load_runs([out])]
    assert {(it.spec.blind, it.spec.subset, *set(it.log.replies)) for it in tasks} == {
        (False, None, "A"),
        (True, None, "B"),
        (False, 0.4, "A"),
    }
