"""What a reply commits to, read by rules: no model, no guess, and no sight of the gold."""

from collections.abc import Sequence
from itertools import repeat

from ..errors import InputError, unknown
from ..items import IN_REASONING, LETTERS, NO_READER, REFUSED, UNREAD, Doc
from ..languages import ENGLISH, Language, get_language
from ..settings import ENGLISH_PROMPT
from . import multilingual, vlmevalkit
from .reading import Reading
from .word_lists import word_lists


__all__ = ["READERS", "Reading", "explain", "read_choice", "read_yes_no"]

MULTILINGUAL, VLMEVALKIT = READERS = ("multilingual", "vlmevalkit")


def read_choice(
    reply: str,
    options: Sequence[str],
    language: str = ENGLISH,
    reader: str = MULTILINGUAL,
) -> str | None:
    """The letter of the option that the reply chooses, or None. An option "" is a skipped letter."""
    known, by_letter = _checked_language(reply, language), _by_letter(options)
    if _checked_reader(reader) == VLMEVALKIT:
        return vlmevalkit.read_choice(reply, by_letter)
    return multilingual.read_choice(reply, by_letter, known).answer


def read_yes_no(
    reply: str, language: str = ENGLISH, question: str = "", reader: str = MULTILINGUAL
) -> str | None:
    """`yes`, `no` or None. Given the question, a plain statement can answer it too."""
    known = _checked_language(reply, language)
    if _checked_reader(reader) == VLMEVALKIT:
        return vlmevalkit.read_yes_no(reply)
    return multilingual.read_yes_no(reply, question, known).answer


def read_doc(reply: str, doc: Doc, reader: str) -> str:
    """The reading of a reply to one of lm-eval's docs, as its sample log has it."""
    if reader == MULTILINGUAL and doc.get("ending") in (IN_REASONING, REFUSED):
        return UNREAD
    foreign = doc["language"] != ENGLISH and doc["prompt"] not in (None, ENGLISH_PROMPT)
    if reader == VLMEVALKIT and foreign and not doc["options"]:
        return NO_READER
    if doc["options"]:
        return read_choice(reply, doc["options"], doc["language"], reader) or UNREAD
    return read_yes_no(reply, doc["language"], doc["question"], reader) or UNREAD


def explain(
    reply: str,
    *,
    options: Sequence[str] = (),
    question: str = "",
    language: str = ENGLISH,
) -> Reading:
    """The multilingual reading with the rule and the words that decided it. No options means yes/no."""
    known = _checked_language(reply, language)
    if options:
        return multilingual.read_choice(reply, _by_letter(options), known)
    return multilingual.read_yes_no(reply, question, known)


def _checked_language(reply: object, code: str) -> Language:
    """The language of a call, once its reply and the language's words are known to be sound."""
    if not isinstance(reply, str):
        raise InputError(f"A reply must be text, not {reply!r:.80}.")
    language = get_language(code)
    word_lists(language)
    return language


def _checked_reader(reader: str) -> str:
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    return reader


def _by_letter(options: Sequence[str]) -> dict[str, str]:
    is_texts = not isinstance(options, (str, dict)) and all(
        map(isinstance, options, repeat(str))
    )
    if not is_texts or len(options) > len(LETTERS):
        raise InputError(
            f"`options` must be a list of at most {len(LETTERS)} texts, not {options!r:.80}."
        )
    return {
        letter: text for letter, text in zip(LETTERS, options, strict=False) if text
    }
