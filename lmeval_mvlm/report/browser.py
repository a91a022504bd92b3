"""The page's item browser: every question with each language's and model's answer, packed for its script."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.grading import VERDICTS
from ..pack.items import IN_REASONING, NO_READER, REFUSED, UNREAD
from ..pack.languages import find_language
from ..pack.readers import Reading, explain
from ..runs.pairing import aligned_to, faulty_rows, with_own_keys
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from ..stats.estimates import lost_rows
from ..stats.lines import fault_in_words, language_name
from .items import GOLD_SEPARATOR, clipped, probabilities_in_words

if TYPE_CHECKING:
    from ..data.load import Loader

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
    "no answer": "the reader finds no single answer in it",
    "no single option": "several answers, or none of those offered",
    "failed": "the request failed or was refused",
}

Question = tuple[int, ...]  # the places of its answers
Asked = tuple[str, str, tuple[str, ...], str]  # a question's text, hint, options and gold


class ItemBrowser(NamedTuple):
    packed: str
    kept: int | None  # the characters left of most passages, where the page's size cut them
    pictures: dict[str, str]  # data URLs by digest
    notes: list[str]


@dataclass
class Answers:
    """Every row of every task, as columns. An object for each would keep the garbage collector busy."""

    run: list[int] = field(default_factory=list)
    task: list[TaskRun] = field(default_factory=list)
    row: list[int] = field(default_factory=list)
    images: list[tuple[str, ...]] = field(default_factory=list)
    asked: list[Asked] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)
    reading: list[str | None] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    flags: list[tuple[str, ...]] = field(default_factory=list)  # the filters that pick it out
    failed: list[bool] = field(default_factory=list)  # lost or unread
    fault: list[str] = field(default_factory=list)

    def add(self, run: Run, number: int, task: TaskRun) -> range:
        """Give the places of the task's rows."""
        questions, rows, start = task.questions, range(len(task.table)), len(self.row)
        lost, faults = set[int](), dict[int, str]()
        if english := run.english_beside(task):
            lost, faults = lost_rows(task, english), faulty_rows(task, english)
        unread = set(np.flatnonzero(task.outcomes.reading == UNREAD).tolist())
        flags: list[tuple[str, ...]] = [()] * len(rows)
        for flag, flagged in {LOST: lost, UNREAD: unread, FAULTY: set(faults)}.items():
            for row in flagged:
                flags[row] += (flag,)
        self.run += [number] * len(rows)
        self.task += [task] * len(rows)
        self.row += rows
        self.images += questions.images
        golds = map(GOLD_SEPARATOR.join, questions.golds)
        self.asked += zip(questions.question, questions.hint, questions.options, golds, strict=True)
        self.reply += probabilities_in_words(task) or task.table.replies
        self.reading += [None if reading == UNREAD else reading for reading in task.outcomes.reading]
        self.right += task.outcomes.right.tolist()
        self.flags += flags
        self.failed += [row in lost or row in unread for row in rows]
        self.fault += [fault_in_words(faults[row]) if row in faults else "" for row in rows]
        return range(start, len(self.row))

    def flag_changes(self, question: Question) -> None:
        readings = defaultdict(set)
        for place in question:
            readings[self.task[place].language].add(self.reading[place])
        for place in question:
            if len(readings[self.task[place].language]) > 1:
                self.flags[place] += (CHANGED,)

    def pictured(self, question: Question) -> int | None:
        return next(filter(self.images.__getitem__, question), None)


