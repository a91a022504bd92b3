import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.backends.processes import SCRIPTS
from tests.support import mvlm

COMMAND = f"{sys.executable} {Path(__file__).with_name('fake_vllm.py')}"


@pytest.fixture
def weights(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text("{}")
    (tmp_path / "model" / "model.safetensors").write_text("Yes")
    return tmp_path / "model" / "model.safetensors"


def arguments(folder, more=""):
    options = ["--engine=vllm", "--tasks=pope_en", "--limit=4", "--data=sample", "--out", folder / "run"]
    return ["run", folder / "model", *options, f"--model-args=vllm={COMMAND},trace={folder}/trace,{more}"]


def trace(folder):
    return json.loads((folder / "trace.json").read_text())


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_until_all_have_ended(folder):
    wait_until(lambda: not any(map(is_running, trace(folder)["pids"])))


def test_a_checkpoint_is_served_on_loopback_and_known_by_its_weights(tmp_path, weights, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:0")
    more = (
        'enforce_eager=true,enable_prefix_caching=false,limit_mm_per_prompt={"image":1,"video":0},timeout=99'
    )
    names = set()
    for text, reused, ratio in (("Yes", 0, 1), ("Yes", 4, 1), ("No", 0, 0)):
        weights.write_text(text)
        code, _, said = mvlm(*arguments(tmp_path, more), "--dtype=bfloat16")
        assert (code, f"4 replies: {reused} reused" in said) == (0, True)
        file = max(tmp_path.glob("run/*/results_*.json"))
        results = json.loads(file.read_text())
        assert results["results"]["pope_en"]["yes_ratio,multilingual"] == ratio
        names.add(trace(tmp_path)["arguments"][-1])
        wait_until_all_have_ended(tmp_path)
    assert len(names) == 3  # so that no run's server can answer for another's
    assert results["config"]["mvlm"]["engine"]["checkpoint"].keys() == {"sha256"}
    passed = " ".join(trace(tmp_path)["arguments"])
    assert passed.startswith(f"serve {weights.parent} --dtype bfloat16")
    assert "--enforce-eager --no-enable-prefix-caching" in passed
    assert '--limit-mm-per-prompt {"image":1,"video":0}' in passed
    assert "--max-model-len auto --interleave-mm-strings --host 127.0.0.1" in passed


def test_weights_that_cannot_be_hashed_are_checked_against_the_server(tmp_path, weights):
    weights.with_name("config.json").unlink()
    for text, reused in (("Yes", 0), ("Yes", 4), ("No", 0)):
        weights.write_text(text)
        assert f"4 replies: {reused} reused" in mvlm(*arguments(tmp_path))[2]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_no_process_outlives_a_stopped_run(tmp_path, weights, stop, status):
    weights.rename(weights.with_suffix(".gguf"))  # with nothing to hash, torch is not imported
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"
    with subprocess.Popen(
        [SCRIPTS / "mvlm", *arguments(tmp_path, "hang=true")], start_new_session=True
    ) as run:
        try:
            wait_until((tmp_path / "trace.asked").exists)
            assert all(map(is_running, trace(tmp_path)["pids"]))
            os.killpg(run.pid, stop)
            assert run.wait(120) == status
        finally:
            run.kill()
    wait_until_all_have_ended(tmp_path)


def test_a_server_that_does_not_start_is_quoted(tmp_path, weights):
    weights.unlink()
    code, _, said = mvlm(*arguments(tmp_path, "max_model_len=512"))
    assert code == 1
    assert "ValueError: The folder has no weights" in said
    assert "root cause" not in said
    assert "auto" not in trace(tmp_path)["arguments"]
    wait_until_all_have_ended(tmp_path)


@pytest.mark.parametrize(
    ("more", "option", "cause"),
    [
        ("host=0.0.0.0", "--limit=1", "`host` cannot be set"),
        ("hf_token=secret", "--limit=1", "HF_TOKEN"),
        ("vllm=no-such-command", "--limit=1", "Install vLLM"),
        ("", "--device=cpu", "--device does not go with --engine vllm"),
        ("", "--base-url=http://127.0.0.1/v1", "--base-url does not go with"),
        ("", "--engine=vlm", "Did you mean 'vllm'"),
    ],
)
def test_a_wrong_call_starts_nothing(tmp_path, more, option, cause):
    code, _, said = mvlm(*arguments(tmp_path, more), option)
    assert code == 2
    assert cause in said
    assert not (tmp_path / "trace.json").exists()


def test_a_sweep_starts_no_server_for_a_checkpoint_that_is_done(tmp_path, weights):
    later = shutil.copytree(weights.parent, tmp_path / "later")
    (later / weights.name).write_text("No")
    assert mvlm(*arguments(tmp_path))[0] == 0
    code, _, said = mvlm(*arguments(tmp_path), later)
    assert (code, said.count("Skipped"), said.count("Starting vLLM")) == (0, 1, 1)
    assert str(later) in trace(tmp_path)["arguments"]
