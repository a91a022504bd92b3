"""Read the sample logs of our tasks, for any number of runs.

Runs on the same data differ only in their replies. So they share one list of items, which also lets all that
follows from the questions alone be worked out once, and replies that there is no room for stay on disk.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import IN_REASONING, Item
from ..pack.metrics import Outcome
from ..pack.readers import READERS
from ..pack.readers.reasoning import ends_in_reasoning
from .run import HEADLINE_READER, Log

MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

_READ_WHOLE = 2  # runs, which are compared item by item
_CHUNK = 1 << 18
_OBJECT = 60  # the bytes that a string takes beside its characters


class _Line(msgspec.Struct, gc=False):
    doc_id: int
    doc: msgspec.Raw
    resps: list[list[str]]
    filter: str
    filtered_resps: tuple[str]
    prompt_hash: str = ""


_decode = msgspec.json.Decoder(_Line).decode_lines


def _chunks(file: Path) -> Iterator[list[_Line]]:
    with file.open("rb") as log:
        while chunk := log.read(_CHUNK) + log.readline():
            try:
                yield _decode(chunk)
            except msgspec.DecodeError:
                yield [_lenient(line) for line in chunk.splitlines() if line.strip()]


def _lenient(line: bytes) -> _Line:
    """Python writes NaN and lone surrogates, which strict JSON does not have."""
    sample = json.loads(line)
    sample["doc"] = msgspec.Raw(json.dumps(sample["doc"]))
    return _Line(**{key: sample[key] for key in _Line.__struct_fields__ if key in sample})


@dataclass
class _Questions:
    benchmark: Benchmark
    items: list[Item]
    prompts: list[str]

    @cached_property
    def outcome(self) -> Callable[[int, str], Outcome]:
        benchmark, items = self.benchmark, self.items
        return cache(lambda row, reading: Outcome.of(benchmark, items[row], reading))


@dataclass
class LogReader:
    room: float  # for replies, in characters
    headline_only: bool = False  # whether the other reader's readings can wait, where there are many runs
    _logs_read: Counter[str] = field(default_factory=Counter)
    _docs: dict[str, dict[bytes, tuple[Item, str]]] = field(default_factory=dict)  # of each task's last log
    _questions: dict[str, list[_Questions]] = field(default_factory=dict)

    def read(self, file: Path, task: str, benchmark: Benchmark, expected: int) -> Log:
        """Raises one of MALFORMED for a log that is not whole. It should have `expected` rows."""
        self._logs_read[task] += 1
        skimming = self.headline_only and self._logs_read[task] > _READ_WHOLE
        rows: dict[int, tuple[bytes, str, str]] = {}
        readings: dict[str, dict[int, str]] = {it: {} for it in ([HEADLINE_READER] if skimming else READERS)}
        for lines in _chunks(file):
            for reader, read in readings.items():
                read.update({it.doc_id: it.filtered_resps[0] for it in lines if it.filter == reader})
            rows |= {
                it.doc_id: (bytes(it.doc), it.resps[0][0], it.prompt_hash)
                for it in lines
                if it.filter == HEADLINE_READER
            }
            # lm-eval writes one reader's lines after the other's, so this leaves half of the file.
            if skimming and len(rows) == expected:
                break
        order = sorted(rows)
        docs, replies, prompts = map(list, zip(*map(rows.__getitem__, order), strict=True))
        known = self._docs.get(task, {})
        parsed = [known.get(doc) or _item_and_ending(doc) for doc in docs]
        for item, _ in parsed:
            item.weight = benchmark.weight(item.category)
        ending_of = cache(lambda reply: IN_REASONING if ends_in_reasoning(reply) else "")
        endings = [ending or ending_of(reply) for (_, ending), reply in zip(parsed, replies, strict=True)]
        asked = self._shared(task, _Questions(benchmark, [item for item, _ in parsed], prompts))
        self._docs[task] = dict(zip(docs, parsed, strict=True))
        outcomes = {
            reader: list(map(asked.outcome, count(), map(read.__getitem__, order)))
            for reader, read in readings.items()
        }
        self.room -= sum(map(len, replies)) + _OBJECT * len(replies)
        on_disk = _RepliesOnDisk(file.resolve(), hash(tuple(replies)))
        kept = replies if self.room >= 0 else on_disk
        if skimming:
            outcomes = _OutcomesOnDisk(outcomes, on_disk, asked.outcome)
        return Log(
            asked.items, kept, asked.prompts if prompts == asked.prompts else prompts, outcomes, endings
        )

    def _shared(self, task: str, new: _Questions) -> _Questions:
        known = self._questions.setdefault(task, [])
        for old in known:
            if old.items == new.items and old.benchmark.to_json() == new.benchmark.to_json():
                return old
        known.append(new)
        return new


def _item_and_ending(text: bytes) -> tuple[Item, str]:
    doc = json.loads(text.decode())
    return Item.from_doc(doc), doc.get("ending") or ""


@dataclass(eq=False)
class _RepliesOnDisk(Sequence[str]):
    """Read again on first use."""

    file: Path
    digest: int

    def rows(self, reader: str) -> list[tuple[str, str]]:
        """Each reply with its reading."""
        try:
            lines = (it for chunk in _chunks(self.file) for it in chunk if it.filter == reader)
            by_row = {it.doc_id: (it.resps[0][0], it.filtered_resps[0]) for it in lines}
        except (OSError, *MALFORMED):
            by_row = {}
        rows = [by_row[row] for row in sorted(by_row)]
        if hash(tuple(reply for reply, _ in rows)) != self.digest:
            raise InputError(f"{self.file} is damaged, or has changed since its run was opened.")
        return rows

    @cached_property
    def _replies(self) -> list[str]:
        return [reply for reply, _ in self.rows(HEADLINE_READER)]

    def __len__(self) -> int:
        return len(self._replies)

    def __getitem__(self, row: Any) -> Any:
        return self._replies[row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._replies)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._replies == list(other)


class _OutcomesOnDisk(dict[str, list[Outcome]]):
    """A reader's that are not yet here are read on first use."""

    def __init__(
        self, known: dict[str, list[Outcome]], log: _RepliesOnDisk, outcome: Callable[[int, str], Outcome]
    ) -> None:
        super().__init__(known)
        self._log, self._outcome = log, outcome

    def __missing__(self, reader: str) -> list[Outcome]:
        self[reader] = [
            self._outcome(row, reading) for row, (_, reading) in enumerate(self._log.rows(reader))
        ]
        return self[reader]
