import json

import openpyxl
import pytest

from lmeval_mvlm.pack import files as spreadsheets
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.items import Item
from lmeval_mvlm.pack.settings import Settings
from lmeval_mvlm.saved import score_files
from lmeval_mvlm.saved.files import SavedFile
from tests.data.tables import changed, choice_rows, digest, listed_rows, write, yes_no_rows

REPLIES = ["=B, I think\nB", ""]
SAVED = changed(choice_rows(), image=None, prediction=REPLIES)


def read(path, task, data=None):
    [(_, [scored])] = score_files([SavedFile(path, task, False)], Settings(data and str(data)))
    samples = scored.samples
    return [Item.from_doc(it["doc"]) for it in samples], [it["resps"][0][0] for it in samples]


def workbook(rows, above=()):
    book = openpyxl.Workbook()
    for row in (*above, list(rows[0]), *(list(row.values()) for row in rows)):
        book.active.append(row)
    return book


@pytest.mark.parametrize("suffix", [".xlsx", ".tsv", ".csv", ".json", ".jsonl", ".parquet"])
def test_every_format_keeps_each_reply_even_an_empty_one(tmp_path, suffix):
    path = tmp_path / f"saved{suffix}"
    workbook(SAVED).save(path) if suffix == ".xlsx" else write(path, SAVED)
    items, replies = read(path, "ai2d_de")
    assert replies == REPLIES
    assert [(it.options, it.gold, it.image) for it in items] == [
        (("None", "NA", "null"), "A", ""), (("007", "1.50"), "B", ""),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "content",
    [
        {"columns": list(SAVED[0]), "data": SAVED},
        {"columns": list(SAVED[0]), "data": [list(row.values()) for row in SAVED]},
        {key: {str(n): row[key] for n, row in enumerate(SAVED)} for key in SAVED[0]},
    ],
)
def test_json_as_pandas_lays_it_out(tmp_path, content):
    (tmp_path / "saved.json").write_text(json.dumps(content))
    assert read(tmp_path / "saved.json", "ai2d_de") == read(write(tmp_path / "saved.tsv", SAVED), "ai2d_de")


def test_a_workbook_with_a_title_notes_and_formatted_numbers(tmp_path):
    row = {
        "Index": 1,
        "Question": "?",
        "A": 0.5,
        "B": 1.5,
        "C": 1200,
        "D": 3.0,
        "Answer": "A",
        "Prediction": 3,
    }
    book = workbook([row], above=[["Results", "second run"], []])
    for cell, style in (("C4", "0%"), ("D4", "0.00"), ("E4", "#,##0")):
        book.active[cell].number_format = style
    book.create_sheet("Notes", 0).append(["Run on Monday"])
    book.save(tmp_path / "saved.xlsx")
    (item,), replies = read(tmp_path / "saved.xlsx", "ai2d_en")
    assert (item.options, replies) == (("50%", "1.50", "1,200", "3"), ["3"])
    book.copy_worksheet(book["Sheet"])
    book.save(tmp_path / "saved.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read(tmp_path / "saved.xlsx", "ai2d_en")


@pytest.mark.parametrize(
    ("rows", "task", "cause"),
    [
        (changed(SAVED, prediction=None), "ai2d_de", "no `prediction` column"),
        (changed(SAVED, answer=None), "ai2d_de", "no column for: answer.*VLMEvalKit's columns"),
        (SAVED * 2, "ai2d_de", "would count twice"),
        (SAVED, "pope_de", "not clearly yes or no"),
    ],
)
def test_a_table_that_cannot_be_scored(tmp_path, rows, task, cause):
    with pytest.raises(InputError, match=cause):
        read(write(tmp_path / "saved.tsv", rows), task)


@pytest.mark.parametrize(("name", "cause"), [("saved.xlsx", "as a workbook"), ("saved.xls", "must end in")])
def test_a_file_that_is_no_table(tmp_path, name, cause):
    (tmp_path / name).write_text("index")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name, "ai2d_de")


def test_a_workbook_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_UNPACKED_BYTES", 1000)
    workbook(SAVED).save(tmp_path / "saved.xlsx")
    with pytest.raises(InputError, match="limit of 1 GB"):
        read(tmp_path / "saved.xlsx", "ai2d_de")


