"""The questions of some runs, each with every language's and model's answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from ...pack.benchmarks import Benchmark
from ...pack.items import UNREAD, Item
from ...pack.metrics import Outcome
from ...runs.run import Run, TaskRun, benchmarks_of, language_rank
from ...stats.pairs import common_rows, english_beside, fault_in_words, faulty_rows, lost_rows

LOST, FAULTY, CHANGED = "lost", "faulty", "changed"


class Answer(NamedTuple):
    run: int
    task: TaskRun
    row: int
    outcome: Outcome
    flags: tuple[str, ...]  # the filters that pick it out
    fault: str

    @property
    def item(self) -> Item:
        return self.task.logged.items[self.row]

    @property
    def failed(self) -> bool:
        return LOST in self.flags or UNREAD in self.flags

    @property
    def reply(self) -> str:
        return self.task.logged.replies[self.row]


Question = list[Answer]


def questions_of(runs: Sequence[Run]) -> list[Question]:
    return [
        _with_changes(question) if runs[1:] else question
        for benchmark in benchmarks_of(runs)
        for question in _questions(runs, benchmark)
    ]


def first_seen(questions: Sequence[Question]) -> list[Question]:
    """In the order in which a reader meets them: the first of every filtered list, then the second."""
    lists = defaultdict(list)
    for place, question in enumerate(questions):
        for answer in question:
            for flag in answer.flags or (answer is question[0]) * ("",):
                lists[answer.task, flag].append(place)
    turns = chain(*zip_longest(*lists.values()), range(len(questions)))
    return [questions[place] for place in dict.fromkeys(turns) if place is not None]


def _questions(runs: Sequence[Run], benchmark: Benchmark) -> Iterator[Question]:
    run_of = {
        task: place for place, run in enumerate(runs) for task in run.of(benchmark).values() if task.log
    }
    for family in _families(sorted(run_of, key=lambda task: language_rank(task.language))):
        found = common_rows(family)
        assert found
        questions = defaultdict(list)
        for task, keys in zip(family, found.keys, strict=True):
            answers = _answers(runs[run_of[task]], run_of[task], task)
            for key, answer in zip(keys, answers, strict=True):
                questions[key].append(answer)
        yield from questions.values()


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


def _answers(run: Run, place: int, task: TaskRun) -> Iterator[Answer]:
    lost, faults = set[int](), dict[int, str]()
    if english := english_beside(run, task):
        lost, faults = lost_rows(task, english), faulty_rows(task, english)
    for row, outcome in enumerate(task.outcomes):
        flags = (LOST,) * (row in lost) + (UNREAD,) * (outcome.reading is None) + (FAULTY,) * (row in faults)
        yield Answer(place, task, row, outcome, flags, fault_in_words(faults.get(row, "")))


def _with_changes(question: Question) -> Question:
    readings = defaultdict(set)
    for answer in question:
        readings[answer.task.language].add(answer.outcome.reading)
    return [
        it._replace(flags=(*it.flags, CHANGED)) if len(readings[it.task.language]) > 1 else it
        for it in question
    ]
