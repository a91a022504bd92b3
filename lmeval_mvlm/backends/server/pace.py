"""One pace for all requests to a server, so that they slow down together when it asks for that."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30


class Pace:
    """A rate limit pauses every request and halves the number at the server. Replies raise it again."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._places = math.inf
        self._running = 0
        self._pause = _FIRST_PAUSE
        self._slowed_at = self._resumes_at = -math.inf
        self._limited_since: float | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while (left := self._resumes_at - time.monotonic()) > 0 or self._running + 1 > self._places:
                self._changed.wait(left if left > 0 else None)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def speed_up(self) -> None:
        with self._changed:
            self._places += 1 / self._places
            self._pause, self._limited_since = _FIRST_PAUSE, None

    def slow_down(self, sent_at: float, asked_pause: float | None) -> float:
        """Give the seconds that will have gone by without a reply when the pause is over."""
        with self._changed:
            now = time.monotonic()
            # Requests that were under way together tell of one excess.
            if sent_at >= self._slowed_at:
                self._slowed_at, self._places = now, max(1, min(self._places, self._running) / 2)
                self._resumes_at = max(self._resumes_at, now + (asked_pause or self._pause))
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self._resumes_at = max(self._resumes_at, now + (asked_pause or 0))
            self._limited_since = self._limited_since or now
            return self._resumes_at - self._limited_since

    def give_up(self) -> None:
        """Let the waiting requests go, so that each learns of the failure."""
        with self._changed:
            self._resumes_at, self._places = -math.inf, math.inf
            self._changed.notify_all()
