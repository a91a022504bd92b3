"""A document in the terminal, and as Markdown. No figure is cut to fit, and a name stays text."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..stats.ranking import Standing
from .document import (
    AT_CHANCE,
    BAD,
    GOOD,
    UNDECIDED,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Document,
    GateDocument,
    Heading,
    Legend,
    Ranking,
    Row,
    Verdict,
    one_line,
    share_names,
)

_TERMINAL_MARKS = {Standing.BEST: "^", Standing.TIED: "=", Standing.UNTESTED: "?"}
_MARKDOWN_MARKS = _TERMINAL_MARKS | {Standing.BEST: "Bold"}
_SIGN_STYLES = {-1: "bold red", 0: "", 1: "bold green"}
_TONE_STYLES = {BAD: "bold red", UNDECIDED: "bold yellow", GOOD: "bold green", "": "bold"}
_STANDING_STYLES = {Standing.BEST: "bold", Standing.TIED: "underline"}
_GATE_HEADINGS = {BAD: "Failed", UNDECIDED: "Undecided", GOOD: "Passed", "": "Passed"}
_GATE_OUTCOMES = {BAD: "failed", UNDECIDED: "could not decide", GOOD: "passed", "": "passed"}
_NARROWEST_TABLE, _WIDEST_PROSE = 80, 110
_ROOM_FOR_NAMES = 12  # at least; a name that does not fit has a line to itself


def _elements(document: Document) -> Iterator[object]:
    for section in document.sections:
        yield from section.elements
    if document.notes.sentences:
        yield from (Heading("Notes"), Bullets(document.notes.sentences))


def print_document(document: Document) -> None:
    console = Console()
    if document.title:
        _print_lines(console, [document.title], "bold")
        _print_prose(console, document.provenance)
    for element in _elements(document):
        match element:
            case Heading(text):
                _print_lines(console, ["", text], "bold")
            case Bullets(sentences):
                for sentence in sentences:
                    _print_prose(console, f"- {sentence}", indent="  ")
            case Verdict(words, lines, tone):
                _print_prose(console, words, _TONE_STYLES[tone])
                _print_prose(console, " ".join(lines))
            case Legend():
                console.print()
                _print_prose(console, element.text(_TERMINAL_MARKS), "dim")
            case ByBenchmark():
                for tables in element.by_columns:
                    _print_stacked(console, tables)
            case Ranking():
                _print_ranking(console, element)
            case _:
                raise TypeError(f"The terminal cannot show a {type(element).__name__}.")


def gate_text(gate: GateDocument) -> str:
    """Text and not printing, because rich exits with 1 when its pipe closes."""
    rows = [[Text(title) for title in (gate.table.title, *gate.table.columns)]]
    for row in gate.table.rows:
        *scores, change = row.cells
        figures = [Text(cell.text, _SIGN_STYLES[cell.sign]) for cell in row.cells]
        names = [Text(one_line(name)) for name in (row.label, row.detail)]
        rows.append([*names, *figures, Text(change.interval), Text(change.items)])
        for name in share_names(scores):
            rows.append([Text(), Text(name), *(Text(cell.shares.get(name, ""), "yellow") for cell in scores)])
    widths = _column_widths(rows)
    console = Console()
    with console.capture() as captured:
        _print_lines(console, [f"BASE {gate.base}", f"NEW  {gate.new}"], "bold")
        _print_row(console, rows[0], widths)
        _print_rule(console, sum(widths))
        for texts in rows[1:]:
            _print_row(console, texts, widths)
        _print_lines(console, ["", gate.legend], "dim")
        if gate.notes:
            _print_lines(console, ["", "Notes"], "bold")
            _print_lines(console, (f"- {note}" for note in gate.notes))
        words, lines, tone = gate.verdict
        _print_lines(console, ["", *gate.changes, ""])
        _print_lines(console, [f"The gate {_GATE_OUTCOMES[tone]}. {words}"], _TONE_STYLES[tone])
        _print_lines(console, filter(None, [*lines, gate.advice]))
    return captured.get()


def _print_stacked(console: Console, tables: Sequence[BenchmarkTable]) -> None:
    """Each benchmark's title, and under it a row for each language. An empty column is left out."""
    shares = share_names(row.cells[0] for table in tables for row in table.rows)
    titles = [""]
    for title, cell in zip(tables[0].columns, tables[0].rows[-1].cells, strict=True):
        titles += [f"{title} " if cell.is_difference else title, "95% CI"]
    head = [Text(title) for title in (*titles, *map(str.capitalize, shares), "")]
    bodies = [[_language_texts(row, shares) for row in table.rows] for table in tables]
    rows = [texts for body in bodies for texts in body]
    widths = _column_widths([head, *rows])
    for place in range(len(head)):
        if not any(texts[place].plain.strip() for texts in rows):
            widths[place] = 0
    console.print()
    _print_row(console, head, widths)
    _print_rule(console, sum(widths))
    for table, body in zip(tables, bodies, strict=True):
        _print_lines(console, [table.title], "bold")
        for texts in body:
            _print_row(console, texts, widths)


