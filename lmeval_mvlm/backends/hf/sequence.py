"""The unanswered questions. They outlive a batch, so that none is lost when a batch is given up."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy, deepcopy
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import torch
from transformers import BatchFeature

from ...pack.images import Picture
from ..request import Job, RefusedError, Reply, Request
from .kernels import same
from .runner import Model, Prompter

Answer = tuple[Request, Reply]


@dataclass(eq=False)
class Group:
    """A job's unanswered questions that have the same system prompt."""

    images: tuple[Picture, ...]
    requests: list[Request]

    def settle(self, request: Request, reply: Reply) -> Answer:
        self.requests.remove(request)
        return request, reply

    def refuse(self, request: Request, cause: object) -> Answer:
        return self.settle(request, Reply("", capped=False, refusal=str(cause)))


class Backlog:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = iter(jobs)
        self._taken: list[Group] = []
        self._ready: deque[Group] = deque()

    def peek(self) -> Group | None:
        while not self._ready:
            if (job := next(self._jobs, None)) is None:
                return None
            for system in dict.fromkeys(request.system for request in job):
                self._ready.append(
                    Group(job[0].images, [request for request in job if request.system == system])
                )
        return self._ready[0]

    def take(self) -> Group | None:
        if not self.peek():
            return None
        self._taken = [*(group for group in self._taken if group.requests), self._ready.popleft()]
        return self._taken[-1]

    def put_back(self) -> None:
        """Offer again whatever was taken and not answered."""
        self._ready.extendleft(group for group in reversed(self._taken) if group.requests)
        self._taken = []


@dataclass(eq=False)
class Row:
    group: Group
    request: Request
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


@dataclass(frozen=True)
class Refusal:
    group: Group
    request: Request
    cause: str


Prepare = Callable[[Model, Group], Iterator[Prefix | Refusal]]