def item_browser(
    runs: Sequence[Run], hide: Callable[[str], str], loader: "Loader | None", download: bool
) -> ItemBrowser | None:
    answers = Answers()
    questions = [each for benchmark in benchmarks_of(runs) for each in _questions(runs, benchmark, answers)]
    if not questions:
        return None
    if len(runs) > 1:
        for question in questions:
            answers.flag_changes(question)
    in_turn = _first_seen(questions, answers)
    labels = [hide(run.title if run.by_likelihood else run.label) for run in runs]
    packed, kept = _pack(questions, answers, _rules(in_turn, answers), labels)
    pictured = [place for place in map(answers.pictured, in_turn) if place is not None]
    wanted: dict[str, TaskRun] = {}  # by digest, a task whose data has it
    for place in pictured:
        if len(wanted) < MAX_PICTURES:
            for digest in answers.images[place]:
                wanted.setdefault(digest, answers.task[place])
    pictures, notes = dict[str, str](), list[str]()
    if wanted:
        from .thumbnails import thumbnails  # the data layer is slow to import

        pictures, notes = thumbnails(wanted, loader, download, _MOST_BYTES - len(packed))
    unpictured = {answers.task[question[0]] for question in questions if answers.pictured(question) is None}
    if any(task.spec.source["kind"] == "saved" and "data" not in task.spec.source for task in unpictured):
        notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    return ItemBrowser(packed, kept, pictures, notes)


def _first_seen(questions: Sequence[Question], answers: Answers) -> list[Question]:
    """In the order in which a reader meets them: the first of every filtered list, then the second."""
    lists = defaultdict(list)
    for number, question in enumerate(questions):
        if not answers.flags[question[0]]:
            lists[answers.task[question[0]], ""].append(number)
        for place in question:
            for flag in answers.flags[place]:
                lists[answers.task[place], flag].append(number)
    turns = chain(chain.from_iterable(zip_longest(*lists.values())), range(len(questions)))
    return [questions[number] for number in dict.fromkeys(turns) if number is not None]


def _questions(runs: Sequence[Run], benchmark: Benchmark, answers: Answers) -> Iterator[Question]:
    """Their answers are added to `answers`."""
    run_of = {
        task: place for place, run in enumerate(runs) for task in run.of(benchmark).values() if task.log
    }
    for family in _families(sorted(run_of, key=lambda task: language_rank(task.language))):
        questions = defaultdict(list)
        for task, aligned in family.items():
            places = answers.add(runs[run_of[task]], run_of[task], task)
            for key, place in zip(aligned.questions.key_codes.tolist(), places, strict=True):
                questions[key].append(place)
        yield from map(tuple, questions.values())


def _families(tasks: list[TaskRun]) -> Iterator[dict[TaskRun, TaskRun]]:
    """Sets of tasks whose rows join, each task with itself under the set's keys. Each set is listed apart."""
    while tasks:
        first = with_own_keys(tasks[0])
        aligned = {tasks[0]: first} | {task: aligned_to(task, first) for task in tasks[1:]}
        family = {task: keyed for task, keyed in aligned.items() if keyed.questions.keys.paired_by}
        yield family
        tasks = [task for task in tasks if task not in family]


def _rules(in_turn: Sequence[Question], answers: Answers) -> list[tuple[str, str]]:
    """By place, today's rule and its words: for as many replies as there is time for, the failed first."""
    rules, room = [("", "")] * len(answers.row), MAX_EXPLAINED_CHARACTERS
    rule_of = lru_cache(_REPLIES_REMEMBERED)(_rule)  # one question is asked of many images
    for place in sorted(chain.from_iterable(in_turn), key=answers.failed.__getitem__, reverse=True):
        task, reply, reading = answers.task[place], answers.reply[place], answers.reading[place]
        if task.reader != HEADLINE_READER or (task.table.probabilities and reading):
            continue
        if reading is None and (ending := task.table.ending[answers.row[place]]) in _BY_ENDING:
            rules[place] = _BY_ENDING[ending], ""
        elif not task.answers[answers.row[place]]:
            continue  # an open question, whose verdict names its rules
        elif find_language(language := task.language) and len(reply) <= max(room, _SHORT_REPLY):
            if len(reply) > _SHORT_REPLY:
                room -= len(reply)
            question, _, options, _ = answers.asked[place]
            rules[place] = rule_of(reply, reading, question, options, language)
    return rules


