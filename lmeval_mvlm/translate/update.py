"""Update a workbook. Cells are filled and rows appended, and nothing that is there moves."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import MergedCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.styles import Alignment, Font, NamedStyle
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table, TableColumn
from openpyxl.writer.excel import ExcelWriter
from openpyxl.xml.constants import XML_NS

from ..pack.errors import InputError
from ..pack.files import escaped_for_workbook, open_workbook, replacing, stamp_of
from . import UNTRANSLATED, Entry, TaskTexts, TextKey, Use, flaws_by_key
from .checks import Flaw, TranslationChecker
from .workbook import COLUMNS, Sheet, about_workbook, is_rich, read_sheet, whole_text

_OUTDATED = "outdated: it is not in the English data any more"
_FLAG = re.compile(f"{UNTRANSLATED}(?!.)|[a-z_]+: it ")

_WIDTHS = {"english": 60, "translation": 60, "flags": 45, "approved": 12, "seal": 12, "order": 12}
_USUAL_WIDTH = 30
_STYLE = "mvlm text"


def current_sheet(path: Path, earlier: Sheet | None = None) -> Sheet:
    """An empty one if there is no file yet, and the earlier reading if the file has not changed."""
    if not path.exists():
        return Sheet("translation", header_row=1, header={}, columns={})
    return earlier if earlier and earlier.stamp == stamp_of(path) else read_sheet(path)


def update_workbook(
    path: Path,
    sheet: Sheet,
    tasks: Sequence[TaskTexts],
    uses: Mapping[TextKey, Use],
    new: Mapping[TextKey, Entry],
    checker: TranslationChecker,
) -> dict[TextKey, list[Flaw]]:
    """Bring the file and `sheet` up to date with the English and a model's `new` entries. Give the flaws."""
    entries = sheet.entries
    with about_workbook(path):
        editor = _Editor(path, sheet)
        written = set()
        for key in uses:
            entry = entries.setdefault(key, Entry())
            if key in new and not entry.is_reviewers:
                entries[key] = replace(new[key], rows=entry.rows, benchmarks=entry.benchmarks)
                written.add(key)
        flaws = flaws_by_key(tasks, entries, checker)
        # Of the rows that are appended, the flagged ones come first.
        for key in sorted(uses, key=lambda key: key not in flaws):
            entry = entries[key]
            if not entry.rows:
                editor.append(key, entry, uses[key].english)
            if key in written:
                editor.fill(entry)
            editor.write(entry, used_in=uses[key].described(editor.read(entry, "used_in")))
            editor.flag(entry, [_flag(flaw) for flaw in flaws.get(key, ())])
        for texts in tasks:
            for key in texts.outdated(entries):
                if key not in uses:
                    editor.flag(entries[key], [_OUTDATED])
    if editor.changed:
        _save(editor.finished(), path, sheet)
    return flaws


def _flag(flaw: Flaw) -> str:
    return flaw.kind if flaw.kind == UNTRANSLATED else f"{flaw.kind}: it {flaw.detail}"


def _save(workbook: Any, path: Path, sheet: Sheet) -> None:
    with replacing(path) as draft:
        draft.write_bytes(_as_bytes(workbook))
        _refuse_if_in_use(path, sheet)
        if path.exists():
            # openpyxl drops what it does not know, such as drawings.
            with replacing(_free_backup_name(path)) as backup:
                shutil.copy(path, backup)


def _free_backup_name(path: Path) -> Path:
    backup = path.with_name(f"{path.name}.bak")
    numbers = count(2)
    while backup.exists() or backup.is_symlink():
        backup = path.with_name(f"{path.name}.{next(numbers)}.bak")
    return backup


def _refuse_if_in_use(path: Path, sheet: Sheet) -> None:
    again = "run the command again. The model's replies are kept."
    for file in (path, path.resolve()):
        for lock in (file.with_name(f"~${file.name}"), file.with_name(f".~lock.{file.name}#")):
            if lock.exists():
                raise InputError(f"{path} is open in a spreadsheet. Close it, or remove {lock}, and {again}")
    if stamp_of(path) != sheet.stamp:
        raise InputError(f"{path} was saved while it was being updated, and is left as it is. Just {again}")


