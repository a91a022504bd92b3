"""The word lists of the language files as look-up tables, and a text whose words were looked up in them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, count, pairwise
from typing import NamedTuple

from ..items import LETTERS, NO, YES
from ..languages import CUES, ENGLISH, PAPER_LANGUAGES, READER_KEYS, Language, shipped_language
from .tokens import (
    NEWLINE,
    SKIPPED,
    SYMBOL,
    WORD,
    cached_by_word,
    plain_symbol,
    runs_together,
    spelling,
    tokenise,
    without_accents,
)

# How many tokens of quotes, brackets and fillers may stand between two neighbours.
REACH = 8
_SYMBOL_OF_KEY = {
    **{cue: SYMBOL[cue] for cue in CUES},
    "not_after": SYMBOL["not"],
    "letter": SYMBOL["option"],
    "articles": SKIPPED,
    "fillers": SKIPPED,
    "words": WORD,
}
_WILDCARD = "*"
_STRAYED_INTO = (*PAPER_LANGUAGES, "zh")  # whatever a model was asked in
_SHORTEST_STEM = 3
_GROUPS = r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)(?:[.,]\d+)?"
_THOUSANDS = re.compile(rf"-?(?!\d+\.\d+$){_GROUPS}")  # 1.570 is a fraction

Entry = tuple[str, ...]  # a word or phrase, cut up and spelled as a reply is
WordLists = dict[str, list[Entry]]  # by their key in the language file
PhraseIndex = dict[Entry, list[tuple[list[str], str]]]  # phrases with their meanings, by their first words


class Vocabulary:
    """The words of a reply's own language, then of the question's, then of English."""

    def __init__(self, reply_language: Language, question_language: Language) -> None:
        languages = dict.fromkeys((reply_language, question_language, shipped_language(ENGLISH)))
        all_lists = [_word_lists(language) for language in languages]
        reply_lists, question_lists = all_lists[0], _word_lists(question_language)

        def entries(key: str) -> list[Entry]:
            return [entry for lists in all_lists for entry in lists[key]]

        self.is_foreign = reply_language is not question_language
        self.is_minimal = not question_lists["is"]  # too few words to tell "is B" from "vitamin B"
        self.negates_after = bool(reply_lists["not_after"])
        answers = {entry: answer for answer in (NO, YES) for entry in entries(answer)}
        self.bare_answers = {"".join(entry): answer for entry, answer in answers.items()}
        self.yes_no = _by_first_words(answers, 1)
        self.whole_replies = {entry: answer for answer in (NO, YES) for entry in entries(f"{answer}_alone")}
        self.ambiguous = frozenset(entries("ambiguous"))
        self.articles = _joined(reply_lists["articles"] + question_lists["articles"])
        self.letter_nouns = _joined(entries("letter"))
        self.letter_words = _joined(entries("letter_words"))
        self.alphabet = _lettered([question_lists["alphabet"]])
        self.ordinals = _lettered([lists["ordinals"] for lists in all_lists])

        cues = _cues(all_lists, question_lists)
        self.phrases = _by_first_words(cues, 2)
        self._symbols = {
            "".join(entry): symbol
            for entry, symbol in cues.items()
            if len(entry) == (2 if _WILDCARD in entry else 1)
        }
        self._stems = tuple(word[:-1] for word in self._symbols if word.endswith(_WILDCARD))
        self._tails = tuple(word[1:] for word in self._symbols if word.startswith(_WILDCARD))

        # Options and questions are in the question's language, whatever the reply's is.
        self._prefixes = _affixes(question_lists["prefixes"])
        self.endings = _affixes(question_lists["endings"])
        # For `str.translate`, to delete the letters that may come and go inside a word.
        self.fleeting_letters = dict.fromkeys(ord(ending) for ending in self.endings if len(ending) == 1)
        self._synonyms = _synonyms(all_lists[-1]) | _synonyms(question_lists)
        self.symbol = cached_by_word(self._symbol)
        self.root = cached_by_word(self._root)

    def _symbol(self, word: str) -> str:
        for form in (word, self._without_prefix(word)):
            if form in self._symbols:
                return self._symbols[form]
            if form.startswith(self._stems):
                stem = max(filter(form.startswith, self._stems), key=len)
                return self._symbols[stem + _WILDCARD]
            if form.endswith(self._tails):
                tail = next(filter(form.endswith, self._tails))
                return self._symbols[_WILDCARD + tail]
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


get_vocabulary = cache(Vocabulary)


class Mention(NamedTuple):
    answer: str | None  # None for two answers at once, or a letter that the item lacks
    end: int  # the token after its last


class Words:
    """A text's tokens, with the spelling, root and symbol of each, as four lists of one length.

    Each begins and ends with a line break, so every word has neighbours. Given the question's language
    in place of a vocabulary, it finds out which language the text is in.
    """

    def __init__(self, text: str, language: Language | Vocabulary) -> None:
        self.tokens = tokenise(f"\n{text}\n")
        self.spellings = list(map(spelling, self.tokens))
        if isinstance(language, Language):
            self.vocabulary = _vocabulary_for(self.spellings, language)
        else:
            self.vocabulary = language
        self.roots = list(map(self.vocabulary.root, self.spellings))
        self.symbols = list(map(self.vocabulary.symbol, self.spellings))
        self.options: Mapping[str, str] = {}  # by letter, for multiple choice
        self.mentions: dict[int, Mention] = {}  # by first token
        self.phrase_at: dict[int, range] = {}  # the tokens of the phrase that one is in
        self.is_ascii = text.isascii()
        for start, (end, symbol) in self.find(self.vocabulary.phrases, pairwise(self.spellings)).items():
            if start not in self.phrase_at:
                self.mark_phrase(start, end, symbol)

    def find(self, index: PhraseIndex, first_words: Iterable[Entry]) -> dict[int, tuple[int, str]]:
        """Where each longest entry begins, with its end and its meaning."""
        candidates = list(map(index.get, first_words))
        found = {}
        for start in compress(count(), candidates):  # the places that have any, without a loop in Python
            for phrase, meaning in candidates[start] or ():
                end = start + len(phrase)
                if self.spellings[start:end] == phrase:
                    found[start] = end, meaning
                    break
        return found

    def mark_phrase(self, start: int, end: int, symbol: str) -> None:
        self.symbols[start:end] = [symbol] + [SKIPPED] * (end - start - 1)
        span = range(start, end)
        self.phrase_at.update(dict.fromkeys(span, span))

    def mark_mention(self, start: int, end: int, name: str, answer: str | None) -> None:
        self.symbols[start:end] = [SYMBOL[name]] + [SKIPPED] * (end - start - 1)
        self.mentions[start] = Mention(answer, end)

    def join_characters(self) -> None:
        """Where words run together, make one word of all that stands between two cues."""
        first = after_last = 0
        for at in compress(count(), map(runs_together, self.spellings)):
            if self.symbols[at] != WORD:
                continue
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


def _vocabulary_for(spellings: Sequence[str], question_language: Language) -> Vocabulary:
    """The vocabulary of the language that lists most of the words. The question's wins a tie."""
    candidates, foreign_words = _reply_languages(question_language)
    if foreign_words.isdisjoint(spellings):
        return get_vocabulary(question_language, question_language)
    distinct = set(spellings)
    reply_language = max(candidates, key=lambda language: len(distinct & _telltale_words(language)))
    return get_vocabulary(reply_language, question_language)


