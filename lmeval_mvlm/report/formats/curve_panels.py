"""Each language's score against the training step, with its interval as a band."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from more_itertools import chunked_even

from ...pack.benchmarks import MULTILINGUAL
from ...pack.languages import ENGLISH
from ...pack.text import joined
from ...stats.estimates import Figure, scale
from ...stats.notes import language_name
from ...stats.ranking import Standing
from ...stats.summary import Line, Summary, Sweep
from .local_paths import path_hider
from .panels import COLOURS, GREY, Panel, panel_title
from .wording import language_title, one_line

_SIZE = 3.6, 2.7
_MOST_TRANSLATIONS = 4  # in one panel: more bands would hide each other
_LABEL_HEIGHT = 0.065  # of the axes
_BAND = 0.13
_OWN_STYLES: dict[str, dict[str, Any]] = {
    ENGLISH: {"color": "black"},
    MULTILINGUAL: {"color": GREY, "linestyle": "--"},
}
_MARKS: dict[Standing, dict[str, Any]] = {
    Standing.BEST: {"marker": "*", "markersize": 10},
    Standing.TIED: {"marker": "o", "markersize": 5, "markerfacecolor": "white"},
}


def panels(summary: Summary) -> list[Panel]:
    found, hide = [], path_hider([block.run for block in summary.blocks])
    for sweep in summary.tabled_sweeps:
        blocks = {step: summary.blocks[place] for step, place in sweep.places.items()}
        name = hide(sweep.title if summary.tabled_sweeps[1:] else sweep.way.strip())
        for benchmark in summary.benchmarks:
            if lines := {step: line for step, block in blocks.items() if (line := block.line(benchmark))}:
                title = f"{one_line(name)}\n" * bool(name) + panel_title(lines[min(lines)])
                for codes in _languages(list(lines.values()), summary.languages):
                    found.append(Panel(title, _SIZE, partial(_draw, sweep, lines, codes)))
    return found


def meanings(summary: Summary) -> dict[Standing, str]:
    """Of the marks above the curves."""
    codes = dict.fromkeys(choice.language for sweep in summary.tabled_sweeps for choice in sweep.choices[:1])
    names = ["the multilingual mean" if it == MULTILINGUAL else language_name(it) for it in codes]
    if not names:
        return {}
    return {Standing.BEST: f"best checkpoint in {joined(names, 'or')}", Standing.TIED: "tied with it"}


def key(summary: Summary) -> list[tuple[Artist, str]]:
    marks = [
        (Line2D([], [], color="black", linestyle="", **_MARKS[it]), text)
        for it, text in meanings(summary).items()
    ]
    return [*marks, (Patch(color=GREY, alpha=2 * _BAND, linewidth=0), "95% interval")]


def _languages(lines: Sequence[Line], order: Sequence[str]) -> list[list[str]]:
    """For each panel. All have English, and the mean stands with the first of its languages."""
    scored = {code for line in lines for code in line.scores}
    others = [code for code in order if code in scored and code != ENGLISH]
    covered = [code for code in others if MULTILINGUAL in scored and code in lines[0].mean_of]
    rest = [code for code in others if code not in covered]
    groups = [*chunked_even(covered, _MOST_TRANSLATIONS), *chunked_even(rest, _MOST_TRANSLATIONS)] or [[]]
    groups[0] += [MULTILINGUAL] * (MULTILINGUAL in scored)
    return [[ENGLISH] * (ENGLISH in scored) + group for group in groups]


def _draw(sweep: Sweep, lines: Mapping[int, Line], codes: Sequence[str], axes: Axes) -> None:
    steps, colours, ends = list(lines), iter(COLOURS), []
    factor = scale(lines[steps[0]].benchmark)
    for code in codes:
        style = _OWN_STYLES.get(code) or {"color": next(colours)}
        scores = [line.scores.get(code, Figure(math.nan)) for line in lines.values()]
        value, low, high = factor * np.array([(it.value, it.low, it.high) for it in scores]).T
        axes.fill_between(steps, low, high, color=style["color"], alpha=_BAND, linewidth=0)
        axes.plot(steps, value, marker="o", markersize=2.5, linewidth=1.3, **style)
        ends += [(end, code, style["color"]) for end in value[~np.isnan(value)][-1:]]
    _name_curves(axes, ends)
    top: Any = {"transform": axes.get_xaxis_transform(), "color": "black"}
    for choice in sweep.choices[:1]:
        for standing, mark in _MARKS.items():
            axes.plot(
                marked := choice.steps(standing),
                [1 - _LABEL_HEIGHT / 2] * len(marked),
                linestyle="",
                **top,
                **mark,
            )
        for step in choice.steps(Standing.BEST):
            axes.axvline(step, color=GREY, linewidth=0.7, linestyle=":", zorder=0)
    axes.set_xlabel("Training step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=(1, 2, 2.5, 4, 5, 10)))
    axes.grid(axis="y", color="#e1e5ea", linewidth=0.5)
    axes.set_axisbelow(True)


def _name_curves(axes: Axes, ends: Sequence[tuple[float, str, str]]) -> None:
    """At their right ends, moved apart where they would overlap."""
    bottom, top = axes.get_ylim()
    top += _LABEL_HEIGHT * (top - bottom)  # room for the marks
    axes.set_ylim(bottom, top)
    above = math.inf
    for below, (end, code, colour) in reversed(list(enumerate(sorted(ends)))):
        above = max(min((end - bottom) / (top - bottom), above - _LABEL_HEIGHT), below * _LABEL_HEIGHT)
        axes.text(
            1, above, language_title(code), color=colour, fontsize=8, va="center", transform=axes.transAxes
        )
