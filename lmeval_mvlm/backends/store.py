"""Replies kept on disk as they come, so that a stopped run can go on.

Each process appends to a file of its own. That needs no lock, works on a network file system, and leaves at
worst a torn last line. A file's name starts with the digest of the format and the engine's identity.
"""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .contract import Question, Reply

FORMAT = 1


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def request_key(image: str, question: Question) -> str:
    """Everything besides the engine that decides a reply. Stored files depend on it."""
    return digest([image, question.text, question.max_new_tokens, question.system, question.stop])


class ReplyStore:
    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self._folder = folder
        self._header = {"format": FORMAT, "engine": identity}
        self._prefix = digest(self._header)

    def read(self) -> dict[str, Reply]:
        """This engine's stored replies, by request key."""
        replies = {}
        for file in self._files():
            with file.open("rb") as lines:
                for line in lines:
                    match _parse(line):
                        case {"key": str(key), "text": str(text), "capped": bool(capped)}:
                            replies[key] = Reply(text, capped)
        return replies

    @contextmanager
    def writer(self) -> Iterator[Callable[[str, Reply], None]]:
        """Give a function that has handed its reply to the operating system when it returns."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / f"{self._prefix}-{uuid.uuid4().hex}.jsonl").open("x", buffering=1) as file:
            file.write(json.dumps(self._header) + "\n")

            def keep(key: str, reply: Reply) -> None:
                file.write(json.dumps({"key": key, "text": reply.text, "capped": reply.capped}) + "\n")

            yield keep

    def discard(self, keys: Iterable[str]) -> None:
        """Forget some replies. The others may belong to a run that is yet to be resumed."""
        files, replies = self._files(), self.read()
        try:
            if others := replies.keys() - keys:
                with self.writer() as keep:
                    for key in others:
                        keep(key, replies[key])
        finally:
            for file in files:
                file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._prefix}-*.jsonl"))


def _parse(line: bytes) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None  # torn by a kill or a full disk: its request is asked again
