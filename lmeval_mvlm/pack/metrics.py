"""The scores, as formulas over totals of per-row tallies, so that a bootstrap can resample the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .benchmarks import Benchmark
from .grading import MATCH, RULES, VERDICTS
from .items import NO_READER, UNREAD, YES, Item
from .kinds import lettered
from .likelihood import ACC_NORM, ALLOWED_PROBABILITY, GOLD_PROBABILITY, LikelihoodScores, Logprobs
from .settings import CLOZE, LIKELIHOOD

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]

NO_GROUP = -1
# The readings that are right or wrong whatever the gold is.
_IS_RIGHT = {UNREAD: False} | {verdict: MATCH in passed for verdict, passed in VERDICTS.items()}


class Outcome(NamedTuple):
    """One row of `Outcomes`, as lm-eval hands it to an aggregation and as its sample log has it."""

    reading: str | None
    gold: str
    weight: int
    category: str
    group: str
    group_size: int
    original: bool
    likelihood: LikelihoodScores | None = None

    @classmethod
    def of(cls, item: Item, reading: str | None, logprobs: Logprobs | None = None) -> "Outcome":
        answer = None if reading == UNREAD else reading
        scores = (
            None if logprobs is None else LikelihoodScores.of(logprobs, item.gold, lettered(item.options))
        )
        about = item.gold, item.weight, item.category, item.group, item.group_size, item.original
        return cls(answer, *about, scores)


@dataclass(frozen=True)
class Outcomes:
    """All that a metric may know of some rows, as columns. It never sees a reply."""

    reading: Texts  # an answer, the verdict on a short answer, UNREAD or NO_READER
    gold: Texts
    weight: Ints
    category: Texts
    group: Ints  # a number for each circle or pair, or NO_GROUP
    group_size: Ints
    original: Mask
    likelihood: Floats | None = None  # a column for each of LikelihoodScores. None for generated replies

    @classmethod
    def of(cls, rows: Sequence[Outcome]) -> "Outcomes":
        return cls(
            reading=texts([row.reading or UNREAD for row in rows]),
            gold=texts([row.gold for row in rows]),
            weight=np.array([row.weight for row in rows], np.int64),
            category=texts([row.category for row in rows]),
            group=group_numbers([row.group for row in rows]),
            group_size=np.array([row.group_size for row in rows], np.int64),
            original=np.array([row.original for row in rows], bool),
            likelihood=np.array([row.likelihood for row in rows]) if rows and rows[0].likelihood else None,
        )

    def __len__(self) -> int:
        return len(self.reading)

    def take(self, rows: Ints | Mask) -> "Outcomes":
        columns = [getattr(self, column.name) for column in fields(self)]
        taken: list[Any] = [column if column is None else column[rows] for column in columns]
        return Outcomes(*taken)

    @cached_property
    def right(self) -> Mask:
        is_gold = (self.reading == self.gold).tolist()
        return np.fromiter(map(_IS_RIGHT.get, self.reading.tolist(), is_gold), bool, len(self))

    @property
    def unread(self) -> Mask:
        return np.asarray(self.reading == UNREAD)

    @property
    def lacks_reader(self) -> bool:
        return len(self) > 0 and self.reading[0] == NO_READER


def texts(values: Sequence[str]) -> Texts:
    return np.array(values, object)


def group_numbers(groups: Sequence[str]) -> Ints:
    numbers = {"": NO_GROUP}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.int64)


class Metric(NamedTuple):
    tally: Callable[[Outcomes], Floats]  # for each row, numerators and denominators in turn
    formula: Callable[[Floats], Floats]  # the score, from totals on the last axis
    needs: str = "at least one row"  # what is missing when the score is NaN
    rises: bool | None = True  # whether higher is better
    full_marks: int = 1
    fallback: str | None = None  # the headline in its place, where a task cannot have this one
    # The metric that also counts wrong and unread replies which leave this one as it is.
    complement: str | None = None

    def score(self, outcomes: Outcomes) -> float:
        if outcomes.lacks_reader:
            return np.nan
        return float(self.formula(self.tally(outcomes).sum(axis=0)))

    def __call__(self, rows: Sequence[Outcome]) -> float:
        return self.score(Outcomes.of(rows))


def _ratio(totals: Floats) -> Floats:
    """The first total over the second; NaN where both are 0."""
    with np.errstate(invalid="ignore"):
        return np.asarray(totals[..., 0] / totals[..., 1])


def _ratio_or_zero(totals: Floats) -> Floats:
    return np.nan_to_num(_ratio(totals))


def _weighted(rows: Outcomes, numerator: Mask | Ints | Floats, denominator: Mask | Ints | int) -> Floats:
    return np.column_stack([rows.weight * numerator, rows.weight * denominator]).astype(np.float64)


def _originals(rows: Outcomes) -> Floats:
    return _weighted(rows, rows.right & rows.original, rows.original)


def _passing(rule: str, rows: Outcomes) -> Floats:
    verdicts = [verdict for verdict, passed in VERDICTS.items() if rule in passed]
    return _weighted(rows, np.isin(rows.reading, verdicts), 1)


def _by_likelihood(name: str, rows: Outcomes) -> Floats:
    """Like accuracy, they are of the options in their original order."""
    if rows.likelihood is None:
        return np.zeros((len(rows), 2))
    values = rows.likelihood[:, LikelihoodScores._fields.index(name)]
    return _weighted(rows, values * rows.original, rows.original)


def _whole_groups(rows: Outcomes) -> Floats:
    """(all right, 1) on the first row of each whole pair or circle. A part of one counts for nothing."""
    groups, first, members, sizes = np.unique(
        rows.group, return_index=True, return_inverse=True, return_counts=True
    )
    whole = (groups != NO_GROUP) & (sizes == rows.group_size[first])
    all_right = np.bincount(members, rows.right, len(groups)) == sizes
    tallies = np.zeros((len(rows), 2))
    tallies[first] = np.column_stack([whole & all_right, whole])
    return tallies


def _circles(rows: Outcomes) -> Floats:
    has_rotations = (rows.group_size > 1).any()
    return _whole_groups(rows) if has_rotations else np.zeros((len(rows), 2))


def _f1(rows: Outcomes) -> Floats:
    said_yes, is_yes = (rows.reading == YES).astype(int), (rows.gold == YES).astype(int)
    return _weighted(rows, 2 * said_yes * is_yes, said_yes + is_yes)


def _precision(rows: Outcomes) -> Floats:
    return _weighted(rows, rows.right & (rows.gold == YES), rows.reading == YES)


def _recall(rows: Outcomes) -> Floats:
    return _weighted(rows, rows.right & (rows.gold == YES), rows.gold == YES)


def subtask_sum(subtasks: Sequence[str]) -> Metric:
    """The sum, over some subtasks, of 100 × accuracy + 100 × the share of images with both right."""

    def tally(rows: Outcomes) -> Floats:
        """For each subtask in turn: right answers, questions, pairs with both right, pairs."""
        counts = np.hstack([_originals(rows), _whole_groups(rows)])
        return np.hstack([counts * (rows.category == subtask)[:, None] for subtask in subtasks])

    def formula(totals: Floats) -> Floats:
        shares = _ratio(totals.reshape(*totals.shape[:-1], -1, 2))
        return np.asarray((100 * shares).sum(axis=-1))

    needs = f"a whole pair of questions in each of its {len(subtasks)} subtasks"
    return Metric(tally, formula, needs, full_marks=200 * len(subtasks))


METRICS = {
    "acc": Metric(_originals, _ratio, "a question in its original order"),
    "circular_acc": Metric(_circles, _ratio, "a question with all its rotations", fallback="acc"),
    "f1": Metric(_f1, _ratio_or_zero, complement="acc"),
    "yes_ratio": Metric(lambda rows: _weighted(rows, rows.reading == YES, 1), _ratio, rises=None),
    **{rule: Metric(partial(_passing, rule), _ratio) for rule in RULES},
    **{
        name: Metric(partial(_by_likelihood, name), _ratio, f"a question asked with --method {LIKELIHOOD}")
        for name in (GOLD_PROBABILITY, ALLOWED_PROBABILITY)
    },
    ACC_NORM: Metric(partial(_by_likelihood, ACC_NORM), _ratio, f"a question asked with --prompt {CLOZE}"),
    UNREAD: Metric(lambda rows: _weighted(rows, rows.unread, 1), _ratio, rises=False),
}
# The metrics that have their own idea of a right answer, and the one that `Outcomes.right` follows.
BY_ANOTHER_RULE = {ACC_NORM: "acc"} | {rule: MATCH for rule in RULES if rule != MATCH}
BEHIND_F1 = {"precision": Metric(_precision, _ratio_or_zero), "recall": Metric(_recall, _ratio_or_zero)}


def metrics_of(benchmark: Benchmark, method: str | None, prompt: str | None) -> list[str]:
    """Those of a task with these settings, the headline first."""
    added = likelihood_metrics(benchmark, prompt) if method == LIKELIHOOD else []
    return [*benchmark.metrics, *added]


def likelihood_metrics(benchmark: Benchmark, prompt: str | None) -> list[str]:
    by_character = [ACC_NORM] if prompt == CLOZE and "options" in benchmark.kind.texts else []
    return [*by_character, GOLD_PROBABILITY, ALLOWED_PROBABILITY]


def get_metric(benchmark: Benchmark, name: str) -> Metric:
    sums = {"score": benchmark.parts, **benchmark.subtasks}
    return subtask_sum(sums[name]) if name in sums else METRICS[name]


def why_nan(name: str, metric: Metric, reading: str | None) -> str:
    if reading == NO_READER:
        return "vlmevalkit is NaN: that reader knows only the English yes and no. Use `prompt: english`."
    return f"{name} is NaN because it needs {metric.needs}."
