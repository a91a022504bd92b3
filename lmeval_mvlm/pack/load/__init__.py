"""A task's items, from the hub or from a folder."""

import csv
import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from ..benchmarks import Benchmark, Source
from ..declarations import as_tuple
from ..errors import InputError
from ..languages import ENGLISH, Language, get_language
from ..settings import GIVEN, Settings
from .hub import Repository, choose, part_of
from .pairing import UNCHECKED, is_copy, with_english_golds
from .rows import ItemBuilder
from .tables import FORMATS, Table
from .task_data import TaskData


def load_task(benchmark: Benchmark, language: Language, settings: Settings) -> TaskData:
    return checked(partial(_read, benchmark, settings["data"]), language, settings)


def checked(read: Any, ours: Language, settings: Settings) -> TaskData:
    """The rows that are asked, with their golds. `read` gives a language's data as it is."""
    data: TaskData = read(ours)
    if data.benchmark.yes_no and ours.code != ENGLISH and settings["golds"] != GIVEN:
        try:
            english = read(get_language(ENGLISH))
        except InputError:
            return data.noting(f"{UNCHECKED}: English cannot be had").scorable()
        refuse_copy(data, english, ours)
        data = with_english_golds(data, english)
    return data.scorable()


def refuse_copy(ours: TaskData, english: TaskData, language: Language) -> None:
    if is_copy(ours.items, english.items, language):
        raise InputError(f"Every question of {ours.source['location']} is in English.")


def _read(benchmark: Benchmark, data: str | None, language: Language) -> TaskData:
    task, tables = benchmark.task(language.code), []
    source = task_file(data, task, FORMATS) if data else benchmark.source(language.code)
    if not source:
        raise InputError(f"{task} has no data. Set `data` to a folder with {task}.tsv.")
    try:
        repository = None if data else Repository(source)
        files, origin = locate(source, benchmark, language, repository)
        for path, name, label in files:
            tables.append(Table(name, label, *FORMATS[path.suffix.lower()](path)))
        return ItemBuilder(benchmark, language, source).read(tables, origin)
    except (OSError, ValueError, csv.Error) as error:
        advice = f"Only Parquet and TSV are read. See benchmarks/{benchmark.name}.yml."
        raise InputError(f"{task}: {error} {'' if data else advice}") from error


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
