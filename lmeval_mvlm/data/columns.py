"""Which column holds what, among versions in several languages."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from posixpath import dirname
from typing import Any

from ..pack.benchmarks import PLACEHOLDER, ROLES, Benchmark, Source, shipped_benchmarks
from ..pack.errors import InputError
from ..pack.grouping import Pairs, grouping_of
from ..pack.items import LETTERS
from ..pack.languages import ENGLISH, Language, get_language
from ..pack.languages.identify import closest, language_of, speaks_of, split_language
from ..pack.text import words
from ..pack.yaml_files import as_tuple
from .tables import Table

TEXTS = ("question", "hint", "options")
_TRANSLATED_ROLES = (*TEXTS, "answer")
# Words by which a column's name says what version it holds.
_TRANSLATED = {"translated", "translation", "trans", "target", "tgt", "mt"}
_ORIGINAL = {"original", "orig", "source", "src"}
_LONGEST_LANGUAGE_NAME = 30
_NUMBERING = [("id",), ("no",)]  # `id` and `question_no` hold no Indonesian or Norwegian question
_IMAGE_COLUMN = re.compile(r"image[ _-]?([0-9]{1,9})", re.IGNORECASE)
_IMAGE_WORDS = {"image", "images", "img", "picture", "photo"}
_IMAGE_PATH = re.compile(r"\.(png|jpe?g|webp)$", re.IGNORECASE)
_BASE64_STARTS = ("iVBOR", "/9j/", "data:image/")  # of PNG, of JPEG, and of any

Columns = dict[str, Any]  # by role: a column, or a list for options that have one each


class ColumnFinder:
    """Finds one task's columns in a table. An error carries a draft of the `columns` that would fix it."""

    def __init__(
        self, benchmark: Benchmark, language: Language, source: Source, optional: Collection[str] = ()
    ) -> None:
        """`optional` are roles that a table may lack, because something else supplies them."""
        self.benchmark, self.language, self.source = benchmark, language, source
        self._named: Columns = source.get("columns", {})  # by the user's `data` file
        grouping = grouping_of(benchmark)
        own = {*benchmark.kind.texts, *grouping.roles}
        self._roles = [role for role in ROLES if role in own or role not in (*TEXTS, *Pairs.roles)]
        needed = ("question", "options", "answer", "image", *grouping.needs)
        self.needed = [role for role in needed if role in self._roles and role not in optional]

    def find(self, table: Table) -> Columns:
        columns = {role: found for role in self._roles if (found := self._column(table, role))}
        told_of_none = "image" in self._named and not self._named["image"]
        present = {*columns, "image"} if "image_name" in columns or told_of_none else columns
        if missing := [role for role in self.needed if role not in present]:
            wanted: Columns = dict.fromkeys(missing)
            if "hint" in self._roles and "hint" not in columns:  # it may have an unusual name too
                wanted["hint"] = "COLUMN or null"
            raise _error(table, f"has no column for: {', '.join(missing)}", wanted)
        if language_of(columns.get("answer", ""), self.language) and "answer" not in self._named:
            english = self._by_usual_names(table, "answer", get_language(ENGLISH))
            if english:
                columns["english_answer"] = english
        self._require_language(table, columns)
        return columns

    def refuse_ignored_columns(self, table: Table, columns: Columns) -> None:
        """Stop if a column would be ignored although it is declared, or holds images or languages."""
        for role in TEXTS:
            if role not in self._roles and (self.benchmark.columns | self._named).get(role):
                raise InputError(
                    f"`columns` names `{role}`, but a {self.benchmark.kind.name} question has none. "
                    "Put that text into the question."
                )
        if self.benchmark.name not in shipped_benchmarks():
            self._require_declared(table, columns)
        told_of_images = "image" in self._named or "image" in self.benchmark.columns
        if "image" in columns and "image" in self.needed and not told_of_images:
            _refuse_unread_images(table, columns)
        stated = self._state_the_language(columns) or speaks_of(table.label, self.language)
        if not stated and "language" not in self._named:
            _refuse_unread_language_column(table, columns, self.language)

    def refuse_mixed_files(self, tables: Sequence[Table], columns: Columns) -> None:
        """A pattern such as `data_*.json` would pour every language into one task."""
        names = {language_of(table.label, self.language): table.name for table in tables}
        names.pop(None, None)
        if len(names) > 1 and not self._state_the_language(columns):
            raise InputError(
                f"by their names, {' and '.join(names.values())} are in different languages. "
                f"Let `file` match only one language. In it, {PLACEHOLDER} stands for the task's code."
            )

    def _column(self, table: Table, role: str) -> Any:
        if role in self._named:
            return self._by_name(table, role, self._named[role])
        # For options, a declared list is a column for each.
        declared = as_tuple(self.benchmark.columns.get(role, ()))
        if role == "options" and len(declared) > 1 and words(declared[0]) in map(words, table.columns):
            return self._by_name(table, role, declared)
        if role == "image":
            return self._image_columns(table, declared)
        return self._by_usual_names(table, role, self.language)

    def _image_columns(self, table: Table, declared: Sequence[str]) -> Any:
        """One column, or a list with one for each image. None that holds an image may be passed over."""
        present = {words(column) for column in table.columns}
        if len(declared) > 1 and present.issuperset(map(words, declared)):
            return self._by_name(table, "image", declared)
        plain = self._by_usual_names(table, "image", self.language)
        numbers = {name: int(n[1]) for name in table.columns if (n := _IMAGE_COLUMN.fullmatch(name))}
        if not numbers or "image" not in self.needed or (plain and words(plain) in map(words, declared)):
            return plain
        numbered = sorted(numbers, key=numbers.__getitem__)
        if plain or sorted(numbers.values()) != list(range(1, len(numbers) + 1)):
            found = [plain, *numbered] if plain else numbered
            problem = f"has images in {', '.join(found)}, and it is not clear which is <image 1>"
            raise _error(table, problem, {"image": found})
        return numbered if len(numbered) > 1 else numbered[0]

    def _by_name(self, table: Table, role: str, given: str | Sequence[str] | None) -> Any:
        if not isinstance(given, str):
            return [self._by_name(table, role, name) for name in given or ()]
        name = given.replace(PLACEHOLDER, self.language.code)
        exact = [column for column in table.columns if column == name]
        found = exact or [column for column in table.columns if words(column) == words(name)]
        if len(found) != 1:
            raise _error(table, f"has {len(found) or 'no'} columns called {name!r}", {role: None})
        return found[0]

    def _by_usual_names(self, table: Table, role: str, language: Language) -> Any:
        def first(*names: str) -> str | None:
            for name in names:
                if column := _version(table, role, name.replace(PLACEHOLDER, language.code), language):
                    return column
            return None

        column = first(*as_tuple(self.benchmark.columns.get(role, ())), *ROLES[role])
        if column or role != "options":
            return column
        by_letter = [first(letter, f"option_{letter}", f"choice_{letter}") for letter in LETTERS]
        options = list(takewhile(bool, by_letter))
        if any(by_letter[len(options) : len(options) + 2]):
            raise _error(table, f"has no column for option {LETTERS[len(options)]}", {role: None})
        return options

    def _state_the_language(self, columns: Columns) -> bool:
        return "language" in columns or speaks_of(columns.get("question", ""), self.language)

    def _require_language(self, table: Table, columns: Columns) -> None:
        """Stop unless the table's text is surely in the task's language."""
        is_english = self.language.code == ENGLISH
        roles = {column: role for role in TEXTS for column in as_tuple(columns.get(role, ()))}
        unmarked = [column for column in roles if not _is_version_in(column, self.language)]
        doubted = [column for column in unmarked if roles[column] not in self._named]
        if doubted and len(unmarked) < len(roles) and not is_english:
            role = roles[doubted[0]]
            problem = (
                f"has translated columns, but the name {doubted[0]!r} has no language, so it may be English"
            )
            raise _error(table, problem, {role: columns[role]})
        labelled = language_of(table.label, self.language)
        stated = (
            self.source["in_language"] or self.language.covers(labelled) or self._state_the_language(columns)
        )
        if not stated and (labelled or not is_english):
            raise _error(
                table, f"does not say that it is in {self.language.name}, in its name or in a column", {}
            )

    def _require_declared(self, table: Table, columns: Columns) -> None:
        """With a slip in a name that a user's benchmark declares, the usual name must not stand in."""
        roles = TEXTS if self.source.get("text_only") else self._roles
        for role, given in self.benchmark.columns.items():
            if role not in roles or role in self._named:
                continue
            names, found = as_tuple(given), as_tuple(columns.get(role, ()))
            declared = {words(name.replace(PLACEHOLDER, self.language.code)) for name in names}
            without_language = [split_language(column, self.language)[1] for column in found]
            if declared.isdisjoint([*without_language, *map(words, found)]):
                problem = f"has no column {' or '.join(names)}, which the benchmark's file names"
                raise _error(table, problem, {role: None})


