"""The short-answer kind, from a user's files to the report."""

import json

import openpyxl
import pytest

from lmeval_mvlm import load_run
from tests.backends.standin import completion, standin, text_of
from tests.data.tables import data_file, load, load_rows, png, rows_refusal, write
from tests.report.browsing import embedded, page_of
from tests.report.making import reported
from tests.saved.test_rescoring import scores
from tests.support import ScriptedModel, evaluate, mvlm

QUESTIONS = {"en": "What is thing number {}?", "de": "Was ist das Ding Nummer {}?"}
GOLDS = {"en": ["man", "a person"], "de": ["Mann", "ein Mensch"]}


@pytest.fixture(autouse=True)
def declared(tmp_path, monkeypatch):
    file = tmp_path / "signs.yml"
    file.write_text("name: signs\nkind: short_answer\nlanguages: [en, de]\nparallel: true\n")
    monkeypatch.setenv("MVLM_BENCHMARKS", str(file))


@pytest.fixture
def data(tmp_path):
    for code, question in QUESTIONS.items():
        rows = [
            {"index": row, "question": question.format(row), "answer": GOLDS[code], "image": png(row)}
            for row in range(60)
        ]
        write(tmp_path / "data" / f"signs_{code}.tsv", rows)
    return tmp_path / "data"


def reply_to(prompt):
    """Right in English. In German, right on a sixth of the rows."""
    if "What" in prompt:
        return "<think>A woman?</think> A person"
    return "Ein Mann." if prompt.split("?")[0][-2:] in map(str, range(10, 20)) else "Eine Mannschaft"


def rows_with(*cells):
    return [{"question": f"Q{row}?", "answer": cell, "image": png(row)} for row, cell in enumerate(cells)]


def test_every_command_takes_short_answers(data, tmp_path):
    assert mvlm("check", "--data", data)[0] == 0
    with standin(lambda body: completion(reply_to(text_of(body)))) as server:
        options = ["--tasks", "signs", "--data", data, "--base-url", server.url, "--out", tmp_path / "run"]
        code, table, err = mvlm("run", "m", *options)
    assert code == 0, err
    assert "signs match" in table
    assert {text_of(body).partition("\n")[2] for body in server.bodies} >= {
        "Answer the question using a single word or phrase.",
        "Beantworte die Frage mit einem einzigen Wort oder Ausdruck.",
    }

    model = ScriptedModel(lambda request: reply_to(request.args[0]))
    results = evaluate(model, "signs", str(data), output=tmp_path / "lm_eval")["results"]
    rescored = scores(tmp_path / "run")
    expected = {"signs_en": [1, 1, 1], "signs_de": [pytest.approx(1 / 6), 0, 1]}
    for found in (results, rescored):
        for task, figures in expected.items():
            assert [
                found[task][f"{name},multilingual"] for name in ("match", "exact_match", "contains")
            ] == figures
    assert rescored["signs_en"]["exact_match,vlmevalkit"] == 0

    items = load_run(tmp_path / "run").items
    german = items[items.language == "de"]
    assert set(german.gold) == {"Mann | ein Mensch"}
    assert german.reading.value_counts().to_dict() == {"contains": 50, "match+contains": 10}
    assert german.lost.sum() == 50
    assert mvlm("items", tmp_path / "run", "--out", tmp_path / "items.csv")[0] == 0
    assert reported(tmp_path / "run")
    listing, _ = embedded(page_of(tmp_path / "page.html", tmp_path / "run"))
    assert {reading["rule"] for reading in listing["readings"]} == {""}
    assert "too often" not in (tmp_path / "page.html").read_text()

    worse = ScriptedModel(lambda request: "A woman")
    evaluate(worse, "signs", str(data), output=tmp_path / "worse")
    assert mvlm("compare", tmp_path / "lm_eval", tmp_path / "lm_eval")[0] == 0
    assert mvlm("compare", tmp_path / "lm_eval", tmp_path / "worse")[0] == 1

    code, _, err = mvlm("translate", "--to", "fr", "--data", data, "--out", tmp_path / "fr")
    assert code == 2
    assert "Cannot translate signs" in err


def test_a_log_is_scored_again_with_the_datas_present_golds(tmp_path):
    write(tmp_path / "signs_en.jsonl", rows_with(["a", "b"], ["a"], ["c"]))
    evaluate(ScriptedModel(lambda request: "b"), "signs_en", str(tmp_path), output=tmp_path / "run")
    write(tmp_path / "signs_en.jsonl", rows_with(["a"], ["a", "b"], ["c", "b"]))
    scores(tmp_path / "run", "--data", tmp_path, "--out", tmp_path / "again")
    assert load_run(tmp_path / "again").items.right.tolist() == [False, True, True]


