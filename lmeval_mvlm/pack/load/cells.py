"""What a cell holds. An InputError says why its row cannot be scored."""

import ast
import json
import math
import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import lru_cache, partial
from typing import Any

from ..benchmarks import Benchmark
from ..errors import InputError
from ..items import LETTERS
from .names import splits_in, words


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


def optional(cell: Any) -> str:
    """The text of a cell that may be absent, which pandas spells `nan`. `None` and `NA` are real text."""
    found = text(cell)
    return "" if found in ("nan", "NaN") or found.isspace() else found


def token(cell: Any) -> str:
    """An id, a name or a gold answer, without what a spreadsheet or pandas may have put around it."""
    found = optional(cell).strip()
    whole = found.endswith("0") and re.fullmatch(r"(\d+)\.0+", found)
    return whole[1] if whole else found


def shown(value: str) -> str:
    """A value for a message: short, quoted and on one line."""
    return repr(value if len(value) <= 60 else value[:60] + "…")


def question(cell: Any) -> str:
    if not text(cell).strip():
        raise InputError("it has no question")
    return text(cell)


def options(cell: Any) -> tuple[str, ...]:
    for parse in (partial(json.loads, parse_float=str), ast.literal_eval):
        with suppress(RecursionError, SyntaxError, TypeError, ValueError):
            # Python would read numpy's ['a' 'b'] as the one option 'ab'.
            if isinstance(cell, str) and len(parsed := parse(cell)) > 1:
                cell = parsed
    if isinstance(cell, dict) and {str(key).upper() for key in cell} <= set(LETTERS):
        cell = [cell.get(letter, cell.get(letter.lower())) for letter in LETTERS]
    if not isinstance(listed := cell or [], list):
        raise InputError(f"its options {shown(str(cell))} are not a list")
    found = list(map(optional, listed))
    while found and not found[-1]:
        found.pop()
    if len(found) > len(LETTERS):
        raise InputError(f"it has {len(found)} options, over the limit of 26")
    return tuple(found)


@lru_cache(maxsize=1024)
def part(cell: str, label: str, benchmark: Benchmark) -> str:
    unknown = f"{shown(cell)} is not one of {', '.join(benchmark.parts)}"
    if benchmark.subtasks:
        for subtask in (it for it in benchmark.parts if words(it) == words(cell)):
            return subtask
        raise InputError(f"its subtask {unknown}")
    if not benchmark.splits:
        return cell
    # A row counts once for each split that it names, so a list with an unknown name has no known weight.
    if "," in cell and not all(splits_in(it, benchmark) for it in cell.split(",")):
        raise InputError(f"a split in {unknown}")
    in_cell, in_label = splits_in(cell, benchmark), splits_in(label, benchmark)
    return ",".join(in_cell or (in_label if len(in_label) == 1 else []))


def image(cell: Any) -> tuple[bytes | str, str]:
    """A cell's image file or its base64, and the path or row reference that it gives instead."""
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    # In VLMEvalKit's files, a cell of up to 64 characters is the id of the row that holds the image.
    encoded = isinstance(cell, str) and len(cell) > 64 and "." not in cell
    return (cell, "") if encoded or isinstance(cell, bytes) else (b"", token(cell))
