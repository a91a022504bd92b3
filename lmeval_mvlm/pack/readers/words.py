"""A text's tokens, with the spelling, root and symbol of each."""

from collections.abc import Iterable, Mapping
from itertools import compress, count, pairwise
from typing import NamedTuple

from ..languages import Language
from .symbols import NEWLINE, SKIPPED, SYMBOL, WORD
from .tokens import runs_together, spelling, tokenise
from .vocabulary import Index, Vocabulary, vocabulary_for

# How many tokens of quotes, brackets and fillers may stand between two neighbours.
REACH = 8
Found = dict[int, tuple[int, str]]


class Mention(NamedTuple):
    answer: str | None  # None for two answers at once, or a letter that the item lacks
    end: int  # the token after its last


class Words:
    """Four lists of one length. Each begins and ends with a line break, so every word has neighbours."""

    def __init__(self, text: str, known: Language | Vocabulary) -> None:
        self.tokens = tokenise(f"\n{text}\n")
        self.spellings = spellings = list(map(spelling, self.tokens))
        if isinstance(known, Language):
            known = vocabulary_for(spellings, known)
        self.vocabulary = known
        self.roots = list(map(known.root, spellings))
        self.symbols = list(map(known.symbol, spellings))
        self.options: Mapping[str, str] = {}  # by letter, for multiple choice
        self.mentions: dict[int, Mention] = {}  # by first token
        self.phrase_at: dict[int, range] = {}  # the tokens of the phrase that one is in
        self.is_ascii = text.isascii()
        for at, (end, symbol) in self.find(known.phrases, pairwise(spellings)).items():
            if at not in self.phrase_at:
                self.mark(at, end, symbol)

    def find(self, index: Index, openings: Iterable[tuple[str, ...]]) -> Found:
        """Where each longest entry begins, with its end and its meaning."""
        listed, found = list(map(index.get, openings)), {}
        for start in compress(count(), listed):
            for phrase, meaning in listed[start] or ():
                if self.spellings[start : (end := start + len(phrase))] == phrase:
                    found[start] = end, meaning
                    break
        return found

    def mark(self, start: int, end: int, symbol: str) -> None:
        self.symbols[start:end] = [symbol] + [SKIPPED] * (end - start - 1)
        self.phrase_at.update(dict.fromkeys(span := range(start, end), span))

    def mention(self, start: int, end: int, name: str, answer: str | None) -> None:
        self.symbols[start:end] = [SYMBOL[name]] + [SKIPPED] * (end - start - 1)
        self.mentions[start] = Mention(answer, end)

    def join_characters(self) -> None:
        """Where words run together, make one word of all that stands between two cues."""
        first = after_last = 0
        characters = compress(count(), map(runs_together, self.spellings))
        for at in (it for it in characters if self.symbols[it] == WORD):
            if at == after_last and not self.tokens[at].startswith(" "):
                self.roots[first] += self.roots[at]
                self.roots[at] = self.symbols[at] = SKIPPED
            else:
                first = at
            after_last = at + 1

    def before(self, index: int) -> str:
        """The nearest symbol before a token."""
        return "".join(self.symbols[max(0, index - REACH) : index])[-1:] or NEWLINE

    def after(self, index: int) -> str:
        """The nearest symbol after a token."""
        return "".join(self.symbols[index + 1 : index + 1 + REACH])[:1] or NEWLINE
