"""One run's result on one benchmark, with each language, the mean and the gaps, and the notes on it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.items import LEFT_IN_ENGLISH, UNREAD
from ..pack.languages import ENGLISH, language_name
from ..pack.metrics import BY_ANOTHER_RULE, Metric, get_metric, likelihood_metrics
from ..pack.settings import GIVEN, LIKELIHOOD, SHORT_PROMPT
from ..pack.text import joined, listed
from ..runs.pairing import Common
from ..runs.run import PAPER_READER, Run, TaskRun, language_rank
from .chance import MANY_UNREAD, above_chance, excess_of
from .estimates import (
    DIFFERENT_ITEMS,
    Figure,
    Rows,
    average,
    bonferroni,
    common_rows,
    estimate,
    figure_notes,
    full_marks,
    mean_difference,
    mean_score,
    mean_weights,
    overlap_is_known,
    reply_shares,
    score,
    weighted,
)
from .ranking import Jackknife, Standing

COPY = "every question is the English one"
MOST_NAMES_LISTED, _MOST_CODES_LISTED = 4, 10

_NEARLY_ALL = 0.9
# The advice on the prompt is for no more than this above chance, with so much more of one letter.
_NEAR_CHANCE, _PLAIN_LEAN, _LEAN_LEVEL = 0.05, 0.2, 0.001
_FAULTS = {
    "gold_differs": "a different gold answer from the English one",
    "out_of_step": "a different image or category",
    "options_differ": "options lost or added",
    "options_identical": "two options translated alike",
    "question_merged": "the same question with opposite gold answers",
    "flagged": "flagged in the workbook",
    "meanings_merged": "two questions translated alike",
    LEFT_IN_ENGLISH: "left in English",
    "kept_text_changed": "a quote, name or formula changed",
    "image_place_changed": "an image moved within the question",
}


@dataclass(frozen=True)
class BenchmarkResult:
    """Figures are by language, and MULTILINGUAL is among them if all the mean's languages were run."""

    benchmark: Benchmark
    metric: str
    tasks: Mapping[str, TaskRun]
    scores: dict[str, Figure]
    gaps: dict[str, Figure]  # each score minus English's. Empty where each language has its own questions
    mean_of: Sequence[str] = ()  # the languages that MULTILINGUAL stands for
    excess: Mapping[str, Figure] = field(default_factory=dict)  # of each score's answers over guessing
    # These two are filled in where another run that was asked alike has that score too.
    standings: dict[str, Standing] = field(default_factory=dict)
    jackknives: dict[str, Jackknife] = field(default_factory=dict)

    def tasks_behind(self, code: str) -> list[TaskRun]:
        return [self.tasks[each] for each in self.mean_of] if code == MULTILINGUAL else [self.tasks[code]]

    def likelihood_scores(self, code: str) -> dict[str, float]:
        """The metrics that only likelihood has, of a language or of the mean."""
        tasks = self.tasks_behind(code) if code in self.scores else []
        if not tasks or tasks[0].spec.method != LIKELIHOOD:
            return {}
        weights = mean_weights(self.benchmark, [task.rows for task in tasks])
        names = likelihood_metrics(self.benchmark, tasks[0].spec.prompt)
        return {name: weighted((task.score(name) for task in tasks), weights) for name in names}

    def above_chance(self, code: str) -> bool | None:
        return above_chance(self.excess[code]) if code in self.excess else None

    @property
    def at_chance(self) -> list[str]:
        """The languages that are not above chance, where English is."""
        codes = [code for code in self.tasks if self.above_chance(code) is False]
        return codes if self.above_chance(ENGLISH) else []

    @property
    def unread_at_chance(self) -> list[str]:
        return [code for code in self.at_chance if self.scores[code].shares[UNREAD] >= MANY_UNREAD]

    @property
    def rises(self) -> bool:
        """Whether more is better. Otherwise nothing is a loss, and no run is the best."""
        return bool(get_metric(self.benchmark, self.metric).rises)

    @cached_property
    def by_accuracy(self) -> "BenchmarkResult | None":
        """The same gaps in accuracy, where the metric is F1: saying yes more often can hide a loss in F1."""
        name = get_metric(self.benchmark, self.metric).complement
        if not name:
            return None
        metric = get_metric(self.benchmark, name)
        gaps = {
            code: _gap(metric, self.tasks[ENGLISH], [task], Figure(math.nan))
            for code, task in self.tasks.items()
            if code in self.gaps and self.gaps[code].has_interval and code not in self.at_chance
        }
        return replace(self, metric=name, scores={}, gaps=gaps)

    @property
    def english_has_more(self) -> bool:
        """Whether some gap is on so few of English's rows that English's own score is no guide to it."""
        english = self.scores.get(ENGLISH, Figure(math.nan))
        enough = _NEARLY_ALL * (english.items or 0)
        on_few = [gap for gap in self.gaps.values() if gap.items and gap.items < enough]
        if self.benchmark.english_has_more:
            return bool(on_few)
        return any(not math.isclose(gap.baseline, english.value) for gap in on_few)


