"""A benchmark's line of the table: each language, the mean of the translations and the gaps to English."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.errors import InputError, unknown
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..pack.readers import READERS
from ..runs.collector import collecting_seldom
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from .blindness import Blindness, blindness
from .causes import Cause, explain, prompt_advice
from .estimates import (
    DIFFERENT_ITEMS,
    Figure,
    Rows,
    average,
    difference,
    estimate,
    full_marks,
    headline,
    keyed_rows,
    reply_shares,
    score,
    tallying_once,
)
from .labels import sorted_out, way_of
from .notes import figure_notes, run_notes, run_title, translation_notes, upper
from .pairs import COPY, changed_rows, common_rows, copies_english, english_beside, left_in_english
from .ranking import Contest, Entries, Entry, Standing, standings

_THREADS = 3

_MOST_NOTES_ON_ROWS = 3


@dataclass(frozen=True)
class Line:
    """One benchmark of one run. Figures are by language, and MULTILINGUAL if all translations were run."""

    benchmark: Benchmark
    metric: str
    scores: dict[str, Figure]
    gaps: dict[str, Figure]  # each score less English's
    mean_of: Sequence[str] = ()  # the languages that MULTILINGUAL stands for
    # By the keys of `scores`, where another run of the block's group has that score too.
    standings: Mapping[str, Standing] = field(default_factory=dict)


def lines_of(
    benchmark: Benchmark, name: str, runs: Mapping[int, Run], mean: Sequence[str]
) -> tuple[dict[int, Line], dict[str, Contest]]:
    """One benchmark of alike runs, which are given by their places, and their contest in each language."""

    def measure(run: Run) -> tuple[Line, Metric]:
        tasks = run.of(benchmark).values()
        own = next(iter(tasks)).benchmark
        made = (it.log.tallies[name] for it in tasks if it.log and name in it.log.tallies)
        metric = tallying_once(get_metric(own, name), made)
        return _line(own, name, metric, run, mean or translations(own)), metric

    lines, entries, each = {}, Entries(), iter(runs.values())
    # The first run pairs the questions for all. What is left is half resampling, which runs outside Python.
    with ThreadPoolExecutor(_THREADS) as pool:
        measured = chain(list(map(measure, islice(each, 1))), pool.map(measure, each))
        for (place, run), (line, metric) in zip(runs.items(), measured, strict=True):
            lines[place], tasks = line, run.of(benchmark)
            for code, figure in line.scores.items() if len(runs) > 1 else ():
                behind = line.mean_of if code == MULTILINGUAL else [code]
                entries.add(code, place, figure, metric, [tasks[it] for it in behind])
    ranked = {code: standings(contest) for code, contest in entries.contests.items()}
    for place, line in lines.items():
        lines[place] = replace(
            line, standings={code: it[place] for code, it in ranked.items() if place in it}
        )
    return lines, entries.contests


def _line(benchmark: Benchmark, name: str, metric: Metric, run: Run, codes: Sequence[str]) -> Line:
    tasks = run.of(benchmark)
    english = tasks.get(ENGLISH)
    scores = {code: score(task, metric, task.score(name)) for code, task in tasks.items()}
    gaps = {
        code: _gap(metric, [english, task], Figure(scores[code].value - scores[ENGLISH].value))
        for code, task in tasks.items()
        if english and code != ENGLISH
    }
    if codes and all(code in tasks for code in codes):
        translated = [tasks[code] for code in codes]
        scores[MULTILINGUAL] = _mean(metric, translated, average([scores[code] for code in codes]))
        if english:
            gaps[MULTILINGUAL] = _gap(metric, [english, *translated], average([gaps[code] for code in codes]))
    for code in (code for code, task in tasks.items() if copies_english(run, task)):
        scores[code] = gaps[code] = Figure(math.nan, fault=COPY)
        if code in codes and MULTILINGUAL in scores:
            scores[MULTILINGUAL] = gaps[MULTILINGUAL] = scores[code]
    shares = {code: reply_shares(task) for code, task in tasks.items()}
    if MULTILINGUAL in scores:
        keys = [key for key in shares[codes[0]] if all(key in shares[code] for code in codes)]
        shares[MULTILINGUAL] = {key: fmean(shares[code][key] for code in codes) for key in keys}
    scores = {code: replace(it, shares=shares[code]) for code, it in scores.items()}
    return Line(benchmark, name, scores, gaps, codes)


def _mean(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    found = all(task.log for task in tasks) and common_rows(tasks)
    if not found:
        return unpaired
    return estimate(metric, [(1 / len(tasks), rows) for rows in keyed_rows(tasks, found)])


def _gap(metric: Metric, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    if not all(task.log for task in tasks):
        uneven = len({task.rows for task in tasks}) > 1
        return replace(unpaired, paired_by=DIFFERENT_ITEMS if uneven else None)
    if found := common_rows(tasks):
        left_out = sum(len(changed_rows(task, tasks[0])) for task in tasks[1:])
        return replace(difference(metric, tasks, found), left_out=left_out)
    if len(tasks) == 2:
        unpaired = estimate(metric, [(-1, Rows.of(tasks[0])), (1, Rows.of(tasks[1]))])
    return replace(unpaired, items=None, paired_by=DIFFERENT_ITEMS)


def line_notes(run: Run, lines: Sequence[Line], brief: bool) -> list[str]:
    """With `brief`, many of one kind stand in one sentence."""
    about_rows = [*translation_notes(run), *_shared_item_notes(lines, apart_from_faults=False)]
    if brief and len(about_rows) > _MOST_NOTES_ON_ROWS:
        about_rows = [*_row_counts(run, lines), *_shared_item_notes(lines, apart_from_faults=True)]
    return [*run_notes(run), *prompt_advice(run), *about_rows, *_about_figures(lines)]


def _about_figures(lines: Sequence[Line]) -> list[str]:
    notes = figure_notes(
        {line.benchmark.task(code): figure for line in lines for code, figure in line.scores.items()}
    )
    for line in lines:
        title = line.benchmark.title
        if line.metric != line.benchmark.metrics[0]:
            notes.append(
                f"{title} shows plain accuracy, because a task has no question with all its rotations."
            )
        gaps = {code.upper(): gap for code, gap in line.gaps.items() if code != MULTILINGUAL}
        if apart := [code for code, gap in gaps.items() if gap.paired_by == DIFFERENT_ITEMS]:
            notes.append(
                f"{title}: the gap to English is between {DIFFERENT_ITEMS} for {', '.join(apart)}. "
                "Their rows cannot be paired, so part of it may be the questions' doing."
            )
        notes += figure_notes(
            {
                f"the gap of {line.benchmark.task(code)}": gap
                for code, gap in line.gaps.items()
                if all(line.scores[side].has_interval for side in (code, ENGLISH))
            }
        )
    for line in lines:
        if MULTILINGUAL not in line.scores and set(line.scores) & set(line.mean_of):
            notes.append(f"The mean is shown only where all of {upper(line.mean_of)} were run.")
    return list(dict.fromkeys(notes))


def _shared_item_notes(lines: Sequence[Line], apart_from_faults: bool) -> Iterator[str]:
    for line in lines:
        if fewer := [
            f"{'Mean' if code == MULTILINGUAL else code.upper()} {gap.items:,}"
            for code, gap in line.gaps.items()
            if gap.items
            and {line.scores[side].items for side in (code, ENGLISH)} != {gap.items}
            and not (
                apart_from_faults and gap.left_out and line.scores[code].items == line.scores[ENGLISH].items
            )
        ]:
            yield (
                f"{line.benchmark.title}: gaps are on the items shared with English ({', '.join(fewer)}), "
                "so they can differ from the difference of the scores."
            )


def _row_counts(run: Run, lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        pairs = [(task, en) for task in run.of(line.benchmark).values() if (en := english_beside(run, task))]
        kinds: dict[str, Callable[..., int]] = {
            "faulty rows that are in a score and not in its gap": lambda *pair: len(changed_rows(*pair)),
            "questions that are still in English": left_in_english,
        }
        for what, count in kinds.items():
            if counts := [f"{pair[0].language.upper()} {it:,}" for pair in pairs if (it := count(*pair))]:
                yield f"{line.benchmark.title}, {what}: {', '.join(counts)}."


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


@dataclass(frozen=True, eq=False)
class Block:
    run: Run
    lines: list[Line]
    group: int  # equal for runs that were asked the same questions in the same way, and so are ranked

    def line(self, benchmark: Benchmark) -> Line | None:
        return next((line for line in self.lines if line.benchmark.name == benchmark.name), None)

    @cached_property
    def notes(self) -> list[str]:
        return line_notes(self.run, self.lines, brief=False)

    @cached_property
    def brief_notes(self) -> list[str]:
        return line_notes(self.run, self.lines, brief=True)

    @cached_property
    @collecting_seldom()
    def causes(self) -> dict[str, dict[str, list[Cause]]]:
        """By benchmark, for each language with a real loss. They take longer than the table."""
        return {
            line.benchmark.name: {
                code: found
                for code, task in self.run.of(line.benchmark).items()
                if code in line.gaps and (found := explain(self.run, task, line.metric, line.gaps[code]))
            }
            for line in self.lines
        }

    @property
    def title(self) -> str:
        return run_title(self.run)


@dataclass(frozen=True)
class Summary:
    languages: list[str]
    blocks: list[Block]
    reader: str = HEADLINE_READER
    mean: Sequence[str] = ()  # the languages chosen for every mean; without any, each benchmark's own
    sweeps: Sequence[Sweep] = ()

    @property
    def benchmarks(self) -> list[Benchmark]:
        return benchmarks_of(block.run for block in self.blocks)

    @cached_property
    def blindness(self) -> list[Blindness]:
        return blindness([block.run for block in self.blocks])

    @cached_property
    def tabled(self) -> list[Block]:
        """Those that a table shows. A model's blind run is told of beside its sighted one."""
        beside = [it.blind for it in self.blindness if it.sights]
        return [block for block in self.blocks if block.run not in beside]

    @property
    def tabled_sweeps(self) -> list[Sweep]:
        return [it for it in self.sweeps if any(self.blocks[at] in self.tabled for at in it.places.values())]


