"""A run's items: a record for each question and language, and a sheet with the languages side by side."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError, unknown
from ..pack.items import FINISHED, LETTERS, UNREAD
from ..pack.language_id import language_code
from ..pack.languages import ENGLISH
from ..pack.spreadsheets import LONGEST_CELL, escaped_for_workbook, inert_in_csv
from ..pack.text import listed
from ..runs.matching import faulty_rows
from ..runs.run import Run, TaskRun, language_rank
from ..stats.estimates import lost_rows
from ..stats.lines import copies_english
from ..stats.notes import fault_in_words

COLUMNS = (
    *("benchmark", "language", "id", "key", "category", "image", "question", "hint", "options", "gold"),
    *("reply", "reading", "right", "ending", "lost", "unread", "faulty", "fault"),
)
MARKS = ("lost", "unread", "faulty")

Cells = dict[str, str | bool]  # by column

_OF_QUESTION = ("benchmark", "id", "category", "image", "gold", *(f"{mark}_in" for mark in MARKS))
_OF_LANGUAGE = ("question", "hint", "options", "reply", "reading", "right", "note")
_LEFT_OUT_IF_EMPTY = ("category", "image", "hint", "options")
_WIDTHS = {"question": 45, "hint": 30, "options": 30, "reply": 40, "note": 20, "category": 18}
_USUAL_WIDTH = 12
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_FIRST_CONTROL_PICTURE = 0x2400
_TEXTS_REMEMBERED = 2**12  # most cells repeat: readings, categories and often questions


def tasks_without_items(run: Run) -> list[TaskRun]:
    return [task for task in run.tasks.values() if not task.log]


def tasks_with_own_items(run: Run, benchmark: Benchmark) -> dict[str, TaskRun]:
    """By language, those that have a sample log and are no copy of the English task."""
    return {
        code: task for code, task in run.of(benchmark).items() if task.log and not copies_english(run, task)
    }


def item_rows(run: Run) -> Iterator[dict[str, Any]]:
    """A dict of COLUMNS for each row of each task that has a sample log.

    Within a benchmark, the rows of one question share their `key`, which is its id in the first language.
    """
    for task in run.tasks.values():
        if task.log:
            yield from _task_rows(task, run.english_beside(task))


def _task_rows(task: TaskRun, english: TaskRun | None) -> Iterator[dict[str, Any]]:
    table, outcomes = task.table, task.outcomes
    lost = lost_rows(task, english) if english else set()
    faults = faulty_rows(task, english) if english else {}
    questions, rights = task.questions, outcomes.right.tolist()
    benchmark, language, replies = task.benchmark.name, task.language, table.replies
    for row, reading in enumerate(outcomes.reading):
        yield {
            "benchmark": benchmark,
            "language": language,
            "id": questions.id[row],
            "key": questions.key[row] or f"{language}/{questions.id[row]}",
            "category": questions.category[row],
            "image": questions.image_name[row],
            "question": questions.question[row],
            "hint": questions.hint[row],
            "options": questions.options[row],
            "gold": outcomes.gold[row],
            "reply": replies[row],
            "reading": None if reading == UNREAD else reading,
            "right": rights[row],
            "ending": table.ending[row],
            "lost": row in lost,
            "unread": reading == UNREAD,
            "faulty": row in faults,
            "fault": faults.get(row, ""),
        }


def choose_items(run: Run, languages: Sequence[str], marks: Sequence[str]) -> tuple[Run, str]:
    """English and these languages, or all. The text names any of their tasks that have no items."""
    for mark in marks:
        if mark not in MARKS:
            raise unknown("value of --only", mark, MARKS)
    has = {task.language for task in run.tasks.values()}
    codes = {name if name in has else language_code(name) for name in languages or has}
    if absent := codes - has:
        raise InputError(f"The run has no task in {listed(sorted(absent))}. It has {', '.join(sorted(has))}.")
    tasks = {name: task for name, task in run.tasks.items() if task.language in (ENGLISH, *codes)}
    unlogged = [task for task in tasks.values() if not task.log]
    missing = ""
    if unlogged:
        missing = f"No items for {listed(task.name for task in unlogged)}: {unlogged[0].log_fault}."
    if len(unlogged) == len(tasks):
        raise InputError(missing)
    has_english = any(task.language == ENGLISH and task.log for task in tasks.values())
    if {"lost", "faulty"}.intersection(marks) and not has_english:
        raise InputError("Rows are lost or faulty beside English, and the run has no English items.")
    return replace(run, tasks=tasks), missing


def check_sheet_name(file: Path) -> None:
    if file.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {file}. End its name in {' or '.join(_WRITERS)}.")


def write_items(run: Run, file: Path, only: Sequence[str] = ()) -> tuple[int, int]:
    """Write the questions that have one of these marks in any language. Give their count, and that of all."""
    every = _questions(run)
    kept = [cells for cells in every if not only or any(f"{mark}_in" in cells for mark in only)]
    codes = sorted({task.language for task in run.tasks.values() if task.log}, key=language_rank)
    columns = [*_OF_QUESTION, *(f"{name}_{code}" for code in codes for name in _OF_LANGUAGE)]
    filled = {column for cells in every for column, cell in cells.items() if cell}
    columns = [column for column in columns if column in filled or not column.startswith(_LEFT_OUT_IF_EMPTY)]
    file.parent.mkdir(parents=True, exist_ok=True)
    rows = ([cells.get(column, "") for column in columns] for cells in kept)
    _WRITERS[file.suffix.lower()](file, columns, rows)
    return len(kept), len(every)


def _questions(run: Run) -> list[Cells]:
    questions: dict[tuple[str, str], Cells] = {}
    lettered = cache(_lettered)
    columns = cache(lambda code: [f"{name}_{code}" for name in _OF_LANGUAGE])
    values = itemgetter(*_OF_LANGUAGE)
    for row in item_rows(run):
        code, key = row["language"], (row["benchmark"], row["key"])
        if key not in questions:
            questions[key] = {name: row[name] for name in _OF_QUESTION if name in row}
        cells = questions[key]
        for mark in MARKS:
            if row[mark]:
                cells[f"{mark}_in"] = f"{cells.get(f'{mark}_in', '')} {code}".lstrip()
        row.update(options=lettered(row["options"]), reading=row["reading"] or "", note=_note(row, cells))
        cells.update(zip(columns(code), values(row), strict=True))
    return list(questions.values())


def _lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False) if text)


def _note(row: dict[str, Any], question: Cells) -> str:
    notes = []
    if row["ending"] not in ("", FINISHED):
        notes.append(row["ending"].replace("_", " "))
    if row["fault"]:
        notes.append(fault_in_words(row["fault"]))
    for name in ("id", "gold"):
        if row[name] != question[name]:
            notes.append(f"its {name} is {row[name]}")
    return "; ".join(notes)


def _shown(text: str) -> str:
    """With control characters as their symbols, and of a text too long for a cell, both ends."""
    text = _CONTROL.sub(lambda match: chr(_FIRST_CONTROL_PICTURE + ord(match[0])), text.replace("\r\n", "\n"))
    if 2 * len(text) < LONGEST_CELL or len(text.encode("utf-16-le", "replace")) < 2 * LONGEST_CELL:
        return text
    return clipped(text, LONGEST_CELL // 5 * 2)


def clipped(text: str, kept: int) -> str:
    """Keep both ends: a long reply often names its answer last."""
    if len(text) <= kept:
        return text
    half = kept // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def _write_csv(file: Path, columns: list[str], rows: Iterable[list[str | bool]]) -> None:
    # Without a byte-order mark, Excel reads it in the local code page.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        inert = lru_cache(_TEXTS_REMEMBERED)(lambda cell: inert_in_csv(_shown(cell)))
        writer.writerows([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _write_workbook(file: Path, columns: list[str], rows: Iterable[list[str | bool]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("items")
    sheet.freeze_panes = "C2"
    header = [WriteOnlyCell(sheet, name) for name in columns]
    for place, (name, title) in enumerate(zip(columns, header, strict=True), start=1):
        title.font = Font(bold=True)
        width = _WIDTHS.get(name.partition("_")[0], _USUAL_WIDTH)
        sheet.column_dimensions[get_column_letter(place)].width = width

    escaped = lru_cache(_TEXTS_REMEMBERED)(lambda text: escaped_for_workbook(_shown(text)))

    def cell(value: str | bool) -> Any:
        if isinstance(value, bool):
            return value
        text = escaped(value)
        if not text.startswith(("=", "#")):
            return text or None
        plain = WriteOnlyCell(sheet, text)
        plain.data_type = "s"  # openpyxl takes "=…" for a formula and "#N/A" for an error
        return plain

    # Opened first, so that a file which a spreadsheet holds open is refused before the work.
    with file.open("wb") as written:
        sheet.append(header)
        last_row = 1
        for row in rows:
            sheet.append(list(map(cell, row)))
            last_row += 1
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last_row}"
        workbook.save(written)


_WRITERS = {".xlsx": _write_workbook, ".csv": _write_csv}
