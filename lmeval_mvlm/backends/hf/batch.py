"""Continuous batching: a reply leaves the batch when it ends, and the next question takes its place."""

import functools
import inspect
import math
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, cycle, islice
from typing import Any, Protocol

import torch
from torch.nn.functional import pad

from ..request import Likelihood, Reply
from .device import Limits, Throttle
from .encoder import Prompt
from .runner import ModelRunner
from .sequence import Answer, Prefix, Refusal, Sequence

_MATCH_LENGTHS = (256, 128, 64, 32, 16, 8, 4)
_LOOK_BACK = 2048  # a search of all of a long thought would take longer than the pass

_MOST_PADDED = 1.25  # the tokens of a prefill, as a multiple of those that are not padding

# Any token of text, as each input has it. At a prefix's end it needs no mask, since nothing looks ahead.
_TEXT_TOKEN = {"input_ids": 0, "attention_mask": 1, "mm_token_type_ids": 0, "token_type_ids": 0}


class KVCache(Protocol):
    """Holds the past of many sequences, and runs their next tokens through the network."""

    verifies_drafts: bool
    joins_slowly: bool  # new sequences take passes of their own, however few they are
    takes_padding: bool  # it can drop what pads a prefix at its end, which a recurrent state cannot

    def has_room(self, prefixes: list[Prefix]) -> bool:
        """Whether they may join those that it holds."""
        ...

    def capacity(self) -> int:
        """How many of its sequences there is memory to run at once."""
        ...

    def prefill(self, prefixes: list[Prefix]) -> None:
        """Encode and hold prefixes, in one pass."""
        ...

    def step(self, seqs: list[Sequence]) -> tuple[list[Sequence], torch.Tensor]:
        """Those that it advanced and, for each, the lines of logits that `Sequence.outputs` counts."""
        ...

    def remove(self, seq: Sequence) -> None: ...


