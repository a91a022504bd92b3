"""What "the same set-up" means. Keeping runs together, joining them and comparing them all ask here."""

import json
from typing import Any

from .records import Run, TaskRun

_OWN_BACKENDS = ("mvlm-hf", "mvlm-api")  # they apply the chat template whatever lm-eval is told
# lm-eval's API back ends send no penalty and leave it to the server.
_DECODING_DEFAULTS = {"repetition_penalty": 1.0}


def asking(run: Run, task: TaskRun) -> dict[str, Any]:
    """How a task was asked, by a phrase for each setting. Saved replies record none, or only the prompt."""
    settings: dict[str, Any] = {"prompts: the `prompt` setting": task.prompt} if task.prompt else {}
    if task.prompt and task.decoding:
        settings["prompts: the system instruction"] = run.system_instruction or None
        templated = run.chat_template or run.backend in _OWN_BACKENDS
        settings["prompts: the chat template's use (--apply_chat_template)"] = templated
        for key, value in sorted({**_DECODING_DEFAULTS, **task.decoding}.items()):
            if value is not None:
                settings[f"decoding settings: {key}"] = value
    return settings


def differences(one: Run, other: Run, name: str) -> list[tuple[str, Any, Any]]:
    """Each setting of a task that both runs record and that differs, with its two values."""
    before, after = asking(one, one.tasks[name]), asking(other, other.tasks[name])
    both_whole = len(before) > 1 and len(after) > 1
    keys = [key for key in before | after if both_whole or (key in before and key in after)]
    return [(key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]


def logs_bare_prompts(run: Run) -> bool:
    """Whether the sample logs have our text alone. Inside a chat template it differs by model."""
    return not run.chat_template or run.backend in _OWN_BACKENDS


def setup_of(run: Run) -> str:
    """Equal for runs of one model that differ in nothing but their tasks."""
    ways = sorted({json.dumps([task.sample, asking(run, task)]) for task in run.tasks.values()})
    return json.dumps([run.model, run.backend, run.engine or run.model_args, run.limit, ways], sort_keys=True)
