"""The way to a server: its address, the key, retries, and what each kind of failure means."""

import math
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import openai

from ...pack.errors import ArgumentError, InputError
from ..request import RefusedError, RunError
from .protocol import NoReplyError

T = TypeVar("T")

KEY_VARIABLE = "OPENAI_API_KEY"
_LONGEST_QUOTE = 400
_RATE_LIMIT_SECONDS_A_RETRY = 120
_PASSING = (408, 409)
_REFUSING = (400, 413, 415, 422, 451)
# Some servers give these statuses too for a field, a content or a length that they will never take.
_REFUSING_IF_IT_SAYS = {
    403: re.compile("logprobs|moderation|flagged|content.(?:policy|filter)", re.IGNORECASE),
    429: re.compile("request too large", re.IGNORECASE),
    500: re.compile("context.(?:length|size|window)", re.IGNORECASE),
}

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30


class Connection:
    def __init__(self, model: str, base_url: str, retries: int, private: bool) -> None:
        """A server that is `private` to this run needs no key."""
        self.model = model
        self.base_url = _checked_url(base_url)
        self._retries = retries
        self._limiter = RateLimiter()
        self._key = "" if private else os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or another character that no key has.")
        http_client, self._proxy_note = _http_client(self.base_url)
        self._openai = openai.OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            max_retries=0,  # with the client's own retries, each request would keep a pace of its own
            http_client=http_client,
        )

    def send(self, path: str, body: Mapping[str, Any] | None, timeout: float) -> bytes:
        options: openai.RequestOptions = {"timeout": openai.Timeout(timeout, connect=min(timeout, 10))}
        if body is None:
            return self._openai.get(path, cast_to=bytes, options=options)
        # Not `chat.completions.create`, which spends milliseconds walking the body's types.
        return self._openai.post(path, body=body, cast_to=bytes, options=options)

    def with_retries(self, attempt: Callable[[], T]) -> T:
        """Try until it works. Raise `RefusedError` where the server turns down the request itself."""
        failures = 0
        while True:
            try:
                return self._in_turn(attempt)
            except (NoReplyError, openai.APIError) as error:
                explained, passing = self._explain(error)
                if not passing or failures == self._retries:
                    raise explained from None  # the original error may quote the key
                time.sleep(min(_asked_pause(error) or min(0.5 * 2**failures, 8), 120))
                failures += 1

    def _in_turn(self, attempt: Callable[[], T]) -> T:
        while True:
            with self._limiter.turn():
                sent_at = time.monotonic()
                try:
                    result = attempt()
                except openai.RateLimitError as error:
                    if _is_refusal(error):
                        raise
                    waited = self._limiter.slow_down(sent_at, _asked_pause(error))
                    no_credit = error.code == "insufficient_quota"
                    if no_credit or waited > self._retries * _RATE_LIMIT_SECONDS_A_RETRY:
                        self._limiter.give_up()
                        raise
                else:
                    self._limiter.speed_up()
                    return result

    def _explain(self, error: NoReplyError | openai.APIError) -> tuple[Exception, bool]:
        """The error to raise, and whether another try may help."""
        if not isinstance(error, openai.APIStatusError):
            return RunError(self.failure(f"{error} {error.__cause__ or ''}")), True
        status, text = error.status_code, error.response.text
        if _is_refusal(error):
            return RefusedError(f"status {status}: {self._without_key(text)}"), False
        if status in (401, 403):
            # The answer is left out: servers quote parts of the key in it.
            advice = f"Set {KEY_VARIABLE} to a key that it accepts"
            return InputError(self.failure(f"it refused access (status {status}). {advice}")), False
        if status == 404:
            advice = "Check the model's name, and the base URL, which usually ends in /v1"
            return ArgumentError(self.failure(f"{advice} (status 404: {text})")), False
        return RunError(self.failure(f"status {status}: {text}")), status in _PASSING or status >= 500

    def failure(self, cause: str) -> str:
        return f"No reply from {self.model} at {self.base_url}{self._proxy_note}: {self.quote(cause)}."

    def quote(self, text: str) -> str:
        line = " ".join(self._without_key(text).split())[:_LONGEST_QUOTE]
        return "".join(filter(str.isprintable, line)).rstrip(".")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, f"${KEY_VARIABLE}") if self._key else text


def _http_client(base_url: str) -> tuple[Any, str]:
    """The client, and for an error the words that name the proxy that it uses, if any."""
    address = urlsplit(base_url)
    host = str(address.hostname)
    proxies: dict[str, str] = {
        scheme: f"`{scheme}_proxy`" for scheme in getproxies() if scheme in ("http", "https", "all")
    }
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxies:
        return None, ""
    if not proxy or _is_this_machine(host) or proxy_bypass(address.netloc):
        # Only the proxies are to be ignored, and not SSL_CERT_FILE.
        return openai.DefaultHttpxClient(trust_env=False, verify=ssl.create_default_context()), ""
    way_round = f"no_proxy={host} goes round it"
    try:
        return openai.DefaultHttpxClient(), f", through the proxy in {proxy} ({way_round})"
    except ImportError:
        fault = "is a SOCKS proxy, which needs `pip install socksio`"
    except Exception:  # noqa: BLE001 (the client's own kind, with a message that may quote a password)
        fault = "is no http, https or socks5 address"
    raise InputError(f"The proxy in {' or '.join(proxies.values())} {fault}. Setting {way_round}.")


def _is_this_machine(host: str) -> bool:
    """vLLM prints its address as 0.0.0.0, which is copied from there."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_refusal(error: openai.APIStatusError) -> bool:
    telling = _REFUSING_IF_IT_SAYS.get(error.status_code)
    return error.status_code in _REFUSING or bool(telling and telling.search(error.response.text))


def _asked_pause(error: Exception) -> float | None:
    headers = error.response.headers if isinstance(error, openai.APIStatusError) else {}
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _checked_url(base_url: str) -> str:
    """The address is never quoted in an error, since it may hold a password."""
    if "@" in base_url or "?" in base_url:
        raise ArgumentError(
            "The base URL is written to the results, so it may hold no user, password or query. "
            f"Put the key in {KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ArgumentError("The base URL must look like http://127.0.0.1:8000/v1.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class RateLimiter:
    """One for all requests. A rate limit pauses them and halves their number, and replies raise it again."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._concurrency = math.inf
        self._running = 0
        self._pause = _FIRST_PAUSE
        self._slowed_at = self._resumes_at = -math.inf
        self._limited_since: float | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while (left := self._resumes_at - time.monotonic()) > 0 or self._running + 1 > self._concurrency:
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
            self._concurrency += 1 / self._concurrency
            self._pause, self._limited_since = _FIRST_PAUSE, None

    def slow_down(self, sent_at: float, asked_pause: float | None) -> float:
        """Give the seconds that will have gone by without a reply when the pause is over."""
        with self._changed:
            now = time.monotonic()
            # Requests that were under way together tell of one excess.
            if sent_at >= self._slowed_at:
                self._slowed_at, self._concurrency = now, max(1, min(self._concurrency, self._running) / 2)
                self._resumes_at = max(self._resumes_at, now + (asked_pause or self._pause))
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self._resumes_at = max(self._resumes_at, now + (asked_pause or 0))
            self._limited_since = self._limited_since or now
            return self._resumes_at - self._limited_since

    def give_up(self) -> None:
        """Let the waiting requests go, so that each learns of the failure."""
        with self._changed:
            self._resumes_at, self._concurrency = -math.inf, math.inf
            self._changed.notify_all()
