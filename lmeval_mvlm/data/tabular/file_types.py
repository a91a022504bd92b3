"""Tables from files as people, spreadsheets and libraries save them."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ...pack.errors import InputError
from ...pack.languages import Language
from ...pack.load.tables import Opened, Row, Table, arrow_rows, read_parquet
from .delimited import read_delimited
from .spreadsheets import read_workbook

JSON = json.JSONDecoder(parse_float=str)  # an option of 1.50 stays as it was written

# Half of a character, which JSON can spell and nothing can encode. Other escapes are matched to skip them.
_HALF = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\\\", re.IGNORECASE)


class Hints(NamedTuple):
    code_page: str  # what a text file is in, if not in Unicode
    names: Collection[str]  # of columns, which tell the header from a title


def open_table(path: Path, name: str, label: str, language: Language, names: Collection[str] = ()) -> Table:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot read {name}: its name must end in one of {', '.join(FORMATS)}.")
    with _explained(name):
        columns, read = FORMATS[path.suffix.lower()](path, Hints(language.code_page, names))
    if not columns:
        raise InputError(f"{name} is empty.")

    def rows(wanted: Collection[str]) -> Iterator[Row]:
        with _explained(name):
            yield from read(wanted)

    return Table(name, label, columns, rows)


def table_of(name: str, rows: Collection[Row]) -> Table:
    return Table(name, "", _keys(rows), lambda _: rows)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"Cannot read {name}: its encoding is mixed or unknown. Save it as UTF-8.") from None
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name}: {error}") from None


def _encoding(path: Path, hints: Hints) -> str:
    # Images in base64 may fill gigabytes before the first letter that tells encodings apart.
    with path.open("rb") as file:
        if not (block := next(filterfalse(bytes.isascii, iter(partial(file.read, 1 << 20), b"")), b"")):
            return "utf-8"
        block += file.readline()
    from bs4 import UnicodeDammit

    allowed, whole_characters = ["utf-8", hints.code_page], block + b"\0" * (len(block) % 2)
    found = str(UnicodeDammit(whole_characters, user_encodings=allowed).original_encoding)
    if found not in allowed and not found.startswith("utf-"):
        raise UnicodeError
    # A code page reads any bytes, so one line of it would garble all the UTF-8 around it.
    lines = filterfalse(bytes.isascii, block.splitlines())
    if not found.startswith("utf-") and any(it.decode(errors="ignore").encode() == it for it in lines):
        raise UnicodeError
    # Python drops a byte-order mark only under these names.
    return {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}.get(found, found)


def _delimited(path: Path, hints: Hints) -> Opened:
    return read_delimited(path, _encoding(path, hints), hints.names)


def _arrow(path: Path, _: Hints) -> Opened:
    with pa.OSFile(str(path)) as file:
        schema = pa.ipc.open_stream(file).schema

    def read(wanted: Collection[str]) -> Iterator[Row]:
        with pa.OSFile(str(path)) as file:
            yield from arrow_rows(pa.ipc.open_stream(file), schema, wanted)

    return schema.names, read


def _decoded(text: str) -> Any:
    if "\\ud" in text or "\\uD" in text:
        text = _HALF.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    return JSON.decode(text)


def _json_lines(path: Path, hints: Hints) -> Opened:
    encoding = _encoding(path, hints)

    def read(_: Collection[str] = ()) -> Iterator[Row]:
        with path.open(encoding=encoding, buffering=1 << 20) as file:
            for number, line in enumerate(file, 1):
                try:
                    row = {} if line.isspace() else _decoded(line)
                except json.JSONDecodeError as error:
                    raise InputError(f"line {number} is not JSON ({error.msg}).") from None
                if not isinstance(row, dict):
                    raise InputError(f"line {number} is not a JSON object.")
                if row:
                    yield row

    return _keys(read()), read


def _json(path: Path, hints: Hints) -> Opened:
    try:
        content = _decoded(path.read_text(encoding=_encoding(path, hints)))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines are often called .json
            return _json_lines(path, hints)
        raise
    if isinstance(content, dict):
        content = _unwrapped(content)
    if not isinstance(content, list) or not all(type(row) is dict for row in content):
        raise InputError("it must hold a list with one JSON object for each row.")
    rows = [row for row in content if row]
    return _keys(rows), lambda _: rows


def _unwrapped(content: dict[str, Any]) -> Any:
    """The rows of a table that pandas or VLMEvalKit saved as one object."""
    if isinstance(content.get("data"), list):
        names, rows = content.get("columns"), content["data"]
        if names and all(isinstance(row, list) for row in rows):
            return [dict(zip(names, row, strict=False)) for row in rows]
        return rows
    if content and all(isinstance(column, dict) for column in content.values()):
        return [{name: it.get(row) for name, it in content.items()} for row in _keys(content.values())]
    return [content]


def _keys(rows: Iterable[Row]) -> list[str]:
    """A key such as option `E` may first appear in a late row."""
    return list(dict.fromkeys(chain.from_iterable(rows)))


FORMATS: dict[str, Callable[[Path, Hints], Opened]] = {
    ".parquet": lambda path, _: read_parquet(path),
    ".arrow": _arrow,
    ".tsv": _delimited,
    ".csv": _delimited,
    ".txt": _delimited,  # Excel calls its "Unicode text" so
    ".jsonl": _json_lines,
    ".json": _json,
    ".xlsx": lambda path, hints: read_workbook(path, hints.names),
}