@cache
def _reply_languages(question_language: Language) -> tuple[list[Language], set[str]]:
    """The languages that a reply may be in, and the words that hint at another than the question's."""
    # Any other language is a candidate for its own tasks only, so adding one moves no other score.
    # Where its own words are unknown, none can be taken for another language's: `si` is Swahili for "not".
    codes = [ENGLISH] if question_language.has_no_words else _STRAYED_INTO
    others = [shipped_language(code) for code in codes if code != question_language.code]
    foreign_words = set().union(*map(_telltale_words, others)) - _telltale_words(question_language)
    return [question_language, *others], foreign_words


@cache
def _telltale_words(language: Language) -> set[str]:
    lists = _word_lists(language)
    words = {word for key in (YES, NO, *_SYMBOL_OF_KEY) for entry in lists[key] for word in entry}
    return {word for word in words if len(word) > 1 or not without_accents(word).isascii()}


@cache
def _word_lists(language: Language) -> WordLists:
    """Every key's entries. Those that a file leaves out are empty, but for what its prompt tells."""
    texts: dict[str, list[str]] = {key: [] for key in READER_KEYS}
    texts["not"] = language.frame.no
    texts.update(language.reader)
    texts[YES] = texts[YES] + language.frame.yes
    texts[NO] = texts[NO] + language.frame.no
    return {key: [entry for text in texts[key] for entry in _entries(text)] for key in READER_KEYS}


def _entries(text: str) -> list[Entry]:
    cuts = [tokenise(text.strip())]
    if text.endswith(("'", "’")):
        # An apostrophe is part of its word only before another word, as in `l'eau`.
        cuts.append(tokenise(f"{text}x")[:-1])
    return [tuple(map(spelling, tokens)) for tokens in cuts]


def _cues(all_lists: list[WordLists], question_lists: WordLists) -> dict[Entry, str]:
    """Each entry's symbol. An entry also stands without its accents, unless that is another entry."""
    cues: dict[Entry, str] = {}
    for lists in all_lists:
        if lists is all_lists[0]:
            ignored = None
        elif lists is question_lists:
            ignored = "question"  # `;` asks only in a reply in Greek
        else:
            ignored = "fillers"  # `at` is a horse in a reply in Turkish
        listed = [
            (entry, symbol)
            for key, symbol in _SYMBOL_OF_KEY.items()
            if key != ignored
            for entry in lists[key]
        ]
        unaccented = [(tuple(map(without_accents, entry)), symbol) for entry, symbol in listed]
        for entry, symbol in listed + unaccented:
            cues.setdefault(entry, symbol)
    return cues


def _by_first_words(meanings: dict[Entry, str], size: int) -> PhraseIndex:
    """The entries that begin with each run of `size` words, the longest first."""
    index: PhraseIndex = {}
    for entry in sorted(meanings, key=len, reverse=True):
        if len(entry) >= size and _WILDCARD not in entry:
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


def _lettered(lists: list[list[Entry]]) -> dict[str, str]:
    """A for the first entry of each list, B for the second, and so on."""
    return {
        "".join(entry): letter for entries in lists for entry, letter in zip(entries, LETTERS, strict=False)
    }


def _synonyms(lists: WordLists) -> dict[str, str]:
    pairs = [(entry, str(number)) for number, entry in enumerate(lists["numbers"])]
    pairs += [(lists[answer][0], answer) for answer in (YES, NO)]
    return {without_accents("".join(entry)): meaning for entry, meaning in pairs}
