"""Different English texts that a translation has made one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...pack.load.names import words

# For what follows from a text alone: rows repeat their texts, and every language has the same English.
remembering = lru_cache(maxsize=2**15)

# English questions that differ only in these ask the same, and may share a translation.
_FILLERS = frozenset(words("a an the this these that is are does do there any of in total one's s"))
_SYNONYMS = {
    **dict.fromkeys(("picture", "photo", "photograph", "figure"), "image"),
    "called": "named",
    "captured": "taken",
}
# Shorter words differ by one letter too often: cat and coat, bear and beard.
_SHORTEST_WITH_TYPO = 5


@remembering
def plain(text: str) -> str:
    return " ".join(text.split()).rstrip(".").casefold()


def merged_options(english: Sequence[str], options: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of two options that read alike, and do not in English."""
    first: dict[str, int] = {}
    for place, (original, option) in enumerate(zip(english, options, strict=False)):
        earlier = first.setdefault(plain(option), place)
        if option and earlier != place and plain(original) != plain(english[earlier]):
            yield earlier, place


def ask_the_same(one: str, other: str) -> bool:
    """Whether two English texts differ only by typos, plurals and words that carry nothing."""
    ours, theirs = _gist(one), _gist(other)
    return len(ours) == len(theirs) and all(map(_same_word, ours, theirs))


def _gist(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in words(text) if word not in _FILLERS]


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if long in (short, f"{short}s"):
        return True
    # Only a letter too many, and within the word: horse and house, or plane and planet, are no typos.
    shortened = (long[:place] + long[place + 1 :] for place in range(1, len(long) - 1))
    return len(short) >= _SHORTEST_WITH_TYPO and short.isalpha() and short in shortened
