"""The `reader` section of a language file: its keys, and its lists once checked."""

from functools import cache

from ..errors import InputError, unknown
from ..items import NO, YES
from ..languages import Language
from .symbols import CUES, SKIPPED, SYMBOL, WORD
from .tokens import spelling, tokenise

SYMBOL_OF_KEY = {
    **{cue: SYMBOL[cue] for cue in CUES},
    "not_after": SYMBOL["not"],
    "letter": SYMBOL["option"],
    "articles": SKIPPED,
    "fillers": SKIPPED,
    "words": WORD,
}
KEYS = (
    *(YES, NO, "yes_alone", "no_alone", "ambiguous", *SYMBOL_OF_KEY),
    *("letter_words", "alphabet", "numbers", "ordinals", "prefixes", "endings"),
)

Entry = tuple[str, ...]  # a word or phrase, cut up and spelled as a reply is
WordLists = dict[str, list[Entry]]


@cache
def word_lists(language: Language) -> WordLists:
    """Every key's entries. Those that a file leaves out are empty, but for what its prompt tells."""
    where = f"the `reader` section of the language {language.code!r}"
    section, frame = language.reader or {}, language.frame
    if not isinstance(section, dict):
        raise InputError(f"Write {where} as lists of words, such as `yes: [sim]`.")
    texts: dict[str, list[str]] = {key: [] for key in KEYS} | {"not": frame.no}
    for key, listed in section.items():
        if key not in KEYS:
            raise InputError(f"In {where}: {unknown('key', key, KEYS)}")
        if not isinstance(listed, list) or not all(map(is_text, listed)):
            raise InputError(f"In {where}, `{key}` must be a list: `[one, another]`.")
        texts[key] = listed
    texts |= {YES: texts[YES] + frame.yes, NO: texts[NO] + frame.no}
    return {key: [it for text in texts[key] for it in _entries(text)] for key in KEYS}


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _entries(text: str) -> list[Entry]:
    cuts = [tokenise(text.strip())]
    if text.endswith(("'", "’")):
        # An apostrophe is part of its word only before another word, as in `l'eau`.
        cuts.append(tokenise(f"{text}x")[:-1])
    return [tuple(map(spelling, tokens)) for tokens in cuts]
