"""One pass over the pending tokens of neighbouring lanes, in a fixed number of tensor operations.

The network gets the tokens packed end to end. Only attention sees them padded, with a line for each lane.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from ..kernels.attention import masked_attention
from ..stepper import Row
from .lane_pool import Lane, Path, Pool


class Layout:
    def __init__(self, pool: Pool, members: Mapping[Lane, Sequence[Row]]) -> None:
        """`members` has lanes with consecutive slots, in order, and gives their new tokens columns."""
        self._pool, self._lanes = pool, list(members)
        self.tokens: list[int] = []
        self.outputs: list[int] = []  # the places in the pass whose logits the rows need
        self._pasts: list[Path] = []  # for each token, the columns after the prefix that it sees
        counts = np.array([self._add(lane, rows) for lane, rows in members.items()])
        starts = counts.cumsum() - counts
        self._width, self._columns = int(counts.max()), max(lane.used for lane in members)
        self._lines = np.repeat(np.arange(len(counts)), counts)
        self._places = np.arange(len(self.tokens)) - starts[self._lines]
        self._slots = slice(self._lanes[0].slot, self._lanes[-1].slot + 1)
        self._indices: dict[torch.device, list[torch.Tensor]] = {}
        self._masks: dict[tuple[int | None, int, torch.device], torch.Tensor] = {}

    def positions(self) -> torch.Tensor:
        first = np.concatenate([lane.first_position for lane in self._lanes], -1)
        return torch.from_numpy(first[..., self._lines] + [len(past) - 1 for past in self._pasts])

    def attend(
        self, layer: int, window: int | None, states: Sequence[torch.Tensor], scale: float | None
    ) -> torch.Tensor:
        """Store a layer's new keys and values, and attend. `states` are shaped (tokens, heads, head size)."""
        query, *new = states
        lines, columns, padded, packed = self._index(query.device)
        keys, values = (
            held[self._slots, :, : self._columns] for held in self._pool.states[2 * layer : 2 * layer + 2]
        )
        for held, state in zip((keys, values), new, strict=True):
            held[lines, :, columns] = state
        # The query heads that share a key head become further queries of it. Expanding the keys would give
        # them a stride of 0, with which CUDA's kernel reads wrong lines of a mask before torch 2.14.
        lanes, heads = keys.shape[:2]
        sharing = query.shape[1] // heads
        query = query.index_select(0, padded).view(lanes, self._width, heads, sharing, -1)
        mask = self._mask(window, sharing, query)
        output = masked_attention(query.transpose(1, 2).flatten(2, 3), keys, values, mask, scale)
        output = output.view(lanes, heads, self._width, sharing, -1).transpose(1, 2)
        return output.reshape(lanes * self._width, heads * sharing, -1).index_select(0, packed)

    def _add(self, lane: Lane, rows: Sequence[Row]) -> int:
        """Rows that begin alike share their first columns. Gives the number of new ones."""
        fed = {row: row.pending + row.guesses for row in rows}
        for row in rows:
            lane.paths[row] = lane.paths[row][: row.seen]  # without the guesses that were wrong
        self._pool.reserve(lane, sum(map(len, fed.values())))
        offset, before = len(self.tokens) - lane.used, lane.used
        children: dict[tuple[int, int], int] = {}
        for row, tokens in fed.items():
            path = lane.paths[row] = np.concatenate([lane.paths[row], np.empty(len(tokens), np.int64)])
            for depth, token in enumerate(tokens, row.seen):
                branch = (int(path[depth - 1]) if depth else -1, token)
                if branch not in children:
                    children[branch] = lane.used
                    lane.used += 1
                    self.tokens.append(token)
                    self._pasts.append(path[: depth + 1])
                path[depth] = children[branch]
            self.outputs += (path[-1 - len(row.guesses) :] + offset).tolist()
        return lane.used - before

    def _index(self, device: torch.device) -> list[torch.Tensor]:
        if device not in self._indices:
            packed = self._lines * self._width + self._places
            padded = np.zeros(len(self._lanes) * self._width, np.int64)
            padded[packed] = np.arange(len(packed))
            columns = np.array([past[-1] for past in self._pasts])
            arrays = (self._lines, columns, padded, packed)
            self._indices[device] = [torch.from_numpy(array).to(device) for array in arrays]
        return self._indices[device]

    def _mask(self, window: int | None, sharing: int, like: torch.Tensor) -> torch.Tensor:
        key = (window, sharing, like.device)
        if key not in self._masks:
            hidden = np.ones((len(self._lanes), 1, self._width, self._columns), bool)
            hidden[..., 0] = False  # padding must see something, or it would be NaN
            for line, place, past in zip(self._lines, self._places, self._pasts, strict=True):
                prefix, columns = self._lanes[line].prefix_length, hidden[line, 0, place]
                first = max(0, prefix + len(past) - window) if window else 0
                columns[0] = True
                columns[first:prefix] = False
                columns[past[max(0, first - prefix) :]] = False
            mask = like.new_zeros(hidden.shape).masked_fill_(
                torch.from_numpy(hidden).to(like.device), -torch.inf
            )
            self._masks[key] = mask.repeat_interleave(sharing, 2)
        return self._masks[key]
