"""What "the same set-up" means. Keeping runs together, joining, labelling and comparing them all ask here."""

import json
from typing import Any

from ..pack.items import CUT_OFF, IN_REASONING
from .run import Run, TaskRun

CAP = "max_gen_toks"

_OWN_BACKENDS = ("mvlm-hf", "mvlm-api")  # they apply the chat template whatever lm-eval is told
# lm-eval's API back ends send no penalty and leave it to the server.
_DECODING_DEFAULTS = {"repetition_penalty": 1.0}
_WHERE_IT_RAN = {"base_url", "device", "transformers", "batch_size", "num_concurrent"}


def asking(run: Run, task: TaskRun) -> dict[str, Any]:
    """How a task was asked. Saved replies record nothing of it, or only the prompt."""
    settings: dict[str, Any] = {"prompt": task.prompt} if task.prompt else {}
    if task.prompt and task.decoding:
        settings["system_instruction"] = run.system_instruction or None
        settings["apply_chat_template"] = run.chat_template or run.backend in _OWN_BACKENDS
        decoding = sorted({**_DECODING_DEFAULTS, **task.decoding}.items())
        settings |= {key: value for key, value in decoding if value is not None}
    return settings


def differences(one: Run, other: Run, name: str) -> dict[str, tuple[Any, Any]]:
    """Each setting of a task that both runs record and that can have changed a reply, with its two values."""
    before, after = asking(one, one.tasks[name]), asking(other, other.tasks[name])
    both_whole = len(before) > 1 and len(after) > 1
    keys = [key for key in before | after if both_whole or (key in before and key in after)]
    found = {key: (before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)}
    if all(found.get(CAP, [None])) and _never_cut(one if before[CAP] < after[CAP] else other, name):
        del found[CAP]
    if both_whole and (_lacked_budget(one, other, name) or _lacked_budget(other, one, name)):
        found["thinking_budget"] = one.thinking_budget, other.thinking_budget
    return found


def _lacked_budget(run: Run, other: Run, name: str) -> bool:
    """Whether the run's cap cut reasoning that the other run would have let finish."""
    cut = run.tasks[name].ids_ending(IN_REASONING) or (other.extended and not _never_cut(run, name))
    return bool(other.thinking_budget and not run.thinking_budget and cut)


def _never_cut(run: Run, name: str) -> bool:
    task = run.tasks[name]
    known = task.log and task.log.endings and all(task.log.endings)
    return run.capped == 0 or bool(known and not task.ids_ending(CUT_OFF, IN_REASONING))


def logs_bare_prompts(run: Run) -> bool:
    """Whether the sample logs have our text alone. Inside a chat template it differs by model."""
    return not run.chat_template or run.backend in _OWN_BACKENDS


def drawn_alike(one: Run, other: Run) -> bool:
    """Whether two runs took their rows from the same data and subset, and as many."""
    data = {(task.data, task.subset) for run in (one, other) for task in run.tasks.values()}
    return one.limit == other.limit and len(data) == 1


def same_weights(one: Run, other: Run) -> bool:
    """Whether two runs asked one model, as far as they record it, wherever it ran."""
    if one.model != other.model or one.backend != other.backend:
        return one.model == other.model
    ours, theirs = (run.engine or run.model_args for run in (one, other))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(ours.get(key) == theirs.get(key) for key in (ours | theirs).keys() - _WHERE_IT_RAN)
    return bool(ours == theirs)


def setup_of(run: Run) -> str:
    """Equal for runs of one model that differ in nothing but their tasks."""
    ways = sorted(
        {json.dumps([it.sample, it.subset, it.blind, asking(run, it)]) for it in run.tasks.values()}
    )
    return json.dumps(
        [run.model, run.backend, run.engine or run.model_args, run.thinking_budget, ways], sort_keys=True
    )
