"""The tasks of a run whose items go into a sheet."""

from collections.abc import Sequence
from dataclasses import replace

from ..pack.errors import InputError, unknown
from ..pack.language_id import language_code
from ..pack.languages import ENGLISH
from ..pack.text import listed
from ..runs.run import Run
from .item_sheet import MARKS


def choose_items(run: Run, languages: Sequence[str], marks: Sequence[str]) -> tuple[Run, str]:
    """English and these languages, or all. The text names any of their tasks that have no items."""
    for mark in (mark for mark in marks if mark not in MARKS):
        raise unknown("value of --only", mark, MARKS)
    has = {task.language for task in run.tasks.values()}
    codes = {it if it in has else language_code(it) for it in languages or has}
    if absent := codes - has:
        raise InputError(f"The run has no task in {listed(sorted(absent))}. It has {', '.join(sorted(has))}.")
    tasks = {name: task for name, task in run.tasks.items() if task.language in (ENGLISH, *codes)}
    unlogged = [task for task in tasks.values() if not task.log]
    missing = (
        f"No items for {listed(it.name for it in unlogged)}: {unlogged[0].log_fault}." if unlogged else ""
    )
    if len(unlogged) == len(tasks):
        raise InputError(missing)
    has_english = any(task.language == ENGLISH and task.log for task in tasks.values())
    if {"lost", "faulty"}.intersection(marks) and not has_english:
        raise InputError("Rows are lost or faulty beside English, and the run has no English items.")
    return replace(run, tasks=tasks), missing