class Gap(NamedTuple):
    """One language's gap on one benchmark."""

    result: BenchmarkResult
    code: str
    tests: int  # how many of its run's gaps have an interval

    @property
    def figure(self) -> Figure:
        return self.result.gaps[self.code]

    @property
    def is_clear(self) -> bool:
        """Whether it holds when all of them are tested together."""
        return self.figure.excludes_zero and bonferroni(self.tests, self.figure).excludes_zero

    @property
    def is_clear_loss(self) -> bool:
        return self.is_clear and self.figure.value < 0

    @property
    def may_be_luck(self) -> bool:
        """In spite of its star."""
        return self.figure.excludes_zero and not self.is_clear

    def share(self, value: float) -> float:
        return value / full_marks(self.result.benchmark, self.result.metric)


def gaps_of(results: Sequence[BenchmarkResult]) -> list[Gap]:
    """The largest loss first, and those without a value last.

    A mean is not among them, nor a difference between different questions, which is no loss.
    """
    places = [
        (result, code)
        for result in results
        for code, gap in result.gaps.items()
        if code != MULTILINGUAL and gap.paired_by != DIFFERENT_ITEMS and result.rises
    ]
    tests = sum(result.gaps[code].has_interval for result, code in places)
    gaps = [Gap(result, code, tests) for result, code in places]
    return sorted(gaps, key=lambda gap: (math.isnan(gap.figure.value), gap.share(gap.figure.value)))


def hidden_losses(gaps: Sequence[Gap]) -> list[Gap]:
    """The clear losses in accuracy that these gaps in F1 miss or understate, the largest first."""
    hidden = []
    for gap in gaps:
        by_accuracy = gap.result.by_accuracy
        if by_accuracy and gap.code in by_accuracy.gaps:
            accuracy = gap._replace(result=by_accuracy)
            if accuracy.is_clear_loss and (not gap.is_clear_loss or accuracy.figure.value < gap.figure.low):
                hidden.append(accuracy)
    return sorted(hidden, key=lambda gap: gap.figure.value)


