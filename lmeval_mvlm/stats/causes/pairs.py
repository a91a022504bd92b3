"""The rows behind a gap, and what would be left of it if some of them had English's reading."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...data.clustering import clusters
from ...pack.items import LETTERS, NO, YES
from ...pack.metrics import Floats, Metric, Outcome
from ...runs.run import TaskRun
from ..estimates import Rows
from ..pairs import Common
from .evidence import Images, Mask

# So many rows that lose nothing are added to the others, lest a handful say what all would have lost.
_PRIOR_ROWS = 10
_ROWS_SAMPLED = 200


@dataclass(frozen=True)
class Side:
    task: TaskRun
    rows: list[int]  # in its log
    outcomes: list[Outcome]

    @cached_property
    def readings(self) -> Any:
        return np.array([row.reading or "" for row in self.outcomes])

    @cached_property
    def right(self) -> Mask:
        return np.array([row.right for row in self.outcomes])

    def ending(self, *endings: str) -> Mask:
        known = self.task.logged.endings
        return np.array([bool(known) and known[row] in endings for row in self.rows])


@dataclass(frozen=True)
class Pairs:
    metric: Metric
    english: Side
    here: Side
    images: Images
    golds: Any
    choices: Any  # how many answers each question allows
    mended: Mask  # the rows that have been given English's reading
    open: Mask  # the rows that no cause has taken yet

    @classmethod
    def of(cls, metric: Metric, tasks: list[TaskRun], found: Common, sides: list[Rows]) -> "Pairs":
        english, here = map(Side, tasks, found.rows, (side.outcomes for side in sides))
        count = len(here.rows)
        images = clusters(count, [*(it.images for it in sides), [row.unit for row in english.outcomes]])
        golds = np.array([row.gold for row in english.outcomes])
        choices = np.array([len(english.task.logged.items[row].options) or 2 for row in english.rows])
        return cls(metric, english, here, images, golds, choices, np.zeros(count, bool), np.ones(count, bool))

    @property
    def answers(self) -> list[str]:
        return (
            [YES, NO]
            if self.here.task.benchmark.kind.answers_are_words
            else list(LETTERS[: self.choices.max()])
        )

    @cached_property
    def losses(self) -> Floats:
        """1 where only English is right, and -1 where only English is wrong."""
        losses: Floats = np.subtract(self.english.right, self.here.right, dtype=np.float64) * ~self.mended
        return losses

    @cached_property
    def score(self) -> float:
        outcomes = list(self.here.outcomes)
        for place in np.flatnonzero(self.mended).tolist():
            outcomes[place] = self.english.outcomes[place]
        return self.metric(outcomes)

    def mending(self, rows: Mask, share: float) -> "Pairs":
        """Give English's reading to a share of these rows, spread evenly over the ways they differ."""
        english, here = self.english.readings, self.here.readings
        places = np.flatnonzero(rows & ~self.mended & (english != here))
        places = places[np.lexsort((here[places], english[places], self.golds[places]))]
        taken = np.diff(np.floor(np.arange(len(places) + 1) * np.clip(share, 0, 1) + 0.5)) > 0
        mended = self.mended.copy()
        mended[places[taken]] = True
        return replace(self, mended=mended)

    @property
    def decisive(self) -> Mask:
        """The rows that are right on one side only. No other row adds to the gap."""
        return self.losses.astype(bool)

    def could_cost(self, rows: Mask, least: float) -> bool:
        return bool(rows.any()) and self.mending(rows, 1).score - self.score >= least

    def evening(self, marked: Mask) -> "Pairs":
        """Let the marked rows lose no more than the others do, and close them to later causes."""
        marked, others = marked & self.open, ~marked & self.open
        usual = max(0, self.losses[others].sum()) / (others.sum() + _PRIOR_ROWS)
        lost = self.losses[marked].sum()
        share = 1 - usual * marked.sum() / lost if lost > 0 else 0
        return replace(self.mending(marked, share), open=others)


def sample_of(rows: Mask) -> Mask:
    sample = np.zeros_like(rows)
    sample[np.random.default_rng(0).permutation(np.flatnonzero(rows))[:_ROWS_SAMPLED]] = True
    return sample


class Finding(NamedTuple):
    """A cause that the data bears out, before it is known whether it is large enough to name."""

    kind: str
    without: Pairs  # what is left without it
    figures: dict[str, Any]
    sentence: str  # with no full stop


Suspect = Callable[[Pairs, float], Finding | None]  # given the p-value that it has to beat


def percent(share: float) -> str:
    """Never 0% or 100% of what is neither."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 else f"{share:.0%}"
