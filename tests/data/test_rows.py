import re
from zipfile import ZipFile

import openpyxl
import pytest

from tests.data.tables import (
    changed,
    choice_rows,
    data_file,
    drafted,
    filled_in,
    listed_rows,
    load,
    load_rows,
    png,
    refusal,
    rows_refusal,
    write,
    yes_no_rows,
)
from tests.support import mvlm


def golds(items):
    return [item.gold for item in items]


@pytest.mark.parametrize(
    "cells",
    [["A", "C"], ["a", " (C) "], [0, 2], ["0.0", "2.0"], [1, 3], ["Hund", "Maus"], ["hund.", " MAUS"]],
)
def test_a_gold_as_letter_index_or_text(tmp_path, cells):
    assert golds(load_rows(tmp_path, "ai2d_de", listed_rows(cells))) == ["A", "C"]


@pytest.mark.parametrize(
    ("cells", "options", "readings"),
    [
        ([1, 2], ("x", "y", "z"), {"index0": ["B", "C"], "index1": ["A", "B"]}),
        (["A", "B"], ("B", "A"), {"letter": ["A", "B"], "text": ["B", "A"]}),
        (["0", "2"], ("2", "1", "0"), {"index0": ["A", "C"], "text": ["C", "A"]}),
    ],
)
def test_golds_with_two_readings_stop_until_the_setting_decides(tmp_path, cells, options, readings):
    message = rows_refusal(tmp_path, "ai2d_de", listed_rows(cells, options))
    assert f"answers: {' or '.join(readings)}" in message
    for style, expected in readings.items():
        data = data_file(tmp_path, drafted(message).replace(" or ".join(readings), style))
        assert golds(load("ai2d_de", data).items) == expected


@pytest.mark.parametrize("gold", "CD")
def test_letters_keep_their_options_when_one_is_empty(tmp_path, gold):
    row = {"question": "Which?", "A": "", "B": "B", "C": "A", "D": "C", "answer": gold, "image": png()}
    (item,) = load_rows(tmp_path, "ai2d_en", [row], ".tsv")
    assert (item.options, item.gold) == (("", "B", "A", "C"), gold)


@pytest.mark.parametrize(
    ("gold", "cause"),
    [("C", "its gold 'C' is not clearly one option"), ("A or B", "is not"), ("", "its gold '' is not")],
)
def test_a_gold_that_is_no_option_names_file_row_and_cause(tmp_path, gold, cause):
    message = rows_refusal(tmp_path, "ai2d_de", changed(choice_rows(), answer=["A", gold]))
    assert "1 of 2 rows" in message
    assert "ai2d_de.jsonl, row 2: " in message
    assert cause in message


def test_a_text_gold_that_fits_two_equal_options_is_the_first(tmp_path):
    assert golds(load_rows(tmp_path, "ai2d_de", listed_rows(["See"], ("Meer", "See", "See")))) == ["B"]


def test_yes_and_no_in_any_language(tmp_path):
    yes = ["Yes", "'ja'", "Sí.", "si", "SÌ", "si\u0300", "oui  (yes)", "'yes' in Spanish is 'sí'", True]
    no = ["NO", "nein.", "no ('no')", "no - no", " non", False]
    items = load_rows(tmp_path, "pope_it", changed(yes_no_rows(15), answer=yes + no))
    assert golds(items) == ["yes"] * 9 + ["no"] * 6


@pytest.mark.parametrize("cell", ["no\n('sí','no')", "vielleicht", "nobody", 2, "A"])
def test_a_gold_that_is_not_clearly_yes_or_no(tmp_path, cell):
    assert "not clearly yes or no" in rows_refusal(
        tmp_path, "pope_es", changed(yes_no_rows(1), answer=[cell])
    )


def test_a_row_with_no_question_is_not_dropped(tmp_path):
    rows = changed(yes_no_rows(2), question=["a?", " "])
    assert "row 1: it has no question" in rows_refusal(tmp_path, "pope_de", rows)


def test_mme_subtasks_take_their_published_spelling(tmp_path):
    names = ["ocr", "ocr", "Code Reasoning", "code-reasoning"]
    items = load_rows(tmp_path, "mme_de", changed(yes_no_rows(), category=names))
    assert [item.category for item in items] == ["OCR", "OCR", "code_reasoning", "code_reasoning"]


@pytest.mark.parametrize(
    ("name", "cause"), [("Farbe", "'Farbe' is not one of existence"), ("", "its subtask '' is not one of")]
)
def test_an_unknown_subtask_cannot_vanish_from_the_score(tmp_path, name, cause):
    assert cause in rows_refusal(tmp_path, "mme_de", yes_no_rows(category=name))


@pytest.mark.parametrize(
    "columns",
    [
        {"image_path": ["1.png"] * 4, "image": [png()] * 4, "category": ["count", "count", "color", "color"]},
        {"question_id": [1, 1, 2, 2], "image": [png()] * 4},
        {"question_id": [1, 2, 3, 4]},
        {"image_path": ["0.png", "1.png", "2.png", "3.png"]},
    ],
)
def test_mme_pairs(tmp_path, columns):
    items = load_rows(tmp_path, "mme_de", changed(yes_no_rows(category="count"), **columns))
    assert items[0].group == items[1].group != items[2].group == items[3].group != ""
    assert {item.group_size for item in items} == {2}


