"""A run's items, as records and as a sheet."""

import pytest

from lmeval_mvlm.report.items import COLUMNS, item_rows
from lmeval_mvlm.runs.finding import load_one
from tests.report.making import choice_rows, run_on


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """German lacks question 0, is in another order, merged the options of 3, and changed the number of 4."""
    german = choice_rows(24, question=lambda row: f"Wähle Nummer {row}")[:0:-1]
    german[-3]["B"] = "a cat"
    german[-4]["question"] = "Wähle Nummer 40"
    replies = {("en", "1"): False, ("de", "1"): False, ("de", "2"): False, ("de", "5"): "Hm."}
    return run_on(
        tmp_path_factory.mktemp("items"),
        {"ai2d_en": choice_rows(24, question=lambda row: f"Pick number {row}"), "ai2d_de": german},
        lambda doc: replies.get((doc["language"], doc["id"]), True),
    )


def test_each_row_is_keyed_by_its_question_and_marked(run):
    rows = list(item_rows(load_one(run)))
    assert len(rows) == 47
    assert {tuple(row) for row in rows} == {COLUMNS}
    assert all(row["key"] == row["id"] for row in rows)

    def marked(column):
        return {(row["language"], row["key"]): row[column] for row in rows if row[column]}

    assert set(marked("lost")) == {("de", "2"), ("de", "5")}
    assert set(marked("unread")) == {("de", "5")}
    assert marked("fault") == {("de", "3"): "options_identical", ("de", "4"): "number_changed"}
