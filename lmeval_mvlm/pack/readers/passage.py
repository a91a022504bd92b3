"""A reply as rules see it: a string of symbols, some of which mention an answer."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from .symbols import NEWLINE, PAUSES, SYMBOL, Shape, pattern, symbol_set
from .words import Words

_LONGEST_QUOTE, _ALL = 200, 2**62
_WITHIN_CLAUSE = "".join({*SYMBOL.values()} - PAUSES)
_SENTENCE = pattern("[^END]{1,200} [END]?")
# In "it is B and C is wrong" and in "B, C does not fit", the C begins a new clause.
_ALTERNATIVES = pattern("""
    (?: text label | [MENTION] ) (?! (?<= is . ) comma [MENTION] and [MENTION] exists? [not wrong] )
    (?: comma option? [MENTION] ){0,25}
    (?: option? comma? or dash? maybe? option? [MENTION]
      | (?<! [is colon] . ) comma? and option? [MENTION]
      | and dash? option? [MENTION] (?! is | not )
      | (?<= letter ) letter{1,25} | (?<= ^ newline text ) stop option? label (?= [END] )
      | (?: stop{0,3} [letter label] ){1,25} (?= [END] )
      | comma option? [MENTION] (?= [END] ) | comma letter (?= comma [END] )
      | (?<= letter ) comma label (?! is | not )
      | (?: comma option? [letter label] ){2} )
    (?: [or and] option? [MENTION] | (?<= text ) label ){0,25}
""")
_TURN = pattern("[MENTION] [option is]{0,2} (not) (?= option? [MENTION] )")
_CLOSERS = frozenset(")]}$`»”」")
_COMPLETE = pattern("[stop question dash MENTION right wrong] $ | [MENTION right] is $")
_CANNOT_END_REPLY = symbol_set("comma colon is or and but because unlike")
# Up to this many symbols, a reply may do without its full stop.
_SHORT_REPLY = 14


class Claim(NamedTuple):
    """What a rule finds: an answer, and the positions of the words that give it."""

    answer: str | None  # None where the reply commits to no single option
    start: int
    at: int  # the mention, or the last of the words


class Passage:
    """Words whose mentions have been marked. A position is an index into `symbols`."""

    def __init__(self, words: Words) -> None:
        self.words, self.has_rivals = words, len(words.mentions) > 1
        if not words.is_ascii:
            words.join_characters()
        self._join()
        # "B or C" becomes one mention that gives no answer, and "B, dog" one that does.
        runs = list(_ALTERNATIVES.finditer(self.symbols)) if self.has_rivals else []
        for run in runs:
            tokens = self.token_at[run.start() : run.end()]
            merged = [words.mentions.pop(it) for it in tokens if it in words.mentions]
            first, *others = {mention.answer for mention in merged}
            name, answer = ("several", None) if others else ("label", first)
            words.mention(tokens[0], merged[-1].end, name, answer)
        # "A değil B" chooses B, where "A not B" chooses A.
        negates_after = self.has_rivals and words.vocabulary.negates_after
        turns = list(_TURN.finditer(self.symbols)) if negates_after else []
        for turn in turns:
            words.symbols[self.token_at[turn.start(1)]] = SYMBOL["wrong"]
        if runs or turns:
            self._join()

    def _join(self) -> None:
        symbols = self.words.symbols
        self.symbols = "".join(symbols)
        self.token_at = list(compress(range(len(symbols)), symbols))

    def answer_at(self, position: int) -> str | None:
        mention = self.words.mentions.get(self.token_at[position])
        return mention and mention.answer

    def claims(self, shape: Shape, start: int = 0, end: int = _ALL) -> Iterator[Claim]:
        """A claim for each match. In a pattern with groups, the one that matched is the mention."""
        for match in shape.finditer(self.symbols, start, end):
            at = match.start(match.lastindex or 0)
            yield Claim(self.answer_at(at), match.start(), at)

    @cached_property
    def sentences(self) -> list[re.Match[str]]:
        return list(_SENTENCE.finditer(self.symbols))

    @cached_property
    def is_cut_off(self) -> bool:
        """Whether the reply stops in the middle of a sentence."""
        body, words = self.symbols.rstrip(NEWLINE), self.words
        if not body or words.spellings[-2] in _CLOSERS:
            return False
        last = self.token_at[len(body) - 1]
        rest = words.mentions[last].end if last in words.mentions else last + 1
        # A small word is left hanging, unless it is one of a script that has no full stop.
        if any(word.isascii() for word in filter(None, words.roots[rest:-1])):
            is_article = words.spellings[-2] in words.vocabulary.articles
            return is_article or len(body) > _SHORT_REPLY // 2
        # Elsewhere a sentence may end in its verb, as in "猫です".
        if body[-1] in _CANNOT_END_REPLY and "a" <= words.spellings[last][0] <= "z":
            return True
        if _COMPLETE.search(body[-2:]):
            return body[-2:] == SYMBOL["stop"] + SYMBOL["text"]
        return len(body) > _SHORT_REPLY // (2 if body[-1] in _CANNOT_END_REPLY else 1)

    def tokens(self, start: int, end: int) -> slice:
        """The tokens of these positions, with the skipped ones on both sides."""
        first = self.token_at[start - 1] + 1 if start else 0
        return slice(first, self.token_at[end] if end < len(self.token_at) else None)

    def text(self, start: int, end: int = _ALL) -> str:
        return "".join(self.words.tokens[self.tokens(start, end)])

    def quote(self, claim: Claim) -> str:
        """The reply's own words for a claim, with the rest of their clause, on one short line."""
        start = len(self.symbols[: claim.start].rstrip(_WITHIN_CLAUSE))
        rest = self.symbols[claim.at + 1 :].lstrip(_WITHIN_CLAUSE)
        text = " ".join(self.text(start, len(self.symbols) - len(rest)).split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"
