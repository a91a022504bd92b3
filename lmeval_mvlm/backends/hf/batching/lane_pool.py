"""The key-value caches of all the images in flight, in one tensor a layer.

An image has a lane of columns: first its prefix, then each token that any of its questions has added.
A row's path lists the columns that are its own past, and a mask hides the rest from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from ..stepper import Row

Path = NDArray[np.int64]

_SPARE_COLUMNS = 256


@dataclass(eq=False)
class Lane:
    slot: int
    prefix_length: int
    used: int
    first_position: Path  # of the token after the prefix, on each axis of the position encoding
    paths: dict[Row, Path]  # the columns after the prefix


class Pool:
    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        # Each layer's keys, then its values, shaped (slots, heads, columns, head size).
        self.states: list[torch.Tensor] = []

    def open(self, states: Sequence[torch.Tensor], first_position: Path, rows: Sequence[Row]) -> Lane:
        """`states` are the prefix's, each shaped (heads, tokens, head size)."""
        length = states[0].shape[1]
        slot = min(set(range(len(self.lanes) + 1)) - {lane.slot for lane in self.lanes})
        if not self.lanes:
            self.states = [state.new_empty(0, len(state), 0, state.shape[2]) for state in states]
        self._fit(slot + 1, length)
        for held, state in zip(self.states, states, strict=True):
            held[slot, :, :length] = state
        self.lanes.append(
            Lane(slot, length, length, first_position, {row: np.empty(0, np.int64) for row in rows})
        )
        return self.lanes[-1]

    def close_gaps(self) -> None:
        """Move the last lanes into free slots, and list the lanes in the order of their slots."""
        self.lanes.sort(key=lambda lane: lane.slot)
        for slot in range(len(self.lanes)):
            if self.lanes[slot].slot != slot:
                self.lanes.insert(slot, lane := self.lanes.pop())
                for held in self.states:
                    held[slot, :, : lane.used] = held[lane.slot, :, : lane.used]
                lane.slot = slot

    def reserve(self, lane: Lane, columns: int) -> None:
        """Make room for new columns, and drop those that no row needs once they are a fifth of the lane."""
        start = lane.prefix_length
        if lane.used > 1.25 * (start + sum(map(len, lane.paths.values()))) + 32:
            live = np.unique(np.concatenate(list(lane.paths.values())))
            lane.paths = {row: start + np.searchsorted(live, path) for row, path in lane.paths.items()}
            lane.used = start + len(live)
            index = torch.from_numpy(live)
            for held in self.states:
                held[lane.slot, :, start : lane.used] = held[lane.slot].index_select(1, index.to(held.device))
        self._fit(0, lane.used + columns)

    def _fit(self, slots: int, columns: int) -> None:
        slots = max([slots, *(lane.slot + 1 for lane in self.lanes)])
        used = max((lane.used for lane in self.lanes), default=0)
        columns = max(columns, used)
        # With room to grow by a share, a long reply is moved a logarithmic number of times.
        room = columns + max(_SPARE_COLUMNS, columns // 4)
        had_slots, _, had_columns, _ = self.states[0].shape
        if slots <= had_slots and columns <= had_columns <= 3 * room:
            return
        kept = min(slots, had_slots)
        for number, held in enumerate(self.states):
            # Zeros, since even a masked column must not be NaN.
            self.states[number] = held.new_zeros(slots + slots // 2, held.shape[1], room, held.shape[3])
            self.states[number][:kept, :, :used] = held[:kept, :, :used]
