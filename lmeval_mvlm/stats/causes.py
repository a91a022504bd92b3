"""Why a language loses. benchmarks/causes_simulation.py measures how often the answer is right."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..pack.items import CUT_OFF, IN_REASONING, REFUSED, UNREAD
from ..pack.languages import ENGLISH, find_language
from ..pack.languages.identify import foreign_language
from ..pack.metrics import Floats, Mask, Texts, get_metric, texts
from ..pack.readers.reasoning import without_reasoning
from ..pack.settings import SHORT_PROMPT
from ..pack.text import joined
from ..runs.pairing import faulty_rows
from ..runs.run import Run, TaskRun
from .estimates import common_rows, scale
from .lines import Line, fault_in_words
from .losses import Loss, Side, p_larger, p_positive

FAULTY, OTHER_LANGUAGE, LEAN, CATEGORY, NO_CAUSE = "faulty", "other_language", "lean", "category", "none"

_FALSE_ALARMS = 0.05  # in a whole run, shared among its gaps and their tests
_LEAST_SHARE = 0.15  # of the gap
# Replies that are cut off in one category make that category lose, too. Of two causes that are about as
# large, the one that says what went wrong is named, and not the one that says where.
_ABOUT_AS_LARGE = 0.8
_ROWS_SAMPLED = 200
_CATEGORIES_NAMED = 3
_SMALLEST_CATEGORY = 10  # a smaller one cannot stand out from chance
# A shorter reply is a letter, a word or a name, whose language nobody could tell.
_FEWEST_BYTES, _CHARACTERS_READ = 16, 200
_MOST_REPLIES = 0.6
# What English must show for the advice: no more than this above chance, and so much more of one letter.
_NEAR_CHANCE, _PLAIN_LEAN = 0.05, 0.2
_ABOVE_CHANCE_LEVEL, _LEAN_LEVEL = 0.025, 0.001


@dataclass(frozen=True)
class Cause:
    kind: str  # faulty, refused, cut_off, unread, other_language, lean, category or NO_CAUSE
    size: float  # by how much the score would rise without it, on lm-eval's scale
    figures: Mapping[str, Any]
    sentence: str


class Finding(NamedTuple):
    """A cause that the data bears out, before it is known whether it is large enough to name."""

    kind: str
    rest: Loss  # what is left without it
    figures: dict[str, Any]
    sentence: str  # with no full stop


CauseTest = Callable[[Loss, float], Finding | None]  # given the p-value that it has to beat


def explain(run: Run, line: Line) -> dict[str, list[Cause]]:
    """By language, the causes of its gap, largest first. Only a real loss on paired rows has any.

    A blind run has none: it is itself a way to look for one. Nor has a language that is at chance, since
    nothing shows that there were right answers to be had.
    """
    level = _FALSE_ALARMS / max(1, sum(task.language != ENGLISH for task in run.tasks.values()))
    causes = {}
    for code, task in run.of(line.benchmark).items():
        english = run.english_beside(task)
        # A cause is measured by mending answers, which moves no probability.
        by_answers = line.rises and line.metric in task.benchmark.metrics
        explicable = by_answers and not task.spec.blind and code not in line.at_chance
        if english and explicable and line.gaps[code].high < 0:
            common = common_rows([english, task])
            if common:
                loss = Loss.of(get_metric(task.benchmark, line.metric), english, task, common)
                causes[code] = _causes_of(loss, -line.gaps[code].value, level)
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
    sentences = ["Nothing stands out in the replies or the questions."]
    if name := _usual_foreign_language(loss.here, loss.open):
        sentences.append(f"Most replies are in {name}.")
    if shared_fault:
        sentences.append(f"Nearly every translation has a fault ({shared_fault}): see mvlm check.")
    return [Cause(NO_CAUSE, 0.0, {}, " ".join(sentences))]


def _largest_in_turn(loss: Loss, tests: list[CauseTest], size: float, level: float) -> list[Cause]:
    """Take the largest cause out and look again, so that no row's loss is counted twice."""
    causes: list[Cause] = []
    left, factor = size, scale(loss.here.task.benchmark)
    while True:
        findings = {test: finding for test in tests if (finding := test(loss, level))}
        costs = {test: min(finding.rest.score - loss.score, left) for test, finding in findings.items()}
        least = max(_LEAST_SHARE * size, _ABOUT_AS_LARGE * max(costs.values(), default=0))
        chosen = next((test for test, cost in costs.items() if cost >= least), None)
        if chosen is None:
            return causes
        finding, cost = findings[chosen], costs[chosen]
        sentence = f"{finding.sentence}. That costs {cost * factor:.1f} of the {size * factor:.1f} points."
        causes.append(Cause(finding.kind, cost, finding.figures, sentence))
        loss, left = finding.rest, left - cost
        tests = [test for test in tests if test is not chosen]


