"""Sample logs, in lm-eval's layout: a line for each row and reader. This is their one writer and reader."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..data.align import set_clusters
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.hooks import read_doc
from ..pack.items import IN_REASONING, UNREAD, Doc, Item, tuple_of
from ..pack.languages import ENGLISH
from ..pack.metrics import Outcome, Outcomes, get_metric, texts
from ..pack.readers import READERS
from ..pack.readers.reasoning import ends_in_reasoning
from .run import HEADLINE_READER
from .spec import TaskSpec
from .table import Keys, Questions, Table

MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

Sample = dict[str, Any]  # the part of a line that is the same for each reader
T = TypeVar("T")

_CHUNK = 1 << 18
_STRING_OVERHEAD = 60  # the bytes that a string takes beside its characters


def sample_of(row: int, doc: Doc, reply: str, arguments: Sequence[Any] = ()) -> Sample:
    """`arguments` are those of lm-eval's request, the prompt first. Saved replies have none."""
    sample = {"doc_id": row, "doc": doc, "target": doc["gold"], "arguments": {}, "resps": [[reply]]}
    if arguments:
        sample["arguments"] = {"gen_args_0": {f"arg_{place}": value for place, value in enumerate(arguments)}}
        sample["doc_hash"] = _hash(msgspec.json.format(_json_text(doc), indent=2))
        sample["prompt_hash"] = _hash(arguments[0])
        sample["target_hash"] = _hash(doc["gold"])
    return sample


_json_text = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_ascii_json = json.JSONEncoder(check_circular=False).encode


def _hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


@dataclass(frozen=True)
class ScoredTask:
    """A task's replies, on their way to a sample log and to its entries in the results."""

    name: str
    benchmark: Benchmark
    config: Mapping[str, Any]  # lm-eval's, with the task's metadata
    samples: Sequence[Sample]
    all_rows: int

    @cached_property
    def readings(self) -> dict[str, list[str]]:
        kind = self.benchmark.kind
        return {
            reader: [read_doc(sample["resps"][0][0], sample["doc"], reader, kind) for sample in self.samples]
            for reader in READERS
        }

    @cached_property
    def outcomes(self) -> dict[str, list[Outcome]]:
        items = [Item.from_doc(sample["doc"]) for sample in self.samples]
        outcome = partial(Outcome.of, self.benchmark)
        return {reader: list(map(outcome, items, readings)) for reader, readings in self.readings.items()}

    @cached_property
    def scores(self) -> dict[str, float]:
        """By "metric,reader"."""
        scores = {}
        for reader, rows in self.outcomes.items():
            columns = Outcomes.of(rows)
            for name in self.benchmark.metrics:
                scores[f"{name},{reader}"] = get_metric(self.benchmark, name).score(columns)
        return scores

    def write_log(self, file: Path) -> None:
        metrics = self.benchmark.metrics
        with file.open("w", encoding="utf-8") as log:
            for reader in READERS:
                rows = zip(self.samples, self.readings[reader], self.outcomes[reader], strict=True)
                for sample, reading, outcome in rows:
                    read = {"filtered_resps": [reading], "filter": reader, "metrics": metrics}
                    log.write(_ascii_json(sample | read | dict.fromkeys(metrics, outcome)) + "\n")


class _Doc(msgspec.Struct, gc=False):
    """The keys of `Item.to_doc`, typed for a quick parser."""

    id: str
    has_id: bool
    position: int
    question: str
    hint: str
    options: tuple[str, ...]
    gold: str
    category: str
    image: str
    image_name: str
    unit: str
    unit_size: int
    original: bool
    key: str | None = None
    cluster: str = ""
    faults: tuple[str, ...] = ()
    ending: str | None = None


class _Line(msgspec.Struct, gc=False):
    doc_id: int
    doc: _Doc
    resps: tuple[tuple[str, ...], ...]
    filter: str
    filtered_resps: tuple[str]
    prompt_hash: str = ""


_decode = msgspec.json.Decoder(_Line).decode_lines


