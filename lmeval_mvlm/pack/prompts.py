"""A question's prompt, and the places of its images. In English it is VLMEvalKit's or lmms-eval's."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import regex

from . import yaml_files
from .benchmarks import Benchmark, benchmarks, is_task, parse_task, published_prompts, tasks
from .errors import InputError, unknown
from .images import Picture
from .items import IMAGE_PLACEHOLDER, NO, NUMBERED_IMAGE, YES, Item, placed_images
from .kinds import Kind, lettered
from .languages import ENGLISH, Language, get_language, is_known_code, languages
from .settings import CLOZE, ENGLISH_PROMPT, NATIVE_PROMPT, PROMPTS, SHORT_PROMPT
from .text import words

STRAY_PLACEHOLDER = regex.compile(f"{IMAGE_PLACEHOLDER}\n?")  # asks for a second image

# Each text has exactly these fields: one that is left out would hide a part of every question.
_FIELDS = {
    "system": set(),
    "choice": {"hint", "question", "options"},
    "option": {"letter", "text"},
    "yes_no": {"question"},
    "short_answer": {"question"},
}
_FIELD = re.compile(r"\{(\w+)\}")
_OPTION = "{letter}. {text}"
# What other template languages fill in or unescape, and the model would get as it stands.
_FOREIGN_SYNTAX = re.compile(r"\{\{|\$\{\w+\}(?!\$)|\\n(?![a-z])")
# A line that can go when a row has no hint: the field, with at most a label or a pair of tags.
_HINT_LINE = regex.compile(r"(?:\P{STerm}*[:：]|\W*\w*)[^\w\p{STerm}]*\{hint\}\W*(?:</\w+>\W*)?")


class Prompt(NamedTuple):
    """A prompt as lm-eval takes it."""

    text: str  # with IMAGE_PLACEHOLDER for each image
    images: tuple[str, ...]  # their digests, in that order


class Content(NamedTuple):
    """A prompt as a `Request` takes it: `places` are the positions of the images in the text."""

    text: str
    images: tuple[Picture, ...]
    places: tuple[int, ...]


def with_images(text: str, item: Item, blind: bool = False) -> Prompt:
    """An image is sent wherever its `<image n>` stands. Those that the text does not place come first."""
    if blind:
        return Prompt(NUMBERED_IMAGE.sub("", text), ())
    placed = placed_images(text)
    first = [number for number in range(1, len(item.images) + 1) if number not in placed]
    return Prompt(
        IMAGE_PLACEHOLDER * len(first) + NUMBERED_IMAGE.sub(IMAGE_PLACEHOLDER, text),
        tuple(item.images[number - 1] for number in (*first, *placed)),
    )


def content_of(text: str, images: Sequence[Picture]) -> Content:
    """The text has an IMAGE_PLACEHOLDER for each image, or none if they all come first."""
    pieces = text.split(IMAGE_PLACEHOLDER)
    places = tuple(accumulate(map(len, pieces[:-1])))
    if places and len(places) != len(images):
        raise InputError(f"A prompt has {len(places)} {IMAGE_PLACEHOLDER} for {len(images)} images.")
    return Content("".join(pieces), tuple(images), places)


def build_prompt(kind: Kind, item: Item, language: Language, setting: str) -> str:
    """`setting` is one of PROMPTS. The text still has the row's `<image n>`, for `with_images`."""
    if setting not in (SHORT_PROMPT, CLOZE):
        framing = get_language(ENGLISH) if setting == ENGLISH_PROMPT else language
        text = kind.prompt(item, language, framing)
    elif language.frame.short:
        text = kind.short_prompt(item, language)
    else:
        raise InputError(f"The {language.name} language file has no `prompt.short`.")
    return STRAY_PLACEHOLDER.sub("", text)


def task_prompt(benchmark: Benchmark, item: Item, language: Language, setting: str) -> str:
    """The benchmark's published prompt if it has one, and else the one that `setting` names."""
    if setting == CLOZE and item.options:
        return _without_options(item, language)
    texts = published_texts(benchmark, language, setting)
    kind, categories = benchmark.kind.of_row(item), texts.get("categories", {})
    if kind.frame_key not in texts or (categories and item.category not in categories):
        return build_prompt(kind, item, language, setting)
    return _from_template(texts, kind, item, language, category=categories.get(item.category, ""))


def _without_options(item: Item, language: Language) -> str:
    if placed_images(*item.options):
        raise InputError(f"Row {item.id} has an image in an option, which the `{CLOZE}` prompt cannot score.")
    lines = [f"{language.frame.short.get('hint', language.frame.hint)} {item.hint}"] if item.hint else []
    return STRAY_PLACEHOLDER.sub("", "\n".join([*lines, item.question]))


