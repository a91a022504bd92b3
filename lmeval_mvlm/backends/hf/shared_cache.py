"""The fastest path: an image's questions share its cache with no copy, and their tokens need no padding.

As in vLLM, the keys and values of all sequences are in one pool, and each sequence lists the slots that are
its past. For attention, a few sequences of one prefix make a block, which gathers their slots once.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AttentionInterface, DynamicCache

from .batch import run_prefixes
from .device import Limits
from .kernels import READ_COST, masked_attention, replaced
from .prompter import common_length
from .runner import ModelRunner
from .sequence import Prefix, Sequence, UnsupportedError

Indices = NDArray[np.int64]

_NO_SLOTS: Indices = np.empty(0, np.int64)
_SMALL_BLOCK = 96  # slots beside the prefix's. In smaller blocks, little would be saved

_ATTENTION = "mvlm_pool"


class Pool:
    def __init__(self, budget: int) -> None:
        """`budget` is the slots that there is memory for."""
        self._budget = budget
        self._free = _NO_SLOTS
        self.size = 0
        # Each layer's keys, then its values, shaped (heads, slots, head size).
        self.states: list[torch.Tensor] = []

    def take(self, count: int, in_use: Iterable[Indices]) -> Indices:
        """Free slots. Those that nothing lists any more are looked for only when they are needed."""
        if count > len(self._free):
            is_free = np.ones(self.size, bool)
            for slots in in_use:
                is_free[slots] = False
            needed = self.size - int(is_free.sum()) + count
            self._free = np.flatnonzero(is_free)
            if needed > self.size:
                self._grow(max(needed + needed // 16, min(2 * needed, self._budget)))
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def _grow(self, size: int) -> None:
        for number, held in enumerate(self.states):
            self.states[number] = held.new_empty(held.shape[0], size, held.shape[2])
            self.states[number][:, : self.size] = held
        self._free = np.concatenate([self._free, np.arange(self.size, size)])
        self.size = size


@dataclass(eq=False)
class CachedPrefix:
    slots: Indices
    next_position: Indices  # on each axis of the position encoding
    seqs: dict[Sequence, Indices]  # the slots of each after the prefix


@dataclass(eq=False)
class Block:
    """Its keys are the prefix's, and then each path's: the slots of a sequence, or of one of its answers."""

    prefix: CachedPrefix
    keys: int
    paths: list[Indices] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)  # the queries, by their places in the pass
    starts: list[int] = field(default_factory=list)  # for each, where its path begins among the keys
    ends: list[int] = field(default_factory=list)  # and where it stands itself

    def has_room(self, path: Indices) -> bool:
        """Every query is paired with all keys, so the others' must be few beside the prefix's."""
        shared = len(self.prefix.slots)
        return self.keys - shared + len(path) <= max(_SMALL_BLOCK, shared // 2)

    def add(self, path: Indices, tokens: range) -> None:
        """The path's last slots are those of these tokens."""
        self.paths.append(path)
        self.tokens += tokens
        self.starts += [self.keys] * len(tokens)
        self.keys += len(path)
        self.ends += range(self.keys - len(tokens), self.keys)

    @property
    def cost(self) -> int:
        return (len(self.tokens) + READ_COST) * self.keys


