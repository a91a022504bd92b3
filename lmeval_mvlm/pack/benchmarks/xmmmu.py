"""xMMMU's options are a Python literal, into which translation has put line breaks."""

from collections.abc import Iterator, Mapping
from typing import Any

_KEPT = ("id", "question", "answer", *(f"image_{number}" for number in range(1, 8)))
READS = (*_KEPT, "options", "question_type")
GIVES = (*_KEPT, "options")


def plain_rows(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    has_options = row["question_type"] == "multiple-choice"
    yield {**row, "options": row["options"].replace("\n", " ") if has_options else []}
