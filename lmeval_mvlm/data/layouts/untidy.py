"""Reading rows whose columns the user has named, and whose cells a library has printed."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...pack.benchmarks import Benchmark, Source
from ...pack.declarations import as_tuple
from ...pack.errors import InputError
from ...pack.languages import Language
from ...pack.load.columns import Columns, column_error
from ...pack.load.names import words
from ...pack.load.rows import ItemBuilder
from ...pack.load.tables import Row, Table
from ..sources.entries import PLACEHOLDER
from ..sources.image_files import ImageFinder, read_image
from ..spool import Spool

MAX_ROWS = 2_000_000

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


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
