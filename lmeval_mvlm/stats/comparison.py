"""The paired change in every task, and the gate on English."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from ..data.declared import MULTILINGUAL, translations
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.languages import ENGLISH
from ..pack.metrics import Metric, get_metric
from ..runs.records import HEADLINE_READER, Run, TaskRun, benchmarks_of
from .bootstrap import TAIL, full_marks
from .fairness import (
    other_differences,
    require_same_prompts,
    require_same_settings,
    same_questions,
    settings_known,
)
from .figures import Figure, average, difference, estimate, shared_rows
from .notes import figure_notes, listed, run_notes
from .paired import Common, common_rows
from .summary import headline

FALSE_ALARMS = 0.05  # over all the English tasks together


@dataclass(frozen=True)
class Change:
    benchmark: Benchmark
    language: str  # or MULTILINGUAL
    metric: str
    base: float  # both scores are on the items that both runs have
    new: float
    figure: Figure

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


@dataclass(frozen=True)
class Verdict:
    """One English task at the gate. Its bounds are wider than 95%, to hold for all such tasks together."""

    change: Change
    worse: bool
    smallest_loss: float
    largest_loss: float  # that the data cannot rule out


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    tolerance: float
    changes: list[Change]
    verdicts: list[Verdict]
    notes: list[str]

    @property
    def english_worse(self) -> bool:
        return any(verdict.worse for verdict in self.verdicts)


def compare_runs(base: Run, new: Run, tolerance: float = 0) -> Comparison:
    """`tolerance` is the loss allowed, in percent of a benchmark's full marks."""
    if not 0 <= tolerance < 100:
        raise InputError(f"--tolerance must be at least 0 and below 100 points, not {tolerance}.")
    common = [name for name in base.tasks if name in new.tasks]
    english = [name for name in common if base.tasks[name].language == ENGLISH]
    if not english:
        raise InputError(
            f"The runs have no English task in common. BASE has {listed(base.tasks)}; "
            f"NEW has {listed(new.tasks)}."
        )
    matches = {name: _matched(base, new, name) for name in common}
    changes = []
    for benchmark in benchmarks_of([base]):
        pairs = {
            code: (task, new.tasks[task.name])
            for code, task in base.of(benchmark).items()
            if task.name in common
        }
        changes += _changes(benchmark, pairs, matches)
    # Bonferroni's share, but never so much that the gate fails on a 95% interval that includes zero.
    tail = min(TAIL, FALSE_ALARMS / len(english))
    verdicts = [
        _verdict(
            change, (base.tasks[change.task], new.tasks[change.task]), matches[change.task], tail, tolerance
        )
        for change in changes
        if change.language == ENGLISH
    ]
    return Comparison(base, new, tolerance, changes, verdicts, _notes(base, new, changes, matches))


def _matched(base: Run, new: Run, name: str) -> Common:
    require_same_settings(base, new, name)
    for side, run in (("BASE", base), ("NEW", new)):
        if not run.tasks[name].log:
            raise InputError(f"{name} has no valid interval: in {side}, {run.tasks[name].log_fault}.")
    found = same_questions(base.tasks[name], new.tasks[name])
    require_same_prompts(base, new, name, found)
    return found


def _changes(
    benchmark: Benchmark, pairs: Mapping[str, tuple[TaskRun, TaskRun]], matches: Mapping[str, Common]
) -> list[Change]:
    changes = {}
    for code, pair in pairs.items():
        # The gate keeps English's own headline, even where a translation has no rotations.
        name = headline(
            benchmark, pair if code == ENGLISH else (task for both in pairs.values() for task in both)
        )
        metric, found = get_metric(benchmark, name), matches[pair[0].name]
        before, after = (metric(rows.outcomes) for rows in shared_rows(pair, found))
        changes[code] = Change(benchmark, code, name, before, after, difference(metric, pair, found))
    if (codes := translations(benchmark)) and all(code in changes for code in codes):
        each = [changes[code] for code in codes]
        before, after, name = fmean(it.base for it in each), fmean(it.new for it in each), each[0].metric
        figure = _mean_change(get_metric(benchmark, name), [pairs[code] for code in codes], matches)
        figure = figure or average([change.figure for change in each])
        changes[MULTILINGUAL] = Change(benchmark, MULTILINGUAL, name, before, after, figure)
    return list(changes.values())


def _mean_change(
    metric: Metric, pairs: list[tuple[TaskRun, TaskRun]], matches: Mapping[str, Common]
) -> Figure | None:
    across = common_rows([before for before, _ in pairs])
    if not across:
        return None
    parts = []
    for pair, keys in zip(pairs, across.keys, strict=True):
        found = matches[pair[0].name]
        shared_keys = [keys[row] for row in found.rows[0]]
        for sign, rows in zip((-1, 1), shared_rows(pair, found), strict=True):
            parts.append((sign / len(pairs), replace(rows, keys=shared_keys)))
    return estimate(metric, parts)


def _verdict(
    change: Change, pair: tuple[TaskRun, TaskRun], found: Common, tail: float, tolerance: float
) -> Verdict:
    metric = get_metric(change.benchmark, change.metric)
    bounds = change.figure if tail == TAIL else difference(metric, pair, found, tail)
    if not bounds.has_interval:
        raise InputError(f"{change.task} has no valid interval: {bounds.fault}.")
    columns = metric.tally(pair[0].logged.outcomes[HEADLINE_READER][:1]).shape[1]
    allowed = tolerance / 100 * full_marks(metric.formula, columns)
    return Verdict(change, -bounds.high > allowed, max(0.0, -bounds.high), max(0.0, -bounds.low))


def _notes(base: Run, new: Run, changes: list[Change], matches: Mapping[str, Common]) -> list[str]:
    notes = [f"{side}: {note}" for side, run in (("BASE", base), ("NEW", new)) for note in run_notes(run)]
    if base.files == new.files:
        notes.append("BASE and NEW are the same run.")
    if differences := other_differences(base, new):
        notes.append(f"A change may also come from the runs' different {' and '.join(differences)}.")
    if alone := [name for name in base.tasks | new.tasks if name not in matches]:
        notes.append(f"In only one of the runs, and not compared: {listed(alone)}.")
    if uneven := [name for name in matches if base.tasks[name].rows != new.tasks[name].rows]:
        notes.append(
            f"One run has fewer rows of {listed(uneven)}. Both scores are on the items that both have."
        )
    if unknown := [name for name in matches if not settings_known(base.tasks[name], new.tasks[name])]:
        notes.append(
            f"Saved replies record no prompt or decoding settings, so for {listed(unknown)} these could not "
            "be checked. A change may come from them and not from the model."
        )
    return notes + figure_notes({change.task: change.figure for change in changes})
