"""Find runs in an output folder, and add runs to it. The layout is that of lm-eval's `--output_path`.

A finished run is never moved or changed. A later one is added beside it, and names those that it supersedes.
"""

import glob
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..pack.benchmarks import MULTILINGUAL, expand, groups, without_overlap
from ..pack.errors import InputError
from ..pack.metrics import get_metric
from ..pack.settings import BLIND, CLOZE, GENERATE, LIKELIHOOD, Settings, setting_marks
from .logs import ScoredTask
from .spec import MALFORMED, ResultsFile, RunSpec, spec_of

Supersedes = Callable[[RunSpec, RunSpec], bool]  # given a model's earlier run and its new one

REPLIES, PAGE, VLLM_LOG = "replies", "report.html", "vllm.log"
EARLIER = "earlier"  # where 0.1 and 0.2 moved superseded runs
SUPERSEDES = "supersedes"  # the key of a results file that lists their dates
RECIPE = "mvlm_recipe"  # and the one that says how to repeat the run
_UNFINISHED = "unfinished.txt"
_WHAT_A_RUN_IS = (
    "Give the `--out` folder of a run (lm-eval's `--output_path`), a model's folder inside it, or one "
    "results file. For another tool's saved replies, first use `mvlm score --out`."
)

# lm-eval ends the names of a run's files with the time at which it saved them.
_DATE = re.compile(r"_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?$")


def date_of(file: Path) -> str:
    """The date in the name of a results file or sample log, or ""."""
    return found[1] if (found := _DATE.search(file.name)) else ""


def log_of(results_file: Path, task: str) -> Path:
    return results_file.with_name(f"samples_{task}_{date_of(results_file)}.jsonl")


def results_beside(log: Path) -> Path | None:
    return next(log.parent.glob(f"*_{date_of(log)}.json"), None) if date_of(log) else None


def home_of(folder: Path, model_name: str, variant: str = "") -> Path:
    """The model's own folder inside an output folder."""
    safe_name = re.sub(r'["<>:/|\\?*\[\]]+', "__", model_name)  # as lm-eval names it
    return folder / ((safe_name if safe_name.strip(".") else "model") + variant)


def variant_of(settings: Settings) -> str:
    """A suffix for the model's folder, such as "+blind", so that such a run never replaces the plain one."""
    variant = f"+subset-{settings.subset:g}" if settings.subset else ""
    if settings.method == LIKELIHOOD:
        variant += f"+{CLOZE if settings.prompt == CLOZE else LIKELIHOOD}"
    return f"{variant}+{BLIND}" if settings.blind else variant


class Attempt:
    """Keeps `unfinished.txt` in a model's folder until its run ends, so no older result is taken for it.

    The file's first line describes the attempt, and the others are the tasks that have not finished.
    """

    def __init__(self, home: Path, model: str, tasks: Iterable[str], marks: bool) -> None:
        """Of several processes, only the one with `marks` writes the file."""
        self.home, self._marks = home, marks
        self._mark, self._model, self._tasks = home / _UNFINISHED, model, set(tasks)
        self._before = self._lines()

    def begin(self) -> None:
        out = self.home.parent
        if any(out.glob("results_*.json")) or any(out.glob("*/results_*.json")):
            pending = sorted(self._tasks.union(self._lines()[1:]))
            self._write([f"{self._model}, started {datetime.now():%Y-%m-%d %H:%M}", *pending])

    def finish(self) -> None:
        lines = self._lines()
        pending = [task for task in lines[1:] if task not in self._tasks]
        self._write([lines[0], *pending] if pending else [])
        (self.home.parent / _UNFINISHED).unlink(missing_ok=True)  # where 0.2 had one too

    def withdraw(self) -> None:
        """Put back what the file held before this attempt."""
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
        with suppress(OSError):  # the folder is not empty
            self.home.rmdir()


def unfinished_marks(place: Path, inside: bool = False) -> dict[Path, str]:
    """Each `unfinished.txt` that applies here, with its first line. `inside` adds those of subfolders."""
    marks = [place / _UNFINISHED, place.resolve().parent / _UNFINISHED]
    if inside:
        marks += sorted(place.glob(f"*/{_UNFINISHED}"))
    found = filter(Path.is_file, marks)
    return {mark: mark.read_text("utf-8", "replace").partition("\n")[0] or "unknown" for mark in found}


def superseded_dates(home: Path) -> set[str]:
    """The dates of the runs in a model's folder that a later run has replaced."""
    dates: set[str] = set()
    for file in filter(date_of, home.glob("results_*.json")):
        # Opening a damaged file says what is wrong with it.
        with suppress(OSError, *MALFORMED):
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
    """The current results files in an output folder or a model's folder, or the file that is named."""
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


