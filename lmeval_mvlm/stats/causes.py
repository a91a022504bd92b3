"""Why a language loses. benchmarks/causes_simulation.py measures how often the answer is right.

Each cause has a test, in which rows that share an image count as one draw. Its size is how far the score
rises when the rows that it affects are given English's reading.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ..pack.languages import ENGLISH, find_language
from ..pack.languages.identify import foreign_language
from ..pack.metrics import Floats, Ints, Mask, Metric, Outcomes, Texts, get_metric, texts
from ..pack.readers.reasoning import without_reasoning
from ..pack.text import listed
from ..runs.pairing import Common, faulty_rows
from ..runs.run import Run, TaskRun
from .bootstrap import FALSE_ALARMS
from .estimates import Clusters, common_rows, paired, scale
from .results import BenchmarkResult, fault_in_words

FAULTY, OTHER_LANGUAGE, LEAN, CATEGORY, NO_CAUSE = "faulty", "other_language", "lean", "category", "none"

_LEAST_SHARE = 0.15  # of the gap
# Replies that are cut off in one category make that category lose, too. Of two causes that are about as
# large, the one that says what went wrong is named, and not the one that says where.
_ABOUT_AS_LARGE = 0.8
_ROWS_SAMPLED = 200
_SMALLEST_CATEGORY = 10  # a smaller one cannot stand out from chance
# A shorter reply is a letter, a word or a name, whose language nobody could tell.
_FEWEST_BYTES, _CHARACTERS_READ = 16, 200
_MOST_REPLIES = 0.6
# So many rows that lose nothing are added to the others, lest a handful say what all would have lost.
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Cause:
    kind: str  # faulty, refused, cut_off, unread, other_language, lean, category or NO_CAUSE
    size: float  # by how much the score would rise without it, on lm-eval's scale
    figures: Mapping[str, Any]
    sentence: str


@dataclass(frozen=True)
class Side:
    """One language's rows of the questions that both have."""

    task: TaskRun
    rows: Ints  # in its log
    outcomes: Outcomes

    def ended(self, *endings: str) -> Mask:
        return self.task.table.ended(*endings)[self.rows]


@dataclass(frozen=True)
class Loss:
    """The rows behind a gap, from which causes are taken out one by one."""

    metric: Metric
    english: Side
    translated: Side
    clusters: Ints  # a number for each row, equal where rows share an image
    choices: Floats  # how many answers each question allows
    mended: Mask  # the rows that have been given English's reading
    unexplained: Mask  # the rows that no cause has taken yet

    @classmethod
    def of(cls, metric: Metric, english: TaskRun, task: TaskRun, common: Common) -> "Loss":
        sides = paired([english, task], common)
        clusters = Clusters.of(sides)
        assert clusters, "a gap with an interval has them"
        count = len(sides[0])
        return cls(
            metric=metric,
            english=Side(english, common.rows[0], sides[0].outcomes),
            translated=Side(task, common.rows[1], sides[1].outcomes),
            clusters=clusters.of_rows[0],
            choices=english.choices[common.rows[0]],
            mended=np.zeros(count, bool),
            unexplained=np.ones(count, bool),
        )

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.english, self.translated

    @cached_property
    def by_row(self) -> Floats:
        """1 where only English is right, and -1 where only English is wrong."""
        lost = np.subtract(self.english.outcomes.right, self.translated.outcomes.right, dtype=np.float64)
        return np.asarray(lost * ~self.mended)

    @property
    def decisive(self) -> Mask:
        """The rows that are right on one side only. No other row adds to the gap."""
        return self.by_row.astype(bool)

    @property
    def read_on_both_sides(self) -> Mask:
        return ~self.translated.outcomes.unread & ~self.english.outcomes.unread

    @cached_property
    def score(self) -> float:
        reading = np.where(self.mended, self.english.outcomes.reading, self.translated.outcomes.reading)
        return self.metric.score(replace(self.translated.outcomes, reading=reading))

    def mending(self, rows: Mask, share: float) -> "Loss":
        """Give English's reading to a share of these rows, spread evenly over the ways they differ."""
        english, translated = self.english.outcomes, self.translated.outcomes
        places = np.flatnonzero(rows & ~self.mended & (english.reading != translated.reading))
        readings = [
            np.where(side.unread, "", side.reading)[places].astype(str) for side in (translated, english)
        ]
        places = places[np.lexsort((*readings, english.gold[places].astype(str)))]
        taken_so_far = np.floor(np.arange(len(places) + 1) * np.clip(share, 0, 1) + 0.5)
        mended = self.mended.copy()
        mended[places[np.diff(taken_so_far) > 0]] = True
        return replace(self, mended=mended)

    def could_cost(self, rows: Mask, least: float) -> bool:
        return bool(rows.any()) and self.mending(rows, 1).score - self.score >= least

    def without_excess(self, marked: Mask) -> "Loss":
        """Let the marked rows lose no more than the others do, and close them to later causes."""
        marked, others = marked & self.unexplained, ~marked & self.unexplained
        usual = max(0, self.by_row[others].sum()) / (others.sum() + _PRIOR_ROWS)
        lost = self.by_row[marked].sum()
        share = 1 - usual * marked.sum() / lost if lost > 0 else 0
        return replace(self.mending(marked, share), unexplained=others)

    def is_larger_in(self, marked: Mask, level: float, within: Mask | bool = True) -> bool:
        """Both row for row, and for what English is above chance: easy questions have more to lose."""
        rows = self.unexplained & within
        expectations = [np.ones(rows.sum())]
        above_chance = (self.english.outcomes.right - 1 / self.choices)[rows]
        if above_chance.sum() > 0:  # where English is at chance, that measure says nothing
            expectations.append(above_chance)
        lost, clusters = self.by_row[rows], self.clusters[rows]
        return all(_p_larger(lost, expected, marked[rows], clusters) <= level for expected in expectations)


