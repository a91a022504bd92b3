"""Languages are data: one file each, here or in the places that `MVLM_LANGUAGES` names."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, unknown
from ..yaml_files import as_tuple, files_at, read_yaml

ENGLISH = "en"
PAPER_LANGUAGES = (ENGLISH, "de", "es", "fr", "it")
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Frame:
    """The words that a prompt puts around a question."""

    hint: str
    question: str
    options: str
    select: str
    yes_no: str
    # These three recognise the data's own yes/no instruction and golds, however they were translated.
    instruction_openers: list[str]
    yes: list[str]
    no: list[str]
    short: Mapping[str, str]  # `hint`, `select` and `yes_no` under `prompt: short`


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    name: str
    frame: Frame
    reader: Mapping[str, Any]
    aliases: Sequence[str] = ()  # as a dataset's config, split or column may spell it
    code_page: str = "utf-8"  # of the CSV files that Excel saves in this language
    sample: Mapping[str, Any] | None = None


def languages() -> Mapping[str, Language]:
    """Every language by code, the paper's first."""
    return _load_all(os.environ.get("MVLM_LANGUAGES", ""))


def get_language(code: str) -> Language:
    if code not in (known := languages()):
        raise unknown("language", code, known)
    return known[code]


@cache
def shipped_language(code: str) -> Language:
    """As it is shipped: a file that replaces it must move no other language's score."""
    return _load(_FOLDER / f"{code}.yml")


@cache
def _load_all(extra_places: str) -> dict[str, Language]:
    codes = [*PAPER_LANGUAGES, *sorted(file.stem for file in _FOLDER.glob("*.yml"))]
    own: dict[str, Language] = {}
    for file in files_at(extra_places):
        from ..readers.checks import faults  # which needs this module

        for fault in faults(language := _load(file)):
            raise InputError(f"Cannot use the language file {file}: {fault}")
        if own.setdefault(language.code, language) is not language:
            raise InputError(f"{file}: another file has the code {language.code!r}.")
    return {code: shipped_language(code) for code in codes} | own


def _load(file: Path) -> Language:
    try:
        content: Any = {"reader": {}} | (read_yaml(file) or {})
        frame = {"short": {}} | content.pop("prompt")
        for key in ("instruction_openers", "yes", "no"):
            frame[key] = list(as_tuple(frame[key]))
        return Language(frame=Frame(**frame), **content)
    except (AttributeError, KeyError, OSError, TypeError, yaml.YAMLError) as error:
        cause = f"it has no {error}." if isinstance(error, KeyError) else error
        raise InputError(f"Cannot use the language file {file}: {cause}") from None
