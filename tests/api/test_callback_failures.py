"""Whatever happens to an evaluation or its files, the training goes on as it would have."""

import json
import math
from contextlib import ExitStack

import pytest
import torch
from transformers import EarlyStoppingCallback, TrainerCallback

from lmeval_mvlm import InputError, MvlmCallback, evaluate, load_run
from lmeval_mvlm.pack.files import locked
from lmeval_mvlm.runs.folder import REPLIES
from tests.api.training import QUICK, ROOT, logged, run_two_processes, trainer_for
from tests.backends.hf.tiny import picture

BY_OUR_FIGURE = {"metric_for_best_model": "mvlm_pope_en", "learning_rate": 0}
VALIDATING = {"eval_strategy": "steps", "eval_steps": 1}


def fail_at(trainer, steps, error):
    """Only the callback's passes fail: it alone asks in inference mode."""

    def fail(*_):
        if trainer.state.global_step in steps and torch.is_inference_mode_enabled():
            raise error

    trainer.model.get_input_embeddings().register_forward_pre_hook(fail)


def saved_steps(out):
    return sorted(int(file.parent.name.split("-")[1]) for file in out.glob("checkpoint-*/model.safetensors"))


@pytest.mark.parametrize("fault", ["memory", "bug", "disk", "lock", "logger"])
def test_a_failure_is_a_warning_and_changes_no_loss_or_save(tiny, tmp_path, caplog, fault):
    class Breaks(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if fault == "disk" and state.global_step == 1:
                (tmp_path / "scores" / "watched__checkpoint-1").touch()  # where its folder would be
            if fault == "lock" and state.global_step == 1:
                other_run.enter_context(locked(tmp_path / "scores" / REPLIES, pytest.fail))

        def on_save(self, *_, **__):
            other_run.close()

        def on_log(self, args, state, control, logs, **_):
            if fault == "logger" and state.global_step == 1 and "eval_mvlm_en" in logs:
                raise ConnectionError("The tracker is down.")

    other_run = ExitStack()
    options = {"save_steps": 1, "learning_rate": 0.01}
    plain = trainer_for(tiny(), tmp_path / "plain", [], **options)
    plain.train()
    callbacks = [Breaks(), MvlmCallback(**QUICK, out=tmp_path / "scores")]
    watched = trainer_for(tiny(), tmp_path / "watched", callbacks, **options)
    if error := {"memory": torch.OutOfMemoryError("CUDA out of memory."), "bug": ZeroDivisionError()}.get(
        fault
    ):
        fail_at(watched, [1], error)
    watched.train()
    assert logged(watched, "loss") == logged(plain, "loss")
    assert all(module.training for module in watched.model.modules())
    assert saved_steps(tmp_path / "watched") == [1, 2]
    assert caplog.text.count("at step 1, and training goes on") == 1
    expected = [0, 1, 2] if fault == "logger" else [0, 2]
    assert list(logged(watched, "eval_mvlm_en")) == expected
    assert list(load_run(tmp_path / "scores").scores.step) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"save_strategy": "best"},
        {"save_strategy": "best", **VALIDATING},
        {"save_steps": 1, "lr_scheduler_type": "reduce_lr_on_plateau", **VALIDATING},
        {
            "save_strategy": "best",
            "eval_strategy": "epoch",
            "eval_steps": 1,
            "gradient_accumulation_steps": 2,
        },
    ],
)
def test_a_step_without_the_deciding_figure_is_saved_and_counts_for_nothing(tiny, tmp_path, options):
    validates = "eval_steps" in options
    callbacks = [MvlmCallback(**QUICK, every=1), *([EarlyStoppingCallback(1)] if validates else [])]
    trainer = trainer_for(
        tiny(), tmp_path, callbacks, max_steps=3, load_best_model_at_end=True, **BY_OUR_FIGURE, **options
    )
    fail_at(trainer, [2, 3], MemoryError())
    trainer.train()
    assert saved_steps(tmp_path) == [1, 2, 3]
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-1")
    assert list(logged(trainer, "loss")) == [1, 2, 3]
    assert list(logged(trainer, "eval_loss")) == ([1, 2, 3] if validates else [])
    assert getattr(trainer.lr_scheduler, "num_bad_epochs", 0) == 0
    # A script may save its model only after this.
    assert math.isnan(trainer.evaluate(trainer.train_dataset)["eval_mvlm_pope_en"])


def test_a_misspelt_best_metric_stops_at_once_with_no_evaluation_at_the_start(tiny, tmp_path):
    callbacks = [MvlmCallback(**QUICK, at_start=False)]
    trainer = trainer_for(tiny(), tmp_path, callbacks, metric_for_best_model="mvlm_pope_enn")
    with pytest.raises(InputError, match="Did you mean 'eval_mvlm_pope_en'"):
        trainer.train()
    assert trainer.state.global_step == 0


