"""`mvlm compare`"""

import json
import shutil
import tarfile

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.report.making import (
    HOSTILE,
    answering,
    choice_rows,
    edit_results,
    erring,
    picture,
    run_on,
    saved_run,
    without,
)
from tests.support import evaluate, mvlm

ROWS = choice_rows(200)
TABLES = {"ai2d_en": ROWS, "ai2d_de": ROWS}


def compared(*arguments):
    code, out, err = mvlm("compare", *arguments, "--json")
    assert code in (0, 1, 3), err
    found = json.loads(out)
    assert found["english_worse"] == (code == 1)
    return found


def refusal(*arguments):
    code, out, err = mvlm("compare", *arguments)
    assert (code, out) == (2, "")
    return err


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("base"), TABLES)


@pytest.fixture(scope="module")
def worse(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("worse"), TABLES, lambda doc: doc["position"] % 10 > 0)


@pytest.fixture
def twin(base, tmp_path):
    return shutil.copytree(base, tmp_path / "twin")


def test_a_loss_in_english_fails_the_gate_and_a_gain_passes(base, worse):
    code, out, _ = mvlm("compare", base, worse)
    assert code == 1
    assert "English got worse" in out
    change = compared(base, worse)["tasks"]["ai2d_en"]
    assert (change["base"], change["new"], change["change"]["items"]) == (1, 0.9, 200)
    assert change["change"]["low"] < -0.1 < change["change"]["high"] < 0
    assert not compared(worse, base)["english_worse"]


def test_a_loss_in_a_translation_is_shown_and_passes(base, tmp_path):
    found = compared(base, run_on(tmp_path, TABLES, lambda doc: doc["language"] == "en"))
    assert not found["english_worse"]
    assert found["tasks"]["ai2d_de"]["change"]["value"] == -1


def test_the_tolerance_is_in_points(base, worse):
    assert compared(base, worse, "--tolerance", 3)["english_worse"]
    assert not compared(base, worse, "--tolerance", 8)["english_worse"]
    for tolerance in ("-1", "nan", "100"):
        assert "--tolerance" in refusal(base, worse, "--tolerance", tolerance)


def test_mmes_tolerance_is_a_share_of_its_2800(tmp_path):
    for name, right in (("base", True), ("new", False)):
        evaluate(answering(lambda _, right=right: right), "mme_en", output=tmp_path / name)
    assert compared(tmp_path / "base", tmp_path / "new", "--tolerance", 40)["english_worse"]
    assert not compared(tmp_path / "base", tmp_path / "new", "--tolerance", 70)["english_worse"]


def test_with_no_answer_changed_a_pass_still_admits_a_loss(base, tmp_path):
    twin = run_on(tmp_path, TABLES)
    largest = compared(base, twin)["english"]["ai2d_en"]["largest_loss_not_ruled_out"]
    assert largest == pytest.approx(0.029, rel=0.1)  # none of 100 images, with two questions each
    assert f"{100 * largest:.1f} points on AI2D" in mvlm("compare", base, twin)[1]


def test_every_task_and_mean_is_compared_and_the_five_share_their_risk(suite, tmp_path):
    folder, before = suite
    after = evaluate(erring(5), "mvlm", output=tmp_path)["results"]
    found = compared(folder, tmp_path)
    assert len(found["tasks"]) == 30
    assert found["new"]["sample"]
    for task, row in found["tasks"].items():
        key = f"{row['metric']},multilingual"
        assert row["change"]["value"] == pytest.approx(after[task][key] - before[task][key])
    for task, verdict in found["english"].items():
        assert verdict["largest_loss_not_ruled_out"] > -found["tasks"][task]["change"]["low"]