def result_of(run: Run, benchmark: Benchmark, name: str, mean: Sequence[str]) -> BenchmarkResult:
    """`name` is the metric's. Without `mean`, the mean is of the benchmark's own translations."""
    tasks = run.of(benchmark)
    # As this run declared it, but for the report's choice of a headline.
    benchmark = replace(next(iter(tasks.values())).benchmark, metrics=benchmark.metrics)
    metric = get_metric(benchmark, name)
    english = None if benchmark.parallel is False else tasks.get(ENGLISH)
    scores, gaps, shares, excess = {}, {}, {}, {}
    for code, task in tasks.items():  # English comes first
        scores[code], shares[code], excess[code] = score(task, name), reply_shares(task), excess_of(task)
        if english and code != ENGLISH:
            gaps[code] = _gap(metric, english, [task], Figure(scores[code].value - scores[ENGLISH].value))

    mean_of = mean or translations(benchmark)
    if mean_of and all(code in tasks for code in mean_of):
        covered = [tasks[code] for code in mean_of]
        weights = mean_weights(benchmark, [task.rows for task in covered])
        if overlap_is_known(covered):
            scores[MULTILINGUAL] = mean_score(metric, covered)
        else:
            scores[MULTILINGUAL] = average([scores[code] for code in mean_of], weights)
        shares[MULTILINGUAL] = _mean_shares([shares[code] for code in mean_of], weights)
        excess[MULTILINGUAL] = average([excess[code] for code in mean_of], weights)
        if english:
            unpaired = average([gaps[code] for code in mean_of], weights)
            gaps[MULTILINGUAL] = _gap(metric, english, covered, unpaired)

    copies = [code for code, task in tasks.items() if copies_english(run, task)]
    if MULTILINGUAL in scores and set(copies) & set(mean_of):
        copies.append(MULTILINGUAL)
    for code in copies:
        scores[code] = gaps[code] = excess[code] = Figure(math.nan, fault=COPY)
    scores = {code: replace(figure, shares=shares[code]) for code, figure in scores.items()}
    return BenchmarkResult(benchmark, name, tasks, scores, gaps, mean_of, excess)


def copies_english(run: Run, task: TaskRun) -> bool:
    """Loading refuses such a task only where English is at hand, and saved replies are never loaded."""
    return bool(run.english_beside(task)) and task.spec.golds != GIVEN and task.questions.keys.copy


def _mean_shares(shares: Sequence[Mapping[str, float]], weights: Sequence[float]) -> dict[str, float]:
    known = [key for key in shares[0] if all(key in each for each in shares)]
    return {key: weighted((each[key] for each in shares), weights) for key in known}


def _gap(metric: Metric, english: TaskRun, tasks: Sequence[TaskRun], unpaired: Figure) -> Figure:
    """Of one language, or of the mean of several."""
    if not all(task.log for task in (english, *tasks)):
        uneven = any(task.rows != english.rows for task in tasks)
        return replace(unpaired, paired_by=DIFFERENT_ITEMS if uneven else None)
    if commons := _rows_of_gaps(english, tasks):
        pairs = [((english, task), common) for task, common in zip(tasks, commons, strict=True)]
        left_out = sum(len(task.questions.changed) for task in tasks)
        return replace(mean_difference(metric, pairs), left_out=left_out)
    if len(tasks) == 1:
        unpaired = estimate(metric, [(-1, Rows.of(english)), (1, Rows.of(tasks[0]))])
    return replace(unpaired, items=None, paired_by=DIFFERENT_ITEMS)


def _rows_of_gaps(english: TaskRun, tasks: Sequence[TaskRun]) -> list[Common]:
    """For each task, the questions that all have, or its own where English has more. Empty if unpaired."""
    if english.benchmark.english_has_more:
        own = [common for task in tasks if (common := common_rows([english, task]))]
        return own if len(own) == len(tasks) else []
    if not (in_all := common_rows([english, *tasks])):
        return []
    return [Common(in_all.by, [in_all.rows[0], rows]) for rows in in_all.rows[1:]]


