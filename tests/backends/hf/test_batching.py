"""What the fast path computes, and when."""

import random
from dataclasses import replace
from threading import current_thread, main_thread

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lmeval_mvlm.backends.hf.device import Limits, Throttle
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.pack.images import Picture
from tests.backends.hf.reference import about, answers, expected, varied_jobs
from tests.backends.hf.tiny import EOS, FAST, picture, save_tiny


def watched(checkpoint, **options):
    """An engine that is past its start-of-run check, and the number of tokens in each of its passes."""
    engine, passes = load_engine(checkpoint, **options), []
    answers(engine, [about(picture(99), (Request("?", (), 1),))])
    embeddings = engine.runner.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, arguments: passes.append(arguments[0].numel()))
    return engine, passes


def test_questions_that_begin_alike_share_those_tokens(tiny):
    engine, passes = watched(tiny("idefics3"))
    stem = "A long hint that every rotation of the question has. " * 2
    answers(engine, [about(picture(0), tuple(Request(stem + letter, (), 1) for letter in "ABCD"))])
    _prefix, tails = passes
    assert tails == len(stem) + 4 * len("A") + 4 * (1 + len("model:"))


def test_finished_replies_leave_the_batch_at_once(tiny):
    engine, passes = watched(tiny("idefics3"))
    asked = (Request("long", (), 8), *(Request(f"short {number}", (), 2) for number in range(5)))
    order = [question.text for question, _ in engine.answer([about(picture(0), asked)])]
    assert order[-1] == "long"
    assert passes[2:] == [6, 1, 1, 1, 1, 1, 1]


def test_images_with_one_question_are_decoded_together(tiny):
    engine, passes = watched(tiny("idefics3"))
    jobs = [about(picture(seed), (Request("Why?", (), 10),)) for seed in range(6)]
    assert answers(engine, jobs) == expected(tiny("idefics3"), jobs)
    assert len(passes) <= 6 + 6 + 10


def test_jobs_are_taken_only_as_there_is_room(tiny):
    taken = []

    def jobs():
        for seed in range(1000):
            taken.append(seed)
            yield about(picture(seed), (Request("Why?", (), 20),))

    next(load_engine(tiny("idefics3")).answer(jobs()))
    assert len(taken) <= 100


def test_long_and_looping_replies_agree_with_generate_in_fewer_passes(tmp_path):
    checkpoint = save_tiny("gemma3", tmp_path, spread=0.08, generation={"eos_token_id": [EOS]})
    engine, passes = watched(checkpoint)
    jobs = [
        about(picture(0), (Request("Why?", (), 300), Request("Why not?", (), 170), Request("How?", (), 40)))
    ]
    replies = answers(engine, jobs)
    assert replies == expected(checkpoint, jobs)
    assert all(reply.capped for reply in replies.values())
    assert len(passes) < 200


