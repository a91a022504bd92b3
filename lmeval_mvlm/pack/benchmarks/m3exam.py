"""M3Exam keeps each exam's own labels, and places its images by their file names."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..items import LETTERS

_IMAGES = [f"image_{number}" for number in range(10)]
READS = ("question_text", "background_description", "options", "answer_text", "subject_category", *_IMAGES)
GIVES = ("hint", "question", "options", "answer", "category", "image")

# The labels that Pangea takes off. It leaves `(E)` and `A．` on, so its prompts show those twice.
_LABEL = re.compile(r"^[(（]?[A-Da-d\d][)）.\s]+")  # \d has the Thai digits too
_PLACE = re.compile(r"\(image\)\[[^\]]+\]")


def plain_rows(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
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
        "image": [row[column] for column in _IMAGES if row[column] not in (None, "None")],
    }
