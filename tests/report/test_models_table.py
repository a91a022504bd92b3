"""A row for each model: who is ranked against whom, the reader, the mean, checkpoints, LaTeX and the card."""

import csv
import json
import random
import re
import shutil
import subprocess

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from lmeval_mvlm.pack.errors import InputError
from lmeval_mvlm.runs.opening import load_runs
from tests.report.making import (
    CODES,
    HOSTILE,
    answering,
    as_a_terminal,
    choice_rows,
    edit_results,
    reported,
    run_on,
    saved_run,
)
from tests.support import evaluate, mvlm

ROWS = choice_rows(120, 1)
# The first of the 120 questions that each model gets right, in English and in German.
SKILLS = {"strong": (100, 60), "close": (97, 90), "weak": (80, 87)}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("models"), dict.fromkeys(("ai2d_en", "ai2d_de"), ROWS)
    return {
        name: run_on(
            folder / name, tables, lambda doc, it=it: doc["position"] < it[doc["language"] == "de"], name=name
        )
        for name, it in SKILLS.items()
    }


def copied(run, target, name, step=None):
    def rename(content):
        content["model_name"] = name
        content["config"] |= {} if step is None else {"step": step}

    edit_results(shutil.copytree(run, target), rename)
    return target


def standings(runs, code="en"):
    return [run["benchmarks"]["ai2d"]["scores"][code]["standing"] for run in runs]


def written(file, *arguments):
    code, _, err = mvlm("report", *arguments, "--out", file)
    assert code == 0, err
    return file.read_text()


def test_the_best_and_its_ties_are_marked_in_every_format(models, tmp_path):
    runs = reported(*models.values())
    assert (standings(runs), standings(runs, "de")) == (["best", "tied", "worse"], ["worse", "best", "tied"])
    arguments = *models.values(), "--mean", "de"
    rows = [line.split() for line in mvlm("report", *arguments)[1].splitlines()]
    assert ["strong", "83.3^", "50.0", "50.0", "-33.3*"] in rows
    assert ["close", "80.8=", "75.0^", "75.0^", "-5.8*"] in rows
    assert "| close | 80.8 = | **75.0** |" in written(tmp_path / "t.md", *arguments)
    assert r"close & $80.8$\rlap{$^{\dagger}$} & $\mathbf{75.0}$" in written(tmp_path / "t.tex", *arguments)
    table = csv.DictReader(written(tmp_path / "t.csv", *arguments).splitlines())
    assert [row["multilingual_standing"] for row in table] == ["worse", "best", "tied"]


def test_ties_are_paired_whatever_the_order_of_the_rows(models, tmp_path):
    # 10 losses and no gain. The two scores' own intervals overlap widely.
    other = run_on(tmp_path, {"ai2d_en": ROWS[::-1]}, lambda doc: int(doc["id"]) < 90, name="reversed")
    runs = reported(models["strong"], other)
    first, second = (run["benchmarks"]["ai2d"]["scores"]["en"] for run in runs)
    assert (second["high"] > first["low"], standings(runs)) == (True, ["best", "worse"])


@pytest.mark.parametrize(
    "options",
    [
        {"blind": True},
        {"subset": 0.5},
        {"limit": 100},
        {"prompt": "english"},
        {"rows": choice_rows(120, 1, seed=1)},
        {"edit": lambda content: content["versions"].update(ai2d_en=99)},
        {"edit": lambda content: content["configs"]["ai2d_en"]["metadata"].update(sample=True)},
    ],
    ids=["blind", "subset", "limit", "prompt", "rows", "version", "sample"],
)
def test_runs_that_were_not_asked_alike_are_not_ranked_together(models, tmp_path, options):
    options = dict(options)
    rows, edit = options.pop("rows", ROWS), options.pop("edit", lambda content: None)
    edit_results(perfect := run_on(tmp_path, {"ai2d_en": rows}, name="perfect", **options), edit)
    given = models["strong"], perfect, models["weak"]
    runs = reported(*given)
    assert (standings(runs), [run["group"] for run in runs]) == (["best", None, "worse"], [0, 1, 0])
    out = mvlm("report", *given)[1]
    assert out.count("Reader: multilingual.") == 2
    assert "Runs under different headings" in out


def test_as_many_rows_that_are_other_rows_are_not_ranked_together(tmp_path):
    halves = [
        run_on(tmp_path / str(start), {"ai2d_en": ROWS[:8]}, samples={"ai2d_en": [start, start + 1]})
        for start in (0, 4)
    ]
    assert standings(reported(*halves)) == [None, None]


