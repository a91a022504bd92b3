"""For any kind of layer: each sequence continues a copy of its prefix's cache, in the model's own code."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import torch
from more_itertools import chunked
from torch.nn.functional import pad
from transformers import DynamicCache

from .batch import run_cached, run_prefixes
from .device import Limits
from .encoder import on_device
from .runner import ModelRunner
from .sequence import Prefix, Sequence

_BY_TOKEN = ("keys", "values")
_BY_SEQUENCE = ("conv_states", "recurrent_states")

_COPIES = 2  # of a batch's cache, while it is put together anew

# Llama-3.2-Vision says for each token which tiles it sees. After the image, that stays the same.
_TILE_MASK = "cross_attention_mask"


@dataclass(eq=False)
class BatchCache:
    """A model's own cache for a batch, which can be taken apart and put together by sequence."""

    past: Any
    lengths: list[int]  # of each sequence. The shorter ones are padded on the left


Slot = tuple[BatchCache, int]  # one sequence of such a cache
_Parts = list[tuple[Any, torch.Tensor]]


def gather(slots: list[Slot], cross_attention_layers: Collection[int]) -> BatchCache:
    """A new cache with a copy of each of these sequences."""
    lengths = [cache.lengths[number] for cache, number in slots]
    runs = [
        (cache.past, torch.tensor([number for _, number in run]))
        for cache, run in groupby(slots, key=lambda slot: slot[0])
    ]
    past = copy(runs[0][0])
    past.layers = [
        _gather_layer(
            [(source.layers[number], index) for source, index in runs],
            None if number in cross_attention_layers else max(lengths),
        )
        for number in range(len(past.layers))
    ]
    return BatchCache(past, lengths)


def _gather_layer(parts: _Parts, length: int | None) -> Any:
    layer = copy(parts[0][0])
    for name, value in vars(layer).items():
        if name in _BY_TOKEN + _BY_SEQUENCE:
            states = [(getattr(source, name), index) for source, index in parts]
            setattr(layer, name, _join(states, length if name in _BY_TOKEN else None))
        elif name.startswith("cumulative_length"):  # a layer that drops tokens keeps count of them
            setattr(layer, name, value * 0 + length)  # a number or a tensor, as it was
        elif isinstance(value, dict):
            setattr(layer, name, dict(value))  # flags, which are changed in place
    return layer


def _join(parts: _Parts, length: int | None) -> Any:
    first = parts[0][0]
    if isinstance(first, dict):
        return {key: _join([(states[key], index) for states, index in parts], length) for key in first}
    if first is None:  # a layer that uses another's keys, or has no state of this kind
        return None
    chosen = [states.index_select(0, index.to(states.device)) for states, index in parts]
    if length is not None:
        # A sliding window holds fewer tokens. Padding by less than nothing cuts old padding off.
        width = min(length, max(states.shape[-2] for states in chosen))
        chosen = [
            states if states.shape[-2] == width else pad(states, (0, 0, width - states.shape[-2], 0))
            for states in chosen
        ]
    return torch.cat(chosen) if len(chosen) > 1 else chosen[0]


@dataclass
class _State:
    slot: Slot
    prefix_length: int
    first_position: torch.Tensor
    tile_mask: torch.Tensor | None


