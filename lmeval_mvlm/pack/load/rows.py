"""From the rows of any tables to a task's items."""

from binascii import a2b_base64
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ..benchmarks import Benchmark, Source
from ..declarations import as_tuple
from ..errors import InputError
from ..images import picture_of
from ..items import Item
from ..languages import ENGLISH, Language, get_language
from . import cells
from .columns import Columns, check_language, column_error, find_column, roles_of
from .golds import read_golds, refuse_rivals
from .names import language_of
from .tables import Row, Table
from .task_data import Fault, TaskData
from .units import assign_units


_TEXTS = {"question": cells.question, "hint": cells.optional, "options": cells.options}
_FAULTS = {"question": "missing", "category": "unknown", "image": "unusable"}


class ItemBuilder:
    """One task's rows on their way to items. A subclass may accept more layouts and kinds of cell."""

    def __init__(self, benchmark: Benchmark, language: Language, source: Source):
        self.benchmark, self.language, self.source = benchmark, language, source
        self.needed = ["question", "options", "answer", "image"]
        self.needed += ["category"] if benchmark.subtasks else []
        self.data = TaskData(benchmark, {})
        self.store: Any = picture_of
        self._places: list[tuple[Table, str]] = []  # each row's table and image link
        self._refused: dict[tuple[int, str], str] = {}  # why, by position and kind

    def read(self, tables: Sequence[Table], origin: dict[str, Any]) -> TaskData:
        items, pairs, rivals = self.data.items, [], []
        for table in tables:
            columns = self.columns(table)
            for row in self.rows(table, columns):
                items.append(self._item(row, table))
                pairs.append(cells.token(row.get("pair")))
                rivals.append(cells.token(row.get("english_answer")))
        if not items:
            raise InputError(f"{table.name} has no rows in {self.language.name}.")
        if "image" in self.needed:
            self._follow_links()
        assign_units(items, pairs, self.benchmark, self.refuse)
        layout: dict[str, Any] = {"columns": columns}
        self.data.source = origin | {"layout": layout}
        if "answer" in columns:
            about = columns, self.source.get("answers"), self.language
            layout["answers"] = read_golds(items, *about, self.refuse)
        if any(rivals):
            refuse_rivals(items, rivals, columns, self.language)
        for (place, kind), detail in sorted(self._refused.items()):
            file = self._places[place][0].name
            self.data.unscorable.append(Fault(kind, file, items[place].id, detail))
        return self.data

    def refuse(self, item: Item, kind: str, detail: str) -> None:
        self._refused.setdefault((item.position, kind), detail)

    def column(self, table: Table, role: str) -> Any:
        return find_column(table, role, self.benchmark, self.language)

    def columns(self, table: Table) -> Columns:
        roles = roles_of(self.benchmark)
        columns = {role: found for role in roles if (found := self.column(table, role))}
        present = [*columns, "image"] if "image_name" in columns else columns
        if missing := [it for it in self.needed if it in roles and it not in present]:
            problem = f"has no column for: {', '.join(missing)}"
            raise column_error(table, problem, dict.fromkeys(missing))
        settled = self.source.get("columns", ())
        if language_of(columns.get("answer", "")) and "answer" not in settled:
            other = find_column(table, "answer", self.benchmark, get_language(ENGLISH))
            columns |= {"english_answer": other} if other else {}
        check_language(table, columns, self.source, self.language)
        return columns

    def rows(self, table: Table, columns: Columns) -> Iterator[Row]:
        """The cells by role of each row or, where a column gives languages, of those in the task's."""
        wanted = {name for it in columns.values() for name in as_tuple(it)}
        is_ours = cache(lambda name: language_of(name) is self.language)
        for number, raw in enumerate(table.rows(wanted), 1):
            row = {
                role: raw.get(it) if isinstance(it, str) else list(map(raw.get, it))
                for role, it in columns.items()
            }
            if not (spoken := cells.token(row.get("language", self.language.code))):
                raise InputError(f"{table.name}: row {number} names no language.")
            if is_ours(spoken):
                yield row

    def keep(self, content: bytes | str) -> str:
        found = self.store(a2b_base64(content) if isinstance(content, str) else content)
        return self.data.pictures.setdefault(found.digest, found).digest

    def image_at(self, table: Table, link: str) -> str:
        raise ValueError(f"its image {cells.shown(link)} is not in the data")

    def _item(self, row: Row, table: Table) -> Item:
        own_id, position = cells.token(row.get("id")), len(self._places)
        item = Item(own_id or str(position), bool(own_id), position)
        item.gold = cells.token(row.get("answer"))
        content, link = cells.image(row.get("image"))
        name, pair = cells.token(row.get("image_name")), cells.token(row.get("pair"))
        item.image_name = name or next((it for it in (link, pair) if "." in it), "")
        self._places.append((table, "" if content else link or name))
        for role, read in _TEXTS.items():
            if role in row:
                self._fill(item, role, read, row[role])
        if "category" in row or self.benchmark.splits:
            part = cells.token(row.get("category"))
            self._fill(item, "category", cells.part, part, table.label, self.benchmark)
        if content and "image" in self.needed:
            self._fill(item, "image", self.keep, content)
        return item

    def _fill(self, item: Item, field: str, read: Any, *given: Any) -> None:
        try:
            setattr(item, field, read(*given))
        except ValueError as error:
            self.refuse(item, f"{field}_{_FAULTS.get(field, 'unreadable')}", str(error))

    def _follow_links(self) -> None:
        """A row may refer to one that comes later. Files may each number their rows: its own comes first."""
        rows, holders = list(zip(self.data.items, self._places, strict=True)), {}
        for item, (table, link) in reversed(rows):
            if item.has_id and (not link or "." in link):
                holders[table.name, item.id] = holders["", item.id] = item
        for item, (table, link) in rows:
            holder = holders.get((table.name, link)) or holders.get(("", link), item)
            item.image = item.image or holder.image
            if not item.image:
                self._fill(item, "image", self.image_at, *self._places[holder.position])
