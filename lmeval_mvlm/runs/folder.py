"""The names in a run's folder, which has the layout of lm-eval's `--output_path` with `--log_samples`.

A finished run is never moved or changed. A later one is added beside it, and names those that it supersedes.
"""

import glob
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..pack.errors import InputError
from ..pack.settings import BLIND, CLOZE, GENERATE, LIKELIHOOD, Settings

REPLIES, PAGE = "replies", "report.html"
EARLIER = "earlier"  # where 0.1 and 0.2 moved superseded runs
SUPERSEDES = "supersedes"  # the key of a results file that lists their dates
RECIPE = "mvlm_recipe"  # and the one that says how to repeat the run
_UNFINISHED = "unfinished.txt"
IN_MEMORY = "@memory"  # after the name of what a model was loaded from, and may have been trained beyond
_WHAT_A_RUN_IS = (
    "Give the folder that was `--out` or lm-eval's `--output_path`, a model's folder inside it, or one "
    "results file. `mvlm score --out` makes a run of saved replies."
)

# lm-eval ends the names of a run's files with the time at which it saved them.
_DATE = re.compile(r"_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?$")
STEP = re.compile(r"(?i)(?<![a-z])(?:checkpoint|ckpt|(?:global_?)?step|iter)[-_=]?(\d+)(?![a-z\d]|\.\d)")


def step_in_name(model: str) -> int | None:
    """The step of training in a name such as `checkpoint-500`."""
    return int(steps[-1]) if (steps := STEP.findall(model.rpartition(IN_MEMORY)[2])) else None


def date_of(file: Path) -> str:
    """The date in the name of a results file or sample log, or ""."""
    return found[1] if (found := _DATE.search(file.name)) else ""


def log_of(results_file: Path, task: str) -> Path:
    return results_file.with_name(f"samples_{task}_{date_of(results_file)}.jsonl")


def results_beside(log: Path) -> Path | None:
    return next(log.parent.glob(f"*_{date_of(log)}.json"), None) if date_of(log) else None


def home_of(folder: Path, model_name: str, variant: str = "") -> Path:
    safe_name = re.sub(r'["<>:/|\\?*\[\]]+', "__", model_name)  # as lm-eval names it
    return folder / ((safe_name if safe_name.strip(".") else "model") + variant)


def variant_of(settings: Settings) -> str:
    """These settings have folders of their own, so that such runs stand beside the model's plain one."""
    variant = f"+subset-{settings.subset:g}" if settings.subset else ""
    if settings.method == LIKELIHOOD:
        variant += f"+{CLOZE if settings.prompt == CLOZE else LIKELIHOOD}"
    return f"{variant}+{BLIND}" if settings.blind else variant


class Attempt:
    """Marks a model's folder until these tasks have finished there, so that no older result passes for them.

    The mark names the attempt in its first line, and the tasks that are still owed in the others.
    """

    def __init__(self, home: Path, model: str, tasks: Iterable[str], marks: bool) -> None:
        """Of several processes, only one `marks`."""
        self.home, self._marks = home, marks
        self._mark, self._model, self._tasks = home / _UNFINISHED, model, set(tasks)
        self._before = self._lines()

    def begin(self) -> None:
        out = self.home.parent
        if any(out.glob("results_*.json")) or any(out.glob("*/results_*.json")):
            owed = sorted(self._tasks.union(self._lines()[1:]))
            self._write([f"{self._model}, started {datetime.now():%Y-%m-%d %H:%M}", *owed])

    def finish(self) -> None:
        lines = self._lines()
        owed = [task for task in lines[1:] if task not in self._tasks]
        self._write([lines[0], *owed] if owed else [])
        (self.home.parent / _UNFINISHED).unlink(missing_ok=True)  # where 0.2 had one too

    def withdraw(self) -> None:
        self._write(self._before)

    def _lines(self) -> list[str]:
        return self._mark.read_text("utf-8", "replace").splitlines() if self._mark.is_file() else []

    def _write(self, lines: list[str]) -> None:
        if not self._marks:
            return
        if lines:
            self.home.mkdir(exist_ok=True)
            self._mark.write_text("\n".join(lines) + "\n", "utf-8", "replace")
            return
        self._mark.unlink(missing_ok=True)
        with suppress(OSError):  # it has runs
            self.home.rmdir()


def unfinished_marks(place: Path, inside: bool = False) -> dict[Path, str]:
    """By its file, each attempt that a model's folder is marked with, or with `inside` an output folder."""
    marks = [place / _UNFINISHED, place.resolve().parent / _UNFINISHED]
    if inside:
        marks += sorted(place.glob(f"*/{_UNFINISHED}"))
    found = filter(Path.is_file, marks)
    return {mark: mark.read_text("utf-8", "replace").partition("\n")[0] or "unknown" for mark in found}


def superseded_dates(home: Path) -> set[str]:
    """Those of the runs in a model's folder that a later one has taken the place of."""
    dates: set[str] = set()
    for file in filter(date_of, home.glob("results_*.json")):
        # Opening a damaged file says what is wrong with it.
        with suppress(AttributeError, OSError, RecursionError, ValueError):
            dates.update(json.loads(file.read_bytes()).get(SUPERSEDES, ()))
    return dates


def current(files: Iterable[Path]) -> list[Path]:
    """The results files among these that are not superseded, the oldest first."""
    dated = sorted(filter(date_of, files))
    superseded = {home: superseded_dates(home) for home in {file.parent for file in dated}}
    return [file for file in dated if date_of(file) not in superseded[file.parent]]


def own_results(home: Path) -> list[Path]:
    """The current results files in one model's folder."""
    return current(home.glob("results_*.json"))


def results_files(place: Path) -> list[Path]:
    """Those of an output folder or a model's folder, or the one that is named."""
    if place.is_file():
        if place.suffix != ".json":
            raise InputError(f"{place} is not a results file. {_WHAT_A_RUN_IS}")
        return [place]
    if place.is_dir():
        candidates = [*place.glob("*.json"), *place.glob("*/*.json")]
    elif place.suffix == ".json":
        # Given `--output_path name.json`, lm-eval writes name_<date>.json.
        candidates = list(place.parent.glob(f"{glob.escape(place.stem)}_[0-9][0-9][0-9][0-9]-*.json"))
    else:
        raise InputError(f"{place} does not exist. {_WHAT_A_RUN_IS}")
    if not (files := current(candidates)):
        raise InputError(f"There is no results_<date>.json at {place}. {_WHAT_A_RUN_IS}")
    return files


def shown_after_run(files: list[Path], settings: Settings, is_sweep: bool) -> tuple[list[Path], Path]:
    """The results files that the report at the end of `mvlm run` shows, and the place of its page."""
    home = files[0].parent
    if is_sweep:
        return files, home.parent / PAGE.replace(".", f"{variant_of(settings)}.")
    # A blind run shows beside the sighted one, and a likelihood run beside the generated one.
    plainer = replace(settings, blind=False) if settings.blind else replace(settings, method=GENERATE)
    beside = home.with_name(home.name.removesuffix(variant_of(settings)) + variant_of(plainer))
    return [*(own_results(beside) if beside != home else []), *own_results(home)], home / PAGE