def test_a_frame_that_was_reworded_is_not_ranked_with_the_old_one(models, tmp_path):
    [log] = copied(models["weak"], tmp_path / "run", "reworded").glob("*/samples_ai2d_en_*")
    log.write_text(log.read_text().replace('"prompt_hash": "', '"prompt_hash": "0'))
    runs = reported(models["strong"], tmp_path / "run")
    assert (standings(runs), "[wording " in runs[1]["label"]) == ([None, None], True)


def test_without_a_log_a_lower_score_is_neither_tied_nor_worse(models, tmp_path):
    for log in copied(models["weak"], tmp_path / "run", "bare").glob("*/samples_*"):
        log.unlink()
    assert standings(reported(models["strong"], tmp_path / "run")) == ["best", "untested"]


@pytest.mark.parametrize("recorded", [False, True])
def test_checkpoints_come_by_step_and_the_best_is_named_with_its_ties(models, tmp_path, recorded):
    for step, skill in ((1000, "weak"), (10000, "close"), (2000, "strong")):
        name = "mine" if recorded else f"mine/checkpoint-{step}"
        copied(models[skill], tmp_path / f"at{step}", name, step if recorded else None)
    report = json.loads(mvlm("report", tmp_path, "--mean", "de", "--json")[1])
    [sweep] = report["sweeps"]
    assert [run["step"] for run in report["runs"]] == sweep["steps"] == [1000, 2000, 10000]
    choices = {code: (it["best"], it["tied"]) for code, it in sweep["choices"].items()}
    assert choices == {"multilingual": ([10000], [1000]), "en": ([2000], [10000])}
    out = mvlm("report", tmp_path)[1]
    assert re.findall(r"^step (\d+)", out, re.MULTILINE) == ["1000", "2000", "10000"]
    assert (
        "of mine in English: step 2000, with 83.3 out of 100 on AI2D. Not significantly worse: step 10000"
        in out
    )


def test_a_folder_gives_its_own_run_and_those_of_the_output_folders_in_it(models, tmp_path):
    folder = copied(models["weak"], tmp_path / "runs", "mine/checkpoint-1")
    copied(models["strong"], folder / "later", "mine/checkpoint-2")
    assert [run["step"] for run in reported(folder)] == [1, 2]
    assert json.loads(mvlm("compare", folder, folder / "later", "--json")[1])["worse"] is False


def test_checkpoints_of_two_trainings_are_no_sweep(models, tmp_path):
    runs = [
        copied(models["weak"], tmp_path / it, f"{it}/checkpoint-{step}") for it, step in (("a", 9), ("b", 5))
    ]
    report = json.loads(mvlm("report", *runs, "--json")[1])
    assert (report["sweeps"], [run["step"] for run in report["runs"]]) == ([], [9, 5])


def test_the_best_checkpoint_weighs_every_benchmark_the_same(suite, tmp_path):
    folder, results = suite
    runs = [copied(folder, tmp_path / str(step), "mine", step) for step in (0, 1)]
    [sweep] = json.loads(mvlm("report", *runs, "--json")[1])["sweeps"]
    metrics = {"mmbench": "circular_acc", "scienceqa": "acc", "mme": "score", "pope": "f1", "ai2d": "acc"}
    scores = [
        results[f"{name}_multilingual"][f"{metric},multilingual"] * (1 / 28 if name == "mme" else 100)
        for name, metric in metrics.items()
    ]
    assert sweep["choices"]["multilingual"]["points"] == pytest.approx([sum(scores) / 5] * 2)


def test_the_papers_reader_gives_lm_evals_figures_for_it_or_none(tmp_path):
    pick = random.Random(0).choice
    model = answering(lambda doc: pick([True, False, f"{doc['gold']}, or so I would think, all in all."]))
    results = evaluate(model, ["ai2d_en", "ai2d_de", "pope_en", "pope_de"], output=tmp_path)["results"]
    [run] = reported(tmp_path, "--reader", "vlmevalkit")
    for code in ("en", "de"):
        score, stored = run["benchmarks"]["ai2d"]["scores"][code], results[f"ai2d_{code}"]
        assert (score["value"], score["unread"]) == (stored["acc,vlmevalkit"], stored["unread,vlmevalkit"])
    assert any(
        results[it]["acc,vlmevalkit"] != results[it]["acc,multilingual"] for it in ("ai2d_en", "ai2d_de")
    )
    pope = run["benchmarks"]["pope"]
    assert (pope["scores"]["de"]["value"], pope["gaps"]["de"]["value"]) == (None, None)
    assert "--prompt english" in " ".join(run["notes"])
    assert run["provenance"] == "Reader: vlmevalkit. Prompt: native. Data: sample."


