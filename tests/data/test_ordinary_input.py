"""Files, images and failures as they really come, through the commands."""

import io
import json
import os
import struct
import subprocess
from datetime import datetime, time, timedelta

import numpy as np
import openpyxl
import pytest
from huggingface_hub import constants
from PIL import Image

from lmeval_mvlm.data import hub as repositories
from lmeval_mvlm.pack.errors import InputError
from tests.backends.processes import SCRIPTS
from tests.backends.standin import completion, standin
from tests.data.tables import changed, data_file, listed_rows, load, png, refusal, write, yes_no_rows
from tests.report.making import choice_rows, write_table
from tests.support import ScriptedModel, evaluate, mvlm, store_picture

ROWS = choice_rows(8, question=lambda row: f"Wie groß ist „Nr. {row}“, 3 €?")


def asked(folder):
    model = ScriptedModel(lambda request: "A")
    evaluate(model, "ai2d_de", str(folder))
    return [(text, images["visual"][0]) for text, _, images in model.asked]


def texts(folder):
    return [text for text, _ in asked(folder)]


def unquoted(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\r\n" for row in (rows[0], *map(dict.values, rows)))


def test_task_data_as_excel_saves_it(tmp_path):
    clean = texts(write_table(tmp_path / "clean/ai2d_de.tsv", ROWS).parent)
    book = openpyxl.Workbook()
    for row in (["AI2D"], [], ROWS[0], *map(dict.values, ROWS)):
        book.active.append(list(row))
    savers = {
        "ai2d_de.xlsx": book.save,
        "ai2d_de.csv": lambda path: path.write_bytes(unquoted(ROWS, ";").encode("cp1252")),
        "ai2d_de.txt": lambda path: path.write_bytes(unquoted(ROWS).encode("utf-16")),
    }
    for name, save in savers.items():
        (folder := tmp_path / name[-3:]).mkdir()
        save(folder / name)
        assert texts(folder) == clean
    book.save(tmp_path / "clean/ai2d_de.xlsx")
    code, _, said = mvlm("check", "--data", tmp_path / "clean")
    assert (code, "Keep one file for ai2d_de" in said) == (2, True)


@pytest.mark.parametrize("separator", "\t;")
def test_stray_quotes_in_a_file_that_quotes_nothing_swallow_no_row(tmp_path, separator):
    questions = ['"Was', "b?", '"Halt" heißt?', "d?", 'Ist es 12"', "f?", '"g?', "h?"]
    (tmp_path / "ai2d_de.tsv").write_text(unquoted(changed(ROWS, question=questions), separator))
    assert [text.partition("Frage: ")[2].partition("\n")[0] for text in texts(tmp_path)] == questions


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("white", "kind"),
    [
        (1, "f4"),
        (2**-8, "f4"),
        (1.99, "f4"),
        (255, "f4"),
        (255, "i4"),
        (2**31 - 1, "i4"),
        (4095, "u2"),
        (65535, "u2"),
    ],
)
def test_a_deep_grey_ramp_goes_from_black_to_white(tmp_path, white, kind):
    ramp = Image.fromarray(np.tile(np.linspace(0, white, 60), (40, 1)).astype(kind))
    write(tmp_path / "ai2d_de.tsv", changed(ROWS[:1], image=[encoded(ramp, "TIFF")]))
    [(_, image)] = asked(tmp_path)
    assert [image.getpixel((x, 0))[0] for x in (0, 30, 59)] == pytest.approx([0, 130, 255], abs=2)


def test_faulty_exif_and_half_a_character_stop_nothing(tmp_path):
    red = Image.new("RGB", (60, 40), "red")
    entries = struct.pack("<HHI4sHHI4s", 274, 3, 1, b"\6\0\0\0", 282, 2, 3, b"72\0\0")
    turned = encoded(red, "JPEG", exif=b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4))
    images = [encoded(red, "PNG", exif=b"Exif\0\0camera notes"), turned]
    write(
        tmp_path / "ai2d_de.jsonl",
        changed(ROWS[:2], image=images, question=["Was \ud83d?", "Wer 😀 \\ud83d?"]),
    )
    (half, first), (whole, second) = asked(tmp_path)
    assert (first.size, second.size, "Was \ufffd?" in half, "😀 \\ud83d?" in whole) == (
        (60, 40),
        (40, 60),
        True,
        True,
    )
    with standin(lambda body: completion("A")) as server:
        run = ["run", "m", "--tasks", "ai2d_de", "--data", tmp_path, "--base-url", server.url]
        assert mvlm(*run, "--out", tmp_path / "run")[0] == 0


