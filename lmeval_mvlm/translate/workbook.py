"""Read a workbook of translations as a reviewer saved it, and refuse one whose rows have come apart."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress, islice, pairwise, product
from operator import ge, le
from pathlib import Path
from sys import intern
from typing import Any
from unicodedata import normalize

import regex
from more_itertools import split_when, windowed
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.worksheet._reader import INLINE_STRING, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from ..pack.errors import InputError
from ..pack.files import MAX_TITLE_LINES, Stamp, open_workbook, shown_text, stamp_of, unescaped
from ..pack.languages import is_known_code
from ..pack.text import shown, words
from . import Entry, TextKey, text_key, tidy
from .checks import Number, english_numbers, possible_numbers

COLUMNS = (
    *("english", "translation", "flags", "approved"),  # what a reviewer works with
    *("option_of", "used_in", "model", "machine", "seal", "order"),
)
_APPROVING, _NOT_APPROVING = ("yes", "y", "x", "ok", "true", "1"), ("", "no", "n", "false", "0")
_TABLE_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".csv", ".tsv", ".txt")

_FEWEST_MOVED = 3
_NEAR = 5  # rows
# Twelve rows in succession are in alphabetical order by chance once in 240 million times.
_LONG_RUN, _FEWEST_SORTED = 12, 6
_MOSTLY = 0.8
_NOT_BARE = regex.compile(r"[\p{M}\p{P}]")
_UNDO = "If one column was sorted or shifted alone, undo that."

_Entries = Mapping[TextKey, Entry]
_Row = dict[int, Any]  # its cells by column, from 1


@dataclass
class Sheet:
    """The table of a workbook. Rows and columns count from 1."""

    title: str
    header_row: int
    header: dict[int, str]  # as it is written, by column
    columns: dict[str, int]  # of those in COLUMNS
    stamp: Stamp = ()
    entries: dict[TextKey, Entry] = field(default_factory=dict)  # from top to bottom
    ignored: list[str] = field(default_factory=list)  # other sheets and files, which may hold corrections
    # What an update must leave as it is.
    other_rows: set[int] = field(default_factory=set)  # those that are filled, and have no English
    last_column: int = 0
    rich_texts: dict[tuple[str, int, int], Any] = field(default_factory=dict)  # by sheet, row and column

    @property
    def last_row(self) -> int:
        return max((entry.rows[-1] for entry in self.entries.values()), default=self.header_row)


@contextmanager
def about_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use {path}: {error}") from None


def read_sheet(path: Path) -> Sheet:
    stamp = stamp_of(path)
    with about_workbook(path), open_workbook(path, rich_text=True) as workbook:
        sheet = _find_table(workbook.worksheets)
        sheet.stamp = stamp
        for worksheet in workbook.worksheets:
            rows = _noting_rich_texts(worksheet, sheet)
            if worksheet.title == sheet.title:
                _read_rows(rows, sheet)
            elif sum(1 for _ in rows):
                sheet.ignored.append(f"the sheet {shown(worksheet.title)}")
        _refuse_moved_texts(sheet.entries)
        _refuse_sorted_column(sheet.entries)
        sheet.ignored += _copies_beside(path)
    return sheet


def _find_table(worksheets: Sequence[Any]) -> Sheet:
    """The first sheet with the header. One with seals goes before one without, which may be a glossary."""
    tables = [table for table in map(_header_of, worksheets) if table]
    if not tables:
        raise InputError("no sheet has a header with the columns `english` and `translation`.")
    sheet = max(tables, key=lambda table: "seal" in table.columns)
    names = [_column_name(text) for text in sheet.header.values()]
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"it has two columns `{repeated[0]}`. Rename one.")
    if ("model" in names) != ("machine" in names):
        raise InputError(
            "it has lost the column `model` or `machine`, which tell a model's text from an edit. Restore it."
        )
    return sheet


def _header_of(worksheet: Any) -> Sheet | None:
    for number, row in islice(_filled_rows(worksheet), MAX_TITLE_LINES):
        header = {column: whole_text(cell) for column, cell in row.items()}
        columns = {_column_name(text): column for column, text in header.items()}
        if "english" in columns and "translation" in columns:
            return Sheet(
                worksheet.title, number, header, {name: columns[name] for name in COLUMNS if name in columns}
            )
    return None


def _column_name(text: str) -> str:
    return "_".join(words(text))


def _noting_rich_texts(worksheet: Any, sheet: Sheet) -> Iterator[tuple[int, _Row]]:
    """The filled rows. On the way, cells with formats inside them are kept, for an update to write back."""
    for number, row in _filled_rows(worksheet):
        for column, cell in row.items():
            if is_rich(cell):
                sheet.rich_texts[worksheet.title, number, column] = cell.value
        yield number, row


def _read_rows(rows: Iterable[tuple[int, _Row]], sheet: Sheet) -> None:
    strays = set()  # rows with a translation and no English
    for number, row in rows:
        sheet.last_column = max(sheet.last_column, *row)
        if number <= sheet.header_row:
            continue
        cells = {name: row[column] for name, column in sheet.columns.items() if column in row}
        if "english" not in cells:
            sheet.other_rows.add(number)
            if "translation" in cells:
                strays.add(number)
            continue
        key, entry = _read_row(cells, number)
        earlier = sheet.entries.setdefault(key, entry)
        if earlier is not entry:
            if tidy(earlier.translation) != tidy(entry.translation):
                both = f"rows {earlier.rows[0]} and {number}"
                raise InputError(f"{both} translate {shown(key.english)} differently. Keep one.")
            earlier.rows.append(number)
            earlier.approved |= entry.approved
    if (below := sheet.last_row + 1) in strays:
        raise InputError(
            f"row {below} has a translation and no English. {_UNDO} If it is a remark, move it elsewhere."
        )


def _read_row(cells: Mapping[str, Any], number: int) -> tuple[TextKey, Entry]:
    text = dict.fromkeys(COLUMNS, "")
    for name, cell in cells.items():
        read = _unstruck_text if name in ("translation", "approved") else whole_text
        text[name] = read(cell).strip()
    if text["translation"] and cells["translation"].data_type in ("d", "e", "f"):
        raise InputError(
            f"the translation in row {number} has become a date, a formula or an error. "
            "Format the cell as text, and type it again or paste its value."
        )
    approved = text["approved"].casefold()
    if approved not in (*_APPROVING, *_NOT_APPROVING):
        raise InputError(f"`approved` in row {number} is {shown(approved)}. Write yes, or nothing.")
    key = text_key(text["english"], text["option_of"])
    if text["seal"].casefold() not in ("", key.seal):
        raise InputError(
            f"the English in row {number} has changed since the row was written. If it was edited, or one "
            "column was sorted or shifted alone, undo that. If you added the row, empty its `seal` cell."
        )
    return key, Entry(
        translation=text["translation"].replace("\r\n", "\n"),
        model=text["model"],
        machine=text["machine"],
        approved=approved in _APPROVING,
        rows=[number],
        order=text["order"],
        benchmarks=_benchmarks(text["used_in"]),
    )


def _benchmarks(used_in: str) -> tuple[str, ...]:
    return tuple(intern(line.partition(":")[0]) for line in used_in.splitlines())


def _copies_beside(path: Path) -> list[str]:
    """For de.xlsx, such files as de.csv, de_reviewed.xlsx, pope_de.csv and "Copy of de.xlsx"."""
    similar = re.compile(rf"(?i)(?:^|[ _]){re.escape(path.stem)}(?![a-z])")
    return [
        file.name
        for file in sorted(path.parent.iterdir())
        if similar.search(file.stem)
        and file.suffix.lower() in _TABLE_SUFFIXES
        and file.resolve() != path.resolve()
        and (file.stem == path.stem or not is_known_code(file.stem))  # pt-br is no copy of pt
    ]


# A column that was sorted or shifted alone.


def _refuse_moved_texts(entries: _Entries) -> None:
    """Moving one column alone would pass for edits, and put every question on another's image."""
    translated = {key: entry for key, entry in entries.items() if entry.translation}
    edited = {key: entry for key, entry in translated.items() if entry.edited}
    if not edited:
        return
    for sign in (_has_anothers_machine_text, _has_lost_its_number_to_another, _has_a_question_for_an_option):
        shows = sign(translated, edited)
        is_moved = [shows[key] and key in edited and not entries[key].approved for key in shows]
        moved = list(compress(shows, is_moved))
        if len(moved) < _FEWEST_MOVED:
            continue
        in_succession = any(map(all, windowed(is_moved, _FEWEST_MOVED)))
        if in_succession or 2 * len(moved) > len(shows.keys() & edited.keys()):
            raise InputError(
                f"{len(moved):,} or more translations stand beside another row's English, the first in row "
                f"{entries[moved[0]].rows[0]}. {_UNDO} If they are right, write yes under `approved`."
            )


