"""Layouts that would load and give a wrong score. Each stops until the `data` file says what is meant."""

from collections.abc import Sequence
from typing import Any

from ...pack.benchmarks import shipped_benchmarks
from ...pack.declarations import as_tuple
from ...pack.errors import InputError
from ...pack.load.columns import ORIGINAL, TEXTS, Columns, column_error, roles_of
from ...pack.load.names import language_of, split_language, words
from ...pack.load.tables import Table
from ...pack.load.task_data import TaskData
from ..sources.entries import PLACEHOLDER
from .untidy import UntidyBuilder

_LONGEST_LANGUAGE_NAME = 30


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
