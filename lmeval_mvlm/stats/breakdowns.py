"""What is behind a headline: its parts, how far the languages agree, and the reader's share in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.items import NO, NO_READER, UNREAD, YES
from ..pack.languages import ENGLISH
from ..pack.metrics import BEHIND_F1, METRICS, Mask, Metric, Texts, get_metric, subtask_sum, texts
from ..pack.settings import ENGLISH_PROMPT
from ..runs.run import PAPER_READER, UNKNOWN_CLUSTER, TaskRun
from .estimates import Figure, Rows, common_rows, estimate, paired
from .results import BenchmarkResult

MAX_CATEGORIES = 100

Tasks = Mapping[str, TaskRun]  # one benchmark's tasks that have a log, by language
Figures = dict[str, Figure]  # by language


@dataclass(frozen=True)
class Part:
    group: str  # "" for the whole benchmark
    metric: str
    full_marks: int
    figures: Figures
    gaps: Figures = field(default_factory=dict)  # to English, for a group's first metric


def parts(result: BenchmarkResult, tasks: Tasks) -> list[Part]:
    """The benchmark's other metrics, then its subtasks, splits or categories."""
    rows = {code: Rows.of(task) for code, task in tasks.items()}
    metrics = _shown_metrics(result.benchmark, result.metric)
    found = [_part("", name, metric, rows) for name, metric in metrics.items() if name != result.metric]
    if result.benchmark.parts:
        # Pooled, a row counts once for each split that it names. Within one split it counts once.
        rows = {code: _unweighted(every) for code, every in rows.items()}
        categories = {code: every.outcomes.category for code, every in rows.items()}
    else:
        categories = _shared_categories(tasks)
    pairs = {}
    for code, task in tasks.items():
        if ENGLISH in tasks and code != ENGLISH and (common := common_rows([tasks[ENGLISH], task])):
            pairs[code] = common.rows[1], list(map(_unweighted, paired([tasks[ENGLISH], task], common)))
    for group, shown in _groups(result, metrics, categories).items():
        members = {code: _rows_in(group, column, result.benchmark) for code, column in categories.items()}
        in_group = {code: rows[code].take(members[code]) for code in rows if members[code].any()}
        if not in_group:
            continue
        first, *others = (_part(group, name, metric, in_group) for name, metric in shown.items())
        for code, (places, (english, translated)) in pairs.items():
            if (shared := members[code][places]).any():
                sides = [(-1, english.take(shared)), (1, translated.take(shared))]
                first.gaps[code] = estimate(shown[first.metric], sides)
        found += [first, *others]
    return found


def _part(group: str, name: str, metric: Metric, rows: Mapping[str, Rows]) -> Part:
    return Part(group, name, metric.full_marks, _each(metric, rows))


def _groups(
    result: BenchmarkResult, metrics: dict[str, Metric], categories: Mapping[str, Texts]
) -> dict[str, dict[str, Metric]]:
    """The metrics of each split, subtask or category."""
    benchmark = result.benchmark
    if benchmark.subtasks:
        return {subtask: {"of 200": subtask_sum([subtask])} for subtask in benchmark.parts}
    if benchmark.splits:
        return dict.fromkeys(benchmark.splits, metrics)
    names = sorted({name for column in categories.values() for name in column} - {""})
    if not 1 < len(names) <= MAX_CATEGORIES:
        return {}
    return {name: {result.metric: metrics[result.metric]} for name in names}


def agreement(tasks: Tasks) -> Figures:
    """How often each language gives English's answer, and under "all" how often they all agree."""
    if any(task.benchmark.kind.has_open_questions for task in tasks.values()):
        return {}  # two wrong answers in two languages cannot be compared
    compared = {code: [ENGLISH, code] for code in tasks if code != ENGLISH and ENGLISH in tasks}
    if len(tasks) > 2:
        compared = {"all": list(tasks)} | compared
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


def scores_by(reader: str, result: BenchmarkResult, tasks: Tasks) -> Figures:
    """The headline under a reader. The paper's knows no yes or no but English's."""
    if reader == PAPER_READER and result.benchmark.kind.answers_are_words:
        tasks = {
            code: task
            for code, task in tasks.items()
            if code == ENGLISH or task.spec.prompt == ENGLISH_PROMPT
        }
    metric = get_metric(result.benchmark, result.metric)
    return _each(metric, {code: Rows.of(task, reader) for code, task in tasks.items()})


def _rows_in(group: str, categories: Texts, benchmark: Benchmark) -> Mask:
    """A row may be in several splits, which its category then lists."""
    if not benchmark.splits:
        return np.asarray(categories == group)
    naming = {category for category in set(categories) if group in category.split(",")}
    return np.array([category in naming for category in categories], bool)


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


def _unweighted(rows: Rows) -> Rows:
    return replace(rows, outcomes=replace(rows.outcomes, weight=np.ones(len(rows), np.int64)))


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
