"""One run against another: the change in every task, and the gate's tests of the guarded ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.errors import InputError, unknown
from ..pack.items import REFUSED
from ..pack.languages import ENGLISH, is_known_code, language_name
from ..pack.metrics import get_metric
from ..pack.text import listed
from ..runs.pairing import Common, reworded_row, same_questions
from ..runs.run import Run, TaskRun, benchmarks_of, language_rank
from ..runs.spec import Aspect, Differences
from .bootstrap import FALSE_ALARMS, TAIL
from .chance import above_chance, excess_of
from .estimates import (
    Figure,
    average,
    difference,
    figure_notes,
    full_marks,
    headline,
    mean_difference,
    mean_weights,
    overlap_is_known,
    paired,
    reply_shares,
    weighted,
)
from .results import COPY, copies_english

MAX_LOSS = 5  # points of 100, beyond the tolerance
EVERY_LANGUAGE = "all"

_MOST_FAILED = 0.005
_PHRASES = {
    "version": "task versions: it",
    "method": "methods: the `method` setting",
    "prompt": "prompts: the `prompt` setting",
    "system_instruction": "prompts: the system instruction",
    "apply_chat_template": "prompts: the chat template's use (--apply_chat_template)",
}
_RUN_AGAIN = "Run both the same way, so that any change comes from the model."
_SCORE_AGAIN = "`mvlm score OLD --out FOLDER` scores the older run's replies again, without the model."

Pair = tuple[TaskRun, TaskRun]  # one task in BASE and in NEW


@dataclass(frozen=True)
class Change:
    benchmark: Benchmark
    language: str  # or MULTILINGUAL
    metric: str
    base: float  # both scores are on the items that both runs have
    new: float
    figure: Figure
    shares: tuple[Mapping[str, float], ...] = ()  # of unread and cut-off replies, in BASE and NEW
    mean_of: Sequence[str] = ()  # the languages that MULTILINGUAL stands for
    at_chance: bool = False  # in NEW, whose English is above chance
    accuracy: "Change | None" = None  # where the metric is F1, which can hide a loss

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


@dataclass(frozen=True)
class GateTest:
    """One guarded figure at the gate, in points out of 100.

    Its bounds are wider than 95%, to hold for all such figures together.
    """

    benchmark: Benchmark
    language: str
    metric: str
    smallest_loss: float
    largest_loss: float  # that the data cannot rule out; NaN where it rules out none
    fault: str = ""  # why it rules out none: there is no interval, or the rows are no sample

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    tolerance: float
    max_loss: float
    changes: list[Change]
    tests: list[GateTest]
    notes: list[str]

    @property
    def languages(self) -> list[str]:
        """Those that are guarded."""
        return sorted({test.language for test in self.tests}, key=language_rank)

    @property
    def worse(self) -> list[GateTest]:
        return [test for test in self.tests if test.smallest_loss > self.tolerance]

    @property
    def undecided(self) -> list[GateTest]:
        """Those for which a loss of `max_loss` is not ruled out."""
        return [test for test in self.tests if not test.largest_loss < self.max_loss]


def compare_runs(
    base: Run,
    new: Run,
    tolerance: float = 0,
    max_loss: float | None = None,
    languages: Sequence[str] | None = None,
    mean: Sequence[str] = (),
) -> Comparison:
    """`tolerance` is the loss allowed, and `max_loss` the one that a pass rules out, in points of 100.

    Without `languages` English is guarded, or every language where no benchmark has English.
    """
    if languages is None:
        languages = [ENGLISH if expects_english(base) else EVERY_LANGUAGE]
    if not 0 <= tolerance < 100:
        raise InputError(f"--tolerance must be at least 0 and below 100 points, not {tolerance}.")
    max_loss = tolerance + MAX_LOSS if max_loss is None else max_loss
    if not max_loss > tolerance:
        raise InputError(f"--max-loss must be above --tolerance and 0, not {max_loss}.")
    guarded = _guarded_tasks(base, new, languages)
    pairs = {name: (task, new.tasks[name]) for name, task in base.tasks.items() if name in new.tasks}
    common, faults = {}, {}
    for name, pair in pairs.items():
        _require_same_settings(base, new, name)
        if name in guarded:
            _require_answered(pair)
        if fault := _unusable(new, name, "NEW") or _unusable(base, name, "BASE"):
            faults[name] = fault
        else:
            common[name] = same_questions(*pair)
            _require_same_prompts(base, new, name)
    changes = []
    for benchmark in benchmarks_of([base]):
        matched = {code: pairs[task.name] for code, task in base.of(benchmark).items() if task.name in common}
        changes += _changes(benchmark, matched, common, mean or translations(benchmark))
    tests = _gate_tests({name: pairs[name] for name in guarded}, common, faults)
    notes = _notes(base, new, changes, common)
    notes += [f"{name} is not compared: {fault}." for name, fault in faults.items()]
    if _is_one_run(base, new):
        changes = [replace(change, figure=_certain(change.figure)) for change in changes]
        tests = [test if test.fault else replace(test, largest_loss=0.0) for test in tests]
        notes.append("BASE and NEW are the same run.")
    return Comparison(base, new, tolerance, max_loss, changes, tests, notes)


def expects_english(run: Run) -> bool:
    return any(ENGLISH in (task.language, *task.benchmark.languages) for task in run.tasks.values())


def _guarded_tasks(base: Run, new: Run, codes: Sequence[str]) -> list[str]:
    """BASE's tasks in these languages. NEW must have them all."""
    held = [task.language for task in base.tasks.values()]
    if not codes:
        raise InputError("--languages names no language. Give codes such as en,es, or `all`.")
    codes = [each for code in codes for each in (held if code == EVERY_LANGUAGE else [code])]
    for code in dict.fromkeys(codes):
        if code not in held and not is_known_code(code):
            raise unknown("language", code, dict.fromkeys([*held, EVERY_LANGUAGE]))
        names = [name for name, task in base.tasks.items() if task.language == code]
        language = language_name(code)
        if not new.tasks.keys() & names:
            raise InputError(
                f"The runs have no {language} task in common. BASE has {listed(base.tasks)}; "
                f"NEW has {listed(new.tasks)}. --languages chooses the languages to guard."
            )
        if lacking := [name for name in names if name not in new.tasks]:
            raise InputError(
                f"NEW lacks {listed(lacking)}, where {language} may have got worse. Run them too."
            )
    return [name for name, task in base.tasks.items() if task.language in codes]


