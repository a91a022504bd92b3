"""Keep servers busy, in the order that suits their prefix caches.

An image's first question is sent alone, and the rest follow it to the same server once it has filled the
cache. Sent at once, each could miss the cache and have the image encoded again.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from ..request import Job, Reply, Request, RunError, UnansweredError
from .client import UrlOf
from .protocol import image_url

_T = TypeVar("_T")
_R = TypeVar("_R")

# Each of several servers starts with this many, so that a slow one has not taken its fill before it shows.
_FIRST_REQUESTS = 8
_SLOW_SHARE = 0.1  # of the time-out. While replies take longer, a server is full


@dataclass(eq=False)
class Lane:
    """A server, and the work that it has been dealt."""

    ask: Callable[[Request, UrlOf], Reply]
    least: int  # requests at once
    most: int
    timeout: float
    extra: int = 0  # requests at once beyond `least`
    in_flight: int = 0
    backlog: int = 0  # the unanswered requests of its jobs
    replies: int = 0
    ready: deque[tuple[Request, UrlOf]] = field(default_factory=deque)

    @property
    def limit(self) -> int:
        return self.least + self.extra

    @property
    def pace(self) -> int:
        return _FIRST_REQUESTS + self.replies

    def count_reply(self, seconds: float) -> None:
        self.replies += 1
        change = 1 if seconds < _SLOW_SHARE * self.timeout else -1
        self.extra = min(max(self.extra + change, 0), self.most - self.least)

    def wants_a_job(self) -> bool:
        """Early enough to have followers ready, yet not so many images that the cache would lose some."""
        return self.backlog < 2 * self.limit or (not self.ready and self.in_flight < self.least)


@dataclass(frozen=True)
class _Answered:
    lane: Lane
    job: Job  # the request, and those that waited for it
    url_of: UrlOf
    reply: Reply | RunError
    seconds: float
    others_answered: bool  # whether its server gave other replies while it was tried


class Dispatcher:
    def __init__(
        self, jobs: Iterable[Job], lanes: list[Lane], on_loss: Callable[[Lane, RunError], None]
    ) -> None:
        self._unopened = deque(_split_imageless(jobs))
        self._lanes, self._on_loss = lanes, on_loss
        self._left = sum(map(len, self._unopened))
        self._tried_again: set[Request] = set()
        self._unanswered: dict[Request, RunError] = {}
        self._fatal: BaseException | None = None
        _allow_open_files(2 * sum(lane.most for lane in lanes))

    def replies(self) -> Generator[tuple[Request, Reply], None, None]:
        """A failure is raised once the replies that can still be had are in."""
        with closing(_Threads[_Answered]()) as threads:
            while True:
                for lane in self._lanes if self._fatal is None else ():
                    while sent := self._next_for(lane):
                        threads.start(partial(_ask, lane, *sent))
                # What a lost server still has in flight comes back to be dealt again.
                if not threads.running:
                    break
                outcome = threads.next_outcome()
                if isinstance(outcome, BaseException):
                    self._fatal = self._fatal or outcome
                    continue
                self._take_in(outcome)
                if isinstance(outcome.reply, Reply):
                    yield outcome.job[0], outcome.reply
        if self._fatal:
            raise self._fatal
        if self._unanswered:
            raise UnansweredError(str(next(iter(self._unanswered.values()))), list(self._unanswered))

    def _next_for(self, lane: Lane) -> tuple[Job, UrlOf] | None:
        if lane.in_flight >= (min(lane.limit, lane.pace) if len(self._lanes) > 1 else lane.limit):
            return None
        if self._unopened and lane.wants_a_job() and self._is_within_share(lane):
            job = self._unopened.popleft()
            lane.backlog += len(job)
            lane.in_flight += 1
            return job, cache(image_url)
        if not lane.ready:
            return None
        request, url_of = lane.ready.popleft()
        lane.in_flight += 1
        return (request,), url_of

    def _is_within_share(self, lane: Lane) -> bool:
        """Of the requests that are left, each server may hold as large a share as it has answered."""
        return lane.backlog * sum(each.pace for each in self._lanes) < lane.pace * self._left

    def _take_in(self, outcome: _Answered) -> None:
        lane, reply = outcome.lane, outcome.reply
        request, *followers = outcome.job
        lane.in_flight -= 1
        lane.backlog -= 1
        lane.ready.extend((follower, outcome.url_of) for follower in followers)
        if isinstance(reply, Reply):
            self._left -= 1
            lane.count_reply(outcome.seconds)
        elif lane in self._lanes:
            self._failed(outcome, reply)
        else:
            lane.ready.append((request, outcome.url_of))
        if lane not in self._lanes:
            self._deal_again(lane)

    def _failed(self, outcome: _Answered, error: RunError) -> None:
        lane, request = outcome.lane, outcome.job[0]
        if len(self._lanes) > 1 and not outcome.others_answered:
            self._lanes.remove(lane)
            self._on_loss(lane, error)
            lane.ready.append((request, outcome.url_of))
        elif not outcome.others_answered:
            self._fatal = self._fatal or error
        elif len(self._lanes) > 1 and request not in self._tried_again:
            # Its server may have died just after those other replies.
            self._tried_again.add(request)
            self._unopened.appendleft((request,))
        else:
            self._left -= 1
            self._unanswered[request] = error

    def _deal_again(self, lost: Lane) -> None:
        by_job: dict[UrlOf, list[Request]] = {}
        for request, url_of in lost.ready:
            by_job.setdefault(url_of, []).append(request)
        lost.ready.clear()
        self._unopened.extendleft(map(tuple, by_job.values()))


def _ask(lane: Lane, job: Job, url_of: UrlOf) -> _Answered:
    started, before = time.monotonic(), lane.replies
    reply: Reply | RunError
    try:
        reply = lane.ask(job[0], url_of)
    except RunError as error:
        reply = error
    return _Answered(lane, job, url_of, reply, time.monotonic() - started, lane.replies > before)


def _allow_open_files(wanted: int) -> None:
    """Each request at a server holds a socket, and a process may start with a limit as low as 256."""
    with suppress(ImportError, OSError, ValueError):
        import resource  # Windows has neither the module nor the limit

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


def _split_imageless(jobs: Iterable[Job]) -> Iterator[Job]:
    """Requests without an image have no encoding to wait for."""
    for job in jobs:
        if job[0].images:
            yield job
        else:
            yield from ((request,) for request in job)


class _Threads(Generic[_T]):
    """As many as there is work for. Unlike an executor's, they do not hold up Ctrl-C until it is done."""

    def __init__(self) -> None:
        self._work: SimpleQueue[Callable[[], _T] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[_T | BaseException] = SimpleQueue()
        self._count = self.running = 0

    def start(self, work: Callable[[], _T]) -> None:
        self._work.put(work)
        self.running += 1
        if self.running > self._count:
            self._count += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while work := self._work.get():
            try:
                self._outcomes.put(work())
            except BaseException as error:  # noqa: BLE001 (raised by whoever waits for it)
                self._outcomes.put(error)

    def next_outcome(self) -> _T | BaseException:
        self.running -= 1
        # Python notices a Ctrl-C that comes just as a wait begins only when that wait ends, so each is short.
        while True:
            with suppress(Empty):
                return self._outcomes.get(timeout=0.2)

    def close(self) -> None:
        for _ in range(self._count):
            self._work.put(None)


def in_threads(work: Callable[[_T], _R], items: Sequence[_T], at_once: int) -> list[_R]:
    """The results in order. The first failure is raised at once."""
    waiting, results = deque(enumerate(items)), dict[int, _R]()

    def numbered(number: int, item: _T) -> tuple[int, _R]:
        return number, work(item)

    with closing(_Threads[tuple[int, _R]]()) as threads:
        while waiting or threads.running:
            while waiting and threads.running < at_once:
                threads.start(partial(numbered, *waiting.popleft()))
            outcome = threads.next_outcome()
            if isinstance(outcome, BaseException):
                raise outcome
            results[outcome[0]] = outcome[1]
    return [results[number] for number in range(len(items))]
