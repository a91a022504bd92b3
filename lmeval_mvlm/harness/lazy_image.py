"""A Pillow image that holds no pixels, because lm-eval builds every request before it sends the first."""

from typing import Any
from weakref import WeakKeyDictionary

from PIL import Image

from ..pack.images import Picture

# About 1 GB. Stock back ends come back to an image at scattered times, so recent ones stay decoded.
_KEPT_PIXELS = 250_000_000
_decoded = WeakKeyDictionary[Picture, Image.Image]()


class LazyImage(Image.Image):
    """Any back end can use it as an RGB image. One that reads `picture` need never touch the pixels."""

    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self.picture, self._mode = picture, "RGB"
        self.readonly = 1  # Pillow then copies the shared pixels before it writes
        del self._im, self._size

    def __getattr__(self, name: str) -> Any:
        if name not in ("_im", "_size"):
            raise AttributeError(name)
        if self.picture not in _decoded:
            while sum(it.width * it.height for it in _decoded.values()) > _KEPT_PIXELS:
                del _decoded[next(iter(_decoded))]
            _decoded[self.picture] = self.picture.decode()
        return getattr(_decoded[self.picture], name)
