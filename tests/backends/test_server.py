import base64
import io
import itertools
import json
import logging
import os
import signal
import threading
import time
import traceback

import pytest
from lm_eval.api.instance import Instance
from PIL import Image

from lmeval_mvlm.backends.lm import ServerLM
from lmeval_mvlm.backends.request import RunError
from lmeval_mvlm.harness.task import LazyImage
from lmeval_mvlm.pack.errors import InputError
from tests.backends.standin import HANG_UP, completion, image_of, standin, text_of
from tests.support import evaluate, store_picture

KEY = "sk-test-0123456789abcdef"
FAULTS = {
    "rate limit": (429, {}),
    "overload": (503, b"busy"),
    "hang-up": HANG_UP,
    "no choices": (200, {"choices": []}),
    "error under 200": (200, {"error": {"message": "engine dead"}}),
    "not JSON": (200, b"<html>"),
    "abort": completion("Yes", "abort"),
    "error": completion("", "error"),
    "no content": completion(None, ""),
}


def encoded(mode="RGB", kind="PNG", shade=40, **options):
    file = io.BytesIO()
    image = Image.linear_gradient("L").resize((12, 8)).point(lambda value: (value + shade) % 256)
    image.convert(mode).save(file, kind, **options)
    return file.getvalue()


def request(text="Is it?", content=None, **decoding):
    image = LazyImage(store_picture(content or encoded()))
    return Instance("generate_until", {}, (f"<image>{text}", decoding, {"visual": [image]}), 0)


def ask(server, *requests, **arguments):
    return ServerLM("m", server.url, **arguments).generate_until(requests or [request()])


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(kind="JPEG", exif=exif)


def test_requests_are_greedy_and_alike_with_or_without_the_template_flag():
    sent = []
    for template in (False, True):
        with standin() as server:
            model = ServerLM("m", server.url)
            results = evaluate(model, "pope_de", apply_chat_template=template, system_instruction="Be brief.")
        sent.append({json.dumps(body["messages"]) for body in server.bodies})
    assert sent[0] == sent[1]
    greedy = {"temperature": 0, "repetition_penalty": 1, "frequency_penalty": 0, "presence_penalty": 0}
    odds = {"logprobs": True, "top_logprobs": 5}
    fixed = {"model": "m", "max_tokens": 1024, "skip_special_tokens": False}
    for body in server.bodies:
        assert body == {"messages": body["messages"], **fixed, **greedy, **odds}
        assert body["messages"][0] == {"role": "system", "content": "Be brief."}
    prompts = {sample["arguments"][0][0] for sample in results["samples"]["pope_de"]}
    assert {"Be brief.<image>" + text_of(body) for body in server.bodies} == prompts
    assert results["config"]["mvlm"]["processes"] == [{"decoding": greedy}]


def test_an_images_first_question_warms_the_cache_and_the_server_stays_busy():
    warm, misses, running, peak, lock = set(), [], set(), [0], threading.Lock()
    all_opened, full = threading.Event(), threading.Event()

    def respond(body):
        with lock:
            cold = image_of(body) not in warm
            misses.extend([image_of(body)] * cold)
            running.add(id(body))
            peak[0] = max(peak[0], len(running))
            if len(misses) == 3:
                all_opened.set()
            if peak[0] == 8:
                full.set()
        (all_opened if cold else full).wait(30)
        with lock:
            warm.add(image_of(body))
            running.remove(id(body))
        return completion(text_of(body))

    pairs = list(itertools.product(range(16), range(3)))
    requests = [request(f"{shade} {number}", encoded(shade=shade)) for number, shade in pairs]
    with standin(respond) as server:
        assert ask(server, *requests, concurrency=8) == [f"{shade} {number}" for number, shade in pairs]
    assert len(misses) == 3
    assert peak == [8]


