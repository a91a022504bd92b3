"""The paired change from one run to another in each task of a benchmark, and in their mean."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.errors import InputError, unknown
from ..pack.languages import ENGLISH
from ..pack.languages import languages as known_languages
from ..pack.metrics import Metric, get_metric
from ..pack.text import listed
from ..runs.collector import collecting_seldom
from ..runs.run import Run, TaskRun, benchmarks_of, language_rank
from .bootstrap import TAIL
from .estimates import Figure, average, difference, estimate, full_marks, headline, reply_shares, shared_rows
from .fairness import (
    other_differences,
    require_same_prompts,
    require_same_settings,
    same_questions,
    settings_known,
)
from .notes import figure_notes, language_name, run_notes
from .pairs import COPY, Common, common_rows, copies_english

FALSE_ALARMS = 0.05  # over all the guarded tasks together
EVERY_LANGUAGE = "all"

MAX_LOSS = 5  # points of 100, beyond the tolerance


@dataclass(frozen=True)
class Change:
    benchmark: Benchmark
    language: str  # or MULTILINGUAL
    metric: str
    base: float  # both scores are on the items that both runs have
    new: float
    figure: Figure
    shares: tuple[Mapping[str, float], ...] = ()  # of unread and cut-off replies, in BASE and NEW

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


def changes_of(
    benchmark: Benchmark,
    pairs: Mapping[str, tuple[TaskRun, TaskRun]],
    matches: Mapping[str, Common],
    codes: Sequence[str],
) -> list[Change]:
    changes = {}
    for code, pair in pairs.items():
        # English keeps its own headline, even where a translation has no rotations.
        name = headline(
            benchmark, pair if code == ENGLISH else (task for both in pairs.values() for task in both)
        )
        metric, found = get_metric(benchmark, name), matches[pair[0].name]
        before, after = (metric(rows.outcomes) for rows in shared_rows(pair, found))
        changes[code] = Change(
            benchmark,
            code,
            name,
            before,
            after,
            difference(metric, pair, found),
            tuple(map(reply_shares, pair)),
        )
    if codes and all(code in changes for code in codes):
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


@dataclass(frozen=True)
class Verdict:
    """One guarded figure at the gate, in points out of 100.

    Its bounds are wider than 95%, to hold for all such figures together.
    """

    benchmark: Benchmark
    language: str
    metric: str
    smallest_loss: float
    largest_loss: float  # that the data cannot rule out; NaN where there is no interval
    marks: float = 1  # the metric's full marks on lm-eval's scale
    fault: str = ""  # why there is no interval

    @property
    def task(self) -> str:
        return self.benchmark.task(self.language)


def guarded_tasks(base: Run, new: Run, codes: Sequence[str]) -> list[str]:
    """BASE's tasks in these languages. NEW must have them all."""
    held = [task.language for task in base.tasks.values()]
    if not codes:
        raise InputError("--languages names no language. Give codes such as en,es, or `all`.")
    codes = [it for code in codes for it in (held if code == EVERY_LANGUAGE else [code])]
    for code in dict.fromkeys(codes):
        if code not in held and code not in known_languages():
            raise unknown("language", code, dict.fromkeys([*held, EVERY_LANGUAGE]))
        names, language = [it.name for it in base.tasks.values() if it.language == code], language_name(code)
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


def verdicts_on(
    pairs: Mapping[str, tuple[TaskRun, TaskRun]], matches: Mapping[str, Common], faults: Mapping[str, str]
) -> list[Verdict]:
    """All three are by task. Each pair has either its match or its fault."""
    gated = [(name, metric) for name, pair in pairs.items() for metric in _gated_metrics(pair)]
    # Bonferroni's share, but never so much that the gate fails on a 95% interval that includes zero.
    tail = min(TAIL, FALSE_ALARMS / len(gated))
    verdicts = []
    for name, metric in gated:
        task, bounds = pairs[name][0], Figure(math.nan, fault=faults.get(name, ""))
        if name in matches:
            bounds = difference(get_metric(task.benchmark, metric), pairs[name], matches[name], tail)
        verdicts.append(_verdict(task, metric, bounds))
    if all(verdict.fault for verdict in verdicts):
        raise InputError(f"{verdicts[0].task} has no valid interval: {verdicts[0].fault}.")
    return verdicts


def _gated_metrics(pair: tuple[TaskRun, TaskRun]) -> list[str]:
    """F1 does not fall when the replies to no-questions go unread, so accuracy is tested beside it."""
    name = headline(pair[0].benchmark, pair)
    return [name, "acc"] if name == "f1" else [name]


