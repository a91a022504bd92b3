"""For any kind of layer: each row continues a copy of its prefix's cache, in the model's own code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache

from ..greedy_model import Model
from ..limits import Limits
from ..stepper import Prefix, Row
from .cohort import Cohort, Seat, gather
from .prefill import run_cached, run_prefixes

# Llama-3.2-Vision says for each token which tiles it sees. After the image, that stays the same.
_TILE_MASK = "cross_attention_mask"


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
