"""What is sent to a server, and which of its answers count as a reply."""

import base64
import io
import json
import math
import re
from collections.abc import Callable, Collection
from typing import Any

import regex
from PIL import ExifTags, Image
from pydantic import BaseModel, Field, ValidationError, field_validator

from ...pack.images import Picture
from ...pack.readers.reasoning import ends_in_reasoning, without_reasoning
from ..request import CLOSE_THOUGHT, OPEN_THOUGHT, RefusedError, Reply, Request, encodable

_CAPPED = ("length", "max_tokens", "model_length", "repetition")
_ENDED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn", "")
_FILTERED = re.compile(
    "filter|safety|sensitive|block|guardrail|prohibited|recitation|refusal|spii", re.IGNORECASE
)
_BLOCKED = re.compile(r'"block_?reason": ?"', re.IGNORECASE)  # Gemini's, beside no choices
_TOKENS_KEPT = 4
# OpenAI's answer, with status 400, where reasoning has used up the cap.
CAP_REACHED = re.compile(r"max_(?:completion_)?tokens[\w ]* was reached")
# Matched from the end. With special tokens kept, a server leaves out only the one that it stopped at, if any.
_END_OF_TURN = regex.compile(
    r"""(?rix) (?: < [|｜]?
        (?: (?:im_)?end | end.?of.?(?:text|turn|utterance|sentence)(?:_token)? | eo[st](?:_id)?
          | turn | return | user | pad | /s )
    [|｜]? > \s* )*"""
)

CAP, _NEWER_CAP = "max_tokens", "max_completion_tokens"
LOGPROBS = "logprobs"
TEMPERATURE = "temperature"
TEMPLATE_FIELD = "chat_template_kwargs"
# Some models mark their reasoning with special tokens, which vLLM and SGLang drop by default.
KEEP_MARKS = {"skip_special_tokens": False}
# vLLM and SGLang apply the checkpoint's own penalty unless told not to. `transformers serve` and OpenAI
# reject the first of these, and the former derives its repetition penalty from the second.
_REPETITION = {"repetition_penalty": 1.0}
_STANDARD = {"frequency_penalty": 0, "presence_penalty": 0, TEMPERATURE: 0}
_GREEDY = _REPETITION | _STANDARD
ALTERNATIVES = 5  # the most that some servers give for a token

Fields = tuple[str, ...]
# Those that not every server takes, in the order in which they are given up.
ALL_FIELDS: Fields = (CAP, LOGPROBS, *_REPETITION, *KEEP_MARKS, *_STANDARD)
# Those that a user cannot give, since a run sets them or relies on their defaults.
OWN_FIELDS = {*ALL_FIELDS, _NEWER_CAP, TEMPLATE_FIELD, "top_logprobs", "model", "messages", "stream", "n"}


class NoReplyError(Exception):
    """What came back, if anything did, is not the model's finished reply."""


class FilteredError(RefusedError):
    """It took the request with all its fields, and withheld the reply."""


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None
    thinking: "str | list[_Part] | None" = None

    @property
    def is_thought(self) -> bool:
        return "think" in self.type or "reason" in self.type


def _joined(parts: str | list[_Part] | None) -> str:
    if isinstance(parts, list):
        return "".join(part.text or part.refusal or _joined(part.thinking) for part in parts)
    return parts or ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None

    def thought_and_answer(self) -> tuple[str, str]:
        parts = self.content if isinstance(self.content, list) else [_Part(text=self.content)]
        thought = (
            self.reasoning or self.reasoning_content or _joined([part for part in parts if part.is_thought])
        )
        return thought, _joined([part for part in parts if not part.is_thought]) or self.refusal or ""


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str = ""
    matched_stop: int | str | None = None  # SGLang's
    logprobs: Any = None

    @field_validator("finish_reason", mode="before")
    @staticmethod
    def _in_lower_case(reason: object) -> str:
        return str(reason or "").lower()


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None
    prompt_token_ids: Any = None  # these two are vLLM's
    prompt_logprobs: Any = None

    @property
    def next_tokens(self) -> dict[str, float]:
        """The log-probabilities that it lists for the first place."""
        return next(iter(_logprobs(self.choices[0].logprobs, digits=8)), {})

    @property
    def prompt_tokens(self) -> int | None:
        match self.usage:
            case {"prompt_tokens": int(tokens)}:
                return tokens
        return None

    @property
    def hides_reasoning(self) -> bool:
        match self.usage:
            case {"completion_tokens_details": {"reasoning_tokens": int(tokens)}}:
                return tokens > 0
        return False

    def reply(self, request: Request) -> Reply:
        choice = self.choices[0]
        thought, whole = map(encodable, choice.message.thought_and_answer())
        whole = _END_OF_TURN.sub("", whole, count=1)
        # Stop strings are applied here: servers limit their number, leave them in the text, or fail on them.
        text = request.cut(whole)
        capped = choice.finish_reason in _CAPPED and text == whole
        if thought.strip() or (capped and self.hides_reasoning):
            text = _block(thought) + (CLOSE_THOUGHT + text if text.strip() else "")
        return Reply(text, capped, logprobs=_logprobs(choice.logprobs), hides_reasoning=self.hides_reasoning)