class Candidate(NamedTuple):
    """A cause that the data bears out, before it is known whether it is large enough to name."""

    kind: str
    rest: Loss  # what is left without it
    figures: dict[str, Any]
    sentence: str  # with no full stop


CauseTest = Callable[[Loss, float], Candidate | None]  # given the p-value that it has to beat


def explain(run: Run, result: BenchmarkResult) -> dict[str, list[Cause]]:
    """By language, the causes of its gap, largest first. Only a real loss on paired rows has any.

    A blind run has none: it is itself a way to look for one. Nor has a language that is at chance, since
    nothing shows that there were right answers to be had.
    """
    level = FALSE_ALARMS / max(1, sum(task.language != ENGLISH for task in run.tasks.values()))
    causes = {}
    for code, task in result.tasks.items():
        english = run.english_beside(task)
        # A cause is measured by mending answers, which moves no probability.
        by_answers = result.rises and result.metric in task.benchmark.metrics
        explicable = by_answers and not task.spec.blind and code not in result.at_chance
        if english and explicable and result.gaps[code].high < 0 and (common := common_rows([english, task])):
            loss = Loss.of(get_metric(task.benchmark, result.metric), english, task, common)
            causes[code] = _causes_of(loss, -result.gaps[code].value, level)
    return causes


def _causes_of(loss: Loss, size: float, level: float) -> list[Cause]:
    least, shared_fault = _LEAST_SHARE * size, _fault_of_all(loss)
    faults = {} if shared_fault else _faults_that_matter(loss, least)
    spoken = _languages_that_matter(loss, least)
    tests: list[CauseTest] = [
        partial(_faulty, faults),
        _refused,
        _cut_off,
        _unread,
        partial(_other_language, spoken),
        _lean,
        _categories,
    ]
    if causes := _largest_in_turn(loss, tests, size, level / len(tests)):
        return sorted(causes, key=lambda cause: -cause.size)
    # What all rows share may be the cause, but nothing can show it.
    sentences = ["No cause stands out in the replies or the questions."]
    if name := _usual_foreign_language(loss.translated, loss.unexplained):
        sentences.append(f"Most replies are in {name}.")
    if shared_fault:
        sentences.append(f"Nearly every translation has a fault ({shared_fault}): see mvlm check.")
    return [Cause(NO_CAUSE, 0.0, {}, " ".join(sentences))]


