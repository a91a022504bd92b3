"""A model's own cache for a batch of sequences, which can be taken apart and put together by sequence."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

from .batch import run_cached, run_prefixes
from .device import Limits
from .runner import Model
from .sequence import Prefix, Row

_BY_TOKEN = ("keys", "values")
_BY_SEQUENCE = ("conv_states", "recurrent_states")

# Llama-3.2-Vision says for each token which tiles it sees. After the image, that stays the same.
_TILE_MASK = "cross_attention_mask"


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


@dataclass
class _State:
    seat: Seat
    first_position: torch.Tensor
    tile_mask: torch.Tensor | None


class Copies:
    checks_guesses = False  # a recurrent state cannot forget a wrong one
    joins_slowly = True

    def __init__(self, model: Model, limits: Limits) -> None:
        self._model = model
        config = model.network.config.get_text_config(decoder=True)
        self._cross_attention_layers = getattr(config, "cross_attention_layers", None) or ()
        self._states: dict[Row, _State] = {}
        self._first_logits: dict[Row, torch.Tensor] = {}  # of rows whose prefix was their whole prompt
        self._last_fed: list[Row] = []

    def has_room(self, prefix: Prefix) -> bool:
        return True

    @torch.inference_mode()
    def prefill(self, prefixes: Sequence[Prefix]) -> None:
        length = prefixes[0].inputs["input_ids"].shape[1]
        cohort = Cohort(DynamicCache(config=self._model.network.config), [length] * len(prefixes))
        logits, positions = run_prefixes(self._model, prefixes, cohort.past)
        for number, prefix in enumerate(prefixes):
            tile_mask = prefix.inputs[_TILE_MASK][:, -1:] if _TILE_MASK in prefix.inputs else None
            for row in prefix.rows:
                self._states[row] = _State(
                    (cohort, number), positions[..., number : number + 1, :], tile_mask
                )
                if not row.tail:
                    self._first_logits[row] = logits[number]

    @torch.inference_mode()
    def step(self, rows: Sequence[Row]) -> tuple[Sequence[Row], torch.Tensor]:
        if fresh := [row for row in rows if row in self._first_logits]:
            return fresh, torch.stack([self._first_logits.pop(row) for row in fresh])
        # Padding among new tokens would enter a recurrent state. So the rows with most tokens left take
        # as many as they all have, which at least halves the most, until each has just its last one left.
        while most := max((spare := {row: len(row.pending) - 1 for row in rows}).values()):
            longest = [row for row in rows if 2 * spare[row] > most]
            self._feed(longest, min(spare[row] for row in longest))
        return rows, self._feed(list(rows), 1)

    def remove(self, row: Row) -> None:
        del self._states[row]

    def _feed(self, rows: list[Row], count: int) -> torch.Tensor:
        states = [self._states[row] for row in rows]
        if rows != self._last_fed:
            gathered = gather([state.seat for state in states], self._cross_attention_layers)
            for number, state in enumerate(states):
                state.seat = (gathered, number)
            self._last_fed = rows
        cohort = states[0].seat[0]
        cohort.lengths = [length + count for length in cohort.lengths]
        width = max(cohort.lengths)
        offsets = torch.tensor([row.seen for row in rows])[:, None] + torch.arange(count)
        inputs: dict[str, Any] = {
            "input_ids": torch.tensor([row.pending[:count] for row in rows]),
            "attention_mask": (torch.arange(width, 0, -1) <= torch.tensor(cohort.lengths)[:, None]).long(),
            "position_ids": torch.cat([state.first_position for state in states], -2) + offsets,
        }
        if tile_masks := [state.tile_mask for state in states if state.tile_mask is not None]:
            inputs[_TILE_MASK] = torch.cat(tile_masks).expand(-1, width, -1, -1)
        for row in rows:
            row.seen += count
        return run_cached(self._model.network, cohort.past, **self._model.on_device(inputs))