class CopiedCache:
    verifies_drafts = False  # a recurrent state cannot forget a wrong one
    joins_slowly = True
    takes_padding = False

    def __init__(self, runner: ModelRunner, limits: Limits) -> None:
        self._runner, self._limits = runner, limits
        config = runner.network.config.get_text_config(decoder=True)
        self._cross_attention_layers = getattr(config, "cross_attention_layers", None) or ()
        self._states: dict[Sequence, _State] = {}
        self._first_logits: dict[Sequence, torch.Tensor] = {}  # where the prefix was the whole prompt
        self._last_fed: list[Sequence] = []

    def has_room(self, prefixes: list[Prefix]) -> bool:
        seqs = [*self._states, *(seq for prefix in prefixes for seq in prefix.seqs)]
        # Cross-attention has keys for each image, so a batch needs the same number of them throughout.
        if self._cross_attention_layers and len({len(seq.group.images) for seq in seqs}) > 1:
            return False
        longest = max(self._longest(), *(prefix.length for prefix in prefixes))
        return _COPIES * len(seqs) * longest <= self._limits.cached

    def capacity(self) -> int:
        return max(1, self._limits.cached // (_COPIES * self._longest()))

    def _longest(self) -> int:
        """The tokens of the longest sequence, to which all of a batch are padded."""
        lengths = (state.prefix_length + seq.expected_length for seq, state in self._states.items())
        return max(lengths, default=1)

    @torch.inference_mode()
    def prefill(self, prefixes: list[Prefix]) -> None:
        lengths = [prefix.length for prefix in prefixes]
        cache = BatchCache(DynamicCache(config=self._runner.network.config), lengths)
        logits, positions = run_prefixes(self._runner, prefixes, cache.past)
        for number, prefix in enumerate(prefixes):
            tile_mask = prefix.inputs[_TILE_MASK][:, -1:] if _TILE_MASK in prefix.inputs else None
            position = positions[..., number : number + 1, :]
            for seq in prefix.seqs:
                self._states[seq] = _State((cache, number), prefix.length, position, tile_mask)
                if not seq.tail:
                    self._first_logits[seq] = logits[number]

    @torch.inference_mode()
    def step(self, seqs: list[Sequence]) -> tuple[list[Sequence], torch.Tensor]:
        seqs, logits = self._feed_pending(seqs)
        branches = [(seq, branch) for seq in seqs for branch in seq.branches]
        if not branches:
            return seqs, logits
        lines = {seq: [line] for seq, line in zip(seqs, logits.split(1), strict=True)}
        branches.sort(key=lambda pair: len(pair[1]))
        found: dict[tuple[Sequence, tuple[int, ...]], torch.Tensor] = {}
        for some in chunked(branches, min(self._limits.seqs, self.capacity())):
            found |= dict(zip(some, self._feed_branches(some), strict=True))
        for seq in seqs:
            lines[seq] += (found[seq, branch][: len(branch)] for branch in seq.branches)
        return seqs, torch.cat([part for parts in lines.values() for part in parts])

    def remove(self, seq: Sequence) -> None:
        del self._states[seq]

    def _feed_pending(self, seqs: list[Sequence]) -> tuple[list[Sequence], torch.Tensor]:
        if fresh := [seq for seq in seqs if seq in self._first_logits]:
            return fresh, torch.stack([self._first_logits.pop(seq) for seq in fresh])
        # Padding among new tokens would enter a recurrent state. So those with most tokens left take
        # as many as they all have, which at least halves the most, until each has just its last one left.
        while True:
            spare = {seq: len(seq.pending) - 1 for seq in seqs}
            most = max(spare.values())
            if not most:
                break
            longest = [seq for seq in seqs if 2 * spare[seq] > most]
            self._feed(longest, min(spare[seq] for seq in longest))
        return seqs, self._feed(list(seqs), 1)

    def _feed(self, seqs: list[Sequence], count: int) -> torch.Tensor:
        states = [self._states[seq] for seq in seqs]
        if seqs != self._last_fed:
            self._gather(states)
            self._last_fed = seqs
        logits = self._run(seqs, states, [seq.pending[:count] for seq in seqs], kept=1)
        for seq in seqs:
            seq.seen += count
        return logits[:, -1]

    def _feed_branches(self, branches: list[tuple[Sequence, tuple[int, ...]]]) -> torch.Tensor:
        """Each continues a copy that is then thrown away, so padding at its end does no harm."""
        seqs = [seq for seq, _ in branches]
        states = [replace(self._states[seq]) for seq in seqs]
        self._gather(states)
        width = max(len(branch) for _, branch in branches)
        padded = [[*branch, *branch[-1:] * (width - len(branch))] for _, branch in branches]
        return self._run(seqs, states, padded, kept=width)

    def _gather(self, states: list[_State]) -> None:
        gathered = gather([state.slot for state in states], self._cross_attention_layers)
        for number, state in enumerate(states):
            state.slot = (gathered, number)

    def _run(
        self, seqs: list[Sequence], states: list[_State], tokens: list[list[int]], kept: int
    ) -> torch.Tensor:
        cache, count, network = states[0].slot[0], len(tokens[0]), self._runner.network
        cache.lengths = [length + count for length in cache.lengths]
        width = max(cache.lengths)
        offsets = torch.tensor([seq.seen for seq in seqs])[:, None] + torch.arange(count)
        inputs: dict[str, Any] = {
            "input_ids": torch.tensor(tokens),
            "attention_mask": (torch.arange(width, 0, -1) <= torch.tensor(cache.lengths)[:, None]).long(),
            "position_ids": torch.cat([state.first_position for state in states], -2) + offsets,
        }
        if tile_masks := [state.tile_mask for state in states if state.tile_mask is not None]:
            inputs[_TILE_MASK] = torch.cat(tile_masks).expand(-1, width, -1, -1)
        return run_cached(network, cache.past, kept, **on_device(network, inputs))
