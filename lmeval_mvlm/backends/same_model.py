"""Whether a server still has the model that gave some replies, found by asking a few of them again.

They come from the start, the middle and the end, since the model may have changed at any time. Where they
differ, some are asked once more, which shows how much the server differs from itself.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import cycle, islice
from statistics import fmean

from ..pack.errors import ArgumentError
from ..pack.readers.reasoning import without_reasoning
from .request import Reply, Request, Served, Server
from .store import History

logger = logging.getLogger("lm_eval.models.mvlm")

_STRETCH, _WINDOW = 3, 24
# A server that varies by chance differs from its earlier replies about as often as from its newest ones.
_BEYOND_CHANCE = 4
# Mean distances. bfloat16 alone gave vLLM up to 0.07 over all three stretches and 0.09 over one.
_NOISE_OVERALL, _NOISE_IN_A_STRETCH = 0.08, 0.15
# A server noisier than this proves nothing. Calling a change loses a whole run, so that takes at least this.
_MOST_NOISE = 0.2
# Outside this range a token is all but certain or ruled out, under any weights that give the same text.
_LOWEST_TELLING, _HIGHEST_TELLING = -100, -0.05

DIFFERENT = 1.0
_DRIFTED = 0.2
_OPENING, _ENDING = 60, 20  # characters


class Verdict(Enum):
    SAME = auto()  # proven by log-probabilities
    EQUAL_TEXTS = auto()  # which a model that is several points worse often gives too
    CHANGED = auto()
    UNKNOWN = auto()


_WORST_FIRST = (Verdict.CHANGED, Verdict.UNKNOWN, Verdict.EQUAL_TEXTS, Verdict.SAME)


def check(server: Server, history: History) -> Verdict:
    """Whether one model gave all these replies. The evidence of a change is logged."""
    if len(history) < 2:
        return Verdict.SAME
    if server.lists_another_checkpoint():
        logger.warning("The server now lists another checkpoint under the model's name.")
        return Verdict.CHANGED
    verdicts = server.each(lambda served: _check_one(served, history))
    return next(verdict for verdict in _WORST_FIRST if verdict in verdicts)


def _check_one(server: Served, history: History) -> Verdict:
    """A change costs the run its score, and a few replies cannot tell one from a server that varies."""
    trial = Trial(server, within_a_run=True)
    if (verdict := trial.verdict(history)) is not Verdict.CHANGED:
        return verdict
    earlier = dict(entry for window in _windows(history) for entry in window)
    second = dict(trial.ask(list(earlier)))
    third = dict(zip(earlier, server.ask_again(list(earlier)), strict=True))
    changed = sum(_clearly_differ(earlier[request], second[request]) for request in earlier)
    varied = sum(_clearly_differ(second[request], third[request]) for request in earlier)
    evidence = (
        f"{len(earlier)} of this run's requests were sent twice more. {changed} replies differed between the "
        f"first and the second time, and {varied} between the second and the third."
    )
    if varied and changed <= _BEYOND_CHANCE * varied:
        logger.warning("%s So the server's replies vary, and a change of model would not show.", evidence)
        return Verdict.UNKNOWN
    if all(_has_logprobs(reply) and second[request].logprobs for request, reply in earlier.items()):
        shift = fmean(logprob_distance(reply, second[request]) for request, reply in earlier.items())
        evidence += f" The log-probabilities moved by {shift:.2f} on average."
    logger.warning("%s", evidence)
    return Verdict.CHANGED


def _clearly_differ(one: Reply, other: Reply) -> bool:
    if one.refusal is not None or other.refusal is not None:
        return False
    is_near_tie = one.logprobs and other.logprobs and 0 < logprob_distance(one, other) <= _MOST_NOISE
    return text_distance(one, other) == DIFFERENT and not is_near_tie


def compare_servers(server: Server, requests: Sequence[Request]) -> bool:
    """Whether all of a run's servers prove to have one model. Clearly different ones are refused."""
    if not server.several:
        return True
    size = 3 * _STRETCH
    sample = list(dict.fromkeys(requests[:: max(1, len(requests) // size)]))[:size]

    def tried(served: Served) -> tuple[str, Trial, History]:
        trial = Trial(served)
        return served.address, trial, trial.ask(sample)

    (first, _, history), *others = server.each(tried)
    answered = [(request, reply) for request, reply in history if reply.refusal is None]
    verdicts = {address: trial.verdict(answered) for address, trial, _ in others}
    if different := [address for address, verdict in verdicts.items() if verdict is Verdict.CHANGED]:
        raise ArgumentError(
            f"The servers have different models: the replies at {' and '.join(different)} clearly differ "
            f"from those at {first}. Give one run only servers of one model."
        )
    return all(verdict is Verdict.SAME for verdict in verdicts.values())


def witnesses(history: History) -> History:
    """The few that a check asks again."""
    return [entry for stretch in _stretches(history) for entry in stretch]


def _has_logprobs(reply: Reply) -> bool:
    values = (value for step in reply.logprobs for value in step.values())
    return any(_LOWEST_TELLING < value < _HIGHEST_TELLING for value in values)


def _stretches(history: History) -> list[History]:
    return [_varied(window) for window in _windows(history)]


def _windows(history: History) -> list[History]:
    """Replies from the start, the middle and the end."""
    if len(telling := [entry for entry in history if _has_logprobs(entry[1])]) >= _STRETCH:
        history = telling
    first, second = (len(history) + 2) // 3, (2 * len(history) + 2) // 3
    middle = max(first, (len(history) - _WINDOW) // 2)
    thirds = history[:first], history[middle:second], history[second:][::-1]
    return [third[:_WINDOW] for third in thirds if third]


def _varied(entries: History) -> History:
    """The first few, unlike ones before repeats: three times "Yes" would fit many a model."""
    seen: Counter[str] = Counter()

    def repeats(entry: tuple[Request, Reply]) -> int:
        seen[entry[1].text] += 1
        return seen[entry[1].text]

    return sorted(entries, key=repeats)[:_STRETCH]


class Trial:
    """One server against any number of histories. It keeps the replies, since they share many requests."""

    def __init__(self, server: Served, within_a_run: bool = False) -> None:
        self._server, self._within_a_run = server, within_a_run
        self._now: dict[Request, Reply] = {}
        self._repeated: dict[tuple[int, Request], Reply] = {}

    def ask(self, requests: Sequence[Request]) -> History:
        if new := [request for request in requests if request not in self._now]:
            self._now.update(zip(new, self._server.ask_again(new), strict=True))
        return [(request, self._now[request]) for request in requests]

    def verdict(self, history: History) -> Verdict:
        stretches, now = _stretches(history), self._now
        self.ask([request for stretch in stretches for request, _ in stretch])
        # A refusal says nothing of the model.
        answered = ([entry for entry in stretch if now[entry[0]].refusal is None] for stretch in stretches)
        kept = [stretch for stretch in answered if stretch]
        if not kept:
            return Verdict.UNKNOWN
        pairs = [(earlier, now[request]) for stretch in kept for request, earlier in stretch]
        has_logprobs = all(_has_logprobs(earlier) and again.logprobs for earlier, again in pairs)
        # Log-probabilities cover only the first tokens, so they cannot vouch for texts that all differ.
        texts_differ = any(
            len(stretch) > 1
            and all(text_distance(earlier, now[request]) == DIFFERENT for request, earlier in stretch)
            for stretch in kept
        )
        other_answers = sum(answers_otherwise(earlier, again) for earlier, again in pairs)
        if not has_logprobs or texts_differ or other_answers >= _STRETCH:
            return self._by_texts(kept)
        verdict = self._by_logprobs(kept)
        return Verdict.UNKNOWN if verdict is Verdict.SAME and other_answers > 1 else verdict

    def _by_logprobs(self, stretches: Sequence[History]) -> Verdict:
        means = [
            fmean(logprob_distance(earlier, self._now[request]) for request, earlier in stretch)
            for stretch in stretches
        ]
        overall, worst = fmean(means), max(means)
        if overall <= _NOISE_OVERALL and worst <= _NOISE_IN_A_STRETCH:
            return Verdict.SAME
        repeats = self._repeat(stretches[means.index(worst)])
        noise = fmean([logprob_distance(self._now[request], again) for request, again in repeats] or [0])
        if noise <= _MOST_NOISE and overall <= 2 * noise and worst <= 3 * noise:
            return Verdict.SAME
        explained = max(_MOST_NOISE, 3 * noise)
        if self._within_a_run:
            # Noise is in every stretch alike, whereas a change spares the replies that came after it.
            explained = max(explained, 3 * min(*means, _MOST_NOISE))
        return Verdict.CHANGED if worst > explained else Verdict.UNKNOWN

    def _by_texts(self, stretches: Sequence[History]) -> Verdict:
        before = {request: earlier for stretch in stretches for request, earlier in stretch}
        distances = {
            request: text_distance(earlier, self._now[request]) for request, earlier in before.items()
        }
        different = [
            (request, earlier) for request, earlier in before.items() if distances[request] == DIFFERENT
        ]
        repeats = self._repeat(different)
        for request, again in repeats:
            distances[request] = min(distances[request], text_distance(before[request], again))
        if fmean(distances.values()) <= _NOISE_OVERALL:
            return Verdict.EQUAL_TEXTS
        steady = self._server.is_greedy() and all(self._now[request] == again for request, again in repeats)
        # One reply alone may be a near tie that has fallen the other way.
        several = len(different) >= min(2, max(1, len(before) // 2))
        return Verdict.CHANGED if steady and several else Verdict.UNKNOWN

    def _repeat(self, entries: History) -> list[tuple[Request, Reply]]:
        """One at a time, because a server's rounding depends on what shares a batch."""
        turns = list(enumerate(islice(cycle(request for request, _ in entries), _STRETCH)))
        for turn, request in turns:
            if (turn, request) not in self._repeated:
                (self._repeated[turn, request],) = self._server.ask_again([request])
        repeats = [(request, self._repeated[turn, request]) for turn, request in turns]
        return [(request, again) for request, again in repeats if again.refusal is None]


def text_distance(one: Reply, other: Reply) -> float:
    """Rounding sends a long reply another way sooner or later, which says less than another opening."""
    if one.text == other.text:
        return 0
    answers = {without_reasoning(one.text), without_reasoning(other.text)}
    other_answer = len(answers) > 1 and max(map(len, answers)) <= _OPENING
    other_opening = one.text[:_OPENING] != other.text[:_OPENING]
    return DIFFERENT if other_answer or other_opening or _ends_otherwise(one, other) else _DRIFTED


def answers_otherwise(one: Reply, other: Reply) -> bool:
    """Whether the answers differ past the tokens whose log-probabilities could show a near tie."""
    before, after = ([list(step)[:1] for step in reply.logprobs] for reply in (one, other))
    return before == after and _ends_otherwise(one, other)


def _ends_otherwise(one: Reply, other: Reply) -> bool:
    """Whether two finished replies part only in their last words, where the answer stands."""
    start = max(len(one.text), len(other.text), _ENDING) - _ENDING
    return (
        one.text != other.text and one.text[:start] == other.text[:start] and not (one.capped or other.capped)
    )


def logprob_distance(one: Reply, other: Reply) -> float:
    """The mean change in log-probability, up to the token at which the two part."""
    changes = []
    for before, after in zip(one.logprobs, other.logprobs, strict=False):
        chosen = {*list(before)[:1], *list(after)[:1]}
        if not chosen or not chosen <= before.keys() & after.keys():
            return DIFFERENT  # no near tie
        # Of a token that has left a list, it is only known that it is below the last one there.
        changes += [
            max(0, value - min(those.values())) if token not in those else abs(value - those[token])
            for these, those in ((before, after), (after, before))
            for token, value in these.items()
        ]
        if len(chosen) > 1:
            break
    return fmean(changes) if changes else text_distance(one, other)
