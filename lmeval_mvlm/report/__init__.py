"""A report, in the terminal or in a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..data.load import Loader
from ..pack.errors import InputError
from ..runs.folder import date_of
from ..runs.opening import load_runs
from ..stats.summary import Summary, summarise
from .formats.card import model_card
from .formats.documents import markdown
from .formats.latex import latex
from .formats.local_paths import path_hider
from .formats.machine_readable import as_csv, as_json
from .formats.terminal import print_summary

_TABLES = {".md": markdown, ".tex": latex, ".csv": as_csv, ".json": as_json} | dict.fromkeys(
    (".yaml", ".yml"), model_card
)
_PUBLISHED = (".md", ".tex")
_PLOTS = (".pdf", ".svg")
_SUFFIXES = (".html", *_TABLES, *_PLOTS)


def report_runs(results_files: Sequence[Path], page: Path, loader: Loader) -> None:
    """Print the runs' table, and write their page."""
    summary = summarise(load_runs(results_files))
    print_summary(summary)
    write_report(summary, page, loader)
    print(f"Plots, breakdowns and the items are in {page}")


def check_destination(file: Path, places: Sequence[Path]) -> None:
    if file.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell the format of {file}. End its name in one of {', '.join(_SUFFIXES)}.")
    if date_of(file) or (file.exists() and any(map(file.samefile, filter(Path.exists, places)))):
        raise InputError(f"{file} is the name of a run's results. Give the report another name.")


def write_report(summary: Summary, file: Path, loader: Loader | None = None, download: bool = False) -> None:
    """Write the format that the suffix names. A page has the loader's pictures, else the run's own."""
    suffix = file.suffix.lower()
    # matplotlib takes longer to import than a table takes to make.
    if suffix in _TABLES:
        content = _TABLES[suffix](_for_others(summary) if suffix in _PUBLISHED else summary).encode()
    elif suffix in _PLOTS:
        from .formats.plot import plot

        content = plot(summary, suffix[1:])
    else:
        from .page import render_page

        content = render_page(summary, loader, download).encode(errors="replace")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def _for_others(summary: Summary) -> Summary:
    """With models that are local folders named only by their ends."""
    hide = path_hider([block.run for block in summary.blocks])
    if all(hide(block.run.label) == block.run.label for block in summary.blocks):
        return summary
    blocks = [
        replace(it, run=replace(it.run, label=hide(it.run.label), model=hide(it.run.model)))
        for it in summary.blocks
    ]
    sweeps = [replace(it, name=blocks[min(it.places.values())].run.series) for it in summary.sweeps]
    return replace(summary, blocks=blocks, sweeps=sweeps)
