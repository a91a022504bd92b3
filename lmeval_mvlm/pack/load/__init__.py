"""A task's items, from the hub or from a folder."""

import os
from collections.abc import Collection
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from ..benchmarks import Benchmark, Source
from ..declarations import as_tuple
from ..errors import InputError
from ..languages import Language
from .hub import Repository, choose, part_of
from .loaded import TaskData
from .rows import Reading
from .tables import FORMATS, Table


def load_task(benchmark: Benchmark, language: Language, data: str | None) -> TaskData:
    """Every row of a task, or an InputError that says what was found."""
    task, tables = benchmark.task(language.code), []
    source = task_file(data, task, FORMATS) if data else benchmark.source(language.code)
    if not source:
        raise InputError(f"{task} has no data. Set `data` to a folder with {task}.tsv.")
    try:
        repository = None if data else Repository(source)
        files, origin = locate(source, benchmark, language, repository)
        for path, name, label in files:
            tables.append(Table(name, label, *FORMATS[path.suffix.lower()](path)))
        loaded = Reading(benchmark, language, source).read(tables, origin)
        loaded.refuse(loaded.unscorable)
    except (OSError, ValueError) as error:
        advice = f"Mend benchmarks/{benchmark.name}.yml, or set `data` to a folder."
        raise InputError(f"{task}: {error} {'' if data else advice}") from error
    return loaded


def task_file(folder: str, task: str, suffixes: Collection[str]) -> Source | None:
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder. Give one with {task}.tsv in it.")
    names = [task + suffix for suffix in suffixes]
    files = sorted(str(it) for it in Path(folder).iterdir() if it.name.lower() in names)
    if len(files) > 1:
        raise InputError(f"Keep one file for {task}, not {' and '.join(files)}.")
    return {"file": files[0], "in_language": True} if files else None


def locate(
    source: Source, benchmark: Benchmark, language: Language, dataset: Repository | None
) -> tuple[list[tuple[Path, str, str]], dict[str, Any]]:
    """Each file with its name and label, and what the results record about them."""
    given = as_tuple(source.get("file", ()))
    if not dataset:
        origin = {"kind": "file", "location": os.pathsep.join(given), "revision": None}
        return [(Path(it), it, Path(it).stem) for it in given], origin
    parts = {part_of(it): [it] for it in given} or dataset.parts()
    chosen = list(parts) if given else choose(parts, source, benchmark, language)
    origin = {"kind": "hub", "location": dataset.name, "revision": dataset.commit}
    for key, step in (("config", dirname), ("split", basename)):
        origin[key] = ",".join(dict.fromkeys(map(step, chosen)))
    files = [(file, label) for label in chosen for file in parts[label]]
    return [(Path(dataset.fetch(filename=it[0])), *it) for it in files], origin
