"""A run's items: a record for each question and language, and a sheet with the languages side by side."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from more_itertools import map_reduce

from ..pack.errors import InputError, unknown
from ..pack.files import LONGEST_CELL, escaped_for_workbook, inert_in_csv
from ..pack.images import Picture
from ..pack.items import FINISHED, LETTERS, UNREAD
from ..pack.languages import ENGLISH, get_language
from ..pack.languages.identify import language_code
from ..pack.likelihood import ALLOWED_PROBABILITY, GOLD_PROBABILITY, LikelihoodScores
from ..pack.text import joined, listed
from ..runs.pairing import faulty_rows
from ..runs.run import Run, TaskRun, language_rank
from ..stats.estimates import lost_rows
from ..stats.results import fault_in_words

if TYPE_CHECKING:
    from ..data.load import Loader

COLUMNS = (
    *("benchmark", "language", "id", "key", "category", "image", "question", "hint", "options", "gold"),
    *("reply", "reading", "right", "ending", "lost", "unread", "faulty", "fault"),
)
LIKELIHOOD_COLUMNS = ("probabilities", GOLD_PROBABILITY, ALLOWED_PROBABILITY)
MARKS = ("lost", "unread", "faulty")
DATASET_SUFFIX = ".jsonl"

Row = dict[str, Any]  # by column

_OF_QUESTION = ("benchmark", "id", "category", "image", "gold")
_OF_LANGUAGE = ("question", "hint", "options", "reply", "probabilities", "reading", "right", "note")
_LEFT_OUT_IF_EMPTY = ("category", "image", "hint", "options", "probabilities")
_WIDTHS = {"question": 45, "reply": 40, "probabilities": 40, "hint": 30, "options": 30, "note": 20}
_USUAL_WIDTH = 14
_TEXTS_REMEMBERED = 2**15
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_FIRST_CONTROL_PICTURE = 0x2400

_question = itemgetter("benchmark", "key")


def item_rows(run: Run) -> Iterator[Row]:
    """COLUMNS, and any LIKELIHOOD_COLUMNS, of each row of each task that has a sample log.

    Within a benchmark, the rows of one question share their `key`, which is its id in the first language.
    """
    for task in run.tasks.values():
        if task.log:
            yield from task_rows(run, task)


def task_rows(run: Run, task: TaskRun) -> Iterator[Row]:
    english, questions = run.english_beside(task), task.questions
    lost = lost_rows(task, english) if english else set()
    faults = faulty_rows(task, english) if english else {}
    replies, readings, right = task.table.replies, task.outcomes.reading, task.outcomes.right.tolist()
    for row, own_id in enumerate(questions.id):
        yield {
            "benchmark": task.benchmark.name,
            "language": task.language,
            "id": own_id,
            "key": questions.key[row] or f"{task.language}/{own_id}",
            "category": questions.category[row],
            "image": questions.image_name[row],
            "question": questions.question[row],
            "hint": questions.hint[row],
            "options": questions.options[row],
            "gold": " | ".join(questions.golds[row]),
            "reply": replies[row],
            "reading": None if readings[row] == UNREAD else readings[row],
            "right": right[row],
            "ending": task.table.ending[row],
            "lost": row in lost,
            "unread": readings[row] == UNREAD,
            "faulty": row in faults,
            "fault": faults.get(row, ""),
            **_likelihood_columns(task, row),
        }


def _likelihood_columns(task: TaskRun, row: int) -> Row:
    if not task.table.probabilities:
        return {}
    shares, scores = task.table.probabilities
    by_metric = dict(zip(LikelihoodScores._fields, scores[row].tolist(), strict=True))
    return {
        "probabilities": dict(zip(task.answers[row], shares[row].tolist(), strict=False)),
        GOLD_PROBABILITY: by_metric[GOLD_PROBABILITY],
        ALLOWED_PROBABILITY: by_metric[ALLOWED_PROBABILITY],
    }


def probabilities_in_words(row: Row) -> str:
    """Such as "yes 93.0%, no 7.0% (together 41.0% of all)". Nothing for a generated reply."""
    each = ", ".join(f"{answer} {share:.1%}" for answer, share in row.get("probabilities", {}).items())
    return f"{each} (together {row[ALLOWED_PROBABILITY]:.1%} of all)" if each else ""


def find_pictures(
    wanted: Mapping[str, TaskRun], loader: "Loader | None", download: bool, command: str
) -> tuple[list[Picture], list[str]]:
    """Those of the digests that the loader or else their task's data has, and why any are missing."""
    if not wanted:
        return [], []
    from ..data.load import Loader  # the data layer is slow to import

    found, loader_of = dict(loader.pictures) if loader else {}, cache(partial(Loader, download=download))
    opened: dict[TaskRun, str] = {}  # with the reason, should its pictures be missing
    for digest, task in wanted.items():
        if digest in found or task in opened:
            continue
        try:
            data = (loader or loader_of(task.spec.data)).as_given(task.benchmark, get_language(task.language))
            found |= data.pictures
            opened[task] = "the data no longer has the same pictures."
        except (InputError, OSError):
            is_on_hub = task.spec.source["kind"] == "hub"
            advice = f"If it has moved, give its place to {command} --data."
            if is_on_hub:
                advice = f"{command} --download fetches it."
            opened[task] = f"the data could not be opened. {advice}"
    lacking = dict.fromkeys(task for digest, task in wanted.items() if digest not in found)
    names = map_reduce(lacking, opened.get, lambda task: task.name)
    notes = [f"Pictures of {listed(some)} are missing: {why}" for why, some in names.items()]
    return [found[digest] for digest in wanted if digest in found], notes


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
        raise InputError(
            "--only lost and --only faulty compare with English, and the run has no English items."
        )
    return replace(run, tasks=tasks), missing


