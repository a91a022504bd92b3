"""Scores, means and paired differences."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from ..pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ..pack.metrics import Metric, Outcome
from ..runs.records import HEADLINE_READER, TaskRun
from .bootstrap import TAIL, Term, interval
from .paired import Common
from .sharing import clusters, image_groups

UNKNOWN_IMAGES = "the replies do not say which rows share an image (mvlm score --data supplies the images)"
DIFFERENT_ITEMS = "different item sets"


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
    def of(cls, task: TaskRun, reader: str = HEADLINE_READER) -> "Rows":
        items = task.logged.items
        images = image_groups(task.benchmark, items, task.name)
        return cls(task.logged.outcomes[reader], images, [""] * len(items))

    def take(self, rows: Sequence[int]) -> "Rows":
        outcomes, images, keys = self.outcomes, self.images, self.keys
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

    images = [image for _, rows in parts for image in rows.images]
    keys = [key for _, rows in parts for key in rows.keys]
    units = [
        row.unit and f"{part}/{row.unit}" for part, (_, rows) in enumerate(parts) for row in rows.outcomes
    ]
    cluster = clusters(len(images), (images, keys, units))
    known = np.bincount(cluster, weights=list(map(bool, images)))
    if not known.all():
        return replace(figure, fault=UNKNOWN_IMAGES)

    terms = []
    by_part = np.split(cluster, np.cumsum(list(map(len, tallies)))[:-1])
    for factor, counts, part_cluster in zip(factors, tallies, by_part, strict=True):
        by_image = np.zeros((len(known), counts.shape[1]))
        np.add.at(by_image, part_cluster, counts)
        terms.append(Term(factor, metric.formula, by_image))
    low, high = interval(terms, tail)
    return replace(figure, low=low, high=high)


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
    # A circle that one side has with fewer rotations must count on neither.
    sizes = [max(row.unit_size for row in same) for same in zip(*(s.outcomes for s in shared), strict=True)]
    return [replace(rows, outcomes=list(map(_resized, rows.outcomes, sizes))) for rows in shared]


def _resized(row: Outcome, unit_size: int) -> Outcome:
    return row if row.unit_size == unit_size else row._replace(unit_size=unit_size)


def difference(metric: Metric, tasks: Sequence[TaskRun], found: Common, tail: float = TAIL) -> Figure:
    """The mean score of the later tasks less that of the first, on the questions that all have."""
    first, *others = shared_rows(tasks, found)
    parts = [(-1.0, first), *((1 / len(others), rows) for rows in others)]
    return replace(estimate(metric, parts, tail), paired_by=found.by)
