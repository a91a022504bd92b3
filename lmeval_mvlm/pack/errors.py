"""The errors that users are meant to see."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """The message names the cause. `settings` are what a source would have to say to mend it."""

    def __init__(self, problem: str, **settings: Any) -> None:
        super().__init__(problem)
        self.settings = settings


class ArgumentError(InputError):
    """The call itself is wrong, as with a misspelt name. It says nothing of the model or the data."""


def unknown(kind: str, name: object, known: Collection[str]) -> ArgumentError:
    """Build the error for a name that is not among the known ones, suggesting the nearest."""
    if nearest := get_close_matches(str(name).lower(), known, n=1):
        return ArgumentError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    return ArgumentError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")
