"""The folder of `mvlm run`, which holds one current run for each model name."""

import filecmp
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...pack.errors import InputError
from ..folder import EARLIER, PAGE, date_of, log_of, logs_of, own_results
from ..opening.results_file import read_results
from ..records import Run
from ..same_setup import drawn_alike, setup_of
from ..saving import save_run, staging


@dataclass(frozen=True)
class Published:
    results_file: Path
    moved: list[Path]  # the folders that the model's earlier runs went to
    skipped: bool = False  # it was there already, and the model was not loaded


def publish(
    results: Mapping[str, Any], folder: Path, model_name: str, variant: str, weights_known: bool
) -> Published:
    """Make this the model's current run.

    An earlier one is dropped if it is the same, stays if it surely asked the same model other tasks in the
    same way, and is otherwise moved aside.
    """
    with staging(folder) as staged:
        file = save_run(results, staged, model_name, variant)
        new, home = read_results(file), folder / file.parent.name
        repeated, moved = [], []
        for old_file in own_results(home):
            old = _alike(old_file, new)
            if old and _same_logs(old, new):
                repeated.append(old_file)
            elif not (old and weights_known and old.tasks.keys().isdisjoint(new.tasks)):
                moved.append(_move_aside(old_file, folder))
    for old_file in repeated:
        for part in (old_file, *logs_of(old_file)):
            part.unlink()
    return Published(home / file.name, moved)


def _alike(file: Path, new: Run) -> Run | None:
    try:
        old = read_results(file)
    except InputError:
        return None  # damaged
    return old if setup_of(old) == setup_of(new) and drawn_alike(old, new) else None


def _same_logs(old: Run, new: Run) -> bool:
    logs = [(log_of(old.files[0], task), log_of(new.files[0], task)) for task in new.tasks]
    same = (before.is_file() and filecmp.cmp(before, after, shallow=False) for before, after in logs)
    return old.tasks.keys() == new.tasks.keys() and all(same)


def _move_aside(results_file: Path, folder: Path) -> Path:
    shelf = folder / EARLIER / date_of(results_file)
    home = shelf / results_file.parent.name
    home.mkdir(parents=True, exist_ok=True)
    for file in (results_file, *logs_of(results_file), *results_file.parent.glob(PAGE)):
        file.replace(home / file.name)
    return shelf
