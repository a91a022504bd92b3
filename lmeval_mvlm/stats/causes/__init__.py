"""Why a language loses. benchmarks/causes_simulation.py measures how often the answer is right."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...pack.languages import ENGLISH
from ...pack.metrics import get_metric
from ...runs.run import Run, TaskRun
from ..estimates import Figure, scale, shared_rows
from ..pairs import common_rows, english_beside
from .in_questions import categories, fault_of_all, faults_that_matter, faulty
from .in_replies import reply_suspects, usual_foreign_language
from .lean import lean, prompt_advice
from .pairs import Finding, Pairs, Suspect

__all__ = ["NO_CAUSE", "Cause", "explain", "prompt_advice"]

NO_CAUSE = "none"

_FALSE_ALARMS = 0.05  # in a whole run, shared among its gaps and their suspects
_LEAST_SHARE = 0.15  # of the gap
# Replies that are cut off in one category make that category lose, too. Of two causes that are about as
# large, the one that says what went wrong is named, and not the one that says where.
_ABOUT_AS_LARGE = 0.8


@dataclass(frozen=True)
class Cause:
    kind: str  # faulty, refused, cut_off, unread, other_language, lean, category or NO_CAUSE
    size: float  # by how much the score would rise without it, on lm-eval's scale
    figures: Mapping[str, Any]
    sentence: str


def explain(run: Run, task: TaskRun, metric: str, gap: Figure) -> list[Cause]:
    """The causes of a task's gap to English, largest first. Only a real loss on paired rows has any.

    A blind run has none: it is itself a way to look for one.
    """
    english = english_beside(run, task)
    if task.blind or not (gap.high < 0 and english and (found := common_rows(tasks := [english, task]))):
        return []
    pairs = Pairs.of(get_metric(task.benchmark, metric), tasks, found, shared_rows(tasks, found))
    least, everywhere = _LEAST_SHARE * -gap.value, fault_of_all(pairs)
    faults = {} if everywhere else faults_that_matter(pairs, least)
    suspects: list[Suspect] = [partial(faulty, faults), *reply_suspects(pairs, least), lean, categories]
    gaps = sum(it.language != ENGLISH for it in run.tasks.values())
    if causes := _causes(pairs, suspects, -gap.value, _FALSE_ALARMS / gaps / len(suspects)):
        return sorted(causes, key=lambda cause: -cause.size)
    # What all rows share may be the cause, but nothing can show it.
    sentences = ["Nothing stands out in the replies or the questions."]
    if name := usual_foreign_language(pairs.here, pairs.open):
        sentences.append(f"Most replies are in {name}.")
    if everywhere:
        sentences.append(f"Nearly every translation has a fault ({everywhere}): see mvlm check.")
    return [Cause(NO_CAUSE, 0.0, {}, " ".join(sentences))]


def _causes(pairs: Pairs, suspects: list[Suspect], loss: float, level: float) -> list[Cause]:
    """Take the largest cause out and look again, so that no row's loss is counted twice."""
    causes: list[Cause] = []
    left = loss
    while True:
        findings = {suspect: it for suspect in suspects if (it := suspect(pairs, level))}
        sizes = {suspect: min(it.without.score - pairs.score, left) for suspect, it in findings.items()}
        least = max(_LEAST_SHARE * loss, _ABOUT_AS_LARGE * max(sizes.values(), default=0))
        if not (chosen := next((it for it in sizes if sizes[it] >= least), None)):
            return causes
        causes.append(_named(findings[chosen], sizes[chosen], loss))
        pairs, left = findings[chosen].without, left - sizes[chosen]
        suspects = [it for it in suspects if it is not chosen]


def _named(finding: Finding, size: float, loss: float) -> Cause:
    factor = scale(finding.without.here.task.benchmark)
    cost = f"That costs {size * factor:.1f} of the {loss * factor:.1f} points."
    return Cause(finding.kind, size, finding.figures, f"{finding.sentence}. {cost}")
