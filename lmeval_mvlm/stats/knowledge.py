"""Does a model not know, or only not say? A likelihood run, beside the same model's generated one.

benchmarks/likelihood.py measures how often the intervals hold.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import scipy

from ..pack.errors import InputError
from ..pack.items import UNREAD
from ..pack.metrics import Floats, Ints, Mask, texts
from ..pack.text import joined, listed
from ..runs.pairing import same_questions
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of
from .bootstrap import TAIL, all_or_nothing
from .chance import MANY_UNREAD, RULED_OUT, above_chance, excess_of
from .estimates import UNKNOWN_IMAGES, Clusters, Figure, Rows
from .lines import figure_notes, language_name

GUESSING = 0.5  # the AUC of probabilities that have nothing to do with the golds
_FAIR_RANKING = 0.7  # such an AUC is a sign, even where the images are too few to prove it


class Finding(Enum):
    KNOWS_AND_SAYS = "it knows and says so"
    KNOWS_NOT_IN_FORM = "it knows and does not answer in form"
    KNOWS = "it knows"  # and there is no generated run to tell whether it says so
    NO_SIGN = "there is no sign that it knows"
    TOO_FEW_IMAGES = "there are too few images to tell whether it knows"


@dataclass(frozen=True)
class Evidence:
    """Of one task."""

    task: TaskRun
    generated: TaskRun | None
    auc: Figure
    finding: Finding | None  # None where there is no AUC


@dataclass(frozen=True)
class Knowledge:
    run: Run
    generated: Run | None  # the same model's, if it was asked any of the same questions
    evidence: dict[str, Evidence]  # by task
    sentences: list[str]


def knowledge(runs: Sequence[Run]) -> list[Knowledge]:
    """One for each likelihood run among these. A blind one is told of beside its sighted one."""
    return [_beside(run, runs) for run in runs if run.by_likelihood and not run.blind]


def _beside(run: Run, runs: Sequence[Run]) -> Knowledge:
    twins = {
        other: _twins(run, other)
        for other in runs
        if not (other.by_likelihood or other.blind) and other.has_model_of(run)
    }
    fitting = [other for other in twins if twins[other]]
    generated = max(fitting, key=lambda other: (len(twins[other]), other.date), default=None)
    paired = twins[generated] if generated else {}
    evidence = [_evidence(task, paired.get(name)) for name, task in run.tasks.items()]
    sentences = []
    for benchmark in benchmarks_of([run]):
        own = [each for each in evidence if each.task.benchmark.name == benchmark.name]
        sentences += [f"{benchmark.title} in {sentence}" for sentence in _findings(own)]
    sentences += figure_notes({f"the AUC of {each.task.name}": each.auc for each in evidence})
    if alone := [each.task.name for each in evidence if each.finding is Finding.KNOWS]:
        sentences.append(
            f"To see whether it says what it knows, add this model's generated run of the same questions "
            f"of {listed(alone)}."
        )
    return Knowledge(run, generated, dict(zip(run.tasks, evidence, strict=True)), sentences)


def _twins(run: Run, generated: Run) -> dict[str, TaskRun]:
    """The generated run's tasks that have the same questions. One run may be a subset of the other."""
    twins = {}
    for name, task in run.tasks.items():
        twin = generated.tasks.get(name)
        if twin and twin.log and task.log:
            try:
                same_questions(twin, task)
            except InputError:
                continue
            twins[name] = twin
    return twins


def _evidence(task: TaskRun, generated: TaskRun | None) -> Evidence:
    auc = _auc_of(task)
    # What another reader cannot read may well be in form.
    generated = generated and replace(generated, reader=HEADLINE_READER)
    if math.isnan(auc.value):
        finding = None
    elif not auc.low > GUESSING:
        finding = Finding.NO_SIGN if auc.value < _FAIR_RANKING else Finding.TOO_FEW_IMAGES
    elif generated is None:
        finding = Finding.KNOWS
    else:
        finding = Finding.KNOWS_AND_SAYS if _says_it(generated) else Finding.KNOWS_NOT_IN_FORM
    return Evidence(task, generated, auc, finding)


def _says_it(generated: TaskRun) -> bool:
    """Where the images are too few to test its replies, the probabilities have shown enough for them."""
    excess = excess_of(generated)
    is_right = above_chance(excess) or excess.value >= RULED_OUT
    return is_right and generated.score(UNREAD) < MANY_UNREAD


