"""Wrappers for the vision tower's `forward`, which is most of a request's cost."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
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


def tile_by_tile(forward: Forward, side_by_side: bool) -> Forward:
    """On a CPU, one tile at a time is faster: its activations stay in cache."""

    def in_turn(pixel_values: torch.Tensor, **options: Any) -> Any:
        tiles = [
            (tile, {name: _of_tile(value, number) for name, value in options.items()})
            for number, tile in enumerate(pixel_values.split(1))
        ]
        # A diagram often has several blank tiles.
        twins = [next(n for n, other in enumerate(tiles) if other is it or same(other, it)) for it in tiles]
        calls = {number: partial(forward, tiles[number][0], **tiles[number][1]) for number in twins}
        results = _side_by_side([*calls.values()]) if side_by_side else [call() for call in calls.values()]
        done = dict(zip(calls, results, strict=True))
        return type(done[0])(**{name: _join([done[twin][name] for twin in twins]) for name in done[0]})

    return in_turn


def _side_by_side(calls: list[Callable[[], Any]]) -> list[Any]:
    """Give each call its own cores. Cores that share a call wait for each other after every operation."""
    cores = torch.get_num_threads()
    if (workers := min(cores, len(calls))) < 2:
        return [call() for call in calls]
    even = len(calls) - len(calls) % workers
    try:
        with ThreadPoolExecutor(workers, initializer=_use_cores, initargs=(cores // workers,)) as pool:
            results = list(pool.map(torch.inference_mode()(lambda call: call()), calls[:even]))
    finally:
        torch.set_num_threads(cores)  # a worker's number became the default for new threads
    return results + _side_by_side(calls[even:])


def _use_cores(count: int) -> None:
    torch.get_num_threads()  # or the thread's first operation would set the default again
    torch.set_num_threads(count)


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
