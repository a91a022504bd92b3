"""Pages and plots are sent to others, so they name a local file or folder only by its end."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from ..runs.run import Run
from ..stats.summary import Summary

_LOCAL = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\][^/\\]")
# The folders of a whole path. Their names may hold spaces, but not the punctuation that ends a clause.
_FOLDERS = re.compile(
    r"""(?<![^\s('"=]) (?:~|\.\.|[A-Za-z]:)? [/\\]+
    (?: (?:(?![.,:;)]\s) [^/\\\n])* [^\s/\\] [/\\]+ )+""",
    re.VERBOSE,
)
# lm-eval names a model's folder after its path, with "__" for each separator.
_FLATTENED_FOLDERS = re.compile(r"(?<![^\s/\\])(?:~|\.\.|[A-Za-z])?__[^/\\\n]*__")


def given_arguments(run: Run) -> dict[str, Any]:
    """Those of the model, as the user gave them."""
    arguments = run.spec.model_args or {}
    if isinstance(arguments, str):
        return dict(argument.strip().partition("=")[::2] for argument in arguments.split(",") if argument)
    return dict(arguments)


def model_arguments(run: Run) -> dict[str, Any]:
    return {**given_arguments(run), **(run.spec.engine or {})}


def end_of(places: str) -> str:
    """Only the last part of each local path, in a list that is separated as PATH is."""
    ends = (_end(place, set()) if _LOCAL.match(place) else place for place in places.split(os.pathsep))
    return os.pathsep.join(ends)


def path_hider(runs: Sequence[Run], given: Sequence[Path] = ()) -> Callable[[str], str]:
    """A function that shortens the runs' paths, and those `given`, wherever a text has them."""
    places = [*(place for run in runs for place in _places(run)), *map(str, given)]
    paths = {place.rstrip("/\\") for place in places if _LOCAL.match(place)}
    models = paths & {run.model.rstrip("/\\") for run in runs}
    series = {run.series for run in runs if _LOCAL.match(run.model) and PureWindowsPath(run.series).parts[1:]}
    ends = {path: _end(path, set()) for path in paths}
    ends |= {path: _end(path, rivals - {path}) for rivals in (models, series) for path in rivals}
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, sorted(ends, key=len, reverse=True)))})")
    return lambda text: pattern.sub(lambda match: ends.get(match[0], match[0]), text)


def without_any_path(text: str, runs: Sequence[Run], given: Sequence[Path]) -> str:
    """For a text that may quote an error, and so name paths that no run records."""
    return _FLATTENED_FOLDERS.sub("", _FOLDERS.sub("", path_hider(runs, given)(text)))


def without_local_models(summary: Summary) -> Summary:
    """With models that are local folders named only by their ends."""
    hide = path_hider([block.run for block in summary.blocks])
    if all(hide(block.run.label) == block.run.label for block in summary.blocks):
        return summary

    def renamed(run: Run) -> Run:
        return replace(run, label=hide(run.label), spec=replace(run.spec, model=hide(run.model)))

    blocks = [replace(block, run=renamed(block.run)) for block in summary.blocks]
    sweeps = [replace(sweep, name=blocks[min(sweep.places.values())].run.series) for sweep in summary.sweeps]
    return replace(summary, blocks=blocks, sweeps=sweeps)


def _places(run: Run) -> Iterator[str]:
    given = [run.model, *model_arguments(run).values()]
    given += [folder for file in run.files for folder in (file.parent, file.resolve().parent)]
    for task in run.tasks.values():
        given += [task.spec.data, task.spec.prompt, task.spec.source["location"]]
    for text in map(str, given):
        yield from (text, *text.split(os.pathsep))


def _end(path: str, others: set[str]) -> str:
    """As few of its last parts as tell it from the others."""
    parts = PureWindowsPath(path).parts  # which knows both separators
    rivals = [PureWindowsPath(other).parts for other in others]
    kept = 1
    while kept < len(parts) - 1 and any(rival[-kept:] == parts[-kept:] for rival in rivals):
        kept += 1
    return "/".join(parts[-kept:])
