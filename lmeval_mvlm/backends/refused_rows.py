"""Requests that can never be answered: how many a task may have, and which rows they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .contract import Reply, RunError

_TOLERATED_SHARE = 0.005
_ROWS_SHOWN, _CAUSES_SHOWN = 20, 3

Row = Mapping[str, str]


def row_of(request: Any) -> dict[str, str]:
    """The task and id of one of lm-eval's requests."""
    return {"task": str(request.task_name), "id": str(request.doc.get("id", request.doc_id))}


def refused_rows(requests: Sequence[Any], replies: Sequence[Reply]) -> list[Row]:
    """Each with its cause. Too many in one task stop the run."""
    refused: list[Row] = [
        row_of(request) | {"cause": reply.refusal}
        for request, reply in zip(requests, replies, strict=True)
        if reply.refusal is not None
    ]
    sizes = Counter(str(request.task_name) for request in requests)
    counts = Counter(row["task"] for row in refused)
    if excess := [row for row in refused if counts[row["task"]] > _TOLERATED_SHARE * sizes[row["task"]]]:
        raise RunError(
            f"More than {_TOLERATED_SHARE:.1%} of a task's rows were refused, so nothing is scored. "
            f"{describe_refused(excess)} Mend the cause, or take those rows out of the data."
        )
    return refused


def describe_refused(rows: Sequence[Row]) -> str:
    causes = [cause.rstrip(".") for cause, _ in Counter(row["cause"] for row in rows).most_common()]
    return f"Rows: {name_rows(rows)}. Cause: {_first(causes, _CAUSES_SHOWN, '; ')}."


def name_rows(rows: Iterable[Row]) -> str:
    ids = defaultdict(list)
    for row in rows:
        ids[row["task"]].append(row["id"])
    return "; ".join(f"{task} {_first(them, _ROWS_SHOWN, ', ')}" for task, them in ids.items())


def _first(names: Sequence[str], most: int, separator: str) -> str:
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
