"""Cut text into words, numbers and marks, in a way that needs no knowledge of its language."""

import re
from collections.abc import Callable
from functools import lru_cache
from unicodedata import normalize

import regex

from .symbols import NEWLINE, SKIPPED, SYMBOL, WORD

CACHED_WORDS = 2**16

# These scripts do not show where a word ends, so each character is a token and each word a phrase.
# Korean has spaces, but none before its particles and endings.
_RUN_TOGETHER = r"[\p{Han}\p{Hira}\p{Kana}ー\p{Hangul}\p{Line_Break=Complex_Context}]"
# A token keeps the space before it, so that joined tokens can be quoted. A word keeps the apostrophe or
# hyphen that ties it to the next, so that neither `C'est` nor `C-shaped` has the letter C.
_PIECE = r"""[ ]?(?: {word}
  | \n(?:[ \t]{{0,16}}(?:[-*•+>]|1\.|(?<=..)\d\d?\.)(?=[ ]{{1,4}}\S))?  # with its bullet or number
  | (?:(?<![\w)])[-−–])?\d{{1,32}}(?:[.,]\d{{1,32}}){{0,8}}
  | \^\{{?\\circ | \\[A-Za-z]{{1,32}} | </?[A-Za-z_]{{1,32}}> | [-=]> | \*\* | \S )"""
_WORD = rf"""[\p{{LC}}°][\p{{LC}}\p{{M}}0-9_ºª]{{0,63}}(?:['’-](?=[\p{{LC}}\d]))?
  | {_RUN_TOGETHER}[\p{{M}}\p{{Hangul_Syllable_Type=V}}\p{{Hangul_Syllable_Type=T}}]{{0,8}}
  | \p{{L}}[[\p{{L}}\p{{M}}\p{{Join_Control}}]--\p{{LC}}--{_RUN_TOGETHER}]{{0,63}}"""
_ANY_TOKEN = regex.compile("(?sxV1)" + _PIECE.format(word=_WORD))
# The same for plain ASCII, which `re` cuts up three times as fast.
_ASCII_WORD = r"[A-Za-z]\w{0,63}(?:['-](?=[^\W_]))?"
_ASCII_TOKEN = re.compile("(?sx)" + _PIECE.format(word=_ASCII_WORD))
_SAME_MARK = str.maketrans({"’": "'", "‘": "'", "−": "-", "–": "-", "œ": "oe"})
# Vowel points are optional, and the dot is what lower case leaves of the Turkish İ.
_OPTIONAL_MARK = regex.compile(r"(?<=[\p{Arabic}\p{Hebrew}i]\p{Mn}{0,3})\p{Mn}|\u0640")
_ACCENT = regex.compile(r"(?<=[\p{LC}\p{Arabic}]\p{Mn}{0,3})\p{Mn}")
_TYPESETTING = re.compile(r"\\(?:text|math|box|left$|right$|quad|deg)|\^.?\\circ|</?\w")
_OPERATORS = frozenset("+<>%×÷≤≥≠^")
_MARKS = {
    mark: SYMBOL[name]
    for name, marks in {
        "stop": ". ! ; 。 । ؛ ۔ ...",
        "question": "? ؟",
        "comma": ", 、 ،",
        "colon": ":",
        "dash": "- — | → ⇒ -> =>",
        "is": "= ≈ \\approx",
        "or": "/",
        "and": "&",
        "right": "✓ ✔ ✅ ☑",
        "wrong": "✗ ✘ ❌",
    }.items()
    for mark in marks.split()
} | {"\n": NEWLINE}


def tokenise(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _ANY_TOKEN.findall(text.replace("\u00a0", " ").replace("\u202f", " "))


class _Memo(dict[str, str]):
    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, word: str) -> str:
        if len(self) >= CACHED_WORDS:
            self.clear()
        return self.setdefault(word, self._function(word))


def remembered(function: Callable[[str], str]) -> Callable[[str], str]:
    """A cache for what is asked of every word. A plain dict answers twice as fast as `lru_cache`."""
    return _Memo(function).__getitem__


@remembered
def spelling(token: str) -> str:
    """The token in lower case and one Unicode form, with its accents and with ASCII digits."""
    word = token.strip(" _").lower()
    if "\n" in token or word.isascii():
        return "\n" if "\n" in token else word
    word = _OPTIONAL_MARK.sub("", normalize("NFKC", word).strip().casefold())
    return re.sub(r"\d", lambda digit: str(int(digit[0])), word).translate(_SAME_MARK)


runs_together = lru_cache(CACHED_WORDS)(regex.compile(_RUN_TOGETHER).match)


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return normalize("NFC", _ACCENT.sub("", normalize("NFD", word))).replace("ı", "i")


def plain_symbol(word: str) -> str:
    """The symbol of a spelling that no language lists. Quotes, brackets and markdown have none."""
    is_word = word in _OPERATORS or any(map(str.isalnum, word))
    otherwise = WORD if is_word and not _TYPESETTING.match(word) else SKIPPED
    return _MARKS.get(word, otherwise)
