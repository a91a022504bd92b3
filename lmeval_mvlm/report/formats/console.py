"""Rows and sentences in a terminal. No figure is cut to fit it, and no name can steer it."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from .wording import one_line

_WIDEST_PROSE = 110


def padded(name: str, width: int) -> Text:
    return Text(name + " " * (width - cell_len(name)))


def print_row(console: Console, cells: Sequence[Text], widths: Sequence[int]) -> None:
    row = Text()
    for cell, width in zip(cells, widths, strict=True):
        if width:
            row.append(" " * (width - cell.cell_len)).append(cell)
    row.rstrip()
    console.print(row, soft_wrap=True)


def print_rule(console: Console, width: int) -> None:
    print_lines(console, [("-" if console.options.ascii_only else "─") * width], "dim")


def print_list(console: Console, sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print_prose(console, f"- {sentence}")


def print_prose(console: Console, text: str, style: str = "") -> None:
    """In a file or a pipe a sentence stays on one line, where a search finds it."""
    lines = [one_line(text)]
    if console.is_terminal:
        width, indent = min(console.width, _WIDEST_PROSE), "  " * text.startswith("- ")
        lines = textwrap.wrap(
            lines[0], max(width, 20), subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
    print_lines(console, lines, style)


def print_lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(Text(one_line(line), style), soft_wrap=True)
