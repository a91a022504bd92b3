"""The text that follows the image. In English it is VLMEvalKit's or, if short, lmms-eval's."""

from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

import regex

from .errors import InputError
from .items import LETTERS, Item
from .languages import ENGLISH, Language, get_language, shipped_language
from .settings import ENGLISH_PROMPT, SHORT_PROMPT


# lm-eval's back ends put the image where this stands.
IMAGE_PLACEHOLDER = "<image>"
STRAY_PLACEHOLDER = regex.compile(f"{IMAGE_PLACEHOLDER}\n?")  # asks for a second image
_END, _TEXT = r"[\p{STerm};\n]", r"[^\p{STerm};\n]"  # of a sentence, and within one
_ASKS = r"[^\p{STerm};:,，：\n]{0,60}[?？؟]"
_MARKS = r"[\p{Zs}\p{Quotation_Mark},:()¿¡]{0,6}"


def build_prompt(item: Item, language: Language, prompt_setting: str) -> str:
    english, is_short = get_language(ENGLISH), prompt_setting == SHORT_PROMPT
    framing = english if prompt_setting == ENGLISH_PROMPT else language
    frame, question = framing.frame, item.question
    if is_short and not frame.short:
        raise InputError(f"The {language.name} language file has no `prompt.short`.")
    if item.options:
        hint = frame.short["hint"] if is_short else frame.hint
        lines = [f"{hint} {item.hint}"] if item.hint else []
        framed = [f"{frame.question} {question}", frame.options]
        lines += [question] if is_short else framed
        lines += [f"{a}. {b}" for a, b in zip(LETTERS, item.options, strict=False) if b]
        lines += [frame.short["select"] if is_short else f"{frame.select} \n"]
    elif is_short:
        lines = [without_instruction(question, language), frame.short["yes_no"]]
    else:
        # There is exactly one instruction, and it is the frame's.
        if language.code != ENGLISH:
            other = language if framing is english else shipped_language(ENGLISH)
            question = instruction(other).sub("", question)
        has_one = instruction(framing).search(question)
        lines = [question if has_one else f"{question.rstrip()} {frame.yes_no}"]
    return STRAY_PLACEHOLDER.sub("", "\n".join(lines))


def without_instruction(question: str, language: Language) -> str:
    question = instruction(shipped_language(ENGLISH)).sub("", question)
    return instruction(language).sub("", question).strip()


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
    forms = {normalize(form, it) for it in phrases for form in ("NFC", "NFD")}
    parts = (map(regex.escape, regex.split("[ ']", it)) for it in sorted(forms)[::-1])
    return rf"(?<!\p{{LC}})(?:{'|'.join(map(_MARKS.join, parts))})(?!\p{{LC}})"
