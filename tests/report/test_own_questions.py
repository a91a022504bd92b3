"""Languages with their own questions, benchmarks with no English, and those where English has more."""

import json
import shutil
import subprocess

import pytest

from lmeval_mvlm import load_run
from lmeval_mvlm.callback import flat_figures
from tests.report.browsing import page_of
from tests.report.making import as_a_terminal, choice_rows, edit_results, picture, reported, run_on
from tests.support import mvlm

DECLARATIONS = {
    "signs": "languages: [de, ko, th]\nparallel: false\npooled: true",
    "scenes": "languages: [en, de, fr]\nparallel: false",
    "twins": "languages: [en, de, fr]\nparallel: true\nenglish_has_more: true",
}


def own_rows(count, first_image):
    return choice_rows(count, image=lambda row: picture(first_image + row // 2))


SIGNS = {"signs_de": own_rows(120, 0), "signs_ko": own_rows(60, 100), "signs_th": own_rows(20, 200)}
TWINS = {"twins_en": choice_rows(120), "twins_de": choice_rows(120)[:80], "twins_fr": choice_rows(120)[80:]}


@pytest.fixture(scope="module")
def declarations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    for name, lines in DECLARATIONS.items():
        (folder / f"{name}.yml").write_text(f"name: {name}\nkind: choice\n{lines}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MVLM_BENCHMARKS", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def declared(declarations, monkeypatch):
    """Each test starts without the environment's settings."""
    monkeypatch.setenv("MVLM_BENCHMARKS", str(declarations))


@pytest.fixture(scope="module")
def signs(declarations, tmp_path_factory):
    """The first model is better in the mean of the languages, and the second over the pooled questions."""
    folder = tmp_path_factory.mktemp("signs")
    skills = {"small": {"de": 30, "ko": 30, "th": 20}, "large": {"de": 100, "ko": 30, "th": 2}}
    return [
        run_on(folder / name, SIGNS, lambda doc, it=it: doc["position"] < it[doc["language"]], name=name)
        for name, it in skills.items()
    ]


@pytest.fixture(scope="module")
def twins(declarations, tmp_path_factory):
    """English is right on all of the German rows and on none of the French."""
    limits = {"en": 80, "de": 40, "fr": 90}
    return run_on(
        tmp_path_factory.mktemp("twins"), TWINS, lambda doc: int(doc["id"]) < limits[doc["language"]]
    )


def width(figure):
    return figure["high"] - figure["low"]


def test_a_pooled_mean_rests_on_every_question(signs):
    line = reported(signs[1])[0]["benchmarks"]["signs"]
    mean = line["scores"]["multilingual"]
    assert mean["value"] == pytest.approx(132 / 200)
    assert mean["items"] == 200
    assert width(mean) < width(line["scores"]["de"])
    assert flat_figures(load_run(signs[1]).summary.runs[0], "m")["m_multilingual"] == mean["value"]


def test_runs_are_ranked_and_compared_by_the_pooled_mean(signs):
    means = [run["benchmarks"]["signs"]["scores"]["multilingual"] for run in reported(*signs)]
    assert [mean["standing"] for mean in means] == ["worse", "best"]
    code, out, _ = mvlm("compare", *signs, "--json")
    comparison = json.loads(out)
    assert (code, comparison["languages"]) == (1, ["de", "ko", "th"])
    assert [task for task, verdict in comparison["guarded"].items() if verdict["worse"]] == ["signs_th"]
    mean = comparison["tasks"]["signs_multilingual"]
    assert (mean["base"], mean["new"], mean["change"]["value"]) == pytest.approx((0.4, 0.66, 0.26))
    assert mean["change"]["low"] > 0


def test_a_training_without_english_has_a_best_step_and_no_verdict_on_english(signs, tmp_path):
    for step, run in enumerate([*signs, signs[0]]):
        copy = shutil.copytree(run, tmp_path / "runs" / str(step))
        edit_results(copy, lambda content, step=step: content.update(model_name=f"mine/checkpoint-{step}"))
    [sweep] = json.loads(mvlm("report", tmp_path / "runs", "--json")[1])["sweeps"]
    assert (sweep["choices"]["multilingual"]["best"], sweep["english"]) == ([1], [])
    assert "Step 1 scores highest" in page_of(tmp_path / "page.html", tmp_path / "runs").read_text()


def test_without_english_the_data_passes_the_check_and_the_plot_has_the_scores(signs, tmp_path):
    code, out, _ = mvlm("check", "--data", signs[0].with_name("data"))
    assert code == 0
    assert "English" not in out
    assert mvlm("report", signs[0], "--out", tmp_path / "plot.svg")[0] == 0
    assert "<!-- Score -->" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("shared", [False, True], ids=["own images", "shared images"])
def test_equal_ids_mean_nothing_but_shared_images_are_drawn_together(tmp_path, shared):
    tables = {"scenes_de": own_rows(200, 0), "scenes_fr": own_rows(200, 0 if shared else 100)}
    [run] = reported(run_on(tmp_path, tables, lambda doc: doc["position"] < 100))
    scores = run["benchmarks"]["scenes"]["scores"]
    expected = 1 if shared else 0.5**0.5
    assert width(scores["multilingual"]) / width(scores["de"]) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("benchmark", ["scenes", "ai2d"], ids=["declared", "found not to pair"])
def test_a_difference_between_different_questions_is_never_called_a_loss(tmp_path, visit, benchmark):
    tables = {f"{benchmark}_en": own_rows(60, 0), f"{benchmark}_de": choice_rows(50, 1, seed=1)}
    run = run_on(tmp_path, tables, lambda doc: doc["language"] == "en" or "Hm.")
    line = reported(run)[0]["benchmarks"][benchmark]
    assert not line["causes"]
    assert bool(line["gaps"]) == (benchmark == "ai2d")
    assert not load_run(run).items.lost.any()
    terminal = mvlm("report", run)[1]
    verdict = visit(page_of(tmp_path / "page.html", run)).locator("#verdict").inner_text()
    for text in (terminal, verdict):
        assert "may come from the questions" in text
        assert [word for word in ("loss", "lose", "below English", "0*") if word in text] == []


def test_a_gap_is_to_the_english_twins_of_the_languages_own_rows(twins):
    line = reported(twins)[0]["benchmarks"]["twins"]
    found = {code: (gap["english"], gap["value"], gap["items"]) for code, gap in line["gaps"].items()}
    assert found == {"de": (1, -0.5, 80), "fr": (0, 0.25, 40), "multilingual": (0.5, -0.125, 120)}
    checked = json.loads(mvlm("check", "--data", twins.with_name("data"), "--json")[1])["twins_fr"]
    assert checked["rows"] == 40
    assert "row_missing" not in {fault["kind"] for fault in checked["faults"]}


def test_each_table_shows_the_english_score_that_a_gap_is_to(twins, tmp_path, monkeypatch):
    as_a_terminal(monkeypatch)
    terminal = mvlm("report", twins, "--out", tmp_path / "t.md", "--out", tmp_path / "t.tex")[1]
    [french] = [line.split() for line in terminal.splitlines() if line.startswith("  FR")]
    assert (french[1], french[4], french[5]) == ("25.0", "0.0", "+25.0*")
    assert "40 to 120 items" in terminal
    assert " | 0.0 | +25.0" in (tmp_path / "t.md").read_text()
    table, _, caption = (tmp_path / "t.tex").read_text().partition(r"\caption")
    assert r"\quad In EN &  & $100.0$ & $0.0$ & $50.0$" in table
    assert "not simply the difference between the two scores" in caption


def test_the_twins_need_not_be_run_for_the_mean(twins, tmp_path):
    alone = run_on(
        tmp_path,
        {task: TWINS[task] for task in ("twins_de", "twins_fr")},
        lambda doc: doc["position"] % 4 < 2,
    )
    scores = reported(alone)[0]["benchmarks"]["twins"]["scores"]
    assert width(scores["multilingual"]) < width(scores["de"])


def test_39_languages_fit_a_terminal_and_the_pages_of_a_paper(twins, tmp_path, monkeypatch):
    codes = [f"q{first}{second}-xx" for first in "ab" for second in "abcdefghijklmnopqrs"][:37]
    run = shutil.copytree(twins, tmp_path / "run")
    [log] = run.glob("*/samples_twins_fr_*")
    for code in codes:
        shutil.copy(log, log.with_name(log.name.replace("_fr_", f"_{code}_")))

    def add_languages(content):
        for part in ("results", "configs", "n-samples"):
            content[part] |= {f"twins_{code}": content[part]["twins_fr"] for code in codes}

    edit_results(run, add_languages)
    as_a_terminal(monkeypatch)
    terminal = mvlm("report", run, "--out", tmp_path / "table.tex")[1]
    assert max(map(len, terminal.splitlines())) <= 80
    for text in (terminal, (tmp_path / "table.tex").read_text()):
        assert all(code.upper() in text for code in codes)
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table.tex}\end{document}"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-jobname=paper", paper]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "too large" not in done.stdout
