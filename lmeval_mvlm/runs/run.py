"""One model's evaluation: its rows as columns, and what a reader of its scores must know."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..pack.benchmarks import PAPER, Benchmark
from ..pack.items import CUT_OFF, IN_REASONING, LEFT_IN_ENGLISH, REFUSED, Item, Items
from ..pack.languages import ENGLISH, PAPER_LANGUAGES
from ..pack.metrics import Floats, Ints, Mask, Outcomes, Texts, group_numbers, texts
from ..pack.readers import MULTILINGUAL, READERS
from ..pack.settings import BLIND, LIKELIHOOD, SAMPLE, subset_mark
from ..pack.text import listed
from .spec import CAP, STEP, THINKING_BUDGET, Aspect, Differences, RunSpec, TaskSpec

UNKNOWN_CLUSTER = 0

_COLUMNS = [field.name for field in fields(Item)]

HEADLINE_READER, PAPER_READER = READERS
ENGLISH_ONLY = f"The {PAPER_READER} reader knows only the English yes and no"
PARTIAL, NOT_GREEDY, UNPROVEN_MODEL = "partial", "not greedy", "unproven model"
PARTLY_ENGLISH, UNCHECKED_GOLDS = "partly English", "unchecked golds"

_MEANINGS = {
    SAMPLE: "Sample: these are scores on the small built-in sample, not on the benchmarks.",
    BLIND: "Blind: the questions were asked without their images.",
    LIKELIHOOD: "Likelihood: nothing was generated. Each answer is the option with the highest probability.",
    PARTIAL: "Partial: only some rows were scored, so these are not the benchmarks' scores.",
    NOT_GREEDY: "Not greedy: the replies were sampled, so another run would give other scores.",
    UNPROVEN_MODEL: "Unproven model: it could not be confirmed that the server had one model throughout.",
    PARTLY_ENGLISH: "Partly English: a translation has questions in English, which may raise its score.",
    UNCHECKED_GOLDS: "Unchecked golds: a translation's right answers were not checked against English.",
}
_SUBSET_MEANING = "Subset: a share of the images was used, so these are estimates of the full scores."
_NEARLY_ALL = 0.95


class Keys(NamedTuple):
    """What a task's keys stand for. Those of two tasks can be joined if they have one reference."""

    reference: str | None = None  # the fingerprint of the data whose ids they are. None before there are any
    paired_by: str | None = None  # "id", "image" or "position". None where the rows do not pair
    copy: bool = False  # whether every question is the English one


@dataclass(frozen=True)
class Questions:
    """A column for each field of an `Item`. They compare by value, so runs on the same data share one."""

    task: str
    keys: Keys
    id: tuple[str, ...]
    has_id: tuple[bool, ...]
    position: tuple[int, ...]
    question: tuple[str, ...]
    hint: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]
    golds: tuple[tuple[str, ...], ...]
    category: tuple[str, ...]
    weight: tuple[int, ...]
    images: tuple[tuple[str, ...], ...]
    image_name: tuple[str, ...]
    group: tuple[str, ...]
    group_size: tuple[int, ...]
    original: tuple[bool, ...]
    key: tuple[str | None, ...]
    cluster: tuple[str, ...]
    faults: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, task: str, keys: Keys, items: Items) -> "Questions":
        return cls(task, keys, **{name: tuple(getattr(item, name) for item in items) for name in _COLUMNS})

    def __len__(self) -> int:
        return len(self.id)

    def __hash__(self) -> int:
        return hash((self.task, self.keys, self.id[:10], len(self)))

    def new_items(self) -> list[Item]:
        return list(map(Item, *(getattr(self, name) for name in _COLUMNS)))

    @cached_property
    def items(self) -> Items:
        """The rows one by one, for what shows or checks their text. They must not be changed."""
        return self.new_items()

    @cached_property
    def key_codes(self) -> Ints:
        """Numbers that are equal where keys are. A row with no key gets one that no other task has."""
        return _codes(key or (self.task, own) for key, own in zip(self.key, self.id, strict=True))

    @cached_property
    def cluster_codes(self) -> Ints:
        return _codes(cluster or UNKNOWN_CLUSTER for cluster in self.cluster)

    @cached_property
    def changed(self) -> dict[int, str]:
        """By row, the fault that makes it another question than the one with its key."""
        faults = ((row, kind) for row, kinds in enumerate(self.faults) for kind in kinds)
        return {row: kind for row, kind in faults if kind != LEFT_IN_ENGLISH}

    @cached_property
    def left_in_english(self) -> int:
        return sum(LEFT_IN_ENGLISH in kinds for kinds in self.faults)

    @cached_property
    def unanswered(self) -> Outcomes:
        """The columns that a metric needs, still without any reading."""
        return Outcomes(
            reading=texts([]),
            gold=texts([golds[0] for golds in self.golds]),
            weight=np.array(self.weight),
            category=texts(self.category),
            group=group_numbers(self.group),
            group_size=np.array(self.group_size),
            original=np.array(self.original),
        )


