"""A report, in the terminal or in a file.

`sections` makes a `document` from the figures, with sentences from `verdicts` and `provenance`.
`text`, `latex`, `plot` and `page` render it. `records` and `items` write files for programs and spreadsheets.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..pack.errors import InputError
from ..runs.folder import date_of
from ..runs.opening import load_runs
from ..stats.summary import Summary, summarise
from .document import Document, map_texts
from .latex import latex
from .provenance import path_hider
from .records import model_card, summary_csv, summary_json
from .sections import summary_document
from .text import markdown, print_document

if TYPE_CHECKING:
    from ..data.load import Loader

_TEXT_FORMATS: dict[str, Callable[[Summary], str]] = {
    ".md": lambda summary: markdown(_public_document(summary)),
    ".tex": lambda summary: latex(_public_document(summary, explained=False)),
    ".csv": summary_csv,
    ".json": summary_json,
    ".yaml": model_card,
    ".yml": model_card,
}
_PLOT_FORMATS = (".pdf", ".svg")
_SUFFIXES = (".html", *_TEXT_FORMATS, *_PLOT_FORMATS)


def _public_document(summary: Summary, explained: bool = True) -> Document:
    hide = path_hider([scored.run for scored in summary.runs])
    return map_texts(summary_document(summary, explained), hide)


def report_runs(results_files: Sequence[Path], page: Path, loader: "Loader") -> None:
    """Print the runs' table, and write their page."""
    summary = summarise(load_runs(results_files))
    print_summary(summary)
    write_report(summary, page, loader)
    print(f"Plots, breakdowns and the items are in {page}")


def print_summary(summary: Summary) -> None:
    print_document(summary_document(summary))


def check_destination(file: Path, places: Sequence[Path]) -> None:
    if file.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell the format of {file}. End its name in one of {', '.join(_SUFFIXES)}.")
    if date_of(file) or (file.exists() and any(map(file.samefile, filter(Path.exists, places)))):
        raise InputError(f"{file} is the name of a run's results. Give the report another name.")


def write_report(
    summary: Summary, file: Path, loader: "Loader | None" = None, download: bool = False
) -> None:
    """Write the format that the suffix names. A page has the loader's pictures, else the run's own."""
    suffix = file.suffix.lower()
    # matplotlib takes longer to import than a table takes to make.
    if suffix in _TEXT_FORMATS:
        content = _TEXT_FORMATS[suffix](summary).encode()
    elif suffix in _PLOT_FORMATS:
        from .plot import draw, summary_plot

        plot = summary_plot(summary)
        if not plot.panels:
            raise InputError("There is no gap to plot. A plot needs a benchmark's scores in two languages.")
        [content] = draw(plot, suffix[1:]).values()
    else:
        from .page import render_page

        content = render_page(summary, loader, download).encode(errors="replace")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
