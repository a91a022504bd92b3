"""Languages with no file, and variants, through the commands and lm-eval."""

import json

import openpyxl
import pytest

from lmeval_mvlm import read_choice, read_yes_no
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.languages import get_language
from lmeval_mvlm.pack.languages.identify import language_of
from tests.backends.standin import completion, standin
from tests.data.tables import (
    changed,
    data_file,
    load,
    load_rows,
    png,
    refusal,
    rows_refusal,
    write,
    yes_no_rows,
)
from tests.report.making import answering, reported
from tests.support import evaluate, mvlm

GRASS = {"question": "Which animal eats the grass?", "A": "the rabbit", "B": "the eagle"}
SIMPLIFIED, TRADITIONAL = ("哪种动物吃这些草？", "兔子", "老鹰"), ("哪種動物吃這些草？", "兔子", "老鷹")


@pytest.mark.parametrize(
    ("tag", "code", "name"),
    [
        ("sw", "sw", "Swahili"),
        ("ben", "bn", "Bengali"),
        ("iw", "he", "Hebrew"),
        ("arz", "arz", "Egyptian Arabic"),
        ("min-ID", "min-id", "Minangkabau (Indonesia)"),
        ("pt_BR", "pt-br", "Portuguese (Brazil)"),
        ("zh-Hant", "zh-hant", "Chinese (Traditional)"),
    ],
)
def test_a_tag_has_one_code_and_a_name(tag, code, name):
    assert (get_language(tag).code, get_language(tag).name) == (code, name)


def test_what_the_names_of_configs_and_cells_mean():
    meanings = {
        "sw": ["sw", "Swahili", "swh_Latn", "sw/test"],
        "de": ["de-DE", "en-de", "mt_de", "de_qa", "dev_DE", "eng_Latn-deu_Latn"],
        "ko": ["KR"],
        "zh": ["zho_Hans", "Chinese (Simplified)"],
        "zh-hant": ["zho_Hant", "Traditional Chinese", "chinese_traditional"],
        "es-mx": ["es_MX", "es-mx", "('Spanish', 'Mexico')"],
        "pt-br": ["test_pt_br", "Brazilian Portuguese"],
        "arz": ["Egyptian Arabic"],
        None: ["default/dev", "val", "new", "source_id", "hi_res"],
    }
    found = {name: language_of(name) for names in meanings.values() for name in names}
    codes = {name: language and language.code for name, language in found.items()}
    assert codes == {name: code for code, names in meanings.items() for name in names}


def test_a_benchmark_runs_in_languages_with_no_file_and_the_report_says_how(tmp_path, monkeypatch):
    (tmp_path / "signs.yml").write_text("name: signs\nkind: yes_no\nlanguages: [de, sw, pt-BR]\n")
    monkeypatch.setenv("MVLM_BENCHMARKS", str(tmp_path / "signs.yml"))
    assert json.loads(mvlm("tasks", "--json")[1])["signs"]["tasks"] == ["signs_de", "signs_sw", "signs_pt-br"]
    for name in ("de", "sw", "pt-BR"):
        write(tmp_path / "data" / f"signs_{name}.tsv", yes_no_rows(2, "X {}?"))
    model = answering()
    evaluate(model, "signs", str(tmp_path / "data"), output=tmp_path / "run")
    instructions = {asked[0].partition("? ")[2] for asked in model.asked}
    assert instructions == {get_language(code).frame.yes_no for code in ("de", "en", "pt")}
    [run] = reported(tmp_path / "run")
    assert run["benchmarks"]["signs"]["scores"]["multilingual"]["value"] == 1
    [note] = [note for note in run["notes"] if "English instruction" in note]
    assert note.startswith("signs_sw: ")


def test_a_file_in_a_folder_is_a_task_for_every_command(tmp_path):
    rows = yes_no_rows(4, "Kuna kitu {} kwenye picha?")
    for name in ("pope_sw", "pope_dev"):
        write(tmp_path / "data" / f"{name}.tsv", rows)
    assert list(json.loads(mvlm("check", "--data", tmp_path / "data", "--json")[1])) == ["pope_sw"]
    assert task_manager({}).match_tasks(["pope_sw", "mvlm_bn", "pope_xx"]) == ["mvlm_bn", "pope_sw"]
    results = evaluate(answering(), "pope_sw", str(tmp_path / "data"))["results"]["pope_sw"]
    assert results["f1,multilingual"] == results["f1,vlmevalkit"] == 1
    with standin(lambda body: completion("Yes")) as server:
        options = "--base-url", server.url, "--data", tmp_path / "data", "--out", tmp_path / "run"
        assert mvlm("run", "m", "--tasks", "*_sw", *options)[0] == 0
    assert list(reported(tmp_path / "run")[0]["benchmarks"]["pope"]["scores"]) == ["sw"]
    for name in ("pope_sw", "pope_pt-BR"):
        write(tmp_path / "saved" / f"m_{name}.tsv", changed(rows, image=None, prediction=["yes"] * 4))
    assert mvlm("score", tmp_path / "saved", "--out", tmp_path / "scored")[0] == 0
    assert list(reported(tmp_path / "scored")[0]["benchmarks"]["pope"]["scores"]) == ["pt-br", "sw"]
    assert "Did you mean 'pope_pt-br'" in mvlm("check", "--tasks", "pope_pt_BR")[2]