class Answers(NamedTuple):
    replies: tuple[str, ...]
    readings: Mapping[str, Texts]  # by reader, as the run itself made them


class Probabilities(NamedTuple):
    """Of a likelihood run, with a row for each question."""

    shares: Floats  # each allowed answer's part of their probability, in their order, and then NaN
    scores: Floats  # a column for each of LikelihoodScores


@dataclass(frozen=True, eq=False)
class TaskLog:
    """The questions, and what became of each."""

    questions: Questions
    prompt_hash: tuple[str, ...]  # of the text that the back end was given
    ending: Texts  # "" where it is not known
    reading: Texts  # the multilingual reader's
    read_answers: Callable[[], Answers]  # those of many runs would not fit in memory
    probabilities: Probabilities | None = None

    def __len__(self) -> int:
        return len(self.questions)

    @cached_property
    def replies(self) -> Sequence[str]:
        return self.read_answers().replies

    def outcomes(self, reader: str) -> Outcomes:
        reading = self.reading if reader == MULTILINGUAL else self.read_answers().readings[reader]
        likelihood = self.probabilities.scores if self.probabilities else None
        return replace(self.questions.unanswered, reading=reading, likelihood=likelihood)

    def ended(self, *endings: str) -> Mask:
        return np.asarray(np.any([self.ending == ending for ending in endings], axis=0))


def _codes(labels: Iterable[object]) -> Ints:
    """Joins on numbers are far quicker than on text. A hash has 64 bits, so no two labels share one."""
    return np.fromiter(map(hash, labels), np.int64)


@dataclass(frozen=True, eq=False)
class TaskRun:
    spec: TaskSpec
    results: Mapping[str, Any]  # the stored scores, by "metric,filter"
    rows: int  # how many were asked
    all_rows: int  # how many the task has
    log: TaskLog | None = None
    log_fault: str = ""  # why there is no log
    reader: str = HEADLINE_READER  # whose readings its figures come from

    @property
    def benchmark(self) -> Benchmark:
        return self.spec.benchmark

    @property
    def language(self) -> str:
        return self.spec.language

    @property
    def name(self) -> str:
        return self.benchmark.task(self.language)

    @property
    def partial(self) -> bool:
        return self.rows < self.all_rows

    @property
    def data_rows(self) -> int:
        """How many rows the data has before a subset is drawn from it."""
        return int(self.spec.source["rows"]) if self.spec.subset else self.all_rows

    @property
    def table(self) -> TaskLog:
        """The log, for callers that have made sure of it."""
        assert self.log is not None
        return self.log

    @property
    def questions(self) -> Questions:
        return self.table.questions

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.table.outcomes(self.reader)

    @cached_property
    def answers(self) -> list[tuple[str, ...]]:
        """Those that each question allows."""
        options = self.questions.options
        allowed = {each: self.benchmark.kind.answers(each) for each in set(options)}
        return [allowed[each] for each in options]

    @property
    def choices(self) -> Floats:
        """How many answers each question allows. An open one allows any, so guessing earns nothing."""
        return np.array([len(answers) or np.inf for answers in self.answers], np.float64)

    def ids_ending(self, *endings: str) -> list[str]:
        if not self.log:
            return []
        return [self.questions.id[row] for row in np.flatnonzero(self.log.ended(*endings))]

    def score(self, metric: str, reader: str | None = None) -> float:
        value = self.results.get(f"{metric},{reader or self.reader}")
        return float(value) if isinstance(value, int | float) else math.nan


