"""Write a run. Its results file appears last and at once, so a run that has it is whole."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from .folder import home_of, log_of


def save_run(results: Mapping[str, Any], folder: Path, model_name: str, variant: str = "") -> Path:
    """Write what `simple_evaluate` returned, and give the path of the results file.

    lm-eval's own writer logs a failure and carries on, so a full disk would pass for a finished run.
    """
    from lm_eval.utils import handle_non_serializable

    home = home_of(folder, model_name, variant)
    home.mkdir(parents=True, exist_ok=True)
    file = home / f"results_{datetime.now().isoformat(timespec='microseconds').replace(':', '-')}.json"
    encode = json.JSONEncoder(default=handle_non_serializable, check_circular=False).encode
    for task, samples in results["samples"].items():
        with log_of(file, task).open("w", encoding="utf-8") as log:
            log.writelines(encode(_logged(sample)) + "\n" for sample in samples)
    summary = {key: value for key, value in results.items() if key != "samples"}
    summary |= {"model_name": model_name, "model_name_sanitized": home.name}
    unfinished = file.with_suffix(".part")
    unfinished.write_text(json.dumps(summary, indent=2, default=handle_non_serializable), encoding="utf-8")
    return unfinished.replace(file)


def _logged(sample: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {
        f"gen_args_{request}": {f"arg_{place}": value for place, value in enumerate(values)}
        for request, values in enumerate(sample["arguments"])
    }
    return {**sample, "arguments": arguments}
