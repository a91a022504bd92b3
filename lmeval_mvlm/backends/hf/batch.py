"""A reply in the making, and the contract of whatever runs many of them through the network."""

import inspect
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from typing import Any, Protocol

import torch
from torch.nn.functional import pad

from .device import Limits, Throttle
from .runner import Model
from .sequence import Answer, Prefix, Refusal, Row

_MATCH_LENGTHS = (256, 128, 64, 32, 16, 8, 4)
_LOOK_BACK = 2048  # a search of all of a long thought would take longer than the pass

# Any token of text, as each input has it.
_TEXT_TOKEN = {"input_ids": 0, "attention_mask": 1, "mm_token_type_ids": 0}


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


class Batch:
    def __init__(self, model: Model, stepper: Stepper, throttle: Throttle) -> None:
        self._model, self._stepper, self._throttle = model, stepper, throttle
        self._next: list[Prefix] = []  # prepared, and not yet encoded
        self._waiting: deque[Row] = deque()
        self._running: list[Row] = []

    @property
    def _limits(self) -> Limits:
        return self._throttle.limits

    def answer(self, feed: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while True:
            yield from self._fill(feed)
            self._admit()
            if not self._running:
                return
            if self._stepper.checks_guesses:
                self._guess()
            rows, logits = self._stepper.step(self._running)
            yield from self._advance(rows, iter(self._model.choose(logits)))

    def _fill(self, feed: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while len(rows := [*self._running, *self._waiting]) < self._limits.rows:
            # Room for several images is waited for, so that they can be encoded in one call.
            if len({row.group for row in rows}) + self._limits.encoded > self._limits.images:
                return
            while len(self._next) < self._limits.encoded and (prepared := next(feed, None)):
                if isinstance(prepared, Refusal):
                    yield prepared.group.refuse(prepared.request, prepared.cause)
                else:
                    self._next.append(prepared)
            if not self._next or not self._stepper.has_room(self._next[0]):
                return
            first, *others = self._next
            # Prompts about the same image go one by one, since its encoding is then used again.
            alike = [first, *(p for p in others if p.rows[0].tail and shapes(p) == shapes(first))]
            self._stepper.prefill(alike)
            self._next = [prefix for prefix in others if prefix not in alike]
            self._waiting += (row for prefix in alike for row in prefix.rows)

    def _admit(self) -> None:
        most = self._limits.tokens
        if self._stepper.joins_slowly:
            if 4 * len(self._running) > 3 * self._limits.rows:
                return
            most *= 8
        tokens = sum(len(row.tail) for row in self._running if not row.generated)
        while self._waiting and len(self._running) < self._limits.rows:
            if tokens and tokens + len(self._waiting[0].tail) > most:
                break
            self._running.append(self._waiting.popleft())
            tokens += len(self._running[-1].tail)

    def _guess(self) -> None:
        # The oldest rows come first: a long row that ends soon leaves fewer columns for the others to mask.
        budget = self._limits.guesses
        for row in self._running:
            most = min(budget, row.cap - len(row.generated) - 1)
            row.guesses = guess(row.tail + row.generated, most) if row.generated and most else []
            budget -= len(row.guesses)

    def _advance(self, rows: Sequence[Row], choices: Iterator[int]) -> Iterator[Answer]:
        for row in list(rows):
            for token, guessed in zip(
                list(islice(choices, len(row.guesses) + 1)), [*row.guesses, None], strict=True
            ):
                row.accept(token)
                if reply := self._model.finish(row.request, row.cap, row.generated):
                    self._running.remove(row)
                    self._stepper.remove(row)
                    yield row.group.settle(row.request, reply)
                    if not row.group.requests:
                        self._throttle.count_image()
                if reply or token != guessed:
                    break


def guess(history: Sequence[int], most: int) -> list[int]:
    """What followed when the last tokens were last seen: the longer the match, the longer the guess."""
    history = history[-_LOOK_BACK:]
    text = "".join(map(chr, history))  # `str` has the fast search
    for length in _MATCH_LENGTHS:
        if (start := text.rfind(text[-length:], 0, -1)) >= 0:
            return list(islice(cycle(history[start + length :]), min(length // 2, most)))
    return []


def shapes(prefix: Prefix) -> object:
    """Prefixes for which this is equal make a batch with no padding."""
    # Lists, as Pixtral's image sizes are, cannot be joined without knowing the model.
    return [value.shape if torch.is_tensor(value) else prefix for value in prefix.inputs.values()]


def run_prefixes(model: Model, prefixes: Sequence[Prefix], past: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Fill the cache `past`. Gives each prefix's last logits, and the position that follows it.

    Positions are shaped (..., prefixes, 1): under M-RoPE they have several axes, and are not token counts.
    """
    first, *others = (prefix.inputs for prefix in prefixes)
    joined = {name: torch.cat([first[name], *(other[name] for other in others)]) for name in first if others}
    inputs, network = model.to_encode(joined or first), model.network
    longer = {
        name: pad(inputs[name], (0, 1), value=text) for name, text in _TEXT_TOKEN.items() if name in inputs
    }
    positions = network._prepare_position_ids_for_generation(longer["input_ids"], {**inputs, **longer})
    logits = run_cached(network, past, **inputs, position_ids=positions[..., :-1])
    return logits, positions[..., -1:].cpu()


def run_cached(network: Any, past: Any, **inputs: Any) -> torch.Tensor:
    """Add tokens to the cache `past`, and give the logits after each sequence's last."""
    output = network(**inputs, **{_cache_name(type(network).forward): past}, use_cache=True, logits_to_keep=1)
    logits: torch.Tensor = output.logits[:, -1]
    return logits


@cache
def _cache_name(forward: Any) -> str:
    # transformers 5.20, the last for Python 3.10, has the older name.
    return "cache" if "cache" in inspect.signature(forward).parameters else "past_key_values"
