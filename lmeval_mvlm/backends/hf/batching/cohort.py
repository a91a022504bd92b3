"""A model's own cache for a batch of sequences, which can be taken apart and put together by sequence."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch.nn.functional import pad

_BY_TOKEN = ("keys", "values")
_BY_SEQUENCE = ("conv_states", "recurrent_states")


@dataclass(eq=False)
class Cohort:
    past: Any
    lengths: list[int]  # of each sequence. The shorter ones are padded on the left


Seat = tuple[Cohort, int]
_Parts = Sequence[tuple[Any, torch.Tensor]]


def gather(seats: Sequence[Seat], cross_attention_layers: Collection[int]) -> Cohort:
    """A new cohort with a copy of each of these sequences."""
    lengths = [cohort.lengths[number] for cohort, number in seats]
    runs = [
        (cohort.past, torch.tensor([number for _, number in run]))
        for cohort, run in groupby(seats, key=lambda seat: seat[0])
    ]
    past = copy(runs[0][0])
    past.layers = [
        _gather_layer(
            [(source.layers[number], index) for source, index in runs],
            None if number in cross_attention_layers else max(lengths),
        )
        for number in range(len(past.layers))
    ]
    return Cohort(past, lengths)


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
        chosen = [s if s.shape[-2] == width else pad(s, (0, 0, width - s.shape[-2], 0)) for s in chosen]
    return torch.cat(chosen) if len(chosen) > 1 else chosen[0]
