"""A reply in the making, and the contract of whatever runs many of them through the network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch
from transformers import BatchFeature

from ..contract import Question
from .backlog import Group


@dataclass(eq=False)
class Row:
    group: Group
    question: Question
    cap: int
    tail: list[int]  # the prompt's tokens after its prefix
    generated: list[int] = field(default_factory=list)
    seen: int = 0  # how many of the tail and the generated tokens the cache holds
    guesses: list[int] = field(default_factory=list)  # what may follow them all

    @property
    def pending(self) -> list[int]:
        """The tokens that the model has yet to see."""
        return self.tail[self.seen :] + self.generated[max(0, self.seen - len(self.tail)) :]

    def accept(self, token: int) -> None:
        self.seen = len(self.tail) + len(self.generated)
        self.generated.append(token)


@dataclass(frozen=True, eq=False)
class Prefix:
    """The start of a prompt with its image, and the rows that continue it."""

    inputs: BatchFeature
    rows: list[Row]


class UnsupportedError(Exception):
    """A path cannot compute what `generate` computes for this model. The message says why."""


class Stepper(Protocol):
    checks_guesses: bool
    joins_slowly: bool  # new rows take passes of their own, however few they are

    def has_room(self, prefix: Prefix) -> bool:
        """Whether the prefix may join those that it holds."""
        ...

    def prefill(self, prefixes: Sequence[Prefix]) -> None:
        """Encode and hold prefixes whose inputs have the same shapes."""
        ...

    def step(self, rows: Sequence[Row]) -> tuple[Sequence[Row], torch.Tensor]:
        """The rows that it advanced and, row by row, the logits after the pending tokens and each guess."""
        ...

    def remove(self, row: Row) -> None: ...
