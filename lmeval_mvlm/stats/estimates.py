"""Scores, means and paired differences."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import attrgetter
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..data.clustering import clusters, image_groups
from ..pack.benchmarks import Benchmark
from ..pack.items import CUT_OFF, IN_REASONING, NO_READER, REFUSED, UNREAD
from ..pack.metrics import Floats, Metric, Outcome
from ..runs.run import TaskRun
from .bootstrap import TAIL, Term, interval
from .pairs import Common

UNKNOWN_IMAGES = "the replies do not say which rows share an image (mvlm score --data supplies the images)"
DIFFERENT_ITEMS = "different item sets"
_NO_READINGS = "the vlmevalkit reader knows yes and no only in English, so it needs --prompt english"

_UNIT, _UNIT_SIZE = attrgetter("unit"), attrgetter("unit_size")


@dataclass(frozen=True)
class Figure:
    """A number on lm-eval's scale, with its interval. What the data cannot support is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan
    items: int | None = None  # the rows behind a score; for a paired difference, the rows that all sides have
    paired_by: str | None = None  # for a difference: "id", "image", "position" or DIFFERENT_ITEMS
    fault: str = ""  # why there is no value or no interval
    # For a score: the shares of its replies that are UNREAD, CUT_OFF and REFUSED, each where it is known.
    shares: Mapping[str, float] = field(default_factory=dict)
    left_out: int | None = None  # for a gap: the rows whose translation is another question

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Rows:
    """Scored rows of one task, and what ties each to other rows."""

    outcomes: list[Outcome]
    images: list[str]  # "" where unknown
    keys: list[str]  # equal across tasks for the same question; "" where unmatched

    @classmethod
    def of(cls, task: TaskRun, reader: str | None = None) -> "Rows":
        items = task.logged.items
        images = image_groups(task.benchmark, items, task.name)
        return cls(task.logged.outcomes[reader or task.reader], images, [""] * len(items))

    def take(self, rows: Sequence[int]) -> "Rows":
        outcomes, images, keys = self.outcomes, self.images, self.keys
        if len(rows) == len(outcomes) and rows == list(range(len(rows))):
            return self
        return Rows(
            [outcomes[row] for row in rows], [images[row] for row in rows], [keys[row] for row in rows]
        )


def estimate(metric: Metric, parts: Sequence[tuple[float, Rows]], tail: float = TAIL) -> Figure:
    """The sum of some tasks' scores, each times its factor."""
    tallies = [metric.tally(rows.outcomes) for _, rows in parts]
    factors = [factor for factor, _ in parts]
    scores = [float(metric.formula(counts.sum(axis=0))) for counts in tallies]
    figure = Figure(math.fsum(np.multiply(factors, scores)), items=min(map(len, tallies)))
    if math.isnan(figure.value) or not figure.items:
        return replace(figure, value=math.nan, fault=f"it needs {metric.needs}")
    if any(rows.outcomes[0].reading == NO_READER for _, rows in parts):
        return replace(figure, value=math.nan, fault=_NO_READINGS)
    if not (images := images_of([rows for _, rows in parts])):
        return replace(figure, fault=UNKNOWN_IMAGES)
    low, high = interval(images.terms(metric, factors, tallies), tail)
    return replace(figure, low=low, high=high)


@dataclass(frozen=True)
class Images:
    """The units of chance behind some tasks' rows."""

    count: int
    of_rows: list[NDArray[np.int32]]  # for each task

    def terms(self, metric: Metric, factors: Sequence[float], tallies: Sequence[Floats]) -> list[Term]:
        terms = []
        for factor, counts, images in zip(factors, tallies, self.of_rows, strict=True):
            by_image = np.column_stack(
                [np.bincount(images, column, self.count) for column in counts.T]
            ).astype(float)
            terms.append(Term(factor, metric.formula, by_image))
        return terms


def images_of(parts: Sequence[Rows]) -> Images | None:
    """None where the image of some row is unknown."""
    return _images(*((tuple(it.images), tuple(it.keys), tuple(map(_UNIT, it.outcomes))) for it in parts))


@lru_cache(maxsize=128)  # every run on the same questions asks for the same ones, 55 for the paper's tasks
def _images(*parts: tuple[tuple[str, ...], ...]) -> Images | None:
    images = [image for part in parts for image in part[0]]
    keys = [key for part in parts for key in part[1]]
    units = [unit and f"{place}/{unit}" for place, part in enumerate(parts) for unit in part[2]]
    cluster = clusters(len(images), (images, keys, units))
    known = np.bincount(cluster, weights=list(map(bool, images)))
    ends = np.cumsum([len(part[0]) for part in parts])
    return Images(len(known), np.split(cluster, ends[:-1])) if known.all() else None


