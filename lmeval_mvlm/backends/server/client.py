"""One server: what it says of its model, which fields it takes, and its reply to one request."""

import inspect
import json
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...pack.errors import ArgumentError
from ...pack.images import Picture
from ..arguments import json_object, template_arguments, whole_number, without_keys
from ..request import LOOP_COPIES, RefusedError, Reply, Request, RunError, opened_reasoning
from .connection import MOST_CONCURRENCY, Connection, StatusError, TimedOutError
from .protocol import (
    ALL_FIELDS,
    CAP,
    CAP_REACHED,
    CUT_OFF_EMPTY,
    KEEP_MARKS,
    LOGPROBS,
    OWN_FIELDS,
    TEMPERATURE,
    TEMPLATE_FIELD,
    Completion,
    Fields,
    FilteredError,
    NoReplyError,
    chat,
    image_part,
    image_url,
    options,
    read_completion,
    without_rejected,
)

UrlOf = Callable[[Picture], str]

_USUAL_CAP = 1024
_SHORT_TIMEOUT = 10
_NOT_READY = (429, 502, 503)
_UNKNOWN_IMAGE = (400, 404, 422)
_OF_LENGTH = re.compile("token|context|length", re.IGNORECASE)
_TOO_MANY_IMAGES = re.compile(r"At most \d+ image")  # vLLM's
# vLLM ends a reply at these copies of a stretch of tokens. Any shorter period has a multiple in the range.
_END_LOOPS = {
    "repetition_detection": {"min_pattern_size": 64, "max_pattern_size": 256, "min_count": LOOP_COPIES}
}
ANY_QUESTION = Request("Is it so?", (), 1)


class UnableError(ArgumentError):
    """The server cannot do what a run needs of it, however often it is asked."""


class Settings:
    """How a server is asked, whoever started it."""

    def __init__(
        self,
        concurrency: int | None = None,
        max_retries: int = 6,
        timeout: int = 600,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
        extra_body: Mapping[str, Any] | str | None = None,
    ) -> None:
        self.concurrency = (
            None if concurrency is None else whole_number("concurrency", concurrency, most=MOST_CONCURRENCY)
        )
        self.retries = whole_number("max_retries", max_retries, least=0)
        self.timeout = whole_number("timeout", timeout)
        self.template = template_arguments(enable_thinking, chat_template_args)
        self.extra_body = json_object("extra_body", extra_body)
        if taken := self.extra_body.keys() & OWN_FIELDS:
            raise ArgumentError(f"`extra_body` cannot set `{min(taken)}`, which the run itself decides.")

    def identity(self) -> dict[str, Any]:
        """Those that change replies. An unset one is left out, as in the stores of earlier releases."""
        given = {"chat_template_args": self.template, "extra_body": without_keys(self.extra_body)}
        return {name: value for name, value in given.items() if value}


SETTING_NAMES = tuple(inspect.signature(Settings).parameters)


