import json

import pytest

from tests.data.tables import (
    changed,
    choice_rows,
    data_file,
    digest,
    drafted,
    listed_rows,
    load,
    png,
    refusal,
    write,
    yes_no_rows,
)

NAMES = [f"{n // 2}.jpg" for n in range(24)]
ENGLISH = changed(yes_no_rows(24), image_source=[name.removesuffix(".jpg") for name in NAMES])
GERMAN = changed(yes_no_rows(24, "Ding {}?"), image=None)


def overlay(folder, benchmark, english, german):
    write(folder / f"{benchmark}_en.jsonl", english)
    write(folder / "german.jsonl", german)
    return data_file(folder, f"default: .\n{benchmark}_de: {{file: german.jsonl, text_only: true}}")


@pytest.mark.parametrize(
    ("key", "german"),
    [
        ("id", changed(GERMAN, answer=None)[::-1]),
        ("image", changed(GERMAN, index=None, image=[f"val/{name}" for name in NAMES])),
        ("image", changed(GERMAN, index=range(1, 25), image=NAMES, answer=None)),
    ],
)
def test_text_is_laid_over_english_images_and_golds(tmp_path, key, german):
    loaded = load("pope_de", overlay(tmp_path, "pope", ENGLISH, german))
    assert loaded.source["match"] == key
    assert [(it.id, it.question, it.gold, it.image) for it in loaded.items] == [
        (str(n), f"Ding {n}?", ("yes", "no")[n % 2], digest(n // 2)) for n in range(24)
    ]


def test_the_gold_is_english_and_disagreements_are_counted_and_shown(tmp_path, caplog):
    german = changed(GERMAN, answer=["ja", "ja", "weiß nicht"] + [row["answer"] for row in GERMAN[3:]])
    german.append({"index": 99, "question": "Extra?", "answer": "ja"})
    loaded = load("pope_de", overlay(tmp_path, "pope", ENGLISH, german))
    assert [item.gold for item in loaded.items[:3]] == ["yes", "no", "yes"]
    assert (loaded.source["gold_disagreements"], loaded.source["rows_not_in_english"]) == (1, 1)
    assert "English gold answer is used in 1 of" in loaded.source["notes"][0]
    assert "are not asked (first: 99)" in caplog.text


def test_an_english_row_is_never_asked_in_place_of_a_missing_translation(tmp_path):
    message = refusal("pope_de", overlay(tmp_path, "pope", ENGLISH, GERMAN[1:]))
    assert "row 0: this English row has no translation" in message


def test_ids_that_are_out_of_step_are_refused(tmp_path):
    german = changed(yes_no_rows(26, "Ding {}?"), image=None, index=range(-1, 25))
    assert "cannot be matched" in refusal("pope_de", overlay(tmp_path, "pope", ENGLISH, german))


def test_position_needs_golds_or_the_setting(tmp_path):
    english = changed(listed_rows([0, 2], ("dog", "cat", "mouse")), question=["One?", "Two?"])
    german = changed(listed_rows([0, 2]), image=None)
    expected = load("ai2d_de", overlay(tmp_path, "ai2d", english, german)).items
    assert (expected[1].options, expected[1].gold, expected[1].image) == (
        ("Hund", "Katze", "Maus"),
        "C",
        digest(1),
    )
    message = refusal("ai2d_de", overlay(tmp_path, "ai2d", english, changed(german, answer=None)))
    assert load("ai2d_de", data_file(tmp_path, f"  default: .\n{drafted(message)}")).items == expected


def test_a_stretch_out_of_step_is_not_matched_by_position(tmp_path):
    english = changed(listed_rows([0, 1, 2] * 10), question=[f"What {n}?" for n in range(30)])
    german = changed(listed_rows([0, 1, 2] * 10), image=None)
    german.append(german.pop(24))
    assert "cannot be matched" in refusal("ai2d_de", overlay(tmp_path, "ai2d", english, german))


def test_mmbenchs_rotations_follow_from_the_translated_original(tmp_path):
    english = [
        {"index": index, "question": "What?", "options": options.split(), "answer": gold, "image": png()}
        for index, options, gold in ((7, "p q r", "A"), (1_000_007, "q r p", "C"), (2_000_007, "r p q", "B"))
    ]
    german = [{"index": 7, "question": "Was?", "options": ["x", "y", "z"]}]
    items = load("mmbench_de", overlay(tmp_path, "mmbench", english, german)).items
    assert [(it.question, "".join(it.options), it.gold) for it in items] == [
        ("Was?", "xyz", "A"), ("Was?", "yzx", "C"), ("Was?", "zxy", "B"),
    ]  # fmt: skip
    english[2]["options"][0] = "s"
    message = refusal("mmbench_de", overlay(tmp_path, "mmbench", english, german))
    assert "row 2000007: this English row has no translation" in message


def test_lost_options_and_hints_are_refused(tmp_path):
    german = changed(choice_rows(), image=None)
    data = overlay(tmp_path, "ai2d", choice_rows(), changed(german, C=None))
    assert "row 1: it has options AB, and English has ABC" in refusal("ai2d_de", data)
    data = overlay(tmp_path, "ai2d", choice_rows(), changed(german, hint=None))
    assert "English has hints" in refusal("ai2d_de", data)


@pytest.mark.parametrize("code", ["de", "es", "fr", "it"])
def test_translated_pope_works_unchanged(real_data, tmp_path, code):
    entry = {"file": str(real_data / "translated_pope/coco_pope_*_{language}.json"), "text_only": True}
    data = data_file(tmp_path, json.dumps({"default": str(real_data / "items"), "pope": entry}))
    loaded = load(f"pope_{code}", data)
    assert loaded.items == load(f"pope_{code}", real_data / "items").items
    assert loaded.source["rows_not_in_english"] == 9000 - 144
