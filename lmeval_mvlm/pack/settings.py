"""The tasks' settings, from a caller or the environment."""

import os
from collections.abc import Mapping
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
