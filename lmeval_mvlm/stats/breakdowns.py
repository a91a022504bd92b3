"""What is behind a headline: its parts, how far the languages agree, and the reader's share in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.items import NO, NO_READER, UNREAD, YES
from ..pack.languages import ENGLISH
from ..pack.metrics import BEHIND_F1, METRICS, Metric, Texts, get_metric, subtask_sum, texts
from ..pack.settings import ENGLISH_PROMPT
from ..runs.run import PAPER_READER, TaskRun
from ..runs.table import UNKNOWN_CLUSTER
from .estimates import Figure, Rows, common_rows, estimate, paired
from .lines import Line

MAX_CATEGORIES = 100

Tasks = Mapping[str, TaskRun]  # one benchmark's tasks that have a log, by language
Figures = dict[str, Figure]  # by language


@dataclass(frozen=True)
class Part:
    group: str  # "" for the whole benchmark
    metric: str
    figures: Figures


def parts(line: Line, tasks: Tasks) -> list[Part]:
    """The benchmark's other metrics, then its subtasks, splits or categories."""
    benchmark, rows = line.benchmark, {code: Rows.of(task) for code, task in tasks.items()}
    metrics = _shown_metrics(benchmark, line.metric)
    found = [Part("", name, _each(metric, rows)) for name, metric in metrics.items() if name != line.metric]
    for split in benchmark.splits:
        in_split = {code: some for code, every in rows.items() if (some := _of_split(every, split))}
        if in_split:
            found += [Part(split, name, _each(metric, in_split)) for name, metric in metrics.items()]
    if benchmark.subtasks:
        categories = {code: every.outcomes.category for code, every in rows.items()}
        for subtask in benchmark.parts:
            if in_subtask := _of_category(rows, categories, subtask):
                found.append(Part(subtask, "of 200", _each(subtask_sum([subtask]), in_subtask)))
    if not benchmark.parts:
        categories = _shared_categories(tasks)
        names = sorted({name for column in categories.values() for name in column} - {""})
        if 1 < len(names) <= MAX_CATEGORIES:
            for name in names:
                figures = _each(metrics[line.metric], _of_category(rows, categories, name))
                found.append(Part(name, line.metric, figures))
    return found


def agreement(tasks: Tasks) -> Figures:
    """How often each language gives English's answer, and under "all" how often they all agree."""
    compared = {code: [ENGLISH, code] for code in tasks if code != ENGLISH and ENGLISH in tasks}
    if len(tasks) > 2:
        compared["all"] = list(tasks)
    figures = {}
    for name, codes in compared.items():
        some = [tasks[code] for code in codes]
        if common := common_rows(some):
            figures[name] = estimate(METRICS["acc"], [(1, _agreeing(paired(some, common)))])
    return figures


def _agreeing(sides: list[Rows]) -> Rows:
    """Rows that are right where all sides agree. As in accuracy, a rotation does not count."""
    first, cluster = sides[0].outcomes, sides[0].cluster
    agreed = ~first.unread
    for side in sides[1:]:
        agreed &= side.outcomes.reading == first.reading
        cluster = np.where(cluster == UNKNOWN_CLUSTER, side.cluster, cluster)
    reading = np.where(agreed, YES, NO).astype(object)
    if any(side.outcomes.lacks_reader for side in sides):
        reading[:] = NO_READER
    return Rows(replace(first, gold=texts([YES] * len(first)), reading=reading), cluster, sides[0].key)


def unread(tasks: Tasks) -> Figures:
    return _each(METRICS[UNREAD], {code: Rows.of(task) for code, task in tasks.items()})


def scores_by(reader: str, line: Line, tasks: Tasks) -> Figures:
    """The headline under a reader. The paper's knows no yes or no but English's."""
    if reader == PAPER_READER and line.benchmark.kind.answers_are_words:
        tasks = {
            code: task
            for code, task in tasks.items()
            if code == ENGLISH or task.spec.prompt == ENGLISH_PROMPT
        }
    metric = get_metric(line.benchmark, line.metric)
    return _each(metric, {code: Rows.of(task, reader) for code, task in tasks.items()})


def _each(metric: Metric, rows: Mapping[str, Rows]) -> Figures:
    return {code: estimate(metric, [(1, some)]) for code, some in rows.items()}


def _shown_metrics(benchmark: Benchmark, headline: str) -> dict[str, Metric]:
    names = [headline, *(name for name in benchmark.metrics if name not in (UNREAD, "circular_acc"))]
    metrics = {name: get_metric(benchmark, name) for name in names}
    if "f1" in metrics:
        metrics |= BEHIND_F1
    if "yes_ratio" in metrics:
        metrics["yes_ratio"] = metrics.pop("yes_ratio")  # it is no score, and so goes last
    return metrics


def _of_split(rows: Rows, split: str) -> Rows:
    some = rows.take(np.array([split in category.split(",") for category in rows.outcomes.category]))
    # Pooled, a row counts once for each split that it names. Within one split it counts once.
    return replace(some, outcomes=replace(some.outcomes, weight=np.ones(len(some), np.int64)))


def _of_category(rows: Mapping[str, Rows], categories: Mapping[str, Texts], name: str) -> dict[str, Rows]:
    return {code: some for code, every in rows.items() if (some := every.take(categories[code] == name))}


def _shared_categories(tasks: Tasks) -> dict[str, Texts]:
    """Categories may be translated too, so a row that the first language has too takes that one's."""
    first, *others = tasks.values()
    categories = {code: task.outcomes.category.copy() for code, task in tasks.items()}
    for task in others:
        if common := common_rows([first, task]):
            originals, rows = first.outcomes.category[common.rows[0]], common.rows[1]
            named = originals != ""
            categories[task.language][rows[named]] = originals[named]
    return categories
