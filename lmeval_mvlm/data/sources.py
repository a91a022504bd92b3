"""From the `data` setting, a folder or a YAML file, to one task's source, its files and their images."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

import yaml

from ..pack import yaml_files
from ..pack.benchmarks import (
    MULTILINGUAL,
    PLACEHOLDER,
    ROLES,
    Benchmark,
    Source,
    benchmarks,
    is_task,
    require_known,
)
from ..pack.errors import InputError
from ..pack.files import Stamp, stamp_of
from ..pack.kinds import GOLD_STYLES
from ..pack.languages import ENGLISH, is_known_code
from ..pack.settings import SAMPLE
from ..pack.task_data import Provenance
from ..pack.text import joined, shown
from ..pack.yaml_files import as_tuple, one_of, record, switch, text, texts
from .matching import KEYS
from .tables import FORMATS

DEFAULT, HUB = "default", "hub"
TRANSLATION = "translation"  # the key that names a workbook of `mvlm translate`
DATA_FILE = "data.yaml"  # what that command calls the file

_PLACES = {"dataset", "file", TRANSLATION}
MAX_IMAGE_BYTES = 256 * 2**20
_IMAGES_ADVICE = "To use another folder, give it as `images` in a `data` YAML file"

ImageFinder = Callable[[str], Path]  # turns a path in a cell into a local file, or raises InputError
Stamps = dict[Path, Stamp]  # of each place where a table or an image was looked for


class NoDataError(InputError):
    """The `data` setting has nothing for a task."""


def resolve_source(benchmark: Benchmark, code: str, data: str | None, seen: Sequence[Path] = ()) -> Source:
    """`seen` are the YAML files whose `default` has led here."""
    if data == SAMPLE:
        return {SAMPLE: True, "in_language": True}
    if data is None or Path(data).is_dir():
        # `default` is what a new YAML file needs to leave the other tasks as they are.
        return _default_entry(benchmark, code, data) | {DEFAULT: data or HUB}
    if not Path(data).exists():
        raise InputError(
            f"The `data` setting is {data}, which does not exist. Give `sample`, a folder of task files or "
            "a YAML file, or leave it unset for the Hugging Face datasets."
        )
    if Path(data).suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"The `data` setting is {data}, which is neither a folder nor a YAML file. Give a folder "
            f"that holds task files such as {benchmark.task(code)}.tsv."
        )
    if Path(data).resolve() in seen:
        raise InputError(f"The `{DEFAULT}` line of {data} leads back to the same file, in a loop.")
    return _with_known_layout(_yaml_entry(benchmark, code, Path(data), seen), benchmark, code)


def tasks_named_by(data: str | None, seen: Sequence[Path] = ()) -> list[str]:
    """The tasks that have a file in the folder, or an entry in the YAML file."""
    if not data or data == SAMPLE or (path := Path(data).resolve()) in seen:
        return []
    if path.is_dir():
        stems = sorted(file.stem.lower() for file in path.iterdir())
        return [stem for stem in stems if is_task(stem) and is_known_code(stem.rpartition("_")[2])]
    if not path.is_file() or path.suffix.lower() not in (".yaml", ".yml"):
        return []
    default, entries = read_data_file(path)
    behind = tasks_named_by(str(_beside(path.parent, default)), [*seen, path]) if default else []
    return [*filter(is_task, entries), *behind]


def _default_entry(benchmark: Benchmark, code: str, folder: str | None) -> Source:
    task = benchmark.task(code)
    if folder is None:
        if declared := benchmark.source(code):
            return declared
        advice = f"Set `data` to a folder with {task}.tsv in it"
        if variants := [benchmark.task(own) for own in benchmark.languages if own.startswith(f"{code}-")]:
            advice += f", or ask for {joined(variants, 'or')}"
        elif code != ENGLISH and benchmark.can_be_translated:
            advice += f", or make it from the English with `mvlm translate --to {code}`"
        raise NoDataError(f"{task} has no dataset on the hub. {advice}.")
    names = [task + suffix for suffix in FORMATS]
    files = sorted(str(file) for file in Path(folder).iterdir() if file.name.lower() in names)
    if len(files) > 1:
        raise InputError(f"Keep one file for {task}, not {' and '.join(files)}.")
    if files:
        return {"file": files[0], "in_language": True}
    if any(Path(folder, task, name).is_file() for name in ("state.json", "dataset_dict.json")):
        return {"dataset": str(Path(folder, task)), "in_language": True}
    beside = Path(folder, DATA_FILE)
    raise NoDataError(
        f"{folder} has no file for {task}. Add one whose name ends in {', '.join(FORMATS)}, "
        "leave the task out, or try the set-up with `--data sample`."
        + (f" {beside} is read only where `data` names that file." if beside.is_file() else "")
    )


def _with_known_layout(source: Source, benchmark: Benchmark, code: str) -> Source:
    """An entry that names the benchmark's own English dataset gets its config, split and gold style."""
    known = benchmark.sources.get(ENGLISH)
    if not known or source.get("dataset", "") not in (known["dataset"], benchmark.about.get("formerly")):
        return source
    if source.get("config", known.get("config")) != known.get("config"):
        known = {key: value for key, value in known.items() if key != "split"}
    entries = (DEFAULT,) if code == ENGLISH else (DEFAULT, code)
    shared = any(known["dataset"] == benchmark.sources.get(entry, {}).get("dataset") for entry in entries)
    return source if shared else known | source | {"in_language": False}


