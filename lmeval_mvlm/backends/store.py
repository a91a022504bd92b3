"""Replies kept on disk as they come, so that a stopped run can go on. Nothing here deletes one.

Each process appends to a file of its own. That needs no lock, works on a network file system, and leaves at
worst a torn last line. A file's name starts with the digest of the format and the engine's identity.
"""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .request import Reply, Request

FORMAT = 1
_USUAL_CAP = 1024  # tried for a line that does not give its cap


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def request_key(request: Request) -> str:
    """Everything besides the engine that decides a reply. Stored files depend on it."""
    return digest([images_key(request), request.text, request.max_new_tokens, request.system, request.stop])


def images_key(request: Request) -> str:
    return ",".join(image.digest for image in request.images)


@dataclass
class Series:
    """The replies of one model, by request key and oldest first. A server may have several in turn."""

    name: str = ""
    replies: dict[str, Reply] = field(default_factory=dict)
    caps: set[int] = field(default_factory=set)

    def extend(self, other: "Series") -> None:
        self.replies |= other.replies
        self.caps |= other.caps

    def finished_sooner(self, request: Request) -> Reply | None:
        """A reply that ended by itself under a lower cap, and so would be the same under this one."""
        lower = [cap for cap in self.caps if cap < request.max_new_tokens]
        replies = (self.replies[key] for key, _ in self._under(lower, request))
        return next((reply for reply in replies if not reply.capped), None)

    def history(self, requests: Iterable[Request]) -> list[tuple[Request, Reply]]:
        """The replies to these requests under any cap that they allow, oldest first."""
        held: dict[str, Request] = {}
        for request in requests:
            allowed = [cap for cap in self.caps if cap <= request.max_new_tokens or not request.cap_is_final]
            held.update(self._under(allowed, request))
        return [(held[key], reply) for key, reply in self.replies.items() if key in held]

    def _under(self, caps: Iterable[int], request: Request) -> Iterator[tuple[str, Request]]:
        for cap in caps:
            capped = replace(request, max_new_tokens=cap)
            if (key := request_key(capped)) in self.replies:
                yield key, capped


class ReplyStore:
    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self._folder = folder
        self._header = {"format": FORMAT, "engine": identity}
        self._prefix = digest(self._header)

    def read(self) -> list[Series]:
        """What each of this engine's files holds, oldest first."""
        files = [_read_file(file) for file in self._folder.glob(f"{self._prefix}-*.jsonl")]
        files.sort(key=lambda file: file[0])
        return [part for _, part in files if not self._mixed_mark(part.name).exists()]

    @contextmanager
    def writer(self, series: str) -> Iterator[Callable[[str, int, Reply], None]]:
        """Give a function that has handed its reply to the operating system when it returns."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / f"{self._prefix}-{uuid.uuid4().hex}.jsonl").open("x", buffering=1) as file:
            file.write(json.dumps(self._header | {"series": series, "started": time.time()}) + "\n")

            def keep(key: str, cap: int, reply: Reply) -> None:
                line = {"key": key, "text": reply.text, "capped": reply.capped, "cap": cap}
                file.write(json.dumps(line | {"logprobs": reply.logprobs} if reply.logprobs else line) + "\n")

            yield keep

    def mark_mixed(self, series: str) -> None:
        """Keep a series that holds two models' replies from ever being read."""
        self._folder.mkdir(parents=True, exist_ok=True)
        self._mixed_mark(series).touch()

    def _mixed_mark(self, series: str) -> Path:
        return self._folder / f"{self._prefix}-{series}.mixed"


def _read_file(file: Path) -> tuple[float, Series]:
    started, part = 0.0, Series()
    with file.open("rb") as lines:
        for line in lines:
            match entry := _parse(line):
                case {"key": str(key), "text": str(text), "capped": bool(capped)}:
                    part.replies[key] = Reply(text, capped, logprobs=tuple(entry.get("logprobs", ())))
                    part.caps.add(entry.get("cap", _USUAL_CAP))
                case {"series": str(name), "started": float(when)}:
                    part.name, started = name, when
    return started, part


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None  # torn by a kill or a full disk: its request is asked again