def test_early_stopping_counts_a_step_once_with_several_validation_sets(tiny, tmp_path):
    callbacks = [MvlmCallback(**QUICK), EarlyStoppingCallback(2)]
    trainer = trainer_for(
        tiny(), tmp_path, callbacks, max_steps=6, save_strategy="no", **BY_OUR_FIGURE, **VALIDATING
    )
    trainer.eval_dataset = dict.fromkeys(["en", "de", "fr"], trainer.eval_dataset)
    trainer.train()
    assert trainer.state.global_step == 3
    assert {"eval_mvlm_pope_en", "eval_fr_loss"} < trainer.evaluate().keys()


def test_a_failure_in_one_process_of_two_is_a_warning_in_both(tiny, tmp_path):
    output = run_two_processes("fail", tiny(), tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01")
    assert first == second == {"evaluated": [0, 3], "trained": [1, 2, 3]}
    assert saved_steps(tmp_path / "watched") == [1, 2, 3]
    assert "process 1 failed with ZeroDivisionError" in output
    assert "process 0 failed with" in output


class Averaging(torch.optim.SGD):
    """As a schedule-free optimizer does, it has other weights in the model between `eval` and `train`."""

    evaluating = False

    def step(self, closure=None):
        assert not self.evaluating
        return super().step(closure)

    def _switch(self, evaluating):
        if evaluating != self.evaluating:
            self.param_groups[0]["params"][-1].data.neg_()
            self.evaluating = evaluating

    def train(self):
        self._switch(False)

    def eval(self):
        self._switch(True)


@pytest.mark.parametrize("options", [{}, VALIDATING])
def test_a_schedule_free_optimizers_trained_weights_are_scored_and_saved(tiny, tmp_path, options):
    def trained(name, callbacks):
        trainer = trainer_for(tiny(), tmp_path / name, callbacks, save_steps=1, **options)
        trainer.optimizer = Averaging(trainer.model.parameters(), lr=0.01)
        trainer.train()
        return trainer

    callback = MvlmCallback(**QUICK)
    plain, watched = trained("plain", []), trained("watched", [callback])
    assert logged(watched, "loss") == logged(plain, "loss")
    plain.optimizer.eval()
    expected = list(evaluate(plain.model, plain.processing_class, **QUICK).items.reply)
    assert list(callback.latest.items.reply) == expected
    assert (
        list(evaluate(tmp_path / "watched" / "checkpoint-2", dtype="float32", **QUICK).items.reply)
        == expected
    )


@pytest.mark.parametrize("at_start", [True, False])
@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_files_are_read_once(tiny, loaded, tmp_path, monkeypatch, at_start, change):
    files = tmp_path / "files"
    files.mkdir()
    portuguese = (ROOT / "docs" / "pt.yml").read_text(encoding="utf-8")
    texts = {
        "prompt.yaml": 'yes_no: "Say: {question}"',
        "template.jinja": loaded()[1].chat_template,
        "language.yaml": "code: sv\nname: Swedish\n" + portuguese[portuguese.index("prompt:") :],
        "benchmark.yaml": "name: pets\nkind: yes_no\nlanguages: [en, sv]",
        "pets_en.tsv": "index\tquestion\tanswer\timage\n0\tIs there a dog?\tyes\tdog.png\n",
        "pets_sv.tsv": "index\tquestion\tanswer\timage\n0\tFinns det en hund?\tyes\tdog.png\n",
    }
    for name, text in texts.items():
        (files / name).write_text(text)
    (files / "dog.png").write_bytes(picture(0).read())
    monkeypatch.setenv("MVLM_LANGUAGES", str(files / "language.yaml"))
    monkeypatch.setenv("MVLM_BENCHMARKS", str(files / "benchmark.yaml"))

    class Edits(TrainerCallback):
        def on_step_begin(self, *_, **__):
            for file in files.iterdir():
                if change == "deleted":
                    file.unlink()
                else:
                    file.write_text(texts.get(file.name, "").replace("Say", "Tell").replace("e", "a"))

    asked = {"tasks": "pets_en,pets_sv", "data": files, "prompt": files / "prompt.yaml", "max_new_tokens": 6}
    asked["chat_template"] = files / "template.jinja"
    before = evaluate(*loaded(), **asked).items.drop(columns=["model", "step"])
    callback = MvlmCallback(**asked, at_start=at_start, every=1, out=tmp_path / "scores")
    trainer_for(tiny(), tmp_path / "sft", [Edits(), callback], learning_rate=0).train()
    assert list(callback.latest.items.step) == [2, 2]
    assert callback.latest.items[before.columns].equals(before)
    logs = tmp_path.glob("scores/*/samples_pets_sv*")
    (prompt,) = {json.dumps(json.loads(log.read_text().splitlines()[0])["arguments"]) for log in logs}
    assert "Say: Finns det en hund?" in prompt
