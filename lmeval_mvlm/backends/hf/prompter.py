"""A processor with its chat template: how a request becomes a network's inputs, and tokens a text."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any

from jinja2 import TemplateError
from PIL import Image
from transformers import BatchFeature

from ...pack.images import Picture
from ...pack.readers.reasoning import is_mark
from ..request import RefusedError, Request, opened_reasoning

_PROBE = "What does this picture show?"
_ANY_IMAGE = Picture("", bytes)  # a prompt holds only its placeholder
_ZERO_WIDTH_SPACE = "\u200b"
# Qwen's processors leave it to the template to write these around an image.
_QWEN_MARKS = ("<|vision_start|>", "<|vision_end|>")


class Prompter:
    """The processor, with the chat template and the image settings of a run."""

    def __init__(
        self,
        processor: Any,
        image_arguments: dict[str, Any],
        template: str | None,
        arguments: Mapping[str, Any],
    ) -> None:
        """`arguments` go to the chat template. Without a template, a prompt is its bare images and text."""
        self.processor, self.tokenizer = processor, processor.tokenizer
        self.image_arguments = image_arguments
        self.template = template
        # transformers would hand any others to the processor.
        self.arguments = {
            name: value
            for name, value in arguments.items()
            if re.search(rf"\b{re.escape(name)}\b", template or "")
        }
        self._media_marks = {
            str(mark)
            for owner in (processor, self.tokenizer)
            for medium in ("image", "video", "audio")
            if (mark := getattr(owner, f"{medium}_token", None))
        }
        self._special = self.tokenizer.all_special_tokens
        added = {*self._special, *getattr(self.tokenizer, "added_tokens_encoder", ())}
        self.placeholder = str(getattr(processor, "image_token", ""))
        self._bare_image = (
            self.placeholder.join(_QWEN_MARKS) if added.issuperset(_QWEN_MARKS) else self.placeholder + "\n"
        )
        marks = {self.tokenizer.convert_tokens_to_ids(token): token for token in added if is_mark(token)}
        # The marks of reasoning that decoding would drop as special tokens.
        self.reasoning_marks = {number: mark for number, mark in marks.items() if not self._words([number])}
        self._thoughts: dict[str | None, str] = {}
        self._start = ""  # a token that the processor puts before what the template writes

    def rehearse(self) -> BatchFeature:
        """Raise unless the template gives the processor the question and a place for the image."""
        prompt = self._chat([_ANY_IMAGE, _PROBE])
        if _PROBE not in prompt or "'type':" in prompt:  # a list of parts, printed as if it were text
            raise ValueError("it does not write out the parts of a message")
        if self._media_marks and not any(mark in prompt for mark in self._media_marks):
            raise ValueError("it leaves the image out")
        inputs = self.inputs([Image.new("RGB", (224, 224))], prompt)
        first = int(inputs["input_ids"][0, 0])
        # Molmo2's does. A prompt with no image never reaches the processor, and needs the token too.
        if first in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id):
            self._start = "" if self.tokenize(prompt)[0] == first else self.tokenizer.decode([first])
        return inputs

    def prompt(self, request: Request) -> str:
        """The chat template around the question and its images' placeholders, and then the opening."""
        parts = [self._escaped(part) if isinstance(part, str) else part for part in request.parts()]
        if request.places and not self._keeps_order:
            parts = [self._joined(parts)]
        elif not request.text:
            parts.append("")  # a template may look for a text
        prompt = self._start + self._chat(parts, request.system)
        if request.opening[:1].strip() and not prompt[-1:].isspace():
            prompt += self._before_opening
        return prompt + self._escaped(request.opening).rstrip()

    def answer_tokens(self, request: Request, prompt: str) -> tuple[int, list[list[int]]]:
        """How many of the prompt's last tokens give way to the answers, and the tokens of each answer.

        A token may span the prompt's end and an answer's start. All answers then begin that much earlier,
        so that their probabilities are of the same kind.
        """
        if not request.answers:
            return 0, []
        end = self.from_last_special(prompt)
        spaces = request.opening[len(request.opening.rstrip()) :]
        texts = [end, *(end + spaces + self._escaped(answer) for answer in request.answers)]
        alone, *answered = self.tokenizer(texts, add_special_tokens=False)["input_ids"]
        start = common_length([alone, *answered])
        return len(alone) - start, [tokens[start:] for tokens in answered]

    def from_last_special(self, text: str) -> str:
        """Nothing merges across a special token, so what follows the text is tokenized alike after this."""
        return text[max([0, *map(text.rfind, self._special)]) :]

    def adds_special_tokens(self, prompt: str) -> bool:
        """A template that writes the start token must not get a second one from the tokenizer."""
        start = self.tokenizer.bos_token
        return not (start and prompt.startswith(start))

    def tokenize(self, prompt: str) -> list[int]:
        """For a prompt that has no image."""
        return list(self.tokenizer(prompt, add_special_tokens=self.adds_special_tokens(prompt))["input_ids"])

    def inputs(self, images: list[Image.Image], prompt: str, **options: Any) -> BatchFeature:
        """What the processor makes of one request."""
        try:
            inputs: BatchFeature = self.processor(
                images=[images],
                text=[prompt],
                images_kwargs=dict(self.image_arguments),
                add_special_tokens=self.adds_special_tokens(prompt),
                return_tensors="pt",
                **options,
            )
        except (ArithmeticError, MemoryError, RuntimeError, ValueError) as error:
            sizes = " or ".join(f"{image.width}×{image.height}" for image in images)
            raise RefusedError(f"the processor refuses an image of {sizes}: {error}") from error
        return inputs

    def inputs_alone(self, picture: Picture) -> BatchFeature:
        return self.inputs([picture.decode()], self._chat([picture, _PROBE]))

    def opened_thought(self, system: str | None) -> str:
        """The start of a block of reasoning that the template writes for the model, if it does."""
        if system not in self._thoughts:
            self._thoughts[system] = opened_reasoning(self._chat([_ANY_IMAGE, _PROBE], system), _PROBE)
        return self._thoughts[system]

    def decode(self, tokens: Sequence[int]) -> str:
        """The text without special tokens, except those that mark reasoning."""
        parts: list[str] = []
        for are_marks, run in groupby(tokens, self.reasoning_marks.__contains__):
            if are_marks:
                parts += (self.reasoning_marks[token] for token in run)
            else:
                parts.append(self._words(list(run)))
        return "".join(parts)

    @cached_property
    def _keeps_order(self) -> bool:
        """LLaVA's templates move all images to the front."""
        between = self._chat([_PROBE, _ANY_IMAGE, _PROBE]).split(_PROBE)[1:-1]
        return not self.placeholder or any(mark in text for text in between for mark in self._media_marks)

    @cached_property
    def _before_opening(self) -> str:
        """SmolVLM's prompt ends with `Assistant:`, and its template writes a reply after a space."""
        if self.template is None:
            return "\n"
        question = _message("user", [_ANY_IMAGE, _PROBE])
        with suppress(TemplateError, LookupError, TypeError):  # it need not be able to write a reply
            answered = self._render([question, _message("assistant", [_PROBE])], add_generation_prompt=False)
            space = answered.rpartition(_PROBE)[0].removeprefix(self._render([question]))
            if space.isspace():
                return space
        return ""

    def _chat(self, parts: Sequence[str | Picture], system: str | None = None) -> str:
        system = system and self._escaped(system)
        if self.template is None:
            return (f"{system}\n" if system else "") + self._joined(parts)
        return self._render([*([_message("system", [system])] if system else []), _message("user", parts)])

    def _render(self, messages: list[dict[str, Any]], add_generation_prompt: bool = True) -> str:
        options = {"chat_template": self.template, "add_generation_prompt": add_generation_prompt}
        return str(self.processor.apply_chat_template(messages, **options, **self.arguments))

    def _joined(self, parts: Sequence[str | Picture]) -> str:
        return "".join(part if isinstance(part, str) else self._bare_image for part in parts)

    def _words(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def _escaped(self, text: str) -> str:
        for mark in self._media_marks:
            # Whole, `<video>` in a question about HTML would be taken for the place of a video.
            text = text.replace(mark, mark[0] + _ZERO_WIDTH_SPACE + mark[1:])
        return text


def _message(role: str, parts: Sequence[str | Picture]) -> dict[str, Any]:
    typed = [{"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts]
    return {"role": role, "content": typed}


def common_length(sequences: list[list[int]]) -> int:
    """The number of tokens that all of them begin with."""
    # Whatever the first and the last in order share, those between them do too.
    pairs = zip(min(sequences), max(sequences), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
