"""Guess a reply's next tokens from its own past, so that one pass can confirm many of them.

A model that is weak in a language often repeats itself up to the length cap. A guess is kept only
where it is the token that greedy decoding picks, so it never changes a reply.
"""

from collections.abc import Sequence
from itertools import cycle, islice

_MATCH_LENGTHS = (256, 128, 64, 32, 16, 8, 4)
_LOOK_BACK = 2048  # a search of all of a long thought would take longer than the pass


def guess(history: Sequence[int], most: int) -> list[int]:
    """What followed when the last tokens were last seen: the longer the match, the longer the guess."""
    history = history[-_LOOK_BACK:]
    text = "".join(map(chr, history))  # `str` has the fast search
    for length in _MATCH_LENGTHS:
        if (start := text.rfind(text[-length:], 0, -1)) >= 0:
            return list(islice(cycle(history[start + length :]), min(length // 2, most)))
    return []
