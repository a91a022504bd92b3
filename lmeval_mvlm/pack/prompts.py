"""The text that follows the image. In English it is VLMEvalKit's or, if short, lmms-eval's."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from . import yaml_files
from .benchmarks import benchmarks
from .errors import InputError
from .items import LETTERS, NO, YES, Item
from .languages import ENGLISH, Language, get_language, instruction, languages, shipped_language
from .settings import ENGLISH_PROMPT, NATIVE_PROMPT, PROMPTS, SHORT_PROMPT
from .tasks import parse_task, tasks
from .text import words

# lm-eval's back ends put the image where this stands.
IMAGE_PLACEHOLDER = "<image>"
STRAY_PLACEHOLDER = regex.compile(f"{IMAGE_PLACEHOLDER}\n?")  # asks for a second image

# Each text has exactly these fields: one that is left out would hide a part of every question.
_FIELDS = {
    "system": set(),
    "choice": {"hint", "question", "options"},
    "option": {"letter", "text"},
    "yes_no": {"question"},
}
_FIELD = re.compile(r"\{(\w+)\}")
_OPTION = "{letter}. {text}"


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


@dataclass(frozen=True)
class OwnPrompt:
    """What a prompt file says for one task."""

    file: str
    digest: str  # of all that the file says, whatever its name and comments
    language: Language
    texts: Mapping[str, str]

    def record(self) -> dict[str, Any]:
        return {"prompt": f"file:{self.digest}", "prompt_file": self.file, "prompt_texts": self.texts}

    @property
    def asks_yes_or_no(self) -> bool:
        """Whether the frame asks for the English words, which are all that the paper's reader knows."""
        return {YES, NO} <= set(words(self.texts.get("yes_no", "")))

    def build(self, item: Item) -> str:
        frame = self.texts.get("choice" if item.options else "yes_no")
        if not frame:
            return build_prompt(item, self.language, NATIVE_PROMPT)
        question = item.question if item.options else without_instruction(item.question, self.language)
        option = self.texts.get("option", _OPTION)
        lettered = zip(LETTERS, item.options, strict=False)
        options = "\n".join(_fill(option, letter=a, text=b) for a, b in lettered if b)
        lines = [line for line in frame.split("\n") if item.hint or _FIELD.findall(line) != ["hint"]]
        text = _fill("\n".join(lines), hint=item.hint, question=question, options=options)
        return STRAY_PLACEHOLDER.sub("", text)


def _fill(frame: str, **values: str) -> str:
    """In one pass, so that braces in a question stay text."""
    return _FIELD.sub(lambda field: values[field[1]], frame)


def own_prompt(setting: str, task: str) -> OwnPrompt | None:
    if setting in PROMPTS:
        return None
    benchmark, language = parse_task(task)
    with yaml_files.reading(Path(setting), "prompt file") as content:
        given = yaml_files.mapping(
            "the file", content, "key", [*_FIELDS, *languages(), *benchmarks(), *tasks()]
        )
        general = _texts("", {key: given.pop(key) for key in _FIELDS if key in given})
        entries = {
            key: _texts(f"{key}.", yaml_files.mapping(f"`{key}`", it, "key", _FIELDS))
            for key, it in given.items()
        }
        spoken, asked, own = (entries.get(key, {}) for key in (language.code, benchmark.name, task))
        for key in sorted(spoken.keys() & asked.keys() - own.keys()):
            raise InputError(
                f"`{language.code}` and `{benchmark.name}` both give `{key}`. Give it under `{task}`."
            )
        texts = general | spoken | asked | own
        keys = set(general).union(*entries.values())
        if "option" in keys and "choice" not in keys:
            raise InputError("`option` needs a `choice` frame to go into.")
    digest = hashlib.sha256(json.dumps([general, entries], sort_keys=True).encode()).hexdigest()[:8]
    return OwnPrompt(setting, digest, language, texts)


def _texts(where: str, given: Mapping[str, Any]) -> dict[str, str]:
    texts = {
        key: "" if (key, value) == ("system", "") else yaml_files.text(where + key, value)
        for key, value in given.items()
    }
    for key, text in texts.items():
        if IMAGE_PLACEHOLDER in text:
            raise InputError(
                f"`{where}{key}` has {IMAGE_PLACEHOLDER}. Leave it out: the image always comes first."
            )
        for field in sorted(_FIELDS[key].symmetric_difference(_FIELD.findall(text))):
            raise InputError(
                f"`{where}{key}` {'lacks' if field in _FIELDS[key] else 'cannot have'} {{{field}}}."
            )
    return texts
