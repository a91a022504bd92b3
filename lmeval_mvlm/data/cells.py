"""What a cell holds. An InputError says why its row cannot be scored."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ..pack.benchmarks import STYLES, Benchmark
from ..pack.errors import InputError
from ..pack.items import LETTERS, NO, YES, Items, tuple_of
from ..pack.languages import PAPER_LANGUAGES, Language, shipped_language
from ..pack.task_data import Refuse
from ..pack.text import shown, text, words
from .columns import Columns, splits_in


def optional(cell: Any) -> str:
    """The text of a cell that may be absent, which pandas spells `nan`. `None` and `NA` are real text."""
    found = text(cell)
    return "" if found in ("nan", "NaN") or found.isspace() else found


def token(cell: Any) -> str:
    """An id, a name or a gold answer, without what a spreadsheet or pandas may have put around it."""
    found = optional(cell).strip()
    whole = found.endswith("0") and re.fullmatch(r"(\d+)\.0+", found)
    return whole[1] if whole else found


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


def read_golds(items: Items, columns: Columns, style: str | None, ours: Language, refuse: Refuse) -> str:
    """Turn each `gold` from its cell into a letter, yes, no or "". Give the style that was used."""
    # One style holds for the whole column: alone, a `1` or a `B` could be several of the options.
    readings, choice = {}, columns.get("options")
    for name in ([style] if style else STYLES) if choice else ():
        readings[name] = [_letter(name, item.gold, item.options) for item in items]
        if name == "letter" and isinstance(choice, list) and all(readings[name]):
            break  # a letter names its column
    readings = readings or {"yes/no": _yes_no([it.gold for it in items], ours)}
    gaps = {name: golds.count("") for name, golds in readings.items()}
    style, *_ = best = [name for name in gaps if gaps[name] == min(gaps.values())]
    if any(readings[name] != readings[style] for name in best):
        either = " or ".join(best)
        raise InputError(f"the golds can be read as {either}.", answers=either)
    for item, gold in zip(items, readings[style], strict=True):
        if not gold:
            kind = "gold_not_an_option" if choice and item.gold else "gold_unreadable"
            one = f"one option of {item.options} as {style}" if choice else "yes or no"
            refuse(item, kind, f"its gold {shown(item.gold)} is not clearly {one}")
        item.golds = tuple_of(gold)
    return style


def refuse_rivals(items: Items, cells: list[str], of: Columns, ours: Language) -> None:
    """Translation may have flipped a gold, or reordered the options. Only the user knows which."""
    rivals = [replace(item, golds=tuple_of(cell)) for item, cell in zip(items, cells, strict=True)]
    read_golds(rivals, of, None, ours, lambda *_: None)
    if ids := [it.id for it in rivals if it.gold not in ("", items[it.position].gold)]:
        either = f"{of['english_answer']} or {of['answer']}"
        problem = f"{len(ids):,} golds (first: {ids[0]}) differ by column: {either}."
        raise InputError(problem, columns={"answer": either})


def _yes_no(cells: list[str], language: Language) -> list[str]:
    """Yes or no, as in `'ja'` or `no (no)`. "" where a cell has neither, or both."""
    means = {"true": YES, "false": NO}
    for known in (*map(shipped_language, PAPER_LANGUAGES), language):
        means |= {" ".join(words(it)): NO for it in known.frame.no}
        means |= {" ".join(words(it)): YES for it in known.frame.yes}
    found = {it: set(map(means.get, words(it))) - {None} for it in set(cells)}
    return [str(*found[it]) if len(found[it]) == 1 else "" for it in cells]


def _letter(style: str, cell: str, options: tuple[str, ...]) -> str:
    places = []
    if style == "text":
        places = [n for n, it in enumerate(options) if it.strip() == cell][:1]
        # A gold of `2.0` has lost its `.0`, and a translated one may differ in case or in a full stop.
        loose = [re.sub(r"\.0*$", "", it.strip()).casefold() for it in (cell, *options)]
        places = places or [n for n, it in enumerate(loose[1:]) if it == loose[0]]
    elif style == "letter" and (letter := re.fullmatch(r"\(?([A-Za-z])[.):]?", cell)):
        places = [LETTERS.index(letter[1].upper())]
    elif style != "letter" and cell.isdecimal() and len(cell) < 4:
        places = [int(cell) - (style == "index1")]
    fits = places and 0 <= places[0] < len(options) and options[places[0]]
    return LETTERS[places[0]] if fits else ""
