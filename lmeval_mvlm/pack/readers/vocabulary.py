"""The words of the language files, as the tables that the reader looks them up in."""

import re
from collections.abc import Sequence
from functools import cache

from ..items import LETTERS, NO, YES
from ..languages import ENGLISH, PAPER_LANGUAGES, Language, shipped_language
from .symbols import WORD
from .tokens import plain_symbol, remembered, without_accents
from .word_lists import SYMBOL_OF_KEY, Entry, WordLists, word_lists

_ANY = "*"
_STRAYED_INTO = (*PAPER_LANGUAGES, "zh")  # whatever a model was asked in
_SHORTEST_STEM = 3
_GROUPS = r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)(?:[.,]\d+)?"
_THOUSANDS = re.compile(rf"-?(?!\d+\.\d+$){_GROUPS}")  # 1.570 is a fraction

Index = dict[Entry, list[tuple[list[str], str]]]  # phrases with their meanings


class Vocabulary:
    """The words of a reply's own language, then of the question's, then of English."""

    def __init__(self, spoken: Language, asked: Language) -> None:
        order = dict.fromkeys((spoken, asked, shipped_language(ENGLISH)))
        every, own = list(map(word_lists, order)), word_lists(asked)

        def entries(key: str) -> list[Entry]:
            return [entry for lists in every for entry in lists[key]]

        self.is_foreign = spoken is not asked
        self.is_minimal = not own["is"]  # too few words to tell "is B" from "vitamin B"
        self.negates_after = bool(every[0]["not_after"])
        answers = {it: key for key in (NO, YES) for it in entries(key)}
        self.bare = {"".join(entry): answer for entry, answer in answers.items()}
        self.yes_no = _by_opening(answers, 1)
        self.alone = {it: key for key in (NO, YES) for it in entries(f"{key}_alone")}
        self.ambiguous = frozenset(entries("ambiguous"))
        self.articles = _joined(every[0]["articles"] + own["articles"])
        self.letter_nouns = _joined(entries("letter"))
        self.letter_words = _joined(entries("letter_words"))
        self.alphabet = _lettered(own["alphabet"])
        self.ordinals = _lettered(*(lists["ordinals"] for lists in every))

        cues = _cues(every, own)
        self.phrases = _by_opening(cues, 2)
        words = (it for it in cues if len(it) == 1 + (_ANY in it))
        self._symbols = {"".join(it): cues[it] for it in words}  # `stem*` among them
        self._stems = tuple(it[:-1] for it in self._symbols if it.endswith(_ANY))
        self._tails = tuple(it[1:] for it in self._symbols if it.startswith(_ANY))

        # Options and questions are in the asked language, whatever the reply's is.
        self._prefixes = _affixes(own["prefixes"])
        self.endings = _affixes(own["endings"])
        self.changing = dict.fromkeys(ord(it) for it in self.endings if len(it) == 1)
        self._synonyms = _synonyms(every[-1]) | _synonyms(own)
        self.symbol, self.root = remembered(self._symbol), remembered(self._root)

    def _symbol(self, word: str) -> str:
        for form in (word, self._without_prefix(word)):
            if form in self._symbols:
                return self._symbols[form]
            if form.startswith(self._stems):
                stem = max(filter(form.startswith, self._stems), key=len)
                return self._symbols[stem + _ANY]
            if form.endswith(self._tails):
                return self._symbols[_ANY + next(filter(form.endswith, self._tails))]
        return plain_symbol(word)

    def _without_prefix(self, word: str) -> str:
        return word.removeprefix(next(filter(word[:-2].startswith, self._prefixes), ""))

    def _root(self, word: str) -> str:
        """What two forms share: `rotes` and `rot`, `three` and `3`. Punctuation has none."""
        if word not in ("\n", "=") and plain_symbol(word) != WORD:
            return ""
        bare = without_accents(word).rstrip("'-")
        if bare[-1:].isdigit() or bare in self._synonyms:
            return self._synonyms.get(bare) or _number(bare)
        bare = self._without_prefix(bare)
        ending = next(filter(bare[_SHORTEST_STEM:].endswith, self.endings), "")
        return bare.removesuffix(ending)


def _by_opening(meanings: dict[Entry, str], size: int) -> Index:
    """The entries that begin with each run of `size` words, the longest first."""
    index: Index = {}
    for entry in sorted(meanings, key=len, reverse=True):
        if len(entry) >= size and _ANY not in entry:
            index.setdefault(entry[:size], []).append((list(entry), meanings[entry]))
    return index


def _affixes(entries: list[Entry]) -> list[str]:
    return sorted(map(without_accents, _joined(entries)), key=len, reverse=True)


def _number(digits: str) -> str:
    """One form for `1.200,50`, `1,200.5` and `1200.5`."""
    if grouped := _THOUSANDS.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    whole, _, fraction = digits.replace(",", ".").partition(".")
    return f"{whole}.{fraction}".rstrip("0").rstrip(".")


def _joined(entries: list[Entry]) -> frozenset[str]:
    return frozenset(map("".join, entries))


def _lettered(*lists: list[Entry]) -> dict[str, str]:
    pairs = (pair for it in lists for pair in zip(it, LETTERS, strict=False))
    return {"".join(entry): letter for entry, letter in pairs}


def _cues(every: list[WordLists], asked: WordLists) -> dict[Entry, str]:
    """Each entry's symbol. An entry also stands without its accents, unless that is another entry."""
    cues: dict[Entry, str] = {}
    for lists in every:
        # `;` asks only in a reply in Greek, and `at` is a horse in one in Turkish.
        alien = "" if lists is every[0] else "question" if lists is asked else "fillers"
        keys = (key for key in SYMBOL_OF_KEY if key != alien)
        own = [(entry, SYMBOL_OF_KEY[key]) for key in keys for entry in lists[key]]
        bare = [(tuple(map(without_accents, entry)), symbol) for entry, symbol in own]
        for entry, symbol in own + bare:
            cues.setdefault(entry, symbol)
    return cues


def _synonyms(lists: WordLists) -> dict[str, str]:
    pairs = [(entry, str(number)) for number, entry in enumerate(lists["numbers"])]
    pairs += [(lists[answer][0], answer) for answer in (YES, NO)]
    return {without_accents("".join(entry)): meaning for entry, meaning in pairs}


vocabulary = cache(Vocabulary)


def vocabulary_for(spellings: Sequence[str], asked: Language) -> Vocabulary:
    """The vocabulary of the language that lists most of the words. The asked one wins a tie."""
    known, foreign = _candidates(asked)
    if foreign.isdisjoint(spellings):
        return vocabulary(asked, asked)
    said = set(spellings)
    return vocabulary(max(known, key=lambda x: len(said & _telltale_words(x))), asked)


@cache
def _candidates(asked: Language) -> tuple[list[Language], set[str]]:
    # Any other language is a candidate for its own tasks only, so adding one moves no other score.
    others = [shipped_language(code) for code in _STRAYED_INTO if code != asked.code]
    foreign = set().union(*map(_telltale_words, others)) - _telltale_words(asked)
    return [asked, *others], foreign


@cache
def _telltale_words(language: Language) -> set[str]:
    lists = map(word_lists(language).__getitem__, (YES, NO, *SYMBOL_OF_KEY))
    words = {word for entries in lists for entry in entries for word in entry}
    return {it for it in words if len(it) > 1 or not without_accents(it).isascii()}
