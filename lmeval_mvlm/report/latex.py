"""A document's table of scores as LaTeX, with a caption."""

import re
from collections.abc import Iterable, Sequence

from more_itertools import chunked

from ..pack.benchmarks import MULTILINGUAL
from ..stats.lines import Standing
from .document import (
    ABSENT,
    BLANK,
    NOT_RUN,
    BenchmarkTable,
    Bullets,
    ByBenchmark,
    Cell,
    Column,
    Document,
    Heading,
    Headline,
    Legend,
    Ranking,
    in_table_order,
    language_title,
    one_line,
    share_names,
    spans,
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
_MOST_COLUMNS = 12
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\makebox[\linewidth]{\usebox0}\par"
)


def latex(document: Document) -> str:
    tabulars, padding = [], "2pt"
    caption = [f"{document.title}.", document.provenance] if document.title else []
    marks = [mark for mark, shared in document.marks.items() if shared]
    for section in document.sections:
        for element in section.elements:
            match element:
                case ByBenchmark(tables):
                    tabulars += [_side_by_side(band, marks) for band in chunked(tables, _MOST_COLUMNS // 2)]
                case Ranking(columns, groups):
                    padding = "4.5pt"
                    for start in range(0, len(columns), _MOST_COLUMNS):
                        tabulars.append(_ranking(element.band(start, start + _MOST_COLUMNS), marks))
                    if len(groups) == 1:
                        caption.append(groups[0].heading)
                case Legend():
                    caption.append(element.text(_MARKS))
                case Bullets(sentences):
                    caption += sentences
                case Headline(words, lines):
                    caption += [words, *lines]
                case Heading():
                    pass  # a caption has none
                case _:
                    raise TypeError(f"LaTeX cannot show a {type(element).__name__}.")
    if not all(document.marks.values()):
        caption.append(f"Marks: {', '.join(document.marks)}.")
    # The other notes are for the authors to weigh.
    caption += document.notes.caveats
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit.",
            *(f"% {one_line(note)}" for note in document.notes.sentences),
            r"\begin{table*}",
            rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding}}}",
            "\n\\medskip\n".join(tabulars),
            rf"\caption{{{_text(' '.join(caption))}}}",
            r"\end{table*}",
            "",
        ]
    )


def _ranking(band: Ranking, marks: Sequence[str]) -> str:
    body = []
    for group in band.groups:
        body.append(r"\midrule")
        if len(band.groups) > 1:
            body.append(_across(band.columns, group.heading))
        for row in group.rows:
            body += [_row([_text(row.label), *map(_ranked_figure, row.cells)]), *_shares(row.cells)]
    return _tabular("Model", band.columns, body, marks)


def _side_by_side(tables: Sequence[BenchmarkTable], marks: Sequence[str]) -> str:
    by_language = [{row.language: row.cells for row in table.rows} for table in tables]
    body = [r"\midrule"]
    for code in in_table_order(code for rows in by_language for code in rows):
        cells = [cell for rows in by_language for cell in rows.get(code, (ABSENT, BLANK))]
        if code == MULTILINGUAL:
            body.append(r"\midrule")
        body.append(_row([_text(language_title(code)), *map(_figure, cells)]))
        body += _small_row("", [f"${cell.interval}$" if cell.interval else "" for cell in cells])
        body += _shares(cells)
    body += _small_row("", [text for table in tables for text in (table.items, "")])
    columns = [Column(table.measure, title) for table in tables for title in table.columns]
    return _tabular("Language", columns, body, marks)


def _tabular(corner: str, columns: Sequence[Column], body: Iterable[str], marks: Sequence[str]) -> str:
    """It has the marks too, because authors write captions of their own."""
    titles, metrics, rules, start = [""], [""], "", 2
    for measure, count in spans(columns):
        titles.append(rf"\multicolumn{{{count}}}{{c}}{{{_text(measure.benchmark.title)}}}")
        metrics.append(rf"\multicolumn{{{count}}}{{c}}{{\scriptsize {_text(measure.short_metric_title)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + count - 1}}}"
        start += count
    head = [_row(titles), _row(metrics), rules, _row([corner, *(_text(column.title) for column in columns)])]
    opening = rf"\sbox0{{\begin{{tabular}}{{l{'r' * len(columns)}}}"
    foot = [_across(columns, f"Marks: {', '.join(marks)}.")] if marks else []
    return "\n".join([opening, r"\toprule", *head, *body, r"\bottomrule", *foot, r"\end{tabular}}", _FITTED])


def _across(columns: Sequence[Column], text: str) -> str:
    return _row([rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\emph{{{_text(text)}}}}}"])


def _shares(cells: Sequence[Cell]) -> list[str]:
    names, texts = share_names(cells), []
    for cell in cells:
        percents = [cell.shares.get(name, "-").rstrip("%") for name in names]
        texts.append("/".join(percents) if cell.shares else "")
    return _small_row(rf"\quad {'/'.join(names)}, \%", texts)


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
