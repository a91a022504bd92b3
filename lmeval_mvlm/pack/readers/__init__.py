"""What a reply commits to, read by rules: no model, no guess, and no sight of the gold.

`vlmevalkit` is the paper's reader. Ours, `multilingual`, is named rules in order of strength, of which the
first that applies decides. A reply goes through these steps, each in the module of that name:

1. `reasoning` sets aside what the model only thought, and finds an answer that it tagged.
2. `tokens` cuts the rest into words, and `vocabulary` gives each a symbol, such as `answer` or `not`.
3. `mentions` marks the words that name an option, a yes or a no.
4. `passage` joins the symbols into a string, in which `rules` and `statements` look for their patterns.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from ..errors import InputError, unknown
from ..items import LETTERS, NO, YES
from ..languages import ENGLISH, Language, get_language
from ..text import words
from . import rules, statements, vlmevalkit
from .mentions import mark_options, mark_yes_no
from .passage import Claim, Passage
from .reasoning import split_reasoning, tagged_answer
from .rules import Rule, last_declared, mentioned, singled_out
from .tokens import CACHED_WORDS, SYMBOL, pattern
from .vocabulary import Words, get_vocabulary

MULTILINGUAL, VLMEVALKIT = READERS = "multilingual", "vlmevalkit"


class Reading(NamedTuple):
    answer: str | None  # a letter, "yes" or "no"; None where the reply is unread
    rule: str  # the name of the rule that decided, or the reason why none did
    words: str  # the words of the reply that it decided on


def read_choice(
    reply: str,
    options: Sequence[str],
    language: str = ENGLISH,
    reader: str = MULTILINGUAL,
    question: str = "",
) -> str | None:
    """The letter of the option that the reply chooses, or None. An option "" is a skipped letter."""
    question_language = _checked(reply, language, reader)
    by_letter = _by_letter(options)
    if reader == VLMEVALKIT:
        return vlmevalkit.read_choice(reply, by_letter)
    return _decide_choice(reply, by_letter, question_language, question)[0]


def read_yes_no(
    reply: str, language: str = ENGLISH, question: str = "", reader: str = MULTILINGUAL
) -> str | None:
    """`yes`, `no` or None. Given the question, a plain statement can answer it too."""
    question_language = _checked(reply, language, reader)
    if reader == VLMEVALKIT:
        return vlmevalkit.read_yes_no(reply)
    return _decide_yes_no(reply, question, question_language)[0]


def explain(
    reply: str, *, options: Sequence[str] = (), question: str = "", language: str = ENGLISH
) -> Reading:
    """The multilingual reading with the rule and the words that decided it. No options means yes/no."""
    question_language = _checked(reply, language)
    if options:
        answer, rule, quote = _decide_choice(reply, _by_letter(options), question_language, question)
    else:
        answer, rule, quote = _decide_yes_no(reply, question, question_language)
    return Reading(answer, rule, quote())


def _checked(reply: object, code: str, reader: str = MULTILINGUAL) -> Language:
    """The language of a call, once its reply and its reader are known to be sound."""
    if not isinstance(reply, str):
        raise InputError(f"A reply must be text, not {reply!r:.80}.")
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    return get_language(code)


def _by_letter(options: Sequence[str]) -> dict[str, str]:
    is_list = not isinstance(options, (str, dict)) and len(options) <= len(LETTERS)
    if not is_list or not all(isinstance(option, str) for option in options):
        raise InputError(f"`options` must be a list of at most {len(LETTERS)} texts, not {options!r:.80}.")
    return {letter: option for letter, option in zip(LETTERS, options, strict=False) if option}


# The multilingual reader.

_DECLARING_RULES = (
    Rule("declared", last_declared, rules.declared),
    Rule("opening", last_declared, rules.opening),
    Rule("closing", last_declared, rules.closing),
    Rule("chosen", last_declared, rules.chosen),
)
_CHOICE_RULES = (
    *_DECLARING_RULES,
    Rule("weighed", singled_out, rules.weighed),
    Rule("set off", singled_out, rules.set_off),
    Rule("called right", singled_out, rules.called_right),
    Rule("concluded", mentioned, rules.concluded),
    Rule("in bold", mentioned, rules.in_bold),
    Rule("only letter", mentioned, rules.only_letter),
    Rule("only text", mentioned, rules.only_text),
    Rule("stated", mentioned, rules.stated),
    Rule("reworded", mentioned, rules.reworded),
    Rule("begun", singled_out, rules.begun),
)


def _yes_no_rules(question: statements.Question) -> Sequence[Rule]:
    return (
        *_DECLARING_RULES,
        Rule("set off", singled_out, rules.own_clause),
        Rule("assent", singled_out, statements.assent),
        Rule("statement", mentioned, partial(statements.statement, question)),
    )


# Most replies are a letter, with or without its own text, or one word: these need none of the work.
_LETTER_FIRST = re.compile(r"[*(\[]{0,3}([A-Z])(?:[*)\].:]{1,4} ?|$)")
_NEXT_QUESTION = pattern("""
    [END] [PLAIN is if not colon and] [^END MENTION correction]{1,40}
    question [^word MENTION]{0,8}? answer colon