def _open(path: Path, sheet: Sheet) -> Any:
    if not sheet.stamp:
        workbook = Workbook()
        workbook.active.title, workbook.active.freeze_panes = sheet.title, "A2"
        return workbook
    with open_workbook(path, read_only=False) as workbook:
        for (title, row, column), text in sheet.rich_texts.items():
            cell = workbook[title].cell(row, column)
            if not isinstance(cell, MergedCell):
                cell.value = _RichText(text)
        return workbook


class _Editor:
    def __init__(self, path: Path, sheet: Sheet) -> None:
        self._sheet = sheet
        self._workbook = _open(path, sheet)
        self._worksheet = self._workbook[sheet.title]
        self._last_row = sheet.last_row
        self.changed = False
        if _STYLE not in self._workbook.named_styles:
            # In the format "@", a spreadsheet makes no date, number or formula of what is typed.
            wrapped = Alignment(wrap_text=True, vertical="top")
            self._workbook.add_named_style(NamedStyle(_STYLE, number_format="@", alignment=wrapped))
        for name in COLUMNS:
            if name not in sheet.columns:
                self._add_column(name)

    def _add_column(self, name: str) -> None:
        sheet = self._sheet
        sheet.last_column += 1
        sheet.columns[name], sheet.header[sheet.last_column] = sheet.last_column, name
        cell = self._writable(self._worksheet.cell(sheet.header_row, sheet.last_column))
        cell.value, cell.font = name, Font(bold=True)
        self._worksheet.column_dimensions[cell.column_letter].width = _WIDTHS.get(name, _USUAL_WIDTH)
        if name == "order":
            for entry in sheet.entries.values():
                self._number(entry)

    def append(self, key: TextKey, entry: Entry, english: str) -> None:
        self._last_row += 1
        while self._last_row in self._sheet.other_rows:
            self._last_row += 1
        entry.rows = [self._last_row]
        for cell in self._cells(entry, "translation"):
            cell.style = _STYLE
        self.write(entry, english=english, option_of=key.option_of, seal=key.seal)
        self._number(entry)

    def _number(self, entry: Entry) -> None:
        self.write(entry, order=f"#{entry.rows[0]:07}")

    def fill(self, entry: Entry) -> None:
        """With what a model wrote, in place of a translation that was empty, flagged or struck out."""
        self.write(
            entry, translation=entry.translation, model=entry.model, machine=entry.machine, approved=""
        )
        for cell in self._cells(entry, "translation"):
            if cell.font.strike:
                font = copy(cell.font)
                font.strike = False
                cell.font, self.changed = font, True

    def flag(self, entry: Entry, flags: list[str]) -> None:
        remarks = [line for line in self.read(entry, "flags").splitlines() if not _FLAG.match(line)]
        self.write(entry, flags="\n".join([*flags, *remarks]))

    def read(self, entry: Entry, column: str) -> str:
        return whole_text(next(self._cells(entry, column)))

    def write(self, entry: Entry, **texts: str) -> None:
        for column, text in texts.items():
            for cell in self._cells(entry, column):
                # A model's text replaces the same text too, if that is struck out in parts.
                if whole_text(cell) == text and not (column == "translation" and is_rich(cell)):
                    continue
                self.changed = True
                self._writable(cell).value = escaped_for_workbook(text) or None
                if text:
                    cell.data_type = "s"  # openpyxl takes "=…" for a formula and "#N/A" for an error
                if not cell.has_style:
                    cell.style = _STYLE

    def _cells(self, entry: Entry, column: str) -> Iterator[Any]:
        return (self._worksheet.cell(row, self._sheet.columns[column]) for row in entry.rows)

    @staticmethod
    def _writable(cell: Any) -> Any:
        if isinstance(cell, MergedCell):
            raise InputError(
                f"the cell {cell.coordinate} is merged with another, and must be filled. Split them."
            )
        return cell

    def finished(self) -> Any:
        """The workbook, with its texts in an Excel table, where sorting by one column moves whole rows."""
        sheet = self._sheet
        first, last = min(sheet.columns.values()), max(sheet.columns.values())
        while first - 1 in sheet.header:
            first -= 1
        while last + 1 in sheet.header:
            last += 1
        area = CellRange(min_col=first, min_row=sheet.header_row, max_col=last, max_row=self._last_row)
        if self._last_row > sheet.header_row:
            _cover(self._worksheet, area)
        return self._workbook


