"""The page's item browser: every question with each language's and model's answer, packed for its script."""

import base64
import gzip
import io
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

from more_itertools import interleave_longest
from PIL.Image import Resampling

from ..pack.benchmarks import Benchmark
from ..pack.grading import VERDICTS
from ..pack.images import Picture
from ..pack.items import IN_REASONING, NO_READER, REFUSED
from ..pack.languages import find_language, language_name
from ..pack.readers import Reading, explain
from ..runs.pairing import aligned_to, with_own_keys
from ..runs.run import HEADLINE_READER, Run, TaskRun, benchmarks_of, language_rank
from ..stats.results import fault_in_words
from .items import MARKS, clipped, find_pictures, probabilities_in_words, task_rows

if TYPE_CHECKING:
    from ..data.load import Loader

MAX_TEXT_BYTES = 13_000_000  # compressed, before base64
MAX_PICTURES, MAX_PICTURE_BYTES = 1000, 9_000_000
MAX_EXPLAINED_CHARACTERS = 3_000_000  # logs hold no rules, and reading again takes time

_MOST_BYTES = 23_000_000  # of the 25 MB that mail allows
_LONGEST, _SHORTEST = 2400, 24  # characters of one passage
_SHORTEST_QUESTION, _QUOTED = 400, 80
_FAILED_SHARE = 4  # a lost or unread reply keeps this many times the others' characters
_BEST_COMPRESSION = 4  # of prose, so more than this is not worth trying
_SHORT_REPLY = 12  # these are quick, and all are explained
_REPLIES_REMEMBERED = 2**15  # one question is asked of many images
_LARGEST_SIDE, _FEWEST_BYTES = 640, 1500  # of a thumbnail
_BYTES_PER_PIXEL = 0.12  # of a photograph's bounding square, at a thumbnail's quality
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


class ItemBrowser(NamedTuple):
    packed: str
    kept: int | None  # the characters left of most passages, where the page's size cut them
    pictures: dict[str, str]  # data URLs by digest
    notes: list[str]


class Asked(NamedTuple):
    question: str
    hint: str
    options: tuple[str, ...]
    gold: str


@dataclass(slots=True)
class Answer:
    """One run's, in one language."""

    run: int
    task: TaskRun
    row: int
    asked: Asked
    reply: str
    reading: str | None
    right: bool
    flags: tuple[str, ...]  # the filters that pick it out
    failed: bool  # lost or unread
    fault: str
    rule: tuple[str, str] = ("", "")  # the one that reads it, and the words that decide

    @property
    def images(self) -> tuple[str, ...]:
        return self.task.questions.images[self.row]


Question = list[Answer]


def item_browser(
    runs: Sequence[Run], hide: Callable[[str], str], loader: "Loader | None", download: bool
) -> ItemBrowser | None:
    questions = [question for benchmark in benchmarks_of(runs) for question in _questions(runs, benchmark)]
    if not questions:
        return None
    if len(runs) > 1:
        for question in questions:
            _flag_changes(question)
    in_turn = _first_seen(questions)
    _find_rules(in_turn)
    packed, kept = _pack(questions, [hide(run.title if run.by_likelihood else run.label) for run in runs])
    pictures, notes = _thumbnails(in_turn, loader, download, room=_MOST_BYTES - len(packed))
    sources = (question[0].task.spec.source for question in questions if not _pictured(question).images)
    if any(source["kind"] == "saved" and "data" not in source for source in sources):
        notes.append("Saved replies have no pictures unless they are scored with mvlm score --data.")
    return ItemBrowser(packed, kept, pictures, notes)


def _questions(runs: Sequence[Run], benchmark: Benchmark) -> Iterator[Question]:
    """Tasks whose rows do not join those of the first are listed apart."""
    run_of = {
        task: place for place, run in enumerate(runs) for task in run.of(benchmark).values() if task.log
    }
    tasks = sorted(run_of, key=lambda task: language_rank(task.language))
    while tasks:
        first, by_key, apart = with_own_keys(tasks[0]), defaultdict(list), []
        for task in tasks:
            keyed = first if task is tasks[0] else aligned_to(task, first)
            if not keyed.questions.keys.paired_by:
                apart.append(task)
                continue
            answers = _answers(runs[run_of[task]], run_of[task], task)
            for key, answer in zip(keyed.questions.key_codes.tolist(), answers, strict=True):
                by_key[key].append(answer)
        yield from by_key.values()
        tasks = apart


def _answers(run: Run, place: int, task: TaskRun) -> Iterator[Answer]:
    for number, row in enumerate(task_rows(run, task)):
        yield Answer(
            run=place,
            task=task,
            row=number,
            asked=Asked(row["question"], row["hint"], row["options"], row["gold"]),
            reply=probabilities_in_words(row) or row["reply"],
            reading=row["reading"],
            right=row["right"],
            flags=tuple(filter(row.get, MARKS)),
            failed=row["lost"] or row["unread"],
            fault=fault_in_words(row["fault"]),
        )


def _flag_changes(question: Question) -> None:
    readings = defaultdict(set)
    for answer in question:
        readings[answer.task.language].add(answer.reading)
    for answer in question:
        if len(readings[answer.task.language]) > 1:
            answer.flags += ("changed",)


def _pictured(question: Question) -> Answer:
    """The answer whose pictures stand for the question's. Saved replies may have none."""
    return next((answer for answer in question if answer.images), question[0])


def _first_seen(questions: Sequence[Question]) -> list[Question]:
    """In the order in which a reader meets them: the first of every filtered list, then the second."""
    lists = defaultdict(list)
    for number, question in enumerate(questions):
        if not question[0].flags:
            lists[question[0].task, ""].append(number)
        for answer in question:
            for flag in answer.flags:
                lists[answer.task, flag].append(number)
    turns = chain(interleave_longest(*lists.values()), range(len(questions)))
    return [questions[number] for number in dict.fromkeys(turns)]


