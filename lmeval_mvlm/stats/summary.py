"""The paper's table: each benchmark by language, the mean of its translations and the gaps to English."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..data.declared import MULTILINGUAL, translations
from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH
from ..pack.load.names import words
from ..pack.metrics import Metric, get_metric
from ..pack.settings import GIVEN
from ..runs.records import Run, TaskRun, benchmarks_of, language_rank
from .figures import (
    DIFFERENT_ITEMS,
    Figure,
    Rows,
    average,
    difference,
    estimate,
    keyed_rows,
    reply_shares,
    score,
)
from .labels import labelled
from .notes import figure_notes, run_marks, run_notes, translation_notes, upper
from .paired import changed_rows, common_rows, left_in_english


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
        return self.run.label + "".join(f" ({mark})" for mark in run_marks(self.run))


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
    for run in labelled(runs):
        lines = [_line(it, headline(it, tasks), run.of(it)) for it in benchmarks_of([run])]
        blocks.append(Block(run, lines, [*run_notes(run), *translation_notes(run), *_notes(lines)]))
    return Summary(sorted(codes, key=language_rank), blocks)


def full_marks(benchmark: Benchmark, metric: str) -> int:
    """On lm-eval's scale."""
    return 200 * len(benchmark.subtasks.get(metric, benchmark.parts)) if benchmark.subtasks else 1


def headline(benchmark: Benchmark, tasks: Iterable[TaskRun]) -> str:
    """The one metric for all these tasks, so that their figures can stand side by side."""
    metric = benchmark.metrics[0]
    lacking = any(math.isnan(task.score(metric)) for task in tasks if task.benchmark.name == benchmark.name)
    return "acc" if metric == "circular_acc" and lacking else metric


def _line(benchmark: Benchmark, name: str, tasks: Mapping[str, TaskRun]) -> Line:
    metric, english = get_metric(benchmark, name), tasks.get(ENGLISH)
    scores = {code: score(task, metric, task.score(name)) for code, task in tasks.items()}
    gaps, copies = {}, []
    for code, task in list(tasks.items())[1:] if english else ():
        assert english
        gaps[code] = _gap(metric, [english, task], Figure(scores[code].value - scores[ENGLISH].value))
        if english.log and task.log and task.golds != GIVEN and _is_copy(task, english):
            copies.append(code)
    if (codes := translations(benchmark)) and all(code in tasks for code in codes):
        translated = [tasks[code] for code in codes]
        scores[MULTILINGUAL] = _mean(metric, translated, average([scores[code] for code in codes]))
        if english:
            gaps[MULTILINGUAL] = _gap(metric, [english, *translated], average([gaps[code] for code in codes]))
    for code in copies:
        scores[code] = gaps[code] = Figure(math.nan, fault="every question is the English one")
        if code in codes and MULTILINGUAL in scores:
            scores[MULTILINGUAL] = gaps[MULTILINGUAL] = scores[code]
    shares = {code: reply_shares(task) for code, task in tasks.items()}
    if MULTILINGUAL in scores:
        keys = [key for key in shares[codes[0]] if all(key in shares[code] for code in codes)]
        shares[MULTILINGUAL] = {key: fmean(shares[code][key] for code in codes) for key in keys}
    return Line(
        benchmark, name, {code: replace(it, shares=shares[code]) for code, it in scores.items()}, gaps
    )


def _is_copy(task: TaskRun, english: TaskRun) -> bool:
    asked = {words(item.question) for item in english.logged.items}
    same = all(words(item.question) in asked for item in task.logged.items)
    # Questions such as "2 + 2?" are the same in any language, so most must be recognisably English.
    return same and 2 * left_in_english(task, english) > task.rows


def _mean(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    found = all(task.log for task in tasks) and common_rows(tasks)
    if not found:
        return unpaired
    return estimate(metric, [(1 / len(tasks), rows) for rows in keyed_rows(tasks, found)])


def _gap(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    if not all(task.log for task in tasks):
        return unpaired
    if found := common_rows(tasks):
        left_out = sum(len(changed_rows(task, tasks[0])) for task in tasks[1:])
        return replace(difference(metric, tasks, found), left_out=left_out)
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
