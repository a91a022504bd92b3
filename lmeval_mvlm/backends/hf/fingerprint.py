"""What a model in memory is known by."""

import hashlib
import math
import uuid
from itertools import chain
from typing import Any

import torch

_WORDS: dict[int, torch.dtype] = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def fingerprint(network: Any, processor: Any) -> str:
    """The same for as long as the weights, the modules' settings, their hooks and the processor are.

    It cannot see what a hook does, so no reply is ever stored under it.
    """
    tensors = [it.detach() for it in chain(network.parameters(), network.buffers())]
    if not all(
        type(it) is torch.Tensor and it.layout == torch.strided and not it.is_quantized for it in tensors
    ):
        return uuid.uuid4().hex  # the bits of such a tensor are out of reach
    modules = [(name, type(it).__name__, _settings(it)) for name, it in network.named_modules()]
    templates = [getattr(it, "chat_template", None) for it in (processor, processor.tokenizer)]
    around = [network.config.to_dict(), processor.image_processor.to_dict(), len(processor.tokenizer)]
    digest = hashlib.sha256(ascii([modules, templates, around]).encode())
    for tensor in filter(torch.numel, tensors):
        digest.update(_row_sums(tensor))
    return digest.hexdigest()[:32]


def _row_sums(tensor: torch.Tensor) -> bytes:
    """Of its bits as whole numbers, which is exact. They are summed where they lie, so a GPU sends little."""
    raw, rows = tensor.contiguous().view(-1).view(torch.uint8), len(tensor) if tensor.ndim else 1
    word = _WORDS[math.gcd(len(raw) // rows, int(raw.storage_offset()), max(_WORDS))]
    return raw.view(word).view(rows, -1).sum(1, dtype=word).cpu().numpy().tobytes()


def _settings(module: torch.nn.Module) -> list[Any]:
    """Such as which adapters are active, and how strongly."""
    plain = {name: it for name, it in vars(module).items() if name != "training" and _is_plain(it)}
    return [plain, *module._forward_pre_hooks, *module._forward_hooks]


def _is_plain(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str)
