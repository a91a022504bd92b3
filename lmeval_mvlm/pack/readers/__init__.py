"""What a reply commits to, read by rules: no model, no guess, and no sight of the gold.

`multilingual` is our reader, and the place to start reading. `vlmevalkit` is the paper's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError, unknown
from ..items import LETTERS
from ..languages import ENGLISH, Language, get_language
from . import multilingual, vlmevalkit

MULTILINGUAL, VLMEVALKIT = "multilingual", "vlmevalkit"
READERS = (MULTILINGUAL, VLMEVALKIT)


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
    return multilingual.read_choice(reply, by_letter, question_language, question)[0]


def read_yes_no(
    reply: str, language: str = ENGLISH, question: str = "", reader: str = MULTILINGUAL
) -> str | None:
    """`yes`, `no` or None. Given the question, a plain statement can answer it too."""
    question_language = _checked(reply, language, reader)
    if reader == VLMEVALKIT:
        return vlmevalkit.read_yes_no(reply)
    return multilingual.read_yes_no(reply, question, question_language)[0]


def explain(
    reply: str, *, options: Sequence[str] = (), question: str = "", language: str = ENGLISH
) -> Reading:
    """The multilingual reading with the rule and the words that decided it. No options means yes/no."""
    question_language = _checked(reply, language)
    if options:
        answer, rule, quote = multilingual.read_choice(
            reply, _by_letter(options), question_language, question
        )
    else:
        answer, rule, quote = multilingual.read_yes_no(reply, question, question_language)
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
