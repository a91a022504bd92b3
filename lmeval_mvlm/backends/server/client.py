"""One request to a server: the key, the greedy settings that it accepts, retries and errors."""

import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

import openai

from ...pack.errors import InputError
from ..contract import Question, Reply
from ..errors import RunError
from .protocol import NoReplyError, messages, read_reply

KEY_VARIABLE = "OPENAI_API_KEY"
_CAP, _NEWER_CAP = "max_tokens", "max_completion_tokens"
# vLLM and SGLang apply the checkpoint's own penalty unless told not to. `transformers serve` and OpenAI
# reject this field, and the former derives its repetition penalty from `frequency_penalty`.
_UNOFFICIAL = "repetition_penalty"
_NO_PENALTIES = {_UNOFFICIAL: 1.0, "frequency_penalty": 0, "presence_penalty": 0}
_LONGEST_QUOTE = 400


class Client:
    def __init__(self, model: str, base_url: str, retries: int, timeout: float) -> None:
        self.model = model
        self.base_url = _checked_url(base_url)
        # The optional fields of the last request that succeeded.
        self._accepted: tuple[str, ...] | None = None
        self._retries = retries
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or another character that no key has.")
        self._openai = openai.OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            max_retries=retries,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
        )

    def decoding(self) -> dict[str, Any] | None:
        """The decoding fields that the server accepted, or None before its first reply."""
        return None if self._accepted is None else _greedy(self._accepted)

    def checkpoint(self) -> str | None:
        """What the server says it has loaded under the model's name. vLLM gives a path."""
        try:
            listing = self._openai.with_options(max_retries=0, timeout=10).get("/models", cast_to=object)
        except (openai.APIError, ValueError):
            return None
        match listing:
            case {"data": [*cards]}:
                for card in cards:
                    match card:
                        case {"id": self.model, "root": str(root)}:
                            return root
        return None

    def ask(self, url: str, question: Question) -> Reply:
        # The openai client retries rate limits, time-outs and 5xx, but not a bad answer under status 200.
        attempt = 0
        while True:
            try:
                return read_reply(self._post(url, question), question)
            except NoReplyError as error:
                if attempt == self._retries:
                    raise RunError(self._failure(str(error))) from None
            except openai.APIError as error:
                # `from None`: the original error may quote the key.
                raise self._explain(error) from None
            time.sleep(min(0.25 * 2**attempt, 8))
            attempt += 1

    def _post(self, url: str, question: Question) -> bytes:
        fields = self._accepted or (_CAP, *_NO_PENALTIES)
        while True:
            body = {"model": self.model, "messages": messages(url, question), **_greedy(fields)}
            body[_CAP if _CAP in fields else _NEWER_CAP] = question.max_new_tokens
            try:
                # Not `chat.completions.create`, which spends milliseconds walking the body's types.
                answer = self._openai.post("/chat/completions", body=body, cast_to=bytes)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                fewer = _without_rejected(fields, error.message)
                if self._accepted == fields or fewer == fields:
                    raise
                fields = fewer
            else:
                self._accepted = fields
                return answer

    def _explain(self, error: openai.APIError) -> Exception:
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            # The answer is left out: servers quote parts of the key in it.
            advice = f"Set {KEY_VARIABLE} to a key that it accepts"
            return InputError(self._failure(f"it refused access (status {error.status_code}). {advice}"))
        if isinstance(error, openai.NotFoundError):
            advice = "Check the model's name, and the base URL, which usually ends in /v1"
            return InputError(self._failure(f"{advice} (status 404: {error.response.text})"))
        if isinstance(error, openai.APIStatusError):
            return RunError(self._failure(f"status {error.status_code}: {error.response.text}"))
        return RunError(self._failure(f"{error.message} {error.__cause__ or ''}"))

    def _failure(self, cause: str) -> str:
        if self._key:
            cause = cause.replace(self._key, f"${KEY_VARIABLE}")
        shown = "".join(filter(str.isprintable, " ".join(cause.split())[:_LONGEST_QUOTE]))
        return f"No reply from {self.model} at {self.base_url}: {shown.rstrip('.')}."


def _greedy(fields: tuple[str, ...]) -> dict[str, Any]:
    return {"temperature": 0, **{name: value for name, value in _NO_PENALTIES.items() if name in fields}}


def _without_rejected(fields: tuple[str, ...], complaint: str) -> tuple[str, ...]:
    """Drop one field that a server complains of, or the likeliest if it names none."""
    if _CAP in fields and _CAP in complaint and _NEWER_CAP in complaint:
        return tuple(_NEWER_CAP if name == _CAP else name for name in fields)
    rejected = next((name for name in _NO_PENALTIES if name in fields and name in complaint), _UNOFFICIAL)
    return tuple(name for name in fields if name != rejected)


def _checked_url(base_url: str) -> str:
    """The address is never quoted in an error, since it may hold a password."""
    if "@" in base_url or "?" in base_url:
        raise InputError(
            "The base URL is written to the results, so it may hold no user, password or query. "
            f"Put the key in {KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The base URL must look like http://127.0.0.1:8000/v1.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