def _find_rules(in_turn: Sequence[Question]) -> None:
    """For as many replies as there is time for, the failed first."""
    room = MAX_EXPLAINED_CHARACTERS
    for answer in sorted(chain.from_iterable(in_turn), key=lambda answer: not answer.failed):
        task, length = answer.task, len(answer.reply)
        if task.reader != HEADLINE_READER or (task.table.probabilities and answer.reading):
            continue
        if answer.reading is None and (ending := task.table.ending[answer.row]) in _BY_ENDING:
            answer.rule = _BY_ENDING[ending], ""
        elif not task.answers[answer.row]:
            continue  # an open question, whose verdict names its rules
        elif length <= max(room, _SHORT_REPLY) and find_language(task.language):
            if length > _SHORT_REPLY:
                room -= length
            answer.rule = _rule(answer.reply, answer.reading, answer.asked, task.language)


@lru_cache(_REPLIES_REMEMBERED)
def _rule(reply: str, reading: str | None, asked: Asked, language: str) -> tuple[str, str]:
    today = _plain_reading(reply, len(asked.options), language)
    if not (today and today.answer == reading):
        today = explain(reply, options=asked.options, question=asked.question, language=language)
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


def _pack(questions: Sequence[Question], labels: Sequence[str]) -> tuple[str, int | None]:
    """No item is ever left out: where they do not fit, long passages lose their middles."""
    answers = list(chain.from_iterable(questions))
    tasks = dict.fromkeys(answer.task for answer in answers)
    names = {
        "runs": labels,
        "languages": {task.language: language_name(task.language) for task in tasks},
        "benchmarks": {task.benchmark.name: task.benchmark.title for task in tasks},
        "rules": RULE_MEANINGS,
        "noReader": NO_READER,
        "verdicts": VERDICTS,
    }
    room, kept = _BEST_COMPRESSION * MAX_TEXT_BYTES, _LONGEST
    if sum(map(len, {answer.reply for answer in answers})) >= room:
        kept = max(_SHORTEST, min(_LONGEST, room // len(answers)))
    while True:
        text = json.dumps(names | _tables(questions, kept), ensure_ascii=False, separators=(",", ":"))
        packed = gzip.compress(text.encode(errors="replace"), compresslevel=5, mtime=0)
        if len(packed) <= MAX_TEXT_BYTES or kept == _SHORTEST:
            return base64.b64encode(packed).decode(), kept if kept < _LONGEST else None
        kept = max(_SHORTEST, int(0.7 * kept * MAX_TEXT_BYTES / len(packed)))


def _tables(questions: Sequence[Question], kept: int) -> dict[str, Any]:
    """Each distinct question, reply and reading is stored once, and answers refer to it by number."""
    asked, replies, readings = (defaultdict[Any, int](count().__next__) for _ in range(3))
    kept_if_failed = min(_LONGEST, kept * _FAILED_SHARE)

    def numbered(answer: Answer) -> tuple[int, str, int, int, int]:
        reply = clipped(answer.reply, kept_if_failed if answer.failed else kept)
        reading = answer.reading, answer.right, answer.flags, answer.fault, *answer.rule
        return answer.run, answer.task.language, asked[answer.asked], replies[reply], readings[reading]

    items = [
        {
            "benchmark": question[0].task.benchmark.name,
            "id": question[0].task.questions.id[question[0].row],
            "category": question[0].task.questions.category[question[0].row],
            "pictures": _pictured(question).images,
            "answers": list(map(numbered, question)),
        }
        for question in questions
    ]
    clip = partial(clipped, kept=max(_SHORTEST_QUESTION, kept_if_failed))
    names = "reading", "right", "flags", "fault", "rule", "words"
    return {
        "items": items,
        "replies": list(replies),
        "readings": [dict(zip(names, reading, strict=True)) for reading in readings],
        "asked": [
            {
                "question": clip(question),
                "hint": clip(hint),
                "options": [*map(clip, options)],
                "gold": clip(gold),
            }
            for question, hint, options, gold in asked
        ],
    }


def _thumbnails(
    in_turn: Sequence[Question], loader: "Loader | None", download: bool, room: int
) -> tuple[dict[str, str], list[str]]:
    """Data URLs by digest in about `room` characters, and why any are missing."""
    wanted: dict[str, TaskRun] = {}  # by digest, a task whose data has it
    for answer in map(_pictured, in_turn):
        if len(wanted) >= MAX_PICTURES:
            break
        for digest in answer.images:
            wanted.setdefault(digest, answer.task)
    pictures, notes = find_pictures(wanted, loader, download, "mvlm report")
    budget = min(MAX_PICTURE_BYTES, room * 3 // 4) // max(len(pictures), 1)
    with ThreadPoolExecutor() as pool:
        urls = pool.map(partial(_thumbnail, budget=max(budget, _FEWEST_BYTES)), pictures)
    return {picture.digest: url for picture, url in zip(pictures, urls, strict=True) if url}, notes


def _thumbnail(picture: Picture, budget: int) -> str | None:
    side = min(_LARGEST_SIDE, int(math.sqrt(budget / _BYTES_PER_PIXEL)))
    try:
        image = picture.decode(at_least=side * 2 // 3)  # `side` is the longer side's
    except (OSError, SyntaxError, ValueError):
        return None
    while True:
        image.thumbnail((side, side), Resampling.BILINEAR)
        file = io.BytesIO()
        image.save(file, "WEBP", quality=65, method=0)
        if file.tell() <= budget:
            return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
        side = int(0.95 * max(image.size) * math.sqrt(budget / file.tell()))