def test_a_chosen_mean_says_what_it_covers(pope):
    line = reported(pope, "--mean", "FR, de,de")[0]["benchmarks"]["pope"]
    for part in (line["scores"], line["gaps"]):
        assert part["multilingual"]["value"] == pytest.approx((part["de"]["value"] + part["fr"]["value"]) / 2)
    assert line["mean_of"] == ["de", "fr"]
    assert "The mean covers DE and FR." in mvlm("report", pope, "--mean", "fr,de")[1]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--mean=de,pt", "'pt', which no run has"),
        ("--mean=en,de", "Leave en out"),
        ("--reader=gpt", "vlmevalkit"),
    ],
)
def test_a_mean_or_reader_that_cannot_be_had_is_refused(pope, option, message):
    code, out, err = mvlm("report", pope, option)
    assert (code, out, message in err) == (2, "", True)


def test_a_blind_run_stands_beside_its_sighted_one(models, tmp_path):
    blind = run_on(tmp_path, {"ai2d_en": ROWS}, lambda doc: doc["position"] < 60, name="strong", blind=True)
    out = mvlm("report", models["strong"], blind)[1]
    assert ["EN", "83.3", "50.0", "+33.3*"] in [line.split()[:4] for line in out.splitlines()]
    assert "| AI2D acc | EN | 83.3 | 50.0 | +33.3" in written(tmp_path / "t.md", models["strong"], blind)
    [found] = json.loads(mvlm("report", models["strong"], blind, "--json")[1])["blindness"]
    assert (found["sighted_run"], found["tasks"]["ai2d_en"]["gain"]["value"]) == (0, pytest.approx(1 / 3))


def test_causes_are_given_unprompted_and_in_a_pipe_on_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # a parent process that uses readline passes this on
    tables = dict.fromkeys(("ai2d_en", "ai2d_de"), ROWS)
    run = run_on(tmp_path, tables, lambda doc: doc["language"] == "en" or doc["position"] % 3 > 0 or "Hm.")
    [first, *_] = reported(run)[0]["benchmarks"]["ai2d"]["causes"]["de"]
    assert first["size"] == pytest.approx(1 / 3)
    for text in (mvlm("report", run)[1], written(tmp_path / "t.md", run)):
        assert f"AI2D, German: {first['sentence']}" in text


def test_a_card_loads_with_the_hubs_library_and_owns_up_to_a_sample(pope, tmp_path):
    edit_results(pope, lambda content: content.update(model_name="/home/someone/no: #1"))
    text = written(tmp_path / "card.yaml", pope)
    card, scores = ModelCard(f"---\n{text}---\n").data, reported(pope)[0]["benchmarks"]["pope"]["scores"]
    assert (card.model_name, "someone" in text) == ("no: #1", False)
    assert {it.dataset_config: it.metric_value for it in card.eval_results} == {
        code: round(100 * it["value"], 2) for code, it in scores.items()
    }
    assert all("sample" in it.dataset_name and "sample" in it.dataset_type for it in card.eval_results)
    assert "mean of DE, ES, FR and IT" in card.eval_results[-1].dataset_name


@pytest.mark.parametrize(("subset", "expected"), [(None, "org/data"), (0.1, "ai2d-10-subset")])
def test_only_a_score_on_the_whole_dataset_has_its_id(models, tmp_path, subset, expected):
    def from_the_hub(content):
        for config in content["configs"].values():
            config["metadata"] |= {"subset": subset, "data": None}
            config["metadata"]["source"] |= {"kind": "hub", "location": "org/data"}

    edit_results(run := copied(models["weak"], tmp_path / "run", "org/m"), from_the_hub)
    card = ModelCard(f"---\n{written(tmp_path / 'card.yaml', run)}---\n").data
    assert (card.model_name, {it.dataset_type for it in card.eval_results}) == ("org/m", {expected})
    code, _, err = mvlm("report", run, models["strong"], "--out", tmp_path / "two.yaml")
    assert (code, "one model" in err, (tmp_path / "two.yaml").exists()) == (2, True, False)