def _fault_of_all(loss: Loss) -> str:
    """The commonest fault, in words, where no sound translation is found to compare the faulty ones with."""
    rows = loss.here.rows[_sample_of(loss.open)].tolist()
    faults = faulty_rows(loss.here.task, loss.english.task, among=rows)
    return fault_in_words(mode(faults.values())) if len(faults) == len(rows) else ""


def _faults_that_matter(loss: Loss, least: float) -> dict[int, str]:
    """Checking every translation is slow, so the rows that decide the gap are checked first."""
    task, english, rows = loss.here.task, loss.english.task, loss.here.rows
    decisive = faulty_rows(task, english, among=rows[loss.decisive].tolist())
    return faulty_rows(task, english) if loss.could_cost(np.isin(rows, list(decisive)), least) else {}


def _faulty(faults: dict[int, str], loss: Loss, level: float) -> Finding | None:
    marked = np.isin(loss.here.rows, list(faults))
    if not loss.is_larger_in(marked, level):
        return None
    kinds = dict(Counter(faults[row] for row in loss.here.rows[marked].tolist()).most_common())
    commonest = fault_in_words(next(iter(kinds)))
    if len(kinds) > 1:
        commonest = f"mostly {commonest}"
    figures, clause = _accuracies(loss, marked)
    sentence = f"{percent(marked.mean())} of the translations are faulty ({commonest}). On those {clause}"
    return Finding(FAULTY, loss.without_excess(marked), figures | {"faults": kinds}, sentence)


def _refused(loss: Loss, level: float) -> Finding | None:
    english, here = loss.english.ended(REFUSED), loss.here.ended(REFUSED)
    return _more_often(loss, level, REFUSED, english, here, "of the requests failed or were refused")


def _cut_off(loss: Loss, level: float) -> Finding | None:
    english, here = loss.english.ended(CUT_OFF, IN_REASONING), loss.here.ended(CUT_OFF, IN_REASONING)
    unread = english & loss.english.outcomes.unread, here & loss.here.outcomes.unread
    found = _more_often(loss, level, CUT_OFF, *unread, "of the replies are cut off before an answer")
    # A cut may also leave a draft that is read as the answer. But then it must show in those rows' scores.
    if not found and loss.is_larger_in(english | here, level):
        found = _more_often(loss, level, CUT_OFF, english, here, "of the replies are cut off")
    return found


def _unread(loss: Loss, level: float) -> Finding | None:
    english, here = (
        side.outcomes.unread & ~side.ended(REFUSED, CUT_OFF, IN_REASONING)
        for side in (loss.english, loss.here)
    )
    found = _more_often(loss, level, UNREAD, english, here, "of the replies give no answer that can be read")
    if found and (name := _usual_foreign_language(loss.here, here)):
        return found._replace(sentence=f"{found.sentence}. Most of those are in {name}")
    return found


def _more_often(loss: Loss, level: float, kind: str, english: Mask, here: Mask, what: str) -> Finding | None:
    surplus = np.subtract(here, english, dtype=np.float64)
    if p_positive(surplus[loss.open], loss.clusters[loss.open]) > level:
        return None
    figures = {"share": float(here.mean()), "english_share": float(english.mean())}
    sentence = f"{percent(here.mean())} {what}, against {percent(english.mean())} in English"
    return Finding(kind, loss.without_excess(english | here), figures, sentence)


