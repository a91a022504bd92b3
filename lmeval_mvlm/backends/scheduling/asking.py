"""Ask each distinct request once, image by image, in however many processes there are."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, nullcontext

from more_itertools import chunked
from tqdm import tqdm

from ...pack.images import Picture
from ..contract import NO_PICTURE, Engine, Job, Question, Reply, Request, UnansweredError
from .ranks import Ranks
from .store import ReplyStore, Series, request_key

# With refusals about this many images and not one reply, the fault is not with the rows.
_HOPELESS_IMAGES = 50
_IMAGELESS_A_JOB = 16


class Asker:
    """Answers from `series` where it can and from the engine otherwise, and adds the new replies to it."""

    def __init__(self, engine: Engine, series: Series, store: ReplyStore | None, ranks: Ranks) -> None:
        self._engine, self._series, self._store, self._ranks = engine, series, store, ranks
        self.asked: set[str] = set()  # the keys of the requests that went to an engine
        self.asked_places: set[int] = set()

    def replies(self, requests: Mapping[int, Request], title: str) -> dict[int, Reply]:
        """Every rank passes all the requests, by their place in the run, and gets all the replies."""
        keys = {
            place: request_key(picture.digest, question) for place, (picture, question) in requests.items()
        }
        distinct = dict(zip(keys.values(), requests.values(), strict=True))
        series = self._series
        stored = {
            key: reply
            for key, request in distinct.items()
            if (reply := series.replies.get(key) or series.finished_sooner(request))
        }
        fresh = self._ask({key: request for key, request in distinct.items() if key not in stored}, title)
        # A refusal may be a passing fault, so it counts only if it comes again after all the rest.
        refused = {key: distinct[key] for key, reply in fresh.items() if reply.refusal is not None}
        fresh |= self._ask(refused, "Asking again what was refused")
        self.asked.update(fresh)
        self.asked_places.update(place for place, key in keys.items() if key in fresh)
        replies = stored | fresh
        return {place: replies[key] for place, key in keys.items()}

    def _ask(self, requests: Mapping[str, Request], title: str) -> dict[str, Reply]:
        jobs = _share(_jobs(requests.values()), self._ranks)
        shares = self._ranks.exchange(dict(self._answer(jobs, title)) if jobs else {})
        replies = {key: reply for share in shares for key, reply in share.items()}
        self._series.replies |= {key: reply for key, reply in replies.items() if reply.refusal is None}
        self._series.caps |= {question.max_new_tokens for _, question in requests.values()}
        return replies

    def _answer(self, jobs: list[Job], title: str) -> Iterator[tuple[str, Reply]]:
        ranks = self._ranks
        progress = tqdm(
            total=sum(len(job.questions) for job in jobs),
            desc=title if ranks.count == 1 else f"{title} (process 1 of {ranks.count})",
            unit="reply",
            smoothing=0,  # an image's replies come in a burst, so only the overall pace means anything
            miniters=1,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            disable=ranks.index > 0,
        )
        writer = self._store.writer(self._series.name) if self._store else nullcontext()
        # Closed at once: a notebook keeps an error's frames, and so would keep the engine's changes too.
        with progress, writer as keep, closing(self._engine.answer(jobs)) as answers:
            for job, question, reply in self._unless_hopeless(answers):
                key = request_key(job.picture.digest, question)
                # The cause of a refusal may be mended by the next run.
                if keep and reply.refusal is None:
                    keep(key, question.max_new_tokens, reply)
                progress.update()
                yield key, reply

    def _unless_hopeless(
        self, answers: Iterator[tuple[Job, Question, Reply]]
    ) -> Iterator[tuple[Job, Question, Reply]]:
        refused: dict[Job, Request] = {}
        for job, question, reply in answers:
            yield job, question, reply
            if reply.refusal is None or self._series.replies:
                break
            refused[job] = job.picture, question
            if len(refused) == _HOPELESS_IMAGES:
                cause = reply.refusal.rstrip(".")
                raise UnansweredError(f"Every request so far was refused: {cause}.", list(refused.values()))
        yield from answers


def _jobs(requests: Iterable[Request]) -> list[Job]:
    questions: defaultdict[Picture, list[Question]] = defaultdict(list)
    for picture, question in requests:
        questions[picture].append(question)
    # Those without an image go with the ones that begin like them, in lots that processes can share out.
    imageless = sorted(questions.pop(NO_PICTURE, ()), key=lambda question: question.text)
    lots = [(NO_PICTURE, lot) for lot in chunked(imageless, _IMAGELESS_A_JOB)]
    return [Job(picture, tuple(asked)) for picture, asked in (*questions.items(), *lots)]


def _share(jobs: list[Job], ranks: Ranks) -> list[Job]:
    """This rank's images. Dealing them by size evens out both the images and the questions."""
    dealt = sorted(jobs, key=lambda job: len(job.questions))[ranks.index :: ranks.count]
    # The order of digests mixes the benchmarks, so the pace so far predicts the time left.
    return sorted(dealt, key=lambda job: job.picture.digest)
