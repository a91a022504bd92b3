"""The questions that the item browser lists, each with every language's and model's answer."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from ...pack.benchmarks import Benchmark
from ...pack.items import Item
from ...pack.languages import ENGLISH, languages
from ...pack.metrics import Outcome
from ...pack.readers import explain
from ...runs.records import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from ...stats.paired import common_rows

MAX_ITEMS = 3000
MAX_PICTURES = 700
MAX_TEXT_BYTES = 9_000_000
MAX_CHARACTERS = 2400  # of one reply or question

_HTML_CHARACTERS = "<>&'"  # each takes six bytes in the page


class Answer(NamedTuple):
    run: int
    task: TaskRun
    row: int

    @property
    def item(self) -> Item:
        return self.task.logged.items[self.row]

    @property
    def outcome(self) -> Outcome:
        return self.task.logged.outcomes[HEADLINE_READER][self.row]


@dataclass(frozen=True)
class Listing:
    records: list[dict[str, Any]]
    total: int
    pictures: dict[str, TaskRun]  # by digest, a task whose data has it


def list_items(runs: Sequence[Run]) -> Listing:
    """As many questions as the page has room for, those on which something differs first."""
    questions = [question for benchmark in benchmarks_of(runs) for question in _questions(runs, benchmark)]
    records: dict[int, dict[str, Any]] = {}
    pictures: dict[str, TaskRun] = {}
    room = MAX_TEXT_BYTES
    for number in _by_interest(questions):
        shown = next((answer for answer in questions[number] if answer.item.image), questions[number][0])
        digest = shown.item.image
        if digest and digest not in pictures and len(pictures) == MAX_PICTURES:
            continue
        record = _record(questions[number], digest)
        text = json.dumps(record)
        room -= len(text) + 5 * sum(map(text.count, _HTML_CHARACTERS))
        if room < 0 or len(records) == MAX_ITEMS:
            break
        records[number] = record
        if digest:
            pictures.setdefault(digest, shown.task)
    return Listing([records[number] for number in sorted(records)], len(questions), pictures)


def _questions(runs: Sequence[Run], benchmark: Benchmark) -> Iterator[list[Answer]]:
    run_of = {
        task: place for place, run in enumerate(runs) for task in run.of(benchmark).values() if task.log
    }
    for family in _families(sorted(run_of, key=lambda task: language_rank(task.language))):
        found = common_rows(family)
        assert found
        answers = defaultdict(list)
        for task, keys in zip(family, found.keys, strict=True):
            for row, key in enumerate(keys):
                answers[key].append(Answer(run_of[task], task, row))
        yield from answers.values()


def _families(tasks: list[TaskRun]) -> list[list[TaskRun]]:
    """Sets of tasks whose rows can be matched. Each is listed apart."""
    if tasks and common_rows(tasks):
        return [tasks]
    families: list[list[TaskRun]] = []
    for task in tasks:
        if family := next((family for family in families if common_rows([*family, task])), None):
            family.append(task)
        else:
            families.append([task])
    return families


def _flags(question: Sequence[Answer]) -> dict[str, list[bool]]:
    """For each of the browser's filters, which answers it picks out."""
    outcomes = [answer.outcome for answer in question]
    right_in_english, readings = set(), defaultdict(set)
    for answer, outcome in zip(question, outcomes, strict=True):
        readings[answer.task.language].add(outcome.reading)
        if answer.task.language == ENGLISH and outcome.right:
            right_in_english.add(answer.run)
    return {
        "changed": [len(readings[answer.task.language]) > 1 for answer in question],
        "unread": [outcome.reading is None for outcome in outcomes],
        "lost": [
            it.run in right_in_english and not row.right for it, row in zip(question, outcomes, strict=True)
        ],
    }


def _by_interest(questions: Sequence[Sequence[Answer]]) -> list[int]:
    """Benchmarks and filters take turns, so that each has its share of a page that cannot list everything."""
    flagged: dict[tuple[str, str], list[int]] = defaultdict(list)
    plain: dict[str, list[int]] = defaultdict(list)
    for number in random.Random(0).sample(range(len(questions)), len(questions)):
        benchmark = questions[number][0].task.benchmark.name
        plain[benchmark].append(number)
        for flag, answers in _flags(questions[number]).items():
            if any(answers):
                flagged[benchmark, flag].append(number)
    turns = chain(*zip_longest(*flagged.values()), *zip_longest(*plain.values()))
    return [number for number in dict.fromkeys(turns) if number is not None]


def _record(question: Sequence[Answer], digest: str) -> dict[str, Any]:
    flags = _flags(question)
    answers, asked = [], None
    for place, answer in enumerate(question):
        entry = _answer(answer) | {"flags": [flag for flag in flags if flags[flag][place]]}
        item = answer.item
        if asked != (asked := (answer.task.language, item.question, item.hint, item.options, item.gold)):
            entry["asked"] = {
                "question": _clipped(item.question),
                "hint": _clipped(item.hint),
                "options": list(map(_clipped, item.options)),
                "gold": item.gold,
            }
        answers.append(entry)
    first = question[0]
    return {
        "benchmark": first.task.benchmark.title,
        "id": first.item.id,
        "category": first.item.category,
        "picture": digest,
        "answers": answers,
    }


def _answer(answer: Answer) -> dict[str, Any]:
    item, language, reply = answer.item, answer.task.language, answer.task.logged.replies[answer.row]
    entry = {
        "run": answer.run,
        "language": language,
        "reply": _clipped(reply),
        "reading": answer.outcome.reading,
        "right": answer.outcome.right,
    }
    if language in languages():
        today = explain(reply, options=item.options, question=item.question, language=language)
        # The run's own reading stands. A later release's rule is shown only where it reads the same.
        if today.answer == answer.outcome.reading:
            entry |= {"rule": today.rule, "words": _clipped(today.words)}
    return entry


def _clipped(text: str) -> str:
    """Keep both ends: a long reply often names its answer last."""
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
