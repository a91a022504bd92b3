"""The `subset` setting, through lm-eval's evaluator, and the draw's properties."""

import random
from collections import Counter

import pytest

from lmeval_mvlm.data.task import draw
from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.pack.items import Item
from tests.report.making import answering, choice_rows, picture, reported, without, write_table
from tests.support import BENCHMARKS, MME_SUBTASKS, evaluate

MME_IMAGES = (30, 30, 30, 30, 147, 170, 200, 200, 200, 20, 70, 20, 20, 20)


def asked(tasks, data="sample", **options):
    """The docs of each task."""
    samples = evaluate(answering(), tasks, str(data), **options)["samples"]
    return {task: list({it["doc_id"]: it["doc"] for it in rows}.values()) for task, rows in samples.items()}


def items_of(images):
    """From the category and number of questions of each image."""
    rows = [(str(image), category) for image, (category, count) in enumerate(images) for _ in range(count)]
    return [Item(str(n), True, n, images=(image,), category=it) for n, (image, it) in enumerate(rows)]


def test_every_language_gets_the_same_whole_units_and_is_marked(tmp_path):
    results = evaluate(answering(), "mvlm", subset=0.3, output=tmp_path)
    for name in BENCHMARKS:
        docs = [[it["doc"] for it in results["samples"][f"{name}_{code}"]] for code in ("en", "de", "it")]
        assert len({frozenset(doc["image"] for doc in some) for some in docs}) == 1
        sizes = Counter(doc["unit"] for doc in docs[0])  # each row is logged for both readers
        assert all(sizes[doc["unit"]] == 2 * doc["unit_size"] for doc in docs[0] if doc["unit"])
    assert results["results"]["mme_de"]["score,multilingual"] == 2800
    assert (
        results["n-samples"]["pope_de"]["effective"]
        < results["configs"]["pope_de"]["metadata"]["source"]["rows"]
    )
    assert results["results"]["pope_de"]["alias"].endswith("pope_de (sample, 30% subset)")
    assert results["results"]["pope_multilingual"]["alias"].endswith("(sample, 30% subset)")
    [run] = reported(tmp_path)
    assert (run["partial"], "Subset: a share of the images" in " ".join(run["notes"])) == (False, True)