def _largest_in_turn(loss: Loss, tests: list[CauseTest], size: float, level: float) -> list[Cause]:
    """Take the largest cause out and look again, so that no row's loss is counted twice."""
    causes: list[Cause] = []
    left, factor = size, scale(loss.translated.task.benchmark)
    while True:
        candidates = {test: candidate for test in tests if (candidate := test(loss, level))}
        costs = {test: min(candidate.rest.score - loss.score, left) for test, candidate in candidates.items()}
        least = max(_LEAST_SHARE * size, _ABOUT_AS_LARGE * max(costs.values(), default=0))
        chosen = next((test for test, cost in costs.items() if cost >= least), None)
        if chosen is None:
            return causes
        candidate, cost = candidates[chosen], costs[chosen]
        part, whole = f"{cost * factor:.1f}", f"{size * factor:.1f}"
        amount = f"That accounts for {'all' if part == whole else part} of the {whole} points lost."
        causes.append(Cause(candidate.kind, cost, candidate.figures, f"{candidate.sentence}. {amount}"))
        loss, left = candidate.rest, left - cost
        tests = [test for test in tests if test is not chosen]


def _fault_of_all(loss: Loss) -> str:
    """The commonest fault, in words, where no sound translation is found to compare the faulty ones with."""
    rows = loss.translated.rows[_sample_of(loss.unexplained)].tolist()
    faults = faulty_rows(loss.translated.task, loss.english.task, among=rows)
    return fault_in_words(mode(faults.values())) if len(faults) == len(rows) else ""


def _faults_that_matter(loss: Loss, least: float) -> dict[int, str]:
    """Checking every translation is slow, so the rows that decide the gap are checked first."""
    task, english, rows = loss.translated.task, loss.english.task, loss.translated.rows
    decisive = faulty_rows(task, english, among=rows[loss.decisive].tolist())
    return faulty_rows(task, english) if loss.could_cost(np.isin(rows, list(decisive)), least) else {}


def _faulty(faults: dict[int, str], loss: Loss, level: float) -> Candidate | None:
    marked = np.isin(loss.translated.rows, list(faults))
    if not loss.is_larger_in(marked, level):
        return None
    kinds = dict(Counter(faults[row] for row in loss.translated.rows[marked].tolist()).most_common())
    commonest = fault_in_words(next(iter(kinds)))
    figures, in_words = _accuracies(loss, marked)
    share = _percent(marked.mean())
    sentence = f"{share} of the translations are faulty (most often: {commonest}). {in_words}"
    return Candidate(FAULTY, loss.without_excess(marked), figures | {"faults": kinds}, sentence)


def _refused(loss: Loss, level: float) -> Candidate | None:
    refused = [side.ended(REFUSED) for side in loss.sides]
    return _more_often(loss, level, REFUSED, refused, "requests failed or were refused")


def _cut_off(loss: Loss, level: float) -> Candidate | None:
    unanswered = [side.ended(CUT_OFF, IN_REASONING) & side.outcomes.unread for side in loss.sides]
    found = _more_often(loss, level, CUT_OFF, unanswered, "replies are cut off before an answer")
    # A cut may also leave a draft that is read as the answer. But then it must show in those rows' scores.
    cut = [side.ended(CUT_OFF, IN_REASONING) for side in loss.sides]
    if not found and loss.is_larger_in(cut[0] | cut[1], level):
        return _more_often(loss, level, CUT_OFF, cut, "replies are cut off")
    return found


def _unread(loss: Loss, level: float) -> Candidate | None:
    unread = [side.outcomes.unread & ~side.ended(REFUSED, CUT_OFF, IN_REASONING) for side in loss.sides]
    found = _more_often(loss, level, UNREAD, unread, "replies give no answer that can be read")
    if found and (name := _usual_foreign_language(loss.translated, unread[1])):
        return found._replace(sentence=f"{found.sentence}. Most of those are in {name}")
    return found


def _more_often(loss: Loss, level: float, kind: str, marked: list[Mask], what: str) -> Candidate | None:
    english, translated = marked
    surplus = np.subtract(translated, english, dtype=np.float64)
    if _p_positive(surplus[loss.unexplained], loss.clusters[loss.unexplained]) > level:
        return None
    figures = {"share": float(translated.mean()), "english_share": float(english.mean())}
    sentence = f"{_percent(translated.mean())} of the {what}, against {_percent(english.mean())} in English"
    return Candidate(kind, loss.without_excess(english | translated), figures, sentence)


