"""Apply rules to the part of a reply that counts, and let the reply take its answer back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from ..items import NO
from ..languages import ENGLISH, Language, shipped_language
from . import markup
from .context import Context
from .reasoning import without_reasoning
from .rules.findings import Finding
from .symbols import pattern
from .words import Words


Rule = tuple[str, Callable[[Context], Finding | None]]

_ANSWER_FIELD = pattern(
    "newline (?= right? [answer option] ) [right answer option]{1,3} newline"
)
_CORRECTION = pattern("(?<= [PAUSE] ) correction")
_INTERJECTION = pattern("[stop comma dash]{1,4} (.) comma")
_GIVING_UP = pattern("""
    none | therefore [^END]{0,3} (?: refusal | answer [^PAUSE]{0,3} not [^PAUSE]{0,3} know )
""")
# A caveat may follow one of these, but it withdraws nothing.
_FIRM_RULES = ("declared", "opening")
# The other rules may find an option that a long afterthought is only discussing.
_CORRECTING_RULES = (
    *_FIRM_RULES,
    "summed up",
    "closing",
    "chosen",
    "concluded",
    "called right",
)
_SHORT_AFTERTHOUGHT = 80  # characters


@dataclass(frozen=True, slots=True)
class Reading:
    answer: str | None  # a letter, "yes" or "no"; None where the reply is unread
    rule: str  # the name of the rule that decided, or the reason why none did
    words: str  # the words of the reply that it decided on


@cache
def _question_line(language: Language) -> re.Pattern[str]:
    frames = (language.frame, shipped_language(ENGLISH).frame)
    return re.compile(
        "\n(?:" + "|".join(re.escape(frame.question) for frame in frames) + ")"
    )


@dataclass(slots=True)
class Reader:
    language: Language
    mark_mentions: Callable[[Words], None]
    rules: Sequence[Rule]

    def read(self, reply: str) -> Reading:
        said = without_reasoning(reply)
        if not said:
            return Reading(None, "cut off" if reply.strip() else "empty", "")
        # A small model may answer and then go on to make up the next question.
        if "\n" in said and (
            next_question := _question_line(self.language).search(said)
        ):
            first = self._read_text(said[: next_question.start()])
            if first.rule in _FIRM_RULES:
                return first
        if tagged := markup.tagged_answer(said) or self._answer_field(said):
            inner = self._read_text(tagged)
            if inner.answer:
                return Reading(inner.answer, "tagged", inner.words)
            if inner.rule in ("no single option", "refusal"):
                return inner
        return self._read_text(said)

    def _answer_field(self, said: str) -> str:
        for name, value in reversed(markup.json_fields(said)):
            symbols = Words(name.replace("_", " "), self.language).symbols
            if _ANSWER_FIELD.fullmatch("".join(symbols)):
                return value
        return ""

    def _read_text(self, text: str) -> Reading:
        words = Words(text, self.language)
        self.mark_mentions(words)
        reply = Context(words)
        for name, rule in self.rules:
            if found := rule(reply):
                return self._withdrawn(reply, name, found) or Reading(
                    found.answer,
                    name if found.answer else "no single option",
                    reply.quote(found.start, found.end),
                )
        if reply.is_cut_off:
            return Reading(None, "cut off", "")
        return Reading(None, "refusal" if reply.refuses() else "no answer", "")

    def _withdrawn(self, reply: Context, rule: str, found: Finding) -> Reading | None:
        """The reading that takes a finding's place where the reply goes on to correct it or gives up."""
        if rule not in _FIRM_RULES and (
            giving_up := _GIVING_UP.search(reply.symbols, found.end)
        ):
            return Reading(None, "refusal", reply.quote(*giving_up.span()))
        start = _start_of_afterthought(reply, found)
        if start is None:
            return None
        afterthought = reply.text(start, len(reply.symbols)).lstrip(" ,:.!-—")
        second = self._read_text(afterthought.strip())
        if not second.answer or (
            second.rule not in _CORRECTING_RULES
            and len(afterthought) > _SHORT_AFTERTHOUGHT
        ):
            return Reading(None, "cut off", "") if reply.is_cut_off else None
        return (
            None
            if second.answer == found.answer
            else Reading(second.answer, "corrected", second.words)
        )


def _start_of_afterthought(reply: Context, found: Finding) -> int | None:
    """After the last "wait", or after a "no," that comes straight after a chosen option."""
    if corrections := list(_CORRECTION.finditer(reply.symbols, found.end)):
        return corrections[-1].end()
    interjection = _INTERJECTION.match(reply.symbols, found.end)
    if (
        interjection
        and reply.token_at[interjection.start(1)] not in reply.words.mentions
    ):
        return (
            interjection.end() if reply.roots(*interjection.span(1)) == [NO] else None
        )
    return None