class Batch:
    def __init__(self, runner: ModelRunner, cache: KVCache, throttle: Throttle) -> None:
        self._runner, self._cache, self._throttle = runner, cache, throttle
        self._pads = cache.takes_padding and runner.encoder.by_image
        self._next: list[Prefix] = []  # prepared, and not yet encoded
        self._waiting: deque[Sequence] = deque()
        self._running: list[Sequence] = []

    @property
    def _limits(self) -> Limits:
        return self._throttle.limits

    def answer(self, prefixes: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while True:
            yield from self._fill(prefixes)
            self._admit()
            if not self._running:
                return
            if self._cache.verifies_drafts:
                self._propose_drafts()
            seqs, logits = self._cache.step(self._running)
            choices = self._runner.choose(logits)
            for seq, reply in [*score(seqs, logits, choices), *self._advance(seqs, iter(choices))]:
                self._running.remove(seq)
                self._cache.remove(seq)
                yield seq.group.settle(seq.request, reply)
                if not seq.group.requests:
                    self._throttle.count_image()

    def _fill(self, prefixes: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while len(seqs := [*self._running, *self._waiting]) < self._limits.seqs:
            # Room for several images is waited for, so that they can be encoded in one call.
            if len({seq.group for seq in seqs}) + self._limits.encoded > self._limits.images:
                return
            while self._wants_more_prepared() and (prepared := next(prefixes, None)):
                if isinstance(prepared, Refusal):
                    yield prepared.group.refuse(prepared.request, prepared.cause)
                else:
                    self._next.append(prepared)
            if not self._next or (seqs and not self._cache.has_room(self._next[:1])):
                return
            alike = self._next_alike()
            self._cache.prefill(alike)
            self._next = [prefix for prefix in self._next if prefix not in alike]
            self._waiting += (seq for prefix in alike for seq in prefix.seqs)

    def _wants_more_prepared(self) -> bool:
        """More are prepared than are encoded at once, so that there are some of a like length."""
        tokens = sum(prefix.length for prefix in self._next)
        return len(self._next) < 3 * self._limits.encoded - 2 and tokens < 2 * self._limits.prefill

    def _next_alike(self) -> list[Prefix]:
        """The oldest prefix, and those nearest to it in length that can share its pass."""
        first, *others = self._next
        alike = [first]
        for other in sorted(others, key=lambda prefix: abs(prefix.length - first.length)):
            lengths = [prefix.length for prefix in (*alike, other)]
            is_dense = len(lengths) * max(lengths) <= min(_MOST_PADDED * sum(lengths), self._limits.prefill)
            fits = len(alike) < self._limits.encoded and is_dense and self._can_join(first, other)
            if fits and self._cache.has_room([*alike, other]):
                alike.append(other)
        return alike

    def _can_join(self, one: Prefix, other: Prefix) -> bool:
        # Otherwise prompts about the same images go one by one, since their encoding is then used again.
        may_meet = self._runner.encoder.by_image or all(
            prefix.group.is_whole_job and prefix.seqs[0].tail for prefix in (one, other)
        )
        return may_meet and self._shapes(one) == self._shapes(other)

    def _shapes(self, prefix: Prefix) -> object:
        """Prefixes for which this is equal make a batch."""
        inputs = self._runner.encoder.needed(prefix.inputs)
        if self._pads:
            return set(inputs)
        # Lists, as Pixtral's image sizes are, cannot be joined without knowing the model.
        return {name: value.shape if torch.is_tensor(value) else prefix for name, value in inputs.items()}

    def _admit(self) -> None:
        most, capacity = self._limits.tokens, min(self._limits.seqs, self._cache.capacity())
        if self._cache.joins_slowly:
            if 4 * len(self._running) > 3 * capacity:
                return
            most *= 8
        tokens = sum(_new_tokens(seq) for seq in self._running if not seq.generated)
        while self._waiting and len(self._running) < capacity:
            if tokens and tokens + _new_tokens(self._waiting[0]) > most:
                break
            self._running.append(self._waiting.popleft())
            tokens += _new_tokens(self._running[-1])

    def _propose_drafts(self) -> None:
        # The oldest come first: a long sequence that ends soon leaves fewer columns for the others to mask.
        budget = self._limits.draft_tokens
        for seq in self._running:
            most = min(budget, seq.cap - len(seq.generated) - 1)
            seq.draft = propose_draft(seq.tail + seq.generated, most) if seq.generated and most else []
            budget -= len(seq.draft)

    def _advance(self, seqs: list[Sequence], choices: Iterator[int]) -> Iterator[tuple[Sequence, Reply]]:
        """Give the sequences their new tokens, and yield the replies that end."""
        for seq in seqs:
            chosen = list(islice(choices, seq.outputs))
            if seq.answers:
                continue
            for token, drafted in zip(chosen, [*seq.draft, None], strict=True):
                seq.accept(token)
                if reply := self._runner.finish(seq.request, seq.cap, seq.generated):
                    yield seq, reply
                if reply or token != drafted:
                    break


def _new_tokens(seq: Sequence) -> int:
    return len(seq.tail) + seq.outputs - 1


def score(seqs: list[Sequence], logits: torch.Tensor, choices: list[int]) -> Iterator[tuple[Sequence, Reply]]:
    """The likelihoods of those that have answers, from a pass's logits and the greedy token of each line."""
    scored = [seq for seq in seqs if seq.answers]
    if not scored:
        return
    starts = dict(zip(seqs, accumulate((seq.outputs for seq in seqs), initial=0), strict=False))
    lines = [starts[seq] + line for seq in scored for answer in seq.answer_lines() for line in answer]
    tokens = [token for seq in scored for answer in seq.answers for token in answer]
    logprobs = iter(logits.log_softmax(-1, dtype=torch.float32)[lines, tokens].tolist())
    picks = (choices[line] for line in lines)

    def likelihood(answer: list[int]) -> Likelihood:
        is_greedy = list(islice(picks, len(answer))) == answer
        return Likelihood(math.fsum(islice(logprobs, len(answer))), is_greedy, tuple(answer))

    for seq in scored:
        yield seq, Reply("", capped=False, likelihoods=tuple(map(likelihood, seq.answers)))


def propose_draft(history: list[int], most: int) -> list[int]:
    """What followed when the last tokens were last seen: the longer the match, the longer the draft.

    A model that is weak in a language often repeats itself up to the cap, and one pass can confirm many
    tokens. One is kept only where greedy decoding picks it, so a draft never changes a reply.
    """
    history = history[-_LOOK_BACK:]
    text = "".join(map(chr, history))  # `str` has the fast search
    for length in _MATCH_LENGTHS:
        if (start := text.rfind(text[-length:], 0, -1)) >= 0:
            return list(islice(cycle(history[start + length :]), min(length // 2, most)))
    return []


def run_prefixes(runner: ModelRunner, prefixes: list[Prefix], past: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Fill `past` as `generate` would. Gives the last logits, and the position that follows each prefix.

    Positions are shaped (..., prefixes, 1): under M-RoPE they have several axes, and are not token counts.
    """
    network, lengths = runner.network, [prefix.length for prefix in prefixes]
    joined = _joined(runner, prefixes)
    # On the host, since the model reads them one number at a time.
    longer = _padded(joined, max(lengths) + 1)
    positions = network._prepare_position_ids_for_generation(longer["input_ids"], longer)
    inputs = runner.encoder.inputs(_prompts(prefixes), joined | {"position_ids": positions[..., :-1]})
    logits = run_cached(network, past, **inputs)
    runner.measure(past)
    following = positions[..., range(len(prefixes)), lengths]
    return logits[:, -1], following[..., None].cpu()


def network_inputs(runner: ModelRunner, prefix: Prefix) -> dict[str, Any]:
    return runner.encoder.inputs(_prompts([prefix]), prefix.inputs)


def _prompts(prefixes: list[Prefix]) -> list[Prompt]:
    return [(prefix.group.images, prefix.inputs) for prefix in prefixes]


def _joined(runner: ModelRunner, prefixes: list[Prefix]) -> dict[str, Any]:
    width = max(prefix.length for prefix in prefixes)
    first, *others = (_padded(runner.encoder.needed(prefix.inputs), width) for prefix in prefixes)
    if not others:
        return first
    return {name: torch.cat([inputs[name] for inputs in (first, *others)]) for name in first}


def _padded(inputs: dict[str, Any], width: int) -> dict[str, Any]:
    return inputs | {
        name: pad(inputs[name], (0, width - inputs[name].shape[1]), value=text)
        for name, text in _TEXT_TOKEN.items()
        if name in inputs
    }


def run_cached(network: Any, past: Any, kept: int = 1, **inputs: Any) -> torch.Tensor:
    """Add tokens to the cache `past`, and give the logits after the last `kept` of each sequence."""
    cache = {_cache_name(type(network).forward): past}
    logits: torch.Tensor = network(**inputs, **cache, use_cache=True, logits_to_keep=kept).logits
    return logits[:, -kept:]


@functools.cache
def _cache_name(forward: Any) -> str:
    # transformers 5.20, the last for Python 3.10, has the older name.
    return "cache" if "cache" in inspect.signature(forward).parameters else "past_key_values"
