"""The best of several runs or checkpoints, and those that the data cannot tell from it.

The highest of many scores owes something to luck. So each run is tested against it, paired on the images, at
a level that is shared among all the rivals: the truly best run is then marked best or tied 95% of the time.
That level is too small to resample for, so the spread is the jackknife's.
benchmarks/ranking_simulation.py measures both.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import scipy

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.languages import ENGLISH
from ..pack.metrics import Floats, Metric, Outcomes
from ..runs.pairing import same_questions
from ..runs.run import Run, TaskRun, language_rank
from .bootstrap import TAIL, Spread, Term
from .estimates import Clusters, Figure, Rows, mean_weights, overlap_is_known
from .lines import Standing, language_name, means_in_words

MISSED_BEST = 0.05


class Entry(NamedTuple):
    value: float
    pulls: Floats | None  # how far the score falls without each image, in one order for a whole contest


Contest = dict[int, Entry]  # by the run's place


def contest_of(metric: Metric, entrants: Mapping[int, tuple[Figure, Sequence[TaskRun]]]) -> Contest:
    """Of runs on the same questions. By its place, each gives a figure and the tasks whose mean that is."""
    scored = {place: entrant for place, entrant in entrants.items() if not math.isnan(entrant[0].value)}
    first = next((tasks for figure, tasks in scored.values() if figure.has_interval), [])
    clusters = Clusters.of([Rows.of(task) for task in first]) if first and overlap_is_known(first) else None
    contest = {}
    for place, (figure, tasks) in scored.items():
        pulls = None
        if clusters and figure.has_interval:
            tallies = [metric.tally(_in_order_of(*pair)) for pair in zip(first, tasks, strict=True)]
            weights = mean_weights(tasks[0].benchmark, [task.rows for task in tasks])
            pulls = pulls_of(clusters.terms(metric, weights, tallies))
        contest[place] = Entry(figure.value, pulls)
    return contest


def _in_order_of(reference: TaskRun, task: TaskRun) -> Outcomes:
    if task.questions == reference.questions:
        return task.outcomes
    return task.outcomes.take(same_questions(reference, task).rows[1])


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
    best = max(contest.values(), key=lambda entry: entry.value)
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
    return Standing.WORSE if lead - forgiven > -scipy.special.ndtri(tail) * error else Standing.TIED


class Round(NamedTuple):
    """One benchmark's contests, by language."""

    benchmark: Benchmark
    full_marks: int
    contests: Mapping[str, Contest]
    mean_of: Sequence[str]


@dataclass(frozen=True)
class StepRanking:
    """A training's checkpoints in one language, or in MULTILINGUAL."""

    language: str
    benchmarks: list[Benchmark]  # those that every checkpoint has a score for
    points: dict[int, float]  # by step, the average over them, out of 100
    standings: dict[int, Standing]
    title: str  # the language's name, or "the mean of" its languages

    @property
    def best(self) -> int:
        return self.steps(Standing.BEST)[0]

    def steps(self, standing: Standing) -> list[int]:
        return [step for step, own in self.standings.items() if own is standing]


@dataclass(frozen=True)
class Sweep:
    """The checkpoints of one training."""

    name: str  # the models' name without the step; may be empty
    way: str  # how they were asked, and every mark that any of them has, as in " (10% subset)"
    places: dict[int, int]  # among the summary's blocks, by rising step
    rankings: list[StepRanking]  # for the mean and English. Without a mean, for each language

    @property
    def title(self) -> str:
        return (self.name + self.way).strip()


def in_step_order(runs: Sequence[Run]) -> list[Run]:
    """A training's checkpoints stand together, where the first of them stood."""
    first: dict[str, int] = {}
    ranks = {
        run: (place, 0) if run.step is None else (first.setdefault(run.series, place), run.step)
        for place, run in enumerate(runs)
    }
    return sorted(runs, key=ranks.__getitem__)


def sweeps_of(runs: Sequence[Run], groups: Sequence[int], rounds: Mapping[int, list[Round]]) -> list[Sweep]:
    """`rounds` are by group. Where a step is there twice, the runs are not known to be of one training."""
    series: dict[tuple[str, int], list[tuple[int, int]]] = {}
    for place, (run, group) in enumerate(zip(runs, groups, strict=True)):
        if run.step is not None:
            series.setdefault((run.series, group), []).append((run.step, place))
    sweeps = []
    for (name, group), checkpoints in series.items():
        places = dict(checkpoints)
        if len(places) == len(checkpoints) > 1:
            way = _way_of([runs[place] for place in places.values()])
            sweeps.append(Sweep(name, way, places, _rankings(places, rounds[group])))
    return sweeps


def _way_of(runs: Sequence[Run]) -> str:
    _, bracket, details = runs[0].label.removeprefix(runs[0].model).partition(" [")
    marks = dict.fromkeys(mark for run in runs for mark in run.marks)
    return bracket + details + "".join(f" ({mark})" for mark in marks)


def _rankings(places: Mapping[int, int], rounds: Sequence[Round]) -> list[StepRanking]:
    whole: dict[str, list[Round]] = {}  # by language, those that have every checkpoint
    for each in rounds:
        for code, contest in each.contests.items():
            if contest.keys() >= set(places.values()):
                whole.setdefault(code, []).append(each)
    codes = [MULTILINGUAL, ENGLISH] if MULTILINGUAL in whole else sorted(whole, key=language_rank)
    rankings = []
    for code in filter(whole.__contains__, codes):
        contest = {step: _overall(whole[code], code, place) for step, place in places.items()}
        points = {step: 100 * entry.value for step, entry in contest.items()}
        benchmarks, title = [each.benchmark for each in whole[code]], language_name(code)
        if code == MULTILINGUAL:
            title = f"the mean {means_in_words((each.benchmark, each.mean_of) for each in whole[code])}"
        rankings.append(StepRanking(code, benchmarks, points, standings(contest), title))
    return rankings


def _overall(rounds: Sequence[Round], language: str, place: int) -> Entry:
    """Benchmarks weigh the same, and each has images of its own."""
    entries = [(each.contests[language][place], each.full_marks) for each in rounds]
    pulls = [entry.pulls / marks / len(entries) for entry, marks in entries if entry.pulls is not None]
    value = fmean(entry.value / marks for entry, marks in entries)
    return Entry(value, np.concatenate(pulls) if len(pulls) == len(entries) else None)
