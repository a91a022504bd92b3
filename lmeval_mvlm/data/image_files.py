"""Images that a table names by their path."""

import posixpath
from collections.abc import Callable, Collection
from pathlib import Path

from ..pack.errors import InputError
from ..pack.text import shown

MAX_IMAGE_BYTES = 256 * 2**20

# Turns a path in a cell into a local file, or raises InputError.
ImageFinder = Callable[[str], Path]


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


def in_dataset(beside: str, listed: Collection[str], fetch: Callable[..., str]) -> ImageFinder:
    """Look for images among a hub dataset's files, from the folder of one of them and from the top."""

    def find(path: str) -> Path:
        for candidate in map(posixpath.normpath, (posixpath.join(posixpath.dirname(beside), path), path)):
            if candidate in listed:
                return Path(fetch(filename=candidate))
        raise InputError(f"its image {shown(path)} is not in the dataset (`images` names an image folder)")

    return find


def in_folders(*folders: Path | str | None) -> ImageFinder:
    """Look for images in these folders and, whatever a path or a link says, nowhere else."""
    roots = [Path(folder).resolve() for folder in folders if folder]
    where = " or ".join(map(str, roots))

    def find(path: str) -> Path:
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
