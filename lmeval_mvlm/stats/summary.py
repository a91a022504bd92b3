"""All that a report says of some runs: a block of lines for each, and what follows from them together."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.errors import ArgumentError, InputError, unknown
from ..pack.languages import ENGLISH
from ..pack.likelihood import LikelihoodScores
from ..pack.metrics import get_metric, likelihood_metrics
from ..pack.readers import READERS
from ..runs.pairing import reworded_row, same_questions
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from ..runs.spec import Aspect, Differences
from .blindness import Blindness, blindness
from .causes import Cause, explain, prompt_advice
from .estimates import full_marks, headed_by, headline
from .knowledge import Knowledge, knowledge
from .lines import Gap, Line, caveats, gaps_of, line_notes, line_of
from .ranking import Contest, Round, Sweep, contest_of, in_step_order, standings, sweeps_of

_THREADS = 3  # half of the work is resampling, which runs outside Python
_IN_THE_TITLE = ("sample", "subset", "blind", "method")  # as marks


@dataclass(frozen=True, eq=False)
class Block:
    run: Run
    lines: list[Line]
    group: int  # equal for runs that were asked the same questions in the same way, and so are ranked

    def line(self, benchmark: Benchmark) -> Line | None:
        return next((line for line in self.lines if line.benchmark.name == benchmark.name), None)

    def likelihood_scores(self, line: Line, code: str) -> dict[str, float]:
        """The metrics that only likelihood has, of a language or of the mean."""
        if not self.run.by_likelihood or code not in line.scores:
            return {}
        tasks = _tasks_behind(code, line, self.run)
        weights = [task.rows for task in tasks] if line.benchmark.pooled else None
        return {
            name: float(np.average([task.score(name) for task in tasks], weights=weights))
            for name in likelihood_metrics(line.benchmark, tasks[0].spec.prompt)
        }

    @cached_property
    def gaps(self) -> list[Gap]:
        return gaps_of(self.lines)

    @cached_property
    def caveats(self) -> list[str]:
        return caveats(self.run, self.lines)

    @cached_property
    def notes(self) -> list[str]:
        return self._notes(brief=False)

    @cached_property
    def brief_notes(self) -> list[str]:
        return self._notes(brief=True)

    def _notes(self, brief: bool) -> list[str]:
        notes = [*self.run.notes, *prompt_advice(self.run), *line_notes(self.run, self.lines, brief)]
        return list(dict.fromkeys(notes + self.caveats))

    @cached_property
    def causes(self) -> dict[str, dict[str, list[Cause]]]:
        """By benchmark, for each language with a real loss. They take longer than the table."""
        return {line.benchmark.name: explain(self.run, line) for line in self.lines}

    @property
    def title(self) -> str:
        return self.run.title


@dataclass(frozen=True)
class Summary:
    benchmarks: list[Benchmark]
    languages: list[str]
    blocks: list[Block]
    reader: str = HEADLINE_READER
    mean: Sequence[str] = ()  # the languages chosen for every mean; without any, each benchmark's own
    sweeps: Sequence[Sweep] = ()
    metric: str | None = None  # chosen in place of the headline, for each benchmark that has it

    @cached_property
    def blindness(self) -> list[Blindness]:
        return blindness([block.run for block in self.blocks], self.metric)

    @cached_property
    def knowledge(self) -> list[Knowledge]:
        return knowledge([block.run for block in self.blocks])

    def block_of(self, run: Run) -> Block:
        return next(block for block in self.blocks if block.run is run)

    @cached_property
    def tabled(self) -> list[Block]:
        """Those that a table shows.

        A blind run is told of beside its sighted one. So are likelihood runs beside their generated one,
        where that leaves the report of one run. Only those are shown that have a chosen likelihood metric.
        """
        blind = [found.blind for found in self.blindness if found.gains]
        blocks = [block for block in self.blocks if block.run not in blind]
        if self.metric in LikelihoodScores._fields:
            return [block for block in blocks if self.metric in _metrics_of(block.run)] or blocks
        beside = [found.run for found in self.knowledge if found.generated]
        others = [block for block in blocks if block.run not in beside]
        return others if len(others) == 1 else blocks

    @property
    def tabled_sweeps(self) -> list[Sweep]:
        tabled = {place for place, block in enumerate(self.blocks) if block in self.tabled}
        return [sweep for sweep in self.sweeps if tabled.intersection(sweep.places.values())]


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
    """Checkpoints come in the order of their steps, and other runs as they are given."""
    check_choices(runs, reader, metric)
    runs, groups = _grouped([run.read_by(reader) for run in in_step_order(runs)], same_means=bool(mean))
    tasks = [task for run in runs for task in run.tasks.values()]
    mean = _checked_mean(mean, {task.language for task in tasks})
    blocks = [Block(run, [], group) for run, group in zip(runs, groups, strict=True)]
    rounds: dict[int, list[Round]] = {group: [] for group in groups}
    benchmarks = [headed_by(benchmark, metric, tasks) for benchmark in benchmarks_of(runs)]
    for benchmark in benchmarks:
        shown = headline(benchmark, tasks)
        for group, held in rounds.items():
            rivals = {
                place: run for place, run in enumerate(runs) if groups[place] == group and run.of(benchmark)
            }
            lines, contests = _ranked_lines(benchmark, shown, rivals, mean)
            mean_of = next((line.mean_of for line in lines.values()), ())
            held.append(Round(benchmark, full_marks(benchmark, shown), contests, mean_of))
            for place, line in lines.items():
                blocks[place].lines.append(line)
    codes = {code for task in tasks for code in (ENGLISH, task.language, *(mean or task.benchmark.languages))}
    sweeps = sweeps_of(runs, groups, rounds)
    return Summary(benchmarks, sorted(codes, key=language_rank), blocks, reader, mean, sweeps, metric)


def _checked_mean(mean: Sequence[str], languages: set[str]) -> list[str]:
    if ENGLISH in mean:
        raise InputError(f"Leave {ENGLISH} out of --mean: English is what the mean is compared with.")
    if absent := [code for code in mean if code not in languages]:
        known = ", ".join(sorted(languages, key=language_rank))
        raise InputError(f"--mean names {', '.join(map(repr, absent))}, which no run has. They have {known}.")
    return sorted(set(mean), key=language_rank)


def _ranked_lines(
    benchmark: Benchmark, metric: str, runs: Mapping[int, Run], mean: Sequence[str]
) -> tuple[dict[int, Line], dict[str, Contest]]:
    """One benchmark of alike runs, which are given by their places, and their contest in each language."""
    with ThreadPoolExecutor(_THREADS) as pool:
        measured = pool.map(lambda run: line_of(run, benchmark, metric, mean), runs.values())
        lines = dict(zip(runs, measured, strict=True))
    if len(runs) < 2 or not get_metric(benchmark, metric).rises:
        return lines, {}
    contests = {}
    for code in dict.fromkeys(code for line in lines.values() for code in line.scores):
        scored = {place: line for place, line in lines.items() if code in line.scores}
        entrants = {
            place: (line.scores[code], _tasks_behind(code, line, runs[place]))
            for place, line in scored.items()
        }
        contests[code] = contest_of(get_metric(next(iter(scored.values())).benchmark, metric), entrants)
    ranked = {code: standings(contest) for code, contest in contests.items()}
    for place, line in lines.items():
        own = {code: by_place[place] for code, by_place in ranked.items() if place in by_place}
        lines[place] = replace(line, standings=own)
    return lines, contests


def _tasks_behind(code: str, line: Line, run: Run) -> list[TaskRun]:
    tasks = run.of(line.benchmark)
    return [tasks[each] for each in line.mean_of] if code == MULTILINGUAL else [tasks[code]]


def _grouped(runs: Sequence[Run], same_means: bool) -> tuple[list[Run], list[int]]:
    """The runs, labelled with how they differ, and for each a number that only alike ones share."""
    details: dict[Run, dict[str, str]] = {run: {} for run in runs}
    unlike = set()
    for one, other in combinations(runs, 2):
        found = _differences(one, other, same_means)
        if found:
            unlike.add((one, other))
        # Template arguments, such as thinking, are a way to run a model and not another test.
        first, second = one.spec.template_arguments, other.spec.template_arguments
        for name in {**first, **second}:
            values = first.get(name, "default"), second.get(name, "default")
            if values[0] != values[1]:
                found[name] = values
        for name, values in found.items():
            for run, value in zip((one, other), values, strict=True):
                details[run].setdefault(name, str(value))
    groups: dict[Run, int] = {}  # each run gets the lowest number that no unlike run has
    for run in runs:
        barred = {group for earlier, group in groups.items() if (earlier, run) in unlike}
        groups[run] = min(set(range(len(runs))) - barred)
    return [_labelled(run, details[run]) for run in runs], list(groups.values())


def _differences(one: Run, other: Run, same_means: bool) -> Differences:
    if one.by_likelihood != other.by_likelihood:
        return {"method": (one.by_likelihood, other.by_likelihood)}
    differences: Differences = {}
    for name, first in one.tasks.items():
        if name not in other.tasks:
            continue
        second, title = other.tasks[name], first.benchmark.title
        found = one.differences(other, name, Aspect.ASKING)
        for key, values in one.differences(other, name, Aspect.DEFINITION).items():
            found["task version" if key == "version" else f"{title} {key}"] = values
        found |= one.differences(other, name, Aspect.MARKS)
        means = "+".join(translations(first.benchmark)), "+".join(translations(second.benchmark))
        if not same_means and means[0] != means[1]:
            found[f"{title} mean of"] = means
        uneven = first.partial and first.rows != second.rows and "subset" not in found
        if first.partial != second.partial or uneven:
            found["limit"] = one.spec.limit, other.spec.limit
        if "subset" not in found and "questions" not in differences:
            if not _same_rows(first, second):
                found |= _other_questions(first, second, limited="limit" in found)
            elif not (found or differences) and reworded_row(one, other, name):
                found["wording"] = _digest(first.table.prompt_hash), _digest(second.table.prompt_hash)
        differences = found | differences
    return differences


def _same_rows(one: TaskRun, other: TaskRun) -> bool:
    if not (one.log and other.log):
        return _fingerprint(one) == _fingerprint(other)
    if one.questions == other.questions:
        return True
    # Saved replies know no images, so the same questions have another fingerprint there.
    try:
        return one.rows == other.rows and bool(same_questions(one, other))
    except InputError:
        return False


def _other_questions(one: TaskRun, other: TaskRun, limited: bool) -> Differences:
    if _fingerprint(one) != _fingerprint(other):
        return {"questions": (_fingerprint(one), _fingerprint(other))}
    return {} if limited else {"questions": (_digest(one.questions.id), _digest(other.questions.id))}


def _fingerprint(task: TaskRun) -> str:
    return str(task.spec.source["fingerprint"][:6])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(sorted(texts)).encode()).hexdigest()[:6]


def _labelled(run: Run, details: dict[str, str]) -> Run:
    shown = [
        f"{name} {value:.40}"
        for name, value in details.items()
        if name not in _IN_THE_TITLE and (name, value) != ("limit", "None")
    ]
    return replace(run, label=f"{run.label} [{', '.join(shown)}]") if shown else run
