"""Pangea's copy of MaRVL, which its logs repeat, has each statement and its truth as a conversation."""

from collections.abc import Iterator, Mapping
from typing import Any

READS = ("id", "conversations", "image")
GIVES = ("id", "question", "answer", "image")


def plain_rows(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    asked, answer = (turn["value"] for turn in row["conversations"])
    statement = asked.split("Text:", 1)[-1].rsplit("Options:", 1)[0]
    yield {"id": row["id"], "question": statement.strip(), "answer": answer, "image": row["image"]}
