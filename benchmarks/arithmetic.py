"""How long a run's multiplications would take at the CPU's best rate."""

import timeit
from typing import Any

import torch

from lmeval_mvlm.backends.hf.kernels import onednn_linear


class Arithmetic:
    """Counts a network's linear layers and its vision tower's attention, so it understates the work."""

    def __init__(self, network: Any) -> None:
        self._dtype = network.dtype
        self._operations: list[int] = []  # a list, as several threads add to it
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.register_forward_hook(self._count_linear)
        for name, layer in network.get_encoder("image").named_modules():
            if name.endswith("q_proj"):
                layer.register_forward_hook(self._count_attention)

    def _count_linear(self, layer: torch.nn.Linear, inputs: Any, output: torch.Tensor) -> None:
        self._operations.append(2 * layer.in_features * output.numel())

    def _count_attention(self, layer: torch.nn.Linear, inputs: Any, queries: torch.Tensor) -> None:
        self._operations.append(4 * queries.shape[-2] * queries.numel())

    def describe(self, seconds: float) -> str:
        rate = _best_rate(self._dtype)
        return f"{sum(self._operations) / rate / seconds:.0%} of the limit at {rate / 1e9:.0f} GFLOP/s"


def _best_rate(dtype: torch.dtype, size: int = 2048) -> float:
    """Of one large product whose weights are already laid out."""
    matrix = torch.randn(size, size).to(dtype)
    weight = torch.ops.mkldnn._reorder_linear_weight(matrix, size)
    times = timeit.repeat(lambda: onednn_linear(matrix, weight, None), number=1, repeat=40)
    return 2 * size**3 / min(times)
