"""Every item of some runs, packed for the page's script."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

from ...pack.items import IN_REASONING, NO_READER, REFUSED
from ...pack.languages import languages
from ...pack.readers import Reading, explain
from ...runs.run import HEADLINE_READER, TaskRun
from ...stats.notes import language_name
from ..formats.wording import clipped
from .questions import Answer, Question
from .rule_meanings import RULE_MEANINGS

MAX_TEXT_BYTES = 13_000_000  # compressed, before base64
MAX_PICTURES = 1000
MAX_EXPLAINED_CHARACTERS = 3_000_000  # logs hold no rules, and reading again takes time

_LONGEST, _SHORTEST = 2400, 24  # characters of one passage
_SHORTEST_QUESTION, _QUOTED = 400, 80
_FAILED_SHARE = 4  # a lost or unread reply keeps this many times the others' characters
_BEST_COMPRESSION = 4  # of prose, so more than this is not worth trying
_SHORT_REPLY = 12  # these are quick, and all are explained
_REPLIES_REMEMBERED = 2**15
_BY_ENDING = {REFUSED: "failed", IN_REASONING: "cut off"}

Rules = Mapping[tuple[TaskRun, int], tuple[str, str]]  # by task and row, the rule and its words


@dataclass(frozen=True)
class Listing:
    packed: str
    kept: int | None  # the characters left of most passages, where the page's size cut them


def wanted_pictures(in_turn: Sequence[Question]) -> dict[str, TaskRun]:
    """By digest, a task whose data has it."""
    wanted: dict[str, TaskRun] = {}
    for answer in filter(None, map(_pictured, in_turn)):
        if len(wanted) < MAX_PICTURES:
            wanted.setdefault(answer.item.image, answer.task)
    return wanted


def rules_of(in_turn: Sequence[Question]) -> Rules:
    """Today's rule for as many replies as there is time for, the lost and unread first."""
    answers = sorted((it for question in in_turn for it in question), key=lambda it: not it.failed)
    rules, room, known = {}, MAX_EXPLAINED_CHARACTERS, languages()
    explained = lru_cache(_REPLIES_REMEMBERED)(explain)  # one question is asked of many images
    for answer in answers:
        task, item, reply = answer.task, answer.item, answer.reply
        ending = task.logged.endings[answer.row] if task.logged.endings else ""
        if task.reader != HEADLINE_READER:
            continue
        if ending in _BY_ENDING and answer.outcome.reading is None:
            rules[task, answer.row] = _BY_ENDING[ending], ""
        elif task.language in known and len(reply) <= max(room, _SHORT_REPLY):
            room -= len(reply) * (len(reply) > _SHORT_REPLY)
            today = _plain_reading(reply, len(item.options), task.language)
            if not (today and today.answer == answer.outcome.reading):
                today = explained(reply, options=item.options, question=item.question, language=task.language)
            # The run's own reading stands. A later release's rule is shown only where it reads the same.
            if today.answer == answer.outcome.reading:
                rules[task, answer.row] = (
                    today.rule,
                    clipped(today.words, _QUOTED) * (today.words != reply.strip()),
                )
    return rules


@lru_cache(_REPLIES_REMEMBERED)
def _plain_reading(reply: str, options: int, language: str) -> Reading | None:
    """That of a reply such as "B." or "Answer: yes", which is the same whatever was asked."""
    if len(reply) > _SHORT_REPLY:
        return None
    found = explain(reply, options=[f"option {it}" for it in range(options)], language=language)
    return found if found.rule in ("bare", "declared") else None


def pack(questions: Sequence[Question], rules: Rules, labels: Sequence[str]) -> Listing:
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
            return Listing(base64.b64encode(packed).decode(), kept if kept < _LONGEST else None)
        kept = max(_SHORTEST, int(0.7 * kept * MAX_TEXT_BYTES / len(packed)))


def _tables(questions: Sequence[Question], rules: Rules, kept: int) -> dict[str, Any]:
    """Each distinct question, reply and reading is stored once, and answers refer to it by number."""
    asked, replies, readings = (defaultdict[Any, int](count().__next__) for _ in range(3))
    items, of_failed = [], min(_LONGEST, kept * _FAILED_SHARE)
    for question in questions:
        answers = []
        for answer in question:
            item, outcome = answer.item, answer.outcome
            rule, quote = rules.get((answer.task, answer.row), ("", ""))
            numbers = (
                asked[item.question, item.hint, item.options, item.gold],
                replies[clipped(answer.reply, of_failed if answer.failed else kept)],
                readings[outcome.reading, outcome.right, answer.flags, answer.fault, rule, quote],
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
            dict(zip(("reading", "right", "flags", "fault", "rule", "words"), it, strict=True))
            for it in readings
        ],
        "asked": [
            {
                "question": clipped(question, room),
                "hint": clipped(hint, room),
                "options": [clipped(it, room) for it in options],
                "gold": gold,
            }
            for question, hint, options, gold in asked
        ],
    }


def _pictured(question: Question) -> Answer | None:
    return next((answer for answer in question if answer.item.image), None)
