"""Scores, means and paired differences, with their intervals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy  # its subpackages are slow to import, and load on first use

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ..pack.metrics import Floats, Ints, Mask, Metric, Outcomes, get_metric
from ..pack.text import listed
from ..runs.pairing import Common, same_questions
from ..runs.run import UNKNOWN_CLUSTER, TaskRun
from .bootstrap import TAIL, Term, interval

UNKNOWN_IMAGES = "the replies do not say which rows share an image (mvlm score --data supplies the images)"
DIFFERENT_ITEMS = "different item sets"
NO_PARTNER = -1
_NO_READINGS = "the vlmevalkit reader knows yes and no only in English, so it needs --prompt english"


@dataclass(frozen=True)
class Figure:
    """A number on lm-eval's scale, with its interval. What the data cannot support is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan
    items: int | None = None  # the questions behind it. One that several languages or runs have counts once
    paired_by: str | None = None  # for a difference: "id", "image", "position" or DIFFERENT_ITEMS
    fault: str = ""  # why there is no value or no interval
    # For a score: the shares of its replies that are UNREAD, CUT_OFF and REFUSED, each where it is known.
    shares: Mapping[str, float] = field(default_factory=dict)
    left_out: int | None = None  # for a gap: the rows whose translation is another question
    baseline: float = math.nan  # for a paired difference: the score that is subtracted, on the paired rows

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Rows:
    """Scored rows of one task. Rows with one cluster or one key, in any task, are resampled together."""

    outcomes: Outcomes
    cluster: Ints
    key: Ints

    @classmethod
    def of(cls, task: TaskRun, reader: str | None = None) -> "Rows":
        outcomes = task.table.outcomes(reader) if reader else task.outcomes
        return cls(outcomes, task.questions.cluster_codes, task.questions.key_codes)

    def __len__(self) -> int:
        return len(self.key)

    def take(self, rows: Ints | Mask) -> "Rows":
        return Rows(self.outcomes.take(rows), self.cluster[rows], self.key[rows])


@dataclass(frozen=True)
class Clusters:
    """The units of chance behind some tasks' rows."""

    count: int
    of_rows: list[Ints]  # for each task

    @classmethod
    def of(cls, parts: Sequence[Rows]) -> "Clusters | None":
        """None where the image of some row is unknown."""
        cluster = np.concatenate([rows.cluster for rows in parts])
        key = np.concatenate([rows.key for rows in parts])
        is_known = cluster != UNKNOWN_CLUSTER
        by_image = np.where(is_known, _first_equal(cluster), np.arange(len(key)))
        firsts, numbers = np.unique(_first_connected(by_image, _first_equal(key)), return_inverse=True)
        if not np.bincount(numbers, is_known).all():
            return None
        return cls(len(firsts), np.split(numbers, np.cumsum([len(rows) for rows in parts[:-1]], dtype=int)))

    def terms(self, metric: Metric, factors: Sequence[float], tallies: Sequence[Floats]) -> list[Term]:
        """Each task's tallies, added up by cluster."""
        terms = []
        for factor, by_row, numbers in zip(factors, tallies, self.of_rows, strict=True):
            totals = [np.bincount(numbers, column, self.count) for column in by_row.T]
            terms.append(Term(factor, metric.formula, np.column_stack(totals).astype(float)))
        return terms


def _first_equal(codes: Ints) -> Ints:
    """For each row, the first that has its code."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _first_connected(*groupings: Ints) -> Ints:
    """For each row, the first that a chain of shared groups leads to. A group is named by its first row."""
    first = groupings[0].copy()
    while not all(np.array_equal(first[groups], first) for groups in groupings):
        for groups in groupings:
            np.minimum.at(first, groups, first.copy())
            first = first[first[groups]]
    return np.asarray(first)


def estimate(metric: Metric, parts: Sequence[tuple[float, Rows]], tail: float = TAIL) -> Figure:
    """The sum of some tasks' scores, each times its factor."""
    factors, sides = [factor for factor, _ in parts], [rows for _, rows in parts]
    tallies = [metric.tally(rows.outcomes) for rows in sides]
    scores = [float(metric.formula(by_row.sum(axis=0))) for by_row in tallies]
    questions = len(np.unique(np.concatenate([rows.key for rows in sides])))
    figure = Figure(weighted(scores, factors), items=questions)
    if math.isnan(figure.value) or not all(map(len, sides)):
        return replace(figure, value=math.nan, fault=f"it needs {metric.needs}")
    if any(rows.outcomes.lacks_reader for rows in sides):
        return replace(figure, value=math.nan, fault=_NO_READINGS)
    clusters = Clusters.of(sides)
    if clusters is None:
        return replace(figure, fault=UNKNOWN_IMAGES)
    low, high = interval(clusters.terms(metric, factors, tallies), tail)
    return replace(figure, low=low, high=high)