def test_a_limited_run_is_compared_on_the_items_that_both_have(worse, tmp_path):
    found = compared(worse, run_on(tmp_path, {"ai2d_en": ROWS}, limit=5))
    assert (found["tasks"]["ai2d_en"]["base"], found["tasks"]["ai2d_en"]["change"]["items"]) == (0.8, 5)
    assert "fewer rows of ai2d_en" in " ".join(found["notes"])
    assert "not compared: ai2d_de" in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([ROWS[0] | {"question": "What else?"}, *ROWS[1:]], {}, "row 0 differs in its question"),
        ([ROWS[0] | {"image": picture(999)}, *ROWS[1:]], {}, "row 0 differs in its image"),
        (choice_rows(200, seed=1), {}, "gold answer"),
        ([*ROWS[1:], ROWS[0] | {"index": 999}], {}, "only 199 in common"),
        (ROWS, {"prompt": "english"}, "the `prompt` setting is 'native' in BASE and 'english' in NEW"),
        (ROWS, {"gen_kwargs": "max_gen_toks=8"}, "max_gen_toks is 1024 in BASE and 8 in NEW"),
        (ROWS, {"gen_kwargs": "repetition_penalty=1.1"}, "repetition_penalty"),
        (ROWS, {"system_instruction": "Be brief."}, "different prompts"),
    ],
)
def test_runs_that_differ_in_more_than_the_model_are_refused(base, tmp_path, rows, options, cause):
    assert cause in refusal(base, run_on(tmp_path, {"ai2d_en": rows}, **options))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"versions": {"ai2d_de": 99}}, "task versions"),
        ({"system_instruction": "Be brief."}, "system instruction"),
        ({"chat_template": "{{ messages }}"}, "--apply_chat_template"),
        ({"chat_template": ""}, "--apply_chat_template"),
        ({"config": {"model": "mvlm-hf"}}, "False in BASE and True in NEW"),
    ],
)
def test_recorded_differences_are_refused(base, twin, entry, cause):
    edit_results(twin, lambda content: content.update(entry))
    assert cause in refusal(base, twin)


def test_a_penalty_left_to_the_server_is_named_and_not_refused(base, twin):
    def as_for_a_server(content):
        decoding = content["configs"]["ai2d_en"]["generation_kwargs"]
        del decoding["repetition_penalty"]
        decoding["stop"] = None

    edit_results(twin, as_for_a_server)
    found = compared(base, twin)
    assert not found["english_worse"]
    assert "repetition penalty (1.0 in BASE, the server's in NEW)" in " ".join(found["notes"])


def test_another_image_setting_is_named(twin, tmp_path):
    other = shutil.copytree(twin, tmp_path / "other")
    for run, settings in ((twin, {}), (other, {"max_pixels": 9})):
        config = {"model": "mvlm-hf", "mvlm": {"engine": {"image_settings": settings}}}
        edit_results(run, lambda content, config=config: content.update(config=config))
    assert "image settings ({} in BASE, {'max_pixels': 9} in NEW)" in " ".join(compared(twin, other)["notes"])


def test_a_log_scored_on_its_own_is_compared_on_what_it_records(base, tmp_path):
    log = shutil.copy(next(base.glob("*/samples_ai2d_en*")), tmp_path)
    assert mvlm("score", log, "--out", tmp_path / "again")[0] == 0
    assert "could not be checked" in " ".join(compared(base, tmp_path / "again")["notes"])


def test_runs_without_english_or_a_valid_interval_are_refused(base, twin, tmp_path):
    assert "no English task in common" in refusal(base, run_on(tmp_path, {"ai2d_de": ROWS}))
    next(twin.glob("*/samples_ai2d_en*")).unlink()
    assert "ai2d_en has no valid interval: in NEW, there is no sample log" in refusal(base, twin)
    evaluate(answering(), "mme_en", output=tmp_path / "cut", limit=3)
    assert "mme_en has no valid interval: it needs a whole pair" in refusal(
        tmp_path / "cut", tmp_path / "cut"
    )


def test_saved_replies_are_compared_if_their_images_are_known(base, tmp_path):
    rows = [row | {"prediction": "A", "image_path": f"{row['index'] // 2}.png"} for row in ROWS]
    named = saved_run(tmp_path, "ai2d_en", without(rows, "image"), "named")
    bare = saved_run(tmp_path, "ai2d_en", without(rows, "image", "image_path"), "bare")
    assert "no prompt or decoding settings" in " ".join(compared(named, named)["notes"])
    assert "which rows share an image" in refusal(bare, bare)
    assert compared(base, bare)["english_worse"]


def test_a_crash_is_not_taken_for_a_verdict(base, twin):
    edit_results(twin, lambda content: content["configs"]["ai2d_en"].update(generation_kwargs="garbled"))
    assert mvlm("compare", base, twin)[0] == 2


@pytest.fixture(scope="module")
def german_lost(tmp_path_factory):
    def right(doc):
        return doc["language"] == "en" or doc["position"] % 5 > 0

    return run_on(tmp_path_factory.mktemp("german"), TABLES, right, name=HOSTILE + " @someone")


