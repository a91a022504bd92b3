"""How likely a request's answers are, from whatever a server tells of its log-probabilities.

vLLM gives those of chosen tokens (`logprob_token_ids`), and uses its prefix cache for them. It also gives
those of a whole prompt (`prompt_logprobs`), for which it skips that cache. Other servers list only the
likeliest next tokens (`top_logprobs`), which is enough where next to nothing is left for the others.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

from more_itertools import ilen, longest_common_prefix, take, unique_everseen

from ..request import THINKING_SWITCH, Likelihood, RefusedError, Reply, Request, has_reasoning
from .client import ANY_QUESTION, Client, UnableError, UrlOf
from .protocol import ALTERNATIVES, LOGPROBS, TEMPERATURE, Completion, image_url

Tokens = tuple[int, ...]
_Step = tuple[float, bool]  # a token's log-probability, and whether it is the likeliest in its place

_TRIAL_REQUESTS, _TRIAL_TOKENS = 8, 16
# A longer answer is asked whole, since each of its tokens would take a request.
_MOST_STEPS = 4
_TEXTS_KEPT = 4096
_EXACT = {"return_token_ids": True, "ignore_eos": True}
_LIST_SIZES = (20, ALTERNATIVES)  # OpenAI's and vLLM's limit, and that of some others
# The share by which unlisted answers may add to the listed ones. bfloat16 moves a probability by more.
_NEGLIGIBLE = 0.01
_PART_OF_A_CHARACTER = re.compile(r"\ufffd|\\x|<0x")


class Scorer(Protocol):
    def score(self, request: Request, url_of: UrlOf) -> Reply: ...


def find_scorer(client: Client, requests: Sequence[Request]) -> Scorer:
    """The best way that the server has to score these requests, tried on one of them."""
    trial = _answered_without_thinking(client, requests)
    if exact := _Exact.offered(client, trial):
        return exact
    return _Listed.offered(client, trial)


def _answered_without_thinking(client: Client, requests: Sequence[Request]) -> Request:
    cause = ""
    # One image that the server refuses must not stop the run.
    for request in take(_TRIAL_REQUESTS, unique_everseen(requests, lambda each: each.images or each)):
        try:
            reply = client.generate(replace(request, max_new_tokens=_TRIAL_TOKENS), image_url, True)
        except RefusedError as refusal:
            cause = client.connection.quote(str(refusal))
            continue
        hidden = reply.hides_reasoning or (reply.capped and not reply.text)
        if hidden or has_reasoning(reply.text) or client.opens_reasoning():
            raise client.unable(
                f"thinks before it answers, so an answer's likelihood would mean nothing. {THINKING_SWITCH}"
            )
        return request
    raise client.unable(f"refused the first questions: {cause}.")


def _too_little(client: Client, lack: str) -> UnableError:
    return client.unable(
        f"cannot give likelihoods: {lack}. Serve the model with vLLM, run it locally, or let it generate."
    )


def _checked(client: Client, logprob: float) -> float:
    if not logprob < 1e-3:
        raise _too_little(client, f"it gives {logprob} as a log-probability, so see to its `logprobs_mode`")
    return logprob


def _reply(likelihoods: Sequence[Likelihood], telling: Mapping[str, float]) -> Reply:
    """The highest of `telling` are what a check of the server's model compares."""
    highest = sorted(telling.items(), key=lambda entry: -entry[1])[:ALTERNATIVES]
    logprobs = {text: round(logprob, 4) for text, logprob in highest}
    return Reply("", False, logprobs=(logprobs,), likelihoods=tuple(likelihoods))