def test_the_sample_has_short_answers():
    results = evaluate(ScriptedModel(lambda request: request.doc["gold"]), "signs")["results"]
    assert results["signs_multilingual"]["match,multilingual"] == 1


def test_an_echo_of_the_prompt_is_no_answer(tmp_path):
    asked = [
        ("<image 1> Cat or dog?", "dog", "Cat or dog?"),
        ("What is it?", "word", "Answer the question using a single word or phrase."),
    ]
    rows = [dict(zip(("question", "answer", "prediction"), row, strict=True)) for row in asked]
    found = scores(write(tmp_path / "signs_en.tsv", rows))["signs_en"]
    assert (found["match,multilingual"], found["contains,multilingual"]) == (0, 1)


def test_a_reply_or_a_gold_may_spell_a_reading(tmp_path):
    pairs = [("n/a", "n/a"), ("unread", ""), ("wrong", "no"), ("unread", "Unread"), ("x", "<think>x")]
    rows = [{"question": "Q?", "answer": gold, "prediction": reply} for gold, reply in pairs]
    found = scores(write(tmp_path / "signs_en.tsv", rows))["signs_en"]
    assert found["match,multilingual"] == found["unread,multilingual"] == 0.4


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet", ".tsv", ".csv"])
def test_a_list_of_golds_in_any_format(tmp_path, suffix):
    golds = [["rot", "Rot", "rot"], ["it's", 'a "b", c'], ["007"]]
    items = load_rows(tmp_path, "signs_en", rows_with(*golds), suffix)
    assert [item.golds for item in items] == [("rot", "Rot"), ("it's", 'a "b", c'), ("007",)]


def test_lists_as_they_are_typed_into_a_workbook(tmp_path):
    cells = {
        '["a", "b"]': ("a", "b"),
        "['a' 'b']": ("a", "b"),
        " ['a', 2, None, ''] ": ("a", "2"),
        "a, b": ("a, b",),
        "[0, 1]": ("[0, 1]",),
        "None": ("None",),
        3: ("3",),
    }
    book = openpyxl.Workbook()
    book.active.append(["question", "answer", "image"])
    for cell in cells:
        book.active.append(["Q?", cell, "a.png"])
    book.save(tmp_path / "signs_en.xlsx")
    (tmp_path / "a.png").write_bytes(png())
    assert [item.golds for item in load("signs_en", tmp_path).items] == list(cells.values())


@pytest.mark.parametrize("cell", ["", "[]", "['a', 'b'", "[“a”, “b”]", "[a, b]", "[{'answer': 'a'}]"])
def test_a_gold_that_is_no_answer_and_no_list_is_refused(tmp_path, cell):
    assert "is neither an answer nor a list" in rows_refusal(tmp_path, "signs_en", rows_with("['a']", cell))


def test_a_later_gold_is_part_of_the_datas_fingerprint(tmp_path):
    found = set()
    for last in "bc":
        write(tmp_path / "signs_en.jsonl", rows_with(["a", last]))
        found.add(load("signs_en", tmp_path).fingerprint)
    assert len(found) == 2


def test_text_over_english_keeps_its_own_golds(data, tmp_path):
    rows = [{"index": row, "question": QUESTIONS["de"].format(row), "answer": "Mann"} for row in range(60)]
    write(tmp_path / "text.tsv", [rows[0] | {"answer": ""}, *rows[1:]])
    entries = {"default": "data", "signs_de": {"file": "text.tsv", "text_only": True}}
    loaded = load("signs_de", data_file(tmp_path, json.dumps(entries)))
    assert [item.golds for item in loaded.items[:2]] == [("man", "a person"), ("Mann",)]
    assert "no translated gold answer" in loaded.source["notes"][0]


@pytest.mark.parametrize(("second_gold", "code"), [("man", 0), ("woman", 1)])
def test_two_wordings_may_have_one_translation_unless_their_golds_differ(tmp_path, second_gold, code):
    wordings = {"en": ["Who wears a shirt?", "Who is wearing a shirt?"], "de": ["Wer trägt ein Hemd?"] * 2}
    for language, questions in wordings.items():
        asked = enumerate(zip(questions, ["man", second_gold], strict=True))
        rows = [{"id": n, "question": text, "answers": [gold], "image": png(0)} for n, (text, gold) in asked]
        write(tmp_path / "data" / f"signs_{language}.jsonl", rows)
    assert mvlm("check", "--tasks", "signs", "--data", tmp_path / "data")[0] == code
