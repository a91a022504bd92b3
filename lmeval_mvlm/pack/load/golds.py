"""Gold answers, however a source writes them."""

import re
from dataclasses import replace

from ..errors import InputError
from ..items import LETTERS, NO, YES, Items
from ..languages import PAPER_LANGUAGES, Language, shipped_language
from .cells import shown
from .columns import Columns
from .names import words
from .task_data import Refuse


STYLES = ("letter", "index0", "index1", "text")


def read_golds(
    items: Items, columns: Columns, style: str | None, ours: Language, refuse: Refuse
) -> str:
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
        item.gold = gold
    return style


def refuse_rivals(items: Items, cells: list[str], of: Columns, ours: Language) -> None:
    """Translation may have flipped a gold, or reordered the options. Only the user knows which."""
    rivals = [replace(item, gold=cell) for item, cell in zip(items, cells, strict=True)]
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
