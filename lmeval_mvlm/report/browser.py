"""The page's item browser: every question with each language's and model's answer, packed for its script."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, zip_longest
from typing import Any, NamedTuple

from ..data.load import Loader
from ..pack.benchmarks import Benchmark
from ..pack.items import IN_REASONING, NO_READER, REFUSED, UNREAD, Item
from ..pack.languages import languages
from ..pack.readers import Reading, explain
from ..runs.matching import aligned_to, faulty_rows, with_own_keys
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from ..stats.estimates import lost_rows
from ..stats.notes import fault_in_words, language_name
from .items import clipped
from .thumbnails import thumbnails

LOST, FAULTY, CHANGED = "lost", "faulty", "changed"

MAX_TEXT_BYTES = 13_000_000  # compressed, before base64
MAX_PICTURES = 1000
MAX_EXPLAINED_CHARACTERS = 3_000_000  # logs hold no rules, and reading again takes time

_MOST_BYTES = 23_000_000  # of the 25 MB that mail allows
_LONGEST, _SHORTEST = 2400, 24  # characters of one passage
_SHORTEST_QUESTION, _QUOTED = 400, 80
_FAILED_SHARE = 4  # a lost or unread reply keeps this many times the others' characters
_BEST_COMPRESSION = 4  # of prose, so more than this is not worth trying
_SHORT_REPLY = 12  # these are quick, and all are explained
_REPLIES_REMEMBERED = 2**15
_BY_ENDING = {REFUSED: "failed", IN_REASONING: "cut off"}

# What the reader's rules, and its reasons for reading nothing, mean to someone who has only the page.
RULE_MEANINGS = {
    "bare": "just the answer",
    "tagged": "inside an answer tag or box",
    "declared": "the reply calls it the answer",
    "opening": "the reply begins with it",
    "closing": "the reply ends with it",
    "chosen": "the reply says that it picks it",
    "weighed": "given the highest odds",
    "set off": "stands apart, as after a colon",
    "called right": "the one option called correct",
    "assent": "agrees or disagrees in other words",
    "concluded": "named in the conclusion",
    "in bold": "the one option in bold",
    "only letter": "the one letter not ruled out",
    "only text": "the one option whose text appears",
    "stated": "the option that the reply asserts",
    "reworded": "an option in nearly its words",
    "begun": "the first words of one option",
    "statement": "says so in the question's words",
    "corrected": "the reply took an earlier answer back",
    "empty": "the model wrote nothing",
    "cut off": "the reply stops before an answer",
    "refusal": "the model declines to answer",
    "no answer": "the reply names no option",
    "no single option": "several answers, or none of those offered",
    "failed": "the request failed or was refused",
}

Rules = Mapping[tuple[TaskRun, int], tuple[str, str]]  # by task and row, the rule and its words


class ItemBrowser(NamedTuple):
    packed: str
    kept: int | None  # the characters left of most passages, where the page's size cut them
    pictures: dict[str, str]  # data URLs by digest
    notes: list[str]


class Answer(NamedTuple):
    run: int
    task: TaskRun
    row: int
    reading: str | None
    right: bool
    flags: tuple[str, ...]  # the filters that pick it out
    fault: str

    @property
    def item(self) -> Item:
        return self.task.questions.items[self.row]

    @property
    def failed(self) -> bool:
        return LOST in self.flags or UNREAD in self.flags

    @property
    def reply(self) -> str:
        return self.task.table.replies[self.row]


Question = list[Answer]


def item_browser(
    runs: Sequence[Run], hide: Callable[[str], str], loader: Loader | None, download: bool
) -> ItemBrowser | None:
    if not (questions := _every_question(runs)):
        return None
    in_turn = _first_seen(questions)
    packed, kept = _pack(questions, _rules(in_turn), [hide(run.label) for run in runs])
    pictures, notes = thumbnails(_wanted_pictures(in_turn), loader, download, _MOST_BYTES - len(packed))
    if not all(map(_pictured, questions)):
        notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    return ItemBrowser(packed, kept, pictures, notes)


def _every_question(runs: Sequence[Run]) -> list[Question]:
    return [
        _with_changes(question) if len(runs) > 1 else question
        for benchmark in benchmarks_of(runs)
        for question in _questions(runs, benchmark)
    ]


def _first_seen(questions: Sequence[Question]) -> list[Question]:
    """In the order in which a reader meets them: the first of every filtered list, then the second."""
    lists = defaultdict(list)
    for place, question in enumerate(questions):
        for answer in question:
            for flag in answer.flags:
                lists[answer.task, flag].append(place)
            if not answer.flags and answer is question[0]:
                lists[answer.task, ""].append(place)
    turns = chain(*zip_longest(*lists.values()), range(len(questions)))
    return [questions[place] for place in dict.fromkeys(turns) if place is not None]


def _questions(runs: Sequence[Run], benchmark: Benchmark) -> Iterator[Question]:
    run_of = {
        task: place for place, run in enumerate(runs) for task in run.of(benchmark).values() if task.log
    }
    for family in _families(sorted(run_of, key=lambda task: language_rank(task.language))):
        questions = defaultdict(list)
        for task, aligned in family.items():
            answers = _answers(runs[run_of[task]], run_of[task], task)
            for key, answer in zip(aligned.questions.key_codes.tolist(), answers, strict=True):
                questions[key].append(answer)
        yield from questions.values()


def _families(tasks: list[TaskRun]) -> Iterator[dict[TaskRun, TaskRun]]:
    """Sets of tasks whose rows join, each task with itself under the set's keys. Each set is listed apart."""
    while tasks:
        first = with_own_keys(tasks[0])
        aligned = {tasks[0]: first} | {task: aligned_to(task, first) for task in tasks[1:]}
        family = {task: keyed for task, keyed in aligned.items() if keyed.questions.keys.paired_by}
        yield family
        tasks = [task for task in tasks if task not in family]


