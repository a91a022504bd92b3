"""What a figure must not hide: lost replies, other settings, partial data and too little of it."""

import csv
import json
import random
import re
import shutil

import openpyxl
import pytest
from lm_eval import simple_evaluate

from lmeval_mvlm.backends.lm import EndedText
from lmeval_mvlm.backends.request import Reply
from lmeval_mvlm.harness.discovery import task_manager
from lmeval_mvlm.pack.errors import InputError
from tests.backends.standin import completion, standin
from tests.report.making import (
    answering,
    choice_rows,
    picture,
    reported,
    run_on,
    saved_run,
    without,
    write_table,
)
from tests.support import MME_SUBTASKS, ScriptedModel, evaluate, mvlm


def yes_no(count, per_image=2, category=lambda row: "random"):
    return [
        {
            "index": row,
            "question": f"Is it {row}?",
            "answer": ("yes", "no")[row % 2],
            "category": category(row),
        }
        | {"image": picture(row // per_image)}
        for row in range(count)
    ]


def ended(text, capped=False):
    return EndedText.of(Reply(text, capped))


def change(*runs, task="pope_en"):
    return json.loads(mvlm("compare", *runs, "--json")[1])["tasks"][task]["change"]


def test_unread_and_cut_off_shares_stand_beside_the_score_in_every_format(tmp_path):
    def reply(doc):
        lost = doc["language"] == "de" and doc["gold"] == "no"
        return (
            ended("<think>Yes, or" if doc["position"] < 40 else "...", doc["position"] < 40)
            if lost
            else ended(doc["gold"])
        )

    run = run_on(tmp_path, dict.fromkeys(("pope_en", "pope_de"), yes_no(200)), reply)
    files = [tmp_path / f"table.{kind}" for kind in ("md", "tex", "html", "svg", "csv")]
    code, table, _ = mvlm("report", run, *(f"--out={file}" for file in files))
    lines = [line.split() for line in table.splitlines()]
    assert (code, lines[3][-3:], lines[7][0], lines[7][-2:]) == (
        0,
        ["Unread", "Cut", "off"],
        "DE",
        ["50%", "10%"],
    )
    assert all(it in files[1].read_text() for it in (r"unread/cut off, \%", "50/10"))
    for file in (files[0], *files[2:-1]):
        assert all(it in file.read_text() for it in ("50% unread", "10% cut off")), file
    [row] = csv.DictReader(files[-1].read_text().splitlines())
    assert (row["de"], row["de_unread"], row["de_cut_off"], row["en_unread"]) == ("1.0", "0.5", "0.1", "0.0")
    score = reported(run)[0]["benchmarks"]["pope"]["scores"]["de"]
    assert (score["value"], score["unread"], score["cut_off"]) == (1, 0.5, 0.1)


def test_the_gate_sees_the_loss_that_f1_hides(tmp_path):
    base = run_on(tmp_path / "base", {"pope_en": yes_no(200)})
    new = run_on(tmp_path / "new", {"pope_en": yes_no(200)}, lambda doc: doc["gold"] == "yes" or "...")
    code, said, _ = mvlm("compare", base, new)
    assert (change(base, new)["value"], code, "POPE accuracy" in said, "50%" in said) == (0, 1, True, True)


def test_the_papers_reader_has_no_figure_where_the_instruction_is_not_english(tmp_path, caplog):
    model = ScriptedModel(lambda request: {"yes": "Yes", "no": "No"}[request.doc["gold"]])
    native = evaluate(model, "pope")["results"]
    assert [str(native[f"pope_{it}"]["f1,vlmevalkit"]) for it in ("en", "de", "multilingual")] == [
        "1.0",
        "nan",
        "nan",
    ]
    assert caplog.text.count("pope_de: vlmevalkit is NaN") == 1
    assert evaluate(model, "pope_de", prompt="english")["results"]["pope_de"]["f1,vlmevalkit"] == 1
    saved = write_table(
        tmp_path / "m.tsv", without([row | {"prediction": "Ja"} for row in yes_no(4)], "image")
    )
    assert json.loads(mvlm("score", saved, "--task", "pope_de", "--json")[1])["pope_de"]["f1,vlmevalkit"] == 0


def test_the_gate_passes_only_what_it_has_seen(tmp_path):
    both = {"ai2d_en": choice_rows(28, 1), "scienceqa_en": choice_rows(28, 1)}
    base = run_on(tmp_path / "base", both, lambda doc: doc["position"] % 2 == 0)
    code, _, said = mvlm("compare", base, run_on(tmp_path / "fewer", {"ai2d_en": both["ai2d_en"]}))
    assert (code, "NEW lacks scienceqa_en" in said) == (2, True)
    new = run_on(tmp_path / "new", both, lambda doc: doc["position"] % 3 == 0)
    code, said, _ = mvlm("compare", base, new)
    assert (code, "Too little data to say" in said) == (3, True)
    assert mvlm("compare", base, new, "--max-loss", 70)[0] == 0


def test_an_old_result_does_not_pass_for_a_newer_run_that_failed(tmp_path):
    run = ["run", "m", "--data", "sample", "--tasks", "ai2d_en", "--out", tmp_path / "new"]
    with standin(lambda body: completion("A")) as server:
        assert mvlm(*run, "--base-url", server.url)[0] == 0
        base = shutil.copytree(tmp_path / "new", tmp_path / "base")
        with standin(lambda body: (500, {})) as dead:
            assert mvlm(*run, "--base-url", dead.url, "--model-args", "max_retries=0")[0] == 1
        for place in (tmp_path / "new", tmp_path / "new/m"):
            code, _, said = mvlm("compare", base, place)
            assert (code, "a later one did not finish" in said) == (2, True)
        assert "did not finish" in mvlm("report", tmp_path / "new")[1]
        assert mvlm(*run, "--base-url", server.url)[0] == 0
    assert mvlm("compare", base, tmp_path / "new", "--max-loss", 90)[0] == 0


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (choice_rows(), {"prompt": "english"}, ["prompt native", "prompt english"]),
        (choice_rows(), {"gen_kwargs": "max_gen_toks=8"}, ["max_gen_toks 1024", "max_gen_toks 8"]),
        (choice_rows(seed=1), {}, ["questions", "questions"]),
    ],
)
def test_what_else_differs_stands_in_each_runs_label(tmp_path, rows, options, words):
    one = run_on(tmp_path / "1", {"ai2d_en": choice_rows()}, name="one")
    other = run_on(tmp_path / "2", {"ai2d_en": rows}, name="other", **options)
    assert [word in run["label"] for word, run in zip(words, reported(one, other), strict=True)] == [True] * 2
    same = run_on(tmp_path / "3", {"ai2d_en": choice_rows()}, name="same")
    assert [run["label"] for run in reported(one, same)] == ["one", "same"]


