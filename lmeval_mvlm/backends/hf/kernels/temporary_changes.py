"""Changes to a network that last only as long as a `with` block."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Change = tuple[Any, str, Any]  # an object, the name of an attribute, and its value for the time being


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual, was_own = getattr(owner, name), name in vars(owner)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if was_own or name not in vars(owner):  # a plain attribute, or a property
            setattr(owner, name, usual)
        else:
            delattr(owner, name)  # which uncovers the class's method