def test_a_console_that_lacks_a_character(tmp_path):
    saved = write(tmp_path / "größe/m.tsv", changed(ROWS, image=None, prediction="A" * 8))
    mvlm("score", saved, "--task", "ai2d_en", "--out", tmp_path / "run")
    environment = os.environ | {"PYTHONIOENCODING": "cp932"}
    done = subprocess.run(
        [SCRIPTS / "mvlm", "report", tmp_path / "run"], env=environment, capture_output=True, check=False
    )
    assert (done.returncode, b"AI2D" in done.stdout) == (0, True)


def test_one_cause_that_hits_every_task_is_said_once(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    code, _, said = mvlm("check")
    assert (code, said.count("cannot be reached"), said.count("--data sample")) == (2, 1, 1)
    assert "The same cause stops mmbench_de, " in said


def test_under_lm_eval_an_error_needs_no_traceback(tmp_path):
    command = [
        SCRIPTS / "lm_eval",
        "--model",
        "dummy",
        "--tasks",
        "pope_de",
        "--metadata",
        json.dumps({"data": str(tmp_path)}),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "has no file for pope_de" in done.stderr.splitlines()[-1]


def test_a_busy_hub_is_waited_for(hub, monkeypatch):
    hub.push("VillanovaAI/multi-ai2d", {("de", "test"): listed_rows([0, 2])})
    hub.status, pauses = 429, []

    def pause(seconds):
        pauses.append(seconds)
        hub.status = 429 if len(pauses) < 3 else None

    monkeypatch.setattr(repositories, "sleep", pause)
    assert (mvlm("check", "--tasks", "ai2d_de")[0], pauses) == (0, [1, 4, 15])


def test_a_failed_xet_download_says_how_to_do_without(hub, monkeypatch):
    hub.push("VillanovaAI/multi-ai2d", {("de", "test"): listed_rows([0, 2])})

    def through_xet(**options):
        raise RuntimeError("Data processing error: CAS service error")

    monkeypatch.setattr(repositories.hub, "hf_hub_download", through_xet)
    message = refusal("ai2d_de")
    assert "CAS service error" in message
    assert "HF_HUB_DISABLE_XET=1" in message


def test_a_translation_with_other_image_names_is_not_laid_over_by_its_ids(tmp_path):
    english = choice_rows(30, per_image=1, image_path=lambda row: f"{row}.png")
    german = [
        {"index": n, "question": f"Was {29 - n}?", "A": "x", "B": "y", "image_path": f"images/{29 - n}.png"}
        for n in range(30)
    ]
    write_table(tmp_path / "ai2d_en.tsv", english)
    write_table(tmp_path / "de.tsv", german)
    data = data_file(tmp_path, "default: .\nai2d_de: {file: de.tsv, text_only: true}")
    assert [f"Was {n}?" in text for n, text in enumerate(texts(data))] == [True] * 30


@pytest.mark.parametrize(
    ("task", "rows", "cause"),
    [
        ("ai2d_de", changed(listed_rows([0]), translation=["Was?"]), "either could be the question"),
        ("ai2d_de", changed(listed_rows([0]), Frage=["Was?"]), "either could be the question"),
        ("ai2d_de", changed(listed_rows("A"), answer_de="B"), "columns disagree"),
        (
            "mmbench_de",
            [{"question": "?", "A": a, "B": b, "answer": "A", "image": png()} for a, b in ("xy", "yx")],
            "1000007",
        ),
    ],
)
def test_loading_stops_at_a_layout_that_would_give_a_wrong_score(tmp_path, task, rows, cause):
    write(tmp_path / f"{task}.parquet", rows)
    with pytest.raises(InputError, match=cause):
        load(task, tmp_path, "english")


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), ("\t", "\n\n"), ("\t", "\r\r\n"), (";", "\n\n")])
def test_stray_quotes_that_may_be_a_cell_of_several_lines_are_named(tmp_path, separator, end):
    questions = ['"Was', "b?", "c?", "d?", 'Ist es 12"', "f?", "g?", "h?"]
    text = unquoted(changed(ROWS, question=questions), separator).replace("\n", end)
    (tmp_path / "ai2d_de.tsv").write_bytes(text.encode())
    assert "a stray quote in line" in refusal("ai2d_de", tmp_path)


