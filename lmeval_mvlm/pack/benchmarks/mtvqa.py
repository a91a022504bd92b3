"""MTVQA's rows are images, each with its questions as a Python literal."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

READS = ("id", "lang", "qa_pairs", "image")
GIVES = ("language", "id", "question", "answer", "image")


def plain_rows(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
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
