"""Write the tasks into a checkout of lm-evaluation-harness, as a contribution to it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..pack.benchmarks import SUITE
from ..pack.errors import InputError
from .task_files import hub_task_files, write_files

_HERE = Path(__file__).parent
_LINK = f"[{SUITE}]({SUITE}/README.md)"
_ROW = f"| {_LINK} | Vision-language benchmarks in English and in translation, read by rules. | Image, Text |"

_MANIFEST = ".exported.json"


def export_tasks(checkout: Path) -> Path:
    """Write `lm_eval/tasks/mvlm/` and its row in the table of tasks. Give that folder."""
    table = checkout / "lm_eval" / "tasks" / "README.md"
    if not table.is_file():
        raise InputError(f"{checkout} is not a checkout of lm-evaluation-harness: it has no {table}.")
    listed = _with_our_row(table)
    folder = table.parent / SUITE
    replace_own_files(folder, contribution())
    table.write_bytes(listed.encode())
    return folder


def contribution() -> dict[str, str]:
    readme = (_HERE / "upstream_readme.md").read_text(encoding="utf-8")
    return hub_task_files() | {"README.md": readme}


def _with_our_row(table: Path) -> str:
    text = table.read_bytes().decode()
    if _LINK in text:
        return text
    rows = re.search(r"^## Multimodal Tasks\s+(?:\|.*\n)*\|.*\|", text, re.MULTILINE)
    if not rows:
        raise InputError(f"{table} has no table under `## Multimodal Tasks`. Add this row by hand:\n{_ROW}")
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[: rows.end()] + newline + _ROW + text[rows.end() :]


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
