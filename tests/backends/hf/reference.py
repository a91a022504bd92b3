"""Replies from transformers alone, which the engine's are held against."""

from dataclasses import replace
from functools import cache
from unittest.mock import patch

import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm.backends.hf.engine import PATHS
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Likelihood, Reply, Request
from tests.backends.hf.tiny import picture

TEXTS = [
    "Is there a dog?",
    "Is there a cat on the mat?",
    "\nGröße?",
    "Pick one:\nA. left\nB. right\n" * 2,
    "",
]


def about(image, requests):
    """A job of these requests, each with the image."""
    return tuple(replace(request, images=(image,) if image else ()) for request in requests)


def varied_jobs(cap=12):
    """Prompts of unequal length, some alike at first, about images of unequal size."""
    requests = tuple(Request(text, (), cap) for text in TEXTS)
    return [
        about(picture(0), requests),
        about(picture(1, 100, 20), requests[:1]),
        about(picture(2, 50, 120), requests[1:4]),
    ]


def on_path(checkpoint, path, **options):
    """An engine that may take only this path, or else the plain one."""
    with patch("lmeval_mvlm.backends.hf.engine.PATHS", [fast for fast in PATHS if fast.name == path]):
        return load_engine(checkpoint, **options)


def answers(engine, jobs):
    given = list(engine.answer(jobs))
    assert len(given) == len(dict(given)), "a question was answered twice"
    return dict(given)


def expected(checkpoint, jobs):
    return {request: generate(checkpoint, request) for job in jobs for request in job}


@cache
def _load(checkpoint):
    return AutoProcessor.from_pretrained(checkpoint), AutoModelForImageTextToText.from_pretrained(checkpoint)


def _inputs(processor, request, reply=""):
    parts = request.parts() + ([] if request.text else [""])
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts
    ]
    messages = [{"role": "user", "content": content}]
    if request.system:
        messages.insert(0, {"role": "system", "content": [{"type": "text", "text": request.system}]})
    text = processor.apply_chat_template(messages, add_generation_prompt=True) + reply
    images = [[image.decode() for image in request.images]] if request.images else None
    return processor(images=images, text=[text], add_special_tokens=False, return_tensors="pt")


@cache
@torch.inference_mode()
def forward(checkpoint, request, answer, count):
    """The likelihood of the last `count` tokens of the prompt with this answer, from one plain pass."""
    processor, model = _load(checkpoint)
    inputs = _inputs(processor, request, request.opening + answer)
    tokens = inputs["input_ids"][0, -count:]
    logprobs = model(**inputs).logits[0, -count - 1 : -1].log_softmax(-1)
    total = pytest.approx(float(logprobs[range(count), tokens].sum()), abs=1e-4)
    return Likelihood(total, torch.equal(logprobs.argmax(-1), tokens), tuple(tokens.tolist()))


@cache
def generate(checkpoint, request):
    processor, model = _load(checkpoint)
    inputs = _inputs(processor, request)
    tokens = model.generate(**inputs, max_new_tokens=request.max_new_tokens)[
        0, inputs["input_ids"].shape[1] :
    ]
    capped = tokens[-1].item() not in model.generation_config.eos_token_id
    return Reply(processor.decode(tokens, skip_special_tokens=True), capped)
