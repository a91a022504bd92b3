"""From jobs to sequences: the work before the network's.

An image is decoded and processed, and its questions are tokenized. The tokens that they share make a prefix,
which the network sees once, and each question is a sequence that continues it.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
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
from .runner import ModelRunner, Prompter

Answer = tuple[Request, Reply]


@dataclass(eq=False)
class RequestGroup:
    """A job's unanswered requests that have the same system prompt."""

    images: tuple[Picture, ...]
    requests: list[Request]

    def settle(self, request: Request, reply: Reply) -> Answer:
        self.requests.remove(request)
        return request, reply

    def refuse(self, request: Request, cause: object) -> Answer:
        return self.settle(request, Reply("", capped=False, refusal=str(cause)))


class Backlog:
    """The unanswered requests. They outlive a batch, so that none is lost when a batch is given up."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = iter(jobs)
        self._taken: list[RequestGroup] = []
        self._ready: deque[RequestGroup] = deque()

    def peek(self) -> RequestGroup | None:
        while not self._ready:
            if (job := next(self._jobs, None)) is None:
                return None
            for system in dict.fromkeys(request.system for request in job):
                requests = [request for request in job if request.system == system]
                self._ready.append(RequestGroup(job[0].images, requests))
        return self._ready[0]

    def take(self) -> RequestGroup | None:
        if not self.peek():
            return None
        self._taken = [*(group for group in self._taken if group.requests), self._ready.popleft()]
        return self._taken[-1]

    def put_back(self) -> None:
        """Offer again whatever was taken and not answered."""
        self._ready.extendleft(group for group in reversed(self._taken) if group.requests)
        self._taken = []


@dataclass(eq=False)
class Sequence:
    """A reply in the making."""

    group: RequestGroup
    request: Request
    cap: int
    tail: list[int]  # the prompt's tokens after its prefix
    generated: list[int] = field(default_factory=list)
    seen: int = 0  # how many of the tail and the generated tokens the cache holds
    draft: list[int] = field(default_factory=list)  # guesses at what follows them all

    @property
    def pending(self) -> list[int]:
        """The tokens that the model has yet to see."""
        return self.tail[self.seen :] + self.generated[max(0, self.seen - len(self.tail)) :]

    def accept(self, token: int) -> None:
        self.seen = len(self.tail) + len(self.generated)
        self.generated.append(token)


@dataclass(frozen=True, eq=False)
class Prefix:
    """The start of a prompt with its image, and the sequences that continue it."""

    inputs: BatchFeature
    seqs: list[Sequence]


class UnsupportedError(Exception):
    """A path cannot compute what `generate` computes for this model. The message says why."""


@dataclass(frozen=True)
class Refusal:
    group: RequestGroup
    request: Request
    cause: str


Prepare = Callable[[ModelRunner, RequestGroup], Iterator[Prefix | Refusal]]


def shared_prefix(runner: ModelRunner, group: RequestGroup) -> Iterator[Prefix | Refusal]:
    """One prefix for all the requests: the prompt up to the image's end, or the text that they begin with."""
    prompter, requests = runner.prompter, list(group.requests)
    prompts = [prompter.prompt(request) for request in requests]
    if group.images:
        try:
            inputs, prompt_tokens = _image_prefix(prompter, group.images[0], prompts)
        except RefusedError as error:
            yield from (Refusal(group, request, str(error)) for request in requests)
            return
    else:
        prompt_tokens = [prompter.tokenize(prompt) for prompt in prompts]
    seqs = []
    for request, tokens in zip(requests, prompt_tokens, strict=True):
        try:
            seqs.append(Sequence(group, request, runner.cap(request, len(tokens)), tokens))
        except RefusedError as error:
            yield Refusal(group, request, str(error))
    if not seqs:
        return
    if not group.images:
        inputs = _text_prefix([seq.tail for seq in seqs])
    for seq in seqs:
        del seq.tail[: inputs["input_ids"].shape[1]]
    # In the order of their tokens, questions that begin alike join the same pass.
    yield Prefix(inputs, sorted(seqs, key=lambda seq: seq.tail))


