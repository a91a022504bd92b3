"""Continuous batching: a reply leaves the batch when it ends, and the next question takes its place."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ..contract import Job, Question, Reply
from .backlog import Backlog
from .guess import guess
from .lane import Row
from .memory import Limits
from .model import Model
from .prefix import Prefix
from .step import Stepper


@dataclass
class _Request:
    job: Job
    question: Question
    unanswered: list[Question]  # the backlog's list, from which the question goes once it is answered
    tail: list[int]
    generated: list[int] = field(default_factory=list)


class Batch:
    def __init__(self, model: Model, limits: Limits) -> None:
        self._model = model
        self._limits = limits
        self._asked: dict[Row, _Request] = {}
        self._waiting: deque[Row] = deque()
        self._running: list[Row] = []

    @cached_property
    def _stepper(self) -> Stepper:
        """Made at first use, when the start-of-run check has found that the model fits."""
        return Stepper(self._model.network)

    def answer(
        self, backlog: Backlog, prefill: Callable[[Job, list[Question]], Prefix]
    ) -> Iterator[tuple[Job, Question, Reply]]:
        while True:
            if self._has_room() and (group := backlog.take()):
                self._queue(*group, prefill(*group))
            self._admit()
            if not self._running:
                return
            self._guess()
            yield from self._advance(iter(self._model.choose(self._stepper.step(self._running))))

    def _has_room(self) -> bool:
        images = len({row.lane for row in self._running})
        return not self._waiting and len(self._running) < self._limits.rows and images < self._limits.images

    def _queue(self, job: Job, questions: list[Question], prefix: Prefix) -> None:
        # In the order of their tokens, questions that begin alike join the same pass.
        for tail, question in sorted(zip(prefix.tails, questions, strict=True), key=lambda pair: pair[0]):
            self._waiting.append(prefix.lane.add_row(tail))
            self._asked[self._waiting[-1]] = _Request(job, question, questions, tail)

    def _admit(self) -> None:
        tokens = 0
        while self._waiting and len(self._running) < self._limits.rows:
            if tokens and tokens + len(self._waiting[0].pending) > self._limits.tokens:
                break
            self._running.append(self._waiting.popleft())
            tokens += len(self._running[-1].pending)

    def _guess(self) -> None:
        # The oldest rows come first: a long row that ends soon leaves fewer columns for the others to mask.
        budget = self._limits.guesses
        for row in self._running:
            request = self._asked[row]
            if request.generated and budget:
                left = request.question.max_new_tokens - len(request.generated) - 1
                row.guesses = guess(request.tail + request.generated, min(budget, left))
                budget -= len(row.guesses)

    def _advance(self, choices: Iterator[int]) -> Iterator[tuple[Job, Question, Reply]]:
        for row in list(self._running):
            request = self._asked[row]
            for token in row.accept(list(islice(choices, len(row.guesses) + 1))):
                request.generated.append(token)
                if reply := self._model.finish(request.question, request.generated):
                    self._running.remove(row)
                    row.lane.remove_row(row)
                    request.unanswered.remove(request.question)
                    del self._asked[row]
                    yield request.job, request.question, reply
                    break
