"""All that a report says of some runs: each one's results, and what follows from them together."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean

import numpy as np
from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL, Benchmark
from ..pack.errors import ArgumentError, InputError, unknown
from ..pack.languages import ENGLISH
from ..pack.likelihood import LikelihoodScores
from ..pack.metrics import get_metric
from ..pack.readers import READERS
from ..runs.run import HEADLINE_READER, Run, benchmarks_of, language_rank
from .blindness import Blindness, blindness
from .causes import Cause, explain
from .chance import Knowledge, knowledge
from .estimates import full_marks, headed_by, headline
from .ranking import Jackknife, Standing, group_runs, jackknives, standings
from .results import BenchmarkResult, Gap, caveats, gaps_of, language_or_mean, notes, result_of

_THREADS = 3  # half of the work is resampling, which runs outside Python


@dataclass(frozen=True, eq=False)
class ScoredRun:
    run: Run
    group: int  # equal for runs that were asked the same questions in the same way, and so are ranked
    settings: str  # those that set it apart from the other runs, as at the end of its label
    results: list[BenchmarkResult]

    @property
    def title(self) -> str:
        return self.run.title

    def result(self, benchmark: Benchmark) -> BenchmarkResult | None:
        return next((result for result in self.results if result.benchmark.name == benchmark.name), None)

    @cached_property
    def gaps(self) -> list[Gap]:
        return gaps_of(self.results)

    @cached_property
    def caveats(self) -> list[str]:
        """The notes without which even a paper's table would mislead."""
        return [*self.run.marks.values(), *caveats(self.results)]

    @cached_property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*self.run.notes, *notes(self.results), *self.caveats]))

    @cached_property
    def causes(self) -> dict[str, dict[str, list[Cause]]]:
        """By benchmark, for each language with a real loss. They take longer than the table."""
        return {result.benchmark.name: explain(self.run, result) for result in self.results}

    def causes_of(self, gap: Gap) -> list[Cause]:
        return self.causes[gap.result.benchmark.name].get(gap.code, [])


@dataclass(frozen=True)
class StepRanking:
    """A training's checkpoints in one language, or in MULTILINGUAL."""

    language: str
    title: str  # the language's name, or "the mean of" its languages
    benchmarks: list[Benchmark]  # those that every checkpoint has a score for
    points: dict[int, float]  # by step, the average over them, out of 100
    standings: dict[int, Standing]

    @property
    def best(self) -> int:
        return self.steps(Standing.BEST)[0]

    def steps(self, standing: Standing) -> list[int]:
        return [step for step, own in self.standings.items() if own is standing]


@dataclass(frozen=True)
class Sweep:
    """The checkpoints of one training."""

    name: str  # the models' name without the step; may be empty
    checkpoints: dict[int, ScoredRun]  # by rising step

    @property
    def title(self) -> str:
        """With the settings that set it apart, and every mark that any checkpoint has."""
        first = self.checkpoints[min(self.checkpoints)]
        marks = dict.fromkeys(mark for scored in self.checkpoints.values() for mark in scored.run.marks)
        return with_marks(self.name + first.settings, marks).strip()

    @cached_property
    def rankings(self) -> list[StepRanking]:
        """For the mean and English. Without a mean, for each language."""
        complete: dict[str, list[BenchmarkResult]] = {}  # by language, the benchmarks that every step has
        first, *later = self.checkpoints.values()
        for result in first.results:
            others = [scored.result(result.benchmark) for scored in later]
            for code in result.jackknives:
                if all(other and code in other.jackknives for other in others):
                    complete.setdefault(code, []).append(result)
        codes = [MULTILINGUAL, ENGLISH] if MULTILINGUAL in complete else sorted(complete, key=language_rank)
        return [self._ranking(code, complete[code]) for code in codes if code in complete]

    def _ranking(self, code: str, results: Sequence[BenchmarkResult]) -> StepRanking:
        benchmarks = [result.benchmark for result in results]
        averages = {step: _average(scored, benchmarks, code) for step, scored in self.checkpoints.items()}
        points = {step: 100 * average.score for step, average in averages.items()}
        return StepRanking(code, language_or_mean(code, results), benchmarks, points, standings(averages))


def _average(scored: ScoredRun, benchmarks: Sequence[Benchmark], code: str) -> Jackknife:
    """As a share of full marks. Benchmarks weigh the same, and each has images of its own."""
    shares, pulls = [], []
    for result in filter(None, map(scored.result, benchmarks)):
        jackknife, marks = result.jackknives[code], full_marks(result.benchmark, result.metric)
        shares.append(jackknife.score / marks)
        if jackknife.pulls is not None:
            pulls.append(jackknife.pulls / marks / len(benchmarks))
    return Jackknife(fmean(shares), np.concatenate(pulls) if len(pulls) == len(benchmarks) else None)


def with_marks(name: str, marks: Iterable[str]) -> str:
    return name + "".join(f" ({mark})" for mark in marks)


