"""Cut text into words, numbers and marks, in a way that needs no knowledge of its language."""

import re
import unicodedata
from collections.abc import Callable

import regex

from .symbols import SKIPPED, SYMBOL


CACHED_WORDS = 2**16

# A token keeps the space before it, so that joined tokens can be quoted. A word keeps the apostrophe or
# hyphen that ties it to the next, so that neither `C'est` nor `C-shaped` has the letter C.
_TOKEN = regex.compile(
    r"""[ ]?(?:
        [A-Za-zÀ-ÖØ-öø-ɏ°][0-9A-Za-zÀ-ÖØ-öø-ɏ_\u0300-\u036f]{0,63}(?:['’-](?=[^\W_]))?
      | \n(?:[ \t]{0,16}(?:[-*•+>]|1\.|(?<=..)\d\d?\.)(?=[ ]{1,4}\S))?  # with its bullet or number
      | (?:(?<![\w)])[-−–])?\d{1,32}(?:[.,]\d{1,32}){0,8}
      | \\[A-Za-z]{1,32} | </?[A-Za-z_]{1,32}> | [-=]> | \*\*
      | [^\W\dA-Za-z_]{1,64}
      | \S
    )""",
    re.VERBOSE | re.DOTALL,
)
_SAME_MARK = str.maketrans({"’": "'", "‘": "'", "−": "-", "–": "-", "œ": "oe"})
_ACCENT = re.compile("[\u0300-\u036f]")
_TYPESETTING = re.compile(r"\\(?:text.*|math.*|boxed|left|right|quad)|</?\w+>")
_OPERATORS = frozenset("+<>%×÷≤≥≠^")
_MARKS = {
    mark: SYMBOL[name]
    for name, marks in {
        "stop": ". ! ; 。 ...",
        "question": "?",
        "comma": ",",
        "colon": ":",
        "dash": "- — | → ⇒ -> =>",
        "is": "=",
        "or": "/",
        "and": "&",
        "right": "✓ ✔ ✅ ☑",
        "wrong": "✗ ✘ ❌",
    }.items()
    for mark in marks.split()
}


def tokenise(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("\u00a0", " ").replace("\u202f", " "))


class _Memo(dict[str, str]):
    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, word: str) -> str:
        if len(self) >= CACHED_WORDS:
            self.clear()
        value = self[word] = self._function(word)
        return value


def remembered(function: Callable[[str], str]) -> Callable[[str], str]:
    """A cache for what is asked of every word. A plain dict answers twice as fast as `lru_cache`."""
    return _Memo(function).__getitem__


@remembered
def spelling(token: str) -> str:
    """The token in lower case and one Unicode form, with its accents."""
    if "\n" in token:
        return "\n"
    return (
        unicodedata.normalize("NFKC", token)
        .strip(" _")
        .casefold()
        .translate(_SAME_MARK)
    )


def without_accents(word: str) -> str:
    return (
        word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))
    )


def plain_symbol(word: str) -> str:
    """The symbol of a spelling that no language lists. Quotes, brackets and markdown have none."""
    if word == "\n":
        return SYMBOL["newline"]
    if word in _MARKS:
        return _MARKS[word]
    meaningful = word in _OPERATORS or any(map(str.isalnum, word))
    return (
        SYMBOL["word"] if meaningful and not _TYPESETTING.fullmatch(word) else SKIPPED
    )
