"""`mvlm score` on several files and on folders, as other tools leave them."""

import json
import pickle
import re
import shutil
import tarfile

import openpyxl
import pytest

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.pack.benchmarks import parse_task
from lmeval_mvlm.runs.opening import load_one, load_runs
from lmeval_mvlm.saved.files import task_in_name
from tests.data.tables import png, write
from tests.report.making import choice_rows, without, write_table
from tests.saved.test_rescoring import scores
from tests.support import ScriptedModel, evaluate, mvlm

NAMES = {
    "pope_de": "pope_de",
    "POPE": "pope_en",
    "gemma-3-4b-it_POPE": "pope_en",
    "gemma_it_MME_German": "mme_de",
    "Qwen2.5-VL_AI2D_TEST_it": "ai2d_it",
    "m_ScienceQA_TEST": "scienceqa_en",
    "m_MMBench_DEV_EN": "mmbench_en",
    "m_MMBench_DEV_CN": "mmbench_zh",
    "m_MMBench_dev_en": "mtl_mmbench_en",
    "m_mtl_mmbench_ar": "mtl_mmbench_ar",
    "m_MMMB_cn": "mmmb_zh",
    "20260101_120000_samples_mmbench_en_dev": "mmbench_en",
    "20260101_120000_samples_scienceqa_img": "scienceqa_en",
    "samples_pope_2026-01-01T12-00-00.123456": "pope_en",
}
OTHER_BENCHMARKS = (
    *(
        "m_ScienceQA_VAL",
        "m_AI2D_TEST_NO_MASK",
        "m_MMBench_DEV_EN_V11",
        "m_MMBench_TEST_EN",
        "m_MME-RealWorld",
    ),
    *("m_Video-MME", "m_MMMB", "m_MME_auxmatch", "20260101_120000_samples_scienceqa"),
    *("20260101_120000_samples_pope_full", "20260101_120000_samples_3d_pope"),
)


def replies(file, right=True):
    rows = without(choice_rows(4), "image")
    return write_table(file, [row | {"prediction": row["answer"] if right else "Hm."} for row in rows])


def accuracies(*arguments):
    return {task: it["acc,multilingual"] for task, it in scores(*arguments).items()}


def test_a_files_name_says_its_task_and_a_near_name_says_none():
    assert {name: task_in_name(name).task for name in NAMES} == NAMES
    assert [name for name in OTHER_BENCHMARKS if task_in_name(name)] == []


def test_vlmevalkits_folder_gives_each_model_a_run_of_its_latest_replies(tmp_path):
    class Alarm:
        def __reduce__(self):
            return pytest.fail, ("a pickle was loaded",)

    for model in ("one", "two"):
        home = tmp_path / model
        replies(home / "T20260101-120000" / f"{model}_AI2D_TEST.tsv", right=False)
        replies(home / "T20260101-120000" / f"{model}_ScienceQA_TEST.tsv", right=False)
        latest = replies(home / "T20260102-120000" / f"{model}_AI2D_TEST.tsv")
        (home / latest.name).symlink_to(latest)
        for beside in ("_acc.csv", "_score.csv", "_auxmatch.tsv", "_openai_result.tsv", "_NO_MASK.tsv"):
            shutil.copy(latest, home / f"{model}_AI2D_TEST{beside}")
        (home / f"{model}_MME.pkl").write_bytes(pickle.dumps(Alarm()))
        (home / f"~${model}_MME.xlsx").touch()
    expected = {"one/ai2d_en": 1, "one/scienceqa_en": 0, "two/ai2d_en": 1, "two/scienceqa_en": 0}
    assert accuracies(tmp_path, "--out", tmp_path / "run") == expected
    found = {run.model: (len(run.files), list(run.tasks)) for run in load_runs([tmp_path / "run"])}
    assert found == dict.fromkeys(("one", "two"), (1, ["scienceqa_en", "ai2d_en"]))
    _, out, said = mvlm("score", tmp_path / "one")
    assert out.splitlines()[1].split() == ["ai2d_en", "acc", "1.0000", "1.0000", "4"]
    assert f"say no task: {tmp_path}/one/one_AI2D_TEST_NO_MASK.tsv." in said
    assert accuracies(tmp_path / "one", "--task", "ai2d_en") == {"ai2d_en": 1}
    globbed = [it for it in (tmp_path / "one").iterdir() if "MASK" not in it.name]
    assert accuracies(*globbed) == {"ai2d_en": 1, "scienceqa_en": 0}


