"""Whole runs through `mvlm run`: models that think, and requests that are hard to ask."""

import base64
import json
import shutil
from pathlib import Path

import pytest
import torch

from lmeval_mvlm.backends.hf.engine import TransformersEngine
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Reply, Request
from tests.backends.hf.reference import about, answers
from tests.backends.hf.tiny import EOS, picture, save_parrot, save_tiny
from tests.support import mvlm


class Run:
    """`mvlm run` on rows whose answer is C. `changes` has other cells for some rows."""

    def __init__(self, folder, model, *options, rows=3, changes=None):
        cells = {"question": "Which one cuts?", "A": "fork", "B": "spoon", "C": "knife", "answer": "C"}
        table = [cells | {"index": n, "image": picture(n)} | (changes or {}).get(n, {}) for n in range(rows)]
        lines = (json.dumps(row | {"image": base64.b64encode(row["image"].read()).decode()}) for row in table)
        (folder / "data").mkdir(parents=True)
        (folder / "data" / "ai2d_en.jsonl").write_text("\n".join(lines))
        self._out = folder / "run"
        given, answer = {}, TransformersEngine.answer

        def watched(engine, jobs):
            self.engine = engine
            for question, reply in answer(engine, jobs):
                given[question] = reply  # a refused request is tried again
                yield question, reply

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(TransformersEngine, "answer", watched)
            place = ("--data", folder / "data", "--tasks", "ai2d_en", "--out", self._out)
            self.code, _, self.said = mvlm("run", model, *place, *options)
        self.replies = list(given.values())

    def score(self, metric):
        assert self.code == 0, self.said
        (file,) = self._out.rglob("results_*.json")
        return json.loads(file.read_text())["results"]["ai2d_en"][f"{metric},multilingual"]

    @property
    def refusals(self):
        return [reply.refusal for reply in self.replies if reply.refusal]


def before_each(monkeypatch, kind, hook):
    """Call `hook` with the input of each layer of this kind."""
    forward = kind.forward
    monkeypatch.setattr(kind, "forward", lambda layer, input: hook(input) or forward(layer, input))


@pytest.mark.parametrize("fast", [True, False])
def test_marks_of_reasoning_stay_in_a_reply_though_they_are_special_tokens(tmp_path, fast):
    say = ["<|channel>", "thought\nFirst guess: the answer is A.", "<channel|>", "<|aside|>", "C"]
    model = save_parrot(tmp_path / "model", say, special=["<|channel>", "<channel|>", "<|aside|>"])
    run = Run(tmp_path, model, "--model-args", f"fast={fast}")
    assert run.score("acc") == 1
    assert run.replies[0].text == "<|channel>thought\nFirst guess: the answer is A.<channel|>C"
    assert "reasoning_marks" in run.engine.identity(), "replies stored without the marks would be used"


@pytest.fixture(scope="module")
def thinker(tmp_path_factory):
    """Its template opens the block, or with thinking off writes an empty one."""
    opening = "<think>\n{% if enable_thinking is false %}\n</think>\n\n{% endif %}{{ effort }}"
    say = ["The answer is C.", " Or not.", "</think>", "A"]
    return save_parrot(tmp_path_factory.mktemp("thinker"), say, opening=opening)


def test_a_thought_that_the_template_opened_is_not_scored(tmp_path, thinker):
    run = Run(tmp_path, thinker, "--max-new-tokens", 2)
    assert (run.score("acc"), run.score("unread")) == (0, 1)
    assert run.replies[0] == Reply("<think>\nThe answer is C. Or not.", capped=True)


@pytest.mark.parametrize("switch", ["enable_thinking=false", 'chat_template_args={"enable_thinking":false}'])
def test_thinking_can_be_switched_off(tmp_path, thinker, switch):
    run = Run(tmp_path, thinker, "--max-new-tokens", 1, "--model-args", switch)
    assert run.score("acc") == 1
    assert run.engine.identity()["chat_template_args"] == {"enable_thinking": False}


@pytest.mark.parametrize(("opening", "repeats"), [("<think>", 512), ("", 600)])
def test_a_thought_that_has_become_periodic_is_ended_and_no_other_reply_is(tmp_path, opening, repeats):
    engine = load_engine(save_parrot(tmp_path, ["Wait. "], opening=opening))
    head = engine.runner.network.lm_head.weight.data
    head[-1] += 2 * head[EOS]  # it says its word again, in place of the end token
    (reply,) = answers(engine, [(Request("Why?", (picture(0),), 600),)]).values()
    assert reply == Reply(opening + "Wait. " * repeats, capped=True)


@pytest.mark.parametrize("fast", [True, False])
def test_cudnn_attention_is_off_for_the_whole_run_and_no_longer(tiny, fast):
    engine, enabled = load_engine(tiny("idefics3"), fast=fast), set()
    for module in engine.runner.network.modules():
        module.register_forward_pre_hook(lambda *_: enabled.add(torch.backends.cuda.cudnn_sdp_enabled()))
    answers(engine, [(Request("Why?", (picture(0),), 2),)])
    assert enabled == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_a_prompt_that_mentions_a_mark_opens_no_thought(tiny):
    job = about(picture(0), (Request("What is <think>?", (), 1, system="Reason inside <think>"),))
    (reply,) = answers(load_engine(tiny("idefics3")), [job]).values()
    assert "<think>" not in reply.text


