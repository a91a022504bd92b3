"""From the rows of any tables to a task's items."""

import ast
import re
from binascii import a2b_base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ..pack.benchmarks import Benchmark, Source, shipped_benchmarks
from ..pack.errors import InputError
from ..pack.images import Spool, picture_of
from ..pack.items import Item, tuple_of
from ..pack.language_id import language_of, split_language
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.task_data import Fault, TaskData
from ..pack.text import shown, words
from ..pack.yaml_files import as_tuple
from . import cells
from .cells import read_golds, refuse_rivals
from .columns import ORIGINAL, TEXTS, Columns, check_language, column_error, find_column, roles_of
from .groups import assign_units
from .image_files import ImageFinder, read_image
from .sources import PLACEHOLDER
from .tables import Row, Table

_TEXTS = {"question": cells.question, "hint": cells.optional, "options": cells.options}
_FAULTS = {"question": "missing", "category": "unknown"}

MAX_ROWS = 2_000_000

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")

_LONGEST_LANGUAGE_NAME = 30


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
        raise ValueError(f"its image {shown(link)} is not in the data")

    def _item(self, row: Row, table: Table) -> Item:
        own_id, position = cells.token(row.get("id")), len(self._places)
        item = Item(own_id or str(position), bool(own_id), position)
        item.golds = tuple_of(cells.token(row.get("answer")))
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
            item.weight = self.benchmark.weight(item.category)
        if content and "image" in self.needed:
            self._add_image(item, self.keep, content)
        return item

    def _fill(self, item: Item, field: str, read: Any, *given: Any) -> None:
        try:
            setattr(item, field, read(*given))
        except ValueError as error:
            self.refuse(item, f"{field}_{_FAULTS.get(field, 'unreadable')}", str(error))

    def _add_image(self, item: Item, find: Any, *given: Any) -> None:
        try:
            item.images += (find(*given),)
        except ValueError as error:
            self.refuse(item, "image_unusable", str(error))

    def _follow_links(self) -> None:
        """A row may refer to one that comes later. Files may each number their rows: its own comes first."""
        rows, holders = list(zip(self.data.items, self._places, strict=True)), {}
        for item, (table, link) in reversed(rows):
            if item.has_id and (not link or "." in link):
                holders[table.name, item.id] = holders["", item.id] = item
        for item, (table, link) in rows:
            holder = holders.get((table.name, link)) or holders.get(("", link), item)
            item.images = item.images or holder.images
            if not item.image:
                self._add_image(item, self.image_at, *self._places[holder.position])


class UntidyBuilder(ItemBuilder):
    def __init__(self, benchmark: Benchmark, language: Language, source: Source) -> None:
        super().__init__(benchmark, language, source)
        self.finders: Mapping[str, ImageFinder] = {}  # by the table's name
        self._by_path: dict[tuple[str, str], str] = {}
        self.store = Spool().keep
        self._last: tuple[Any, str] = (None, "")

    def column(self, table: Table, role: str) -> Any:
        given = self.source.get("columns", {})
        if role in given:
            return self._named(table, role, given[role])
        # For options, a declared list is a column for each.
        declared = as_tuple(self.benchmark.columns.get(role, ()))
        if role == "options" and declared[1:] and words(declared[0]) in map(words, table.columns):
            return self._named(table, role, declared)
        return super().column(table, role)

    def rows(self, table: Table, columns: Columns) -> Iterator[Row]:
        spellings = {words(a): b for a, b in self.benchmark.about.get("spellings", {}).items()}
        for row in map(dict, super().rows(table, columns)):
            if len(self.data.items) == MAX_ROWS:
                raise InputError(f"{table.name} goes over the limit of {MAX_ROWS:,} rows.")
            if "image" in row:
                row["image"] = _tidy_image(row["image"])
            if isinstance(row.get("options"), str):
                row["options"] = _with_commas(row["options"])
            if isinstance(row.get("category"), list):
                row["category"] = ",".join(map(str, row["category"]))
            if self.source.get("text_only"):
                row.pop("english_answer", None)
            if spellings and isinstance(category := row.get("category"), str):
                row["category"] = spellings.get(words(category), category)
            yield row

    def keep(self, content: bytes | str) -> str:
        try:
            # Rows about one image mostly follow each other, and comparing is quicker than hashing.
            if content != self._last[0]:
                self._last = content, super().keep(content)
        except ValueError as error:
            raise InputError(
                f"its image is not whole base64 ({error}); a spreadsheet cuts long cells"
            ) from None
        return self._last[1]

    def image_at(self, table: Table, link: str) -> str:
        if not link:
            raise InputError("it has no image")
        if (table.name, link) not in self._by_path:
            self._by_path[table.name, link] = self.keep(read_image(link, self.finders[table.name]))
        return self._by_path[table.name, link]

    def _named(self, table: Table, role: str, given: Any) -> Any:
        if not isinstance(given, str):
            return [self._named(table, role, name) for name in given or ()]
        name = given.replace(PLACEHOLDER, self.language.code)
        same = [column for column in table.columns if words(column) == words(name)]
        same = [column for column in same if column == name] or same
        if len(same) != 1:
            raise column_error(table, f"has {len(same) or 'no'} columns called {name!r}", {role: None})
        return same[0]


