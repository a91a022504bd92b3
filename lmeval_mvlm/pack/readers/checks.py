"""A user's language file is tried on its own words before any score rests on it."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..items import NO, YES
from ..languages import Language
from ..prompts import instruction
from .multilingual import read_yes_no


def checked_languages(
    files: Iterable[Path], load: Callable[[Path], Language]
) -> dict[str, Language]:
    found: dict[str, Language] = {}
    for file in dict.fromkeys(map(Path.resolve, files)):
        language = load(file)
        for fault in faults(language):
            raise InputError(f"Cannot use the language file {file}: {fault}")
        if found.setdefault(language.code, language) is not language:
            raise InputError(f"{file}: another file has the code {language.code!r}.")
    return found


def faults(language: Language) -> Iterator[str]:
    """What is wrong with a file. Each check takes those before it to have passed."""
    frame = language.frame
    if not re.fullmatch("[a-z]{2,3}(-[a-z]+)?", str(language.code)):
        yield "`code` must look like `pt` or `pt-br`."
    if not isinstance(language.aliases, list | tuple):
        yield "`aliases` must be a list: `[one, another]`."
    try:
        codecs.lookup(str(language.code_page))
    except LookupError:
        yield f"`code_page` must be an encoding, not {language.code_page!r}."
    short = frame.short
    if short and (type(short) is not dict or {*short} != {"hint", "select", "yes_no"}):
        yield "`prompt.short` must have `hint`, `select` and `yes_no`."
    for key, value in (vars(frame) | {"short": [*short.values()] or "-"}).items():
        is_list = key in ("instruction_openers", YES, NO, "short")
        texts = [language.name, *language.aliases, *(value if is_list else [value])]
        if not value or not all(isinstance(it, str) and it.strip() for it in texts):
            yield f"`name`, `aliases` and `prompt.{key}` must hold text."
    for answer, words in ((YES, frame.yes), (NO, frame.no)):
        for word in words:
            if read_yes_no(f"{word}!", "", language).answer != answer:
                yield f"{word!r} is not read as {answer}. List it in `reader.{answer}` only."
    if instruction(language).sub("", f"Q? {frame.yes_no}") != "Q?":
        yield (
            "`prompt.yes_no` is not recognised. It must be one sentence with a word from "
            "each of `prompt.instruction_openers`, `yes` and `no`."
        )
