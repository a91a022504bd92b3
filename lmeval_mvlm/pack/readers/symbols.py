"""The alphabet that rules are written in.

A reply is reduced to one symbol for each word or phrase that matters, so that "The answer is B" and
"La réponse est bien la B" are both `answer is letter`. A rule is then one pattern for every language.
"""

import re
from string import ascii_letters

# Each of these is a key in a language file's `reader` section. Where a word is in two lists, the first wins.
CUES = (
    *("not", "answer", "option", "is", "right", "wrong", "choose", "unlike"),
    *("therefore", "correction", "if", "maybe", "know", "refusal", "none"),
    *("or", "and", "but", "because", "exists", "picture", "question"),
)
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
Shape = re.Pattern[str]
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


def pattern(names: str) -> Shape:
    """A regular expression over symbols. Every repeat in one is bounded, which keeps reading linear."""
    return re.compile(symbols(names))


PAUSES, NOUNS = symbol_set("PAUSE"), symbol_set("word picture")
