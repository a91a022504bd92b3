"""The table and the plot in each format."""

import csv
import html
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from lmeval_mvlm.data.load import Loader
from lmeval_mvlm.report import report_runs
from lmeval_mvlm.report.plot import summary_plot
from lmeval_mvlm.runs.opening import load_runs
from lmeval_mvlm.stats.summary import summarise
from tests.report.making import HOSTILE, answering, as_a_terminal, edit_results, reported
from tests.support import evaluate, mvlm


def written(run, file):
    code, _, err = mvlm("report", run, "--out", file)
    assert code == 0, err
    return file.read_text(errors="replace")


@pytest.fixture
def hostile(pope):
    edit_results(pope, lambda content: content.update(model_name=HOSTILE))
    return pope


def test_the_terminal_table_is_whole_in_80_columns(suite, monkeypatch):
    as_a_terminal(monkeypatch)
    folder, results = suite
    out = mvlm("report", folder)[1]
    rows = [line.split() for line in out.partition("MME out of 2800")[2].splitlines()[1:7]]
    codes = ("en", "de", "es", "fr", "it", "multilingual")
    assert [row[1] for row in rows] == [
        f"{results[f'mme_{code}']['score,multilingual']:.1f}" for code in codes
    ]
    gap = reported(folder)[0]["benchmarks"]["mme"]["gaps"]["de"]
    assert rows[1][4].rstrip("*") == f"{gap['value']:+.1f}"
    assert rows[1][5:7] == [f"[{gap['low']:+.0f},", f"{gap['high']:+.0f}]"]
    assert max(map(len, out.splitlines())) <= 80


def test_a_narrow_terminal_cuts_no_figure(pope, monkeypatch):
    wide = mvlm("report", pope)[1]
    as_a_terminal(monkeypatch, 20)
    narrow = mvlm("report", pope)[1]
    assert narrow.split() == wide.split()
    assert all(line in narrow for line in wide.splitlines() if re.search(r"\d\]", line))


def test_every_format_has_the_same_figures_and_the_marks(tmp_path):
    evaluate(
        answering(lambda doc: doc["language"] == "en" or doc["position"] > 3),
        "pope",
        output=tmp_path,
        limit=12,
    )
    [run] = reported(tmp_path)
    gap = run["benchmarks"]["pope"]["gaps"]["multilingual"]
    for suffix in ("md", "tex", "html"):
        text = written(tmp_path, tmp_path / f"table.{suffix}")
        assert f"{100 * gap['value']:+.1f}" in text
        assert f"[{100 * gap['low']:+.1f}, {100 * gap['high']:+.1f}]" in text
        assert "12 items" in text
        assert "(sample) (partial)" in text
    assert "(sample) (partial)" in written(tmp_path, tmp_path / "plot.svg")
    assert "(sample) (partial)" in mvlm("report", tmp_path)[1]
    [row] = csv.DictReader(written(tmp_path, tmp_path / "table.csv").splitlines())
    assert [float(row[column]) for column in ("gap", "gap_low", "gap_high")] == [
        gap["value"],
        gap["low"],
        gap["high"],
    ]
    assert row["sample"] == row["partial"] == "True"
    assert json.loads(written(tmp_path, tmp_path / "table.JSON"))["runs"] == [run]
    assert run["sample"] is run["partial"] is True


def test_a_name_stays_text_in_the_terminal(hostile):
    for command in (["report", hostile], ["compare", hostile, hostile]):
        out = mvlm(*command)[1]
        assert "[bold red]x[/]" in out
        assert "\x1b" not in out


def test_a_name_stays_text_in_markdown(hostile, tmp_path):
    body = MarkdownIt().enable("table").render(written(hostile, tmp_path / "table.md"))
    title = ElementTree.fromstring(f"<body>{body}</body>").find("p/strong")
    assert title.text == HOSTILE.replace("\x1b", " ") + " (sample)"


def test_a_name_stays_text_in_latex(hostile, tmp_path):
    text = written(hostile, tmp_path / "table.tex")
    assert r"\textbackslash{}input\{x\} \$a\_b\$ 5\% {[}bold red{]}" in text
    assert r"\input" not in text


def test_a_name_is_no_formula_in_a_spreadsheet(hostile, tmp_path):
    [row] = csv.DictReader(written(hostile, tmp_path / "table.csv").splitlines())
    assert row["model"].startswith("'=1+1")


def test_the_plot_is_saved_as_svg_and_pdf(hostile, tmp_path):
    svg = ElementTree.fromstring(written(hostile, tmp_path / "gaps.svg"))
    assert {element.tag.partition("}")[2] for element in svg.iter()}.isdisjoint({"script", "img"})
    assert written(hostile, tmp_path / "new" / "gaps.pdf").startswith("%PDF")


def test_what_cannot_be_written_is_refused_and_no_run_is_overwritten(pope, tmp_path):
    [results] = pope.glob("*/results_*.json")
    before = results.read_bytes()
    evaluate(answering(), "pope_en", output=tmp_path / "english")
    for run, file, message in [
        (pope, tmp_path / "table.docx", ".html, .md, .tex"),
        (pope, results, "another name"),
        (tmp_path / "english", tmp_path / "gaps.pdf", "no gap to plot"),
    ]:
        code, _, err = mvlm("report", run, "--out", file)
        assert code == 2
        assert message in err
    assert results.read_bytes() == before


def test_a_run_ends_with_its_table_and_page(pope, capsys):
    [results] = pope.glob("*/results_*.json")
    report_runs([results], results.with_name("report.html"), Loader("sample"))
    out = capsys.readouterr().out
    assert "POPE F1" in out
    assert str(results.with_name("report.html")) in out
    assert "data:image/webp" in results.with_name("report.html").read_text()


@pytest.mark.parametrize("others", [0, 1, 2])
def test_every_note_reaches_every_format(pope, tmp_path, others):
    runs = [pope, *(shutil.copytree(pope, tmp_path / f"other{number}") for number in range(others))]
    edit_results(pope, lambda content: content["configs"]["pope_de"]["metadata"].update(subset=0.5))
    files = [tmp_path / f"report.{suffix}" for suffix in ("md", "tex", "html")]
    code, terminal, err = mvlm("report", *runs, *(f"--out={file}" for file in files))
    assert code == 0, err
    notes = {note for run in reported(*runs) for note in run["notes"]}
    assert len(notes) > 1
    for text in (terminal, *(html.unescape(file.read_text()) for file in files)):
        assert {note for note in notes if note not in text.replace("\\", "")} == set()


def test_the_plot_draws_the_figures_of_the_table(pope):
    summary = summarise(load_runs([pope]))
    [panel] = summary_plot(summary).panels
    panel.draw(axes := Figure().add_subplot())
    gaps = reported(pope)[0]["benchmarks"]["pope"]["gaps"].values()
    intervals, dots = axes.lines[0:10:2], axes.lines[1:10:2]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["DE", "ES", "FR", "IT", "Mean"]
    for place, (gap, interval, dot) in enumerate(zip(gaps, intervals, dots, strict=True)):
        assert list(interval.get_xdata()) == pytest.approx([100 * gap["low"], 100 * gap["high"]])
        assert list(dot.get_xydata()[0]) == pytest.approx([100 * gap["value"], place])
