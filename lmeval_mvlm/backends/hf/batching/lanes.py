"""The fastest path: an image's questions share its cache with no copy, and their tokens need no padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, DynamicCache

from ..greedy_model import Model
from ..kernels.temporary_changes import replaced
from ..limits import Limits
from ..stepper import Prefix, Row, UnsupportedError
from .lane_layout import Layout
from .lane_pool import Lane, Pool
from .prefill import run_prefixes

_ATTENTION = "mvlm_lanes"
# All but cuDNN's, which builds a plan for each new shape: here every pass has new shapes.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Lanes:
    """Runs the model's own layers, with only the attention's view of the past replaced."""

    checks_guesses = True
    joins_slowly = False

    def __init__(self, model: Model, limits: Limits) -> None:
        # Not public, so a release that moves it must cost this path alone.
        from transformers.cache_utils import get_layer_types_and_kwargs

        self._model, self._limits = model, limits
        self._config = model.network.config.get_text_config(decoder=True)
        kinds, settings = get_layer_types_and_kwargs(self._config)
        if others := set(kinds) - {"full_attention", "sliding_attention"}:
            raise UnsupportedError(f"it has {min(others)} layers")
        if getattr(self._config, "cross_attention_layers", None):
            raise UnsupportedError("it has cross-attention layers")
        if getattr(self._config, "num_kv_shared_layers", None):
            raise UnsupportedError("its layers share their keys")
        self._windows = [setting.get("sliding_window") for setting in settings]
        self._pool = Pool()
        self._lanes: dict[Row, Lane] = {}

    def has_room(self, prefix: Prefix) -> bool:
        """Every lane is as long as the longest, so one far longer than the rest gets few neighbours."""
        lengths = [prefix.inputs["input_ids"].shape[1], *(lane.used for lane in self._pool.lanes)]
        return bool(len(lengths) * max(lengths) <= 3 * sum(lengths) + 1024 * self._limits.images)

    @torch.inference_mode()
    def prefill(self, prefixes: Sequence[Prefix]) -> None:
        past: Any = DynamicCache()  # without a config it keeps every token, also in a sliding window's layers
        _, positions = run_prefixes(self._model, prefixes, past)
        for number, prefix in enumerate(prefixes):
            states = [state[number] for layer in past.layers for state in (layer.keys, layer.values)]
            lane = self._pool.open(states, positions[..., number : number + 1, :].numpy(), prefix.rows)
            self._lanes |= dict.fromkeys(prefix.rows, lane)

    @torch.inference_mode()
    def step(self, rows: Sequence[Row]) -> tuple[Sequence[Row], torch.Tensor]:
        members = self._choose(rows)
        layout, network = Layout(self._pool, members), self._model.network
        with replaced(self._config, "_attn_implementation", _ATTENTION), sdpa_kernel(_KERNELS):
            output = network(
                input_ids=torch.tensor([layout.tokens], device=network.device),
                position_ids=layout.positions().to(network.device),
                logits_to_keep=torch.tensor(layout.outputs),
                use_cache=False,
                lanes=layout,
                windows=self._windows,
            )
        return [row for chosen in members.values() for row in chosen], output.logits[0]

    def remove(self, row: Row) -> None:
        lane = self._lanes.pop(row)
        del lane.paths[row]
        if not lane.paths:
            self._pool.lanes.remove(lane)

    def _choose(self, rows: Sequence[Row]) -> dict[Lane, list[Row]]:
        """The lane with most new tokens, and as many neighbours as are cheaper to pad than to leave."""
        self._pool.close_gaps()
        lanes = self._pool.lanes
        members: dict[Lane, list[Row]] = {lane: [] for lane in lanes}
        for row in rows:
            members[self._lanes[row]].append(row)
        widths = [sum(len(row.pending) + len(row.guesses) for row in members[lane]) for lane in lanes]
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


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    lanes: Layout,
    windows: Sequence[int | None],
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """An attention function as transformers calls it, with states of (1, heads, tokens, head size)."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux")):
        raise UnsupportedError("its attention caps its scores or has sinks")
    states = [state[0].transpose(0, 1) for state in (query, key, value)]
    return lanes.attend(module.layer_idx, windows[module.layer_idx], states, scaling)[None], None


AttentionInterface.register(_ATTENTION, _attend)