def score(task: TaskRun, name: str) -> Figure:
    """One task's score. Without a sample log there is only the stored figure."""
    metric = get_metric(task.benchmark, name)
    if task.log:
        return estimate(metric, [(1, Rows.of(task))])
    stored = task.score(name)
    fault = f"it needs {metric.needs}" if math.isnan(stored) else task.log_fault
    return Figure(stored, items=task.rows, fault=fault)


def reply_shares(task: TaskRun) -> dict[str, float]:
    shares = {UNREAD: task.score(UNREAD)}
    if task.log and any(task.log.ending):
        shares[CUT_OFF] = float(task.log.ended(CUT_OFF, IN_REASONING).mean())
        shares[REFUSED] = float(task.log.ended(REFUSED).mean())
    return shares


def mean_weights(benchmark: Benchmark, rows: Sequence[int]) -> list[float]:
    """The share of each language, which has so many rows, in the multilingual figure. As in lm-eval."""
    sizes = rows if benchmark.pooled else [1] * len(rows)
    return [size / sum(sizes) for size in sizes]


def weighted(values: Iterable[float], weights: Sequence[float]) -> float:
    return math.fsum(value * weight for value, weight in zip(values, weights, strict=True))


def mean_score(metric: Metric, tasks: Sequence[TaskRun]) -> Figure:
    """The multilingual figure of languages whose overlap is known."""
    weights = mean_weights(tasks[0].benchmark, [task.rows for task in tasks])
    return estimate(metric, list(zip(weights, map(Rows.of, tasks), strict=True)))


def overlap_is_known(tasks: Sequence[TaskRun]) -> bool:
    """Whether keys and images show all that these languages share, so that the rest is independent.

    Translations whose rows do not pair are still the same questions, and tend to fail together.
    """
    if not all(task.log for task in tasks):
        return False
    benchmark = tasks[0].benchmark
    declared = benchmark.parallel is False or benchmark.english_has_more
    return len(tasks) == 1 or declared or all(task.questions.keys.paired_by for task in tasks)


def average(figures: Sequence[Figure], weights: Sequence[float]) -> Figure:
    """The mean where it is unknown how the figures move together. The interval is that of moving as one."""
    ends = zip(*((figure.value, figure.low, figure.high) for figure in figures), strict=True)
    value, low, high = (weighted(end, weights) for end in ends)
    return Figure(value, low, high)


def common_rows(tasks: Sequence[TaskRun]) -> Common | None:
    """Join one run's languages on their keys. A row that translation has changed is not in common."""
    ways = [task.questions.keys.paired_by for task in tasks]
    if not all(ways):
        return None
    first = tasks[0].questions.key_codes
    rows = [partner_rows(first, task.questions.key_codes) for task in tasks]
    in_all = np.all([partners != NO_PARTNER for partners in rows], axis=0)
    # The first rows of two languages, as under --limit, may be different questions although the data pairs.
    if 2 * in_all.sum() < min(len(task.questions) for task in tasks):
        return None
    for task, partners in zip(tasks, rows, strict=True):
        in_all &= ~np.isin(partners, list(task.questions.changed))
    by = next((way for way in ways if way and way != "id"), "id")
    return Common(by, [partners[in_all] for partners in rows])


def shared_rows(one: TaskRun, other: TaskRun) -> Common | None:
    """Of one task in two runs. None unless one has all the other's questions."""
    try:
        return same_questions(one, other) if one.log and other.log else None
    except InputError:
        return None


def partner_rows(keys: Ints, others: Ints) -> Ints:
    """For each key, the row of `others` that has it, or NO_PARTNER."""
    order = np.argsort(others)
    nearest = order[np.searchsorted(others, keys, sorter=order).clip(max=len(others) - 1)]
    return np.where(others[nearest] == keys, nearest, NO_PARTNER)