def one_prefix(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    """The prompt up to the image's end, which all the questions share."""
    requests = list(group.requests)
    prompts = [model.prompter.prompt(request) for request in requests]
    try:
        inputs = model.prompter.inputs(
            group.images[0].decode(), prompts[0], return_text_replacement_offsets=True
        )
    except RefusedError as error:
        yield from (Refusal(group, request, str(error)) for request in requests)
        return
    offsets = inputs.pop("text_replacement_offsets", None)
    length, sequences = _tokenize(model.prompter, prompts, offsets[0] if offsets else [])
    ids = inputs["input_ids"]
    if ids[0].tolist() != sequences[0]:
        raise UnsupportedError("its processor changes the text as well as the image's placeholder")
    rows = []
    for request, sequence in zip(requests, sequences, strict=True):
        try:
            rows.append(Row(group, request, model.cap(request, len(sequence)), sequence[length:]))
        except RefusedError as error:
            yield Refusal(group, request, str(error))
    if rows:
        cut = {name: value[:, :length] for name, value in inputs.items() if _per_token(name, value, ids)}
        # In the order of their tokens, questions that begin alike join the same pass.
        yield Prefix(BatchFeature({**inputs, **cut}), sorted(rows, key=lambda row: row.tail))


def whole_prompts(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    """Each question's prompt as a prefix of its own, with nothing left for a tail."""
    image, first = group.images[0].decode(), None
    for request in list(group.requests):
        try:
            inputs = model.prompter.inputs(image, model.prompter.prompt(request))
            cap = model.cap(request, inputs["input_ids"].shape[1])
        except RefusedError as error:
            yield Refusal(group, request, str(error))
        else:
            first = first or inputs
            # These may all wait at once, and the pixels are large.
            inputs.update({name: value for name, value in first.items() if same(value, inputs.get(name))})
            yield Prefix(inputs, [Row(group, request, cap, [])])


def _tokenize(
    prompter: Prompter, prompts: Sequence[str], replacements: Sequence[dict[str, Any]]
) -> tuple[int, list[list[int]]]:
    """The prefix's length and each prompt's tokens, with the placeholder expanded as in the first."""
    placeholder = str(getattr(prompter.processor, "image_token", ""))
    if len(replacements) == 1:
        start, end = replacements[0]["span"]
        head = prompts[0][:start] + replacements[0]["replacement"]
    elif placeholder and prompts[0].count(placeholder) == 1:
        # A model with cross-attention leaves the placeholder as it is.
        end = prompts[0].index(placeholder) + len(placeholder)
        head = prompts[0][:end]
    else:
        raise UnsupportedError("its processor does not say where it puts the image")
    if not all(prompt.startswith(prompts[0][:end]) for prompt in prompts):
        raise UnsupportedError("its chat template puts the question before the image")
    # Whole prompts are tokenized, since a token may span the image's end and the question's start.
    sequences = prompter.tokenizer(
        [head, *(head + prompt[end:] for prompt in prompts)],
        add_special_tokens=prompter.adds_special_tokens(prompts[0]),
    )["input_ids"]
    length = min(len(sequences[0]), *(len(sequence) - 1 for sequence in sequences[1:]))
    while any(sequence[:length] != sequences[0][:length] for sequence in sequences):
        length -= 1
    return length, sequences[1:]


def _per_token(name: str, value: Any, ids: torch.Tensor) -> bool:
    # An image may happen to have as many patches as the prompt has tokens.
    return isinstance(value, torch.Tensor) and value.shape[:2] == ids.shape and not name.startswith("pixel")


def one_beginning(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    rows = []
    for request in list(group.requests):
        tokens = _tokens(model, request)
        try:
            rows.append(Row(group, request, model.cap(request, len(tokens)), tokens))
        except RefusedError as error:
            yield Refusal(group, request, str(error))
    if not rows:
        return
    columns = zip(*(row.tail[:-1] for row in rows), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    if not shared:
        raise UnsupportedError("its chat template puts nothing before the question")
    for row in rows:
        del row.tail[: len(shared)]
    yield Prefix(_inputs(shared), sorted(rows, key=lambda row: row.tail))


def whole_texts(model: Model, group: Group) -> Iterator[Prefix | Refusal]:
    for request in list(group.requests):
        tokens = _tokens(model, request)
        try:
            yield Prefix(_inputs(tokens), [Row(group, request, model.cap(request, len(tokens)), [])])
        except RefusedError as error:
            yield Refusal(group, request, str(error))


def _tokens(model: Model, request: Request) -> list[int]:
    prompter = model.prompter
    prompt = prompter.prompt(request)
    return list(
        prompter.tokenizer(prompt, add_special_tokens=prompter.adds_special_tokens(prompt))["input_ids"]
    )


def _inputs(tokens: Sequence[int]) -> BatchFeature:
    ids = torch.tensor([tokens])
    return BatchFeature({"input_ids": ids, "attention_mask": torch.ones_like(ids)})


def _either(with_image: Prepare, without: Prepare) -> Prepare:
    return lambda model, group: (with_image if group.images else without)(model, group)


_shared, whole = _either(one_prefix, one_beginning), _either(whole_prompts, whole_texts)


def feed(
    model: Model, backlog: Backlog, prepare: Prepare, threads: int
) -> Generator[Prefix | Refusal, None, None]:
    groups = iter(backlog.take, None)
    if not threads:
        for group in groups:
            yield from prepare(model, group)
        return
    own = threading.local()

    def work(group: Group) -> list[Prefix | Refusal]:
        if not hasattr(own, "model"):
            # A call may change a tokenizer's settings, which fails while another thread uses it.
            own.model = copy(model)
            with copying:
                own.model.prompter = deepcopy(prompter)
        return list(prepare(own.model, group))

    prompter, copying = deepcopy(model.prompter), threading.Lock()
    ahead: deque[Future[list[Prefix | Refusal]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for group in groups:
            ahead.append(pool.submit(work, group))
            if len(ahead) > 2 * threads:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()
