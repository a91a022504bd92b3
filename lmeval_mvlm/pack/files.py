"""Files that people also use: changes to them, safe replacing, locks, and the cells of spreadsheets."""

import errno
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from .text import text

Stamp = tuple[int, ...]

MAX_TITLE_LINES = 50

MAX_UNPACKED_BYTES = 2**30
LONGEST_CELL = 32_767  # in UTF-16 code units

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_FIXED_POINT = re.compile(r"(#,##)?0(?:\.(0+))?(%?)")


def stamp_of(file: Path) -> Stamp:
    """Empty where there is no such file."""
    try:
        stat = file.stat()
    except (OSError, ValueError):
        return ()
    # `cp -p` puts the time of modification back, but not the time of change. A link may lead elsewhere.
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a file to write, which then takes the place of `path` at once. A link and the permissions stay."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the folder's lock, which the system lifts if the process is killed.

    Some shared file systems have no locks, and there nothing is held. A lock file in their place would
    outlive a job that was killed.
    """
    from filelock import FileLock, Timeout  # slow to import

    lock = FileLock(folder / ".lock", fallback_to_soft=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        on_wait()
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_workbook(path: Path, **options: bool) -> Iterator[Any]:
    """Read-only, unless the options for openpyxl say otherwise."""
    import openpyxl  # slow to import

    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than the limit of 1 GB.")
            # Formulas are read as their text: pandas stores a reply that starts with "=" as one.
            yield openpyxl.load_workbook(file, **({"read_only": True} | options))
    except (BadZipFile, KeyError, ParseError) as error:
        raise ValueError(f"it does not open as a workbook: {error}") from None


def shown_text(cell: Any) -> str:
    """The text that a spreadsheet shows for the cell: `50%` is stored as 0.5."""
    value = cell.value
    if isinstance(value, str):
        return unescaped(value)
    if type(value) in (int, float) and (style := _FIXED_POINT.fullmatch(cell.number_format)):
        thousands, decimals, percent = style.groups("")
        grouping = "," if thousands else ""
        return format(value, f"{grouping}.{len(decimals)}{percent or 'f'}")
    return str(value) if cell.data_type == "d" else text(value)


def unescaped(stored: str) -> str:
    """A workbook writes a control character as _x000D_."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), stored)


def escaped_for_workbook(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def inert_in_csv(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
