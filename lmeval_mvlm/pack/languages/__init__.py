"""Languages are data: one file each, here or in the places that `MVLM_LANGUAGES` names.

Any other language borrows the words of a file: a variant its language's, and the rest English's.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from encodings import search_function
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

import regex

from .. import yaml_files
from ..errors import ArgumentError, InputError, unknown
from ..yaml_files import Parser, record, text, texts

ENGLISH = "en"
PAPER_LANGUAGES = (ENGLISH, "de", "es", "fr", "it")
SIMPLIFIED, TRADITIONAL = "Hans", "Hant"

# The keys of a file's `reader` section. Cues are what the reader's rules are written in, and a word that
# is listed under two of them belongs to the first.
CUES = (
    *("not", "answer", "option", "is", "right", "wrong", "choose", "unlike", "therefore", "correction", "if"),
    *("maybe", "know", "refusal", "none", "or", "and", "but", "because", "exists", "picture", "question"),
)
READER_KEYS = (
    *("yes", "no", "yes_alone", "no_alone", "ambiguous", *CUES, "not_after", "letter", "articles", "fillers"),
    *("words", "letter_words", "alphabet", "numbers", "ordinals", "prefixes", "endings"),
)

_FOLDER = Path(__file__).parent
_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?")
_NO_LANGUAGES = ("mul", "und", "zxx")
# Benchmarks call it otherwise than CLDR does.
_USUAL_NAMES = {"bn": "Bengali"}


class Tag(NamedTuple):
    """A language tag, such as `pt-BR`."""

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
        return self.language in english_names("languages")

    @property
    def name(self) -> str:
        name = english_names("languages").get(self.language, self.language)
        details = [english_names("scripts").get(self.script), english_names("territories").get(self.region)]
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
    # `hint`, `select` and `yes_no` under `prompt: short`.
    short: Mapping[str, str] = field(default_factory=dict)
    answer: str = "Answer:"  # opens a reply whose likelihood is taken


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    name: str
    frame: Frame
    reader: Mapping[str, list[str]] = field(default_factory=dict)
    aliases: Sequence[str] = ()  # as a dataset's config, split or column may spell it
    code_page: str = "utf-8"  # of the CSV files that Excel saves in this language
    sample: Mapping[str, Any] | None = None
    borrows: str | None = None  # for one with no file, the code of the file whose prompt it has

    @property
    def tag(self) -> Tag:
        return parse_tag(self.code) or Tag(self.code)

    @property
    def has_no_words(self) -> bool:
        """Whether it is asked with the English instruction, because no file has its words."""
        return self.borrows == ENGLISH and self.tag.language != ENGLISH

    def covers(self, other: "Language | None") -> bool:
        """Whether text in the other will do for this one, as pt-BR does for pt. zh-Hant does not for zh."""
        if other is None or other is self or "-" not in other.code:
            return other is self
        own, others = self.tag, other.tag
        same_writing = (own.language, own.likely_script) == (others.language, others.likely_script)
        return same_writing and own.region in ("", others.region)


def languages() -> Mapping[str, Language]:
    """The languages that have a file, by code, the paper's first."""
    return _load_all(os.environ.get("MVLM_LANGUAGES", ""))


def language_name(code: str) -> str:
    """A run opens without the user's language file."""
    language = find_language(code)
    return language.name if language else code.upper()


def find_language(code: str) -> Language | None:
    """For any valid tag, with or without a file. A language is always the same object."""
    known = languages()
    if code in known:
        return known[code]
    tag = parse_tag(code)
    if not tag:
        return None
    # The nearest file. zh-TW is written as zh-Hant is.
    nearest = (tag.code, Tag(tag.language, tag.likely_script).code, tag.language)
    lender = next((known[near] for near in nearest if near in known), None)
    return lender if lender and lender.code == tag.code else _borrowing(tag, lender)


