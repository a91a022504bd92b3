"""Whose translation is read: another group's, or the paper's under a name that nobody guessed."""

import pytest
from huggingface_hub import constants

from lmeval_mvlm.pack.benchmarks import expand
from tests.data.tables import changed, data_file, listed_rows, load, png, refusal, write, yes_no_rows
from tests.support import ScriptedModel, evaluate, mvlm

ENGLISH = yes_no_rows(6, category="random")
GERMAN = yes_no_rows(6, "Gibt es ein Ding {}?", category="random")
OTHER_PICTURES = changed(GERMAN, image=[png(40 * n + 40) for n in range(6)])
CIRCLE = [
    {"index": 7, "question": "哪个?", "A": "狗", "B": "猫", "answer": "A", "image": png()},
    {"index": 1000007, "question": "哪个?", "A": "猫", "B": "狗", "answer": "B", "image": png()},
]
PORTUGUESE = changed(yes_no_rows(2, "Há uma coisa {}?"), answer=["Sim", "Não"])


@pytest.mark.parametrize(
    ("task", "dataset", "part", "rows", "translator"),
    [
        ("mmbench_zh", "lmms-lab-encoder/MMBench", ("cn", "dev"), CIRCLE, "MMBench's authors"),
        ("mmbench_ru", "deepvk/MMBench-ru", ("default", "dev"), CIRCLE, "deepvk"),
        ("mmbench_ko", "NCSOFT/K-MMBench", ("default", "dev"), CIRCLE, "NCSOFT"),
        ("ai2d_pt", "amalia-llm/AI2D-PT", ("default", "test"), listed_rows(["1", "2"]), "AMALIA"),
        (
            "mme_pt",
            "amalia-llm/MME-PT",
            ("default", "test"),
            changed(PORTUGUESE, category=["color"] * 2),
            "AMALIA",
        ),
        (
            "pope_pt",
            "amalia-llm/POPE-PT",
            ("default", "test"),
            changed(PORTUGUESE, category=["random"] * 2),
            "AMALIA",
        ),
    ],
)
def test_a_report_says_whose_a_translation_is(hub, tmp_path, task, dataset, part, rows, translator):
    hub.push(dataset, {part: rows, (part[0], "other"): rows[:1]})
    evaluate(ScriptedModel(lambda request: request.doc["gold"]), task, data=None, output=tmp_path / "run")
    report = " ".join(mvlm("report", tmp_path / "run")[1].split())
    assert f"{task}: the translation is {dataset}, by {translator}" in report
    assert task not in expand(["mvlm"])


def test_a_file_of_your_own_is_credited_to_nobody(tmp_path):
    write(tmp_path / "mmbench_zh.tsv", CIRCLE)
    assert not load("mmbench_zh", tmp_path).source.get("notes")


@pytest.fixture
def publish(hub):
    hub.push("lmms-lab-encoder/POPE", {("default", "test"): ENGLISH})
    return lambda name, rows=GERMAN: hub.push(name, {("de", "test"): rows})


@pytest.mark.parametrize("name", ["VillanovaAI/Multi_POPE", "VillanovaAI/multiPOPE-v2"])
def test_the_publishers_one_translation_is_used_and_recorded(hub, publish, tmp_path, monkeypatch, name):
    publish(name)
    publish("VillanovaAI/pope-train", OTHER_PICTURES)
    publish("VillanovaAI/multi-objects")
    publish("others/multi-pope")
    results = evaluate(ScriptedModel(lambda request: "Ja"), "pope_de", data=None, output=tmp_path / "run")
    config = results["configs"]["pope_de"]
    source = config["metadata"]["source"]
    assert (source["location"], source["in_place_of"]) == (name, "VillanovaAI/multi-pope")
    assert "dataset_path" not in config
    assert f"the data is {name}" in mvlm("report", tmp_path / "run")[1]
    assert not any("multi-objects" in path for path in hub.requests)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load("pope_de").source["location"] == name


def test_two_that_pair_are_both_named_and_neither_is_used(publish):
    publish("VillanovaAI/pope-a")
    publish("VillanovaAI/pope-b")
    message = refusal("pope_de")
    assert "pope-a matches the English rows" in message
    assert "pope-b matches the English rows" in message


def test_one_that_does_not_pair_is_not_used(publish):
    publish("VillanovaAI/pope-train", OTHER_PICTURES)
    assert "pope-train cannot be used: its rows do not match" in refusal("pope_de")


def test_a_gated_one_might_be_the_right_one(hub, publish):
    publish("VillanovaAI/pope-a")
    publish("VillanovaAI/pope-b")
    hub.gated.add("VillanovaAI/pope-b")
    assert "pope-b is gated. Ask for access" in refusal("pope_de")


def test_no_other_stands_in_for_a_dataset_that_is_gated_or_that_the_user_named(hub, publish, tmp_path):
    publish("VillanovaAI/Multi_POPE")
    assert "does not exist" in refusal("pope_de", data_file(tmp_path, "pope_de: {dataset: VillanovaAI/pope}"))
    publish("VillanovaAI/multi-pope")
    hub.gated.add("VillanovaAI/multi-pope")
    assert "multi-pope is gated" in refusal("pope_de")
