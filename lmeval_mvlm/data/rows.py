"""From the rows of any tables to a task's items."""

import json
import re
from binascii import a2b_base64
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from ..pack.benchmarks import Benchmark, Source
from ..pack.errors import InputError
from ..pack.grouping import grouping_of, make_ids_unique
from ..pack.images import Picture, Spool
from ..pack.items import LETTERS, Item, tuple_of
from ..pack.kinds import GOLD_STYLES, Golds
from ..pack.languages import Language
from ..pack.languages.identify import language_of, split_language
from ..pack.task_data import Fault, Layout, Provenance, TaskData
from ..pack.text import parsed, shown, text, words
from .columns import ColumnFinder, Columns, names_in, optional_images
from .sources import ImageFinder, read_image
from .tables import Table

MAX_ROWS = 2_000_000
# In VLMEvalKit's files, an image cell of up to this length is the id of the row that holds the image.
_LONGEST_LINK = 64

Cells = dict[str, Any]  # one row's, by role


class _Image(NamedTuple):
    digest: str  # if the row holds it
    link: str  # or else the path or the other row that it gives


class _Pending(NamedTuple):
    """What is kept of a row until all have been read."""

    table: str  # its name
    images: list[_Image]
    pair: str
    english_answer: str

    @property
    def link(self) -> str:
        """What may be the id of the row that holds its images."""
        return self.images[0].link if len(self.images) == 1 else ""


