"""Linear layers on a CPU, by the library that is fastest for their precision."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import linear

from .hardware import is_native

# With fewer tokens, widening the weights takes longer than it saves.
_FEWEST_TOKENS = 8


def faster_forward(layer: torch.nn.Linear) -> Callable[[torch.Tensor], torch.Tensor] | None:
    if not is_native(layer.weight.dtype, layer.weight.device):
        return partial(_widened, layer)
    return None


def _widened(layer: torch.nn.Linear, input: torch.Tensor) -> torch.Tensor:
    """Sum in float32 and round once, as torch's emulation of half precision does, but with BLAS."""
    if input.numel() < _FEWEST_TOKENS * layer.in_features:
        return linear(input, layer.weight, layer.bias)
    bias = None if layer.bias is None else layer.bias.float()
    return linear(input.float(), layer.weight.float(), bias).to(input.dtype)
