import json
import runpy
import subprocess

import pytest
import torch
from transformers import EarlyStoppingCallback, TrainerCallback

from lmeval_mvlm import InputError, MvlmCallback, evaluate, load_run
from tests.api.training import QUICK, ROOT, logged, run_two_processes, trainer_for
from tests.backends.hf.tiny import save_parrot
from tests.support import mvlm


def test_the_example_trains_as_without_the_callback_and_ends_on_mvlm_runs_figures(
    tiny, tmp_path, capsys, monkeypatch
):
    measure = runpy.run_path(str(ROOT / "benchmarks" / "training.py"))["measure"]
    monkeypatch.setattr(subprocess, "run", lambda command, **_: mvlm(*command[1:]))
    measure(tmp_path, tiny(), 3)
    losses, replies, scores = (
        line.rpartition(": ")[2].split() for line in capsys.readouterr().out.split("\n")[:3]
    )
    assert (losses[:3], scores[:3]) == (["3", "of", "3"], ["12", "of", "12"])
    assert replies[0] == replies[2] != "0"
    assert list(load_run(tmp_path / "scores").scores.step.unique()) == [0, 1, 2, 3]


def test_it_follows_saving_by_default_and_leaves_mixed_precision_training_alone(tiny, tmp_path):
    options = {"max_steps": 5, "save_steps": 2, "bf16": True, "gradient_checkpointing": True}
    plain = trainer_for(tiny(), tmp_path / "plain", [], **options)
    plain.train()
    callbacks = [
        MvlmCallback(**QUICK | {"tasks": "pope"}, out=tmp_path / "scores"),
        MvlmCallback(**QUICK, blind=True, every=3, at_start=False, out=tmp_path / "scores"),
    ]
    watched = trainer_for(tiny(), tmp_path / "watched", callbacks, **options)
    watched.train()
    assert logged(watched, "loss") == logged(plain, "loss")
    assert len(logged(watched, "loss")) == 5
    tally = json.loads(min((tmp_path / "scores").rglob("results_*.json")).read_text())["config"]["mvlm"]
    assert (tally["engine"]["dtype"], tally["processes"][0]["path"]) == ("bfloat16", "shared prefix")
    for name in ("pope_de", "pope_multilingual", "pope_multilingual_gap", "pope_it_unread", "multilingual"):
        assert list(logged(watched, f"eval_mvlm_{name}")) == [0, 2, 4, 5]
    assert list(logged(watched, "eval_mvlm_blind_pope_en")) == [3, 5]
    pairs = load_run(tmp_path / "scores").summary.blindness
    assert {it.blind.step: it.sighted and it.sighted.step for it in pairs} == {3: None, 5: 5}


@pytest.mark.parametrize(
    "options",
    [{"save_strategy": "best"}, {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1}],
    ids=["with no eval_dataset", "with one"],
)
def test_the_best_model_by_our_figure_is_loaded_at_the_end(tmp_path, options):
    class Learns(TrainerCallback):
        """Only at step 2 can the model's reply be read."""

        def on_step_end(self, args, state, control, model, **_):
            model.lm_head.weight.data.copy_(saying_yes if state.global_step == 2 else 0 * saying_yes)

    callbacks = [Learns(), MvlmCallback(**QUICK, every=1, out=tmp_path / "scores")]
    callbacks += [EarlyStoppingCallback(1)] if "eval_steps" in options else []
    parrot = save_parrot(tmp_path / "parrot", ["Yes"], architecture="idefics3")
    best = {"metric_for_best_model": "mvlm_pope_en", "load_best_model_at_end": True}
    trainer = trainer_for(
        parrot, tmp_path / "out", callbacks, max_steps=4, learning_rate=0, **best, **options
    )
    saying_yes = trainer.model.lm_head.weight.detach().clone()
    trainer.train()
    assert trainer.state.global_step == (3 if "eval_steps" in options else 4)
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-2")
    assert trainer.state.best_metric == pytest.approx(2 / 3)
    assert torch.equal(trainer.model.lm_head.weight, saying_yes)
    # The last step's figures and run are not taken for those of the weights that were loaded.
    assert trainer.evaluate(trainer.train_dataset)["eval_mvlm_pope_en"] == pytest.approx(2 / 3)
    assert load_run(tmp_path / "scores").scores.value.iloc[-1] == 0


