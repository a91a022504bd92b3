"""A benchmark's line of the table, with each language, the mean and the gaps, and the notes under it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from ..pack.benchmarks import MULTILINGUAL, Benchmark, translations
from ..pack.items import LEFT_IN_ENGLISH, UNREAD
from ..pack.languages import ENGLISH, find_language
from ..pack.metrics import BY_ANOTHER_RULE, Metric, get_metric
from ..pack.settings import GIVEN
from ..pack.text import joined, listed
from ..runs.pairing import Common
from ..runs.run import PAPER_READER, Run, TaskRun
from .chance import MANY_UNREAD, above_chance, excess_of
from .estimates import (
    DIFFERENT_ITEMS,
    Figure,
    Rows,
    average,
    bonferroni,
    common_rows,
    estimate,
    full_marks,
    mean_difference,
    mean_score,
    mean_weights,
    overlap_is_known,
    reply_shares,
    score,
    weighted,
)

COPY = "every question is the English one"

_MOST_NOTES_ON_ROWS = 3
_MOST_NAMES_LISTED, _MOST_CODES_LISTED = 4, 10
_NEARLY_ALL = 0.9
_FAULTS = {
    "gold_differs": "another gold than in English",
    "out_of_step": "another image or category",
    "options_differ": "options lost or added",
    "options_identical": "options merged",
    "question_merged": "one question with opposite golds",
    "flagged": "flagged in the workbook",
    "meanings_merged": "two questions made one",
    LEFT_IN_ENGLISH: "left in English",
    "kept_text_changed": "a quote, name or formula changed",
    "image_place_changed": "an image in another place",
}


class Standing(Enum):
    BEST = "best"
    TIED = "tied"
    WORSE = "worse"
    UNTESTED = "untested"  # lower than the best, where there is no interval to say whether by chance


@dataclass(frozen=True)
class Line:
    """One benchmark of one run. Figures are by language, and MULTILINGUAL if all translations were run."""

    benchmark: Benchmark
    metric: str
    scores: dict[str, Figure]
    gaps: dict[str, Figure]  # each score less English's. Empty where each language has its own questions
    mean_of: Sequence[str] = ()  # the languages that MULTILINGUAL stands for
    # By the keys of `scores`, where another run of the block's group has that score too.
    standings: Mapping[str, Standing] = field(default_factory=dict)
    excess: Mapping[str, Figure] = field(default_factory=dict)  # of each score's answers over guessing

    def above_chance(self, code: str) -> bool | None:
        return above_chance(self.excess[code]) if code in self.excess else None

    @property
    def at_chance(self) -> list[str]:
        """The languages that are not above chance, where English is."""
        return self._unlike_english(False)

    @property
    def may_be_at_chance(self) -> list[str]:
        """Those with too few images to tell, where English is above chance."""
        return [code for code in self._unlike_english(None) if self.excess[code].has_interval]

    def _unlike_english(self, verdict: bool | None) -> list[str]:
        codes = [code for code in self.scores if code != MULTILINGUAL and self.above_chance(code) is verdict]
        return codes if self.above_chance(ENGLISH) else []

    @property
    def rises(self) -> bool:
        """Whether more is better. Otherwise nothing is a loss, and no run is the best."""
        return bool(get_metric(self.benchmark, self.metric).rises)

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

    line: Line
    code: str
    among: int  # how many of its run's gaps have an interval

    @property
    def figure(self) -> Figure:
        return self.line.gaps[self.code]

    @property
    def is_clear(self) -> bool:
        """Whether it holds when all of them are tested together."""
        return self.figure.excludes_zero and bonferroni(self.among, self.figure).excludes_zero

    @property
    def may_be_luck(self) -> bool:
        """In spite of its star."""
        return self.figure.excludes_zero and not self.is_clear

    def share(self, value: float) -> float:
        return value / full_marks(self.line.benchmark, self.line.metric)


def gaps_of(lines: Sequence[Line]) -> list[Gap]:
    """The largest loss first, and those without a value last.

    A mean is not among them, nor a difference between different questions, which is no loss.
    """
    places = [
        (line, code)
        for line in lines
        for code, gap in line.gaps.items()
        if code != MULTILINGUAL and gap.paired_by != DIFFERENT_ITEMS and line.rises
    ]
    tested = sum(line.gaps[code].has_interval for line, code in places)
    gaps = [Gap(line, code, tested) for line, code in places]
    return sorted(gaps, key=lambda gap: (math.isnan(gap.figure.value), gap.share(gap.figure.value)))


def line_of(run: Run, benchmark: Benchmark, name: str, mean: Sequence[str]) -> Line:
    """`name` is the metric's. Without `mean`, the mean is of the benchmark's own translations."""
    tasks = run.of(benchmark)
    # As this run declared it, but for the report's choice of a headline.
    benchmark = replace(next(iter(tasks.values())).benchmark, metrics=benchmark.metrics)
    metric = get_metric(benchmark, name)
    english = None if benchmark.parallel is False else tasks.get(ENGLISH)
    mean_of = mean or translations(benchmark)
    scores, gaps = {code: score(task, name) for code, task in tasks.items()}, {}
    for code, task in tasks.items():
        if english and code != ENGLISH:
            gaps[code] = _gap(metric, english, [task], Figure(scores[code].value - scores[ENGLISH].value))
    shares = {code: reply_shares(task) for code, task in tasks.items()}
    excess = {code: excess_of(task) for code, task in tasks.items()}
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
    for code, task in tasks.items():
        if copies_english(run, task):
            scores[code] = gaps[code] = excess[code] = Figure(math.nan, fault=COPY)
            if code in mean_of and MULTILINGUAL in scores:
                scores[MULTILINGUAL] = gaps[MULTILINGUAL] = excess[MULTILINGUAL] = scores[code]
    scores = {code: replace(figure, shares=shares[code]) for code, figure in scores.items()}
    return Line(benchmark, name, scores, gaps, mean_of, excess=excess)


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


def line_notes(run: Run, lines: Sequence[Line], brief: bool) -> list[str]:
    """On the rows behind the gaps, and on missing figures. With `brief`, many of a kind are one sentence."""
    about_rows = [*_translation_notes(run), *_shared_item_notes(lines, apart_from_faults=False)]
    if brief and len(about_rows) > _MOST_NOTES_ON_ROWS:
        about_rows = [*_row_counts(run, lines), *_shared_item_notes(lines, apart_from_faults=True)]
    return [*about_rows, *dict.fromkeys(_about_figures(lines))]


def caveats(run: Run, lines: Sequence[Line]) -> list[str]:
    """The notes without which even a paper's table would mislead, because no figure shows what they say."""
    notes = list(run.marks.values())
    at_chance = [
        f"{names_or_codes(codes)} {'are' if len(codes) > 1 else 'is'} at chance on {line.benchmark.title}"
        for line in lines
        if (codes := line.at_chance)
    ]
    if at_chance:
        notes.append(f"{'; '.join(at_chance)}: guessing with the same leanings would do about as well.")
    for line in lines:
        # Such a language is given no causes, and yet this must be known of it.
        if codes := [code for code in line.at_chance if line.scores[code].shares[UNREAD] >= MANY_UNREAD]:
            notes.append(
                f"{line.benchmark.title}: many of the replies in {names_or_codes(codes)} give no answer that "
                "can be read."
            )
    if names := [task.name for task in run.tasks.values() if _may_answer_in_its_language(task)]:
        notes.append(
            f"The {PAPER_READER} reader knows only the English yes and no, so the scores of {listed(names)} "
            "hold only if the model was asked for those."
        )
    apart = [line for line in lines if line.benchmark.parallel is False and len(line.scores) > 1]
    if apart:
        notes.append(
            f"{joined([line.benchmark.title for line in apart])}: each language has its own questions, so a "
            "difference between two languages may be the questions' doing."
        )
    if larger := [line.benchmark.title for line in lines if line.english_has_more]:
        notes.append(
            f"{joined(larger)}: English has more questions than another language. A gap is on the questions "
            "that both have, so it is not the difference between their scores."
        )
    for line in lines:
        unpaired = [code for code, gap in line.gaps.items() if gap.paired_by == DIFFERENT_ITEMS]
        if codes := [code.upper() for code in unpaired if code != MULTILINGUAL]:
            notes.append(
                f"{line.benchmark.title}: the gap to English is between {DIFFERENT_ITEMS} for "
                f"{listed(codes)}. Their rows cannot be paired, so part of it may be the questions' doing."
            )
    return notes


