"""The one error that users are meant to see."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """The message names the cause. `settings` are what a source would have to say to mend it."""

    def __init__(self, problem: str, table: Any = None, **settings: Any) -> None:
        super().__init__(problem)
        self.table, self.settings = table, settings


def unknown(kind: str, name: object, known: Collection[str]) -> InputError:
    """Build the error for a name that is not among the known ones, suggesting the nearest."""
    if nearest := get_close_matches(str(name).lower(), known, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")
