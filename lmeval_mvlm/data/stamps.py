"""Notice that a file has changed, without reading it."""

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
