"""The paper's table: each benchmark by language, the mean of its translations and the gaps to English."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..data.declared import MULTILINGUAL, translations
from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..runs.records import Run, TaskRun, benchmarks_of, language_rank
from .figures import DIFFERENT_ITEMS, Figure, Rows, average, difference, estimate, keyed_rows, score
from .notes import figure_notes, run_marks, run_notes, upper
from .paired import common_rows


@dataclass(frozen=True)
class Line:
    """One benchmark of one run. Figures are by language, and MULTILINGUAL if all translations were run."""

    benchmark: Benchmark
    metric: str
    scores: dict[str, Figure]
    gaps: dict[str, Figure]  # each score less English's


@dataclass(frozen=True)
class Block:
    run: Run
    lines: list[Line]
    notes: list[str]

    @property
    def title(self) -> str:
        return self.run.label + "".join(f" ({mark})" for mark in run_marks(self.run.tasks.values()))


@dataclass(frozen=True)
class Summary:
    languages: list[str]
    blocks: list[Block]

    @property
    def benchmarks(self) -> list[Benchmark]:
        return benchmarks_of(block.run for block in self.blocks)


def summarise(runs: Sequence[Run]) -> Summary:
    tasks = [task for run in runs for task in run.tasks.values()]
    codes = {code for task in tasks for code in (ENGLISH, task.language, *task.benchmark.languages)}
    blocks = []
    for run in runs:
        lines = [_line(it, headline(it, tasks), run.of(it)) for it in benchmarks_of([run])]
        blocks.append(Block(run, lines, [*run_notes(run), *_notes(lines)]))
    return Summary(sorted(codes, key=language_rank), blocks)


def headline(benchmark: Benchmark, tasks: Iterable[TaskRun]) -> str:
    """The one metric for all these tasks, so that their figures can stand side by side."""
    metric = benchmark.metrics[0]
    lacking = any(math.isnan(task.score(metric)) for task in tasks if task.benchmark.name == benchmark.name)
    return "acc" if metric == "circular_acc" and lacking else metric


def _line(benchmark: Benchmark, name: str, tasks: Mapping[str, TaskRun]) -> Line:
    metric = get_metric(benchmark, name)
    scores = {code: score(task, metric, task.score(name)) for code, task in tasks.items()}
    gaps = {}
    if ENGLISH in tasks:
        for code in list(tasks)[1:]:
            unpaired = Figure(scores[code].value - scores[ENGLISH].value)
            gaps[code] = _gap(metric, [tasks[ENGLISH], tasks[code]], unpaired)
    if (codes := translations(benchmark)) and all(code in tasks for code in codes):
        translated = [tasks[code] for code in codes]
        scores[MULTILINGUAL] = _mean(metric, translated, average([scores[code] for code in codes]))
        if ENGLISH in tasks:
            unpaired = average([gaps[code] for code in codes])
            gaps[MULTILINGUAL] = _gap(metric, [tasks[ENGLISH], *translated], unpaired)
    return Line(benchmark, name, scores, gaps)


def _mean(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    found = all(task.log for task in tasks) and common_rows(tasks)
    if not found:
        return unpaired
    return estimate(metric, [(1 / len(tasks), rows) for rows in keyed_rows(tasks, found)])


def _gap(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    if not all(task.log for task in tasks):
        return unpaired
    if found := common_rows(tasks):
        return difference(metric, tasks, found)
    if len(tasks) == 2:
        unpaired = estimate(metric, [(-1, Rows.of(tasks[0])), (1, Rows.of(tasks[1]))])
    return replace(unpaired, items=None, paired_by=DIFFERENT_ITEMS)


def _notes(lines: Sequence[Line]) -> list[str]:
    notes = figure_notes(
        {line.benchmark.task(code): figure for line in lines for code, figure in line.scores.items()}
    )
    for line in lines:
        title = line.benchmark.title
        if line.metric != line.benchmark.metrics[0]:
            notes.append(
                f"{title} shows plain accuracy, because a task has no question with all its rotations."
            )
        gaps = {code.upper(): gap for code, gap in line.gaps.items() if code != MULTILINGUAL}
        if apart := [code for code, gap in gaps.items() if gap.paired_by == DIFFERENT_ITEMS]:
            notes.append(
                f"{title}: the gap to English is between {DIFFERENT_ITEMS} for {', '.join(apart)}. "
                "Neither ids, images nor positions match, so part of it may be the questions' doing."
            )
        if fewer := [
            f"{code.upper()} {gap.items:,}"
            for code, gap in line.gaps.items()
            if gap.items and {line.scores[side].items for side in (code, ENGLISH)} != {gap.items}
        ]:
            notes.append(
                f"{title}: gaps are on the items shared with English ({', '.join(fewer)}), so they can "
                "differ from the difference of the scores."
            )
        notes += figure_notes(
            {
                f"the gap of {line.benchmark.task(code)}": gap
                for code, gap in line.gaps.items()
                if all(line.scores[side].has_interval for side in (code, ENGLISH))
            }
        )
    for line in lines:
        if MULTILINGUAL not in line.scores and set(line.scores) & set(codes := translations(line.benchmark)):
            notes.append(f"The mean is shown only where all of {upper(codes)} were run.")
    return list(dict.fromkeys(notes))