def tallying_once(
    metric: Metric, made: Iterable[tuple[Sequence[Outcome], NDArray[np.uint16]]] = ()
) -> Metric:
    """The same metric, for several figures over the same lists of outcomes."""
    # Holding a list keeps its id its own.
    known = {id(outcomes): (outcomes, tallies.astype(float)) for outcomes, tallies in made}

    def tally(outcomes: Sequence[Outcome]) -> Floats:
        if id(outcomes) not in known:
            known[id(outcomes)] = outcomes, metric.tally(outcomes)
        return known[id(outcomes)][1]

    return metric._replace(tally=tally)


def score(task: TaskRun, metric: Metric, stored: float) -> Figure:
    """One task's score. `stored` is lm-eval's own figure, which is all there is without a sample log."""
    if task.log:
        return estimate(metric, [(1, Rows.of(task))])
    fault = f"it needs {metric.needs}" if math.isnan(stored) else task.log_fault
    return Figure(stored, items=task.rows, fault=fault)


def reply_shares(task: TaskRun) -> dict[str, float]:
    shares = {UNREAD: task.score(UNREAD)}
    if task.log and any(task.log.endings):
        shares[CUT_OFF] = len(task.ids_ending(CUT_OFF, IN_REASONING)) / task.rows
        shares[REFUSED] = len(task.ids_ending(REFUSED)) / task.rows
    return shares


def average(figures: Sequence[Figure]) -> Figure:
    """The mean where it is unknown how the figures move together. The interval is that of moving as one."""
    value, low, high = (fmean(getattr(figure, end) for figure in figures) for end in ("value", "low", "high"))
    return Figure(value, low, high)


def keyed_rows(tasks: Iterable[TaskRun], found: Common) -> list[Rows]:
    return [replace(Rows.of(task), keys=keys) for task, keys in zip(tasks, found.keys, strict=True)]


def shared_rows(tasks: Iterable[TaskRun], found: Common) -> list[Rows]:
    """Each task's rows of the questions that all have."""
    shared = [rows.take(taken) for rows, taken in zip(keyed_rows(tasks, found), found.rows, strict=True)]
    own = [list(map(_UNIT_SIZE, rows.outcomes)) for rows in shared]
    if own.count(own[0]) == len(own):
        return shared
    # A circle that one side has with fewer rotations must count on neither.
    sizes = list(map(max, *own))
    return [replace(rows, outcomes=list(map(_resized, rows.outcomes, sizes))) for rows in shared]


def _resized(row: Outcome, unit_size: int) -> Outcome:
    return row if row.unit_size == unit_size else row._replace(unit_size=unit_size)


def difference(metric: Metric, tasks: Sequence[TaskRun], found: Common, tail: float = TAIL) -> Figure:
    """The mean score of the later tasks less that of the first, on the questions that all have."""
    first, *others = shared_rows(tasks, found)
    parts = [(-1.0, first), *((1 / len(others), rows) for rows in others)]
    return replace(estimate(metric, parts, tail), paired_by=found.by)


def among(count: int, figure: Figure) -> Figure:
    """With bounds that hold for `count` figures together: Bonferroni's, stretched as a normal's would be."""
    stretch = float(special.ndtri(TAIL / count) / special.ndtri(TAIL))
    low, high = (figure.value + stretch * (end - figure.value) for end in (figure.low, figure.high))
    return replace(figure, low=low, high=high)


def full_marks(benchmark: Benchmark, metric: str) -> int:
    """On lm-eval's scale."""
    return 200 * len(benchmark.subtasks.get(metric, benchmark.parts)) if benchmark.subtasks else 1


def headline(benchmark: Benchmark, tasks: Iterable[TaskRun]) -> str:
    """The one metric for all these tasks, so that their figures can stand side by side."""
    metric = benchmark.metrics[0]
    lacking = any(math.isnan(task.score(metric)) for task in tasks if task.benchmark.name == benchmark.name)
    return "acc" if metric == "circular_acc" and lacking else metric


def scale(benchmark: Benchmark) -> int:
    """From lm-eval's scale to the one that papers print."""
    return 1 if benchmark.subtasks else 100