def get_language(code: str) -> Language:
    if language := find_language(str(code)):
        return language
    raise ArgumentError(f"Unknown language {code!r}. Give a code such as de, sw, pt-BR or zh-Hant.")


def is_known_code(code: str) -> bool:
    """Whether the end of a file's name is a language's code, as a task's name has it. `dev` is not."""
    language = find_language(code)
    return bool(language and language.code == code and (not language.borrows or language.tag.has_name))


@cache
def _borrowing(tag: Tag, lender: Language | None) -> Language:
    if not lender:
        return Language(tag.code, tag.name, shipped_language(ENGLISH).frame, borrows=ENGLISH)
    variant = replace(lender, code=tag.code, name=tag.name, aliases=(), borrows=lender.code)
    if tag.likely_script == lender.tag.likely_script:
        return variant
    return replace(variant, code_page=Language.code_page, sample=None)


@cache
def shipped_language(code: str) -> Language:
    """As it is shipped: a file that replaces it must move no other language's score."""
    return _language(yaml_files.read_yaml(_FOLDER / f"{code}.yml"))


@cache
def _load_all(extra_places: str) -> dict[str, Language]:
    codes = [*PAPER_LANGUAGES, *sorted(file.stem for file in _FOLDER.glob("*.yml"))]
    added: dict[str, Language] = {}
    for file in yaml_files.files_at(extra_places):
        language = _added_language(file)
        if language.code in added:
            raise InputError(f"{file}: another file has the code {language.code!r}.")
        added[language.code] = language
    return {code: shipped_language(code) for code in codes} | added


# A language's file.


def _added_language(file: Path) -> Language:
    with yaml_files.reading(file, "language file") as content:
        language = _language(content)
        _check_words(language)
    return language


def _language(content: Any) -> Language:
    given = _FILE("", content)
    return Language(frame=Frame(**given.pop("prompt")), **given)


def _code(where: str, value: Any) -> str:
    if not regex.fullmatch("[a-z]{2,3}(-[a-z]+)?", str(value)):
        raise InputError(f"`{where}` must look like `pt` or `pt-br`.")
    return str(value)


def _encoding(where: str, value: Any) -> str:
    if not search_function(str(value).lower()):
        raise InputError(f"`{where}` must be an encoding, not {value!r}.")
    return str(value)


def _wording(where: str, value: Any) -> str:
    """It goes into a prompt, and so keeps any space at its end."""
    text(where, value)
    return str(value)


def _word_list(where: str, value: Any) -> list[str]:
    if not isinstance(value, list):
        raise InputError(f"`{where}` must be a list: `[one, another]`.")
    return [text(where, word) for word in value]


def _may_be_empty(parser: Parser) -> Parser:
    return lambda where, value: parser(where, value) if value else {}


_SHORT = dict.fromkeys(("hint", "select", "yes_no"), _wording)
_PROMPT = {
    **dict.fromkeys(("hint", "question", "options", "select", "yes_no"), _wording),
    **dict.fromkeys(("instruction_openers", "yes", "no"), texts),
}
_FILE = record(
    {
        "code": _code,
        "name": text,
        "aliases": _word_list,
        "code_page": _encoding,
        "prompt": record(
            {**_PROMPT, "answer": _wording, "short": _may_be_empty(record(_SHORT, required=_SHORT))},
            required=_PROMPT,
        ),
        "reader": _may_be_empty(record(dict.fromkeys(READER_KEYS, _word_list))),
        "sample": _may_be_empty(yaml_files.mapping),
    },
    required=["code", "name", "prompt"],
)


def _check_words(language: Language) -> None:
    frame, english = language.frame, shipped_language(ENGLISH)
    for key in language.sample or ():
        if english.sample and key not in english.sample:
            raise unknown("key", key, english.sample)
    # The reader knows the English words too, and takes one that is listed as both for a yes.
    yeses = {_folded(word) for word in (*frame.yes, *language.reader.get("yes", ()), *english.reader["yes"])}
    for word in frame.no:
        if _folded(word) in yeses:
            raise InputError(f"{word!r} is not read as no, because it is also a word for yes.")
    if instruction(language).sub("", f"Q? {frame.yes_no}") != "Q?":
        raise InputError(
            "`prompt.yes_no` is not recognised. "
            "Write one sentence with a word from each of `prompt.instruction_openers`, `yes` and `no`."
        )


