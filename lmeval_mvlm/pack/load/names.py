"""Languages and splits in the names of configs, splits and columns."""

from functools import cache, lru_cache
from unicodedata import normalize

import regex

from ..benchmarks import Benchmark
from ..languages import Language, languages


@lru_cache(2**15)
def words(name: str) -> tuple[str, ...]:
    """The words of a column's, config's or split's name, whatever their case and separators."""
    return tuple(regex.findall(r"[\pL\pM\pN]+", normalize("NFC", name).casefold()))


def count_words(text: str) -> int:
    return sum(len(word) > 1 and word.isalpha() for word in words(text))


@cache
def _spellings(*known: Language) -> dict[tuple[str, ...], Language]:
    return {words(way): it for it in known for way in (*it.aliases, it.name, it.code)}


def split_language(name: str) -> tuple[Language | None, tuple[str, ...]]:
    """The language that a name such as `question_de` speaks of, and its other words. In `en-de` it is de."""
    spelt, parts = _spellings(*languages().values()), words(name)
    for end in range(len(parts), 0, -1):
        for start in range(end):
            if parts[start:end] in spelt and parts[end : end + 1] != ("res",):  # hi_res
                return spelt[parts[start:end]], parts[:start] + parts[end:]
    return None, parts


def language_of(name: str) -> Language | None:
    """In `de/DEV_EN`, the step that is only a language outranks the one that mentions one."""
    name = regex.sub(r"^([a-z]{2})[-_][A-Z]{2}$", r"\1", name)  # `ca-ES` is not Spanish
    steps = [split_language(step) for step in reversed(name.split("/"))]
    steps.sort(key=lambda step: bool(step[1]))
    return next((language for language, _ in steps if language), None)


def splits_in(name: str, benchmark: Benchmark) -> list[str]:
    return [it for it in benchmark.splits if set(words(it)) <= set(words(name))]