def test_english_columns_beside_those_that_were_asked_are_passed_over(tmp_path):
    rows = changed(SAVED, question_en=["One?", "Two?"], original_answer="BA", A_en="xy")
    assert read(write(tmp_path / "a.tsv", rows), "ai2d_de") == read(
        write(tmp_path / "b.tsv", SAVED), "ai2d_de"
    )


def test_the_sample_log_of_another_lm_eval_task(tmp_path):
    docs = changed(listed_rows([0, 2]), image=["<PIL.PngImagePlugin.PngImageFile>"] * 2)
    lines = [
        {"doc_id": n, "doc": docs[n], "resps": [[f"reply {n}"]], "filter": name}
        for name in ("strict", "loose")
        for n in (1, 0)
    ]
    items, replies = read(write(tmp_path / "samples.jsonl", lines), "ai2d_de")
    assert [(item.gold, item.image_name) for item in items] == [("A", ""), ("C", "")]
    assert replies == ["reply 0", "reply 1"]
    for resps, cause in (([["another"]], "mixes several logs"), ([[[-1.5, False]]], "a generated reply")):
        with pytest.raises(InputError, match=cause):
            read(write(tmp_path / "samples.jsonl", [*lines, lines[0] | {"resps": resps}]), "ai2d_de")


def test_pairs_are_unknown_until_the_data_supplies_them(tmp_path):
    rows = yes_no_rows(category="count")
    write(tmp_path / "mme_en.tsv", rows)
    asked = [row["question"] + " Please answer yes or no." for row in rows]
    saved = changed(rows, image=None, question=asked, image_path="0123", prediction="abcd")[::-1]
    path = write(tmp_path / "saved.csv", saved)
    assert {item.group for item in read(path, "mme_en")[0]} == {""}
    items, replies = read(path, "mme_en", tmp_path)
    assert [(it.id, it.position, it.image, it.image_name) for it in items[1:3]] == [
        ("2", 1, digest(1), "2"), ("1", 2, digest(0), "1"),
    ]  # fmt: skip
    assert items[0].group == items[1].group != items[2].group
    assert replies == list("dcba")


def test_with_data_ids_and_replies_are_enough_and_a_circle_keeps_its_size(tmp_path):
    write(tmp_path / "mmbench_en.tsv", changed(choice_rows(), index=[1, 1_000_001]))
    path = write(tmp_path / "saved.csv", [{"index": 1, "prediction": "A"}])
    (item,), _ = read(path, "mmbench_en", tmp_path)
    assert (item.options, item.group_size) == (("None", "NA", "null"), 2)


def test_data_with_no_ids_is_matched_by_its_questions(tmp_path):
    write(tmp_path / "ai2d_de.parquet", listed_rows([0, 2]))
    saved = changed(listed_rows("AC"), image=None, index=[1, 2], prediction="AB")
    items, _ = read(write(tmp_path / "saved.json", saved), "ai2d_de", tmp_path)
    assert [item.image for item in items] == [digest(0), digest(1)]


@pytest.mark.parametrize(
    "change", [{"question": ["Other?", "Was noch?"]}, {"answer": "BB"}, {"B": ["Other", "1.50"]}]
)
def test_replies_to_other_data_are_refused(tmp_path, change):
    write(tmp_path / "ai2d_de.tsv", choice_rows())
    with pytest.raises(InputError, match=r"1 of the 2 rows .* \(first: row 1\)"):
        read(write(tmp_path / "saved.tsv", changed(SAVED, **change)), "ai2d_de", tmp_path)


@pytest.mark.parametrize(
    ("file", "task", "rows", "units"),
    [
        ("vila-8b/MME.xlsx", "mme_en", 2374, 1187),
        ("llava-1.5-13b/MMBench_DEV_EN.xlsx", "mmbench_en", 4377, 1176),
    ],
)
def test_real_saved_replies(real_data, file, task, rows, units):
    items, replies = read(real_data / "saved" / file, task)
    assert (len(items), len(replies), len({item.group for item in items})) == (rows, rows, units)
