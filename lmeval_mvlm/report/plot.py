"""The report's plot: curves over training for checkpoints, and otherwise each language's gap or score."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager, get_font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from more_itertools import chunked_even

from ..pack.benchmarks import MULTILINGUAL
from ..pack.languages import ENGLISH
from ..pack.text import joined
from ..runs.run import HEADLINE_READER
from ..stats.estimates import DIFFERENT_ITEMS, Figure, scale
from ..stats.ranking import Standing
from ..stats.results import BenchmarkResult, language_title
from ..stats.summary import Summary, Sweep
from .document import BenchmarkTable, Measure, in_table_order, one_line
from .provenance import path_hider
from .sections import language_tables, mean_legend

_FONT = "DejaVu Sans"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "mvlm",
}
_POINTS_PER_INCH = 72
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_WIDEST, _KEY_ROW, _CURVE_SIZE = 12, 0.2, (3.6, 2.7)  # inches
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_GREY, _LIGHT_GREY = "#5d6877", "#e1e5ea"
_MARKERS = "osD^v"
_MOST_TRANSLATIONS = 4  # in one panel of curves: more bands would hide each other
_MOST_LANGUAGES = 10  # in one panel of gaps
_LABEL_HEIGHT = 0.065  # of the axes
_BAND_OPACITY = 0.13

Style = dict[str, Any]

_NO_INTERVAL: Style = {"marker": "x"}
_UNPAIRED: Style = {"markerfacecolor": "white"}
_CURVE_STYLES: dict[str, Style] = {
    ENGLISH: {"color": "black"},
    MULTILINGUAL: {"color": _GREY, "linestyle": "--"},
}
_MARK: Style = {"color": "black", "linestyle": ""}
_CHECKPOINT_MARKS: dict[Standing, Style] = {
    Standing.BEST: _MARK | {"marker": "*", "markersize": 10},
    Standing.TIED: _MARK | {"marker": "o", "markersize": 5, "markerfacecolor": "white"},
}


class Panel(NamedTuple):
    title: str
    size: tuple[float, float]  # in inches
    draw: Callable[[Axes], None]


class Plot(NamedTuple):
    panels: Sequence[Panel]  # none where there is nothing to plot
    key: Sequence[tuple[Artist, str]] = ()


def summary_plot(summary: Summary) -> Plot:
    curves = curve_plot(summary)
    panels, key = curves if curves.panels else _gap_plot(summary)
    # A plot travels without its table, so its key says what the figures are of.
    remarks = mean_legend(summary).replace("; ", ";\n").splitlines()
    if summary.reader != HEADLINE_READER:
        remarks.append(f"Reader: {summary.reader}.")
    return Plot(panels, [*key, *map(_remark, remarks)])


def _remark(text: str) -> tuple[Artist, str]:
    return Line2D([], [], linestyle=""), text


def draw(plot: Plot, *file_formats: str) -> dict[str, bytes]:
    """Draw it once, and save it in each format."""
    width, height = plot.panels[0].size
    rows = math.ceil(len(plot.panels) / (_WIDEST // width))
    columns = math.ceil(len(plot.panels) / rows)
    labels = [label for _, label in plot.key]
    label_width = 0.7 + 0.075 * max(map(len, labels), default=0)
    across = max(1, min(len(labels), int(columns * width / label_width)))
    size = columns * width, rows * height + _KEY_ROW * math.ceil(len(labels) / across)
    style = _STYLE | _lettering("".join(labels + [panel.title for panel in plot.panels]))
    with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        layout = ConstrainedLayoutEngine()
        canvas = Canvas(size, dpi=_POINTS_PER_INCH, layout=layout)
        FigureCanvasSVG(canvas)  # it measures text as both formats draw it
        for place, panel in enumerate(plot.panels, start=1):
            axes = canvas.add_subplot(rows, columns, place)
            axes.set_title(panel.title, fontsize=9, fontweight="bold")
            axes.spines[["top", "right"]].set_visible(False)
            panel.draw(axes)
        if labels:
            handles = [handle for handle, _ in plot.key]
            canvas.legend(handles, labels, loc="outside lower center", frameon=False, ncols=across)
        # Laid out once, where `savefig` would do it twice for each format.
        layout.execute(canvas)
        canvas.set_layout_engine(None)
        # A name in the key may be wider than the panels.
        cropping = canvas.get_tightbbox().padded(0.1) if labels else None
        files = {file_format: io.BytesIO() for file_format in file_formats}
        for file_format, file in files.items():
            canvas.savefig(file, format=file_format, metadata=_NO_DATE[file_format], bbox_inches=cropping)
    return {file_format: file.getvalue() for file_format, file in files.items()}


def _lettering(text: str) -> Style:
    """For a name in another script: installed fonts that have it, and in SVG its viewer's own layout."""
    if text.isascii():
        return {}
    families, missing = [], set(map(ord, text))
    for font in sorted(fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name)):
        glyphs = get_font(font.fname).get_charmap() if missing and "Last Resort" not in font.name else {}
        if not missing.isdisjoint(glyphs):
            families.append(font.name)
            missing.difference_update(glyphs)
    return {"font.family": [*families, "sans-serif"], "svg.fonttype": "none"}


