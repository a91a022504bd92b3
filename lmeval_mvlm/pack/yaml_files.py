"""YAML as a person types it: keys in any letter case, and an error that names the key that is wrong."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError, unknown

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


def mapping(where: str, content: Any, kind: str = "", known: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError(f"{where} must hold lines of `name: value`.")
    for key in content:
        if known and key not in known:
            raise unknown(kind, key, known)
    return dict(content)  # a copy, because a YAML alias shares its mapping with another entry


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


def choice(where: str, value: Any, choices: Collection[str]) -> str:
    if (chosen := text(where, value).lower()) not in choices:
        raise unknown(f"value of {where}", value, choices)
    return chosen


def switch(where: str, value: Any) -> bool:
    return _SWITCH[choice(where, value, _SWITCH)]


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
