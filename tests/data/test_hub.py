import datasets
import pytest

from tests.data.tables import (
    changed,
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
from tests.support import ScriptedModel, evaluate

AI2D = "VillanovaAI/multi-ai2d"
GERMAN = listed_rows([0, 2])
ENGLISH = changed(listed_rows([0, 2], ("dog", "cat", "mouse")), question=["One?", "Two?"])


def questions(task, data=None):
    return [item.question for item in load(task, data).items]


def test_english_mmbench(hub):
    row = {"question": "Which?", "hint": "nan", "A": "None", "B": "NA", "C": "nan", "D": "nan"}
    row |= {"category": "ocr", "L2-category": "coarse", "source": "web", "split": "dev", "image": png(1)}
    dev = changed([row] * 3, index=["7", "8", "1000007"], answer="AAB")
    parts = {("en", "dev"): dev, ("en", "test"): dev[:1], ("cn", "dev"): dev[:1], ("cc", "test"): dev[:1]}
    commit = hub.push("lmms-lab-encoder/MMBench", parts)
    loaded = load("mmbench_en")
    assert [(it.id, it.gold, it.group, it.group_size, it.original) for it in loaded.items] == [
        ("7", "A", "7", 2, True), ("8", "A", "8", 1, True), ("1000007", "B", "7", 2, False),
    ]  # fmt: skip
    assert {(it.hint, it.options, it.category, it.image) for it in loaded.items} == {
        ("", ("None", "NA"), "ocr", digest(1))
    }
    source = {key: loaded.source[key] for key in ("kind", "revision", "config", "split")}
    assert source == {"kind": "hub", "revision": commit, "config": "en", "split": "dev"}
    assert {path.split(f"{commit}/")[1] for path in hub.requests if path.endswith(".parquet")} == {
        "en/dev-00000-of-00001.parquet"
    }


def test_english_scienceqa(hub):
    row = {"image": png(), "question": "Which?", "choices": ["x", "y", "z"], "answer": 1, "hint": "Look."}
    row |= {"subject": "natural science", "category": "Maps", "lecture": "Secret", "solution": "Secret"}
    parts = {("ScienceQA-IMG", "test"): [row], ("ScienceQA-IMG", "validation"): [row] * 2}
    hub.push("lmms-lab-encoder/ScienceQA", parts | {("ScienceQA-FULL", "test"): [row] * 3})
    (item,) = load("scienceqa_en").items
    assert (item.gold, item.hint, item.category, item.has_id) == ("B", "Look.", "natural science", False)
    assert "Secret" not in repr(item)


def test_english_mme(hub):
    names = ["color/1.png", "color/1.png", "color/2.png", "color/2.png"]
    rows = changed(yes_no_rows(category="color"), index=None, question_id=names, image=[png()] * 4)
    hub.push("lmms-lab-encoder/MME", {("default", "test"): changed(rows, answer=["Yes", "No"] * 2)})
    items = load("mme_en").items
    assert [item.id for item in items] == ["color/1.png#1", "color/1.png#2", "color/2.png#1", "color/2.png#2"]
    assert items[0].group == items[1].group != items[2].group == items[3].group


def test_english_pope_through_the_evaluator(hub):
    rows = changed(
        yes_no_rows(image_source="COCO_1"),
        index=None, id="0123", question_id="1212", category=["random"] * 2 + ["popular"] * 2,
    )  # fmt: skip
    full = {("Full", split): rows[:2] for split in ("random", "popular", "adversarial")}
    commit = hub.push("lmms-lab-encoder/POPE", {("default", "test"): rows} | full, shards=2)
    results = evaluate(ScriptedModel(lambda request: "Yes"), ["pope_en"], data=None)
    assert results["results"]["pope_en"]["f1,multilingual"] == pytest.approx(2 / 3)
    source = results["configs"]["pope_en"]["metadata"]["source"]
    assert (source["revision"], source["rows"]) == (commit, 4)


def test_english_ai2d_counts_from_zero_even_where_no_gold_shows_it(hub):
    hub.push("lmms-lab-encoder/ai2d", {("default", "test"): listed_rows(["1", "2"], ("2", "1", "0"))})
    assert [item.gold for item in load("ai2d_en").items] == ["B", "C"]


@pytest.mark.parametrize(
    ("english", "german"),
    [
        (("en", "test"), ("de", "test")),
        (("English", "train"), ("German", "train")),
        (("ai2d_en", "test"), ("ai2d_en-de", "test")),
        (("default", "test"), ("deu_Latn", "test")),
        (("default", "en"), ("default", "de")),
        (("default", "test"), ("default", "test_german")),
    ],
)
def test_the_language_is_a_config_or_a_split(hub, english, german):
    hub.push(AI2D, {english: ENGLISH, german: GERMAN})
    assert questions("ai2d_de") == ["Frage 0?", "Frage 1?"]
    assert "French" in refusal("ai2d_fr")


@pytest.mark.parametrize("spelling", [("en", "de"), ("English", "German"), ("en-US", "de-DE")])
def test_the_language_is_a_column(hub, spelling):
    rows = changed(ENGLISH + GERMAN, language=[spelling[0]] * 2 + [spelling[1]] * 2)
    hub.push(AI2D, {("default", "test"): rows})
    assert [(it.position, it.question) for it in load("ai2d_de").items] == [(0, "Frage 0?"), (1, "Frage 1?")]
    assert "no rows in French" in refusal("ai2d_fr")


@pytest.mark.parametrize("column", ["tgt_lang", "subset"])
def test_a_language_column_of_another_name_cannot_mix_the_languages(hub, tmp_path, column):
    rows = changed(ENGLISH + GERMAN, src_lang=["en"] * 4, **{column: ["en", "en", "de", "de"]})
    hub.push(AI2D, {("default", "test"): rows})
    message = refusal("ai2d_de", data_file(tmp_path, f"ai2d_de: {{dataset: {AI2D}}}"))
    assert f"language: {column}" in message
    assert questions("ai2d_de", data_file(tmp_path, drafted(message))) == ["Frage 0?", "Frage 1?"]


def test_a_language_in_the_ids_cannot_mix_the_languages(hub, tmp_path):
    hub.push(AI2D, {("default", "test"): changed(ENGLISH + GERMAN, id=["en_0", "en_1", "de_0", "de_1"])})
    message = refusal("ai2d_de", data_file(tmp_path, f"ai2d_de: {{dataset: {AI2D}}}"))
    assert questions("ai2d_de", data_file(tmp_path, drafted(message))) == ["Frage 0?", "Frage 1?"]


@pytest.mark.parametrize("config", ["{config_name: default, data_files: '*/*.tsv'}", "{config_name: all}"])
def test_a_card_cannot_pour_the_languages_into_one_split(hub, tmp_path, config):
    tables = {"de/AI2D_TEST_EN.tsv": GERMAN, "en/AI2D_TEST_EN.tsv": ENGLISH}
    files = {name: write(tmp_path / name, rows).read_bytes() for name, rows in tables.items()}
    hub.publish(AI2D, files | {"README.md": f"---\nconfigs: [{config}]\n---\n".encode()})
    assert questions("ai2d_de") == ["Frage 0?", "Frage 1?"]


def test_each_language_has_its_own_columns(hub):
    rows = changed(ENGLISH, question_de=["Eins?", "Zwei?"], options_german=[["a", "b", "c"]] * 2)
    hub.push(AI2D, {("default", "test"): rows})
    assert [(it.question, it.options) for it in load("ai2d_de").items][1] == ("Zwei?", ("a", "b", "c"))
    assert "question and question_de" in refusal("ai2d_fr")


def test_a_dataset_that_names_no_language_is_not_taken_for_german(hub, tmp_path):
    hub.push(AI2D, {("default", "test"): GERMAN})
    message = refusal("ai2d_de")
    assert "does not say that it is in" in message
    assert questions("ai2d_de", data_file(tmp_path, drafted(message))) == ["Frage 0?", "Frage 1?"]


@pytest.mark.parametrize(
    "entry", [f"{{dataset: {AI2D}, config: en}}", "{dataset: lmms-lab/ai2d}", "{dataset: me/mixed}"]
)
def test_english_is_never_taken_for_german_even_by_name(hub, tmp_path, entry):
    hub.push(AI2D, {("en", "test"): ENGLISH, ("de", "test"): GERMAN})
    hub.push("lmms-lab/ai2d", {("default", "test"): ENGLISH})
    hub.push("me/mixed", {("default", "test"): ENGLISH, ("fr", "test"): ENGLISH})
    assert "German" in refusal("ai2d_de", data_file(tmp_path, f"ai2d_de: {entry}"))


def test_two_candidate_splits_stop_with_the_setting_that_decides(hub, tmp_path):
    hub.push(AI2D, {("de", "validation"): GERMAN[:1], ("de", "test"): GERMAN})
    message = refusal("ai2d_de")
    assert "not clear which of de/validation, de/test" in message
    chosen = drafted(message).replace("validation", "test")
    assert len(questions("ai2d_de", data_file(tmp_path, chosen))) == 2
    assert "is in German and matches */tset" in refusal(
        "ai2d_de", data_file(tmp_path, "ai2d_de: {split: tset}")
    )


def test_a_training_split_is_no_candidate_beside_another(hub):
    hub.push(AI2D, {("de", "train"): GERMAN[:1], ("de", "test"): GERMAN})
    assert load("ai2d_de").source["split"] == "test"


def test_popes_three_splits_are_joined_and_class_labels_named(hub):
    rows = changed(yes_no_rows(2), answer=[0, 1])
    parts = {("de", split): rows for split in ("random", "popular", "adversarial")}
    hub.push("VillanovaAI/multi-pope", parts, {"answer": datasets.ClassLabel(names=["ja", "nein"])})
    items = load("pope_de").items
    assert len(items) == 6
    assert [(it.id, it.gold) for it in items[1:3]] == [("random/1", "no"), ("popular/0", "yes")]


def test_plain_files_with_no_card_and_images_beside_them(hub, tmp_path):
    rows = changed(listed_rows([0, 1], ("None", "NA")), image=["1.png", "../shared/2.png"])
    files = {"de/test.tsv": write(tmp_path / "de.tsv", rows).read_bytes(), "de/1.png": png(1)}
    files |= {"en/test.tsv": write(tmp_path / "en.tsv", ENGLISH).read_bytes(), "shared/2.png": png(2)}
    hub.publish(AI2D, files)
    assert [(it.options, it.image) for it in load("ai2d_de").items] == [
        (("None", "NA"), digest(1)), (("None", "NA"), digest(2)),
    ]  # fmt: skip


def test_a_downloaded_dataset_is_read_from_its_folder(tmp_path):
    write(tmp_path / "copy/data/de-00000-of-00002.parquet", GERMAN[:1])
    write(tmp_path / "copy/data/de-00001-of-00002.parquet", GERMAN[1:])
    write(tmp_path / "copy/data/en-00000-of-00001.parquet", ENGLISH)
    data = data_file(tmp_path, "ai2d: {dataset: copy}")
    assert (questions("ai2d_de", data), questions("ai2d_en", data)) == (
        ["Frage 0?", "Frage 1?"],
        ["One?", "Two?"],
    )


def test_the_rows_are_those_that_datasets_loads(hub):
    hub.push(AI2D, {("de", "test"): listed_rows([0, 1, 2] * 3), ("en", "test"): ENGLISH * 2}, shards=3)
    theirs = datasets.load_dataset(AI2D, "de", split="test")
    assert questions("ai2d_de") == list(theirs["question"])
