import json
import resource
import threading

import psutil
import pytest

from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.backends.store import digest
from tests.backends.hf.tiny import picture
from tests.backends.numbered import right
from tests.backends.standin import HANG_UP, completion, image_of, proving, standin, text_of
from tests.backends.test_resuming import IN_TURN, down, switching, with_odds, wrong
from tests.support import mvlm

QUESTIONS = [Request(f"{image} {row}", (picture(image),), 8) for image in range(24) for row in range(4)]
JOBS = [tuple(QUESTIONS[start : start + 4]) for start in range(0, len(QUESTIONS), 4)]


@pytest.fixture
def other():
    with standin() as server:
        yield server


def echo(body):
    return completion(text_of(body))


def run_on_both(rows, other, first, second):
    other.respond = second
    return rows.run(first, "--base-url", other.url, "--model-args=max_retries=0")


def engine_over(*servers, **arguments):
    return server_model("m", [server.url for server in servers], max_retries=0, **arguments).engine


def test_each_images_questions_go_to_one_server_and_the_faster_takes_more(rows, other):
    fast_is_done = threading.Event()

    def slow(body):
        fast_is_done.wait(30)
        return echo(body)

    rows.server.respond, other.respond = slow, echo
    replies = {}
    for request, reply in engine_over(rows.server, other).answer(JOBS):
        replies[request] = reply.text
        if len(replies) == 16 * 4:
            fast_is_done.set()
    assert replies == {request: request.text for request in QUESTIONS}
    slow_images, fast_images = ({image_of(body) for body in each.bodies} for each in (rows.server, other))
    assert (len(slow_images), len(fast_images), slow_images & fast_images) == (8, 16, set())


@pytest.mark.parametrize("after", [0, 1, 9, 30])
@pytest.mark.parametrize("concurrency", [1, 8])
def test_when_a_server_dies_the_other_answers_each_request_once(rows, other, after, concurrency):
    rows.server.respond, other.respond = switching(echo, lambda body: HANG_UP, after), echo
    answered = list(engine_over(rows.server, other, concurrency=concurrency).answer(JOBS))
    assert sorted(reply.text for _, reply in answered) == sorted(request.text for request in QUESTIONS)
    assert all(reply.text == request.text for request, reply in answered)


@pytest.mark.parametrize(("respond", "proven"), [(proving(right), True), (right, False)])
def test_one_run_uses_both_and_is_marked_unless_they_prove_one_model(rows, other, respond, proven):
    assert run_on_both(rows, other, respond, respond)[0] == 0
    assert (rows.score(), rows.tally["same_model"]) == (1, proven)
    assert ("unproven model" in mvlm("report", rows.out)[1]) != proven
    assert min(len(rows.server.bodies), len(other.bodies)) > 18  # beyond the two checks
    assert rows.tally["processes"][0]["servers"].keys() == {rows.server.url, other.url}


@pytest.mark.parametrize(("first", "second"), [(right, wrong), (with_odds(), with_odds(0.5))])
def test_clearly_different_models_are_refused_before_the_run(rows, other, first, second):
    code, said = run_on_both(rows, other, first, second)
    assert code == 2
    assert other.url in said
    assert len(other.bodies) <= 12
    assert not list(rows.out.glob("replies/*.jsonl"))


def test_one_server_does_not_later_vouch_for_the_replies_of_an_unproven_other(rows, other):
    assert run_on_both(rows, other, proving(right), right)[0] == 0
    assert rows.run(proving(right))[0] == 0
    assert (rows.tally["reused"], rows.tally["same_model"]) == (0, True)


def test_servers_that_list_different_checkpoints_are_refused(rows, other):
    for step, server in enumerate((rows.server, other)):
        server.models = 200, {"data": [{"id": "m", "root": f"/step-{step}"}]}
    code, said = run_on_both(rows, other, right, right)
    assert (code, "/step-1" in said) == (2, True)


def test_a_change_of_the_second_servers_model_gives_no_score(rows, other):
    code, said = run_on_both(rows, other, proving(right), proving(switching(right, wrong, 17)))
    assert (code, "may have another model" in said) == (1, True)


@pytest.mark.parametrize("after", [0, 12])
def test_a_run_is_scored_and_names_the_server_that_it_lost(rows, other, after, caplog):
    assert run_on_both(rows, other, switching(proving(right), down, after), proving(right))[0] == 0
    assert (rows.score(), rows.tally["same_model"]) == (1, True)
    assert f"{rows.server.url}: status 503" in caplog.text


def test_a_run_that_loses_every_server_goes_on_at_another_address(rows, other):
    dying = [switching(proving(right), down, 20) for _ in range(2)]
    assert run_on_both(rows, other, *dying)[0] == 1
    with standin() as rows.server:
        assert rows.run(proving(right))[0] == 0
    assert (rows.score(), rows.tally["reused"], rows.tally["same_model"]) == (1, 22, True)


@pytest.mark.parametrize(("mixed", "reused"), [(False, 40), (True, 0)])
def test_replies_that_were_stored_under_an_address_are_found_from_another(rows, other, mixed, reused):
    rows.run(proving(right), *IN_TURN)
    for file in list(rows.out.glob("replies/*.jsonl")):
        first, *lines = file.read_text().splitlines()
        header = json.loads(first)
        header["engine"]["base_url"] = rows.server.url
        prefix = digest({"format": 1, "engine": header["engine"]})
        file.with_name(f"{prefix}-{file.name[33:]}").write_text("\n".join([json.dumps(header), *lines]))
        file.unlink()
        if mixed:
            file.with_name(f"{prefix}-{header['series']}.mixed").touch()
    rows.server = other
    assert f"40 replies: {reused} reused" in rows.run(proving(right))[1]


@pytest.mark.parametrize(("card", "at_once"), [({"max_model_len": 4096}, 100), ({}, 32)])
def test_a_server_that_batches_is_given_more_at_once_while_it_keeps_up(other, card, at_once):
    together, quick = threading.Barrier(at_once, timeout=30), 100

    def held(body):
        together.wait()
        return echo(body)

    other.models = 200, {"data": [{"id": "m", **card}]}
    other.respond = switching(echo, held, quick)
    requests = tuple(Request(str(number), (), 8) for number in range(quick + at_once))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if card:
        resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 50, limits[1]))
    try:
        assert len(list(engine_over(other).answer([requests]))) == len(requests)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
