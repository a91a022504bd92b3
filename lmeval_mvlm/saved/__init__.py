"""`mvlm score`: score saved replies with the code that a live run uses.

`files` finds them and says which task and model each holds. `tables` reads those of other tools.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import map_reduce

from ..pack.benchmarks import MULTILINGUAL, Benchmark, parse_task, translations
from ..pack.errors import InputError
from ..pack.files import LONGEST_CELL
from ..pack.items import IN_REASONING, REFUSED, Item
from ..pack.languages import ENGLISH, get_language
from ..pack.metrics import get_metric, why_nan
from ..pack.settings import BLIND, GENERATE, GIVEN, SAMPLE, SUBSET, Settings
from ..pack.task_data import TaskData
from ..pack.text import sentence
from ..runs.logs import LogLine, ScoredTask, log_line
from ..runs.run import ENGLISH_ONLY, published_rows
from ..runs.spec import ResultsFile, stored_benchmark
from .files import SavedFile, earlier_results, is_our_log, log_documents, logged_rows

# What VLMEvalKit saves in place of a reply.
_SAVED_FAILURE = "Failed to obtain answer"
# What a results file says about the model and how it was asked, and so holds for the same replies read again.
_KEPT = ("config", "model_name", "system_instruction", "chat_template", "lm_eval_version")


@dataclass(frozen=True)
class Saved:
    """One task's replies."""

    task: str
    samples: list[LogLine]
    config: dict[str, Any]
    about_run: ResultsFile = field(default_factory=lambda: {"config": {"model": "saved"}})
    rows_to_ask: int | None = None  # as the earlier results counted them

    @property
    def benchmark(self) -> Benchmark:
        return stored_benchmark(self.task, self.config)


def score_files(files: Iterable[SavedFile], settings: Settings) -> list[tuple[ResultsFile, list[ScoredTask]]]:
    """One model's runs: for each set-up, what is known of it and its tasks."""
    runs: dict[str, tuple[ResultsFile, list[ScoredTask]]] = {}
    by_task = map_reduce(chain.from_iterable(map(_by_language, files)), attrgetter("task"))
    for of_task in by_task.values():
        saved = _read(of_task, settings)
        # A log without its results file still says how it was asked.
        asked = [saved.config["metadata"].get(setting) for setting in ("prompt", SUBSET, BLIND)]
        _, tasks = runs.setdefault(json.dumps([saved.about_run, asked]), (saved.about_run, []))
        tasks.append(_scored(saved))
    return list(runs.values())


def pooled_scores(tasks: Sequence[ScoredTask]) -> Iterator[tuple[str, dict[str, float], int]]:
    """The name, scores and rows of each benchmark that pools its languages and has them all here."""
    by_name = {task.name: task for task in tasks}
    for benchmark in {task.benchmark.name: task.benchmark for task in tasks}.values():
        names = list(map(benchmark.task, translations(benchmark)))
        if benchmark.pooled and by_name.keys() >= set(names):
            members = [by_name[name] for name in names]
            sizes = [len(task.samples) for task in members]
            scores = {
                key: float(np.average([task.scores[key] for task in members], weights=sizes))
                for key in members[0].scores
            }
            yield benchmark.task(MULTILINGUAL), scores, sum(sizes)


def notes_on(task: ScoredTask) -> list[str]:
    """What a reader of its scores must know."""
    benchmark, metadata = task.benchmark, task.config["metadata"]
    notes = list(map(sentence, metadata["source"].get("notes", ())))
    if len(task.samples) < task.all_rows:
        notes.append(f"The data has {task.all_rows:,} rows, so this is a partial score.")
    if metadata["sample"]:
        notes.append("These are the built-in sample's scores, not the benchmark's.")
    endings = Counter(sample["doc"].get("ending") for sample in task.samples)
    if endings[REFUSED]:
        notes.append(f"{endings[REFUSED]:,} requests failed or were refused. They count as unread.")
    if endings[IN_REASONING]:
        notes.append(
            f"{endings[IN_REASONING]:,} replies are cut off before their answer, and count as unread."
        )
    translated = task.name != benchmark.task(ENGLISH)
    if benchmark.kind.answers_are_words and translated and metadata["prompt"] is None:
        notes.append(f"{ENGLISH_ONLY}.")
    for key, score in task.scores.items():
        if math.isnan(score):
            name, _, reader = key.partition(",")
            notes.append(why_nan(name, get_metric(benchmark, name), task.readings[reader][0]))
    return list(dict.fromkeys(notes))


def _by_language(file: SavedFile) -> list[SavedFile]:
    if is_our_log(file.path):
        return [file]
    # Our own logs do without the loader and openpyxl, which are slow to import.
    from .tables import by_language

    return by_language(replace(file, rows=logged_rows(file)))


def _read(files: list[SavedFile], settings: Settings) -> Saved:
    """Read a task's one file, or its file for each split."""
    for file in files:
        if not file.rows and is_our_log(file.path):
            return _from_our_log(file, log_documents(file.path), settings)
    return _from_tables(files, settings)


def _from_our_log(file: SavedFile, log: list[LogLine], settings: Settings) -> Saved:
    try:
        saved = _from_log(file.path, log, file.task)
    except KeyError as error:
        raise InputError(f"{file.path}, or the results file beside it, has no {error} entry.") from None
    return _with_current_golds(saved, settings)


