"""The two tables, as cells for any format to print: one model by language, and a row for each model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...pack.benchmarks import MULTILINGUAL, Benchmark
from ...pack.languages import ENGLISH
from ...stats.blindness import Blindness
from ...stats.estimates import Figure, scale
from ...stats.notes import run_marks
from ...stats.summary import Block, Line, Summary
from .captions import provenance
from .wording import NOT_RUN, Cell, difference_cell, language_title, score_cell, short_metric_title

SCORE, GAP = "Score", "Gap"

SIGHT_TITLES = ("Sighted", "Blind", "Picture adds")
_MOST_BENCHMARKS_WITH_GAPS = 3  # more would not fit in 80 columns


@dataclass(frozen=True)
class Column:
    benchmark: Benchmark
    metric: str
    key: str  # a language, MULTILINGUAL, or GAP for the mean's

    @property
    def heading(self) -> str:
        return line_title(self.benchmark, self.metric)

    @property
    def title(self) -> str:
        return self.key if self.key in (SCORE, GAP) else language_title(self.key)


@dataclass(frozen=True)
class ModelRow:
    block: Block
    name: str  # without what its section's heading says
    cells: list[Cell]


@dataclass(frozen=True)
class Section:
    """Runs that are ranked against each other."""

    heading: str  # the marks that all have, and their reader, prompt and data
    rows: list[ModelRow]


@dataclass(frozen=True)
class ModelGrid:
    columns: list[Column]
    sections: list[Section]

    @property
    def has_gaps(self) -> bool:
        return any(column.key == GAP for column in self.columns)


def line_title(benchmark: Benchmark, metric: str) -> str:
    return f"{benchmark.title} {short_metric_title(benchmark, metric)}"


def counted_title(line: Line) -> str:
    """With the rows behind its first score. Notes name the gaps that have others."""
    items = next(iter(line.scores.values())).items
    return line_title(line.benchmark, line.metric) + f", {items or 0:,} items" * bool(items)


def language_cells(line: Line) -> dict[str, tuple[Cell, Cell]]:
    """Each language's score and gap, and then the mean's."""
    factor = scale(line.benchmark)
    return {
        code: (
            score_cell(score, factor),
            difference_cell(line.gaps[code], factor) if code in line.gaps else Cell(""),
        )
        for code, score in line.scores.items()
    }


def sight_cells(found: Blindness) -> dict[str, dict[str, tuple[Cell, ...]]]:
    """By benchmark and language: the score with the picture, that without, and their difference."""
    tables: dict[str, dict[str, tuple[Cell, ...]]] = {}
    for sight in found.sights:
        factor = scale(sight.benchmark)
        scores = (score_cell(Figure(value), factor) for value in (sight.sighted, sight.blind))
        table = tables.setdefault(line_title(sight.benchmark, sight.metric), {})
        table[sight.language] = *scores, difference_cell(sight.gain, factor)
    return tables


def model_grid(summary: Summary) -> ModelGrid:
    columns = list(_columns(summary))
    groups: dict[int, list[Block]] = {}
    for block in summary.tabled:
        groups.setdefault(block.group, []).append(block)
    return ModelGrid(columns, [_section(blocks, columns) for blocks in groups.values()])


def _columns(summary: Summary) -> Iterator[Column]:
    benchmarks = summary.benchmarks
    for benchmark in benchmarks:
        lines = [line for block in summary.tabled if (line := block.line(benchmark))]
        keys = [code for code in summary.languages if any(code in line.scores for line in lines)]
        if with_mean := [line for line in lines if MULTILINGUAL in line.scores]:
            wanted = {ENGLISH, *(with_mean[0].mean_of if len(benchmarks) == 1 else ())}
            keys = [*(code for code in keys if code in wanted), MULTILINGUAL]
            keys += [GAP] * (ENGLISH in keys and len(benchmarks) <= _MOST_BENCHMARKS_WITH_GAPS)
        yield from (Column(benchmark, lines[0].metric, key) for key in keys)


def _section(blocks: Sequence[Block], columns: Sequence[Column]) -> Section:
    runs = [block.run for block in blocks]
    marks = list(map(run_marks, runs))
    shared = [mark for mark in marks[0] if all(mark in own for own in marks)]
    names, series = [run.label for run in runs], ""
    by_step = {f"step {run.step}": run for run in runs if run.step is not None}
    plain = all(run.label in (run.model, f"{run.model} ({step})") for step, run in by_step.items())
    if plain and len(by_step) == len(runs) > 1 and len({run.series for run in runs}) == 1:
        names, series = list(by_step), runs[0].series
    rows = [
        ModelRow(
            block,
            name + "".join(f" ({mark})" for mark in own if mark not in shared),
            [_cell(block.line(column.benchmark), column.key) for column in columns],
        )
        for block, name, own in zip(blocks, names, marks, strict=True)
    ]
    title = series + "".join(f" ({mark})" for mark in shared) if series else ", ".join(shared).capitalize()
    return Section(f"{title}. " * bool(title) + provenance(runs), rows)


def _cell(line: Line | None, key: str) -> Cell:
    if line is None:
        return Cell(NOT_RUN)
    if key == GAP:
        return difference_cell(line.gaps.get(MULTILINGUAL), scale(line.benchmark))
    return replace(score_cell(line.scores.get(key), scale(line.benchmark)), standing=line.standings.get(key))
