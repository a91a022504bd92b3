"""The page's tables, as cells ready to print."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.declared import MULTILINGUAL
from ...stats import breakdowns
from ...stats.breakdowns import Figures, Tasks
from ...stats.comparison import Comparison
from ...stats.summary import Block, Line
from ..formats.wording import (
    Cell,
    difference_cell,
    headings,
    language_title,
    line_cells,
    metric_title,
    scale,
    score_cell,
)

_PERCENT = 100


@dataclass(frozen=True)
class Row:
    label: str
    detail: str
    cells: list[Cell]
    starts_group: bool = True


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[Row]


def scores(block: Block, languages: Sequence[str]) -> Table:
    rows = [
        Row(line.benchmark.title, metric_title(line.benchmark, line.metric), line_cells(line, languages))
        for line in block.lines
    ]
    return Table("Benchmark", headings(languages), rows)


def gaps(block: Block, languages: Sequence[str]) -> Table:
    codes = [*languages[1:], MULTILINGUAL]
    rows = [
        Row(
            line.benchmark.title,
            metric_title(line.benchmark, line.metric),
            [difference_cell(line.gaps.get(code), scale(line.benchmark)) for code in codes],
        )
        for line in block.lines
        if line.gaps
    ]
    return Table("Gap to English", list(map(language_title, codes)), rows)


def changes(comparison: Comparison, languages: Sequence[str]) -> Table:
    codes = [*languages, MULTILINGUAL]
    rows = []
    # A translation without rotations gives a benchmark two metrics, and so two rows.
    for benchmark, metric in dict.fromkeys(
        (change.benchmark, change.metric) for change in comparison.changes
    ):
        figures = {
            change.language: change.figure
            for change in comparison.changes
            if (change.benchmark, change.metric) == (benchmark, metric)
        }
        cells = [difference_cell(figures.get(code), scale(benchmark)) for code in codes]
        rows.append(Row(benchmark.title, metric_title(benchmark, metric), cells))
    return Table("Change", list(map(language_title, codes)), rows)


def parts(block: Block) -> list[Table]:
    tables = []
    for line, tasks in _logged(block):
        rows, group = [], None
        for part in breakdowns.parts(line, tasks):
            cells = _cells(part.figures, list(tasks), scale(line.benchmark))
            starts = group != (group := part.group)
            rows.append(
                Row((group or "All") * starts, metric_title(line.benchmark, part.metric), cells, starts)
            )
        if rows:
            tables.append(Table(line.benchmark.title, list(map(language_title, tasks)), rows))
    return tables


def agreement(block: Block, languages: Sequence[str]) -> Table:
    rows = [
        Row(line.benchmark.title, "", _cells(figures, ["all", *languages[1:]], _PERCENT))
        for line, tasks in _logged(block)
        if (figures := breakdowns.agreement(line.benchmark, tasks))
    ]
    return Table("Same answer", ["All", *(f"EN and {language_title(code)}" for code in languages[1:])], rows)


def reading(block: Block, languages: Sequence[str]) -> Table:
    rows = []
    for line, tasks in _logged(block):
        factor = scale(line.benchmark)
        rows.append(
            Row(line.benchmark.title, "unread, %", _cells(breakdowns.unread(tasks), languages, _PERCENT))
        )
        if unread_part := breakdowns.unread_part_of_gap(line, tasks):
            for label, figures in (
                ("gap to English", line.gaps),
                ("of it, from unread replies", unread_part),
            ):
                cells = [difference_cell(figures.get(code), factor) for code in languages]
                rows.append(
                    Row("", label, [Cell(it.value, it.interval, sign=it.sign) for it in cells], False)
                )
        paper = _cells(breakdowns.paper_scores(line, tasks), languages, factor)
        rows.append(Row("", "score with the vlmevalkit reader", paper, False))
    return Table("Benchmark", list(map(language_title, languages)), rows)


def _logged(block: Block) -> list[tuple[Line, Tasks]]:
    every = [
        (line, {code: task for code, task in block.run.of(line.benchmark).items() if task.log})
        for line in block.lines
    ]
    return [(line, tasks) for line, tasks in every if tasks]


def _cells(figures: Figures, codes: Sequence[str], factor: int) -> list[Cell]:
    return [score_cell(figures.get(code), factor) for code in codes]
