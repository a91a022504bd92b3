"""The multilingual reader: named rules in order of strength. The first that applies decides."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial

from ..items import NO, YES
from ..languages import Language
from . import rules
from .option_mentions import mark_options
from .reading import Decision, Reader
from .rewording import begun, reworded
from .statements import Question, assent, statement
from .tiers import Rule, declared, mentioned, singled_out
from .tokens import CACHED_WORDS
from .vocabulary import vocabulary
from .words import Words
from .yes_no_mentions import mark_yes_no

_DECLARED = (
    Rule("declared", declared, rules.declared),
    Rule("opening", declared, rules.opening),
    Rule("closing", declared, rules.closing),
    Rule("chosen", declared, rules.chosen),
)
_CHOICE = (
    *_DECLARED,
    Rule("weighed", singled_out, rules.weighed),
    Rule("set off", singled_out, rules.set_off),
    Rule("called right", singled_out, rules.called_right),
    Rule("concluded", mentioned, rules.concluded),
    Rule("in bold", mentioned, rules.in_bold),
    Rule("only letter", mentioned, rules.only_letter),
    Rule("only text", mentioned, rules.only_text),
    Rule("stated", mentioned, rules.stated),
    Rule("reworded", mentioned, reworded),
    Rule("begun", singled_out, begun),
)

# Most replies are a letter, with or without its own text, or one word: these need none of the work.
_LETTER_FIRST = re.compile(r"[*(\[]{0,3}([A-Z])(?:[*)\].:]{1,4} ?|$)")


def read_choice(reply: str, options: Mapping[str, str], language: Language, question: str) -> Decision:
    first = _LETTER_FIRST.match(said := reply.strip())
    if first and first[1] in options and said[first.end() :] in ("", options[first[1]]):
        return first[1], "bare", reply.strip
    reading = Reader(language, partial(mark_options, options), _CHOICE).read(reply)
    # Where the options are yes and no, the reply may answer the question itself.
    bare = {_bare(options[it], language): it for it in options if not reading[0]}
    if bare.keys() != {YES, NO}:
        return reading
    answer, rule, quote = read_yes_no(reply, question, language)
    return (bare[answer], rule, quote) if answer else reading


def read_yes_no(reply: str, question: str, language: Language) -> Decision:
    if answer := _bare(reply, language):
        return answer, "bare", reply.strip
    return _yes_no_reader(question, language).read(reply)


def _bare(text: str, language: Language) -> str | None:
    return vocabulary(language, language).bare.get(text.strip().rstrip(".。।").lower())


@lru_cache(CACHED_WORDS)
def _yes_no_reader(question: str, language: Language) -> Reader:
    asked = Question(Words(question, vocabulary(language, language)))
    yes_no_rules = (
        *_DECLARED,
        Rule("set off", singled_out, rules.own_clause),
        Rule("assent", singled_out, assent),
        Rule("statement", mentioned, partial(statement, question=asked)),
    )
    return Reader(language, partial(mark_yes_no, titles=asked.pairs), yes_no_rules)