def test_scoring_again_leaves_one_run_and_loses_none(tmp_path):
    saved, out = tmp_path / "m" / "ai2d_en.tsv", tmp_path / "run"
    for right in (True, True, False):
        scores(replies(saved, right=right), "--out", out)
        assert load_one(out).tasks["ai2d_en"].score("acc") == right
    earlier = sorted(out.glob("m/results_*.json"))[:-1]
    assert [load_one(file).tasks["ai2d_en"].score("acc") for file in earlier] == [1, 1]


def test_a_file_that_is_only_named_like_results_is_not_taken_for_an_earlier_run(tmp_path):
    saved, own = replies(tmp_path / "m" / "ai2d_en.tsv"), tmp_path / "m" / "results_summary.json"
    own.write_text('{"acc": 1}')
    scores(saved, "--out", tmp_path)
    assert own.is_file()
    assert json.loads(load_one(tmp_path).files[0].read_bytes())["supersedes"] == []


def test_two_models_in_one_folder_stay_apart(tmp_path):
    files = replies(tmp_path / "a_AI2D_TEST.tsv"), replies(tmp_path / "b_ScienceQA_TEST.tsv", right=False)
    assert accuracies(tmp_path) == {"a/ai2d_en": 1, "b/scienceqa_en": 0}
    assert accuracies(*files, "--name", "both") == {"ai2d_en": 1, "scienceqa_en": 0}


def test_two_models_in_folders_of_one_name_stay_apart(tmp_path):
    replies(tmp_path / "1" / "out" / "a_AI2D_TEST.tsv")
    replies(tmp_path / "2" / "out" / "b_ScienceQA_TEST.tsv", right=False)
    assert accuracies(tmp_path) == {"a/ai2d_en": 1, "b/scienceqa_en": 0}


def test_what_cannot_be_scored_is_named_and_leaves_no_run(tmp_path):
    def refusal(*places):
        code, out, said = mvlm("score", *places, "--out", tmp_path / "run")
        assert (code, out, list(tmp_path.glob("run/*"))) == (2, "", [])
        return said

    assert "is named after a task" in refusal(tmp_path)
    first = replies(tmp_path / "a" / "ai2d_de.tsv")
    twin = replies(tmp_path / "a" / "AI2D_TEST_de.tsv")
    assert f"{twin} and {first} are both a's replies to ai2d_de" in refusal(tmp_path)
    data = write_table(tmp_path / "b" / "ai2d_de.tsv", choice_rows(4))
    assert "has no `prediction` column" in refusal(first, data)
    german = {
        "question": "Gibt es auf dem Bild einen Hund, der nicht schläft?",
        "answer": "yes",
        "prediction": "Ja",
    }
    assert "its questions are in German" in refusal(write_table(tmp_path / "de" / "POPE.tsv", [german]))


def test_a_whole_run_is_read_again_as_one_run(tmp_path):
    results = evaluate(
        ScriptedModel(lambda _: "Ja"), ["pope_en", "pope_de"], output=tmp_path / "live", name="a/b"
    )
    assert accuracies(tmp_path / "live", "--out", tmp_path / "again") == {
        task: results["results"][task]["acc,multilingual"] for task in ("pope_de", "pope_en")
    }
    again = load_one(tmp_path / "again")
    assert (again.model, len(again.files), len(again.tasks)) == ("a/b", 1, 2)


def test_a_blind_subsets_log_stays_one_with_or_without_its_results(tmp_path, monkeypatch):
    monkeypatch.setenv("MVLM_SUBSET", "0.5")
    monkeypatch.setenv("MVLM_BLIND", "1")
    evaluate(ScriptedModel(lambda _: "A"), "ai2d_en", output=tmp_path / "live")
    [log] = tmp_path.glob("live/*/samples_*")
    for name, file in (("beside", log), ("alone", shutil.copy(log, tmp_path / "log.jsonl"))):
        scores(file, "--out", tmp_path / name)
        task = load_one(tmp_path / name).tasks["ai2d_en"]
        assert (task.spec.subset, task.spec.blind, task.partial) == (0.5, True, False)