def _language_texts(row: Row, shares: Sequence[str]) -> list[Text]:
    texts = [Text(f"  {row.label:4}")]
    for cell in row.cells:
        texts += [_marked(cell) if cell.is_difference else Text(cell.text), Text(cell.interval)]
    texts += [Text(row.cells[0].shares.get(name, ""), "yellow") for name in shares]
    return [*texts, Text(AT_CHANCE if row.cells[0].at_chance else "", "bold red")]


def _print_ranking(console: Console, ranking: Ranking) -> None:
    """Columns that do not fit side by side go on in a table below."""
    room = max(console.width, _NARROWEST_TABLE)
    longest_name = max(cell_len(row.label) for group in ranking.groups for row in group.rows)
    for number, band in enumerate(ranking.bands(room - _ROOM_FOR_NAMES, _ranking_widths(ranking))):
        widths = _ranking_widths(band)
        band_widths = [min(room - sum(widths), max(_ROOM_FOR_NAMES, longest_name)), *widths]
        for place, group in enumerate(band.groups):
            if not number or len(band.groups) > 1:
                if number or place:
                    console.print()
                _print_prose(console, group.heading)
            _print_ranking_head(console, band, band_widths)
            for row in group.rows:
                _print_run(console, row, band_widths)


def _ranking_widths(ranking: Ranking) -> list[int]:
    rows = [row for group in ranking.groups for row in group.rows]
    widths = [
        1 + max(len(column.title) + 1, *(_marked(row.cells[place]).cell_len for row in rows))
        for place, column in enumerate(ranking.columns)
    ]
    for measure, places in ranking.spans.items():
        heading = 2 + max(cell_len(measure.benchmark.title), len(measure.short_metric_title))
        widths[places[0]] += max(0, heading - sum(widths[place] for place in places))
    return widths


def _print_ranking_head(console: Console, band: Ranking, widths: Sequence[int]) -> None:
    """The first width is that of the names."""
    titles, metrics, spanned = [Text()], [Text()], [widths[0]]
    for measure, places in band.spans.items():
        width = sum(widths[1 + place] for place in places)
        titles.append(Text(one_line(measure.benchmark.title).center(width - 1), "bold"))
        metrics.append(Text(measure.short_metric_title.center(width - 1), "dim"))
        spanned.append(width)
    console.print()
    _print_row(console, titles, spanned)
    _print_row(console, metrics, spanned)
    _print_row(console, [Text(), *(Text(f"{column.title} ") for column in band.columns)], widths)
    _print_rule(console, sum(widths))


def _print_run(console: Console, row: Row, widths: Sequence[int]) -> None:
    name = one_line(row.label)
    if cell_len(name) > widths[0]:
        _print_lines(console, [name])
        name = ""
    _print_row(console, [Text(name), *map(_marked, row.cells)], widths)
    for share in share_names(row.cells):
        texts = [Text(f"{cell.shares.get(share, '')} ", "yellow") for cell in row.cells]
        _print_row(console, [Text(f"  {share}"), *texts], widths)
    if any(cell.at_chance for cell in row.cells):
        texts = [Text("yes " if cell.at_chance else "", "bold red") for cell in row.cells]
        _print_row(console, [Text(f"  {AT_CHANCE}"), *texts], widths)


def _marked(cell: Cell) -> Text:
    """With a place for a mark after the digits, so that those of a column line up."""
    standing = cell.standing or Standing.WORSE
    text = Text(cell.text, _STANDING_STYLES.get(standing, _SIGN_STYLES[cell.sign]))
    return text if cell.sign else Text.assemble(text, _TERMINAL_MARKS.get(standing, " "))


def _column_widths(rows: Sequence[Sequence[Text]]) -> list[int]:
    """With two spaces between the columns."""
    columns = zip_longest(*rows, fillvalue=Text())
    first, *others = (max(text.cell_len for text in column) for column in columns)
    return [first, *(width + 2 for width in others)]