def _folded(word: str) -> str:
    return normalize("NFKC", word).strip().casefold()


# The yes/no instruction, which a benchmark's questions may already hold.

_END, _TEXT = r"[\p{STerm};\n]", r"[^\p{STerm};\n]"  # of a sentence, and within one
_ASKS = r"[^\p{STerm};:,，：\n]{0,60}[?？؟]"
_MARKS = r"[\p{Zs}\p{Quotation_Mark},:()¿¡]{0,6}"


@cache
def instruction(language: Language) -> regex.Pattern[str]:
    """Match "Please answer yes or no." in a language, however a translator put it."""
    frame, english = language.frame, shipped_language(ENGLISH).frame
    opener = _any_of(frame.instruction_openers)
    # Translators often leave the two answers in English.
    yes, no = _any_of(frame.yes + english.yes), _any_of(frame.no + english.no)
    choice = rf"{yes}{_TEXT}{{1,14}}?{no}"
    # The sentence may run on, as in "Geben Sie Ja oder Nein an.", but not into the question.
    rest = rf"(?:[^\p{{STerm}};:,\n]{{1,25}}(?=[.!。।]|$))?(?:{_MARKS}{opener}){{0,2}}"
    opened = rf"[(¡（]?{opener}{_TEXT}{{0,60}}?{choice}(?!{_ASKS}){rest}"
    # Otherwise it opens a sentence after the question, or `the word "yes or no"` would match.
    verb_last = rf"(?:{_TEXT}{{0,25}}?{opener}{rest}|(?={_MARKS}(?:{_END}|$)))"
    bare = rf"(?<={_END}\s*){_MARKS}{choice}{verb_last}"
    ending = rf"{_MARKS}[\p{{STerm}})]{{0,2}}"
    return regex.compile(rf"(?i)\s{{0,3}}(?:{opened}|{bare}){ending}")


def _any_of(phrases: Iterable[str]) -> str:
    """Only in a script with capitals do spaces show where a word ends."""
    forms = {normalize(form, phrase) for phrase in phrases for form in ("NFC", "NFD")}
    parts = (map(regex.escape, regex.split("[ ']", form)) for form in sorted(forms, reverse=True))
    return rf"(?<!\p{{LC}})(?:{'|'.join(map(_MARKS.join, parts))})(?!\p{{LC}})"


# What Unicode's CLDR says of tags such as `pt-BR`. Babel is imported on first use.


def parse_tag(spelling: str) -> Tag | None:
    """In any case, with `-` or `_`. Another code for a language, such as `iw` or `swh`, becomes the usual."""
    match = _TAG.fullmatch(spelling.lower())
    if not match:
        return None
    language, script, region = match.groups("")
    if language not in english_names("languages"):
        language = _facts("language_aliases").get(language, language).partition("_")[0]
    tag = Tag(language, script.title(), region.upper())
    if language in _NO_LANGUAGES or not (tag.has_name or language in _facts("likely_subtags")):
        return None
    known_script = not script or tag.script in english_names("scripts")
    known_region = not region or tag.region in english_names("territories")
    return tag if known_script and known_region else None


def script_name(script: str) -> str:
    return english_names("scripts")[script]


@cache
def english_names(of: Literal["languages", "scripts", "territories"]) -> dict[str, str]:
    """In English, by code."""
    from babel import Locale

    return dict(getattr(Locale("en"), of)) | (_USUAL_NAMES if of == "languages" else {})


def _facts(key: Literal["language_aliases", "likely_subtags", "territory_languages"]) -> Mapping[str, Any]:
    from babel.core import get_global

    return get_global(key)
