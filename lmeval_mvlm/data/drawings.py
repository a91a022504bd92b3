"""The sample's pictures, as PNG bytes."""

import io
import math
from collections.abc import Sequence
from functools import cache
from random import Random

from PIL import Image, ImageDraw, ImageFont

SIDE = 384
_MIDDLE = SIDE // 2

Point = tuple[float, float]


def _ring(corners: int, radii: Sequence[float]) -> list[Point]:
    angles = [2 * math.pi * step / corners for step in range(corners)]
    return [
        (math.sin(angle) * radii[step % len(radii)], -math.cos(angle) * radii[step % len(radii)])
        for step, angle in enumerate(angles)
    ]


def _mirrored(upper_half: list[Point]) -> list[Point]:
    return upper_half + [(x, -y) for x, y in reversed(upper_half)]


_OUTLINES = {
    "circle": _ring(90, [1]),
    "square": _mirrored([(-0.85, -0.85), (0.85, -0.85)]),
    "triangle": _ring(3, [1.1]),
    "star": _ring(10, [1.1, 0.45]),
    "cross": _mirrored([(-1, -0.3), (-0.3, -0.3), (-0.3, -1), (0.3, -1), (0.3, -0.3), (1, -0.3)]),
    "arrow": _mirrored([(-1, -0.2), (0.2, -0.2), (0.2, -0.6), (1, 0)]),
}


class _Canvas:
    def __init__(self, background: str = "white") -> None:
        self.image = Image.new("RGB", (SIDE, SIDE), background)
        self.pen = ImageDraw.Draw(self.image)

    def shape(self, name: str, colour: str, x: float, y: float, radius: float) -> None:
        self.pen.polygon([(x + radius * dx, y + radius * dy) for dx, dy in _OUTLINES[name]], fill=colour)

    def text(self, text: str, y: float, colour: str = "black", size: int = 56) -> None:
        self.pen.text((_MIDDLE, y), text, fill=colour, font=ImageFont.load_default(size), anchor="mm")

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.image.save(buffer, "PNG")
        return buffer.getvalue()


@cache
def shapes(*names: str, colour: str = "blue") -> bytes:
    """The shapes in a row, from left to right."""
    canvas = _Canvas()
    cell = SIDE / len(names)
    for place, name in enumerate(names):
        canvas.shape(name, colour, cell * (place + 0.5), _MIDDLE, cell * 0.36)
    return canvas.png()


@cache
def placed_shape(name: str, colour: str, seed: int) -> bytes:
    """One shape, whose place and size follow from `seed`."""
    canvas, random = _Canvas(), Random(seed)
    x, y, radius = random.randint(140, 244), random.randint(140, 244), random.randint(70, 120)
    canvas.shape(name, colour, x, y, radius)
    return canvas.png()


@cache
def bar_chart(*bars: tuple[str, int]) -> bytes:
    """One bar for each (colour, height in pixels)."""
    canvas = _Canvas()
    for place, (colour, height) in enumerate(bars):
        canvas.pen.rectangle((64 + 100 * place, 344 - height, 134 + 100 * place, 344), fill=colour)
    canvas.pen.line([(40, 30), (40, 344), (360, 344)], fill="black", width=3)
    return canvas.png()


@cache
def writing(text: str) -> bytes:
    canvas = _Canvas()
    canvas.text(text, _MIDDLE)
    return canvas.png()


@cache
def poster(title: str) -> bytes:
    canvas = _Canvas("navy")
    canvas.text(title, 70, "white")
    canvas.shape("star", "gold", _MIDDLE, 245, 100)
    return canvas.png()


@cache
def face(name: str) -> bytes:
    canvas = _Canvas()
    canvas.shape("circle", "gold", _MIDDLE, 150, 110)
    for x in (152, 232):
        canvas.shape("circle", "black", x, 120, 12)
    canvas.pen.arc((132, 110, 252, 220), 20, 160, fill="black", width=8)
    canvas.text(name, 320)
    return canvas.png()


@cache
def sunny_landscape(ground: str, pyramid: bool = False) -> bytes:
    canvas = _Canvas("skyblue")
    canvas.shape("circle", "yellow", 320, 64, 40)
    canvas.pen.rectangle((0, 270, SIDE, SIDE), fill=ground)
    if pyramid:
        canvas.pen.polygon([(40, 310), (180, 110), (240, 325)], fill="goldenrod")
        canvas.pen.polygon([(240, 325), (180, 110), (330, 295)], fill="saddlebrown")
    return canvas.png()


@cache
def painting_of_rectangles() -> bytes:
    canvas = _Canvas()
    blocks = {"red": (110, 0, SIDE, 260), "blue": (0, 260, 110, SIDE), "yellow": (300, 260, SIDE, SIDE)}
    for colour, block in blocks.items():
        canvas.pen.rectangle(block, fill=colour, outline="black", width=6)
    return canvas.png()


@cache
def red_traffic_light() -> bytes:
    canvas = _Canvas()
    canvas.pen.rounded_rectangle((132, 30, 252, 354), 20, fill="black")
    for y, colour in ((90, "red"), (192, "dimgray"), (294, "dimgray")):
        canvas.shape("circle", colour, _MIDDLE, y, 42)
    return canvas.png()