def _yaml_entry(benchmark: Benchmark, code: str, path: Path, seen: Sequence[Path]) -> Source:
    default, entries = read_data_file(path)
    task = benchmark.task(code)
    names = [benchmark.name, benchmark.task(MULTILINGUAL)]
    if code == ENGLISH:
        shared = entries.get(benchmark.name, {})
        names = [] if shared.get("text_only") or TRANSLATION in shared else [benchmark.name]
    names = [name for name in (*names, task) if name in entries]
    if not names and default is None:
        raise NoDataError(
            f"{path} has no entry for {task}. Add one, or add the line `{DEFAULT}: {HUB}` to take tasks "
            "with no entry from the Hugging Face datasets."
        )
    entry: Source = {}
    for name in names:
        # An entry that names a place starts afresh. Any other adds to the wider one.
        if not _PLACES.isdisjoint(entries[name]):
            entry = {"in_language": name == task}
        entry |= entries[name]
    entry = _located(entry, code, path.parent)
    if _PLACES.isdisjoint(entry):
        place = None if default in (None, HUB) else str(_beside(path.parent, str(default)))
        if place and not Path(place).exists():
            if default != SAMPLE:
                raise InputError(f"The `{DEFAULT}` of {path} is {place}, which does not exist.")
            place = SAMPLE
        inherited = resolve_source(benchmark, code, place, [*seen, path.resolve()])
        entry = {key: value for key, value in inherited.items() if key != DEFAULT} | entry
    _refuse_contradictions(entry, task, code, path)
    return entry


def _refuse_contradictions(entry: Source, task: str, code: str, path: Path) -> None:
    if TRANSLATION in entry and (code == ENGLISH or entry.keys() - {TRANSLATION, "in_language"}):
        raise InputError(
            f"{path}: {task} cannot have `{TRANSLATION}`, which is for languages other than English "
            "and takes no other key."
        )
    for key in entry.keys() & {"config", "split", "revision"}:
        if "file" in entry and (key != "revision" or "dataset" not in entry):
            raise InputError(f"{path}: {task} is read from a `file`, so `{key}` does not apply.")
    if entry.get("text_only") and code == ENGLISH:
        raise InputError(f"{path}: {task} cannot be `text_only`: translations take their images from it.")
    if "match" in entry and not entry.get("text_only"):
        raise InputError(f"{path}: {task} has `match`, which needs `text_only: true`.")


def _column(where: str, value: Any) -> str | None:
    """None switches a role off."""
    return None if value in ("", "~", "null") else text(where, value)


def _columns(where: str, value: Any) -> str | list[str] | None:
    return texts(where, value) if isinstance(value, list) else _column(where, value)


_ENTRY = record(
    {
        **dict.fromkeys(("dataset", "config", "revision", "images", TRANSLATION), text),
        **dict.fromkeys(("file", "split"), texts),
        "answers": one_of(GOLD_STYLES),
        "match": one_of(KEYS),
        "text_only": switch,
        "columns": record(dict.fromkeys(ROLES, _column) | {"options": _columns, "image": _columns}),
    }
)


def read_data_file(path: Path) -> tuple[str | None, dict[str, Source]]:
    """Its `default`, and its entries by name."""
    means = [benchmark.task(MULTILINGUAL) for benchmark in benchmarks().values()]
    with yaml_files.reading(path, "`data` file") as content:
        entries = yaml_files.mapping("", content)
        require_known("task or benchmark", entries, [DEFAULT, *benchmarks(), *means])
        default = text(DEFAULT, entries.pop(DEFAULT)) if DEFAULT in entries else None
        return default, {name: _ENTRY(name, entry) for name, entry in entries.items()}


def _located(given: Source, code: str, folder: Path) -> Source:
    """The entry with its language filled in, and its paths taken from the YAML file's folder."""
    entry = dict(given)
    for key in given.keys() & {"dataset", "config", "images", TRANSLATION}:
        entry[key] = given[key].replace(PLACEHOLDER, code)
    for key in given.keys() & {"file", "split"}:
        entry[key] = [name.replace(PLACEHOLDER, code) for name in given[key]]
    own_column = PLACEHOLDER in (given.get("columns", {}).get("question") or "")
    if own_column or any(entry[key] != given[key] for key in given.keys() - {"images"}):
        entry["in_language"] = True
    if "file" in entry and "dataset" not in entry:
        files = [str(file) for pattern in entry["file"] for file in _files(folder, pattern)]
        entry["file"] = list(dict.fromkeys(files))
    for key in entry.keys() & {"images", TRANSLATION}:
        entry[key] = str(_beside(folder, entry[key]))
    if "dataset" in entry and _beside(folder, entry["dataset"]).is_dir():
        entry["dataset"] = str(_beside(folder, entry["dataset"]))
    return entry


