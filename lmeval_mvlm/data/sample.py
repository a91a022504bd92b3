"""The built-in sample: small drawings whose gold answers are true by construction.

It shows that a set-up works. Its scores say nothing about the real benchmarks.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, permutations, product
from typing import Any

from ..pack.benchmarks import ROTATION_STRIDE, Benchmark, Source
from ..pack.errors import InputError
from ..pack.grouping import grouping_of
from ..pack.items import LETTERS, NO, YES
from ..pack.languages import Language
from ..pack.settings import SAMPLE
from ..pack.task_data import TaskData
from . import drawings
from .rows import RowReader
from .tables import table_of

Row = dict[str, Any]
Sentences = Mapping[str, Any]

_SHAPES = ("circle", "square", "triangle", "star")
_COLOURS = ("red", "blue", "green", "yellow")


def sample_task(benchmark: Benchmark, language: Language, source: Source) -> TaskData:
    table = table_of("the sample", sample_rows(benchmark, language))
    reader = RowReader(benchmark, language, source)
    columns = reader.finder.find(table)
    reader.add(table, columns, reader.rows(table, columns))
    return reader.finish({"kind": SAMPLE, "location": SAMPLE, "revision": None})


def sample_rows(benchmark: Benchmark, language: Language) -> list[dict[str, Any]]:
    """Raw rows in VLMEvalKit's layout, with `image` as bytes."""
    if not language.sample:
        raise InputError(f"No language file has a `sample` in {language.name}. Set `data` to your own data.")
    scenes, declared = benchmark.kind.sample_scenes, benchmark.about.get("sample")
    scene = grouping_of(benchmark).sample_scene or (declared if declared in scenes else scenes[0])
    rows = _SCENES[scene](language.sample, benchmark)
    return [{"index": index} | row for index, row in enumerate(rows)]


def _choice(image: bytes, question: str, options: Sequence[str], right: str, category: str) -> Row:
    lettered = dict(zip(LETTERS, options, strict=False))
    gold = LETTERS[options.index(right)]
    return {"question": question, **lettered, "answer": gold, "category": category, "image": image}


def _pair(image: bytes, name: str, true: str, false: str, category: str) -> Iterator[Row]:
    for question, gold in ((true, YES), (false, NO)):
        yield {"question": question, "answer": gold, "category": category, "image": image, "image_path": name}


def _circles(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    shapes = [sentences["shapes"][name] for name in _SHAPES]
    colours = [sentences["colours"][name] for name in _COLOURS]
    questions = [
        (
            drawings.shapes("triangle"),
            sentences["which_shape"],
            shapes,
            sentences["shapes"]["triangle"],
            "shape",
        ),
        (
            drawings.shapes("square", colour="red"),
            sentences["which_colour"],
            colours,
            sentences["colours"]["red"],
            "colour",
        ),
        (drawings.shapes("circle", "circle"), sentences["how_many"], ["1", "2", "3", "4"], "2", "counting"),
    ]
    for turn in range(4):
        for number, (image, question, options, right, category) in enumerate(questions):
            row = _choice(image, question, options[turn:] + options[:turn], right, category)
            yield row | {"index": number + turn * ROTATION_STRIDE}


def _charts(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    colours = _COLOURS[:3]
    options = [sentences["colours"][colour] for colour in colours]
    for heights in islice(permutations((80, 180, 290)), 5):
        image = drawings.bar_chart(*zip(colours, heights, strict=True))
        for key, height in (("tallest", max(heights)), ("shortest", min(heights))):
            row = _choice(image, sentences[key], options, options[heights.index(height)], f"{key} bar")
            yield row | {"hint": sentences["chart_hint"]}


def _arrows(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    options = [sentences["shapes"][name] for name in _SHAPES]
    for start, end in islice(permutations(_SHAPES, 2), 0, 10, 2):
        image = drawings.shapes(start, "arrow", end, colour="black")
        for key, right in (("arrow_to", end), ("arrow_from", start)):
            yield _choice(image, sentences[key], options, sentences["shapes"][right], "arrows")


def _names(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    """Colours and numbers, since a shape has too many names."""
    for count, (shape, colour) in enumerate(zip(_SHAPES, _COLOURS, strict=True), start=1):
        image, answer = drawings.shapes(shape, colour=colour), sentences["colours"][colour]
        yield {"question": sentences["which_colour"], "answer": answer, "category": "colour", "image": image}
        image = drawings.shapes(*["circle"] * count)
        yield {"question": sentences["how_many"], "answer": count, "category": "counting", "image": image}


def _objects(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    names = (*_SHAPES, "cross", "arrow")
    for turn, split in enumerate(benchmark.splits or [""]):
        for number, colour in enumerate(_COLOURS[:3]):
            shuffled = names[2 * number :] + names[: 2 * number]
            shown, absent = shuffled[:3], shuffled[3:]
            true, false = (
                sentences["exists"].format(sentences["shapes"][group[turn % 3]]) for group in (shown, absent)
            )
            yield from _pair(drawings.shapes(*shown, colour=colour), f"{number}.png", true, false, split)


def _colours(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    """The demo's. Each question is true as often as it is false, so a model has to look."""
    for number, (shape, (shown, other)) in enumerate(product(_SHAPES, permutations(_COLOURS, 2))):
        true, false = (sentences["colour"].format(sentences["colours"][name]) for name in (shown, other))
        yield from _pair(drawings.placed_shape(shape, shown, number), f"{number}.png", true, false, shape)


def _pairs(sentences: Sentences, benchmark: Benchmark) -> Iterator[Row]:
    def either(key: str, true: object, false: object) -> tuple[str, str]:
        return sentences[key].format(true), sentences[key].format(false)

    shape, colour = sentences["shapes"], sentences["colours"]
    scenes = {
        "existence": (drawings.shapes("star"), *either("exists", shape["star"], shape["circle"])),
        "count": (drawings.shapes("circle", "circle", "circle"), *either("count", 3, 5)),
        "position": (drawings.shapes("circle", "square"), sentences["left"], sentences["right"]),
        "color": (
            drawings.shapes("circle", colour="green"),
            *either("colour", colour["green"], colour["red"]),
        ),
        "posters": (drawings.poster("ORBIT"), *either("title", "ORBIT", "DELTA")),
        "celebrity": (drawings.face("SMILEY"), *either("name", "SMILEY", "ROBOT")),
        "scene": (drawings.sunny_landscape("forestgreen"), sentences["day"], sentences["night"]),
        "landmark": (
            drawings.sunny_landscape("khaki", pyramid=True),
            sentences["pyramid"],
            sentences["bridge"],
        ),
        "artwork": (drawings.painting_of_rectangles(), sentences["rectangles"], sentences["circles"]),
        "OCR": (drawings.writing("TAXI"), *either("word", "TAXI", "HOTEL")),
        "commonsense_reasoning": (drawings.red_traffic_light(), sentences["stop"], sentences["go"]),
        "numerical_calculation": (drawings.writing("2 + 3 ="), *either("result", 5, 7)),
        "text_translation": (drawings.writing("AQUA"), sentences["water"], sentences["fire"]),
        "code_reasoning": (drawings.writing("print(2 * 4)"), *either("output", 8, 6)),
    }
    for subtask, other in zip(benchmark.parts, cycle(scenes.values())):
        image, true, false = scenes.get(subtask, other)
        yield from _pair(image, f"{subtask}/0.png", true, false, subtask)


_SCENES = {
    "circles": _circles,
    "charts": _charts,
    "arrows": _arrows,
    "names": _names,
    "objects": _objects,
    "colours": _colours,
    "pairs": _pairs,
}
