"""The files of a source, and the images that their tables name by a path."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ..pack.benchmarks import Source
from ..pack.errors import InputError
from ..pack.files import Stamp, stamp_of
from ..pack.task_data import Provenance
from ..pack.text import shown
from ..pack.yaml_files import as_tuple

MAX_IMAGE_BYTES = 256 * 2**20

ImageFinder = Callable[[str], Path]  # turns a path in a cell into a local file, or raises InputError
Stamps = dict[Path, Stamp]  # of each place where an image was looked for


class DataFile(NamedTuple):
    path: Path
    name: str  # for messages
    label: str  # its stem, or its "config/split"
    find_image: ImageFinder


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
        raise InputError(f"its image {shown(path)} is not in the data, and addresses are not fetched")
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
        raise InputError(f"its image {shown(path)} is not in the dataset (`images` names an image folder)")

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
            place = "is neither a row nor a file in" if inside else "lies outside"
            raise InputError(f"its image {shown(path)} {place} {where} (`images` names an image folder)")
        return found

    return find