class Client:
    def __init__(self, model: str, base_url: str, settings: Settings, private: bool) -> None:
        self.connection = Connection(model, base_url, settings.retries, private)
        self.accepted: Fields | None = None  # known from the first reply on
        self.replies = 0
        self.takes_hashes: bool | None = None  # unknown before `try_hashes`
        self._held: set[str] = set()  # the digests of the images that the server has been given
        self._timeout = settings.timeout
        template = {TEMPLATE_FIELD: settings.template} if settings.template else {}
        self._common = {"model": model, **template, **settings.extra_body}

    def unable(self, cause: str) -> UnableError:
        return UnableError(f"{self.connection.model} at {self.connection.base_url} {cause}")

    @cached_property
    def card(self) -> Mapping[str, Any]:
        return self.current_card()

    def current_card(self) -> Mapping[str, Any]:
        """What the server lists under the model's name. vLLM gives `root`, a path, and `max_model_len`."""

        def listing() -> Any:
            url = f"{self.connection.base_url}/models"
            try:
                return json.loads(self.connection.send(url, None, _SHORT_TIMEOUT))
            except (StatusError, TimedOutError, ValueError) as error:
                if getattr(error, "status", None) in _NOT_READY:
                    raise
                return None  # a server need not have a list

        match self.connection.with_retries(listing):
            case {"data": [*cards]}:
                for card in cards:
                    if isinstance(card, dict) and card.get("id") == self.connection.model:
                        return card
        return {}

    @property
    def context(self) -> int | None:
        """vLLM and SGLang list it. Other servers are not tried for what only those two offer."""
        length = self.card.get("max_model_len")
        return length if isinstance(length, int) else None

    def is_greedy(self) -> bool:
        return self.accepted is None or TEMPERATURE in self.accepted

    def tokens(self, request: Request, turn: str = "") -> tuple[int, ...] | None:
        """Those of the prompt, with the start of the assistant's turn. None if the server does not tell."""
        body = self._common | chat(request, lambda picture: image_part(image_url(picture)), turn)
        match self._ask_tokenizer("tokenize", body):
            case {"tokens": [*tokens]}:
                return tuple(tokens)
        return None

    def text(self, tokens: Sequence[int] | None) -> str:
        body = {"model": self.connection.model, "tokens": tokens, **KEEP_MARKS}
        match tokens and self._ask_tokenizer("detokenize", body):
            case {"prompt": str(text)} | {"text": str(text)}:
                return text
        return ""

    def _ask_tokenizer(self, route: str, body: Mapping[str, Any]) -> Any:
        url = f"{self.connection.base_url.removesuffix('/v1')}/{route}"

        def attempt() -> Any:
            try:
                return json.loads(self.connection.send(url, body, self._timeout))
            except (StatusError, ValueError) as error:
                if getattr(error, "status", None) in _NOT_READY:
                    raise
                return None

        return self.connection.with_retries(attempt) if self.context else None

    def opens_reasoning(self) -> bool:
        return bool(opened_reasoning(self.text(self.tokens(ANY_QUESTION)), ANY_QUESTION.text))

    def require_images_in_place(self, picture: Picture) -> None:
        """For a template that takes only text, vLLM puts the images first and joins the texts as lines."""
        before, after = "Is it", "so?"
        request = Request(before + after, (picture,), 1, places=(len(before),))
        if f"{before}\n{after}" in self.text(self.tokens(request)):
            raise self.unable(
                "would move each image to the start of its question. Start vLLM with --interleave-mm-strings."
            )

    def try_hashes(self, request: Request) -> None:
        """A server that ignored a hash would answer blind, so it has to refuse one and to accept another."""

        def prompt_tokens(part_of: Callable[[Picture], dict[str, Any]]) -> int | None:
            return self._send(self._common | chat(request, part_of) | {CAP: 1}, self._timeout).prompt_tokens

        self.takes_hashes = False
        with suppress(NoReplyError, RefusedError):
            try:
                prompt_tokens(lambda _: image_part(None, uuid.uuid4().hex))
            except StatusError as error:
                if error.status in _UNKNOWN_IMAGE:
                    whole = prompt_tokens(lambda picture: image_part(image_url(picture), picture.digest))
                    self.takes_hashes = whole == prompt_tokens(_by_hash)

    def generate(self, request: Request, url_of: UrlOf, with_logprobs: bool) -> Reply:
        cap, context = request.max_new_tokens, self.context
        fields = _END_LOOPS if context and cap > _USUAL_CAP and not request.cap_is_final else {}

        def complete(cap: int) -> Completion:
            return self.complete(request, url_of, fields, cap=cap, with_logprobs=with_logprobs)

        try:
            return complete(cap).reply(request)
        except RefusedError as refusal:
            if not context or not _OF_LENGTH.search(str(refusal)):
                raise
            # Some servers refuse a cap that the prompt leaves no room for, where others clip it.
            taken = complete(1).prompt_tokens
            if taken is None or not 0 < context - taken < cap:
                raise
            return complete(context - taken).reply(request)

    def complete(
        self,
        request: Request,
        url_of: UrlOf,
        fields: Mapping[str, Any],
        turn: str = "",
        cap: int = 1,
        with_logprobs: bool = False,
    ) -> Completion:
        """What follows `turn`, the start of the assistant's. `fields` prevail over the usual ones."""
        digests = {picture.digest for picture in request.images}
        if self.takes_hashes and self.accepted and digests and digests <= self._held:
            # Whatever fails, the server may have forgotten an image.
            with suppress(RefusedError, RunError, ArgumentError):
                body = {**self._common, **chat(request, _by_hash, turn), **fields}
                return self._post(body, self.accepted, cap, with_logprobs, once=True)

        def whole(picture: Picture) -> dict[str, Any]:
            return image_part(url_of(picture), picture.digest if self.takes_hashes else None)

        try:
            body = {**self._common, **chat(request, whole, turn), **fields}
            completion = self._negotiate(body, cap, with_logprobs)
        except RefusedError as refusal:
            said = self.connection.quote(str(refusal))
            if TEMPLATE_FIELD in str(refusal) and self.accepted is None:
                cause = f"it takes no `enable_thinking` or `chat_template_args` ({refusal})"
                raise ArgumentError(self.connection.failure(cause)) from None
            if _TOO_MANY_IMAGES.search(str(refusal)):
                raise self.unable(
                    f"does not take a question's {len(request.images)} images: {said}."
                ) from None
            raise
        if self.takes_hashes:
            self._held |= digests
        return completion

    def _negotiate(self, body: Mapping[str, Any], cap: int, with_logprobs: bool) -> Completion:
        """The first reply settles which fields the server takes. Until then, a refusal may be of a field."""
        fields = self.accepted or ALL_FIELDS
        while True:
            try:
                completion = self._post(body, fields, cap, with_logprobs)
            except FilteredError:
                raise
            except RefusedError as refusal:
                if with_logprobs and self.accepted == fields and LOGPROBS in fields:
                    with_logprobs = False
                elif (other := self.accepted or without_rejected(fields, str(refusal))) != fields:
                    fields = other
                else:
                    raise
            else:
                self.accepted = self.accepted or fields
                return completion

    def _post(
        self, body: Mapping[str, Any], fields: Fields, cap: int, with_logprobs: bool, once: bool = False
    ) -> Completion:
        timeout = self._timeout * max(1, cap / _USUAL_CAP)

        def attempt() -> Completion:
            nonlocal with_logprobs
            try:
                return self._send({**options(fields, cap, with_logprobs), **body}, timeout)
            except StatusError as error:
                if error.status == 400 and CAP_REACHED.search(error.text):
                    return CUT_OFF_EMPTY
                # Log-probabilities are only a help, so a server that fails on them must not cost the reply.
                with_logprobs = with_logprobs and error.status != 500
                raise

        completion = self.connection.with_retries(attempt, once)
        self.replies += 1
        return completion

    def _send(self, body: Mapping[str, Any], timeout: float) -> Completion:
        url = f"{self.connection.base_url}/chat/completions"
        return read_completion(self.connection.send(url, body, timeout))


def _by_hash(picture: Picture) -> dict[str, Any]:
    return image_part(None, picture.digest)
