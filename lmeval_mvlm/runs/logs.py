"""Sample logs, in lm-eval's layout: a line for each row and reader. This is their one writer and reader."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.grouping import set_clusters
from ..pack.hooks import read_doc
from ..pack.items import IN_REASONING, UNREAD, Doc, Item, tuple_of
from ..pack.kinds import lettered
from ..pack.likelihood import LOGPROBS, LikelihoodScores, answer_shares
from ..pack.metrics import Outcome, Outcomes, Texts, get_metric, metrics_of, texts
from ..pack.readers import READERS
from ..pack.readers.reasoning import ends_in_reasoning
from ..pack.settings import LIKELIHOOD
from .run import HEADLINE_READER, Answers, Keys, Probabilities, Questions, TaskLog
from .spec import MALFORMED, TaskSpec

LogLine = dict[str, Any]  # the part of a line that is the same for each reader

_ENDING = b', "ending": '
_CHUNK = 1 << 18
_STRING_OVERHEAD = 60  # the bytes that a string takes beside its characters


def log_line(row: int, doc: Doc, reply: str, arguments: Sequence[Any] = ()) -> LogLine:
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
    samples: Sequence[LogLine]
    all_rows: int

    @property
    def metrics(self) -> list[str]:
        metadata = self.config["metadata"]
        return metrics_of(self.benchmark, metadata.get("method"), metadata["prompt"])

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
        logprobs = [sample["doc"].get(LOGPROBS) for sample in self.samples]
        return {
            reader: list(map(Outcome.of, items, read, logprobs)) for reader, read in self.readings.items()
        }

    @cached_property
    def scores(self) -> dict[str, float]:
        """By "metric,reader"."""
        scores = {}
        for reader, rows in self.outcomes.items():
            columns = Outcomes.of(rows)
            for name in self.metrics:
                scores[f"{name},{reader}"] = get_metric(self.benchmark, name).score(columns)
        return scores

    def write_log(self, file: Path) -> None:
        metrics = self.metrics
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
    golds: tuple[str, ...] = ()
    images: tuple[str, ...] = ()


class _Line(msgspec.Struct, gc=False):
    doc_id: int
    doc: msgspec.Raw  # parsed only if no other run has had it
    resps: tuple[tuple[str, ...], ...]
    filter: str
    filtered_resps: tuple[str]
    prompt_hash: str = ""


_decode_lines = msgspec.json.Decoder(_Line).decode_lines
_decode_docs = msgspec.json.Decoder(list[_Doc]).decode


@dataclass
class LogReader:
    """Reads any number of runs' logs. Equal questions are kept once. Replies beyond `room` stay on disk."""

    room: float = math.inf  # for replies, in bytes
    _questions: dict[object, Questions] = field(default_factory=dict)
    _prompt_hashes: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)

    def read(self, file: Path, spec: TaskSpec, rows: int) -> TaskLog:
        """Raises one of MALFORMED for a log that is not whole. `rows` is how many it should have."""
        has_room = self.room > 0
        by_reader = _read(file, None if has_room else rows)
        lines = by_reader[HEADLINE_READER]
        answers = _answers(by_reader)
        self.room -= sum(map(len, answers.replies)) + _STRING_OVERHEAD * len(lines)
        # Runs on the same data have the same docs. Only a doc's tail, from `ending` on, is about the reply.
        docs, _, tails = zip(*[bytes(line.doc).partition(_ENDING) for line in lines], strict=True)
        cache_key = hash(docs), spec.benchmark.task(spec.language), _logged_keys(spec), *spec.benchmark.splits
        if cache_key not in self._questions:
            self._questions[cache_key] = _questions(lines, spec)
        prompt_hashes = tuple([line.prompt_hash for line in lines])
        questions = self._questions[cache_key]
        parsed: dict[bytes, Any] = {
            tail: json.loads(b'{"ending": ' + tail) if tail else {} for tail in set(tails)
        }
        tails_by_row = [parsed[tail] for tail in tails]
        return TaskLog(
            questions=questions,
            prompt_hash=self._prompt_hashes.setdefault(prompt_hashes, prompt_hashes),
            ending=_endings(tails_by_row, answers),
            probabilities=_probabilities(tails_by_row, questions, spec)
            if spec.method == LIKELIHOOD
            else None,
            reading=answers.readings[HEADLINE_READER],
            read_answers=partial(Answers, *answers)
            if has_room
            else partial(_reread, file.resolve(), hash(answers.replies)),
        )