class BlockBatch:
    """Blocks that are padded to one shape, for one call of attention in each layer."""

    def __init__(self, blocks: list[Block]) -> None:
        self.width = max(len(block.tokens) for block in blocks)
        self._slots = np.empty((len(blocks), max(block.keys for block in blocks)), np.int64)
        # A query that only pads sees the prefix, or it would be NaN.
        self._queries = np.zeros((4, len(blocks), self.width), np.int64)
        self.places = np.zeros((len(blocks), self.width), bool)  # which queries are not padding
        for line, block in enumerate(blocks):
            count, prefix = len(block.tokens), block.prefix.slots
            self._slots[line, : block.keys] = np.concatenate([prefix, *block.paths])
            self._slots[line, block.keys :] = prefix[0]  # even a masked key must not be NaN
            self._queries[:3, line, :count] = block.tokens, block.starts, block.ends
            self._queries[3, line] = len(prefix)
            self.places[line, :count] = True
        self.tokens = self._queries[0][self.places]
        self._prepared: dict[object, tuple[torch.Tensor, torch.Tensor, torch.Tensor]] = {}

    def attend(
        self, query: torch.Tensor, held: list[torch.Tensor], window: int | None, scale: float | None
    ) -> torch.Tensor:
        """`query` is the pass's, shaped (tokens, heads, head size), as the output is with its padding."""
        blocks, (heads, size, _) = len(self._slots), held[0].shape
        # The query heads that share a key head become further queries of it. Expanding the keys would give
        # them a stride of 0, with which CUDA's kernel reads wrong lines of a mask before torch 2.14.
        sharing = query.shape[1] // heads
        if (kind := (query.device, heads, sharing, window)) not in self._prepared:
            slots = torch.from_numpy(self._slots).to(query.device)
            rows = slots[:, None] + size * torch.arange(heads, device=query.device)[:, None]
            queries = torch.from_numpy(self._queries).to(query.device)
            mask = self._mask(queries, window, query.dtype).repeat_interleave(sharing, 2)
            self._prepared[kind] = queries[0].flatten(), rows.flatten(), mask
        tokens, rows, mask = self._prepared[kind]
        keys, values = (
            states.flatten(0, 1).index_select(0, rows).view(blocks, heads, -1, states.shape[2])
            for states in held
        )
        query = query.index_select(0, tokens).view(blocks, self.width, heads, sharing, -1)
        output = masked_attention(query.transpose(1, 2).flatten(2, 3), keys, values, mask, scale)
        output = output.view(blocks, heads, self.width, sharing, -1).transpose(1, 2)
        return output.reshape(blocks * self.width, heads * sharing, -1)

    def _mask(self, queries: torch.Tensor, window: int | None, dtype: torch.dtype) -> torch.Tensor:
        _, start, end, prefix = queries[:, :, None, :, None]
        key = torch.arange(self._slots.shape[1], device=queries.device)
        in_prefix, in_path = key < prefix, (start <= key) & (key <= end)
        if window:
            in_prefix &= key > prefix + end - start - window
            in_path &= key > end - window
        return torch.where(in_prefix | in_path, 0.0, -torch.inf).to(dtype)


def _batches(blocks: list[Block], padding: int) -> Iterator[BlockBatch]:
    """Blocks of like shape go together, for as long as padding them is cheaper than a further call."""
    batch: list[Block] = []
    width = keys = cost = 0
    for block in sorted(blocks, key=lambda block: (len(block.tokens).bit_length(), block.keys)):
        width, keys, cost = max(width, len(block.tokens)), max(keys, block.keys), cost + block.cost
        if (len(batch) + 1) * (width + READ_COST) * keys - cost > padding:
            yield BlockBatch(batch)
            batch, width, keys, cost = [], len(block.tokens), block.keys, block.cost
        batch.append(block)
    yield BlockBatch(batch)


