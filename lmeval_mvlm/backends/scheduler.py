"""Ask each distinct request once, image by image, in however many processes there are."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ..pack.errors import InputError
from ..pack.images import Picture
from .contract import Engine, Job, Question, Reply
from .ranks import Ranks
from .store import ReplyStore, digest, request_key

Request = tuple[Picture, Question]


@dataclass(frozen=True)
class Answers:
    replies: list[Reply]  # one for each request, in order
    keys: list[str]  # theirs in the store
    asked: int  # the distinct requests that an engine answered
    reused: int  # the requests that the store answered


def answer_all(requests: Sequence[Request], engine: Engine, store: Path | None, ranks: Ranks) -> Answers:
    """Every rank passes all the requests and gets all the replies."""
    keys = [request_key(picture.digest, question) for picture, question in requests]
    identity = engine.identity()
    if len(set(ranks.exchange(digest([identity, keys])))) > 1:
        raise InputError(
            "The processes of this run differ in their model, data or settings. Make them alike."
        )
    kept = ReplyStore(store, identity) if store else None
    stored = _pooled(kept.read() if kept else {}, ranks)
    wanted = {key: request for key, request in zip(keys, requests, strict=True) if key not in stored}
    jobs = _share(_jobs(wanted), ranks)
    fresh = _pooled(dict(_ask(jobs, engine, kept, ranks)) if jobs else {}, ranks)
    replies = stored | fresh
    return Answers([replies[key] for key in keys], keys, len(fresh), sum(key in stored for key in keys))


def _pooled(replies: dict[str, Reply], ranks: Ranks) -> dict[str, Reply]:
    return {key: reply for share in ranks.exchange(replies) for key, reply in share.items()}


def _jobs(requests: Mapping[str, Request]) -> list[Job]:
    questions: defaultdict[Picture, list[Question]] = defaultdict(list)
    for picture, question in requests.values():
        questions[picture].append(question)
    return [Job(picture, tuple(asked)) for picture, asked in questions.items()]


def _share(jobs: list[Job], ranks: Ranks) -> list[Job]:
    """This rank's images. Dealing them by size evens out both the images and the questions."""
    dealt = sorted(jobs, key=lambda job: len(job.questions))[ranks.index :: ranks.count]
    # The order of digests mixes the benchmarks, so the pace so far predicts the time left.
    return sorted(dealt, key=lambda job: job.picture.digest)


def _ask(
    jobs: list[Job], engine: Engine, kept: ReplyStore | None, ranks: Ranks
) -> Iterator[tuple[str, Reply]]:
    progress = tqdm(
        total=sum(len(job.questions) for job in jobs),
        desc="Asking" if ranks.count == 1 else f"Asking (process 1 of {ranks.count})",
        unit="reply",
        smoothing=0,  # an image's replies come in a burst, so only the overall pace means anything
        miniters=1,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        disable=ranks.index > 0,
    )
    with progress, kept.writer() if kept else nullcontext() as keep:
        for job, question, reply in engine.answer(jobs):
            key = request_key(job.picture.digest, question)
            if keep:
                keep(key, reply)
            progress.update()
            yield key, reply