@pytest.mark.parametrize(("languages", "code"), [("en", 0), ("de", 1), ("EN, de", 1), ("all", 1)])
def test_the_gate_guards_the_languages_that_it_is_told(base, german_lost, languages, code):
    got, out, _ = mvlm("compare", base, german_lost, "--languages", languages)
    assert (got, "German got worse." in out) == (code, bool(code))
    assert "Lost: German on AI2D (-20.0).\nNo clear change in the other task." in out


def test_the_json_says_nothing_of_english_unless_it_is_guarded(base, german_lost):
    found = json.loads(mvlm("compare", base, german_lost, "--languages", "de", "--json")[1])
    assert (found["worse"], found["english_worse"], found["english"]) == (True, None, {})
    assert (found["languages"], found["guarded"]["ai2d_de"]["worse"]) == (["de"], True)
    assert compared(german_lost, base)["changes"][0] == "Gained: German on AI2D (+20.0)."


def test_a_language_that_cannot_be_guarded_is_refused(base, tmp_path):
    assert "no Spanish task in common" in refusal(base, base, "--languages", "en,es")
    assert "Unknown language 'german'" in refusal(base, base, "--languages", "german")
    assert "names no language" in refusal(base, base, "--languages", ",")
    assert "no German task" in refusal(base, run_on(tmp_path, {"ai2d_en": ROWS}), "--languages", "all")


def test_the_markdown_has_the_verdict_and_keeps_names_as_text(base, german_lost, tmp_path):
    file = tmp_path / "new" / "gate.md"
    assert mvlm("compare", base, german_lost, "--languages", "de", "--out", file)[0] == 1
    page = BeautifulSoup(MarkdownIt("commonmark").enable("table").render(file.read_text()), "html.parser")
    assert page.h3.text == "Failed: German got worse."
    assert [it.text for it in page.select("details tr")[2]("td")][:5] == [
        "ai2d_de",
        "acc",
        "100.0",
        "80.0",
        "-20.0*",
    ]
    assert ("<img src=x" in page.text, page.img, "@someone" in page.text) == (True, None, False)
    refusal(base, tmp_path / "missing", "--out", file)
    assert file.read_text().startswith("### Refused")
    assert "end" in refusal(base, base, "--out", tmp_path / "results.json")


@pytest.mark.parametrize("other", [None, 0.5])
def test_a_subset_is_compared_with_a_larger_run_on_their_common_rows(tmp_path, other):
    tables = {task: without(rows, "index") for task, rows in TABLES.items()}
    larger = run_on(tmp_path / "larger", tables, subset=other)
    small = run_on(tmp_path / "small", tables, lambda doc: doc["position"] % 2 > 0, subset=0.2)
    for pair, change in (((larger, small), -0.5), ((small, larger), 0.5)):
        found = compared(*pair)["tasks"]["ai2d_de"]["change"]
        assert (found["value"], found["items"]) == (change, 40)
    assert "NEW  scripted (20% subset)" in mvlm("compare", larger, small)[1]


def test_contrastive_decoding_passes_english_and_fails_spanish(real_data, tmp_path):
    with tarfile.open(real_data / "saved" / "pope_languages.tar.xz") as archive:
        wanted = (it for it in archive if it.name.endswith(("_en.tsv", "_es.tsv")))
        archive.extractall(tmp_path, wanted, filter="data")
    for model in ("llava-1.5-7b", "llava-1.5-7b-vcd"):
        assert mvlm("score", tmp_path / model, "--out", tmp_path / "runs")[0] == 0
    code, out, _ = mvlm("compare", *sorted(tmp_path.glob("runs/llava*")), "--languages", "en,es", "--json")
    found = json.loads(out)
    assert (code, found["verdict"][0]) == (1, "Spanish got worse.")
    assert found["english"]["pope_en"] == {
        "worse": False,
        "undecided": False,
        "largest_loss_not_ruled_out": 0,
    }


def test_a_pull_request_names_a_local_model_by_the_end_of_its_path(base, twin, tmp_path):
    edit_results(twin, lambda content: content.update(model_name="/home/private/out/final"))
    mvlm("compare", base, twin, "--out", tmp_path / "gate.md")
    assert "- NEW: final\n" in (tmp_path / "gate.md").read_text()
