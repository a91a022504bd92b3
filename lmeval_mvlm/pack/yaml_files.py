"""YAML as a person types it: keys in any letter case, and an error that names the key that is wrong.

A file's format is a `record`: a table with a parser for each key.
"""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError, unknown
from .text import words

Parser = Callable[[str, Any], Any]  # takes the path of a key, such as `about.rows`, and its value

_MAX_BYTES = 2**20
_SWITCH = {"true": True, "yes": True, "false": False, "no": False}


class _Loader(yaml.CBaseLoader):
    """Keeps `yes` and a revision such as 0123456 as text, and refuses a key that would overwrite another."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        found = {}
        for key_node, value_node in node.value:
            key = str(key_node.value).strip().lower()
            if key in found:
                raise InputError(f"line {key_node.start_mark.line + 1} gives `{key}` a second time.")
            found[key] = self.construct_object(value_node, deep=True)
        return found


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError("it is over the limit of 1 MB.")
    content = path.read_bytes()
    try:
        return yaml.load(content, _Loader)
    except yaml.YAMLError:
        # The C parser is ten times as quick, but only Python's shows the line and points at the slip.
        yaml.compose(content, yaml.BaseLoader)
        raise


@contextmanager
def reading(path: Path, what: str) -> Iterator[Any]:
    """Give the file's content, and put its name before any error in reading or checking it."""
    try:
        yield read_yaml(path)
    except (InputError, OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot use the {what} {path}: {error}") from None
    except RecursionError:
        raise InputError(f"Cannot use the {what} {path}: it is nested too deeply.") from None


def mapping(where: str, content: Any) -> dict[str, Any]:
    """`where` is "" for the whole file."""
    if not isinstance(content, dict):
        raise InputError(f"{_place(where)} must hold lines of `name: value`.")
    return dict(content)  # a copy, because a YAML alias shares its mapping with another entry


def record(parsers: Mapping[str, Parser], required: Collection[str] = ()) -> Parser:
    """A mapping that may have only these keys."""

    def parse(where: str, content: Any) -> dict[str, Any]:
        given = mapping(where, content)
        for key in given:
            if key not in parsers:
                raise unknown("key", key, parsers)
        for key in required:
            if key not in given:
                raise InputError(f"{_place(where)} has no `{key}`.")
        return {key: parsers[key](f"{where}.{key}" if where else key, value) for key, value in given.items()}

    return parse


def each(parser: Parser) -> Parser:
    """A mapping with any keys."""
    return lambda where, content: record(dict.fromkeys(mapping(where, content), parser))(where, content)


def _place(where: str) -> str:
    return f"`{where}`" if where else "the file"


def text(where: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f'`{where}` must be some text. A value that starts with "{{" needs quotes.')
    return value.strip()


def texts(where: str, value: Any) -> list[str]:
    """One text, or a list of at least one."""
    entries = value if value and isinstance(value, list) else [value]
    return [text(where, entry) for entry in entries]


def names(where: str, value: Any) -> list[str]:
    """A list, with or without its brackets."""
    return [text(where, name) for entry in texts(where, value) for name in entry.split(",")]


def one_of(choices: Collection[str]) -> Parser:
    def parse(where: str, value: Any) -> str:
        chosen = "_".join(words(text(where, value)))
        if chosen not in choices:
            raise unknown(f"value of {where}", value, choices)
        return chosen

    return parse


def switch(where: str, value: Any) -> bool:
    return _SWITCH[one_of(_SWITCH)(where, value)]


def number(where: str, value: Any) -> int:
    if not text(where, value).isdecimal():
        raise InputError(f"`{where}` must be a whole number, not {value!r}.")
    return int(value)


def files_at(places: str) -> list[Path]:
    """The files in a list of files and folders, separated as in PATH, each once."""
    files = []
    for place in map(Path, filter(None, places.split(os.pathsep))):
        files += sorted(place.glob("*.y*ml")) if place.is_dir() else [place]
    return list(dict.fromkeys(map(Path.resolve, files)))


def as_tuple(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