@dataclass(frozen=True, eq=False)
class Run:
    spec: RunSpec
    label: str  # the model's name, and more where that would not tell two runs apart
    date: str
    files: tuple[Path, ...]  # several where one model's tasks were run in turn
    tasks: Mapping[str, TaskRun]
    capped: int | None = None  # the replies that were cut off at the token limit, where the back end says
    extended: int = 0  # the replies that got the thinking budget
    reasoned_anyway: int = 0  # the replies that reason although thinking was switched off
    greedy: bool = True  # False where a server refused the settings for it
    same_model: bool = True  # False where a server could not show that it kept its model
    unfinished: str = ""  # a later attempt in its folder that did not finish
    training: int | None = None  # which one, where the checkpoints of several have the same name
    commands: tuple[tuple[str, ...], ...] = ()  # the words of those that repeat it. lm-eval records none

    @property
    def model(self) -> str:
        return self.spec.model

    @property
    def step(self) -> int | None:
        return self.spec.step

    @property
    def blind(self) -> bool:
        return any(task.blind for task in self.spec.tasks.values())

    @property
    def by_likelihood(self) -> bool:
        return any(task.method == LIKELIHOOD for task in self.spec.tasks.values())

    def has_model_of(self, other: "Run") -> bool:
        """The checkpoints of a model in memory or on a server may differ in nothing but their steps."""
        unlike = self.spec.diff(other.spec, Aspect.MODEL)
        # Two back ends describe the same weights differently, so then the name has to do.
        same_weights = not unlike or ("backend" in unlike and "model" not in unlike)
        ours, theirs = self.spec.weights, other.spec.weights
        disproved = ours.series in theirs.not_same_as or theirs.series in ours.not_same_as
        return same_weights and not disproved and len({self.step, other.step} - {None}) < 2

    @property
    def series(self) -> str:
        """The name that the checkpoints of one training run have in common."""
        name = STEP.sub("", self.model).replace("//", "/").strip("/\\-_ ")
        return f"{name} (training {self.training})".strip() if self.training else name

    def of(self, benchmark: Benchmark) -> dict[str, TaskRun]:
        """A benchmark's tasks by language code, English first."""
        return {task.language: task for task in self.tasks.values() if task.benchmark.name == benchmark.name}

    def english_beside(self, task: TaskRun) -> TaskRun | None:
        """The original of a translated task, where both have their sample logs."""
        if task.benchmark.parallel is False:
            return None
        english = self.tasks.get(task.benchmark.task(ENGLISH))
        return english if english and english is not task and english.log and task.log else None

    def read_by(self, reader: str) -> "Run":
        return replace(self, tasks={name: replace(task, reader=reader) for name, task in self.tasks.items()})

    def differences(self, other: "Run", task: str, *aspects: Aspect) -> Differences:
        """The specs' differences in a task, but for limits on a reply's length that made none."""
        found = self.spec.diff(other.spec, *aspects, task=task)
        if CAP in found and all(found[CAP]):
            stricter = self if found[CAP][0] < found[CAP][1] else other
            if stricter._never_cut(task):
                del found[CAP]
        if THINKING_BUDGET in found and not (
            self._lacked_budget(other, task) or other._lacked_budget(self, task)
        ):
            del found[THINKING_BUDGET]
        return found

    def _never_cut(self, name: str) -> bool:
        task = self.tasks[name]
        endings_known = task.log and all(task.log.ending)
        return self.capped == 0 or bool(endings_known and not task.ids_ending(CUT_OFF, IN_REASONING))

    def _lacked_budget(self, other: "Run", name: str) -> bool:
        """Whether its cap cut reasoning that the other run would have let finish."""
        if self.spec.thinking_budget or not other.spec.thinking_budget:
            return False
        return bool(
            self.tasks[name].ids_ending(IN_REASONING) or (other.extended and not self._never_cut(name))
        )

    @cached_property
    def marks(self) -> dict[str, str]:
        """What sets its scores apart from the benchmarks' own, each with its meaning."""
        specs = self.spec.tasks.values()
        marks = [mark for spec in specs for mark in spec.marks]
        if any(task.partial for task in self.tasks.values()):
            marks.append(PARTIAL)
        if not self.greedy or any(spec.decoding.get("temperature") for spec in specs):
            marks.append(NOT_GREEDY)
        if not self.same_model:
            marks.append(UNPROVEN_MODEL)
        if any(task.log and task.questions.left_in_english for task in self.tasks.values()):
            marks.append(PARTLY_ENGLISH)
        if any(spec.golds_unchecked for spec in specs):
            marks.append(UNCHECKED_GOLDS)
        meanings = _MEANINGS | {subset_mark(spec.subset): _SUBSET_MEANING for spec in specs if spec.subset}
        return {mark: meanings[mark] for mark in marks}

    @property
    def title(self) -> str:
        return self.label + "".join(f" ({mark})" for mark in self.marks)

    @cached_property
    def notes(self) -> list[str]:
        """What its marks mean, and all else that bears on its scores."""
        return [*self.marks.values(), *self._run_notes(), *self._task_notes()]

    def _run_notes(self) -> Iterator[str]:
        tasks = self.tasks.values()
        if names := [task.name for task in tasks if _is_excerpt(task)]:
            yield f"The data of {listed(names)} has fewer rows than the published benchmark."
        if len(self.files) > 1:
            yield f"Joined from {len(self.files)} results files with the same model name and settings."
        if names := [task.name for task in tasks if _circles_stand_for_images(task)]:
            yield f"{listed(names)}: the images are unknown, so intervals assume one question per image."
        if self.capped:
            yield f"The token limit (--max-new-tokens) cut off {self.capped:,} of the run's replies."
        if self.reasoned_anyway:
            yield f"Thinking was switched off, yet {self.reasoned_anyway:,} of the replies have reasoning."
        if self.unfinished:
            yield f"A later run in this folder did not finish ({self.unfinished})."

    def _task_notes(self) -> Iterator[str]:
        for name, task in self.tasks.items():
            if ids := task.ids_ending(REFUSED):
                failed = f"{len(ids):,} requests failed or were refused"
                yield f"{name}: {failed}, and count as unread: {listed(ids)}."
        yield from note_lines({name: task.spec.source.get("notes", ()) for name, task in self.tasks.items()})


