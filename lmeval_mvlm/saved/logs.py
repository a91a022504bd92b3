"""lm-eval's sample logs, of our tasks or of any other task on these benchmarks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..pack.errors import InputError
from ..pack.items import LETTERS
from ..runs.folder import results_beside
from ..runs.logs import LogLine

_OUR_DOC_KEYS = {"benchmark", "language", "gold"}

# What some tasks keep of the doc beside each row's score.
_KEPT = {"index", "question_id", "question", "hint", "category", *LETTERS}
_OPTIONS = re.compile(r"(?s)(.*)\nA\. (.*\nB\. [^\n]*)(.*)")
_INSTRUCTION = re.compile(r"\nAnswer [^\n]*$")


def log_lines(path: Path) -> Iterator[LogLine]:
    """A log has a line for each document and filter. Nothing comes of a file that is no log."""
    is_log = False
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.isspace():
                continue
            match _parsed(line):
                case {"doc_id": int(), "doc": dict(), "resps": [[str(), *_]]} as sample:
                    is_log = True
                    yield sample
                case {"doc_id": _, "resps": _}:
                    raise InputError(f"{path}, line {number} is not a document with a generated reply.")
                case _ if is_log:
                    raise InputError(f"{path}, line {number} is cut short or is not part of this sample log.")
                case _:
                    return


def log_documents(path: Path) -> list[LogLine]:
    """One line for each document, in their order."""
    samples: dict[int, LogLine] = {}
    for sample in log_lines(path):
        if as_row(samples.setdefault(sample["doc_id"], sample)) != as_row(sample):
            raise InputError(f"{path} mixes several logs. Score each on its own.")
    return [samples[place] for place in sorted(samples)]


def is_ours(sample: LogLine) -> bool:
    return _OUR_DOC_KEYS.issubset(sample["doc"])


def as_row(sample: LogLine) -> dict[str, Any]:
    """The document's own columns with its reply. In a log, an image is only a hash or a description."""
    row = {column: cell for column, cell in sample["doc"].items() if column != "image"}
    return row | {"prediction": sample["resps"][0][0]}


def earlier_results(log: Path) -> dict[str, Any] | None:
    if not (file := results_beside(log)):
        return None
    try:
        return dict(json.loads(file.read_bytes()))
    except (RecursionError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error}). Move it away to score the log alone.") from None


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (RecursionError, ValueError):
        return None


def lmms_rows(path: Path, of_split: bool) -> list[dict[str, Any]]:
    """In the order of their dataset. Nothing comes of a file that is no such log."""
    from ..data.tables import JSON

    rows: dict[int, dict[str, Any]] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                sample = None if line.isspace() else JSON.decode(line)
            except (RecursionError, ValueError):
                sample = line
            match sample:
                case None:
                    continue
                case {"doc_id": int(place), "input": _, "target": _, "filtered_resps": _}:
                    row = _row(sample, of_split) | {"prediction": _reply(sample, f"{path}, line {number}")}
                    if rows.setdefault(place, row) != row:
                        raise InputError(f"{path} mixes several logs. Score each on its own.")
                case _ if rows:
                    raise InputError(f"{path}, line {number} is cut short or is not part of this sample log.")
                case _:
                    break
    return [rows[place] for place in sorted(rows)]


def _reply(sample: LogLine, where: str) -> str:
    """`resps` is left out where no filter changed it."""
    reply = sample.get("resps", sample["filtered_resps"])
    while isinstance(reply, list) and len(reply) == 1:
        [reply] = reply
    if not isinstance(reply, str):
        raise InputError(f"{where} does not have one generated reply.")
    return reply


def _row(sample: LogLine, of_split: bool) -> dict[str, Any]:
    if isinstance(sample.get("doc"), dict):
        return {column: cell for column, cell in sample["doc"].items() if column != "image"}
    scores = [it for it in sample.values() if isinstance(it, dict)]
    kept = {name: it for score in scores for name, it in score.items() if name in _KEPT}
    asked = {} if "question" in kept else _asked(str(sample["input"]))
    # Within a split, the benchmark's own number is unique, and is what the data has.
    index = kept.get("question_id", sample["doc_id"]) if of_split else sample["doc_id"]
    return {"index": index, "answer": sample["target"]} | asked | kept


def _asked(prompt: str) -> dict[str, str]:
    prompt = _INSTRUCTION.sub("", prompt)
    if not (found := _OPTIONS.fullmatch(prompt)):
        return {"question": prompt}
    options = re.split(r"\n[B-Z]\. ", found[2] + found[3])
    return {"question": found[1], **dict(zip(LETTERS, options, strict=False))}