def _findings(evidence: Sequence[Evidence]) -> Iterator[str]:
    """The ends of sentences about one benchmark, each beginning with its languages."""
    for finding in Finding:
        alike = [each for each in evidence if each.finding is finding]
        if alike:
            yield " ".join([f"{_languages(alike)}: {finding.value}.", *_details(finding, alike)])


def _details(finding: Finding, alike: Sequence[Evidence]) -> Iterator[str]:
    about: dict[str, list[Evidence]] = {}
    for each in alike:
        if detail := _detail(finding, each):
            about.setdefault(detail, []).append(each)
    for detail, some in about.items():
        yield f"{detail.capitalize()}." if len(some) == len(alike) else f"In {_languages(some)}, {detail}."


def _detail(finding: Finding, evidence: Evidence) -> str:
    generated = evidence.generated
    if finding is Finding.KNOWS_NOT_IN_FORM:
        if generated and generated.score(UNREAD) >= MANY_UNREAD:
            return "many of its replies give no answer"
        return "its replies are not shown to beat guessing"
    if finding is Finding.NO_SIGN:
        if generated and above_chance(excess_of(generated)):
            return "that is so of its probabilities alone, as its replies beat guessing"
        if not evidence.auc.high < _FAIR_RANKING:
            return "there are too few images to rule it out"
    return ""


def _languages(evidence: Sequence[Evidence]) -> str:
    return joined([language_name(each.task.language) for each in evidence])


def _auc_of(task: TaskRun) -> Figure:
    if not (task.log and task.log.probabilities):
        return Figure(math.nan, fault=task.log_fault)
    clusters = Clusters.of([Rows.of(task)])
    if clusters is None:
        return Figure(math.nan, fault=UNKNOWN_IMAGES)
    golds = [answers.index(gold) for answers, gold in zip(task.answers, task.outcomes.gold, strict=True)]
    _, wordings = np.unique(texts(task.questions.question), return_inverse=True)
    return auc(task.log.probabilities.shares, np.array(golds), clusters.of_rows[0], wordings)


def auc(shares: Floats, golds: Ints, images: Ints, wordings: Ints) -> Figure:
    """How often an answer is likelier on a question where it is right than on one where it is wrong.

    `shares` has a column for each answer, with NaN where a question has fewer, and `golds` has the column
    of each gold. Only questions with equally many answers are compared, so no leaning can move it.
    """
    choices = (~np.isnan(shares)).sum(axis=1)
    total, weights, pulls = 0.0, 0.0, np.zeros(len(golds))
    for count in np.unique(choices):
        rows = np.flatnonzero(choices == count)
        for column in range(count):
            is_gold = golds[rows] == column
            if is_gold.any() and not is_gold.all():
                weight = is_gold.sum() * (~is_gold).mean()
                value, own_pulls = _mann_whitney(shares[rows, column], is_gold)
                total += weight * value
                weights += weight
                pulls[rows] += weight * own_pulls
    if not weights:
        return Figure(math.nan, fault="it needs questions with different golds")
    value, image_count = float(total / weights), len(np.unique(images))
    if image_count < 2:
        return Figure(value, items=len(golds), fault="it needs two images")
    # A question that is asked of many images has a leaning of its own, which may suit its golds by luck.
    by_image, by_wording, by_both = (
        _variance(pulls / weights, groups) for groups in (images, wordings, images * len(golds) + wordings)
    )
    variance = by_image * image_count / (image_count - 1) + max(0, by_wording - by_both)
    # Korn and Graubard's interval: the binomial one, for as many trials as have that variance. But no rows
    # are worth more trials than independent yes/no questions would be.
    trials = 1.5 * weights
    if variance and 0 < value < 1:
        trials = min(trials, value * (1 - value) / variance)
    trials *= (scipy.special.ndtri(TAIL) / scipy.special.stdtrit(image_count - 1, TAIL)) ** 2
    return Figure(value, *all_or_nothing(min(value, 1), 0, 1, trials, TAIL), items=len(golds))


def _mann_whitney(scores: Floats, is_gold: Mask) -> tuple[float, Floats]:
    """The AUC, and how far each row pulls it (DeLong's components)."""
    ranks, placements = scipy.stats.rankdata(scores), np.zeros(len(scores))
    for group in (is_gold, ~is_gold):
        placements[group] = (ranks[group] - scipy.stats.rankdata(scores[group])) / (~group).sum()
    placements[~is_gold] = 1 - placements[~is_gold]
    value = float(placements[is_gold].mean())
    return value, (placements - value) / np.where(is_gold, is_gold.sum(), (~is_gold).sum())


def _variance(pulls: Floats, groups: Ints) -> float:
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], pulls)
    return float(totals @ totals)
