"""Language tags such as `pt-BR`, and what Unicode's CLDR says of them. Babel is imported on first use."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from ..text import words

SIMPLIFIED, TRADITIONAL = "Hans", "Hant"

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?")
_NO_LANGUAGES = ("mul", "und", "zxx")
# Benchmarks call these otherwise than CLDR does.
_USUAL_NAMES = {"bn": "Bengali"}
_OTHER_NAMES = {"Bangla": "bn", "Farsi": "fa", "Oriya": "or", "Sinhalese": "si"}
# Most scripts are called after a language, and "English Thai" is two languages.
_SCRIPTS_IN_NAMES = (SIMPLIFIED, TRADITIONAL, "Latn", "Cyrl")


class Tag(NamedTuple):
    language: str
    script: str = ""
    region: str = ""

    @property
    def code(self) -> str:
        """As in a task's name."""
        return "-".join(filter(None, self)).lower()

    @property
    def has_name(self) -> bool:
        """Of 7,000 codes, such as `dev` and `val`, only the better known tenth has one."""
        return self.language in _names("languages")

    @property
    def name(self) -> str:
        name = _names("languages").get(self.language, self.language)
        details = [_names("scripts").get(self.script), _names("territories").get(self.region)]
        return f"{name} ({', '.join(filter(None, details))})" if any(details) else name

    @property
    def likely_script(self) -> str:
        likely = _facts("likely_subtags")
        full = likely.get(f"{self.language}_{self.region}") or likely.get(self.language)
        return self.script or (full.split("_")[1] if full else "")

    def is_spoken(self, officially: bool) -> bool:
        """Whether its region has speakers of its language."""
        spoken = _facts("territory_languages").get(self.region, {})
        return any(
            code.partition("_")[0] == self.language and (facts["official_status"] or not officially)
            for code, facts in spoken.items()
        )


def parse_tag(text: str) -> Tag | None:
    """In any case, with `-` or `_`. Another code for a language, such as `iw` or `swh`, becomes the usual."""
    match = _TAG.fullmatch(text.lower())
    if not match:
        return None
    language, script, region = match.groups("")
    if language not in _names("languages"):
        language = _facts("language_aliases").get(language, language).partition("_")[0]
    tag = Tag(language, script.title(), region.upper())
    if language in _NO_LANGUAGES or not (tag.has_name or language in _facts("likely_subtags")):
        return None
    if (script and tag.script not in _names("scripts")) or (
        region and tag.region not in _names("territories")
    ):
        return None
    return tag


def tag_called(name: tuple[str, ...]) -> Tag | None:
    """By the words of an English name: Swahili, Brazilian Portuguese, Portuguese (Brazil)."""
    codes, details = _codes_by_name(), _details_by_name()
    if name in codes:
        return parse_tag(codes[name])
    for cut in range(1, len(name)):
        if name[:cut] in codes and name[cut:] in details:
            return parse_tag(f"{codes[name[:cut]]}-{details[name[cut:]]}")
    return None


def script_name(script: str) -> str:
    return _names("scripts")[script]


@cache
def _codes_by_name() -> dict[tuple[str, ...], str]:
    codes = {name: code for code, name in _names("languages").items()} | _OTHER_NAMES
    return {words(name): code for name, code in codes.items()}


@cache
def _details_by_name() -> dict[tuple[str, ...], str]:
    names = {**_names("territories"), **{script: script_name(script) for script in _SCRIPTS_IN_NAMES}}
    return {words(name): code for code, name in names.items()}


@cache
def _names(of: Literal["languages", "scripts", "territories"]) -> dict[str, str]:
    """In English, by code."""
    from babel import Locale

    return dict(getattr(Locale("en"), of)) | (_USUAL_NAMES if of == "languages" else {})


def _facts(key: Literal["language_aliases", "likely_subtags", "territory_languages"]) -> Mapping[str, Any]:
    from babel.core import get_global

    return get_global(key)