CUT_OFF_EMPTY = Completion(choices=[_Choice(finish_reason="length")])


def _block(thought: str) -> str:
    """An open block, which no tag that the model wrote within its reasoning may close."""
    block = OPEN_THOUGHT + thought
    holds = ends_in_reasoning(block) and not without_reasoning(block)
    return block if holds else OPEN_THOUGHT + thought.replace("<", "&lt;")


def _logprobs(given: Any, digits: int = 4) -> tuple[dict[str, float], ...]:
    steps = []
    try:
        for step in given["content"][:_TOKENS_KEPT]:
            # The chosen token has the first place. The likelier of two that are spelt alike comes last.
            entries = [step, *reversed(step.get("top_logprobs") or ())]
            finite = [entry for entry in entries if math.isfinite(entry["logprob"])]
            steps.append({str(entry["token"]): round(entry["logprob"], digits) for entry in finite})
    except (AttributeError, LookupError, TypeError):
        return ()
    return tuple(steps)


def image_url(picture: Picture) -> str:
    """A data URL whose pixels are those of `picture.decode()`, however the server opens it."""
    content = picture.read()
    image = Image.open(io.BytesIO(content))
    if not _is_plain(image):
        file = io.BytesIO()
        pixels = picture.decode()
        pixels.info.clear()
        pixels.save(file, "PNG", compress_level=1)
        return _data_url("png", file.getvalue())
    return _data_url(str(image.format).lower(), content)


def _is_plain(image: Image.Image) -> bool:
    if image.format not in ("JPEG", "PNG") or image.mode != "RGB" or image.has_transparency_data:
        return False
    try:
        return bool(image.getexif().get(ExifTags.Base.Orientation, 1) == 1)
    except Exception:  # noqa: BLE001 (faulty EXIF raises many kinds, and would in the server too)
        return False


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def image_part(url: str | None, digest: str | None = None) -> dict[str, Any]:
    """vLLM keeps an image under its `uuid`, and needs no URL while it has it."""
    part = {"type": "image_url", "image_url": url and {"url": url}}
    return part | {"uuid": f"mvlm-{digest}"} if digest else part


def chat(request: Request, part_of: Callable[[Picture], dict[str, Any]], turn: str = "") -> dict[str, Any]:
    """The fields that make the prompt. `turn` is the start of the assistant's, to go on from."""
    parts = [
        {"type": "text", "text": part} if isinstance(part, str) else part_of(part) for part in request.parts()
    ]
    system = [{"role": "system", "content": request.system}] if request.system else []
    messages = [*system, {"role": "user", "content": parts if request.images else request.text}]
    if not turn:
        return {"messages": messages}
    return {
        "messages": [*messages, {"role": "assistant", "content": turn}],
        "continue_final_message": True,
        "add_generation_prompt": False,
    }


def read_completion(body: bytes) -> Completion:
    text = body.decode(errors="replace")
    try:
        # Not pydantic's own parser, which refuses a lone surrogate.
        completion = Completion.model_validate(json.loads(text))
    except (ValidationError, ValueError):
        if _BLOCKED.search(text):
            raise FilteredError(f"it blocked the prompt: {text}") from None
        raise NoReplyError(f"its answer is not a chat completion: {text}") from None
    choice = completion.choices[0]
    reason, message = choice.finish_reason, choice.message
    if reason not in (*_CAPPED, *_ENDED):
        error = FilteredError if _FILTERED.search(reason) else NoReplyError
        raise error(f"its answer ended with finish_reason {reason!r}")
    # A model that only reasoned has no content, nor, on SGLang, has one that stopped at once.
    silent = reason in _CAPPED or any(message.thought_and_answer()) or choice.matched_stop is not None
    if message.content is None and not silent:
        error = FilteredError if reason == "stop" else NoReplyError
        raise error("its answer has no content")
    return completion


def decoding(fields: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in _GREEDY.items() if name in fields}


def options(fields: Fields, cap: int, with_logprobs: bool) -> dict[str, Any]:
    logprobs = {LOGPROBS: True, "top_logprobs": ALTERNATIVES} if with_logprobs and LOGPROBS in fields else {}
    marks = {name: value for name, value in KEEP_MARKS.items() if name in fields}
    return {fields[0]: cap, **decoding(fields), **marks, **logprobs}


def without_rejected(fields: Fields, complaint: str) -> Fields:
    """Drop the field that a server names. If it names none, the likeliest, but never `temperature`."""
    cap, *optional = fields
    complaint = complaint.lower()
    if cap == CAP and CAP in complaint and _NEWER_CAP in complaint:
        return _NEWER_CAP, *optional
    named = [name for name in optional if name in complaint]
    penalties = [name for name in optional if "penalty" in name and "penalt" in complaint]
    suspects = named or penalties or [name for name in optional if name != TEMPERATURE]
    return tuple(name for name in fields if name not in suspects[:1])
