"""A user's language file is tried on its own words before any score rests on it."""

import re
from collections.abc import Iterator
from encodings import search_function
from itertools import chain, product

from ..items import NO, YES
from ..languages import Language
from ..prompts import instruction
from .multilingual import read_yes_no
from .word_lists import is_text

_SHORT_KEYS = {"hint", "select", "yes_no"}


def faults(language: Language) -> Iterator[str]:
    """What is wrong with a file. Each check takes those before it to have passed."""
    frame = language.frame
    if not re.fullmatch("[a-z]{2,3}(-[a-z]+)?", str(language.code)):
        yield "`code` must look like `pt` or `pt-br`."
    short = frame.short or dict.fromkeys(_SHORT_KEYS, "-")
    if not isinstance(short, dict) or short.keys() != _SHORT_KEYS:
        yield "`prompt.short` must have `hint`, `select` and `yes_no`."
    lists = [frame.instruction_openers, frame.yes, frame.no]
    texts = [frame.hint, frame.question, frame.options, frame.select, frame.yes_no]
    texts += chain(*lists, short.values(), language.aliases, [language.name])
    if not all([*lists, *map(is_text, texts)]) or isinstance(language.aliases, str):
        yield "`name` and every key of `prompt` must hold text, and `aliases` a list."
    if not search_function(str(language.code_page).lower()):
        yield f"`code_page` must be an encoding, not {language.code_page!r}."
    for word, answer in (*product(frame.yes, [YES]), *product(frame.no, [NO])):
        if read_yes_no(f"{word}!", "", language)[0] != answer:
            yield f"{word!r} is not read as {answer}. Is it listed as both?"
    if instruction(language).sub("", f"Q? {frame.yes_no}") != "Q?":
        needs = "a word from each of `prompt.instruction_openers`, `yes` and `no`"
        yield f"`prompt.yes_no` is not recognised. Write one sentence with {needs}."
