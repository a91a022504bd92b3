"""Tables for the terminal."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ...stats.compare import Comparison
from ...stats.notes import run_title
from ...stats.ranking import Standing
from ...stats.summary import Block, Summary
from .captions import blind_heading, findings, language_legend, model_legend, provenance, table_notes
from .console import padded, print_lines, print_list, print_prose, print_row, print_rule
from .grids import SIGHT_TITLES, ModelGrid, counted_title, language_cells, model_grid, sight_cells
from .verdicts import TITLES, change_lines, change_rows, legend_line, verdict_lines
from .wording import Cell, language_title, one_line, share_names, short_metric_title, shown_shares

_SIGN_STYLES = {-1: "bold red", 0: "", 1: "bold green"}
_MARKS = {Standing.BEST: "^", Standing.TIED: "=", Standing.UNTESTED: "?"}
_STANDING_STYLES = {Standing.BEST: "bold", Standing.TIED: "underline"}
_NARROWEST = 80
_ROOM_FOR_NAMES = 12  # at least; a name that does not fit has a line to itself


def print_summary(summary: Summary) -> None:
    console = Console()
    if len(summary.tabled) > 1:
        grid = model_grid(summary)
        _print_models(console, grid)
        legend = model_legend(summary, _MARKS, grid.has_gaps)
    else:
        _print_languages(console, summary.tabled[0])
        legend = language_legend(summary)
    print_prose(console, legend, "dim")
    for found in summary.blindness:
        print_lines(console, ["", blind_heading(summary, found)], "bold")
        if tables := sight_cells(found):
            _print_by_language(console, [*SIGHT_TITLES[:2], f"{SIGHT_TITLES[2]} ", "95%"], tables, _sight_row)
        print_list(console, found.sentences)
    for heading, sentences in (findings(summary) | {"Notes": table_notes(summary)}).items():
        if sentences:
            print_lines(console, ["", heading], "bold")
            print_list(console, sentences)


def comparison_text(comparison: Comparison) -> str:
    """Text and not printing, because rich exits with 1 when its pipe closes."""
    rows = [list(map(Text, TITLES))]
    for change, cells in change_rows(comparison):
        rows.append([Text(one_line(cell.value), _SIGN_STYLES[cell.sign]) for cell in cells])
        shares = list(map(shown_shares, change.shares))
        for name in dict.fromkeys(name for some in shares for name in some):
            rows.append([Text(), Text(name), *(Text(some.get(name, ""), "yellow") for some in shares)])
    widths = [2 + max(it.cell_len for it in column) for column in zip_longest(*rows, fillvalue=Text())]
    widths[0] -= 2
    with (console := Console()).capture() as captured:
        print_lines(
            console, [f"BASE {run_title(comparison.base)}", f"NEW  {run_title(comparison.new)}"], "bold"
        )
        for task, *rest in rows:
            print_row(console, [padded(task.plain, widths[0]), *rest], widths[: 1 + len(rest)])
            if task is rows[0][0]:
                print_rule(console, sum(widths))
        print_lines(console, ["", legend_line(comparison)], "dim")
        print_lines(console, [*comparison.notes, "", *change_lines(comparison)])
        print_lines(console, verdict_lines(comparison), "bold red" if comparison.worse else "bold")
    return captured.get()


def _print_languages(console: Console, block: Block) -> None:
    print_lines(console, [block.title], "bold")
    print_prose(console, provenance([block.run]))
    tables = {counted_title(line): language_cells(line) for line in block.lines}
    shares = share_names(score for table in tables.values() for score, _ in table.values())

    def row(score: Cell, gap: Cell) -> list[Text]:
        lost = (Text(score.shares.get(name, ""), "yellow") for name in shares)
        return [Text(score.value), Text(score.interval), _marked(gap), Text(gap.interval), *lost]

    console.print()
    _print_by_language(console, ["Score", "95%", "Gap ", "95%", *map(str.capitalize, shares)], tables, row)


def _sight_row(sighted: Cell, blind: Cell, gain: Cell) -> list[Text]:
    return [Text(sighted.value), Text(blind.value), _marked(gain), Text(gain.interval)]


def _print_by_language(
    console: Console,
    titles: Sequence[str],
    tables: Mapping[str, Mapping[str, tuple[Cell, ...]]],
    row: Callable[..., list[Text]],
) -> None:
    """Each benchmark's title, and under it a row for each language. An empty column is left out."""
    rows = {
        (title, code): [padded(f"  {language_title(code)}", 6), *row(*cells)]
        for title, table in tables.items()
        for code, cells in table.items()
    }
    head = list(map(Text, ["", *titles]))
    widths = [
        max(it.cell_len for it in (title, *cells)) + 2 * bool(title)
        if any(it.plain.strip() for it in cells)
        else 0
        for title, *cells in zip(head, *rows.values(), strict=True)
    ]
    print_row(console, head, widths)
    print_rule(console, sum(widths))
    for title, table in tables.items():
        print_lines(console, [title], "bold")
        for code in table:
            print_row(console, rows[title, code], widths)
    console.print()


