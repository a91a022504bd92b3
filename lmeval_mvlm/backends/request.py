"""What is asked of a model, what comes back, and the contract of the engines that answer."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from ..pack.errors import InputError
from ..pack.images import Picture
from ..pack.items import CUT_OFF, FINISHED, IN_REASONING, REFUSED
from ..pack.readers.reasoning import ends_in_reasoning

# The marks for reasoning that came without any.
OPEN_THOUGHT, CLOSE_THOUGHT = "<think>", "</think>"


@dataclass(frozen=True, slots=True)
class Request:
    text: str  # follows the images, and holds no placeholder for them
    images: tuple[Picture, ...]
    max_new_tokens: int
    system: str | None = None
    stop: tuple[str, ...] = ()
    cap_is_final: bool = True  # False for a default, which a cut thought may go beyond

    def __post_init__(self) -> None:
        if len(self.images) > 1:
            raise InputError(f"A request has {len(self.images)} images, and only one can be sent.")
        object.__setattr__(self, "text", encodable(self.text))
        object.__setattr__(self, "system", encodable(self.system) if self.system else None)

    def cut(self, text: str) -> str:
        """The text before its first stop string."""
        starts = [text.index(stop) for stop in self.stop if stop and stop in text]
        return text[: min(starts)] if starts else text


Job = tuple[Request, ...]  # distinct requests that share their images


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` keeps any reasoning with its marks, and starts with the opening one if the template wrote it."""

    text: str
    capped: bool  # cut off by `max_new_tokens`, or by the end of the model's context
    refusal: str | None = None  # why this one request can never be answered; `text` is then empty
    # For each of the first tokens: the chosen one, then its nearest rivals. They tell near models apart.
    logprobs: tuple[Mapping[str, float], ...] = field(default=(), compare=False)
    hides_reasoning: bool = field(default=False, compare=False)  # the server counted tokens of reasoning

    @property
    def ending(self) -> str:
        if self.refusal is not None:
            return REFUSED
        if not self.capped:
            return FINISHED  # even with its thought left open, which the reader then looks into
        return IN_REASONING if ends_in_reasoning(self.text) else CUT_OFF


class RefusedError(Exception):
    """This request can never be answered, though others may. The message says why."""


class RunError(RuntimeError):
    """A server or another process has failed. Nothing is scored, and the replies so far stay stored."""

    def __init__(self, message: str, *, resumable: bool = True) -> None:
        super().__init__(message)
        self.resumable = resumable


class UnansweredError(RunError):
    """The failure is of certain requests, whose rows the user should be told."""

    def __init__(self, message: str, requests: list[Request]) -> None:
        super().__init__(message)
        self.requests = requests


def encodable(text: str) -> str:
    """With U+FFFD for each lone surrogate, which JSON can carry but UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def opened_reasoning(prompt: str, question: str) -> str:
    """The start of a block of reasoning that a chat template leaves open, if it does."""
    # Only what follows the question counts, and there the mark that ends the user's turn would hide the rest.
    end = prompt.rpartition(question)[2]
    for start in reversed(range(len(end))):
        if ends_in_reasoning(end[start:]):
            return end[start:]
    return ""


class Engine(Protocol):
    def identity(self) -> dict[str, Any]:
        """Everything besides the request that decides a reply, as JSON values."""
        ...

    def answer(self, jobs: Iterable[Job]) -> Generator[tuple[Request, Reply], None, None]:
        """Yield each greedy reply as soon as it is finished, taking jobs only as they are needed."""
        ...

    def report(self) -> dict[str, Any]:
        """What it learnt while it answered, for the results."""
        ...


@runtime_checkable
class Server(Engine, Protocol):
    """An engine whose model is in another process, so that what is known of it has to be asked."""

    weights_known: bool  # whether `identity` pins them

    def is_greedy(self) -> bool: ...

    def context(self) -> int | None:
        """The most tokens in a prompt and its reply, if the server says."""
        ...

    def opens_reasoning(self) -> bool:
        """Whether the server shows that its chat template leaves a block of reasoning open."""
        ...

    def lists_another_checkpoint(self) -> bool:
        """Whether it names other weights now than it did at the start."""
        ...

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        """The replies in order, with log-probabilities where the server has them."""
        ...
