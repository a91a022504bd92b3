"""What is behind a headline: its parts, how far the languages agree, and the reader's share in it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..pack.benchmarks import Benchmark
from ..pack.items import NO, NO_READER, YES
from ..pack.languages import ENGLISH
from ..pack.metrics import METRICS, Metric, by_row, get_metric, ratio_or_zero, subtask_sum
from ..pack.settings import ENGLISH_PROMPT
from ..runs.run import PAPER_READER, TaskRun
from .estimates import Figure, Rows, estimate, shared_rows
from .pairs import common_rows
from .summary import Line

MAX_CATEGORIES = 100

_BEHIND_F1 = {
    "precision": Metric(
        by_row(lambda row: (row.right and row.gold == YES, row.reading == YES)), ratio_or_zero
    ),
    "recall": Metric(by_row(lambda row: (row.right and row.gold == YES, row.gold == YES)), ratio_or_zero),
}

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
    whole = [Part("", name, _each(metric, rows)) for name, metric in list(metrics.items())[1:]]
    if benchmark.splits:
        for split in benchmark.splits:
            in_split = {
                code: some for code, every in rows.items() if (some := _of_split(every, split)).outcomes
            }
            whole += [Part(split, name, _each(it, in_split)) for name, it in metrics.items() if in_split]
        return whole
    if benchmark.subtasks:
        by_subtask = _grouped(rows, {code: _categories(task) for code, task in tasks.items()})
        return whole + [
            Part(subtask, "of 200", _each(subtask_sum([subtask]), by_subtask[subtask]))
            for subtask in benchmark.parts
            if subtask in by_subtask
        ]
    by_category = _grouped(rows, _shared_categories(tasks))
    by_category.pop("", None)
    if not 1 < len(by_category) <= MAX_CATEGORIES:
        return whole
    metric = metrics[line.metric]
    return whole + [Part(name, line.metric, _each(metric, by_category[name])) for name in sorted(by_category)]


def agreement(tasks: Tasks) -> Figures:
    """How often each language gives English's answer, and under "all" how often they all agree."""
    sets = {code: [ENGLISH, code] for code in tasks if code != ENGLISH}
    sets |= {"all": list(tasks)} if len(tasks) > 2 else {}
    figures = {}
    for name, codes in sets.items():
        sides = _shared([tasks[code] for code in codes]) if set(codes) <= set(tasks) else None
        if sides:
            readings = [
                {row.reading for row in same} for same in zip(*(s.outcomes for s in sides), strict=True)
            ]
            # Scored as accuracy is, so a rotation does not count and a row keeps its weight.
            outcomes = [
                row._replace(gold=YES, reading=_agreed(given))
                for row, given in zip(sides[0].outcomes, readings, strict=True)
            ]
            images = [max(labels) for labels in zip(*(side.images for side in sides), strict=True)]
            figures[name] = estimate(
                METRICS["acc"], [(1, replace(sides[0], outcomes=outcomes, images=images))]
            )
    return figures


def _agreed(readings: set[str | None]) -> str:
    if NO_READER in readings:
        return NO_READER
    return YES if len(readings) == 1 and None not in readings else NO


def unread(tasks: Tasks) -> Figures:
    return _each(METRICS["unread"], {code: Rows.of(task) for code, task in tasks.items()})


def scores_by(reader: str, line: Line, tasks: Tasks) -> Figures:
    """The headline under a reader. The paper's knows no yes or no but English's."""
    return _each(
        get_metric(line.benchmark, line.metric),
        {
            code: Rows.of(task, reader)
            for code, task in tasks.items()
            if reader != PAPER_READER
            or not task.benchmark.kind.answers_are_words
            or code == ENGLISH
            or task.prompt == ENGLISH_PROMPT
        },
    )


def _each(metric: Metric, rows: Mapping[str, Rows]) -> Figures:
    return {code: estimate(metric, [(1, some)]) for code, some in rows.items()}


def _shared(tasks: Sequence[TaskRun]) -> list[Rows] | None:
    found = common_rows(tasks)
    return shared_rows(tasks, found) if found else None


def _shown_metrics(benchmark: Benchmark, headline: str) -> dict[str, Metric]:
    names = [headline, *(name for name in benchmark.metrics if name not in ("unread", "circular_acc"))]
    metrics = {name: get_metric(benchmark, name) for name in names if name != "yes_ratio"}
    metrics |= _BEHIND_F1 if "f1" in names else {}
    return metrics | {name: METRICS[name] for name in names if name == "yes_ratio"}


def _of_split(rows: Rows, split: str) -> Rows:
    some = rows.take([place for place, row in enumerate(rows.outcomes) if split in row.category.split(",")])
    # Pooled, a row counts once for each split that it names. Within one split it counts once.
    return replace(
        some, outcomes=[row if row.weight == 1 else row._replace(weight=1) for row in some.outcomes]
    )


def _categories(task: TaskRun) -> list[str]:
    return [item.category for item in task.logged.items]


def _shared_categories(tasks: Tasks) -> dict[str, list[str]]:
    """Categories may be translated too, so a row that matches one of the first language takes that one's."""
    first, *others = tasks.values()
    categories = {code: _categories(task) for code, task in tasks.items()}
    for task in others:
        if found := common_rows([first, task]):
            for original, row in zip(*found.rows, strict=True):
                categories[task.language][row] = (
                    categories[first.language][original] or categories[task.language][row]
                )
    return categories


def _grouped(rows: Mapping[str, Rows], names: Mapping[str, Sequence[str]]) -> dict[str, dict[str, Rows]]:
    groups: dict[str, dict[str, Rows]] = defaultdict(dict)
    for code, every in rows.items():
        places = defaultdict(list)
        for place, name in enumerate(names[code]):
            places[name].append(place)
        for name, some in places.items():
            groups[name][code] = every.take(some)
    return groups