def _rule(
    reply: str, reading: str | None, question: str, options: Sequence[str], language: str
) -> tuple[str, str]:
    today = _plain_reading(reply, len(options), language)
    if not (today and today.answer == reading):
        today = explain(reply, options=options, question=question, language=language)
    # The run's own reading stands. A later release's rule is shown only where it reads the same.
    if today.answer != reading:
        return "", ""
    return today.rule, clipped(today.words, _QUOTED) if today.words != reply.strip() else ""


@lru_cache(_REPLIES_REMEMBERED)
def _plain_reading(reply: str, options: int, language: str) -> Reading | None:
    """That of a reply such as "B." or "Answer: yes", which is the same whatever was asked."""
    if len(reply) > _SHORT_REPLY:
        return None
    found = explain(reply, options=[f"option {number}" for number in range(options)], language=language)
    return found if found.rule in ("bare", "declared") else None


def _pack(
    questions: Sequence[Question], answers: Answers, rules: Sequence[tuple[str, str]], labels: Sequence[str]
) -> tuple[str, int | None]:
    """No item is ever left out: where they do not fit, long passages lose their middles."""
    tasks = dict.fromkeys(answers.task)
    names = {
        "runs": labels,
        "languages": {task.language: language_name(task.language) for task in tasks},
        "benchmarks": {task.benchmark.name: task.benchmark.title for task in tasks},
        "rules": RULE_MEANINGS,
        "noReader": NO_READER,
        "verdicts": VERDICTS,
    }
    replies = answers.reply
    room = _BEST_COMPRESSION * MAX_TEXT_BYTES
    kept = _LONGEST if sum(map(len, set(replies))) < room else room // len(replies)
    kept = max(_SHORTEST, min(_LONGEST, kept))
    while True:
        tables = _tables(questions, answers, rules, kept)
        text = json.dumps(names | tables, ensure_ascii=False, separators=(",", ":"))
        packed = gzip.compress(text.encode(errors="replace"), compresslevel=5, mtime=0)
        if len(packed) <= MAX_TEXT_BYTES or kept == _SHORTEST:
            return base64.b64encode(packed).decode(), kept if kept < _LONGEST else None
        kept = max(_SHORTEST, int(0.7 * kept * MAX_TEXT_BYTES / len(packed)))


def _tables(
    questions: Sequence[Question], answers: Answers, rules: Sequence[tuple[str, str]], kept: int
) -> dict[str, Any]:
    """Each distinct question, reply and reading is stored once, and answers refer to it by number."""
    asked, replies, readings = (defaultdict[Any, int](count().__next__) for _ in range(3))
    items, of_failed = [], min(_LONGEST, kept * _FAILED_SHARE)
    shown = map(clipped, answers.reply, (of_failed if failed else kept for failed in answers.failed))
    outcomes = zip(answers.reading, answers.right, answers.flags, answers.fault, rules, strict=True)
    numbered = list(
        zip(
            answers.run,
            (task.language for task in answers.task),
            map(asked.__getitem__, answers.asked),
            map(replies.__getitem__, shown),
            map(readings.__getitem__, outcomes),
            strict=True,
        )
    )
    for question in questions:
        task, row, pictured = answers.task[question[0]], answers.row[question[0]], answers.pictured(question)
        items.append(
            {
                "benchmark": task.benchmark.name,
                "id": task.questions.id[row],
                "category": task.questions.category[row],
                "pictures": () if pictured is None else answers.images[pictured],
                "answers": [numbered[place] for place in question],
            }
        )
    room = max(_SHORTEST_QUESTION, of_failed)
    return {
        "items": items,
        "replies": list(replies),
        "readings": [
            {"reading": reading, "right": right, "flags": flags, "fault": fault, "rule": rule, "words": words}
            for reading, right, flags, fault, (rule, words) in readings
        ],
        "asked": [
            {
                "question": clipped(question, room),
                "hint": clipped(hint, room),
                "options": [clipped(option, room) for option in options],
                "gold": clipped(gold, room),
            }
            for question, hint, options, gold in asked
        ],
    }