@dataclass(frozen=True)
class Summary:
    benchmarks: list[Benchmark]
    runs: list[ScoredRun]
    reader: str
    mean: Sequence[str]  # the languages chosen for every mean; without any, each benchmark's own
    metric: str | None  # chosen in place of the headline, for each benchmark that has it

    def scored(self, run: Run) -> ScoredRun:
        return next(scored for scored in self.runs if scored.run is run)

    @cached_property
    def blindness(self) -> list[Blindness]:
        return blindness([scored.run for scored in self.runs], self.metric)

    @cached_property
    def knowledge(self) -> list[Knowledge]:
        return knowledge([scored.run for scored in self.runs])

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """Where a step is there twice, the runs are not known to be of one training."""
        trainings: dict[tuple[str, int], list[tuple[int, ScoredRun]]] = {}
        for scored in self.runs:
            if scored.run.step is not None:
                trainings.setdefault((scored.run.series, scored.group), []).append((scored.run.step, scored))
        return [
            Sweep(name, dict(checkpoints))
            for (name, _), checkpoints in trainings.items()
            if len(dict(checkpoints)) == len(checkpoints) > 1
        ]

    @cached_property
    def shown(self) -> list[ScoredRun]:
        """The runs in the table of scores.

        A blind run has a section of its own beside its sighted one. So has a likelihood run beside its
        generated one, where that leaves one run. A metric of likelihood shows only the runs that have it.
        """
        blind = [found.blind for found in self.blindness if found.gains]
        runs = [scored for scored in self.runs if scored.run not in blind]
        if self.metric in LikelihoodScores._fields:
            return [scored for scored in runs if self.metric in _metrics_of(scored.run)] or runs
        by_likelihood = [found.run for found in self.knowledge if found.generated]
        others = [scored for scored in runs if scored.run not in by_likelihood]
        return others if len(others) == 1 else runs

    @property
    def shown_results(self) -> list[BenchmarkResult]:
        return [result for scored in self.shown for result in scored.results]

    @property
    def shown_sweeps(self) -> list[Sweep]:
        return [sweep for sweep in self.sweeps if set(self.shown).intersection(sweep.checkpoints.values())]


def check_choices(runs: Sequence[Run], reader: str, metric: str | None) -> None:
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    held = dict.fromkeys(name for run in runs for name in _metrics_of(run))
    if metric is not None and metric not in held:
        raise ArgumentError(f"No benchmark here has the metric {metric!r}. They have: {', '.join(held)}.")


def _metrics_of(run: Run) -> list[str]:
    return [name for task in run.tasks.values() for name in task.spec.metrics]


def summarise(
    runs: Sequence[Run], reader: str = HEADLINE_READER, mean: Sequence[str] = (), metric: str | None = None
) -> Summary:
    check_choices(runs, reader, metric)
    runs = [run.read_by(reader) for run in _in_step_order(runs)]
    tasks = [task for run in runs for task in run.tasks.values()]
    mean = _checked_mean(mean, {task.language for task in tasks})
    scored_runs = [
        ScoredRun(replace(run, label=run.label + settings), group, settings, [])
        for run, (group, settings) in group_runs(runs, same_means=bool(mean)).items()
    ]
    benchmarks = [headed_by(benchmark, metric, tasks) for benchmark in benchmarks_of(runs)]
    for benchmark in benchmarks:
        measure = partial(result_of, benchmark=benchmark, name=headline(benchmark, tasks), mean=mean)
        having = [scored for scored in scored_runs if scored.run.of(benchmark)]
        with ThreadPoolExecutor(_THREADS) as pool:
            results = pool.map(measure, [scored.run for scored in having])
        for scored, result in zip(having, results, strict=True):
            scored.results.append(result)
        for rivals in map_reduce(having, lambda scored: scored.group).values():
            _rank([scored.results[-1] for scored in rivals])
    return Summary(benchmarks, scored_runs, reader, mean, metric)


def _in_step_order(runs: Sequence[Run]) -> list[Run]:
    """A training's checkpoints stand together, where the first of them stood. Other runs stay as given."""
    together = map_reduce(runs, lambda run: run if run.step is None else run.series)
    return [run for some in together.values() for run in sorted(some, key=lambda run: run.step or 0)]


def _checked_mean(mean: Sequence[str], languages: set[str]) -> list[str]:
    if ENGLISH in mean:
        raise InputError(f"Leave {ENGLISH} out of --mean: English is what the mean is compared with.")
    if absent := [code for code in mean if code not in languages]:
        known = ", ".join(sorted(languages, key=language_rank))
        raise InputError(f"--mean names {', '.join(map(repr, absent))}, which no run has. They have {known}.")
    return sorted(set(mean), key=language_rank)


def _rank(results: Sequence[BenchmarkResult]) -> None:
    """Fill in the standings of one benchmark's results in runs that were asked alike."""
    if len(results) < 2 or not results[0].rises:
        return
    metric = get_metric(results[0].benchmark, results[0].metric)
    for code in dict.fromkeys(code for result in results for code in result.scores):
        rivals = {
            place: (result.scores[code], result.tasks_behind(code))
            for place, result in enumerate(results)
            if code in result.scores
        }
        found = jackknives(metric, rivals)
        for place, standing in standings(found).items():
            results[place].jackknives[code] = found[place]
            results[place].standings[code] = standing
