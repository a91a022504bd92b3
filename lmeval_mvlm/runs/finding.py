"""From what the user typed to runs, each of one model under one set of settings."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ..pack.errors import InputError
from .folder import results_files, unfinished_mark
from .opening import read_run
from .records import Run, in_order
from .setup import setup_of


def load_runs(places: Iterable[Path]) -> list[Run]:
    """The runs in some output folders, model folders or results files. A file named twice counts once."""
    runs: list[Run] = []
    seen: set[Path] = set()
    for place in places:
        files = results_files(place)
        fresh = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        found = [run for run in map(read_run, fresh) if run.tasks]
        if not found and fresh == files:
            raise InputError(f"{place} has no results of this pack's tasks, which `mvlm tasks` lists.")
        runs += _joined(found)
    return _labelled(runs)


def load_one(place: Path) -> Run:
    if place.is_dir() and (mark := unfinished_mark(place)):
        raise InputError(
            f"{place} holds the result of an earlier run, and a later one did not finish ({mark}). "
            "Finish that run, or name the results file that you mean."
        )
    first, *others = runs = load_runs([place])
    if others:
        files = "".join(f"\n  {file}  ({run.model})" for run in runs for file in run.files)
        raise InputError(f"{place} holds several models or repeated runs. Name one results file:{files}")
    return first


def _joined(runs: list[Run]) -> list[Run]:
    """Make one run of files that differ in nothing but their tasks, unless a task was run twice."""
    alike: dict[tuple[Path, str], list[Run]] = {}
    for run in runs:
        alike.setdefault((run.files[0].parent, setup_of(run)), []).append(run)
    joined = []
    for parts in alike.values():
        tasks = [task for part in parts for task in part.tasks.values()]
        if len(in_order(tasks)) < len(tasks):
            joined += parts
        else:
            files = tuple(file for part in parts for file in part.files)
            counts = [part.capped for part in parts if part.capped is not None]
            whole = replace(
                parts[-1],
                files=files,
                tasks=in_order(tasks),
                capped=sum(counts) if counts else None,
                greedy=all(part.greedy for part in parts),
                same_model=all(part.same_model for part in parts),
                extended=sum(part.extended for part in parts),
            )
            joined.append(whole)
    return joined


def _labelled(runs: list[Run]) -> list[Run]:
    details: list[Callable[[Run], str]] = [
        lambda run: run.files[-1].resolve().parent.parent.name,
        lambda run: run.date,
        lambda run: str(run.files[-1]),
    ]
    labelled = []
    for run in runs:
        namesakes = [other for other in runs if other.model == run.model]
        if len(namesakes) > 1:
            telling = (detail for detail in details if max(Counter(map(detail, namesakes)).values()) == 1)
            run = replace(run, label=f"{run.model} ({next(telling)(run)})")
        labelled.append(run)
    return labelled
