"""A reply as rules see it: a string of symbols, some of which mention an answer.

A passage also knows what the words around a mention do to it: deny it, suppose it, or merely list it.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from sys import maxsize
from typing import NamedTuple

from .tokens import LETTER_SYMBOLS, NEWLINE, PAUSES, SYMBOL, pattern, symbol_set
from .vocabulary import Words

_LONGEST_QUOTE = 200  # characters
_WITHIN_CLAUSE = "".join({*SYMBOL.values()} - PAUSES)
_SENTENCE = pattern("[^END]{1,200} [END]?")
# In "it is B and C is wrong" and in "B, C does not fit", the C begins a new clause.
_ALTERNATIVES = pattern("""
    (?: text label | [MENTION] ) (?! (?<= is . ) comma [MENTION] and [MENTION] exists? [not wrong] )
    (?: comma option? [MENTION] ){0,25}
    (?: option? comma? or dash? maybe? option? [MENTION]
      | (?<! [is colon] . ) comma? and option? [MENTION]
      | and dash? option? [MENTION] (?! is | not )
      | (?<= ^ newline letter ) (?: newline letter ){1,25} (?= [END] )
      | (?<= letter ) letter{1,25} | (?<= ^ newline text ) stop option? label (?= [END] )
      | (?: stop{0,3} [letter label] ){1,25} (?= [END] )
      | comma option? [MENTION] (?= [END] ) | comma letter (?= comma [END] )
      | (?<= letter ) comma label (?! is | not )
      | (?: comma option? [letter label] ){2} )
    (?: [or and] option? [MENTION] | (?<= text ) label ){0,25}
""")
_TURN = pattern("[MENTION] [option is]{0,2} (not) (?= option? [MENTION] )")
_CLOSERS = frozenset(")]}$`»”」")
_OPENERS = frozenset("([{«「")
_COMPLETE = pattern("[stop question dash MENTION right wrong] $ | [MENTION right] is $")
_CANNOT_END_REPLY = symbol_set("comma colon is or and but because unlike")
# Up to this many symbols, a reply may do without its full stop.
_SHORT_REPLY = 14

# What the words around a mention do to it. The patterns for what comes before are matched backwards from it.
_DISOWNED = pattern("""
    (?<! [MENTION] ) wrong | right? [word comma]? unlike | right? [is choose know]{0,3} not
""")
_UNSAID_BEFORE = pattern("[^PAUSE therefore]{0,40}? if")
_UNSAID_AFTER = pattern("""
    (?! (?<= label ) if ) [is maybe right answer option]{0,5} if | [^PAUSE]{0,12} question
  | [is maybe therefore option answer right]{0,3}
    (?: (?: not (?: is? [right answer] | is? (?= [PAUSE] ) ) | right is? not ) (?! option? [MENTION] )
      | wrong (?! word ) | is wrong | dash wrong answer )
""")
_DOUBTED_BEFORE = pattern("""
    option{0,2}
    (?: [is choose maybe therefore]{0,3} [not none]
      | is? right? answer right? (?: [is choose]? not | comma? unlike )
      | [is colon]? unlike
      | [is colon]? option? wrong (?= [END therefore] )
      | [PLAIN]{1,2} [not unlike] )
  | [^PAUSE therefore]{0,40}? know | newline{0,2} colon? exists word{0,2} option
""")
_DOUBTED_AFTER = pattern("""
    [is maybe therefore option answer exists picture]{0,4} (?: not (?! option? [MENTION] ) | wrong )
  | (?<! text ) [PLAIN]{1,2} is? (?: not (?! option? [MENTION] ) | wrong )
  | [colon dash stop] word? is? (?: wrong | not is? right ) (?! [is colon]? option? [MENTION] )
  | [^END MENTION]{0,6} but [^END not MENTION]{0,8}? is option? [MENTION] [END]
""")
_CONDITION_BEFORE = pattern("[^END]{0,40}? if")
# "I am not sure, but it looks like B" is an answer.
_REFUSAL = pattern("""
    none
  | (?: refusal | not [^PAUSE and]{0,10} know | know not{1,2} is? (?= [PAUSE] ) )
    (?! [^END]{0,10} but [is choose]{1,3} [MENTION] [END] )
