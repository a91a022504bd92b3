"""lm-eval's sample logs, of our tasks or of any other task on these benchmarks."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...pack.errors import InputError
from ..folder import results_beside

Sample = dict[str, Any]

_OUR_DOC_KEYS = {"benchmark", "language", "gold"}


def log_lines(path: Path) -> Iterator[Sample]:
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


def log_documents(path: Path) -> list[Sample]:
    """One line for each document, in their order."""
    samples: dict[int, Sample] = {}
    for sample in log_lines(path):
        if as_row(samples.setdefault(sample["doc_id"], sample)) != as_row(sample):
            raise InputError(f"{path} mixes several logs. Score each on its own.")
    return [samples[place] for place in sorted(samples)]


def is_ours(sample: Sample) -> bool:
    return _OUR_DOC_KEYS.issubset(sample["doc"])


def as_row(sample: Sample) -> dict[str, Any]:
    """The document's own columns with its reply. In a log, an image is only a hash or a description."""
    row = {column: cell for column, cell in sample["doc"].items() if column != "image"}
    return row | {"prediction": sample["resps"][0][0]}


def earlier_results(log: Path) -> dict[str, Any] | None:
    if not (file := results_beside(log)):
        return None
    try:
        return dict(json.loads(file.read_bytes()))
    except ValueError as error:
        raise InputError(f"{file} is damaged ({error}). Move it away to score the log alone.") from None


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
