"""From a run's requests to their replies: which stored ones to trust, and the asking of the others.

Each distinct request is asked once, image by image, in however many processes there are.
"""

import logging
import re
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from more_itertools import chunked
from tqdm import tqdm

from ..pack.errors import InputError
from ..pack.grouping import evenly_spread
from ..pack.images import Picture
from ..pack.readers.reasoning import ends_in_reasoning, without_reasoning
from .distributed import Ranks
from .request import (
    OPEN_THOUGHT,
    PROBE,
    THINKING_SWITCH,
    Engine,
    Job,
    Reply,
    Request,
    RunError,
    Server,
    UnansweredError,
    has_reasoning,
    is_looping,
    starts_in_reasoning,
)
from .same_model import Trial, Verdict, check, compare_servers, witnesses
from .store import Part, ReplyStore, Series, digest, images_key, request_key, unfinished_keys

logger = logging.getLogger("lm_eval.models.mvlm")

# With refusals about this many images and not one reply, the fault is not with the rows.
_HOPELESS_IMAGES = 50
_IMAGELESS_A_JOB = 16
_JOBS_A_LOT = 64  # an image that is in every question must not give one process all the work
_UNPROVEN = "unproven-"  # begins the name of a series from servers that did not prove to have one model

# The first is VLMEvalKit's. Each of the others is for a server that has refused the one before.
THINKING_BUDGETS = (40_960, 16_384, 8_192, 4_096, 2_048)
_NO_WORD = re.compile(r"<[^<>]{1,64}>(?:thought)?|\[/?THINK\]|\W")  # marks, spaces and punctuation


@dataclass
class Lineage:
    """How a server's model stands to the series in the store. `Model.info` says what each field means."""

    series: str | None = None
    same_as: list[str] = field(default_factory=list)
    not_same_as: list[str] = field(default_factory=list)
    same_model: bool = True


@dataclass(frozen=True)
class Answers:
    replies: list[Reply]  # one for each request, in order
    asked: int  # the distinct requests that an engine answered
    reused: int  # the requests that the store answered
    extended: int  # the requests that got a larger budget
    lineage: Lineage
    mark_finished: Callable[[], None] | None  # for the first rank of a run that has a server and a store


def answer_all(requests: Sequence[Request], engine: Engine, store: Path | None, ranks: Ranks) -> Answers:
    """Every rank passes all the requests and gets all the replies."""
    identity = engine.identity()
    if ranks.count > 1:
        keys = [request_key(request) for request in requests]
        if len(set(ranks.exchange(digest([identity, keys])))) > 1:
            raise InputError(
                "The processes of this run differ in their model, data or settings. Make them alike."
            )
    kept = ReplyStore(store, identity) if store else None
    shares = ranks.exchange(kept.read() if kept else [])
    parts = sorted((part for share in shares for part in share), key=lambda part: part.started)
    server = engine if isinstance(engine, Server) and not engine.weights_known else None
    if server:
        alike = ranks.from_first(lambda: compare_servers(server, requests))
        series, lineage, sources = ranks.from_first(lambda: _reusable(parts, requests, server, alike))
        if ranks.index == 0 and not sources and any(part.history(requests) for part in reversed(parts)):
            logger.warning(
                "Stored replies are not reused, as the server could not be confirmed to have their model."
            )
    else:
        series, lineage, sources = _by_name(parts).get("", Series()), Lineage(), []
    scheduler = Scheduler(engine, series, kept, ranks)
    replies = scheduler.answer(requests, "Asking")
    mark_finished = None
    if server:
        history = series.history(requests) if ranks.index == 0 else []
        verdict = ranks.from_first(lambda: check(server, history)) if scheduler.asked else Verdict.SAME
        if verdict is Verdict.CHANGED:
            if kept:
                kept.mark_written_as_mixed()
                # Stored replies that the server no longer repeats are good for the model that it had. If it
                # still does, the mismatch may lie among them.
                _, _, suspects = ranks.from_first(lambda: _reusable(parts, requests, server, alike))
                for name in set(suspects).intersection(sources):
                    kept.mark_mixed(name)
            raise RunError(
                "The server no longer answers as it did, so it may have another model now. Nothing is "
                "scored. No stored reply is deleted, but the next run asks again for those in doubt.",
                resumable=False,
            )
        if verdict is Verdict.UNKNOWN or (scheduler.asked and not alike):
            lineage.same_model = False
        if kept and history:
            # A later run must not have to wait for a long thought that it did not ask for.
            cap = max(request.max_new_tokens for request in requests)
            brief = [(request, reply) for request, reply in history if request.max_new_tokens <= cap]
            mark_finished = partial(kept.mark_finished, series.name, history, witnesses(brief))
    reused = len(requests) - len(scheduler.asked_places)
    return Answers(replies, len(scheduler.asked), reused, scheduler.extended, lineage, mark_finished)


def _by_name(parts: Iterable[Part]) -> dict[str, Series]:
    """With the series that was last added to at the end."""
    stored: dict[str, Series] = {}
    for part in parts:
        stored[part.name] = stored.pop(part.name, Series(part.name))
        stored[part.name].extend(part)
    return stored


