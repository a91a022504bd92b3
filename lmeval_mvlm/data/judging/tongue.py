"""Whether a text is in the script and the language that it should be in."""

from copy import copy
from functools import cache, lru_cache
from typing import Any
from unicodedata import name, normalize

import regex

from ...pack.languages import Language, languages

# Every language borrows these for names, units and symbols.
_BORROWED = {"LATIN", "GREEK"}
_JAPANESE = {"HIRAGANA", "KATAKANA", "CJK"}
# Their questions need no mark, or have it inside a word.
_NO_QUESTION_MARK = {"THAI", "LAO", "KHMER", "MYANMAR", "ARMENIAN", "HIRAGANA"}
# The lead in log-probability at which another language counts. On short texts, smaller leads are chance.
_CLEAR_LEAD = 15
_LETTER = regex.compile(r"[\p{Lu}\p{Ll}\p{Lo}]")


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
    best = next(it for it in scores if it in known)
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