@pytest.fixture(scope="module")
def ten(suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ten")
    names = [
        "HuggingFaceTB/SmolVLM-256M-Instruct",
        "/home/someone/my_run",
        *(f"org/m{it}" for it in range(8)),
    ]
    for place, name in enumerate(names):
        copied(suite[0], folder / str(place), name)
    with pytest.MonkeyPatch.context() as patch:
        as_a_terminal(patch)
        return mvlm("report", folder, "--out", folder / "ten.tex")[1], (folder / "ten.tex").read_text()


def test_ten_models_and_five_benchmarks_are_one_table_in_80_columns(ten):
    lines = ten[0].splitlines()
    assert max(map(len, lines)) <= 80
    assert [line.split() for line in lines if " EN " in line] == [["EN", "Mean"] * 5]
    assert "someone" not in ten[1]


def test_the_latex_compiles_and_ten_models_take_half_a_page(ten, pope, models, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    edit_results(pope, lambda content: content.update(model_name=HOSTILE))
    others = [written(tmp_path / "t.tex", *runs) for runs in ([pope], [pope, *models.values()])]
    boxed = re.sub(r"\\(begin|end)\{table\*\}", "", ten[1])
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\makeatletter\def\@captype{table}"
        rf"\setbox2=\vbox{{{boxed}}}\typeout{{HEIGHT \the\ht2}}{''.join(others)}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "Overfull" in done.stdout) == (0, False), done.stdout
    assert float(re.search(r"HEIGHT ([\d.]+)", done.stdout)[1]) < 550 / 2  # the article class's text height


def test_a_name_stays_text_in_a_row_of_markdown(models, tmp_path):
    text = written(tmp_path / "t.md", copied(models["weak"], tmp_path / "run", HOSTILE), models["strong"])
    cells = [it for it in MarkdownIt().enable("table").parse(text) if it.children and "1+1" in it.content]
    assert {part.type for cell in cells[:1] for part in cell.children} == {"text"}
    assert "".join(part.content for part in cells[0].children) == HOSTILE.replace("\x1b", " ")


def test_twenty_languages_fit_in_80_columns(pope, monkeypatch):
    codes = [first + second for first in "qx" for second in "abcdefgh"][:15]

    def add_languages(content):
        for part in ("results", "configs", "n-samples"):
            content[part] |= {f"pope_{code}": content[part]["pope_de"] for code in codes}

    edit_results(pope, add_languages)
    [log] = pope.glob("*/samples_pope_de_*")
    for code in codes:
        shutil.copy(log, log.with_name(log.name.replace("_de_", f"_{code}_")))
    as_a_terminal(monkeypatch)
    lines = mvlm("report", pope)[1].splitlines()
    assert max(map(len, lines)) <= 80
    assert [line.split()[0].lower() for line in lines if "]" in line] == [*CODES, *codes, "mean"]


def test_runs_share_their_questions_and_replies_on_disk_cannot_go_stale(models, tmp_path):
    places = [models["strong"], copied(models["weak"], tmp_path / "run", "weak")]
    first, second = load_runs(places, room=0)
    assert first.tasks["ai2d_en"].questions is second.tasks["ai2d_en"].questions
    assert second.tasks["ai2d_en"].log.replies == load_runs(places[1:])[0].tasks["ai2d_en"].log.replies
    [log] = places[1].glob("*/samples_ai2d_de_*")
    log.write_text(log.read_text().replace('"resps": [["A"', '"resps": [["B"'))
    with pytest.raises(InputError, match="has changed"):
        second.tasks["ai2d_de"].log.replies[0]


def test_a_log_that_is_not_strict_json_is_read(tmp_path):
    evaluate(answering(lambda doc: f"{doc['gold']} \ud83d"), "pope_en", output=tmp_path)
    [run] = load_runs([tmp_path])
    assert {reply[-1] for reply in run.tasks["pope_en"].log.replies} == {"\ud83d"}


def test_a_card_and_a_plot_own_up_to_a_chosen_mean_and_reader(models, tmp_path):
    chosen = models["weak"], "--mean", "de", "--reader", "vlmevalkit", "--out", tmp_path / "plot.svg"
    results = ModelCard(f"---\n{written(tmp_path / 'card.yaml', *chosen)}---\n").data.eval_results
    assert [it.dataset_config for it in results] == ["en", "de", "mean-de"]
    assert {it.metric_name for it in results} == {"accuracy, vlmevalkit reader"}
    assert all(
        it in (tmp_path / "plot.svg").read_text() for it in ("The mean covers DE.", "Reader: vlmevalkit.")
    )


def test_the_papers_reader_on_saved_translated_yes_and_no_is_called_into_doubt(tmp_path):
    rows = [{"question": f"Gibt es {row} Hunde?", "answer": "yes", "prediction": "Ja"} for row in range(4)]
    run, doubt = saved_run(tmp_path, "pope_de", rows), "knows only the English yes and no"
    assert doubt in written(tmp_path / "t.tex", run, "--reader", "vlmevalkit").partition(r"\caption")[2]
    assert doubt not in mvlm("report", run)[1]


def test_beside_a_blind_run_a_language_without_a_score_is_named(tmp_path):
    for blind in (False, True):
        evaluate(answering(), ["pope_en", "pope_de"], output=tmp_path / str(blind), blind=blind)
    assert "No score for German: the vlmevalkit" in mvlm("report", tmp_path, "--reader", "vlmevalkit")[1]
