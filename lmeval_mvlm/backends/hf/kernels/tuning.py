"""Set a network up for a run, and leave it as it was found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..greedy_model import Model
from ..hardware import is_native
from .attention import IN_BLOCKS, products_are_faster
from .linear import onednn_layers, widened_layers
from .temporary_changes import Change, replaced
from .tower import TILED, remembering, tile_by_tile


@contextmanager
def tuned(model: Model, *, own_kernels: bool) -> Iterator[None]:
    with ExitStack() as stack:
        for change in _changes(model, own_kernels):
            stack.enter_context(replaced(*change))
        yield


def _changes(model: Model, own_kernels: bool) -> Iterator[Change]:
    network = model.network
    on_cpu = network.device.type == "cpu"
    yield network, "generation_config", model.greedy
    tower = network.get_encoder("image")
    if tower is not network:  # which is what transformers gives where it finds none
        if on_cpu and network.config.model_type in TILED:
            # accelerate's hooks load and drop offloaded weights, which two tiles must not do at once.
            hooked = any(hasattr(module, "_hf_hook") for module in tower.modules())
            yield tower, "forward", tile_by_tile(tower.forward, side_by_side=own_kernels and not hooked)
        yield tower, "forward", remembering(tower.forward, model.count_reuse)
    if on_cpu:
        yield from widened_layers(network)
    if on_cpu and own_kernels:
        yield from onednn_layers(network)
        yield from _attention_in_blocks(network)


def _attention_in_blocks(network: Any) -> Iterator[Change]:
    if not (products_are_faster() and is_native(network.dtype, network.device)):
        return
    for part in (network.get_encoder("image"), network.get_decoder()):
        # A model with attention of its own would not know the name.
        known = part is not network and getattr(part, "_supports_attention_backend", False)
        if known and part.config._attn_implementation == "sdpa":
            yield part.config, "_attn_implementation", IN_BLOCKS
