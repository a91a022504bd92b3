"""What `evaluate` costs when it is called again and again, and what a subset saves.

    python benchmarks/calls.py [DATA] [--only calls|subset|suite]

calls:  twenty calls on a model in memory, with real questions in five languages.
subset: the model's time for 10% of the real ScienceQA and MME rows, and for all of them.
suite:  later calls on 10% of data as large as the suite but of tiny images, without the model's passes.
"""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import overhead
import psutil
import workloads
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_mvlm import evaluate
from lmeval_mvlm.backends.hf.engine import TransformersEngine

CALLS = 20


def timed(ask: Callable[..., Any], **options: Any) -> tuple[float, float, int]:
    """The seconds that the model took, the rest up to the scores, and the number of rows."""
    with TemporaryDirectory() as out:
        started = time.perf_counter()
        assert len(ask(out=out, **options).scores)
        whole = time.perf_counter() - started
        (file,) = Path(out).glob("*/results_*.json")
        tally = json.loads(file.read_bytes())["config"]["mvlm"]
    return tally["seconds"], whole - tally["seconds"], tally["replies"]


def repeat(ask: Callable[..., Any], calls: int) -> None:
    models, rests, sizes = [], [], []
    for _ in range(calls):
        model, rest, rows = timed(ask)
        models.append(model), rests.append(rest), sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(
        f"{calls} calls of {rows:,} rows, each {median(models):.1f} s of the model's. The first adds "
        f"{rests[0]:.2f} s, a later one {median(rests[1:]):.2f} s (at most {max(rests[1:]):.2f}).\n"
        f"Resident MB after each: {' '.join(f'{size:.0f}' for size in sizes)}"
    )


def subset(ask: Callable[..., Any]) -> None:
    ask = partial(ask, tasks="scienceqa_en,mme_en")
    timed(ask, limit=1)  # the first pass of a process is slow
    (part, _, some), (whole, _, rows) = timed(ask, subset=0.1), timed(ask)
    print(
        f"A 10% subset: {some} of {rows} rows, {part:.1f} of {whole:.1f} s of the model's: {part / whole:.1%}"
    )


def suite(ask: Callable[..., Any]) -> None:
    """A later call reads no image outside the model's time, so their size does not matter."""
    with TemporaryDirectory() as data, patch.object(TransformersEngine, "answer", overhead.IdleEngine.answer):
        overhead.write_data(Path(data), 1, width=16)
        repeat(partial(ask, data=data, subset=0.1), 10)


def main() -> None:
    parser = workloads.parser(__doc__)
    parser.add_argument("--only", choices=("calls", "subset", "suite"))
    given = parser.parse_args()
    workloads.quieten()
    model = AutoModelForImageTextToText.from_pretrained(given.model, dtype="float32")
    processor = AutoProcessor.from_pretrained(given.model, do_image_splitting=False)
    ask = partial(evaluate, model, processor, data=given.data / "items", prompt="short", max_new_tokens=4)
    if given.only in (None, "calls"):
        repeat(partial(ask, tasks="pope,mme_en", limit=2), CALLS)
    if given.only in (None, "subset"):
        subset(ask)
    if given.only in (None, "suite"):
        suite(ask)


if __name__ == "__main__":
    main()