def caveats(results: Sequence[BenchmarkResult]) -> Iterator[str]:
    """What no figure shows, and every reader of them must know."""
    hidden = hidden_losses(gaps_of(results))
    for result in results:
        title = result.benchmark.title
        if codes := sorted(
            (gap.code for gap in hidden if gap.result is result.by_accuracy), key=language_rank
        ):
            yield (
                f"{title}: accuracy shows a loss in {names_or_codes(codes)} that F1 hides or understates, "
                "because F1 gives no credit for rightly answering no."
            )
        if codes := result.at_chance:
            yield (
                f"{names_or_codes(codes)} {'are' if len(codes) > 1 else 'is'} at chance on {title}: "
                "random guesses, with the same mix of answers, would score about as well."
            )
        # Such a language is given no causes, and yet this must be known of it.
        if codes := result.unread_at_chance:
            yield f"{title}: many of the replies in {names_or_codes(codes)} give no answer that can be read."
        if names := [task.name for task in result.tasks.values() if _may_answer_in_its_language(task)]:
            yield (
                f"The {PAPER_READER} reader knows only the English yes and no, so the scores of "
                f"{listed(names)} hold only if the model was asked for those."
            )
        if result.benchmark.parallel is False and len(result.scores) > 1:
            yield (
                f"{title}: each language has its own questions, so a difference between two languages may "
                "come from the questions and not from the language."
            )
        if result.english_has_more:
            yield (
                f"{title}: a gap is only on the questions that a language shares with English, so it is "
                "not simply the difference between the two scores."
            )
        unpaired = [code for code, gap in result.gaps.items() if gap.paired_by == DIFFERENT_ITEMS]
        if codes := [code.upper() for code in unpaired if code != MULTILINGUAL]:
            yield (
                f"{title}: the gap to English is between {DIFFERENT_ITEMS} for {listed(codes)}. Their rows "
                "cannot be paired, so part of the gap may come from the questions and not from the language."
            )


def _may_answer_in_its_language(task: TaskRun) -> bool:
    """Only saved replies, which record no prompt, get such a score at all."""
    translated = task.benchmark.kind.answers_are_words and task.language != ENGLISH
    return translated and task.reader == PAPER_READER and task.spec.prompt is None


def notes(results: Sequence[BenchmarkResult]) -> Iterator[str]:
    """On the rows behind the gaps, and on missing figures."""
    if leans := [f"{result.benchmark.title}: {lean}" for result in results if (lean := _lean(result))]:
        yield (
            f"The model is not clearly above chance in English, and favours one letter ({'; '.join(leans)}). "
            "Try --prompt short."
        )
    figures = {}
    for result in results:
        yield from _notes_on_rows(result)
        yield from _notes_on_figures(result)
        for code, task in result.tasks.items():
            figures[task.name] = result.scores[code]
            if code in result.gaps and all(result.scores[each].has_interval for each in (code, ENGLISH)):
                figures[f"the gap of {task.name}"] = result.gaps[code]
    yield from figure_notes(figures)


def _lean(result: BenchmarkResult) -> str:
    """Such as "90% A", if English is about at chance and the short prompt might help."""
    task = result.tasks.get(ENGLISH)
    if not (task and task.log) or task.benchmark.kind.answers_are_words:
        return ""
    is_able = result.above_chance(ENGLISH) and result.excess[ENGLISH].value > _NEAR_CHANCE
    counts = Counter(task.outcomes.reading[~task.outcomes.unread & np.isfinite(task.choices)])
    if is_able or not counts or task.spec.prompt == SHORT_PROMPT or task.spec.blind:
        return ""
    [(letter, given)] = counts.most_common(1)
    share, gold_share = given / counts.total(), float(np.mean(task.outcomes.gold == letter))
    by_luck = scipy.special.bdtrc(given - 1, counts.total(), gold_share)
    return f"{share:.0%} {letter}" if share > gold_share + _PLAIN_LEAN and by_luck <= _LEAN_LEVEL else ""


