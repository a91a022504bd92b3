"""Whether a model beats guessing: by its answers, and in a likelihood run by its probabilities.

A headline cannot tell: saying yes to everything earns an F1 of 67. benchmarks/chance_simulation.py and
benchmarks/likelihood.py measure how often a guesser passes these tests.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
import scipy

from ..pack.items import UNREAD
from ..pack.languages import language_name
from ..pack.metrics import Floats, Ints, Mask
from ..pack.text import joined, listed
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of
from .bootstrap import TAIL, binomial_interval
from .estimates import UNKNOWN_IMAGES, Clusters, Figure, Rows, figure_notes, shared_rows

RULED_OUT = 0.10  # a smaller excess than this is as good as none
MANY_UNREAD = 0.25  # of the replies
GUESSING = 0.5  # the AUC of probabilities that have nothing to do with the golds

_FAIR_AUC = 0.7  # this is a sign, even where the images are too few to prove it
_FEWEST_IMAGES = 5  # a guesser gets four right too often


def above_chance(excess: Figure) -> bool | None:
    """None where there are too few images to tell, or nothing is known of what guessing earns."""
    if excess.low > 0:
        return True
    return False if excess.high < RULED_OUT else None


def excess_of(task: TaskRun) -> Figure:
    """The share of right answers, less what the same answers would earn if dealt out at random.

    They are dealt among questions that allow the same answers. Every rotation counts, and no open question.
    """
    if not task.log or task.outcomes.lacks_reader or not any(task.answers):
        return Figure(math.nan)
    closed = np.flatnonzero(np.isfinite(task.choices))
    rows = Rows.of(task).take(closed)
    weights, strata = rows.outcomes.weight.astype(float), _numbered(task.answers)[closed]
    answers = sorted(set(rows.outcomes.gold.tolist()))
    given = np.column_stack([rows.outcomes.reading == answer for answer in answers]).astype(float)
    golds = np.column_stack([rows.outcomes.gold == answer for answer in answers]).astype(float)
    gold_shares = _group_means(golds, weights, strata)
    given, golds = given - _group_means(given, weights, strata), golds - gold_shares
    by_row = weights * (given * golds).sum(axis=1)
    value = float(by_row.sum() / weights.sum())

    if golds.any() and not given.any():  # the answer never varies, though the golds do
        return Figure(0, 0, 0)

    reach = math.nan
    if clusters := Clusters.of([rows]):
        [images] = clusters.of_rows
        # A few images may agree by luck, so the variance is at least that of rows dealt out singly.
        singly = weights**2 @ ((gold_shares * given**2).sum(axis=1) - (gold_shares * given).sum(axis=1) ** 2)
        variance = max(_variance_by_image(by_row, weights, images), float(singly))
        questions = _numbered(task.questions.question)[closed]
        variance += _variance_by_question(given, golds, weights, questions, images)
        quantile = _quantile(np.bincount(images, weights).astype(float))
        reach = quantile * math.sqrt(variance) / float(weights.sum())

    # Where the golds hardly vary, not even right answers could do much better than guessing.
    most = float(weights @ (golds**2).sum(axis=1) / weights.sum())
    if most < RULED_OUT and not value > reach:
        return Figure(value)
    return Figure(value, value - reach, value + reach)


def _numbered(labels: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _group_means(columns: Floats, weights: Floats, groups: Ints) -> Floats:
    """For each row, the means of its group."""
    totals = np.column_stack([np.bincount(groups, weights * column) for column in columns.T])
    return np.asarray(totals[groups] / np.bincount(groups, weights)[groups, None])


def _variance_by_image(by_row: Floats, weights: Floats, images: Ints) -> float:
    """With one imagined image that is at chance."""
    residuals = np.bincount(images, by_row - weights * by_row.sum() / weights.sum())
    count = len(residuals)
    return float(residuals @ residuals * count / max(1, count - 1) + (by_row.sum() / count) ** 2)


def _variance_by_question(
    given: Floats, golds: Floats, weights: Floats, questions: Ints, images: Ints
) -> float:
    """A question that is asked of many images has a leaning of its own, which may suit its golds by luck.

    More images do not even that out: POPE has only 86 questions.
    """
    suits = (_group_means(given, weights, questions) * _group_means(golds, weights, questions)).sum(axis=1)
    totals = np.bincount(questions, weights * suits)
    _, once = np.unique(questions * len(images) + images, return_index=True)
    images_asked = np.bincount(questions[once]).clip(min=1)
    return float(totals**2 @ (1 - 1 / images_asked))


def _quantile(sizes: Floats) -> float:
    """Student's, for as many equal images as these are worth."""
    images = sizes.sum() ** 2 / (sizes @ sizes)
    return -float(scipy.special.stdtrit(images - 1, TAIL)) if images >= _FEWEST_IMAGES else math.nan


