import math
import random
from dataclasses import replace

import pytest

from lmeval_mvlm import InputError
from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request, RunError
from lmeval_mvlm.backends.server.protocol import image_url
from tests.backends.hf.tiny import picture
from tests.backends.standin import completion, image_of, listing, standin
from tests.backends.toy_vllm import next_logprobs, tokenize, toy_vllm

YES_OR_NO = Request("Is it?", (picture(0),), 1, answers=("Yes", " yes", "No", "Nein"))
LETTERS = Request("Which?", (picture(0),), 1, answers=(" A", " B"), opening="Answer:")


def ask(server, *requests, **arguments):
    model = server_model("m", server.url, max_retries=0, **arguments)
    return model.answer(
        requests, [("signs_de", str(number)) for number in range(len(requests))]
    ), model.info()


def probabilities(reply):
    return [math.exp(likelihood.logprob) for likelihood in reply.likelihoods]


@pytest.mark.parametrize("lacks", [(), ("logprob_token_ids",)])
@pytest.mark.parametrize(
    ("opening", "answers", "shared", "scored"),
    [
        ("Answer:", (" A", " B"), " Answer:", (" A", " B")),
        ("Answer:", ("A", " A"), " Answer", (":A", ": A")),
        ("", ("Yes", " Yes", "Nein", " Sí", "是"), "", (" Yes", " Yes", " Nein", " Sí", " 是")),
        ("Answer:", (" red", " red and blue"), " Answer:", (" red", " red and blue")),
    ],
    ids=["letters", "merged", "spellings", "cloze"],
)
def test_vllm_gives_each_answer_the_sum_over_its_tokens(lacks, opening, answers, shared, scored):
    request = Request("Which?", (picture(0),), 1, answers=answers, opening=opening)
    with toy_vllm(lacks=lacks) as server:
        (reply,), _ = ask(server, request)
    before = tokenize(f"User: <image>Which?<end>\nAssistant:{shared}")
    for likelihood, text in zip(reply.likelihoods, scored, strict=True):
        tokens = tokenize(text)
        steps = [
            next_logprobs(0, (image_url(picture(0)),), before + tokens[:end]) for end in range(len(tokens))
        ]
        chosen = [step[token] for step, token in zip(steps, tokens, strict=True)]
        assert likelihood.logprob == pytest.approx(sum(chosen), abs=1e-6)
        assert (likelihood.tokens, likelihood.greedy) == (tokens, chosen == list(map(max, steps)))


def test_a_question_takes_one_request_for_all_its_letters_and_none_skips_the_cache():
    with toy_vllm() as server:
        engine = server_model("m", server.url).engine
        list(engine.answer([(LETTERS,)]))
        server.bodies.clear()
        words = Request("Is it?", (), 1, answers=("Yes", "No", "Nein"))
        list(engine.answer([(replace(LETTERS, text="Which now?"),), (words,)]))
    turns = [[message["content"] for message in body["messages"][1:]] for body in server.bodies]
    assert sorted(turns) == [[], ["Answer:"], ["Ne"]]
    assert not any("prompt_logprobs" in body for body in server.bodies)


def test_stored_likelihoods_are_used_only_for_the_same_model_and_answers(tmp_path):
    requests = [replace(LETTERS, text=f"Which {number}?") for number in range(10)]
    with toy_vllm() as server:
        first, _ = ask(server, *requests, store=tmp_path)
        again, info = ask(server, *requests, store=tmp_path)
        assert (again, info["reused"], info["same_model"]) == (first, 10, True)
        for change in ({"answers": (" B", " A")}, {"opening": "So:"}, {"answers": (), "opening": ""}):
            _, other = ask(server, *(replace(request, **change) for request in requests), store=tmp_path)
            assert (other["reused"], info["series"] in other["same_as"]) == (0, True)
        server.toy.weights = 1
        assert ask(server, *requests, store=tmp_path)[1]["reused"] == 0


def test_a_server_without_likelihoods_can_still_generate_into_such_a_store(tmp_path):
    with standin(listing(lambda body: {"A": 0.7, "B": 0.3})) as server:
        ask(server, LETTERS, replace(LETTERS, text="And now?"), store=tmp_path)
        server.respond = lambda body: completion("<think>Hm</think>B")
        (reply,), _ = ask(server, Request("Which?", (), 8), store=tmp_path)
    assert reply.text.endswith("B")


