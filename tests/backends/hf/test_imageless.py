import pytest

from lmeval_mvlm.backends.contract import NO_PICTURE, Job, Question
from lmeval_mvlm.backends.hf.checkpoint_engine import TransformersEngine
from tests.backends.hf.reference import TEXTS, answers, expected
from tests.backends.hf.tiny import COPIED, FAST, picture

QUESTIONS = tuple(Question(text, 6) for text in TEXTS)
JOBS = [
    Job(NO_PICTURE, QUESTIONS[:4]),
    Job(NO_PICTURE, (QUESTIONS[4], Question("Is it?", 6, system="Be brief."))),
]


@pytest.mark.parametrize("architecture", [*FAST, *COPIED])
def test_questions_without_an_image_are_batched_and_answered_as_by_generate(tiny, architecture):
    engine = TransformersEngine(tiny(architecture))
    assert answers(engine, JOBS) == expected(tiny(architecture), JOBS)
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")
    assert engine.images_encoded == 0


@pytest.mark.parametrize("fast", [True, False])
def test_they_keep_nothing_of_an_earlier_image(tiny, fast):
    jobs = [Job(picture(0), QUESTIONS[:2]), *JOBS]
    assert answers(TransformersEngine(tiny("qwen2_5_vl"), fast=fast), jobs) == expected(
        tiny("qwen2_5_vl"), jobs
    )
