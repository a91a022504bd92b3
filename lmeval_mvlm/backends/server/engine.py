"""Keep a server busy, in the order that suits its prefix cache."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import Any

from ..contract import Job, Question, Reply
from .client import Client
from .protocol import image_url


@dataclass(frozen=True)
class _Answered:
    job: Job
    url: str
    question: Question
    reply: Reply


class ServerEngine:
    def __init__(self, model: str, base_url: str, concurrency: int, retries: int, timeout: float) -> None:
        self.client = Client(model, base_url, retries, timeout)
        self._concurrency = concurrency

    def identity(self) -> dict[str, Any]:
        return {
            "backend": "server",
            "model": self.client.model,
            "base_url": self.client.base_url,
            "checkpoint": self._checkpoint,
        }

    @cached_property
    def _checkpoint(self) -> str | None:
        return self.client.checkpoint()

    def answer(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Question, Reply]]:
        """Send an image's first question alone, and the rest together once it has filled the server's cache.

        Sent at once, each could miss the cache and have the image encoded again. Meanwhile, free places go
        to further images.
        """
        unopened = iter(jobs)
        ready: deque[tuple[Job, str, Question]] = deque()
        outcomes: SimpleQueue[_Answered | BaseException] = SimpleQueue()
        failure: BaseException | None = None
        in_flight = 0
        # Unlike an executor's, this pool's threads do not hold up Ctrl-C until the server has answered.
        with ThreadPool(self._concurrency) as pool:
            send = partial(pool.apply_async, callback=outcomes.put, error_callback=outcomes.put)
            while True:
                while in_flight < self._concurrency and failure is None:
                    if ready:
                        send(self._ask, ready.popleft())
                    elif job := next(unopened, None):
                        send(self._open, (job,))
                    else:
                        break
                    in_flight += 1
                if not in_flight:
                    break
                outcome = outcomes.get()
                in_flight -= 1
                if isinstance(outcome, BaseException):
                    failure = failure or outcome  # raised once the replies under way are in
                    continue
                job = outcome.job
                if outcome.question is job.questions[0]:
                    ready.extend((job, outcome.url, question) for question in job.questions[1:])
                yield job, outcome.question, outcome.reply
        if failure:
            raise failure

    def _open(self, job: Job) -> _Answered:
        return self._ask(job, image_url(job.picture), job.questions[0])

    def _ask(self, job: Job, url: str, question: Question) -> _Answered:
        return _Answered(job, url, question, self.client.ask(url, question))
