"""The oddities of the shipped benchmarks' datasets: a function for each gives its rows as usual ones."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..errors import InputError
from ..items import LETTERS
from ..languages import ENGLISH
from ..text import words

Row = Mapping[str, Any]


class DatasetLayout(NamedTuple):
    convert: Callable[[Row], Iterator[Row]]
    reads: list[str]  # the dataset's columns
    gives: list[str]

    @property
    def mixes_languages(self) -> bool:
        return "language" in self.gives

    def plain_rows(self, row: Row, where: str) -> list[Row]:
        try:
            return list(self.convert(row))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = error if isinstance(error, InputError) else f"it is not in the usual layout ({error!r})."
            raise InputError(f"{where}: {cause}") from None


# By the words of a `Subset` such as ('Korean', 'South Korea').
_CVQA_CODES = {
    "amharic ethiopia": "am",
    "bengali india": "bn",
    "breton france": "br",
    "bulgarian bulgaria": "bg",
    "chinese china": "zh",
    "chinese singapore": "zh-sg",
    "egyptian arabic egypt": "ar-eg",
    "filipino philippines": "fil",
    "hindi india": "hi",
    "igbo nigeria": "ig",
    "indonesian indonesia": "id",
    "irish ireland": "ga",
    "japanese japan": "ja",
    "javanese indonesia": "jv",
    "kinyarwanda rwanda": "rw",
    "korean south korea": "ko",
    "malay malaysia": "ms",
    "marathi india": "mr",
    "minangkabau indonesia": "min",
    "mongolian mongolia": "mn",
    "norwegian norway": "no",
    "oromo ethiopia": "om",
    "portuguese brazil": "pt-br",
    "romanian romania": "ro",
    "russian russia": "ru",
    "sinhala sri lanka": "si",
    "spanish argentina": "es-ar",
    "spanish chile": "es-cl",
    "spanish colombia": "es-co",
    "spanish ecuador": "es-ec",
    "spanish mexico": "es-mx",
    "spanish spain": "es-es",
    "spanish uruguay": "es-uy",
    "sundanese indonesia": "su",
    "swahili kenya": "sw",
    "tamil india": "ta",
    "telugu india": "te",
    "urdu india": "ur-in",
    "urdu pakistan": "ur-pk",
}


def _cvqa(row: Row) -> Iterator[Row]:
    """Each of CVQA's rows is a question in one of 39 subsets, beside its English twin."""
    label = int(row["Label"])
    if label < 0:
        raise InputError(f"its `Label` is {label}: this copy withholds the answers, and cannot be scored.")
    shared = {"id": row["ID"], "answer": LETTERS[label], "category": row["Category"], "image": row["image"]}
    if code := _CVQA_CODES.get(" ".join(words(str(row["Subset"])))):
        yield shared | {"language": code, "question": row["Question"], "options": row["Options"]}
    twin = {"question": row["Translated Question"], "options": row["Translated Options"]}
    yield shared | {"language": ENGLISH} | twin


_M3EXAM_IMAGES = [f"image_{number}" for number in range(10)]
# The labels that Pangea takes off. It leaves `(E)` and `A．` on, so its prompts show those twice.
_LABEL = re.compile(r"^[(（]?[A-Da-d\d][)）.\s]+")  # \d has the Thai digits too
_PLACE = re.compile(r"\(image\)\[[^\]]+\]")


def _m3exam(row: Row) -> Iterator[Row]:
    """M3Exam keeps each exam's own labels, and places its images by their file names."""
    options = [_LABEL.sub("", option).strip() for option in row["options"]]
    texts = ["\n".join(row["background_description"] or ()), row["question_text"], *options]
    # The image columns have no names, so they are taken to be in reading order.
    places = list(dict.fromkeys(_PLACE.findall("\n".join(texts))))
    hint, question, *options = (
        _PLACE.sub(lambda place: f"<image {places.index(place[0]) + 1}>", text) for text in texts
    )
    gold = row["answer_text"].strip()
    yield {
        "hint": hint,
        "question": question,
        "options": options,
        "answer": LETTERS[int(gold) - 1] if gold.isdecimal() else gold,
        "category": row["subject_category"],
        "image": [row[column] for column in _M3EXAM_IMAGES if row[column] not in (None, "None")],
    }


def _marvl(row: Row) -> Iterator[Row]:
    """Pangea's copy of MaRVL, which its logs repeat, has each statement and its truth as a conversation."""
    asked, answer = (turn["value"] for turn in row["conversations"])
    statement = asked.split("Text:", 1)[-1].rsplit("Options:", 1)[0]
    yield {"id": row["id"], "question": statement.strip(), "answer": answer, "image": row["image"]}


def _mtvqa(row: Row) -> Iterator[Row]:
    """MTVQA's rows are images, each with its questions as a Python literal."""
    pairs, language = row["qa_pairs"], row["lang"].lower()
    try:
        pairs = ast.literal_eval(pairs.strip()) if isinstance(pairs, str) else pairs
    except (SyntaxError, ValueError):
        pairs = [{}]  # a row with no question, which is set aside and named
    for number, pair in enumerate(pairs):
        yield {
            "language": "ko" if language == "kr" else language,
            "id": f"{row['id']}_{number}",
            "question": str(pair.get("question", "")).strip(),
            "answer": [str(pair.get("answer", ""))],
            "image": row["image"],
        }


def _xmmmu(row: Row) -> Iterator[Row]:
    """xMMMU's options are a Python literal, into which translation has put line breaks."""
    has_options = row["question_type"] == "multiple-choice"
    yield {**row, "options": row["options"].replace("\n", " ") if has_options else []}


_XMMMU_COLUMNS = ["id", "question", "options", "answer", *(f"image_{number}" for number in range(1, 8))]

LAYOUTS = {
    "cvqa": DatasetLayout(
        _cvqa,
        reads=[
            *("ID", "Subset", "Question", "Options", "Label", "Category", "image"),
            *("Translated Question", "Translated Options"),
        ],
        gives=["language", "id", "question", "options", "answer", "category", "image"],
    ),
    "m3exam": DatasetLayout(
        _m3exam,
        reads=[
            *("question_text", "background_description", "options", "answer_text", "subject_category"),
            *_M3EXAM_IMAGES,
        ],
        gives=["hint", "question", "options", "answer", "category", "image"],
    ),
    "marvl": DatasetLayout(
        _marvl, reads=["id", "conversations", "image"], gives=["id", "question", "answer", "image"]
    ),
    "mtvqa": DatasetLayout(
        _mtvqa,
        reads=["id", "lang", "qa_pairs", "image"],
        gives=["language", "id", "question", "answer", "image"],
    ),
    "xmmmu": DatasetLayout(_xmmmu, reads=[*_XMMMU_COLUMNS, "question_type"], gives=_XMMMU_COLUMNS),
}
