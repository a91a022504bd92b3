"""A short training of a tiny model. As a program, it is one of several processes."""

import json
import runpy
import sys
from functools import partial
from pathlib import Path

from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments, set_seed

from lmeval_mvlm import MvlmCallback, evaluate

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "finetune.py"))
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


if __name__ == "__main__":
    checkpoint, folder, seen = sys.argv[1], Path(sys.argv[2]), {}
    callback = MvlmCallback(tasks="ai2d_en", data="sample", max_new_tokens=4, every=1, out=folder / "scores")
    for name, callbacks in (("plain", []), ("watched", [callback])):
        trainer = trainer_for(checkpoint, folder / name, callbacks, ddp_backend="gloo", learning_rate=0.01)
        trainer.train()
        seen[name] = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    if trainer.args.process_index == 1:  # which must not wait for the other
        evaluate(trainer.model_wrapped, trainer.processing_class, **QUICK)
    seen["replies"] = list(callback.latest.items.reply)
    (folder / f"{trainer.args.process_index}.json").write_text(json.dumps(seen))