def note_lines(notes_by_task: Mapping[str, Iterable[str]]) -> list[str]:
    """Each note once, with the tasks that have it."""
    tasks_with: dict[str, list[str]] = {}
    for name, notes in notes_by_task.items():
        for note in notes:
            tasks_with.setdefault(note, []).append(name)
    return [f"{listed(names)}: {note}." for note, names in tasks_with.items()]


def published_rows(benchmark: Benchmark, rotated: bool) -> int:
    """How many rows the whole benchmark has, each as often as it weighs. 0 where its file does not say."""
    lacks_rotations = benchmark.kind.rotates and not rotated
    return int(benchmark.about.get("originals" if lacks_rotations else "rows", 0))


def _is_excerpt(task: TaskRun) -> bool:
    if task.log:
        weight, rotated = float(task.outcomes.weight.mean()), bool(task.outcomes.group_size.max() > 1)
    else:
        weight, rotated = len(task.benchmark.splits) or 1, False
    held = task.data_rows
    return not task.spec.sample and weight * held < _NEARLY_ALL * published_rows(task.benchmark, rotated)


def _circles_stand_for_images(task: TaskRun) -> bool:
    if not (task.log and task.benchmark.kind.rotates):
        return False
    return not all(map(any, zip(task.questions.images, task.questions.image_name, strict=True)))


def language_rank(code: str) -> tuple[int, str]:
    """The paper's languages, then any other."""
    return [*PAPER_LANGUAGES, code].index(code), code


def _benchmark_rank(benchmark: Benchmark) -> tuple[int, str]:
    return [*PAPER, benchmark.name].index(benchmark.name), benchmark.name


def in_order(tasks: Iterable[TaskRun]) -> dict[str, TaskRun]:
    ranked = sorted(tasks, key=lambda task: (_benchmark_rank(task.benchmark), language_rank(task.language)))
    return {task.name: task for task in ranked}


def benchmarks_of(runs: Iterable[Run]) -> list[Benchmark]:
    """One for each name, the paper's first."""
    found = {task.benchmark.name: task.benchmark for run in runs for task in run.tasks.values()}
    return sorted(found.values(), key=_benchmark_rank)