@dataclass
class LogReader:
    """Reads any number of runs' logs. They share what is equal, and replies beyond `room` stay on disk."""

    room: float = math.inf  # in bytes
    _shared: dict[Any, Any] = field(default_factory=dict)

    def read(self, file: Path, spec: TaskSpec) -> Table:
        """Raises one of MALFORMED for a log that is not whole."""
        lines, readings = _read(file)
        replies = tuple(line.resps[0][0] for line in lines)
        in_reasoning, endings = cache(ends_in_reasoning), []
        for line, reply in zip(lines, replies, strict=True):
            # lm-eval's own back ends do not say how a reply ended.
            cut = not line.doc.ending and line.filtered_resps[0] == UNREAD and in_reasoning(reply)
            endings.append(IN_REASONING if cut else line.doc.ending or "")
        self.room -= sum(map(len, replies)) + _STRING_OVERHEAD * len(replies)
        return Table(
            questions=self.shared(_questions([line.doc for line in lines], spec)),
            prompt_hash=self.shared(tuple(line.prompt_hash for line in lines)),
            ending=texts(_interned(endings)),
            readings={reader: texts(_interned(column)) for reader, column in readings.items()},
            read_replies=partial(tuple, replies)
            if self.room >= 0
            else partial(_replies, file.resolve(), hash(replies)),
        )

    def shared(self, value: T) -> T:
        found: T = self._shared.setdefault(value, value)
        return found


def _read(file: Path) -> tuple[list[_Line], dict[str, list[str]]]:
    """The headline reader's lines in the order of their rows, and each reader's readings."""
    lines: dict[int, _Line] = {}
    readings: dict[str, dict[int, str]] = {reader: {} for reader in READERS}
    for line in _lines(file):
        readings[line.filter][line.doc_id] = line.filtered_resps[0]
        if line.filter == HEADLINE_READER:
            lines[line.doc_id] = line
    rows = sorted(lines)
    return [lines[row] for row in rows], {
        reader: [read[row] for row in rows] for reader, read in readings.items()
    }


def _lines(file: Path) -> Iterator[_Line]:
    with file.open("rb") as log:
        while chunk := log.read(_CHUNK) + log.readline():
            try:
                yield from _decode(chunk)
            except msgspec.DecodeError:
                # Python writes NaN and lone surrogates, which strict JSON does not have.
                parsed = (json.loads(line) for line in chunk.splitlines() if line.strip())
                yield from (msgspec.convert(sample, _Line) for sample in parsed)


def _replies(file: Path, digest: int) -> Sequence[str]:
    try:
        replies = tuple(line.resps[0][0] for line in _read(file)[0])
    except (OSError, *MALFORMED):
        replies = ()
    if hash(replies) != digest:
        raise InputError(f"{file} is damaged, or has changed since its run was opened.")
    return replies


def _questions(docs: Sequence[_Doc], spec: TaskSpec) -> Questions:
    columns = dict(
        zip(_Doc.__struct_fields__, zip(*map(msgspec.structs.astuple, docs), strict=True), strict=True)
    )
    questions = Questions(
        task=spec.benchmark.task(spec.language),
        keys=_logged_keys(spec) if any(columns["cluster"]) else Keys(),
        id=columns["id"],
        has_id=columns["has_id"],
        position=columns["position"],
        question=_interned(columns["question"]),
        hint=columns["hint"],
        options=columns["options"],
        golds=tuple(map(cache(tuple_of), columns["gold"])),
        category=_interned(columns["category"]),
        weight=tuple(map(cache(spec.benchmark.weight), columns["category"])),
        images=tuple(map(cache(tuple_of), columns["image"])),
        image_name=_interned(columns["image_name"]),
        group=columns["unit"],
        group_size=columns["unit_size"],
        original=columns["original"],
        key=columns["key"],
        cluster=_interned(columns["cluster"]),
        faults=columns["faults"],
    )
    if any(questions.cluster):
        return questions
    # Logs of 0.1 and 0.2 have none, nor have saved replies without their data.
    items = questions.new_items()
    set_clusters(items, spec.benchmark, spec.language)
    return Questions.of(questions.task, questions.keys, items)


def _logged_keys(spec: TaskSpec) -> Keys:
    if spec.language == ENGLISH:
        return Keys(spec.source["fingerprint"], "id")
    alignment = spec.source.get("alignment")
    return Keys(alignment["english"], alignment["by"], alignment["copy"]) if alignment else Keys()


def _interned(column: Iterable[str]) -> tuple[str, ...]:
    """With one string for all that are equal."""
    first: dict[str, str] = {}
    return tuple([first.setdefault(text, text) for text in column])
