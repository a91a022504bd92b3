"""Model arguments that are read alike for every back end."""

import ast
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import regex

from ..pack.errors import InputError

AUTO = "auto"
WITHHELD = "…"
_SECRET = regex.compile(r"""(?i)(key|token|secret|password|authorization)["']?\s*[:=]""")
# Narrower, because two values of a field such as `stop_token` must still tell two runs apart.
_KEY_FIELD = regex.compile(r"(?i)api[-_]?key|authorization|password|secret|(access|auth|hf)[-_]token")
_CONSTANTS = {"true": True, "false": False, "none": None}
_ARGUMENT = regex.compile(
    r"""(?x) (?:
        (?P<quoted> "[^"]*" | '[^']*' )
      | (?P<bracketed> [\[({] (?: (?&quoted) | (?&bracketed) | [^\[\](){}] )*+ [\])}] )
      | [^,]
    )+"""
)


def read_model_arguments(text: str) -> dict[str, Any]:
    """As in lm-eval's command, a comma inside brackets or quotes belongs to the value."""
    pairs = [part[0].partition("=") for part in _ARGUMENT.finditer(text) if part[0].strip()]
    if not all(sign for _, sign, _ in pairs):
        raise InputError("Model arguments are key=value pairs, separated by commas.")
    return {name.strip(): _read_value(value.strip()) for name, _, value in pairs}


def _read_value(text: str) -> object:
    """As lm-eval reads one. Its own function would cost a run the import of lm-eval."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _CONSTANTS.get(text.lower(), text)


def refuse_taken(further: Mapping[str, Any], taken: Collection[str] = ()) -> None:
    if twice := further.keys() & {"model", "base_url", "store", *taken}:
        raise InputError(
            f"`{min(twice)}` is set by the command's own arguments. Remove it from --model-args."
        )


def template_arguments(enable_thinking: object, chat_template_args: object) -> dict[str, Any]:
    """What the chat template is given, from the two arguments that lm-eval's own back ends have for it."""
    given = json_object("chat_template_args", chat_template_args)
    if enable_thinking is None:
        return given
    return {**given, "enable_thinking": true_or_false("enable_thinking", enable_thinking)}


def json_object(name: str, value: object) -> dict[str, Any]:
    """From a mapping, or from its text in JSON or Python."""
    given = {} if value is None else value
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            given = parse(given) if isinstance(given, str) else given
    if isinstance(given, Mapping):
        with suppress(TypeError):
            return dict(json.loads(json.dumps(dict(given))))
    raise InputError(f'`{name}` must look like {{"reasoning_effort": "low"}}, not {value!r}.')


def true_or_false(name: str, value: object) -> bool:
    if value not in (True, False):
        raise InputError(f"`{name}` must be true or false, not {value!r}.")
    return bool(value)  # templates test `enable_thinking is false`, which 0 is not


def optional_text(value: object) -> str | None:
    """lm-eval reads a revision or a folder that looks like a number as one."""
    return None if value is None else str(value)


def batch_limit(batch_size: object) -> int | None:
    return None if batch_size == AUTO else whole_number("batch_size", batch_size)


def whole_number(name: str, value: object, least: int = 1, most: int = 1_000_000) -> int:
    if not str(value).isdecimal() or not least <= int(str(value)) <= most:
        raise InputError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(str(value))


def written_argument(name: str, value: object) -> str:
    """As `--model-args` reads it, but without any key."""
    text = json.dumps(value, default=str) if isinstance(value, dict | list | tuple) else str(value)
    if _SECRET.search(f"{name}={text}"):
        text = WITHHELD
    elif isinstance(value, str) and not _reads_as_itself(value):
        text = f'"{text}"'
    return f"{name}={text}"


def without_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    """For what is stored. A proxy may take its key as a field of the request."""
    kept = {name: without_keys(value) if isinstance(value, dict) else value for name, value in fields.items()}
    return kept | {name: WITHHELD for name in fields if _KEY_FIELD.search(str(name))}


def _reads_as_itself(text: str) -> bool:
    try:
        return read_model_arguments(f"name={text}") == {"name": text}
    except InputError:
        return False
