"""The table as LaTeX."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from more_itertools import chunked

from ...pack.benchmarks import MULTILINGUAL
from ...stats.estimates import DIFFERENT_ITEMS
from ...stats.notes import ENGLISH_ONLY
from ...stats.ranking import Standing
from ...stats.summary import Block, Summary
from .captions import best_checkpoints, language_legend, model_legend, provenance, table_notes
from .grids import GAP, SCORE, Column, ModelGrid, language_cells, model_grid
from .wording import NOT_RUN, Cell, language_title, one_line, share_names, short_metric_title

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


def latex(summary: Summary) -> str:
    notes = table_notes(summary)
    if len(summary.tabled) > 1:
        grid = model_grid(summary)
        tabulars = [_models(grid, band) for band in chunked(range(len(grid.columns)), _MOST_COLUMNS)]
        caption = [grid.sections[0].heading] if len(grid.sections) == 1 else []
        caption.append(model_legend(summary, _MARKS, grid.has_gaps))
        caption += best_checkpoints(summary)
    else:
        [block] = summary.tabled
        tabulars = [
            _languages(summary, block, band) for band in chunked(range(len(block.lines)), _MOST_COLUMNS // 2)
        ]
        caption = [f"{block.title}.", provenance([block.run]), language_legend(summary)]
    # No cell shows that a gap is unpaired or a reader unfit. The other notes are for the authors to weigh.
    caption += [note for note in notes if DIFFERENT_ITEMS in note or ENGLISH_ONLY in note]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit.",
            *(f"% {one_line(note)}" for note in notes),
            r"\begin{table*}",
            rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{4.5 if len(summary.tabled) > 1 else 2}pt}}",
            "\n\\medskip\n".join(tabulars),
            rf"\caption{{{_text(' '.join(caption))}}}",
            r"\end{table*}",
            "",
        ]
    )


def _models(grid: ModelGrid, band: Sequence[int]) -> str:
    body = []
    for section in grid.sections:
        body.append(r"\midrule")
        if len(grid.sections) > 1:
            body.append(_row([rf"\multicolumn{{{len(band) + 1}}}{{l}}{{\emph{{{_text(section.heading)}}}}}"]))
        for row in section.rows:
            cells = [row.cells[it] for it in band]
            body += [_row([_text(row.name), *map(_figure, cells)]), *_shares(cells)]
    return _tabular("Model", [grid.columns[it] for it in band], body)


def _languages(summary: Summary, block: Block, band: Sequence[int]) -> str:
    lines = [block.lines[it] for it in band]
    found, columns, body = list(map(language_cells, lines)), [], [r"\midrule"]
    for line in lines:
        columns += [Column(line.benchmark, line.metric, key) for key in (SCORE, GAP)]
    for code in (it for it in (*summary.languages, MULTILINGUAL) if any(it in some for some in found)):
        cells = [cell for some in found for cell in some.get(code, (Cell(NOT_RUN), Cell("")))]
        body += [r"\midrule"] * (code == MULTILINGUAL)
        body.append(_row([_text(language_title(code)), *map(_figure, cells)]))
        body += _small("", [cell.interval and f"${cell.interval}$" for cell in cells]) + _shares(cells)
    counts = [next(iter(line.scores.values())).items for line in lines]
    body += _small("", [text for it in counts for text in (f"{it:,} items" if it else "", "")])
    return _tabular("Language", columns, body)


def _tabular(corner: str, columns: Sequence[Column], body: Iterable[str]) -> str:
    titles, metrics, rules, start = [""], [""], "", 2
    for (benchmark, metric), some in groupby(columns, attrgetter("benchmark", "metric")):
        span = len(list(some))
        titles.append(rf"\multicolumn{{{span}}}{{c}}{{{_text(benchmark.title)}}}")
        metrics.append(
            rf"\multicolumn{{{span}}}{{c}}{{\scriptsize {_text(short_metric_title(benchmark, metric))}}}"
        )
        rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}"
        start += span
    head = [_row(titles), _row(metrics), rules, _row([corner, *(_text(it.title) for it in columns)])]
    opening = rf"\sbox0{{\begin{{tabular}}{{l{'r' * len(columns)}}}"
    return "\n".join([opening, r"\toprule", *head, *body, r"\bottomrule", r"\end{tabular}}", _FITTED])


def _shares(cells: Sequence[Cell]) -> list[str]:
    names = share_names(cells)
    shares = [
        "/".join(it.shares.get(name, "-").rstrip("%") for name in names) * bool(it.shares) for it in cells
    ]
    return _small(rf"\quad {'/'.join(names)}, \%", shares)


def _small(name: str, texts: Sequence[str]) -> list[str]:
    row = _row(text and rf"{{\tiny {text}}}" for text in (name, *texts))
    return [r"\noalign{\vskip-3pt}" + row] if any(texts) else []


def _figure(cell: Cell) -> str:
    if not re.search(r"\d", cell.value):
        return _text(cell.value)
    digits = cell.value.removesuffix("*")
    mark = "*" if cell.sign else _RAISED.get(cell.standing or Standing.WORSE)
    figure = rf"$\mathbf{{{digits}}}$" if cell.standing is Standing.BEST else f"${digits}$"
    return figure + (rf"\rlap{{$^{{{mark}}}$}}" if mark else "")


def _text(text: str) -> str:
    return "--" if text == NOT_RUN else re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
