"""What is sent to a server, and which of its answers count as a reply."""

import base64
import io
from typing import Any

from PIL import ExifTags, Image
from pydantic import BaseModel, Field, ValidationError

from ...pack.images import Picture
from ..contract import Question, Reply

_CAPPED = "length"
_ENDED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn", None)


class NoReplyError(Exception):
    """The server reported success, but what it sent is not the model's finished reply."""


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    matched_stop: int | str | None = None  # SGLang's


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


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
    return (
        image.format in ("JPEG", "PNG")
        and image.mode == "RGB"
        and not image.has_transparency_data
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def messages(url: str, question: Question) -> list[dict[str, Any]]:
    # The image goes first, so that all its questions share a prefix in the server's cache.
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": question.text}]
    system = [{"role": "system", "content": question.system}] if question.system else []
    return [*system, {"role": "user", "content": parts}]


def read_reply(body: bytes, question: Question) -> Reply:
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise NoReplyError(f"its answer is not a chat completion: {body.decode(errors='replace')}") from None
    capped = choice.finish_reason == _CAPPED
    if not capped and choice.finish_reason not in _ENDED:
        raise NoReplyError(f"its answer ended with finish_reason {choice.finish_reason!r}")
    message = choice.message
    # A model that only reasoned has no content, nor, on SGLang, has one that stopped at once.
    silent = capped or message.reasoning or message.reasoning_content or choice.matched_stop is not None
    if message.content is None and not message.refusal and not silent:
        raise NoReplyError("its answer has no content")
    whole = message.content or message.refusal or ""
    # Stop strings are applied here: servers limit their number, leave them in the text, or fail on them.
    text = question.cut(whole)
    return Reply(text, capped and text == whole)
