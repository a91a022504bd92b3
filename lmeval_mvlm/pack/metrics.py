"""The scores, as formulas over totals of per-row tallies, so that a bootstrap can resample the rows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .benchmarks import Benchmark
from .items import NO_READER, UNREAD, YES, Item

Floats = NDArray[np.float64]
Tally = Callable[[Sequence["Outcome"]], Floats]  # a row of counts for each outcome


class Outcome(NamedTuple):
    """All that a metric may know of a row. It never sees the reply."""

    reading: str | None
    gold: str
    weight: int
    category: str
    unit: str
    unit_size: int
    original: bool

    @classmethod
    def of(cls, benchmark: Benchmark, item: Item, reading: str | None) -> "Outcome":
        place = item.category, item.group, item.group_size, item.original
        return cls(None if reading == UNREAD else reading, item.gold, item.weight, *place)

    @property
    def right(self) -> bool:
        return self.reading == self.gold


class Metric(NamedTuple):
    tally: Tally
    formula: Callable[[Floats], Floats]  # the score, from totals on the last axis
    needs: str = "at least one row"  # what is missing when the score is NaN
    rises: bool | None = True  # whether higher is better

    def __call__(self, outcomes: Sequence[Outcome]) -> float:
        if outcomes and outcomes[0].reading == NO_READER:
            return np.nan
        return float(self.formula(self.tally(outcomes).sum(axis=0)))


def _ratio(totals: Floats) -> Floats:
    """The first total over the second; NaN where both are 0."""
    with np.errstate(invalid="ignore"):
        return np.asarray(totals[..., 0] / totals[..., 1])


def ratio_or_zero(totals: Floats) -> Floats:
    return np.nan_to_num(_ratio(totals))


def by_row(counts: Callable[[Outcome], tuple[int, int]]) -> Tally:
    """The tally of a numerator and a denominator that each row decides on its own."""

    def tally(outcomes: Sequence[Outcome]) -> Floats:
        rows = [(row.weight, *counts(row)) for row in outcomes]
        table = np.array(rows, dtype=np.float64).reshape(-1, 3)
        return table[:, :1] * table[:, 1:]

    return tally


def _whole_units(outcomes: Sequence[Outcome]) -> Floats:
    """(all right, 1) on the first row of each whole pair or circle. A part of one counts for nothing."""
    members = defaultdict(list)
    for place, row in enumerate(outcomes):
        members[row.unit].append(place)
    tallies = np.zeros((len(outcomes), 2))
    for unit, places in members.items():
        if unit and len(places) == outcomes[places[0]].unit_size:
            tallies[places[0]] = all(outcomes[place].right for place in places), 1
    return tallies


def _circles(outcomes: Sequence[Outcome]) -> Floats:
    return _whole_units(outcomes) * any(row.unit_size > 1 for row in outcomes)


def subtask_sum(subtasks: Sequence[str]) -> Metric:
    """The sum, over some subtasks, of 100 × accuracy + 100 × the share of images with both right."""

    def tally(outcomes: Sequence[Outcome]) -> Floats:
        """For each subtask in turn: right answers, questions, pairs with both right, pairs."""
        counts = np.hstack([_ORIGINALS(outcomes), _whole_units(outcomes)])
        categories = np.array([row.category for row in outcomes], dtype=str)
        return np.hstack([counts * (categories == it)[:, None] for it in subtasks])

    def formula(totals: Floats) -> Floats:
        shares = _ratio(totals.reshape(*totals.shape[:-1], -1, 2))
        return np.asarray((100 * shares).sum(axis=-1))

    needs = f"a whole pair of questions in each of its {len(subtasks)} subtasks"
    return Metric(tally, formula, needs)


def _f1(row: Outcome) -> tuple[int, int]:
    said, meant = row.reading == YES, row.gold == YES
    return 2 * said * meant, said + meant


_ORIGINALS = by_row(lambda row: (row.right and row.original, row.original))
METRICS = {
    "acc": Metric(_ORIGINALS, _ratio, "a question in its original order"),
    "circular_acc": Metric(_circles, _ratio, "a question with all its rotations"),
    "f1": Metric(by_row(_f1), ratio_or_zero),
    "yes_ratio": Metric(by_row(lambda it: (it.reading == YES, 1)), _ratio, rises=None),
    "unread": Metric(by_row(lambda it: (it.reading is None, 1)), _ratio, rises=False),
}


def get_metric(benchmark: Benchmark, name: str) -> Metric:
    sums = {"score": benchmark.parts, **benchmark.subtasks}
    return subtask_sum(sums[name]) if name in sums else METRICS[name]


def why_nan(name: str, metric: Metric, reading: str | None) -> str:
    if reading == NO_READER:
        return "vlmevalkit is NaN: it reads yes and no only under `prompt: english`."
    return f"{name} is NaN because it needs {metric.needs}."