def _cover(worksheet: Any, area: Any) -> None:
    """Make a table of the area, or extend the table or the filter that is there. Excel lets none overlap."""
    tables = [table for table in worksheet.tables.values() if not area.isdisjoint(CellRange(table.ref))]
    own_filter = worksheet.auto_filter
    there = [CellRange(covered.ref) for covered in (*tables, own_filter) if covered.ref]
    if len(there) > 1 or any(other.min_row != area.min_row for other in there):
        return
    if there:
        area = area.union(there[0])
    cells = [worksheet.cell(area.min_row, column) for column in range(area.min_col, area.max_col + 1)]
    # A table needs distinct names in plain text, and no merged cells. A filter moves whole rows too.
    names = [cell.value for cell in cells if cell.data_type == "s" and not is_rich(cell)]
    is_named = len({name.casefold() for name in names if name.isprintable()}) == len(cells)
    can_be_table = is_named and all(map(area.isdisjoint, worksheet.merged_cells))
    if not tables and (own_filter.ref or not can_be_table):
        own_filter.ref = area.coord
    elif not tables:
        worksheet.add_table(_new_table(worksheet.parent, area, names))
    elif can_be_table and not tables[0].totalsRowCount and area.min_col == there[0].min_col:
        _extend(tables[0], area, names)


def _new_table(workbook: Any, area: Any, names: list[str]) -> Any:
    taken = {name.casefold() for worksheet in workbook.worksheets for name in worksheet.tables}
    number = next(number for number in count(1) if f"translation_{number}" not in taken)
    table = Table(displayName=f"translation_{number}", ref=area.coord, autoFilter=AutoFilter())
    _extend(table, area, names)
    return table


def _extend(table: Any, area: Any, names: list[str]) -> None:
    table.ref = area.coord
    if table.autoFilter is not None:
        table.autoFilter.ref = area.coord
    columns = list(table.tableColumns)
    for name in names[len(columns) :]:
        columns.append(TableColumn(id=1 + max((column.id for column in columns), default=0), name=name))
    for column, name in zip(columns, names, strict=True):
        column.name = name
    table.tableColumns = columns


# What openpyxl lacks, by way of its internals.


class _RichText(CellRichText):  # type: ignore[misc]
    """openpyxl's own loses a space between two formatted words when it is saved."""

    def to_tree(self) -> Any:
        tree = super().to_tree()
        for text in tree.iter("t"):
            text.set(f"{{{XML_NS}}}space", "preserve")
        return tree


class _Writer(ExcelWriter):  # type: ignore[misc]
    """openpyxl's own uses temporary files, where a full disk is no OSError and prints tracebacks."""

    def write_worksheet(self, worksheet: Any) -> None:
        worksheet._drawing = SpreadsheetDrawing()
        worksheet._drawing.charts, worksheet._drawing.images = worksheet._charts, worksheet._images
        with self._archive.open(worksheet.path.lstrip("/"), "w") as part:
            writer = WorksheetWriter(worksheet, part)
            writer.write()
        worksheet._rels = writer._rels
        self.manifest.append(worksheet)


def _as_bytes(workbook: Any) -> bytes:
    content = BytesIO()
    _Writer(workbook, ZipFile(content, "w", ZIP_DEFLATED)).save()
    return content.getvalue()
