"""What the fast path computes, and when."""

from lmeval_mvlm.backends.contract import Job, Question
from lmeval_mvlm.backends.hf import TransformersEngine
from tests.backends.hf.reference import answers, expected
from tests.backends.hf.tiny import EOS, picture, save_tiny


def watched(checkpoint, **options):
    """An engine that is past its start-of-run check, and the number of tokens in each of its passes."""
    engine, passes = TransformersEngine(checkpoint, **options), []
    answers(engine, [Job(picture(99), (Question("?", 1),))])
    embeddings = engine.model.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, arguments: passes.append(arguments[0].numel()))
    return engine, passes


def test_questions_that_begin_alike_share_those_tokens(tiny):
    engine, passes = watched(tiny("idefics3"))
    stem = "A long hint that every rotation of the question has. " * 2
    answers(engine, [Job(picture(0), tuple(Question(stem + letter, 1) for letter in "ABCD"))])
    _prefix, tails = passes
    assert tails == len(stem) + 4 * len("A") + 4 * (1 + len("model:"))


def test_finished_replies_leave_the_batch_at_once(tiny):
    engine, passes = watched(tiny("idefics3"))
    asked = (Question("long", 8), *(Question(f"short {number}", 2) for number in range(5)))
    order = [question.text for _, question, _ in engine.answer([Job(picture(0), asked)])]
    assert order[-1] == "long"
    assert passes[2:] == [6, 1, 1, 1, 1, 1, 1]


def test_images_with_one_question_are_decoded_together(tiny):
    engine, passes = watched(tiny("idefics3"))
    jobs = [Job(picture(seed), (Question("Why?", 10),)) for seed in range(6)]
    assert answers(engine, jobs) == expected(tiny("idefics3"), jobs)
    assert len(passes) <= 6 + 6 + 10


def test_jobs_are_taken_only_as_there_is_room(tiny):
    taken = []

    def jobs():
        for seed in range(1000):
            taken.append(seed)
            yield Job(picture(seed), (Question("Why?", 20),))

    next(TransformersEngine(tiny("idefics3")).answer(jobs()))
    assert len(taken) <= 8


def test_long_and_looping_replies_agree_with_generate_in_fewer_passes(tmp_path):
    checkpoint = save_tiny("gemma3", tmp_path, spread=0.08, generation={"eos_token_id": [EOS]})
    engine, passes = watched(checkpoint)
    jobs = [Job(picture(0), (Question("Why?", 300), Question("Why not?", 170), Question("How?", 40)))]
    replies = answers(engine, jobs)
    assert replies == expected(checkpoint, jobs)
    assert all(reply.capped for reply in replies.values())
    assert len(passes) < 200
