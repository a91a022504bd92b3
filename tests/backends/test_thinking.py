import json
import re

import pytest

from lmeval_mvlm.backends.lm import ServerLM
from tests.backends.numbered import number_of, right
from tests.backends.standin import completion, proving
from tests.support import evaluate, mvlm

DRAFT = "At first glance the answer is A."
HIDDEN = {"usage": {"completion_tokens_details": {"reasoning_tokens": 1020}}}
# A finished reply, and the same one cut off.
FORMS = {
    "tags": (completion(f"<think>{DRAFT}</think>C"), completion(f"<think>{DRAFT}", "length")),
    "field": (
        completion("", message={"content": "C", "reasoning_content": DRAFT}),
        completion("", "length", message={"content": None, "reasoning_content": DRAFT}),
    ),
    "opened by the template": (completion(f"{DRAFT}</think>C"), completion(DRAFT, "length")),
    "hidden": (completion("C"), completion("", "length")),
    "hidden, answer cut": (completion("C"), (200, completion("A is", "length")[1] | HIDDEN)),
    "answer cut": (
        completion(f"<think>{DRAFT}</think>C"),
        completion(f"<think>{DRAFT}</think>A is", "length"),
    ),
}
LONG = set(range(0, 40, 4))


def thinker(form="tags", needs=3000, long=LONG):
    finished, cut = FORMS[form]
    return lambda body: cut if number_of(body) in long and body["max_tokens"] < needs else finished


def list_context(rows, tokens):
    rows.server.models = 200, {"data": [{"id": "m", "max_model_len": tokens}]}


@pytest.mark.parametrize("form", FORMS)
def test_only_cut_thoughts_are_asked_again_with_a_larger_budget(rows, form):
    assert rows.run(thinker(form))[0] == 0
    assert rows.asked(40_960) == LONG
    assert (rows.score(), rows.tally["extended"], rows.tally["capped"]) == (1, 10, 0)
    assert set(rows.endings().values()) == {"finished"}


def test_a_second_run_has_the_longer_replies_from_the_store_unless_its_cap_is_final(rows):
    rows.run(proving(thinker()))
    assert "40 replies: 40 reused" in rows.run(proving(thinker()))[1]
    rows.run(proving(thinker()), "--max-new-tokens=1024")
    assert {body["max_tokens"] for body in rows.server.bodies} == {1024}
    assert (rows.score(), rows.score("unread"), rows.tally["thinking_budget"]) == (0.75, 0.25, None)


def test_a_thought_that_loops_gets_no_larger_budget_and_vllm_ends_one_that_begins_to(rows, caplog):
    loop = completion("<think>Let me see. " + "Wait, is it A? No. But wait, is it B? No. " * 40, "length")
    ended = completion(f"<think>{DRAFT}", "repetition")

    def respond(body):
        if number_of(body) == 1:
            return loop
        return ended if number_of(body) == 0 and "repetition_detection" in body else thinker()(body)

    list_context(rows, 65_536)
    assert rows.run(respond)[0] == 0
    assert rows.asked(40_960) == LONG
    assert {number for number, ending in rows.endings().items() if ending == "in_reasoning"} == {0, 1}
    assert caplog.text.count("The model thinks before it answers") == 1


def test_a_long_answer_gets_no_larger_budget_even_beside_a_stray_closing_tag(rows):
    odd = {0: completion("a</think>C"), 1: completion("C, as" + " so" * 900, "length")}
    rows.run(lambda body: odd.get(number_of(body), right(body)))
    assert not rows.asked(40_960)
    assert (rows.score(), rows.endings()[1]) == (1, "cut_off")


@pytest.mark.parametrize(("gen_kwargs", "score"), [(None, 1), ("until=#", 1), ("max_gen_toks=1024", 0.75)])
def test_under_lm_eval_too_a_given_cap_is_final(rows, gen_kwargs, score):
    rows.server.respond = thinker()
    results = evaluate(ServerLM("m", rows.server.url), "ai2d_en", rows.data, gen_kwargs=gen_kwargs)
    assert results["results"]["ai2d_en"]["acc,multilingual"] == score


