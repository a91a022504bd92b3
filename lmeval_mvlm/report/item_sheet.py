"""The items as a workbook or CSV file: a row for each question, with its languages side by side."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..pack.errors import InputError
from ..pack.items import FINISHED, LETTERS
from ..pack.spreadsheets import LONGEST_CELL, escaped_for_workbook, inert_in_csv
from ..runs.collector import collecting_seldom
from ..runs.run import Run, language_rank
from ..stats.pairs import fault_in_words
from .formats.wording import clipped
from .item_rows import item_rows

MARKS = ("lost", "unread", "faulty")

Cells = dict[str, str | bool]  # by column

_OF_QUESTION = ("benchmark", "id", "category", "image", "gold", *(f"{mark}_in" for mark in MARKS))
_OF_LANGUAGE = ("question", "hint", "options", "reply", "reading", "right", "note")
_LEFT_OUT_IF_EMPTY = ("category", "image", "hint", "options")
_WIDTHS = {"question": 45, "hint": 30, "options": 30, "reply": 40, "note": 20, "category": 18}
_USUAL_WIDTH = 12
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_FIRST_CONTROL_PICTURE = 0x2400


def check_sheet_name(file: Path) -> None:
    if file.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {file}. End its name in {' or '.join(_WRITERS)}.")


@collecting_seldom()
def write_items(run: Run, file: Path, only: Sequence[str] = ()) -> tuple[int, int]:
    """Write the questions that have one of these marks in any language. Give their count, and that of all."""
    every = _questions(run)
    kept = [cells for cells in every if not only or any(f"{mark}_in" in cells for mark in only)]
    codes = sorted({task.language for task in run.tasks.values() if task.log}, key=language_rank)
    columns = [*_OF_QUESTION, *(f"{name}_{code}" for code in codes for name in _OF_LANGUAGE)]
    filled = {column for cells in every for column, cell in cells.items() if cell}
    columns = [it for it in columns if it in filled or not it.startswith(_LEFT_OUT_IF_EMPTY)]
    file.parent.mkdir(parents=True, exist_ok=True)
    _WRITERS[file.suffix.lower()](file, columns, ([cells.get(it, "") for it in columns] for cells in kept))
    return len(kept), len(every)


def _questions(run: Run) -> list[Cells]:
    questions: dict[tuple[str, str], Cells] = {}
    for row in item_rows(run):
        code, key = row["language"], (row["benchmark"], row["key"])
        cells = questions.setdefault(key, {name: row[name] for name in _OF_QUESTION if name in row})
        for mark in (mark for mark in MARKS if row[mark]):
            cells[f"{mark}_in"] = f"{cells.get(f'{mark}_in', '')} {code}".lstrip()
        options = "\n".join(f"{a}. {b}" for a, b in zip(LETTERS, row["options"], strict=False) if b)
        row |= {"options": options, "reading": row["reading"] or "", "note": "; ".join(_notes(row, cells))}
        cells |= {f"{name}_{code}": row[name] for name in _OF_LANGUAGE}
    return list(questions.values())


def _notes(row: dict[str, Any], question: Cells) -> Iterator[str]:
    if row["ending"] not in ("", FINISHED):
        yield row["ending"].replace("_", " ")
    if row["fault"]:
        yield fault_in_words(row["fault"])
    yield from (f"its {name} is {row[name]}" for name in ("id", "gold") if row[name] != question[name])


def _shown(text: str) -> str:
    """With control characters as their symbols, and of a text too long for a cell, both ends."""
    text = _CONTROL.sub(lambda it: chr(_FIRST_CONTROL_PICTURE + ord(it[0])), text.replace("\r\n", "\n"))
    if 2 * len(text) < LONGEST_CELL or len(text.encode("utf-16-le", "replace")) < 2 * LONGEST_CELL:
        return text
    return clipped(text, LONGEST_CELL // 5 * 2)


def _write_csv(file: Path, columns: list[str], rows: Iterable[list[str | bool]]) -> None:
    # Without a byte-order mark, Excel reads it in the local code page.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(
            [inert_in_csv(_shown(it)) if isinstance(it, str) else it for it in row] for row in rows
        )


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

    def cell(value: str | bool) -> Any:
        if isinstance(value, bool):
            return value
        text = escaped_for_workbook(_shown(value))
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