def _reusable(
    parts: Sequence[Part], requests: Sequence[Request], server: Server, alike: bool
) -> tuple[Series, Lineage, list[str]]:
    """The stored replies that this run may use, and at the end the names of the series that they are from."""
    new_name = uuid.uuid4().hex if alike else _UNPROVEN + uuid.uuid4().hex
    reusable, lineage, sources = Series(new_name), Lineage(), []
    trial, unfinished = Trial(server), unfinished_keys(parts)
    for name, series in _by_name(parts).items():
        intact = [request for request in series.witnesses if not any(map(Picture.fault, request.images))]
        verdict = trial.verdict(series.history([*intact, *requests]))
        if verdict is Verdict.SAME and name.startswith(_UNPROVEN):
            verdict = Verdict.EQUAL_TEXTS  # the few that were asked again cannot vouch for another server's
        wanted = {request_key(request): reply for request, reply in series.history(requests)}
        if verdict is Verdict.SAME:
            lineage.same_as.append(name)
        elif verdict is Verdict.CHANGED:
            lineage.not_same_as.append(name)
        if verdict is Verdict.EQUAL_TEXTS:
            wanted = {key: reply for key, reply in wanted.items() if unfinished.get(key) == name}
        if not wanted or verdict not in (Verdict.SAME, Verdict.EQUAL_TEXTS):
            continue
        reusable.extend(Series(name, wanted, series.caps))
        sources.append(name)
        # Only a proven series is added to, or new replies could later vouch for the unproven ones.
        if verdict is not Verdict.SAME:
            lineage.same_model = False
        elif alike:
            reusable.name = name
    lineage.series = reusable.name
    return reusable, lineage, sources