@pytest.mark.parametrize(("listed", "needs"), [(True, 3500), (False, 2000)])
def test_the_budget_stays_within_the_context(rows, listed, needs):
    def respond(body):
        if 500 + body["max_tokens"] > 4096:
            return 400, {"message": "This model's maximum context length is 4096 tokens."}
        return 200, thinker(needs=needs)(body)[1] | {"usage": {"prompt_tokens": 500}}

    if listed:
        list_context(rows, 4096)
    assert rows.run(respond)[0] == 0
    assert rows.score() == 1


@pytest.mark.parametrize("refuses", [True, False])
def test_what_is_still_cut_is_unread_and_said(rows, caplog, refuses):
    endless = thinker("opened by the template", needs=10**6)
    assert (
        rows.run(lambda body: (400, {}) if refuses and body["max_tokens"] > 1024 else endless(body))[0] == 0
    )
    assert {number for number, ending in rows.endings().items() if ending == "in_reasoning"} == LONG
    assert (rows.score("unread"), rows.tally["refused"]) == (0.25, [])
    assert "inside their reasoning, and so unread: 10" in caplog.text


@pytest.mark.parametrize("server", ["vLLM", "SGLang"])
@pytest.mark.parametrize(
    ("end", "ending"), [("<think>\n", "in_reasoning"), ("<think>\n</think>\n", "cut_off")]
)
def test_a_server_that_renders_its_template_shows_thoughts_when_none_is_finished(rows, server, end, ending):
    def tokenize(body):
        prompt = f"<|im_start|>user\n{body['messages'][0]['content']}<|im_end|>\n<|im_start|>assistant\n{end}"
        return 200, {"tokens": list(prompt.encode())}

    def detokenize(body):
        text = bytes(body["tokens"]).decode()
        if server == "vLLM":
            return 200, {"prompt": text}
        return 200, {"text": re.sub("<.*?>", "", text) if body.get("skip_special_tokens", True) else text}

    list_context(rows, 4096)
    rows.server.routes = {"/tokenize": tokenize, "/detokenize": detokenize}
    rows.run(thinker("opened by the template", long=range(40)), "--max-new-tokens=8")
    assert set(rows.endings().values()) == {ending}


def test_template_arguments_are_sent_and_are_part_of_a_replys_identity(rows):
    rows.run(right)
    assert not any("chat_template_kwargs" in body for body in rows.server.bodies)
    assert rows.tally["engine"].keys() == {"backend", "model", "base_url", "checkpoint"}
    more = {"effort": "low", "tools": False}
    arguments = f"--model-args=enable_thinking=false,chat_template_args={json.dumps(more)},timeout=60"
    assert "0 reused" in rows.run(right, arguments)[1]
    assert all(
        body["chat_template_kwargs"] == more | {"enable_thinking": False} for body in rows.server.bodies
    )
    code, said = rows.run(lambda body: (400, {"error": "Unknown name chat_template_kwargs"}), arguments)
    assert code == 2
    assert "takes no `enable_thinking`" in said


def test_a_budget_or_template_argument_that_changed_replies_is_not_taken_for_the_model(rows, tmp_path):
    def think(body):
        finished, cut = FORMS["tags"]
        return cut if number_of(body) % 2 and body["max_tokens"] < 3000 else finished

    options = {cap: [f"--max-new-tokens={cap}"] for cap in ("1024", "2048", "4096")}
    for name, given in (options | {"default": [], "quiet": ["--model-args=enable_thinking=false"]}).items():
        rows.out = tmp_path / name
        rows.run(think, *given)
    said = {
        it: mvlm("compare", tmp_path / "default", tmp_path / it, "--max-loss", 50)
        for it in (*options, "quiet")
    }
    assert [code for code, _, _ in said.values()] == [2, 2, 0, 0]
    assert "chat template arguments" in " ".join(said["quiet"][1].split())
    runs = json.loads(mvlm("report", *(tmp_path / it for it in ("1024", "quiet")), "--json")[1])["runs"]
    assert "thinking_budget 40960, enable_thinking False" in runs[1]["label"]


