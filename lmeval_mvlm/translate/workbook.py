"""A task's texts and the workbook of their translations: read as a reviewer saved it, and updated."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize
from zlib import crc32

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, NamedStyle
from openpyxl.utils import get_column_letter

from ..pack.errors import InputError
from ..pack.files import replacing
from ..pack.languages import ENGLISH, get_language
from ..pack.spreadsheets import LONGEST_CELL, MAX_TITLE_LINES, escaped_for_workbook, open_workbook, shown_text
from ..pack.task_data import TaskData
from ..pack.text import shown, words
from .checks import FIRST_OPTION, QUESTION, Flaw, TranslationChecker, Wording, part_name, stays_whole

COLUMNS = ("english", "translation", "flags", "approved", "option_of", "used_in", "model", "machine", "seal")
_APPROVING, _NOT_APPROVING = ("yes", "y", "x", "ok", "true", "1"), ("", "no", "n", "false", "0")
_FEWEST_MOVED = 3
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")  # a spreadsheet may curl quotes as they are typed

UNTRANSLATED = "untranslated"

_WIDTHS = {"english": 60, "translation": 60, "flags": 45, "approved": 12}
_USUAL_WIDTH, _IDS_SHOWN = 30, 3
_FLAG = re.compile(f"{UNTRANSLATED}(?!.)|[a-z_]+: it ")
_STYLE = "mvlm text"


class TextKey(NamedTuple):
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


def key_of(wording: Wording, place: int) -> TextKey:
    return _key(wording[place], wording[QUESTION] if place >= FIRST_OPTION else "")


def _key(english: str, option_of: str) -> TextKey:
    return TextKey(tidy(english).translate(_STRAIGHT), tidy(option_of).translate(_STRAIGHT))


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
    entries: dict[TextKey, Entry]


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
        text = dict.fromkeys(COLUMNS, "") | {name: shown_text(cell).strip() for name, cell in found.items()}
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
            if repeated := [name for name in COLUMNS if names.count(name) > 1]:
                raise InputError(f"it has two columns `{repeated[0]}`. Rename one.")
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


class TaskTexts:
    """The texts of an English task that need translating."""

    def __init__(self, english: TaskData) -> None:
        self.benchmark = english.benchmark
        checker = TranslationChecker(get_language(ENGLISH))
        self.ids = [item.id for item in english.items]
        self.wordings = [checker.wording(item, self.benchmark.kind) for item in english.items]
        # For each distinct wording, the keys of those texts by their place in it.
        self.keys: dict[Wording, dict[int, TextKey]] = {}
        for wording in dict.fromkeys(self.wordings):
            places = [place for place, text in enumerate(wording) if not stays_whole(text)]
            self.keys[wording] = {place: key_of(wording, place) for place in places}

    def translated(self, wording: Wording, entries: Mapping[TextKey, Entry]) -> Wording:
        """With "" for a text that lacks its translation."""
        texts = list(wording)
        for place, key in self.keys[wording].items():
            texts[place] = entries[key].translation if key in entries else ""
        return tuple(texts)

    def flaws(
        self, entries: Mapping[TextKey, Entry], checker: TranslationChecker
    ) -> dict[Wording, list[Flaw]]:
        """Those that no reviewer has overruled. They are found anew each time, so an edit clears its flag."""
        pairs = []
        for wording in self.keys:
            question, *rest = self.translated(wording, entries)
            # A translator may add the yes/no instruction, and the prompt then has it once.
            pairs.append((wording, (checker.bare_question(question, self.benchmark.kind), *rest)))
        checked = checker.flaws(pairs)
        found = defaultdict(list)
        for wording, translated in pairs:
            keys = self.keys[wording]
            for place in keys:
                if not translated[place]:
                    found[wording].append(
                        Flaw(place, UNTRANSLATED, f"is missing for {shown(wording[place])}")
                    )
            for flaw in checked.get((wording, translated), ()):
                if flaw.place in keys and not entries[keys[flaw.place]].approved:
                    found[wording].append(flaw)
        return dict(found)


@dataclass
class Use:
    """Where the English data has a text."""

    english: str  # with its line breaks
    part: str
    ids: dict[str, list[str]] = field(default_factory=dict)  # by benchmark

    def described(self, earlier: str) -> str:
        """A line for each benchmark. Those of benchmarks that are not being translated now stay."""
        lines = {line.partition(":")[0]: line for line in earlier.splitlines()}
        for name, ids in self.ids.items():
            more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
            lines[name] = f"{name}: {self.part} of {', '.join(ids[:_IDS_SHOWN])}{more}"
        return "\n".join(lines.values())


def uses_of(tasks: Sequence[TaskTexts]) -> dict[TextKey, Use]:
    uses: dict[TextKey, Use] = {}
    for texts in tasks:
        for row, wording in zip(texts.ids, texts.wordings, strict=True):
            for place, key in texts.keys[wording].items():
                if len(text := wording[place].strip()) > LONGEST_CELL:
                    raise InputError(
                        f"{texts.benchmark.name}, row {row}: {shown(text)} is too long for a cell."
                    )
                if key not in uses:
                    uses[key] = Use(text, part_name(place).split()[0])
                uses[key].ids.setdefault(texts.benchmark.name, []).append(row)
    return uses


def update_workbook(
    path: Path,
    tasks: Sequence[TaskTexts],
    uses: Mapping[TextKey, Use],
    new: Mapping[TextKey, Entry],
    checker: TranslationChecker,
) -> tuple[dict[TextKey, Entry], dict[TextKey, list[Flaw]]]:
    """Give its entries and flaws. It is read again, since it may have been edited while a model worked."""
    saved_at = _saved_at(path)
    with about_workbook(path):
        workbook = _open(path)
        editor = _Editor(workbook)
    entries = editor.sheet.entries
    for key, use in uses.items():
        entry = entries.get(key) or editor.add(key, use.english)
        if key in new and not entry.is_reviewers:
            entry = entries[key] = replace(new[key], rows=entry.rows)
            editor.write(entry, translation=entry.translation, model=entry.model, machine=entry.machine)
            editor.write(entry, approved="")
        editor.write(entry, used_in=use.described(editor.read(entry, "used_in")))
    flaws = flaws_by_key(tasks, entries, checker)
    for key in uses:
        remarks = [line for line in editor.read(entries[key], "flags").splitlines() if not _FLAG.match(line)]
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
        for merged in self._cells.merged_cells:
            if merged.max_row > self.sheet.header_row:
                raise InputError(f"the cells {merged} are merged, so their rows cannot move. Split them.")
        self.changed = False
        self._last_row, self._width = self._cells.max_row, self._cells.max_column
        if _STYLE not in workbook.named_styles:
            # In the format "@", a spreadsheet makes no date, number or formula of what is typed.
            wrapped = Alignment(wrap_text=True, vertical="top")
            workbook.add_named_style(NamedStyle(_STYLE, number_format="@", alignment=wrapped))
        for name in COLUMNS:
            if name not in self.sheet.columns:
                self.sheet.columns[name] = self._width
                self._width += 1
                self._cells.cell(self.sheet.header_row, self._width, name)

    def add(self, key: TextKey, english: str) -> Entry:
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
            for cell in self._cells_of(entry, column):
                if shown_text(cell) == text:
                    continue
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


def flaws_by_key(
    tasks: Sequence[TaskTexts], entries: Mapping[TextKey, Entry], checker: TranslationChecker
) -> dict[TextKey, list[Flaw]]:
    found: dict[TextKey, dict[str, Flaw]] = defaultdict(dict)
    for texts in tasks:
        for wording, flaws in texts.flaws(entries, checker).items():
            for flaw in flaws:
                # A text that many rows share may have a merged partner in each.
                found[texts.keys[wording][flaw.place]].setdefault(flaw.kind, flaw)
    return {key: list(flaws.values()) for key, flaws in found.items()}
