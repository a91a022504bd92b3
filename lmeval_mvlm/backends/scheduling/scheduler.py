"""A run's requests from start to end: which stored replies to trust, the asking, and the check after it."""

import logging
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...pack.errors import InputError
from ..contract import Engine, Reply, Request, RunError, Server
from .asking import Asker
from .ranks import Ranks
from .same_model import Verdict, check, recognise
from .store import ReplyStore, Series, digest, request_key
from .thinking import let_thoughts_finish

logger = logging.getLogger("lm_eval.models.mvlm")


@dataclass(frozen=True)
class Answers:
    replies: list[Reply]  # one for each request, in order
    asked: int  # the distinct requests that an engine answered
    reused: int  # the requests that the store answered
    extended: int  # the requests that got a larger budget
    same_model: bool  # False if a server's replies vary too much to show that it kept its model


def answer_all(requests: Sequence[Request], engine: Engine, store: Path | None, ranks: Ranks) -> Answers:
    """Every rank passes all the requests and gets all the replies."""
    identity = engine.identity()
    if ranks.count > 1:
        keys = [request_key(picture.digest, question) for picture, question in requests]
        if len(set(ranks.exchange(digest([identity, keys])))) > 1:
            raise InputError(
                "The processes of this run differ in their model, data or settings. Make them alike."
            )
    kept = ReplyStore(store, identity) if store else None
    stored = _stored(kept, ranks)
    server = engine if isinstance(engine, Server) and not engine.weights_known else None
    names = ranks.from_first(lambda: _of_this_model(stored, requests, server)) if server else [""]
    series = Series(names[-1])
    for name in names:
        series.extend(stored.get(name, Series()))
    asker = Asker(engine, series, kept, ranks)
    replies = asker.replies(dict(enumerate(requests)), "Asking")
    extended = let_thoughts_finish(requests, replies, asker, engine)
    verdict = Verdict.SAME
    if server and asker.asked:
        verdict = ranks.from_first(lambda: check(server, series.history(requests)))
    if verdict is Verdict.CHANGED:
        if kept:
            for name in names:
                kept.mark_mixed(name)
        raise RunError(
            "The server no longer answers as it did earlier in this run, so its model has changed. "
            "Nothing is scored, and the next run asks everything again.",
            resumable=False,
        )
    reused = len(requests) - len(asker.asked_places)
    return Answers(list(replies.values()), len(asker.asked), reused, extended, verdict is Verdict.SAME)


def _stored(kept: ReplyStore | None, ranks: Ranks) -> dict[str, Series]:
    """Every rank's series by name, with the one that was last added to at the end."""
    stored: dict[str, Series] = {}
    for parts in ranks.exchange(kept.read() if kept else []):
        for part in parts:
            stored[part.name] = stored.pop(part.name, Series(part.name))
            stored[part.name].extend(part)
    return stored


def _of_this_model(stored: dict[str, Series], requests: Sequence[Request], server: Server) -> list[str]:
    """The names of its series, oldest first, or else a new one. Runs of other tasks each began their own."""
    histories = {name: held for name in reversed(stored) if (held := stored[name].history(requests))}
    found = recognise(server, histories, stored)
    if histories and not found:
        logger.warning("The server does not repeat its stored replies, so none of them is used.")
    return [name for name in stored if name in found] or [uuid.uuid4().hex]