def test_a_gateway_that_fails_on_the_larger_budget_names_the_way_on(rows):
    code, said = rows.run(
        lambda body: (504, {}) if body["max_tokens"] > 1024 else FORMS["tags"][1],
        "--model-args=max_retries=0",
    )
    assert (code, "`--max-new-tokens` sets a lower cap" in said) == (1, True)


@pytest.mark.parametrize(
    ("cap", "score", "ending"), [([], 1, "finished"), (["--max-new-tokens=9"], 0, "in_reasoning")]
)
def test_a_thought_whose_marks_are_special_tokens_is_not_read_as_the_answer(rows, cap, score, ending):
    def respond(body):
        is_cut = body["max_tokens"] < 3000
        text = "<|channel>thought\nThe answer is " + ("C, or" if is_cut else "A? No.<channel|>C")
        if body.get("skip_special_tokens", True):
            text = text.replace("<|channel>", "").replace("<channel|>", "")
        return completion(text, "length" if is_cut else "stop")

    rows.run(respond, *cap)
    assert (rows.score(), set(rows.endings().values())) == (score, {ending})


@pytest.mark.parametrize("limit", ["max_tokens or model output limit", "max_tokens"])
def test_a_400_for_a_cap_that_was_reached_is_a_cut_off_reply(rows, limit):
    error = {"message": f"Could not finish the message because {limit} was reached."}

    def respond(body):
        return (
            (400, {"error": error}) if number_of(body) in LONG and body["max_tokens"] < 3000 else right(body)
        )

    rows.run(respond)
    assert (rows.score(), rows.asked(40_960)) == (1, LONG)
    rows.out = rows.out.with_name("capped")
    rows.run(respond, "--max-new-tokens=8")
    assert {number for number, ending in rows.endings().items() if ending == "cut_off"} == LONG
    assert rows.tally["refused"] == []


def test_further_fields_are_sent_and_are_part_of_a_replys_identity(rows):
    rows.run(proving(right))
    assert " 0 reused" in rows.run(proving(right), '--model-args=extra_body={"reasoning_effort": "none"}')[1]
    assert {body["reasoning_effort"] for body in rows.server.bodies} == {"none"}
    assert rows.tally["engine"]["extra_body"] == {"reasoning_effort": "none"}


def test_a_further_field_that_the_server_rejects_is_never_left_out(rows):
    def respond(body):
        return (400, {"error": "Unknown field: effort"}) if "effort" in body else right(body)

    code, said = rows.run(respond, '--model-args=extra_body={"effort": 1}')
    assert code == 1
    assert "Unknown field: effort" in said


@pytest.mark.parametrize("switch", ["enable_thinking=false", 'extra_body={"reasoning_effort": "none"}'])
@pytest.mark.parametrize(
    ("answer", "count"),
    [
        (FORMS["field"][0], 40),
        (FORMS["opened by the template"][0], 40),
        ((200, completion("C")[1] | HIDDEN), 40),
        (completion("<think>\n\n</think>\n\nC"), 0),
        (completion("<|channel>thought\n<channel|>C"), 0),
    ],
    ids=["field", "tag", "hidden", "empty", "empty channel"],
)
def test_it_is_said_when_replies_reason_though_thinking_is_off(rows, caplog, switch, answer, count):
    rows.run(lambda body: answer, f"--model-args={switch}")
    assert rows.tally["reasoned_anyway"] == count
    assert ("Thinking was switched off" in caplog.text) == bool(count)


def test_finished_replies_that_are_all_reasoning_are_said(rows, caplog):
    rows.run(lambda body: completion("", message={"content": None, "reasoning_content": "C"}))
    assert "Finished without closing their reasoning: 40" in caplog.text
