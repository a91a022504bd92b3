"""The replies in a saved file, as the rows of a sample log."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..data.matching import UNCHECKED
from ..pack.benchmarks import Benchmark
from ..pack.errors import InputError
from ..pack.hooks import read_doc
from ..pack.items import IN_REASONING, REFUSED, Item
from ..pack.kinds import CIRCULAR
from ..pack.languages import ENGLISH, get_language
from ..pack.metrics import Outcome, get_metric
from ..pack.readers import READERS
from ..pack.settings import BLIND, GIVEN, SAMPLE, SUBSET, Settings
from ..pack.spreadsheets import LONGEST_CELL
from ..pack.task_data import TaskData
from ..pack.tasks import parse_task
from ..runs.opening import stored_benchmark
from .files import SavedFile
from .logs import Sample, as_row, earlier_results, is_ours, lmms_rows, log_documents

# What VLMEvalKit saves in place of a reply.
_SAVED_FAILURE = "Failed to obtain answer"
# What a results file says about the model and how it was asked, and so holds for the same replies read again.
_KEPT = ("config", "model_name", "system_instruction", "chat_template", "lm_eval_version")

Results = dict[str, Any]


@dataclass(frozen=True)
class Saved:
    task: str
    rows: list[dict[str, Any]]  # as in a sample log: doc_id, doc, resps and arguments
    task_config: dict[str, Any]
    about_run: dict[str, Any] = field(default_factory=lambda: {"config": {"model": "saved"}})
    rows_to_ask: int | None = None  # as the earlier results counted them

    @property
    def benchmark(self) -> Benchmark:
        return stored_benchmark(self.task, self.task_config)


def read_saved(file: SavedFile, settings: Settings) -> Saved:
    path, is_lines = file.path, file.path.suffix.lower() == ".jsonl"
    rows = lmms_rows(path) if is_lines else []
    log = log_documents(path) if is_lines and not rows else []
    if not log or not is_ours(log[0]):
        return _from_table(file, rows or list(map(as_row, log)), settings)
    try:
        saved = _from_log(path, log, file.task)
    except KeyError as error:
        raise InputError(f"{path}, or the results file beside it, has no {error} entry.") from None
    return _with_current_golds(saved, settings)


def _from_table(file: SavedFile, logged: list[dict[str, Any]], settings: Settings) -> Saved:
    # Our own logs do without the loader and openpyxl, which are slow to import.
    from .tables import load_saved, refuse_translation

    task = file.task
    benchmark, language = parse_task(task)
    loaded, replies = load_saved(file.path, logged, benchmark, language, settings)
    if file.english_assumed:
        refuse_translation(file.path, loaded)
    about = {
        "benchmark": benchmark.name,
        "language": language.code,
        "prompt": None,
        "sample": settings.data == SAMPLE,
    }
    rows = [
        {
            "doc_id": row,
            "doc": item.to_doc() | about | _ending(reply),
            "target": item.gold,
            "arguments": [],
            "resps": [[reply]],
        }
        for row, (item, reply) in enumerate(zip(loaded.items, replies, strict=True))
    ]
    return Saved(task, rows, {"metadata": loaded.metadata(settings) | {"prompt": None}})


def _ending(reply: str) -> dict[str, str]:
    """What a saved reply shows of its own fate. One that lost its end is unread, like one still thinking."""
    if reply.startswith(_SAVED_FAILURE):
        return {"ending": REFUSED}
    return {"ending": IN_REASONING} if len(reply) == LONGEST_CELL else {}


def _from_log(path: Path, logged: list[Sample], task: str) -> Saved:
    found = {f"{row['doc']['benchmark']}_{row['doc']['language']}" for row in logged}
    if found != {task}:
        raise InputError(f"{path} is a log of {' and '.join(sorted(found))}, not of {task} alone.")
    rows = [row | {"arguments": _as_requested(row["arguments"])} for row in logged]
    doc, items = logged[0]["doc"], [Item.from_doc(row["doc"]) for row in logged]
    earlier = earlier_results(path)
    if earlier is None:
        source = {"kind": "saved", "location": str(path.resolve()), "revision": None}
        data = SAMPLE if doc["sample"] else None
        asked = Settings(data, doc["prompt"], subset=doc.get(SUBSET), blind=doc.get(BLIND, False))
        metadata = TaskData(parse_task(task)[0], source, items).metadata(asked)
        del metadata["golds"]  # a log does not say
        return Saved(task, rows, {"metadata": metadata})
    expected = min(earlier["n-samples"][task].values())
    if len(rows) != expected:
        raise InputError(f"{path} has {len(rows)} rows, but the results file beside it counts {expected}.")
    # These are of all the run's tasks. With `exam`, a sweep would take this for the finished run.
    earlier["config"].pop("exam", None)
    earlier["config"].get("mvlm", {}).pop("capped", None)
    about_run = {key: earlier.get(key) for key in _KEPT}
    return Saved(task, rows, earlier["configs"][task], about_run, earlier["n-samples"][task]["original"])


def _with_current_golds(saved: Saved, settings: Settings) -> Saved:
    """A log has the golds of its own day. Those of `--data`, or of its run's data, may have been mended."""
    metadata, doc = saved.task_config["metadata"], saved.rows[0]["doc"]
    mendable = saved.benchmark.kind.answers_are_words and doc["language"] != ENGLISH
    stale = mendable and (metadata.get("golds") is None) != (settings.golds == GIVEN)
    if not (settings.data or stale):
        return saved
    from ..data.load import Loader
    from .tables import golds_in_data

    logged = TaskData(saved.benchmark, metadata["source"], [Item.from_doc(row["doc"]) for row in saved.rows])
    data, language = settings.data or metadata["data"], get_language(doc["language"])
    try:
        if not data and logged.source["kind"] == "saved":
            raise InputError("The log does not say where its data is. Give `--data`.")
        full = Loader(data, download=False).load(saved.benchmark, language, settings)
        golds = golds_in_data(logged, full)
    except InputError:
        if settings.data or settings.golds == GIVEN:
            raise
        source = logged.noting(f"{UNCHECKED}: this log needs `--data` for that").source
        return replace(saved, task_config=saved.task_config | {"metadata": metadata | {"source": source}})
    rows = [
        row | {"doc": row["doc"] | {"gold": it}, "target": it}
        for row, it in zip(saved.rows, golds, strict=True)
    ]
    facts = {"data": data, "golds": settings.golds, "source": full.metadata(settings)["source"]}
    return replace(saved, rows=rows, task_config=saved.task_config | {"metadata": metadata | facts})


def _as_requested(logged: dict[str, dict[str, Any]]) -> list[list[Any]]:
    """lm-eval numbers a request's arguments as it logs them, and will do so again."""
    return [list(arguments.values()) for arguments in logged.values()]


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
    for doc in docs:
        doc.setdefault("weight", benchmark.weight(doc["category"]))
    scores: dict[str, float] = {}
    samples = []
    for reader in READERS:
        outcomes = []
        for row, doc in zip(saved.rows, docs, strict=True):
            reading = read_doc(row["resps"][0][0], doc, reader, benchmark.kind)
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
