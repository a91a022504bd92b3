"""A translation is held against English: its yes/no golds when it loads, and the rest in the report."""

import base64
import io
import json
import shutil

import pytest
from PIL import Image

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import parse_task
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.settings import Settings
from lmeval_mvlm.runs.opening import load_one
from tests.data.tables import changed, data_file, listed_rows, load, png, write, yes_no_rows
from tests.report.making import (
    CODES,
    answering,
    choice_rows,
    edit_results,
    picture,
    reported,
    run_on,
    write_table,
)
from tests.support import ScriptedModel, evaluate, mvlm

ENGLISH = changed(
    yes_no_rows(100, category="random"), image=[base64.b64decode(picture(n // 2)) for n in range(100)]
)
GERMAN = changed(ENGLISH, question=[f"Ding {n}?" for n in range(100)])
PERFECT = ScriptedModel(lambda request: ("yes", "no")[request.doc["position"] % 2])


def flipped(count, rows=GERMAN):
    return [row | {"answer": {"yes": "nein", "no": "ja"}[row["answer"]]} for row in rows[:count]] + rows[
        count:
    ]


def pope(folder, german, english=ENGLISH, tasks=("pope_en", "pope_de"), **options):
    for code, rows in {"en": english, "de": german}.items():
        if rows:
            write(folder / f"pope_{code}.tsv", rows)
    evaluate(PERFECT, tasks, str(folder), output=folder / "run", **options)
    [run] = reported(folder / "run")
    return run["benchmarks"]["pope"], " ".join(run["notes"])


def as_jpeg(content):
    file = io.BytesIO()
    Image.open(io.BytesIO(content)).resize((48, 32)).save(file, "JPEG", quality=90)
    return file.getvalue()


@pytest.mark.parametrize("tasks", [("pope_en", "pope_de"), ("pope_de",)])
@pytest.mark.parametrize("again", [bytes, as_jpeg], ids=["same bytes", "encoded again"])
def test_flipped_and_unreadable_golds_give_way_whatever_else_is_run(tmp_path, tasks, again):
    german = changed(flipped(8), image=[again(row["image"]) for row in GERMAN])
    german[50]["answer"] = "weiß nicht"
    line, notes = pope(tmp_path, german, tasks=tasks)
    assert line["scores"]["de"]["value"] == 1
    assert [gap["value"] for gap in line["gaps"].values()] == [0] * (len(tasks) - 1)
    assert "pope_de: the English gold answer is used in 9 of 100 rows" in notes
    alone = load("pope_de", tmp_path, "english")
    assert [item.gold for item in alone.items] == ["yes", "no"] * 50
    assert "golds_unchecked" not in alone.source


@pytest.mark.parametrize(
    ("german", "english", "why"),
    [(flipped(22), ENGLISH, "22 of 100 differ"), (flipped(22), None, "there is no English data")],
)
def test_otherwise_the_task_is_scored_as_given_and_marked(tmp_path, german, english, why):
    line, notes = pope(tmp_path, german, english, tasks=["pope_de"])
    assert line["scores"]["de"]["value"] == pytest.approx(0.78)
    assert f"checked against English, because {why}" in notes
    assert load_one(tmp_path / "run").tasks["pope_de"].spec.source["golds_unchecked"] is True


def test_the_golds_setting_scores_data_as_it_is(tmp_path):
    line, notes = pope(tmp_path, flipped(8), golds="given")
    assert (line["scores"]["de"]["value"], line["gaps"]["de"]["left_out"]) == (pytest.approx(0.92), 8)
    assert "gap: DE 8 " in notes


def test_loading_under_one_golds_setting_leaves_the_faults_of_the_other(tmp_path):
    write(tmp_path / "pope_en.tsv", ENGLISH)
    write(tmp_path / "pope_de.tsv", flipped(8))
    loader, task = Loader(str(tmp_path)), parse_task("pope_de")
    held = loader.load(*task, Settings())
    given = loader.load(*task, Settings(golds="given"))
    assert [item.faults for item in held.items] == [()] * 100
    assert [item.faults for item in given.items] == [("gold_differs",)] * 8 + [()] * 92


@pytest.mark.parametrize("ids", [range(100), range(500, 600), None])
def test_an_unrelated_set_of_the_same_size_runs_and_is_not_paired(tmp_path, ids):
    other = changed(
        flipped(4), index=ids, image=[base64.b64decode(picture(2000 + n // 2)) for n in range(100)]
    )
    line, notes = pope(tmp_path, other)
    assert (line["scores"]["de"]["value"], line["gaps"]["de"]["paired_by"]) == (0.96, "different item sets")
    assert "could not be checked" in notes
    assert "out_of_step" in mvlm("check", "--data", tmp_path)[1]


def test_subtasks_in_another_order_are_paired_by_their_images(real_data, tmp_path):
    items = load("mme_en", real_data / "items", "given")
    rows = [
        {"question": it.question, "answer": it.gold, "category": it.category}
        | {"image": base64.b64encode(items.pictures[it.image].read()).decode()}
        for it in items.items
    ]
    tables = {"mme_en": rows, "mme_de": sorted(rows, key=lambda row: row["category"], reverse=True)}
    gap = reported(run_on(tmp_path, tables, lambda doc: doc["category"] != "OCR"))[0]["benchmarks"]["mme"][
        "gaps"
    ]["de"]
    assert (gap["paired_by"], gap["items"], gap["value"]) == ("image", 264, 0)


def test_a_copy_of_english_is_refused_and_a_part_of_one_is_counted(tmp_path):
    with pytest.raises(InputError, match=r"Every question of .*pope_de\.tsv is in English"):
        pope(tmp_path, ENGLISH)
    instructed = [f"{row['question']} Bitte antworte mit Ja oder Nein." for row in ENGLISH]
    with pytest.raises(InputError, match="is in English"):
        pope(tmp_path, changed(ENGLISH, question=instructed))
    assert "still in English: DE 99" in pope(tmp_path, GERMAN[:1] + ENGLISH[1:])[1]


def test_yes_no_questions_without_words_are_no_copy_under_a_translated_instruction(tmp_path):
    german, english = (
        changed(ENGLISH, question=[f"2 + {row} = 9? {instruction}" for row in range(100)])
        for instruction in ("Bitte antworte mit Ja oder Nein.", "Please answer yes or no.")
    )
    assert pope(tmp_path, german, english)[0]["scores"]["de"]["value"] == 1


def test_a_copy_of_multiple_choice_is_refused_and_in_a_stored_run_gets_no_figure(tmp_path):
    for code in CODES:
        write_table(
            tmp_path / f"ai2d_{code}.tsv", choice_rows(question=lambda row, at=code: f"Which {at} {row}?")
        )
    write_table(tmp_path / "ai2d_fr.tsv", choice_rows(question=lambda row: f"Which en {row}?"))
    with pytest.raises(InputError, match=r"ai2d_fr: Every question of .*ai2d_fr\.tsv is in English"):
        evaluate(answering(), "ai2d_fr", str(tmp_path))
    evaluate(answering(), "ai2d", str(tmp_path), golds="given", output=tmp_path / "run")
    edit_results(tmp_path / "run", lambda it: it["configs"]["ai2d_fr"]["metadata"].update(golds="english"))
    [run] = reported(tmp_path / "run")
    assert {code: gap["value"] for code, gap in run["benchmarks"]["ai2d"]["gaps"].items()} == {
        "de": 0, "es": 0, "fr": None, "it": 0, "multilingual": None,
    }  # fmt: skip
    assert "No score for ai2d_fr: every question is the English one" in " ".join(run["notes"])


def test_rows_that_translation_changed_stay_in_the_score_and_leave_the_gap(tmp_path):
    english = choice_rows(C=lambda row: "an owl", answer=lambda row: "AB"[row % 2])
    german = [dict(row) for row in english]
    german[0]["B"] = "a cat"
    german[2]["C"] = ""
    german[4]["answer"] = "C"
    german[6]["question"] = german[7]["question"]
    spoilt = ("0", "2", "4", "6", "7")
    tables = {"ai2d_en": english, "ai2d_de": german}
    run = run_on(tmp_path, tables, lambda doc: doc["language"] == "en" or doc["id"] not in spoilt)
    line = reported(run)[0]["benchmarks"]["ai2d"]
    assert (line["scores"]["de"]["value"], line["gaps"]["de"]["value"]) == (55 / 60, 0)
    assert "gap: DE 5 " in mvlm("report", run)[1]
    checked = json.loads(mvlm("check", "--data", tmp_path / "data", "--json")[1])["ai2d_de"]["faults"]
    # These rows are English with a mark, which the rules for words see through.
    assert sorted({it["id"] for it in checked if it["kind"] != "not_a_translation"}) == list(spoilt)


def test_a_perfect_model_is_perfect_on_a_real_translation_with_dirty_golds(real_data, tmp_path):
    folder = real_data / "translated_pope"
    truth = {
        f"{split}/{row['question_id']}": row
        for split in ("random", "popular", "adversarial")
        for row in map(json.loads, (folder / f"coco_pope_{split}_en.json").read_bytes().splitlines())
    }
    for number, name in enumerate({row["image"] for row in truth.values()}):
        (tmp_path / name).write_bytes(png(number))
    data = data_file(
        tmp_path, json.dumps({"pope": {"file": f"{folder}/coco_pope_*_{{language}}.json", "images": "."}})
    )
    model = ScriptedModel(lambda request: truth[request.doc["id"]]["label"])
    evaluate(model, "pope", str(data), output=tmp_path / "run")
    line = reported(tmp_path / "run")[0]["benchmarks"]["pope"]
    assert {(it["value"], it["items"]) for it in line["scores"].values()} == {(1, 9000)}
    assert {it["value"] for it in line["gaps"].values()} == {0}


def test_a_few_unscorable_rows_of_the_hub_are_set_aside_and_ones_own_stop(hub, tmp_path):
    rows = listed_rows(["Hund", "Maus"] * 75)
    rows[3]["answer"], rows[5]["image"], rows[7]["question"] = "Eule", b"no picture", " "
    rows[8]["options"] = ["Hund", "Hund", "Maus"]
    hub.push("VillanovaAI/multi-ai2d", {("de", "test"): rows})
    results = evaluate(answering(), "ai2d_de", None, output=tmp_path / "run")
    assert sorted(results["configs"]["ai2d_de"]["metadata"]["source"]["set_aside"]) == ["3", "5", "7"]
    assert results["n-samples"]["ai2d_de"]["effective"] == 147
    assert "cannot be scored, and are left out: 3, 7, 5" in mvlm("report", tmp_path / "run")[1]
    write(tmp_path / "ai2d_de.parquet", rows)
    with pytest.raises(InputError, match="3 of 150 rows cannot be scored"):
        evaluate(answering(), "ai2d_de", str(tmp_path))
    hub.push("VillanovaAI/multi-ai2d", {("de", "test"): rows[:100]})
    with pytest.raises(InputError, match="3 of 100 rows cannot be scored"):
        evaluate(answering(), "ai2d_de", None)


def test_golds_stay_where_a_lost_row_has_shifted_the_ids(tmp_path):
    pictures = [base64.b64decode(picture(n // 4)) for n in range(100)]
    english, german = (changed(rows, image=pictures) for rows in (ENGLISH, GERMAN))
    german = changed(german[:85] + german[86:], index=range(99))
    write(tmp_path / "pope_en.tsv", english)
    write(tmp_path / "pope_de.tsv", german)
    loaded = load("pope_de", tmp_path)
    assert [item.gold for item in loaded.items] == [row["answer"] for row in german]
    assert "because 15 of" in loaded.source["notes"][0]
    assert loaded.source["golds_unchecked"] is True


@pytest.mark.parametrize("moved", [False, True])
def test_a_log_from_before_golds_were_held_is_scored_with_them(tmp_path, moved):
    pope(tmp_path, flipped(8), golds="given")
    [results], [log] = (tmp_path.glob(f"run/*/{it}*") for it in ("results", "samples_pope_de"))
    results.write_text(results.read_text().replace('"golds": "given",', ""))

    def scored(*options):
        _, out, said = mvlm("score", log, "--json", *options)
        return json.loads(out)["pope_de"]["acc,multilingual"], "could not be checked" in said

    if moved:
        (tmp_path / "elsewhere").mkdir()
        for file in tmp_path.glob("*.tsv"):
            file.rename(tmp_path / "elsewhere" / file.name)
        assert scored() == (0.92, True)
    assert scored(*(["--data", tmp_path / "elsewhere"] if moved else [])) == (1, False)
    assert scored("--golds", "given") == (0.92, False)
    assert mvlm("score", log, "--data", "sample")[0] == 2


def test_a_copy_with_a_one_word_question_is_still_a_copy(tmp_path):
    rows = changed(choice_rows(20), question=["cytoplasm", *(f"Which is the part {n}?" for n in range(19))])
    for code in ("en", "de"):
        write_table(tmp_path / f"ai2d_{code}.tsv", rows)
    with pytest.raises(InputError, match="is in English"):
        evaluate(answering(), "ai2d_de", str(tmp_path))


def test_a_text_only_copy_is_refused_and_questions_without_words_are_not(tmp_path):
    (tmp_path / "data.yaml").write_text("default: .\nai2d_de: {file: ai2d_en.tsv, text_only: true}")
    write_table(tmp_path / "ai2d_en.tsv", choice_rows(20))
    with pytest.raises(InputError, match="is in English"):
        evaluate(answering(), "ai2d_de", str(tmp_path / "data.yaml"))
    write_table(tmp_path / "ai2d_en.tsv", choice_rows(20, question=lambda row: f"2 + {row}?"))
    assert (
        evaluate(answering(), "ai2d_de", str(tmp_path / "data.yaml"))["n-samples"]["ai2d_de"]["original"]
        == 20
    )


def choices(folder, **german):
    write_table(folder / "ai2d_en.tsv", choice_rows(40))
    write_table(folder / "ai2d_de.tsv", choice_rows(40, question=lambda row: f"Welches ist {row}?", **german))
    code, out, _ = mvlm("check", "--data", folder, "--json")
    evaluate(answering(), ["ai2d_en", "ai2d_de"], str(folder), output=folder / "run")
    faults = [(fault["kind"], fault["id"]) for fault in json.loads(out)["ai2d_de"]["faults"]]
    return code, faults, reported(folder / "run")[0]["benchmarks"]["ai2d"]["gaps"]["de"]


def test_a_choice_translation_on_other_pictures_is_a_fault_and_is_not_paired(tmp_path):
    code, faults, gap = choices(tmp_path, image=lambda row: picture(2000 + row // 2))
    assert (code, faults, gap["paired_by"]) == (1, [("out_of_step", "all")], "different item sets")


def test_one_other_picture_is_a_fault_and_leaves_the_gap(tmp_path):
    code, faults, gap = choices(tmp_path, image=lambda row: picture(2000 if row == 5 else row // 2))
    assert (code, faults, gap["items"]) == (1, [("out_of_step", "5")], 39)


def test_pictures_that_are_encoded_again_are_no_fault(tmp_path):
    code, faults, gap = choices(tmp_path, image=lambda row: picture(row // 2, "JPEG"))
    assert (code, faults, gap["items"]) == (0, [], 40)


def test_equal_names_do_not_make_other_pictures_the_same(tmp_path):
    names = [f"{n // 2}.png" for n in range(100)]
    other = [base64.b64decode(picture(2000 + n // 2)) for n in range(100)]
    german, english = changed(flipped(4), image=other, image_name=names), changed(ENGLISH, image_name=names)
    line, _ = pope(tmp_path, german, english)
    assert (line["scores"]["de"]["value"], line["gaps"]["de"]["paired_by"]) == (0.96, "different item sets")
    assert mvlm("check", "--data", tmp_path)[0] == 1


def test_letters_of_which_a_quarter_differ_are_unchecked(tmp_path):
    golds = [row["answer"] for row in choice_rows(40)]
    choices(tmp_path, answer=lambda row: golds[row] if row % 4 else "AB"[golds[row] == "A"])
    assert load_one(tmp_path / "run").tasks["ai2d_de"].spec.source["golds_unchecked"] is True


def test_saved_replies_and_a_log_alone_record_that_their_golds_are_unchecked(tmp_path):
    def unchecked(file, *options):
        assert mvlm("score", file, "--out", tmp_path / "scored", "--name", "m", *options)[0] == 0
        return load_one(tmp_path / "scored").tasks["pope_de"].spec.source.get("golds_unchecked")

    pope(tmp_path, GERMAN)
    table = write(tmp_path / "m" / "pope_de.tsv", changed(GERMAN, image=None, prediction=["Ja"] * 100))
    assert unchecked(table) is True
    assert unchecked(table, "--data", tmp_path) is None
    [log] = tmp_path.glob("run/*/samples_pope_de*")
    shutil.rmtree(tmp_path / "scored")
    assert unchecked(shutil.copy(log, tmp_path / "m" / "log.jsonl")) is True