class Scheduler:
    """Answers from `series` where it can and from the engine otherwise, and adds the new replies to it."""

    def __init__(self, engine: Engine, series: Series, store: ReplyStore | None, ranks: Ranks) -> None:
        self._engine, self._series, self._store, self._ranks = engine, series, store, ranks
        self.asked: set[str] = set()  # the keys of the requests that went to an engine
        self.asked_places: set[int] = set()
        self.extended = 0  # the replies that a larger budget replaced
        self._said_it_thinks = False

    def answer(self, requests: Sequence[Request], title: str) -> list[Reply]:
        """Every rank passes all the requests and gets all the replies. `title` is the progress bar's."""
        replies = self._stored_or_new(dict(enumerate(requests)), title)
        self._let_thoughts_finish(requests, replies)
        return list(replies.values())

    def _stored_or_new(self, requests: Mapping[int, Request], title: str) -> dict[int, Reply]:
        """Both requests and replies are by their place in the run."""
        keys = {place: request_key(request) for place, request in requests.items()}
        distinct = dict(zip(keys.values(), requests.values(), strict=True))
        stored = {
            key: reply
            for key, request in distinct.items()
            if (reply := self._series.replies.get(key) or self._series.finished_sooner(request))
        }
        fresh = self._ask([request for key, request in distinct.items() if key not in stored], title)
        # A refusal may be a passing fault, so it counts only if it comes again after all the rest.
        refused = [distinct[key] for key, reply in fresh.items() if reply.refusal is not None]
        fresh |= self._ask(refused, "Asking again what was refused")
        self.asked.update(fresh)
        self.asked_places.update(place for place, key in keys.items() if key in fresh)
        replies = stored | fresh
        return {place: replies[key] for place, key in keys.items()}

    def _ask(self, requests: Sequence[Request], title: str) -> dict[str, Reply]:
        jobs = _share(_jobs(requests), self._ranks)
        shares = self._ranks.exchange(dict(self._run(jobs, title)) if jobs else {})
        replies = {key: reply for share in shares for key, reply in share.items()}
        self._series.replies |= {key: reply for key, reply in replies.items() if reply.refusal is None}
        self._series.caps |= {request.max_new_tokens for request in requests}
        return replies

    def _run(self, jobs: list[Job], title: str) -> Iterator[tuple[str, Reply]]:
        ranks = self._ranks
        progress = tqdm(
            total=sum(map(len, jobs)),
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
            for request, reply in self._unless_hopeless(answers):
                key = request_key(request)
                # The cause of a refusal may be mended by the next run.
                if keep and reply.refusal is None:
                    keep(key, request.max_new_tokens, reply)
                if not progress.n:
                    progress.unpause()  # an engine's first checks say nothing of its pace
                progress.update()
                self._say_if_it_thinks(reply)
                yield key, reply

    def _say_if_it_thinks(self, reply: Reply) -> None:
        if not self._said_it_thinks and self._ranks.index == 0 and has_thought(reply):
            self._said_it_thinks = True
            logger.warning("The model thinks before it answers, which takes far longer. %s", THINKING_SWITCH)

    def _unless_hopeless(self, answers: Iterator[tuple[Request, Reply]]) -> Iterator[tuple[Request, Reply]]:
        refused: dict[object, Request] = {}
        for request, reply in answers:
            yield request, reply
            if reply.refusal is None or self._series.replies:
                break
            refused[request.images or request] = request
            if len(refused) == _HOPELESS_IMAGES:
                cause = reply.refusal.rstrip(".")
                raise UnansweredError(f"Every request so far was refused: {cause}.", list(refused.values()))
        yield from answers

    def _let_thoughts_finish(self, requests: Sequence[Request], replies: dict[int, Reply]) -> None:
        """Ask again with a larger budget where reasoning used up the default one, and mend `replies`."""
        capped = [place for place, reply in replies.items() if reply.capped]
        unmarked = any(not has_reasoning(replies[place].text) for place in capped)
        opened = unmarked and _template_opens_reasoning(replies.values(), self._engine)

        def marked(reply: Reply) -> Reply:
            lacks_mark = opened and reply.capped and not has_reasoning(reply.text)
            return replace(reply, text=OPEN_THOUGHT + reply.text) if lacks_mark else reply

        replies |= {place: marked(replies[place]) for place in capped}
        waiting = {
            place: requests[place] for place in capped if _lacked_room(requests[place], replies[place])
        }
        if not waiting:
            return
        for budget in _budgets(self._engine):
            for place, reply in self._with_budget(waiting, budget).items():
                if reply.refusal is None:
                    replies[place] = marked(reply)
                    del waiting[place]
                    self.extended += 1

    def _with_budget(self, requests: Mapping[int, Request], budget: int) -> dict[int, Reply]:
        larger = {
            place: replace(request, max_new_tokens=budget)
            for place, request in requests.items()
            if budget > request.max_new_tokens
        }
        try:
            return self._stored_or_new(larger, f"Asking cut thoughts again, up to {budget:,} tokens")
        except RunError as error:
            # A gateway may never let so long a reply through, but an outage looks the same.
            advice = (
                f"It was asked for up to {budget:,} tokens of reasoning; `--max-new-tokens` sets a lower cap."
            )
            error.args = (f"{error} {advice}",)
            raise


def _jobs(requests: Iterable[Request]) -> list[Job]:
    by_images: defaultdict[tuple[Picture, ...], list[Request]] = defaultdict(list)
    for request in requests:
        by_images[request.images].append(request)
    # Those without an image go with the ones that begin like them, in lots that processes can share out.
    imageless = sorted(by_images.pop((), []), key=lambda request: request.text)
    return [tuple(job) for job in (*by_images.values(), *chunked(imageless, _IMAGELESS_A_JOB))]


def _share(jobs: list[Job], ranks: Ranks) -> list[Job]:
    """This rank's images. Dealing them by size evens out both the images and the questions."""
    by_size = sorted(_lots(jobs), key=lambda lot: (sum(map(len, lot)), images_key(lot[0][0])))
    # Any stretch has its share of images with many questions, so the pace so far predicts the time left.
    return [job for lot in evenly_spread(by_size[ranks.index :: ranks.count]) for job in lot]


def _lots(jobs: list[Job]) -> list[list[Job]]:
    """Jobs that have an image in common stay together, so that an engine still has it encoded."""
    if all(len(job[0].images) < 2 for job in jobs):
        return [[job] for job in jobs]
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    linked = DisjointSet(range(len(jobs)))
    first_with: dict[Picture, int] = {}
    for number, job in enumerate(jobs):
        for image in job[0].images:
            linked.merge(number, first_with.setdefault(image, number))
    groups = ([jobs[number] for number in sorted(numbers)] for numbers in linked.subsets())
    return [lot for group in groups for lot in chunked(group, _JOBS_A_LOT)]


def _budgets(engine: Engine) -> list[int]:
    context = (engine.context() if isinstance(engine, Server) else None) or THINKING_BUDGETS[0]
    return sorted({min(budget, context) for budget in THINKING_BUDGETS}, reverse=True)


def _lacked_room(request: Request, cut: Reply) -> bool:
    if request.cap_is_final or is_looping(cut.text):
        return False
    if not cut.text:
        return True  # the whole budget went to reasoning that the server keeps to itself
    # Reasoning that ends just short of the cap leaves only the first words of an answer.
    short_answer = len(without_reasoning(cut.text + PROBE)) < request.max_new_tokens
    return ends_in_reasoning(cut.text) or (has_reasoning(cut.text) and short_answer)


def has_thought(reply: Reply) -> bool:
    """With thinking switched off, many models still write an empty block, which is no thought."""
    if reply.hides_reasoning or not has_reasoning(reply.text):
        return reply.hides_reasoning
    return _NO_WORD.sub("", reply.text) != _NO_WORD.sub("", without_reasoning(reply.text + PROBE))


def _template_opens_reasoning(replies: Iterable[Reply], engine: Engine) -> bool:
    """A server with no reasoning parser then gives a cut thought no mark at all."""
    if not isinstance(engine, Server):
        return False
    finished = [reply.text for reply in replies if not reply.capped and reply.refusal is None]
    # A majority, because any model may write a stray closing tag.
    return 2 * sum(map(starts_in_reasoning, finished)) > len(finished) or engine.opens_reasoning()
