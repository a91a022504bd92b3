"""Each language's gap to English, with its interval."""

import io
import math
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...data.declared import MULTILINGUAL
from ...pack.benchmarks import Benchmark
from ...pack.errors import InputError
from ...stats.figures import DIFFERENT_ITEMS
from ...stats.summary import Summary
from .local_paths import path_hider
from .wording import language_title, one_line, scale, shares_text, short_metric_title

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

_FONT = "DejaVu Sans"
_MARKERS = "osD^v"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "mvlm",
}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def plotted(summary: Summary) -> list[Benchmark]:
    """The benchmarks that have a gap to show."""
    lines = [line for block in summary.blocks for line in block.lines]
    shown = {
        line.benchmark.name for line in lines if any(not math.isnan(gap.value) for gap in line.gaps.values())
    }
    return [benchmark for benchmark in summary.benchmarks if benchmark.name in shown]


def gap_plot(summary: Summary, file_format: str, only: Benchmark | None = None) -> bytes:
    """A panel for each benchmark with a legend, or one benchmark's panel alone."""
    benchmarks = [only] if only else plotted(summary)
    if not benchmarks:
        raise InputError(
            "There is no gap to plot. That needs a benchmark's scores in English and another language."
        )
    runs = len(summary.blocks)
    rows = max(5, len(summary.languages))  # with the mean in English's place
    height = 0.9 + rows * (0.2 + 0.06 * runs) + (0 if only else 0.2 * runs)
    file = io.BytesIO()
    hide = path_hider([block.run for block in summary.blocks])
    titles = [one_line(hide(block.title)) for block in summary.blocks]
    style = _STYLE | _lettering("".join(titles + [it.title for it in benchmarks]))
    with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Canvas((2.3 * len(benchmarks), height), layout="constrained")
        for axes, benchmark in zip(
            canvas.subplots(1, len(benchmarks), squeeze=False)[0], benchmarks, strict=True
        ):
            _panel(axes, summary, benchmark)
        if not only:
            handles = [Line2D([], [], color=colour(run), marker=_marker(run)) for run in range(runs)]
            canvas.legend(handles, titles, loc="outside lower center", frameon=False)
        cropping = None if only else "tight"  # a long model name may be wider than the panels
        canvas.savefig(file, format=file_format, metadata=_NO_DATE[file_format], bbox_inches=cropping)
    return file.getvalue()


def _lettering(text: str) -> dict[str, object]:
    """For a name in another script: installed fonts that have it, and in SVG its viewer's own layout."""
    if text.isascii():
        return {}
    families, missing = [], set(map(ord, text))
    for font in sorted(fontManager.ttflist, key=lambda it: (it.name != _FONT, it.name)):
        has = get_font(font.fname).get_charmap() if missing and "Last Resort" not in font.name else {}
        if not missing.isdisjoint(has):
            families.append(font.name)
            missing.difference_update(has)
    return {"font.family": [*families, "sans-serif"], "svg.fonttype": "none"}


def _panel(axes: Axes, summary: Summary, benchmark: Benchmark) -> None:
    codes: Sequence[str] = [*summary.languages[1:], MULTILINGUAL]
    factor, runs, apart = scale(benchmark), len(summary.blocks), False
    for run, block in enumerate(summary.blocks):
        for line in (line for line in block.lines if line.benchmark.name == benchmark.name):
            axes.set_title(
                f"{one_line(benchmark.title)} ({short_metric_title(benchmark, line.metric)})",
                fontsize=9,
                fontweight="bold",
            )
            for code, gap in line.gaps.items():
                place = codes.index(code) + 0.6 * (run - (runs - 1) / 2) / runs
                unpaired = gap.paired_by == DIFFERENT_ITEMS
                apart |= unpaired
                ink = colour(run)
                axes.plot([gap.low * factor, gap.high * factor], [place] * 2, color=ink, linewidth=1.5)
                if lost := shares_text(line.scores[code].shares):
                    above = {"xytext": (0, 3), "textcoords": "offset points", "ha": "center"}
                    axes.annotate(lost, (gap.value * factor, place), fontsize=6, color=ink, **above)  # type: ignore[arg-type]
                face = "white" if unpaired else ink
                axes.plot(
                    gap.value * factor, place, _marker(run), color=ink, markerfacecolor=face, markersize=5
                )
    axes.axvline(0, color="#555555", linewidth=0.8, zorder=1)
    axes.axhspan(len(codes) - 1.5, len(codes) - 0.5, color="#f1f3f5", zorder=0)
    axes.set_yticks(range(len(codes)), list(map(language_title, codes)))
    axes.set_ylim(len(codes) - 0.5, -0.5)
    axes.set_xlabel("Gap to English, points" + f"\nhollow: {DIFFERENT_ITEMS}" * apart)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def colour(run: int) -> str:
    return _COLOURS[run % len(_COLOURS)]


def _marker(run: int) -> str:
    return _MARKERS[run % len(_MARKERS)]
