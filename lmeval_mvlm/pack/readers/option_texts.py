"""Find the options' texts in a reply, whatever their case, accents, endings and punctuation."""

import re
from functools import lru_cache
from itertools import compress, count
from typing import NamedTuple

from .tokens import CACHED_WORDS, spelling, tokenise
from .vocabulary import Vocabulary
from .words import Words

# "ethos (character)" and "neither; they are equal" are also named by a part.
_PARTS = re.compile(r"([^;(]{3,200})(?:; ([^;]{12,200})| \([^()]{3,200}\)\.?)")
Form = tuple[str, ...]  # a run of roots


class Text(NamedTuple):
    end: int  # the token after its last
    letter: str | None  # None where two options read the same


Texts = dict[int, Text]  # by first token


def find_texts(words: Words) -> Texts:
    """The longest option text that begins at each token."""
    present, roots = set(words.roots), tuple(filter(None, words.roots))
    # A number needs no unit where it is all that is said, as in a box.
    number = roots[1:-1] if len(roots) == 3 and roots[1][-1].isdigit() else None
    named: dict[Form, dict[str, str]] = {}
    for letter, text in words.options.items():
        for form in _forms(text, words.vocabulary):
            form = number if number and form[:-1] == number else form
            if present.issuperset(form):
                named.setdefault(form, {})[letter] = "".join(text.split())
    token_of, texts = list(compress(count(), words.roots)) if named else [], {}
    for form in sorted(named, key=len):
        index, is_question = -1, min(named[form].values()).endswith("?")
        for _ in range(roots.count(form[0])):
            index = roots.index(form[0], index + 1)
            if roots[index : index + len(form)] == form:
                start, end = token_of[index], token_of[index + len(form) - 1] + 1
                closest = _closest(named[form], "".join(words.tokens[start:end]))
                end += is_question and words.spellings[end] == "?"
                texts[start] = Text(end, closest)
    return texts


def _closest(rivals: dict[str, str], written: str) -> str | None:
    """Tell apart options that differ only in an ending, an accent or case, as `Aa` and `AA` do."""
    same, written = list(rivals), written.replace(" ", "")
    for fold in (str, str.casefold):
        texts = {key: fold(text.rstrip(".")) for key, text in rivals.items()}
        for fits in (str.__eq__, str.endswith):
            if len(same) != 1:
                same = [key for key in texts if fits(texts[key], fold(written))]
    return same[0] if len(same) == 1 else None


@lru_cache(CACHED_WORDS)
def _forms(text: str, vocabulary: Vocabulary) -> list[Form]:
    """The runs of roots that name an option: all of it, without its article, and its parts."""
    spellings = list(map(spelling, tokenise(text.strip())))
    roots = tuple(filter(None, map(vocabulary.root, spellings)))
    forms = [roots] if roots and "\n" not in (roots[0], roots[-1]) else []
    # The A of "A > B" and "A 3" is no article.
    has_article = bool(forms and roots[1:]) and spellings[0] in vocabulary.articles
    if has_article and len(roots[1]) > 1:
        forms.append(roots[1:])
    parts = _PARTS.fullmatch(text)
    one_line = [text.replace("\n", " ")] if "\n" in text else []
    for part in filter(None, parts.groups() if parts else one_line):
        forms += _forms(part, vocabulary)
    return forms