class _Exact:
    """The answers' tokens come from the server's tokenizer, after any question, and so are kept."""

    def __init__(self, client: Client, before_turn: str, gap: str) -> None:
        """`before_turn` ends with `gap`, which the template puts between the assistant's name and words."""
        self._client, self._before_turn, self._gap = client, before_turn, gap
        self._takes_ids = False
        self._tokens = lru_cache(_TEXTS_KEPT)(self._tokenize)
        self._turn = lru_cache(_TEXTS_KEPT)(self._turn_of)

    @classmethod
    def offered(cls, client: Client, trial: Request) -> "_Exact | None":
        word = "Yes"
        prompt, answered = client.tokens(ANY_QUESTION), client.tokens(ANY_QUESTION, word)
        prompt_text, before_turn = client.text(prompt), client.text(answered).removesuffix(word)
        gap = before_turn.removeprefix(prompt_text)
        # Some templates write a turn otherwise than they ask for one.
        if not (prompt and answered and prompt_text and before_turn.startswith(prompt_text)) or gap.strip():
            return None
        exact = cls(client, before_turn, gap)
        with suppress(RefusedError):
            # The prompt's own tokens are unlikely ones, which no list of the likeliest would have.
            exact._takes_ids = bool(exact._next(trial, image_url, prompt, set(prompt[-_TRIAL_TOKENS:])))
        with suppress(RefusedError):
            if exact._takes_ids or exact._whole(trial, image_url, word, len(answered) - 1):
                return exact
        return None

    def score(self, request: Request, url_of: UrlOf) -> Reply:
        turns = [(request.opening + answer).removeprefix(self._gap) for answer in request.answers]
        turn_of = {self._tokens(turn): turn for turn in turns}
        # As for a local model, all start where any of them parts from the opening's own tokens.
        start = ilen(longest_common_prefix([self._tokens(request.opening.rstrip()), *turn_of]))
        if any(len(tokens) == start for tokens in turn_of):
            raise RefusedError("one of its answers is empty")
        known = self._token_by_token(request, url_of, list(turn_of), start)
        scored, per_token = {}, {}
        for tokens, turn in turn_of.items():
            paths = [tokens[: end + 1] for end in range(start, len(tokens))]
            steps = [known[path] for path in paths if path in known]
            if len(steps) < len(paths):
                steps = self._whole(request, url_of, turn, start)
            if not steps:
                raise _too_little(self._client, "it has no `prompt_logprobs`, which a long answer needs")
            logprob = sum(logprob for logprob, _ in steps)
            scored[tokens] = Likelihood(logprob, all(greedy for _, greedy in steps), tokens[start:])
            per_token[turn] = logprob / len(steps)  # rounding would add up over a long answer
        return _reply([scored[self._tokens(turn)] for turn in turns], per_token)

    def _token_by_token(
        self, request: Request, url_of: UrlOf, answers: Sequence[Tokens], start: int
    ) -> dict[Tokens, _Step]:
        """Each token of the short answers, by the tokens up to it. Those with one start share its request."""
        wanted: defaultdict[Tokens, set[int]] = defaultdict(set)
        for tokens in answers if self._takes_ids else ():
            ends = range(start, len(tokens))
            if len(ends) <= _MOST_STEPS and all(self._turn(tokens[:end]) is not None for end in ends):
                for end in ends:
                    wanted[tokens[:end]].add(tokens[end])
        return {
            (*before, token): step
            for before, ids in wanted.items()
            for token, step in self._next(request, url_of, before, ids).items()
        }

    def _next(self, request: Request, url_of: UrlOf, before: Tokens, ids: set[int]) -> dict[int, _Step]:
        """Nothing, unless the server gives all of them."""
        fields = {LOGPROBS: True, "logprob_token_ids": sorted(ids), "return_tokens_as_token_ids": True}
        completion = self._complete(request, url_of, self._turn(before) or "", fields, before[-1:])
        given = {token: _checked(self._client, logprob) for token, logprob in completion.next_tokens.items()}
        logprobs = {token: given.get(f"token_id:{token}") for token in ids}
        steps = {
            token: (logprob, logprob >= max(given.values()))
            for token, logprob in logprobs.items()
            if logprob is not None
        }
        return steps if len(steps) == len(ids) else {}

    def _whole(self, request: Request, url_of: UrlOf, turn: str, start: int) -> list[_Step]:
        """Nothing, unless the server gives all of them."""
        tokens = self._tokens(turn)[start:]
        completion = self._complete(request, url_of, turn, {"prompt_logprobs": 0}, tokens)
        try:
            places = zip(completion.prompt_logprobs[-len(tokens) :], tokens, strict=True)
            entries = [place[str(token)] for place, token in places]
            return [(_checked(self._client, entry["logprob"]), entry["rank"] == 1) for entry in entries]
        except (LookupError, TypeError):
            return []

    def _complete(
        self, request: Request, url_of: UrlOf, turn: str, fields: Mapping[str, Any], end: Tokens
    ) -> Completion:
        completion = self._client.complete(request, url_of, {**_EXACT, **fields}, turn)
        if completion.prompt_token_ids and tuple(completion.prompt_token_ids[-len(end) :]) != end:
            raise RefusedError("its prompt does not end in the tokens that the server's tokenizer gave")
        return completion

    def _tokenize(self, turn: str) -> Tokens:
        if (tokens := self._client.tokens(ANY_QUESTION, turn)) is None:
            raise RefusedError(f"the server does not tokenize the answer {turn!r}")
        return tokens

    def _turn_of(self, tokens: Tokens) -> str | None:
        """The start of a turn that has just these tokens. None if they end within a character, say."""
        if tokens == self._tokens(""):
            return ""
        text = self._client.text(tokens)
        turn = text.removeprefix(self._before_turn)
        return turn if turn != text and self._tokens(turn) == tokens else None


