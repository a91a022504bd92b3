"""Any number of images, each in its place."""

from dataclasses import replace

import pytest
import torch

from lmeval_mvlm.backends.hf import encoder
from lmeval_mvlm.backends.hf.device import Limits, Throttle
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from tests.backends.hf.reference import answers, expected, on_path
from tests.backends.hf.tiny import COPIED, FAST, picture

A, B, C = picture(0), picture(1, 100, 20), picture(2, 50, 120)


def asked(images, *texts):
    """A job. Each `@` is the place of an image, and with none they all come first."""
    places = [[at for at, letter in enumerate(text) if letter == "@"] for text in texts]
    return tuple(
        Request(text.replace("@", ""), images, 3, places=tuple(at - n for n, at in enumerate(found)))
        for text, found in zip(texts, places, strict=True)
    )


JOBS = [
    asked((), "Why?"),
    asked((A, B), "Alike?", "Is @ like @?", "Is @ like @ or not?", "Ist @ wie @"),
    asked((A,), "Why?", "Is @ red?"),
    asked((C, A, C), "@ or @@\n"),
]


@pytest.mark.parametrize("architecture", FAST | COPIED)
def test_each_architecture_agrees_with_generate_and_encodes_an_image_once(tiny, architecture):
    engine = load_engine(tiny(architecture))
    assert answers(engine, JOBS) == expected(tiny(architecture), JOBS)
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")
    # These two encode a prompt's images together: once for each combination.
    assert engine.images_encoded == (6 if architecture in ("llava_onevision", "mllama") else 3)


@pytest.mark.parametrize("path", ["shared prefix", "copied prefix", "whole prompts", "plain"])
def test_on_each_path_the_tower_sees_each_patch_once(tiny, path):
    engine, patches = on_path(tiny("qwen3_vl"), path), []
    engine.throttle = Throttle(replace(Limits.default(torch.device("cuda"), None), threads=0))
    tower = engine.runner.network.get_encoder("image")
    tower.patch_embed.register_forward_pre_hook(lambda _, given: patches.append(len(given[0])))
    assert answers(engine, JOBS) == expected(tiny("qwen3_vl"), JOBS)
    assert engine.path == path
    alone = [engine.runner.prompter.inputs_alone(image)["pixel_values"] for image in (A, B, C)]
    assert sum(patches) == sum(map(len, alone))


def test_features_that_were_dropped_are_encoded_again(tiny, monkeypatch):
    monkeypatch.setattr(encoder, "_KEPT_BYTES", 0)
    engine, jobs = load_engine(tiny("qwen3_vl"), batch_size=1), [JOBS[1], JOBS[3], JOBS[1][:1]]
    assert dict(engine.answer(jobs)) == expected(tiny("qwen3_vl"), jobs)
    assert engine.images_encoded == 4


def test_a_template_that_moves_images_to_the_front_leaves_them_where_a_text_places_them(tiny):
    template = (
        "{% for message in messages %}{% for part in message.content if part.type == 'image' %}<image>\n"
        "{% endfor %}{% for part in message.content if part.text %}{{ part.text }}{% endfor %}{% endfor %}:"
    )
    prompter = load_engine(tiny("llava_onevision"), chat_template=template).runner.prompter
    first, placed = map(prompter.prompt, JOBS[1][:2])
    assert first == "<image>\n<image>\nAlike?:"
    assert placed == "Is <image>\n like <image>\n?:"