class RowReader:
    """`add` each table's rows, and then `finish`. A row that cannot be scored is kept, with its fault."""

    def __init__(
        self, benchmark: Benchmark, language: Language, source: Source, optional: Collection[str] = ()
    ) -> None:
        self.finder = ColumnFinder(benchmark, language, source, optional)
        self._benchmark, self._language, self._source = benchmark, language, source
        self._reads_images = "image" not in optional
        self._variants: dict[tuple[str, tuple[str, ...]], str] = {}  # of the task's language, as spelt
        self._items: list[Item] = []
        self._pending: list[_Pending] = []
        self._refused: dict[tuple[int, str], str] = {}  # why, by position and kind of fault
        self._columns: Columns = {}  # of the last table
        self._image_finders: dict[str, ImageFinder | None] = {}  # by the table's name
        self._spool = Spool()
        self._pictures: dict[str, Picture] = {}
        self._digests: dict[tuple[str, str], str] = {}  # by table and path
        self._last_image: tuple[bytes | str, str] | None = None  # its content and digest

    def rows(self, table: Table, columns: Columns) -> Iterator[Cells]:
        """Every row or, where a column gives languages, those in the task's."""
        is_wanted = cache(lambda spelling: self._is_wanted(spelling, table, columns))
        for number, raw in enumerate(table.rows(names_in(columns)), 1):
            row = {
                role: raw.get(column) if isinstance(column, str) else list(map(raw.get, column))
                for role, column in columns.items()
            }
            spelling = identifier(row.get("language", self._language.code))
            if not spelling:
                raise InputError(f"{table.name}: row {number} names no language.")
            if is_wanted(spelling):
                yield row

    def _is_wanted(self, spelling: str, table: Table, columns: Columns) -> bool:
        """Rows in a variant such as pt-BR serve the task in pt, if the table has no rows in plain pt."""
        wanted = self._language
        language = language_of(spelling, wanted)
        if not language or not wanted.covers(language):
            return False
        if language is not wanted:
            column = columns["language"]
            spellings = {identifier(row.get(column)) for row in table.rows([column])}
            if any(language_of(other, wanted) is wanted for other in spellings):
                return False
        # Further words may name a variant in a way that is not known, as in `Português (Brasil)`.
        further = tuple(filter(str.isalpha, split_language(spelling, wanted)[1]))
        self._variants[language.code, further] = spelling
        if len(self._variants) > 1:
            tasks = dict.fromkeys(self._benchmark.task(code) for code, _ in self._variants)
            advice = f"Ask for {' or '.join(tasks)}" if len(tasks) > 1 else "Write each as a tag, like pt-BR"
            variants = " and ".join(self._variants.values())
            raise InputError(f"{table.name} has rows in {variants}, and a task takes only one. {advice}.")
        return True

    def add(
        self, table: Table, columns: Columns, rows: Iterable[Cells], find_image: ImageFinder | None = None
    ) -> None:
        self._columns, self._image_finders[table.name] = columns, find_image
        for row in rows:
            if len(self._items) == MAX_ROWS:
                raise InputError(f"{table.name} goes over the limit of {MAX_ROWS:,} rows.")
            self._add_row(row, table)

    def finish(self, provenance: Provenance) -> TaskData:
        items = self._items
        if not items:
            raise InputError(f"{list(self._image_finders)[-1]} has no rows in {self._language.name}.")
        if self._reads_images:
            self._follow_links()
        grouping_of(self._benchmark).assign(items, [row.pair for row in self._pending], self._refuse)
        make_ids_unique(items, self._benchmark, self._refuse)
        layout = Layout(columns=self._columns)
        if "answer" in self._columns:
            layout["answers"] = self._set_golds()
        if any(row.english_answer for row in self._pending):
            self._refuse_conflicting_golds()
        unscorable = [
            Fault(kind, self._pending[position].table, items[position].id, cause)
            for (position, kind), cause in sorted(self._refused.items())
        ]
        data = TaskData(self._benchmark, provenance | {"layout": layout}, items, self._pictures, unscorable)
        if self._reads_images and (imageless := sum(not row.images for row in self._pending)):
            return data.noting(f"{imageless:,} of {len(items):,} rows have no image")
        return data

    def _refuse(self, item: Item, kind: str, cause: object) -> None:
        self._refused.setdefault((item.position, kind), str(cause))

    def _add_row(self, row: Cells, table: Table) -> None:
        own_id, position = identifier(row.get("id")), len(self._items)
        item = Item(own_id or str(position), bool(own_id), position)
        item.golds = tuple_of(_gold(row.get("answer")))  # the cell, until the whole column is known
        for role, read, fault in _TEXT_READERS:
            if role in row:
                try:
                    setattr(item, role, read(row[role]))
                except ValueError as error:
                    self._refuse(item, fault, error)
        if "category" in row or self._benchmark.splits:
            self._set_category(item, row.get("category"), table)
        pair = identifier(row.get("pair"))
        try:
            images = self._read_images(item, row)
        except ValueError as error:
            self._refuse(item, "image_unusable", error)
            images = []
        if not item.image_name and "." in pair:
            item.image_name = pair
        english_answer = "" if self._source.get("text_only") else _gold(row.get("english_answer"))
        self._items.append(item)
        self._pending.append(_Pending(table.name, images, pair, english_answer))

    def _read_images(self, item: Item, row: Cells) -> list[_Image]:
        """Name the item's images, and keep those that the row holds."""
        names = [identifier(name) for name in _entries(row.get("image_name"))]
        images = _image_cells(row.get("image"), optional_images(self._columns))
        if images == [_ImageCell()]:  # the names serve as paths
            images = [_ImageCell(link=name) for name in names]
        paths = [image.link for image in images if "." in image.link]
        item.image_name = "\n".join(names if any(names) else paths)
        if not self._reads_images or row.keys().isdisjoint(("image", "image_name")):
            return []
        if 0 < sum(bool(image.content) for image in images) < len(names):
            raise InputError(f"it names {len(names)} images, and holds fewer")
        return [_Image(self._keep(image.content) if image.content else "", image.link) for image in images]

    def _set_category(self, item: Item, cell: Any, table: Table) -> None:
        name = identifier(",".join(map(str, cell)) if isinstance(cell, list) else cell)
        try:
            item.category = _category(name, table.label, self._benchmark)
        except ValueError as error:
            self._refuse(item, "category_unknown", error)
        item.weight = self._benchmark.weight(item.category)

    def _keep(self, content: bytes | str) -> str:
        """Give the digest of an image file, or of its base64."""
        # Rows about one image mostly follow each other, and comparing is quicker than hashing.
        if self._last_image and content == self._last_image[0]:
            return self._last_image[1]
        try:
            picture = self._spool.keep(a2b_base64(content) if isinstance(content, str) else content)
        except ValueError as error:
            cause = f"its image is not whole base64 ({error}). A spreadsheet may have cut the cell short"
            raise InputError(cause) from None
        digest = self._pictures.setdefault(picture.digest, picture).digest
        self._last_image = content, digest
        return digest

    def _follow_links(self) -> None:
        """Give each row its images, which may be in a file, or in another row that it names by its id.

        Ids may repeat between tables, so a row of the same table is preferred.
        """
        rows = list(zip(self._items, self._pending, strict=True))
        holders = {}  # by table, or "" for any, and id
        for item, row in reversed(rows):
            if item.has_id and row.images and (not row.link or "." in row.link):
                holders[row.table, item.id] = holders["", item.id] = row
        for item, row in rows:
            holder = holders.get((row.table, row.link)) or holders.get(("", row.link), row)
            try:
                item.images = tuple(self._digest(holder, place) for place in range(len(holder.images)))
            except ValueError as error:
                self._refuse(item, "image_unusable", error)

    def _digest(self, row: _Pending, place: int) -> str:
        (digest, path), find = row.images[place], self._image_finders[row.table]
        if digest:
            return digest
        if not path and len(row.images) > 1:
            raise InputError(f"it lacks image {place + 1} of its {len(row.images)}")
        if not path or not find:
            raise InputError("it has no image (for a question that needs none, write [])")
        if (row.table, path) not in self._digests:
            self._digests[row.table, path] = self._keep(read_image(path, find))
        return self._digests[row.table, path]

    def _set_golds(self) -> str:
        """Turn each item's answer cell into its golds, and return the style that the column is in."""
        style, column = self._read_golds(self._items, self._source.get("answers"))
        for item, golds in zip(self._items, column, strict=True):
            if not golds:
                self._refuse(item, *self._benchmark.kind.of_row(item).unclear_gold(item, style))
            item.golds = golds
        return style

    def _read_golds(self, items: list[Item], style: str | None) -> tuple[str, list[Golds]]:
        """One style holds for the whole column: alone, a `1` or a `B` could be several of the options."""
        lettered_columns = isinstance(self._columns.get("options"), list)
        readings = self._benchmark.kind.read_golds(items, self._language, style, lettered_columns)
        failures = {name: column.count(()) for name, column in readings.items()}
        fewest = min(failures.values())
        best = [name for name in readings if failures[name] == fewest]
        if any(readings[name] != readings[best[0]] for name in best):
            either = " or ".join(best)
            meanings = " or as ".join(GOLD_STYLES[name] for name in best)
            raise InputError(f"the gold answers can be read as {meanings}.", answers=either)
        return best[0], readings[best[0]]

    def _refuse_conflicting_golds(self) -> None:
        """Translation may have flipped a gold, or reordered the options. Only the user knows which."""
        rows = zip(self._items, self._pending, strict=True)
        rivals = [replace(item, golds=tuple_of(row.english_answer)) for item, row in rows]
        _, english = self._read_golds(rivals, None)
        ids = [
            item.id for item, golds in zip(self._items, english, strict=True) if golds not in ((), item.golds)
        ]
        if ids:
            either = f"{self._columns['english_answer']} or {self._columns['answer']}"
            problem = (
                f"the gold answer may be in {either}, and these columns disagree "
                f"in {len(ids):,} of {len(self._items):,} rows (first: {ids[0]})."
            )
            raise InputError(problem, columns={"answer": either})


