"""A document's table of scores as LaTeX, with a caption."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from more_itertools import chunked_even, map_reduce

from ..stats.ranking import Standing
from .document import (
    AT_CHANCE,
    NOT_RUN,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Document,
    Heading,
    Legend,
    Ranking,
    Row,
    Verdict,
    one_line,
    share_names,
)

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # these would continue a preceding \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "†": r"$\dagger$",
        "`": r"\textasciigrave{}",
    }
)
_MARKS = {Standing.BEST: "Bold", Standing.TIED: "†", Standing.UNTESTED: "?"}
_RAISED = {Standing.TIED: r"\dagger", Standing.UNTESTED: "?"}
_MOST_COLUMNS, _MOST_WITH_INTERVALS = 12, 10
_MOST_LINES = 56  # of one float, which cannot break across pages
_CAPTION_IN_A_LINE = 55  # the characters of a caption that take as much height as a line of the table
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\makebox[\linewidth]{\usebox0}\par"
)


class Band(NamedTuple):
    """Some rows of a table, with a head of their own."""

    alignment: str  # a letter for each column but the first
    lines: list[str]


def latex(document: Document) -> str:
    parts: list[list[Band]] = []  # each stays in one float, if it fits
    caption = [f"{document.title}.", document.provenance] if document.title else []
    marks = [mark for mark, shared in document.marks.items() if shared]
    for section in document.sections:
        heading = ""
        for element in section.elements:
            match element:
                case ByBenchmark(tables):
                    parts += sorted(_by_language(tables, heading), key=len)
                case Ranking(_, groups):
                    parts.append(list(map(_ranking, element.bands(_MOST_COLUMNS))))
                    if len(groups) == 1:
                        caption.append(groups[0].heading)
                case Legend():
                    caption.append(element.text(_MARKS))
                case Bullets(sentences):
                    caption += [f"{heading}.", *sentences] if heading and sentences else sentences
                case Verdict(words, lines):
                    caption += [words, *lines]
                case Heading(text):
                    heading = text
                case _:
                    raise TypeError(f"LaTeX cannot show a {type(element).__name__}.")
    if not all(document.marks.values()):
        caption.append(f"Marks: {', '.join(document.marks)}.")
    # The other notes are for the authors to weigh.
    caption += document.notes.caveats
    lines = [r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit."]
    lines += [f"% {one_line(note)}" for note in document.notes.sentences]
    text = " ".join(caption)
    for bands in _floats(parts, _MOST_LINES - len(text) // _CAPTION_IN_A_LINE):
        lines += _float(bands, marks, text)
        text = "The table before, continued."
    return "\n".join([*lines, ""])


def _floats(parts: Sequence[Sequence[Band]], room: int) -> Iterator[list[Band]]:
    """The bands of each float. The first has only `room` lines, as it has the caption."""
    bands: list[Band] = []
    for part in parts:
        pieces = [part] if _height(part) <= room else [[band] for band in part]
        for piece in pieces:
            if bands and _height([*bands, *piece]) > room:
                yield bands
                bands, room = [], _MOST_LINES
            bands += piece
    yield bands


def _height(bands: Iterable[Band]) -> int:
    return sum(1 + sum(line.endswith(r"\\") for line in band.lines) for band in bands)


def _float(bands: Sequence[Band], marks: Sequence[str], caption: str) -> list[str]:
    """It has the marks outside its caption too, because authors write captions of their own."""
    alignment = max((band.alignment for band in bands), key=len)
    lines = [r"\begin{table*}", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
    lines.append(rf"\sbox0{{\begin{{tabular}}{{l{alignment}}}")
    for band in bands:
        lines += [r"\toprule", *band.lines]
    lines.append(r"\bottomrule")
    if marks:
        lines.append(_across(1 + len(alignment), f"Marks: {', '.join(marks)}."))
    return [*lines, r"\end{tabular}}", _FITTED, rf"\caption{{{_text(caption)}}}", r"\end{table*}"]


def _ranking(band: Ranking) -> Band:
    titles, metrics, rules = [""], [""], ""
    for measure, places in band.spans.items():
        across = rf"\multicolumn{{{len(places)}}}{{c}}"
        titles.append(f"{across}{{{_text(measure.benchmark.title)}}}")
        metrics.append(rf"{across}{{\scriptsize {_text(measure.short_metric_title)}}}")
        rules += rf"\cmidrule(lr){{{places[0] + 2}-{places[-1] + 2}}}"  # LaTeX counts from 1, at the names
    languages = ["Model", *(_text(column.title) for column in band.columns)]
    lines = [_row(titles), _row(metrics), rules, _row(languages)]
    for group in band.groups:
        lines.append(r"\midrule")
        if len(band.groups) > 1:
            lines.append(_across(len(languages), group.heading))
        for row in group.rows:
            lines += [_row([_text(row.label), *map(_ranked_figure, row.cells)]), *_cautions(row.cells)]
    return Band("r" * len(band.columns), lines)


def _by_language(tables: Sequence[BenchmarkTable], heading: str) -> Iterator[list[Band]]:
    """A column for each language. Benchmarks with the same languages stand under one head."""
    by_languages = map_reduce(tables, lambda table: tuple(row.label for row in table.rows))
    for labels, alike in by_languages.items():
        bands = []
        for places in chunked_even(range(len(labels)), _MOST_WITH_INTERVALS):
            lines = [_across(1 + len(places), heading)] if heading else []
            lines.append(_row(["", *(_text(labels[place]) for place in places)]))
            for table in alike:
                lines += [r"\midrule", *_benchmark_rows(table, [table.rows[place] for place in places])]
            bands.append(Band("c" * len(places), lines))
        yield bands


def _benchmark_rows(table: BenchmarkTable, rows: Sequence[Row]) -> Iterator[str]:
    """The scores, and under them each further column of the table."""
    scores, *others = zip(*(row.cells for row in rows), strict=True)
    yield _row([_text(table.measure.title), *map(_figure, scores)])
    yield from _small_row(rf"\quad {table.items}", _intervals(scores))
    yield from _cautions(scores)
    for title, cells in zip(table.columns[1:], others, strict=True):
        yield _row([rf"\quad {_text(title)}", *map(_figure, cells)])
        yield from _small_row("", _intervals(cells))


def _across(columns: int, text: str) -> str:
    return _row([rf"\multicolumn{{{columns}}}{{l}}{{\emph{{{_text(text)}}}}}"])


def _intervals(cells: Sequence[Cell]) -> list[str]:
    return [f"${cell.interval}$" if cell.interval else "" for cell in cells]


def _cautions(cells: Sequence[Cell]) -> list[str]:
    names, texts = share_names(cells), []
    for cell in cells:
        percents = [cell.shares.get(name, "-").rstrip("%") for name in names]
        texts.append("/".join(percents) if cell.shares else "")
    at_chance = _small_row("", [AT_CHANCE if cell.at_chance else "" for cell in cells])
    return at_chance + _small_row(rf"\quad {'/'.join(names)}, \%", texts)


def _small_row(label: str, texts: Sequence[str]) -> list[str]:
    """None if it would be empty."""
    row = _row(rf"{{\tiny {text}}}" if text else "" for text in (label, *texts))
    return [r"\noalign{\vskip-3pt}" + row] if any(texts) else []


def _ranked_figure(cell: Cell) -> str:
    if cell.has_value and cell.standing is Standing.BEST:
        return rf"$\mathbf{{{cell.number}}}$"
    return _figure(cell, _RAISED.get(cell.standing or Standing.WORSE, ""))


def _figure(cell: Cell, mark: str = "") -> str:
    if not cell.has_value:
        return _text(cell.text)
    mark = "*" if cell.sign else mark
    return rf"${cell.number}$\rlap{{$^{{{mark}}}$}}" if mark else f"${cell.number}$"


def _text(text: str) -> str:
    return "--" if text == NOT_RUN else re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
