"""Pages and plots are sent to others, so they name a local file or folder only by its end."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any

from ...runs.run import Run

_LOCAL = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\][^/\\]")


def model_arguments(run: Run) -> dict[str, Any]:
    arguments = run.model_args or {}
    if isinstance(arguments, str):
        arguments = dict(argument.strip().partition("=")[::2] for argument in arguments.split(","))
    return {**arguments, **(run.engine or {})}


def path_hider(runs: Sequence[Run]) -> Callable[[str], str]:
    """A function that shortens the runs' paths wherever a text has them."""
    paths = {it.rstrip("/\\") for run in runs for it in _places(run) if _LOCAL.match(it)}
    models = paths & {run.model.rstrip("/\\") for run in runs}
    series = {it.series for it in runs if _LOCAL.match(it.model) and PureWindowsPath(it.series).parts[1:]}
    ends = {path: _end(path, set()) for path in paths}
    ends |= {path: _end(path, rivals - {path}) for rivals in (models, series) for path in rivals}
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, sorted(ends, key=len, reverse=True)))})")
    return lambda text: pattern.sub(lambda found: ends.get(found[0], found[0]), text)


def _places(run: Run) -> Iterator[str]:
    given = [run.model, *model_arguments(run).values()]
    given += [folder for file in run.files for folder in (file.parent, file.resolve().parent)]
    for task in run.tasks.values():
        given += [task.data, task.prompt, task.source["location"]]
    for text in map(str, given):
        yield from (text, *text.split(os.pathsep))


def _end(path: str, others: set[str]) -> str:
    """As few of its last parts as tell it from the others."""
    parts, *rest = (PureWindowsPath(it).parts for it in (path, *others))  # which knows both separators
    kept = 1
    while kept < len(parts) - 1 and any(it[-kept:] == parts[-kept:] for it in rest):
        kept += 1
    return "/".join(parts[-kept:])