def _panel_title(measure: Measure) -> str:
    return f"{one_line(measure.benchmark.title)} ({measure.short_metric_title})"


def _gap_plot(summary: Summary) -> Plot:
    """The last column of the tables by language: the gaps, or the scores where there are none."""
    runs, hide = len(summary.shown), path_hider([scored.run for scored in summary.runs])
    pieces, every_row = [], []
    for table in language_tables(summary, summary.shown):
        rows = [row for row in table.rows if row.cells[-1].has_value]
        codes = in_table_order(row.language for row in rows)
        if table.has_differences or len(codes) > 1:
            every_row += rows
            pieces += [(table._replace(rows=rows), some) for some in chunked_even(codes, _MOST_LANGUAGES)]
    places = max((len(codes) for _, codes in pieces), default=0)
    size = 2.3 if len(pieces) > 1 else 3.4, 0.9 + max(4, places) * (0.16 + 0.1 * runs)
    panels = [
        Panel(_panel_title(table.measure), size, partial(_draw_gaps, table, codes, runs))
        for table, codes in pieces
    ]

    key = [(_run_style(place), one_line(hide(scored.title))) for place, scored in enumerate(summary.shown)]
    gaps, grey = [row.cells[-1] for row in every_row], {"color": _GREY, "linestyle": ""}
    if any(gap.figure.has_interval for gap in gaps):
        key.append((grey | {"linestyle": "-"}, "95% interval"))
    if not all(gap.figure.has_interval for gap in gaps):
        key.append((grey | _NO_INTERVAL, "no interval"))
    if any(gap.unpaired for gap in gaps):
        key.append((grey | _UNPAIRED | {"marker": "o"}, DIFFERENT_ITEMS))
    return Plot(panels, [(Line2D([], [], **style), label) for style, label in key])


def _run_style(run: int) -> Style:
    colour, marker = _COLOURS[run % len(_COLOURS)], _MARKERS[run % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5, "linestyle": ""}


def _draw_gaps(table: BenchmarkTable, codes: Sequence[str], runs: int, axes: Axes) -> None:
    """The rows in these languages."""
    for row in table.rows:
        score, gap = row.cells[0], row.cells[-1]
        value, low, high = gap.points
        axes.update_datalim([(value, 0), (low, 0), (high, 0)])  # one scale for all of a table's panels
        if row.language not in codes:
            continue
        style = _run_style(row.run)
        height = codes.index(row.language) + 0.75 * (row.run - (runs - 1) / 2) / runs
        axes.plot([low, high], [height, height], color=style["color"], linewidth=1.4)
        if score.caution:
            above: Style = {"xytext": (0, 3), "textcoords": "offset points", "ha": "center"}
            axes.annotate(score.caution, (value, height), fontsize=5, color=style["color"], **above)
        if not gap.figure.has_interval:
            style |= _NO_INTERVAL
        elif gap.unpaired:
            style |= _UNPAIRED
        axes.plot(value, height, **style)
    axes.axvline(0, color=_GREY, linewidth=0.8, zorder=1)
    for place, code in enumerate(codes):
        if code == MULTILINGUAL:
            axes.axhspan(place - 0.5, place + 0.5, color="#f1f3f5", zorder=0)
        elif place:
            axes.axhline(place - 0.5, color=_LIGHT_GREY, linewidth=0.5, zorder=0)
    axes.set_yticks(range(len(codes)), list(map(language_title, codes)))
    axes.set_ylim(len(codes) - 0.5, -0.6)
    axes.set_xlabel("Gap to English, points" if table.has_differences else "Score")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def curve_plot(summary: Summary) -> Plot:
    """Each language's score against the training step, with its interval as a band."""
    panels, hide = [], path_hider([scored.run for scored in summary.runs])
    for sweep in summary.shown_sweeps:
        name = f"{one_line(hide(sweep.title))}\n" if len(summary.shown_sweeps) > 1 else ""
        for benchmark in summary.benchmarks:
            results = {step: scored.result(benchmark) for step, scored in sweep.checkpoints.items()}
            by_step = {step: result for step, result in results.items() if result}
            if not by_step:
                continue
            title = name + _panel_title(Measure(benchmark, by_step[min(by_step)].metric))
            for codes in _curve_groups(list(by_step.values())):
                panels.append(Panel(title, _CURVE_SIZE, partial(_draw_curves, sweep, by_step, codes)))
    key: list[tuple[Artist, str]] = [
        (Line2D([], [], **_CHECKPOINT_MARKS[mark]), text) for mark, text in checkpoint_key(summary).items()
    ]
    key.append((Patch(color=_GREY, alpha=2 * _BAND_OPACITY, linewidth=0), "95% interval"))
    key += [
        _remark(one_line(hide(sweep.title))) for sweep in summary.shown_sweeps if sweep.title != sweep.name
    ]
    return Plot(panels, key)


