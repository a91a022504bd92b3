"""Scoring by likelihood: the answers that a model is offered, and what their probabilities come to."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from .errors import InputError

LOGPROBS = "logprobs"  # the key under which a scored doc has each allowed answer's log-probability

_LEAST_LOGPROB = -1e4  # JSON has no infinity

Logprobs = Mapping[str, float]  # by answer: a letter, YES or NO. Empty where the request was refused
Scored = tuple[float, tuple[Hashable, ...]]  # a text's log-probability, and its tokens


class Offer(NamedTuple):
    """How the reply to one question begins, and the ways in which it may go on."""

    opening: str
    spellings: Mapping[str, Sequence[str]]  # by answer

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain.from_iterable(self.spellings.values())))

    def logprobs(self, scored: Sequence[Scored]) -> Logprobs:
        """Each answer's, over all its spellings. `scored` is in the order of `texts`."""
        if any(math.isnan(logprob) for logprob, _ in scored):
            raise InputError("The model's probabilities are not numbers. In float16, try another --dtype.")
        if all(logprob == -math.inf for logprob, _ in scored):
            return {}
        by_text = dict(zip(self.texts, scored, strict=True))
        return {answer: _total(by_text[text] for text in texts) for answer, texts in self.spellings.items()}


def with_opening(prompt: str, opening: str) -> str:
    """The one text that lm-eval has as a request's context."""
    return f"{prompt}\n{opening}" if opening and not prompt[-1:].isspace() else prompt + opening


def _total(spellings: Iterable[Scored]) -> float:
    """A token sequence counts once, and not at all where a shorter one already covers it."""
    distinct = {tokens: logprob for logprob, tokens in spellings if logprob > _LEAST_LOGPROB}
    counted = [
        logprob
        for tokens, logprob in distinct.items()
        if not any(tokens[:length] in distinct for length in range(1, len(tokens)))
    ]
    return _log_sum(counted) if counted else _LEAST_LOGPROB


def _log_sum(logprobs: Sequence[float]) -> float:
    largest = max(logprobs)
    return largest + math.log(math.fsum(math.exp(logprob - largest) for logprob in logprobs))


def likeliest(logprobs: Logprobs) -> str:
    """Of equals the first, as in lm-eval."""
    return max(logprobs, key=logprobs.__getitem__, default="")


def answer_shares(logprobs: Logprobs) -> dict[str, float]:
    """Each answer's part of the probability that all of them have together."""
    total = _log_sum(list(logprobs.values())) if logprobs else 0
    return {answer: math.exp(logprob - total) for answer, logprob in logprobs.items()}


class LikelihoodScores(NamedTuple):
    """What one row adds to each of the metrics of these names."""

    gold_probability: float
    allowed_probability: float
    acc_norm: float

    @classmethod
    def of(cls, logprobs: Logprobs, gold: str, options: Mapping[str, str]) -> "LikelihoodScores":
        """`options` are by letter."""
        if not logprobs:
            return cls(0.0, 0.0, 0.0)
        # Under `cloze`, two options may be equal, or one may begin with another.
        allowed = min(1.0, math.fsum(map(math.exp, logprobs.values())))
        by_character = {letter: logprobs[letter] / len(text) for letter, text in options.items()}
        return cls(answer_shares(logprobs)[gold], allowed, float(likeliest(by_character) == gold))


GOLD_PROBABILITY, ALLOWED_PROBABILITY, ACC_NORM = LikelihoodScores._fields
