"""Notice that a file has changed without reading it, and replace one without leaving half of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Stamp = tuple[int, ...]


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
