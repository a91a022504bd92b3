"""`mvlm score`"""

import json
import math
import random
import shutil
import subprocess
import sys

import pytest

from lmeval_mvlm.runs.opening import load_one, load_runs
from tests.data.tables import choice_rows, write
from tests.support import BENCHMARKS, ScriptedModel, evaluate, mvlm

SAVED = [
    ("vila-8b/MME.xlsx", "mme_en", 4, {"perception": 1558.5247, "cognition": 282.5, "unread": 8 / 2374}),
    ("vila-8b/POPE.xlsx", "pope_en", 6, {"f1": 0.833395, "acc": 0.850333}),
    ("vila-8b/ScienceQA_TEST.xlsx", "scienceqa_en", 9, {"acc": 1438 / 2017, "unread": 83 / 2017}),
    ("qwen2.5-vl-7b/ScienceQA_TEST.xlsx", "scienceqa_en", 9, {"acc": 1473 / 2017, "unread": 381 / 2017}),
    ("llava-cot/ScienceQA_TEST.xlsx", "scienceqa_en", 9, {"acc": 1133 / 2017, "unread": 813 / 2017}),
    ("llava-1.5-13b/MMBench_DEV_EN.xlsx", "mmbench_en", 9, {"circular_acc": 796 / 1176, "acc": 887 / 1176}),
]
TABLE = """\
index\tquestion\tA\tB\tanswer\tprediction
1\tWas?\tHund\tKatze\tB\tAntwort: B, denn sie miaut gerade laut.
2\tWas?\tHund\tKatze\tA\t
"""


def scores(*arguments):
    code, out, err = mvlm("score", *arguments, "--json")
    assert code == 0, err
    return json.loads(out)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    pick = random.Random(0).choice
    model = ScriptedModel(lambda _: pick(["Ja.", "yes", "Nein", "A", "Die Antwort ist B.", "Hm."]))
    return folder, evaluate(model, "mvlm_de", output=folder)["results"]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "saved.tsv").write_text(TABLE)
    return tmp_path / "saved.tsv"


def log_of(folder, task):
    return next(folder.glob(f"*/samples_{task}_*"))


@pytest.mark.parametrize(("file", "task", "digits", "expected"), SAVED, ids=[row[0] for row in SAVED])
def test_vlmevalkits_scores_are_reproduced(real_data, file, task, digits, expected):
    found = scores(real_data / "saved" / file, "--task", task)[task]
    for metric, value in expected.items():
        assert round(found[f"{metric},vlmevalkit"], digits) == round(value, digits)


@pytest.mark.parametrize("benchmark", BENCHMARKS)
def test_a_sample_log_gives_the_live_runs_scores(live, benchmark):
    folder, results = live
    task = f"{benchmark}_de"
    expected = {key: value for key, value in results[task].items() if "," in key and "_stderr" not in key}
    assert scores(log_of(folder, task)) == {
        task: {a: None if math.isnan(b) else b for a, b in expected.items()}
    }


def test_a_log_scored_again_can_be_compared_with_its_run(tmp_path, real_data):
    evaluate(ScriptedModel(lambda _: "A"), "scienceqa_en", str(real_data / "items"), output=tmp_path / "live")
    scores(log_of(tmp_path / "live", "scienceqa_en"), "--out", tmp_path / "again")
    assert mvlm("compare", tmp_path / "live", tmp_path / "again")[0] == 0


def test_a_log_on_its_own_is_still_marked_as_the_samples(live, tmp_path):
    alone = tmp_path / "log.jsonl"
    alone.write_bytes(log_of(live[0], "pope_de").read_bytes())
    code, _, err = mvlm("score", alone, "--task", "pope_de", "--out", tmp_path / "run")
    assert (code, "built-in sample" in err) == (0, True)
    assert "sample" in mvlm("report", tmp_path / "run")[1].lower()