class Operations(TorchDispatchMode):
    """Counts the operations that reach a kernel, as a GPU would launch them."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.count += 1
        return function(*arguments, **(options or {}))


@pytest.mark.parametrize(
    ("architecture", "dtype"), [("qwen2_5_vl", "float32"), ("gemma3", "bfloat16"), ("qwen3_5", "float32")]
)
def test_the_operations_in_a_pass_do_not_grow_with_the_number_of_images(
    tiny, architecture, dtype, monkeypatch
):
    # A CPU with no bfloat16 would otherwise widen the weights for the larger pass alone.
    monkeypatch.setattr("lmeval_mvlm.backends.hf.kernels._FEWEST_TOKENS", 0)

    def last_pass(images):
        counts, lines = [], []
        jobs = [about(picture(seed, 64 + 9 * seed), (Request("Why?", (), 3),)) for seed in range(images)]
        head = engine.runner.network.get_output_embeddings()
        with (
            Operations() as operations,
            head.register_forward_hook(
                lambda _, __, logits: (
                    counts.append(operations.count),
                    lines.append(logits.shape[:2].numel()),
                )[0]
            ),
        ):
            answers(engine, jobs)
        assert lines[-1] >= images - 2  # a reply may have ended
        return counts[-1] - counts[-2]

    engine, _ = watched(tiny(architecture), dtype=dtype)
    engine.throttle = Throttle(replace(Limits.default(torch.device("cuda"), None), threads=0))
    assert last_pass(24) <= last_pass(4)


@pytest.mark.parametrize("architecture", ["qwen3_5", "lfm2_vl", "mllama", "gemma4"])
def test_copies_of_a_prefix_take_few_passes_whatever_the_lengths_of_the_questions(tiny, architecture):
    engine, passes = watched(tiny(architecture))
    questions = tuple(Request("Why" + "?" * length, (), 2) for length in range(30))
    answers(engine, [about(picture(0), questions)])
    prefix, *others = passes
    assert len(others) <= 6 + 2
    assert sum(others) < 30 * (len("Why<turn>model:") + 16), f"the prefix of {prefix} tokens was not shared"


@pytest.mark.parametrize("architecture", ["idefics3", "qwen3_vl", "gemma3", "qwen3_5", "mllama"])
def test_with_a_gpus_limits_images_are_prepared_by_threads_and_encoded_together(
    tiny, monkeypatch, architecture
):
    engine, _ = watched(tiny(architecture))
    engine.throttle = Throttle(Limits.default(torch.device("cuda"), None))
    jobs = [*varied_jobs(cap=4), *(about(picture(seed), (Request("Why?", (), 4),)) for seed in range(3, 7))]
    wanted, threads, calls, decode = expected(tiny(architecture), jobs), set(), [], Picture.decode
    monkeypatch.setattr(Picture, "decode", lambda image: threads.add(current_thread()) or decode(image))
    engine.runner.network.get_encoder("image").register_forward_pre_hook(lambda *_: calls.append(None))
    assert answers(engine, jobs) == wanted
    assert main_thread() not in threads
    assert len(calls) <= 3


@pytest.mark.parametrize("architecture", sorted(FAST.keys() - {"llava_onevision"}))
def test_prefixes_of_different_lengths_are_prefilled_together(tiny, architecture):
    engine, passes = watched(tiny(architecture))
    engine.throttle = Throttle(replace(Limits.default(torch.device("cuda"), None), threads=0))
    # The text before the image makes their lengths differ even where the images' do not.
    images = [picture(0, 140, 120), picture(1, 140, 140), picture(2, 110, 140)]
    jobs = [(Request("Why " * 9, (image,), 3, places=(30 + n,)),) for n, image in enumerate(images)]
    assert answers(engine, jobs) == expected(tiny(architecture), jobs)
    assert len(passes) <= 1 + 3


def test_a_towers_windows_take_one_call_of_attention(tiny):
    jobs = [about(picture(0, 140, 140), (Request("Why?", (), 4),))]
    wanted, windows = expected(tiny("qwen2_5_vl"), jobs), []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            if function is torch.nn.functional.scaled_dot_product_attention and arguments[0].shape[2] == 64:
                windows.append(len(arguments[0]))
            return function(*arguments, **(options or {}))

    with Watch():
        assert answers(load_engine(tiny("qwen2_5_vl")), jobs) == wanted
    assert windows == [4]


@pytest.mark.parametrize("padding", [0, 1 << 30])
@pytest.mark.parametrize("architecture", ["idefics3", "gemma3", "qwen2_5_vl"])
def test_replies_do_not_depend_on_how_blocks_are_padded_or_slots_reused(tiny, architecture, padding):
    engine = load_engine(tiny(architecture), batch_size=7)
    engine.throttle = Throttle(replace(engine.throttle.limits, padding=padding, tokens=90))
    draw = random.Random(padding)

    def question():
        return Request(
            "".join(draw.choices(["Why ", "not ", "so "], k=draw.randint(1, 14))), (), draw.randint(1, 9)
        )

    jobs = [about(picture(seed, 64 + 9 * seed), {question(): 0 for _ in range(6)}) for seed in range(5)]
    assert answers(engine, jobs) == expected(tiny(architecture), jobs)
    assert engine.path == "shared prefix"
