"""What is known of one model's evaluation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..pack.benchmarks import PAPER, Benchmark
from ..pack.items import Item
from ..pack.languages import PAPER_LANGUAGES
from ..pack.metrics import Outcome
from ..pack.readers import READERS
from .folder import STEP

HEADLINE_READER, PAPER_READER = READERS


@dataclass(frozen=True)
class Log:
    """A task's sample log, one entry a row in each list. Runs share equal lists, so none may be changed."""

    items: list[Item]
    replies: Sequence[str]
    prompts: list[str]  # digests of the text that lm-eval handed to the back end
    outcomes: dict[str, list[Outcome]]  # by reader, with the readings that the run itself made
    endings: list[str] = field(default_factory=list)  # what became of each reply; "" where it is not known
    # By metric, those that were made to check the log, each with the outcomes that it is of.
    tallies: dict[str, tuple[list[Outcome], NDArray[np.uint16]]] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, eq=False)
class TaskRun:
    benchmark: Benchmark
    language: str
    results: Mapping[str, Any]  # by "metric,filter"
    version: str
    data: str | None
    prompt: str | None  # None for saved replies
    sample: bool
    source: Mapping[str, Any]
    decoding: Mapping[str, Any]  # empty for saved replies
    rows: int  # how many were asked
    all_rows: int  # how many the data has
    log: Log | None
    log_fault: str = ""  # why there is no log
    golds: str | None = None  # the setting; None in runs from before there was one
    subset: float | None = None  # the share of the images that was asked; None for all of them
    blind: bool = False  # asked without the image
    reader: str = HEADLINE_READER  # whose readings its figures come from

    @property
    def name(self) -> str:
        return self.benchmark.task(self.language)

    @property
    def partial(self) -> bool:
        return self.rows < self.all_rows

    @cached_property
    def logged(self) -> Log:
        """The log, for callers that have made sure of it."""
        assert self.log is not None
        return self.log

    @property
    def outcomes(self) -> list[Outcome]:
        return self.logged.outcomes[self.reader]

    @cached_property
    def _endings(self) -> set[str]:
        return set(self.log.endings if self.log else ())

    def ids_ending(self, *endings: str) -> list[str]:
        if self._endings.isdisjoint(endings):
            return []
        rows = zip(self.logged.items, self.logged.endings, strict=False)
        return [item.id for item, ending in rows if ending in endings]

    def score(self, metric: str, reader: str | None = None) -> float:
        value = self.results.get(f"{metric},{reader or self.reader}")
        return float(value) if isinstance(value, int | float) else math.nan


@dataclass(frozen=True, eq=False)
class Run:
    label: str  # the model's name, and more where that would not tell two runs apart
    model: str
    date: str
    files: tuple[Path, ...]  # several where one model's tasks were run in turn
    backend: str
    model_args: Any
    engine: Any  # what `mvlm-hf` and `mvlm-api` know the model by
    capped: int | None  # replies that they saw cut off at the token limit
    limit: float | None
    system_instruction: str | None
    chat_template: bool  # whether --apply_chat_template was given
    lm_eval_version: str | None
    tasks: dict[str, TaskRun]
    greedy: bool = True  # False where a server refused the settings for it
    same_model: bool = True  # False where a server could not show that it kept its model
    thinking_budget: int | None = None  # the larger cap for reasoning that the default one cut
    extended: int = 0  # the replies that got it
    step: int | None = None  # of training, for a checkpoint

    @property
    def template_arguments(self) -> Any:
        return (self.engine or {}).get("chat_template_args") or {}

    @property
    def blind(self) -> bool:
        return any(task.blind for task in self.tasks.values())

    @property
    def series(self) -> str:
        """The name that the checkpoints of one training run have in common."""
        return STEP.sub("", self.model).strip("/\\-_ ")

    def read_by(self, reader: str) -> "Run":
        if all(task.reader == reader for task in self.tasks.values()):
            return self
        return replace(self, tasks={name: replace(task, reader=reader) for name, task in self.tasks.items()})

    def of(self, benchmark: Benchmark) -> dict[str, TaskRun]:
        """A benchmark's tasks by language code, English first."""
        return {task.language: task for task in self.tasks.values() if task.benchmark.name == benchmark.name}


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
