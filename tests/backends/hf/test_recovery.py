"""Running out of memory, and models that the fast path does not fit."""

import sys

import pytest
import torch

from lmeval_mvlm.backends.hf import copied_cache
from lmeval_mvlm.backends.hf.device import Limits, Throttle
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.hf.shared_cache import BlockBatch, Pool
from lmeval_mvlm.backends.request import Reply, Request
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.reference import TEXTS, about, answers, expected, varied_jobs
from tests.backends.hf.tiny import picture, save_tiny


def exhaust_cuda():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def exhaust_cpu():
    torch.empty(2**60, dtype=torch.uint8)


def before_head(engine, hook):
    """Call `hook` with the number of logits lines that each pass asks for."""
    head = engine.runner.network.get_output_embeddings()
    head.register_forward_pre_hook(lambda _, arguments: hook(arguments[0].shape[1]))


@pytest.mark.parametrize("exhaust", [exhaust_cuda, exhaust_cpu])
def test_out_of_memory_half_way_halves_the_batch_and_loses_nothing(tiny, caplog, exhaust):
    engine, given = load_engine(tiny("llava_onevision")), {}
    jobs = [about(picture(7), (Request("First?", (), 1), Request("Second?", (), 12))), *varied_jobs()]
    before_head(engine, lambda lines: exhaust() if given and lines > 2 else None)
    for question, reply in engine.answer(jobs):
        assert question not in given
        assert any(question is asked for job in jobs for asked in job)
        given[question] = reply
    assert given == expected(tiny("llava_onevision"), jobs)
    assert engine.fast
    assert "Out of memory: going on with a batch of" in caplog.text


def test_another_fault_in_mid_run_is_not_hidden(tiny):
    def fail(_):
        raise RuntimeError("device-side assert")

    engine = load_engine(tiny("idefics3"))
    answers(engine, varied_jobs(cap=1))
    before_head(engine, fail)
    with pytest.raises(RuntimeError, match="device-side assert"):
        answers(engine, varied_jobs())


def test_a_batch_size_that_keeps_failing_is_tried_ever_more_rarely():
    throttle, failures = Throttle(Limits.default(torch.device("cpu"), None)), 0
    for _ in range(1000):
        while throttle.limits.seqs > 16:
            failures += throttle.shrink()
        throttle.count_image()
    assert failures < 50


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_check_catches_a_layer_that_mixes_neighbouring_tokens(tiny, caplog, dtype):
    def engine(fast):
        made = load_engine(tiny("idefics3"), dtype=dtype, fast=fast)
        layer = made.runner.network.get_decoder().layers[0].mlp
        layer.register_forward_hook(lambda _, __, output: output + output.roll(1, 1))
        return made

    checked = engine(fast=True)
    assert answers(checked, varied_jobs(cap=2)) == answers(engine(fast=False), varied_jobs(cap=2))
    assert checked.path == "whole prompts"
    assert "its logits differ from generate's" in caplog.text


def in_int8(_, given):
    """With one scale for all of a pass's tokens, so that the rounding depends on the batch."""
    step = given[0].abs().max() / 127
    return (given[0] / step).round() * step


@pytest.mark.parametrize(("is_wrong", "path"), [(False, "shared prefix"), (True, "copied prefix")])
def test_the_check_allows_for_quantised_layers_and_still_catches_a_wrong_mask(
    tiny, monkeypatch, is_wrong, path
):
    engine, mask = load_engine(tiny("idefics3")), BlockBatch._mask
    for layer in engine.runner.network.get_decoder().modules():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_pre_hook(in_int8)
    if is_wrong:
        monkeypatch.setattr(BlockBatch, "_mask", lambda *given: torch.zeros_like(mask(*given)))
    answers(engine, varied_jobs(cap=1)[:1])
    assert engine.path == path


