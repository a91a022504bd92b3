"""Which language is meant by a spelling or a column's name, and which a text is written in."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache
from typing import Any
from unicodedata import name as unicode_name
from unicodedata import normalize

import regex

from ..text import words
from . import (
    SIMPLIFIED,
    TRADITIONAL,
    Language,
    Tag,
    english_names,
    get_language,
    languages,
    parse_tag,
    script_name,
)

_LONGEST_NAME = 4  # words
# Written so, the second part is a region even where few speak the language, and never a second language.
_WITH_REGION = re.compile(r"[a-z]{2,3}[-_][A-Z]{2}|es-419")
_OTHER_NAMES = {"Bangla": "bn", "Farsi": "fa", "Oriya": "or", "Sinhalese": "si"}
# Most scripts are called after a language, and "English Thai" is two languages.
_SCRIPTS_IN_NAMES = (SIMPLIFIED, TRADITIONAL, "Latn", "Cyrl")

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
    if not language and (tag := parse_tag(step) if len(step) == 2 else _tag_called(rest)):
        return _usual(tag, wanted), ()
    return language, rest


def speaks_of(name: str, language: Language) -> bool:
    return language.covers(language_of(name, language))


def closest(named: Mapping[str, Language | None], wanted: Language) -> list[str]:
    """The names that are in exactly the wanted language, or else those in a variant that it covers."""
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
        tag = _tag_called(words(spelling)) or tag
    return _usual(tag, None) if tag else None


def _spelt(parts: Words, wanted: Language | None) -> Language | None:
    if wanted and parts == words(wanted.code):
        return wanted
    in_file = _spellings(*languages().values()).get(parts)
    if (in_file or len(parts) == 1) and not (wanted and wanted.borrows):
        return in_file
    tag = _tag_called(parts) or _likely_tag(parts)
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


def _tag_called(name: tuple[str, ...]) -> Tag | None:
    """By the words of an English name: Swahili, Brazilian Portuguese, Portuguese (Brazil)."""
    codes, details = _codes_by_name(), _details_by_name()
    if name in codes:
        return parse_tag(codes[name])
    for cut in range(1, len(name)):
        if name[:cut] in codes and name[cut:] in details:
            return parse_tag(f"{codes[name[:cut]]}-{details[name[cut:]]}")
    return None


@cache
def _codes_by_name() -> dict[tuple[str, ...], str]:
    codes = {name: code for code, name in english_names("languages").items()} | _OTHER_NAMES
    return {words(name): code for name, code in codes.items()}


@cache
def _details_by_name() -> dict[tuple[str, ...], str]:
    names = {**english_names("territories"), **{script: script_name(script) for script in _SCRIPTS_IN_NAMES}}
    return {words(name): code for code, name in names.items()}


# Whether a text is in the script and the language that it should be in.

# Every language borrows these for names, units and symbols.
_BORROWED = {"LATIN", "GREEK"}
_JAPANESE = {"HIRAGANA", "KATAKANA", "CJK"}
# Their questions need no mark, or have it inside a word.
_NO_QUESTION_MARK = {"THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "ARMENIAN", "HIRAGANA"}
# A tag's script that is none of Unicode's, with the main one of those that it stands for.
_UNICODE_SCRIPT = {SIMPLIFIED: "Hani", TRADITIONAL: "Hani", "Jpan": "Hira", "Kore": "Hang", "Aran": "Arab"}
# Each has the characters of one way to write Chinese.
_CHARACTER_SETS = {SIMPLIFIED: "gb2312", TRADITIONAL: "cp950"}
# The lead in log-probability at which another language counts. On short texts, smaller leads are chance.
_CLEAR_LEAD = 15
_LETTER = regex.compile(r"[\p{Lu}\p{Ll}\p{Lo}]")


@lru_cache(maxsize=2**16)
def _script(character: str) -> str:
    return unicode_name(character, "").partition(" ")[0] if _LETTER.match(character) else ""


def scripts(text: str) -> set[str]:
    return set(map(_script, set(normalize("NFKC", text)))) - {""}


@cache
def own_scripts(language: Language) -> frozenset[str]:
    """The scripts of the instructions in its file, or else that of its tag. Empty if that is unknown."""
    letters = language.frame.select + language.frame.yes_no
    if language.borrows:
        letters = _letters_of(language.tag.likely_script)
    found = scripts(letters)
    return frozenset(found | _JAPANESE if "HIRAGANA" in found else found)


@cache
def _letters_of(script: str) -> str:
    characters = "".join(map(chr, range(0x20000)))
    with suppress(regex.error):
        return "".join(regex.findall(rf"\p{{Script={_UNICODE_SCRIPT.get(script, script)}}}", characters))
    return ""


def marks_questions(language: Language) -> bool:
    return own_scripts(language).isdisjoint(_NO_QUESTION_MARK)


def foreign_script(english: str, translation: str, language: Language, is_prose: bool) -> str | None:
    """What is not prose may be a name or a unit, and stay in Latin letters."""
    used, own = scripts(translation), own_scripts(language)
    foreign = used if is_prose and used.isdisjoint(own) else used - own - _BORROWED - scripts(english)
    if own and foreign:
        return min(foreign).title()
    return _other_chinese(set(translation) - set(english), language) if "CJK" in used else None


def _other_chinese(characters: set[str], language: Language) -> str | None:
    """Traditional for Simplified, or the reverse. One rare character, which a set may lack, is no sign."""
    own = language.tag.likely_script
    if own not in _CHARACTER_SETS:
        return None
    han = [character for character in characters if _script(character) == "CJK"]
    covered = {
        script: sum(bool(character.encode(encoding, "ignore")) for character in han)
        for script, encoding in _CHARACTER_SETS.items()
    }
    best = max(covered, key=covered.__getitem__)
    return script_name(best) if covered[best] > covered[own] else None


def foreign_language(text: str, language: Language) -> str | None:
    """The name of another language with a file that the text is clearly in."""
    known, code = languages(), language.code.partition("-")[0]
    if language.borrows and language.tag.likely_script != Tag(code).likely_script:
        return None  # the identifier knows each language in its usual script
    scores = dict(_identifier(frozenset((code, *known))).rank(text))
    if code not in scores:
        return None
    best = next(candidate for candidate in scores if candidate in known)
    return known[best].name if scores[best] - scores[code] > _CLEAR_LEAD else None


@lru_cache(maxsize=4)
def _identifier(codes: frozenset[str]) -> Any:
    """Scoring only these languages is faster, and gives each the same score."""
    identifier = copy(_model())
    identifier.set_languages(codes.intersection(identifier.labels))
    return identifier


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)  # which takes a second