def yes_no_rows(code, file_format="PNG"):
    rows = [(image, turn) for image in range(40) for turn in range(2)]
    return [
        {"index": 2 * image + turn, "question": f"{code} {image} {turn}?", "answer": ("yes", "no")[turn]}
        | {"image": picture(2 * image + 16 * (image // 8), file_format)}
        for image, turn in rows
    ]


def shuffled(rows):
    return random.Random(1).sample(rows, len(rows))


@pytest.mark.parametrize(
    "german",
    [
        shuffled(yes_no_rows("de", "JPEG")),
        shuffled(without(yes_no_rows("de"), "index")),
        shuffled(without(yes_no_rows("de", "JPEG"), "index")),
        [row | {"index": n} for n, row in enumerate(shuffled(yes_no_rows("de", "JPEG")))],
        [row | {"index": n} for n, row in enumerate(yes_no_rows("de")[1:])],
    ],
    ids=["encoded again", "no ids", "neither ids nor bytes", "numbered afresh", "a lost row"],
)
def test_a_translation_alone_gets_the_english_images(tmp_path, german):
    write_table(tmp_path / "pope_en.tsv", yes_no_rows("en"))
    write_table(tmp_path / "pope_de.tsv", german)
    english, ours = (
        {doc["question"].split()[1] for doc in asked(task, tmp_path, subset=0.25)[task]}
        for task in ("pope_en", "pope_de")
    )
    assert (len(english), ours) == (10, english)


def test_without_english_the_first_language_leads(tmp_path):
    write_table(tmp_path / "pope_de.tsv", yes_no_rows("de"))
    write_table(tmp_path / "pope_it.tsv", yes_no_rows("it", "JPEG"))
    docs = asked(["pope_it", "pope_de"], tmp_path, subset=0.1)
    assert [it["id"] for it in docs["pope_it"]] == [it["id"] for it in docs["pope_de"]]
    assert len(docs["pope_de"]) == 8


def test_a_limit_cuts_the_subset_and_an_argument_overrides_the_environment(tmp_path, monkeypatch):
    write_table(tmp_path / "ai2d_en.tsv", choice_rows())
    monkeypatch.setenv("MVLM_SUBSET", "0.2")
    docs = asked("ai2d_en", tmp_path)["ai2d_en"]
    assert (len(docs), asked("ai2d_en", tmp_path, limit=5)["ai2d_en"]) == (12, docs[:5])
    whole = evaluate(answering(), "ai2d_en", str(tmp_path), subset=1)
    assert whole["n-samples"]["ai2d_en"]["effective"] == 60
    assert "subset" not in whole["configs"]["ai2d_en"]["metadata"]


@pytest.mark.parametrize("share", [0, 10, -0.1, "10%", "nan", True, [0.1]])
def test_what_is_no_share_is_refused(share):
    with pytest.raises(InputError, match=r"above 0 and up to 1, such as 0\.1"):
        evaluate(answering(), "ai2d_en", subset=share)


@pytest.mark.parametrize("seed", range(5))
def test_subsets_are_nested_in_proportion_and_blind_to_the_order_of_rows(seed):
    pick = random.Random(seed).choice
    items = items_of([(pick("aaaabbc"), pick([1] * 20 + [2, 3, 11])) for _ in range(1500)])
    totals, smaller = Counter(it.category for it in items), set()
    for share in (0.001, 0.1, 0.25, 0.6, 1):
        drawn = draw(items, BENCHMARKS["scienceqa"], share, seed)
        assert smaller < drawn == draw(shuffled(items), BENCHMARKS["scienceqa"], share, seed)
        images = {items[it].image for it in drawn}
        assert drawn == {it.position for it in items if it.image in images}
        assert len(drawn) == pytest.approx(share * len(items), abs=25)
        counts, smaller = Counter(items[it].category for it in drawn), drawn
        assert all(abs(counts[it] - share * totals[it]) < 20 for it in totals)


def test_every_image_has_the_same_chance_however_rare_its_category():
    items = items_of([("common", 1)] * 14 + [("common", 9), ("rare", 1), *((it, 1) for it in "wxyz")])
    counts = Counter(it for seed in range(600) for it in draw(items, BENCHMARKS["ai2d"], 0.25, seed))
    assert all(counts[it.position] / 600 == pytest.approx(0.25, abs=0.06) for it in items)


@pytest.mark.parametrize(("share", "least", "most"), [(0.001, 1, 14), (0.1, 2, 119)])
def test_every_subtask_is_asked(share, least, most):
    items = items_of(
        [(it, 2) for it, count in zip(MME_SUBTASKS, MME_IMAGES, strict=True) for _ in range(count)]
    )
    rows = Counter(items[it].category for it in draw(items, BENCHMARKS["mme"], share))
    assert (len(rows), min(rows.values()), rows.total()) == (14, 2 * least, 2 * most)


def test_a_text_only_translation_in_another_order_gets_the_english_rows(tmp_path):
    write_table(tmp_path / "pope_en.tsv", yes_no_rows("en"))
    write_table(tmp_path / "words.tsv", shuffled(without(yes_no_rows("de"), "image", "answer")))
    (tmp_path / "data.yaml").write_text("default: .\npope_de: {file: words.tsv, text_only: true}")
    docs = asked(["pope_en", "pope_de"], tmp_path / "data.yaml", subset=0.25)
    assert [it["question"][2:] for it in docs["pope_de"]] == [it["question"][2:] for it in docs["pope_en"]]
    assert len(docs["pope_de"]) == 20
