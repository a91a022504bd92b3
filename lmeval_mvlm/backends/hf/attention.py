"""Attention by the kernel that suits the device.

Without AMX, torch's fused kernel for a CPU leaves the bfloat16 instructions unused. Plain products use them,
and are over twice as fast as long as their scores stay in cache.
"""

from itertools import product
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from .hardware import cpu_has
from .linear import onednn_linear

IN_BLOCKS = "mvlm_blocks"
_BLOCK_BYTES = 4 << 20  # of scores
_LARGEST_SCORE = 32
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
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None
) -> torch.Tensor:
    query, keys, values = query.contiguous(), keys.contiguous(), values.contiguous()
    batch, heads, length, _ = query.shape
    lines = max(1, _BLOCK_BYTES // (keys.shape[2] * keys.element_size()))
    output = query.new_empty(batch, heads, length, values.shape[3])
    for part, some, span in product(
        _spans(batch, lines // (heads * length)), _spans(heads, lines // length), _spans(length, lines)
    ):
        own_mask = None if mask is None else mask[part, :, span]
        output[part, some, span] = _block(
            query[part, some, span], keys[part, some], values[part, some], own_mask
        )
    return output


def _block(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None
) -> torch.Tensor:
    scores = _times_transposed(query, keys)
    weights = (scores if mask is None else scores.add_(mask)).exp_()
    totals = weights.sum(-1, keepdim=True)
    # Small scores need no shift before `exp`. Large ones, as Qwen2's first layer has, would also have lost
    # too much when they were rounded to bfloat16, which the fused kernel does not do.
    if totals.log().abs().max() <= _LARGEST_SCORE:
        return _times_transposed(weights, values.mT).div_(totals)
    return scaled_dot_product_attention(query, keys, values, mask, scale=1.0)


def _spans(length: int, most: int) -> list[slice]:
    return [slice(start, start + max(1, most)) for start in range(0, length, max(1, most))]


def _times_transposed(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    if left.dtype != torch.float32:
        return left @ right.mT
    # torch gives a float32 product to MKL, and only a linear layer can be sent to oneDNN.
    parts = [
        onednn_linear(a, b.contiguous(), None)
        for a, b in zip(left.flatten(0, 1), right.flatten(0, 1), strict=True)
    ]
    return (torch.stack(parts) if len(parts) > 1 else parts[0]).view(*left.shape[:3], -1)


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
    query = _scaled(query, options.get("scaling"))
    if (sharing := query.shape[1] // key.shape[1]) > 1:
        key, value = key.repeat_interleave(sharing, 1), value.repeat_interleave(sharing, 1)
    causal = options.get("is_causal")
    if not (getattr(module, "is_causal", True) if causal is None else causal):
        return _in_blocks(query, key, value, None).transpose(1, 2).contiguous(), None
    parts = []
    for span in _spans(length, _CAUSAL_QUERIES):
        some, keys, values = query[:, :, span], key[:, :, : span.stop], value[:, :, : span.stop]
        mask = query.new_full((some.shape[2], keys.shape[2]), -torch.inf).triu_(span.start + 1)
        parts.append(_in_blocks(some, keys, values, mask.expand(len(some), 1, -1, -1)).transpose(1, 2))
    return torch.cat(parts, 1), None


AttentionInterface.register(IN_BLOCKS, _attend)
AttentionMaskInterface.register(IN_BLOCKS, AttentionMaskInterface()["sdpa"])
