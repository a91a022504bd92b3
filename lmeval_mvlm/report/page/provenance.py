"""The model, data and settings that a report came from."""

from collections.abc import Mapping
from typing import Any

from ...runs.run import Run, TaskRun
from ..formats.captions import NOT_RECORDED, provenance
from ..formats.local_paths import model_arguments

# Only these are shown: a page is sent to others, and arguments may hold keys or private addresses.
_PUBLIC_ARGUMENTS = (
    *("pretrained", "model", "peft", "delta", "revision", "checkpoint", "dtype", "device", "transformers"),
    *("image_settings", "image_width", "image_height", "image_max_side", "min_pixels", "max_pixels"),
    *("quantization", "load_in_4bit", "load_in_8bit"),
)

TASK_COLUMNS = ("Task", "Version", "Rows", "Prompt", "Data", "Revision", "Fingerprint")


def run_facts(run: Run) -> dict[str, str]:
    known = model_arguments(run)
    tasks = run.tasks.values()
    facts = {
        "Model": run.model,
        "Set-up": provenance([run]),
        "Back end": run.backend,
        "Model settings": _listed({name: known[name] for name in _PUBLIC_ARGUMENTS if known.get(name)}),
        "Decoding": "; ".join(dict.fromkeys(_listed(task.decoding) or NOT_RECORDED for task in tasks)),
        "System instruction": run.system_instruction,
        "Saved": run.date,
        "lm-eval": run.lm_eval_version,
        "Results": ", ".join(file.name for file in run.files),
    }
    return {name: value for name, value in facts.items() if value}


def task_facts(task: TaskRun) -> list[str]:
    """The cells under TASK_COLUMNS."""
    source = task.source
    return [
        task.name,
        task.version,
        f"{task.rows:,}" + f" of {task.all_rows:,}" * task.partial,
        task.prompt or NOT_RECORDED,
        str(source["location"]),
        str(source.get("revision") or ""),
        str(source.get("fingerprint") or ""),
    ]


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())