def _print_models(console: Console, grid: ModelGrid) -> None:
    rows = [row for section in grid.sections for row in section.rows]
    widths = [
        1 + max(len(column.title) + 1, *(_marked(row.cells[place]).cell_len for row in rows))
        for place, column in enumerate(grid.columns)
    ]
    for places in _by_benchmark(grid, range(len(widths))):
        column = grid.columns[places[0]]
        heading = max(
            cell_len(column.benchmark.title), len(short_metric_title(column.benchmark, column.metric))
        )
        widths[places[0]] += max(0, heading + 2 - sum(widths[it] for it in places))
    room = max(console.width, _NARROWEST)
    for band in _bands(widths, room - _ROOM_FOR_NAMES):
        figures = [widths[it] for it in band]
        names = min(room - sum(figures), max(_ROOM_FOR_NAMES, *(cell_len(row.name) for row in rows)))
        for section in grid.sections:
            print_prose(console, section.heading)
            _print_head(console, grid, band, [names, *figures])
            for row in section.rows:
                cells, name = [row.cells[it] for it in band], one_line(row.name)
                if cell_len(name) > names:
                    print_lines(console, [name])
                    name = ""
                print_row(console, [padded(name, names), *map(_marked, cells)], [names, *figures])
                for share in share_names(cells):
                    lost = [Text(f"{cell.shares.get(share, '')} ", "yellow") for cell in cells]
                    print_row(console, [padded(f"  {share}", names), *lost], [names, *figures])
            console.print()


def _print_head(console: Console, grid: ModelGrid, band: Sequence[int], widths: Sequence[int]) -> None:
    titles, metrics, wide = [Text()], [Text()], [widths[0]]
    for places in _by_benchmark(grid, band):
        first, width = grid.columns[places[0]], sum(widths[1 + band.index(it)] for it in places)
        titles.append(Text(one_line(first.benchmark.title).center(width - 1), "bold"))
        metrics.append(Text(short_metric_title(first.benchmark, first.metric).center(width - 1), "dim"))
        wide.append(width)
    console.print()
    print_row(console, titles, wide)
    print_row(console, metrics, wide)
    print_row(console, [Text(), *(Text(f"{grid.columns[it].title} ") for it in band)], widths)
    print_rule(console, sum(widths))


def _by_benchmark(grid: ModelGrid, places: Iterable[int]) -> list[list[int]]:
    return [list(some) for _, some in groupby(places, lambda it: grid.columns[it].benchmark.name)]


def _bands(widths: Sequence[int], room: int) -> Iterator[range]:
    """The columns that stand side by side. Those that do not fit go on in a table below."""
    start = 0
    for end in range(1, len(widths)):
        if sum(widths[start : end + 1]) > room:
            yield range(start, end)
            start = end
    yield range(start, len(widths))


def _marked(cell: Cell) -> Text:
    """With a place for a mark after the digits, so that those of a column line up."""
    standing = cell.standing or Standing.WORSE
    text = Text(cell.value, _STANDING_STYLES.get(standing, _SIGN_STYLES[cell.sign]))
    return text if cell.sign else Text.assemble(text, _MARKS.get(standing, " "))
