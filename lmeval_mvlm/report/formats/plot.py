"""The report's plot: curves over training for checkpoints, and otherwise each language's gap to English."""

import io
import math
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager, get_font
from matplotlib.lines import Line2D

from ...pack.errors import InputError
from ...runs.run import HEADLINE_READER
from ...stats.summary import Summary
from . import curve_panels, gap_panels
from .captions import mean_legend
from .panels import Panel

_FONT = "DejaVu Sans"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "mvlm",
}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_WIDEST = 12  # inches
_KEY_ROW = 0.2


def plot(summary: Summary, file_format: str) -> bytes:
    if curves := curve_panels.panels(summary):
        return draw(curves, file_format, [*curve_panels.key(summary), *_remarks(summary)])
    if gaps := gap_panels.panels(summary):
        return draw(gaps, file_format, [*gap_panels.key(summary), *_remarks(summary)])
    raise InputError(
        "There is no gap to plot. That needs a benchmark's scores in English and another language."
    )


def _remarks(summary: Summary) -> list[tuple[Artist, str]]:
    """A plot travels without its table, so its key says what the figures are of."""
    texts = [mean_legend(summary), f"Reader: {summary.reader}." * (summary.reader != HEADLINE_READER)]
    return [(Line2D([], [], linestyle=""), text) for text in texts if text]


def draw(panels: Sequence[Panel], file_format: str, key: Sequence[tuple[Artist, str]] = ()) -> bytes:
    width, height = panels[0].size
    rows = math.ceil(len(panels) / (_WIDEST // width))
    columns = math.ceil(len(panels) / rows)
    labels = [label for _, label in key]
    across = max(1, min(len(key), int(columns * width / (0.7 + 0.075 * max(map(len, labels), default=0)))))
    size = columns * width, rows * height + _KEY_ROW * math.ceil(len(key) / across)
    file = io.BytesIO()
    style = _STYLE | _lettering("".join(labels + [it.title for it in panels]))
    with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Canvas(size, layout="constrained")
        for place, panel in enumerate(panels, start=1):
            axes = canvas.add_subplot(rows, columns, place)
            axes.set_title(panel.title, fontsize=9, fontweight="bold")
            axes.spines[["top", "right"]].set_visible(False)
            panel.draw(axes)
        if key:
            canvas.legend(
                [it for it, _ in key], labels, loc="outside lower center", frameon=False, ncols=across
            )
        cropping = "tight" if key else None  # a long model name may be wider than the panels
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
