"""lm-eval's sample logs, of our tasks or of any other task on these benchmarks."""

import json
from pathlib import Path
from typing import Any

from ..pack.errors import InputError

Sample = dict[str, Any]

_OUR_DOC_KEYS = {"benchmark", "language", "gold"}


def read_log(path: Path) -> list[Sample]:
    """One sample for each document, with its `readings` by filter. Empty if the file is no log."""
    samples: dict[int, Sample] = {}
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.isspace():
                continue
            match _parsed(line):
                case {"doc_id": int(place), "doc": dict(), "resps": [[str(), *_]]} as sample:
                    first = samples.setdefault(place, sample)
                    if first is not sample and as_row(first) != as_row(sample):
                        problem = "the file mixes several logs. Score each on its own"
                        raise InputError(f"{path}, line {number}: {problem}.")
                    readings = first.setdefault("readings", {})
                    readings[sample.get("filter")] = next(iter(sample.get("filtered_resps", ())), None)
                case {"doc_id": _, "resps": _}:
                    raise InputError(f"{path}, line {number} is not a document with a generated reply.")
                case _ if samples:
                    raise InputError(f"{path}, line {number} is cut short or is not part of this sample log.")
                case _:
                    return []
    return [samples[place] for place in sorted(samples)]


def is_ours(sample: Sample) -> bool:
    return _OUR_DOC_KEYS.issubset(sample["doc"])


def as_row(sample: Sample) -> dict[str, Any]:
    """The document's own columns with its reply. In a log, an image is only a hash or a description."""
    row = {column: cell for column, cell in sample["doc"].items() if column != "image"}
    return row | {"prediction": sample["resps"][0][0]}


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