def lmms_log(folder, task, samples):
    lines = [
        {"doc_id": place, "doc_hash": "0", "token_counts": [None]} | it for place, it in enumerate(samples)
    ]
    return write(folder / f"20260101_120000_samples_{task}.jsonl", lines[::-1])


def test_lmms_evals_logs_with_and_without_their_docs(tmp_path):
    word = "\nAnswer the question using a single word or phrase."
    letter = "\nAnswer with the option's letter from the given choices directly."
    dog = {"input": f"Is there a dog in the image?{word}", "target": "yes", "filtered_resps": "Yes"}
    pair = {"mme_perception_score": {"question_id": "count/1.jpg", "category": "count", "score": 1.0}}
    lmms_log(tmp_path, "mme", [dog | pair, dog | pair | {"input": "Is it a cat?", "target": "No"}])
    doc = {
        "id": "7",
        "question": "Is there a dog?",
        "answer": "no",
        "category": "random",
        "image_source": "1",
    }
    lmms_log(tmp_path, "pope", [dog | {"doc": doc, "filtered_resps": ["No"]}])
    asked = {"input": f"Context: Look.\nWhich is it?\nA. a cat\nB. a dog\nC. 1.50{letter}", "target": "B"}
    filtered = {"resps": ["It is a dog."], "filtered_resps": "A"}
    science = lmms_log(tmp_path, "scienceqa_img", [asked | filtered, asked | {"filtered_resps": "1.50"}])
    kept = {"question": "Which?", "hint": "nan", "category": "x", "C": "nan", "D": float("nan")}
    circle = [
        {"input": "", "target": gold, "filtered_resps": "a dog", "submission": kept | row}
        for gold, row in (
            ("B", {"index": 5, "A": "a cat", "B": "a dog"}),
            ("A", {"index": 1000005, "A": "a dog", "B": "a cat"}),
        )
    ]
    lmms_log(tmp_path, "mmbench_en_dev", circle)
    (tmp_path / "20260101_120000_results.json").write_text("{}")
    found = scores(tmp_path, "--out", tmp_path / "run")
    assert (found["pope_en"]["acc,multilingual"], found["scienceqa_en"]["acc,multilingual"]) == (1, 0.5)
    assert found["mmbench_en"]["circular_acc,multilingual"] == 1
    tasks = load_one(tmp_path / "run").tasks
    first, second = tasks["mme_en"].questions.items
    assert (first.question, first.group, second.gold) == ("Is there a dog in the image?", second.group, "no")
    assert tasks["mmbench_en"].questions.items[0].options == ("a cat", "a dog")

    data = choice_rows(2, 1, question=lambda _: "Which is it?", C=lambda _: "1.50", answer=lambda _: "B")
    write_table(tmp_path / "data" / "scienceqa_en.tsv", data)
    assert accuracies(science, "--data", tmp_path / "data") == {"scienceqa_en": 0.5}
    science.write_text(science.read_text()[:-9])
    assert "line 2 is cut short" in mvlm("score", science)[2]


def test_the_real_llava_folder_is_scored_at_once_and_spanish_and_italian_lean_to_no(real_data, tmp_path):
    with tarfile.open(real_data / "saved" / "pope_languages.tar.xz") as archive:
        for code in ("en", "es", "it"):
            archive.extract(f"llava-1.5-7b/pope_{code}.tsv", tmp_path, filter="data")
    assert round(scores(tmp_path, "--out", tmp_path / "run")["pope_en"]["f1,multilingual"], 3) == 0.756
    said = " ".join(mvlm("report", tmp_path / "run")[1].split())
    assert re.findall(r'(Spanish|Italian)\W+The model answers "no" too often: (\d+)%', said) == [
        ("Spanish", "75"),
        ("Italian", "73"),
    ]


