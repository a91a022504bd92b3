import pytest

from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from tests.backends.hf.reference import TEXTS, about, answers, expected
from tests.backends.hf.tiny import COPIED, FAST, picture

QUESTIONS = tuple(Request(text, (), 6) for text in TEXTS)
JOBS = [
    about(None, QUESTIONS[:4]),
    about(None, (QUESTIONS[4], Request("Is it?", (), 6, system="Be brief."))),
]


@pytest.mark.parametrize("architecture", [*FAST, *COPIED])
def test_questions_without_an_image_are_batched_and_answered_as_by_generate(tiny, architecture):
    engine = load_engine(tiny(architecture))
    assert answers(engine, JOBS) == expected(tiny(architecture), JOBS)
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")
    assert engine.images_encoded == 0


@pytest.mark.parametrize("fast", [True, False])
def test_they_keep_nothing_of_an_earlier_image(tiny, fast):
    jobs = [about(picture(0), QUESTIONS[:2]), *JOBS]
    assert answers(load_engine(tiny("qwen2_5_vl"), fast=fast), jobs) == expected(tiny("qwen2_5_vl"), jobs)
