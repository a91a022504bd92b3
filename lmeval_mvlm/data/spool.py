"""A benchmark's images come to gigabytes, so their bytes wait in a temporary file that goes with the last."""

import io
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial

from ..pack.images import Picture, picture_of


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="mvlm-images-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Picture:
        return picture_of(content, self._write)

    def _write(self, content: bytes) -> Callable[[], bytes]:
        with self._lock:
            return partial(self._read, self._file.seek(0, io.SEEK_END), self._file.write(content))

    def _read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)