def optional_images(columns: Columns) -> int:
    """How many of several image columns a row may leave empty: `image_3`, but not `right_image`."""
    names = columns.get("image")
    return sum(bool(_IMAGE_COLUMN.fullmatch(name)) for name in names) if isinstance(names, list) else 0


def _refuse_unread_images(table: Table, columns: Columns) -> None:
    """A column such as `image_right`, whose first cell gives another image as the image column's does."""
    read, used = as_tuple(columns["image"]), names_in(columns)
    suspects = [name for name in table.columns if name not in used and _IMAGE_WORDS.intersection(words(name))]
    if not suspects:
        return
    first = table.first_cells([read[0], *suspects])
    image = first[read[0]]
    if place := _place_of_image(image):
        unread = [name for name in suspects if _place_of_image(first[name]) == place and first[name] != image]
        if unread:
            problem = f"also has images in {unread[0]!r}, which would not be sent. List those to send"
            raise _error(table, problem, {"image": [*read, *unread]})


def _place_of_image(cell: Any) -> str | None:
    """Where a cell's image is: "cell", or its folder. Elsewhere than the main image, it is only a name."""
    if isinstance(cell, list) and cell:
        cell = cell[0]
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytes) or str(cell).startswith(_BASE64_STARTS):
        return "cell"
    return f"{dirname(str(cell))}/" if _IMAGE_PATH.search(str(cell)) else None


