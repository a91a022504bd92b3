"""What a reviewed workbook needs and openpyxl lacks. Only this file uses openpyxl's internals."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.worksheet._reader import INLINE_STRING, WorkSheetParser
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter
from openpyxl.xml.constants import SHEET_MAIN_NS, XML_NS

from ..pack.files import shown_text, unescaped

Row = dict[int, Any]  # its cells by column, from 1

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


class RichText(CellRichText):  # type: ignore[misc]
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


def as_bytes(workbook: Any) -> bytes:
    content = BytesIO()
    _Writer(workbook, ZipFile(content, "w", ZIP_DEFLATED)).save()
    return content.getvalue()


def filled_rows(worksheet: Any) -> Iterator[tuple[int, Row]]:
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


def unstruck_text(cell: Any) -> str:
    """Without what is struck through."""
    if not is_rich(cell):
        return "" if cell.font.strike else shown_text(cell)
    parts = []
    for run in cell.value:
        font = run.font if isinstance(run, TextBlock) else cell.font
        parts.append(_STRUCK if font.strike else str(run))
    return unescaped(_STRUCK_WITH_ITS_SPACE.sub("", "".join(parts)))
