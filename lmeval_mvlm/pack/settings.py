"""The tasks' settings, from a caller or the environment."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .errors import InputError, unknown


SAMPLE = "sample"  # the one value of `data` that is no path
NATIVE_PROMPT, ENGLISH_PROMPT, SHORT_PROMPT = PROMPTS = ("native", "english", "short")

_NAMES = ("data", "prompt")
_PREFIX = "MVLM_"


def read_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Take each setting from `given`, else from the environment.

    Other keys are let through because lm-eval mixes the model's arguments into its metadata.
    """
    for key in [*given, *(it for it in os.environ if it.startswith(_PREFIX))]:
        name = key.upper().removeprefix(_PREFIX).lower()
        if name in ("dataset", "data_dir", "data_path", "data_file"):
            name = "data"
        for near in get_close_matches(name, _NAMES, n=1, cutoff=0.75):
            if key != (meant := near if key in given else _PREFIX + near.upper()):
                raise InputError(f"Unknown setting {key!r}. Did you mean {meant!r}?")
    data, prompt = (_value(name, given) for name in _NAMES)
    if prompt not in (None, *PROMPTS):
        raise unknown("`prompt` setting", prompt, PROMPTS)
    if data not in (None, SAMPLE):
        data = str(Path(data).expanduser().resolve())
    return {"data": data, "prompt": prompt or NATIVE_PROMPT}


def _value(name: str, given: Mapping[str, Any]) -> str | None:
    if (value := given.get(name)) is None:
        return os.environ.get(_PREFIX + name.upper()) or None
    if not isinstance(value, str | os.PathLike) or not value:
        raise InputError(f"The `{name}` setting must be some text, not {value!r}.")
    return str(value)
