"""Run prefixes through the network as `generate` would, and keep what their rows need to go on."""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch.nn.functional import pad

from ..greedy_model import Model
from ..stepper import Prefix

# Any token of text, as each input has it.
_TEXT_TOKEN = {"input_ids": 0, "attention_mask": 1, "mm_token_type_ids": 0}


def shapes(prefix: Prefix) -> object:
    """Prefixes for which this is equal make a batch with no padding."""
    # Lists, as Pixtral's image sizes are, cannot be joined without knowing the model.
    return [value.shape if torch.is_tensor(value) else prefix for value in prefix.inputs.values()]


def run_prefixes(model: Model, prefixes: Sequence[Prefix], past: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Fill the cache `past`. Gives each prefix's last logits, and the position that follows it.

    Positions are shaped (..., prefixes, 1): under M-RoPE they have several axes, and are not token counts.
    """
    first, *others = (prefix.inputs for prefix in prefixes)
    joined = {name: torch.cat([first[name], *(other[name] for other in others)]) for name in first if others}
    inputs, network = model.to_encode(joined or first), model.network
    longer = {
        name: pad(inputs[name], (0, 1), value=text) for name, text in _TEXT_TOKEN.items() if name in inputs
    }
    positions = network._prepare_position_ids_for_generation(longer["input_ids"], {**inputs, **longer})
    logits = run_cached(network, past, **inputs, position_ids=positions[..., :-1])
    return logits, positions[..., -1:].cpu()


def run_cached(network: Any, past: Any, **inputs: Any) -> torch.Tensor:
    """Add tokens to the cache `past`, and give the logits after each sequence's last."""
    output = network(**inputs, **{_cache_name(type(network).forward): past}, use_cache=True, logits_to_keep=1)
    logits: torch.Tensor = output.logits[:, -1]
    return logits


@cache
def _cache_name(forward: Any) -> str:
    # transformers 5.20, the last for Python 3.10, has the older name.
    return "cache" if "cache" in inspect.signature(forward).parameters else "past_key_values"
