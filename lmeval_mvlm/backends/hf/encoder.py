"""Each image goes through the vision tower once, whichever texts and other images it is asked with."""

import inspect
from collections import OrderedDict, defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from transformers import BatchFeature

from ...pack.images import Picture
from .prompter import Prompter

# In these, an image's features do not depend on the other images of its prompt. In LLaVA-OneVision they do.
_INDEPENDENT = {
    *("gemma3", "gemma4", "idefics3", "internvl", "lfm2_vl", "smolvlm"),
    *("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe"),
}
_KEPT_BYTES = 256 << 20  # some forty photos for a model of 7B parameters

Prompt = tuple[tuple[Picture, ...], Mapping[str, Any]]  # its images, and what the processor made of it


class ImageEncoder:
    """Keeps the features of the latest images, and gives them to the network in place of pixels."""

    def __init__(self, network: Any, prompter: Prompter) -> None:
        self._network, self._prompter = network, prompter
        # Otherwise the network encodes all of a prompt's images itself, and only the last call is kept.
        self.by_image = (
            network.config.model_type in _INDEPENDENT
            and "mm_encoder_outputs" in inspect.signature(network.forward).parameters
        )
        self.count = 0  # of the images that were encoded
        self._last_count = 0
        # For each image: its features, and any that Qwen3-VL adds to its first layers.
        self._kept: OrderedDict[str, list[torch.Tensor]] = OrderedDict()
        self._output_type: Any = None
        self._are_joined: list[bool] = []  # whether the network takes each as one tensor, or as a list

    def inputs(self, prompts: list[Prompt], joined: Mapping[str, Any]) -> dict[str, Any]:
        """What the network takes for these prompts. `joined` has their inputs as one batch."""
        pictures = [picture for images, _ in prompts for picture in images]
        if not (self.by_image and pictures):
            self._last_count = len(pictures)
            self.count += len(pictures)
            return on_device(self._network, joined)
        self._encode_missing(prompts)
        for picture in pictures:
            self._kept.move_to_end(picture.digest)
        by_layer = zip(*(self._kept[picture.digest] for picture in pictures), strict=True)
        main, *deep = (
            torch.cat(parts) if is_joined else parts
            for parts, is_joined in zip(by_layer, self._are_joined, strict=True)
        )
        features = self._output_type(pooler_output=main, **({"deepstack_features": deep} if deep else {}))
        self._drop_oldest(spared=len({picture.digest for picture in pictures}))
        return on_device(self._network, self.needed(joined)) | {"mm_encoder_outputs": {"image": features}}

    def needed(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the processor's outputs that the network still has to be given."""
        return {name: inputs[name] for name in inputs if not (self.by_image and name.startswith("pixel"))}

    def count_reuse(self) -> None:
        self.count -= self._last_count

    def forget(self) -> None:
        self._kept.clear()

    def _encode_missing(self, prompts: list[Prompt]) -> None:
        missing: dict[str, Mapping[str, Any]] = {}
        for pictures, inputs in prompts:
            for picture in pictures:
                if picture.digest not in self._kept and picture.digest not in missing:
                    alone = inputs if len(pictures) == 1 else self._prompter.inputs_alone(picture)
                    missing[picture.digest] = alone
        taken = inspect.signature(self._network.base_model.get_image_features).parameters
        alike: defaultdict[object, dict[str, Mapping[str, Any]]] = defaultdict(dict)
        for digest, inputs in missing.items():
            alike[tuple((name, inputs[name].shape[1:]) for name in inputs if name in taken)][digest] = inputs
        for images in alike.values():
            names = [name for name in next(iter(images.values())) if name in taken]
            self._encode(images, names)

    def _encode(self, images: Mapping[str, Mapping[str, Any]], names: list[str]) -> None:
        network = self._network
        # Joined on the device, where copying them is cheap.
        moved = [on_device(network, {name: inputs[name] for name in names}) for inputs in images.values()]
        joined = {name: torch.cat([inputs[name] for inputs in moved]) for name in names}
        output = network.base_model.get_image_features(**joined, return_dict=True)
        layers = [output.pooler_output, *(output.get("deepstack_features") or ())]
        self._output_type, self._are_joined = type(output), [torch.is_tensor(layer) for layer in layers]
        layers = [layer if torch.is_tensor(layer) else torch.cat(list(layer)) for layer in layers]
        tokens = [
            inputs["input_ids"][0].tolist().count(network.config.image_token_id) for inputs in images.values()
        ]
        # A row is a token in some architectures, and a tile in others.
        rows = [count * len(layers[0]) // sum(tokens) for count in tokens]
        for digest, *features in zip(images, *(layer.split(rows) for layer in layers), strict=True):
            self._kept[digest] = features
        self.count += len(images)

    def _drop_oldest(self, spared: int) -> None:
        size = sum(layer.nbytes for features in self._kept.values() for layer in features)
        while size > _KEPT_BYTES and len(self._kept) > spared:
            size -= sum(layer.nbytes for layer in self._kept.popitem(last=False)[1])


def on_device(network: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
    return dict(BatchFeature(dict(inputs)).to(network.device, network.dtype))