@pytest.mark.parametrize(
    ("content", "untouched"),
    [
        (encoded(), True),
        (encoded(kind="JPEG"), True),
        (turned(), False),
        (encoded("CMYK", "JPEG"), False),
        (encoded("RGBA"), False),
        (encoded("P"), False),
        (encoded(transparency=(56, 56, 56)), False),
        (encoded(kind="WEBP"), False),
    ],
    ids=range(8),
)
def test_the_server_sees_the_pixels_that_a_local_model_sees(content, untouched):
    with standin() as server:
        ask(server, request(content=content))
    header, _, data = image_of(server.bodies[0]).partition(",")
    image = Image.open(io.BytesIO(base64.b64decode(data)))
    expected = store_picture(content).decode()
    assert (base64.b64decode(data) == content) == untouched
    assert header == f"data:{Image.MIME[image.format]};base64"
    assert (image.mode, image.size, image.tobytes()) == ("RGB", expected.size, expected.tobytes())
    assert not image.getexif()
    assert not image.has_transparency_data


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_passing_fault_is_retried_and_a_lasting_one_stops_the_run(fault):
    with standin(lambda body: fault if len(server.bodies) == 1 else completion("Yes")) as server:
        assert ask(server) == ["Yes"]
    with standin(lambda body: fault) as server, pytest.raises(RunError, match="No reply from m at"):
        ask(server, max_retries=0)


def test_a_lone_surrogate_in_a_question_is_sent_as_a_replacement_character():
    with standin(lambda body: completion(text_of(body))) as server:
        assert ask(server, request("a\udc00 \U0001f600")) == ["a\ufffd \U0001f600"]


def test_replies_are_not_resumed_from_another_checkpoint_under_the_same_name(tmp_path):
    with standin(lambda body: completion("same") if text_of(body) == "a" else (500, {})) as server:
        server.models = 200, {"data": [{"id": "m", "root": "/step-1"}]}
        with pytest.raises(RunError):
            ask(server, request("a"), request("b"), store=tmp_path, max_retries=0)
        server.models = 200, {"data": [{"id": "m", "root": "/step-2"}]}
        server.respond = lambda body: completion("same")
        model = ServerLM("m", server.url, store=tmp_path)
        model.generate_until([request("a"), request("b")])
    assert model.get_model_info()["mvlm"]["reused"] == 0


@pytest.mark.parametrize(
    ("complaints", "dropped"),
    [
        ({"repetition_penalty": "Unexpected fields: {'repetition_penalty'}"}, {"repetition_penalty"}),
        ({"repetition_penalty": "Unknown field"}, {"repetition_penalty"}),
        ({"frequency_penalty": "frequency_penalty is not supported"}, {"frequency_penalty"}),
        ({"skip_special_tokens": "Unrecognized request argument supplied: skip_special_tokens"}, set()),
        ({"logprobs": "Logprobs is not enabled for this model"}, set()),
        ({"max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens'."}, set()),
    ],
)
def test_fields_that_a_server_rejects_are_dropped_once_and_the_rest_recorded(complaints, dropped):
    def respond(body):
        for name in complaints.keys() & body.keys():
            return 400, {"error": {"message": complaints[name]}}
        return completion(str(body.get("max_tokens") or body["max_completion_tokens"]))

    with standin(respond) as server:
        model = ServerLM("m", server.url)
        assert model.generate_until([request(text, max_gen_toks=5) for text in "abc"]) == ["5"] * 3
    assert not any(complaints.keys() & body.keys() for body in server.bodies[2:])
    (process,) = model.get_model_info()["mvlm"]["processes"]
    everything = {"temperature", "repetition_penalty", "frequency_penalty", "presence_penalty"}
    assert process["decoding"].keys() == everything - dropped


