"""The work that is done once for an image: preprocessing, encoding, and the prefill of its prefix."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import BatchFeature, DynamicCache

from ...pack.images import Picture
from ..contract import Question
from .lane import Lane
from .model import Model
from .step import UnsupportedError


@dataclass(frozen=True)
class Prefix:
    lane: Lane
    tails: list[list[int]]  # each question's tokens after the prefix
    inputs: BatchFeature  # the first question's, whole, as `generate` takes them
    image_features: Any  # the vision tower's output, where the model hands it back


@torch.inference_mode()
def prefill(model: Model, picture: Picture, questions: Sequence[Question]) -> Prefix:
    """Run the prompt up to the image's end as `generate` would, for questions with one system prompt."""
    prompts = [model.prompt(question) for question in questions]
    inputs = model.inputs(picture.decode(), prompts[0], return_text_replacement_offsets=True)
    length, sequences = _tokenize(model, prompts, inputs.pop("text_replacement_offsets", [[]])[0])
    ids = inputs["input_ids"]
    if ids[0].tolist() != sequences[0]:
        raise UnsupportedError("its processor changes the text as well as the image's placeholder")
    network = model.network
    positions = network._prepare_position_ids_for_generation(ids, dict(inputs))
    # A cache without a config keeps every token, also in layers with a sliding window.
    cache = DynamicCache()
    # transformers 5.20, the last for Python 3.10, has the older name.
    cache_name = "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"
    output = network(
        **{name: value[:, :length] if _per_token(value, ids) else value for name, value in inputs.items()},
        position_ids=positions[..., :length],
        **{cache_name: cache},
        use_cache=True,
        logits_to_keep=1,
    )
    stored: list[Any] = cache.layers
    layers = [(layer.keys.transpose(0, 1), layer.values.transpose(0, 1)) for layer in stored]
    lane = Lane(layers, shift=positions[..., -1:].cpu() - (ids.shape[1] - 1))
    return Prefix(lane, [sequence[length:] for sequence in sequences], inputs, output.get("image_outputs"))


def _tokenize(
    model: Model, prompts: Sequence[str], replacements: Sequence[dict[str, Any]]
) -> tuple[int, list[list[int]]]:
    """The prefix's length and each prompt's tokens, with the placeholder expanded as in the first."""
    if len(replacements) != 1:
        raise UnsupportedError("its processor does not say where it puts the image")
    start, end = replacements[0]["span"]
    if not all(prompt.startswith(prompts[0][:end]) for prompt in prompts):
        raise UnsupportedError("its chat template puts the question before the image")
    head = prompts[0][:start] + replacements[0]["replacement"]
    # Whole prompts are tokenized, since a token may span the image's end and the question's start.
    sequences = model.processor.tokenizer(
        [head, *(head + prompt[end:] for prompt in prompts)],
        add_special_tokens=model.adds_special_tokens(prompts[0]),
    )["input_ids"]
    length = min(len(sequences[0]), *(len(sequence) - 1 for sequence in sequences[1:]))
    while any(sequence[:length] != sequences[0][:length] for sequence in sequences):
        length -= 1
    return length, sequences[1:]


def _per_token(value: Any, ids: torch.Tensor) -> bool:
    return isinstance(value, torch.Tensor) and value.shape == ids.shape
