"""Small things that are done to text everywhere."""

import ast
import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import lru_cache, partial
from typing import Any
from unicodedata import decimal, normalize

import regex

from .errors import InputError

# For what follows from a text alone: rows repeat their texts, and every language has the same English.
text_cache = lru_cache(maxsize=2**15)
_NAMED_AT_MOST = 5
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_QUOTED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\"""")


@text_cache
def words(name: str) -> tuple[str, ...]:
    """The words of a column's, config's or split's name, whatever their case and separators."""
    return tuple(regex.findall(r"[\pL\pM\pN]+", normalize("NFC", name).casefold()))


def count_words(text: str) -> int:
    return sum(len(word) > 1 and word.isalpha() for word in words(text))


def text(cell: Any) -> str:
    """The cell's text, unaltered. An empty cell is ""."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, float):
        # One empty cell makes pandas store a column of whole numbers as floats.
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    if isinstance(cell, bytes | dict | list | tuple | datetime | time | timedelta):
        raise InputError(f"{shown(str(cell))} is not plain text")
    return str(cell)


def parsed(cell: Any) -> Any:
    """The list or dict that a text spells, as JSON, Python or numpy print one. Any other cell as it is."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    spelt = cell.strip()
    if "".join(_QUOTED.sub("", spelt).split()) == "[]":
        spelt = f"[{', '.join(_QUOTED.findall(spelt))}]"  # numpy prints an array with no commas
    for parse in (partial(json.loads, parse_float=str), ast.literal_eval):
        with suppress(RecursionError, SyntaxError, TypeError, ValueError):
            return parse(spelt)
    return cell


def shown(value: str) -> str:
    """A value for a message: short, quoted and on one line."""
    return repr(value if len(value) <= 60 else value[:60] + "…")


@text_cache
def plain(text: str) -> str:
    return " ".join(text.split()).rstrip(".").casefold()


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def ascii_digits(text: str) -> str:
    return _OTHER_DIGIT.sub(lambda digit: str(decimal(digit[0], 0)), text)


def joined(names: Sequence[str], joint: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {joint} {last}" if others else last


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _NAMED_AT_MOST
    first = ", ".join(names[:_NAMED_AT_MOST])
    return f"{first} and {rest} more" if rest > 0 else first
