"""Update generated files in a folder without touching anything that someone else wrote or edited."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..pack.errors import InputError
from .task_files import write_files

_MANIFEST = ".exported.json"


def replace_own_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write `files` and remove stale ones, or change nothing and say what is in the way."""
    before = _read_manifest(folder)
    after = {name: _digest(text.encode()) for name, text in files.items()}
    home = folder.resolve()
    for name in sorted({*before, *after}):
        path = home / name
        if path.resolve() != path:
            raise InputError(f"{path} is a link or leads out of {folder}. Move it away and export again.")
        if path.exists() and _digest(path.read_bytes()) not in (before.get(name), after.get(name)):
            raise InputError(f"{path} was not written by an export, or was edited since. Move it away first.")
    for name in before.keys() - after.keys():
        (home / name).unlink(missing_ok=True)
        with suppress(OSError):  # the folder still holds something
            os.removedirs((home / name).parent)
    write_files({**files, _MANIFEST: json.dumps(after, indent=2, sort_keys=True) + "\n"}, home)


def _read_manifest(folder: Path) -> dict[str, str]:
    path = folder / _MANIFEST
    try:
        manifest = dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (TypeError, ValueError):
        raise InputError(f"{path} is damaged. Move {folder} away and export again.") from None
    if any(Path(name).is_absolute() for name in manifest):
        raise InputError(f"{path} names files outside {folder}. Move that folder away and export again.")
    return manifest


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
