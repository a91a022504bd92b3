"""Attention by the kernel that suits the device.

Without AMX, torch's fused kernel for a CPU leaves the bfloat16 instructions unused. Plain products use them,
and are over twice as fast as long as their scores stay in cache.
"""

import math
from itertools import product
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from ..hardware import cpu_has
from .linear import onednn_linear

IN_BLOCKS = "mvlm_blocks"
_BLOCK_BYTES = 2 << 20  # of scores, for each thread
# Smaller scores need no shift before `exp`. Larger ones, as Qwen2's first layer has, go to the fused kernel.
_LARGEST_SCORE = 32
# So far below zero, a sigmoid is `exp` to more digits than bfloat16 has.
_SHIFT = _LARGEST_SCORE + 8
_CAUSAL_QUERIES = 256  # in a block, which skips the keys after its last query


def products_are_faster() -> bool:
    return torch.backends.mkldnn.is_available() and cpu_has("avx512_bf16") and not cpu_has("amx_bf16")


def masked_attention(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, scale: float | None
) -> torch.Tensor:
    """States are shaped (batch, heads, tokens, head size), and the mask (batch, 1, queries, keys)."""
    if query.is_cpu and query.dtype == torch.bfloat16 and products_are_faster():
        return _in_blocks(_scaled(query, scale), keys, values, mask)
    return scaled_dot_product_attention(query, keys, values, mask, scale=scale)


def _scaled(query: torch.Tensor, scale: float | None) -> torch.Tensor:
    return query * (query.shape[-1] ** -0.5 if scale is None else scale)


def _in_blocks(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    query, keys, values = query.contiguous(), keys.contiguous(), values.contiguous()
    batch, heads, length, _ = query.shape
    lines = _lines(keys)
    output = query.new_empty(batch, heads, length, values.shape[3])
    for part, some, span in product(
        _spans(batch, lines // (heads * length)), _spans(heads, lines // length), _spans(length, lines)
    ):
        output[part, some, span] = _block(
            query[part, some, span], keys[part, some], values[part, some], mask[part, :, span]
        )
    return output


def _block(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = (query @ keys.mT).add_(mask).exp_()
    if _are_moderate(totals := weights.sum(-1, keepdim=True)):
        return (weights @ values).div_(totals)
    return scaled_dot_product_attention(query, keys, values, mask, scale=1.0)


def _head_block(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, causal: bool) -> torch.Tensor:
    """One head's, shaped (tokens, head size). If `causal`, the queries are those of the last keys."""
    if query.dtype == torch.bfloat16:
        # oneDNN has no `exp` to fuse. This saves a pass over the scores, and never rounds them.
        shift, weights = _SHIFT, onednn_linear(query, keys, keys.new_full((len(keys),), -_SHIFT), "sigmoid")
    else:
        shift, weights = 0, onednn_linear(query, keys, None).exp_()
    if causal:
        weights[:, -len(query) :].tril_()
    if _are_moderate(totals := weights.sum(-1, keepdim=True), shift):
        # torch gives a float32 product to MKL, and only a linear layer can be sent to oneDNN.
        return (weights @ values if shift else onednn_linear(weights, values.T, None)).div_(totals)
    seen = torch.ones_like(weights, dtype=torch.bool).tril_(len(keys) - len(query)) if causal else None
    query, keys, values = (state[None, None] for state in (query, keys, values))
    return scaled_dot_product_attention(query, keys, values, seen, scale=1.0)[0, 0]


def _are_moderate(totals: torch.Tensor, shift: int = 0) -> bool:
    least, most = map(float, totals.aminmax())
    return math.exp(-_LARGEST_SCORE - shift) <= least and most <= math.exp(_LARGEST_SCORE - shift)


def _lines(keys: torch.Tensor) -> int:
    """The queries in a block."""
    return max(1, _BLOCK_BYTES * torch.get_num_threads() // (keys.shape[2] * keys.element_size()))


def _spans(length: int, most: int) -> list[slice]:
    return [slice(start, start + max(1, most)) for start in range(0, length, max(1, most))]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    **options: Any,
) -> Any:
    """In place of transformers' `sdpa`, for a long sequence that has no mask of its own."""
    length = query.shape[2]
    if (
        attention_mask is not None
        or options.get("position_bias") is not None
        or not _CAUSAL_QUERIES <= length == key.shape[2]
    ):
        return AttentionInterface()["sdpa"](module, query, key, value, attention_mask, **options)
    causal = options.get("is_causal")
    causal = getattr(module, "is_causal", True) if causal is None else causal
    query, key, value = (it.contiguous() for it in (_scaled(query, options.get("scaling")), key, value))
    batch, heads = query.shape[:2]
    output = query.new_empty(batch, length, heads, value.shape[3])
    spans = _spans(length, _CAUSAL_QUERIES if causal else _lines(key))
    for part, head, span in product(range(batch), range(heads), spans):
        seen = part, head * key.shape[1] // heads, slice(span.stop if causal else None)
        output[part, span, head] = _head_block(query[part, head, span], key[seen], value[seen], causal)
    return output, None


AttentionInterface.register(IN_BLOCKS, _attend)
AttentionMaskInterface.register(IN_BLOCKS, AttentionMaskInterface()["sdpa"])
