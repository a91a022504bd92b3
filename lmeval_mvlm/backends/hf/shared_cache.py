"""The fastest path: an image's questions share its cache with no copy, and their tokens need no padding.

The keys and values of all the images in flight are in one tensor a layer. An image has a lane of columns in
it: first its prefix, then each token that any of its questions has added. Each sequence lists the columns
that are its own past, and a mask hides the rest from it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AttentionInterface, DynamicCache

from .batch import run_prefixes
from .device import Limits
from .kernels import masked_attention, replaced
from .runner import ModelRunner
from .sequence import Prefix, Sequence, UnsupportedError

Indices = NDArray[np.int64]

_SPARE_COLUMNS = 256

_ATTENTION = "mvlm_lanes"


@dataclass(eq=False)
class Lane:
    slot: int
    prefix_length: int
    used: int
    first_position: Indices  # of the token after the prefix, on each axis of the position encoding
    columns: dict[Sequence, Indices]  # of each sequence, after the prefix


class LanePool:
    def __init__(self, budget: int) -> None:
        """`budget` is the columns of all slots together that there is memory for."""
        self._budget = budget
        self.lanes: list[Lane] = []
        # Each layer's keys, then its values, shaped (slots, heads, columns, head size).
        self.states: list[torch.Tensor] = []

    def open(
        self, states: list[torch.Tensor], first_positions: Indices, prefixes: list[Prefix]
    ) -> list[Lane]:
        """`states` are shaped (prefixes, heads, tokens, head size). Padding is masked as free columns are."""
        self.close_gaps()
        start, width = len(self.lanes), states[0].shape[2]
        if not self.lanes:
            self.states = [state.new_empty(0, state.shape[1], 0, state.shape[3]) for state in states]
        self._fit(start + len(prefixes), width)
        for held, state in zip(self.states, states, strict=True):
            held[start : start + len(prefixes), :, :width] = state
        for number, prefix in enumerate(prefixes):
            position = first_positions[..., number : number + 1, :]
            columns = {seq: np.empty(0, np.int64) for seq in prefix.seqs}
            self.lanes.append(Lane(start + number, prefix.length, prefix.length, position, columns))
        return self.lanes[start:]

    def close_gaps(self) -> None:
        """Move the last lanes into free slots. The lanes are always listed in the order of their slots."""
        moves = []
        for slot in range(len(self.lanes)):
            if self.lanes[slot].slot != slot:
                lane = self.lanes.pop()
                self.lanes.insert(slot, lane)
                moves.append((lane.slot, slot, lane.used))
                lane.slot = slot
        if moves:
            sources, targets, used = zip(*moves, strict=True)
            slots = {
                device: torch.tensor([sources, targets], device=device).unbind()
                for device in {held.device for held in self.states}
            }
            for held in self.states:
                source, target = slots[held.device]
                held[target, :, : max(used)] = held[source, :, : max(used)]

    def reserve(self, lane: Lane, columns: int) -> None:
        """Make room for new columns, and drop the unused ones once they are a fifth of the lane."""
        start = lane.prefix_length
        if lane.used > 1.25 * (start + sum(map(len, lane.columns.values()))) + 32:
            live = np.unique(np.concatenate(list(lane.columns.values())))
            lane.columns = {seq: start + np.searchsorted(live, past) for seq, past in lane.columns.items()}
            lane.used = start + len(live)
            index = torch.from_numpy(live)
            for held in self.states:
                held[lane.slot, :, start : lane.used] = held[lane.slot].index_select(1, index.to(held.device))
        self._fit(0, lane.used + columns)

    def _fit(self, slots: int, columns: int) -> None:
        slots = max([slots, *(lane.slot + 1 for lane in self.lanes)])
        used = max((lane.used for lane in self.lanes), default=0)
        columns = max(columns, used)
        had_slots, _, had_columns, _ = self.states[0].shape
        is_too_large = had_columns > 3 * _with_room(columns)
        if slots <= had_slots and columns <= had_columns and not is_too_large:
            return
        kept = min(slots, had_slots)
        room = max(columns + columns // 16, min(_with_room(columns), self._budget // slots))
        slots = max(slots, min(slots + slots // 2, self._budget // room))
        for number, held in enumerate(self.states):
            # Zeros, since even a masked column must not be NaN.
            self.states[number] = held.new_zeros(slots, held.shape[1], room, held.shape[3])
            self.states[number][:kept, :, :used] = held[:kept, :, :used]


def _with_room(columns: int) -> int:
    """With room to grow by a share, a long reply is moved a logarithmic number of times."""
    return columns + max(_SPARE_COLUMNS, columns // 4)


class PassLayout:
    """One pass over the pending tokens of neighbouring lanes, in a fixed number of tensor operations.

    The network gets the tokens packed end to end. Only attention sees them padded, with a line for each lane.
    """

    def __init__(self, pool: LanePool, members: Mapping[Lane, list[Sequence]]) -> None:
        """`members` has lanes with consecutive slots, in order, and gives their new tokens columns."""
        self._pool, self._lanes = pool, list(members)
        self.tokens: list[int] = []
        self.outputs: list[int] = []  # the places in the pass whose logits the sequences need
        self._pasts: list[Indices] = []  # for each token, the columns after the prefix that it sees
        counts = np.array([self._add(lane, seqs) for lane, seqs in members.items()])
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
        self, layer: int, window: int | None, states: list[torch.Tensor], scale: float | None
    ) -> torch.Tensor:
        """Store a layer's new keys and values, and attend. `states` are shaped (tokens, heads, head size)."""
        query, *new = (state.to(self._pool.states[0].dtype) for state in states)  # autocast mixes them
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

    def _add(self, lane: Lane, seqs: list[Sequence]) -> int:
        """Sequences that begin alike share their first columns. Gives the number of new ones."""
        for seq in seqs:
            lane.columns[seq] = lane.columns[seq][: seq.seen]  # without the draft tokens that were wrong
        self._pool.reserve(lane, sum(map(_width, seqs)))
        offset, before = len(self.tokens) - lane.used, lane.used
        children: dict[tuple[int, int], int] = {}

        def extended(start: Indices, tokens: Collection[int]) -> Indices:
            past = np.concatenate([start, np.empty(len(tokens), np.int64)])
            column = int(start[-1]) if len(start) else -1
            for depth, token in enumerate(tokens, len(start)):
                if (column, token) not in children:
                    children[column, token] = lane.used
                    lane.used += 1
                    self.tokens.append(token)
                    self._pasts.append(past[: depth + 1])
                past[depth] = column = children[column, token]
            return past

        for seq in seqs:
            past = lane.columns[seq] = extended(lane.columns[seq], seq.pending + seq.draft)
            self.outputs += (past[-1 - len(seq.draft) :] + offset).tolist()
            for branch in seq.branches:
                self.outputs += (extended(past, branch)[len(past) :] + offset).tolist()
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


