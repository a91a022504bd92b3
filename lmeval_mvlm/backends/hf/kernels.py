"""Faster arithmetic for a network's layers, put in place for the length of a run.

`tuned` wraps the vision tower, which is most of a request's cost, and on a CPU replaces the linear layers and
attention. Without AMX, torch's fused attention leaves a CPU's bfloat16 instructions unused. Plain products
use them, and are over twice as fast as long as their scores stay in cache.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import lru_cache, partial
from itertools import product
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from .device import cpu_has, is_native
from .runner import ModelRunner

Change = tuple[Any, str, Any]  # an object, the name of an attribute, and its value for the time being

Forward = Callable[..., Any]

# The architectures whose tower is known to treat each tile of a batch on its own.
TILED = {"gemma3", "idefics3", "internvl", "llava_onevision", "smolvlm"}

# All but cuDNN's, which builds a plan for each new shape: here every pass has new shapes.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# With fewer tokens, widening the weights takes longer than it saves.
_FEWEST_TOKENS = 8
# A weight in oneDNN's own layout is a second copy, so a large model gets only so many bytes of them.
_PACKED_BYTES = 2 << 30
_FEWEST_WEIGHTS = 1 << 16  # for a smaller layer, a further call takes longer than the product
# These are `fc2(activation_fn(fc1(x)))`. torch's GELU alone takes two thirds as long as `fc1`.
_GELU_BLOCKS = {"Idefics3VisionMLP", "SmolVLMVisionMLP", "SiglipMLP", "Siglip2MLP"}

IN_BLOCKS = "mvlm_blocks"
_BLOCK_BYTES = 2 << 20  # of scores, for each thread
_FEWEST_PRODUCTS = 1 << 22  # for fewer, oneDNN takes longer to compile a new shape than it saves
READ_COST = 16  # reading a key takes about as long as so many queries of it
# Smaller scores need no shift before `exp`. Larger ones, as Qwen2's first layer has, go to the fused kernel.
_LARGEST_SCORE = 32
# So far below zero, a sigmoid is `exp` to more digits than bfloat16 has.
_SHIFT = _LARGEST_SCORE + 8
_CAUSAL_QUERIES = 256  # in a block, which skips the keys after its last query

# Their towers pack images and windows end to end, and call attention for each unless its name has "flash".
_PACKED = {"qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe"}
_PACKED_ATTENTION = "mvlm_like_flash"
_LONGEST_WINDOW = 64  # patches. Anything longer is worth a call of its own


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an attribute for the length of a `with` block."""
    usual, was_own = getattr(owner, name), name in vars(owner)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if was_own or name not in vars(owner):  # a plain attribute, or a property
            setattr(owner, name, usual)
        else:
            delattr(owner, name)  # which uncovers the class's method


@contextmanager
def tuned(runner: ModelRunner, *, own_kernels: bool) -> Iterator[None]:
    with sdpa_kernel(_ATTENTION_KERNELS), ExitStack() as stack:
        for change in _changes(runner, own_kernels):
            stack.enter_context(replaced(*change))
        autocast = torch.autocast(runner.network.device.type, runner.autocast, enabled=bool(runner.autocast))
        stack.enter_context(autocast)
        stack.callback(runner.encoder.forget)
        yield