def _auc_of(task: TaskRun) -> Figure:
    if not (task.log and task.log.probabilities):
        return Figure(math.nan, fault=task.log_fault)
    clusters = Clusters.of([Rows.of(task)])
    if clusters is None:
        return Figure(math.nan, fault=UNKNOWN_IMAGES)
    golds = [answers.index(gold) for answers, gold in zip(task.answers, task.outcomes.gold, strict=True)]
    wordings = _numbered(task.questions.question)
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
    return Figure(value, *binomial_interval(min(value, 1), 0, 1, trials, TAIL), items=len(golds))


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


class Finding(Enum):
    KNOWS_AND_SAYS = "the model knows, and its replies show it"
    KNOWS_NOT_IN_FORM = "the model knows, but its generated replies do not show it"
    KNOWS = "the model knows"  # and there is no generated run to tell whether it says so
    NO_SIGN = "there is no sign that the model knows"
    TOO_FEW_IMAGES = "there are too few images to tell whether the model knows"


@dataclass(frozen=True)
class Evidence:
    """Of one task."""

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
    return [_beside_generated(run, runs) for run in runs if run.by_likelihood and not run.blind]


def _beside_generated(run: Run, runs: Sequence[Run]) -> Knowledge:
    twins = {
        other: _twins(run, other)
        for other in runs
        if not (other.by_likelihood or other.blind) and other.has_model_of(run)
    }
    fitting = [other for other in twins if twins[other]]
    generated = max(fitting, key=lambda other: (len(twins[other]), other.date), default=None)
    paired = twins[generated] if generated else {}
    evidence = {name: _evidence(task, paired.get(name)) for name, task in run.tasks.items()}
    sentences = []
    for benchmark in benchmarks_of([run]):
        named = [(language_name(code), evidence[task.name]) for code, task in run.of(benchmark).items()]
        sentences += [f"{benchmark.title} in {sentence}" for sentence in _findings(named)]
    sentences += figure_notes({f"the AUC of {name}": found.auc for name, found in evidence.items()})
    if alone := [name for name, found in evidence.items() if found.finding is Finding.KNOWS]:
        sentences.append(
            f"To see whether its replies show what it knows, run {listed(alone)} again with "
            "--method generate and report both runs."
        )
    return Knowledge(run, generated, evidence, sentences)


def _twins(run: Run, generated: Run) -> dict[str, TaskRun]:
    """The generated run's tasks that have the same questions. One run may be a subset of the other."""
    # What another reader cannot read may well be in form.
    tasks = generated.read_by(HEADLINE_READER).tasks
    return {
        name: task for name, task in tasks.items() if name in run.tasks and shared_rows(task, run.tasks[name])
    }


def _evidence(task: TaskRun, generated: TaskRun | None) -> Evidence:
    auc = _auc_of(task)
    if math.isnan(auc.value):
        finding = None
    elif not auc.low > GUESSING:
        finding = Finding.NO_SIGN if auc.value < _FAIR_AUC else Finding.TOO_FEW_IMAGES
    elif generated is None:
        finding = Finding.KNOWS
    else:
        finding = Finding.KNOWS_AND_SAYS if _says_it(generated) else Finding.KNOWS_NOT_IN_FORM
    return Evidence(generated, auc, finding)


def _says_it(generated: TaskRun) -> bool:
    """Where the images are too few to test its replies, the probabilities have shown enough for them."""
    excess = excess_of(generated)
    is_right = above_chance(excess) or excess.value >= RULED_OUT
    return is_right and generated.score(UNREAD) < MANY_UNREAD


def _findings(named: Sequence[tuple[str, Evidence]]) -> Iterator[str]:
    """The ends of sentences about one benchmark, from the evidence under each language's name."""
    for finding in Finding:
        if names := [name for name, found in named if found.finding is finding]:
            yield f"{joined(names)}: {finding.value}."
    no_sign = [(name, found) for name, found in named if found.finding is Finding.NO_SIGN]
    able = [name for name, found in no_sign if found.generated and above_chance(excess_of(found.generated))]
    if able:
        yield f"{joined(able)}: the replies beat guessing, although the probabilities do not."
    if unsure := [name for name, found in no_sign if name not in able and not found.auc.high < _FAIR_AUC]:
        yield f"{joined(unsure)}: there are too few images to rule out that the model knows."
