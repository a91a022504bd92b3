"""The tables of the page's breakdowns, as cells ready to print."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...pack.readers import READERS
from ...stats import breakdowns
from ...stats.breakdowns import Figures, Tasks
from ...stats.estimates import scale
from ...stats.pairs import copies_english
from ...stats.summary import Block, Line
from ..formats.wording import (
    Cell,
    language_title,
    metric_title,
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


def agreement(block: Block, codes: Sequence[str]) -> Table:
    rows = [
        Row(line.benchmark.title, "", _cells(figures, ["all", *codes[1:]], _PERCENT))
        for line, tasks in _logged(block)
        if (figures := breakdowns.agreement(tasks))
    ]
    return Table("Same answer", ["All", *(f"EN and {language_title(code)}" for code in codes[1:])], rows)


def reading(block: Block, codes: Sequence[str]) -> Table:
    rows = []
    for line, tasks in _logged(block):
        factor = scale(line.benchmark)
        rows.append(Row(line.benchmark.title, "unread, %", _cells(breakdowns.unread(tasks), codes, _PERCENT)))
        [other] = set(READERS) - {next(iter(tasks.values())).reader}
        scores = _cells(breakdowns.scores_by(other, line, tasks), codes, factor)
        rows.append(Row("", f"score with the {other} reader", scores, False))
    return Table("Benchmark", list(map(language_title, codes)), rows)


def _logged(block: Block) -> list[tuple[Line, Tasks]]:
    shown = [task for task in block.run.tasks.values() if task.log and not copies_english(block.run, task)]
    every = [
        (line, {task.language: task for task in shown if task.benchmark.name == line.benchmark.name})
        for line in block.lines
    ]
    return [(line, tasks) for line, tasks in every if tasks]


def _cells(figures: Figures, codes: Sequence[str], factor: int) -> list[Cell]:
    return [score_cell(figures.get(code), factor) for code in codes]
