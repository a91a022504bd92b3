"""From what the user typed to runs, each of one model under one set of settings."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ...pack.errors import InputError
from ..collector import collecting_seldom
from ..folder import EARLIER, date_of, results_files, unfinished_mark
from ..records import HEADLINE_READER, Run, in_order
from ..same_setup import setup_of
from .results_file import read_run
from .sample_logs import LogReader

_ROOM_FOR_REPLIES = 100e6


@collecting_seldom()
def load_runs(
    places: Iterable[Path],
    room: float = _ROOM_FOR_REPLIES,
    reader: str = HEADLINE_READER,
    own_alone: bool = False,
) -> list[Run]:
    """The runs in some output folders, model folders or results files. A file named twice counts once.

    Replies beyond `room` bytes, and among many runs the readings of a reader other than `reader`, are read
    from their logs when they are wanted. With `own_alone`, a folder that has results gives only those.
    """
    logs = LogReader(room, headline_only=reader == HEADLINE_READER)
    runs: list[Run] = []
    seen: set[Path] = set()
    for place in places:
        files = _files_in(place, own_alone)
        fresh = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        found = [run for file in fresh if (run := read_run(file, logs)).tasks]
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
    runs = load_runs([place], math.inf, own_alone=True)
    sighted = [run for run in runs if not run.blind]
    first, *others = sighted if sighted and len({run.model for run in runs}) == 1 else runs
    if others:
        files = "".join(f"\n  {file}  ({run.model})" for run in runs for file in run.files)
        raise InputError(f"{place} holds several models or repeated runs. Name one results file:{files}")
    return first


def _files_in(place: Path, own_alone: bool) -> list[Path]:
    """A folder may also hold an output folder for each model or checkpoint."""
    deeper = sorted(filter(date_of, place.glob("[!.]*/*/results_*.json")))
    deeper = [file for file in deeper if file.parts[-3] != EARLIER]
    try:
        return results_files(place) + ([] if own_alone else deeper)
    except InputError:
        if deeper:
            return deeper
        raise


def _joined(runs: list[Run]) -> list[Run]:
    """Make one run of files that differ in nothing but their tasks, unless a task was run twice."""
    alike: dict[tuple[object, ...], list[Run]] = {}
    for run in runs:
        alike.setdefault((run.files[0].parent, setup_of(run), run.step), []).append(run)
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


def _marks(run: Run) -> set[tuple[float | None, bool]]:
    """What a run's title tells apart already."""
    return {(task.subset, task.blind) for task in run.tasks.values()}


def _labelled(runs: list[Run]) -> list[Run]:
    details: list[Callable[[Run], str]] = [
        lambda run: "" if run.step is None else f"step {run.step}",
        lambda run: run.files[-1].resolve().parent.parent.name,
        lambda run: run.date,
        lambda run: str(run.files[-1]),
    ]
    labelled = []
    for run in runs:
        namesakes = [other for other in runs if other.model == run.model and _marks(other) == _marks(run)]
        if len(namesakes) > 1:
            telling = (detail for detail in details if len({*map(detail, namesakes), ""}) > len(namesakes))
            run = replace(run, label=f"{run.model} ({next(telling)(run)})")
        labelled.append(run)
    return labelled
