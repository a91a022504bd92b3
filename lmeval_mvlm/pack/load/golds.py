"""Gold answers, however a source writes them."""

import re

from ..errors import UnsettledError
from ..items import LETTERS, NO, YES, Items
from ..languages import PAPER_LANGUAGES, Language, get_language
from .cells import shown
from .columns import Columns
from .loaded import Refuse
from .names import words


STYLES = ("letter", "index0", "index1", "text")


def read_golds(
    items: Items, columns: Columns, style: str | None, ours: Language, refuse: Refuse
) -> str:
    """Turn each `gold` from its cell into a letter, yes, no or "". Give the style that was used.

    One style holds for the whole column: alone, a `1` or a `B` could be several of the options. Where the
    options are in lettered columns, a letter names its column.
    """
    readings, choice = {}, "options" in columns
    lettered = isinstance(columns.get("options"), list)
    for name in ([style] if style else STYLES) if choice else ():
        readings[name] = [_letter(name, item.gold, item.options) for item in items]
        if name == "letter" and lettered and all(readings[name]):
            break
    readings = readings or {"yes/no": _yes_no([it.gold for it in items], ours)}
    whole = [name for name, golds in readings.items() if all(golds)]
    if any(readings[name] != readings[whole[0]] for name in whole):
        either = " or ".join(whole)
        raise UnsettledError(f"the golds can be read as {either}.", answers=either)
    style = min(readings, key=lambda name: readings[name].count(""))
    for item, gold in zip(items, readings[style], strict=True):
        if not gold:
            kind = "gold_not_an_option" if choice and item.gold else "gold_unreadable"
            one = f"one option of {item.options} as {style}" if choice else "yes or no"
            refuse(item, kind, f"its gold {shown(item.gold)} is not clearly {one}")
        item.gold = gold
    return style


def _yes_no(cells: list[str], language: Language) -> list[str]:
    """Yes or no, as in `'ja'` or `no (no)`. "" where a cell has neither, or both."""
    means = {"true": YES, "false": NO}
    for frame in (it.frame for it in (*map(get_language, PAPER_LANGUAGES), language)):
        means |= {" ".join(words(it)): NO for it in frame.no}
        means |= {" ".join(words(it)): YES for it in frame.yes}
    found = {
        it: {means[word] for word in words(it) if word in means} for it in set(cells)
    }
    return [min(found[it]) if len(found[it]) == 1 else "" for it in cells]


def _letter(style: str, cell: str, options: tuple[str, ...]) -> str:
    places = []
    if style == "text":
        places = [n for n, it in enumerate(options) if it.strip() == cell]
        # A gold of `2.0` has lost its `.0`, and a translated one may differ in case or in a full stop.
        loose = [re.sub(r"\.0*$", "", it.strip()).casefold() for it in (cell, *options)]
        places = places or [n for n, it in enumerate(loose[1:]) if it == loose[0]]
    elif style == "letter" and (letter := re.fullmatch(r"\(?([A-Za-z])[.):]?", cell)):
        places = [LETTERS.index(letter[1].upper())]
    elif style != "letter" and cell.isdecimal() and len(cell) < 4:
        places = [int(cell) - (style == "index1")]
    fits = len(places) == 1 and 0 <= places[0] < len(options) and options[places[0]]
    return LETTERS[places[0]] if fits else ""
