"""The lines of a `data` YAML file that an error proposes."""

from textwrap import indent
from typing import Any

import yaml

from ...pack.benchmarks import Source
from ...pack.errors import InputError
from ...pack.languages import languages
from ...pack.load.columns import ROLES
from ...pack.load.names import words
from ...pack.load.tables import Table
from .entries import DEFAULT

UNKNOWN_COLUMN = "COLUMN"

_HINTING_WORDS = {
    "question": {"question", "query", "prompt", "text"},
    "hint": {"hint", "context"},
    "options": {"options", "choices", "candidates"},
    "answer": {"answer", "gold", "label", "correct", "gt", "truth", "target"},
    "category": {"category", "subtask", "task", "type"},
    "image": {"image", "images", "img", "picture", "photo"},
    "id": {"id", "idx", "qid", "uid"},
}
_LONGEST_GUESSED_GOLD = 5
_SHORTEST_IMAGE = 64  # in base64


def settle(task: str, source: Source, error: InputError) -> str:
    """What to write so that the source can be read."""
    columns = error.settings.get("columns")
    if columns is None:
        return draft(
            task, source, f"Set {' and '.join(f'`{it}`' for it in error.settings)}", **error.settings
        )
    if not columns:
        return draft(task, source, "If it is, give the task an entry of its own")
    if error.table and not any(columns.values()):
        columns = columns | _guess_columns(error.table)
    proposed = {role: column or UNKNOWN_COLUMN for role, column in columns.items()}
    return draft(task, source, "Name the right columns", columns=proposed)


def draft(task: str, source: Source, action: str, **changes: Any) -> str:
    """A sentence and the task's entry, as it stands but for the changes."""
    entry = source | changes | {"columns": source.get("columns", {}) | changes.get("columns", {})}
    written = {key: it for key, it in entry.items() if it and key not in (DEFAULT, "in_language")}
    content: dict[str, Any] = {task: {key: _one_or_many(it) for key, it in written.items()}}
    where = "the `data` file"
    if DEFAULT in source:
        content = {DEFAULT: source[DEFAULT]} | content
        where = "a YAML file, and give that file as `data`"
    lines = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=1000)
    return f"{action} in {where}:\n\n{indent(lines, '  ')}"


def _one_or_many(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _guess_columns(table: Table) -> dict[str, str]:
    """Likely columns of roles that have none, by name and then by the first row. Shown, never used."""
    usual = {words(name): role for role, names in ROLES.items() for name in names.split()}
    found = {usual.get(words(column)) for column in table.columns}
    free = [column for column in table.columns if words(column) not in usual and len(column) > 1]
    first = next(iter(table.rows(free)), {}) if free else {}
    guesses: dict[str, str] = {}
    for fits in (_is_named_like, lambda role, column: _role_of(first.get(column)) == role):
        for role in (role for role in _HINTING_WORDS if role not in found):
            for column in (it for it in free if it not in guesses.values() and fits(role, it)):
                guesses.setdefault(role, column)
    return guesses


def _is_named_like(role: str, column: str) -> bool:
    native = (words(getattr(it.frame, role, "")) for it in languages().values())
    return not _HINTING_WORDS[role].union(*native).isdisjoint(words(column))


def _role_of(cell: Any) -> str | None:
    content = str(cell or "")
    if content.startswith("["):
        return "options"
    if isinstance(cell, str) and "?" in cell and not cell.startswith("{"):
        return "question"
    encoded = len(content) > _SHORTEST_IMAGE and " " not in content
    if encoded or isinstance(cell, bytes | dict) or content.lower().endswith((".jpg", ".jpeg", ".png")):
        return "image"
    return "answer" if cell is not None and 0 < len(str(cell)) <= _LONGEST_GUESSED_GOLD else None
