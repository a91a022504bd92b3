"""Put new runs in an output folder, in place of the earlier ones that they supersede. None is lost."""

import filecmp
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..pack.errors import InputError
from .folder import EARLIER, PAGE, date_of, log_of, logs_of, own_results
from .opening.results_file import read_results
from .records import Run
from .same_setup import drawn_alike, setup_of
from .saving import save_run

Test = Callable[[Run, Run], bool]  # of a model's earlier run and its new one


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
