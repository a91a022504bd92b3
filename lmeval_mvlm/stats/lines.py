"""A benchmark's line of the table: each language, the mean of the translations and the gaps to English."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from statistics import fmean

from ..data.declared import MULTILINGUAL, translations
from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..runs.records import Run, TaskRun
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
    tallying_once,
)
from .paired import COPY, changed_rows, common_rows, copies_english
from .ranking import Contest, Entries, Standing, standings

_THREADS = 3


@dataclass(frozen=True)
class Line:
    """One benchmark of one run. Figures are by language, and MULTILINGUAL if all translations were run."""

    benchmark: Benchmark
    metric: str
    scores: dict[str, Figure]
    gaps: dict[str, Figure]  # each score less English's
    mean_of: Sequence[str] = ()  # the languages that MULTILINGUAL stands for
    # By the keys of `scores`, where another run of the block's group has that score too.
    standings: Mapping[str, Standing] = field(default_factory=dict)


def lines_of(
    benchmark: Benchmark, name: str, runs: Mapping[int, Run], mean: Sequence[str]
) -> tuple[dict[int, Line], dict[str, Contest]]:
    """One benchmark of alike runs, which are given by their places, and their contest in each language."""

    def measure(run: Run) -> tuple[Line, Metric]:
        tasks = run.of(benchmark).values()
        own = next(iter(tasks)).benchmark
        made = (it.log.tallies[name] for it in tasks if it.log and name in it.log.tallies)
        metric = tallying_once(get_metric(own, name), made)
        return _line(own, name, metric, run, mean or translations(own)), metric

    lines, entries, each = {}, Entries(), iter(runs.values())
    # The first run pairs the questions for all. What is left is half resampling, which runs outside Python.
    with ThreadPoolExecutor(_THREADS) as pool:
        measured = chain(list(map(measure, islice(each, 1))), pool.map(measure, each))
        for (place, run), (line, metric) in zip(runs.items(), measured, strict=True):
            lines[place], tasks = line, run.of(benchmark)
            for code, figure in line.scores.items() if len(runs) > 1 else ():
                behind = line.mean_of if code == MULTILINGUAL else [code]
                entries.add(code, place, figure, metric, [tasks[it] for it in behind])
    ranked = {code: standings(contest) for code, contest in entries.contests.items()}
    for place, line in lines.items():
        lines[place] = replace(
            line, standings={code: it[place] for code, it in ranked.items() if place in it}
        )
    return lines, entries.contests


def _line(benchmark: Benchmark, name: str, metric: Metric, run: Run, codes: Sequence[str]) -> Line:
    tasks = run.of(benchmark)
    english = tasks.get(ENGLISH)
    scores = {code: score(task, metric, task.score(name)) for code, task in tasks.items()}
    gaps = {
        code: _gap(metric, [english, task], Figure(scores[code].value - scores[ENGLISH].value))
        for code, task in tasks.items()
        if english and code != ENGLISH
    }
    if codes and all(code in tasks for code in codes):
        translated = [tasks[code] for code in codes]
        scores[MULTILINGUAL] = _mean(metric, translated, average([scores[code] for code in codes]))
        if english:
            gaps[MULTILINGUAL] = _gap(metric, [english, *translated], average([gaps[code] for code in codes]))
    for code in (code for code, task in tasks.items() if copies_english(run, task)):
        scores[code] = gaps[code] = Figure(math.nan, fault=COPY)
        if code in codes and MULTILINGUAL in scores:
            scores[MULTILINGUAL] = gaps[MULTILINGUAL] = scores[code]
    shares = {code: reply_shares(task) for code, task in tasks.items()}
    if MULTILINGUAL in scores:
        keys = [key for key in shares[codes[0]] if all(key in shares[code] for code in codes)]
        shares[MULTILINGUAL] = {key: fmean(shares[code][key] for code in codes) for key in keys}
    scores = {code: replace(it, shares=shares[code]) for code, it in scores.items()}
    return Line(benchmark, name, scores, gaps, codes)


def _mean(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    found = all(task.log for task in tasks) and common_rows(tasks)
    if not found:
        return unpaired
    return estimate(metric, [(1 / len(tasks), rows) for rows in keyed_rows(tasks, found)])


def _gap(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    if not all(task.log for task in tasks):
        uneven = len({task.rows for task in tasks}) > 1
        return replace(unpaired, paired_by=DIFFERENT_ITEMS if uneven else None)
    if found := common_rows(tasks):
        left_out = sum(len(changed_rows(task, tasks[0])) for task in tasks[1:])
        return replace(difference(metric, tasks, found), left_out=left_out)
    if len(tasks) == 2:
        unpaired = estimate(metric, [(-1, Rows.of(tasks[0])), (1, Rows.of(tasks[1]))])
    return replace(unpaired, items=None, paired_by=DIFFERENT_ITEMS)
