"""The built-in sample: small drawings whose gold answers are true by construction.

It shows that a set-up works. Its scores say nothing about the real benchmarks.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, permutations
from typing import Any

from ..pack.benchmarks import ROTATION_STRIDE, Benchmark
from ..pack.errors import InputError
from ..pack.items import LETTERS, NO, YES
from ..pack.kinds import CHOICE, CIRCULAR
from ..pack.languages import Language
from . import drawings

Row = dict[str, Any]
Sentences = Mapping[str, Any]

_SHAPES = ("circle", "square", "triangle", "star")
_COLOURS = ("red", "blue", "green", "yellow")


def sample_rows(benchmark: Benchmark, language: Language) -> list[dict[str, Any]]:
    """Raw rows in VLMEvalKit's layout, with `image` as bytes."""
    if not language.sample:
        raise InputError(f"The {language.name} language file has no `sample`. Set `data` to your own data.")
    say = language.sample
    if benchmark.kind == CIRCULAR:
        rows = circles(say)
    elif benchmark.kind == CHOICE:
        rows = arrows(say) if benchmark.about.get("sample") == "arrows" else charts(say)
    elif benchmark.subtasks:
        rows = pairs(say, benchmark.parts)
    else:
        rows = objects(say, benchmark.splits or [""])
    return [{"index": index} | row for index, row in enumerate(rows)]


def _choice(image: bytes, question: str, options: Sequence[str], right: str, category: str) -> Row:
    lettered = dict(zip(LETTERS, options, strict=False))
    gold = LETTERS[options.index(right)]
    return {
        "question": question,
        **lettered,
        "answer": gold,
        "category": category,
        "image": image,
    }


def _pair(image: bytes, name: str, true: str, false: str, category: str) -> Iterator[Row]:
    for question, gold in ((true, YES), (false, NO)):
        yield {
            "question": question,
            "answer": gold,
            "category": category,
            "image": image,
            "image_path": name,
        }


def circles(say: Sentences) -> Iterator[Row]:
    shapes = [say["shapes"][name] for name in _SHAPES]
    colours = [say["colours"][name] for name in _COLOURS]
    questions = [
        (
            drawings.shapes("triangle"),
            say["which_shape"],
            shapes,
            say["shapes"]["triangle"],
            "shape",
        ),
        (
            drawings.shapes("square", colour="red"),
            say["which_colour"],
            colours,
            say["colours"]["red"],
            "colour",
        ),
        (
            drawings.shapes("circle", "circle"),
            say["how_many"],
            ["1", "2", "3", "4"],
            "2",
            "counting",
        ),
    ]
    for turn in range(4):
        for number, (image, question, options, right, category) in enumerate(questions):
            rotated = options[turn:] + options[:turn]
            yield _choice(image, question, rotated, right, category) | {
                "index": number + turn * ROTATION_STRIDE
            }


def charts(say: Sentences) -> Iterator[Row]:
    colours = _COLOURS[:3]
    options = [say["colours"][colour] for colour in colours]
    for heights in islice(permutations((80, 180, 290)), 5):
        image = drawings.bar_chart(*zip(colours, heights, strict=True))
        for key, height in (("tallest", max(heights)), ("shortest", min(heights))):
            row = _choice(image, say[key], options, options[heights.index(height)], f"{key} bar")
            yield row | {"hint": say["chart_hint"]}


def arrows(say: Sentences) -> Iterator[Row]:
    options = [say["shapes"][name] for name in _SHAPES]
    for start, end in islice(permutations(_SHAPES, 2), 0, 10, 2):
        image = drawings.shapes(start, "arrow", end, colour="black")
        for key, right in (("arrow_to", end), ("arrow_from", start)):
            yield _choice(image, say[key], options, say["shapes"][right], "arrows")


def objects(say: Sentences, splits: Sequence[str]) -> Iterator[Row]:
    names = (*_SHAPES, "cross", "arrow")
    for turn, split in enumerate(splits):
        for number, colour in enumerate(_COLOURS[:3]):
            shuffled = names[2 * number :] + names[: 2 * number]
            shown, absent = shuffled[:3], shuffled[3:]
            true, false = (say["exists"].format(say["shapes"][group[turn % 3]]) for group in (shown, absent))
            yield from _pair(
                drawings.shapes(*shown, colour=colour),
                f"{number}.png",
                true,
                false,
                split,
            )


def pairs(say: Sentences, subtasks: Sequence[str]) -> Iterator[Row]:
    def either(key: str, true: object, false: object) -> tuple[str, str]:
        return say[key].format(true), say[key].format(false)

    shape, colour = say["shapes"], say["colours"]
    scenes = {
        "existence": (
            drawings.shapes("star"),
            *either("exists", shape["star"], shape["circle"]),
        ),
        "count": (
            drawings.shapes("circle", "circle", "circle"),
            *either("count", 3, 5),
        ),
        "position": (drawings.shapes("circle", "square"), say["left"], say["right"]),
        "color": (
            drawings.shapes("circle", colour="green"),
            *either("colour", colour["green"], colour["red"]),
        ),
        "posters": (drawings.poster("ORBIT"), *either("title", "ORBIT", "DELTA")),
        "celebrity": (drawings.face("SMILEY"), *either("name", "SMILEY", "ROBOT")),
        "scene": (drawings.sunny_landscape("forestgreen"), say["day"], say["night"]),
        "landmark": (
            drawings.sunny_landscape("khaki", pyramid=True),
            say["pyramid"],
            say["bridge"],
        ),
        "artwork": (
            drawings.painting_of_rectangles(),
            say["rectangles"],
            say["circles"],
        ),
        "OCR": (drawings.writing("TAXI"), *either("word", "TAXI", "HOTEL")),
        "commonsense_reasoning": (drawings.red_traffic_light(), say["stop"], say["go"]),
        "numerical_calculation": (drawings.writing("2 + 3 ="), *either("result", 5, 7)),
        "text_translation": (drawings.writing("AQUA"), say["water"], say["fire"]),
        "code_reasoning": (drawings.writing("print(2 * 4)"), *either("output", 8, 6)),
    }
    for subtask, other in zip(subtasks, cycle(scenes.values())):
        image, true, false = scenes.get(subtask, other)
        yield from _pair(image, f"{subtask}/0.png", true, false, subtask)