def _print_row(console: Console, texts: Sequence[Text], widths: Sequence[int]) -> None:
    """The first text stands to the left, and the others to the right."""
    row = Text.assemble(texts[0], " " * (widths[0] - texts[0].cell_len))
    for text, width in zip(texts[1:], widths[1:], strict=False):
        if width:
            row.append(" " * (width - text.cell_len)).append(text)
    row.rstrip()
    console.print(row, soft_wrap=True)


def _print_rule(console: Console, width: int) -> None:
    _print_lines(console, [("-" if console.options.ascii_only else "─") * width], "dim")


def _print_prose(console: Console, text: str, style: str = "", indent: str = "") -> None:
    """In a file or a pipe a sentence stays on one line, where a search finds it."""
    lines = [one_line(text)]
    if console.is_terminal:
        width = max(20, min(console.width, _WIDEST_PROSE))
        lines = textwrap.wrap(
            lines[0], width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
    _print_lines(console, lines, style)


def _print_lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(Text(one_line(line), style), soft_wrap=True)


def markdown(document: Document) -> str:
    parts = []
    if document.title:
        parts += [f"**{_escaped(document.title.strip())}**", _escaped(document.provenance)]
    for element in _elements(document):
        match element:
            case Heading(text):
                parts.append(f"**{_escaped(text)}**")
            case Bullets(sentences):
                parts.append(_bullets(sentences))
            case Verdict(words, lines):
                parts.append(f"**{_escaped(words)}** {_escaped(' '.join(lines))}")
            case Legend():
                parts.append(_escaped(element.text(_MARKDOWN_MARKS)))
            case ByBenchmark():
                parts += map(_stacked, element.by_columns)
            case Ranking(columns, groups):
                titles = ["Model", *(f"{column.measure.title}, {column.title}" for column in columns)]
                for group in groups:
                    rows = [[_escaped(row.label), *map(_ranked_cell, row.cells)] for row in group.rows]
                    parts += [_paragraph(group.heading), _table(titles, 1, rows)]
            case _:
                raise TypeError(f"Markdown cannot show a {type(element).__name__}.")
    return "\n\n".join(parts) + "\n"


def gate_markdown(gate: GateDocument) -> str:
    rows = []
    for row in gate.table.rows:
        change = row.cells[-1]
        names = _escaped(row.label), _escaped(row.detail)
        rows.append([*names, *map(_ranked_cell, row.cells), _escaped(change.interval), change.items])
    return _comment(
        f"### {_GATE_HEADINGS[gate.verdict.tone]}: {_escaped(gate.verdict.words)}",
        *(_paragraph(line) for line in (*gate.verdict.lines, gate.advice) if line),
        _bullets([*gate.changes, f"BASE: {gate.base}", f"NEW: {gate.new}"]),
        "<details><summary>Every task</summary>",
        _table([gate.table.title, *gate.table.columns], 2, rows),
        _bullets([gate.legend, *gate.notes]),
        "</details>",
    )


def refusal_markdown(cause: str) -> str:
    return _comment("### Refused: the runs were not compared.", _escaped(cause))


def _comment(*paragraphs: str) -> str:
    """A zero-width space keeps a name such as `org/model@main` from mentioning someone."""
    return "\n\n".join(paragraphs).replace("@", "@\u200b") + "\n"


def _stacked(tables: Sequence[BenchmarkTable]) -> str:
    rows = []
    for table in tables:
        for place, row in enumerate(table.rows):
            cells = [_cell(cell, _escaped(cell.text), cell.interval) for cell in row.cells]
            rows.append(["" if place else _escaped(table.title), _escaped(row.label), *cells])
    return _table(["Benchmark", "Language", *tables[0].columns], 2, rows)


def _table(titles: Sequence[str], left_aligned: int, rows: Iterable[Sequence[str]]) -> str:
    alignment = [":--"] * left_aligned + ["--:"] * (len(titles) - left_aligned)
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(_escaped, titles), alignment, *rows))


def _ranked_cell(cell: Cell) -> str:
    if cell.standing is Standing.BEST:
        return _cell(cell, f"**{cell.text}**")
    return _cell(cell, _escaped(cell.text), _MARKDOWN_MARKS.get(cell.standing or Standing.WORSE, ""))


def _cell(cell: Cell, *parts: str) -> str:
    text = " ".join(part for part in parts if part)
    return f"{text} ({cell.caution})" if cell.caution else text


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {_paragraph(sentence)}" for sentence in sentences)


def _paragraph(text: str) -> str:
    """At the start of a line, a name could also open a list."""
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", _escaped(text).lstrip())


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#!]|:(?=//)", r"\\\g<0>", one_line(text))
