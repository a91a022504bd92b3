import itertools
import threading

import pytest

from tests.backends.numbered import number_of, right
from tests.backends.standin import completion, proving

REFUSALS = {
    "filter": completion(None, "content_filter"),
    "filter, no message": (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "image filter": completion(None, "IMAGE_SAFETY"),
    "no content": completion(None),
    "no choices": (200, {"choices": [], "prompt_feedback": {"block_reason": "OTHER"}}),
    "400": (400, [{"error": {"message": "Unable to process input image."}}]),
    "403": (403, {"error": {"message": "Your input was flagged by moderation."}}),
    "413": (413, b"<html>Too large</html>"),
    "429": (429, {"error": {"message": "Request too large for m on tokens per min (TPM)."}}),
}


def refusing(numbers, refusal=REFUSALS["400"]):
    return lambda body: refusal if number_of(body) in numbers else right(body)


def test_one_row_in_two_hundred_may_stay_refused_and_is_named(rows, caplog):
    rows.write(200)
    assert rows.run(proving(refusing({17})))[0] == 0
    assert (rows.score(), rows.score("unread"), rows.endings()[17]) == (0.995, 0.005, "refused")
    assert [(row["task"], row["id"]) for row in rows.tally["refused"]] == [("ai2d_en", "7017")]
    assert "ai2d_en 7017" in caplog.text
    assert "199 reused" in rows.run(proving(right))[1]
    assert rows.score() == 1


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_more_refusals_give_no_score_but_name_the_rows_once_the_rest_is_asked(rows, refusal):
    code, said = rows.run(refusing({3, 17}, refusal))
    assert (code, len(rows.asked())) == (1, 40)
    assert "ai2d_en 7003, 7017" in said
    assert not list(rows.out.glob("*/results_*"))


def test_a_passing_refusal_is_not_scored(rows):
    def respond(body):
        return REFUSALS["400"] if 5 < len(rows.server.bodies) < 12 else right(body)

    rows.run(respond, "--concurrency=1")
    assert rows.score() == 1


def test_a_row_that_always_fails_is_never_scored_and_does_not_hold_up_the_rest(rows):
    others = threading.Semaphore(0)

    def respond(body):
        if number_of(body) == number_of(rows.server.bodies[0]):
            others.acquire(timeout=60)
            return 500, {"error": "engine fault"}
        others.release()
        return right(body)

    code, said = rows.run(respond, "--concurrency=2")
    assert (code, len(rows.asked())) == (1, 40)
    assert f"ai2d_en {7000 + number_of(rows.server.bodies[0])}." in said


def test_a_server_that_refuses_everything_is_not_asked_everything(rows):
    rows.write(200)
    code, said = rows.run(lambda body: (400, {"error": "not a multimodal model"}), "--concurrency=2")
    assert code == 1
    assert "not a multimodal model" in said
    assert len(rows.asked()) < 60


def test_fields_that_gemini_rejects_in_a_list_are_left_out(rows):
    def respond(body):
        if "repetition_penalty" in body:
            return 400, [{"error": {"message": 'Unknown name "repetition_penalty": Cannot find field.'}}]
        if body.keys() & {"frequency_penalty", "presence_penalty"}:
            return 400, [{"error": {"message": "Penalty is not enabled for this model"}}]
        return right(body)

    rows.run(respond)
    assert (rows.score(), rows.tally["greedy"]) == (1, True)
    assert rows.tally["processes"] == [{"decoding": {"temperature": 0}}]


def test_a_model_that_refuses_temperature_runs_and_is_marked(rows, caplog):
    turns = itertools.count()

    def respond(body):
        if "temperature" in body:
            return 400, {"error": {"message": "Unsupported value: 'temperature' does not support 0."}}
        if "logprobs" in body:
            return 403, {"error": {"message": "You are not allowed to request logprobs from this model"}}
        return completion(f"C. {'!' * (next(turns) % 50)}")

    rows.run(respond)
    assert (rows.score(), rows.tally["greedy"], rows.tally["same_model"]) == (1, False, False)
    assert "not greedy" in caplog.text


def test_a_server_that_fails_on_logprobs_still_gives_its_replies(rows):
    rows.run(lambda body: (500, {}) if "logprobs" in body else right(body))
    assert rows.score() == 1


def test_rate_limits_use_up_no_retries(rows):
    rows.write(4)
    limited = (429, {}, ())  # no Retry-After
    rows.run(
        lambda body: limited if len(rows.server.bodies) < 4 else right(body),
        "--concurrency=1",
        "--model-args=max_retries=1",
    )
    assert rows.score() == 1


def test_a_rate_limit_slows_all_requests_down_together(rows):
    arrivals, rounds = itertools.count(1), [threading.Barrier(size, timeout=60) for size in (8, 4)]
    more_came, held = threading.Event(), []

    def respond(body):
        if (number := next(arrivals)) <= 8:
            rounds[0].wait()
            return 429, {}
        if number <= 12:
            # A slow machine can only hide a fifth request from this wait, never fail the test.
            held.append(not more_came.wait(0.05))
            rounds[1].wait()
        else:
            more_came.set()
        return right(body)

    rows.run(respond, "--concurrency=8")
    assert (rows.score(), held) == (1, [True] * 4)


def test_an_account_without_credit_is_not_waited_for(rows):
    code, said = rows.run(lambda body: (429, {"error": {"code": "insufficient_quota"}}, ()))
    assert code == 1
    assert "insufficient_quota" in said
