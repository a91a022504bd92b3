"""A check's findings, for the terminal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...pack.load.task_data import Fault
from ..declared import parse_task
from ..judging.faults import changes_score
from . import TaskCheck

_ROWS_EXPLAINED = 3
_IDS_LISTED = 100


def describe(task: str, check: TaskCheck) -> str:
    return _printable(
        [f"{task}: {'FAULTS' if check.exit_code else 'ok'}", *_findings(check, check.source or {})]
    )


def describe_errors(errors: dict[str, str]) -> Iterator[str]:
    """Why tasks cannot be loaded. A cause that hits several is said once, in the words of the first."""
    by_cause = defaultdict(list)
    for task, error in errors.items():
        benchmark, language = parse_task(task)
        own = [
            task,
            benchmark.name,
            language.name,
            (benchmark.source(language.code) or {}).get("dataset", task),
        ]
        by_cause[
            re.sub("|".join(map(re.escape, own[::-1])), "", error.splitlines()[0].replace(task, ""))
        ].append(task)
    for first, *others in by_cause.values():
        same = [f"  The same cause stops {', '.join(others)}."] if others else []
        yield _printable(
            [f"{first}: cannot be loaded", *(f"  {it}" for it in errors[first].splitlines()), *same]
        )


def _printable(lines: list[str]) -> str:
    """Ids and column names come from the data, and must not reach the terminal as control codes."""
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _findings(check: TaskCheck, source: dict[str, Any]) -> Iterator[str]:
    yield f"  source  {_place(source)}"
    if "english" in source:
        yield f"  over    {_place(source['english'])}, matched by {source['match']}"
    if layout := source.get("layout"):
        columns = ", ".join(f"{role}={_names(it)}" for role, it in layout["columns"].items())
        golds = f"; golds as {layout['answers']}" if "answers" in layout else ""
        yield f"  layout  {columns}{golds}"
    counted = f", counting as {check.counted_rows:,}" if check.counted_rows != check.rows else ""
    published = f" (published: {check.published_rows:,})" if check.published_rows else ""
    yield f"  rows    {check.rows:,}{counted}{published}, on {check.images:,} images"
    for note in check.notes:
        yield f"  note    {note}"
    by_kind: dict[str, list[Fault]] = defaultdict(list)
    for fault in check.faults:
        by_kind[fault.kind].append(fault)
    for kind, faults in sorted(by_kind.items(), key=lambda pair: not changes_score(pair[0])):
        yield f"  {'fault' if changes_score(kind) else 'note '}   {kind}: {len(faults):,}"
        if len(faults) == check.rows > 1 and len({fault.detail for fault in faults}) == 1:
            yield f"            every row: {faults[0].detail}"
            continue
        for fault in faults[:_ROWS_EXPLAINED]:
            yield f"            {fault.id}: {fault.detail}"
        rest = faults[_ROWS_EXPLAINED:]
        if len(faults) > _IDS_LISTED:
            yield f"            and {len(rest):,} more, which --json lists"
        elif rest:
            yield f"            also {', '.join(fault.id for fault in rest)}"


def _names(columns: str | list[str]) -> str:
    return columns if isinstance(columns, str) else "|".join(columns)


def _place(source: dict[str, Any]) -> str:
    details = "".join(f", {key} {source[key]}" for key in ("config", "split", "revision") if source.get(key))
    return "the built-in sample" if source["location"] == "sample" else f"{source['location']}{details}"
