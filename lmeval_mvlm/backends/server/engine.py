"""Keep a server busy, in the order that suits its prefix cache, with the fields that it takes."""

import inspect
import json
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from multiprocessing import TimeoutError as PoolTimeoutError
from multiprocessing.pool import ThreadPool
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import openai

from ...pack.errors import ArgumentError
from ..arguments import json_object, template_arguments, whole_number
from ..request import Job, RefusedError, Reply, Request, RunError, UnansweredError, opened_reasoning
from .connection import Connection
from .protocol import (
    ALL_FIELDS,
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
    decoding,
    image_url,
    messages,
    options,
    read_completion,
    without_rejected,
)

_TOKENS_A_TIMEOUT = 1024
_SHORT_TIMEOUT = 10
_NOT_READY = (429, 502, 503)
_OF_LENGTH = re.compile("token|context|length", re.IGNORECASE)

# Log-probabilities cost the server time for every token, so only some requests ask for them.
_ALL_LOGPROBS_UNTIL, _THEN_ONE_IN = 32, 8
_ANY_QUESTION = "Is it so?"
_T = TypeVar("_T")


class Settings:
    """How a server is asked, whoever started it."""

    def __init__(
        self,
        concurrency: int = 32,
        max_retries: int = 6,
        timeout: int = 600,
        enable_thinking: bool | None = None,
        chat_template_args: Mapping[str, Any] | str | None = None,
        extra_body: Mapping[str, Any] | str | None = None,
    ) -> None:
        self.concurrency = whole_number("concurrency", concurrency, most=1000)
        self.retries = whole_number("max_retries", max_retries, least=0)
        self.timeout = whole_number("timeout", timeout)
        self.template = template_arguments(enable_thinking, chat_template_args)
        self.extra_body = json_object("extra_body", extra_body)
        if taken := self.extra_body.keys() & OWN_FIELDS:
            raise ArgumentError(f"`extra_body` cannot set `{min(taken)}`, which the run itself decides.")

    def identity(self) -> dict[str, Any]:
        """Those that change replies. An unset one is left out, as in the stores of earlier releases."""
        given = {"chat_template_args": self.template, "extra_body": self.extra_body}
        return {name: value for name, value in given.items() if value}


SETTING_NAMES = tuple(inspect.signature(Settings).parameters)


class Client:
    """One request at a time: a reply, or what the server says of its model."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.accepted: Fields | None = None  # known from the first reply on
        self.replies = 0
        self._timeout = settings.timeout
        template = {TEMPLATE_FIELD: settings.template} if settings.template else {}
        self._common = {"model": connection.model, **template, **settings.extra_body}

    def model_card(self) -> Mapping[str, Any]:
        """What the server lists under the model's name. vLLM gives `root`, a path, and `max_model_len`."""

        def listing() -> Any:
            try:
                return json.loads(self.connection.send("/models", None, _SHORT_TIMEOUT))
            except (openai.APIStatusError, openai.APITimeoutError, ValueError) as error:
                if getattr(error, "status_code", None) in _NOT_READY:
                    raise
                return None  # a server need not have a list

        match self.connection.with_retries(listing):
            case {"data": [*cards]}:
                for model_card in cards:
                    if isinstance(model_card, dict) and model_card.get("id") == self.connection.model:
                        return model_card
        return {}

    def rendered_prompt(self, question: str) -> str:
        """A message as the chat template renders it, if the server can tell, as vLLM and SGLang can."""
        root = self.connection.base_url.removesuffix("/v1")
        chat = self._common | {"messages": [{"role": "user", "content": question}]}
        with suppress(openai.APIError, LookupError, TypeError, ValueError):
            tokens = json.loads(self.connection.send(f"{root}/tokenize", chat, _SHORT_TIMEOUT))["tokens"]
            asked = {"model": self.connection.model, "tokens": tokens, **KEEP_MARKS}
            match json.loads(self.connection.send(f"{root}/detokenize", asked, _SHORT_TIMEOUT)):
                case {"prompt": str(prompt)} | {"text": str(prompt)}:
                    return prompt
        return ""

    def ask(self, urls: Sequence[str], request: Request, with_logprobs: bool, context: int | None) -> Reply:
        body, cap = self._common | {"messages": messages(urls, request)}, request.max_new_tokens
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
            if TEMPLATE_FIELD in str(refusal) and self.accepted is None:
                cause = f"it takes no `enable_thinking` or `chat_template_args` ({refusal})"
                raise ArgumentError(self.connection.failure(cause)) from None
            return Reply("", False, refusal=self.connection.quote(str(refusal)))
        self.replies += 1
        return completion.reply(request)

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
            except openai.BadRequestError as error:
                if not CAP_REACHED.search(error.response.text):
                    raise
                return CUT_OFF_EMPTY
            except openai.InternalServerError as error:
                # Log-probabilities are only a help, so a server that fails on them must not cost the reply.
                with_logprobs = with_logprobs and error.status_code != 500
                raise

        return self.connection.with_retries(attempt)


