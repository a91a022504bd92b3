"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from ...data.declared import MULTILINGUAL
from ...stats.summary import Summary
from .wording import Cell, headings, legend, line_cells, one_line, short_metric_title, shown_shares

_SIGN_STYLES = {-1: "bold red", 0: "", 1: "bold green"}
_UNBOUNDED = 10_000


def print_summary(summary: Summary) -> None:
    console = Console()
    titles = headings(summary.languages)
    for block in summary.blocks:
        cells = [line_cells(line, summary.languages) for line in block.lines]
        rows: list[list[str | Text]] = []
        for line, row in zip(block.lines, cells, strict=True):
            rows.append(
                [
                    f"{line.benchmark.title} {short_metric_title(line.benchmark, line.metric)}",
                    *map(styled, row),
                ]
            )
            scores = [line.scores.get(code) for code in (*summary.languages, MULTILINGUAL)]
            shares = [shown_shares(figure.shares) if figure else {} for figure in scores]
            for name in dict.fromkeys(name for some in shares for name in some):
                rows.append([f"  {name}", *(Text(some.get(name, ""), "yellow") for some in shares)])
        print_lines(console, [block.title], "bold")
        print_table(console, ["Benchmark", *titles], rows)
        # Turned on its side, so that it fits in 80 columns.
        intervals = [[title, *(row[column].interval for row in cells)] for column, title in enumerate(titles)]
        intervals.append(["Items", *(row[-1].detail.removesuffix(" items") for row in cells)])
        if intervals := [row for row in intervals if any(row[1:])]:
            print_table(console, ["95%", *(line.benchmark.title for line in block.lines)], intervals, gap=0)
        print_lines(console, [*block.notes, ""] if block.notes else [])
    print_lines(console, [legend(summary.benchmarks)], "dim")


def print_lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(Text(one_line(line), style), soft_wrap=True)


def print_table(
    console: Console, titles: Sequence[str], rows: Iterable[Sequence[str | Text]], gap: int = 1
) -> None:
    """Print a table at its full width: a figure that is cut would mislead."""
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, gap), pad_edge=False, show_edge=False)
    for column, title in enumerate(titles):
        table.add_column(Text(one_line(title)), justify="right" if column else "left")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) if isinstance(cell, str) else cell for cell in row))
    width = Measurement.get(console, console.options.update_width(_UNBOUNDED), table).maximum
    console.width = max(console.width, width)
    console.print(table)
    console.print()


def styled(cell: Cell) -> Text:
    return Text(cell.value, _SIGN_STYLES[cell.sign])