def _answers(run: Run, place: int, task: TaskRun) -> Iterator[Answer]:
    lost, faults = set[int](), dict[int, str]()
    if english := run.english_beside(task):
        lost, faults = lost_rows(task, english), faulty_rows(task, english)
    for row, (reading, right) in enumerate(
        zip(task.outcomes.reading, task.outcomes.right.tolist(), strict=True)
    ):
        flags: tuple[str, ...] = (LOST,) if row in lost else ()
        if reading == UNREAD:
            reading, flags = None, (*flags, UNREAD)
        if row in faults:
            flags += (FAULTY,)
        yield Answer(place, task, row, reading, right, flags, fault_in_words(faults.get(row, "")))


def _with_changes(question: Question) -> Question:
    readings = defaultdict(set)
    for answer in question:
        readings[answer.task.language].add(answer.reading)
    return [
        answer._replace(flags=(*answer.flags, CHANGED)) if len(readings[answer.task.language]) > 1 else answer
        for answer in question
    ]


def _wanted_pictures(in_turn: Sequence[Question]) -> dict[str, TaskRun]:
    """By digest, a task whose data has it."""
    wanted: dict[str, TaskRun] = {}
    for answer in filter(None, map(_pictured, in_turn)):
        if len(wanted) < MAX_PICTURES:
            wanted.setdefault(answer.item.image, answer.task)
    return wanted


def _rules(in_turn: Sequence[Question]) -> Rules:
    """Today's rule for as many replies as there is time for, the lost and unread first."""
    answers = sorted(chain.from_iterable(in_turn), key=lambda answer: not answer.failed)
    rules, room, known = {}, MAX_EXPLAINED_CHARACTERS, languages()
    explained = lru_cache(_REPLIES_REMEMBERED)(explain)  # one question is asked of many images
    for answer in answers:
        task, item, reply = answer.task, answer.item, answer.reply
        ending = task.table.ending[answer.row]
        if task.reader != HEADLINE_READER:
            continue
        if ending in _BY_ENDING and answer.reading is None:
            rules[task, answer.row] = _BY_ENDING[ending], ""
        elif task.language in known and len(reply) <= max(room, _SHORT_REPLY):
            if len(reply) > _SHORT_REPLY:
                room -= len(reply)
            today = _plain_reading(reply, len(item.options), task.language)
            if not (today and today.answer == answer.reading):
                today = explained(reply, options=item.options, question=item.question, language=task.language)
            # The run's own reading stands. A later release's rule is shown only where it reads the same.
            if today.answer == answer.reading:
                quote = clipped(today.words, _QUOTED) if today.words != reply.strip() else ""
                rules[task, answer.row] = today.rule, quote
    return rules


