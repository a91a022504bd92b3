"""The tasks that the gate guards, and how much each may have lost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError, unknown
from ..pack.languages import languages as known_languages
from ..pack.metrics import get_metric
from ..runs.records import Run, TaskRun
from .bootstrap import TAIL
from .figures import Figure, difference
from .headlines import full_marks, headline
from .notes import language_name, listed
from .paired import Common

FALSE_ALARMS = 0.05  # over all the guarded tasks together
EVERY_LANGUAGE = "all"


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
