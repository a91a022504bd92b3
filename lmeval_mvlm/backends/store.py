"""Replies kept on disk as they come, so that a stopped run can go on. Nothing here deletes one.

Each process appends to a file of its own. That needs no lock, works on a network file system, and leaves at
worst a torn last line. A file's name starts with the digest of the format and the engine's identity.
"""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TextIO

from ..pack.images import Picture
from .arguments import without_keys
from .request import Likelihood, Reply, Request

FORMAT = 1
_USUAL_CAP = 1024  # tried for a line that does not give its cap

History = Sequence[tuple[Request, Reply]]  # oldest first


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def request_key(request: Request) -> str:
    """Everything besides the engine that decides a reply. Stored files depend on it."""
    plain = [images_key(request), request.text, request.max_new_tokens, request.system, request.stop]
    further = _further_fields(request)
    return digest([*plain, further] if further else plain)


def _further_fields(request: Request) -> dict[str, Any]:
    """Only those that are set, so that other requests keep the keys of earlier releases."""
    fields = {"places": request.places, "answers": request.answers, "opening": request.opening}
    return {name: value for name, value in fields.items() if value}


def images_key(request: Request) -> str:
    return ",".join(image.digest for image in request.images)


@dataclass
class Series:
    """The replies of one model, by request key and oldest first. A server may have several in turn."""

    name: str = ""
    replies: dict[str, Reply] = field(default_factory=dict)
    caps: set[int] = field(default_factory=set)
    witnesses: list[Request] = field(default_factory=list)  # kept whole, so a run of any tasks can ask them

    def extend(self, other: "Series") -> None:
        self.replies |= other.replies
        self.caps |= other.caps
        self.witnesses += other.witnesses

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


@dataclass
class Part(Series):
    """What one file holds of a series."""

    started: float = 0.0
    records_finish: bool = False  # 0.1 and 0.2 did not, so any of their runs may have finished
    finished: set[str] = field(default_factory=set)  # the keys that a finished run has used


def unfinished_keys(parts: Iterable[Part]) -> dict[str, str]:
    """The keys whose newest reply no finished run has used, each with the name of that reply's series."""
    names: dict[str, str] = {}
    for part in parts:
        names |= dict.fromkeys(part.replies, part.name)
        for key in part.finished if part.records_finish else part.replies:
            names.pop(key, None)
    return names


class ReplyStore:
    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self._folder = folder
        self._header = _header(FORMAT, identity)
        self._prefix = digest(self._header)
        self._written: list[Path] = []

    def read(self) -> list[Part]:
        """What each of this engine's files holds, oldest first."""
        files = [file for file in self._folder.glob("*-*.jsonl") if self._is_own(file)]
        prefixes = {self._prefix, *(file.name.partition("-")[0] for file in files)}
        unmixed = (file for file in files if not file.with_suffix(".mixed").exists())
        parts = sorted(map(_read_file, unmixed), key=lambda part: part.started)
        return [
            part
            for part in parts
            if not any(self._mixed_mark(prefix, part.name).exists() for prefix in prefixes)
        ]

    def _is_own(self, file: Path) -> bool:
        """0.1 and 0.2 named a server's files after its address too."""
        if file.name.startswith(self._prefix):
            return True
        with file.open("rb") as lines:
            match _parse(lines.readline()):
                case {"format": version, "engine": {"base_url": _} as identity}:
                    return digest(_header(version, identity)) == self._prefix
        return False

    @contextmanager
    def writer(self, series: str) -> Iterator[Callable[[str, int, Reply], None]]:
        """Give a function that has handed its reply to the operating system when it returns."""
        with self._new_file(series) as file:
            yield lambda key, cap, reply: _write_line(file, _reply_line(key, cap, reply))

    def mark_finished(self, series: str, history: History, witnesses: History) -> None:
        """Record that a run has used these replies, and keep a few of its requests with their images."""
        with self._new_file(series) as file:
            _write_line(file, {"finished": [request_key(request) for request, _ in history]})
            for request, reply in witnesses:
                for picture in request.images:
                    _image_file(self._folder, picture.digest).write_bytes(picture.read())
                images = [picture.digest for picture in request.images]
                whole = {
                    "text": request.text,
                    "images": images,
                    "system": request.system,
                    "stop": request.stop,
                    **_further_fields(request),
                }
                line = _reply_line(request_key(request), request.max_new_tokens, reply)
                _write_line(file, line | {"request": whole})

    @contextmanager
    def _new_file(self, series: str) -> Iterator[TextIO]:
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"{self._prefix}-{uuid.uuid4().hex}.jsonl"
        self._written.append(path)
        with path.open("x", buffering=1) as file:
            _write_line(
                file, self._header | {"series": series, "started": time.time(), "records_finish": True}
            )
            yield file

    def mark_written_as_mixed(self) -> None:
        """Keep what this run has stored from ever being read, and leave the rest of its series."""
        for path in self._written:
            path.with_suffix(".mixed").touch()

    def mark_mixed(self, series: str) -> None:
        """Keep a series that holds two models' replies from ever being read."""
        self._folder.mkdir(parents=True, exist_ok=True)
        self._mixed_mark(self._prefix, series).touch()

    def _mixed_mark(self, prefix: str, series: str) -> Path:
        return self._folder / f"{prefix}-{series}.mixed"