@lru_cache(_REPLIES_REMEMBERED)
def _plain_reading(reply: str, options: int, language: str) -> Reading | None:
    """That of a reply such as "B." or "Answer: yes", which is the same whatever was asked."""
    if len(reply) > _SHORT_REPLY:
        return None
    found = explain(reply, options=[f"option {number}" for number in range(options)], language=language)
    return found if found.rule in ("bare", "declared") else None


def _pack(questions: Sequence[Question], rules: Rules, labels: Sequence[str]) -> tuple[str, int | None]:
    """No item is ever left out: where they do not fit, long passages lose their middles."""
    tasks = dict.fromkeys(answer.task for question in questions for answer in question)
    names = {
        "runs": labels,
        "languages": {task.language: language_name(task.language) for task in tasks},
        "benchmarks": {task.benchmark.name: task.benchmark.title for task in tasks},
        "rules": RULE_MEANINGS,
        "noReader": NO_READER,
    }
    replies = [answer.reply for question in questions for answer in question]
    room = _BEST_COMPRESSION * MAX_TEXT_BYTES
    kept = _LONGEST if sum(map(len, set(replies))) < room else room // len(replies)
    kept = max(_SHORTEST, min(_LONGEST, kept))
    while True:
        text = json.dumps(names | _tables(questions, rules, kept), ensure_ascii=False, separators=(",", ":"))
        packed = gzip.compress(text.encode(errors="replace"), compresslevel=5, mtime=0)
        if len(packed) <= MAX_TEXT_BYTES or kept == _SHORTEST:
            return base64.b64encode(packed).decode(), kept if kept < _LONGEST else None
        kept = max(_SHORTEST, int(0.7 * kept * MAX_TEXT_BYTES / len(packed)))


def _tables(questions: Sequence[Question], rules: Rules, kept: int) -> dict[str, Any]:
    """Each distinct question, reply and reading is stored once, and answers refer to it by number."""
    asked, replies, readings = (defaultdict[Any, int](count().__next__) for _ in range(3))
    items, of_failed = [], min(_LONGEST, kept * _FAILED_SHARE)
    for question in questions:
        answers = []
        for answer in question:
            item = answer.item
            rule, quote = rules.get((answer.task, answer.row), ("", ""))
            numbers = (
                asked[item.question, item.hint, item.options, item.gold],
                replies[clipped(answer.reply, of_failed if answer.failed else kept)],
                readings[answer.reading, answer.right, answer.flags, answer.fault, rule, quote],
            )
            answers.append((answer.run, answer.task.language, *numbers))
        first, pictured = question[0], _pictured(question)
        items.append(
            {
                "benchmark": first.task.benchmark.name,
                "id": first.item.id,
                "category": first.item.category,
                "picture": pictured.item.image if pictured else "",
                "answers": answers,
            }
        )
    room = max(_SHORTEST_QUESTION, of_failed)
    return {
        "items": items,
        "replies": list(replies),
        "readings": [
            dict(zip(("reading", "right", "flags", "fault", "rule", "words"), reading, strict=True))
            for reading in readings
        ],
        "asked": [
            {
                "question": clipped(question, room),
                "hint": clipped(hint, room),
                "options": [clipped(option, room) for option in options],
                "gold": gold,
            }
            for question, hint, options, gold in asked
        ],
    }


def _pictured(question: Question) -> Answer | None:
    return next((answer for answer in question if answer.item.image), None)
