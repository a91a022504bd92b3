"""Sweeps over checkpoints: one that fails, their steps, and which are of one training."""

import json
import shutil
from pathlib import Path

import pytest

from lmeval_mvlm import load_run
from tests.backends.hf.tiny import save_tiny
from tests.backends.standin import completion, standin
from tests.support import mvlm

LOCAL = ["--data", "sample", "--tasks", "ai2d_en", "--limit", 2, "--max-new-tokens", 1]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("model"))


def checkpoint(tiny, folder, **state):
    shutil.copytree(tiny, folder)
    if state:
        (folder / "trainer_state.json").write_text(json.dumps(state))
    return folder


def sweeps(out):
    return sorted(list(sweep.checkpoints) for sweep in load_run(out).summary.sweeps)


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


def test_one_trainings_checkpoints_are_asked_in_order_of_step(tmp_path):
    names = "checkpoint-1000", "checkpoint-1500", "checkpoint-500"
    with standin(lambda body: completion("A")) as server:
        assert mvlm("run", *names, *LOCAL, "--base-url", server.url, "--out", tmp_path)[0] == 0
    asked = dict.fromkeys(body["model"] for body in server.bodies)
    assert list(asked) == ["checkpoint-500", "checkpoint-1000", "checkpoint-1500"]
