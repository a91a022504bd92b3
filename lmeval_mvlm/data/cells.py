"""What a cell holds. An InputError says why its row cannot be scored."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..pack.text import parsed, shown, text, words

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
    """As it is written, because the options may be `2` and `2.0`. Several are given as JSON."""
    if isinstance(cell, list | tuple):
        return json.dumps([gold(each) for each in cell], ensure_ascii=False)
    return optional(str(cell) if isinstance(cell, float) else cell).strip()


def question(cell: Any) -> str:
    if not text(cell).strip():
        raise InputError("it has no question")
    return text(cell)


def options(cell: Any) -> tuple[str, ...]:
    if isinstance(entries := parsed(cell), list | dict) and len(entries) > 1:
        cell = entries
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


class ImageCell(NamedTuple):
    content: bytes | str = b""  # the image's file, or its base64
    link: str = ""  # the path or the other row that is given instead


def listed(cell: Any) -> list[Any]:
    """The entries of a cell that may hold a list, or the one thing that it holds."""
    cell = parsed(cell)
    return cell if isinstance(cell, list) else [cell]


def images(cell: Any, optional_entries: int) -> list[ImageCell]:
    """A row's images. So many of the last entries may be empty. Any other that is empty is missing."""
    found = [_image(entry) for entry in listed(cell)]
    for _ in range(optional_entries):
        if not any(found[-1]):
            found.pop()
    return found


def _image(cell: Any) -> ImageCell:
    if isinstance(cell, str) and cell.startswith("data:"):
        cell = cell.partition(",")[2]
    cell = parsed(cell)  # `to_csv` of `datasets` and pandas writes an Image column as dicts
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    is_base64 = isinstance(cell, str) and len(cell) > LONGEST_LINK and "." not in cell
    if is_base64 or isinstance(cell, bytes):
        return ImageCell(content=cell)
    return ImageCell(link=token(cell))
