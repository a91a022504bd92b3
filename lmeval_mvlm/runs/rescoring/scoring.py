"""Score saved replies with the code that a live run uses."""

import json
from collections.abc import Iterable
from typing import Any

from ...data.added_settings import SUBSET
from ...pack.benchmarks import CIRCULAR, Benchmark
from ...pack.items import Item
from ...pack.metrics import Outcome, get_metric
from ...pack.readers import READERS, read_doc
from ...pack.settings import Settings
from .saved_files import SavedFile
from .saved_rows import Saved, read_saved

Results = dict[str, Any]


def score_files(files: Iterable[SavedFile], settings: Settings) -> list[Results]:
    """What `simple_evaluate` would return for a model that gave these replies, for each set-up."""
    runs: dict[str, Results] = {}
    for file in files:
        saved = read_saved(file, settings)
        run = runs.setdefault(json.dumps(saved.about_run), dict(saved.about_run))
        for key, of_task in _score(saved).items():
            run.setdefault(key, {})[saved.task] = of_task
    return list(runs.values())


def _all_rows(source: dict[str, Any], outcomes: list[Outcome], benchmark: Benchmark) -> int:
    """How many rows a whole run would have. For a saved table, the benchmark and its circles say."""
    if source["kind"] != "saved":
        return int(source["rows"])
    sizes = {row.unit: row.unit_size for row in outcomes if row.unit}
    in_units = sum(sizes.values()) + sum(not row.unit for row in outcomes)
    unrotated = benchmark.kind == CIRCULAR and max(sizes.values()) == 1
    published = int(benchmark.about.get("originals" if unrotated else "rows", 0))
    return max(in_units, len(outcomes) + published - sum(row.weight for row in outcomes))


def _score(saved: Saved) -> dict[str, Any]:
    """The task's entry in each part of the results."""
    task, benchmark = saved.task, saved.benchmark
    docs = [row["doc"] for row in saved.rows]
    scores: dict[str, float] = {}
    samples = []
    for reader in READERS:
        outcomes = []
        for row, doc in zip(saved.rows, docs, strict=True):
            reading = read_doc(row["resps"][0][0], doc, reader)
            outcomes.append(Outcome.of(benchmark, Item.from_doc(doc), reading))
            filtered = {"filter": reader, "filtered_resps": [reading], "metrics": benchmark.metrics}
            samples.append(row | filtered | dict.fromkeys(benchmark.metrics, outcomes[-1]))
        scores |= {f"{name},{reader}": get_metric(benchmark, name)(outcomes) for name in benchmark.metrics}
    metadata = saved.task_config["metadata"] | {"version": int(benchmark.version)}
    source = metadata["source"].get("data", metadata["source"])  # that of `--data`, if it was given
    whole = (saved.rows_to_ask or len(docs)) if SUBSET in metadata else _all_rows(source, outcomes, benchmark)
    return {
        "results": scores,
        "configs": saved.task_config | {"task": task, "metadata": metadata},
        "versions": metadata["version"],
        "n-samples": {"original": whole, "effective": len(docs)},
        "samples": samples,
    }
