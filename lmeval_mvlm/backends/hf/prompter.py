"""How a question and its image become a model's inputs, and its tokens text."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from PIL import Image
from transformers import BatchFeature

from ...pack.readers.reasoning import is_mark
from ..contract import Question, RefusedError, encodable, opened_reasoning

_PROBE = "What does this picture show?"
_ZERO_WIDTH_SPACE = "\u200b"


class Prompter:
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
        prompt = self.prompt(Question(_PROBE, 1))
        if _PROBE not in prompt or "'type':" in prompt:  # a list of parts, printed as if it were text
            raise ValueError("it does not write out the parts of a message")
        if self._media_marks and not any(mark in prompt for mark in self._media_marks):
            raise ValueError("it leaves the image out")
        return self.inputs(Image.new("RGB", (224, 224)), prompt)

    def prompt(self, question: Question, image: bool = True) -> str:
        """The chat template around the image's placeholder and the question."""
        messages = [{"role": "user", "content": [*[{"type": "image"}] * image, self._text(question.text)]}]
        if question.system:
            messages.insert(0, {"role": "system", "content": [self._text(question.system)]})
        return str(
            self.processor.apply_chat_template(
                messages, chat_template=self._template, add_generation_prompt=True, **self.arguments
            )
        )

    def adds_special_tokens(self, prompt: str) -> bool:
        """A template that writes the start token must not get a second one from the tokenizer."""
        start = self.tokenizer.bos_token
        return not (start and prompt.startswith(start))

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
            self._openings[system] = opened_reasoning(self.prompt(Question(_PROBE, 1, system)), _PROBE)
        return self._openings[system]

    def decode(self, tokens: Sequence[int]) -> str:
        """The text without special tokens, except those that mark reasoning."""
        return "".join(
            "".join(self.reasoning_marks[token] for token in run) if marked else self._words(list(run))
            for marked, run in groupby(tokens, self.reasoning_marks.__contains__)
        )

    def _words(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def _text(self, text: str) -> dict[str, str]:
        text = encodable(text)
        for mark in self._media_marks:
            # Whole, `<video>` in a question about HTML would be taken for the place of a video.
            text = text.replace(mark, mark[0] + _ZERO_WIDTH_SPACE + mark[1:])
        return {"type": "text", "text": text}