# What a cell holds. An InputError says why its row cannot be scored.


def optional_text(cell: Any) -> str:
    """The text of a cell that may be absent, which pandas spells `nan`. `None` and `NA` are real text."""
    found = text(cell)
    return "" if found in ("nan", "NaN") or found.isspace() else found


def identifier(cell: Any) -> str:
    """An id or a name, without what a spreadsheet or pandas may have put around it."""
    found = optional_text(cell).strip()
    whole = found.endswith("0") and re.fullmatch(r"(\d+)\.0+", found)
    return whole[1] if whole else found


def _gold(cell: Any) -> str:
    """As it is written, because the options may be `2` and `2.0`. Several are given as JSON."""
    if isinstance(cell, list | tuple):
        return json.dumps([_gold(each) for each in cell], ensure_ascii=False)
    return optional_text(str(cell) if isinstance(cell, float) else cell).strip()


def _question(cell: Any) -> str:
    if not text(cell).strip():
        raise InputError("it has no question")
    return text(cell)


def _options(cell: Any) -> tuple[str, ...]:
    if isinstance(entries := parsed(cell), list | dict) and len(entries) > 1:
        cell = entries
    if isinstance(cell, dict) and {str(key).upper() for key in cell} <= set(LETTERS):
        cell = [cell.get(letter, cell.get(letter.lower())) for letter in LETTERS]
    if cell and not isinstance(cell, list):
        raise InputError(f"its options {shown(str(cell))} are not a list")
    found = [optional_text(option) for option in cell or ()]
    while found and not found[-1]:
        found.pop()
    if len(found) > len(LETTERS):
        raise InputError(f"it has {len(found)} options, over the limit of 26")
    return tuple(found)


