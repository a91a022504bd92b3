"""What is asked of a model, what comes back, and the contract of the engines that answer."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

from ..pack.errors import InputError
from ..pack.images import Picture
from ..pack.items import CUT_OFF, FINISHED, IMAGE_PLACEHOLDER, IN_REASONING, REFUSED
from ..pack.readers.reasoning import ends_in_reasoning, without_reasoning

T = TypeVar("T")

# The marks for reasoning that came without any.
OPEN_THOUGHT, CLOSE_THOUGHT = "<think>", "</think>"
THINKING_SWITCH = "For most models, `--model-args enable_thinking=false` switches that off."
# A text loops once it ends in this many copies of a stretch, which fill at least so many characters.
LOOP_COPIES, _SHORTEST_LOOP, _LONGEST_PERIOD = 4, 1000, 2000
# Added to a reply, to see whether text at that place would count as answer or as thought.
PROBE = "\0"


@dataclass(frozen=True, slots=True)
class Request:
    text: str  # holds no placeholder for the images
    images: tuple[Picture, ...]  # in the order in which they are sent
    max_new_tokens: int
    system: str | None = None
    stop: tuple[str, ...] = ()
    cap_is_final: bool = True  # False for a default, which a cut thought may go beyond
    places: tuple[int, ...] = ()  # each image's offset in `text`; none if they all come first
    answers: tuple[str, ...] = ()  # if any, their log-probabilities are wanted in place of a reply
    opening: str = ""  # the start of the assistant's turn, which each answer continues

    def __post_init__(self) -> None:
        bounds = [0, *self.places, len(self.text)]
        if self.places and (len(self.places) != len(self.images) or bounds != sorted(bounds)):
            raise InputError(
                f"A request has {len(self.images)} images and a text of {len(self.text)} characters, "
                f"so their places cannot be {list(self.places)}."
            )
        # Equal prompts must make equal requests.
        places = self.places if any(self.places) else ()
        object.__setattr__(self, "places", tuple(len(encodable(self.text[:place])) for place in places))
        object.__setattr__(self, "text", encodable(self.text))
        object.__setattr__(self, "system", encodable(self.system) if self.system else None)
        object.__setattr__(self, "answers", tuple(map(encodable, self.answers)))
        object.__setattr__(self, "opening", encodable(self.opening))

    def parts(self) -> list[str | Picture]:
        """The user's turn: its images and the texts around them, in order, without empty texts."""
        parts: list[str | Picture] = []
        start = 0
        for place, image in zip(self.places or [0] * len(self.images), self.images, strict=True):
            if place > start:
                parts.append(self.text[start:place])
            parts.append(image)
            start = place
        if self.text[start:]:
            parts.append(self.text[start:])
        return parts

    def with_placeholders(self) -> str:
        """The user's turn as lm-eval spells it."""
        return "".join(part if isinstance(part, str) else IMAGE_PLACEHOLDER for part in self.parts())

    def cut(self, text: str) -> str:
        """The text before its first stop string."""
        starts = [text.index(stop) for stop in self.stop if stop and stop in text]
        return text[: min(starts)] if starts else text


Job = tuple[Request, ...]  # distinct requests that share their images


@dataclass(frozen=True, slots=True)
class Likelihood:
    """How likely one of a request's answers is."""

    logprob: float  # summed over its tokens
    greedy: bool  # each of them is the likeliest in its place
    tokens: tuple[int | str, ...]  # so that spellings with the same tokens can be counted once


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` keeps any reasoning with its marks, and starts with the opening one if the template wrote it."""

    text: str
    capped: bool  # cut off by `max_new_tokens`, or by the end of the model's context
    refusal: str | None = None  # why this one request can never be answered; `text` is then empty
    # For each of the first tokens: the chosen one, then its nearest rivals. They tell near models apart.
    logprobs: tuple[Mapping[str, float], ...] = field(default=(), compare=False)
    hides_reasoning: bool = field(default=False, compare=False)  # the server counted tokens of reasoning
    likelihoods: tuple[Likelihood, ...] = ()  # one for each of the request's answers, unless it is refused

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


def has_reasoning(text: str) -> bool:
    return ends_in_reasoning(text) or starts_in_reasoning(text) or not ends_in_reasoning(OPEN_THOUGHT + text)


def starts_in_reasoning(text: str) -> bool:
    """Whether it closes a block that it has not opened."""
    return not without_reasoning(f"{PROBE}{text}.").startswith(PROBE)


def is_looping(text: str) -> bool:
    """Whether it has become periodic, which greedy decoding hardly ever gets out of."""
    periods = range(1, min(len(text) // LOOP_COPIES, _LONGEST_PERIOD) + 1)
    return any(
        text.endswith(text[-period:] * max(LOOP_COPIES, _SHORTEST_LOOP // period)) for period in periods
    )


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


class Served(Protocol):
    """A model in another process, so that what is known of it has to be asked."""

    @property
    def address(self) -> str: ...

    def is_greedy(self) -> bool: ...

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        """The replies in order, with log-probabilities where the server has them."""
        ...


@runtime_checkable
class Server(Engine, Served, Protocol):
    """An engine over one server or several."""

    weights_known: bool  # whether `identity` pins them

    @property
    def several(self) -> bool: ...

    def each(self, work: Callable[[Served], T]) -> list[T]:
        """What `work` gives for each server that still answers, all at once."""
        ...

    def context(self) -> int | None:
        """The most tokens in a prompt and its reply, if the server says."""
        ...

    def opens_reasoning(self) -> bool:
        """Whether the server shows that its chat template leaves a block of reasoning open."""
        ...

    def lists_another_checkpoint(self) -> bool:
        """Whether it names other weights now than it did at the start."""
        ...