@dataclass(frozen=True)
class _Answered:
    request: Request
    urls: Sequence[str]  # of its images
    followers: Job  # the requests that waited for it
    reply: Reply | RunError
    others_answered: bool  # whether other replies came while this request was tried


class ServerEngine:
    weights_known = False

    def __init__(self, model: str, base_url: str, settings: Settings, *, private: bool = False) -> None:
        self._client = Client(Connection(model, base_url, settings.retries, private), settings)
        self._concurrency, self._settings = settings.concurrency, settings
        self._sent = count()

    @cached_property
    def _model_card(self) -> Mapping[str, Any]:
        return self._client.model_card()

    def identity(self) -> dict[str, Any]:
        return self._served() | self._settings.identity()

    def _served(self) -> dict[str, Any]:
        connection = self._client.connection
        return {
            "backend": "server",
            "model": connection.model,
            "base_url": connection.base_url,
            "checkpoint": self._model_card.get("root"),
        }

    def report(self) -> dict[str, Any]:
        """The decoding fields that the server accepted, which are unknown before its first reply."""
        accepted = self._client.accepted
        return {"decoding": None if accepted is None else decoding(accepted)}

    def is_greedy(self) -> bool:
        return self._client.accepted is None or TEMPERATURE in self._client.accepted

    def context(self) -> int | None:
        length = self._model_card.get("max_model_len")
        return length if isinstance(length, int) else None

    def opens_reasoning(self) -> bool:
        # Servers that do not list a context have no way to render a prompt either.
        prompt = self._client.rendered_prompt(_ANY_QUESTION) if self.context() else ""
        return bool(opened_reasoning(prompt, _ANY_QUESTION))

    def lists_another_checkpoint(self) -> bool:
        before = self._model_card.get("root")
        return before is not None and self._client.model_card().get("root", before) != before

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        ask = partial(self._client.ask, with_logprobs=True, context=self.context())
        with ThreadPool(min(self._concurrency, len(requests))) as pool:
            asked = [(_image_urls(request), request) for request in requests]
            return _wait_for(pool.starmap_async(ask, asked, 1).get)

    def answer(self, jobs: Iterable[Job]) -> Generator[tuple[Request, Reply], None, None]:
        """Send an image's first question alone, and the rest together once it has filled the server's cache.

        Sent at once, each could miss the cache and have the image encoded again. Meanwhile, free places go
        to further images. A failure is raised once the replies that can still be had are in.
        """
        unopened = _split_imageless(jobs)
        ready: deque[tuple[Request, Sequence[str]]] = deque()
        outcomes: SimpleQueue[_Answered | BaseException] = SimpleQueue()
        fatal: BaseException | None = None
        unanswered: dict[Request, RunError] = {}
        in_flight = 0
        # Unlike an executor's, this pool's threads do not hold up Ctrl-C until the server has answered.
        with ThreadPool(self._concurrency) as pool:
            send = partial(pool.apply_async, callback=outcomes.put, error_callback=outcomes.put)
            while True:
                while in_flight < self._concurrency and fatal is None:
                    if ready:
                        send(self._ask, ready.popleft())
                    elif job := next(unopened, None):
                        send(self._open, (job,))
                    else:
                        break
                    in_flight += 1
                if not in_flight:
                    break
                outcome = _wait_for(outcomes.get)
                in_flight -= 1
                if isinstance(outcome, BaseException):
                    fatal = fatal or outcome
                    continue
                request, reply = outcome.request, outcome.reply
                ready.extend((follower, outcome.urls) for follower in outcome.followers)
                if isinstance(reply, Reply):
                    yield request, reply
                elif outcome.others_answered:
                    unanswered[request] = reply
                else:
                    fatal = fatal or reply
        if fatal:
            raise fatal
        if unanswered:
            raise UnansweredError(str(next(iter(unanswered.values()))), list(unanswered))

    def _open(self, job: Job) -> _Answered:
        return self._ask(job[0], _image_urls(job[0]), followers=job[1:])

    def _ask(self, request: Request, urls: Sequence[str], followers: Job = ()) -> _Answered:
        number, before = next(self._sent), self._client.replies
        sampled = number < _ALL_LOGPROBS_UNTIL or number % _THEN_ONE_IN == 0
        # Until the first reply, each request must find out whether the server takes the field.
        with_logprobs = not self.weights_known and (sampled or self._client.accepted is None)
        reply: Reply | RunError
        try:
            reply = self._client.ask(urls, request, with_logprobs, self.context())
        except RunError as error:
            reply = error
        return _Answered(request, urls, followers, reply, self._client.replies > before)


def _split_imageless(jobs: Iterable[Job]) -> Iterator[Job]:
    """Requests without an image have no encoding to wait for."""
    for job in jobs:
        if job[0].images:
            yield job
        else:
            yield from ((request,) for request in job)


def _image_urls(request: Request) -> list[str]:
    return [image_url(picture) for picture in request.images]


def _wait_for(get: Callable[..., _T]) -> _T:
    """Python notices a Ctrl-C that comes just as a wait begins only when that wait ends, so each is short."""
    while True:
        with suppress(Empty, PoolTimeoutError):
            return get(timeout=0.2)
