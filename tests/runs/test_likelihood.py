"""`--method likelihood`, from the request to the stored run."""

import json
import math
import shutil

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lmeval_mvlm import InputError, load_run
from lmeval_mvlm import evaluate as evaluate_model
from lmeval_mvlm.backends.lm import HuggingFaceLM, ModelLM
from lmeval_mvlm.backends.model import Model
from lmeval_mvlm.backends.request import Likelihood, Reply
from lmeval_mvlm.pack.likelihood import Offer
from tests.backends.hf.tiny import save_tiny
from tests.backends.toy_vllm import toy_vllm
from tests.data.tables import listed_rows, write
from tests.support import evaluate, mvlm

LIKELIHOOD = ["--data=sample", "--method=likelihood", "--limit=4"]


class ScriptedEngine:
    """`logprob(text)` scores an answer, and a leading space makes no other tokens."""

    def __init__(self, logprob=lambda text: -9.0):
        self.logprob, self.asked = logprob, []

    def identity(self):
        return {}

    report = identity

    def answer(self, jobs):
        for request in (request for job in jobs for request in job):
            self.asked.append(request)
            texts = map(str.strip, request.answers)
            scored = tuple(Likelihood(self.logprob(text), False, tuple(text)) for text in texts)
            yield request, Reply("", capped=False, likelihoods=scored)

    def run(self, task, **options):
        return evaluate(ModelLM(Model(lambda: self)), task, method="likelihood", **options)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny("idefics3", tmp_path_factory.mktemp("models") / "tiny")


def test_a_letter_follows_the_languages_opening_under_the_short_frame():
    engine = ScriptedEngine()
    engine.run("scienceqa_fr", limit=1)
    [request] = engine.asked
    assert request.text.endswith("\nRépondez directement par la lettre de l'une des options proposées.")
    assert request.opening == "Réponse :"
    assert request.answers == (" A", " B", " C")
    assert len(request.images) == 1


def test_yes_and_no_count_in_both_languages_and_each_token_sequence_once():
    probabilities = {"Ja": 0.1, "ja": 0.05, "Yes": 0.15, "Nein": 0.2}
    engine = ScriptedEngine(lambda text: math.log(probabilities.get(text, 1e-30)))
    scores = engine.run("pope_de", limit=1)["results"]["pope_de"]
    assert scores["yes_ratio,multilingual"] == scores["yes_ratio,vlmevalkit"] == 1
    assert scores["gold_probability,multilingual"] == pytest.approx(0.6)
    assert scores["allowed_probability,multilingual"] == pytest.approx(0.5)


@given(st.dictionaries(st.text("ab", min_size=1, max_size=3), st.just(None), min_size=1))
def test_spellings_earn_the_probability_that_a_reply_begins_with_any(spellings):
    scored = [(len(text) * math.log(0.5), tuple(text)) for text in spellings]
    replies = [first + second + third for first in "ab" for second in "ab" for third in "ab"]
    expected = sum(reply.startswith(tuple(spellings)) for reply in replies) / len(replies)
    assert math.exp(Offer("", {"yes": list(spellings)}).logprobs(scored)["yes"]) == pytest.approx(expected)


def test_cloze_shows_no_options_and_scores_their_texts(tmp_path):
    write(tmp_path / "ai2d_de.jsonl", listed_rows(["B"], options=("Kuh", "Nashornkäfer")))
    engine = ScriptedEngine({"Kuh": -3.0, "Nashornkäfer": -6.0}.get)
    scores = engine.run("ai2d_de", data=str(tmp_path), prompt="cloze", golds="given")["results"]["ai2d_de"]
    [request] = engine.asked
    assert (request.text, request.opening) == ("Frage 0?", "Antwort:")
    assert request.answers == (" Kuh", " Nashornkäfer")
    assert scores["acc,multilingual"] == 0
    assert scores["acc_norm,multilingual"] == 1


def test_letters_have_no_acc_norm_beside_a_cloze_run(tmp_path):
    for prompt in ("short", "cloze"):
        ScriptedEngine().run("ai2d_en", prompt=prompt, output=tmp_path / prompt)
    results = load_run(tmp_path / "short", tmp_path / "cloze", metric="acc_norm")
    assert results.scores.value.isna().tolist() == [True, False]
    assert "AI2D: single items are still marked right or wrong by acc." in results.notes


