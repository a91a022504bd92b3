"""The table's figures."""

import pytest

from lmeval_mvlm.pack.benchmarks import ROTATION_STRIDE
from tests.report.making import (
    CODES,
    answering,
    choice_rows,
    picture,
    reported,
    run_on,
    saved_run,
    without,
)
from tests.support import BENCHMARKS, evaluate, mvlm


def width(figure):
    return figure["high"] - figure["low"]


def ai2d(run):
    [found] = reported(run)
    return found["benchmarks"]["ai2d"], " ".join(found["notes"])


def test_every_figure_is_lm_evals(suite):
    folder, results = suite
    [run] = reported(folder)
    for name, benchmark in BENCHMARKS.items():
        line = run["benchmarks"][name]
        assert list(line["scores"]) == [*CODES, "multilingual"]
        for code, figure in line["scores"].items():
            expected = results[f"{name}_{code}"][f"{benchmark.metrics[0]},multilingual"]
            assert figure["value"] == pytest.approx(expected, abs=1e-9)
            assert figure["low"] <= figure["value"] <= figure["high"]
            assert width(figure) > 0
        for code, gap in line["gaps"].items():
            assert gap["value"] == pytest.approx(
                line["scores"][code]["value"] - line["scores"]["en"]["value"]
            )
            assert gap["items"] == line["scores"]["en"]["items"]


def test_three_languages_have_no_mean(tmp_path):
    evaluate(answering(), [f"pope_{code}" for code in CODES[:4]], output=tmp_path)
    [run] = reported(tmp_path)
    assert "multilingual" not in run["benchmarks"]["pope"]["scores"] | run["benchmarks"]["pope"]["gaps"]
    assert "IT. " in " ".join(run["notes"])


@pytest.mark.parametrize("options", [{"limit": 3}, {"samples": {"mme_en": [0, 1, 5]}}])
def test_a_partial_run_is_marked_and_a_missing_score_is_null_and_explained(tmp_path, options):
    evaluate(answering(), "mme_en", output=tmp_path, **options)
    [run] = reported(tmp_path)
    assert run["partial"]
    score = run["benchmarks"]["mme"]["scores"]["en"]
    assert [score[key] for key in ("value", "low", "high", "items")] == [None, None, None, 3]
    assert "No score for mme_en: it needs a whole pair" in " ".join(run["notes"])


def circles(rotations):
    return [
        {
            "index": question + turn * ROTATION_STRIDE,
            "question": f"Which, {question}?",
            "image": picture(question),
        }
        | dict(zip("ABC", (["cat", "dog", "owl"] * 2)[3 - turn :], strict=False))
        | {"answer": "ABC"[turn]}
        for question in range(20)
        for turn in range(rotations(question))
    ]


def test_where_a_language_has_no_rotations_all_show_plain_accuracy(tmp_path):
    tables = {"mmbench_en": circles(lambda _: 3), "mmbench_de": circles(lambda _: 1)}
    [run] = reported(run_on(tmp_path, tables, lambda doc: doc["original"]))
    line = run["benchmarks"]["mmbench"]
    assert (line["metric"], line["scores"]["en"]["value"], line["gaps"]["de"]["value"]) == ("acc", 1, 0)


def test_a_circle_that_is_smaller_in_one_language_is_in_no_gap(tmp_path):
    tables = {
        "mmbench_en": circles(lambda _: 3),
        "mmbench_de": circles(lambda question: 3 if question else 2),
    }
    [run] = reported(run_on(tmp_path, tables, lambda doc: doc["id"] != "0"))
    assert run["benchmarks"]["mmbench"]["gaps"]["de"]["value"] == 0


def test_questions_that_fail_together_widen_the_interval(tmp_path):
    widths = [
        width(
            ai2d(run_on(tmp_path / str(size), {"ai2d_en": choice_rows(300, size)}, by_tens))[0]["scores"][
                "en"
            ]
        )
        for size in (1, 10)
    ]
    assert widths[1] / widths[0] == pytest.approx(10**0.5, rel=0.1)


def by_tens(doc):
    return doc["position"] // 10 % 2 == 0


