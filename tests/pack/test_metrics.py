import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmeval_mvlm.pack.metrics import Outcome, get_metric
from tests.support import BENCHMARKS, MME_SUBTASKS

METRICS = {name: get_metric(it, name) for it in BENCHMARKS.values() for name in it.metrics}


def outcome(reading, gold, weight=1, category="", unit="", unit_size=1, original=True):
    return Outcome(reading, gold, weight, category, unit, unit_size, original)


def circle(name, *rights, size=None):
    size = size or len(rights)
    return [
        outcome("A" if right else "B", "A", unit=name, unit_size=size, original=not turn)
        for turn, right in enumerate(rights)
    ]


def pair(subtask, image, *rights):
    fields = {"category": subtask, "unit": f"{subtask}/{image}", "unit_size": 2}
    return [outcome("yes" if right else None, "yes", **fields) for right in rights]


def test_refusals_stay_in_the_denominator():
    rows = [outcome("A", "A")] * 4 + [outcome(None, "A")] * 2
    assert (METRICS["acc"](rows), METRICS["unread"](rows)) == (4 / 6, 2 / 6)


def test_three_rotations_of_four_earn_nothing():
    rows = circle("1", True, True, True, False)
    assert (METRICS["circular_acc"](rows), METRICS["acc"](rows)) == (0, 1)


def test_a_circle_is_whatever_rows_the_source_has():
    rows = circle("1", True, True, True) + circle("2", False, True) + circle("3", True)
    assert METRICS["circular_acc"](rows) == 2 / 3


def test_part_of_a_circle_or_no_rotations_give_no_circular_score():
    part = circle("1", True, True, size=4)
    assert math.isnan(METRICS["circular_acc"](part))
    assert METRICS["circular_acc"](part + circle("2", True, False)) == 0
    assert math.isnan(METRICS["circular_acc"](circle("1", True) + circle("2", True)))


def test_always_yes():
    rows = [outcome("yes", "yes"), outcome("yes", "no")]
    assert [METRICS[name](rows) for name in ("acc", "yes_ratio", "f1")] == [0.5, 1, 2 / 3]


def test_an_unread_reply_is_a_miss_and_a_row_counts_once_for_each_split():
    rows = [
        outcome("yes", "yes", weight=3),
        outcome(None, "yes"),
        outcome("yes", "no", weight=2),
        outcome(None, "no"),
    ]
    assert METRICS["f1"](rows) == 6 / 9


def test_f1_is_zero_without_a_yes():
    assert METRICS["f1"]([outcome("no", "no")]) == 0


def test_mme_adds_accuracy_and_whole_pairs():
    rows = [row for subtask in MME_SUBTASKS for row in pair(subtask, 1, True, True)]
    rows += pair("count", 2, True, False) + pair("code_reasoning", 2, False, False)
    assert METRICS["perception"](rows) == 9 * 200 + 75 + 50
    assert METRICS["cognition"](rows) == 3 * 200 + 50 + 50
    assert METRICS["score"](rows) == 1925 + 700


def test_mme_needs_a_whole_pair_in_every_subtask():
    rows = [row for subtask in MME_SUBTASKS for row in pair(subtask, 1, True, True)][:-1]
    assert METRICS["perception"](rows) == 2000
    assert math.isnan(METRICS["cognition"](rows))
    assert math.isnan(METRICS["score"](rows))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=14, max_size=60), st.randoms())
def test_mme_equals_its_definition_in_any_row_order(pairs, random):
    rows, expected = [], 0
    for place, subtask in enumerate(MME_SUBTASKS):
        own = pairs[place::14]
        rows += [row for image, rights in enumerate(own) for row in pair(subtask, image, *rights)]
        expected += 100 * sum(map(sum, own)) / (2 * len(own)) + 100 * sum(map(all, own)) / len(own)
    random.shuffle(rows)
    assert METRICS["score"](rows) == pytest.approx(expected)