def test_probabilities_that_are_not_numbers_give_no_score():
    with pytest.raises(InputError, match="not numbers"):
        ScriptedEngine(lambda text: math.nan).run("pope_en", limit=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--prompt=cloze"], "It needs --method likelihood"),
        (["--method=likelyhood"], "likelihood"),
        (["--method=likelihood", "--tasks=mtvqa_de"], "short answers"),
    ],
)
def test_what_cannot_be_asked_is_refused_before_anything_is_written(tmp_path, options, cause):
    code, _, errors = mvlm("run", "m", "--data=sample", f"--out={tmp_path / 'run'}", *options)
    assert code == 2
    assert cause in errors
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("prompt", ["short", "cloze"])
def test_lm_eval_stores_what_mvlm_run_does(tiny, tmp_path, monkeypatch, prompt):
    tasks = ["pope_multilingual", "mmbench_de"]
    monkeypatch.setenv("MVLM_METHOD", "likelihood")
    evaluate_model(tiny, tasks=tasks, data="sample", prompt=prompt, limit=2, out=tmp_path / "ours")
    evaluate(HuggingFaceLM(tiny), tasks, prompt=prompt, limit=2, output=tmp_path / "theirs")
    files = [next(tmp_path.glob(f"{side}/*/results_*.json")) for side in ("ours", "theirs")]
    ours, theirs = (json.loads(file.read_bytes()) for file in files)
    assert 0 < ours["results"]["pope_multilingual"]["gold_probability,multilingual"] < 1
    assert ours["results"]["mmbench_de"]["unread,multilingual"] == 0
    for part in ("results", "higher_is_better"):
        assert json.dumps(ours[part], sort_keys=True) == json.dumps(theirs[part], sort_keys=True)
    for task in ours["configs"]:
        logs = [next(file.parent.glob(f"samples_{task}_*")).read_text().splitlines() for file in files]
        assert list(map(json.loads, logs[0])) == list(map(json.loads, logs[1]))


def test_runs_of_each_setting_stand_side_by_side_and_reuse_the_store(tiny, tmp_path):
    def run(*options):
        code, printed, errors = mvlm("run", tiny, "--tasks=ai2d_en", f"--out={tmp_path}", *options)
        assert code == 0, errors
        return printed + errors

    run("--data=sample", "--limit=4", "--max-new-tokens=1")
    said = run(*LIKELIHOOD)
    assert "AI2D in English: " in said
    assert "in place of" not in said + run(*LIKELIHOOD, "--prompt=cloze")
    assert "4 reused" in run(*LIKELIHOOD)
    assert "Without the picture" in run(*LIKELIHOOD, "--blind")
    summary = load_run(tmp_path).summary
    assert len({scored.group for scored in summary.runs}) == 4
    assert [scored.run.by_likelihood for scored in summary.shown] == [False]
    assert mvlm("items", tmp_path, "--out", tmp_path / "items.csv")[0] == 0


@pytest.mark.parametrize("weights", [0, 1])
def test_a_server_that_has_changed_its_model_is_not_set_beside_its_earlier_run(tmp_path, weights):
    with toy_vllm() as server:
        command = ["run", "m", f"--base-url={server.url}", "--tasks=ai2d_en", f"--out={tmp_path}"]
        assert mvlm(*command, "--data=sample", "--max-new-tokens=2")[0] == 0
        server.toy.weights = weights
        assert mvlm(*command, *LIKELIHOOD)[0] == 0
    [found] = load_run(tmp_path).summary.knowledge
    assert (found.generated is None) == bool(weights)


def test_a_sweep_of_subsets_is_ranked_and_skipped_the_next_time(tiny, tmp_path):
    steps = [shutil.copytree(tiny, tmp_path / f"checkpoint-{step}") for step in (1, 2)]
    command = ["run", *steps, *LIKELIHOOD, "--tasks=ai2d_en", "--subset=0.5", f"--out={tmp_path / 'run'}"]
    assert mvlm(*command)[0] == 0
    assert mvlm(*command)[2].count("Skipped") == 2
    [sweep] = load_run(tmp_path / "run", metric="gold_probability").summary.sweeps
    assert list(sweep.checkpoints) == [1, 2]


def test_lm_evals_own_multiple_choice_task_sends_each_image_once_for_all_its_choices():
    images = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue")]
    rows = datasets.Dataset.from_dict({"image": images, "label": [0, 1]})
    task = {
        "task": "colours",
        "custom_dataset": lambda **_: {"test": rows},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_image": ["image"],
        "doc_to_text": "<image>Which colour?",
        "doc_to_choice": ["red", "blue"],
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    }
    engine = ScriptedEngine({"red": -1.0, "blue": -2.0}.get)
    results = evaluate(ModelLM(Model(lambda: engine)), [task])
    assert results["results"]["colours"]["acc,none"] == 0.5
    assert [request.answers for request in engine.asked] == [(" red", " blue")] * 2
    assert len({request.images[0].digest for request in engine.asked}) == 2
