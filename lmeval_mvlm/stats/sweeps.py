"""The checkpoints of one training run: their order, and which is best over all benchmarks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..data.declared import MULTILINGUAL
from ..pack.benchmarks import Benchmark
from ..pack.languages import ENGLISH
from ..runs.records import Run, language_rank
from .labels import way_of
from .ranking import Contest, Entry, Standing, standings


class Round(NamedTuple):
    """One benchmark's contests, by language."""

    benchmark: Benchmark
    full_marks: int
    contests: Mapping[str, Contest]


@dataclass(frozen=True)
class Choice:
    """The checkpoints in one language, or in MULTILINGUAL, by step."""

    language: str
    benchmarks: list[Benchmark]  # those that every checkpoint has a score for
    points: dict[int, float]  # the average over them, out of 100
    standings: dict[int, Standing]

    def steps(self, standing: Standing) -> list[int]:
        return [step for step, it in self.standings.items() if it is standing]


@dataclass(frozen=True)
class Sweep:
    name: str  # the models' name without the step; may be empty
    way: str  # how they were asked, where a run's title says so
    places: dict[int, int]  # among the summary's blocks, by rising step
    choices: list[Choice]  # for the mean and English. Without a mean, for each language

    @property
    def title(self) -> str:
        return (self.name + self.way).strip()


def in_step_order(runs: Sequence[Run]) -> list[Run]:
    """A training run's checkpoints stand together, where the first of them stood."""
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
    for (name, group), members in series.items():
        if len(places := dict(members)) == len(members) > 1:
            sweeps.append(Sweep(name, way_of(runs[members[0][1]]), places, _choices(places, rounds[group])))
    return sweeps


def _choices(places: Mapping[int, int], rounds: Sequence[Round]) -> list[Choice]:
    whole: dict[str, list[Round]] = {}
    for held in rounds:
        for code, contest in held.contests.items():
            if contest.keys() >= set(places.values()):
                whole.setdefault(code, []).append(held)
    choices = []
    for code in (MULTILINGUAL, ENGLISH) if MULTILINGUAL in whole else sorted(whole, key=language_rank):
        if some := whole.get(code):
            contest = {step: _overall(some, code, place) for step, place in places.items()}
            points = {step: 100 * entry.value for step, entry in contest.items()}
            choices.append(Choice(code, [it.benchmark for it in some], points, standings(contest)))
    return choices


def _overall(rounds: Sequence[Round], language: str, place: int) -> Entry:
    """Benchmarks weigh the same, and each has images of its own."""
    entries = [(it.contests[language][place], it.full_marks) for it in rounds]
    pulls = [entry.pulls / marks / len(entries) for entry, marks in entries if entry.pulls is not None]
    value = fmean(entry.value / marks for entry, marks in entries)
    return Entry(value, np.concatenate(pulls) if len(pulls) == len(entries) else None)
