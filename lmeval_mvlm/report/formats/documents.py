"""The table as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ...stats.ranking import Standing
from ...stats.summary import Block, Summary
from .captions import blind_heading, findings, language_legend, model_legend, provenance, table_notes
from .grids import GAP, SCORE, SIGHT_TITLES, counted_title, language_cells, model_grid, sight_cells
from .wording import Cell, language_title, one_line

_MARKS = {Standing.BEST: "Bold", Standing.TIED: "=", Standing.UNTESTED: "?"}


def markdown(summary: Summary) -> str:
    parts = _models(summary) if len(summary.tabled) > 1 else _languages(summary, summary.tabled[0])
    for found in summary.blindness:
        parts.append(f"**{escaped(blind_heading(summary, found))}**")
        parts += [_by_language(SIGHT_TITLES, sight_cells(found))] if found.sights else []
        parts.append(bullets(found.sentences))
    for heading, sentences in (findings(summary) | {"Notes": table_notes(summary)}).items():
        parts += [f"**{escaped(heading)}**", bullets(sentences)] if sentences else []
    return "\n\n".join(parts) + "\n"


def _languages(summary: Summary, block: Block) -> list[str]:
    tables = {counted_title(line): language_cells(line) for line in block.lines}
    return [
        f"**{escaped(block.title.strip())}**",
        escaped(provenance([block.run])),
        _by_language([SCORE, GAP], tables),
        escaped(language_legend(summary)),
    ]


def _by_language(titles: Sequence[str], tables: Mapping[str, Mapping[str, tuple[Cell, ...]]]) -> str:
    rows = [
        [
            escaped(title) * (place == 0),
            escaped(language_title(code)),
            *(_cell(it, it.interval) for it in cells),
        ]
        for title, by_code in tables.items()
        for place, (code, cells) in enumerate(by_code.items())
    ]
    return table(["Benchmark", "Language", *titles], 2, rows)


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {_paragraph(sentence)}" for sentence in sentences)


def _models(summary: Summary) -> list[str]:
    grid, parts = model_grid(summary), []
    titles = ["Model", *(escaped(f"{column.heading}, {column.title}") for column in grid.columns)]
    for section in grid.sections:
        rows = [[escaped(row.name), *map(_cell, row.cells)] for row in section.rows]
        parts += [_paragraph(section.heading), table(titles, 1, rows)]
    return [*parts, escaped(model_legend(summary, _MARKS, grid.has_gaps))]


def table(titles: Sequence[str], names: int, rows: Iterable[Sequence[str]]) -> str:
    alignment = [":--"] * names + ["--:"] * (len(titles) - names)
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, alignment, *rows))


def _cell(cell: Cell, interval: str = "") -> str:
    value = cell.value.replace("*", r"\*")
    if cell.standing is Standing.BEST:
        value = f"**{value}**"
    elif cell.standing in _MARKS:
        value += f" {_MARKS[cell.standing]}"
    detail = cell.detail if cell.shares or cell.unpaired else ""
    return " ".join(filter(None, (value, interval, detail and f"({detail})")))


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#!]|:(?=//)", r"\\\g<0>", one_line(text))


def _paragraph(text: str) -> str:
    """At the start of a line, a name could also open a list."""
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", escaped(text).lstrip())