@pytest.mark.parametrize("logging_steps", [1, 100])
def test_a_second_training_stays_apart_and_a_resumed_one_goes_on(tiny, tmp_path, logging_steps):
    class Stops(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            control.should_training_stop |= state.global_step == 1

    def train(rate, callbacks, resume=None):
        callbacks = [*callbacks, MvlmCallback(**QUICK, out=tmp_path / "scores")]
        options = {"max_steps": 3, "save_steps": 1, "logging_steps": logging_steps, "learning_rate": rate}
        trainer_for(tiny(), tmp_path / "sft", callbacks, **options).train(resume)
        scores = load_run(tmp_path / "scores").scores
        return list(scores.step[~scores.model.str.contains("training 1")])

    assert train(0.1, []) == [0, 1, 2, 3]
    assert train(0.5, [Stops()]) == [0, 1]
    assert train(0.5, [], str(tmp_path / "sft" / "checkpoint-1")) == [0, 1, 2, 3]


def test_a_wrong_set_up_stops_before_the_first_step(tiny, tmp_path):
    with pytest.raises(InputError, match="is a file"):
        MvlmCallback(**QUICK, at_start=False, out=__file__)
    with pytest.raises(InputError, match="Did you mean 'subset'"):
        MvlmCallback(**QUICK, subsets=0.1)
    misspelt = trainer_for(tiny(), tmp_path, [MvlmCallback(**QUICK)], metric_for_best_model="mvlm_pope_enn")
    twice = trainer_for(tiny(), tmp_path, [MvlmCallback(**QUICK), MvlmCallback(**QUICK)])
    with pytest.raises(InputError, match="no file for pope_en"):
        MvlmCallback(tasks="pope_en", data=tmp_path)
    (tmp_path / "pope_en.tsv").write_text("index\n0\n")
    no_data = trainer_for(tiny(), tmp_path, [MvlmCallback(tasks="pope_en", data=tmp_path, at_start=False)])
    text_only = trainer_for(tiny(), tmp_path, [MvlmCallback(**QUICK, at_start=False)])
    text_only.processing_class = text_only.processing_class.tokenizer
    bare = trainer_for(tiny(), tmp_path, [MvlmCallback(**QUICK, at_start=False)])
    bare.processing_class.chat_template = bare.processing_class.tokenizer.chat_template = None
    zero = trainer_for(tiny(), tmp_path, [MvlmCallback(**QUICK, at_start=False)])
    zero.model.lm_head.weight.ds_id = 0  # as DeepSpeed marks what it has partitioned
    for trainer, cause in (
        (misspelt, "Did you mean 'eval_mvlm_pope_en'"),
        (twice, "`prefix`"),
        (no_data, "pope_en"),
        (text_only, "needs `processor=`"),
        (bare, "no chat template"),
        (zero, "ZeRO-3"),
    ):
        with pytest.raises(InputError, match=cause):
            trainer.train()
        assert trainer.state.global_step == 0


def test_two_processes_share_the_images_and_agree_with_one(tiny, tmp_path):
    run_two_processes("share", tiny(), tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01")
    assert first == second
    assert first["watched"] == first["plain"]
    (file,) = tmp_path.glob("scores/*checkpoint-2/results_*.json")
    processes = json.loads(file.read_text())["config"]["mvlm"]["processes"]
    assert sorted(process["images_encoded"] for process in processes) == [2, 3]
    alone = evaluate(
        tmp_path / "watched" / "checkpoint-2",
        tasks="ai2d_en",
        data="sample",
        max_new_tokens=4,
        dtype="float32",
    )
    assert list(load_run(file).items.reply) == list(alone.items.reply) == first["replies"]


def test_likelihood_figures_have_names_of_their_own_and_can_choose_the_best_step(tiny, tmp_path):
    name = "mvlm_likelihood_pope_en_gold_probability"
    callback = MvlmCallback(**QUICK, method="likelihood", at_start=False, every=1)
    trainer = trainer_for(tiny(), tmp_path, [callback], metric_for_best_model=name, save_strategy="no")
    trainer.train()
    figures = logged(trainer, f"eval_{name}")
    assert figures[2] == callback.latest.scores.gold_probability[0] != figures[1]
    assert trainer.state.best_metric == max(figures.values())
