"""The language that a user's spelling, or the name of a column, config or split, speaks of."""

import re
from collections.abc import Mapping
from functools import cache

from ..text import words
from . import Language, get_language, languages
from .tags import Tag, parse_tag, tag_called

_LONGEST_NAME = 4  # words
# Written so, the second part is a region even where few speak the language, and never a second language.
_WITH_REGION = re.compile(r"[a-z]{2,3}[-_][A-Z]{2}|es-419")

Words = tuple[str, ...]


def split_language(name: str, wanted: Language | None = None) -> tuple[Language | None, Words]:
    """The language that a name such as `question_de` speaks of, and its other words. In `en-de` it is de.

    Most short words are some language's code, so one word counts only if a file has it, or it is `wanted`.
    """
    parts = words(name)
    if _WITH_REGION.fullmatch(name) and (tag := parse_tag(name)) and tag.has_name:
        return _usual(tag, wanted), ()
    for size in range(min(len(parts), _LONGEST_NAME), 0, -1):
        for end in range(len(parts), size - 1, -1):
            language = _spelt(parts[end - size : end], wanted)
            if language and parts[end : end + 1] != ("res",):  # hi_res
                return language, parts[: end - size] + parts[end:]
    return None, parts


def language_of(name: str, wanted: Language | None = None) -> Language | None:
    """In `de/DEV_EN`, the step that is only a language outranks the one that mentions one."""
    steps = [_language_of_step(step, wanted) for step in reversed(name.split("/"))]
    steps.sort(key=lambda step: bool(step[1]))
    return next((language for language, _ in steps if language), None)


def _language_of_step(step: str, wanted: Language | None) -> tuple[Language | None, Words]:
    """Alone, any language's name or two letters count."""
    language, rest = split_language(step, wanted)
    if not language and (tag := parse_tag(step) if len(step) == 2 else tag_called(rest)):
        return _usual(tag, wanted), ()
    return language, rest


def speaks_of(name: str, language: Language) -> bool:
    return language.covers(language_of(name, language))


def closest(named: Mapping[str, Language | None], wanted: Language) -> list[str]:
    """Those that are in the very language, or else those in a variant that it covers."""
    exact = [key for key, language in named.items() if language is wanted]
    return exact or [key for key, language in named.items() if wanted.covers(language)]


def language_code(spelling: str) -> str:
    """The spelling must be one language's and no more, so that `en/de` is not taken for German."""
    spelling = spelling.strip()
    tag = parse_tag(spelling) if "-" in spelling else None
    if spelling in languages() or (tag and tag.code == spelling):
        return spelling
    return (_named(spelling) or get_language(spelling)).code


def language_codes(spellings: str) -> list[str]:
    """Of one language, whose name may have a space, or of several with spaces between them."""
    if len(spellings.split()) > 1 and (language := _named(spellings)):
        return [language.code]
    return list(map(language_code, spellings.split()))


def _named(spelling: str) -> Language | None:
    if language := _spellings(*languages().values()).get(words(spelling)):
        return language
    tag = parse_tag(spelling)
    if not (tag and tag.has_name):
        tag = tag_called(words(spelling)) or tag
    return _usual(tag, None) if tag else None


def _spelt(parts: Words, wanted: Language | None) -> Language | None:
    if wanted and parts == words(wanted.code):
        return wanted
    in_file = _spellings(*languages().values()).get(parts)
    if (in_file or len(parts) == 1) and not (wanted and wanted.borrows):
        return in_file
    tag = tag_called(parts) or _likely_tag(parts)
    language = _usual(tag, wanted) if tag else None
    if language is wanted or (len(parts) > 1 and not in_file):
        return language or in_file
    return in_file


def _likely_tag(parts: Words) -> Tag | None:
    """Not `de_qa`, `mt_de` or `en_de`, though they could be Qatar's German, and so on."""
    tag = parse_tag("-".join(parts))
    if not tag or not tag.has_name:
        return None
    return tag if not tag.region or tag.is_spoken(officially=tag.language in languages()) else None


def _usual(tag: Tag, wanted: Language | None) -> Language:
    """Unless that very tag is wanted, `de-DE` is the German of its file, and `swh_Latn` is plain Swahili."""
    if wanted and tag.code == wanted.code:
        return wanted
    if tag.script == tag._replace(script="").likely_script and tag.code not in languages():
        tag = tag._replace(script="")
    in_file = _spellings(*languages().values()).get(words(tag.code))
    return in_file or get_language(tag.code)


@cache
def _spellings(*known: Language) -> dict[Words, Language]:
    return {
        words(spelling): language
        for language in known
        for spelling in (*language.aliases, language.name, language.code)
    }
