"""Benchmarks that are declared in a file: the user's own, and the shipped ones beyond the paper's."""

import json
import subprocess

import pytest

from lmeval_mvlm.pack.benchmarks import Benchmark, shipped_benchmarks
from lmeval_mvlm.pack.errors import InputError
from tests.backends.processes import SCRIPTS
from tests.backends.standin import completion, standin
from tests.data.tables import changed, choice_rows, data_file, listed_rows, load, png, write, yes_no_rows
from tests.report.making import answering, picture, reported
from tests.report.making import choice_rows as many_rows
from tests.support import ScriptedModel, evaluate, mvlm

THREE_LINES = "name: in_house\nkind: choice\nlanguages: [en, de]\n"


@pytest.fixture
def declare(tmp_path, monkeypatch):
    def name_file(text, name="mine.yml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        monkeypatch.setenv("MVLM_BENCHMARKS", str(tmp_path / name))

    return name_file


@pytest.fixture
def data(tmp_path):
    write(tmp_path / "data/in_house_en.tsv", many_rows(200))
    write(tmp_path / "data/in_house_de.tsv", many_rows(200, question=lambda row: f"Welches ist {row}?"))
    return tmp_path / "data"


def test_three_lines_give_a_benchmark_in_every_command(declare, data, tmp_path, monkeypatch):
    declare(THREE_LINES)
    assert json.loads(mvlm("tasks", "--json")[1])["in_house"]["tasks"] == ["in_house_en", "in_house_de"]
    code, out, _ = mvlm("check", "--data", data, "--json")
    assert (code, list(json.loads(out))) == (0, ["in_house_en", "in_house_de"])
    evaluate(answering(), "in_house", str(data), output=tmp_path / "base")
    with standin(lambda body: completion("A")) as server:
        arguments = ["--tasks", "in_house", "--data", data, "--base-url", server.url]
        code, table, _ = mvlm("run", "m", *arguments, "--out", tmp_path / "new")
    assert (code, "in_house acc" in table, "covers DE." in table, "ES" in table) == (0, True, True, False)
    share = sum(row["answer"] == "A" for row in many_rows(200)) / 200
    saved = write(tmp_path / "saved.tsv", changed(many_rows(200), image=None, prediction=["A"] * 200))
    scores = json.loads(mvlm("score", saved, "--task", "in_house_de", "--json")[1])
    assert scores["in_house_de"]["acc,multilingual"] == share

    monkeypatch.delenv("MVLM_BENCHMARKS")  # a run holds the declaration
    line = reported(tmp_path / "new")[0]["benchmarks"]["in_house"]
    assert {code: it["value"] for code, it in line["scores"].items()} == dict.fromkeys(
        ("en", "de", "multilingual"), share
    )
    assert mvlm("score", next(tmp_path.glob("new/m/samples_in_house_de_*")))[0] == 0
    itself = mvlm("compare", tmp_path / "new", tmp_path / "new", "--json")
    assert list(json.loads(itself[1])["english"]) == ["in_house_en"]
    assert mvlm("report", tmp_path / "base", tmp_path / "new", "--out", tmp_path / "page.html")[0] == 0


def test_plain_lm_eval_has_it_and_the_suite_does_not(declare, data):
    declare(THREE_LINES)
    with standin(lambda body: completion("A")) as server:
        model = ["--model", "mvlm-api", "--model_args", f"model=m,base_url={server.url}"]
        tasks = ["--tasks", "in_house", "--metadata", json.dumps({"data": str(data)}), "--limit", "2"]
        done = subprocess.run(
            [SCRIPTS / "lm_eval", *model, *tasks], capture_output=True, text=True, check=False
        )
    assert "in_house_multilingual" in done.stdout, done.stderr
    assert len(evaluate(answering(), "mvlm", limit=1)["configs"]) == 25


def test_a_wildcard_goes_beyond_the_paper_only_where_the_data_does(declare, data):
    declare(THREE_LINES)
    checks = json.loads(mvlm("check", "--data", data, "--tasks", "IN_*,*e_de", "--json")[1])
    assert list(checks) == ["in_house_en", "in_house_de", "mme_de", "pope_de"]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("kind: circular", {"circular_acc": 1, "acc": 1}),
        ("kind: Yes/No", {"acc": 1, "f1": 1, "yes_ratio": 0.5}),
        ("kind: yes_no\nmetrics: F1\nsplits: easy, hard", {"f1": 1}),
        (
            "kind: yes_no\nsubtasks: {seeing: [size, Shape], doing: [sums]}",
            {"score": 600, "seeing": 400, "doing": 200},
        ),
    ],
)
def test_each_kind_has_its_metrics(declare, tmp_path, more, expected):
    declare(f"Name: own\nlanguages: English, de\ntitle: A_b & <c>\n{more}\n")
    scores = evaluate(answering(), "own", output=tmp_path / "run")["results"]["own_multilingual"]
    found = {
        key.split(",")[0]: it
        for key, it in scores.items()
        if key.endswith(",multilingual") and "stderr" not in key
    }
    assert found == expected | {"unread": 0}
    assert (
        mvlm("report", tmp_path / "run", *(f"--out={tmp_path}/r.{it}" for it in ("html", "tex", "md")))[0]
        == 0
    )
    assert r"A\_b \& \textless{}c" in (tmp_path / "r.tex").read_text()
    assert "<c>" not in (tmp_path / "r.html").read_text()