def _languages_that_matter(loss: Loss, least: float) -> Texts:
    """Telling the language of every reply is slow, so the rows that decide the gap are told first."""
    foreign = _foreign_languages(loss.here, loss.decisive).astype(bool)
    could_matter = loss.could_cost(foreign & loss.read_on_both_sides, least)
    return _foreign_languages(loss.here, loss.open & could_matter)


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


def _other_language(spoken: Texts, loss: Loss, level: float) -> Finding | None:
    read = loss.read_on_both_sides  # an unread reply is wrong in whichever language it is
    marked = spoken.astype(bool) & read
    if not loss.is_larger_in(marked, level, within=read):
        return None
    [(name, count)] = Counter(spoken[marked]).most_common(1)
    which = name if count == marked.sum() else f"another language, most often {name}"
    figures, clause = _accuracies(loss, marked)
    sentence = f"{percent(marked.mean())} of the replies are in {which}. On those questions {clause}"
    return Finding(OTHER_LANGUAGE, loss.without_excess(marked), figures | {"language": name}, sentence)


def _lean(loss: Loss, level: float) -> Finding | None:
    english = loss.english
    allowed = [english.task.answers[row] for row in english.rows.tolist()]
    answers = dict.fromkeys(answer for each in dict.fromkeys(allowed) for answer in each)
    findings = []
    for answer in answers:
        offered = np.array([answer in each for each in allowed])
        findings.append(_lean_to(answer, offered, loss, level, len(answers)))
    return max(filter(None, findings), key=lambda finding: finding.rest.score, default=None)


def _lean_to(answer: str, offered: Mask, loss: Loss, level: float, answers: int) -> Finding | None:
    """Errors at random bring every answer's share towards an even one, so a lean must pass that too."""
    english, here = loss.english.outcomes, loss.here.outcomes
    is_gold, given, given_in_english = (
        english.gold == answer,
        here.reading == answer,
        english.reading == answer,
    )
    weights = _balancing(loss.open & offered & loss.read_on_both_sides, is_gold, loss.choices)
    rows = weights > 0
    over_english = weights * (1.0 * given - given_in_english)
    over_even = weights * (given - 1 / loss.choices)
    # Within the rows that have this gold, and within the others, only the spread is chance.
    spread = over_even.copy()
    for group in (rows & is_gold, rows & ~is_gold):
        spread[group] += over_even.sum() / max(1, rows.sum()) - over_even[group].sum() / max(1, group.sum())
    clusters = loss.clusters[rows]
    if any(p_positive(excess[rows], clusters) > level / answers for excess in (over_english, spread)):
        return None
    # Where its own questions lose as much as the others, the answer is only where errors happen to land.
    if p_larger(loss.by_row[rows], np.ones(rows.sum()), ~is_gold[rows], clusters) > level:
        return None
    share = float(given[~here.unread].mean())
    english_share = float(given_in_english[~english.unread].mean())
    gold_share = float(is_gold.mean())
    if share <= max(english_share, gold_share):
        return None
    moved = rows & given & ~given_in_english
    rest = loss.mending(moved, min(over_english.sum(), over_even.sum()) / weights[moved].sum())
    figures = {"answer": answer, "share": share, "english_share": english_share, "gold_share": gold_share}
    sentence = (
        f"It leans to {answer}: {percent(share)} of its answers, against {percent(english_share)} in English "
        f"and {percent(gold_share)} of the golds"
    )
    return Finding(LEAN, rest, figures, sentence)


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