# The signs of a moved text. Each gives the rows that it can judge, and whether they look moved.


def _has_anothers_machine_text(translated: _Entries, edited: _Entries) -> dict[TextKey, bool]:
    replaced = {tidy(entry.machine) for entry in edited.values()}
    return {key: tidy(entry.translation) in replaced for key, entry in translated.items()}


def _has_lost_its_number_to_another(translated: _Entries, edited: _Entries) -> dict[TextKey, bool]:
    gained: dict[int, set[Number]] = {}  # by row, the numbers that only its translation has
    for key, entry in edited.items():
        numbers = possible_numbers(entry.translation)
        if numbers and (extra := numbers - possible_numbers(key.english)):
            gained[entry.rows[0]] = extra
    if not gained:
        return {}
    anywhere = set().union(*gained.values())
    shows = {}
    for key, entry in translated.items():
        if numbers := {number for _, number in english_numbers(key.english)}:
            row, lost = entry.rows[0], numbers - possible_numbers(entry.translation)
            # With no other digits in its place, a number may be spelt out. Only a near row's then counts.
            near = set().union(*(gained.get(other, ()) for other in range(row - _NEAR, row + _NEAR + 1)))
            shows[key] = not lost.isdisjoint(anywhere if row in gained else near)
    return shows


def _has_a_question_for_an_option(translated: _Entries, edited: _Entries) -> dict[TextKey, bool]:
    return {
        key: "?" not in key.english
        for key, entry in translated.items()
        if entry.translation.endswith(("?", "？", "؟")) and (key.option_of or "?" in key.english)
    }


