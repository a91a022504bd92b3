import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.cli import main
from lmeval_mvlm.data.loader import Loader
from lmeval_mvlm.harness.groups import expand, groups, select, without_overlap
from lmeval_mvlm.runs.finding import load_runs
from tests.backends.hf.tiny import save_tiny
from tests.backends.processes import SCRIPTS
from tests.backends.standin import by_length, completion, standin
from tests.support import BENCHMARKS, TASKS

LOCAL = ["--tasks=pope_en", "--limit=4", "--max-new-tokens=3"]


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
    (file,) = out.glob("*/results_*.json")
    return json.loads(file.read_text())


def logs(folder):
    return [file.read_text() for file in sorted(folder.glob("*/samples_*"))]


def test_the_same_command_again_reuses_every_reply_and_leaves_one_run(mvlm, out, tiny):
    assert mvlm(tiny, *LOCAL)[0] == 0
    first = logs(out)
    code, said = mvlm(tiny, *LOCAL)
    assert code == 0
    assert f"4 replies: 4 reused, {results(out)['config']['mvlm']['capped']} hit the length cap." in said
    assert logs(out) == first
    assert not (out / "earlier").exists()
    (run,) = load_runs([out])
    assert run.model == "models0/tiny"
    assert list(out.glob("*/report.html"))


@pytest.mark.parametrize(
    "change",
    ["--dtype=bfloat16", "--max-new-tokens=2", "--model-args=do_image_splitting=false", "--prompt=english"],
)
def test_other_settings_reuse_nothing_and_destroy_nothing(mvlm, out, tiny, change):
    mvlm(tiny, *LOCAL, "--tasks=pope_de")
    first = logs(out)
    code, said = mvlm(tiny, *LOCAL, "--tasks=pope_de", change)
    (shelf,) = (out / "earlier").iterdir()
    assert code == 0
    assert results(out)["config"]["mvlm"]["reused"] == 0
    assert str(shelf) in said
    assert logs(shelf) == first
    assert len(load_runs([out])) == len(load_runs([shelf])) == 1


def test_a_checkpoint_is_known_by_its_weights(mvlm, out, tiny, tmp_path):
    mvlm(tiny, *LOCAL)
    copy = shutil.copytree(tiny, tmp_path / "copy")
    assert "4 reused" in mvlm(copy, *LOCAL)[1]
    save_tiny("idefics3", copy, seed=1)
    assert " 0 reused" in mvlm(copy, *LOCAL)[1]
    assert len(load_runs([out])) == 2


def test_further_tasks_join_the_run_and_further_rows_replace_it(mvlm, out, tiny):
    mvlm(tiny, *LOCAL)
    mvlm(tiny, *LOCAL, "--tasks=ai2d_it", "--batch-size=2")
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
            assert "6 replies: 0 reused, 6 hit the length cap." in said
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
        assert all(line.startswith(("Asking", "mvlm: Stopped")) for line in said.splitlines() if line)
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
        (["--tasks=,"], "no task"),
        (["--data=."], "pope_en"),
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
    code, said = mvlm(tmp_path, "--tasks=pope_en", *arguments)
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
