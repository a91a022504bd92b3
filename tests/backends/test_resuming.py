import itertools
import json
import random
import subprocess
import threading

import pytest

from lmeval_mvlm.backends.choose import server_model
from lmeval_mvlm.backends.lm import ServerLM
from lmeval_mvlm.backends.request import Request
from lmeval_mvlm.harness.task import MvlmTask
from lmeval_mvlm.runs.opening import load_runs
from tests.backends.hf.tiny import picture
from tests.backends.numbered import number_of, right
from tests.backends.processes import SCRIPTS
from tests.backends.standin import completion, proving, text_of
from tests.support import evaluate, mvlm

IN_TURN = ("--concurrency=1", "--model-args=max_retries=0")


def wrong(body):
    return completion("A")


def with_odds(shift=0.0, noise=0.0):
    """Always C, so that only the log-probabilities tell two such models apart."""
    chance = random.Random(0)

    def respond(body):
        odds = {"C": -0.9, "A": -2.0 - shift, "B": -3.0 + shift}
        top = [{"token": it, "logprob": odds[it] + chance.uniform(-noise, noise)} for it in odds]
        return completion(
            "C", logprobs={"content": [top[0] | {"top_logprobs": top}]} if "logprobs" in body else None
        )

    return respond


def switching(first, second, after):
    turns = itertools.count()
    return lambda body: (first if next(turns) < after else second)(body)


def down(body):
    return 503, {}


@pytest.mark.parametrize(
    ("before", "after", "reused"),
    [
        (right, right, 39),
        (right, wrong, 0),
        (right, lambda body: right(body) if number_of(body) % 2 else wrong(body), 0),
        (with_odds(), with_odds(0.05), 39),
        (with_odds(), with_odds(0.2), 0),
        (with_odds(noise=0.25), with_odds(noise=0.25), 39),
        (with_odds(noise=0.25), with_odds(1, noise=0.25), 0),
    ],
    ids=["same", "other", "half alike", "rounding", "near", "noisy", "noisy and near"],
)
def test_stored_replies_are_used_only_if_the_server_repeats_them(rows, before, after, reused):
    assert rows.run(switching(before, down, 39), *IN_TURN)[0] == 1
    assert f"40 replies: {reused} reused" in rows.run(after, *IN_TURN)[1]
    assert len(rows.server.bodies) <= 12 + 40 - reused + 12


@pytest.mark.parametrize(
    ("first", "second", "after"), [(right, wrong, 4), (right, wrong, 39), (with_odds(), with_odds(0.5), 20)]
)
def test_a_change_in_mid_run_gives_no_score_and_neither_model_inherits_the_mix(rows, first, second, after):
    code, said = rows.run(switching(first, second, after), *IN_TURN)
    assert code == 1
    assert "may have another model" in said
    assert not list(rows.out.glob("*/results_*"))
    assert " 0 reused" in rows.run(first)[1]


def test_a_change_before_a_stop_is_seen_though_the_first_model_is_back(rows):
    rows.run(switching(switching(right, wrong, 30), down, 32), *IN_TURN)
    assert " 0 reused" in rows.run(right)[1]


def test_a_change_of_the_listed_checkpoint_is_seen_though_the_replies_agree(rows):
    def respond(body):
        rows.server.models = 200, {"data": [{"id": "m", "root": "/step-2"}]}
        return right(body)

    rows.server.models = 200, {"data": [{"id": "m", "root": "/step-1"}]}
    assert "may have another model" in rows.run(respond)[1]


def test_a_trial_of_another_model_does_not_cost_the_stored_replies(rows):
    rows.run(proving(right))
    rows.run(proving(wrong), "--limit=20")
    assert "40 reused" in rows.run(proving(right))[1]
    assert len(rows.server.bodies) <= 2 * 12
    assert rows.score() == 1


@pytest.mark.parametrize(("second", "reused"), [(right, 20), (wrong, 10)], ids=["one model", "two models"])
def test_runs_of_separate_tasks_each_give_their_replies_to_a_run_of_both(rows, second, reused):
    def run(respond, tasks):
        rows.server.respond = proving(respond)
        places = ["--data=sample", "--out", rows.out, "--base-url", rows.server.url]
        return mvlm("run", "m", "--tasks", tasks, *places)[2]

    run(right, "ai2d_en")
    run(second, "ai2d_de")
    assert f"20 replies: {reused} reused" in run(right, "ai2d_en,ai2d_de")
    assert "20 replies: 20 reused" in run(right, "ai2d_en,ai2d_de")
    (both,) = load_runs([rows.out])
    assert {reply for task in both.tasks.values() for reply in task.log.replies} == {"C"}


