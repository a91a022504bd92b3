"""A peft adapter on its base model, with any tokens that its training added."""

from typing import Any

import torch
from transformers.modeling_utils import load_state_dict

from ...pack.errors import InputError
from .checkpoint import ADAPTER_WEIGHTS, Checkpoint


@torch.no_grad()
def add_adapter(network: Any, adapter: Checkpoint, tokens: int | None) -> None:
    """It is not merged: in half precision, a small change would be rounded out of the weights.

    `tokens` is the size of its tokenizer, or None if it takes its base model's.
    """
    base_size = len(network.get_input_embeddings().weight)
    size = _saved_vocabulary_size(network, adapter) or max(tokens or 0, base_size)
    if size > base_size and tokens is None:
        raise InputError(
            f"{adapter.name} has more tokens than its base model, but no tokenizer. Save its processor into "
            "it, or name one with the model argument `processor=NAME_OR_FOLDER`."
        )
    if size != base_size:
        network.resize_token_embeddings(size, mean_resizing=False)
        for layer in _vocabulary_layers(network):
            layer.weight[base_size:] = torch.nan  # which shows below whether the adapter has filled them
    loading = network.load_adapter(adapter.name, adapter_kwargs={"revision": adapter.commit})
    require_layers_alone(network.peft_config["default"])
    adapter.require_all_weights(loading.missing_keys)
    if unused := sorted(loading.unexpected_keys):
        raise InputError(
            f"{len(unused)} weights of {adapter.name} have no place in its base model, such as {unused[0]}."
        )
    if size > base_size:
        _require_added_tokens(network, adapter, range(base_size, size))


def require_layers_alone(config: Any) -> None:
    """These act in peft's own `forward`, without which the base model would be scored in their place."""
    kind = config.peft_type.value
    if config.is_prompt_learning or kind in ("POLY", "XLORA") or vars(config).get("alora_invocation_tokens"):
        raise InputError(
            f"This {kind} adapter changes the model's inputs. Only those that are layers of the model, as "
            "plain LoRA is, can be evaluated."
        )


def _vocabulary_layers(network: Any) -> list[Any]:
    return [network.get_input_embeddings(), network.get_output_embeddings()]


def _saved_vocabulary_size(network: Any, adapter: Checkpoint) -> int | None:
    """The rows of the embeddings that it has saved, which may be padded beyond its tokenizer."""
    file = adapter.find(*ADAPTER_WEIGHTS)
    if not file:
        raise InputError(f"{adapter.name} is an adapter with no weights: it has no {ADAPTER_WEIGHTS[0]}.")
    embeddings = network.get_input_embeddings()
    path = next(name for name, module in network.named_modules() if module is embeddings)
    # By the last part of its name, because releases of transformers have moved it.
    layer = path.rpartition(".")[2]
    for name, weight in load_state_dict(str(file), map_location="meta").items():
        if name.endswith((f".{layer}.weight", f".{layer}.base_layer.weight")):
            return len(weight)
    return None


def _require_added_tokens(network: Any, adapter: Checkpoint, added: range) -> None:
    embeddings, head = _vocabulary_layers(network)
    vectors = embeddings(torch.tensor(added, device=embeddings.weight.device))
    logits = head(head.weight.new_zeros(1, head.weight.shape[1]))
    if vectors.isnan().any() or logits.isnan().any():
        raise InputError(
            f"{adapter.name} has {len(added):,} more tokens than its base model, and lacks their input or "
            "output embeddings. Save it with `save_embedding_layers=True`, or merged into its base."
        )
