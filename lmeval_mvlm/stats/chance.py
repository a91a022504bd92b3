"""Whether a model's answers agree with the golds more than guessing with the same leanings would.

A headline cannot tell: saying yes to everything earns an F1 of 67.
benchmarks/chance_simulation.py measures how often a guesser is called above chance.
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from ..pack.metrics import Floats, Ints
from ..runs.run import TaskRun
from .bootstrap import TAIL
from .estimates import Clusters, Figure, Rows

RULED_OUT = 0.10  # a smaller excess than this is as good as none
MANY_UNREAD = 0.25  # of the replies

_FEWEST_IMAGES = 5  # a guesser gets four right too often


def above_chance(excess: Figure) -> bool | None:
    """None where there are too few images to tell, or nothing is known of what guessing earns."""
    if excess.low > 0:
        return True
    return False if excess.high < RULED_OUT else None


def excess_of(task: TaskRun) -> Figure:
    """The share of right answers, less what the same answers would earn if dealt out at random.

    They are dealt among questions that allow the same answers. Every rotation counts, and no open question.
    """
    if not task.log or task.outcomes.lacks_reader or not any(task.answers):
        return Figure(math.nan)
    closed = np.flatnonzero(np.isfinite(task.choices))
    rows = Rows.of(task).take(closed)
    weights, strata = rows.outcomes.weight.astype(float), _numbered(task.answers)[closed]
    answers = sorted(set(rows.outcomes.gold.tolist()))
    given, golds = (
        np.column_stack([column == answer for answer in answers]).astype(float)
        for column in (rows.outcomes.reading, rows.outcomes.gold)
    )
    gold_shares = _group_means(golds, weights, strata)
    given, golds = given - _group_means(given, weights, strata), golds - gold_shares
    by_row = weights * (given * golds).sum(axis=1)
    value = float(by_row.sum() / weights.sum())

    if golds.any() and not given.any():  # the answer never varies, though the golds do
        return Figure(0, 0, 0)

    reach = math.nan
    if clusters := Clusters.of([rows]):
        [images] = clusters.of_rows
        # A few images may agree by luck, so the variance is at least that of rows dealt out singly.
        singly = weights**2 @ ((gold_shares * given**2).sum(axis=1) - (gold_shares * given).sum(axis=1) ** 2)
        variance = max(_variance_by_image(by_row, weights, images), float(singly))
        questions = _numbered(task.questions.question)[closed]
        variance += _variance_by_question(given, golds, weights, questions, images)
        reach = (
            _quantile(np.bincount(images, weights).astype(float)) * math.sqrt(variance) / float(weights.sum())
        )

    # Where the golds hardly vary, not even right answers could do much better than guessing.
    most = float(weights @ (golds**2).sum(axis=1) / weights.sum())
    if most < RULED_OUT and not value > reach:
        return Figure(value)
    return Figure(value, value - reach, value + reach)


def _numbered(labels: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _group_means(columns: Floats, weights: Floats, groups: Ints) -> Floats:
    """For each row, the means of its group."""
    totals = np.column_stack([np.bincount(groups, weights * column) for column in columns.T])
    return np.asarray(totals[groups] / np.bincount(groups, weights)[groups, None])


def _variance_by_image(by_row: Floats, weights: Floats, images: Ints) -> float:
    """With one imagined image that is at chance."""
    residuals = np.bincount(images, by_row - weights * by_row.sum() / weights.sum())
    count = len(residuals)
    return float(residuals @ residuals * count / max(1, count - 1) + (by_row.sum() / count) ** 2)


def _variance_by_question(
    given: Floats, golds: Floats, weights: Floats, questions: Ints, images: Ints
) -> float:
    """A question that is asked of many images has a leaning of its own, which may suit its golds by luck.

    More images do not even that out: POPE has only 86 questions.
    """
    suits = (_group_means(given, weights, questions) * _group_means(golds, weights, questions)).sum(axis=1)
    totals = np.bincount(questions, weights * suits)
    _, once = np.unique(questions * len(images) + images, return_index=True)
    images_asked = np.bincount(questions[once]).clip(min=1)
    return float(totals**2 @ (1 - 1 / images_asked))


def _quantile(sizes: Floats) -> float:
    """Student's, for as many equal images as these are worth."""
    images = sizes.sum() ** 2 / (sizes @ sizes)
    return -float(scipy.special.stdtrit(images - 1, TAIL)) if images >= _FEWEST_IMAGES else math.nan
