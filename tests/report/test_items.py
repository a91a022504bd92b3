"""A run's items, as records and as a sheet."""

import csv
import shutil

import openpyxl
import pytest

from lmeval_mvlm.report.items import COLUMNS, item_rows
from lmeval_mvlm.runs.opening import load_one
from tests.report.making import HOSTILE, choice_rows, run_on
from tests.support import mvlm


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


def sheet(run, file, *options):
    code, _, said = mvlm("items", run, "--out", file, *options)
    assert code == 0, said
    if file.suffix == ".csv":
        with file.open(encoding="utf-8-sig", newline="") as text:
            return list(csv.DictReader(text))
    header, *rows = openpyxl.load_workbook(file).active.iter_rows()
    assert {cell.data_type for row in rows for cell in row if cell.value} <= {"s", "b"}
    return [
        {a.value: "" if b.value is None else str(b.value) for a, b in zip(header, it, strict=True)}
        for it in rows
    ]


def test_a_workbook_and_a_csv_file_have_each_questions_languages_side_by_side(run, tmp_path):
    rows = sheet(run, tmp_path / "new" / "items.xlsx")
    assert rows == sheet(run, tmp_path / "items.csv")
    assert [row["id"] for row in rows] == list(map(str, range(24)))
    assert (rows[0]["right_en"], rows[0]["right_de"], rows[3]["note_de"]) == (
        "True",
        "",
        "two options translated alike",
    )
    gold, options = rows[5]["gold"], "A. a cat\nB. a dog"
    assert rows[5] == {
        "benchmark": "ai2d",
        "id": "5",
        "gold": gold,
        "lost_in": "de",
        "unread_in": "de",
        "faulty_in": "",
        "question_en": "Pick number 5",
        "options_en": options,
        "reply_en": gold,
        "reading_en": gold,
        "question_de": "Wähle Nummer 5 (de)",
        "options_de": options,
        "reply_de": "Hm.",
        "reading_de": "",
        "right_en": "True",
        "note_en": "",
        "right_de": "False",
        "note_de": "",
    }


@pytest.mark.parametrize(
    ("only", "ids"), [("lost", "25"), ("unread", "5"), ("faulty", "34"), ("faulty,unread", "345")]
)
def test_only_the_marked_questions_are_written(run, tmp_path, only, ids):
    assert [row["id"] for row in sheet(run, tmp_path / "items.csv", "--only", only)] == list(ids)


def test_a_choice_of_languages_keeps_the_header_where_nothing_is_marked(run, tmp_path):
    assert sheet(run, tmp_path / "items.xlsx", "--only", "lost", "--languages", "en") == []


def test_whatever_a_model_says_stays_text(tmp_path):
    replies = [HOSTILE, "#N/A", "\0 \ud83d", "start " + "😀" * 20_000 + " the end", "007"]
    run = run_on(tmp_path, {"ai2d_en": choice_rows(5)}, lambda doc: replies[int(doc["id"])])
    for name, guard in (("items.xlsx", ""), ("items.csv", "'")):
        formula, error, control, long, number = (row["reply_en"] for row in sheet(run, tmp_path / name))
        assert (formula, error, number) == (guard + HOSTILE.replace("\x1b", "␛"), "#N/A", "007")
        assert (control[0], long[:5], long[-7:], "left out" in long) == ("␀", "start", "the end", True)
        assert len(long.encode("utf-16-le")) < 2 * 32_767


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "items.xls"), "End its name in .xlsx, .csv or .jsonl"),
        (("--out", "items.csv", "--only", "lots"), "Did you mean 'lost'"),
        (("--out", "items.csv", "--languages", "French"), "has no task in fr. It has de, en."),
    ],
)
def test_a_wrong_call_is_named(run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    code, _, said = mvlm("items", run, *options)
    assert (code, message in said, list(tmp_path.iterdir())) == (2, True, [])


def test_a_run_without_logs_has_no_items(run, tmp_path):
    bare = shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("samples_*"))
    code, _, said = mvlm("items", bare, "--out", tmp_path / "items.csv")
    assert (code, "--log_samples" in said) == (2, True)