def _require_same_settings(base: Run, new: Run, name: str) -> None:
    """Two runs are compared only if the model is all that differs."""
    if "blind" in base.differences(new, name, Aspect.MARKS):
        raise InputError(
            f"{name}: {'BASE' if base.tasks[name].spec.blind else 'NEW'} was run with --blind, and the "
            "other was not. To see what the picture adds, give both runs to `mvlm report`."
        )
    for aspect, phrase in (
        (Aspect.DEFINITION, "benchmark files: `{}`"),
        (Aspect.ASKING, "decoding settings: {}"),
    ):
        if differences := base.differences(new, name, aspect):
            key, (before, after) = next(iter(differences.items()))
            raise InputError(
                f"{name}: the runs have different {_PHRASES.get(key, phrase.format(key))} is {before!r} in "
                f"BASE and {after!r} in NEW. {_SCORE_AGAIN if key == 'version' else _RUN_AGAIN}"
            )


def _require_answered(pair: Pair) -> None:
    for side, task in zip(("BASE", "NEW"), pair, strict=True):
        failed = len(task.ids_ending(REFUSED))
        if failed > _MOST_FAILED * task.rows:
            raise InputError(
                f"{task.name}: {failed:,} of {side}'s {task.rows:,} requests failed, which says "
                "nothing about the model. Run the task again."
            )