# Each role of text, how its cell is read, and the fault of a row where that fails.
_TEXT_READERS: list[tuple[str, Callable[[Any], Any], str]] = [
    ("question", _question, "question_missing"),
    ("hint", optional_text, "hint_unreadable"),
    ("options", _options, "options_unreadable"),
]


@lru_cache(maxsize=1024)
def _category(cell: str, label: str, benchmark: Benchmark) -> str:
    """A subtask, splits joined by commas, or free text. The table's `label` may name the split."""
    spellings = {words(other): name for other, name in benchmark.about.get("spellings", {}).items()}
    cell = str(spellings.get(words(cell), cell))
    if not benchmark.parts:
        return cell
    cell = normalize("NFKC", cell)  # a keyboard for Chinese or Japanese may type full-width letters
    unknown = f"{shown(cell)} is not one of {', '.join(benchmark.parts)}"
    if not benchmark.splits:
        subtasks = {words(subtask): subtask for subtask in benchmark.parts}
        if words(cell) not in subtasks:
            raise InputError(f"its subtask {unknown}")
        return subtasks[words(cell)]
    # A row counts once for each split that it names, so a list with an unknown name has no known weight.
    if "," in cell and not all(map(benchmark.splits_in, cell.split(","))):
        raise InputError(f"a split in {unknown}")
    if in_cell := benchmark.splits_in(cell):
        return ",".join(in_cell)
    in_label = benchmark.splits_in(label)
    return in_label[0] if len(in_label) == 1 else ""


class _ImageCell(NamedTuple):
    content: bytes | str = b""  # the image's file, or its base64
    link: str = ""  # the path or the other row that is given instead


def _entries(cell: Any) -> list[Any]:
    """The entries of a cell that may hold a list, or the one thing that it holds."""
    cell = parsed(cell)
    return cell if isinstance(cell, list) else [cell]


def _image_cells(cell: Any, optional_entries: int) -> list[_ImageCell]:
    """A row's images, without up to `optional_entries` empty ones at the end."""
    found = [_image_cell(entry) for entry in _entries(cell)]
    for _ in range(optional_entries):
        if not any(found[-1]):
            found.pop()
    return found


def _image_cell(cell: Any) -> _ImageCell:
    if isinstance(cell, str) and cell.startswith("data:"):
        cell = cell.partition(",")[2]
    cell = parsed(cell)  # `to_csv` of `datasets` and pandas writes an Image column as dicts
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    is_base64 = isinstance(cell, str) and len(cell) > _LONGEST_LINK and "." not in cell
    if is_base64 or isinstance(cell, bytes):
        return _ImageCell(content=cell)
    return _ImageCell(link=identifier(cell))