def _from_tables(files: list[SavedFile], settings: Settings) -> Saved:
    from .tables import load_saved, refuse_translation

    file = files[0]
    benchmark, language = parse_task(file.task)
    loaded, replies = load_saved(files, benchmark, language, settings)
    if file.english_assumed:
        refuse_translation(file.path, loaded)
    about = {"benchmark": benchmark.name, "language": language.code, "prompt": None}
    about_data = {"sample": settings.data == SAMPLE}
    samples = [
        log_line(row, item.to_doc() | about | about_data | _ending(reply), reply)
        for row, (item, reply) in enumerate(zip(loaded.items, replies, strict=True))
    ]
    return Saved(
        file.task, samples, {"metadata": loaded.metadata(settings) | {"prompt": None, "method": GENERATE}}
    )


def _ending(reply: str) -> dict[str, str]:
    """Mark a failed request, and a reply that a spreadsheet cut short. Both count as unread."""
    if reply.startswith(_SAVED_FAILURE):
        return {"ending": REFUSED}
    return {"ending": IN_REASONING} if len(reply) == LONGEST_CELL else {}


def _from_log(path: Path, samples: list[LogLine], task: str) -> Saved:
    found = {f"{sample['doc']['benchmark']}_{sample['doc']['language']}" for sample in samples}
    if found != {task}:
        raise InputError(f"{path} is a log of {' and '.join(sorted(found))}, not of {task} alone.")
    doc, items = samples[0]["doc"], [Item.from_doc(sample["doc"]) for sample in samples]
    earlier = earlier_results(path)
    if earlier is None:
        source = {"kind": "saved", "location": str(path.resolve()), "revision": None}
        data = SAMPLE if doc["sample"] else None
        asked = Settings(data, doc["prompt"], subset=doc.get(SUBSET), blind=doc.get(BLIND, False))
        asked = replace(asked, method=doc.get("method", GENERATE))
        metadata = TaskData(parse_task(task)[0], source, items).metadata(asked)
        del metadata["golds"]  # a log does not say
        return Saved(task, samples, {"metadata": metadata})
    counts = earlier["n-samples"][task]
    expected = min(counts.values())
    if len(samples) != expected:
        raise InputError(f"{path} has {len(samples)} rows, but the results file beside it counts {expected}.")
    # These are of all the run's tasks. With `exam`, a sweep would take this for the finished run.
    earlier["config"].pop("exam", None)
    earlier["config"].get("mvlm", {}).pop("capped", None)
    about_run = {key: earlier.get(key) for key in _KEPT}
    return Saved(task, samples, earlier["configs"][task], about_run, counts["original"])


def _with_current_golds(saved: Saved, settings: Settings) -> Saved:
    """Take the golds from the data, where `--data` is given or the log was scored under another `--golds`."""
    metadata, language = saved.config["metadata"], saved.samples[0]["doc"]["language"]
    mendable = saved.benchmark.kind.answers_are_words and language != ENGLISH
    stale = mendable and (metadata.get("golds") is None) != (settings.golds == GIVEN)
    if not (settings.data or stale):
        return saved
    from ..data.load import Loader
    from .tables import golds_in_data

    logged = TaskData(
        saved.benchmark, metadata["source"], [Item.from_doc(row["doc"]) for row in saved.samples]
    )
    data = settings.data or metadata["data"]
    try:
        if not data and logged.source["kind"] == "saved":
            raise InputError("The log does not say where its data is. Give `--data`.")
        full = Loader(data, download=False).load(saved.benchmark, get_language(language), settings)
        golds = golds_in_data(logged, full)
    except InputError:
        if settings.data or settings.golds == GIVEN:
            raise
        if not saved.benchmark.parallel:
            return saved
        source = logged.with_unchecked_golds("the log's data was not found. Give `--data`").source
        return replace(saved, config=saved.config | {"metadata": metadata | {"source": source}})
    samples = list(map(_with_golds, saved.samples, golds))
    source = full.metadata(settings)["source"]
    source.pop("alignment", None)  # the log's keys and faults are not of these golds
    facts = {"data": data, "golds": settings.golds, "source": source}
    return replace(saved, samples=samples, config=saved.config | {"metadata": metadata | facts})


def _with_golds(sample: LogLine, golds: tuple[str, ...]) -> LogLine:
    rest = {key: value for key, value in sample["doc"].items() if key != "golds"}
    several = {"golds": golds} if len(golds) > 1 else {}  # first, since a doc's `ending` has to stay last
    return sample | {"doc": several | rest | {"gold": golds[0]}, "target": golds[0]}


def _scored(saved: Saved) -> ScoredTask:
    benchmark, docs = saved.benchmark, [sample["doc"] for sample in saved.samples]
    for doc in docs:
        doc["weight"] = benchmark.weight(doc["category"])  # logs of 0.1 and 0.2 lack it
    metadata = saved.config["metadata"] | {"version": int(benchmark.version)}
    source = metadata["source"].get("data", metadata["source"])  # that of `--data`, if it was given
    if SUBSET in metadata:
        all_rows = saved.rows_to_ask or len(docs)
    elif source["kind"] != "saved":
        all_rows = int(source["rows"])
    else:
        all_rows = _rows_of_a_whole_run(docs, benchmark)
    config = saved.config | {"task": saved.task, "metadata": metadata}
    return ScoredTask(saved.task, benchmark, config, saved.samples, all_rows)


def _rows_of_a_whole_run(docs: Sequence[dict[str, Any]], benchmark: Benchmark) -> int:
    """Without the data, estimate that from the published count and the sizes of circles and pairs."""
    sizes = {doc["unit"]: doc["unit_size"] for doc in docs if doc["unit"]}
    in_whole_groups = sum(sizes.values()) + sum(not doc["unit"] for doc in docs)
    published = published_rows(benchmark, rotated=max(sizes.values(), default=1) > 1)
    return max(in_whole_groups, len(docs) + published - sum(doc["weight"] for doc in docs))
