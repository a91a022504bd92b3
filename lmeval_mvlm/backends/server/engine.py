"""Keep a server busy, in the order that suits its prefix cache."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from multiprocessing import TimeoutError as PoolTimeoutError
from multiprocessing.pool import ThreadPool
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ..contract import Job, Question, Reply, Request, RunError, UnansweredError, opened_reasoning
from .client import Client, Settings
from .connection import Connection
from .fields import TEMPERATURE, decoding
from .protocol import image_url

# Log-probabilities cost the server time for every token, so only some requests ask for them.
_ALL_LOGPROBS_UNTIL, _THEN_ONE_IN = 32, 8
_ANY_QUESTION = "Is it so?"
_T = TypeVar("_T")


@dataclass(frozen=True)
class _Answered:
    job: Job
    url: str
    question: Question
    reply: Reply | RunError
    others_answered: bool  # whether other replies came while this request was tried


class ServerEngine:
    weights_known = False

    def __init__(self, model: str, base_url: str, settings: Settings, *, ours: bool = False) -> None:
        self._client = Client(Connection(model, base_url, settings.retries, ours), settings)
        self._concurrency, self._template = settings.concurrency, settings.template
        self._sent = count()

    @cached_property
    def _card(self) -> Mapping[str, Any]:
        return self._client.card()

    def identity(self) -> dict[str, Any]:
        return self._served() | ({"chat_template_args": self._template} if self._template else {})

    def _served(self) -> dict[str, Any]:
        connection = self._client.connection
        return {
            "backend": "server",
            "model": connection.model,
            "base_url": connection.base_url,
            "checkpoint": self._card.get("root"),
        }

    def decoding(self) -> dict[str, Any] | None:
        return None if self._client.accepted is None else decoding(self._client.accepted)

    def is_greedy(self) -> bool:
        return self._client.accepted is None or TEMPERATURE in self._client.accepted

    def context(self) -> int | None:
        length = self._card.get("max_model_len")
        return length if isinstance(length, int) else None

    def opens_reasoning(self) -> bool:
        # Servers that do not list a context have no way to render a prompt either.
        prompt = self._client.rendered_prompt(_ANY_QUESTION) if self.context() else ""
        return bool(opened_reasoning(prompt, _ANY_QUESTION))

    def lists_another_checkpoint(self) -> bool:
        before = self._card.get("root")
        return before is not None and self._client.card().get("root", before) != before

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        ask = partial(self._client.ask, with_logprobs=True, context=self.context())
        with ThreadPool(min(self._concurrency, len(requests))) as pool:
            asked = [(image_url(picture), question) for picture, question in requests]
            return _wait_for(pool.starmap_async(ask, asked, 1).get)

    def answer(self, jobs: Iterable[Job]) -> Generator[tuple[Job, Question, Reply], None, None]:
        """Send an image's first question alone, and the rest together once it has filled the server's cache.

        Sent at once, each could miss the cache and have the image encoded again. Meanwhile, free places go
        to further images. A failure is raised once the replies that can still be had are in.
        """
        unopened = iter(jobs)
        ready: deque[tuple[Job, str, Question]] = deque()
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
                job, question, reply = outcome.job, outcome.question, outcome.reply
                if question is job.questions[0]:
                    ready.extend((job, outcome.url, other) for other in job.questions[1:])
                if isinstance(reply, Reply):
                    yield job, question, reply
                elif outcome.others_answered:
                    unanswered[job.picture, question] = reply
                else:
                    fatal = fatal or reply
        if fatal:
            raise fatal
        if unanswered:
            raise UnansweredError(str(next(iter(unanswered.values()))), list(unanswered))

    def _open(self, job: Job) -> _Answered:
        return self._ask(job, image_url(job.picture), job.questions[0])

    def _ask(self, job: Job, url: str, question: Question) -> _Answered:
        number, before = next(self._sent), self._client.replies
        sampled = number < _ALL_LOGPROBS_UNTIL or number % _THEN_ONE_IN == 0
        # Until the first reply, each request must find out whether the server takes the field.
        with_logprobs = not self.weights_known and (sampled or self._client.accepted is None)
        reply: Reply | RunError
        try:
            reply = self._client.ask(url, question, with_logprobs, self.context())
        except RunError as error:
            reply = error
        return _Answered(job, url, question, reply, self._client.replies > before)


def _wait_for(get: Callable[..., _T]) -> _T:
    """Python notices a Ctrl-C that comes just as a wait begins only when that wait ends, so each is short."""
    while True:
        with suppress(Empty, PoolTimeoutError):
            return get(timeout=0.2)
