"""`Model` as a run uses it, with no lm-eval."""

import subprocess
import sys
import threading

import pytest
from lm_eval.utils import handle_arg_string

from lmeval_mvlm import InputError
from lmeval_mvlm.backends.arguments import read_model_arguments
from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request, RunError
from tests.backends.hf.tiny import picture
from tests.backends.standin import completion, proving, standin, text_of


def rows_for(requests):
    return [("signs_de", str(number)) for number in range(len(requests))]


def test_replies_come_in_order_and_a_repeated_request_is_asked_once(tmp_path):
    requests = [Request("b", (picture(0),), 8), Request("a", (), 8), Request("b", (picture(0),), 8)]
    with standin(proving(lambda body: completion(text_of(body).upper()))) as server:
        model = server_model("m", server.url, store=tmp_path)
        replies = model.answer(requests, rows_for(requests))
        assert [reply.text for reply in replies] == ["B", "A", "B"]
        assert (model.info()["asked"], model.info()["reused"]) == (2, 0)
        model.answer(requests, rows_for(requests))
        assert (model.info()["asked"], model.info()["reused"]) == (0, 3)


def test_too_many_refusals_name_their_rows():
    requests = [Request(text, (), 8) for text in "abc"]
    with standin(lambda body: (413, {}) if text_of(body) == "b" else completion("A")) as server:
        model = server_model("m", server.url)
        with pytest.raises(RunError, match=r"Rows: signs_de 1\. Cause: status 413"):
            model.answer(requests, rows_for(requests))


def test_requests_without_an_image_wait_for_no_other():
    requests = [Request(text, (), 8) for text in "abc"]
    together = threading.Barrier(len(requests), timeout=20)

    def respond(body):
        together.wait()
        return completion("A")

    with standin(respond) as server:
        engine = server_model("m", server.url, max_retries=0).engine
        assert {request for request, _ in engine.answer([tuple(requests)])} == set(requests)


@pytest.mark.parametrize("places", [(1,), (2, 1), (0, 7), (-1, 0)])
def test_places_that_would_lose_or_swap_an_image_are_refused(places):
    with pytest.raises(InputError, match="places cannot be"):
        Request("Which?", (picture(0), picture(1)), 8, places=places)


def test_a_request_holds_only_text_that_can_be_sent():
    assert Request("a\ud800", (), 8, system="\udc00") == Request("a\ufffd", (), 8, system="\ufffd")
    assert Request("a", (), 8, system="") == Request("a", (), 8)


@pytest.mark.parametrize(
    "value",
    ["8", "-1", "+2", "0.5", "1e3", "TRUE", "false", "None", "'8'", '"true"', " a b ", "", "'", "1.2.3"],
)
def test_a_model_argument_is_read_as_lm_eval_reads_it(value):
    assert repr(read_model_arguments(f"key={value}")["key"]) == repr(handle_arg_string(value))


def test_it_needs_no_lm_eval_and_its_warnings_are_still_shown():
    script = """
import sys
sys.modules["lm_eval"] = None
from lmeval_mvlm.backends.arguments import read_model_arguments
from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.request import Request
model = server_model("m", sys.argv[1], **read_model_arguments("concurrency=2"))
print(model.answer([Request("Why?", (), 8)], [("signs_de", "1")])[0].text)
"""
    with standin(lambda body: completion("<think>Well", "length")) as server:
        done = subprocess.run(
            [sys.executable, "-c", script, server.url], capture_output=True, text=True, check=False
        )
    assert done.stdout == "<think>Well\n", done.stderr
    assert "Left inside their reasoning, and so unread: 1 of the replies." in done.stderr
