"""The contract between the scheduler and whatever produces replies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from ..pack.images import Picture
from ..pack.items import CUT_OFF, FINISHED, IN_REASONING, REFUSED
from ..pack.readers.reasoning import ends_in_reasoning


@dataclass(frozen=True, slots=True)
class Question:
    text: str  # follows the image, and holds no image placeholder
    max_new_tokens: int
    system: str | None = None
    stop: tuple[str, ...] = ()

    def cut(self, text: str) -> str:
        """The text before its first stop string."""
        return text[: min((text.index(stop) for stop in self.stop if stop and stop in text), default=None)]


@dataclass(frozen=True, slots=True)
class Job:
    """The distinct questions about one image."""

    picture: Picture
    questions: tuple[Question, ...]


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` keeps any reasoning with its marks, and starts with the opening one if the template wrote it."""

    text: str
    capped: bool  # cut off by `max_new_tokens`, or by the end of the model's context
    refusal: str | None = None  # why this one request can never be answered; `text` is then empty

    @property
    def ending(self) -> str:
        if self.refusal is not None:
            return REFUSED
        if ends_in_reasoning(self.text):
            return IN_REASONING
        return CUT_OFF if self.capped else FINISHED


class Engine(Protocol):
    def identity(self) -> dict[str, Any]:
        """Everything besides the image and the question that decides a reply, as JSON values."""
        ...

    def answer(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Question, Reply]]:
        """Yield each greedy reply as soon as it is finished, taking jobs only as they are needed."""
        ...
