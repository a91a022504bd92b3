"""A model on one server or several: what is known of it, and which of them are still there."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from ...pack.errors import ArgumentError
from ..request import Job, RefusedError, Reply, Request, RunError
from .client import Client, Settings, UnableError, UrlOf
from .dispatch import Dispatcher, Lane, in_threads
from .likelihood import Scorer, find_scorer
from .protocol import decoding, image_url

logger = logging.getLogger("lm_eval.models.mvlm")

# Log-probabilities cost the server time for every token, so only some requests ask for them.
_ALL_LOGPROBS_UNTIL, _THEN_ONE_IN = 32, 8
# vLLM and SGLang queue what they cannot take yet, and on a GPU they take about this many.
_USUAL_CONCURRENCY, _BATCHING_CONCURRENCY = 32, 256
_T = TypeVar("_T")


class Replica:
    """One of the servers, for any kind of request."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self.client, self.address = client, client.connection.base_url
        self._settings = settings
        self._scorer: Scorer | None = None
        self._places_images = False
        self._sent = count()

    def prepare(self, requests: Sequence[Request]) -> None:
        """Find out what these requests need to have known of the server, before many are sent at once."""
        client = self.client
        if not self._places_images and (placed := next((each for each in requests if each.places), None)):
            client.require_images_in_place(placed.images[0])
            self._places_images = True
        if client.context and client.takes_hashes is None:
            uses = Counter(request.images for request in requests)
            if repeated := next((each for each in requests if each.images and uses[each.images] > 1), None):
                client.try_hashes(repeated)
        if not self._scorer and (scored := [request for request in requests if request.answers]):
            self._scorer = find_scorer(client, scored)

    def ask(self, request: Request, url_of: UrlOf, with_logprobs: bool) -> Reply:
        try:
            if not request.answers:
                return self.client.generate(request, url_of, with_logprobs)
            if not self._scorer:
                raise RefusedError("the server gives no likelihoods")
            return self._scorer.score(request, url_of)
        except RefusedError as refusal:
            return Reply("", False, refusal=self.client.connection.quote(str(refusal)))

    def lane(self, needs_proof: bool) -> Lane:
        def ask(request: Request, url_of: UrlOf) -> Reply:
            number = next(self._sent)
            sampled = number < _ALL_LOGPROBS_UNTIL or number % _THEN_ONE_IN == 0
            # Until the first reply, each request must find out whether the server takes the field.
            return self.ask(request, url_of, needs_proof and (sampled or self.client.accepted is None))

        given = self._settings.concurrency
        most = given or (_BATCHING_CONCURRENCY if self.client.context else _USUAL_CONCURRENCY)
        return Lane(ask, given or _USUAL_CONCURRENCY, most, self._settings.timeout)

    def is_greedy(self) -> bool:
        return self.client.is_greedy()

    def lists_another_checkpoint(self) -> bool:
        before = self.client.card.get("root")
        return before is not None and self.client.current_card().get("root", before) != before

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        """They may be an earlier run's, so what this server is unable to do is only a refusal."""

        def ask(request: Request) -> Reply:
            try:
                return self.ask(request, image_url, with_logprobs=True)
            except UnableError as error:
                return Reply("", False, refusal=str(error))

        with suppress(UnableError):
            self.prepare(requests)
        replies: dict[Request, Reply] = {}
        # vLLM gives wrong `top_logprobs` to a request that shares a batch with one for chosen tokens.
        for scored in (False, True):
            alike = [request for request in requests if bool(request.answers) == scored]
            at_once = self._settings.concurrency or _USUAL_CONCURRENCY
            replies.update(zip(alike, in_threads(ask, alike, at_once), strict=True))
        return [replies[request] for request in requests]


class ServerEngine:
    weights_known = False

    def __init__(
        self, model: str, base_urls: Sequence[str], settings: Settings, *, private: bool = False
    ) -> None:
        self._model, self._settings = model, settings
        replicas = (Replica(Client(model, url, settings, private), settings) for url in base_urls)
        self._given = list({replica.address: replica for replica in replicas}.values())
        self._live = list(self._given)

    @property
    def address(self) -> str:
        return " ".join(replica.address for replica in self._given)

    @property
    def several(self) -> bool:
        return len(self._live) > 1

    def each(self, work: Callable[[Replica], _T]) -> list[_T]:
        def outcome(replica: Replica) -> _T | RunError:
            try:
                return work(replica)
            except RunError as error:
                return error

        replicas, results = list(self._live), []
        for replica, result in zip(replicas, in_threads(outcome, replicas, len(replicas)), strict=True):
            if isinstance(result, RunError):
                self._lose(replica, result)
            else:
                results.append(result)
        return results

    def _any(self, work: Callable[[Replica], _T]) -> _T:
        while True:
            try:
                return work(self._live[0])
            except RunError as error:
                self._lose(self._live[0], error)

    def _lose(self, replica: Replica, error: RunError) -> None:
        """It is never asked again, since it could come back with another model."""
        if not self.several:
            raise error
        self._live.remove(replica)
        logger.warning("%s The run goes on without that server.", error)

    @cached_property
    def _checkpoint(self) -> Any:
        listed = self.each(lambda replica: (replica.address, replica.client.card.get("root")))
        known = [(address, root) for address, root in listed if root is not None]
        if any(root != known[0][1] for _, root in known):
            each = ", ".join(f"{root!r} at {address}" for address, root in known)
            raise ArgumentError(f"The servers list different models as {self._model}: {each}.")
        return known[0][1] if known else None

    def identity(self) -> dict[str, Any]:
        return self._served() | self._settings.identity()

    def _served(self) -> dict[str, Any]:
        return {
            "backend": "server",
            "model": self._model,
            "base_url": self.address,
            "checkpoint": self._checkpoint,
        }

    def report(self) -> dict[str, Any]:
        """The decoding fields that the servers accepted, which are unknown before their first reply."""
        clients = [replica.client for replica in self._given]
        accepted = [set(client.accepted) for client in clients if client.accepted]
        report: dict[str, Any] = {"decoding": decoding(set.intersection(*accepted)) if accepted else None}
        if len(clients) > 1:
            report["servers"] = {client.connection.base_url: client.replies for client in clients}
        return report

    def is_greedy(self) -> bool:
        return all(replica.is_greedy() for replica in self._given)

    def context(self) -> int | None:
        return min(filter(None, self.each(lambda replica: replica.client.context)), default=None)

    def opens_reasoning(self) -> bool:
        return self._any(lambda replica: replica.client.opens_reasoning())

    def lists_another_checkpoint(self) -> bool:
        return any(self.each(Replica.lists_another_checkpoint))

    def ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        return self._any(lambda replica: replica.ask_again(requests))

    def answer(self, jobs: Iterable[Job]) -> Generator[tuple[Request, Reply], None, None]:
        jobs = list(jobs)
        requests = [request for job in jobs for request in job]
        self.each(lambda replica: replica.prepare(requests))
        replicas = {replica.lane(not self.weights_known): replica for replica in self._live}
        dispatcher = Dispatcher(jobs, list(replicas), lambda lane, error: self._lose(replicas[lane], error))
        yield from dispatcher.replies()
