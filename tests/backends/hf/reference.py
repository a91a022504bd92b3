"""Replies from transformers alone, which the engine's are held against."""

from functools import cache

from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm.backends.contract import NO_PICTURE, Job, Question, Reply
from tests.backends.hf.tiny import picture

TEXTS = [
    "Is there a dog?",
    "Is there a cat on the mat?",
    "\nGröße?",
    "Pick one:\nA. left\nB. right\n" * 2,
    "",
]


def varied_jobs(cap=12):
    """Prompts of unequal length, some alike at first, about images of unequal size."""
    questions = tuple(Question(text, cap) for text in TEXTS)
    return [
        Job(picture(0), questions),
        Job(picture(1, 100, 20), questions[:1]),
        Job(picture(2, 50, 120), questions[1:4]),
    ]


def answers(engine, jobs):
    given = [((job.picture, question), reply) for job, question, reply in engine.answer(jobs)]
    assert len(given) == len(dict(given)), "a question was answered twice"
    return dict(given)


def expected(checkpoint, jobs):
    return {
        (job.picture, question): generate(checkpoint, job.picture, question)
        for job in jobs
        for question in job.questions
    }


@cache
def _load(checkpoint):
    return AutoProcessor.from_pretrained(checkpoint), AutoModelForImageTextToText.from_pretrained(checkpoint)


@cache
def generate(checkpoint, image, question):
    processor, model = _load(checkpoint)
    content = [] if image is NO_PICTURE else [{"type": "image", "image": image.decode()}]
    content.append({"type": "text", "text": question.text})
    messages = [{"role": "user", "content": content}]
    if question.system:
        messages.insert(0, {"role": "system", "content": [{"type": "text", "text": question.system}]})
    inputs = processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=question.max_new_tokens)[
        0, inputs["input_ids"].shape[1] :
    ]
    capped = tokens[-1].item() not in model.generation_config.eos_token_id
    return Reply(processor.decode(tokens, skip_special_tokens=True), capped)
