"""The benchmarks beyond the paper's, from the stand-in hub."""

import gzip
import json
import re
from collections import defaultdict
from unittest.mock import patch

import pytest

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.data.task import Task
from lmeval_mvlm.pack.benchmarks import benchmarks, expand
from lmeval_mvlm.pack.benchmarks.layouts import DatasetLayout
from lmeval_mvlm.pack.readers import explain
from lmeval_mvlm.pack.settings import Settings
from lmeval_mvlm.runs.folder import results_files
from tests.backends.standin import completion, standin
from tests.data import published
from tests.data.tables import data_file, digest, load, load_rows, png, refusal
from tests.support import ScriptedModel, evaluate, mvlm

OPTIONS = ["uno", "dos\ny medio", "tres", "cuatro"]
ANSWERS = {
    "mtvqa": ["12,5 kg", "[a]", "Bahnhof"],
    "maxm": ["un chat", "rouge", "3"],
    "xgqa": ["woman", "yes", "left"],
    "marvl": ["true", "false", "false"],
    "cvqa": "BDA",
    "xmmmu": ["B", "1/64", "D"],
    "m3exam": "BDA",
}


def questions_of(name, code):
    """Three, whose text ends in their number."""
    parallel = name in ("xgqa", "xmmmu")
    first_image = 0 if parallel else 10 * benchmarks()[name].languages.index(code)
    questions = []
    for number, answer in enumerate(ANSWERS[name]):
        text = f"{'What' if code == 'en' else 'Wat'} is q{number}?"
        question = {"id": f"{'all' if parallel else code}_q{number}", "question": text, "answer": answer}
        question |= {"image": first_image + number // 2, "options": OPTIONS if answer in "ABCD" else []}
        if name == "m3exam":
            labels = {"en": "1234", "th": "๑๒๓๔"}.get(code, "ABCD")
            options = [f"({label}) {option}" for label, option in zip(labels, OPTIONS, strict=True)]
            question["count"] = 2
            question["doc"] = {
                "question_text": text,
                "background_description": ["Look.", "(image)[image-7.png]"],
                "answer_text": labels["ABCD".index(answer)],
                "options": [*options[:3], f"{labels[3]}.(image)[image-3.jpg]"],
                "language": published.M3EXAM_SPLITS[code],
                "subject_category": "math",
            }
        questions.append(question)
    return questions


def publish(hub, name, codes=None):
    codes = codes or benchmarks()[name].languages
    published.PUBLISH[name](hub, {code: questions_of(name, code) for code in codes})


def right_answer(name, prompt):
    return ANSWERS[name][int(re.search(r"q(\d)\?", prompt)[1])]


def prompts(name, **settings):
    task = Task(name, Loader(None), Settings(**settings))
    return [task.prompt(item) for item in task.items]


def stored_results(folder):
    (file,) = results_files(folder)
    return json.loads(file.read_text(encoding="utf-8"))["results"]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_perfect_model_gets_full_marks_in_every_language(hub, tmp_path, name):
    publish(hub, name)
    headline, scored = (
        f"{benchmarks()[name].metrics[0]},multilingual",
        [*expand([name]), f"{name}_multilingual"],
    )
    model = ScriptedModel(lambda request: right_answer(name, request.args[0]))
    of_lm_eval = evaluate(model, name, data=None)["results"]
    with standin(lambda body: completion(right_answer(name, str(body["messages"])))) as server:
        code, _, errors = mvlm(
            "run", "model", "--base-url", server.url, "--tasks", name, "--out", tmp_path / "run"
        )
    assert code == 0, errors
    for results in (of_lm_eval, stored_results(tmp_path / "run")):
        assert {task: results[task][headline] for task in scored} == dict.fromkeys(scored, 1)


def test_mtvqa_pools_its_questions(hub, tmp_path):
    questions = {code: questions_of("mtvqa", code)[:1] for code in benchmarks()["mtvqa"].languages}
    published.mtvqa(hub, questions | {"ko": questions_of("mtvqa", "ko")})
    of_lm_eval = evaluate(ScriptedModel(lambda request: "Bahnhof"), "mtvqa", data=None)["results"]
    with standin(lambda body: completion("Bahnhof")) as server:
        mvlm("run", "model", "--base-url", server.url, "--tasks", "mtvqa", "--out", tmp_path / "run")
    for results in (of_lm_eval, stored_results(tmp_path / "run")):
        assert results["mtvqa_multilingual"]["match,multilingual"] == pytest.approx(1 / 11)


LETTERED = "A. uno\nB. dos\ny medio\nC. tres\nD. cuatro"


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (
            "mtvqa_ko",
            "<image>Wat is q0?\nAnswer the question using a word or phrase in the language of the question.",
        ),
        ("xgqa_de", "<image>Wat is q0? Answer the question using a single word or phrase in English."),
        (
            "maxm_he",
            (
                "<image>Given the image and the question, provide a concise answer. Wat is q0?\n"
                "Answer the question using a single word or phrase in Hebrew."
            ),
        ),
        (
            "marvl_sw",
            (
                "<image>Hypothesis: Wat is q0?\nIs it true that the hypothesis match the content of the "
                "image? Answer with one word from ['true', 'false']."
            ),
        ),
        (
            "cvqa_es-mx",
            (
                f"<image>Question: Wat is q0? \n\n Options: {LETTERED} \n\n "
                "Answer with the option's letter from the given choices directly."
            ),
        ),
        (
            "xmmmu_id",
            (
                "<image> Wat is q0? <image>\nA. uno\nB. dos y medio\nC. tres\nD. cuatro\n"
                "Answer with the option letter from the given choices directly."
            ),
        ),
    ],
)
def test_the_prompt_is_the_published_one(hub, task, expected):
    name, code = task.split("_")
    publish(hub, name, [code])
    for setting in ("native", "english", "short"):
        assert prompts(task, prompt=setting)[0].text == expected