def _notes_on_rows(result: BenchmarkResult) -> Iterator[str]:
    """What `mvlm check` would find in the translations that bears on the gaps."""
    if not (result.gaps and result.tasks[ENGLISH].log):
        return
    title = result.benchmark.title
    logs = {code: task.questions for code, task in result.tasks.items() if task.log and code != ENGLISH}
    if counts := _counts({code: len(questions.changed) for code, questions in logs.items()}):
        kinds = Counter(kind for questions in logs.values() for kind in questions.changed.values())
        faults = "; ".join(f"{fault_in_words(kind)}: {count:,}" for kind, count in kinds.most_common())
        yield (
            f"{title}: rows with a faulty translation count in the score, but are left out of the gap: "
            f"{counts} ({faults})."
        )
    if untranslated := [
        f"{language_title(code)} {questions.left_in_english:,} of {len(questions):,}"
        for code, questions in logs.items()
        if questions.left_in_english
    ]:
        yield f"{title}: some questions are still in English: {', '.join(untranslated)}."
    shared = {}
    for code, gap in result.gaps.items():
        sizes = {result.scores[code].items, result.scores[ENGLISH].items}
        lacks_only_faulty_rows = gap.left_out and len(sizes) == 1
        if sizes != {gap.items} and not lacks_only_faulty_rows:
            shared[code] = gap.items or 0
    has_caveat = result.benchmark.english_has_more and result.english_has_more
    if (counts := _counts(shared)) and not has_caveat:
        yield (
            f"{title}: gaps are on the items shared with English ({counts}), so a gap may not equal the "
            "difference between the two scores."
        )


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{language_title(code)} {count:,}" for code, count in counts.items() if count)


def _notes_on_figures(result: BenchmarkResult) -> Iterator[str]:
    title, mean = result.benchmark.title, result.scores.get(MULTILINGUAL)
    if result.metric != result.benchmark.metrics[0]:
        yield f"{title} shows plain accuracy, as circular accuracy needs rotations that a task lacks."
    if result.metric in BY_ANOTHER_RULE:
        yield f"{title}: single items are still marked right or wrong by {BY_ANOTHER_RULE[result.metric]}."
    tested = [code for code in result.tasks if result.excess[code].has_interval]
    unsure = [code for code in tested if result.above_chance(code) is None]
    if unsure and result.above_chance(ENGLISH):
        yield f"{title}: too few images to tell whether the model beats guessing in {names_or_codes(unsure)}."
    if not mean and set(result.tasks) & set(result.mean_of):
        lacking = listed(code.upper() for code in result.mean_of if code not in result.tasks)
        yield f"No mean is shown, because the run lacks {lacking}. To average other languages, use --mean."
    elif mean and mean.has_interval and not mean.items and result.benchmark.parallel is None:
        yield (
            f"{title}: its questions cannot be matched across languages, so the mean's interval is wide. "
            "If each language has its own questions, say `parallel: false` in the benchmark's file."
        )


def fault_in_words(kind: str) -> str:
    return _FAULTS.get(kind, kind.replace("_", " "))


def language_title(code: str) -> str:
    return "Mean" if code == MULTILINGUAL else code.upper()


def names_or_codes(codes: Sequence[str]) -> str:
    """Many names would fill a caption."""
    name_of = language_title if len(codes) > MOST_NAMES_LISTED else language_name
    return joined([name_of(code) for code in codes])


def language_or_mean(code: str, results: Iterable[BenchmarkResult]) -> str:
    """Such as "German", or "the mean of DE and ES"."""
    if code != MULTILINGUAL:
        return language_name(code)
    return f"the mean of {means_in_words((result.benchmark, result.mean_of) for result in results)}"


def means_in_words(means: Iterable[tuple[Benchmark, Sequence[str]]]) -> str:
    """Such as "DE and ES". Where the benchmarks' means differ in their languages, each is named."""
    covered: dict[str, dict[str, None]] = {}
    for benchmark, codes in means:
        covered.setdefault(mean_languages(benchmark, codes), {})[benchmark.title] = None
    if len(covered) == 1:
        return next(iter(covered))
    return "; ".join(f"{codes} for {', '.join(titles)}" for codes, titles in covered.items())


def mean_languages(benchmark: Benchmark, codes: Sequence[str]) -> str:
    """What a mean is of."""
    words = joined([code.upper() for code in codes])
    if len(codes) > _MOST_CODES_LISTED and set(codes) == set(translations(benchmark)):
        words = f"{len(codes)} {'non-English ' if ENGLISH in benchmark.languages else ''}languages"
    return f"the pooled questions of {words}" if benchmark.pooled else words