def test_a_list_of_the_likeliest_tokens_is_enough_where_it_leaves_next_to_nothing():
    listed = {"Yes": 0.5, " Yes": 0.1, "No": 0.3, "The": 0.099}
    with standin(listing(lambda body: listed)) as server:
        (reply,), _ = ask(server, YES_OR_NO)
    assert probabilities(reply) == pytest.approx([0.6, 0, 0.3, 0])
    assert server.bodies[-1]["temperature"] == 1


def test_a_long_tail_of_unlikely_tokens_hides_no_answer():
    tail = {f"word{number}": 0.0005 for number in range(200)}
    with standin(listing(lambda body: {"Yes": 0.6, "No": 0.3} | tail)) as server:
        (reply,), _ = ask(server, YES_OR_NO)
    assert probabilities(reply) == pytest.approx([0.6, 0, 0.3, 0])


@pytest.mark.parametrize(
    ("listed", "answers"),
    [
        ({"Yes": 0.3, "The": 0.3}, ("Yes", "No")),
        ({"Ja": 0.3, "Ne": 0.7}, ("Ja", "Nein")),
        ({"No": 0.3, "\ufffd": 0.7}, ("No", "是")),
        ({"red": 0.6, "The": 0.399}, ("red", "a long option that wins by character if it has the rest")),
        ({"The": 0.6, "It": 0.4}, ("Yes", "No")),
    ],
    ids=["unlisted", "two tokens", "bytes", "by character", "none"],
)
def test_an_unlisted_answer_that_could_decide_is_never_taken_as_impossible(listed, answers):
    with standin(listing(lambda body: listed)) as server, pytest.raises(RunError, match="could change the"):
        ask(server, replace(YES_OR_NO, answers=answers))


def test_what_a_list_gives_is_within_a_hundredth_of_the_truth():
    chance, accepted = random.Random(0), 0
    tokens = ["Yes", "yes", "No", "Nein", *(f"word{number}" for number in range(40))]
    truth = {}
    with standin(listing(lambda body: truth)) as server:
        engine = server_model("m", server.url).engine
        for _ in range(40):
            weights = [math.exp(chance.gauss(2 * (place < 4), 4)) for place in range(len(tokens))]
            truth = {token: weight / sum(weights) for token, weight in zip(tokens, weights, strict=True)}
            ((_, reply),) = engine.answer([(YES_OR_NO,)])
            if reply.refusal is None:
                accepted += 1
                expected = [truth[token] for token in tokens[:4]]
                assert probabilities(reply) == pytest.approx(expected, abs=0.01 * sum(expected))
    assert 10 < accepted < 40


def ignoring_the_opening(body):
    return listing(lambda body: {"A": 0.7, "B": 0.3})(body | {"continue_final_message": False})


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda body: completion("A"), "lists no log-probabilities"),
        (lambda body: (400, {}) if "logprobs" in body else completion("A"), "lists no log-probabilities"),
        (ignoring_the_opening, "does not go on from a reply that begins 'Answer:'"),
        (listing(lambda body: {"A": 20, "B": 3}), "logprobs_mode"),
        (listing(lambda body: {"<think>": 0.9, "A": 0.1}), "thinks before it answers"),
        (lambda body: completion("", "length", message={"reasoning": "Hm"}), "enable_thinking=false"),
        (lambda body: completion("", "length"), "thinks before it answers"),
    ],
)
def test_a_server_that_offers_too_little_is_refused_at_once(respond, cause):
    with standin(respond) as server, pytest.raises(InputError, match=cause):
        ask(server, *(replace(LETTERS, text=f"Which {number}?") for number in range(50)))
    assert len(server.bodies) < 20


def test_a_first_image_that_is_refused_costs_only_its_own_questions():
    jobs = [
        tuple(replace(YES_OR_NO, text=f"{row}?", images=(picture(seed),)) for row in range(9))
        for seed in (0, 1)
    ]
    refused, respond = image_url(picture(0)), listing(lambda body: {"Yes": 0.7, "No": 0.3})
    with standin(lambda body: (413, {}) if image_of(body) == refused else respond(body)) as server:
        replies = dict(server_model("m", server.url).engine.answer(jobs))
    assert [{bool(replies[request].likelihoods) for request in job} for job in jobs] == [{False}, {True}]


def test_a_template_that_opens_a_thought_is_refused():
    with toy_vllm(prompt_end="Assistant: <think>\n") as server, pytest.raises(InputError, match="thinks"):
        ask(server, LETTERS)