def _changes(runner: ModelRunner, own_kernels: bool) -> Iterator[Change]:
    network = runner.network
    # The CPU's own kernels and threads would pass autocast by.
    on_cpu = network.device.type == "cpu" and not runner.autocast
    yield network, "generation_config", runner.greedy
    tower = network.get_encoder("image")
    if tower is not network:  # which is what transformers gives where it finds none
        if on_cpu and network.config.model_type in TILED and tower.config.hidden_size**2 >= _FEWEST_WEIGHTS:
            # accelerate's hooks load and drop offloaded weights, which two tiles must not do at once.
            hooked = any(hasattr(module, "_hf_hook") for module in tower.modules())
            yield tower, "forward", tile_by_tile(tower.forward, side_by_side=own_kernels and not hooked)
        if not runner.encoder.by_image:
            yield tower, "forward", text_cache(tower.forward, runner.encoder.count_reuse)
    if on_cpu:
        yield from widened_layers(network)
    if on_cpu and own_kernels:
        yield from onednn_layers(network)
        yield from _attention_in_blocks(network)
    is_packed = network.config.model_type in _PACKED and runner.encoder.by_image
    if own_kernels and is_packed and tower.config._attn_implementation in ("sdpa", IN_BLOCKS):
        yield tower.config, "_attn_implementation", _PACKED_ATTENTION


def _attention_in_blocks(network: Any) -> Iterator[Change]:
    if not (products_are_faster() and is_native(network.dtype, network.device)):
        return
    for part in (network.get_encoder("image"), network.get_decoder()):
        # A model with attention of its own would not know the name.
        known = part is not network and getattr(part, "_supports_attention_backend", False)
        if known and part.config._attn_implementation == "sdpa":
            yield part.config, "_attn_implementation", IN_BLOCKS


def text_cache(forward: Forward, on_reuse: Callable[[], None]) -> Forward:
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
        twins = [_first_equal(tile, tiles) for tile in tiles]
        calls = {number: partial(forward, tiles[number][0], **tiles[number][1]) for number in twins}
        results = _side_by_side([*calls.values()]) if side_by_side else [call() for call in calls.values()]
        done = dict(zip(calls, results, strict=True))
        return type(done[0])(**{name: _join([done[twin][name] for twin in twins]) for name in done[0]})

    return in_turn


def _first_equal(tile: Any, tiles: list[Any]) -> int:
    return next(number for number, other in enumerate(tiles) if other is tile or same(other, tile))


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


def products_are_faster() -> bool:
    return torch.backends.mkldnn.is_available() and cpu_has("avx512_bf16") and not cpu_has("amx_bf16")


def masked_attention(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, scale: float | None
) -> torch.Tensor:
    """States are shaped (batch, heads, tokens, head size), and the mask (batch, 1, queries, keys)."""
    is_large = keys.numel() * (query.shape[2] + READ_COST) >= _FEWEST_PRODUCTS
    if is_large and query.is_cpu and query.dtype == torch.bfloat16 and products_are_faster():
        return _in_blocks(_scaled(query, scale), keys, values, mask)
    return scaled_dot_product_attention(query, keys, values, mask, scale=scale)


def _scaled(query: torch.Tensor, scale: float | None) -> torch.Tensor:
    return query * (query.shape[-1] ** -0.5 if scale is None else scale)