def _languages_that_matter(loss: Loss, least: float) -> Texts:
    """Telling the language of every reply is slow, so the rows that decide the gap are told first."""
    foreign = _foreign_languages(loss.translated, loss.decisive).astype(bool)
    could_matter = loss.could_cost(foreign & loss.read_on_both_sides, least)
    return _foreign_languages(loss.translated, loss.unexplained & could_matter)


def _foreign_languages(side: Side, wanted: Mask) -> Texts:
    """For each wanted reply, the language that it is clearly in, where that is not the question's."""
    names, language = texts([""] * len(wanted)), find_language(side.task.language)

    @cache
    def name_of(reply: str) -> str:
        start = without_reasoning(reply)[:_CHARACTERS_READ].encode(errors="replace")
        if language is None or len(start) < _FEWEST_BYTES:
            return ""
        return foreign_language(start.decode(), language) or ""

    names[wanted] = [name_of(side.task.table.replies[row]) for row in side.rows[wanted].tolist()]
    return names


def _usual_foreign_language(side: Side, rows: Mask) -> str:
    """The language that most of these replies are in, if that is not the question's."""
    sample = _sample_of(rows)
    [(name, count)] = Counter(_foreign_languages(side, sample)[sample]).most_common(1)
    return str(name) if count > _MOST_REPLIES * sample.sum() else ""


def _other_language(spoken: Texts, loss: Loss, level: float) -> Candidate | None:
    read = loss.read_on_both_sides  # an unread reply is wrong in whichever language it is
    marked = spoken.astype(bool) & read
    if not loss.is_larger_in(marked, level, within=read):
        return None
    [(name, count)] = Counter(spoken[marked]).most_common(1)
    which = name if count == marked.sum() else f"another language, most often {name}"
    figures, in_words = _accuracies(loss, marked)
    sentence = f"{_percent(marked.mean())} of the replies are in {which}. {in_words}"
    return Candidate(OTHER_LANGUAGE, loss.without_excess(marked), figures | {"language": name}, sentence)


def _lean(loss: Loss, level: float) -> Candidate | None:
    english = loss.english
    allowed = [english.task.answers[row] for row in english.rows.tolist()]
    answers = dict.fromkeys(answer for each in dict.fromkeys(allowed) for answer in each)
    candidates = []
    for answer in answers:
        offered = np.array([answer in each for each in allowed])
        candidates.append(_lean_to(answer, offered, loss, level, len(answers)))
    return max(filter(None, candidates), key=lambda candidate: candidate.rest.score, default=None)


def _lean_to(answer: str, offered: Mask, loss: Loss, level: float, answers: int) -> Candidate | None:
    """Errors at random bring every answer's share towards an even one, so a lean must pass that too."""
    english, translated = loss.english.outcomes, loss.translated.outcomes
    is_gold = english.gold == answer
    given, given_in_english = translated.reading == answer, english.reading == answer
    weights = _balancing(loss.unexplained & offered & loss.read_on_both_sides, is_gold, loss.choices)
    rows = weights > 0
    over_english = weights * (1.0 * given - given_in_english)
    over_even = weights * (given - 1 / loss.choices)
    # Within the rows that have this gold, and within the others, only the spread is chance.
    spread = over_even.copy()
    for group in (rows & is_gold, rows & ~is_gold):
        spread[group] += over_even.sum() / max(1, rows.sum()) - over_even[group].sum() / max(1, group.sum())
    clusters = loss.clusters[rows]
    if any(_p_positive(excess[rows], clusters) > level / answers for excess in (over_english, spread)):
        return None
    # Where its own questions lose as much as the others, the answer is only where errors happen to land.
    if _p_larger(loss.by_row[rows], np.ones(rows.sum()), ~is_gold[rows], clusters) > level:
        return None
    share = float(given[~translated.unread].mean())
    english_share = float(given_in_english[~english.unread].mean())
    gold_share = float(is_gold.mean())
    if share <= max(english_share, gold_share):
        return None
    moved = rows & given & ~given_in_english
    rest = loss.mending(moved, min(over_english.sum(), over_even.sum()) / weights[moved].sum())
    figures = {"answer": answer, "share": share, "english_share": english_share, "gold_share": gold_share}
    sentence = (
        f'The model answers "{answer}" too often: {_percent(share)} of the time, against '
        f"{_percent(english_share)} in English and {_percent(gold_share)} in the gold answers"
    )
    return Candidate(LEAN, rest, figures, sentence)


