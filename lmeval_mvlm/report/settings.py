"""A run's settings for other eyes. Arguments may hold keys or private addresses, so only some are shown."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from ..backends.arguments import WITHHELD, written_argument
from ..pack.settings import FROM_ENGLISH, MAX_NEW_TOKENS
from ..runs.run import Run
from ..runs.spec import CAP
from .local_paths import end_of, given_arguments

PUBLIC_ARGUMENTS = (
    *("pretrained", "model", "peft", "delta", "revision", "checkpoint", "dtype", "device", "transformers"),
    *("image_settings", "image_width", "image_height", "image_max_side", "min_pixels", "max_pixels"),
    *("quantization", "load_in_4bit", "load_in_8bit"),
)
# These are shown only through `written_argument`, which withholds one that has a key in it.
_FREE_ARGUMENTS = (
    *("attn_implementation", "processor", "chat_template", "size", "golds"),
    *("chat_template_args", "extra_body", "mm_processor_kwargs", "limit_mm_per_prompt"),
)
# They name the model, or say where and how fast it ran.
_NO_SETTINGS = (
    *("pretrained", "model", "base_url", "store", "device", "device_map", "trust_remote_code"),
    *("batch_size", "concurrency", "num_concurrent", "max_retries", "timeout", "vllm"),
)
_NUMBER_OR_SWITCH = re.compile(r"(?i)-?\d+(\.\d+)?|true|false|none")


def chosen_settings(run: Run) -> str:
    """Those that are not the default and can move a score. The prompt, data and marks are named apart."""
    chosen: dict[str, object] = {"limit": run.spec.limit, "system_instruction": run.spec.system_instruction}
    for task in run.spec.tasks.values():
        if task.golds not in (None, FROM_ENGLISH):
            chosen["golds"] = task.golds
        if task.decoding.get(CAP, MAX_NEW_TOKENS) != MAX_NEW_TOKENS:
            chosen["max_new_tokens"] = task.decoding[CAP]
    arguments = {name: value for name, value in given_arguments(run).items() if name not in _NO_SETTINGS}
    written = [
        written_argument(name, value) for name, value in (chosen | arguments).items() if value is not None
    ]
    return ", ".join(map(_public_argument, written))


def public_command(words: Sequence[str]) -> str:
    """Without a server's address, and with only the end of each local path."""
    shown = []
    for before, word in pairwise(["", *words]):
        if before == "--base-url":
            shown.append("URL")
        elif before == "--model-args":
            shown.append(shlex.quote(_public_argument(word)))
        elif word.startswith("MVLM_"):
            variable, _, places = word.partition("=")
            shown.append(f"{variable}={shlex.quote(end_of(places))}")
        else:
            shown.append(shlex.quote(end_of(word)))
    return " ".join(shown)


def _public_argument(argument: str) -> str:
    name, _, value = argument.partition("=")
    is_public = name in (*PUBLIC_ARGUMENTS, *_FREE_ARGUMENTS) or _NUMBER_OR_SWITCH.fullmatch(value)
    return f"{name}={end_of(value) if is_public else WITHHELD}"