def _in_blocks(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    query, keys, values = query.contiguous(), keys.contiguous(), values.contiguous()
    batch, heads, length, _ = query.shape
    lines = _lines(keys)
    output = query.new_empty(batch, heads, length, values.shape[3])
    for part, head_span, span in product(
        _spans(batch, lines // (heads * length)), _spans(heads, lines // length), _spans(length, lines)
    ):
        output[part, head_span, span] = _block(
            query[part, head_span, span], keys[part, head_span], values[part, head_span], mask[part, :, span]
        )
    return output


def _block(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = (query @ keys.mT).add_(mask).exp_()
    if _are_moderate(totals := weights.sum(-1, keepdim=True)):
        return (weights @ values).div_(totals)
    return scaled_dot_product_attention(query, keys, values, mask, scale=1.0)


def _head_block(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, causal: bool) -> torch.Tensor:
    """One head's, shaped (tokens, head size). If `causal`, the queries are those of the last keys."""
    if query.dtype == torch.bfloat16:
        # oneDNN has no `exp` to fuse. This saves a pass over the scores, and never rounds them.
        shift, weights = _SHIFT, onednn_linear(query, keys, keys.new_full((len(keys),), -_SHIFT), "sigmoid")
    else:
        shift, weights = 0, onednn_linear(query, keys, None).exp_()
    if causal:
        weights[:, -len(query) :].tril_()
    if _are_moderate(totals := weights.sum(-1, keepdim=True), shift):
        # torch gives a float32 product to MKL, and only a linear layer can be sent to oneDNN.
        return (weights @ values if shift else onednn_linear(weights, values.T, None)).div_(totals)
    seen = torch.ones_like(weights, dtype=torch.bool).tril_(len(keys) - len(query)) if causal else None
    query, keys, values = (state[None, None] for state in (query, keys, values))
    return scaled_dot_product_attention(query, keys, values, seen, scale=1.0)[0, 0]


def _are_moderate(totals: torch.Tensor, shift: int = 0) -> bool:
    least, most = map(float, totals.aminmax())
    return math.exp(-_LARGEST_SCORE - shift) <= least and most <= math.exp(_LARGEST_SCORE - shift)


def _lines(keys: torch.Tensor) -> int:
    """The queries in a block."""
    return max(1, _BLOCK_BYTES * torch.get_num_threads() // (keys.shape[2] * keys.element_size()))


def _spans(length: int, most: int) -> list[slice]:
    return [slice(start, start + max(1, most)) for start in range(0, length, max(1, most))]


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
    causal = options.get("is_causal")
    causal = getattr(module, "is_causal", True) if causal is None else causal
    query, key, value = (state.contiguous() for state in (_scaled(query, options.get("scaling")), key, value))
    batch, heads = query.shape[:2]
    output = query.new_empty(batch, length, heads, value.shape[3])
    spans = _spans(length, _CAUSAL_QUERIES if causal else _lines(key))
    for part, head, span in product(range(batch), range(heads), spans):
        seen = part, head * key.shape[1] // heads, slice(span.stop if causal else None)
        output[part, span, head] = _head_block(query[part, head, span], key[seen], value[seen], causal)
    return output, None


def _attend_packed(
    module: Any,
    *states: torch.Tensor,
    cu_seq_lens_q: torch.Tensor,
    max_length_q: int,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Attention within each stretch between the bounds. States are shaped (1, heads, patches, head size)."""
    if max_length_q > _LONGEST_WINDOW:
        in_blocks = states[0].is_cpu and products_are_faster() and states[0].dtype == torch.bfloat16
        attend = AttentionInterface()[IN_BLOCKS if in_blocks else "sdpa"]
        images = zip(*(state.split(_lengths(cu_seq_lens_q), 2) for state in states), strict=True)
        outputs = [attend(module, *image, None, scaling=scaling, is_causal=False)[0] for image in images]
        return torch.cat(outputs, 1), None
    padded, seen, packed = _windows(cu_seq_lens_q, max_length_q)
    query, key, value = (state[0].transpose(0, 1)[padded].transpose(1, 2) for state in states)
    output = scaled_dot_product_attention(query, key, value, seen, scale=scaling)
    return output.transpose(1, 2).flatten(0, 1)[packed][None], None


# Every layer is given the same tensor of bounds, and reading it waits for the device.
@lru_cache(maxsize=1)
def _lengths(bounds: torch.Tensor) -> list[int]:
    return bounds.diff().tolist()


@lru_cache(maxsize=1)
def _windows(bounds: torch.Tensor, width: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """With a line for each window: its patches, which of them are not padding, and where those are."""
    patches = bounds[:-1, None] + torch.arange(width, device=bounds.device)
    seen = patches < bounds[1:, None]
    return patches * seen, seen[:, None, None], seen.flatten().nonzero()[:, 0]


AttentionInterface.register(_PACKED_ATTENTION, _attend_packed)
AttentionInterface.register(IN_BLOCKS, _attend)
AttentionMaskInterface.register(IN_BLOCKS, AttentionMaskInterface()["sdpa"])
