"""Write runs. A results file appears last and at once, so a run that has it is whole."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .folder import home_of, log_of, logs_of


@contextmanager
def all_or_no_runs(out: Path | None) -> Iterator[Callable[[Mapping[str, Any], str], object]]:
    """A way to save a model's results. After an error none is in `out`, so the command can be run again."""
    if out is None:
        yield lambda results, model: None
        return
    with staging(out) as staged:
        yield lambda results, model: save_run(results, staged, model)


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A hidden folder whose runs move to `out` at the end. A full disk so leaves `out` as it was."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".saving-", dir=out) as staged:
        yield Path(staged)
        for file in sorted(Path(staged).glob("*/results_*.json")):
            (home := out / file.parent.name).mkdir(exist_ok=True)
            for part in (*logs_of(file), file):
                part.replace(home / part.name)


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