def checkpoint_key(summary: Summary) -> dict[Standing, str]:
    """What the marks above the curves mean."""
    titles = list(dict.fromkeys(sweep.rankings[0].title for sweep in summary.shown_sweeps if sweep.rankings))
    if not titles:
        return {}
    return {Standing.BEST: f"best checkpoint in {joined(titles, 'or')}", Standing.TIED: "tied with it"}


def _curve_groups(results: Sequence[BenchmarkResult]) -> list[list[str]]:
    """The languages of each panel. All have English, and the mean stands with the first of its languages."""
    scored = in_table_order(code for result in results for code in result.scores)
    others = [code for code in scored if code not in (ENGLISH, MULTILINGUAL)]
    covered = [code for code in others if MULTILINGUAL in scored and code in results[0].mean_of]
    rest = [code for code in others if code not in covered]
    groups = [*chunked_even(covered, _MOST_TRANSLATIONS), *chunked_even(rest, _MOST_TRANSLATIONS)] or [[]]
    if MULTILINGUAL in scored:
        groups[0].append(MULTILINGUAL)
    return [[ENGLISH, *group] for group in groups] if ENGLISH in scored else groups


def _draw_curves(
    sweep: Sweep, results: Mapping[int, BenchmarkResult], codes: Sequence[str], axes: Axes
) -> None:
    steps, colours, ends = list(results), iter(_COLOURS), []
    factor = scale(results[steps[0]].benchmark)
    for code in codes:
        style = _CURVE_STYLES.get(code) or {"color": next(colours)}
        scores = [result.scores.get(code, Figure(math.nan)) for result in results.values()]
        values, lows, highs = factor * np.array([(score.value, score.low, score.high) for score in scores]).T
        axes.fill_between(steps, lows, highs, color=style["color"], alpha=_BAND_OPACITY, linewidth=0)
        axes.plot(steps, values, marker="o", markersize=2.5, linewidth=1.3, **style)
        if known := [value for value in values if not math.isnan(value)]:
            ends.append((known[-1], language_title(code), style["color"]))
    _name_curves(axes, ends)
    if sweep.rankings:
        for standing, mark in _CHECKPOINT_MARKS.items():
            marked = sweep.rankings[0].steps(standing)
            heights = [1 - _LABEL_HEIGHT / 2] * len(marked)
            axes.plot(marked, heights, transform=axes.get_xaxis_transform(), **mark)
        for step in sweep.rankings[0].steps(Standing.BEST):
            axes.axvline(step, color=_GREY, linewidth=0.7, linestyle=":", zorder=0)
    axes.set_xlabel("Training step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=(1, 2, 2.5, 4, 5, 10)))
    axes.grid(axis="y", color=_LIGHT_GREY, linewidth=0.5)
    axes.set_axisbelow(True)


def _name_curves(axes: Axes, ends: Sequence[tuple[float, str, str]]) -> None:
    """At their right ends, moved apart where they would overlap."""
    bottom, top = axes.get_ylim()
    top += _LABEL_HEIGHT * (top - bottom)  # room for the marks
    axes.set_ylim(bottom, top)
    height = math.inf
    for number, (end, name, colour) in enumerate(sorted(ends, reverse=True), start=1):
        height = min((end - bottom) / (top - bottom), height - _LABEL_HEIGHT)
        height = max(height, (len(ends) - number) * _LABEL_HEIGHT)  # room for the names below
        axes.text(1, height, name, color=colour, fontsize=8, va="center", transform=axes.transAxes)