def test_more_than_two_rows_on_an_mme_image_are_ambiguous(tmp_path):
    assert "share its image, not 2" in rows_refusal(
        tmp_path, "mme_de", yes_no_rows(category="count", image=png())
    )


def test_pope_categories_hold_only_split_names(tmp_path):
    names = ["Popular, random", "coco", "['adversarial', 'random']", "random,random"]
    items = load_rows(tmp_path, "pope_de", changed(yes_no_rows(), category=names))
    assert [item.category for item in items] == ["random,popular", "", "random,adversarial", "random"]
    assert "is not one of random, popular" in rows_refusal(
        tmp_path, "pope_de", yes_no_rows(category="zufällig,beliebt")
    )


def test_a_row_that_would_count_twice_is_refused(tmp_path):
    assert "would count twice" in rows_refusal(tmp_path, "pope_de", yes_no_rows(2) * 2)
    assert "would count twice" in rows_refusal(tmp_path, "mmbench_de", changed(choice_rows(), index=[5, 5]))
    shared = load_rows(tmp_path, "ai2d_de", changed(choice_rows(), index=[5, 5]))
    assert [item.id for item in shared] == ["5#1", "5#2"]


def test_an_unknown_layout_loads_once_the_yaml_that_its_error_drafts_is_filled_in(tmp_path):
    rows = [{"Frage": "Was?", "Auswahl": ["x", "y"], "Lösung": "B", "Bild": png(), "Hinweis": "Schau."}]
    message = rows_refusal(tmp_path, "scienceqa_de", rows)
    assert "Its columns are: Frage, Auswahl, Lösung, Bild, Hinweis." in message
    write(tmp_path / "pope_en.tsv", yes_no_rows())
    draft = drafted(message).replace("COLUMN or null", "Hinweis")
    data = data_file(tmp_path, filled_in(draft, "Frage", "Auswahl", "Lösung", "Bild"))
    (item,) = load("scienceqa_de", data).items
    assert (item.question, item.hint, item.options, item.gold) == ("Was?", "Schau.", ("x", "y"), "B")
    assert len(load("pope_en", data).items) == 4


@pytest.mark.parametrize(
    "other",
    ["translated_question", "question_original", "Question (English)", "German", "translated_text", "Frage"],
)
def test_a_translated_and_an_original_question_column_stop(tmp_path, other):
    message = rows_refusal(tmp_path, "pope_de", yes_no_rows(1, **{other: "Anders?"}))
    assert f"question: question or {other}" in message
    data = data_file(tmp_path, drafted(message).replace("question or ", ""))
    assert load("pope_de", data).items[0].question == "Anders?"


def test_an_english_column_is_never_taken_for_german(tmp_path):
    rows = changed(yes_no_rows(1), question=None, question_en=["Is it?"])
    assert "no column for: question" in rows_refusal(tmp_path, "pope_de", rows)
    rows = changed(listed_rows([0]), question_de=["Was?"])
    assert "'options' has no language, so it may be English" in rows_refusal(tmp_path, "ai2d_de", rows)


def test_a_row_with_no_language_is_not_dropped(tmp_path):
    rows = changed(yes_no_rows(2), language=["de", ""])
    assert "row 2 names no language" in rows_refusal(tmp_path, "pope_de", rows)


def test_catalan_of_spain_is_not_spanish(tmp_path):
    rows = changed(yes_no_rows(3), language=["es-ES", "ca-ES", "es_MX"])
    assert [item.id for item in load_rows(tmp_path, "pope_es", rows)] == ["0"]


def test_a_question_in_several_languages_is_not_printed_into_the_prompt(tmp_path):
    rows = yes_no_rows(1)
    rows[0]["question"] = {"en": "Is it?", "de": "Ist es?"}
    assert "is not plain text" in rows_refusal(tmp_path, "pope_de", rows)


@pytest.mark.parametrize("english", ["answer", "answer_en", "original_answer"])
def test_a_translated_gold_must_agree_with_the_one_beside_it(tmp_path, english):
    rows = changed(changed(yes_no_rows(2), answer=None), **{english: ["yes", "no"]})
    assert golds(load_rows(tmp_path, "pope_es", changed(rows, answer_es=["sí", "no"]))) == ["yes", "no"]
    message = rows_refusal(tmp_path, "pope_es", changed(rows, answer_es=["sí", "sí"]))
    assert "disagree in 1 of 2 rows (first: 1)" in message
    data = data_file(tmp_path, drafted(message).replace(" or answer_es", ""))
    assert golds(load("pope_es", data).items) == ["yes", "no"]


