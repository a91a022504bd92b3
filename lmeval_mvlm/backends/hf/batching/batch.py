"""Continuous batching: a reply leaves the batch when it ends, and the next question takes its place."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from ..backlog import Answer
from ..greedy_model import Model
from ..limits import Limits, Throttle
from ..prepare import Refusal
from ..stepper import Prefix, Row, Stepper
from .prefill import shapes
from .speculation import guess


class Batch:
    def __init__(self, model: Model, stepper: Stepper, throttle: Throttle) -> None:
        self._model, self._stepper, self._throttle = model, stepper, throttle
        self._next: list[Prefix] = []  # prepared, and not yet encoded
        self._waiting: deque[Row] = deque()
        self._running: list[Row] = []

    @property
    def _limits(self) -> Limits:
        return self._throttle.limits

    def answer(self, feed: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while True:
            yield from self._fill(feed)
            self._admit()
            if not self._running:
                return
            if self._stepper.checks_guesses:
                self._guess()
            rows, logits = self._stepper.step(self._running)
            yield from self._advance(rows, iter(self._model.choose(logits)))

    def _fill(self, feed: Iterator[Prefix | Refusal]) -> Iterator[Answer]:
        while len(rows := [*self._running, *self._waiting]) < self._limits.rows:
            # Room for several images is waited for, so that they can be encoded in one call.
            if len({row.group for row in rows}) + self._limits.encoded > self._limits.images:
                return
            while len(self._next) < self._limits.encoded and (prepared := next(feed, None)):
                if isinstance(prepared, Refusal):
                    yield prepared.group.refuse(prepared.question, prepared.cause)
                else:
                    self._next.append(prepared)
            if not self._next or not self._stepper.has_room(self._next[0]):
                return
            first, *others = self._next
            # Prompts about the same image go one by one, since its encoding is then used again.
            alike = [first, *(p for p in others if p.rows[0].tail and shapes(p) == shapes(first))]
            self._stepper.prefill(alike)
            self._next = [prefix for prefix in others if prefix not in alike]
            self._waiting += (row for prefix in alike for row in prefix.rows)

    def _admit(self) -> None:
        most = self._limits.tokens
        if self._stepper.joins_slowly:
            if 4 * len(self._running) > 3 * self._limits.rows:
                return
            most *= 8
        tokens = sum(len(row.tail) for row in self._running if not row.generated)
        while self._waiting and len(self._running) < self._limits.rows:
            if tokens and tokens + len(self._waiting[0].tail) > most:
                break
            self._running.append(self._waiting.popleft())
            tokens += len(self._running[-1].tail)

    def _guess(self) -> None:
        # The oldest rows come first: a long row that ends soon leaves fewer columns for the others to mask.
        budget = self._limits.guesses
        for row in self._running:
            most = min(budget, row.cap - len(row.generated) - 1)
            row.guesses = guess(row.tail + row.generated, most) if row.generated and most else []
            budget -= len(row.guesses)

    def _advance(self, rows: Sequence[Row], choices: Iterator[int]) -> Iterator[Answer]:
        for row in list(rows):
            for token, guessed in zip(
                list(islice(choices, len(row.guesses) + 1)), [*row.guesses, None], strict=True
            ):
                row.accept(token)
                if reply := self._model.finish(row.question, row.cap, row.generated):
                    self._running.remove(row)
                    self._stepper.remove(row)
                    yield row.group.settle(row.question, reply)
                    if not row.group.questions:
                        self._throttle.count_image()
                if reply or token != guessed:
                    break
