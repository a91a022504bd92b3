"""A benchmark's line of the table: each language, the mean of the translations and the gaps to English."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from statistics import fmean
from typing import NamedTuple

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..pack.settings import GIVEN
from ..runs.run import Run, TaskRun
from .estimates import (
    DIFFERENT_ITEMS,
    Figure,
    Rows,
    average,
    bonferroni,
    common_rows,
    difference,
    estimate,
    full_marks,
    reply_shares,
    score,
)

COPY = "every question is the English one"


class Standing(Enum):
    BEST = "best"
    TIED = "tied"
    WORSE = "worse"
    UNTESTED = "untested"  # lower than the best, where there is no interval to say whether by chance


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


class Gap(NamedTuple):
    """One language's gap on one benchmark."""

    line: Line
    code: str
    among: int  # how many of its run's gaps have an interval

    @property
    def figure(self) -> Figure:
        return self.line.gaps[self.code]

    @property
    def is_clear(self) -> bool:
        """Whether it holds when all of them are tested together."""
        return self.figure.excludes_zero and bonferroni(self.among, self.figure).excludes_zero

    @property
    def may_be_luck(self) -> bool:
        """In spite of its star."""
        return self.figure.excludes_zero and not self.is_clear

    def share(self, value: float) -> float:
        return value / full_marks(self.line.benchmark, self.line.metric)


def gaps_of(lines: Sequence[Line]) -> list[Gap]:
    """The largest loss first, and those without a value last. A mean is not among them."""
    places = [(line, code) for line in lines for code in line.gaps if code != MULTILINGUAL]
    tested = sum(line.gaps[code].has_interval for line, code in places)
    gaps = [Gap(line, code, tested) for line, code in places]
    return sorted(gaps, key=lambda gap: (math.isnan(gap.figure.value), gap.share(gap.figure.value)))


def line_of(run: Run, benchmark: Benchmark, name: str, mean: Sequence[str]) -> Line:
    """`name` is the metric's. Without `mean`, the mean is of the benchmark's own translations."""
    tasks = run.of(benchmark)
    benchmark = next(iter(tasks.values())).benchmark  # as this run declared it
    metric, english = get_metric(benchmark, name), tasks.get(ENGLISH)
    mean_of = mean or translations(benchmark)
    scores, gaps = {code: score(task, name) for code, task in tasks.items()}, {}
    for code, task in tasks.items():
        if english and code != ENGLISH:
            gaps[code] = _gap(metric, [english, task], Figure(scores[code].value - scores[ENGLISH].value))
    shares = {code: reply_shares(task) for code, task in tasks.items()}
    if mean_of and all(code in tasks for code in mean_of):
        translated = [tasks[code] for code in mean_of]
        scores[MULTILINGUAL] = _mean(metric, translated, average([scores[code] for code in mean_of]))
        shares[MULTILINGUAL] = _mean_shares([shares[code] for code in mean_of])
        if english:
            unpaired = average([gaps[code] for code in mean_of])
            gaps[MULTILINGUAL] = _gap(metric, [english, *translated], unpaired)
    for code, task in tasks.items():
        if copies_english(run, task):
            scores[code] = gaps[code] = Figure(math.nan, fault=COPY)
            if code in mean_of and MULTILINGUAL in scores:
                scores[MULTILINGUAL] = gaps[MULTILINGUAL] = scores[code]
    scores = {code: replace(figure, shares=shares[code]) for code, figure in scores.items()}
    return Line(benchmark, name, scores, gaps, mean_of)


def copies_english(run: Run, task: TaskRun) -> bool:
    """Loading refuses such a task only where English is at hand, and saved replies are never loaded."""
    return bool(run.english_beside(task)) and task.spec.golds != GIVEN and task.questions.keys.copy


def _mean(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    if not all(task.log and task.questions.keys.paired_by for task in tasks):
        return unpaired
    return estimate(metric, [(1 / len(tasks), Rows.of(task)) for task in tasks])


def _mean_shares(shares: Sequence[Mapping[str, float]]) -> dict[str, float]:
    known = [key for key in shares[0] if all(key in each for each in shares)]
    return {key: fmean(each[key] for each in shares) for key in known}


def _gap(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    """The first task is English."""
    if not all(task.log for task in tasks):
        uneven = len({task.rows for task in tasks}) > 1
        return replace(unpaired, paired_by=DIFFERENT_ITEMS if uneven else None)
    if common := common_rows(tasks):
        left_out = sum(len(task.questions.changed) for task in tasks)
        return replace(difference(metric, tasks, common), left_out=left_out)
    if len(tasks) == 2:
        unpaired = estimate(metric, [(-1, Rows.of(tasks[0])), (1, Rows.of(tasks[1]))])
    return replace(unpaired, items=None, paired_by=DIFFERENT_ITEMS)
