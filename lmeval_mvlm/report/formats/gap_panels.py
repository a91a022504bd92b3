"""Each language's gap to English with its interval, a panel for each benchmark."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...pack.benchmarks import MULTILINGUAL
from ...stats.estimates import DIFFERENT_ITEMS, Figure, scale
from ...stats.summary import Line, Summary
from .local_paths import path_hider
from .panels import COLOURS, GREY, Panel, panel_title
from .wording import language_title, one_line, shares_text

_MARKERS = "osD^v"
_NO_INTERVAL: dict[str, Any] = {"marker": "x"}
_UNPAIRED: dict[str, Any] = {"markerfacecolor": "white"}


def panels(summary: Summary) -> list[Panel]:
    gaps = {code for block in summary.tabled for line in block.lines for code in _gaps(line)}
    codes = [code for code in (*summary.languages, MULTILINGUAL) if code in gaps]
    width = 2.3 if summary.benchmarks[1:] else 3.4
    size = width, 0.9 + max(4, len(codes)) * (0.16 + 0.1 * len(summary.tabled))
    found = []
    for benchmark in summary.benchmarks:
        lines = [block.line(benchmark) for block in summary.tabled]
        if first := next((line for line in lines if line and _gaps(line)), None):
            found.append(Panel(panel_title(first), size, partial(_draw, lines, codes)))
    return found


def key(summary: Summary) -> list[tuple[Artist, str]]:
    hide = path_hider([block.run for block in summary.blocks])
    gaps = [gap for block in summary.tabled for line in block.lines for gap in _gaps(line).values()]
    marks: list[tuple[bool, str, dict[str, Any]]] = [
        (any(it.has_interval for it in gaps), "95% interval", {"linestyle": "-"}),
        (not all(it.has_interval for it in gaps), "no interval", _NO_INTERVAL),
        (any(it.paired_by == DIFFERENT_ITEMS for it in gaps), DIFFERENT_ITEMS, _UNPAIRED | {"marker": "o"}),
    ]
    styles = [(_style(place), one_line(hide(block.title))) for place, block in enumerate(summary.tabled)]
    styles += [({"color": GREY, "linestyle": ""} | style, label) for used, label, style in marks if used]
    return [(Line2D([], [], **style), label) for style, label in styles]


def _gaps(line: Line) -> dict[str, Figure]:
    return {code: gap for code, gap in line.gaps.items() if not math.isnan(gap.value)}


def _style(run: int) -> dict[str, Any]:
    colour, marker = COLOURS[run % len(COLOURS)], _MARKERS[run % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5, "linestyle": ""}


def _draw(lines: Sequence[Line | None], codes: Sequence[str], axes: Axes) -> None:
    for run, line in ((run, line) for run, line in enumerate(lines) if line):
        factor, style = scale(line.benchmark), _style(run)
        for code, gap in _gaps(line).items():
            place = codes.index(code) + 0.75 * (run - (len(lines) - 1) / 2) / len(lines)
            axes.plot([gap.low * factor, gap.high * factor], [place] * 2, color=style["color"], linewidth=1.4)
            if lost := shares_text(line.scores[code].shares):
                above: Any = {"xytext": (0, 3), "textcoords": "offset points", "ha": "center"}
                axes.annotate(lost, (gap.value * factor, place), fontsize=5, color=style["color"], **above)
            unpaired = _UNPAIRED if gap.paired_by == DIFFERENT_ITEMS else {}
            axes.plot(gap.value * factor, place, **style | (unpaired if gap.has_interval else _NO_INTERVAL))
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    for place, code in enumerate(codes):
        if code == MULTILINGUAL:
            axes.axhspan(place - 0.5, place + 0.5, color="#f1f3f5", zorder=0)
        elif place:
            axes.axhline(place - 0.5, color="#e1e5ea", linewidth=0.5, zorder=0)
    axes.set_yticks(range(len(codes)), list(map(language_title, codes)))
    axes.set_ylim(len(codes) - 0.5, -0.6)
    axes.set_xlabel("Gap to English, points")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
