"""The tasks' settings, from a caller or the environment."""

import os
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .errors import InputError, unknown

SAMPLE = "sample"  # the one value of `data` that is no path
NATIVE_PROMPT, ENGLISH_PROMPT, SHORT_PROMPT = PROMPTS = ("native", "english", "short")
GIVEN = "given"
Settings = dict[str, Any]
_CHOICES = {"prompt": PROMPTS, "golds": ("english", GIVEN)}  # the default first
_NAMES = ("data", *_CHOICES)
_PREFIX, _INSTALLED = "MVLM_", ("subset", "blind")  # the package reads these two

SUBSET, BLIND = "subset", "blind"
BLIND_MARK = "blind"


def read_settings(given: Mapping[str, Any], installed: bool = False) -> Settings:
    """Other keys are let through, because lm-eval mixes the model's arguments into its metadata."""
    for key in [*given, *(it for it in os.environ if it.startswith(_PREFIX))]:
        name = key.upper().removeprefix(_PREFIX).lower()
        if name in ("dataset", "data_dir", "data_path", "data_file"):
            name = "data"
        if name in _INSTALLED and not installed:
            raise InputError(f"{key!r} needs the lmeval-mvlm package.")
        for near in get_close_matches(name, _NAMES + _INSTALLED, n=1, cutoff=0.75):
            if key != (meant := near if key in given else _PREFIX + near.upper()):
                raise InputError(f"Unknown setting {key!r}. Did you mean {meant!r}?")
    found = {name: os.environ.get(_PREFIX + name.upper()) or None for name in _NAMES}
    for name in (it for it in _NAMES if given.get(it) is not None):
        if not isinstance(value := given[name], str | os.PathLike) or not value:
            raise InputError(f"The `{name}` setting must be some text, not {value!r}.")
        found[name] = str(value)
    for name, choices in _CHOICES.items():
        found[name] = found[name] or choices[0]
        if found[name] not in choices:
            raise unknown(f"`{name}` setting", found[name], choices)
    if found["data"] and found["data"] != SAMPLE:
        found["data"] = str(Path(found["data"]).expanduser().resolve())
    return found


def installed_settings(given: Mapping[str, Any]) -> Settings:
    """The pack's settings, of which `prompt` may also be a file.

    `subset` and `blind` are read only for a caller that names them, with None for the environment's. So
    they never mark what asks no model, such as saved replies.
    """
    prompt = given.get("prompt") or os.environ.get("MVLM_PROMPT")
    is_file = isinstance(prompt, str | os.PathLike) and Path(prompt).suffix
    found = read_settings({**given, "prompt": NATIVE_PROMPT} if is_file else given, installed=True)
    if prompt and is_file:
        found["prompt"] = str(Path(prompt).expanduser().resolve())
    for name, read in ((SUBSET, _share), (BLIND, _switch)):
        value = os.environ.get(f"MVLM_{name.upper()}") or None if given.get(name) is None else given[name]
        found |= {name: read(value)} if name in given else {}
    return found


def _share(value: object) -> float:
    with suppress(ValueError):
        if 0 < (share := 1 if value is None else float(str(value))) <= 1:
            return share
    raise InputError(f"`{SUBSET}` is a share of the images above 0 and up to 1, such as 0.1, not {value!r}.")


def _switch(value: object) -> bool:
    if (word := str(value or 0).lower()) not in ("true", "false", "1", "0"):
        raise InputError(f"`{BLIND}` is true or false, not {value!r}.")
    return word in ("true", "1")


def subset_mark(share: float) -> str:
    return f"{100 * share:g}% subset"


def setting_marks(sample: bool, subset: float | None, blind: bool) -> list[str]:
    return [SAMPLE] * sample + ([subset_mark(subset)] if subset else []) + [BLIND_MARK] * blind