def _read(file: Path, enough: int | None = None) -> dict[str, list[_Line]]:
    """Each reader's lines in the order of their rows, or only the headline reader's once it has `enough`."""
    lines: dict[str, dict[int, _Line]] = {reader: {} for reader in READERS}
    for chunk in _chunks(file):
        for line in chunk:
            lines[line.filter][line.doc_id] = line
        if len(lines[HEADLINE_READER]) == enough:  # the other reader's half of the file is not needed
            lines = {HEADLINE_READER: lines[HEADLINE_READER]}
            break
    rows = sorted(lines[HEADLINE_READER])
    return {reader: [by_row[row] for row in rows] for reader, by_row in lines.items()}


def _chunks(file: Path) -> Iterator[list[_Line]]:
    with file.open("rb") as log:
        while chunk := log.read(_CHUNK) + log.readline():
            try:
                yield _decode_lines(chunk)
            except msgspec.DecodeError:
                yield [_lenient(line) for line in chunk.splitlines() if line.strip()]


def _lenient(line: bytes) -> _Line:
    """Python writes NaN and lone surrogates, which strict JSON does not have."""
    sample = json.loads(line)
    sample["doc"] = msgspec.Raw(json.dumps(sample["doc"]))
    return _Line(**{key: sample[key] for key in _Line.__struct_fields__ if key in sample})


def _answers(by_reader: Mapping[str, Sequence[_Line]]) -> Answers:
    readings = {
        reader: texts(_interned([line.filtered_resps[0] for line in lines]))
        for reader, lines in by_reader.items()
    }
    return Answers(tuple([line.resps[0][0] for line in by_reader[HEADLINE_READER]]), readings)


def _reread(file: Path, digest: int) -> Answers:
    with suppress(OSError, *MALFORMED):
        answers = _answers(_read(file))
        if hash(answers.replies) == digest:
            return answers
    raise InputError(f"{file} is damaged, or has changed since its run was opened.")


def _endings(tails_by_row: Sequence[Doc], answers: Answers) -> Texts:
    """How each reply ended. lm-eval's own back ends do not say, but open reasoning shows in the text."""
    endings = texts([tail.get("ending") or "" for tail in tails_by_row])
    in_reasoning = cache(ends_in_reasoning)
    for row in np.flatnonzero((endings == "") & (answers.readings[HEADLINE_READER] == UNREAD)):
        if in_reasoning(answers.replies[row]):
            endings[row] = IN_REASONING
    return endings


def _probabilities(tails_by_row: Sequence[Doc], questions: Questions, spec: TaskSpec) -> Probabilities:
    allowed = list(map(cache(spec.benchmark.kind.answers), questions.options))
    shares, scores = np.full((len(tails_by_row), max(map(len, allowed))), np.nan), []
    for row, (tail, answers) in enumerate(zip(tails_by_row, allowed, strict=True)):
        logprobs = tail[LOGPROBS]
        by_answer = answer_shares(logprobs)
        shares[row, : len(answers)] = [by_answer.get(answer, 0) for answer in answers]
        scores.append(
            LikelihoodScores.of(logprobs, questions.golds[row][0], lettered(questions.options[row]))
        )
    # A letter's probability has nothing to do with the length of its option.
    is_reported = [name in spec.metrics for name in LikelihoodScores._fields]
    return Probabilities(shares, np.where(is_reported, scores, np.nan))


def _questions(lines: Sequence[_Line], spec: TaskSpec) -> Questions:
    text = b"[" + b",".join([line.doc for line in lines]) + b"]"
    try:
        docs = _decode_docs(text)
    except msgspec.DecodeError:
        docs = msgspec.convert(json.loads(text), list[_Doc])
    columns = dict(
        zip(_Doc.__struct_fields__, zip(*map(msgspec.structs.astuple, docs), strict=True), strict=True)
    )
    single = cache(tuple_of)
    questions = Questions(
        task=spec.benchmark.task(spec.language),
        keys=_logged_keys(spec) if any(columns["cluster"]) else Keys(),
        id=columns["id"],
        has_id=columns["has_id"],
        position=columns["position"],
        question=_interned(columns["question"]),
        hint=columns["hint"],
        options=columns["options"],
        golds=tuple(doc.golds or single(doc.gold) for doc in docs),
        category=_interned(columns["category"]),
        weight=tuple(map(cache(spec.benchmark.weight), columns["category"])),
        images=tuple(doc.images or single(doc.image) for doc in docs),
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
    if alignment := spec.source.get("alignment"):
        return Keys(alignment["english"], alignment["by"], alignment["copy"])
    return Keys()


def _interned(column: Sequence[str]) -> tuple[str, ...]:
    """With one string for all that are equal."""
    first: dict[str, str] = {}
    return tuple(map(first.setdefault, column, column))
