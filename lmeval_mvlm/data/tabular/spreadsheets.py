"""A workbook as a table, and cells that keep their text both ways."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from ...pack.load.cells import text
from ...pack.load.tables import Opened
from .headers import MAX_TITLE_LINES, header_rank

MAX_UNPACKED_BYTES = 2**30
LONGEST_CELL = 32_767  # in UTF-16 code units

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_FIXED_POINT = re.compile(r"(#,##)?0(?:\.(0+))?(%?)")


def read_workbook(path: Path, names: Collection[str]) -> Opened:
    """The one sheet that holds a table of questions. Notes on other sheets are passed over."""
    sheets = {title: rows for title, rows in _read_sheets(path).items() if rows}
    if not sheets:
        return [], lambda _: ()

    def rank(row: list[Any]) -> tuple[int, int]:
        return header_rank(list(map(str, row)), names)

    headers = {title: max(rows[:MAX_TITLE_LINES], key=rank) for title, rows in sheets.items()}
    tables = [title for title, header in headers.items() if rank(header)[0]] or [next(iter(sheets))]
    if len(tables) > 1:
        raise ValueError(f"it has tables on several sheets: {', '.join(tables)}. Keep one in a file.")
    rows, header = sheets[tables[0]], headers[tables[0]]
    columns = [str(name).strip() for name in header]
    records = [dict(zip(columns, row, strict=False)) for row in rows[rows.index(header) + 1 :]]
    return list(filter(None, columns)), lambda _: records


def _read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    with open_workbook(path) as workbook:
        sheets = {}
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # a wrong stated size would hide rows
            # An option such as 1/2 may have become a date, which must not pass for text.
            rows = ([it.value if it.data_type == "d" else shown_text(it) for it in row] for row in sheet.rows)
            sheets[sheet.title] = [row for row in rows if any(str(it).strip() for it in row)]
        return sheets


@contextmanager
def open_workbook(path: Path, read_only: bool = True) -> Iterator[Any]:
    import openpyxl  # slow to import

    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than the limit of 1 GB.")
            # Formulas are read as their text: pandas stores a reply that starts with "=" as one.
            yield openpyxl.load_workbook(file, read_only=read_only)
    except (BadZipFile, KeyError, ParseError) as error:
        raise ValueError(f"it does not open as a workbook: {error}") from None


def shown_text(cell: Any) -> str:
    """The text that a spreadsheet shows for the cell: `50%` is stored as 0.5."""
    value = cell.value
    if isinstance(value, str):
        # A workbook writes a control character as _x000D_.
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if type(value) in (int, float) and (style := _FIXED_POINT.fullmatch(cell.number_format)):
        thousands, decimals, percent = style.groups("")
        return format(value, f"{',' if thousands else ''}.{len(decimals)}{percent or 'f'}")
    return str(value) if cell.data_type == "d" else text(value)


def escaped_for_workbook(text: str) -> str:
    return _NOT_IN_XML.sub(lambda it: f"_x{ord(it[0]):04X}_", text)


def inert_in_csv(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
