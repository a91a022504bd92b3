"""The settings that the package adds to the pack's, and the marks of a score that is not the benchmark's."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..pack.errors import InputError
from ..pack.settings import NATIVE_PROMPT, SAMPLE, Settings, read_settings

SUBSET, BLIND = "subset", "blind"
BLIND_MARK = "blind"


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
