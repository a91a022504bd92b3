"""Whether a text is in the script and the language that it should be in."""

from copy import copy
from functools import cache, lru_cache
from typing import Any
from unicodedata import name, normalize

import regex

from .errors import InputError, unknown
from .languages import Language, languages
from .text import words

# Every language borrows these for names, units and symbols.
_BORROWED = {"LATIN", "GREEK"}
_JAPANESE = {"HIRAGANA", "KATAKANA", "CJK"}
# Their questions need no mark, or have it inside a word.
_NO_QUESTION_MARK = {"THAI", "LAO", "KHMER", "MYANMAR", "ARMENIAN", "HIRAGANA"}
# The lead in log-probability at which another language counts. On short texts, smaller leads are chance.
_CLEAR_LEAD = 15
_LETTER = regex.compile(r"[\p{Lu}\p{Ll}\p{Lo}]")


@cache
def _spellings(*known: Language) -> dict[tuple[str, ...], Language]:
    return {
        words(spelling): language
        for language in known
        for spelling in (*language.aliases, language.name, language.code)
    }


def split_language(name: str) -> tuple[Language | None, tuple[str, ...]]:
    """The language that a name such as `question_de` speaks of, and its other words. In `en-de` it is de."""
    spellings, parts = _spellings(*languages().values()), words(name)
    for end in range(len(parts), 0, -1):
        for start in range(end):
            if parts[start:end] in spellings and parts[end : end + 1] != ("res",):  # hi_res
                return spellings[parts[start:end]], parts[:start] + parts[end:]
    return None, parts


def _without_region(name: str) -> str:
    return regex.sub(r"^([a-z]{2})[-_][A-Z]{2}$", r"\1", name)  # `ca-ES` is not Spanish


def language_of(name: str) -> Language | None:
    """In `de/DEV_EN`, the step that is only a language outranks the one that mentions one."""
    steps = [split_language(step) for step in reversed(_without_region(name).split("/"))]
    steps.sort(key=lambda step: bool(step[1]))
    return next((language for language, _ in steps if language), None)


def language_code(spelling: str) -> str:
    """The spelling must be one language's and no more, so that `en/de` is not taken for German."""
    known = languages()
    language, rest = split_language(_without_region(spelling))
    if language := known.get(spelling.lower()) or (None if rest else language):
        return language.code
    raise InputError(f"{unknown('language', spelling, known)} Another needs a file in MVLM_LANGUAGES.")


def language_codes(spellings: str) -> list[str]:
    """Of one language, whose name may have a space, or of several with spaces between them."""
    if words(spellings) in _spellings(*languages().values()):
        return [language_code(spellings)]
    return list(map(language_code, spellings.split()))


@lru_cache(maxsize=2**16)
def _script(character: str) -> str:
    return name(character, "").partition(" ")[0] if _LETTER.match(character) else ""


def scripts(text: str) -> set[str]:
    return set(map(_script, set(normalize("NFKC", text)))) - {""}


@cache
def own_scripts(language: Language) -> frozenset[str]:
    """Those in which its file writes the instructions."""
    found = scripts(language.frame.select + language.frame.yes_no)
    return frozenset(found | _JAPANESE if "HIRAGANA" in found else found)


def marks_questions(language: Language) -> bool:
    return own_scripts(language).isdisjoint(_NO_QUESTION_MARK)


def foreign_script(english: str, translation: str, language: Language, is_prose: bool) -> str | None:
    """What is not prose may be a name or a unit, and stay in Latin letters."""
    used, own = scripts(translation), own_scripts(language)
    foreign = used if is_prose and used.isdisjoint(own) else used - own - _BORROWED - scripts(english)
    return min(foreign).title() if foreign else None


def foreign_language(text: str, language: Language) -> str | None:
    """The name of another language with a file that the text is clearly in."""
    known, code = languages(), language.code.replace("_", "-").partition("-")[0]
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
