"""What a cell holds. An InputError says why its row cannot be scored."""

import ast
import json
import re
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any
from unicodedata import normalize

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..pack.text import shown, text, words

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
# In VLMEvalKit's files, an image cell of up to this length is the id of the row that holds the image.
LONGEST_LINK = 64


def optional(cell: Any) -> str:
    """The text of a cell that may be absent, which pandas spells `nan`. `None` and `NA` are real text."""
    found = text(cell)
    return "" if found in ("nan", "NaN") or found.isspace() else found


def token(cell: Any) -> str:
    """An id or a name, without what a spreadsheet or pandas may have put around it."""
    found = optional(cell).strip()
    whole = found.endswith("0") and re.fullmatch(r"(\d+)\.0+", found)
    return whole[1] if whole else found


def gold(cell: Any) -> str:
    """As it is written, because the options may be `2` and `2.0`."""
    return optional(str(cell) if isinstance(cell, float) else cell).strip()


def question(cell: Any) -> str:
    if not text(cell).strip():
        raise InputError("it has no question")
    return text(cell)


def options(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, str) and "".join(_QUOTED.sub("", cell).split()) == "[]":
        cell = f"[{', '.join(_QUOTED.findall(cell))}]"  # numpy prints an array with no commas
    for parse in (partial(json.loads, parse_float=str), ast.literal_eval):
        with suppress(RecursionError, SyntaxError, TypeError, ValueError):
            if isinstance(cell, str) and len(parsed := parse(cell)) > 1:
                cell = parsed
    if isinstance(cell, dict) and {str(key).upper() for key in cell} <= set(LETTERS):
        cell = [cell.get(letter, cell.get(letter.lower())) for letter in LETTERS]
    if cell and not isinstance(cell, list):
        raise InputError(f"its options {shown(str(cell))} are not a list")
    found = [optional(option) for option in cell or ()]
    while found and not found[-1]:
        found.pop()
    if len(found) > len(LETTERS):
        raise InputError(f"it has {len(found)} options, over the limit of 26")
    return tuple(found)


@lru_cache(maxsize=1024)
def category(cell: str, label: str, benchmark: Benchmark) -> str:
    """A subtask, splits joined by commas, or free text. The table's `label` may name the split."""
    spellings = {words(other): name for other, name in benchmark.about.get("spellings", {}).items()}
    cell = str(spellings.get(words(cell), cell))
    if not benchmark.parts:
        return cell
    cell = normalize("NFKC", cell)  # a keyboard for Chinese or Japanese may type full-width letters
    unknown = f"{shown(cell)} is not one of {', '.join(benchmark.parts)}"
    if not benchmark.splits:
        subtasks = {words(subtask): subtask for subtask in benchmark.parts}
        if words(cell) not in subtasks:
            raise InputError(f"its subtask {unknown}")
        return subtasks[words(cell)]
    # A row counts once for each split that it names, so a list with an unknown name has no known weight.
    if "," in cell and not all(map(benchmark.splits_in, cell.split(","))):
        raise InputError(f"a split in {unknown}")
    if in_cell := benchmark.splits_in(cell):
        return ",".join(in_cell)
    in_label = benchmark.splits_in(label)
    return in_label[0] if len(in_label) == 1 else ""


def image(cell: Any) -> tuple[bytes | str, str]:
    """A cell's image file or its base64, and the path or row reference that it gives instead."""
    if isinstance(cell, list):
        cell = cell[0] if len(cell) == 1 else str(cell or "")
    elif isinstance(cell, str) and cell.startswith("data:"):
        cell = cell.partition(",")[2]
    elif isinstance(cell, str) and cell.startswith(("{'bytes':", "{'path':")):
        # How `to_csv` of `datasets` and pandas writes an Image column.
        with suppress(SyntaxError, TypeError, ValueError):
            cell = ast.literal_eval(cell)
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    is_base64 = isinstance(cell, str) and len(cell) > LONGEST_LINK and "." not in cell
    if is_base64 or isinstance(cell, bytes):
        return cell, ""
    return b"", token(cell)