@pytest.mark.parametrize(("cut", "status"), [(False, 0), (True, 2)])
def test_two_caps_are_compared_if_the_lower_cut_nothing(tmp_path, cut, status):
    rows = {"ai2d_en": choice_rows(200)}
    base = run_on(tmp_path / "base", rows, lambda doc: ended(doc["gold"], capped=True))
    new = run_on(
        tmp_path / "new",
        rows,
        lambda doc: ended(doc["gold"], cut and doc["id"] == "7"),
        gen_kwargs="max_gen_toks=8",
    )
    assert mvlm("compare", base, new)[0] == status


def test_a_limit_takes_popes_splits_in_turn(real_data):
    samples = evaluate(answering(), "pope_en", str(real_data / "items"), limit=39)["samples"]["pope_en"]
    splits = [sample["doc"]["category"] for sample in samples if sample["filter"] == "multilingual"]
    assert [splits.count(it) for it in ("random", "popular", "adversarial")] == [13] * 3


def first_rows(source, share, target):
    rows = list(openpyxl.load_workbook(source, read_only=True).active.values)
    return write_table(
        target, [dict(zip(rows[0], it, strict=False)) for it in rows[1 : int(share * len(rows))]]
    )


def test_saved_replies_that_are_cut_short_are_partial_and_no_short_circle_counts(real_data, tmp_path):
    files = {
        "mmbench_en": ("llava-1.5-13b/MMBench_DEV_EN.xlsx", 0.6),
        "scienceqa_en": ("vila-8b/ScienceQA_TEST.xlsx", 0.3),
    }
    for task, (name, share) in files.items():
        cut = first_rows(real_data / "saved" / name, share, tmp_path / task / "m.tsv")
        assert "partial" in mvlm("score", cut, "--task", task, "--out", tmp_path / task)[2]
        assert reported(tmp_path / task)[0]["partial"]
    assert (
        mvlm(
            "score",
            real_data / "saved" / files["mmbench_en"][0],
            "--task",
            "mmbench_en",
            "--out",
            tmp_path / "whole",
        )[0]
        == 0
    )
    assert not reported(tmp_path / "whole")[0]["partial"]

    def sizes(run):
        docs = [json.loads(line)["doc"] for line in next(run.glob("*/samples_*")).open()]
        return {doc["id"]: doc["unit_size"] for doc in docs}

    cut, whole = sizes(tmp_path / "mmbench_en"), sizes(tmp_path / "whole")
    assert cut == {row: whole[row] for row in cut}