def check_sheet_name(file: Path) -> None:
    suffixes = [*_WRITERS, DATASET_SUFFIX]
    if file.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {file}. End its name in {joined(suffixes, 'or')}.")


def write_dataset(
    run: Run, file: Path, only: Sequence[str], loader: "Loader | None", download: bool
) -> tuple[int, int]:
    """As `write_items`, but with a line for each language, and the pictures in a folder beside the file."""
    rows = [
        (row, task, item)
        for task in run.tasks.values()
        if task.log
        for row, item in zip(task_rows(run, task), task.questions.items, strict=True)
    ]
    marked = {_question(row) for row, _, _ in rows if not only or any(row[mark] for mark in only)}
    kept = [(row, task, item) for row, task, item in rows if _question(row) in marked]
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
    return len(marked), len({_question(row) for row, _, _ in rows})


def write_items(run: Run, file: Path, only: Sequence[str] = ()) -> tuple[int, int]:
    """Write the questions that have one of these marks in any language. Give their count, and that of all."""
    questions: dict[tuple[str, str], Row] = {}
    for row in item_rows(run):
        if _question(row) not in questions:  # it is the first language's
            questions[_question(row)] = {name: row[name] for name in _OF_QUESTION}
        _add_language(questions[_question(row)], row)
    codes = sorted({task.language for task in run.tasks.values() if task.log}, key=language_rank)
    names = [*_OF_QUESTION, *(f"{mark}_in" for mark in MARKS)]
    names += [f"{name}_{code}" for code in codes for name in _OF_LANGUAGE]
    lines = questions.values()
    names = [
        name
        for name in names
        if not name.startswith(_LEFT_OUT_IF_EMPTY) or any(line.get(name) for line in lines)
    ]
    kept = [line for line in lines if not only or any(f"{mark}_in" in line for mark in only)]
    file.parent.mkdir(parents=True, exist_ok=True)
    _WRITERS[file.suffix.lower()](file, names, ([line.get(name, "") for name in names] for line in kept))
    return len(kept), len(questions)


def _add_language(line: Row, row: Row) -> None:
    """Add one language's cells to its question's line of the sheet."""
    code = row["language"]
    for mark in filter(row.get, MARKS):
        line[f"{mark}_in"] = f"{line.get(f'{mark}_in', '')} {code}".lstrip()
    notes = []
    if row["ending"] not in ("", FINISHED):
        notes.append(row["ending"].replace("_", " "))
    if row["fault"]:
        notes.append(fault_in_words(row["fault"]))
    notes += [f"its {name} is {row[name]}" for name in ("id", "gold") if row[name] != line[name]]
    cells = row | {
        "options": _lettered(row["options"]),
        "probabilities": probabilities_in_words(row),
        "reading": row["reading"] or "",
        "note": "; ".join(notes),
    }
    line |= {f"{name}_{code}": cells[name] for name in _OF_LANGUAGE}


@lru_cache(_TEXTS_REMEMBERED)
def _lettered(options: tuple[str, ...]) -> str:
    return "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False) if text)


def _shown(text: str) -> str:
    """With control characters as their symbols, and of a text too long for a cell, both ends."""
    text = _CONTROL.sub(lambda match: chr(_FIRST_CONTROL_PICTURE + ord(match[0])), text.replace("\r\n", "\n"))
    length = len(text.encode("utf-16-le", "replace")) // 2  # as a spreadsheet counts it
    return text if length < LONGEST_CELL else clipped(text, LONGEST_CELL // 5 * 2)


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