def _verdict(task: TaskRun, metric: str, bounds: Figure) -> Verdict:
    benchmark = task.benchmark
    if not bounds.has_interval:
        return Verdict(benchmark, task.language, metric, 0, math.nan, fault=bounds.fault)
    marks = full_marks(benchmark, metric)
    smallest, largest = (max(0.0, -100 * bound / marks) for bound in (bounds.high, bounds.low))
    return Verdict(benchmark, task.language, metric, smallest, largest, marks)


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    tolerance: float
    max_loss: float
    changes: list[Change]
    verdicts: list[Verdict]
    notes: list[str]

    @property
    def languages(self) -> list[str]:
        """Those that are guarded."""
        return sorted({verdict.language for verdict in self.verdicts}, key=language_rank)

    @property
    def worse(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.smallest_loss > self.tolerance]

    @property
    def undecided(self) -> list[Verdict]:
        """Those for which a loss of `max_loss` is not ruled out."""
        return [verdict for verdict in self.verdicts if not verdict.largest_loss < self.max_loss]


@collecting_seldom()
def compare_runs(
    base: Run,
    new: Run,
    tolerance: float = 0,
    max_loss: float | None = None,
    languages: Sequence[str] = (ENGLISH,),
    mean: Sequence[str] = (),
) -> Comparison:
    """`tolerance` is the loss allowed, and `max_loss` the one that a pass rules out, in points of 100."""
    if not 0 <= tolerance < 100:
        raise InputError(f"--tolerance must be at least 0 and below 100 points, not {tolerance}.")
    max_loss = tolerance + MAX_LOSS if max_loss is None else max_loss
    if not max_loss > tolerance:
        raise InputError(f"--max-loss must be above --tolerance and 0, not {max_loss}.")
    guarded = guarded_tasks(base, new, languages)
    pairs = {name: (task, new.tasks[name]) for name, task in base.tasks.items() if name in new.tasks}
    matches, faults = {}, dict[str, str]()
    for name, pair in pairs.items():
        require_same_settings(base, new, name, name in guarded)
        for side, run in (("BASE", base), ("NEW", new)):
            if fault := run.tasks[name].log_fault or COPY * copies_english(run, run.tasks[name]):
                faults[name] = f"in {side}, {fault}"
        if name not in faults:
            matches[name] = same_questions(*pair)
            require_same_prompts(base, new, name)
    changes = []
    for benchmark in benchmarks_of([base]):
        matched = {code: pairs[it.name] for code, it in base.of(benchmark).items() if it.name in matches}
        changes += changes_of(benchmark, matched, matches, mean or translations(benchmark))
    verdicts = verdicts_on({name: pairs[name] for name in guarded}, matches, faults)
    notes = _notes(base, new, changes, matches)
    notes += [f"{name} is not compared: {it}." for name, it in faults.items()]
    if _is_one_run(base, new):
        changes = [replace(it, figure=_certain(it.figure)) for it in changes]
        verdicts = [it if it.fault else replace(it, largest_loss=0.0) for it in verdicts]
        notes.append("BASE and NEW are the same run.")
    return Comparison(base, new, tolerance, max_loss, changes, verdicts, notes)


def _certain(figure: Figure) -> Figure:
    return replace(figure, low=0, high=0) if figure.has_interval else figure


def _is_one_run(base: Run, new: Run) -> bool:
    """A run and its copy cannot differ, whatever the images. Two runs with the same replies could."""
    same = (task.log == new.tasks[name].log for name, task in base.tasks.items() if name in new.tasks)
    return [it.name for it in base.files] == [it.name for it in new.files] and all(same)


def _notes(base: Run, new: Run, changes: list[Change], matches: Mapping[str, Common]) -> list[str]:
    own = {"BASE": run_notes(base), "NEW": run_notes(new)}
    notes = [
        f"{' and '.join(side for side in own if note in own[side])}: {note}"
        for note in dict.fromkeys(own["BASE"] + own["NEW"])
    ]
    if differences := other_differences(base, new):
        notes.append(f"A change may also come from the runs' different {' and '.join(differences)}.")
    if alone := [name for name in base.tasks | new.tasks if (name in base.tasks) != (name in new.tasks)]:
        notes.append(f"In only one of the runs, and not compared: {listed(alone)}.")
    if uneven := [name for name in matches if base.tasks[name].rows != new.tasks[name].rows]:
        notes.append(
            f"One run has fewer rows of {listed(uneven)}. Both scores are on the items that both have."
        )
    if unchecked := [name for name in matches if not settings_known(base.tasks[name], new.tasks[name])]:
        notes.append(
            f"Saved replies record no prompt or decoding settings, so for {listed(unchecked)} these could "
            "not be checked. A change may come from them and not from the model."
        )
    return notes + figure_notes({change.task: change.figure for change in changes})