@pytest.mark.parametrize(
    ("file", "task", "sign"),
    [
        ("vila-8b/MME.xlsx", "pope_en", "categories are those of MME"),
        ("llava-1.5-13b/MMBench_DEV_EN.xlsx", "ai2d_en", "rotated options"),
        ("vila-8b/ScienceQA_TEST.xlsx", "ai2d_en", "name says ScienceQA"),
    ],
)
def test_replies_to_another_benchmark_are_refused(real_data, file, task, sign):
    code, _, said = mvlm("score", real_data / "saved" / file, "--task", task)
    assert (code, sign in said) == (2, True), said


def saved(replies, **columns):
    rows = choice_rows(len(replies), 1, answer=lambda row: "A", prediction=replies.__getitem__, **columns)
    return without(rows, "image")


def test_saved_failures_and_cut_cells_are_counted_as_what_they_are(tmp_path):
    cut = ("Perhaps the answer is A. " + "Let me look again. " * 2000)[:32767]
    replies = ["A"] * 69 + [cut] + ["Failed to obtain answer via API. A"] * 30
    base, new = (
        saved_run(tmp_path, "scienceqa_en", saved(it), name)
        for it, name in ((["A"] * 100, "a"), (replies, "b"))
    )
    score = reported(new)[0]["benchmarks"]["scienceqa"]["scores"]["en"]
    assert [score[key] for key in ("value", "unread", "cut_off", "refused")] == [0.69, 0.31, 0.01, 0.3]
    code, _, said = mvlm("compare", base, new)
    assert (code, "30 of NEW's 100 requests failed" in said) == (2, True)


def test_a_blanked_gold_option_is_scored_and_linked_files_make_one_model(tmp_path):
    for stamp, task in (("T20260101-120000", "ai2d_en"), ("T20260102_G1a2b3c4d", "scienceqa_en")):
        file = write_table(tmp_path / "mine" / stamp / f"{task}.tsv", saved(["A", "B"], A=lambda row: ""))
        (link := file.parents[1] / file.name).symlink_to(file)
        assert (
            mvlm("score", link if "ai2d" in task else file, "--task", task, "--out", tmp_path / "run")[0] == 0
        )
    [run] = reported(tmp_path / "run")
    assert (run["model"], [it["scores"]["en"]["value"] for it in run["benchmarks"].values()]) == (
        "mine",
        [0.5] * 2,
    )


