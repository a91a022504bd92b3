"""A loaded model with its processor: how a question becomes tokens, and tokens a reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from safetensors import SafetensorError
from transformers import AutoModelForImageTextToText, AutoProcessor, BatchFeature, GenerationConfig

from ...pack.errors import InputError, unknown
from ..contract import Question, Reply
from .half_precision import multiply_in_float32
from .image_settings import processor_arguments
from .tiles import encode_tile_by_tile

_DTYPES = ("auto", "float32", "bfloat16", "float16")


@dataclass(frozen=True)
class Model:
    network: Any
    processor: Any
    image_arguments: dict[str, Any]
    end_tokens: frozenset[int]

    def prompt(self, question: Question) -> str:
        """The chat template around the image's placeholder and the question."""
        placeholder = getattr(self.processor, "image_token", None)
        if placeholder and placeholder in question.text + (question.system or ""):
            raise InputError(
                f"This prompt contains {placeholder}, the model's mark for an image: {question.text!r}"
            )
        text = {"type": "text", "text": question.text}
        messages = [{"role": "user", "content": [{"type": "image"}, text]}]
        if question.system:
            messages.insert(0, {"role": "system", "content": [{"type": "text", "text": question.system}]})
        return str(self.processor.apply_chat_template(messages, add_generation_prompt=True))

    def adds_special_tokens(self, prompt: str) -> bool:
        """A template that writes the start token must not get a second one from the tokenizer."""
        start = self.processor.tokenizer.bos_token
        return not (start and prompt.startswith(start))

    def inputs(self, image: Image.Image, prompt: str, **options: Any) -> BatchFeature:
        """What the processor makes of one request."""
        try:
            inputs: BatchFeature = self.processor(
                images=[[image]],
                text=[prompt],
                images_kwargs=self.image_arguments,
                add_special_tokens=self.adds_special_tokens(prompt),
                return_tensors="pt",
                **options,
            )
        except ValueError as error:
            raise InputError(
                f"The processor refuses an image of {image.width}×{image.height}: {error}"
            ) from error
        return inputs.to(self.network.device, self.network.dtype)

    def choose(self, logits: torch.Tensor) -> list[int]:
        """The greedy token for each line of logits."""
        best, tokens = logits.max(-1)
        if best.isnan().any():  # the replies would be noise, and would be scored as wrong answers
            raise InputError(
                f"The model's logits are NaN in {self.network.dtype}. Check its weights and dtype."
            )
        return tokens.tolist()

    def finish(self, question: Question, tokens: Sequence[int]) -> Reply | None:
        """The reply that these generated tokens make, or None while it goes on."""
        ended = tokens[-1] in self.end_tokens
        capped = not ended and len(tokens) >= question.max_new_tokens
        if not (ended or capped or question.stop):
            return None
        text = self.processor.tokenizer.decode(tokens[:-1] if ended else tokens, skip_special_tokens=True)
        if (kept := question.cut(text)) != text:
            return Reply(kept, capped=False)
        return Reply(text, capped) if ended or capped else None


def load_model(
    pretrained: str, *, dtype: str, device: str | None, image_settings: Mapping[str, Any], **options: Any
) -> Model:
    """Load for greedy decoding. `options` go to both `from_pretrained` calls."""
    place = _device(device)
    if dtype not in _DTYPES:
        raise unknown("dtype", dtype, _DTYPES)
    if dtype == "auto" and place.type == "cpu":
        dtype = "float32"  # exact, and the fastest on the many CPUs that emulate half precision
    try:
        processor = AutoProcessor.from_pretrained(pretrained, **options)
        if not (hasattr(processor, "image_processor") and processor.chat_template):
            raise ValueError("it needs an image processor and a chat template")
    except (ImportError, OSError, ValueError) as error:
        raise InputError(f"Cannot load the processor of {pretrained}: {error}") from error
    image_arguments = processor_arguments(processor.image_processor, image_settings)
    try:
        loaded: Any = AutoModelForImageTextToText.from_pretrained(
            pretrained, dtype=dtype, device_map={"": place}, output_loading_info=True, **options
        )
    except (ImportError, OSError, SafetensorError, ValueError) as error:
        raise InputError(f"Cannot load {pretrained} as an image-text-to-text model: {error}") from error
    network, loading = loaded
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{pretrained} lacks {len(missing)} weights, such as {missing[0]}: they would be random."
        )
    if place.type == "cpu":
        encode_tile_by_tile(network)
        multiply_in_float32(network)
    network.generation_config = _greedy(network.generation_config, processor.tokenizer)
    return Model(network, processor, image_arguments, frozenset(network.generation_config.eos_token_id))


def _device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError as error:
        raise InputError(f"Unknown device {name!r}. Use cpu, cuda or, for one of several, cuda:1.") from error
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"There is no device {name!r} here. Leave the device out, or use cpu.")
    return device


def _greedy(saved: GenerationConfig, tokenizer: Any) -> GenerationConfig:
    """Keep the checkpoint's special tokens alone: `generate` would apply any other default that it has."""
    ends = saved.eos_token_id if isinstance(saved.eos_token_id, list) else [saved.eos_token_id]
    ends = sorted({token for token in (*ends, tokenizer.eos_token_id) if token is not None})
    return GenerationConfig(
        do_sample=False,
        use_cache=True,
        eos_token_id=ends,
        pad_token_id=ends[0],
        bos_token_id=saved.bos_token_id,
        decoder_start_token_id=saved.decoder_start_token_id,
    )
