"""The log-probabilities of given answers are those of one plain forward pass for each."""

import shutil
from dataclasses import replace

import pytest
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm.backends.choose import memory_model
from lmeval_mvlm.backends.hf.loading import load_engine
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.pack.errors import InputError
from tests.backends.hf.reference import answers, forward, generate, on_path
from tests.backends.hf.test_batching import watched
from tests.backends.hf.tiny import COPIED, FAST, VOCABULARY, picture, save_parrot

A, B = picture(0), picture(1, 100, 20)
LETTERS = Request("Which?", (A,), 1, answers=("A", "B"), opening="Answer:")
# The last is longer than Gemma's window, and has an end token in it.
WORDS = Request("Is it a dog?", (A,), 1, answers=("no", "not", "y", "nothing<eos> of the kind at all, no"))
JOBS = [(LETTERS, WORDS), (replace(WORDS, images=(A, B), places=(2, 5), answers=("yes", "no")),)]
BLIND = (replace(WORDS, images=(), answers=("yes", "no")),)


def plain_passes(checkpoint, request):
    """Each byte is a token."""
    counts = [len(answer.replace("<eos>", ".")) for answer in request.answers]
    return tuple(forward(checkpoint, request, *pair) for pair in zip(request.answers, counts, strict=True))


def assert_agrees(engine, checkpoint, jobs):
    found = {request: reply.likelihoods for request, reply in answers(engine, jobs).items()}
    assert found == {request: plain_passes(checkpoint, request) for job in jobs for request in job}


@pytest.mark.parametrize("architecture", FAST | COPIED)
def test_each_architecture(tiny, architecture):
    engine = load_engine(tiny(architecture))
    assert_agrees(engine, tiny(architecture), [*JOBS, BLIND])
    assert engine.path == ("shared prefix" if architecture in FAST else "copied prefix")


@pytest.mark.parametrize("architecture", ["gemma3", "qwen2_5_vl"])
@pytest.mark.parametrize("path", ["copied prefix", "whole prompts", "plain"])
def test_each_other_path(tiny, architecture, path):
    engine = on_path(tiny(architecture), path, batch_size=2)
    assert_agrees(engine, tiny(architecture), JOBS)
    assert (engine.path, engine.images_encoded) == (path, 2)


def test_a_model_in_memory(tiny):
    network = AutoModelForImageTextToText.from_pretrained(tiny("idefics3")).train()
    model = memory_model(network, processor=AutoProcessor.from_pretrained(tiny("idefics3")))
    assert_agrees(model.engine, tiny("idefics3"), JOBS[:1])


@pytest.mark.parametrize("path", ["shared prefix", "copied prefix"])
def test_replies_and_likelihoods_share_a_batch_and_a_greedy_reply_is_called_so(tiny, path):
    question = Request("Why?", (A,), 4)
    # Not all bytes make a text.
    opened = (replace(question, text=f"Why{'?' * marks}", max_new_tokens=2) for marks in range(99))
    short = next(request for request in opened if generate(tiny("idefics3"), request).text.isalpha())
    said = generate(tiny("idefics3"), short).text
    scored = replace(short, answers=(said, said[:-1] + "!"))
    replies = answers(on_path(tiny("idefics3"), path), [(WORDS, question, scored)])
    assert replies[question] == generate(tiny("idefics3"), question)
    assert replies[WORDS].likelihoods == plain_passes(tiny("idefics3"), WORDS)
    assert [likelihood.greedy for likelihood in replies[scored].likelihoods] == [True, False]


def test_a_question_is_prefilled_once_and_each_answer_adds_all_but_its_last_token(tiny):
    engine, passes = watched(tiny("idefics3"))
    answers(engine, [(LETTERS,)])  # which has a check of its own
    passes.clear()
    answers(engine, [(replace(LETTERS, answers=("A", "B", "no", "not", "now", "yes")),)])
    _prefix, tail = passes
    assert tail == len("Which?") + 1 + len("model:Answer:") + len("n") + len("no") + len("ye")


@pytest.mark.parametrize("path", ["shared prefix", "whole prompts", "plain"])
def test_a_token_that_spans_the_prompts_end_is_scored_and_all_answers_start_with_it(tiny, path):
    template = AutoProcessor.from_pretrained(tiny("idefics3")).chat_template.replace(
        "model:", "model:{{ '\n' }}"
    )
    request = Request("Why?", (A,), 1, answers=("\nA", "B"))
    engine = on_path(tiny("idefics3"), path, chat_template=template)
    merged, other = answers(engine, [(request,)])[request].likelihoods
    assert [VOCABULARY[token] for token in merged.tokens] == ["ĊĊ", "A"]
    assert merged == forward(tiny("idefics3"), request, "\n\nA", 2)
    assert other == forward(tiny("idefics3"), request, "\nB", 2)


def test_an_opening_stands_as_the_template_writes_a_reply(tiny):
    template = AutoProcessor.from_pretrained(tiny("idefics3")).chat_template
    spaced = template.replace("{{ message.role }}:", "{{ message.role }}: ").replace("model:", "assistant:")
    prompter = load_engine(tiny("idefics3"), chat_template=spaced).runner.prompter
    assert prompter.prompt(LETTERS).endswith("<turn>assistant: Answer:")
    assert prompter.prompt(WORDS).endswith("<turn>assistant:")


@pytest.mark.parametrize("architecture", ["idefics3", "gemma3"])
def test_a_checkpoint_needs_no_chat_template(tiny, tmp_path, architecture):
    bare = shutil.copytree(tiny(architecture), tmp_path / "base")
    (bare / "chat_template.jinja").unlink()
    engine = load_engine(str(bare))
    mark = engine.runner.prompter.placeholder
    template = "<bos>{% if messages[0].content[1] %}" + mark + "{{ '\n' }}{% endif %}Which?{{ '\n' }}"
    jobs = [(LETTERS,), (replace(LETTERS, images=()),)]
    given = load_engine(
        tiny(architecture), chat_template=template.replace("Which?", "{{ messages[0].content[-1].text }}")
    )
    assert answers(engine, jobs) == answers(given, jobs)
    assert engine.path == "shared prefix"


def test_a_template_that_opens_a_thought_is_refused_unless_thinking_is_off(tmp_path):
    opening = "<think>\n{% if enable_thinking is false %}\n</think>\n\n{% endif %}"
    thinker, request = save_parrot(tmp_path, ["</think>", "A"], opening=opening), replace(LETTERS, opening="")
    with pytest.raises(InputError, match=r"opens a thought.*enable_thinking=false"):
        answers(load_engine(thinker), [(request,)])
    engine = load_engine(thinker, template_arguments={"enable_thinking": False})
    assert len(answers(engine, [(request,)])[request].likelihoods) == 2


def test_an_answer_that_would_go_past_the_context_is_refused(tiny):
    engine, long = load_engine(tiny("idefics3")), replace(LETTERS, answers=("A", "B" * 200))
    engine.runner.context = 200
    replies = answers(engine, [(LETTERS, long)])
    assert len(replies[LETTERS].likelihoods) == 2
    assert "fills the model's context" in replies[long].refusal
