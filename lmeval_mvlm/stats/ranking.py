"""The best of several runs, and those that the data cannot tell from it.

The highest of many scores owes something to luck. So each run is tested against it, paired on the images, at
a level that is shared among all the rivals: the truly best run is then marked best or tied 95% of the time.
That level is too small to resample for, so the spread is the jackknife's.
benchmarks/ranking_simulation.py measures both.
"""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy import special

from ..pack.metrics import Floats, Metric
from ..runs.run import TaskRun
from .bootstrap import TAIL, Spread, Term
from .estimates import Figure, Images, Rows, images_of, keyed_rows
from .fairness import same_questions
from .pairs import common_rows

MISSED_BEST = 0.05


class Standing(Enum):
    BEST = "best"
    TIED = "tied"
    WORSE = "worse"
    UNTESTED = "untested"  # lower than the best, where there is no interval to say whether by chance


class Entry(NamedTuple):
    value: float
    pulls: Floats | None  # how far the score falls without each image, in one order for a whole contest


Contest = dict[int, Entry]  # by the run's place


class Entries:
    """Gathers the contests of runs on the same questions, one for each language."""

    def __init__(self) -> None:
        self.contests: dict[str, Contest] = {}
        self._first: dict[str, tuple[Sequence[TaskRun], Images]] = {}

    def add(
        self, language: str, place: int, figure: Figure, metric: Metric, tasks: Sequence[TaskRun]
    ) -> None:
        """`figure` is the mean score of `tasks`."""
        if not math.isnan(figure.value):
            pulls = self._pulls(language, metric, tasks) if figure.has_interval else None
            self.contests.setdefault(language, {})[place] = Entry(figure.value, pulls)

    def _pulls(self, language: str, metric: Metric, tasks: Sequence[TaskRun]) -> Floats | None:
        if language not in self._first:
            found = common_rows(tasks)
            if not (images := found and images_of(keyed_rows(tasks, found))):
                return None
            self._first[language] = tasks, images
        first, images = self._first[language]
        tallies = [
            metric.tally(task.outcomes)
            if task.logged.items is reference.logged.items
            else metric.tally(Rows.of(task).take(same_questions(reference, task).rows[1]).outcomes)
            for task, reference in zip(tasks, first, strict=True)
        ]
        return pulls_of(images.terms(metric, [1 / len(tasks)] * len(tasks), tallies))


def pulls_of(terms: Sequence[Term]) -> Floats | None:
    """None where the score is nothing without some image, as in a subtask of one."""
    pulls = np.zeros(len(terms[0].tallies))
    for factor, formula, tallies in terms:
        totals = tallies.sum(axis=0)
        pulls += factor * (formula(totals) - formula(totals - tallies))
    return None if np.isnan(pulls).any() else pulls


def standings(contest: Contest) -> dict[int, Standing]:
    """Nothing for a run that has no rival."""
    if len(contest) < 2:
        return {}
    best = max(contest.values(), key=lambda it: it.value)
    tail = min(TAIL, MISSED_BEST / (len(contest) - 1))
    return {place: _standing(entry, best, tail) for place, entry in contest.items()}


def _standing(entry: Entry, best: Entry, tail: float) -> Standing:
    if math.isclose(entry.value, best.value):
        return Standing.BEST
    if entry.pulls is None or best.pulls is None:
        return Standing.UNTESTED
    images, lead = len(best.pulls), best.value - entry.value
    # As in McNemar's test, changes are measured from "no difference", and one typical change is forgiven.
    changes = lead + images * (best.pulls - entry.pulls)
    error = float(np.linalg.norm(changes)) / images
    forgiven = Spread.of(changes, np.ones(images)).typical / images
    return Standing.WORSE if lead - forgiven > -special.ndtri(tail) * error else Standing.TIED