@pytest.mark.parametrize("by", ["id", "position"])
def test_translations_are_resampled_together_even_with_images_encoded_again(tmp_path, by):
    tables = {}
    for code, file_format in zip(CODES, ("PNG", "BMP", "TIFF", "GIF", "JPEG"), strict=True):
        rows = choice_rows(120, image=lambda row, kind=file_format: picture(row // 2, kind))
        tables[f"ai2d_{code}"] = without(rows, "index") if by == "position" and code == "en" else rows
    line, _ = ai2d(run_on(tmp_path, tables, by_tens))
    assert {(gap["paired_by"], gap["items"], gap["value"]) for gap in line["gaps"].values()} == {(by, 120, 0)}
    assert width(line["scores"]["multilingual"]) == pytest.approx(width(line["scores"]["en"]), rel=0.05)
    assert width(line["gaps"]["multilingual"]) < width(line["scores"]["en"]) / 2


def test_a_gap_is_on_the_items_that_both_have_in_any_order(tmp_path):
    rows = choice_rows()
    run = run_on(tmp_path, {"ai2d_en": rows, "ai2d_de": rows[:9:-1]}, lambda doc: int(doc["id"]) >= 10)
    line, notes = ai2d(run)
    assert (line["scores"]["en"]["value"], line["scores"]["de"]["value"]) == (50 / 60, 1)
    assert (line["gaps"]["de"]["value"], line["gaps"]["de"]["items"]) == (0, 50)
    assert "shared with English (DE 50)" in notes
    assert "ai2d_en, ai2d_de has fewer rows than the published" in notes


@pytest.mark.parametrize(
    "other",
    [
        choice_rows(seed=1),
        choice_rows(image=lambda row: picture((row // 2 + 1) % 30)),
        without(choice_rows(59, image=lambda row: picture(100 + row), question=str), "index"),
    ],
    ids=["other golds", "other images", "no ids and another count"],
)
def test_rows_that_only_look_alike_are_not_paired(tmp_path, other):
    line, notes = ai2d(run_on(tmp_path, {"ai2d_en": choice_rows(), "ai2d_de": other}, by_tens))
    gap = line["gaps"]["de"]
    assert (gap["paired_by"], gap["items"]) == ("different item sets", None)
    assert gap["low"] < gap["value"] < gap["high"]
    assert "between different item sets for DE" in notes


def test_unmatched_translations_do_not_pass_for_independent_evidence(tmp_path):
    tables = {
        f"ai2d_{code}": choice_rows(seed=seed, image=lambda row, seed=seed: picture(100 * seed + row // 2))
        for seed, code in enumerate(CODES[1:])
    }
    line, _ = ai2d(run_on(tmp_path, tables, by_tens))
    assert width(line["scores"]["multilingual"]) == pytest.approx(width(line["scores"]["de"]))


@pytest.mark.parametrize(
    ("task", "name", "has_interval"),
    [
        ("ai2d_en", lambda row: f"{row // 2}.png", True),
        ("ai2d_en", lambda row: f"{row}.png", False),
        ("ai2d_en", lambda row: "", False),
        ("scienceqa_en", lambda row: f"{row}.png", True),
        ("scienceqa_en", lambda row: "", True),
    ],
)
def test_saved_replies_have_an_interval_only_if_their_images_can_be_told_apart(
    tmp_path, task, name, has_interval
):
    rows = without(choice_rows(image_path=name, prediction=lambda row: "A"), "image")
    [run] = reported(saved_run(tmp_path, task, rows))
    [line] = run["benchmarks"].values()
    assert (line["scores"]["en"]["low"] is not None) == has_interval
    assert ("mvlm score --data" in " ".join(run["notes"])) != has_interval


@pytest.mark.parametrize(
    ("file", "task", "interval"),
    [
        ("vila-8b/POPE.xlsx", "pope_en", None),
        ("vila-8b/MME.xlsx", "mme_en", pytest.approx(130, abs=15)),
        ("llava-1.5-13b/MMBench_DEV_EN.xlsx", "mmbench_en", pytest.approx(0.0535, abs=0.003)),
    ],
)
def test_real_saved_replies(real_data, tmp_path, file, task, interval):
    assert mvlm("score", real_data / "saved" / file, "--task", task, "--out", tmp_path)[0] == 0
    [line] = reported(tmp_path)[0]["benchmarks"].values()
    figure = line["scores"]["en"]
    assert (figure["low"] and width(figure)) == interval
