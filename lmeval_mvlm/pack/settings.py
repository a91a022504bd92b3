"""The tasks' settings, from a caller or the environment."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .errors import InputError, unknown

SAMPLE = "sample"  # the one value of `data` that is no path
NATIVE_PROMPT, ENGLISH_PROMPT, SHORT_PROMPT, CLOZE = PROMPTS = ("native", "english", "short", "cloze")
GENERATE, LIKELIHOOD = METHODS = ("generate", "likelihood")
FROM_ENGLISH, GIVEN = GOLDS = ("english", "given")
SUBSET, BLIND = "subset", "blind"
MAX_NEW_TOKENS = 1024  # the cap on a reply, unless the user gives another

_PREFIX = "MVLM_"
_SLIPS_FOR_DATA = ("dataset", "data_dir", "data_path", "data_file")


@dataclass(frozen=True)
class Settings:
    data: str | None = None  # SAMPLE, a folder or a YAML file. None for the hub
    prompt: str = NATIVE_PROMPT  # one of PROMPTS, or a YAML file
    golds: str = FROM_ENGLISH
    subset: float | None = None  # the share of the images that is asked. None for all of them
    blind: bool = False  # ask without the images
    method: str = GENERATE


_NAMES = [field.name for field in fields(Settings)]


def read_settings(given: Mapping[str, Any]) -> Settings:
    """What is absent or None comes from the environment.

    Other keys are let through, because lm-eval mixes the model's arguments into its metadata.
    """
    _refuse_near_misses(given)

    def value(name: str) -> Any:
        if given.get(name) is None:
            return os.environ.get(_PREFIX + name.upper()) or None
        return given[name]

    data, prompt, golds, method = (_text(name, value(name)) for name in ("data", "prompt", "golds", "method"))
    method = _one_of("method", method, METHODS)
    if method == LIKELIHOOD:
        # Under the `native` frame a model seldom begins its reply with the answer.
        prompt = prompt or SHORT_PROMPT
    elif prompt == CLOZE:
        raise InputError(
            f"The `{CLOZE}` prompt shows no options to choose from. It needs --method {LIKELIHOOD}."
        )
    return Settings(
        data=data if data in (None, SAMPLE) else _path(str(data)),
        prompt=_path(prompt) if prompt and Path(prompt).suffix else _one_of("prompt", prompt, PROMPTS),
        golds=_one_of("golds", golds, GOLDS),
        subset=_share(value(SUBSET)),
        blind=_switch(value(BLIND)),
        method=method,
    )


def _refuse_near_misses(given: Mapping[str, Any]) -> None:
    variables = [name for name in os.environ if name.startswith(_PREFIX)]
    for key in [*given, *variables]:
        name = key.upper().removeprefix(_PREFIX).lower()
        near = ["data"] if name in _SLIPS_FOR_DATA else get_close_matches(name, _NAMES, n=1, cutoff=0.75)
        if near:
            meant = near[0] if key in given else _PREFIX + near[0].upper()
            if key != meant:
                raise InputError(f"Unknown setting {key!r}. Did you mean {meant!r}?")


def _text(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str | os.PathLike) or not value:
        raise InputError(f"The `{name}` setting must be some text, not {value!r}.")
    return str(value)


def _path(text: str) -> str:
    return str(Path(text).expanduser().resolve())


def _one_of(name: str, value: str | None, choices: Sequence[str]) -> str:
    """The first choice is the default."""
    if value is not None and value not in choices:
        raise unknown(f"`{name}` setting", value, choices)
    return value or choices[0]


def _share(value: object) -> float | None:
    with suppress(ValueError):
        share = 1 if value is None else float(str(value))
        if 0 < share <= 1:
            return share if share < 1 else None
    raise InputError(
        f"`{SUBSET}` is the share of the images to ask: above 0 and up to 1, such as 0.1, not {value!r}."
    )


def _switch(value: object) -> bool:
    word = str(value or 0).lower()
    if word not in ("true", "false", "1", "0"):
        raise InputError(f"`{BLIND}` is true or false, not {value!r}.")
    return word in ("true", "1")


def subset_mark(share: float) -> str:
    return f"{100 * share:g}% subset"


def setting_marks(sample: bool, subset: float | None, blind: bool, method: str | None) -> list[str]:
    """What sets a score apart from the benchmark's own."""
    marks = []
    if sample:
        marks.append(SAMPLE)
    if subset:
        marks.append(subset_mark(subset))
    if method == LIKELIHOOD:
        marks.append(LIKELIHOOD)
    if blind:
        marks.append(BLIND)
    return marks