def test_one_line_in_a_code_page_does_not_garble_the_rest(tmp_path):
    *lines, last = unquoted(changed(ROWS, question=[f"Tür {n}?" for n in range(8)])).splitlines(True)
    (tmp_path / "ai2d_de.tsv").write_bytes("".join(lines).encode() + last.encode("cp1252"))
    assert "encoding is mixed" in refusal("ai2d_de", tmp_path)


def test_saved_replies_named_after_another_language_are_refused(tmp_path):
    rows = [{"question": "Hund?", "answer": "ja", "prediction": "Ja"}]
    assert (
        "is named as pope_de"
        in mvlm("score", write(tmp_path / "m_pope_de.tsv", rows), "--task", "pope_en")[2]
    )
    assert mvlm("score", write(tmp_path / "gemma-it_POPE.tsv", rows), "--task", "pope_de")[0] == 0


@pytest.mark.parametrize(("blank", "black", "white"), [(-9999, 0, 255), (-3e38, 0, 1), (-32768, -128, 127)])
def test_a_value_for_no_data_does_not_flatten_deep_grey(blank, black, white):
    grey = np.array([[blank, black, (black + white) / 2, white]], "f4")
    image = store_picture(encoded(Image.fromarray(grey), "TIFF")).decode()
    assert np.asarray(image)[0, :, 0] == pytest.approx([0, 0, 128, 255], abs=2)


@pytest.mark.parametrize("typed", [datetime(2024, 1, 2), time(3, 4), timedelta(hours=30, minutes=4)])
def test_an_option_that_became_a_date_is_refused_and_a_date_beside_the_row_is_not(tmp_path, typed):
    book = openpyxl.Workbook()
    rows = changed(ROWS[:2], reviewed=[typed, typed])
    for row in (rows[0], *map(dict.values, rows)):
        book.active.append(list(row))
    book.save(tmp_path / "ai2d_de.xlsx")
    assert len(texts(tmp_path)) == 2
    book.active.cell(3, list(rows[0]).index("A") + 1, typed)
    book.save(tmp_path / "ai2d_de.xlsx")
    assert f"row {rows[1]['index']}: '{typed}' is not plain text" in refusal("ai2d_de", tmp_path)


def test_a_saved_reply_that_became_a_time_is_refused_with_its_place(tmp_path):
    book = openpyxl.Workbook()
    rows = changed(ROWS[:2], prediction=["A", time(3, 15)])
    for row in (rows[0], *map(dict.values, rows)):
        book.active.append(list(row))
    book.save(tmp_path / "ai2d_de.xlsx")
    assert "ai2d_de.xlsx, reply 2: '03:15:00' is not plain text" in mvlm("score", tmp_path)[2]


def test_a_hint_that_is_named_for_yes_no_questions_is_not_dropped_in_silence(tmp_path):
    write(tmp_path / "rows.tsv", yes_no_rows(context="At night"))
    data = data_file(tmp_path, "pope_en: {file: rows.tsv, columns: {hint: context}}")
    assert "`columns` names `hint`" in refusal("pope_en", data)


def test_a_file_of_circles_that_was_cut_short_says_so_in_its_translations_too(tmp_path):
    rows = [
        {"index": n + turn * 10**6, "question": f"Which is {n}?", "image": png(n), "answer": "ABC"[-turn]}
        | dict(zip("ABC", ["dog", "cat", "cow", "dog", "cat"][turn:], strict=False))
        for turn in range(3)
        for n in range(4)
    ]
    write(tmp_path / "de.tsv", changed(rows[:4], question=[f"Welches ist {n}?" for n in range(4)]))
    data = data_file(tmp_path, "default: .\nmmbench_de: {file: de.tsv, text_only: true}")
    note = "2 of 4 questions lack some rotations of their options, so circular_acc may be too high"
    for count, notes in ((12, None), (10, [note])):
        write(tmp_path / "mmbench_en.tsv", rows[:count])
        assert [load(f"mmbench_{code}", data).source.get("notes") for code in ("en", "de")] == [notes] * 2
    assert note in mvlm("check", "--data", data, "--tasks", "mmbench_en")[1]
