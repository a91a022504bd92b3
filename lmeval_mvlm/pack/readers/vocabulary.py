"""The words of the language files, as the tables that the reader looks them up in."""

import re
from collections.abc import Sequence
from functools import cache

from ..items import LETTERS, NO, YES
from ..languages import ENGLISH, PAPER_LANGUAGES, Language, shipped_language
from .symbols import SYMBOL
from .tokens import plain_symbol, remembered, without_accents
from .word_lists import ALONE, SYMBOL_OF_KEY, Entry, single_words, word_lists


_ANY_ENDING = "*"
_SHORTEST_STEM = 3
# 3.0 is 3 and 2.50 is 2.5, but 1.000 may be a thousand.
_IDLE_ZEROS = re.compile(r"\.00?$|(?<=\.\d)0$")


class Vocabulary:
    """The words of a reply's own language, then of the question's, then of English."""

    def __init__(self, spoken: Language, asked: Language) -> None:
        english = shipped_language(ENGLISH)
        languages = list(dict.fromkeys((spoken, asked, english)))
        self.is_foreign = spoken is not asked
        self.yes_no = {
            word: key for key in (YES, NO) for word in single_words(languages, key)
        }
        self.whole_replies = {
            entry: answer
            for language in languages
            for key, answer in ALONE.items()
            for entry in word_lists(language)[key]
        }
        self.ordinals = {
            entry[0]: letter
            for language in languages
            for entry, letter in zip(
                word_lists(language)["ordinals"], LETTERS, strict=False
            )
        }
        self.ambiguous = single_words(languages, "ambiguous")
        self.articles = single_words(languages, "articles")
        self.letter_nouns = single_words(languages, "letter")
        self.letter_words = single_words(languages, "letter_words")

        self._symbols: dict[str, str] = {}
        self._stems: dict[str, str] = {}
        # By their first two words, the longest first.
        self.phrases: dict[Entry, list[tuple[list[str], str]]] = {}
        for entry, symbol in sorted(
            _cues(languages).items(), key=lambda cue: -len(cue[0])
        ):
            if len(entry) == 1:
                self._symbols[entry[0]] = symbol
            elif entry[1:] == (_ANY_ENDING,):
                self._stems[entry[0]] = symbol
            else:
                self.phrases.setdefault(entry[:2], []).append((list(entry), symbol))

        # Options and questions are in the asked language, whatever the reply's is.
        self._endings = sorted(single_words([asked], "endings"), key=len, reverse=True)
        self._synonyms = _synonyms(english) | _synonyms(asked)
        self.symbol = remembered(self._symbol)
        self.root = remembered(self._root)

    def _symbol(self, word: str) -> str:
        if word in self._symbols:
            return self._symbols[word]
        for length in range(len(word), _SHORTEST_STEM - 1, -1):
            if word[:length] in self._stems:
                return self._stems[word[:length]]
        return plain_symbol(word)

    def _root(self, word: str) -> str:
        """What two forms share: `rotes` and `rot`, `three` and `3`. Punctuation has none."""
        if word not in ("\n", "=") and plain_symbol(word) != SYMBOL["word"]:
            return ""
        bare = without_accents(word).rstrip("'-").replace(",", ".")
        if bare[-1:] == "0":
            return _IDLE_ZEROS.sub("", bare)
        if bare in self._synonyms:
            return self._synonyms[bare]
        for ending in self._endings:
            if bare.endswith(ending) and len(bare) - len(ending) >= _SHORTEST_STEM:
                return bare.removesuffix(ending)
        return bare


def _cues(languages: Sequence[Language]) -> dict[Entry, str]:
    """Each entry's symbol. An entry also stands without its accents, unless that is another entry."""
    cues: dict[Entry, str] = {}
    for language in languages:
        lists = word_lists(language)
        own = [
            (entry, symbol)
            for key, symbol in SYMBOL_OF_KEY.items()
            for entry in lists[key]
        ]
        bare = [(tuple(map(without_accents, entry)), symbol) for entry, symbol in own]
        for entry, symbol in own + bare:
            cues.setdefault(entry, symbol)
    return cues


def _synonyms(language: Language) -> dict[str, str]:
    lists = word_lists(language)
    pairs = [(entry, str(number)) for number, entry in enumerate(lists["numbers"])]
    pairs += [(entry, answer) for answer in (YES, NO) for entry in lists[answer][:1]]
    return {without_accents(entry[0]): meaning for entry, meaning in pairs}


vocabulary = cache(Vocabulary)


def vocabulary_for(spellings: Sequence[str], asked: Language) -> Vocabulary:
    """The vocabulary of the language that lists most of the words. The asked one wins a tie."""
    distinct = set(spellings)
    spoken, most = asked, 0
    for language, listed in _candidates(asked):
        if (count := len(distinct & listed)) > most:
            spoken, most = language, count
    return vocabulary(spoken, asked)


@cache
def _candidates(asked: Language) -> list[tuple[Language, frozenset[str]]]:
    # An added language is a candidate for its own tasks only, so adding one moves no other score.
    languages = dict.fromkeys((asked, *map(shipped_language, PAPER_LANGUAGES)))
    return [(language, _telltale_words(language)) for language in languages]


def _telltale_words(language: Language) -> frozenset[str]:
    lists = word_lists(language)
    entries = (entry for key in (YES, NO, *SYMBOL_OF_KEY) for entry in lists[key])
    return frozenset(word for entry in entries for word in entry if len(word) > 1)
