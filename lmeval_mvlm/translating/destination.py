"""The names in a translation's folder, and its `data.yaml`."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..data.sources.entries import DATA_FILE, DEFAULT, HUB, TRANSLATION, read_data_file
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.languages import Language

_REPLIES, _LOCK = "unfinished", ".lock"

_HEADING = "# Give this file as `data`. `default` is where the English and all other tasks come from.\n"
_DEFAULT_LINE = re.compile(rf"^{DEFAULT}:.*$", re.MULTILINE)


def workbook_of(folder: Path, language: Language) -> Path:
    return folder / f"{language.code}.xlsx"


def store_of(folder: Path, language: Language) -> Path:
    """The replies that are not in the workbook yet."""
    return folder / f"{_REPLIES}-{language.code}"


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, timeout=0):
            yield
    except Timeout:
        raise InputError(f"Another `mvlm translate` is using {folder}. Wait for it to end.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a file to write, which then takes the place of `path` at once."""
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def data_file_with(
    folder: Path, data: str | None, benchmarks: Sequence[Benchmark], languages: Sequence[Language]
) -> str:
    """The text of `data.yaml` with these tasks. Lines are only added, so that a user's own stay."""
    path = folder / DATA_FILE
    default, entries = read_data_file(path) if path.exists() else (None, {})
    text = path.read_text("utf-8-sig") if path.exists() else f"{_HEADING}{DEFAULT}: {HUB}\n"
    if path.exists() and not (
        _DEFAULT_LINE.search(text) and any(TRANSLATION in it for it in entries.values())
    ):
        raise InputError(f"{path} was not written by `mvlm translate`. Choose another folder for --out.")
    if data and Path(data) != path.resolve():
        if default and data not in (default, str((folder / Path(default).expanduser()).resolve())):
            raise InputError(
                f"{path} takes its English from {default}, not from {data}. If that has moved, "
                f"change its `{DEFAULT}` line. Otherwise choose another folder for --out."
            )
        text = _DEFAULT_LINE.sub(lambda _: f"{DEFAULT}: {json.dumps(data, ensure_ascii=False)}", text)
    lines = [text.rstrip("\n")]
    for language in languages:
        entry = {TRANSLATION: workbook_of(folder, language).name}
        for task in (benchmark.task(language.code) for benchmark in benchmarks):
            if task not in entries:
                lines.append(f"{task}: {{{TRANSLATION}: {entry[TRANSLATION]}}}")
            elif entries[task] != entry:
                raise InputError(
                    f"{path} takes {task} from elsewhere. Remove that entry, or leave the task out."
                )
    return "\n".join(lines) + "\n"
