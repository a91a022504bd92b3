import itertools
import random
import subprocess
import threading

import pytest

from lmeval_mvlm.backends.lm import ServerLM
from lmeval_mvlm.harness.task import MvlmTask
from lmeval_mvlm.runs.opening import load_runs
from tests.backends.numbered import number_of, right
from tests.backends.processes import SCRIPTS
from tests.backends.standin import completion, text_of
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
    assert "its model has changed" in said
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
    assert "its model has changed" in rows.run(respond)[1]


def test_a_trial_of_another_model_does_not_cost_the_stored_replies(rows):
    rows.run(right)
    rows.run(wrong, "--limit=20")
    assert "40 reused" in rows.run(right)[1]
    assert len(rows.server.bodies) <= 12
    assert rows.score() == 1


@pytest.mark.parametrize(("second", "reused"), [(right, 20), (wrong, 10)], ids=["one model", "two models"])
def test_runs_of_separate_tasks_each_give_their_replies_to_a_run_of_both(rows, second, reused):
    def run(respond, tasks):
        rows.server.respond = respond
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

    rows.run(earlier, "--tasks=ai2d_fr")
    rows.server.respond = right
    places = ["--data", rows.data, "--out", rows.out, "--base-url", rows.server.url]
    assert " 0 reused" in mvlm("run", "m", "--tasks=ai2d_de,ai2d_fr", *places)[2]
    assert "80 replies: 40 reused" in rows.run(right, "--tasks=ai2d_de")[1]


def test_a_higher_cap_asks_only_for_what_was_cut(rows):
    def respond(body):
        return (
            completion("It is", "length") if number_of(body) < 5 and body["max_tokens"] < 9 else right(body)
        )

    rows.run(respond, "--max-new-tokens=8")
    assert "35 reused" in rows.run(respond, "--max-new-tokens=64")[1]
    assert (rows.asked(64), rows.score()) == (set(range(5)), 1)


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_a_stop_while_the_page_is_written_loses_no_reply(rows, monkeypatch):
    with monkeypatch.context() as stopping:
        stopping.setattr("lmeval_mvlm.report.report_runs", interrupt)
        assert rows.run(right)[0] == 130
    assert "40 reused" in rows.run(right)[1]


def test_a_stop_while_lm_eval_scores_loses_no_reply(rows, monkeypatch):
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
                second.append(second[0].stderr.readline())
        return right(body)

    assert rows.run(respond)[0] == 0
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
    assert (code, "its model has changed" in said) == (1, True)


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