@contextmanager
def saving_to(out: Path) -> Iterator["RunWriter"]:
    """The runs move to `out` at the end, so that an error or a full disk leaves it as it was.

    A results file comes after its logs, so a run that has one is whole.
    """
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".saving-", dir=out) as staged:
        yield RunWriter(out, Path(staged))
        for pattern in ("*/samples_*", "*/results_*"):
            for file in sorted(Path(staged).glob(pattern)):
                (out / file.parent.name).mkdir(exist_ok=True)
                (out / file.parent.name / PAGE).unlink(missing_ok=True)  # of the older scores
                file.replace(out / file.relative_to(staged))


@dataclass(frozen=True)
class RunWriter:
    """lm-eval's own writer logs a failure and carries on, so a full disk would pass for a finished run."""

    out: Path
    staged: Path

    def add(
        self,
        model: str,
        about: ResultsFile,
        tasks: Iterable[ScoredTask],
        supersedes: Supersedes,
        variant: str = "",
    ) -> Path:
        """Stage a run, and give its results file's final path. `about` is that file's other content."""
        home = home_of(self.out, model, variant)
        date = datetime.now().isoformat(timespec="microseconds").replace(":", "-")
        file = self.staged / home.name / f"results_{date}.json"
        file.parent.mkdir(exist_ok=True)
        results: ResultsFile = {"results": {}, "group_subtasks": {}}
        for task in tasks:
            task.write_log(log_of(file, task.name))
            _enter(results, task.name, _task_entries(task))
        for name in without_overlap(list(results["results"])):
            _add_group(results, name)
        results |= about | {"model_name": model, "model_name_sanitized": home.name}
        results[SUPERSEDES] = _superseded(home, spec_of(results, file), supersedes)
        file.write_text(json.dumps(results, indent=2, default=str), encoding="utf-8")
        return home / file.name


def _superseded(home: Path, new: RunSpec, supersedes: Supersedes) -> list[str]:
    dates = sorted(superseded_dates(home))  # so that deleting one run never brings another back
    for file in own_results(home):
        with suppress(*MALFORMED):  # a damaged one is superseded too
            if not supersedes(spec_of(json.loads(file.read_bytes()), file), new):
                continue
        dates.append(date_of(file))
        print(f"Reports now show this run in place of {file}, which is kept.", file=sys.stderr)
    return dates


def _enter(results: ResultsFile, name: str, entries: Mapping[str, Any]) -> None:
    for part, entry in entries.items():
        results.setdefault(part, {})[name] = entry


def _task_entries(task: ScoredTask) -> ResultsFile:
    metadata, rows = task.config["metadata"], len(task.samples)
    return {
        "results": _named(task.name, metadata) | _figures(task.scores, rows),
        "configs": task.config,
        "versions": metadata["version"],
        "n-shot": 0,
        "higher_is_better": {name: get_metric(task.benchmark, name).rises for name in task.metrics},
        "n-samples": {"original": task.all_rows, "effective": rows},
    }


def _add_group(results: ResultsFile, name: str) -> None:
    """As lm-eval would: only the translations of one benchmark have means."""
    members = groups().get(name)
    if not members:
        return
    for member in members:
        _add_group(results, member)
    tasks = expand([name])
    metadata = [results["configs"][task]["metadata"] for task in tasks]
    versions = {each["benchmark"]["name"]: int(each["version"]) for each in metadata}
    row = _named(name, metadata[0])
    if name.endswith(MULTILINGUAL) and len(versions) == 1:
        keys = [key for key in results["results"][tasks[0]] if "," in key and "_stderr," not in key]
        sizes = [results["n-samples"][task]["effective"] for task in tasks]
        weights = sizes if metadata[0]["benchmark"]["pooled"] else None
        scores = [results["results"][task] for task in tasks]
        means = {key: float(np.average([each[key] for each in scores], weights=weights)) for key in keys}
        rows = sum(sizes)
        row |= _figures(means, rows) | {"sample_count": dict.fromkeys(keys, rows)}
        _enter(results, name, {"groups": row})
    higher_is_better = {
        metric: rises for task in tasks for metric, rises in results["higher_is_better"][task].items()
    }
    entries = {
        "results": row,
        "group_subtasks": members,
        "versions": str(1 + sum(version - 1 for version in versions.values())),
        "n-shot": 0,
        "higher_is_better": higher_is_better,
    }
    _enter(results, name, entries)


def _named(name: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
    subset, blind = metadata.get("subset"), metadata.get("blind", False)
    marks = setting_marks(metadata["sample"], subset, blind, metadata.get("method"))
    return {"name": name, "alias": f"{name} ({', '.join(marks)})" if marks else name}


def _figures(scores: Mapping[str, float], rows: int) -> dict[str, Any]:
    """There is no standard error, since lm-eval's would take questions on one image for independent."""
    figures: dict[str, Any] = {"sample_len": rows}
    for key, score in scores.items():
        figures |= {key: score, key.replace(",", "_stderr,"): "N/A"}
    return figures
