"""Wrappers for the vision tower's `forward`, which is most of a request's cost."""

from collections.abc import Callable
from copy import copy
from typing import Any

import torch

Forward = Callable[..., Any]

# The architectures whose tower is known to treat each tile of a batch on its own.
TILED = {"gemma3", "idefics3", "internvl", "llava_onevision", "smolvlm"}


def remembering(forward: Forward, on_reuse: Callable[[], None]) -> Forward:
    """Give the last output again for the same input, so that further prompts about an image are cheap."""
    last: list[Any] = []

    def remembered(*arguments: Any, **options: Any) -> Any:
        given = (arguments, options | {"use_cache": None})  # some models pass on the decoder's option
        if last and same(last[0], given):
            on_reuse()
        else:
            last.clear()
            last.extend([given, forward(*arguments, **options)])
        return copy(last[1])  # a model writes its projection of the features into the output

    return remembered


def tile_by_tile(forward: Forward) -> Forward:
    """On a CPU, one tile at a time is faster: its activations stay in cache."""

    def in_turn(pixel_values: torch.Tensor, **options: Any) -> Any:
        inputs: list[Any] = []
        outputs: list[Any] = []
        for number, tile in enumerate(pixel_values.split(1)):
            own = {name: _of_tile(value, number) for name, value in options.items()}
            # A diagram often has several blank tiles.
            twins = [done for given, done in zip(inputs, outputs, strict=True) if same(given, (tile, own))]
            inputs.append((tile, own))
            outputs.append(twins[0] if twins else forward(tile, **own))
        return type(outputs[0])(**{name: _join([output[name] for output in outputs]) for name in outputs[0]})

    return in_turn


def same(one: Any, other: Any) -> bool:
    """Whether two inputs are equal, with tensors compared by their values."""
    if type(one) is not type(other):
        return False
    if isinstance(one, torch.Tensor):
        return torch.equal(one, other)
    if isinstance(one, dict):
        return same(sorted(one.items()), sorted(other.items()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    return one is other or (isinstance(one, str | int | float) and one == other)


def _of_tile(option: Any, number: int) -> Any:
    return option[number : number + 1] if isinstance(option, torch.Tensor) else option


def _join(parts: list[Any]) -> Any:
    """Concatenate the tiles' tensors, or their tuples with an entry for each layer."""
    if isinstance(parts[0], tuple):
        return tuple(_join(list(layer)) for layer in zip(*parts, strict=True))
    return None if parts[0] is None else torch.cat(parts)