""")
_CORRECTION = pattern("""
    (?<= [PAUSE label] ) [not letter]? correction
  | (?<= [MENTION] [stop comma dash] ) [not wrong] comma (?= is? option? [MENTION] [END] )
""")
# How a reply may end: in a line such as "Answer: B. It barks", or else in its last sentence.
_ANSWER_LINE = pattern("""
    newline (?: right? answer colon [letter label] | label ) stop [^newline]{0,60} newline{1,8} $
""")
# Or it gives its answer in a first line, and explains it with no second thought.
_ANSWER_FIRST = pattern("newline right answer [is colon]{1,2} [letter label] stop? newline [^correction]+ $")
_LAST_SENTENCE = pattern("[END] [^END]{1,60} (?: [END] is? ){1,8} $")
_PLAIN_WORDS = {YES: YES, NO: NO, "true": YES, "false": NO}
_PAUSE_MARKS = " ,:.!-—，。、！"
_SHORT_AFTERTHOUGHT = 20  # symbols; a longer one may only discuss what it mentions

# The answer, the name of its rule, and a function that quotes its words. Scoring needs no quote.
Decision = tuple[str | None, str, Callable[[], str]]


def _decide_choice(reply: str, options: Mapping[str, str], language: Language, question: str) -> Decision:
    text = reply.strip()
    first = _LETTER_FIRST.match(text)
    if first and first[1] in options and text[first.end() :] in ("", options[first[1]]):
        return first[1], "bare", reply.strip
    options = {letter: _without_label(option, letter) for letter, option in options.items()}
    decision = _Reader(language, partial(mark_options, options), _CHOICE_RULES).read(reply)
    if decision[0]:
        return decision
    # Where the options are yes and no, the reply may answer the question itself.
    letter_of = {_bare_yes_no(option, language): letter for letter, option in options.items()}
    if letter_of.keys() == {YES, NO}:
        answer, rule, quote = _decide_yes_no(reply, question, language)
        if answer:
            return letter_of[answer], rule, quote
    return decision


def _decide_yes_no(reply: str, question: str, language: Language) -> Decision:
    answer = _bare_yes_no(reply, language)
    decision = (answer, "bare", reply.strip) if answer else _yes_no_reader(question, language).read(reply)
    return decision if not language.has_no_words or _is_plain_english(decision) else _unread("no answer")


def _is_plain_english(decision: Decision) -> bool:
    """Among unknown words, only one plain yes or no counts: not `Nah, ada`, `Sì, no` or `Yes au no`."""
    answer, rule, quote = decision
    if not answer:
        return True
    said = {_PLAIN_WORDS[word] for word in words(quote()) if word in _PLAIN_WORDS}
    return said == {answer} and rule not in ("set off", "statement")


def _without_label(option: str, letter: str) -> str:
    """An exam's option may begin with its own letter, which a reply that gives the text leaves out."""
    return option.removeprefix(f"({letter}) ").removeprefix(f"{letter}．") or option


def _bare_yes_no(text: str, language: Language) -> str | None:
    return get_vocabulary(language, language).bare_answers.get(text.strip().rstrip(".。।").lower())


@lru_cache(CACHED_WORDS)
def _yes_no_reader(question: str, language: Language) -> "_Reader":
    asked = statements.Question(Words(question, get_vocabulary(language, language)))
    return _Reader(language, partial(mark_yes_no, asked.pairs), _yes_no_rules(asked))


class _Finding(NamedTuple):
    rule: Rule
    claim: Claim


