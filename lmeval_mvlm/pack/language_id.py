"""Whether a text is in the script and the language that it should be in."""

from contextlib import suppress
from copy import copy
from functools import cache, lru_cache
from typing import Any
from unicodedata import name, normalize

import regex

from .languages import Language, languages
from .languages.tags import SIMPLIFIED, TRADITIONAL, Tag, script_name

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
    return name(character, "").partition(" ")[0] if _LETTER.match(character) else ""


def scripts(text: str) -> set[str]:
    return set(map(_script, set(normalize("NFKC", text)))) - {""}


@cache
def own_scripts(language: Language) -> frozenset[str]:
    """Those in which its file writes the instructions, or else that of its tag. None if that is unknown."""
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
