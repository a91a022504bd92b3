"""Notice that a file has changed, replace one without leaving half of it, and lock a folder."""

import errno
import shutil
from collections.abc import Callable, Iterator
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
