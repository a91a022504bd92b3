import json
import math
from pathlib import Path

import pytest

from lmeval_mvlm.pack.errors import InputError
from tests.data.tables import png, write
from tests.support import ScriptedModel, evaluate, mvlm

ROW = {
    "index": 1,
    "question": "Is {hint} <image> here?",
    "A": "x",
    "B": "{question}",
    "answer": "A",
    "image": png(),
}
SMOLVLM = Path(__file__).parents[2] / "docs" / "smolvlm.yml"


@pytest.fixture
def data(tmp_path):
    write(tmp_path / "data/ai2d_en.tsv", [ROW | {"hint": ""}, ROW | {"index": 2, "hint": "Look."}])
    write(
        tmp_path / "data/pope_de.tsv",
        [{"question": "Ist da ein Hund? Bitte antworte mit Ja oder Nein.", "answer": "ja", "image": png()}],
    )
    return str(tmp_path / "data")


def saved(tmp_path, text, name="mine.yml"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return str(tmp_path / name)


def asked(task, data, prompt, **options):
    contexts = []
    evaluate(
        ScriptedModel(lambda request: contexts.append(request.args[0]) or "A"),
        task,
        data,
        prompt=prompt,
        **options,
    )
    return contexts


def test_a_frame_is_filled_and_the_datas_braces_stay_text(tmp_path, data):
    file = saved(
        tmp_path,
        'System: "{{ 1 + 1 }}"\noption: "({letter}) {text}"\n'
        'choice: |\n  H {hint}\n  {question}\n  {options}\n  Say {"a": 1}\n',
    )
    body = 'Is {hint}  here?\n(A) x\n(B) {question}\nSay {"a": 1}'
    assert asked("ai2d_en", data, file) == ["{{ 1 + 1 }}<image>" + hint + body for hint in ("", "H Look.\n")]


def test_the_narrower_entry_holds_and_what_is_not_given_is_native(tmp_path, data):
    file = saved(tmp_path, 'yes_no: "{question} One word."\nDE: {yes_no: "{question} Ein Wort."}')
    assert asked("pope_de", data, file) == ["<image>Ist da ein Hund? Ein Wort."]
    assert asked("ai2d_en", data, file) == asked("ai2d_en", data, "native")


def test_the_file_for_smolvlm_rewords_the_papers_frame(data):
    ending = "Please select the correct answer from the options above. \n"
    expected = [
        it.replace("Options:", "Choices:").replace(ending, "Answer with the letter.")
        for it in asked("ai2d_en", data, "native")
    ]
    assert asked("ai2d_en", data, str(SMOLVLM)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('choice: "{question} {options}"', "`choice` lacks {hint}"),
        ('de: {yes_no: "{question} {anser}"}', "`de.yes_no` cannot have {anser}"),
        ('yes_no: "<image>{question}"', "images come first"),
        ("yes_no: {question}", "needs quotes"),
        ("sistem: Be brief.", "Did you mean 'system'"),
        ("en: {system: a}\nai2d: {system: b}", "Give it under `ai2d_en`"),
        ('option: "{letter}) {text}"', "without a `choice`"),
        ("", "must hold lines"),
        ("frobnicate: x", "Choose from: system, choice, option, yes_no, short_answer, a language"),
        ('yes_no: "{{question}}"', "has {{, which would be sent"),
        ('yes_no: "${question}"', "has ${question}, which would be sent"),
        (r"yes_no: '{question}\nOne word.'", r"has \n, which would be sent"),
        (r'choice: "{question}\n{options}\n{hint} Answer with the letter."', "would lose the line"),
        (r'choice: "{question}\n{options}\nAnswer with the letter {hint}"', "would lose the line"),
        (r'choice: "{question}\n{options}\nGive the letter. Hint: {hint}"', "would lose the line"),
    ],
)
def test_a_slip_is_named(tmp_path, data, text, cause):
    with pytest.raises(InputError, match="Cannot use the prompt file") as error:
        asked("ai2d_en", data, saved(tmp_path, text))
    assert cause in str(error.value)


def test_runs_compare_only_if_their_files_say_the_same(tmp_path, data, monkeypatch):
    for name, text in {"a": "system: One", "b": "# a copy\nSYSTEM: One", "c": "system: Two"}.items():
        asked("ai2d_en", data, saved(tmp_path, text, f"{name}.yml"), output=tmp_path / name)
    [results] = (tmp_path / "c").glob("*/results_*.json")
    assert json.loads(results.read_text())["configs"]["ai2d_en"]["metadata"]["prompt_texts"] == {
        "system": "Two"
    }
    monkeypatch.setenv("MVLM_PROMPT", str(tmp_path / "a.yml"))
    assert mvlm("check", "--data", data, "--tasks", "ai2d_en")[0] == 0
    assert mvlm("compare", tmp_path / "a", tmp_path / "b", "--max-loss", 101)[0] == 0
    code, _, said = mvlm("compare", tmp_path / "a", tmp_path / "c")
    assert (code, "the `prompt` setting" in said) == (2, True)


@pytest.mark.parametrize(("frame", "score"), [("Say Yes or No.", 1), ("Sag Ja oder Nein.", math.nan)])
def test_the_papers_reader_scores_a_translation_under_an_english_frame(data, tmp_path, frame, score):
    prompt = saved(tmp_path, f'yes_no: "{{question}} {frame}"')
    results = evaluate(ScriptedModel(lambda _: "Yes"), "pope_de", data, prompt=prompt)["results"]
    assert results["pope_de"]["acc,vlmevalkit"] == pytest.approx(score, nan_ok=True)


@pytest.mark.parametrize(
    "line", ["{hint}", "Some context for you: {hint}.", "(Hint: {hint})", "<h>{hint}</h>"]
)
def test_a_hints_label_goes_with_it(tmp_path, data, line):
    without, with_hint = asked(
        "ai2d_en", data, saved(tmp_path, f'choice: "{line}\\n{{question}}\\n{{options}}"')
    )
    assert without.startswith("<image>Is")
    assert with_hint.startswith(f"<image>{line.format(hint='Look.')}\nIs")
