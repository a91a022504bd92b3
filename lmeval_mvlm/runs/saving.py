"""Add runs to an output folder. A results file appears last and at once, so a run that has one is whole."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..pack.benchmarks import MULTILINGUAL, expand, groups, without_overlap
from ..pack.errors import InputError
from ..pack.metrics import get_metric
from ..pack.settings import setting_marks
from .folder import PAGE, SUPERSEDES, date_of, home_of, log_of, own_results, superseded_dates
from .logs import ScoredTask
from .opening import read_results, spec_of
from .spec import RunSpec

ResultsFile = dict[str, Any]  # the content of lm-eval's results file
Supersedes = Callable[[RunSpec, RunSpec], bool]  # given a model's earlier run and its new one


@contextmanager
def saving_to(out: Path) -> Iterator["RunWriter"]:
    """The runs move to `out` at the end, so that an error or a full disk leaves it as it was."""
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
        """Give the results file that the run will have. `about` is what that says besides its tasks."""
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
        try:
            if not supersedes(read_results(file).spec, new):
                continue
        except InputError:  # it is damaged
            pass
        dates.append(date_of(file))
        print(f"This run of {new.model} takes the place of {file}, which is kept.", file=sys.stderr)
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
    rising = {metric: rises for task in tasks for metric, rises in results["higher_is_better"][task].items()}
    entries = {
        "results": row,
        "group_subtasks": members,
        "versions": str(1 + sum(version - 1 for version in versions.values())),
        "n-shot": 0,
        "higher_is_better": rising,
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
