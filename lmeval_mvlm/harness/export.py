"""Write the tasks into a checkout of lm-evaluation-harness, as a contribution to it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..pack.errors import InputError
from .task_files import hub_task_files, write_files

_FOLDER = "lm_eval/tasks/mvlm"
_TASK_TABLE = "lm_eval/tasks/README.md"
_MANIFEST = ".exported.json"


class _Addition(NamedTuple):
    """One line that the contribution adds to a file of lm-eval's."""

    file: str
    line: str
    present: str  # a pattern that finds the line, however someone has edited it
    after: str  # a pattern that ends where the line goes


_ADDITIONS = (
    _Addition(
        _TASK_TABLE,
        line="| [mvlm](mvlm/README.md) | Vision-language benchmarks in English and in translation, "
        "read by rules. | Image, Text |",
        present=r"\[mvlm\]\(mvlm/README\.md\)",
        after=r"^## Multimodal Tasks\s+(?:\|.*\n)*\|.*\|",
    ),
    _Addition(
        "README.md",
        line="| mvlm                 | Multilingual vision tasks      |",
        present=r"^\| *mvlm *\|",
        after=r"^### Task Dependencies[^|#]+(?:\|.*\n)*\|.*\|",
    ),
    _Addition(
        "pyproject.toml",
        line='mvlm = ["lmeval-mvlm"]',
        present=r"^mvlm *=",
        after=r"^\[project\.optional-dependencies\](?s:.*?^# Task specific dependencies)?",
    ),
)


def export_tasks(checkout: Path) -> list[str]:
    """Write the tasks' folder and add our lines to lm-eval's files. Give their paths within the checkout."""
    if not (checkout / _TASK_TABLE).is_file():
        raise InputError(f"{checkout} is not a checkout of lm-evaluation-harness: it has no {_TASK_TABLE}.")
    # An installed lm-eval has only the table of tasks.
    additions = [addition for addition in _ADDITIONS if (checkout / addition.file).is_file()]
    edited = {addition.file: _with_line(checkout, addition) for addition in additions}
    readme = Path(__file__).with_name("upstream_readme.md").read_text(encoding="utf-8")
    _replace_own_files(checkout / _FOLDER, hub_task_files() | {"README.md": readme})
    write_files(edited, checkout)
    return [_FOLDER, *edited]


def _with_line(checkout: Path, addition: _Addition) -> str:
    file = checkout / addition.file
    text = file.read_bytes().decode()
    if re.search(addition.present, text, re.MULTILINE):
        return text
    before = re.search(addition.after, text, re.MULTILINE)
    if not before:
        raise InputError(
            f"{file} has no place for this line. Add it by hand and export again:\n{addition.line}"
        )
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[: before.end()] + newline + addition.line + text[before.end() :]


def _replace_own_files(folder: Path, files: Mapping[str, str]) -> None:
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
        path = home / name
        for stale in [path, *path.parent.glob(f"__pycache__/{path.stem}.*.pyc")]:
            stale.unlink(missing_ok=True)
            with suppress(OSError):  # the folder still holds something
                os.removedirs(stale.parent)
    write_files({**files, _MANIFEST: json.dumps(after, indent=2, sort_keys=True) + "\n"}, home)


def _read_manifest(folder: Path) -> dict[str, str]:
    """The digest of each file that an earlier export wrote."""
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
