"""What a reply commits to, read by rules: no model, no guess, and no sight of the gold."""

from collections.abc import Sequence
from itertools import compress, repeat

from ..errors import InputError, unknown
from ..items import IN_REASONING, LETTERS, NO_READER, REFUSED, UNREAD, Doc
from ..languages import ENGLISH, Language, get_language
from ..settings import ENGLISH_PROMPT
from . import multilingual, vlmevalkit
from .reading import Reading

__all__ = ["READERS", "Reading", "explain", "read_choice", "read_yes_no"]

MULTILINGUAL, VLMEVALKIT = READERS = ("multilingual", "vlmevalkit")


def read_choice(
    reply: str,
    options: Sequence[str],
    language: str = ENGLISH,
    reader: str = MULTILINGUAL,
    question: str = "",
) -> str | None:
    """The letter of the option that the reply chooses, or None. An option "" is a skipped letter."""
    known, by_letter = _checked(reply, language, reader), _by_letter(options)
    if reader == VLMEVALKIT:
        return vlmevalkit.read_choice(reply, by_letter)
    return multilingual.read_choice(reply, by_letter, known, question)[0]


def read_yes_no(
    reply: str, language: str = ENGLISH, question: str = "", reader: str = MULTILINGUAL
) -> str | None:
    """`yes`, `no` or None. Given the question, a plain statement can answer it too."""
    known = _checked(reply, language, reader)
    if reader == VLMEVALKIT:
        return vlmevalkit.read_yes_no(reply)
    return multilingual.read_yes_no(reply, question, known)[0]


def read_doc(reply: str, doc: Doc, reader: str) -> str:
    """The reading of a reply to one of lm-eval's docs, as its sample log has it."""
    question, options, language = doc["question"], doc["options"], doc["language"]
    if reader == MULTILINGUAL and doc.get("ending") in (IN_REASONING, REFUSED):
        return UNREAD
    if options:
        return read_choice(reply, options, language, reader, question) or UNREAD
    is_translated = doc.get("frame", doc["prompt"]) not in (None, ENGLISH_PROMPT)
    if reader == VLMEVALKIT and language != ENGLISH and is_translated:
        return NO_READER
    return read_yes_no(reply, language, question, reader) or UNREAD


def explain(
    reply: str,
    *,
    options: Sequence[str] = (),
    question: str = "",
    language: str = ENGLISH,
) -> Reading:
    """The multilingual reading with the rule and the words that decided it. No options means yes/no."""
    known = _checked(reply, language)
    if options:
        found = multilingual.read_choice(reply, _by_letter(options), known, question)
    else:
        found = multilingual.read_yes_no(reply, question, known)
    return Reading(*found[:2], words=found[2]())


def _checked(reply: object, code: str, reader: str = MULTILINGUAL) -> Language:
    """The language of a call, once its reply and its reader are known to be sound."""
    if not isinstance(reply, str):
        raise InputError(f"A reply must be text, not {reply!r:.80}.")
    if reader not in READERS:
        raise unknown("reader", reader, READERS)
    return get_language(code)


def _by_letter(options: Sequence[str]) -> dict[str, str]:
    is_list = not isinstance(options, (str, dict)) and len(options) <= len(LETTERS)
    if not is_list or not all(map(isinstance, options, repeat(str))):
        wanted = f"a list of at most {len(LETTERS)} texts"
        raise InputError(f"`options` must be {wanted}, not {options!r:.80}.")
    return dict(compress(zip(LETTERS, options, strict=False), options))