def test_an_argument_that_the_template_lacks_is_named_and_none_is_in_an_ordinary_identity(tiny, caplog):
    usual = {"checkpoint", "dtype", "device", "image_settings", "decoding", "transformers"}
    assert load_engine(tiny("idefics3")).identity().keys() == usual
    load_engine(tiny("idefics3"), template_arguments={"enable_thinking": False})
    assert "does not use `enable_thinking`" in caplog.text


def test_copying_over_the_checkpoint_in_mid_run_changes_no_reply(tiny, tmp_path, monkeypatch):
    model = shutil.copytree(tiny("idefics3"), tmp_path / "model")
    wanted = Run(tmp_path / "first", model, "--max-new-tokens", 4).replies
    other = Path(save_tiny("idefics3", tmp_path / "other", seed=1), "model.safetensors").read_bytes()

    def overwrite(_):
        (model / "model.safetensors").write_bytes(other)

    before_each(monkeypatch, torch.nn.Conv2d, overwrite)
    assert Run(tmp_path / "second", model, "--max-new-tokens", 4).replies == wanted


@pytest.mark.parametrize("fast", [True, False])
def test_no_prompt_or_reply_goes_past_the_models_context(tmp_path, fast):
    model = save_parrot(tmp_path / "model", [f"word{number} " for number in range(30)])
    config = json.loads(Path(model, "config.json").read_text())
    config["text_config"]["max_position_embeddings"] = 210
    Path(model, "config.json").write_text(json.dumps(config))
    changes = {1: {"question": "Which one cuts? " * 10}}
    run = Run(tmp_path, model, "--max-new-tokens", 40960, "--model-args", f"fast={fast}", changes=changes)
    (refusal,) = run.refusals
    assert "fills the model's context of 210" in refusal
    assert run.code == 1 and refusal in run.said
    assert [reply.capped for reply in run.replies if not reply.refusal] == [True] * 2
    assert {reply.text.count("word") for reply in run.replies} == {0, 8}  # the prompt has 202 tokens


@pytest.mark.parametrize("thin", [{0}, {2}, {0, 1}])
def test_an_image_that_the_processor_refuses_stops_no_other(tiny, tmp_path, thin):
    changes = {row: {"image": picture(row, 1100, 5)} for row in thin}
    run = Run(tmp_path, tiny("qwen2_5_vl"), "--max-new-tokens", 2, changes=changes)
    assert len(run.replies) == 3
    assert ["an image of 1100×5" in refusal for refusal in run.refusals] == [True] * len(thin)
    assert run.engine.path == "shared prefix"


@pytest.mark.parametrize("architecture", ["llava_onevision", "gemma3", "qwen3_5"])
def test_a_media_mark_or_a_lone_surrogate_in_a_question_is_asked_as_text(tiny, architecture):
    texts = [
        "What do <video> and <image> do?",
        "What do <open> and <image> do?",
        "Half \ud83d?",
    ]
    job = about(picture(0), tuple(Request(text, (), 4, system="<image>") for text in texts))
    fast, plain = (answers(load_engine(tiny(architecture), fast=way), [job]) for way in (True, False))
    assert fast == plain
    assert not any(reply.refusal for reply in fast.values())
    assert job[2].text == "Half \ufffd?"


def test_a_question_with_a_media_mark_is_scored(tiny, tmp_path):
    changes = {0: {"question": "What does <video> do?"}}
    run = Run(tmp_path, tiny("llava_onevision"), "--max-new-tokens", 2, changes=changes)
    assert (run.code, len(run.replies), run.refusals) == (0, 3, []), run.said


def test_an_image_that_never_fits_is_refused_and_the_batch_grows_back(tiny, tmp_path, monkeypatch):
    def exhaust(patches):
        if len(patches) > 50:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    before_each(monkeypatch, torch.nn.Conv3d, exhaust)
    changes = {1: {"image": picture(1, 140, 140)}}
    run = Run(tmp_path, tiny("qwen2_5_vl"), "--max-new-tokens", 2, rows=6, changes=changes)
    assert len(run.replies) == 6
    assert ["does not fit in memory" in refusal for refusal in run.refusals] == [True]
    assert (run.engine.path, run.engine.throttle.limits.seqs) == ("shared prefix", 256)


def test_the_batch_grows_back_after_a_passing_shortage(tiny, tmp_path, monkeypatch, caplog):
    shortages = [torch.OutOfMemoryError("CUDA out of memory.")] * 2

    def exhaust(_):
        if shortages:
            raise shortages.pop()

    before_each(monkeypatch, torch.nn.Conv3d, exhaust)
    run = Run(tmp_path, tiny("qwen2_5_vl"), "--max-new-tokens", 2, rows=6)
    assert "going on with a batch of 64" in caplog.text
    assert (run.code, run.refusals, run.engine.throttle.limits.seqs) == (0, [], 256)


@pytest.mark.parametrize("architecture", ["qwen2_5_vl", "gemma3"])
def test_no_masked_attention_has_keys_with_a_stride_of_zero(tiny, tmp_path, architecture):
    """With such keys, CUDA's kernel reads wrong lines of the mask before torch 2.14."""
    strides = []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            if function is torch.nn.functional.scaled_dot_product_attention:
                strides.extend(stride for states in arguments[1:3] for stride in states.stride())
            return function(*arguments, **(options or {}))

    with Watch():
        run = Run(tmp_path, tiny(architecture), "--max-new-tokens", 2)
    assert run.engine.path == "shared prefix"
    assert min(strides) > 0
