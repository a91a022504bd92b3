"""Pair logged rows across languages and across runs, and find the faults of their translations.

The results are cached, because many runs have the same questions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ..data.align import align, set_own_keys
from ..data.check import faults_of_wording
from ..data.matching import exact_match
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import Item, Items
from ..pack.kinds import Kind
from ..pack.languages import ENGLISH, Language, find_language, get_language
from ..pack.metrics import Ints
from ..pack.task_data import TaskData
from ..pack.text import plain
from .run import Keys, Questions, Run, TaskRun

_TASKS_REMEMBERED = 128


class Common(NamedTuple):
    """The questions that several tasks all have."""

    by: str  # how they were paired: by "id", "image" or "position"
    rows: list[Ints]  # for each task, its rows of those questions, in one order


def with_own_keys(task: TaskRun) -> TaskRun:
    """The task with keys made from its own ids, unless it has some, so that others can be aligned to it."""
    if task.questions.keys.paired_by:
        return task
    items = task.questions.new_items()
    set_own_keys(items)
    keys = Keys(task.spec.source["fingerprint"], "id")
    return with_questions(task, Questions.of(task.name, keys, items))


def aligned_to(task: TaskRun, reference: TaskRun) -> TaskRun:
    """With keys that join the reference's. Those that the loader gave it do, if it saw the same English."""
    if task.questions.keys.reference == reference.questions.keys.reference:
        return task
    # A run opens without the user's language file.
    language = find_language(task.language) or get_language(ENGLISH)
    # One language's rows in two runs can be paired even where the languages have different questions.
    benchmark = replace(task.benchmark, parallel=None) if task.name == reference.name else task.benchmark
    data = TaskData(benchmark, dict(task.spec.source), task.questions.new_items())
    to_english = reference.language == ENGLISH != task.language
    found = align(data, language, reference.questions.items, to_english)
    keys = Keys(reference.questions.keys.reference, found["by"], found["copy"])
    return with_questions(task, Questions.of(task.name, keys, data.items))


def with_questions(task: TaskRun, questions: Questions) -> TaskRun:
    return replace(task, log=replace(task.table, questions=questions))


def same_questions(before: TaskRun, after: TaskRun) -> Common:
    """Pair one task's rows in two runs. One may have only some of the other's, as a subset has."""
    found = _same_questions(before.questions, after.questions, before.benchmark)
    if isinstance(found, str):
        raise InputError(
            f"{before.name}: the runs have different questions: {found}. BASE is from "
            f"{before.spec.source['location']} and NEW from {after.spec.source['location']}. "
            "Run both on the same data."
        )
    return found


@lru_cache(_TASKS_REMEMBERED)
def _same_questions(before: Questions, after: Questions, benchmark: Benchmark) -> Common | str:
    """The pairs, or why there are none. Their ids may differ, as those of saved replies do."""
    old, new = before.items, after.items
    by, pairs, _ = exact_match(new, old, benchmark, partial(_difference, benchmark=benchmark))
    if len(pairs) < min(len(old), len(new)):
        return f"they have {len(old):,} and {len(new):,} rows, and only {len(pairs):,} in common"
    if differences := [pair.difference for pair in pairs if pair.difference]:
        return differences[0]
    old_row = {item.position: row for row, item in enumerate(old)}
    new_row = {item.position: row for row, item in enumerate(new)}
    rows = sorted((old_row[pair.partner.position], new_row[pair.row.position]) for pair in pairs)
    return Common(by, list(np.array(rows).T))


def _difference(old: Item, new: Item, benchmark: Benchmark) -> str:
    same = {
        "question": old.question == new.question,
        "hint": old.hint == new.hint,
        "options": old.options == new.options,
        "gold answer": old.golds == new.golds,
        "category": not benchmark.parts or old.category == new.category,
        "image": old.images == new.images or not (old.images and new.images),
    }
    return next((f"row {old.id} differs in its {part}" for part, equal in same.items() if not equal), "")


def reworded_row(one: Run, other: Run, name: str) -> str | None:
    """The id of the first common question whose frame was reworded, where the logs can show it."""
    first, second = one.tasks[name], other.tasks[name]
    recorded = first.spec.is_recorded and second.spec.is_recorded
    if not (
        recorded and one.spec.logs_bare_prompts and other.spec.logs_bare_prompts and first.log and second.log
    ):
        return None
    before, after = first.log.prompt_hash, second.log.prompt_hash
    if before is after:
        return None
    pairs = zip(*(rows.tolist() for rows in same_questions(first, second).rows), strict=True)
    return next((first.questions.id[old] for old, new in pairs if before[old] != after[new]), None)


def faulty_rows(task: TaskRun, english: TaskRun, among: Iterable[int] | None = None) -> dict[int, str]:
    """By row, the kind of fault that `mvlm check` finds in its translation.

    Checking the wording is slow, so a run does not do it, and a caller may ask about only some rows.
    """
    questions = task.questions
    # A workbook's words were checked as it was loaded, where a reviewer could approve them.
    language = None if "translation" in task.spec.source else find_language(task.language)
    checked = questions, english.questions, task.benchmark.kind, language
    if among is None:
        return _all_faults(*checked)
    rows = set(among)
    found = _faults(*checked, _reading_like(questions.items, rows))
    return {row: fault for row, fault in found.items() if row in rows}


@lru_cache(_TASKS_REMEMBERED)
def _all_faults(
    questions: Questions, english: Questions, kind: Kind, language: Language | None
) -> dict[int, str]:
    return _faults(questions, english, kind, language, questions.items)


def _faults(
    questions: Questions, english: Questions, kind: Kind, language: Language | None, items: Items
) -> dict[int, str]:
    faults = faults_of_wording(items, english.items, kind, language) if language else {}
    return {row: faults[own] for row, own in enumerate(questions.id) if own in faults} | questions.changed


def _reading_like(items: Items, rows: set[int]) -> Sequence[Item]:
    """These rows and those that read alike, with which translation may have merged them."""
    gists = [(plain(item.question), frozenset(item.options)) for item in items]
    wanted = {gists[row] for row in rows}
    return [item for item, gist in zip(items, gists, strict=True) if gist in wanted]
