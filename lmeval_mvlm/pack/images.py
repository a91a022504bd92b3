"""Images, known by the digest of their bytes and decoded only when pixels are needed."""

import hashlib
import io
import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

# Below the size at which Pillow starts to warn of decompression bombs.
MAX_PIXELS = 80_000_000
# Some of Pillow's other formats hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_COLOUR_TOLERANCE = 16  # of 255, between a picture and its copy
# An image that other loaded data has too, such as another language's, is not kept again.
_living = WeakValueDictionary[str, "Picture"]()


@dataclass(eq=False)
class Picture:
    digest: str
    read: Callable[[], bytes]  # gives the image file as the source had it
    thumbnail: bytes = b""  # its colours at 8×8, once it is known to decode

    def decode(self, at_least: int | None = None) -> Any:
        """What a model sees: upright RGB, transparency on white. `at_least` lets a JPEG be smaller."""
        from PIL import Image, ImageOps  # slow to import

        image: Any = Image.open(io.BytesIO(self.read()), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            size = f"{image.width}×{image.height}"
            raise ValueError(f"it has {size} pixels, over the limit of {MAX_PIXELS:,}")
        image.draft(None, (at_least, at_least) if at_least else None)
        image.load()
        with suppress(Exception):  # faulty EXIF raises many kinds, and spoils no pixel
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":
            # Pillow clips deep grey instead of scaling it. White is the next power of two.
            grey = np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0)
            levels = np.unique(grey)  # one far below the rest means "no data"
            blank = len(levels) > 2 and levels[1] - levels[0] > levels[-1] - levels[1]
            grey -= min(levels[1] if blank else levels[0], 0)
            image = Image.fromarray(grey * 2 ** (8 - np.ceil(np.log2(grey.max() or 1))))
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        return image.convert("RGB")

    def save(self, folder: Path) -> Path:
        """Write its bytes as they are, under its digest and its format's ending."""
        from PIL import Image

        content = self.read()
        found = str(Image.open(io.BytesIO(content), formats=_FORMATS).format)
        file = folder / f"{self.digest}.{found.lower() if found in _FORMATS else 'jpeg'}"  # MPO is a JPEG
        file.write_bytes(content)
        return file

    def fault(self) -> str | None:
        try:
            if not self.thumbnail:
                self.thumbnail = self.decode(at_least=64).resize((8, 8), reducing_gap=8).tobytes()
        except Exception as error:  # noqa: BLE001 (Pillow has no one kind for a damaged file)
            return f"its image cannot be used: {str(error).partition(' <_io')[0]}"
        return None

    def is_like(self, other: "Picture") -> bool:
        """Whether the other is this picture, perhaps scaled or encoded again."""
        if self.fault() or other.fault():
            return False
        own, others = (np.frombuffer(picture.thumbnail, np.uint8) for picture in (self, other))
        return bool(np.abs(own.astype(int) - others).max() < _COLOUR_TOLERANCE)


class Spool:
    """Keeps images in a temporary file, which goes when the last of them has gone."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="mvlm-images-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Picture:
        digest = hashlib.sha256(content).hexdigest()[:32]
        picture = _living.get(digest) or Picture(digest, self._write(content))
        return _living.setdefault(digest, picture)

    def _write(self, content: bytes) -> Callable[[], bytes]:
        with self._lock:
            start = self._file.seek(0, io.SEEK_END)
            self._file.write(content)
            self._file.flush()
        return partial(self._read, start, len(content))

    def _read(self, start: int, length: int) -> bytes:
        """Forked processes share the file's offset, so reading must not move it."""
        with mmap.mmap(self._file.fileno(), start + length, access=mmap.ACCESS_READ) as content:
            return content[start : start + length]
