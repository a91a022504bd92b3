"""A short training of a tiny model. As a program, it is one of several processes."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments, set_seed

from lmeval_mvlm import MvlmCallback, evaluate
from tests.backends.processes import SCRIPTS, free_port
from tests.backends.test_ranks import ENVIRONMENT

ROOT = Path(__file__).parents[2]
EXAMPLE = runpy.run_path(str(ROOT / "examples" / "finetune.py"))
QUICK = {"tasks": "pope_en", "data": "sample", "limit": 6, "max_new_tokens": 4}


def trainer_for(checkpoint, out, callbacks, **options):
    set_seed(0)
    processor = AutoProcessor.from_pretrained(checkpoint)
    model = AutoModelForImageTextToText.from_pretrained(checkpoint)
    for layer in model.get_decoder().layers:
        layer.self_attn.attention_dropout = 0.3
    usual = {"max_steps": 2, "logging_steps": 1, "per_device_train_batch_size": 1, "use_cpu": True}
    examples = [EXAMPLE["drawn_example"]() for _ in range(2)]
    return Trainer(
        model,
        TrainingArguments(out, remove_unused_columns=False, disable_tqdm=True, **usual | options),
        partial(EXAMPLE["collate"], processor),
        train_dataset=examples,
        eval_dataset=examples if "eval_steps" in options else None,
        processing_class=processor,
        callbacks=callbacks,
    )


def logged(trainer, name):
    return {entry["step"]: entry[name] for entry in trainer.state.log_history if name in entry}


def run_two_processes(program, checkpoint, folder):
    """Gives what they print."""
    launch = [SCRIPTS / "torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launch, f"--master-port={free_port()}", "-m", __name__, program, checkpoint, folder]
    done = subprocess.run(
        command,
        env=os.environ | ENVIRONMENT,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def fail(checkpoint, folder):
    """The second process fails while it answers at step 1, and the first when it keeps the run of step 2."""
    callback = MvlmCallback(tasks="ai2d_en", data="sample", max_new_tokens=4, every=1, out=folder / "scores")
    options = {"max_steps": 3, "save_steps": 1, "metric_for_best_model": "mvlm_en"}
    trainer = trainer_for(checkpoint, folder / "watched", [callback], ddp_backend="gloo", **options)

    def spoil(*_):
        place = (trainer.args.process_index, trainer.state.global_step)
        if place == (1, 1) and torch.is_inference_mode_enabled():
            raise ZeroDivisionError
        if place == (0, 2) and torch.is_inference_mode_enabled():
            home = folder / "scores" / "watched__checkpoint-2"
            shutil.rmtree(home, ignore_errors=True)
            home.touch()

    trainer.model.get_input_embeddings().register_forward_pre_hook(spoil)
    trainer.train()
    seen = {"evaluated": list(logged(trainer, "eval_mvlm_en")), "trained": list(logged(trainer, "loss"))}
    (folder / f"{trainer.args.process_index}.json").write_text(json.dumps(seen))


def share(checkpoint, folder):
    seen = {}
    callback = MvlmCallback(tasks="ai2d_en", data="sample", max_new_tokens=4, every=1, out=folder / "scores")
    for name, callbacks in (("plain", []), ("watched", [callback])):
        trainer = trainer_for(checkpoint, folder / name, callbacks, ddp_backend="gloo", learning_rate=0.01)
        trainer.train()
        seen[name] = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    if trainer.args.process_index == 1:  # which must not wait for the other
        evaluate(trainer.model_wrapped, trainer.processing_class, **QUICK)
    seen["replies"] = list(callback.latest.items.reply)
    (folder / f"{trainer.args.process_index}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    {"share": share, "fail": fail}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