def test_a_stock_back_end_that_would_sample_is_refused(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    with standin(lambda body: completion("A")) as server:

        def ask(name):
            arguments = f"model={name},base_url={server.url}/chat/completions"
            options = {
                "task_manager": task_manager({"data": "sample"}),
                "apply_chat_template": True,
                "limit": 1,
            }
            simple_evaluate(
                "openai-chat-completions", arguments, tasks=["ai2d_en"], torch_random_seed=None, **options
            )

        with pytest.raises(InputError, match="Use --model local-chat-completions"):
            ask("Qwen2.5-VL")
        ask("SmolVLM")
        assert [body["temperature"] for body in server.bodies] == [0]


def mme(images):
    return [
        row
        | {"category": subtask, "index": f"{subtask}{row['index']}", "image_path": f"{row['index'] // 2}.png"}
        | {"image": picture(100 * place + row["index"] // 2)}
        for place, subtask in enumerate(MME_SUBTASKS)
        for row in yes_no(2 * images(subtask))
    ]


def test_a_tiny_subtask_is_in_doubt_by_its_own_marks_and_losses_have_one_unit(tmp_path):
    def width(name, images):
        pick = random.Random(0).random
        run = run_on(tmp_path / name, {"mme_en": mme(images)}, lambda doc: pick() < 0.8)
        figure = reported(run)[0]["benchmarks"]["mme"]["scores"]["en"]
        return figure["high"] - figure["low"]

    usual, with_tiny = (
        width("usual", lambda _: 30),
        width("tiny", lambda subtask: 2 if subtask == "OCR" else 30),
    )
    assert usual < with_tiny < usual + 200
    worse = run_on(tmp_path / "worse", {"mme_en": mme(lambda _: 30)}, lambda doc: False)
    loss = float(mvlm("compare", tmp_path / "usual/run", worse)[1].split("lost at least ")[1].split()[0])
    codes = [
        mvlm("compare", tmp_path / "usual/run", worse, "--tolerance", loss + it)[0] for it in (-0.1, 0.1)
    ]
    assert (50 < loss < 100, codes[0], codes[1] != 1) == (True, 1, True)


def test_more_changes_never_make_a_difference_surer(tmp_path):
    rows = {"pope_en": yes_no(40 * 18, per_image=18)}
    base = run_on(tmp_path / "base", rows)
    assert [change(base, base)[end] for end in ("low", "high")] == [0, 0]
    widths = []
    for count in (0, 2, 12):
        new = run_on(
            tmp_path / str(count),
            rows,
            lambda doc, last=19 * count: doc["position"] % 19 or doc["position"] >= last,
        )
        widths.append(change(base, new)["high"] - change(base, new)["low"])
    assert widths[0] < 0.11
    assert min(widths[1:]) > 0.97 * widths[0]


def test_a_task_with_no_interval_does_not_block_the_others(real_data, tmp_path):
    for file, task in (("ScienceQA_TEST.xlsx", "scienceqa_en"), ("POPE.xlsx", "pope_en")):
        mvlm("score", real_data / "saved/vila-8b" / file, "--task", task, "--out", tmp_path / "vila")
        other = real_data / "saved" / ("vila-8b" if "POPE" in file else "qwen2.5-vl-7b") / file
        mvlm("score", other, "--task", task, "--out", tmp_path / "qwen", "--name", "qwen")
    code, said, _ = mvlm("compare", tmp_path / "qwen", tmp_path / "vila")
    assert code == 1
    assert re.search(r"lost at least \S+ points on ScienceQA", said)
    code, said, _ = mvlm("compare", tmp_path / "vila", tmp_path / "qwen")
    assert code == 3
    assert "pope_en cannot pass" in said


def test_the_first_rows_of_a_translation_in_another_order_are_a_different_item_set(tmp_path):
    rows = choice_rows(80)
    run = run_on(tmp_path, {"ai2d_en": rows, "ai2d_de": rows[::-1]}, limit=30)
    gap = reported(run)[0]["benchmarks"]["ai2d"]["gaps"]["de"]
    assert gap["paired_by"] == "different item sets"
    assert gap["value"] == 0
