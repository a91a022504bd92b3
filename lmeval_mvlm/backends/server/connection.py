"""The way to a server: its address, the key, retries, and what each kind of failure means."""

import json
import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from ...pack.errors import ArgumentError, InputError
from ..request import RefusedError, RunError
from .protocol import NoReplyError

T = TypeVar("T")

KEY_VARIABLE = "OPENAI_API_KEY"
_ACCOUNT_HEADERS = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
MOST_CONCURRENCY = 1000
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
# With the library's own retries, each request would keep a pace of its own.
_ONLY_REDIRECTS = urllib3.Retry(
    total=None, connect=False, read=False, other=0, redirect=5, respect_retry_after_header=False
)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30


class StatusError(NoReplyError):
    def __init__(self, status: int, text: str, headers: Mapping[str, str]) -> None:
        super().__init__(f"status {status}: {text}")
        self.status, self.text, self.headers = status, text, headers

    @property
    def is_refusal(self) -> bool:
        telling = _REFUSING_IF_IT_SAYS.get(self.status)
        return self.status in _REFUSING or bool(telling and telling.search(self.text))


class TimedOutError(NoReplyError):
    """The server took the request, and sent no answer."""


class Connection:
    def __init__(self, model: str, base_url: str, retries: int, private: bool) -> None:
        """A server that is `private` to this run needs no key."""
        self.model = model
        self.base_url = _checked_url(base_url)
        self._retries = retries
        self._limiter = RateLimiter()
        environment = {} if private else os.environ
        self._key = environment.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or another character that no key has.")
        self._headers = {
            "Authorization": f"Bearer {self._key or 'none'}",
            "Content-Type": "application/json",
            **{header: environment[name] for name, header in _ACCOUNT_HEADERS.items() if name in environment},
        }
        self._pool, self._proxy_note = _pool_for(self.base_url)

    def send(self, url: str, body: Mapping[str, Any] | None, timeout: float) -> bytes:
        """One try, which gives the answer's body or raises `NoReplyError`."""
        try:
            response = self._pool.urlopen(
                "GET" if body is None else "POST",
                url,
                body=None if body is None else json.dumps(body).encode(),
                headers=self._headers,
                retries=_ONLY_REDIRECTS,
                timeout=urllib3.Timeout(connect=min(timeout, 10), read=timeout),
            )
        except urllib3.exceptions.ReadTimeoutError:
            raise TimedOutError(f"Request timed out after {timeout:g} seconds") from None
        except urllib3.exceptions.HTTPError as error:
            raise NoReplyError(f"Connection error. {error}") from None
        if response.status >= 300:
            raise StatusError(response.status, response.data.decode(errors="replace"), response.headers)
        return response.data

    def with_retries(self, attempt: Callable[[], T], once: bool = False) -> T:
        """Try until it works. Raise `RefusedError` where the server turns down the request itself."""
        failures = 0
        while True:
            try:
                return self._in_turn(attempt)
            except NoReplyError as error:
                explained, passing = self._explain(error)
                if once or not passing or failures == self._retries:
                    raise explained from None  # the original error may quote the key
                time.sleep(min(_asked_pause(error) or min(0.5 * 2**failures, 8), 120))
                failures += 1

    def _in_turn(self, attempt: Callable[[], T]) -> T:
        while True:
            with self._limiter.turn():
                sent_at = time.monotonic()
                try:
                    result = attempt()
                except StatusError as error:
                    if error.status != 429 or error.is_refusal:
                        raise
                    waited = self._limiter.slow_down(sent_at, _asked_pause(error))
                    no_credit = "insufficient_quota" in error.text
                    if no_credit or waited > self._retries * _RATE_LIMIT_SECONDS_A_RETRY:
                        self._limiter.give_up()
                        raise
                else:
                    self._limiter.speed_up()
                    return result

    def _explain(self, error: NoReplyError) -> tuple[Exception, bool]:
        """The error to raise, and whether another try may help."""
        if not isinstance(error, StatusError):
            return RunError(self.failure(str(error))), True
        status = error.status
        if error.is_refusal:
            return RefusedError(self._without_key(str(error))), False
        if status in (401, 403):
            # The answer is left out: servers quote parts of the key in it.
            advice = f"Set {KEY_VARIABLE} to a key that it accepts"
            return InputError(self.failure(f"it refused access (status {status}). {advice}")), False
        if status == 404:
            advice = "Check the model's name, and the base URL, which usually ends in /v1"
            return ArgumentError(self.failure(f"{advice} ({error})")), False
        return RunError(self.failure(str(error))), status in _PASSING or status >= 500

    def failure(self, cause: str) -> str:
        return f"No reply from {self.model} at {self.base_url}{self._proxy_note}: {self.quote(cause)}."

    def quote(self, text: str) -> str:
        line = " ".join(self._without_key(text).split())[:_LONGEST_QUOTE]
        return "".join(filter(str.isprintable, line)).rstrip(".")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, f"${KEY_VARIABLE}") if self._key else text


def _pool_for(base_url: str) -> tuple[urllib3.PoolManager, str]:
    """The connections, and for an error the words that name the proxy that they use, if any."""
    address, proxies = urlsplit(base_url), getproxies()
    host = str(address.hostname)
    scheme = address.scheme if address.scheme in proxies else "all"
    if scheme not in proxies or _is_this_machine(host) or proxy_bypass(address.netloc):
        return urllib3.PoolManager(maxsize=MOST_CONCURRENCY), ""
    name, way_round = f"`{scheme}_proxy`", f"no_proxy={host} goes round it"
    proxy = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
    if proxy.startswith("socks5") and not find_spec("socks"):
        fault = "is a SOCKS proxy, which needs `pip install PySocks`"
    else:
        with suppress(ValueError):  # its message may quote a password
            return _through(proxy), f", through the proxy in {name} ({way_round})"
        fault = "is no http, https or socks5 address"
    raise InputError(f"The proxy in {name} {fault}. Setting {way_round}.")


def _through(proxy: str) -> urllib3.PoolManager:
    if proxy.startswith("socks5"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # With the h, the proxy looks the server's name up.
        return SOCKSProxyManager(proxy.replace("socks5:", "socks5h:", 1), maxsize=MOST_CONCURRENCY)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=MOST_CONCURRENCY)


def _is_this_machine(host: str) -> bool:
    """vLLM prints its address as 0.0.0.0, which is copied from there."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _asked_pause(error: NoReplyError) -> float | None:
    headers = error.headers if isinstance(error, StatusError) else {}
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
