"""Bring a workbook up to date in place, so that a reviewer's own columns, sheets and notes stay."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, NamedStyle
from openpyxl.utils import get_column_letter

from ..data.judging.judge import Flaw, Judge, part_name
from ..data.tabular.spreadsheets import LONGEST_CELL, escaped_for_workbook, open_workbook, shown_text
from ..data.translation.sheet import COLUMNS, Entry, Key, Sheet, about_workbook, parse_sheet
from ..data.translation.texts import UNTRANSLATED, Texts
from ..pack.errors import InputError
from ..pack.load.cells import shown
from .destination import replacing
from .rounds import flaws_by_key

_WIDTHS = {"english": 60, "translation": 60, "flags": 45, "approved": 12}
_USUAL_WIDTH, _IDS_SHOWN = 30, 3
_FLAG = re.compile(f"{UNTRANSLATED}(?!.)|[a-z_]+: it ")
_STYLE = "mvlm text"


@dataclass
class Use:
    english: str  # with its line breaks
    part: str
    ids: dict[str, list[str]] = field(default_factory=dict)  # by benchmark

    def described(self, earlier: str) -> str:
        """A line for each benchmark. Those of benchmarks that are not being translated now stay."""
        lines = {line.partition(":")[0]: line for line in earlier.splitlines()}
        for name, ids in self.ids.items():
            more = f" and {len(ids) - _IDS_SHOWN:,} more" if ids[_IDS_SHOWN:] else ""
            lines[name] = f"{name}: {self.part} of {', '.join(ids[:_IDS_SHOWN])}{more}"
        return "\n".join(lines.values())


def uses_of(tasks: Sequence[Texts]) -> dict[Key, Use]:
    uses: dict[Key, Use] = {}
    for texts in tasks:
        for row, wording in zip(texts.ids, texts.of_items, strict=True):
            for place, key in texts.keys[wording].items():
                if len(text := wording[place].strip()) > LONGEST_CELL:
                    raise InputError(
                        f"{texts.benchmark.name}, row {row}: {shown(text)} is too long for a cell."
                    )
                use = uses.get(key) or uses.setdefault(key, Use(text, part_name(place).split()[0]))
                use.ids.setdefault(texts.benchmark.name, []).append(row)
    return uses


def update_workbook(
    path: Path, tasks: Sequence[Texts], uses: Mapping[Key, Use], new: Mapping[Key, Entry], judge: Judge
) -> tuple[dict[Key, Entry], dict[Key, list[Flaw]]]:
    """Give its entries and flaws. It is read again, since it may have been edited while a model worked."""
    saved_at = _saved_at(path)
    with about_workbook(path):
        workbook = _open(path)
        editor = _Editor(workbook)
    entries = editor.sheet.entries
    for key, use in uses.items():
        entry = entries.get(key) or editor.add(key, use.english)
        if key in new and not entry.is_reviewers:
            entry = entries[key] = Entry(
                new[key].translation, new[key].model, new[key].machine, rows=entry.rows
            )
            editor.write(entry, translation=entry.translation, model=entry.model, machine=entry.machine)
            editor.write(entry, approved="")
        editor.write(entry, used_in=use.described(editor.read(entry, "used_in")))
    flaws = flaws_by_key(tasks, entries, judge)
    for key in uses:
        remarks = [it for it in editor.read(entries[key], "flags").splitlines() if not _FLAG.match(it)]
        editor.write(entries[key], flags="\n".join([*map(_flag, flaws.get(key, ())), *remarks]))
    editor.put_flagged_first()
    if editor.changed:
        with replacing(path) as draft:
            workbook.save(draft)
            _refuse_if_in_use(path, saved_at)
            if saved_at:
                # openpyxl drops what it does not know, such as drawings.
                shutil.copyfile(path, path.with_name(f"{path.name}.bak"))
    return entries, flaws


def _flag(flaw: Flaw) -> str:
    return flaw.kind if flaw.kind == UNTRANSLATED else f"{flaw.kind}: it {flaw.detail}"


def _saved_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _refuse_if_in_use(path: Path, saved_at: int | None) -> None:
    again = "run the command again. The model's replies are kept."
    for lock in (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")):
        if lock.exists():
            raise InputError(f"{path} is open in a spreadsheet. Close it, or remove {lock}, and {again}")
    if _saved_at(path) != saved_at:
        raise InputError(f"{path} was saved while it was being updated, and is left as it is. Just {again}")


def _open(path: Path) -> Any:
    if path.exists():
        with open_workbook(path, read_only=False) as workbook:
            return workbook
    workbook = Workbook()
    workbook.active.title, workbook.active.freeze_panes = "translation", "A2"
    workbook.active.append(COLUMNS)
    for name, cell in zip(COLUMNS, workbook.active[1], strict=True):
        cell.font = Font(bold=True)
        workbook.active.column_dimensions[cell.column_letter].width = _WIDTHS.get(name, _USUAL_WIDTH)
    return workbook


class _Editor:
    def __init__(self, workbook: Any) -> None:
        self._cells = workbook.worksheets[0]
        self.sheet: Sheet = parse_sheet(self._cells.iter_rows())
        for merged in (it for it in self._cells.merged_cells if it.max_row > self.sheet.header_row):
            raise InputError(f"the cells {merged} are merged, so their rows cannot move. Split them.")
        self.changed = False
        self._last_row, self._width = self._cells.max_row, self._cells.max_column
        if _STYLE not in workbook.named_styles:
            # In the format "@", a spreadsheet makes no date, number or formula of what is typed.
            wrapped = Alignment(wrap_text=True, vertical="top")
            workbook.add_named_style(NamedStyle(_STYLE, number_format="@", alignment=wrapped))
        for name in (name for name in COLUMNS if name not in self.sheet.columns):
            self.sheet.columns[name], self._width = self._width, self._width + 1
            self._cells.cell(self.sheet.header_row, self._width, name)

    def add(self, key: Key, english: str) -> Entry:
        self._last_row += 1
        entry = self.sheet.entries[key] = Entry(rows=[self._last_row])
        for cell in self._cells_of(entry, "translation"):
            cell.style = _STYLE
        self.write(entry, english=english, option_of=key.option_of, seal=key.seal)
        return entry

    def read(self, entry: Entry, column: str) -> str:
        return shown_text(next(self._cells_of(entry, column)))

    def write(self, entry: Entry, **texts: str) -> None:
        for column, text in texts.items():
            for cell in (it for it in self._cells_of(entry, column) if shown_text(it) != text):
                self.changed = True
                cell.value = escaped_for_workbook(text) or None
                if text:
                    cell.data_type = "s"  # openpyxl takes "=…" for a formula and "#N/A" for an error
                if not cell.has_style:
                    cell.style = _STYLE

    def _cells_of(self, entry: Entry, column: str) -> Iterator[Any]:
        return (self._cells.cell(row, self.sheet.columns[column] + 1) for row in entry.rows)

    def put_flagged_first(self) -> None:
        """Whole rows trade places. Those that are not texts, such as a reviewer's headings, stay."""
        rows = {row: entry for entry in self.sheet.entries.values() for row in entry.rows}
        places = sorted(rows)
        wanted = sorted(places, key=lambda row: not _FLAG.match(self.read(rows[row], "flags")))
        moves = [(row, place) for row, place in zip(wanted, places, strict=True) if row != place]
        # Each goes by way of a free row below the table, so that none lands on another.
        for row, place in moves:
            self._move(row, self._last_row + place)
        for _, place in moves:
            self._move(self._last_row + place, place)

    def _move(self, row: int, to: int) -> None:
        self.changed = True
        self._cells.move_range(f"A{row}:{get_column_letter(self._width)}{row}", to - row, translate=True)
