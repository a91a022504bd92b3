"""Images, known by the digest of their bytes and decoded only when pixels are needed.

Pillow is imported inside functions: lm-eval loads task code without it.
"""

import hashlib
import io
import tempfile
import threading
import weakref
from typing import TYPE_CHECKING

from .errors import InputError


if TYPE_CHECKING:
    from PIL.Image import Image

# Below the size at which Pillow starts to warn of decompression bombs.
MAX_PIXELS = 80_000_000
# Some of Pillow's other formats hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
# An image that other loaded data has too, such as another language's, is not kept again.
_living = weakref.WeakValueDictionary[str, "Picture"]()


class Spool:
    """A benchmark's images come to gigabytes, so their bytes wait in a file that goes with the last."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(prefix="mvlm-images-")  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def keep(self, content: bytes) -> "Picture":
        digest = hashlib.sha256(content).hexdigest()[:32]
        with self.lock:
            if (picture := _living.get(digest)) is None:
                start = self.file.seek(0, io.SEEK_END)
                picture = Picture(digest, self, start, self.file.write(content))
        return _living.setdefault(digest, picture)


class Picture:
    def __init__(self, digest: str, spool: Spool, start: int, length: int) -> None:
        self.digest = digest
        self._spool, self._start, self._length = spool, start, length
        self._sound = False

    def read(self) -> bytes:
        """The image file as the source had it."""
        with self._spool.lock:
            self._spool.file.seek(self._start)
            return self._spool.file.read(self._length)

    def decode(self, at_least: int | None = None) -> "Image":
        """The pixels that a model sees: upright RGB, with transparency on white.

        For a thumbnail, `at_least` lets a JPEG be decoded at a smaller size.
        """
        from PIL import Image, ImageOps

        image = self._open(at_least)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            # Pillow clips 16-bit grey to white on conversion instead of scaling it.
            image = image.convert("I").point(lambda value: value / 257).convert("L")
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")

    def fault(self) -> str | None:
        """Why the image cannot be used, or None."""
        from PIL import UnidentifiedImageError
        from PIL.Image import DecompressionBombError

        try:
            if not self._sound:
                self._open().verify()
                self._open(at_least=1).load()  # a JPEG is still read to its end
        except UnidentifiedImageError:
            return "its image is not an image file"
        except (OSError, SyntaxError, ValueError, DecompressionBombError) as why:
            return f"its image cannot be used: {why}"
        self._sound = True
        return None

    def _open(self, at_least: int | None = None) -> "Image":
        from PIL import Image

        image = Image.open(io.BytesIO(self.read()), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            size = f"{image.width}×{image.height}"
            raise InputError(f"it has {size} pixels, over the limit of {MAX_PIXELS:,}")
        if at_least:
            image.draft(None, (at_least, at_least))
        return image
