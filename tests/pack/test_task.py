"""The tasks, through lm-eval's own evaluator."""

import base64
import json
import logging
import math
from importlib.metadata import version
from pathlib import Path

import pytest
from lm_eval import simple_evaluate
from lm_eval.utils import make_table

from lmeval_mvlm.data import drawings
from lmeval_mvlm.data.load import Loader, select
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.benchmarks import expand, groups, parse_task
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.images import Picture
from tests.support import BENCHMARKS, TASKS, ScriptedModel, evaluate

WORDS = {
    "en": ("Yes.", "No.", "The answer is {}."),
    "de": ("Ja.", "Nein.", "Die Antwort ist {}."),
    "es": ("Sí.", "No.", "La respuesta es {}."),
    "fr": ("Oui.", "Non.", "La réponse est {}."),
    "it": ("Sì.", "No.", "La risposta è {}."),
    "pt": ("Sim.", "Não.", "A resposta é {}."),
}
READERS = ("multilingual", "vlmevalkit")


def say(request, right=True):
    yes, no, choice = WORDS[request.task_name[-2:]]
    gold = request.doc["gold"]
    if gold in ("yes", "no"):
        return yes if (gold == "yes") == right else no
    return choice.format(gold if right else "AB"[gold == "A"])


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def write_pope(folder, images, task="pope_en"):
    rows = [
        {
            "index": 10 + row,
            "question": "Q?",
            "answer": "yes",
            "category": "random",
            "image": base64.b64encode(image).decode(),
        }
        for row, image in enumerate(images)
    ]
    (folder / f"{task}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return str(folder)


@pytest.fixture(scope="module")
def always_right():
    return evaluate(ScriptedModel(say), "mvlm")


def test_always_right_in_the_questions_language_is_perfect(always_right):
    perfect = {"score": 2800, "perception": 2000, "cognition": 800, "unread": 0, "yes_ratio": 0.5}
    for task, benchmark in TASKS.items():
        for metric in benchmark.metrics:
            assert always_right["results"][task][f"{metric},multilingual"] == perfect.get(metric, 1), task


def test_the_papers_reader_knows_only_the_english_yes(always_right):
    scores = [
        always_right["results"][f"pope_{code}"]["f1,vlmevalkit"] for code in ("en", "de", "es", "fr", "it")
    ]
    assert scores[0] == 1
    assert all(map(math.isnan, scores[1:]))


def test_only_the_multilingual_groups_have_means_and_nothing_has_an_error_bar(always_right):
    assert set(always_right["groups"]) == {f"{name}_multilingual" for name in BENCHMARKS}
    for name, benchmark in BENCHMARKS.items():
        for metric in benchmark.metrics:
            for reader in READERS:
                mean = always_right["groups"][f"{name}_multilingual"][f"{metric},{reader}"]
                assert math.isnan(mean) == (benchmark.kind.answers_are_words and reader == "vlmevalkit")
    bars = {
        value for row in always_right["results"].values() for key, value in row.items() if "_stderr" in key
    }
    assert bars == {"N/A"}


def test_every_row_of_a_samples_table_is_marked(always_right):
    assert all(row["alias"].endswith("(sample)") for row in always_right["results"].values())
    assert "pope_multilingual (sample)" in make_table(always_right, "groups")


def test_a_different_error_rate_in_each_language():
    # The first 0, 1, 2, 3 and 5 rows of each task are answered wrongly.
    wrong = {"en": 0, "de": 1, "es": 2, "fr": 3, "it": 5}
    model = ScriptedModel(lambda request: say(request, request.doc_id >= wrong[request.task_name[-2:]]))
    results = evaluate(model, "mvlm")["results"]
    expected = {
        # Ten rows.
        ("scienceqa", "acc"): [1, 0.9, 0.8, 0.7, 0.5],
        ("ai2d", "acc"): [1, 0.9, 0.8, 0.7, 0.5],
        # Three circles of four, each starting with its original.
        ("mmbench", "circular_acc"): [1, 2 / 3, 2 / 3, 2 / 3, 1 / 3],
        ("mmbench", "acc"): [1, 2 / 3, 2 / 3, 2 / 3, 1 / 3],
        # One pair a subtask: one wrong answer costs 150, and both cost 200.
        ("mme", "score"): [2800, 2650, 2600, 2450, 2250],
        ("mme", "perception"): [2000, 1850, 1800, 1650, 1450],
        ("mme", "cognition"): [800] * 5,
        # Nine yes and nine no. The splits take turns, and each starts with a yes and a no: (misses, false
        # alarms) are (1, 0), (2, 0), (3, 0) and (3, 2).
        ("pope", "f1"): [1, 16 / 17, 14 / 16, 12 / 15, 12 / 17],
        ("pope", "acc"): [1, 17 / 18, 16 / 18, 15 / 18, 13 / 18],
        ("pope", "yes_ratio"): [9 / 18, 8 / 18, 7 / 18, 6 / 18, 8 / 18],
    }
    for (benchmark, metric), values in expected.items():
        found = [
            results[f"{benchmark}_{code}"][f"{metric},multilingual"] for code in (*wrong, "multilingual")
        ]
        assert found == pytest.approx([*values, sum(values[1:]) / 4]), (benchmark, metric)


def test_the_mean_is_not_weighted_by_size(tmp_path):
    for code, rows in {"de": 1, "es": 3, "fr": 3, "it": 3}.items():
        write_pope(tmp_path, [drawings.shapes("star")] * rows, f"pope_{code}")
    model = ScriptedModel(lambda request: say(request, request.task_name == "pope_de"))
    results = evaluate(model, "pope_multilingual", data=str(tmp_path))["results"]
    assert results["pope_multilingual"]["acc,multilingual"] == 0.25
    assert results["pope_multilingual"]["alias"] == "pope_multilingual"


@pytest.mark.parametrize("limit", [1, 3])
def test_a_limit_gives_nan_for_what_it_cannot_support_and_says_why(limit, caplog):
    with caplog.at_level(logging.WARNING):
        results = evaluate(ScriptedModel(say), "mvlm", limit=limit)["results"]
    for name in [*TASKS, *(f"{benchmark}_multilingual" for benchmark in BENCHMARKS)]:
        missing = {key.split(",")[0] for key, it in results[name].items() if is_nan(it) and "multi" in key}
        expected = {"mmbench": {"circular_acc"}, "mme": {"score", "perception", "cognition"}}
        assert missing == expected.get(name.split("_")[0], set())
    assert caplog.text.count("mmbench_de: circular_acc is NaN because it needs a question with all its") == 1


def test_a_limit_takes_whole_circles_and_every_subtask_first(real_data):
    data = str(real_data / "items")
    assert (
        evaluate(ScriptedModel(say), "mme_en", data, limit=28)["results"]["mme_en"]["score,multilingual"]
        == 2800
    )
    results = evaluate(ScriptedModel(say), "mmbench_en", data, limit=5)["results"]
    assert results["mmbench_en"]["circular_acc,multilingual"] == 1


def test_every_group_holds_the_tasks_that_it_should():
    manager = task_manager({"data": "sample"})
    for group in groups():
        if all(parse_task(task)[1].sample for task in expand([group])):
            assert set(manager.load(group)["tasks"]) == set(expand([group]))
    assert select("pope_multilingual, POPE_d*", Loader(None)) == ["pope_de", "pope_es", "pope_fr", "pope_it"]
    assert [len(expand([group])) for group in ("mvlm", "mvlm_multilingual", "mvlm_de", "mme")] == [
        25,
        20,
        5,
        5,
    ]


def test_requests_are_greedy_zero_shot_and_have_one_image():
    model = ScriptedModel(say)
    evaluate(model, "pope_de", limit=1, num_fewshot=1)
    [(context, decoding, images)] = model.asked
    assert context == "<image>Ist ein Kreis auf dem Bild zu sehen? Bitte antworte mit Ja oder Nein."
    assert decoding == {
        "until": [],
        "do_sample": False,
        "temperature": 0,
        "max_gen_toks": 1024,
        "repetition_penalty": 1,
    }
    assert [(image.mode, image.size) for image in images["visual"]] == [("RGB", (384, 384))]


def test_logs_hold_no_pixels_and_none_are_decoded_for_them(monkeypatch, tmp_path):
    def say_and_blind(request):
        monkeypatch.setattr(Picture, "decode", None)
        return say(request)

    data = write_pope(tmp_path, [drawings.writing("LOG")])
    results = evaluate(ScriptedModel(say_and_blind), "pope_en", data)
    sample = results["samples"]["pope_en"][0]
    assert sample["arguments"][0][2] == {"visual": [sample["doc"]["image"]]}


def test_results_record_the_data_and_prompt_and_no_model_argument(tmp_path):
    def metadata(*images):
        manager = task_manager(
            {"data": write_pope(tmp_path, images), "prompt": "english", "api_key": "k", "version": 9}
        )
        results = simple_evaluate(
            ScriptedModel(say), tasks=["pope_en"], task_manager=manager, torch_random_seed=None
        )
        assert results["versions"]["pope_en"] == 3
        return results["configs"]["pope_en"]["metadata"]

    first, second = metadata(drawings.shapes("star")), metadata(drawings.shapes("cross"))
    source = first.pop("source")
    assert first.pop("benchmark")["splits"] == ["random", "popular", "adversarial"]
    assert first == {
        "version": 3,
        "data": str(tmp_path),
        "prompt": "english",
        "golds": "english",
        "method": "generate",
        "lmeval_mvlm_version": version("lmeval-mvlm"),
        "sample": False,
    }
    assert (source["rows"], Path(source["location"]).name) == (1, "pope_en.jsonl")
    assert source["fingerprint"] != second["source"]["fingerprint"]


def test_the_request_cache_never_brings_back_another_prompt(monkeypatch, tmp_path):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path))
    model = ScriptedModel(say)
    for prompt in ("native", "english"):
        evaluate(model, "pope_fr", prompt=prompt, limit=1, cache_requests=True)
    assert [context[-7:] for context, *_ in model.asked] == ["ar non.", " or no."]


