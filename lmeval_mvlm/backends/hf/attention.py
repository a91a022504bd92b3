"""Attention by the kernel that suits the device."""

import torch
from torch.nn.functional import scaled_dot_product_attention


def masked_attention(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, scale: float | None
) -> torch.Tensor:
    return scaled_dot_product_attention(query, keys, values, mask, scale=scale)
