"""Languages are data: one file each, here or in the places that `MVLM_LANGUAGES` names."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..declarations import files_at, read_yaml
from ..errors import InputError, unknown


ENGLISH = "en"
PAPER_LANGUAGES = (ENGLISH, "de", "es", "fr", "it")
EXTRA_LANGUAGES_VARIABLE = "MVLM_LANGUAGES"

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
    no: str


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
    return _load_all(os.environ.get(EXTRA_LANGUAGES_VARIABLE, ""))


def get_language(code: str) -> Language:
    if code not in (known := languages()):
        raise unknown("language", code, known)
    return known[code]


@cache
def _load_all(extra_places: str) -> dict[str, Language]:
    first = [_FOLDER / f"{code}.yml" for code in PAPER_LANGUAGES]
    loaded: dict[str, Language] = {}
    for file in [*first, *sorted(_FOLDER.glob("*.yml")), *files_at(extra_places)]:
        language = _load(file)
        if loaded.setdefault(language.code, language) is not language:
            raise InputError(f"{file}: the language {language.code!r} exists already.")
    return loaded


@cache
def _load(file: Path) -> Language:
    try:
        content = read_yaml(file)
        if not re.fullmatch("[a-z]{2,3}(-[a-z]+)?", content["code"]):
            raise TypeError("`code` must look like `pt` or `pt-br`.")
        return Language(frame=Frame(**content.pop("prompt")), **content)
    except (KeyError, OSError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"Cannot use the language file {file}: {error!r}") from None