@pytest.mark.parametrize(
    ("task", "name"), [("pope_en", "pope"), ("mme_en", "mme"), ("scienceqa_en", "scienceqa_img")]
)
def test_an_lmms_eval_log_of_prompts_finds_its_real_questions(real_data, tmp_path, task, name):
    def prompt(item):
        if item.options:
            options = "".join(f"\n{a}. {b}" for a, b in zip("ABCDE", item.options, strict=False))
            context = item.hint and f"Context: {item.hint}\n"
            return f"{context}{item.question}{options}\nAnswer with the letter directly."
        return (
            item.question.replace(" Please answer yes or no.", "")
            + "\nAnswer the question using a single word or phrase."
        )

    items = Loader(str(real_data / "items")).as_given(*parse_task(task)).items[:40]
    log = lmms_log(
        tmp_path, name, [{"input": prompt(it), "target": it.gold, "filtered_resps": it.gold} for it in items]
    )
    scores(log, "--data", real_data / "items", "--out", tmp_path / "run")
    logged = load_one(tmp_path / "run").tasks[task]
    assert [(it.id, it.image) for it in logged.questions.items] == [(it.id, it.image) for it in items]
    assert logged.outcomes.right.all()
    if name != "mme":  # whose subtasks are beside its scores
        assert accuracies(log) == {task: 1}


def test_a_log_for_each_split_gives_one_score(tmp_path):
    data, golds = [], ("yes", "no", "yes", "no")
    for name, split, right in (("random", "random", 4), ("pop", "popular", 3), ("adv", "adversarial", 2)):
        samples = []
        for row, gold in enumerate(golds):
            asked, reply = f"Is there a thing {row}?", gold if row < right else "Hm."
            score = {"pope_accuracy": {"question_id": str(row + 1)}}
            samples.append({"input": asked, "target": gold, "filtered_resps": reply} | score)
            data.append(
                {"index": row + 1, "question": asked, "answer": gold, "category": split, "image": png(row)}
            )
        lmms_log(tmp_path / "m", f"pope_{name}", samples)
    assert accuracies(tmp_path / "m", "--out", tmp_path / "run") == {"pope_en": 0.75}
    items = load_one(tmp_path / "run").tasks["pope_en"].questions.items
    assert [item.category for item in items[::4]] == ["adversarial", "popular", "random"]
    write(tmp_path / "data" / "pope_en.tsv", data)
    assert accuracies(tmp_path / "m", "--data", tmp_path / "data") == {"pope_en": 0.75}
    lmms_log(tmp_path / "m", "pope", samples)
    assert "are both m's replies to pope_en" in mvlm("score", tmp_path / "m")[2]


def test_lmms_evals_real_submission_is_scored_unless_its_log_is_beside_it(real_data, tmp_path):
    (tmp_path / "submissions").mkdir()
    for file in (real_data / "field" / "mmbench_cn").glob("mmbench_cn_dev_results.*"):
        shutil.copy(file, tmp_path / "submissions")
    assert round(scores(tmp_path)["mmbench_zh"]["circular_acc,multilingual"], 4) == 0.8119
    lmms_log(
        tmp_path / "m",
        "mmbench_cn_dev",
        [{"input": "哪个？\nA. 猫\nB. 狗", "target": "B", "filtered_resps": "B"}],
    )
    assert accuracies(tmp_path) == {"mmbench_zh": 1}


@pytest.mark.parametrize("reply_column", ["prediction", "response"])
def test_a_table_is_read_from_a_later_sheet_with_a_space_in_its_last_row(tmp_path, reply_column):
    rows = choice_rows(4)
    tables = {"data": rows, "m": [{"index": row["index"], reply_column: row["answer"]} for row in rows]}
    for folder, table in tables.items():
        workbook = openpyxl.Workbook()
        workbook.active.append(["Made by", "our team", "in March"])
        sheet = workbook.create_sheet()
        for cells in (table[0], *(row.values() for row in table)):
            sheet.append(list(cells))
        sheet["J1048576"] = " "
        (tmp_path / folder).mkdir()
        workbook.save(tmp_path / folder / "ai2d_en.xlsx")
    assert accuracies(tmp_path / "m", "--data", tmp_path / "data") == {"ai2d_en": 1}
