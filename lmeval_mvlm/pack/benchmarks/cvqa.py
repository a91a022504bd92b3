"""Each of CVQA's rows is a question in one of 39 subsets, beside its English twin."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import InputError
from ..items import LETTERS
from ..languages import ENGLISH
from ..text import words

READS = (
    *("ID", "Subset", "Question", "Options", "Translated Question", "Translated Options", "Label", "image"),
    "Category",
)
GIVES = ("language", "id", "question", "options", "answer", "category", "image")

# By the words of a `Subset` such as ('Korean', 'South Korea').
_CODES = {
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


def plain_rows(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    label = int(row["Label"])
    if label < 0:
        raise InputError(f"its `Label` is {label}: this copy withholds the answers, and cannot be scored.")
    shared = {"id": row["ID"], "answer": LETTERS[label], "category": row["Category"], "image": row["image"]}
    if code := _CODES.get(" ".join(words(str(row["Subset"])))):
        yield shared | {"language": code, "question": row["Question"], "options": row["Options"]}
    twin = {"question": row["Translated Question"], "options": row["Translated Options"]}
    yield shared | {"language": ENGLISH} | twin