def _header(version: object, identity: Mapping[Any, Any]) -> dict[str, Any]:
    """A server's address is no part of its model, so a run can go on at another."""
    engine = {name: value for name, value in identity.items() if name != "base_url"}
    return {"format": version, "engine": without_keys(engine)}


def engines_in(folder: Path) -> list[dict[str, Any]]:
    """The identity of each engine that has stored replies there."""
    engines = {}
    for file in folder.glob("*.jsonl"):
        with file.open("rb") as lines:
            match _parse(lines.readline()):
                case {"engine": dict(identity)}:
                    engines[digest(identity)] = identity
    return list(engines.values())


def _reply_line(key: str, cap: int, reply: Reply) -> dict[str, Any]:
    line = {"key": key, "text": reply.text, "capped": reply.capped, "cap": cap}
    if reply.likelihoods:
        line["likelihoods"] = [(each.logprob, each.greedy, each.tokens) for each in reply.likelihoods]
    return line | {"logprobs": reply.logprobs} if reply.logprobs else line


def _write_line(file: TextIO, line: Mapping[str, Any]) -> None:
    file.write(json.dumps(line) + "\n")


def _image_file(folder: Path, image_digest: str) -> Path:
    return folder / f"{image_digest}.image"


def _read_file(file: Path) -> Part:
    part = Part()
    with file.open("rb") as lines:
        for line in lines:
            match entry := _parse(line):
                case {"key": str(key), "text": str(text), "capped": bool(capped)}:
                    likelihoods = tuple(
                        Likelihood(logprob, greedy, tuple(tokens))
                        for logprob, greedy, tokens in entry.get("likelihoods", ())
                    )
                    logprobs = tuple(entry.get("logprobs", ()))
                    part.replies[key] = Reply(text, capped, logprobs=logprobs, likelihoods=likelihoods)
                    part.caps.add(entry.get("cap", _USUAL_CAP))
                    if "request" in entry:
                        part.witnesses.append(_read_request(entry["request"], entry["cap"], file.parent))
                case {"series": str(name), "started": float(when)}:
                    part.name, part.started, part.records_finish = name, when, "records_finish" in entry
                case {"finished": list(keys)}:
                    part.finished.update(keys)
    return part


def _read_request(whole: Mapping[str, Any], cap: int, folder: Path) -> Request:
    images = tuple(Picture(name, _image_file(folder, name).read_bytes) for name in whole["images"])
    return Request(
        whole["text"],
        images,
        cap,
        whole["system"],
        tuple(whole["stop"]),
        places=tuple(whole.get("places", ())),
        answers=tuple(whole.get("answers", ())),
        opening=whole.get("opening", ""),
    )


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None  # torn by a kill or a full disk: its request is asked again