class PassLayout:
    """One pass over pending tokens. The network gets them end to end, and only attention sees them padded."""

    def __init__(
        self, pool: Pool, members: dict[CachedPrefix, list[Sequence]], free: Indices, padding: int
    ) -> None:
        """The new tokens get the first of the `free` slots."""
        self._pool, self._free = pool, free
        self.tokens: list[int] = []
        self.outputs: list[int] = []  # the places in the pass whose logits the sequences need
        self._blocks: list[Block] = []
        for prefix, seqs in members.items():
            self._add(prefix, seqs)
        self._batches = list(_batches(self._blocks, padding))
        unpadded = np.flatnonzero(np.concatenate([batch.places.ravel() for batch in self._batches]))
        self._lines = unpadded[np.concatenate([batch.tokens for batch in self._batches]).argsort()]
        self._indices: dict[torch.device, torch.Tensor] = {}

    def positions(self) -> torch.Tensor:
        parts = [block.prefix.next_position + np.subtract(block.ends, block.starts) for block in self._blocks]
        return torch.from_numpy(np.concatenate(parts, -1))

    def attend(
        self, layer: int, window: int | None, states: list[torch.Tensor], scale: float | None
    ) -> torch.Tensor:
        """Store a layer's new keys and values, and attend. `states` are shaped (heads, tokens, head size)."""
        held = self._pool.states[2 * layer : 2 * layer + 2]
        query, *new = (state.to(held[0].dtype) for state in states)  # autocast mixes them
        if query.device not in self._indices:
            indices = np.stack([self._free[: len(self.tokens)], self._lines])
            self._indices[query.device] = torch.from_numpy(indices).to(query.device)
        slots, lines = self._indices[query.device]
        for kept, state in zip(held, new, strict=True):
            kept.index_copy_(1, slots, state)
        query = query.transpose(0, 1).contiguous()
        outputs = [batch.attend(query, held, window, scale) for batch in self._batches]
        return (torch.cat(outputs) if len(outputs) > 1 else outputs[0]).index_select(0, lines)

    def _add(self, prefix: CachedPrefix, seqs: list[Sequence]) -> None:
        last_new: Sequence | None = None
        for seq in seqs:
            past, tokens = prefix.seqs[seq][: seq.seen], seq.pending  # without the wrong tokens of a draft
            if not seq.seen:
                # They come in the order of their tokens, so the one before has most in common with it.
                if last_new:
                    shared = common_length([last_new.tail, tokens[:-1]])
                    past, tokens = prefix.seqs[last_new][:shared], tokens[shared:]
                last_new = seq
            prefix.seqs[seq] = self._extend(prefix, past, tokens + seq.draft, outputs=1 + len(seq.draft))
            for branch in seq.branches:
                self._extend(prefix, prefix.seqs[seq], list(branch), outputs=len(branch))

    def _extend(self, prefix: CachedPrefix, past: Indices, tokens: list[int], outputs: int) -> Indices:
        """Put tokens into the pass, and give their path. Logits are needed after the last `outputs`."""
        places = range(len(self.tokens), len(self.tokens) + len(tokens))
        self.tokens += tokens
        self.outputs += places[-outputs:]
        path = np.concatenate([past, self._free[places.start : places.stop]])
        if not (self._blocks and self._blocks[-1].prefix is prefix and self._blocks[-1].has_room(path)):
            self._blocks.append(Block(prefix, len(prefix.slots)))
        self._blocks[-1].add(path, places)
        return path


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
        self._pool = Pool(limits.cached)
        self._prefixes: dict[Sequence, CachedPrefix] = {}

    def has_room(self, prefixes: list[Prefix]) -> bool:
        seqs = chain(self._prefixes, *(prefix.seqs for prefix in prefixes))
        slots = sum(seq.expected_length + seq.outputs for seq in seqs)
        slots += sum(len(prefix.slots) for prefix in set(self._prefixes.values()))
        return slots + sum(prefix.length for prefix in prefixes) <= self._limits.cached

    def capacity(self) -> int:
        # One image's questions alone may be too many, if each is to have a long thought.
        slots = sum(seq.expected_length for seq in self._prefixes)
        return max(1, self._limits.cached * len(self._prefixes) // max(1, slots))

    @torch.inference_mode()
    def prefill(self, prefixes: list[Prefix]) -> None:
        past: Any = DynamicCache()  # without a config it keeps every token, also in a sliding window's layers
        _, positions = run_prefixes(self._runner, prefixes, past)
        # Shaped (prefixes, heads, tokens, head size). No prefix lists the slots that its padding goes to.
        states = [state for layer in past.layers for state in (layer.keys, layer.values)]
        if not self._pool.states:
            dtype = self._runner.autocast
            self._pool.states = [state[0, :, :0].to(dtype=dtype) for state in states]
        slots = self._take(len(prefixes) * states[0].shape[2]).reshape(len(prefixes), -1)
        index = {device: torch.from_numpy(slots).to(device) for device in {state.device for state in states}}
        for held, state in zip(self._pool.states, states, strict=True):
            held[:, index[held.device]] = state.transpose(0, 1).to(held.dtype)
        for number, prefix in enumerate(prefixes):
            position = positions[..., number : number + 1, :].numpy()
            seqs = dict.fromkeys(prefix.seqs, _NO_SLOTS)
            self._prefixes |= dict.fromkeys(
                seqs, CachedPrefix(slots[number, : prefix.length], position, seqs)
            )

    @torch.inference_mode()
    def step(self, seqs: list[Sequence]) -> tuple[list[Sequence], torch.Tensor]:
        members: dict[CachedPrefix, list[Sequence]] = {}
        for seq in seqs:
            members.setdefault(self._prefixes[seq], []).append(seq)
        free = self._take(sum(len(seq.pending) + seq.outputs - 1 for seq in seqs))
        layout, network = PassLayout(self._pool, members, free, self._limits.padding), self._runner.network
        with replaced(self._config, "_attn_implementation", _ATTENTION):
            output = network(
                input_ids=torch.tensor([layout.tokens], device=network.device),
                position_ids=layout.positions().to(network.device),
                logits_to_keep=layout.outputs,  # a tensor would be moved to the first of a model's GPUs
                use_cache=False,
                layout=layout,
                windows=self._windows,
            )
        return [seq for chosen in members.values() for seq in chosen], output.logits[0]

    def remove(self, seq: Sequence) -> None:
        del self._prefixes.pop(seq).seqs[seq]

    def _take(self, count: int) -> Indices:
        prefixes = set(self._prefixes.values())
        return self._pool.take(
            count, (slots for each in prefixes for slots in (each.slots, *each.seqs.values()))
        )


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    layout: PassLayout,
    windows: list[int | None],
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """An attention function as transformers calls it, with states of (1, heads, tokens, head size)."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux")):
        raise UnsupportedError("its attention caps its scores or has sinks")
    states = [query[0], key[0], value[0]]
    return layout.attend(module.layer_idx, windows[module.layer_idx], states, scaling)[None], None


AttentionInterface.register(_ATTENTION, _attend)
