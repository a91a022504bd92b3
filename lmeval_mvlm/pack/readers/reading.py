"""Apply rules to the part of a reply that counts, and let the reply take its answer back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..languages import Language
from .context import Context
from .markup import tagged_answer
from .passage import Claim
from .reasoning import without_reasoning
from .symbols import pattern
from .tiers import Rule, declared, mentioned
from .words import Words

_NEXT_QUESTION = pattern("""
    [END] [PLAIN is if not colon and] [^END MENTION correction]{1,40}
    question [^word MENTION]{0,8}? answer colon
""")
_CORRECTION = pattern("""
    (?<= [PAUSE label] ) [not letter]? correction
  | (?<= [MENTION] [stop comma dash] ) [not wrong] comma (?= is? option? [MENTION] [END] )
""")
_PAUSE_MARKS = " ,:.!-—，。、！"
_SHORT_AFTERTHOUGHT = 20  # symbols; a longer one may only discuss what it mentions

Found = tuple[Rule, Claim] | None
# A reading whose words are quoted on demand, since scoring needs none.
Decision = tuple[str | None, str, Callable[[], str]]


class Reading(NamedTuple):
    answer: str | None  # a letter, "yes" or "no"; None where the reply is unread
    rule: str  # the name of the rule that decided, or the reason why none did
    words: str  # the words of the reply that it decided on


class Reader(NamedTuple):
    language: Language
    mark_mentions: Callable[[Words], None]
    rules: Sequence[Rule]

    def read(self, reply: str) -> Decision:
        if not (said := without_reasoning(reply)):
            return None, "cut off" if reply.strip() else "empty", str
        if tagged := tagged_answer(said):
            answer, rule, quote = self._read_text(tagged)
            if answer or rule in ("no single option", "refusal"):
                return answer, "tagged" if answer else rule, quote
        return self._read_text(said)

    def _read_text(self, text: str) -> Decision:
        reply, found = self._apply_rules(text)
        # A small model may answer, and then go on to make up the next question.
        if before := self._before_next_question(text, reply):
            part, first = self._apply_rules(before)
            if first and first[0].tier is declared:
                reply, found = part, first
        return self._corrected(reply, found) or _reading(reply, found)

    def _apply_rules(self, text: str) -> tuple[Context, Found]:
        self.mark_mentions(words := Words(text, self.language))
        reply, found, last = Context(words), None, -1
        for rule in self.rules:
            # Only a declaration follows up "the answer is not listed", as in "but the closest is B".
            if found and rule.tier is not declared:
                break
            claims = [x for x in rule.find(reply) if x.at > last and reply.stands(x)]
            if claims and (claim := rule.tier(reply, claims)):
                found, last = (rule, claim), claim.at
                if claim.answer:
                    break
        return reply, found

    def _before_next_question(self, text: str, reply: Context) -> str:
        for label in (f"\n{self.language.frame.question}", "\nQuestion:"):
            if label in text:
                return text.partition(label)[0]
        asked = _NEXT_QUESTION.search(reply.symbols, 1)
        return reply.text(0, asked.start() + 1).strip() if asked else ""

    def _corrected(self, reply: Context, found: Found) -> Decision | None:
        """What follows the last "wait", where that gives another answer."""
        start = found[1].at + 1 if found else 2
        if not _CORRECTION.search(reply.symbols, start) or not reply.words.mentions:
            return None
        *_, last = _CORRECTION.finditer(reply.symbols, start)
        cue = reply.token_at[last.end() - 1]
        after = reply.words.tokens[reply.words.phrase_at.get(cue, [cue])[-1] + 1 :]
        rest, second = self._apply_rules("".join(after).strip().lstrip(_PAUSE_MARKS))
        is_long = len(rest.symbols) > _SHORT_AFTERTHOUGHT
        is_aside = second and is_long and second[0].tier is mentioned
        if not second or not second[1].answer or is_aside:
            return (None, "cut off", str) if reply.is_cut_off else None
        if found and found[1].answer == second[1].answer:
            return None
        return second[1].answer, "corrected", partial(rest.quote, second[1])


def _reading(reply: Context, found: Found) -> Decision:
    if not found:
        reason = "refusal" if reply.refuses() else "no answer"
        return None, "cut off" if reply.is_cut_off else reason, str
    rule, claim = found
    name = rule.name if claim.answer else "no single option"
    return claim.answer, name, partial(reply.quote, claim)
