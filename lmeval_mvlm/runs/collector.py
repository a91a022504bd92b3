"""Spare a run and its report most passes of the garbage collector, which take up to a third of the time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

# lm-eval keeps some thirty objects for each row until the run is saved, so there is little to find.
_SELDOM = 500_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    usual = gc.get_threshold()[0]
    with _collecting_every(usual and max(usual, _SELDOM)):
        yield


@contextmanager
def collecting_seldom_around(model: Any) -> Iterator[None]:
    """While the model answers, a cycle may hold tensors, so it is looked for as often as ever."""
    usual = gc.get_threshold()[0]
    with (
        collecting_seldom(),
        patch.object(model, "generate_until", _collecting_every(usual)(model.generate_until)),
    ):
        yield


@contextmanager
def _collecting_every(allocations: int) -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(allocations)
    try:
        yield
    finally:
        gc.set_threshold(*before)
