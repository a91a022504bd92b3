"""Layouts that would load and give a wrong score. Each stops until the `data` file says what is meant."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..pack.benchmarks import CIRCULAR, ROTATION_STRIDE
from ..pack.declarations import as_tuple
from ..pack.errors import InputError, UnsettledError
from ..pack.items import Item
from ..pack.languages import ENGLISH
from ..pack.load.columns import ORIGINAL, ROLES, TRANSLATED, Columns, column_error, is_version_in
from ..pack.load.loaded import Fault, TaskData
from ..pack.load.names import language_of, split_language, words
from ..pack.load.tables import Table
from .untidy import UntidyReading

_LONGEST_LANGUAGE_NAME = 30


class GuardedReading(UntidyReading):
    def read(self, tables: Sequence[Table], origin: dict[str, Any]) -> TaskData:
        data = super().read(tables, origin)
        columns = data.source["layout"]["columns"]
        if not self._columns_name_language(columns):
            _refuse_mixed_files(tables)
        if self.language.code != ENGLISH and not self.source.get("text_only"):
            self._refuse_rival_golds(tables, columns)
        if self.benchmark.kind == CIRCULAR and all(item.original for item in data.items):
            data.unscorable += unmarked_rotations(data.items, origin["location"])
        return data

    def columns(self, table: Table) -> Columns:
        columns, settled = super().columns(table), self.source.get("columns", {})
        if "hint" in self.benchmark.columns and "hint" not in (*columns, *settled) and "options" in columns:
            raise column_error(table, "has no column for: hint", {"hint": None})
        if self.language.code != ENGLISH and "question" not in settled:
            self._refuse_unread_translation(table, columns)
        named = self._columns_name_language(columns) or language_of(table.label) is self.language
        if not named and "language" not in settled:
            _refuse_unread_language_column(table, columns)
        return columns

    def _columns_name_language(self, columns: Columns) -> bool:
        return "language" in columns or language_of(columns["question"]) is self.language

    def _refuse_unread_translation(self, table: Table, columns: Columns) -> None:
        """Beside `German`, `translated_text` or `Frage`, a plain `question` may be the English one."""
        question = columns["question"]
        for column in () if is_version_in(question, self.language) else _unused(table, columns):
            stem = set(split_language(column)[1]) - TRANSLATED
            is_version = is_version_in(column, self.language) and stem <= set(ROLES["question"].split())
            if (is_version and words(column)[-1] != "id") or words(column) == words(
                self.language.frame.question
            ):
                problem = f"has {question} and {column}, and either could be the question"
                raise column_error(table, problem, {"question": f"{question} or {column}"})

    def _refuse_rival_golds(self, tables: Sequence[Table], columns: Columns) -> None:
        """Translation may have flipped a gold, or reordered the options. Only the user knows which."""
        settled, ours = self.source.get("columns", {}), columns["answer"]
        if "answer" in settled or not is_version_in(ours, self.language):
            return
        for column in _unused(tables[-1], columns):
            named, rest = split_language(column)
            stem = "_".join(word for word in rest if word not in ORIGINAL)
            if stem not in ROLES["answer"].split() or (named and named.code != ENGLISH):
                continue
            source = self.source | {"columns": settled | {"answer": column}, "answers": None}
            rival, theirs = UntidyReading(self.benchmark, self.language, source), []
            rival.needed.remove("image")
            with suppress(UnsettledError):
                theirs = rival.read(tables, {}).items
            if ids := [
                a.id for a, b in zip(self.data.items, theirs, strict=False) if b.gold not in ("", a.gold)
            ]:
                problem = f"has different golds in {len(ids):,} rows (first: {ids[0]}) of {column} and {ours}"
                raise column_error(tables[-1], problem, {"answer": f"{column} or {ours}"})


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


def unmarked_rotations(items: Sequence[Item], file: str) -> Iterator[Fault]:
    """Renumbered rotations would each count as a question. A few may be chance; half the rows are not."""
    firsts: dict[Hashable, Item] = {}
    rotations = []
    for item in items:
        first = firsts.setdefault((item.image, item.question, item.hint, *sorted(item.options)), item)
        if first.options != item.options:
            rotations.append((item, first))
    for item, first in rotations if 2 * len(rotations) >= len(items) else ():
        detail = (
            f"it is a rotation of row {first.id}, but its id does not say so. Rotation n of question q "
            f"needs the id q + n × {ROTATION_STRIDE:,}; `columns` can name another `id` column"
        )
        yield Fault("circle_ambiguous", file, item.id, detail)
