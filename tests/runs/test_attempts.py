"""What a run that fails leaves behind."""

import errno
import fcntl
import shutil

import pytest

from tests.backends.standin import completion, standin
from tests.support import mvlm

LOCAL = ["--data", "sample", "--tasks", "ai2d_en", "--limit", 2, "--max-new-tokens", 1]


@pytest.fixture
def served(tmp_path):
    """`run` asks into `new`, which has a finished run. `gate` compares that with a copy."""

    def respond(body):
        return completion("A") if body["model"] == "m" else (404, {"error": "no such model"})

    with standin(respond) as server:

        def run(*options, model="m", tasks="ai2d_en,ai2d_de", data="sample"):
            asked = ["--base-url", server.url, "--data", data, "--tasks", tasks, "--out", tmp_path / "new"]
            return mvlm("run", model, *asked, "--model-args", "max_retries=0", *options)[0]

        def fail(*options, status=500, code=1):
            server.respond = lambda body: (status, {})
            assert run(*options) == code
            server.respond = respond

        def gate():
            return mvlm("compare", tmp_path / "base", tmp_path / "new", "--max-loss", 90)[0]

        assert run() == 0
        shutil.copytree(tmp_path / "new", tmp_path / "base")
        yield run, fail, gate


def test_a_failure_blocks_the_gate_until_the_same_tasks_have_finished_in_the_same_way(served):
    run, fail, gate = served
    fail()
    assert run("--blind") == 0
    assert gate() == 2
    assert run(tasks="ai2d_de") == 0
    assert gate() == 2
    assert run() == 0
    assert gate() == 0


def test_a_failed_blind_run_blocks_the_gate_too(served):
    run, fail, gate = served
    fail("--blind")
    assert run() == 0
    assert gate() == 2
    assert run("--blind") == 0
    assert gate() == 0


@pytest.mark.parametrize("status", [401, 403])
def test_a_key_that_has_expired_blocks_the_gate(served, status):
    _, fail, gate = served
    fail(status=status, code=2)
    assert gate() == 2


def test_a_sweep_that_stops_blocks_the_gate_for_the_models_that_it_did_not_reach(served, tmp_path):
    run, _, _ = served
    (tmp_path / "ai2d_en.tsv").write_text("index\tquestion\n")
    assert run("m", model="first", tasks="ai2d_en", data=tmp_path) == 2
    assert "did not finish" in mvlm("compare", tmp_path / "base", tmp_path / "new/m")[2]


def test_data_that_cannot_be_loaded_blocks_the_gate(served, tmp_path):
    run, _, gate = served
    (tmp_path / "ai2d_en.tsv").write_text("index\tquestion\n")
    assert run(tasks="ai2d_en", data=tmp_path) == 2
    assert gate() == 2


def test_a_wrong_call_leaves_no_trace(served, tmp_path):
    run, _, gate = served
    before = sorted(tmp_path.glob("new/*")) + sorted(tmp_path.glob("new/m/*"))
    assert run(tasks="ai2d_enn") == 2
    assert run(data=tmp_path / "typo") == 2
    assert run(data=tmp_path) == 2
    assert run("--prompt", "typo.yml") == 2
    assert run("--model-args", "timout=3") == 2
    assert run(model="typo") == 2
    assert run("--base-url", "no-address") == 2
    assert run("--model-args", 'extra_body={"model": "n"}') == 2
    assert run("--model-args", "timeout=soon") == 2
    assert run("--model-args", "enable_thinking=maybe") == 2
    assert mvlm("run", tmp_path / "no-checkpoint", *LOCAL, "--out", tmp_path / "new")[0] == 2
    assert sorted(tmp_path.glob("new/*")) + sorted(tmp_path.glob("new/m/*")) == before
    assert gate() == 0


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_runs(served, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert served[0]() == 0