def test_a_model_that_differed_on_one_task_gives_no_replies_to_another(rows):
    """The few English replies that are checked cannot tell these two checkpoints apart."""
    english = (rows.data / "ai2d_en.tsv").read_text()
    for code, question in (("de", "Was schneidet"), ("fr", "Qui coupe")):
        (rows.data / f"ai2d_{code}.tsv").write_text(english.replace("Which cuts", question))

    def earlier(body):
        return wrong(body) if "Qui coupe" in text_of(body) else right(body)

    rows.run(proving(earlier), "--tasks=ai2d_fr")
    rows.server.respond = proving(right)
    places = ["--data", rows.data, "--out", rows.out, "--base-url", rows.server.url]
    assert " 0 reused" in mvlm("run", "m", "--tasks=ai2d_de,ai2d_fr", *places)[2]
    assert "80 replies: 40 reused" in rows.run(proving(right), "--tasks=ai2d_de")[1]


def test_a_higher_cap_asks_only_for_what_was_cut(rows):
    def respond(body):
        return (
            completion("It is", "length") if number_of(body) < 5 and body["max_tokens"] < 9 else right(body)
        )

    rows.run(proving(respond), "--max-new-tokens=8")
    assert "35 reused" in rows.run(proving(respond), "--max-new-tokens=64")[1]
    assert (rows.asked(64), rows.score()) == (set(range(5)), 1)


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_a_stop_while_the_page_is_written_loses_no_reply(rows, monkeypatch):
    with monkeypatch.context() as stopping:
        stopping.setattr("lmeval_mvlm.report.report_runs", interrupt)
        assert rows.run(proving(right))[0] == 130
    assert "40 reused" in rows.run(proving(right))[1]


