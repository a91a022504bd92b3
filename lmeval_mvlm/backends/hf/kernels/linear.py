"""Linear layers on a CPU, by the library that is fastest for their precision."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.nn.functional import linear

from ..hardware import cpu_has, is_native
from .temporary_changes import Change

# With fewer tokens, widening the weights takes longer than it saves.
_FEWEST_TOKENS = 8
# A weight in oneDNN's own layout is a second copy, so a large model gets only so many bytes of them.
_PACKED_BYTES = 2 << 30
_FEWEST_WEIGHTS = 1 << 16  # for a smaller layer, a call to oneDNN takes longer than the product
# These are `fc2(activation_fn(fc1(x)))`. torch's GELU alone takes two thirds as long as `fc1`.
_GELU_BLOCKS = {"Idefics3VisionMLP", "SmolVLMVisionMLP", "SiglipMLP", "Siglip2MLP"}


def onednn_linear(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, activation: str = "none"
) -> torch.Tensor:
    algorithm = "tanh" if activation == "gelu" else ""
    output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, activation, [], algorithm)
    return output


def widened_layers(network: Any) -> Iterator[Change]:
    """For half-precision weights on a CPU that has no arithmetic for them."""
    for layer in _plain_layers(network):
        if not is_native(layer.weight.dtype, layer.weight.device):
            yield layer, "forward", partial(_widened, layer)


def onednn_layers(network: Any) -> Iterator[Change]:
    """torch sends float32 to MKL, at half the speed on AMD, and lays bfloat16 out anew in each call."""
    if not (hasattr(torch.ops.mkldnn, "_reorder_linear_weight") and cpu_has("avx2")):
        return
    blocks = {
        block.fc1: block
        for block in network.modules()
        if type(block).__name__ in _GELU_BLOCKS and block.config.hidden_act == "gelu_pytorch_tanh"
    }
    budget = _PACKED_BYTES
    for layer in _plain_layers(network):
        weight = layer.weight.detach()
        suits = weight.dtype != torch.float16 and is_native(weight.dtype, weight.device)
        if not suits or weight.numel() < _FEWEST_WEIGHTS:
            continue
        if (budget := budget - weight.nbytes) >= 0:
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        activation = "gelu" if layer in blocks else "none"
        yield layer, "forward", partial(onednn_linear, weight=weight, bias=layer.bias, activation=activation)
        if layer in blocks:
            yield blocks[layer].activation_fn, "forward", lambda input: input


def _plain_layers(network: Any) -> Iterator[Any]:
    for module in network.modules():
        # A `forward` of its own is accelerate's, which moves the input to the layer's device.
        if type(module) is torch.nn.Linear and "forward" not in vars(module):
            yield module


def _widened(layer: torch.nn.Linear, input: torch.Tensor) -> torch.Tensor:
    """Sum in float32 and round once, as torch's emulation of half precision does, but with BLAS."""
    if input.numel() < _FEWEST_TOKENS * layer.in_features:
        return linear(input, layer.weight, layer.bias)
    bias = None if layer.bias is None else layer.bias.float()
    return linear(input.float(), layer.weight.float(), bias).to(input.dtype)