def _balancing(rows: Mask, is_gold: Mask, choices: Floats) -> Floats:
    """Weights under which the answer is the gold of one in n of the questions that allow n."""
    weights = np.zeros(len(rows))
    for count in np.unique(choices):
        alike = rows & (choices == count)
        right, wrong = alike & is_gold, alike & ~is_gold
        if right.any() and wrong.any():
            weights[right] = alike.sum() / count / right.sum()
            weights[wrong] = alike.sum() * (1 - 1 / count) / wrong.sum()
    return weights


def _categories(loss: Loss, level: float) -> Candidate | None:
    members = _category_rows(loss)
    worst = [name for name, rows in members.items() if loss.is_larger_in(rows, level / len(members))]
    if not worst:
        return None
    marked = np.any([members[name] for name in worst], axis=0)
    if marked.all():
        return None
    worst.sort(key=lambda name: -loss.by_row[members[name] & loss.unexplained].sum())
    names = listed(" ".join(name.split()) for name in worst)
    figures, in_words = _accuracies(loss, marked)
    sentence = f"The loss is largest in {names}. {in_words}"
    return Candidate(CATEGORY, loss.without_excess(marked), figures | {"categories": worst}, sentence)


def _category_rows(loss: Loss) -> dict[str, Mask]:
    """By English's names, since categories may be translated too."""
    english, translated = loss.english.outcomes.category, loss.translated.outcomes.category
    places: dict[str, list[int]] = {}
    for place, category in enumerate(np.where(english != "", english, translated)):
        for name in category.split(",") if loss.translated.task.benchmark.splits else [category]:
            places.setdefault(name, []).append(place)
    every = np.arange(len(english))
    return {
        name: np.isin(every, rows)
        for name, rows in places.items()
        if name and len(rows) >= _SMALLEST_CATEGORY
    }


def _accuracies(loss: Loss, marked: Mask) -> tuple[dict[str, Any], str]:
    """The share of right answers in the marked rows and in the others, as figures and in words."""
    english, translated = loss.english.outcomes.right, loss.translated.outcomes.right
    figures = {
        "share": float(marked.mean()),
        "rows": int(marked.sum()),
        "right": float(translated[marked].mean()),
        "english_right": float(english[marked].mean()),
        "others_right": float(translated[~marked].mean()),
        "others_english_right": float(english[~marked].mean()),
    }
    in_words = (
        f"Accuracy is {_percent(figures['right'])} on those questions (English: "
        f"{_percent(figures['english_right'])}) and {_percent(figures['others_right'])} on the rest "
        f"(English: {_percent(figures['others_english_right'])})"
    )
    return figures, in_words


def _sample_of(rows: Mask) -> Mask:
    sample = np.zeros_like(rows)
    sample[np.random.default_rng(0).permutation(np.flatnonzero(rows))[:_ROWS_SAMPLED]] = True
    return sample


def _percent(share: float) -> str:
    """Never 0% or 100% of what is neither."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 else f"{share:.0%}"


def _p_positive(values: Floats, clusters: Ints, least_variance: float = 0) -> float:
    """The one-sided p-value that these terms, one a row, add up to more than nothing."""
    sums = np.bincount(clusters, values)[np.bincount(clusters) > 0]
    if len(sums) < 2 or sums.sum() <= 0:
        return 1.0
    # A few images that happen to agree must not count for more than their rows would on their own.
    variance = max(len(sums) * sums.var(ddof=1), values @ values, least_variance)
    return float(scipy.special.stdtr(len(sums) - 1, -sums.sum() / variance**0.5))


def _p_larger(losses: Floats, expected: Floats, marked: Mask, clusters: Ints) -> float:
    """The p-value that the marked rows lose more than the others, for what each is expected to lose."""
    if not (marked.any() and expected.sum() > 0):
        return 1.0
    residuals = losses - expected * losses.sum() / expected.sum()
    contrast = marked - expected[marked].sum() / expected.sum()
    # A few rows of which none is lost have no spread of their own.
    pooled = float(contrast @ contrast * np.mean(residuals**2))
    return _p_positive(contrast * residuals, clusters, pooled)