def lost_rows(task: TaskRun, english: TaskRun) -> set[int]:
    """Those that are right in English and not here. Under a reader that lacks the language, none is known."""
    if task.outcomes.lacks_reader:
        return set()
    partners = partner_rows(task.questions.key_codes, english.questions.key_codes)
    lost = (partners != NO_PARTNER) & english.outcomes.right[partners] & ~task.outcomes.right
    return set(np.flatnonzero(lost).tolist())


def paired(tasks: Iterable[TaskRun], common: Common) -> list[Rows]:
    """Each task's rows of the questions that all have, in one order and with the first task's keys."""
    sides = [Rows.of(task).take(rows) for task, rows in zip(tasks, common.rows, strict=True)]
    # A circle that one side has with fewer rotations must count on neither.
    sizes = np.max([side.outcomes.group_size for side in sides], axis=0)
    return [Rows(replace(side.outcomes, group_size=sizes), side.cluster, sides[0].key) for side in sides]


def difference(metric: Metric, tasks: Sequence[TaskRun], common: Common, tail: float = TAIL) -> Figure:
    """The second task's score minus the first's, on the questions that both have."""
    return mean_difference(metric, [(tasks, common)], tail)


def mean_difference(
    metric: Metric, pairs: Sequence[tuple[Sequence[TaskRun], Common]], tail: float = TAIL
) -> Figure:
    """The mean of several languages' differences, each on the questions that its two tasks have."""
    firsts, seconds = zip(*(paired(tasks, common) for tasks, common in pairs), strict=True)
    (some_task, _), _ = pairs[0]
    weights = mean_weights(some_task.benchmark, [len(rows) or 1 for rows in seconds])
    parts = []
    for weight, first, second in zip(weights, firsts, seconds, strict=True):
        parts += [(-weight, first), (weight, second)]
    baseline = weighted((metric.score(rows.outcomes) for rows in firsts), weights)
    paired_by = next((common.by for _, common in pairs if common.by != "id"), "id")
    return replace(estimate(metric, parts, tail), paired_by=paired_by, baseline=baseline)


def bonferroni(count: int, figure: Figure) -> Figure:
    """With bounds that hold for `count` figures together, stretched as a normal's would be.

    Among many 95% intervals, a few exclude zero by chance. A sentence claims only what holds for all.
    """
    stretch = float(scipy.special.ndtri(TAIL / count) / scipy.special.ndtri(TAIL))
    low, high = (figure.value + stretch * (end - figure.value) for end in (figure.low, figure.high))
    return replace(figure, low=low, high=high)


def headline(benchmark: Benchmark, tasks: Iterable[TaskRun]) -> str:
    """The one metric for all these tasks, so that their figures can stand side by side."""
    name = benchmark.metrics[0]
    lacking = any(math.isnan(task.score(name)) for task in tasks if task.benchmark.name == benchmark.name)
    fallback = get_metric(benchmark, name).fallback
    return fallback if lacking and fallback else name


def headed_by(benchmark: Benchmark, metric: str | None, tasks: Iterable[TaskRun]) -> Benchmark:
    """With this metric as its headline, if one of its tasks among these has it."""
    own = (task for task in tasks if task.benchmark.name == benchmark.name)
    if not metric or metric == benchmark.metrics[0] or not any(metric in task.spec.metrics for task in own):
        return benchmark
    return replace(benchmark, metrics=list(dict.fromkeys([metric, *benchmark.metrics])))


def full_marks(benchmark: Benchmark, metric: str) -> int:
    """On lm-eval's scale."""
    return get_metric(benchmark, metric).full_marks


def scale(benchmark: Benchmark) -> int:
    """From lm-eval's scale to the one that papers print: a share becomes a percentage, and a sum stays."""
    return 100 if full_marks(benchmark, benchmark.metrics[0]) == 1 else 1


def in_points(benchmark: Benchmark, metric: str, value: float) -> str:
    """The size of a difference, such as "5.2 points" or "80.0 of 2800 points"."""
    marks = full_marks(benchmark, metric)
    return f"{100 * abs(value):.1f} points" if marks == 1 else f"{abs(value):.1f} of {marks} points"


def figure_notes(figures: Mapping[str, Figure]) -> list[str]:
    """A sentence for each reason that figures, given by name, lack a value or an interval."""
    names: dict[tuple[str, str], list[str]] = {}
    for name, figure in figures.items():
        if figure.fault:
            lacks = "score" if math.isnan(figure.value) else "interval"
            names.setdefault((lacks, figure.fault), []).append(name)
    return [f"No {lacks} for {listed(some)}: {fault}." for (lacks, fault), some in names.items()]