class _Reader(NamedTuple):
    """Applies rules to the part of a reply that counts, and lets the reply take its answer back."""

    language: Language
    mark_mentions: Callable[[Words], None]
    rules: Sequence[Rule]

    def read(self, reply: str) -> Decision:
        text, open_thought = split_reasoning(reply)
        if not text and open_thought:
            return self._read_open_thought(open_thought)
        if not text:
            return _unread("cut off" if reply.strip() else "empty")
        if tagged := tagged_answer(text):
            answer, rule, quote = self._read_text(tagged)
            if answer:
                return answer, "tagged", quote
            if rule in ("no single option", "refusal"):
                return None, rule, quote
        return self._read_text(text)

    def _read_open_thought(self, thought: str) -> Decision:
        """A model may forget to close its reasoning. Its answer counts if it is finished and declares one."""
        if tagged := tagged_answer(thought):
            answer, _, quote = self._read_text(tagged)
            if answer and not any(map(str.isalnum, thought.rpartition(tagged)[2])):
                return answer, "tagged", quote
        reply = self._passage(thought)
        ending = _ANSWER_LINE.search(reply.symbols)
        if not ending and not reply.is_cut_off:
            ending = _ANSWER_FIRST.match(reply.symbols) or _LAST_SENTENCE.search(reply.symbols)
        if ending and (finding := self._apply_rules(reply, after=ending.start())):
            rule, claim = finding
            # A thought's last "A" may begin a walk through the options, and its "Yes" may be to itself.
            is_closing_letter = rule.name == "closing" and claim.answer not in ("A", YES, NO)
            if claim.answer and (rule.name == "declared" or is_closing_letter):
                return claim.answer, rule.name, partial(reply.quote, claim)
        return _unread("cut off")

    def _read_text(self, text: str) -> Decision:
        reply = self._passage(text)
        finding = self._apply_rules(reply)
        # A small model may answer, and then go on to make up the next question.
        if before := self._before_next_question(text, reply):
            first_part = self._passage(before)
            first_finding = self._apply_rules(first_part)
            if first_finding and first_finding.rule.tier is last_declared:
                reply, finding = first_part, first_finding
        if correction := self._corrected(reply, finding):
            return correction
        if finding:
            rule, claim = finding
            return (
                claim.answer,
                rule.name if claim.answer else "no single option",
                partial(reply.quote, claim),
            )
        if reply.is_cut_off:
            return _unread("cut off")
        return _unread("refusal" if reply.refuses() else "no answer")

    def _passage(self, text: str) -> Passage:
        words = Words(text, self.language)
        self.mark_mentions(words)
        return Passage(words)

    def _apply_rules(self, reply: Passage, after: int = -1) -> _Finding | None:
        finding = None
        for rule in self.rules:
            # Only a declaration follows up "the answer is not listed", as in "but the closest is B".
            if finding and rule.tier is not last_declared:
                break
            claims = [claim for claim in rule.find(reply) if claim.at > after and reply.stands(claim)]
            if claims and (claim := rule.tier(reply, claims)):
                finding, after = _Finding(rule, claim), claim.at
                if claim.answer:
                    break
        return finding

    def _before_next_question(self, text: str, reply: Passage) -> str:
        for label in (f"\n{self.language.frame.question}", "\nQuestion:"):
            if label in text:
                return text.partition(label)[0]
        question = _NEXT_QUESTION.search(reply.symbols, 1)
        return reply.text(0, question.start() + 1).strip() if question else ""

    def _corrected(self, reply: Passage, finding: _Finding | None) -> Decision | None:
        """What follows the last "wait", where that gives another answer."""
        start = finding.claim.at + 1 if finding else 2
        if not reply.words.mentions or not _CORRECTION.search(reply.symbols, start):
            return None
        *_, last = _CORRECTION.finditer(reply.symbols, start)
        cue = reply.token_at[last.end() - 1]
        after_cue = reply.words.phrase_at[cue].stop if cue in reply.words.phrase_at else cue + 1
        afterthought = "".join(reply.words.tokens[after_cue:]).strip().lstrip(_PAUSE_MARKS)
        rest = self._passage(afterthought)
        second = self._apply_rules(rest)
        if not second or not second.claim.answer or _is_aside(rest, second):
            return _unread("cut off") if reply.is_cut_off else None
        if finding and finding.claim.answer == second.claim.answer:
            return None
        return second.claim.answer, "corrected", partial(rest.quote, second.claim)


def _is_aside(afterthought: Passage, finding: _Finding) -> bool:
    """Whether what follows a "wait" or an "actually" is too weak to take an answer back."""
    symbol = afterthought.symbols[finding.claim.at]
    if symbol == SYMBOL["loose"]:  # as in "actually, statement 2 is true"
        return True
    if finding.rule.tier is last_declared or len(afterthought.symbols) <= _SHORT_AFTERTHOUGHT:
        return False
    return finding.rule.tier is mentioned or symbol == SYMBOL["text"]


def _unread(reason: str) -> Decision:
    return None, reason, lambda: ""
