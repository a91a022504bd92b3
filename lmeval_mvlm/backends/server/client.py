"""What is asked of a server: one reply, with the fields that it takes, and what it says of its model."""

import inspect
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import openai

from ...pack.errors import InputError
from ..arguments import template_arguments, whole_number
from ..contract import Question, RefusedError, Reply
from .connection import Connection
from .fields import ALL_FIELDS, LOGPROBS, Fields, options, without_rejected
from .protocol import Completion, FilteredError, messages, read_completion

_TEMPLATE_FIELD = "chat_template_kwargs"
_TOKENS_A_TIMEOUT = 1024
_SHORT_TIMEOUT = 10
_NOT_READY = (429, 502, 503)
_OF_LENGTH = re.compile("token|context|length", re.IGNORECASE)


class Settings:
    """How a server is asked, whoever started it."""

    def __init__(
        self,
        concurrency: int = 32,
        max_retries: int = 6,
        timeout: int = 600,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
    ) -> None:
        self.concurrency = whole_number("concurrency", concurrency, most=1000)
        self.retries = whole_number("max_retries", max_retries, least=0)
        self.timeout = whole_number("timeout", timeout)
        self.template = template_arguments(enable_thinking, chat_template_args)


SETTING_NAMES = tuple(inspect.signature(Settings).parameters)


class Client:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.accepted: Fields | None = None  # known from the first reply on
        self.replies = 0
        self._timeout = settings.timeout
        template = {_TEMPLATE_FIELD: settings.template} if settings.template else {}
        self._common = {"model": connection.model, **template}

    def card(self) -> Mapping[str, Any]:
        """What the server lists under the model's name. vLLM gives `root`, a path, and `max_model_len`."""

        def listing() -> Any:
            try:
                return json.loads(self.connection.send("/models", None, _SHORT_TIMEOUT))
            except (openai.APIStatusError, openai.APITimeoutError, ValueError) as error:
                if getattr(error, "status_code", None) in _NOT_READY:
                    raise
                return None  # a server need not have a list

        match self.connection.persist(listing):
            case {"data": [*cards]}:
                for card in cards:
                    if isinstance(card, dict) and card.get("id") == self.connection.model:
                        return card
        return {}

    def rendered_prompt(self, question: str) -> str:
        """A message as the chat template renders it, if the server can tell, as vLLM can."""
        root = self.connection.base_url.removesuffix("/v1")
        chat = self._common | {"messages": [{"role": "user", "content": question}]}
        with suppress(openai.APIError, LookupError, TypeError, ValueError):
            tokens = json.loads(self.connection.send(f"{root}/tokenize", chat, _SHORT_TIMEOUT))["tokens"]
            asked = {"model": self.connection.model, "tokens": tokens}
            return str(
                json.loads(self.connection.send(f"{root}/detokenize", asked, _SHORT_TIMEOUT))["prompt"]
            )
        return ""

    def ask(self, url: str, question: Question, with_logprobs: bool, context: int | None) -> Reply:
        body, cap = self._common | {"messages": messages(url, question)}, question.max_new_tokens
        try:
            try:
                completion = self._complete(body, cap, with_logprobs)
            except RefusedError as refusal:
                if not context or not _OF_LENGTH.search(str(refusal)):
                    raise
                # Some servers refuse a cap that the prompt leaves no room for, where others clip it.
                taken = self._complete(body, 1, with_logprobs).prompt_tokens
                if taken is None or not 0 < context - taken < cap:
                    raise
                completion = self._complete(body, context - taken, with_logprobs)
        except RefusedError as refusal:
            if _TEMPLATE_FIELD in str(refusal) and self.accepted is None:
                cause = f"it takes no `enable_thinking` or `chat_template_args` ({refusal})"
                raise InputError(self.connection.failure(cause)) from None
            return Reply("", False, refusal=self.connection.quote(str(refusal)))
        self.replies += 1
        return completion.reply(question)

    def _complete(self, body: Mapping[str, Any], cap: int, with_logprobs: bool) -> Completion:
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

    def _post(self, body: Mapping[str, Any], fields: Fields, cap: int, with_logprobs: bool) -> Completion:
        timeout = self._timeout * max(1, cap / _TOKENS_A_TIMEOUT)

        def attempt() -> Completion:
            nonlocal with_logprobs
            whole = {**body, **options(fields, cap, with_logprobs)}
            try:
                return read_completion(self.connection.send("/chat/completions", whole, timeout))
            except openai.InternalServerError as error:
                # Log-probabilities are only a help, so a server that fails on them must not cost the reply.
                with_logprobs = with_logprobs and error.status_code != 500
                raise

        return self.connection.persist(attempt)
