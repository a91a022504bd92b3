"""How far apart two replies to one request are."""

from statistics import fmean

from ...pack.readers.reasoning import without_reasoning
from ..contract import Reply

DIFFERENT = 1.0
_DRIFTED = 0.2
_OPENING, _ENDING = 60, 20  # characters


def text_distance(one: Reply, other: Reply) -> float:
    """Rounding sends a long reply another way sooner or later, which says less than another opening."""
    if one.text == other.text:
        return 0
    said = {without_reasoning(one.text), without_reasoning(other.text)}
    other_answer = len(said) > 1 and max(map(len, said)) <= _OPENING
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
            max(0, value - min(theirs.values())) if token not in theirs else abs(value - theirs[token])
            for ours, theirs in ((before, after), (after, before))
            for token, value in ours.items()
        ]
        if len(chosen) > 1:
            break
    return fmean(changes) if changes else text_distance(one, other)