def test_a_broken_image_is_named_before_any_request(tmp_path):
    good = drawings.shapes("star")
    model = ScriptedModel(say)
    with pytest.raises(InputError, match=r"pope_en\.jsonl, row 11: its image cannot be used: .*[Tt]runcated"):
        evaluate(model, "pope_en", write_pope(tmp_path, [good, good[:-200]]))
    assert not model.asked


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"promt": "english"}, "Unknown setting 'promt'. Did you mean 'prompt'"),
        ({"Data": "sample"}, "Did you mean 'data'"),
        ({"dataset": "sample"}, "Did you mean 'data'"),
        ({"MVLM_DATA": "sample"}, "Did you mean 'data'"),
        ({"data": "sample", "prompt": "englsh"}, "Did you mean 'english'"),
        ({"data": "sampel"}, "does not exist. Give `sample`, a folder"),
        ({"data": ""}, "must be some text"),
    ],
)
def test_a_misspelt_setting_is_refused(metadata, message):
    with pytest.raises(InputError, match=message):
        task_manager(metadata).load("pope_de")


def test_settings_come_from_the_environment_unless_given(monkeypatch):
    monkeypatch.setenv("MVLM_DATA", "sample")
    monkeypatch.setenv("MVLM_PROMPT", "english")
    model_arguments = {"dtype": "auto", "data_parallel_size": 2, "revision": "main", "pretrained": "m"}
    for given, prompt in ((model_arguments, "english"), ({"prompt": "native"}, "native")):
        assert task_manager(given).load("pope_de")["tasks"]["pope_de"].config.metadata["prompt"] == prompt
    monkeypatch.setenv("MVLM_PROMT", "english")
    with pytest.raises(InputError, match="Did you mean 'MVLM_PROMPT'"):
        task_manager({}).load("pope_de")


def test_a_new_language_is_one_file(monkeypatch, tmp_path):
    monkeypatch.setenv("MVLM_LANGUAGES", str(Path(__file__).parents[2] / "docs" / "pt.yml"))
    for code in ("pt", "de", "es", "fr", "it"):
        write_pope(tmp_path, [drawings.shapes("star")], f"pope_{code}")
    model = ScriptedModel(lambda request: say(request, request.task_name in ("pope_pt", "pope_de")))
    results = evaluate(model, ["pope_pt", "pope_multilingual"], str(tmp_path))["results"]
    assert model.asked[0][0] == "<image>Q? Por favor, responda sim ou não."
    assert (results["pope_pt"]["f1,multilingual"], results["pope_multilingual"]["f1,multilingual"]) == (
        1,
        0.25,
    )
