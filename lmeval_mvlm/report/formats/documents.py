"""The table as Markdown and LaTeX."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from ...stats.summary import Summary
from .wording import NOT_RUN, Cell, headings, legend, line_cells, metric_title, one_line

_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # these would continue a preceding \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def markdown(summary: Summary) -> str:
    titles = ["Model", "Benchmark", *headings(summary.languages)]
    rows = [titles, [":--", ":--", *["--:"] * (len(titles) - 2)]]
    for block in summary.blocks:
        for line in block.lines:
            cells = [_markdown_cell(cell) for cell in line_cells(line, summary.languages)]
            rows.append(
                [
                    _markdown(block.title),
                    f"{_markdown(line.benchmark.title)} ({metric_title(line.benchmark, line.metric)})",
                    *cells,
                ]
            )
    table = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*table, "", *(f"- {_markdown(note)}" for note in _notes(summary)), ""])


def latex(summary: Summary) -> str:
    titles = ["Benchmark", *headings(summary.languages)]
    body = [_latex_row(map(_latex, titles))]
    for block in summary.blocks:
        body += [r"\midrule", rf"\multicolumn{{{len(titles)}}}{{l}}{{\textbf{{{_latex(block.title)}}}}} \\"]
        for line in block.lines:
            cells = line_cells(line, summary.languages)
            body.append(
                _latex_row([_latex(line.benchmark.title), *(_latex_figure(cell.value) for cell in cells)])
            )
            small = [
                _latex(metric_title(line.benchmark, line.metric)),
                *(_latex_figure(cell.interval) for cell in cells),
            ]
            body.append(_latex_row(text and rf"{{\tiny {text}}}" for text in small))
            for part in zip_longest(*(cell.detail.split(", ") for cell in cells), fillvalue=""):
                if any(part):
                    body.append(_latex_row(["", *(text and rf"{{\tiny {_latex(text)}}}" for text in part)]))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table*}",
            r"\centering\small\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{l{'r' * (len(titles) - 1)}}}",
            r"\toprule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{_latex(' '.join(_notes(summary)))}}}",
            r"\end{table*}",
            "",
        ]
    )


def _notes(summary: Summary) -> list[str]:
    several = len(summary.blocks) > 1
    notes = [f"{block.run.label}: " * several + note for block in summary.blocks for note in block.notes]
    return [legend(summary.benchmarks), *notes]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#!]|:(?=//)", r"\\\g<0>", one_line(text))


def _markdown_cell(cell: Cell) -> str:
    parts = cell.value.replace("*", r"\*"), cell.interval, cell.detail and f"({cell.detail})"
    return " ".join(filter(None, parts))


def _latex(text: str) -> str:
    return "--" if text == NOT_RUN else re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX_ESCAPES))


def _latex_figure(text: str) -> str:
    return f"${text.replace('*', '^{*}')}$" if re.search(r"\d", text) else _latex(text)


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
