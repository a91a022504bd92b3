"""Saved replies to one benchmark would load as another of the same kind, and give a false figure."""

from itertools import islice, pairwise
from pathlib import Path

from ...pack.benchmarks import CIRCULAR, ROTATION_STRIDE, Benchmark, shipped_benchmarks
from ...pack.errors import InputError
from ...pack.languages import Language, languages
from ...pack.load.names import words
from ...pack.load.tables import Table
from ...pack.load.task_data import TaskData

_ROWS_SEEN = 200


def refuse_other_task(path: Path, table: Table, saved: TaskData, language: Language) -> None:
    ours = saved.benchmark
    named = [b for a, b in pairwise(words(path.stem)) if a == words(ours.name)[-1] and b in languages()]
    if named and language.code not in named:
        raise InputError(f"{path} is named as {ours.task(named[0])}. Check `--task`, or rename the file.")
    if sign := _rotations(saved) or (ours.name in shipped_benchmarks() and _names(path, table, saved)):
        raise InputError(f"{path} does not hold replies to {ours.title}: {sign}. Check `--task`.")


def _rotations(saved: TaskData) -> str:
    ids = {int(item.id) for item in saved.items if item.id.isdecimal()}
    rotated = sum(number - ROTATION_STRIDE in ids for number in ids)
    wrong = saved.benchmark.kind != CIRCULAR and 3 * rotated > len(saved.items)
    return "its ids are those of rotated options" if wrong else ""


def _names(path: Path, table: Table, saved: TaskData) -> str:
    """What the file's name or its categories say, if that is another benchmark."""
    ours, column = saved.benchmark, saved.source["layout"]["columns"].get("category")
    cells = {str(row.get(column)) for row in islice(table.rows([column]), _ROWS_SEEN)} if column else set()
    for other in shipped_benchmarks().values():
        if cells and cells <= set(other.parts) - set(ours.parts):
            return f"its categories are those of {other.title}"
        if _is_named(path, other) and not _is_named(path, ours):
            return f"its name says {other.title}"
    return ""


def _is_named(path: Path, benchmark: Benchmark) -> bool:
    return words(benchmark.name)[-1] in words(path.stem)
