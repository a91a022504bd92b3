"""The check at the end of a run tells a server that varies from one whose model has changed."""

import itertools

from tests.backends.numbered import right
from tests.backends.standin import completion, proving


def test_a_server_that_slips_now_and_then_is_not_taken_for_another_model(rows, caplog):
    sent = itertools.count(1)
    code, said = rows.run(lambda _: completion("C" if next(sent) % 19 else "A"), "--concurrency=1")
    assert code == 0, said
    assert (rows.score(), rows.tally["same_model"]) == (0.95, False)
    assert "replies vary" in caplog.text
    assert not list(rows.out.glob("replies/*.mixed"))


def test_a_change_is_reported_with_its_evidence(rows, caplog):
    sent = itertools.count()
    code, _ = rows.run(lambda body: right(body) if next(sent) < 20 else completion("A"), "--concurrency=1")
    assert code == 1
    assert "20 replies differed between the first and the second time, and 0 between" in caplog.text


def test_a_change_in_a_resumed_run_leaves_the_replies_from_before_it(rows):
    rows.run(proving(right), "--limit=20")
    sent = itertools.count()
    swapped = proving(lambda body: right(body) if next(sent) < 19 else completion("A"))
    assert rows.run(swapped, "--concurrency=1")[0] == 1
    assert rows.run(proving(right))[0] == 0
    assert (rows.score(), rows.tally["reused"]) == (1, 20)
