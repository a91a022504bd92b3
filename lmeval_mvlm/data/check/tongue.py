"""Whether a text is in the script and the language that it should be in."""

from functools import cache, lru_cache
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
    import py3langid  # its model takes a second to load

    scores, known = dict(py3langid.rank(text)), languages()
    if (own := scores.get(language.code.replace("_", "-").partition("-")[0])) is None:
        return None
    best = next(code for code in scores if code in known)
    return known[best].name if scores[best] - own > _CLEAR_LEAD else None