def published_texts(benchmark: Benchmark, language: Language, setting: str) -> dict[str, Any]:
    """The templates of the benchmark's published prompt, in the task's language if it has that."""
    texts = published_prompts().get(benchmark.name, {})
    in_english = setting == ENGLISH_PROMPT and language.code != ENGLISH
    own = {} if in_english else texts.get("languages", {}).get(language.code, {})
    return {**texts, **own}


def _from_template(
    texts: Mapping[str, Any], kind: Kind, item: Item, language: Language, category: str = ""
) -> str:
    frame, question = texts[kind.frame_key], kind.bare_question(item.question, language)
    if item.hint and "{hint}" not in frame:
        question = f"{item.hint}\n{question}"
    option = texts.get("option", _OPTION)
    options = "\n".join(
        _fill(option, letter=letter, text=text) for letter, text in lettered(item.options).items()
    )
    lines = [line for line in frame.split("\n") if item.hint or not _is_hints_line(line)]
    values = {"hint": item.hint, "question": question, "options": options}
    text = _fill("\n".join(lines), **values, language=language.name, category=category)
    return STRAY_PLACEHOLDER.sub("", text)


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

    def build(self, benchmark: Benchmark, item: Item) -> str:
        kind = benchmark.kind.of_row(item)
        if kind.frame_key not in self.texts:
            return task_prompt(benchmark, item, self.language, NATIVE_PROMPT)
        return _from_template(self.texts, kind, item, self.language)


def _is_hints_line(line: str) -> bool:
    return set(_FIELD.findall(line)) == {"hint"}


def _fill(frame: str, **values: str) -> str:
    """In one pass, so that braces in a question stay text."""
    return _FIELD.sub(lambda field: values[field[1]], frame)


def own_prompt(setting: str, task: str) -> OwnPrompt | None:
    if setting in PROMPTS:
        return None
    benchmark, language = parse_task(task)
    with yaml_files.reading(Path(setting), "prompt file") as content:
        general, entries = _read_prompt_file(content)
        of_language, of_benchmark = entries.get(language.code, {}), entries.get(benchmark.name, {})
        of_task = entries.get(task, {})
        if clashes := (of_language.keys() & of_benchmark.keys()) - of_task.keys():
            both = f"`{language.code}` and `{benchmark.name}`"
            raise InputError(f"{both} both give `{min(clashes)}`. Give it under `{task}`.")
    digest = hashlib.sha256(json.dumps([general, entries], sort_keys=True).encode()).hexdigest()[:8]
    return OwnPrompt(setting, digest, language, general | of_language | of_benchmark | of_task)


def _read_prompt_file(content: Any) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """The texts for all tasks, and those under the name of a language, a benchmark or a task."""
    given = yaml_files.mapping("", content)
    known = [*_FIELDS, *languages(), *benchmarks(), *tasks()]
    for key in given:
        if not (key in known or is_task(key) or is_known_code(key)):
            offered = get_close_matches(key, known, n=1) or [*_FIELDS, "a language, benchmark or task"]
            raise unknown("key", key, offered)
    templates = yaml_files.record(dict.fromkeys(_FIELDS, _template))
    general = templates("", {key: given.pop(key) for key in _FIELDS if key in given})
    entries = {name: templates(name, entry) for name, entry in given.items()}
    keys = set(general).union(*entries.values())
    if "option" in keys and "choice" not in keys:
        raise InputError("`option` has no effect without a `choice` template. Add one.")
    return general, entries


def _template(where: str, value: Any) -> str:
    key = where.rpartition(".")[2]
    if key == "system" and value == "":  # which undoes a wider entry's
        return ""
    text = yaml_files.text(where, value)
    if IMAGE_PLACEHOLDER in text or placed_images(text):
        raise InputError(
            f"`{where}` places an image. Leave that out: images come first, or where a row has them."
        )
    if wrong := _FIELDS[key].symmetric_difference(_FIELD.findall(text)):
        field = min(wrong)
        problem = "lacks" if field in _FIELDS[key] else "cannot have"
        raise InputError(f"`{where}` {problem} {{{field}}}.")
    if key != "system" and (foreign := _FOREIGN_SYNTAX.search(text)):
        raise InputError(
            f"`{where}` has {foreign[0]}, which would be sent as it is. "
            "Write a field as {question}, any other brace once, and line breaks in a block after `|`."
        )
    for line in filter(_is_hints_line, text.split("\n")):
        if not _HINT_LINE.fullmatch(line):
            raise InputError(
                f"`{where}` would lose the line {line!r} where a row has no hint. "
                "Give {hint} a line of its own, with at most a label such as `Hint:`."
            )
    return text