def _refuse_sorted_column(entries: _Entries) -> None:
    """Stop if edited translations are in alphabetical order, although their rows have not moved."""
    translated = [(key, entry) for key, entry in entries.items() if entry.translation]
    fewest = max(_FEWEST_SORTED, min(_LONG_RUN, len({entry.translation for _, entry in translated})))
    rows = [(key, entry) for key, entry in translated if entry.edited and not entry.approved]
    # Programs differ in what they make of capitals, accents and punctuation.
    for collate, in_order in product((str, str.casefold, _bare_letters), (le, ge)):
        for run in _sorted_runs(rows, collate, in_order):
            if len({entry.translation for _, entry in run}) < fewest:
                continue
            english_is_sorted = _mostly(in_order, [collate(key.english) for key, _ in run])
            rows_stayed = _mostly(le, [entry.order for _, entry in run])
            if rows_stayed and not english_is_sorted:
                first, last = run[0][1].rows[0], run[-1][1].rows[0]
                raise InputError(
                    f"the translations in rows {first} to {last} are in alphabetical order, and their "
                    f"English is not. {_UNDO} If whole rows were sorted, sort them by `english`."
                )


def _sorted_runs(
    rows: list[tuple[TextKey, Entry]], collate: Callable[[str], str], in_order: Callable[[str, str], bool]
) -> Iterator[list[tuple[TextKey, Entry]]]:
    collated = {key: collate(entry.translation) for key, entry in rows}
    return split_when(rows, lambda above, below: not in_order(collated[above[0]], collated[below[0]]))


def _bare_letters(text: str) -> str:
    return _NOT_BARE.sub("", normalize("NFKD", text.casefold()))


def _mostly(in_order: Callable[[str, str], bool], texts: Sequence[str]) -> bool:
    return sum(in_order(above, below) for above, below in pairwise(texts)) >= _MOSTLY * (len(texts) - 1)


# What openpyxl lacks, by way of its internals.

_TEXT = f"{{{SHEET_MAIN_NS}}}t"
_STRUCK = "\uffff"  # no workbook can hold it
_STRUCK_WITH_ITS_SPACE = re.compile(rf" {_STRUCK}+(?=[\s.,;:?!)])|{_STRUCK}")


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> Any:
        """Plain text is taken as it is. openpyxl's reader of rich text is slow, and spoils "_x005F_"."""
        inline = element.find(INLINE_STRING)
        text = None if inline is None else inline.findtext(_TEXT)
        if not text:
            return super().parse_cell(element)
        element.remove(inline)
        return super().parse_cell(element) | {"value": text, "data_type": "s"}


def _filled_rows(worksheet: Any) -> Iterator[tuple[int, _Row]]:
    """Of a read-only sheet, the cells that are not blank, with the number of their row.

    openpyxl's `iter_rows` drops the formats within a cell, and makes up every cell as far as the last one.
    """
    workbook = worksheet.parent
    with worksheet._get_source() as source:
        parser = _Parser(
            source,
            worksheet._shared_strings,
            rich_text=True,
            epoch=workbook.epoch,
            date_formats=workbook._date_formats,
            timedelta_formats=workbook._timedelta_formats,
        )
        for number, cells in parser.parse():
            filled = [cell for cell in cells if cell["value"] is not None and str(cell["value"]).strip()]
            if filled:
                yield number, {cell["column"]: ReadOnlyCell(worksheet, **cell) for cell in filled}


def is_rich(cell: Any) -> bool:
    return isinstance(cell.value, CellRichText)


def whole_text(cell: Any) -> str:
    return unescaped(str(cell.value)) if is_rich(cell) else shown_text(cell)


def _unstruck_text(cell: Any) -> str:
    """Without what is struck through."""
    if not is_rich(cell):
        return "" if cell.font.strike else shown_text(cell)
    parts = []
    for run in cell.value:
        font = run.font if isinstance(run, TextBlock) else cell.font
        parts.append(_STRUCK if font.strike else str(run))
    return unescaped(_STRUCK_WITH_ITS_SPACE.sub("", "".join(parts)))