def _beside(folder: Path, path: str) -> Path:
    return folder / Path(path).expanduser()


def _files(folder: Path, pattern: str) -> list[Path]:
    path = _beside(folder, pattern)
    if path.is_file():
        return [path]
    root = Path(path.anchor) if Path(pattern).expanduser().is_absolute() else folder
    try:
        found = sorted(root.glob(str(path.relative_to(root))))
    except (IndexError, ValueError):  # not a valid pattern
        found = []
    if not found:
        raise InputError(f"The `data` file names {path}, but there is no such file.")
    return found


def draft_fix(task: str, source: Source, settings: dict[str, Any]) -> str:
    """The YAML that would let the source be read. `settings` are those of an InputError."""
    if "columns" not in settings:
        keys = " and ".join(f"`{key}`" for key in settings)
        return draft(task, source, f"Set {keys}", **settings)
    if not settings["columns"]:
        return draft(task, source, "If it is, give the task an entry of its own")
    proposed = {role: column or "COLUMN" for role, column in settings["columns"].items()}
    return draft(task, source, "Name the right columns", columns=proposed)


def draft(task: str, source: Source, action: str, **changes: Any) -> str:
    """A sentence and the task's entry, as it stands but for the changes."""
    entry = source | changes | {"columns": source.get("columns", {}) | changes.get("columns", {})}
    written = {key: value for key, value in entry.items() if value and key not in (DEFAULT, "in_language")}
    content: dict[str, Any] = {task: {key: _one_or_many(value) for key, value in written.items()}}
    where = "the `data` file"
    if DEFAULT in source:
        content = {DEFAULT: source[DEFAULT]} | content
        where = "a YAML file, and give that file as `data`"
    lines = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=1000)
    return f"{action} in {where}:\n\n{indent(lines, '  ')}"


def _one_or_many(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


# A source's files, and where their images are looked for.


class DataFile(NamedTuple):
    path: Path
    name: str  # for messages
    label: str  # its stem, or its "config/split"
    find_image: ImageFinder


def files_of(source: Source) -> list[Path]:
    """The tables, workbook or saved dataset that it may name on this machine."""
    places = [Path(name) for key in _PLACES for name in as_tuple(source.get(key, ()))]
    return [file for place in places for file in (place, *place.rglob("*"))]


def local_files(source: Source, stamps: Stamps) -> tuple[list[DataFile], Provenance]:
    names = as_tuple(source.get("file", ()))
    files = []
    for name in names:
        path = Path(name)
        find_image = in_folders([source.get("images"), path.parent], stamps)
        files.append(DataFile(path, name, path.stem, find_image))
    return files, {"kind": "file", "location": os.pathsep.join(names), "revision": None}


def read_image(path: str, find: ImageFinder) -> bytes:
    if "://" in path:
        raise InputError(f"its image {shown(path)} is a URL, and URLs are not fetched")
    try:
        file = find(path.replace("\\", "/"))
        if file.stat().st_size > MAX_IMAGE_BYTES:
            raise InputError(f"its image {file} is over the limit of {MAX_IMAGE_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"its image cannot be read: {error}") from None


def in_dataset(beside: str, listed: Collection[str], fetch: Callable[[str], Path]) -> ImageFinder:
    """Look for images among a hub dataset's files, from the folder of one of them and from the top."""

    def find(path: str) -> Path:
        for candidate in map(posixpath.normpath, (posixpath.join(posixpath.dirname(beside), path), path)):
            if candidate in listed:
                return fetch(candidate)
        raise InputError(f"its image {shown(path)} is not in the dataset. {_IMAGES_ADVICE}")

    return find


def in_folders(folders: Iterable[Path | str | None], stamps: Stamps) -> ImageFinder:
    """Look for images in these folders and, whatever a path or a link says, nowhere else."""
    given = [Path(folder) for folder in folders if folder]
    roots = [folder.resolve() for folder in given]
    where = " or ".join(map(str, roots))

    def find(path: str) -> Path:
        for file in (folder / path for folder in given):
            if file not in stamps:
                stamps[file] = stamp_of(file)
        try:
            files = [(root / path).resolve() for root in roots]
            inside = [file for file in files if any(map(file.is_relative_to, roots))]
            found = next(filter(Path.is_file, inside), None)
        except (OSError, RuntimeError, ValueError):
            raise InputError(f"its image {shown(path)} is not a usable path") from None
        if found is None:
            place = "is neither a row's id nor a file in" if inside else "lies outside"
            raise InputError(f"its image {shown(path)} {place} {where}. {_IMAGES_ADVICE}")
        return found

    return find
