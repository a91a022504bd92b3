"""Telling a table's header from a title above it."""

from collections.abc import Collection, Sequence

from ...pack.load.columns import ROLES
from ...pack.load.names import words

MAX_TITLE_LINES = 50

_USUAL_NAMES = " ".join(["prediction", *ROLES.values()]).split()


def header_rank(cells: Sequence[str], expected: Collection[str] = ()) -> tuple[int, int]:
    """How much a row looks like the header: by the column names in it, else by being wider than a title."""
    names = {words(cell[:100]) for cell in cells} - {()}
    known = len(names.intersection(map(words, (*_USUAL_NAMES, *expected))))
    return (known if known > 1 else 0), min(len(names), 3)