@pytest.mark.parametrize(
    ("task", "spellings", "ids"),
    [
        ("pope_pt-br", ["pt-BR", "pt-PT", "pt"], ["0"]),
        ("pope_pt", ["pt-BR", "pt-PT", "pt"], ["2"]),
        ("pope_pt", ["en", "pt-BR", "pt_br"], ["1", "2"]),
        ("pope_zh", ["zho_Hant", "zho_Hans", "zh-TW"], ["1"]),
        ("pope_zh-hant", ["zh", "zh-CN", "zh-TW"], ["2"]),
        ("pope_sw", ["Swahili", "bn", "swh_Latn"], ["0", "2"]),
        ("pope_id", ["it", "id", "ind"], ["1", "2"]),
    ],
)
def test_a_language_column_gives_one_variant(tmp_path, task, spellings, ids):
    rows = changed(yes_no_rows(3, "X {}?"), language=spellings)
    assert [item.id for item in load_rows(tmp_path, task, rows)] == ids


def test_two_variants_are_not_pooled(tmp_path):
    rows = changed(yes_no_rows(2, "X {}?"), language=["pt-BR", "pt-PT"])
    assert "Ask for pope_pt-br or pope_pt-pt" in rows_refusal(tmp_path, "pope_pt", rows)
    rows = changed(rows, language=["Português (Brasil)", "Português (Europa)"])
    assert "Write each as a tag" in rows_refusal(tmp_path, "pope_pt", rows)


def test_configs_and_columns_name_any_language(tmp_path, hub):
    configs = ("swh_Latn", "bn", "pt-BR", "pt-PT")
    hub.push("some/pope", {(name, "test"): yes_no_rows(2, f"{name} {{}}?") for name in configs})
    data = data_file(tmp_path, "pope_multilingual: {dataset: some/pope}\ndefault: .")
    firsts = [load(f"pope_{code}", data).items[0].question for code in ("sw", "bn", "pt-pt")]
    assert firsts == ["swh_Latn 0?", "bn 0?", "pt-PT 0?"]
    assert "not clear which of pt-BR/test, pt-PT/test" in refusal("pope_pt", data)
    rows = yes_no_rows(1, question_sw="sw?", question_pt_BR="br?", question_pt_PT="pt?")
    assert [load_rows(tmp_path, f"pope_{code}", rows)[0].question for code in ("sw", "pt-br")] == [
        "sw?",
        "br?",
    ]


def test_a_column_id_is_not_indonesian(tmp_path):
    rows = yes_no_rows(1, "Ada benda {}?", id="7", question_id="8")
    assert load_rows(tmp_path, "pope_id", rows)[0].question == "Ada benda 0?"


@pytest.mark.parametrize(
    ("code", "reply", "reading"),
    [
        ("sw", "Yes.", "yes"),
        ("sw", "No, hakuna mbwa.", "no"),
        ("sw", "The answer is yes.", "yes"),
        ("sw", "Ndiyo, kuna mbwa kwenye picha.", None),
        ("sw", "Hakuna mbwa kwenye picha.", None),
        ("sw", "Si kweli.", None),
        ("sw", "Yes au no", None),
        ("sw", "Si, si mbwa.", None),
        ("id", "Nah, ada anjing di gambar.", None),
        ("lv", "No attēla redzams suns.", None),
        ("fi", "Ja, ei ole.", None),
        ("pt-br", "Não, não há.", "no"),
        ("zh-hant", "沒有", "no"),
    ],
)
def test_words_that_no_file_has_are_not_taken_for_another_languages(code, reply, reading):
    assert read_yes_no(reply, code, "Kuna mbwa kwenye picha? Please answer yes or no.") == reading


def test_a_letter_is_read_in_any_language():
    replies = ["B", "Jibu sahihi ni B.", "mbwa"]
    assert [read_choice(reply, ["paka", "mbwa"], "sw") for reply in replies] == ["B"] * 3


@pytest.mark.parametrize(
    ("to", "told", "texts", "flagged"),
    [
        ("zh", "Simplified script", SIMPLIFIED, False),
        ("zh", "Simplified script", TRADITIONAL, True),
        ("zh-TW", "Traditional script", TRADITIONAL, False),
        ("Traditional Chinese", "Traditional script", SIMPLIFIED, True),
        ("pt-BR", "Portuguese (Brazil)", ("Que animal come a grama?", "o coelho", "a águia"), False),
        ("bn", "Bengali", ("কোন প্রাণী ঘাস খায়?", "ছোট - খরগোশ", "ঈগল"), False),
        ("bn", "Bengali", ("कौन सा जानवर घास खाता है?", "खरगोश", "चील"), True),
    ],
)
def test_translate_asks_for_a_variant_and_checks_its_script(tmp_path, to, told, texts, flagged):
    write(tmp_path / "data" / "ai2d_en.tsv", [GRASS | {"answer": "A", "image": png(0)}])
    reply = json.dumps(dict(zip(("question", "option A", "option B"), texts, strict=True)))
    with standin(lambda body: completion(reply)) as server:
        options = "--model", "m", "--base-url", server.url, "--data", tmp_path / "data"
        assert mvlm("translate", "--to", to, *options, "--out", tmp_path / "out")[0] == 0
    assert told in server.bodies[0]["messages"][0]["content"]
    [workbook] = (tmp_path / "out").glob("*.xlsx")
    header, *rows = openpyxl.load_workbook(workbook).active.values
    flags = {row[header.index("flags")].partition(":")[0] for row in rows if row[header.index("flags")]}
    assert flags == ({"wrong_script"} if flagged else set())
    assert f"ai2d_{workbook.stem}" in mvlm("check", "--data", tmp_path / "out" / "data.yaml")[1]
