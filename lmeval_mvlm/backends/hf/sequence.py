"""From jobs to sequences: the work before the network's.

Images are decoded and processed, and their questions are tokenized. The tokens that these share make a
prefix, which the network sees once, and each question is a sequence that continues it.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
from transformers import BatchFeature

from ...pack.images import Picture
from ..request import Job, RefusedError, Reply, Request
from .kernels import same
from .prompter import Prompter, common_length
from .runner import ModelRunner

Answer = tuple[Request, Reply]

# Memory is set aside for one part in so many of a reply's cap: about 5,000 tokens for a thought.
_CAP_PARTS = 8


@dataclass(eq=False)
class RequestGroup:
    """A job's unanswered requests that are the same up to their last image."""

    images: tuple[Picture, ...]
    requests: list[Request]
    is_whole_job: bool = True

    def settle(self, request: Request, reply: Reply) -> Answer:
        self.requests.remove(request)
        return request, reply

    def refuse(self, request: Request, cause: object) -> Answer:
        return self.settle(request, Reply("", capped=False, refusal=str(cause)))


def lead(request: Request) -> str:
    """The text before its last image."""
    return request.text[: max(request.places, default=0)]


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
            groups: dict[object, list[Request]] = {}
            for request in job:
                groups.setdefault((request.system, lead(request), request.places), []).append(request)
            self._ready += (RequestGroup(job[0].images, group, len(groups) == 1) for group in groups.values())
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
    """A reply in the making, or a prompt whose answers are to be scored."""

    group: RequestGroup
    request: Request
    cap: int
    tail: list[int]  # the prompt's tokens after its prefix
    answers: list[list[int]] = field(default_factory=list)  # the tokens of each of the request's
    generated: list[int] = field(default_factory=list)
    seen: int = 0  # how many of the tail and the generated tokens the cache holds
    draft: list[int] = field(default_factory=list)  # guesses at what follows them all

    @property
    def pending(self) -> list[int]:
        """The tokens that the model has yet to see."""
        return self.tail[self.seen :] + self.generated[max(0, self.seen - len(self.tail)) :]

    @property
    def expected_length(self) -> int:
        """Its tokens after the prefix, as far as memory is planned for them."""
        return len(self.tail) + max(len(self.generated), self.cap // _CAP_PARTS)

    @cached_property
    def branches(self) -> list[tuple[int, ...]]:
        """What the model has to see after the prompt: each answer but for its last token, once."""
        return list(dict.fromkeys(tuple(answer[:-1]) for answer in self.answers if len(answer) > 1))

    @property
    def outputs(self) -> int:
        """Its lines of logits in a pass: after the pending tokens, and each of the draft or the branches."""
        return 1 + len(self.draft) + sum(map(len, self.branches))

    def answer_lines(self) -> list[list[int]]:
        """For each answer, which of those lines give its tokens."""
        starts, start = {}, 1
        for branch in self.branches:
            starts[branch] = start
            start += len(branch)
        return [
            [starts[tuple(answer[:-1])] + depth - 1 if depth else 0 for depth in range(len(answer))]
            for answer in self.answers
        ]

    def accept(self, token: int) -> None:
        self.seen = len(self.tail) + len(self.generated)
        self.generated.append(token)


@dataclass(frozen=True, eq=False)
class Prefix:
    """The start of a prompt with its images, and the sequences that continue it."""

    inputs: BatchFeature
    seqs: list[Sequence]

    @property
    def group(self) -> RequestGroup:
        return self.seqs[0].group

    @property
    def length(self) -> int:
        return int(self.inputs["input_ids"].shape[1])


class UnsupportedError(Exception):
    """A path cannot compute what `generate` computes for this model. The message says why."""


@dataclass(frozen=True)
class Refusal:
    group: RequestGroup
    request: Request
    cause: str


Prepare = Callable[[ModelRunner, RequestGroup], Iterator[Prefix | Refusal]]


def shared_prefix(runner: ModelRunner, group: RequestGroup) -> Iterator[Prefix | Refusal]:
    """One prefix for all the requests: the prompt up to its last image's end, or the text they begin with."""
    prompter, requests = runner.prompter, list(group.requests)
    prompts = [prompter.prompt(request) for request in requests]
    if group.images:
        try:
            inputs, head, prompt_tokens = _tokenize_with_images(prompter, group.images, prompts)
        except RefusedError as error:
            yield from (Refusal(group, request, str(error)) for request in requests)
            return
    else:
        prompt_tokens = [prompter.tokenize(prompt) for prompt in prompts]
    seqs = []
    for request, prompt, tokens in zip(requests, prompts, prompt_tokens, strict=True):
        try:
            seqs.append(_sequence(runner, group, request, prompt, tokens))
        except RefusedError as error:
            yield Refusal(group, request, str(error))
    # In the order of their tokens, questions that begin alike join the same pass.
    seqs.sort(key=lambda seq: seq.tail)
    # With no image and no chat template, even their first tokens may differ.
    for _, run in groupby(seqs, key=lambda seq: seq.tail[0]):
        alike = list(run)
        if not group.images:
            head = alike[0].tail
            inputs = _text_inputs(head)
        length = common_length([head, *(seq.tail[:-1] for seq in alike)])
        if not length:
            raise UnsupportedError("a prompt has only one token")
        for seq in alike:
            del seq.tail[:length]
        yield Prefix(_cut(inputs, length), alike)


def whole_prompts(runner: ModelRunner, group: RequestGroup) -> Iterator[Prefix | Refusal]:
    """Each request's prompt as a prefix of its own, with nothing left for a tail."""
    prompter, first = runner.prompter, None
    images = [picture.decode() for picture in group.images]
    for request in list(group.requests):
        try:
            prompt = prompter.prompt(request)
            inputs = prompter.inputs(images, prompt) if images else _text_inputs(prompter.tokenize(prompt))
            seq = _sequence(runner, group, request, prompt, inputs["input_ids"][0].tolist())
        except RefusedError as error:
            yield Refusal(group, request, str(error))
        else:
            first = first or inputs
            # These may all wait at once, and the pixels are large.
            inputs.update({name: value for name, value in first.items() if same(value, inputs.get(name))})
            yield Prefix(_cut(inputs, len(seq.tail)), [replace(seq, tail=[])])


def _sequence(
    runner: ModelRunner, group: RequestGroup, request: Request, prompt: str, tokens: list[int]
) -> Sequence:
    """With all of its prompt as its tail."""
    yielded, answers = runner.prompter.answer_tokens(request, prompt)
    tail = tokens[: len(tokens) - yielded]
    if not tail:
        raise RefusedError("its prompt is empty")
    seen = len(tail) + max([1, *map(len, answers)]) - 1
    return Sequence(group, request, runner.cap(request, seen), tail, answers)


def _tokenize_with_images(
    prompter: Prompter, pictures: tuple[Picture, ...], prompts: list[str]
) -> tuple[BatchFeature, list[int], list[list[int]]]:
    """The first prompt's inputs, its tokens up to the last image's end, and the tokens of each prompt."""
    first, placeholder = prompts[0], prompter.placeholder
    images = [picture.decode() for picture in pictures]
    inputs = prompter.inputs(images, first, return_text_replacement_offsets=True)
    (replacements,) = inputs.pop("text_replacement_offsets", None) or [[]]
    if len(replacements) == len(images):
        head, end = "", 0
        for found in replacements:
            head += first[end : found["span"][0]] + found["replacement"]
            end = found["span"][1]
    elif placeholder and first.count(placeholder) == len(images):
        # A model with cross-attention leaves the placeholders as they are.
        end = first.rindex(placeholder) + len(placeholder)
        head = first[:end]
    else:
        raise UnsupportedError("its processor does not say where it puts the image")
    if not all(prompt.startswith(first[:end]) for prompt in prompts):
        raise UnsupportedError("its chat template puts the question before the image")
    # A token may span the image's end and the question's start.
    image_end = prompter.from_last_special(head)
    alone, *rests = prompter.tokenizer(
        [image_end, *(image_end + prompt[end:] for prompt in prompts)], add_special_tokens=False
    )["input_ids"]
    tokens = inputs["input_ids"][0].tolist()
    start = tokens[: -len(rests[0])]
    if start + rests[0] != tokens:
        raise UnsupportedError("its processor changes the text as well as the image's placeholder")
    return inputs, start + alone[: common_length([alone, rests[0]])], [start + rest for rest in rests]


def _cut(inputs: BatchFeature, length: int) -> BatchFeature:
    ids = inputs["input_ids"]
    cut = {name: value[:, :length] for name, value in inputs.items() if _per_token(name, value, ids)}
    return BatchFeature({**inputs, **cut})


def _per_token(name: str, value: Any, ids: torch.Tensor) -> bool:
    # An image may happen to have as many patches as the prompt has tokens.
    return isinstance(value, torch.Tensor) and value.shape[:2] == ids.shape and not name.startswith("pixel")


def _text_inputs(tokens: list[int]) -> BatchFeature:
    ids = torch.tensor([tokens])
    return BatchFeature({"input_ids": ids, "attention_mask": torch.ones_like(ids)})


def prefetch(
    runner: ModelRunner, groups: Iterable[RequestGroup], prepare: Prepare, threads: int
) -> Generator[Prefix | Refusal, None, None]:
    """The prefixes that come next, prepared by other threads while the device is busy."""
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
