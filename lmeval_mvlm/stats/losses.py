"""The rows behind a gap, what would be left of it if some had English's reading, and tests of where it lies.

In the tests, rows that share an image count as one draw.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from ..pack.metrics import Floats, Ints, Mask, Metric, Outcomes
from ..runs.pairing import Common
from ..runs.run import TaskRun
from .estimates import Clusters, paired

# So many rows that lose nothing are added to the others, lest a handful say what all would have lost.
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Side:
    """One language's rows of the questions that both have."""

    task: TaskRun
    rows: Ints  # in its log
    outcomes: Outcomes

    def ended(self, *endings: str) -> Mask:
        return self.task.table.ended(*endings)[self.rows]


@dataclass(frozen=True)
class Loss:
    metric: Metric
    english: Side
    here: Side
    clusters: Ints  # a number for each row, equal where rows share an image
    choices: Floats  # how many answers each question allows
    mended: Mask  # the rows that have been given English's reading
    open: Mask  # the rows that no cause has taken yet

    @classmethod
    def of(cls, metric: Metric, english: TaskRun, task: TaskRun, common: Common) -> "Loss":
        sides = paired([english, task], common)
        clusters = Clusters.of(sides)
        assert clusters, "a gap with an interval has them"
        count = len(sides[0])
        return cls(
            metric=metric,
            english=Side(english, common.rows[0], sides[0].outcomes),
            here=Side(task, common.rows[1], sides[1].outcomes),
            clusters=clusters.of_rows[0],
            choices=english.choices[common.rows[0]],
            mended=np.zeros(count, bool),
            open=np.ones(count, bool),
        )

    @cached_property
    def by_row(self) -> Floats:
        """1 where only English is right, and -1 where only English is wrong."""
        lost = np.subtract(self.english.outcomes.right, self.here.outcomes.right, dtype=np.float64)
        return np.asarray(lost * ~self.mended)

    @property
    def decisive(self) -> Mask:
        """The rows that are right on one side only. No other row adds to the gap."""
        return self.by_row.astype(bool)

    @property
    def read_on_both_sides(self) -> Mask:
        return ~self.here.outcomes.unread & ~self.english.outcomes.unread

    @cached_property
    def score(self) -> float:
        reading = np.where(self.mended, self.english.outcomes.reading, self.here.outcomes.reading)
        return self.metric.score(replace(self.here.outcomes, reading=reading))

    def mending(self, rows: Mask, share: float) -> "Loss":
        """Give English's reading to a share of these rows, spread evenly over the ways they differ."""
        english, here = self.english.outcomes, self.here.outcomes
        places = np.flatnonzero(rows & ~self.mended & (english.reading != here.reading))
        readings = [np.where(side.unread, "", side.reading)[places].astype(str) for side in (here, english)]
        places = places[np.lexsort((*readings, english.gold[places].astype(str)))]
        taken = np.diff(np.floor(np.arange(len(places) + 1) * np.clip(share, 0, 1) + 0.5)) > 0
        mended = self.mended.copy()
        mended[places[taken]] = True
        return replace(self, mended=mended)

    def could_cost(self, rows: Mask, least: float) -> bool:
        return bool(rows.any()) and self.mending(rows, 1).score - self.score >= least

    def without_excess(self, marked: Mask) -> "Loss":
        """Let the marked rows lose no more than the others do, and close them to later causes."""
        marked, others = marked & self.open, ~marked & self.open
        usual = max(0, self.by_row[others].sum()) / (others.sum() + _PRIOR_ROWS)
        lost = self.by_row[marked].sum()
        share = 1 - usual * marked.sum() / lost if lost > 0 else 0
        return replace(self.mending(marked, share), open=others)

    def is_larger_in(self, marked: Mask, level: float, within: Mask | bool = True) -> bool:
        """Both row for row, and for what English is above chance: easy questions have more to lose."""
        rows = self.open & within
        expectations = [np.ones(rows.sum())]
        above_chance = (self.english.outcomes.right - 1 / self.choices)[rows]
        if above_chance.sum() > 0:  # where English is at chance, that measure says nothing
            expectations.append(above_chance)
        lost, clusters = self.by_row[rows], self.clusters[rows]
        return all(p_larger(lost, expected, marked[rows], clusters) <= level for expected in expectations)


def p_positive(values: Floats, clusters: Ints, least_variance: float = 0) -> float:
    """The one-sided p-value that these terms, one a row, add up to more than nothing."""
    sums = np.bincount(clusters, values)[np.bincount(clusters) > 0]
    if len(sums) < 2 or sums.sum() <= 0:
        return 1.0
    # A few images that happen to agree must not count for more than their rows would on their own.
    variance = max(len(sums) * sums.var(ddof=1), values @ values, least_variance)
    return float(scipy.special.stdtr(len(sums) - 1, -sums.sum() / variance**0.5))


def p_larger(losses: Floats, expected: Floats, marked: Mask, clusters: Ints) -> float:
    """The p-value that the marked rows lose more than the others, for what each is expected to lose."""
    if not (marked.any() and expected.sum() > 0):
        return 1.0
    residuals = losses - expected * losses.sum() / expected.sum()
    contrast = marked - expected[marked].sum() / expected.sum()
    # A few rows of which none is lost have no spread of their own.
    pooled = float(contrast @ contrast * np.mean(residuals**2))
    return p_positive(contrast * residuals, clusters, pooled)
