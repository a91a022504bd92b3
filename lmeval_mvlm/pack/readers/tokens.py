"""Cut text into tokens, and the alphabet of symbols that rules are written in.

A reply is reduced to one symbol for each word or phrase that matters, so that "The answer is B" and
"La réponse est bien la B" are both `answer is letter`. A rule is then one pattern for every language.
Nothing here knows a language's words: those are in `vocabulary`.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from string import ascii_letters
from unicodedata import normalize

import regex

from ..languages import CUES

CACHED_WORDS = 2**16

_PUNCTUATION = ("stop", "comma", "colon", "dash", "newline")
_MENTIONS = (
    "letter",  # B
    "label",  # B) or B. cat: certainly an option's letter
    "loose",  # vitamin B: an option's letter only where the words after it say so
    "text",  # cat
    "several",  # B or C
)
_NAMES = (*CUES, *_PUNCTUATION, *_MENTIONS, "word")
SYMBOL = dict(zip(_NAMES, ascii_letters, strict=False))
SKIPPED, NEWLINE, WORD = "", SYMBOL["newline"], SYMBOL["word"]

_CLASSES = {
    "MENTION": " ".join(_MENTIONS),
    "END": "stop question newline",
    "PAUSE": "stop question newline comma colon dash but because",
    "PLAIN": "word picture exists",
}


def symbols(names: str) -> str:
    """Replace each name by its symbol, and each class in capitals by its members. Spaces only separate."""
    spelled = re.sub("[A-Z]{2,}", lambda name: _CLASSES[name[0]], names)
    return "".join(re.sub("[a-z]+", lambda name: SYMBOL[name[0]], spelled).split())


def symbol_set(names: str) -> frozenset[str]:
    return frozenset(symbols(names))


def pattern(names: str) -> re.Pattern[str]:
    """A regular expression over symbols. Every repeat in one is bounded, which keeps reading linear."""
    return re.compile(symbols(names))


PAUSES = symbol_set("PAUSE")
NOUNS = symbol_set("word picture")
LETTER_SYMBOLS = symbol_set("letter label")

# These scripts do not show where a word ends, so each character is a token and each word a phrase.
# Korean has spaces, but none before its particles and endings.
_RUN_TOGETHER = r"[\p{Han}\p{Hira}\p{Kana}ー\p{Hangul}\p{Line_Break=Complex_Context}]"
# A token keeps the space before it, so that joined tokens can be quoted. A word keeps the apostrophe or
# hyphen that ties it to the next, so that neither `C'est` nor `C-shaped` has the letter C.
_PIECE = r"""[ ]?(?: {word}
  | \n(?:[ \t]{{0,16}}  # with its bullet, or the number of a step
      (?:[-*•+>]|[#* ]{{0,8}}1\.|(?<=..)[#* ]{{0,8}}\d\d?\.)(?=[ ]{{1,4}}\S))?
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
_SAME_COMMAND = {"\\dfrac": "\\frac", "\\tfrac": "\\frac"}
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


class _WordCache(dict[str, str]):
    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, word: str) -> str:
        if len(self) >= CACHED_WORDS:
            self.clear()
        return self.setdefault(word, self._function(word))


def cached_by_word(function: Callable[[str], str]) -> Callable[[str], str]:
    """A cache for what is asked of every word. A plain dict answers twice as fast as `lru_cache`."""
    return _WordCache(function).__getitem__


@cached_by_word
def spelling(token: str) -> str:
    """The token in lower case and one Unicode form, with its accents and with ASCII digits."""
    if "\n" in token:
        return "\n"
    word = token.strip(" _").lower()
    if word.isascii():
        return _SAME_COMMAND.get(word, word)
    word = _OPTIONAL_MARK.sub("", normalize("NFKC", word).strip().casefold())
    return re.sub(r"\d", lambda digit: str(int(digit[0])), word).translate(_SAME_MARK)


runs_together = lru_cache(CACHED_WORDS)(regex.compile(_RUN_TOGETHER).match)


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return normalize("NFC", _ACCENT.sub("", normalize("NFD", word))).replace("ı", "i")


def plain_symbol(word: str) -> str:
    """The symbol of a spelling that no language lists. Quotes, brackets and markdown have none."""
    if word in _MARKS:
        return _MARKS[word]
    is_word = word in _OPERATORS or any(map(str.isalnum, word))
    return WORD if is_word and not _TYPESETTING.match(word) else SKIPPED