@collecting_seldom()
def summarise(runs: Sequence[Run], reader: str = HEADLINE_READER, mean: Sequence[str] = ()) -> Summary:
    """Checkpoints come in the order of their steps, and other runs as they are given."""
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    runs, groups = sorted_out([run.read_by(reader) for run in in_step_order(runs)], same_means=bool(mean))
    tasks = [task for run in runs for task in run.tasks.values()]
    mean = _checked_mean(mean, {task.language for task in tasks})
    lines: list[list[Line]] = [[] for _ in runs]
    held: dict[int, list[Round]] = {group: [] for group in groups}
    for benchmark in benchmarks_of(runs):
        name = headline(benchmark, tasks)
        for group, rounds in held.items():
            places = [it for it, run in enumerate(runs) if groups[it] == group and run.of(benchmark)]
            found, results = lines_of(benchmark, name, {place: runs[place] for place in places}, mean)
            rounds.append(Round(benchmark, full_marks(benchmark, name), results))
            for place, line in found.items():
                lines[place].append(line)
    blocks = list(map(Block, runs, lines, groups))
    codes = {code for task in tasks for code in (ENGLISH, task.language, *(mean or task.benchmark.languages))}
    return Summary(sorted(codes, key=language_rank), blocks, reader, mean, sweeps_of(runs, groups, held))


def _checked_mean(mean: Sequence[str], run: set[str]) -> list[str]:
    if ENGLISH in mean:
        raise InputError(f"Leave {ENGLISH} out of --mean: English is what the mean is compared with.")
    if absent := [code for code in mean if code not in run]:
        known = ", ".join(sorted(run, key=language_rank))
        raise InputError(f"--mean names {', '.join(map(repr, absent))}, which no run has. They have {known}.")
    return sorted(set(mean), key=language_rank)
