"""The workbook's first sheet, read as a reviewer may have saved it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize
from zlib import crc32

from ...pack.errors import InputError
from ...pack.load.cells import shown
from ...pack.load.names import words
from ..judging.judge import FIRST_OPTION, QUESTION, Wording
from ..tabular.headers import MAX_TITLE_LINES
from ..tabular.spreadsheets import open_workbook, shown_text

COLUMNS = ("english", "translation", "flags", "approved", "option_of", "used_in", "model", "machine", "seal")
_APPROVING, _NOT_APPROVING = ("yes", "y", "x", "ok", "true", "1"), ("", "no", "n", "false", "0")
_FEWEST_MOVED = 3
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")  # a spreadsheet may curl quotes as they are typed


class Key(NamedTuple):
    """An option has a row for each question that it serves, because its sense and its grammar follow that."""

    english: str
    option_of: str = ""

    @property
    def seal(self) -> str:
        """Stands in the row, to show if its English is changed or moved."""
        return f"s{crc32('|'.join(self).encode(errors='replace')):08x}"


def tidy(text: str) -> str:
    """The same whatever a spreadsheet does to spaces and line breaks."""
    return " ".join(normalize("NFC", text).split())


def key_of(wording: Wording, place: int) -> Key:
    return _key(wording[place], wording[QUESTION] if place >= FIRST_OPTION else "")


def _key(*texts: str) -> Key:
    return Key(*(tidy(text).translate(_STRAIGHT) for text in texts))


@dataclass(slots=True)
class Entry:
    translation: str = ""
    model: str = ""
    machine: str = ""  # what the model wrote, by which an edit is known
    approved: bool = False  # a reviewer has overruled the flags
    rows: list[int] = field(default_factory=list)

    @property
    def edited(self) -> bool:
        return bool(self.translation) and tidy(self.translation) != tidy(self.machine)

    @property
    def is_reviewers(self) -> bool:
        """Whether no model may replace it."""
        return self.edited or (self.approved and bool(self.translation))


@dataclass
class Sheet:
    header_row: int
    columns: dict[str, int]  # from 0
    entries: dict[Key, Entry]


@contextmanager
def about_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use {path}: {error}") from None


def read_sheet(path: Path) -> Sheet:
    with about_workbook(path), open_workbook(path) as workbook:
        workbook.worksheets[0].reset_dimensions()
        return parse_sheet(workbook.worksheets[0].iter_rows())


def parse_sheet(cells: Iterable[Any]) -> Sheet:
    rows = enumerate(cells, 1)
    sheet = _header(rows)
    for number, row in rows:
        found = {name: row[place] for name, place in sheet.columns.items() if place < len(row)}
        text = dict.fromkeys(COLUMNS, "") | {name: shown_text(it).strip() for name, it in found.items()}
        if not text["english"]:
            continue
        if text["translation"] and found["translation"].data_type in ("d", "e"):
            raise InputError(
                f"the translation in row {number} has become a date or an error. "
                "Format the cell as text, and type it again."
            )
        if (approved := text["approved"].casefold()) not in (*_APPROVING, *_NOT_APPROVING):
            raise InputError(f"`approved` in row {number} is {shown(approved)}. Write yes, or nothing.")
        translation = text["translation"].replace("\r\n", "\n")
        entry = Entry(translation, text["model"], text["machine"], approved in _APPROVING, [number])
        key = _key(text["english"], text["option_of"])
        if text["seal"].casefold() not in ("", key.seal):
            raise InputError(
                f"the English in row {number} is not what the row was made for. If it was edited, or one "
                "column was sorted or shifted alone, undo that. For a row of your own, empty its `seal`."
            )
        if (earlier := sheet.entries.setdefault(key, entry)) is not entry:
            if tidy(earlier.translation) != tidy(translation):
                both = f"rows {earlier.rows[0]} and {number}"
                raise InputError(f"{both} translate {shown(key.english)} differently. Keep one.")
            earlier.rows.append(number)
            earlier.approved |= entry.approved
    _refuse_moved_column(sheet.entries.values())
    return sheet


def _header(rows: Iterator[tuple[int, Any]]) -> Sheet:
    for number, row in islice(rows, MAX_TITLE_LINES):
        names = ["_".join(words(shown_text(cell))) for cell in row]
        if "english" in names and "translation" in names:
            for name in (name for name in COLUMNS if names.count(name) > 1):
                raise InputError(f"it has two columns `{name}`. Rename one.")
            if ("model" in names) != ("machine" in names):
                raise InputError("it needs both `model` and `machine`, to know who wrote what. Restore them.")
            return Sheet(number, {name: names.index(name) for name in COLUMNS if name in names}, {})
    raise InputError("its first sheet has no header with the columns `english` and `translation`.")


def _refuse_moved_column(entries: Iterable[Entry]) -> None:
    """Sorting one column alone would pass for edits, and put every question on another's image."""
    edited = [entry for entry in entries if entry.edited]
    replaced = {tidy(entry.machine) for entry in edited}
    moved = [entry for entry in edited if not entry.approved and tidy(entry.translation) in replaced]
    rows = {entry.rows[0] for entry in moved}
    in_a_row = any(rows.issuperset(range(row, row + _FEWEST_MOVED)) for row in rows)
    if in_a_row or (len(moved) >= _FEWEST_MOVED and 2 * len(moved) > len(edited)):
        raise InputError(
            f"{len(moved):,} translations stand beside another row's English, the first in row "
            f"{moved[0].rows[0]}. If one column was sorted or shifted alone, undo that. If not, approve them."
        )
