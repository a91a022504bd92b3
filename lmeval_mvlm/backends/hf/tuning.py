"""Set a network up for a run, and leave it as it was found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from .linear import faster_forward
from .model import Model
from .patches import replaced
from .tower import TILED, remembering, tile_by_tile


@contextmanager
def tuned(model: Model) -> Iterator[None]:
    with ExitStack() as stack:
        for owner, name, value in _changes(model):
            stack.enter_context(replaced(owner, name, value))
        yield


def _changes(model: Model) -> Iterator[tuple[Any, str, Any]]:
    network = model.network
    on_cpu = network.device.type == "cpu"
    yield network, "generation_config", model.greedy
    tower = network.get_encoder("image")
    if tower is not network:  # which is what transformers gives where it finds none
        if on_cpu and network.config.model_type in TILED:
            yield tower, "forward", tile_by_tile(tower.forward)
        yield tower, "forward", remembering(tower.forward, model.count_reuse)
    for module in network.modules() if on_cpu else ():
        # A `forward` of its own is accelerate's, which moves the input to the layer's device.
        plain = type(module) is torch.nn.Linear and "forward" not in vars(module)
        if plain and (forward := faster_forward(module)):
            yield module, "forward", forward
