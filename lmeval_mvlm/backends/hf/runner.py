"""A network with its processor: how a request becomes its inputs, and its logits a reply."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import torch
from PIL import Image
from transformers import BatchFeature, GenerationConfig

from ...pack.errors import InputError
from ...pack.images import Picture
from ...pack.readers.reasoning import is_mark
from ..request import RefusedError, Reply, Request, opened_reasoning

_PROBE = "What does this picture show?"
_ANY_IMAGE = (Picture("", bytes),)  # a prompt holds only its placeholder
_ZERO_WIDTH_SPACE = "\u200b"


class Prompter:
    """The processor, with the chat template and the image settings of a run."""

    def __init__(
        self, processor: Any, image_arguments: dict[str, Any], template: str, arguments: Mapping[str, Any]
    ) -> None:
        """`arguments` go to the chat template."""
        self.processor, self.tokenizer = processor, processor.tokenizer
        self.image_arguments = image_arguments
        self._template = template
        # transformers would hand any others to the processor.
        self.arguments = {
            name: value for name, value in arguments.items() if re.search(rf"\b{re.escape(name)}\b", template)
        }
        self._media_marks = {
            str(mark)
            for owner in (processor, self.tokenizer)
            for medium in ("image", "video", "audio")
            if (mark := getattr(owner, f"{medium}_token", None))
        }
        added = {*self.tokenizer.all_special_tokens, *getattr(self.tokenizer, "added_tokens_encoder", ())}
        marks = {self.tokenizer.convert_tokens_to_ids(token): token for token in added if is_mark(token)}
        # The marks of reasoning that decoding would drop as special tokens.
        self.reasoning_marks = {number: mark for number, mark in marks.items() if not self._words([number])}
        self._openings: dict[str | None, str] = {}

    def rehearse(self) -> BatchFeature:
        """Raise unless the template gives the processor the question and a place for the image."""
        prompt = self.prompt(Request(_PROBE, _ANY_IMAGE, 1))
        if _PROBE not in prompt or "'type':" in prompt:  # a list of parts, printed as if it were text
            raise ValueError("it does not write out the parts of a message")
        if self._media_marks and not any(mark in prompt for mark in self._media_marks):
            raise ValueError("it leaves the image out")
        return self.inputs(Image.new("RGB", (224, 224)), prompt)

    def prompt(self, request: Request) -> str:
        """The chat template around the image's placeholder and the question."""
        images = [{"type": "image"} for _ in request.images]
        messages = [{"role": "user", "content": [*images, self._text(request.text)]}]
        if request.system:
            messages.insert(0, {"role": "system", "content": [self._text(request.system)]})
        return str(
            self.processor.apply_chat_template(
                messages, chat_template=self._template, add_generation_prompt=True, **self.arguments
            )
        )

    def adds_special_tokens(self, prompt: str) -> bool:
        """A template that writes the start token must not get a second one from the tokenizer."""
        start = self.tokenizer.bos_token
        return not (start and prompt.startswith(start))

    def tokenize(self, prompt: str) -> list[int]:
        """For a prompt that has no image."""
        return list(self.tokenizer(prompt, add_special_tokens=self.adds_special_tokens(prompt))["input_ids"])

    def inputs(self, image: Image.Image, prompt: str, **options: Any) -> BatchFeature:
        """What the processor makes of one request."""
        try:
            inputs: BatchFeature = self.processor(
                images=[[image]],
                text=[prompt],
                images_kwargs=dict(self.image_arguments),
                add_special_tokens=self.adds_special_tokens(prompt),
                return_tensors="pt",
                **options,
            )
        except (ArithmeticError, MemoryError, RuntimeError, ValueError) as error:
            size = f"{image.width}×{image.height}"
            raise RefusedError(f"the processor refuses an image of {size}: {error}") from error
        return inputs

    def opening(self, system: str | None) -> str:
        """The start of a block of reasoning that the template writes for the model, if it does."""
        if system not in self._openings:
            self._openings[system] = opened_reasoning(
                self.prompt(Request(_PROBE, _ANY_IMAGE, 1, system)), _PROBE
            )
        return self._openings[system]

    def decode(self, tokens: Sequence[int]) -> str:
        """The text without special tokens, except those that mark reasoning."""
        parts: list[str] = []
        for are_marks, run in groupby(tokens, self.reasoning_marks.__contains__):
            if are_marks:
                parts += (self.reasoning_marks[token] for token in run)
            else:
                parts.append(self._words(list(run)))
        return "".join(parts)

    def _words(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def _text(self, text: str) -> dict[str, str]:
        for mark in self._media_marks:
            # Whole, `<video>` in a question about HTML would be taken for the place of a video.
            text = text.replace(mark, mark[0] + _ZERO_WIDTH_SPACE + mark[1:])
        return {"type": "text", "text": text}


class ModelRunner:
    """Greedy decoding: how long a reply may be, which token comes next, and when it ends."""

    def __init__(self, network: Any, prompter: Prompter) -> None:
        self.network, self.prompter = network, prompter
        self.greedy = _greedy(network.generation_config, prompter.tokenizer)
        self.end_tokens = frozenset(self.greedy.eos_token_id)
        self.context = _context(network.config.get_text_config(decoder=True))
        self.images_encoded = 0

    def fits_processor(self) -> bool:
        image_token = getattr(self.network.config, "image_token_id", None)
        return image_token is None or image_token in self.prompter.rehearse()["input_ids"]

    def to_encode(self, inputs: Mapping[str, Any]) -> BatchFeature:
        """Inputs on the network's device. If they are more than text, each sequence counts as an image."""
        if inputs.keys() - {"input_ids", "attention_mask"}:
            self.images_encoded += len(inputs["input_ids"])
        return self.on_device(inputs)

    def count_reuse(self) -> None:
        self.images_encoded -= 1

    def on_device(self, inputs: Mapping[str, Any]) -> BatchFeature:
        return BatchFeature(dict(inputs)).to(self.network.device, self.network.dtype)

    def cap(self, request: Request, prompt_length: int) -> int:
        """The most tokens of a reply. Past its context a model writes noise, with no error."""
        if self.context is None:
            return request.max_new_tokens
        if prompt_length >= self.context:
            raise RefusedError(
                f"its prompt of {prompt_length:,} tokens fills the model's context of {self.context:,}"
            )
        return min(request.max_new_tokens, self.context - prompt_length)

    def choose(self, logits: torch.Tensor) -> list[int]:
        """The greedy token for each line of logits."""
        best, tokens = logits.max(-1)
        if best.isnan().any():  # the replies would be noise, and would be scored as wrong answers
            raise InputError(
                f"The model's logits are NaN in {self.network.dtype}. Check its weights and dtype."
            )
        return tokens.tolist()

    def finish(self, request: Request, cap: int, tokens: Sequence[int]) -> Reply | None:
        """The reply that these generated tokens make, or None while it goes on."""
        ended = tokens[-1] in self.end_tokens
        capped = not ended and len(tokens) >= cap
        if not (ended or capped or request.stop):
            return None
        text = self.prompter.decode(tokens[:-1] if ended else tokens)
        kept = request.cut(text)
        if not (ended or capped or kept != text):
            return None
        return Reply(self.prompter.opening(request.system) + kept, capped and kept == text)


def _context(config: Any) -> int | None:
    length: int | None = getattr(config, "max_position_embeddings", None)
    rope = getattr(config, "rope_parameters", None) or {}
    # Qwen's and InternVL's cards lengthen the context by a factor, and leave the length as it is.
    if length and rope.get("rope_type") in ("yarn", "dynamic"):
        original = rope.get("original_max_position_embeddings") or length
        return max(length, int(original * (rope.get("factor") or 1)))
    return length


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
