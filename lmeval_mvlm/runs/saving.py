"""Write a run. Its results file appears last and at once, so a run that has it is whole."""

import filecmp
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..pack.errors import InputError
from .folder import EARLIER, PAGE, date_of, home_of, log_of, logs_of, own_results
from .opening import read_results
from .run import Run
from .spec import drawn_alike, setup_of

Test = Callable[[Run, Run], bool]  # of a model's earlier run and its new one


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


def publish(results: Mapping[str, Any], out: Path, model: str, variant: str, weights_known: bool) -> Path:
    """For `mvlm run`: an earlier run stays only if it surely asked the same model other tasks alike."""

    def stays(old: Run, new: Run) -> bool:
        return weights_known and _alike(old, new) and old.tasks.keys().isdisjoint(new.tasks)

    with _publishing(out, stays, _same_replies) as staged:
        file = save_run(results, staged, model, variant)
    return out / file.relative_to(staged)


@contextmanager
def all_or_no_runs(out: Path | None) -> Iterator[Callable[[Mapping[str, Any], str], object]]:
    """For `mvlm score`: a way to save a model's results. After an error none is in `out`."""

    def stays(old: Run, new: Run) -> bool:
        return setup_of(old) != setup_of(new) or old.tasks.keys().isdisjoint(new.tasks)

    def repeats(old: Run, new: Run) -> bool:
        # The results of a live run say more than those of its logs scored again.
        return _same_replies(old, new) and filecmp.cmp(old.files[0], new.files[0], shallow=False)

    if out is None:
        yield lambda results, model: None
    else:
        with _publishing(out, stays, repeats) as staged:
            yield lambda results, model: save_run(results, staged, model)


@contextmanager
def _publishing(out: Path, stays: Test, repeats: Test) -> Iterator[Path]:
    """A folder whose runs move to `out` at the end, so that a full disk leaves `out` as it was."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".saving-", dir=out) as staged:
        yield Path(staged)
        for file in sorted(Path(staged).glob("*/results_*.json")):
            _move_in(read_results(file), out / file.parent.name, stays, repeats)


def _move_in(new: Run, home: Path, stays: Test, repeats: Test) -> None:
    """An earlier run is dropped if the new one repeats it, and moved aside if it may not stay."""
    home.mkdir(exist_ok=True)
    repeated = []
    for file in own_results(home):
        old = _unless_damaged(file)
        if old and repeats(old, new):
            repeated.append(file)
        elif not (old and stays(old, new)):
            print(f"An earlier, different run of {new.model} is now in {_move_aside(file)}.", file=sys.stderr)
    for part in (*logs_of(new.files[0]), *new.files):
        part.replace(home / part.name)
    for file in repeated:
        for part in (file, *logs_of(file)):
            part.unlink()


def _unless_damaged(file: Path) -> Run | None:
    with suppress(InputError):
        return read_results(file)
    return None


def _alike(old: Run, new: Run) -> bool:
    return setup_of(old) == setup_of(new) and drawn_alike(old, new)


def _same_replies(old: Run, new: Run) -> bool:
    logs = [(log_of(old.files[0], task), log_of(new.files[0], task)) for task in new.tasks]
    same = (before.is_file() and filecmp.cmp(before, after, shallow=False) for before, after in logs)
    return _alike(old, new) and old.tasks.keys() == new.tasks.keys() and all(same)


def _move_aside(results_file: Path) -> Path:
    shelf = results_file.parent.parent / EARLIER / date_of(results_file)
    home = shelf / results_file.parent.name
    home.mkdir(parents=True, exist_ok=True)
    for file in (results_file, *logs_of(results_file), *results_file.parent.glob(PAGE)):
        file.replace(home / file.name)
    return shelf