def test_each_image_is_sent_where_its_text_places_it(hub):
    publish(hub, "xmmmu", ["en"])
    publish(hub, "m3exam", ["en"])
    assert prompts("xmmmu_en")[0].images == (digest(60_001), digest(0))
    text, images = prompts("m3exam_en")[0]
    assert text.endswith(
        "\nLook.\n<image>\nWhat is q0?\n(A) uno\n(B) dos\ny medio\n(C) tres\n(D) <image>\nAnswer:"
    )
    assert images == (digest(0), digest(1))


def test_m3exams_real_rows_are_asked_as_lmms_eval_asked_them(hub, real_data):
    with gzip.open(real_data / "field/m3exam/rows.jsonl.gz", "rt", encoding="utf-8") as file:
        logged = [json.loads(line) for line in file][::10]
    codes = {split: code for code, split in published.M3EXAM_SPLITS.items()}
    questions = defaultdict(list)
    for row in logged:
        count = json.dumps(row["doc"]).count("(image)[")
        questions[codes[row["doc"]["language"]]].append(row | {"count": count, "image": 0})
    published.m3exam(hub, questions)
    compared = 0
    for code, own in questions.items():
        for row, (text, images) in zip(own, prompts(f"m3exam_{code}"), strict=True):
            assert len(images) == row["count"]
            # Elsewhere lmms-eval leaves out the options, or the places of a question's further images.
            if (
                "(image)[" not in str(row["doc"]["options"])
                and row["doc"]["question_text"].count("(image)[") < 2
            ):
                assert text == re.sub(r"\(image\)\[.*?\]", "<image>", row["prompt"])
                compared += 1
    assert compared > 0.8 * len(logged)


def test_an_option_that_keeps_its_label_is_read_by_its_text():
    assert explain("23元", options=["A．22元", "B．23元"], language="zh").answer == "B"
    assert (
        explain("Azul.", options=["Um.", "Dois.", "Três.", "Seis.", "(E) Azul."], language="pt").answer == "E"
    )


def test_a_cvqa_subset_pairs_with_the_english_twins_of_its_rows(hub):
    publish(hub, "cvqa", ["es-mx", "es-es", "ja"])
    loader = Loader(None)
    english, mexican = (Task(name, loader, Settings()).items for name in ("cvqa_en", "cvqa_es-mx"))
    twins = {item.key: item for item in english}
    assert len(twins) == 9
    assert [twins[item.key].question for item in mexican] == [
        f"In English, what is es-mx_q{n}?" for n in range(3)
    ]


def test_a_file_that_holds_every_language_is_read_once(hub):
    publish(hub, "cvqa", ["es-mx", "ja"])
    loader = Loader(None)
    with patch.object(
        DatasetLayout, "plain_rows", autospec=True, side_effect=DatasetLayout.plain_rows
    ) as plain_rows:
        sizes = [len(Task(f"cvqa_{code}", loader, Settings()).items) for code in ("es-mx", "ja", "en")]
    assert sizes == [3, 3, 6]
    assert plain_rows.call_count == 6


def test_a_dataset_of_all_languages_is_not_taken_for_the_english_one(hub, tmp_path):
    publish(hub, "m3exam", ["en", "af"])
    data = data_file(tmp_path, "m3exam: {dataset: neulab/PangeaBench-m3exam}")
    assert load("m3exam_af", data).source["split"] == "afrikaans"


def test_a_task_without_a_dataset_is_advised_only_what_would_work(tmp_path):
    assert "or ask for cvqa_ur-in or cvqa_ur-pk." in refusal("cvqa_ur")
    for task in ("mtvqa_es", "marvl_de", "xgqa_fr"):
        assert "translate" not in refusal(task)
    assert "it has no English" in mvlm("translate", "--to", "de", "--tasks", "marvl", "--out", tmp_path)[2]


def test_cvqa_without_its_answers_is_refused(hub):
    published.cvqa(hub, {"ja": [question | {"label": -1} for question in questions_of("cvqa", "ja")]})
    for task in ("cvqa_ja", "cvqa_en"):
        assert "`Label` is -1: this copy withholds the answers" in refusal(task)


def test_a_row_that_is_not_in_the_usual_layout_is_named(hub):
    rows = [{"image": png(), "id": "1", "qa_pairs": "['What?']", "lang": "DE"}]
    hub.push("ByteDance/MTVQA", {("default", "test"): rows})
    assert "row 1: it is not in the usual layout" in refusal("mtvqa_de")


def test_a_copy_in_the_hubs_layout_loads_and_so_does_a_plain_table(hub, tmp_path):
    pairs = [{"question": "Wo?", "answer": "Hier"}]
    rows = [{"image": png(), "id": "7", "qa_pairs": repr(pairs), "lang": lang} for lang in ("DE", "FR")]
    (of_copy,) = load_rows(tmp_path / "copy", "mtvqa_de", rows, ".tsv")
    (plain,) = load_rows(tmp_path / "plain", "mtvqa_de", [pairs[0] | {"id": "7_0", "image": png()}])
    assert of_copy == plain
    assert load("mtvqa_de", data_file(tmp_path, "mtvqa: {file: copy/mtvqa_de.tsv}")).items == [plain]
