"""Replies from transformers alone, which the engine's are held against."""

from dataclasses import replace
from functools import cache

from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm.backends.request import Reply, Request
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


def answers(engine, jobs):
    given = list(engine.answer(jobs))
    assert len(given) == len(dict(given)), "a question was answered twice"
    return dict(given)


def expected(checkpoint, jobs):
    return {request: generate(checkpoint, request) for job in jobs for request in job}


@cache
def _load(checkpoint):
    return AutoProcessor.from_pretrained(checkpoint), AutoModelForImageTextToText.from_pretrained(checkpoint)


@cache
def generate(checkpoint, request):
    processor, model = _load(checkpoint)
    content = [{"type": "image", "image": image.decode()} for image in request.images]
    content.append({"type": "text", "text": request.text})
    messages = [{"role": "user", "content": content}]
    if request.system:
        messages.insert(0, {"role": "system", "content": [{"type": "text", "text": request.system}]})
    inputs = processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=request.max_new_tokens)[
        0, inputs["input_ids"].shape[1] :
    ]
    capped = tokens[-1].item() not in model.generation_config.eos_token_id
    return Reply(processor.decode(tokens, skip_special_tokens=True), capped)