class _Listed:
    """An answer is seen only if it is one token among the likeliest, with or without a space."""

    def __init__(self, client: Client, size: int) -> None:
        self._client, self._size = client, size
        self._continues = False  # whether it is known to go on from an opening

    @classmethod
    def offered(cls, client: Client, trial: Request) -> "_Listed":
        for size in _LIST_SIZES:
            listed = cls(client, size)
            with suppress(RefusedError):
                if len(listed._next(replace(trial, opening=""), image_url)) > 1:
                    return listed
        raise _too_little(client, "it lists no log-probabilities")

    def score(self, request: Request, url_of: UrlOf) -> Reply:
        if request.opening and not self._continues:
            self._require_continuing(request, url_of)
        listed = self._next(request, url_of)
        by_word: defaultdict[str, float] = defaultdict(float)
        for token, logprob in listed.items():
            by_word[token.strip()] += math.exp(logprob)
        words = [answer.strip() for answer in request.answers]
        seen = {word: by_word[word] for word in words if word and by_word.get(word)}
        if unseen := [word for word in words if word not in seen]:
            self._require_negligible(unseen, seen, by_word)
        likeliest = max(listed, key=listed.__getitem__).strip()
        likelihoods = [
            Likelihood(math.log(seen[word]) if word in seen else -math.inf, word == likeliest, (word,))
            for word in words
        ]
        return _reply(likelihoods, listed)

    def _next(self, request: Request, url_of: UrlOf) -> dict[str, float]:
        # Some servers give the probabilities that they sample from, which at temperature 0 are 1 and 0.
        fields = {LOGPROBS: True, "top_logprobs": self._size, TEMPERATURE: 1, "top_p": 1}
        completion = self._client.complete(request, url_of, fields, request.opening)
        return {token: _checked(self._client, logprob) for token, logprob in completion.next_tokens.items()}

    def _require_continuing(self, request: Request, url_of: UrlOf) -> None:
        """A server that ignores the field makes the same prompt either way."""
        closed = {"continue_final_message": False, "add_generation_prompt": True}
        with suppress(RefusedError):
            open_length, closed_length = (
                self._client.complete(request, url_of, fields, request.opening).prompt_tokens
                for fields in ({}, closed)
            )
            if open_length and closed_length and open_length < closed_length:
                self._continues = True
                return
        raise _too_little(self._client, f"it does not go on from a reply that begins {request.opening!r}")

    def _require_negligible(
        self, unseen: Sequence[str], seen: Mapping[str, float], listed: Mapping[str, float]
    ) -> None:
        """The unseen answers may have all that goes to their first tokens, listed or not."""
        starts = [token for token in listed if any(_may_start(token, word) for word in unseen)]
        # An unlisted token is no likelier than a listed one, but for the one that was sampled.
        least = max(sorted(listed.values())[:2], default=1)
        unlisted = min(1 - sum(listed.values()), 2 * len(set(unseen)) * least)  # with a space and without
        most = max(unlisted, 1e-9) + sum(listed[token] for token in starts)
        if seen and most <= _NEGLIGIBLE * sum(seen.values()):
            # By character, as `acc_norm` has it, a long answer can win with very little.
            best = max(math.log(probability) / len(word) for word, probability in seen.items())
            if math.log(most) < best * max(map(len, unseen)):
                return
        raise RefusedError(
            f"the server lists only its {self._size} likeliest tokens, and answers outside them could change "
            "the result. vLLM and a local model can score any answer"
        )


def _may_start(token: str, word: str) -> bool:
    return word.startswith(token) or (not word.isascii() and bool(_PART_OF_A_CHARACTER.search(token)))