def _tidy_image(cell: Any) -> Any:
    # How `to_csv` of `datasets` and pandas writes an Image column.
    if isinstance(cell, str) and cell.startswith(("{'bytes':", "{'path':")):
        with suppress(SyntaxError, TypeError, ValueError):
            return ast.literal_eval(cell)
    if isinstance(cell, str) and cell.startswith("data:"):
        return cell.partition(",")[2]
    if isinstance(cell, list):
        return cell[0] if len(cell) == 1 else str(cell or "")
    return cell


def _with_commas(options: str) -> str:
    """numpy prints an array with none."""
    printed = "".join(_QUOTED.sub("", options).split()) == "[]"
    return f"[{', '.join(_QUOTED.findall(options))}]" if printed else options


class GuardedBuilder(UntidyBuilder):
    def read(self, tables: Sequence[Table], origin: dict[str, Any]) -> TaskData:
        data = super().read(tables, origin)
        columns = data.source["layout"]["columns"]
        if not self._columns_name_language(columns):
            _refuse_mixed_files(tables)
        return data

    def columns(self, table: Table) -> Columns:
        columns, settled = super().columns(table), self.source.get("columns", {})
        for role in TEXTS:
            if role not in roles_of(self.benchmark) and (self.benchmark.columns | settled).get(role):
                raise InputError(f"a yes/no question is asked without `{role}`. Put it into the question.")
        for role, names in self._own_columns().items():
            declared = [words(it.replace(PLACEHOLDER, self.language.code)) for it in as_tuple(names)]
            found = [split_language(it)[1] for it in as_tuple(columns.get(role, ()))]
            found += map(words, as_tuple(columns.get(role, ())))
            if role not in settled and set(declared).isdisjoint(found):
                problem = f"has no column {' or '.join(as_tuple(names))}, which the benchmark's file names"
                raise column_error(table, problem, {role: None})
        named = self._columns_name_language(columns) or language_of(table.label) is self.language
        if not named and "language" not in settled:
            _refuse_unread_language_column(table, columns)
        return columns

    def _own_columns(self) -> Columns:
        """Those that a user's benchmark declares. With a slip in one, the usual name must not stand in."""
        if self.benchmark.name in shipped_benchmarks():
            return {}
        roles = TEXTS if self.source.get("text_only") else roles_of(self.benchmark)
        return {role: names for role, names in self.benchmark.columns.items() if role in roles}

    def _columns_name_language(self, columns: Columns) -> bool:
        return "language" in columns or language_of(columns["question"]) is self.language


def _unused(table: Table, columns: Columns) -> list[str]:
    used = {name for it in columns.values() for name in as_tuple(it)}
    return [column for column in table.columns if column not in used]


def _refuse_mixed_files(tables: Sequence[Table]) -> None:
    """A pattern such as `data_*.json` would pour every language into one task."""
    names = {language_of(table.label): table.name for table in tables}
    names.pop(None, None)
    if len(names) > 1:
        raise InputError(
            f"by their names, {' and '.join(names.values())} are in different languages. "
            "Narrow `file` to one; {language} stands for the task's."
        )


def _refuse_unread_language_column(table: Table, columns: Columns) -> None:
    """A column whose first cell names a language, as `de` or `de_17`, would otherwise mix the languages."""
    # A `split` column may have been taken for the category, and hold the language instead.
    others = {role: it for role, it in columns.items() if role not in ("category", "id")}
    free = [column for column in _unused(table, others) if ORIGINAL.isdisjoint(words(column))]
    first = next(iter(table.rows(free)), {}) if free else {}
    for column in free:
        if isinstance(cell := first.get(column), str) and len(cell) <= _LONGEST_LANGUAGE_NAME:
            named, rest = split_language(cell)
            if named and all(map(str.isdecimal, rest)):
                problem = f"seems to give each row's language in {column!r} (if not, write null)"
                raise column_error(table, problem, {"language": column})