def names_in(columns: Columns) -> set[str]:
    return {name for names in columns.values() for name in as_tuple(names or ())}


def _error(table: Table, problem: str, columns: Columns) -> InputError:
    found = f"Its columns are: {', '.join(table.columns)}."
    return InputError(f"{table.name} {problem}. {found}", columns=columns)


def _is_version_in(column: str, language: Language) -> bool:
    named, rest = split_language(column, language)
    if named:
        return language.covers(named)
    marks = _ORIGINAL if language.code == ENGLISH else _TRANSLATED
    return not marks.isdisjoint(rest)


def _version(table: Table, role: str, name: str, language: Language) -> str | None:
    """Choose the task's column among `question`, `question_de`, `original_question` and their like."""
    plain = [column for column in table.columns if words(column) == words(name)]
    versions = {}  # with the language that each names, if any
    others = [column for column in table.columns if column not in plain] if role in _TRANSLATED_ROLES else []
    for column in others:
        if words(column)[-1:] in _NUMBERING:
            continue
        named, rest = split_language(column, language)
        stem = tuple(word for word in rest if word not in _TRANSLATED | _ORIGINAL)
        if stem == words(name):
            versions[column] = named
        elif name == "question" and plain and _may_be_translated_question(column, stem, language):
            plain.append(column)

    found = closest(versions, language)
    if not found and plain:
        # Beside a translation that names its language, the plain column is the English one.
        rivals = [column for column, named in versions.items() if language.code != ENGLISH or not named]
        found = plain + rivals
    elif not found:
        found = [column for column in versions if _is_version_in(column, language)]
    if len(found) > 1:
        problem = f"has {' and '.join(found)}, and either could be the {role}"
        raise _error(table, problem, {role: " or ".join(found)})
    if versions and not found and role == "hint":
        raise _error(table, f"has no hint in {language.name}", {role: None})
    return found[0] if found else None


def _may_be_translated_question(column: str, stem: tuple[str, ...], language: Language) -> bool:
    """As `German`, `translated_text` or `Frage` may be."""
    if language.code == ENGLISH:
        return False
    is_bare = stem in ((), ("text",)) and _is_version_in(column, language)
    return is_bare or words(column) == words(language.frame.question)


def _refuse_unread_language_column(table: Table, columns: Columns, language: Language) -> None:
    """A column whose first cell names a language, as `de` or `de_17`, would otherwise mix the languages."""
    # A `split` column may have been taken for the category, and hold the language instead.
    used = names_in(columns | {"category": None, "id": None})
    free = [column for column in table.columns if column not in used and _ORIGINAL.isdisjoint(words(column))]
    for column, cell in table.first_cells(free).items():
        if isinstance(cell, str) and len(cell) <= _LONGEST_LANGUAGE_NAME:
            named, rest = split_language(cell, language)
            if named and all(map(str.isdecimal, rest)):
                problem = f"seems to give each row's language in {column!r} (if not, write null)"
                raise _error(table, problem, {"language": column})