def test_declared_columns_and_sources(declare, hub):
    columns = "columns: {question: prompt, options: [one, two], answer: gold}"
    declare(f'{THREE_LINES}{columns}\nsources: {{dataset: us/quiz, config: "{{language}}", answers: index1}}')
    row = {"prompt": "Was?", "one": "x", "two": "y", "gold": 1, "image": png()}
    hub.push("us/quiz", {("de", "test"): [row], ("en", "test"): [row | {"prompt": "What?"}]})
    assert [(it.question, it.options, it.gold) for it in load("in_house_de").items] == [
        ("Was?", ("x", "y"), "A")
    ]


def test_a_slip_in_a_declared_column_does_not_let_the_usual_one_stand_in(declare, tmp_path):
    write(tmp_path / "in_house_de.tsv", changed(choice_rows(), frage_de=["Eins?", "Zwei?"], corrected="BA"))
    declare(THREE_LINES + "columns: {answer: corected}")
    assert "has no column corected" in mvlm("check", "--data", tmp_path)[2]
    write(tmp_path / "in_house_de.tsv", changed(yes_no_rows(2), frage_de=["Eins?", "Zwei?"]))
    declare(THREE_LINES.replace("choice", "yes_no") + 'columns: {question: "frage_{language}"}', "other.yml")
    assert load("in_house_de", tmp_path).items[0].question == "Eins?"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: a\nkind: choice", "no `languages`"),
        (THREE_LINES.replace("choice", "choise"), "Did you mean 'choice'"),
        (THREE_LINES.replace("de]", "xx]"), "Unknown language 'xx'"),
        (THREE_LINES.replace("[en, de]", "en/de"), "Unknown language 'en/de'"),
        (THREE_LINES.replace("[en, de]", "[en, Plain German]"), "Unknown language 'Plain'"),
        pytest.param(THREE_LINES + "title: " + "[" * 600 + "]" * 600, "nested too deeply", id="deep"),
        (THREE_LINES.replace("in_house", "../x"), "only letters, digits"),
        (THREE_LINES.replace("in_house", "pope"), "pope is taken"),
        (THREE_LINES.replace("in_house", "pope_de"), "pope_de is taken"),
        (THREE_LINES + "metric: acc", "Did you mean 'metrics'"),
        (THREE_LINES + "parallel: maybe", "Unknown value of parallel"),
        (THREE_LINES + "version: 1.5", "whole number"),
        (THREE_LINES + "metrics: [f1]", "Unknown metric"),
        (THREE_LINES + "subtasks: {a: [b]}", "pairs of yes/no"),
        (THREE_LINES + "splits: [hard, very_hard]", "would count twice"),
        (THREE_LINES.replace("choice", "circular") + "splits: [a, b]", "`kind: circular`"),
        (THREE_LINES.replace("choice", "yes_no") + "subtasks: {a: [x], b: [x, y]}", "would count twice"),
        (THREE_LINES + "sources: {de: {split: test}}", "has no `dataset`"),
        (THREE_LINES + "columns: {qestion: q}", "Did you mean 'question'"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(declare, text, cause):
    declare(text)
    code, _, said = mvlm("tasks")
    assert (code, "mine.yml" in said, cause in said) == (2, True, True), said


@pytest.mark.parametrize(
    ("line", "paired"), [("parallel: true", True), ("", True), ("parallel: false", False)]
)
def test_only_languages_that_are_not_parallel_keep_apart_from_english(declare, tmp_path, line, paired):
    declare(THREE_LINES.replace("choice", "yes_no") + line)
    german = yes_no_rows(20, "Gibt es hier ein Ding {}?")
    german[0]["answer"] = "nein"
    write(tmp_path / "in_house_en.tsv", yes_no_rows(20))
    write(tmp_path / "in_house_de.tsv", german)

    data = load("in_house_de", tmp_path)
    declared = line == "parallel: true"
    assert data.items[0].gold == ("yes" if declared else "no")
    assert [item.key for item in data.items] == [str(row) if paired else None for row in range(20)]
    notes = data.source.get("notes", [])
    assert len(notes) == int(paired)
    assert any("English gold answer is used" in note for note in notes) == declared
    code, out, _ = mvlm("check", "--data", tmp_path, "--json")
    assert [it["kind"] for it in json.loads(out)["in_house_de"]["faults"]] == (
        ["gold_differs"] if paired else []
    )
    assert code == int(paired)


def test_a_subset_of_a_languages_own_questions_does_not_follow_equal_ids(declare, tmp_path):
    declare(THREE_LINES + "parallel: false")
    german = many_rows(40, question=lambda row: f"Welches ist {row}?", image=lambda row: picture(2000 + row))
    write(tmp_path / "in_house_de.tsv", german)

    def asked():
        samples = evaluate(answering(), "in_house_de", str(tmp_path), subset=0.25)["samples"]["in_house_de"]
        return {sample["doc"]["id"] for sample in samples}

    alone = asked()
    write(tmp_path / "in_house_en.tsv", many_rows(40))
    assert len(alone) == 10
    assert asked() == alone


def test_every_version_is_a_whole_number_even_where_a_run_stored_text():
    for benchmark in shipped_benchmarks().values():
        declaration = benchmark.to_json()
        assert type(declaration["version"]) is int
        assert Benchmark.from_json(declaration | {"version": str(benchmark.version)}).to_json() == declaration


def test_parrots_files_as_vlmevalkit_reads_them(hub, tmp_path):
    circle = changed(choice_rows(), index=[7, 1_000_007], image=[png(1), 7])
    tables = {"mmmb/mmmb_en.tsv": choice_rows(), "mmmb/mmmb_pt.tsv": choice_rows()[:1]}
    tables |= {"mmbench/mmbench_dev_en.tsv": circle, "mmbench/mmbench_dev_pt.tsv": circle}
    tables |= {f"mmmb/mmmb_{it}.tsv": choice_rows() for it in ("cn", "ar", "ru", "tr")}
    hub.publish(
        "AIDC-AI/Parrot-dataset", {it: write(tmp_path / it, tables[it]).read_bytes() for it in tables}
    )
    assert [len(load(f"mmmb_{code}").items) for code in ("pt", "en", "zh", "ar", "ru", "tr")] == [1] + [2] * 5
    first, turned = load("mtl_mmbench_pt").items
    assert (first.group, first.image, turned.original) == (turned.group, turned.image, False)


@pytest.mark.parametrize("choices", [list, str])
def test_pisa_as_lm_evals_own_task_reads_it(hub, choices):
    rows = changed(listed_rows([1, 2]), options=None, choices=[choices(["x", "it's", "z"])] * 2)
    codes = ("en", "de", "es", "fr", "it", "ch")
    hub.push(
        "PisaBench/pisa-bench",
        {("default", it): changed(rows, question=[f"{it} 1?", f"{it} 2?"]) for it in codes},
    )
    assert [(it.question, it.options[1], it.gold) for it in load("pisabench_fr").items] == [
        ("fr 1?", "it's", "B"), ("fr 2?", "it's", "C"),
    ]  # fmt: skip
    assert load("pisabench_zh").items[0].question == "ch 1?"
    model = answering(lambda doc: doc["language"] in ("en", "de"))
    results = evaluate(model, [f"pisabench_{it}" for it in codes[:5]], data=None)["results"]
    assert [results[f"pisabench_{it}"]["acc,multilingual"] for it in ("de", "it")] == [1, 0]


GERMAN, ENGLISH = yes_no_rows(2, "Ding {}?"), yes_no_rows(2)


@pytest.mark.parametrize(
    "parts",
    [
        {("de", "test"): GERMAN, ("en", "test"): ENGLISH},
        {("default", "German"): GERMAN, ("default", "English"): ENGLISH},
        {("default", "test"): changed(ENGLISH + GERMAN, lang=["en", "en", "de", "de"])},
        {("default", "test"): changed(ENGLISH, question_de=["Ding 0?", "Ding 1?"])},
    ],
    ids=["config", "split", "column", "suffix"],
)
def test_the_loader_copes_with_each_layout_online_and_offline(hub, parts, monkeypatch):
    hub.push("VillanovaAI/multi-pope", parts)
    items = load("pope_de").items
    assert [item.question for item in items] == ["Ding 0?", "Ding 1?"]
    with pytest.raises(InputError, match=r"French|question_de"):
        load("pope_fr")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load("pope_de").items == items


def test_the_version_is_printed():
    code, out, _ = mvlm("--version")
    assert (code, out.split()[0], out.count(".")) == (0, "mvlm", 2)


def test_a_benchmarks_file_that_is_forgotten_or_given_as_data_is_asked_for(data, tmp_path):
    (tmp_path / "mine.yml").write_text(THREE_LINES)
    for arguments in ((data, "--tasks", "in_house"), (tmp_path / "mine.yml",)):
        code, _, said = mvlm("check", "--data", *arguments)
        assert (code, "MVLM_BENCHMARKS" in said, "pope_de" in said) == (2, True, False)


@pytest.mark.parametrize("typed", ["en de", "[en de]", "English German", "en; de", "en, de-DE"])
def test_languages_are_read_with_spaces_between_them(declare, typed):
    declare(THREE_LINES.replace("[en, de]", typed))
    assert json.loads(mvlm("tasks", "--json")[1])["in_house"]["languages"] == ["en", "de"]


@pytest.mark.parametrize("text_only", [False, True])
def test_golds_stay_and_leave_the_gap_unless_the_benchmark_is_declared_parallel(declare, tmp_path, text_only):
    declare(THREE_LINES.replace("choice", "yes_no"))
    golds = {
        code: ["no" if row % 10 == at else "yes" for row in range(80)] for code, at in (("en", 0), ("de", 1))
    }
    write(tmp_path / "in_house_en.tsv", changed(yes_no_rows(80), answer=golds["en"]))
    write(tmp_path / "in_house_de.tsv", changed(yes_no_rows(80, "Ist es Ding {}?"), answer=golds["de"]))
    data = data_file(tmp_path, f"default: .\nin_house_de: {{text_only: {text_only}}}")
    perfect = ScriptedModel(lambda request: golds[request.doc["language"]][request.doc["position"]])
    evaluate(perfect, "in_house", str(data), output=tmp_path / "run")

    [run] = reported(tmp_path / "run")
    line = run["benchmarks"]["in_house"]
    assert line["scores"]["de"]["value"] == 1
    assert (line["gaps"]["de"]["value"], line["gaps"]["de"]["left_out"]) == (0, 16)
    notes = " ".join(run["notes"])
    assert "`parallel: true`" in notes
    assert "English gold answer is used" not in notes


def test_rotations_follow_the_own_gold_of_text_that_is_not_declared_parallel(declare, tmp_path):
    declare(THREE_LINES.replace("choice", "circular"))
    question = {"question": "Which one?", "image": png()}
    original = question | {"index": 1, "A": "cat", "B": "dog", "answer": "A"}
    rotation = question | {"index": 1_000_001, "A": "dog", "B": "cat", "answer": "B"}
    write(tmp_path / "in_house_en.tsv", [original, rotation])
    german = {"index": 1, "question": "Welches?", "A": "Katze", "B": "Hund", "answer": "B"}
    write(tmp_path / "in_house_de.tsv", [german])
    items = load("in_house_de", data_file(tmp_path, "default: .\nin_house_de: {text_only: true}")).items
    assert [(item.gold, item.faults) for item in items] == [
        ("B", ("gold_differs",)),
        ("A", ("gold_differs",)),
    ]