def _require_same_prompts(base: Run, new: Run, name: str) -> None:
    if row := reworded_row(base, new, name):
        raise InputError(
            f"{name}: the runs have different prompts: row {row} is worded differently in their sample "
            "logs. Run both with the same release and language files."
        )


def _unusable(run: Run, name: str, side: str) -> str:
    """Why a task of this run cannot be compared, or ""."""
    task = run.tasks[name]
    fault = COPY if copies_english(run, task) else task.log_fault
    return f"in {side}, {fault}" if fault else ""


def _changes(
    benchmark: Benchmark, pairs: Mapping[str, Pair], common: Mapping[str, Common], mean_of: Sequence[str]
) -> list[Change]:
    """Of each language, by which `pairs` are given, and of their mean."""
    changes, every_task = {}, [task for pair in pairs.values() for task in pair]
    knows_english = ENGLISH in pairs and bool(above_chance(excess_of(pairs[ENGLISH][1])))
    for code, pair in pairs.items():
        # English keeps its own headline, even where a translation has no rotations.
        name = headline(benchmark, pair if code == ENGLISH else every_task)
        shared, complement = common[pair[0].name], get_metric(benchmark, name).complement
        changes[code] = replace(
            _change(benchmark, name, pair, shared),
            shares=tuple(map(reply_shares, pair)),
            at_chance=knows_english and above_chance(excess_of(pair[1])) is False,
            accuracy=_change(benchmark, complement, pair, shared) if complement else None,
        )
    if mean_of and all(code in changes for code in mean_of):
        each = [changes[code] for code in mean_of]
        name = each[0].metric
        covered = [(pairs[code], common[benchmark.task(code)]) for code in mean_of]
        weights = mean_weights(benchmark, [len(shared.rows[0]) for _, shared in covered])
        before = weighted((change.base for change in each), weights)
        after = weighted((change.new for change in each), weights)
        if overlap_is_known([pairs[code][0] for code in mean_of]):
            figure = mean_difference(get_metric(benchmark, name), covered)
        else:
            figure = average([change.figure for change in each], weights)
        changes[MULTILINGUAL] = Change(benchmark, MULTILINGUAL, name, before, after, figure, mean_of=mean_of)
    return list(changes.values())


def _change(benchmark: Benchmark, name: str, pair: Pair, common: Common) -> Change:
    metric = get_metric(benchmark, name)
    before, after = (metric.score(rows.outcomes) for rows in paired(pair, common))
    return Change(benchmark, pair[0].language, name, before, after, difference(metric, pair, common))


def _gate_tests(
    pairs: Mapping[str, Pair], common: Mapping[str, Common], faults: Mapping[str, str]
) -> list[GateTest]:
    """All three are by task. Each pair has either its common rows or its fault."""
    gated = [(name, metric) for name, pair in pairs.items() for metric in _gated_metrics(pair)]
    # Bonferroni's share, but never so much that the gate fails on a 95% interval that includes zero.
    tail = min(TAIL, FALSE_ALARMS / len(gated))
    tests = []
    for name, metric in gated:
        task = pairs[name][0]
        change = Figure(math.nan, fault=faults.get(name, ""))
        if name in common:
            change = difference(get_metric(task.benchmark, metric), pairs[name], common[name], tail)
        test = GateTest(task.benchmark, task.language, metric, 0, math.nan, change.fault)
        if change.has_interval:
            marks = full_marks(task.benchmark, metric)
            smallest, largest = (max(0.0, -100 * bound / marks) for bound in (change.high, change.low))
            test = replace(test, smallest_loss=smallest, largest_loss=largest)
        tests.append(test)
    if all(test.fault for test in tests):
        raise InputError(f"{tests[0].task} has no valid interval: {tests[0].fault}.")
    # Rows that are no sample can show a loss, but cannot rule one out.
    for place, test in enumerate(tests):
        if test.task in common and (fault := _no_sample(pairs[test.task], common[test.task])):
            tests[place] = replace(test, largest_loss=math.nan, fault=fault)
    return tests