def test_an_english_text_gold_beside_translated_options(tmp_path):
    rows = listed_rows(["dog", "mouse"])
    message = rows_refusal(tmp_path, "ai2d_de", rows)
    assert "its gold 'dog' is not clearly one option" in message
    assert "text_only: true" in message
    assert golds(load_rows(tmp_path, "ai2d_de", changed(rows, answer_de=["Hund", "Maus"]))) == ["A", "C"]


CIRCLE = [
    {"question": "Was?", "A": a, "B": b, "answer": gold, "image": png()} for a, b, gold in ("xyA", "yxB")
]


@pytest.mark.parametrize("ids", [["de_7", "de_1000007"], ["7-de", "1000007-de"]])
def test_a_marked_id_still_names_its_rotation(tmp_path, ids):
    items = load_rows(tmp_path, "mmbench_de", changed(CIRCLE, index=ids))
    assert [(it.group, it.group_size, it.original) for it in items] == [("7", 2, True), ("7", 2, False)]


@pytest.mark.parametrize("ids", [None, [0, 1], ["7_0", "7_1"]])
def test_renumbered_rotations_do_not_count_as_questions(tmp_path, ids):
    assert "need the ids 1000007" in rows_refusal(tmp_path, "mmbench_de", changed(CIRCLE, index=ids))


def test_named_option_columns(tmp_path):
    write(tmp_path / "a.csv", [{"question": "?", "one": "x", "two": "y", "answer": "y", "image": png()}])
    data = data_file(tmp_path, "ai2d_de: {file: a.csv, columns: {options: [One, two]}}")
    assert [(item.options, item.gold) for item in load("ai2d_de", data).items] == [(("x", "y"), "B")]
    data = data_file(tmp_path, "ai2d_de: {file: a.csv, columns: {options: [one, tow]}}")
    assert "no columns called 'tow'" in refusal("ai2d_de", data)


@pytest.mark.parametrize("suffix", [".tsv", ".jsonl", ".parquet"])
def test_a_gold_is_the_option_that_is_written_as_it_is(tmp_path, suffix):
    rows = listed_rows(["2.0", "2", "2.00", "7"], ("2", "2.0", "2.00", "7.0"))
    assert [item.gold for item in load_rows(tmp_path, "ai2d_en", rows, suffix)] == list("BACD")


@pytest.mark.parametrize(("gold", "options"), [("7", ("7.0", "7.00")), ("co", ("CO", "Co"))])
def test_a_gold_that_is_near_two_options_is_refused(tmp_path, gold, options):
    assert "not clearly one option" in rows_refusal(tmp_path, "ai2d_en", listed_rows([gold], options))


@pytest.mark.parametrize("golds", [[1, 0], ["1", "0"], [1.0, 0.0]])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_yes_and_no_may_be_one_and_zero(tmp_path, golds, suffix):
    items = load_rows(tmp_path, "pope_en", changed(yes_no_rows(2), answer=golds), suffix)
    assert [item.gold for item in items] == ["yes", "no"]


@pytest.mark.parametrize("golds", [[1, 2], [1, -1], [0.1, 0]])
def test_other_numbers_are_not_yes_or_no(tmp_path, golds):
    assert "1 of 2 rows" in rows_refusal(tmp_path, "pope_en", changed(yes_no_rows(2), answer=golds))


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_json_that_is_nested_too_deeply_gets_one_line(tmp_path, suffix):
    (tmp_path / f"pope_en{suffix}").write_text('{"question": ' + "[" * 100_000 + "]" * 100_000 + "}")
    for command in (("check", "--data"), ("score",)):
        code, _, said = mvlm(*command, tmp_path)
        assert code == 2
        assert "it is nested too deeply." in said


def test_a_split_is_known_in_full_width_letters(tmp_path):
    [item] = load_rows(tmp_path, "pope_en", yes_no_rows(1, category="\uff52\uff41\uff4e\uff44\uff4f\uff4d"))
    assert item.category == "random"


def test_a_formula_is_read_as_its_result_and_one_without_a_result_as_text(tmp_path):
    (tmp_path / "cat.png").write_bytes(png())
    workbook = openpyxl.Workbook()
    workbook.active.append(["question", "hint", "A", "B", "answer", "image"])
    workbook.active.append(["=TRIM(H2)", "=TRIM(I2)", "=1", "=2", "A", "cat.png"])
    workbook.save(tmp_path / "draft.zip")
    # openpyxl writes no results, so they go in as a spreadsheet would save them.
    results = {"A2": "Which one?", "B2": ""}
    with ZipFile(tmp_path / "draft.zip") as draft, ZipFile(tmp_path / "ai2d_en.xlsx", "w") as saved:
        for name in draft.namelist():
            xml = draft.read(name).decode()
            for cell, result in results.items():
                formula = rf'<c r="{cell}">(<f>[^<]*</f>).*?</c>'
                xml = re.sub(formula, rf'<c r="{cell}" t="str">\1<v>{result}</v></c>', xml)
            saved.writestr(name, xml)
    [item] = load("ai2d_en", tmp_path).items
    assert (item.question, item.hint, item.options) == ("Which one?", "", ("=1", "=2"))