def test_a_log_that_is_cut_mixed_or_of_another_task_is_refused(live, tmp_path):
    log = log_of(live[0], "pope_de")
    assert "is a log of pope_de, not of pope_fr" in mvlm("score", log, "--task", "pope_fr")[2]
    copy = tmp_path / log.name
    results = next(log.parent.glob("results_*"))
    (tmp_path / results.name).write_bytes(results.read_bytes())
    text = log.read_text()
    for content, message in [
        (text[:-40], "line 36 is cut short"),
        (text + log_of(live[0], "mme_de").read_text(), "mixes several logs"),
        ("".join(text.splitlines(keepends=True)[:5]), "has 5 rows, but the results file beside it counts 18"),
    ]:
        copy.write_text(content)
        code, out, err = mvlm("score", copy)
        assert (code, out, message in err) == (2, "", True), err


def test_a_log_that_lacks_a_field_is_refused(live, tmp_path):
    (tmp_path / "log.jsonl").write_text(
        log_of(live[0], "pope_de").read_text().replace('"unit_size"', '"size"')
    )
    code, _, err = mvlm("score", tmp_path / "log.jsonl")
    assert (code, "has no 'unit_size' entry" in err) == (2, True)


def test_replies_to_a_part_of_the_data_are_called_so(tmp_path):
    write(tmp_path / "ai2d_de.tsv", choice_rows())
    saved = write(tmp_path / "saved.csv", [{"index": 1, "prediction": "A"}])
    assert (
        "has 2 rows, so this is a partial score"
        in mvlm("score", saved, "--task", "ai2d_de", "--data", tmp_path)[2]
    )


def test_a_cut_file_without_rotations_is_held_against_the_original_questions(table, tmp_path):
    scores(table, "--task", "mmbench_de", "--out", tmp_path / "run")
    task = load_one(tmp_path / "run").tasks["mmbench_de"]
    assert (task.rows, task.all_rows) == (2, 1164)


def test_both_readers_stand_side_by_side_and_nan_is_null_with_its_reason(table):
    code, out, err = mvlm("score", table, "--task", "mmbench_de")
    assert code == 0
    assert [line.split() for line in out.splitlines()] == [
        ["task", "metric", "multilingual", "vlmevalkit", "replies"],
        ["mmbench_de", "circular_acc", "nan", "nan", "2"],
        ["mmbench_de", "acc", "0.5000", "0.0000", "2"],
        ["mmbench_de", "unread", "0.5000", "1.0000", "2"],
    ]
    assert "circular_acc is NaN because it needs" in err
    assert scores(table, "--task", "mmbench_de")["mmbench_de"]["circular_acc,multilingual"] is None


def test_tasks_scored_into_one_folder_make_one_report(real_data, tmp_path):
    for file, task in (("MME.xlsx", "mme_en"), ("POPE.xlsx", "pope_en")):
        scores(real_data / "saved" / "vila-8b" / file, "--task", task, "--out", tmp_path)
    code, out, _ = mvlm("report", tmp_path)
    assert (code, "vila-8b" in out, "MME" in out, "POPE" in out) == (0, True, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"), [((), "with `--task`"), (("--task", "mme-en"), "Did you mean 'mme_en'")]
)
def test_a_missing_or_misspelt_task_is_named(table, arguments, message):
    code, _, err = mvlm("score", table, *arguments)
    assert (code, message in err) == (2, True)


def test_scoring_needs_no_torch(table, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from lmeval_mvlm.cli import main; main()"
    arguments = ["score", table, "--task", "ai2d_de", "--json", "--out", tmp_path / "run"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)
    assert json.loads(done.stdout)["ai2d_de"]["acc,multilingual"] == 0.5


def test_logs_of_different_prompts_are_not_made_one_run(tmp_path):
    (tmp_path / "m").mkdir()
    for task, prompt in (("pope_en", "native"), ("pope_fr", "english")):
        evaluate(ScriptedModel(lambda _: "Yes"), task, prompt=prompt, output=tmp_path / task)
        shutil.copy(next(tmp_path.glob(f"{task}/*/samples_*")), tmp_path / "m")
    assert mvlm("score", tmp_path / "m", "--out", tmp_path / "run")[0] == 0
    assert [list(run.tasks) for run in load_runs([tmp_path / "run"])] == [["pope_en"], ["pope_fr"]]