def _no_sample(pair: Pair, common: Common) -> str:
    """Why the common rows do not stand for the whole task, or "". Only `--subset` draws a sample."""
    advice = "which is not a random sample. Run every row, or use --subset"
    if all(task.partial for task in pair):
        return f"BASE and NEW both have only a part of the rows, {advice}"
    base, new = pair
    if new.rows < base.rows:
        side, fewer, more, shared = "NEW", new, base, common.rows[0]
    else:
        side, fewer, more, shared = "BASE", base, new, common.rows[1]
    if fewer.spec.subset and not fewer.partial:
        if fewer.data_rows >= more.data_rows * (1 - _MOST_FAILED):
            return ""
        drawn_from = f"only {fewer.data_rows:,} of the {more.data_rows:,} rows"
        return f"{side}'s subset was drawn from {drawn_from}, {advice}"
    lacking = np.ones(more.rows, bool)
    lacking[shared] = False
    if not fewer.partial and fewer.outcomes.original.all():  # without rotations, it may have every question
        lacking &= more.outcomes.original
    # A few holes count for as little as a few failed requests.
    if lacking[-1] or lacking.mean() > _MOST_FAILED:
        return f"{side} has only {fewer.rows:,} of the {more.rows:,} rows, {advice}"
    return ""


def _gated_metrics(pair: Pair) -> list[str]:
    """F1 does not fall when the replies to no-questions go unread, so accuracy is tested beside it."""
    name = headline(pair[0].benchmark, pair)
    complement = get_metric(pair[0].benchmark, name).complement
    return [name, complement] if complement else [name]


def _certain(figure: Figure) -> Figure:
    return replace(figure, low=0, high=0) if figure.has_interval else figure


def _is_one_run(base: Run, new: Run) -> bool:
    """A run and its copy cannot differ, whatever the images. Two runs with the same replies could."""
    if [file.name for file in base.files] != [file.name for file in new.files]:
        return False
    logs = [(task.log, new.tasks[name].log) for name, task in base.tasks.items() if name in new.tasks]
    return all(before.replies == after.replies for before, after in logs if before and after)


def _notes(base: Run, new: Run, changes: list[Change], common: Mapping[str, Common]) -> list[str]:
    notes = []
    for note in dict.fromkeys(base.notes + new.notes):
        sides = [side for side, run in (("BASE", base), ("NEW", new)) if note in run.notes]
        notes.append(f"{' and '.join(sides)}: {note}")
    # Two models may well need these to differ, so they are not refused.
    handling: Differences = {}
    for name in filter(new.tasks.__contains__, base.tasks):
        handling = base.differences(new, name, Aspect.HANDLING) | handling
    if handling:
        settings = [
            f"{name} ({before} in BASE, {after} in NEW)" for name, (before, after) in handling.items()
        ]
        notes.append(f"A change may also come from the runs' different {' and '.join(settings)}.")
    if alone := [name for name in {**base.tasks, **new.tasks} if (name in base.tasks) != (name in new.tasks)]:
        notes.append(f"In only one of the runs, and not compared: {listed(alone)}.")
    if uneven := [name for name in common if base.tasks[name].rows != new.tasks[name].rows]:
        notes.append(
            f"One run has fewer rows of {listed(uneven)}. Both scores are on the items that both have."
        )
    unrecorded = {
        name for run in (base, new) for name, spec in run.spec.tasks.items() if not spec.is_recorded
    }
    if unchecked := [name for name in common if name in unrecorded]:
        notes.append(
            f"Saved replies record no prompt or decoding settings, so these could not be checked for "
            f"{listed(unchecked)}. A change may come from such settings and not from the model."
        )
    return notes + figure_notes({change.task: change.figure for change in changes if not change.mean_of})