def whole_prompts(runner: ModelRunner, group: RequestGroup) -> Iterator[Prefix | Refusal]:
    """Each request's prompt as a prefix of its own, with nothing left for a tail."""
    prompter, first = runner.prompter, None
    images = [picture.decode() for picture in group.images]
    for request in list(group.requests):
        try:
            prompt = prompter.prompt(request)
            inputs = prompter.inputs(images[0], prompt) if images else _text_inputs(prompter.tokenize(prompt))
            cap = runner.cap(request, inputs["input_ids"].shape[1])
        except RefusedError as error:
            yield Refusal(group, request, str(error))
        else:
            first = first or inputs
            # These may all wait at once, and the pixels are large.
            inputs.update({name: value for name, value in first.items() if same(value, inputs.get(name))})
            yield Prefix(inputs, [Sequence(group, request, cap, [])])


def _image_prefix(
    prompter: Prompter, image: Picture, prompts: list[str]
) -> tuple[BatchFeature, list[list[int]]]:
    """The prefix's inputs, and each whole prompt's tokens."""
    inputs = prompter.inputs(image.decode(), prompts[0], return_text_replacement_offsets=True)
    offsets = inputs.pop("text_replacement_offsets", None)
    length, prompt_tokens = _tokenize(prompter, prompts, offsets[0] if offsets else [])
    ids = inputs["input_ids"]
    if ids[0].tolist() != prompt_tokens[0]:
        raise UnsupportedError("its processor changes the text as well as the image's placeholder")
    cut = {name: value[:, :length] for name, value in inputs.items() if _per_token(name, value, ids)}
    return BatchFeature({**inputs, **cut}), prompt_tokens


def _tokenize(
    prompter: Prompter, prompts: list[str], replacements: list[dict[str, Any]]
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
    head_tokens, *prompt_tokens = prompter.tokenizer(
        [head, *(head + prompt[end:] for prompt in prompts)],
        add_special_tokens=prompter.adds_special_tokens(prompts[0]),
    )["input_ids"]
    length = min(len(head_tokens), *(len(tokens) - 1 for tokens in prompt_tokens))
    while any(tokens[:length] != head_tokens[:length] for tokens in prompt_tokens):
        length -= 1
    return length, prompt_tokens


def _per_token(name: str, value: Any, ids: torch.Tensor) -> bool:
    # An image may happen to have as many patches as the prompt has tokens.
    return isinstance(value, torch.Tensor) and value.shape[:2] == ids.shape and not name.startswith("pixel")


def _text_prefix(prompt_tokens: list[list[int]]) -> BatchFeature:
    columns = zip(*(tokens[:-1] for tokens in prompt_tokens), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    if not shared:
        raise UnsupportedError("its chat template puts nothing before the question")
    return _text_inputs(shared)


def _text_inputs(tokens: list[int]) -> BatchFeature:
    ids = torch.tensor([tokens])
    return BatchFeature({"input_ids": ids, "attention_mask": torch.ones_like(ids)})


def prefetch(
    runner: ModelRunner, backlog: Backlog, prepare: Prepare, threads: int
) -> Generator[Prefix | Refusal, None, None]:
    """The prefixes that come next, prepared by other threads while the device is busy."""
    groups = iter(backlog.take, None)
    if not threads:
        for group in groups:
            yield from prepare(runner, group)
        return
    own = threading.local()
    prompter, copying = deepcopy(runner.prompter), threading.Lock()

    def work(group: RequestGroup) -> list[Prefix | Refusal]:
        if not hasattr(own, "runner"):
            # A call may change a tokenizer's settings, which fails while another thread uses it.
            own.runner = copy(runner)
            with copying:
                own.runner.prompter = deepcopy(prompter)
        return list(prepare(own.runner, group))

    ahead: deque[Future[list[Prefix | Refusal]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for group in groups:
            ahead.append(pool.submit(work, group))
            if len(ahead) > 2 * threads:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()