def _categories(loss: Loss, level: float) -> Finding | None:
    members = _category_rows(loss)
    worst = [name for name, rows in members.items() if loss.is_larger_in(rows, level / len(members))]
    if not worst:
        return None
    marked = np.any([members[name] for name in worst], axis=0)
    if marked.all():
        return None
    worst.sort(key=lambda name: -loss.by_row[members[name] & loss.open].sum())
    named = [" ".join(name.split()) for name in worst[:_CATEGORIES_NAMED]]
    if len(worst) > _CATEGORIES_NAMED:
        named.append(f"{len(worst) - _CATEGORIES_NAMED} more")
    subject = f"categories {joined(named)} lose" if len(named) > 1 else f"category {named[0]} loses"
    figures, clause = _accuracies(loss, marked)
    sentence = f"The {subject} most. There {clause}"
    return Finding(CATEGORY, loss.without_excess(marked), figures | {"categories": worst}, sentence)


def _category_rows(loss: Loss) -> dict[str, Mask]:
    """By English's names, since categories may be translated too."""
    english, here = loss.english.outcomes.category, loss.here.outcomes.category
    places: dict[str, list[int]] = {}
    for place, category in enumerate(np.where(english != "", english, here)):
        for name in category.split(",") if loss.here.task.benchmark.splits else [category]:
            places.setdefault(name, []).append(place)
    every = np.arange(len(english))
    return {
        name: np.isin(every, rows)
        for name, rows in places.items()
        if name and len(rows) >= _SMALLEST_CATEGORY
    }


def _accuracies(loss: Loss, marked: Mask) -> tuple[dict[str, Any], str]:
    """The share of right answers in the marked rows and in the others, as figures and as a clause."""
    english, here = loss.english.outcomes.right, loss.here.outcomes.right
    figures = {
        "share": float(marked.mean()),
        "rows": int(marked.sum()),
        "right": float(here[marked].mean()),
        "english_right": float(english[marked].mean()),
        "others_right": float(here[~marked].mean()),
        "others_english_right": float(english[~marked].mean()),
    }
    clause = (
        f"it is right on {percent(figures['right'])} (English {percent(figures['english_right'])}), "
        f"and elsewhere on {percent(figures['others_right'])} ({percent(figures['others_english_right'])})"
    )
    return figures, clause


def _sample_of(rows: Mask) -> Mask:
    sample = np.zeros_like(rows)
    sample[np.random.default_rng(0).permutation(np.flatnonzero(rows))[:_ROWS_SAMPLED]] = True
    return sample


def percent(share: float) -> str:
    """Never 0% or 100% of what is neither."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 else f"{share:.0%}"


def prompt_advice(run: Run) -> list[str]:
    """A note for a model that is at chance in English and keeps giving one letter."""
    signs = []
    for task in run.tasks.values():
        gives_letters = task.language == ENGLISH and not task.benchmark.kind.answers_are_words
        could_help = task.spec.prompt != SHORT_PROMPT and not task.spec.blind
        if gives_letters and could_help and task.log and (sign := _stuck_on_a_letter(task)):
            signs.append(sign)
    stuck = f"It is not clearly above chance in English and leans to one letter ({'; '.join(signs)})."
    return [f"{stuck} Try --prompt short."] if signs else []


def _stuck_on_a_letter(task: TaskRun) -> str:
    outcomes = task.outcomes
    counts = Counter(outcomes.reading[~outcomes.unread & np.isfinite(task.choices)])
    if not counts:
        return ""
    letter = max(sorted(counts), key=counts.__getitem__)
    given, read = counts[letter], counts.total()
    gold_share = float(np.mean(outcomes.gold == letter))
    chance = max(gold_share, float(np.mean(1 / task.choices)))
    right, rows = int(outcomes.right.sum()), len(outcomes)
    able = (
        right / rows > chance + _NEAR_CHANCE
        and scipy.special.bdtrc(right - 1, rows, chance) < _ABOVE_CHANCE_LEVEL
    )
    leans = (
        given / read > gold_share + _PLAIN_LEAN
        and scipy.special.bdtrc(given - 1, read, gold_share) <= _LEAN_LEVEL
    )
    return f"{task.benchmark.title}: {percent(given / read)} {letter}" if leans and not able else ""