def test_a_stop_while_lm_eval_scores_loses_no_reply(rows, monkeypatch):
    rows.server.respond = proving(right)

    def run():
        return evaluate(ServerLM("m", rows.server.url, store=rows.out), "ai2d_en", rows.data)

    with monkeypatch.context() as stopping:
        stopping.setattr(MvlmTask, "apply_filters", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run()
    assert run()["config"]["mvlm"]["reused"] == 40


def test_a_second_run_into_the_folder_waits_and_then_uses_the_firsts_replies(rows):
    second, starting = [], threading.Lock()

    def respond(body):
        with starting:
            if not second:
                second.append(
                    subprocess.Popen([SCRIPTS / "mvlm", *rows.arguments()], stderr=subprocess.PIPE, text=True)
                )
                second.append(next(line for line in second[0].stderr if "Loading" not in line))
        return right(body)

    assert rows.run(proving(respond))[0] == 0
    process, first_line = second
    assert "Another run is using" in first_line
    assert "40 reused" in process.communicate(timeout=120)[1]
    assert (process.returncode, rows.score()) == (0, 1)


OPENING = "Let me look at the picture carefully, and go through each of the options in turn. The answer is "
SURE = {"content": [{"token": it, "logprob": -0.001} for it in OPENING.split()[:4]]}


@pytest.mark.parametrize("logprobs", [None, SURE])
def test_a_model_that_words_its_replies_alike_but_answers_otherwise_is_another(rows, logprobs):
    rows.run(lambda _: completion(OPENING + "C.", logprobs=logprobs), *IN_TURN)
    rows.run(lambda body: completion(OPENING + "CA"[number_of(body) % 2] + ".", logprobs=logprobs), *IN_TURN)
    assert (rows.score(), rows.tally["reused"]) == (0.5, 0)


def test_such_a_change_late_in_a_run_gives_no_score(rows):
    sent = itertools.count()
    code, said = rows.run(lambda _: completion(OPENING + ("C." if next(sent) < 36 else "A.")), *IN_TURN)
    assert (code, "may have another model" in said) == (1, True)


def test_a_server_that_cannot_prove_its_model_is_marked_in_the_table(rows):
    sent = itertools.count()
    rows.run(lambda _: completion(f"{next(sent)}. C"), *IN_TURN)
    assert "unproven model" in mvlm("report", rows.out)[1]


def test_another_models_run_does_not_vouch_for_one_that_failed(rows):
    rows.run(right)
    assert rows.run(lambda _: (500, {}), *IN_TURN)[0] == 1
    rows.server.respond = right
    assert mvlm("run", "other", *rows.arguments()[2:])[0] == 0
    assert "did not finish" in mvlm("compare", rows.out / "other", rows.out / "m")[2]
    rows.run(right)
    assert mvlm("compare", rows.out / "other", rows.out / "m", "--max-loss", 50)[0] == 0


def ask(server, store, respond, language="en", rows=40, **options):
    """What a `Model` says of itself after a run. Each language has other texts and images."""
    server.respond = respond
    first = 100 if language == "en" else 200
    requests = [Request(f"{language} row {number}", (picture(first + number),), 8) for number in range(rows)]
    model = server_model("m", server.url, store=store, concurrency=1, max_retries=0)
    model.answer(requests, [(language, str(number)) for number in range(rows)], **options)
    return model.info()


def certain(body):
    """Log-probabilities taken after a temperature of 0, which say no more than the text."""
    chosen = {"token": "C", "logprob": 0.0}
    step = chosen | {"top_logprobs": [chosen, {"token": "A", "logprob": -9999.0}]}
    return completion("C", logprobs={"content": [step]})


@pytest.mark.parametrize("before", [right, certain, proving(right)], ids=["none", "certain", "only then"])
def test_equal_texts_do_not_bring_back_a_finished_runs_score(rows, before):
    rows.run(before, *IN_TURN)
    spoilt = {number_of(body) for body in rows.server.bodies[8:11]}  # in no place that is checked
    usual = certain if before is certain else right
    rows.run(lambda body: wrong(body) if number_of(body) in spoilt else usual(body), *IN_TURN)
    assert (rows.score(), rows.tally["reused"], rows.tally["same_model"]) == (0.925, 0, True)


@pytest.mark.parametrize(("respond", "proven"), [(right, False), (proving(right), True)])
def test_a_run_that_resumes_on_equal_texts_is_marked_and_not_reused_again(rows, respond, proven):
    rows.run(switching(respond, down, 30), *IN_TURN)
    rows.run(respond)
    assert (rows.tally["reused"], rows.tally["same_model"]) == (30, proven)
    assert ("unproven model" in mvlm("report", rows.out)[1]) != proven
    rows.run(respond)
    assert (rows.tally["reused"], rows.tally["same_model"]) == (40 if proven else 0, True)


def test_a_short_trial_between_leaves_the_rest_of_an_unfinished_run(rows):
    ask(rows.server, rows.out, right, finish=False)
    assert [ask(rows.server, rows.out, right, rows=5)["reused"] for _ in range(2)] == [5, 0]
    assert ask(rows.server, rows.out, right)["reused"] == 35


def test_an_abandoned_run_is_not_resumed_once_a_later_one_has_finished(rows):
    ask(rows.server, rows.out, right, finish=False)
    ask(rows.server, rows.out, wrong)
    assert ask(rows.server, rows.out, right)["reused"] == 0


@pytest.mark.parametrize(("respond", "reused"), [(right, 0), (proving(right), 40)])
def test_a_store_that_does_not_say_whether_its_run_finished_needs_proof(rows, respond, reused):
    ask(rows.server, rows.out, respond, finish=False)
    (file,) = rows.out.iterdir()
    header, *lines = file.read_text().splitlines()
    released = {key: json.loads(header)[key] for key in ("format", "engine", "series", "started")}
    file.write_text("\n".join([json.dumps(released), *lines]))
    assert ask(rows.server, rows.out, respond)["reused"] == reused


@pytest.mark.parametrize(
    ("first", "second", "same", "other"),
    [
        (with_odds(), with_odds(0.05), True, False),
        (with_odds(), with_odds(0.5), False, True),
        (right, right, False, False),
        (right, wrong, False, True),
        (with_odds(), lambda body: (400, {}) if "en row" in text_of(body) else right(body), False, False),
    ],
    ids=["proven", "other odds", "equal texts", "other texts", "refused"],
)
def test_a_run_of_other_tasks_says_whether_it_had_an_earlier_runs_model(rows, first, second, same, other):
    earlier = ask(rows.server, rows.out, first)["series"]
    info = ask(rows.server, rows.out, second, "es")
    assert (info["same_as"], info["not_same_as"]) == ([earlier] if same else [], [earlier] if other else [])
    assert info["series"] not in (None, earlier)
    assert info["same_model"]


def test_lost_images_of_an_earlier_run_leave_its_model_unknown(rows):
    ask(rows.server, rows.out, with_odds())
    first, *others = rows.out.glob("*.image")
    first.write_bytes(b"")
    for file in others:
        file.unlink()
    info = ask(rows.server, rows.out, with_odds(), "es")
    assert info["same_as"] == info["not_same_as"] == []