@pytest.mark.parametrize(("architecture", "layers"), [("qwen2_5_vl", 2), ("lfm2_vl", 1)])
def test_the_caches_stay_within_the_free_memory(tiny, monkeypatch, architecture, layers):
    def most_tokens_held(free_bytes):
        monkeypatch.setattr("lmeval_mvlm.backends.hf.runner.available_bytes", lambda _: free_bytes)
        held.clear()
        assert answers(engine, jobs) == expected(tiny(architecture), jobs)
        return max(held)

    def watch(owner, name, tokens):
        usual = getattr(owner, name)

        def watched(*given):
            result = usual(*given)
            held.append(tokens(given[0], result))
            return result

        monkeypatch.setattr(owner, name, watched)

    engine, held = load_engine(tiny(architecture), batch_size=16), []
    jobs = [about(picture(seed), [Request(text, (), 2) for text in TEXTS[2:]]) for seed in range(6)]
    watch(Pool, "take", lambda pool, _: pool.size)
    watch(copied_cache, "gather", lambda _, cache: 2 * len(cache.lengths) * max(cache.lengths))
    token_bytes = layers * 2 * 2 * 8 * 4  # keys and values, heads, their size, and float32
    assert most_tokens_held(2 * 800 * token_bytes) <= 800 < most_tokens_held(1 << 40)


def replies_in_each_pass(monkeypatch, engine):
    counts, choose = [], engine.runner.choose
    monkeypatch.setattr(engine.runner, "choose", lambda logits: counts.append(len(logits)) or choose(logits))
    return counts


@pytest.mark.parametrize("architecture", ["qwen2_5_vl", "lfm2_vl"])
def test_passes_regain_their_size_after_memory_ran_out(tiny, monkeypatch, architecture):
    engine = load_engine(tiny(architecture), batch_size=8)
    engine.throttle.shrink()
    engine.throttle.shrink()
    counts = replies_in_each_pass(monkeypatch, engine)
    questions = [Request(f"Why {number}?", (), 1) for number in range(8)]
    answers(engine, [about(picture(seed), questions) for seed in range(8)])
    assert (counts[0], max(counts)) == (2, 8)


@pytest.mark.parametrize("architecture", ["qwen2_5_vl", "lfm2_vl"])
def test_memory_is_set_aside_for_long_replies(tiny, monkeypatch, architecture):
    def first_pass(cap):
        engine = load_engine(tiny(architecture))
        monkeypatch.setattr(engine.runner, "cache_budget", lambda: 4000)
        monkeypatch.setattr(engine.runner, "context", None)
        counts = replies_in_each_pass(monkeypatch, engine)
        monkeypatch.setattr(engine.runner, "finish", lambda *_: Reply("", capped=False))
        answers(engine, [about(picture(0), [Request(f"Why {number}?", (), cap) for number in range(8)])])
        return counts[0]

    assert first_pass(8) == 8
    assert first_pass(8000) <= 3


def test_a_template_with_the_question_before_the_image_still_encodes_an_image_once(tmp_path, caplog):
    checkpoint, jobs = save_tiny("qwen2_5_vl", tmp_path), varied_jobs(cap=4)
    template = tmp_path / "chat_template.jinja"
    template.write_text(template.read_text().replace("message.content", "message.content|reverse"))
    engine = load_engine(checkpoint)
    assert answers(engine, jobs) == expected(checkpoint, jobs)
    assert (engine.path, engine.images_encoded) == ("whole prompts", len(jobs))
    assert "puts the question before the image" in caplog.text


def test_a_release_without_a_private_name_costs_speed_and_not_the_run(tiny, monkeypatch):
    engine, jobs = load_engine(tiny("idefics3")), varied_jobs(cap=3)
    monkeypatch.setitem(sys.modules, "transformers.cache_utils", None)
    found = answers(engine, jobs)
    monkeypatch.undo()
    assert found == expected(tiny("idefics3"), jobs)
    assert engine.path == "copied prefix"


@pytest.mark.parametrize("fast", [True, False])
def test_logits_that_turn_nan_stop_the_run(tiny, fast):
    engine = load_engine(tiny("idefics3"), fast=fast)
    answers(engine, varied_jobs(cap=1))
    engine.runner.network.get_output_embeddings().weight.data[5] = torch.nan
    with pytest.raises(InputError, match="NaN"):
        answers(engine, varied_jobs())