""")

# A walk through the options, whose lines name one each without choosing it.
_LINE_OPENER = pattern("""
    newline (?! right answer ) [dash right wrong]? [option answer]?
    ([letter label text]) (?= (stop? newline)? )
""")
_NEXT_LINE = pattern("stop? newline option? (label | [MENTION] stop? newline)")
# As in "the animal is:", where "the options are:" would open a walk.
_LEAD_IN = pattern("(?: is therefore? colon? | right answer colon ) newline{0,3} option? $")
_HEADING = pattern("(?: [END right] answer | answer right | is ) colon? newline{1,3} $")
_LONGEST_LEAD_IN = 7  # symbols


class Claim(NamedTuple):
    """What a rule finds: an answer, and the positions of the words that give it."""

    answer: str | None  # None where the reply commits to no single option
    start: int
    at: int  # the mention, or the last of the words


class Passage:
    """Words whose mentions have been marked. A position is an index into `symbols`."""

    def __init__(self, words: Words) -> None:
        self.words = words
        # The mentions that open the lines of a walk through the options, as an ordered set.
        self.listed: dict[int, None] = {}
        if not words.is_ascii:
            words.join_characters()
        self._join_symbols()
        if len(words.mentions) > 1:
            self._relate_mentions()
            self.listed = dict.fromkeys(self._walk())
        self._backwards = self.symbols[::-1]

    def _join_symbols(self) -> None:
        self.symbols = "".join(self.words.symbols)
        self.token_at = list(compress(count(), self.words.symbols))  # a skipped token has no position

    def _relate_mentions(self) -> None:
        words = self.words
        # "B or C" becomes one mention that gives no answer, and "B, dog" one that does.
        runs = list(_ALTERNATIVES.finditer(self.symbols))
        for run in runs:
            tokens = self.token_at[run.start() : run.end()]
            merged = [words.mentions.pop(token) for token in tokens if token in words.mentions]
            if len({mention.answer for mention in merged}) > 1:
                words.mark_mention(tokens[0], merged[-1].end, "several", None)
            else:
                words.mark_mention(tokens[0], merged[-1].end, "label", merged[0].answer)
        # "A değil B" chooses B, where "A not B" chooses A.
        turns = list(_TURN.finditer(self.symbols)) if words.vocabulary.negates_after else []
        for turn in turns:
            words.symbols[self.token_at[turn.start(1)]] = SYMBOL["wrong"]
        if runs or turns:
            self._join_symbols()

    def _walk(self) -> list[int]:
        """The positions of the mentions that open the lines of a walk, in order."""
        lines = [(match.start(1), bool(match[2])) for match in _LINE_OPENER.finditer(self.symbols)]
        # "Answer B" is a line of a walk only beside an "Answer A".
        headed = [line for line in lines if self.symbols[line[0] - 1] == SYMBOL["answer"]]
        if len(headed) == 1:
            lines.remove(headed[0])
        listed = []
        for number, (at, is_alone) in enumerate(lines):
            # A line gives an answer if it is led in, or stands alone and is no part of a run.
            lead_in = _HEADING if is_alone else _LEAD_IN
            is_led_in = lead_in.search(self.symbols, max(0, at - _LONGEST_LEAD_IN), at)
            follows = number > 0 and self._step(lines[number - 1][0], at) == 1
            next_at, next_is_alone = lines[min(number + 1, len(lines) - 1)]
            leads = next_is_alone and self._step(at, next_at) > 0
            stands_apart = is_led_in or (is_alone and not follows and not leads)
            next_line = _NEXT_LINE.match(self.symbols, at + 1)
            if not stands_apart or (next_line and self._step(at, next_line.start(1))):
                listed.append(at)
        return listed if len(set(map(self.answer_at, listed))) > 1 else []

    def _step(self, first: int, second: int) -> int:
        """How many letters on the second mention is. From yes to no counts as one."""
        one, other = self.answer_at(first) or "", self.answer_at(second) or ""
        return ord(other) - ord(one) if len(one) == len(other) == 1 else int(one != other)

    def answer_at(self, position: int) -> str | None:
        mention = self.words.mentions.get(self.token_at[position])
        return mention.answer if mention else None

    def claims(self, shape: re.Pattern[str], start: int = 0, end: int = maxsize) -> Iterator[Claim]:
        """A claim for each match. In a pattern with groups, the one that matched is the mention."""
        for match in shape.finditer(self.symbols, start, end):
            at = match.start(match.lastindex or 0)
            yield Claim(self.answer_at(at), match.start(), at)

    def stands(self, claim: Claim) -> bool:
        """Not so in "I don't think the answer is B", "B is wrong", "if it were B" and "is it B?"."""
        if not self._is_mention(claim.at):
            return True
        return not (
            self._follows(_DISOWNED, claim.start)
            or self._follows(_UNSAID_BEFORE, claim.at)
            or _UNSAID_AFTER.match(self.symbols, claim.at + 1)
        )

    def is_doubted(self, position: int) -> bool:
        """As in "rather than B", "B does not bark", "let me check B" and "B is close, but it is C"."""
        if not self._is_mention(position):
            return False
        return self._follows(_DOUBTED_BEFORE, position) or bool(
            _DOUBTED_AFTER.match(self.symbols, position + 1)
        )

    def is_put_forward(self, claim: Claim) -> bool:
        return claim.at not in self.listed and not self.is_doubted(claim.at) and self.stands(claim)

    def is_conditional(self, position: int) -> bool:
        """As in "if the poles are alike, B"."""
        return self._follows(_CONDITION_BEFORE, position)

    def refuses(self, start: int = 0, end: int = maxsize) -> bool:
        return bool(_REFUSAL.search(self.symbols, start, end))

    def _is_mention(self, position: int) -> bool:
        """Any other claim is a statement, whose negation is part of its answer."""
        return self.token_at[position] in self.words.mentions

    def _follows(self, backward_shape: re.Pattern[str], position: int) -> bool:
        return bool(backward_shape.match(self._backwards, len(self.symbols) - position))

    @cached_property
    def sentences(self) -> list[re.Match[str]]:
        return list(_SENTENCE.finditer(self.symbols))

    @cached_property
    def is_cut_off(self) -> bool:
        """Whether the reply stops in the middle of a sentence."""
        words = self.words
        body = self.symbols.rstrip(NEWLINE)
        if not body or words.spellings[-2] in _CLOSERS:
            return False
        if words.spellings[-2] in _OPENERS and body[-1] in LETTER_SYMBOLS:  # as in "**B ("
            return True
        last = self.token_at[len(body) - 1]
        after_last = words.mentions[last].end if last in words.mentions else last + 1
        # A small word is left hanging, unless it is one of a script that has no full stop.
        if any(root and root.isascii() for root in words.roots[after_last:-1]):
            return words.spellings[-2] in words.vocabulary.articles or len(body) > _SHORT_REPLY // 2
        if body[-1] in _CANNOT_END_REPLY and "a" <= words.spellings[last][0] <= "z":
            return True
        if _COMPLETE.search(body[-2:]):
            return body[-2:] == SYMBOL["stop"] + SYMBOL["text"]
        # In other scripts a sentence may end in its verb, as in "猫です".
        return len(body) > (_SHORT_REPLY // 2 if body[-1] in _CANNOT_END_REPLY else _SHORT_REPLY)

    def tokens(self, start: int, end: int) -> slice:
        """The tokens of these positions, with the skipped ones on both sides."""
        first = self.token_at[start - 1] + 1 if start else 0
        return slice(first, self.token_at[end] if end < len(self.token_at) else None)

    def text(self, start: int, end: int = maxsize) -> str:
        return "".join(self.words.tokens[self.tokens(start, end)])

    def quote(self, claim: Claim) -> str:
        """The reply's own words for a claim, with the rest of their clause, on one short line."""
        start = len(self.symbols[: claim.start].rstrip(_WITHIN_CLAUSE))
        rest = self.symbols[claim.at + 1 :].lstrip(_WITHIN_CLAUSE)
        text = " ".join(self.text(start, len(self.symbols) - len(rest)).split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"
