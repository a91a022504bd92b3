"""A task's rows in a run, as columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..pack.items import LEFT_IN_ENGLISH, Item, Items
from ..pack.metrics import Ints, Mask, Outcomes, Texts, group_numbers, texts
from ..pack.readers import MULTILINGUAL

UNKNOWN_CLUSTER = 0

_COLUMNS = [field.name for field in fields(Item)]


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


@dataclass(frozen=True, eq=False)
class TaskLog:
    """The questions, and what became of each."""

    questions: Questions
    prompt_hash: tuple[str, ...]  # of the text that the back end was given
    ending: Texts  # "" where it is not known
    reading: Texts  # the multilingual reader's
    read_answers: Callable[[], Answers]  # those of many runs would not fit in memory

    def __len__(self) -> int:
        return len(self.questions)

    @cached_property
    def replies(self) -> Sequence[str]:
        return self.read_answers().replies

    def outcomes(self, reader: str) -> Outcomes:
        reading = self.reading if reader == MULTILINGUAL else self.read_answers().readings[reader]
        return replace(self.questions.unanswered, reading=reading)

    def ended(self, *endings: str) -> Mask:
        return np.asarray(np.any([self.ending == ending for ending in endings], axis=0))


def _codes(labels: Iterable[object]) -> Ints:
    """Joins on numbers are far quicker than on text. A hash has 64 bits, so no two labels share one."""
    return np.fromiter(map(hash, labels), np.int64)