def _may_answer_in_its_language(task: TaskRun) -> bool:
    """Only saved replies, which record no prompt, get such a score at all."""
    translated = task.benchmark.kind.answers_are_words and task.language != ENGLISH
    return translated and task.reader == PAPER_READER and task.spec.prompt is None


def _translations(run: Run) -> list[TaskRun]:
    return [task for task in run.tasks.values() if run.english_beside(task)]


def _translation_notes(run: Run) -> Iterator[str]:
    """What `mvlm check` would find in each translation that bears on its gap."""
    for task in _translations(run):
        if kinds := Counter(task.questions.changed.values()):
            commonest = sorted(kinds, key=lambda kind: (-kinds[kind], [*_FAULTS, kind].index(kind)))
            counts = ", ".join(f"{fault_in_words(kind)}: {kinds[kind]:,}" for kind in commonest)
            faulty = f"{kinds.total():,} faulty rows"
            yield f"{task.name}: {faulty} are in its score and not in its gap ({counts})."
        in_english = task.questions.left_in_english
        if 0 < in_english < task.rows:
            yield f"{task.name}: {in_english:,} of {task.rows:,} questions are still in English."


def _row_counts(run: Run, lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        tasks = [task for task in _translations(run) if task.benchmark.name == line.benchmark.name]
        counted = {
            "faulty rows that are in a score and not in its gap": [
                len(task.questions.changed) for task in tasks
            ],
            "questions that are still in English": [task.questions.left_in_english for task in tasks],
        }
        for what, counts in counted.items():
            by_language = zip((task.language.upper() for task in tasks), counts, strict=True)
            if found := [f"{code} {count:,}" for code, count in by_language if count]:
                yield f"{line.benchmark.title}, {what}: {', '.join(found)}."


def _shared_item_notes(lines: Sequence[Line], apart_from_faults: bool) -> Iterator[str]:
    for line in lines:
        if line.benchmark.english_has_more and line.english_has_more:
            continue  # a caveat says so
        fewer = []
        for code, gap in line.gaps.items():
            sizes = {line.scores[code].items, line.scores[ENGLISH].items}
            only_faults = gap.left_out and len(sizes) == 1
            if gap.items and sizes != {gap.items} and not (apart_from_faults and only_faults):
                fewer.append(f"{'Mean' if code == MULTILINGUAL else code.upper()} {gap.items:,}")
        if fewer:
            yield (
                f"{line.benchmark.title}: gaps are on the items shared with English ({', '.join(fewer)}), "
                "so they can differ from the difference of the scores."
            )


def _about_figures(lines: Sequence[Line]) -> Iterator[str]:
    yield from figure_notes(
        {line.benchmark.task(code): figure for line in lines for code, figure in line.scores.items()}
    )
    for line in lines:
        title = line.benchmark.title
        if line.metric != line.benchmark.metrics[0]:
            yield f"{title} shows plain accuracy, because a task has no question with all its rotations."
        if codes := line.may_be_at_chance:
            yield f"{title}: too few images to tell whether it beats guessing in {names_or_codes(codes)}."
        if line.metric in BY_ANOTHER_RULE:
            yield f"{title}: an item is right or lost by {BY_ANOTHER_RULE[line.metric]}, whatever the metric."
        yield from figure_notes(
            {
                f"the gap of {line.benchmark.task(code)}": gap
                for code, gap in line.gaps.items()
                if line.scores[code].has_interval and line.scores[ENGLISH].has_interval
            }
        )
    for line in lines:
        if MULTILINGUAL not in line.scores and set(line.scores) & set(line.mean_of):
            yield _why_no_mean(line)
        elif _mean_is_too_wide(line):
            yield (
                f"{line.benchmark.title}: its languages' rows do not pair, so the mean's interval is as wide "
                "as theirs. If each has its own questions, say `parallel: false` in the benchmark's file."
            )


def _why_no_mean(line: Line) -> str:
    if len(line.mean_of) <= _MOST_CODES_LISTED:
        return f"The mean is shown only where all of {upper(line.mean_of)} were run."
    lacking = listed(code.upper() for code in line.mean_of if code not in line.scores)
    return f"{line.benchmark.title} has no mean without {lacking}. --mean chooses its languages."


def _mean_is_too_wide(line: Line) -> bool:
    mean = line.scores.get(MULTILINGUAL)
    return bool(mean and mean.has_interval and not mean.items and line.benchmark.parallel is None)


def figure_notes(figures: Mapping[str, Figure]) -> list[str]:
    """One line for each reason that figures, given by name, lack a value or an interval."""
    names: dict[tuple[str, str], list[str]] = {}
    for name, figure in figures.items():
        if figure.fault and not name.endswith(MULTILINGUAL):
            lacks = "score" if math.isnan(figure.value) else "interval"
            names.setdefault((lacks, figure.fault), []).append(name)
    return [f"No {lacks} for {listed(some)}: {fault}." for (lacks, fault), some in names.items()]


def fault_in_words(kind: str) -> str:
    return _FAULTS.get(kind, kind.replace("_", " "))


def language_name(code: str) -> str:
    """A run opens without the user's language file."""
    language = find_language(code)
    return language.name if language else code.upper()


def means_in_words(means: Iterable[tuple[Benchmark, Sequence[str]]]) -> str:
    """Such as "of DE and ES". Where the benchmarks' means differ in their languages, each is named."""
    covered: dict[str, dict[str, None]] = {}
    for benchmark, codes in means:
        covered.setdefault(mean_languages(benchmark, codes), {})[benchmark.title] = None
    if len(covered) == 1:
        return f"of {next(iter(covered))}"
    return "; ".join(f"of {codes} for {', '.join(titles)}" for codes, titles in covered.items())


def mean_languages(benchmark: Benchmark, codes: Sequence[str]) -> str:
    """What a mean is of."""
    words = upper(codes)
    if len(codes) > _MOST_CODES_LISTED and set(codes) == set(translations(benchmark)):
        words = f"{len(codes)} {'non-English ' if ENGLISH in benchmark.languages else ''}languages"
    return f"the pooled questions of {words}" if benchmark.pooled else words


def names_or_codes(codes: Sequence[str]) -> str:
    """Many names would fill a caption."""
    return upper(codes) if len(codes) > _MOST_NAMES_LISTED else joined(list(map(language_name, codes)))


def upper(codes: Sequence[str]) -> str:
    """Such as "DE, ES and FR"."""
    return joined([code.upper() for code in codes])
