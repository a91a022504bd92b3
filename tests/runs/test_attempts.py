"""What a run that fails leaves behind, and which checkpoints are one training."""

import errno
import fcntl
import json
import shutil
from pathlib import Path

import pytest

from lmeval_mvlm import load_run
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import completion, standin
from tests.report.making import choice_rows, reported, run_on
from tests.support import mvlm

LOCAL = ["--data", "sample", "--tasks", "ai2d_en", "--limit", 2, "--max-new-tokens", 1]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("model"))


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


def checkpoint(tiny, folder, **state):
    shutil.copytree(tiny, folder)
    if state:
        (folder / "trainer_state.json").write_text(json.dumps(state))
    return folder


def sweeps(out):
    return sorted(list(sweep.places) for sweep in load_run(out).summary.sweeps)


def test_a_damaged_checkpoint_is_named_and_the_others_are_scored(tiny, tmp_path):
    folders = [checkpoint(tiny, tmp_path / f"sft/checkpoint-{step}") for step in (1, 2, 3, 4)]
    weights = folders[0] / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    (folders[2] / "config.json").unlink()
    code, _, errors = mvlm("run", *folders, *LOCAL, "--out", tmp_path / "run")
    assert code == 1
    assert "have no score: sft/checkpoint-1, sft/checkpoint-3." in errors
    assert sweeps(tmp_path / "run") == [[2, 4]]


def test_a_broken_checkpoint_blocks_the_gate_and_a_misspelt_argument_does_not(tiny, tmp_path):
    folder, out = checkpoint(tiny, tmp_path / "final"), tmp_path / "run"
    assert mvlm("run", folder, *LOCAL, "--out", out)[0] == 0
    for slip in ("--dtype=flaot32", "--device=gpu", "--model-args=do_image_spliting=false"):
        assert mvlm("run", folder, *LOCAL, "--out", out, slip)[0] == 2
    assert "did not finish" not in mvlm("compare", out, out)[2]
    (folder / "tokenizer.json").unlink()
    assert mvlm("run", folder, *LOCAL, "--out", out)[0] == 2
    assert "did not finish" in mvlm("compare", out, out)[2]


def test_the_step_is_found_above_the_models_folder_and_trainings_stay_apart(tiny, tmp_path):
    paths = [f"grpo/global_step_{step}/actor/huggingface" for step in (20, 100)]
    paths += [
        f"{rate}/out/checkpoint-{step}" for rate, step in (("lr1", 1), ("lr1", 3), ("lr2", 2), ("lr2", 4))
    ]
    folders = [checkpoint(tiny, tmp_path / path) for path in paths]
    assert mvlm("run", *folders, *LOCAL, "--out", tmp_path / "run")[0] == 0
    assert sweeps(tmp_path / "run") == [[1, 3], [2, 4], [20, 100]]
    names = {sweep.name for sweep in load_run(tmp_path / "run").summary.sweeps}
    assert names == {"grpo/actor/huggingface", "out (training 1)", "out (training 2)"}


def test_another_trainings_checkpoints_of_the_same_steps_are_added_beside_the_first(tiny, tmp_path):
    other = save_tiny("idefics3", tmp_path / "other", seed=1)
    for rate, model in (("lr1", tiny), ("lr2", other)):
        folders = [checkpoint(model, tmp_path / f"{rate}/out/checkpoint-{step}") for step in (1, 2)]
        assert mvlm("run", *folders, *LOCAL, "--out", tmp_path / "run")[0] == 0
    assert sweeps(tmp_path / "run") == [[1, 2], [1, 2]]
    assert mvlm("run", folders[0], *LOCAL, "--out", tmp_path / "run")[0] == 0
    assert len(load_run(tmp_path / "run").summary.runs) == 4


def test_a_loss_that_was_logged_as_null_does_not_stop_a_sweep(tiny, tmp_path):
    history = [{"step": 1, "loss": None}]
    folders = [checkpoint(tiny, tmp_path / f"sft/step-{step}", log_history=history) for step in (1, 2)]
    assert mvlm("run", *folders, *LOCAL, "--out", tmp_path / "run")[0] == 0
    assert sweeps(tmp_path / "run") == [[1, 2]]


@pytest.mark.parametrize(
    ("losses", "max_steps", "expected"),
    [([], 3, [[1, 2]]), ([0.9], 2, [[1, 2]]), ([0.5], 3, [[1, 2, 3]])],
    ids=["longer", "other losses", "continued"],
)
def test_a_checkpoint_left_by_another_training_is_no_part_of_the_curve(
    tiny, tmp_path, losses, max_steps, expected
):
    def saved(step, losses, max_steps):
        history = [{"step": 1, "loss": loss} for loss in losses]
        folder = Path(tmp_path, f"sft/checkpoint-{step}")
        return checkpoint(tiny, folder, global_step=step, max_steps=max_steps, log_history=history)

    folders = [saved(1, [0.5], 2), saved(2, [0.5], 2), saved(3, losses, max_steps)]
    assert mvlm("run", *folders, *LOCAL, "--out", tmp_path / "run")[0] == 0
    assert sweeps(tmp_path / "run") == expected


def test_a_translation_that_is_partly_english_is_marked(tmp_path):
    run = run_on(tmp_path, {"ai2d_en": choice_rows(), "ai2d_de": choice_rows()})
    assert "partly English" not in mvlm("report", run)[1]
    german = tmp_path / "data/ai2d_de.tsv"
    german.write_text(german.read_text().replace(" (de)", "", 10))
    with standin(lambda body: completion("A")) as server:
        asked = ["--base-url", server.url, "--data", german.parent, "--tasks", "ai2d_de"]
        assert "(partly English)" in mvlm("run", "m", *asked, "--out", tmp_path / "alone")[1]
    assert "Partly English" in " ".join(reported(tmp_path / "alone")[0]["notes"])