@pytest.mark.parametrize(
    ("answer", "text", "capped"),
    [
        (completion("A, since", "length"), "A, since", 1),
        (completion("A. More", "length"), "A", 0),
        (completion(""), "", 0),
        (completion(None, "length"), "", 1),
        (completion(None, matched_stop=2), "", 0),
        ((200, {"choices": [{"message": {"content": None, "refusal": "I cannot"}}]}), "I cannot", 0),
        (completion("", message={"content": "B", "reasoning": "Hm. A?"}), "<think>Hm. A?</think>B", 0),
        (completion("", "length", message={"content": "\n", "reasoning_content": "A"}), "<think>A", 1),
        (
            completion("", message={"reasoning": "<think>x</think> A"}),
            "<think>&lt;think>x&lt;/think> A",
            0,
        ),
        (completion([{"type": "text", "text": "B"}, {"type": "text", "text": ")"}]), "B)", 0),
        (
            completion([{"type": "thinking", "thinking": "A"}, {"type": "text", "text": "B"}]),
            "<think>A</think>B",
            0,
        ),
        (completion([{"type": "thinking", "thinking": [{"type": "text", "text": "A"}]}]), "<think>A", 0),
        (completion("B \ud83d"), "B \ufffd", 0),
        (completion("B", "MAX_TOKENS"), "B", 1),
        (completion("B<|im_end|>"), "B", 0),
        (completion("B<end_of_turn>\n<eos>"), "B", 0),
        (completion("B<turn|>"), "B", 0),
        (completion("B<｜end▁of▁sentence｜>"), "B", 0),
        (completion("<|begin_of_box|>B<|end_of_box|><|user|>"), "<|begin_of_box|>B<|end_of_box|>", 0),
        (completion("", message={"content": "</s>", "reasoning": "A"}), "<think>A", 0),
    ],
)
def test_what_counts_as_a_reply(answer, text, capped):
    with standin(lambda body: answer) as server:
        model = ServerLM("m", server.url + "/chat/completions")
        assert model.generate_until([request(until=".")]) == [text]
    assert model.get_model_info()["mvlm"]["capped"] == capped


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
def test_a_key_that_the_server_echoes_reaches_no_error_or_log(status, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    with (
        standin(lambda body: (status, {"error": f"Bearer {KEY}"})) as server,
        pytest.raises((RunError, InputError)) as caught,
    ):
        ask(server, max_retries=0)
    assert server.authorizations == {f"Bearer {KEY}"}
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("model=m", "base_url"),
        ("model=m,base_url=127.0.0.1:8000", "must look like"),
        ("model=m,base_url=http://127.0.0.1:port", "must look like"),
        (f"model=m,base_url=http://me:{KEY}@127.0.0.1/v1", "no user, password"),
        (f"model=m,base_url=http://127.0.0.1/v1?key={KEY}", "no user, password"),
        (f"model=m,base_url=http://127.0.0.1/v1,api_key={KEY}", "OPENAI_API_KEY"),
        ("model=m,base_url=http://127.0.0.1/v1,num_concurrent=4", "Did you mean 'concurrency'"),
        ("model=m,base_url=http://127.0.0.1/v1,concurrency=0", "whole number"),
        ("model=m,base_url=http://127.0.0.1/v1,enable_thinking=off", "true or false"),
        ("model=m,base_url=http://127.0.0.1/v1,chat_template_args={a:1}", "must look like"),
        ("model=m,base_url=http://127.0.0.1/v1,reasoning_effort=low", "extra_body"),
        ("model=m,base_url=http://127.0.0.1/v1,extra_body={'a': {1}}", "must look like"),
        ("model=m,base_url=http://127.0.0.1/v1,extra_body={'temperature': 1}", "cannot set `temperature`"),
        ("model=m,base_url=http://127.0.0.1/v1,extra_body={'model': 'other'}", "cannot set `model`"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause) as caught:
        ServerLM.create_from_arg_string(arguments, {"batch_size": 1, "device": "cuda:0"})
    assert KEY not in str(caught.value)


@pytest.fixture
def proxy(monkeypatch):
    """The address of a proxy that reaches nothing, in an environment that names no other."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with standin() as server:
        server.models = 503, {}
        yield f"127.0.0.1:{server.server_port}"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks5")])
def test_a_server_on_this_machine_is_reached_past_any_proxy(proxy, monkeypatch, host, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://{proxy}")
    with standin(lambda body: completion("Yes")) as server:
        server.url = server.url.replace("127.0.0.1", host)
        assert ask(server, max_retries=0) == ["Yes"]


@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("all_proxy", "socks4")])
def test_a_proxy_that_fails_is_named_without_its_password(proxy, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://me:{KEY}@{proxy}")
    with pytest.raises((RunError, InputError), match=f"`{variable}`.*no_proxy=node.invalid") as caught:
        ServerLM("m", "http://node.invalid/v1", max_retries=0).generate_until([request()])
    assert KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("waiting_for", [1, 3], ids=["a reply", "the check at the end"])
def test_a_ctrl_c_that_does_not_wake_the_wait_still_stops_it(waiting_for):
    release, waited_out, arrivals = threading.Event(), threading.Event(), itertools.count(1)

    def respond(body):
        if next(arrivals) == waiting_for:
            time.sleep(0.1)
            # In another thread it only sets Python's flag, as it does just before a wait begins.
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            if not release.wait(30):
                waited_out.set()
        return completion("Yes")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with standin(respond) as server, pytest.raises(KeyboardInterrupt):
        ask(server, request("One?"), request("Two?"))
    release.set()
    signal.signal(signal.SIGINT, before)
    assert not waited_out.is_set()
