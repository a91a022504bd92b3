"""A run's items: a record for each question and language, and a sheet with the languages side by side."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError, unknown
from ..pack.files import LONGEST_CELL, escaped_for_workbook, inert_in_csv
from ..pack.items import FINISHED, LETTERS, UNREAD
from ..pack.languages import ENGLISH
from ..pack.languages.identify import language_code
from ..pack.likelihood import ALLOWED_PROBABILITY, GOLD_PROBABILITY, LikelihoodScores
from ..pack.metrics import Texts
from ..pack.text import joined, listed
from ..runs.pairing import faulty_rows
from ..runs.run import Run, TaskRun, language_rank
from ..stats.estimates import lost_rows
from ..stats.lines import copies_english, fault_in_words

if TYPE_CHECKING:
    from ..data.load import Loader

COLUMNS = (
    *("benchmark", "language", "id", "key", "category", "image", "question", "hint", "options", "gold"),
    *("reply", "reading", "right", "ending", "lost", "unread", "faulty", "fault"),
)
LIKELIHOOD_COLUMNS = ("probabilities", GOLD_PROBABILITY, ALLOWED_PROBABILITY)
MARKS = ("lost", "unread", "faulty")
GOLD_SEPARATOR = " | "
DATASET_SUFFIX = ".jsonl"

Columns = dict[str, Sequence[Any]]  # by name

_OF_QUESTION = ("benchmark", "id", "category", "image", "gold")
_OF_LANGUAGE = ("question", "hint", "options", "reply", "probabilities", "reading", "right", "note")
_LEFT_OUT_IF_EMPTY = ("category", "image", "hint", "options", "probabilities")
_WIDTHS = {
    "question": 45,
    "hint": 30,
    "options": 30,
    "reply": 40,
    "probabilities": 40,
    "note": 20,
    "category": 18,
}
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
    """A dict of COLUMNS for each row of each task that has a sample log, and any LIKELIHOOD_COLUMNS.

    Within a benchmark, the rows of one question share their `key`, which is its id in the first language.
    """
    for task in run.tasks.values():
        if task.log:
            columns = _task_columns(task, run.english_beside(task))
            yield from (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _task_columns(task: TaskRun, english: TaskRun | None) -> Columns:
    questions, outcomes, rows = task.questions, task.outcomes, range(len(task.table))
    lost = lost_rows(task, english) if english else set()
    faults = faulty_rows(task, english) if english else {}
    return {
        "benchmark": [task.benchmark.name] * len(rows),
        "language": [task.language] * len(rows),
        "id": questions.id,
        "key": [
            key or f"{task.language}/{own}" for key, own in zip(questions.key, questions.id, strict=True)
        ],
        "category": questions.category,
        "image": questions.image_name,
        "question": questions.question,
        "hint": questions.hint,
        "options": questions.options,
        "gold": list(map(GOLD_SEPARATOR.join, questions.golds)),
        "reply": task.table.replies,
        "reading": [None if reading == UNREAD else reading for reading in outcomes.reading],
        "right": outcomes.right.tolist(),
        "ending": task.table.ending.tolist(),
        "lost": [row in lost for row in rows],
        "unread": (outcomes.reading == UNREAD).tolist(),
        "faulty": [row in faults for row in rows],
        "fault": [faults.get(row, "") for row in rows],
        **_likelihood_columns(task),
    }


def _likelihood_columns(task: TaskRun) -> Columns:
    if not task.table.probabilities:
        return {}
    shares, scores = task.table.probabilities
    rows = zip(task.answers, shares.tolist(), strict=True)
    by_metric = dict(zip(LikelihoodScores._fields, scores.T.tolist(), strict=True))
    return {
        "probabilities": [dict(zip(answers, row, strict=False)) for answers, row in rows],
        **{name: by_metric[name] for name in (GOLD_PROBABILITY, ALLOWED_PROBABILITY)},
    }


def probabilities_in_words(task: TaskRun) -> list[str]:
    """For each row of a likelihood run, such as "yes 93.0%, no 7.0% (together 41.0% of all)"."""
    columns, lines = _likelihood_columns(task), []
    for shares, allowed in zip(
        columns.get("probabilities", ()), columns.get(ALLOWED_PROBABILITY, ()), strict=True
    ):
        each = ", ".join(f"{answer} {share:.1%}" for answer, share in shares.items())
        lines.append(f"{each} (together {allowed:.1%} of all)")
    return lines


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
    suffixes = [*_WRITERS, DATASET_SUFFIX]
    if file.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {file}. End its name in {joined(suffixes, 'or')}.")


def write_dataset(
    run: Run, file: Path, only: Sequence[str], loader: "Loader | None", download: bool
) -> tuple[int, int]:
    """As `write_items`, but with a line for each language, and the pictures in a folder beside the file."""
    from .thumbnails import find_pictures  # the data layer is slow to import

    tasks = [task for task in run.tasks.values() if task.log]
    sources = [(task, item) for task in tasks for item in task.questions.items]
    rows = list(zip(item_rows(run), sources, strict=True))
    question = itemgetter("benchmark", "key")
    marked = {question(row) for row, _ in rows if not only or any(row[mark] for mark in only)}
    kept = [(row, task, item) for row, (task, item) in rows if question(row) in marked]
    wanted = {digest: task for _, task, item in reversed(kept) for digest in item.images}
    pictures, missing = find_pictures(wanted, loader, download, "mvlm items")
    if missing:
        raise InputError(" ".join(missing))
    folder = file.with_name(f"{file.stem}_images")
    (folder if pictures else file.parent).mkdir(parents=True, exist_ok=True)
    paths = {picture.digest: f"{folder.name}/{picture.save(folder).name}" for picture in pictures}
    # `datasets` takes a column's type from the first lines, so those must have no null and no empty list.
    kept.sort(key=lambda entry: (not entry[2].options, not entry[2].images))
    with file.open("w", encoding="utf-8", errors="replace") as lines:
        for row, _, item in kept:
            row["image_name"] = row.pop("image")
            row["images"] = [paths[digest] for digest in item.images]
            row |= {"golds": item.golds, "reading": row["reading"] or ""}
            lines.write(json.dumps(row, ensure_ascii=False) + "\n")
    return len(marked), len({question(row) for row, _ in rows})


def write_items(run: Run, file: Path, only: Sequence[str] = ()) -> tuple[int, int]:
    """Write the questions that have one of these marks in any language. Give their count, and that of all."""
    sheet = _sheet(run)
    kept = np.any([sheet[f"{mark}_in"] != "" for mark in only], axis=0) if only else slice(None)
    shown = {
        name: cells[kept]
        for name, cells in sheet.items()
        if any(cells) or not name.startswith(_LEFT_OUT_IF_EMPTY)
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    _WRITERS[file.suffix.lower()](file, list(shown), zip(*shown.values(), strict=True))
    return len(shown["id"]), len(sheet["id"])


def _sheet(run: Run) -> dict[str, Texts]:
    """By name, a column with a cell for each question."""
    tasks = {task: _task_columns(task, run.english_beside(task)) for task in run.tasks.values() if task.log}
    lines = defaultdict[tuple[str, str], int](count().__next__)
    places = {
        task: np.array([lines[key] for key in zip(columns["benchmark"], columns["key"], strict=True)])
        for task, columns in tasks.items()
    }
    codes = sorted({task.language for task in tasks}, key=language_rank)
    names = [*_OF_QUESTION, *(f"{mark}_in" for mark in MARKS)]
    names += [f"{name}_{code}" for code in codes for name in _OF_LANGUAGE]
    sheet = {name: np.full(len(lines), "", object) for name in names}
    for task in reversed(tasks):  # so that the first language's cells stay
        for name in _OF_QUESTION:
            sheet[name][places[task]] = np.array(tasks[task][name], object)
    for task, columns in tasks.items():
        own = places[task]
        for mark in MARKS:
            cells, marked = sheet[f"{mark}_in"], own[np.array(columns[mark])]
            cells[marked] = [f"{others} {task.language}".lstrip() for others in cells[marked]]
        facts = columns["ending"], columns["fault"], columns["id"], columns["gold"]
        worded = {
            "options": list(map(cache(_lettered), columns["options"])),
            "probabilities": probabilities_in_words(task) or [""] * len(own),
            "reading": [reading or "" for reading in columns["reading"]],
            "note": list(map(_note, *facts, sheet["id"][own], sheet["gold"][own])),
        }
        for name in _OF_LANGUAGE:
            sheet[f"{name}_{task.language}"][own] = np.array((columns | worded)[name], object)
    return sheet


def _lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False) if text)


def _note(ending: str, fault: str, own_id: str, gold: str, first_id: str, first_gold: str) -> str:
    notes = []
    if ending not in ("", FINISHED):
        notes.append(ending.replace("_", " "))
    if fault:
        notes.append(fault_in_words(fault))
    if own_id != first_id:
        notes.append(f"its id is {own_id}")
    if gold != first_gold:
        notes.append(f"its gold is {gold}")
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


def _write_csv(file: Path, columns: list[str], rows: Iterable[Sequence[str | bool]]) -> None:
    # Without a byte-order mark, Excel reads it in the local code page.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        inert = lru_cache(_TEXTS_REMEMBERED)(lambda cell: inert_in_csv(_shown(cell)))
        writer.writerows([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _write_workbook(file: Path, columns: list[str], rows: Iterable[Sequence[str | bool]]) -> None:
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