class SharedCache:
    """Runs the model's own layers, with only the attention's view of the past replaced."""

    verifies_drafts = True
    joins_slowly = False
    takes_padding = True

    def __init__(self, runner: ModelRunner, limits: Limits) -> None:
        # Not public, so a release that moves it must cost this path alone.
        from transformers.cache_utils import get_layer_types_and_kwargs

        self._runner, self._limits = runner, limits
        self._config = runner.network.config.get_text_config(decoder=True)
        kinds, settings = get_layer_types_and_kwargs(self._config)
        if others := set(kinds) - {"full_attention", "sliding_attention"}:
            raise UnsupportedError(f"it has {min(others)} layers")
        if getattr(self._config, "cross_attention_layers", None):
            raise UnsupportedError("it has cross-attention layers")
        if getattr(self._config, "num_kv_shared_layers", None):
            raise UnsupportedError("its layers share their keys")
        self._windows = [setting.get("sliding_window") for setting in settings]
        self._pool = LanePool(limits.cached)
        self._lanes: dict[Sequence, Lane] = {}

    def has_room(self, prefixes: list[Prefix]) -> bool:
        """Every lane is as long as the longest, so one far longer than the rest gets few neighbours."""
        lengths = [lane.used for lane in self._pool.lanes]
        for prefix in prefixes:
            lengths.append(
                prefix.length + min(self._limits.tokens, sum(len(seq.tail) for seq in prefix.seqs))
            )
        is_dense = len(lengths) * max(lengths) <= 3 * sum(lengths) + 1024 * self._limits.images
        return is_dense and len(lengths) * _with_room(max(lengths)) <= self._limits.cached

    def capacity(self) -> int:
        return self._limits.seqs

    @torch.inference_mode()
    def prefill(self, prefixes: list[Prefix]) -> None:
        past: Any = DynamicCache()  # without a config it keeps every token, also in a sliding window's layers
        _, positions = run_prefixes(self._runner, prefixes, past)
        states = [state for layer in past.layers for state in (layer.keys, layer.values)]
        if self._runner.autocast:
            states = [state.to(self._runner.autocast) for state in states]
        for lane in self._pool.open(states, positions.numpy(), prefixes):
            self._lanes |= dict.fromkeys(lane.columns, lane)

    @torch.inference_mode()
    def step(self, seqs: list[Sequence]) -> tuple[list[Sequence], torch.Tensor]:
        members = self._choose(seqs)
        layout, network = PassLayout(self._pool, members), self._runner.network
        with replaced(self._config, "_attn_implementation", _ATTENTION):
            output = network(
                input_ids=torch.tensor([layout.tokens], device=network.device),
                position_ids=layout.positions().to(network.device),
                logits_to_keep=torch.tensor(layout.outputs),
                use_cache=False,
                lanes=layout,
                windows=self._windows,
            )
        return [seq for chosen in members.values() for seq in chosen], output.logits[0]

    def remove(self, seq: Sequence) -> None:
        lane = self._lanes.pop(seq)
        del lane.columns[seq]
        if not lane.columns:
            self._pool.lanes.remove(lane)

    def _choose(self, seqs: list[Sequence]) -> dict[Lane, list[Sequence]]:
        """The lane with most new tokens, and as many neighbours as are cheaper to pad than to leave."""
        self._pool.close_gaps()
        lanes = self._pool.lanes
        members: dict[Lane, list[Sequence]] = {lane: [] for lane in lanes}
        for seq in seqs:
            members[self._lanes[seq]].append(seq)
        widths = [sum(map(_width, members[lane])) for lane in lanes]
        areas = [width * (lane.used + width) for width, lane in zip(widths, lanes, strict=True)]
        widest = max(widths)

        def padding(span: slice) -> int:
            longest = max(lane.used + width for width, lane in zip(widths[span], lanes[span], strict=True))
            return len(lanes[span]) * widest * longest - sum(areas[span])

        start = widths.index(widest)
        stop = start + 1
        while stop < len(lanes) and padding(slice(start, stop + 1)) <= self._limits.padding:
            stop += 1
        while start and padding(slice(start - 1, stop)) <= self._limits.padding:
            start -= 1
        return {lane: members[lane] for lane in lanes[start:stop]}


def _width(seq: Sequence) -> int:
    """Its tokens in the next pass."""
    return len(seq.pending) + seq.outputs - 1


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    lanes: PassLayout,
    windows: list[int | None],
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """An attention function as transformers calls it, with states of (1, heads, tokens, head size)."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux")):
        raise UnsupportedError("its attention caps its scores or has sinks")
    states = [state[0].transpose(0, 1) for state in (query, key, value)]
    return lanes.attend(module.layer_idx, windows[module.layer_idx], states, scaling)[None], None


AttentionInterface.register(_ATTENTION, _attend)
