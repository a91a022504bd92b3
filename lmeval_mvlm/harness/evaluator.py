"""lm-eval's evaluator on our tasks."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

import msgspec
from lm_eval.api import task as lm_eval_task
from lm_eval.evaluator import evaluate
from lm_eval.utils import hash_string

from ..data.load import Loader
from ..pack.readers import READERS
from ..pack.settings import Settings
from ..pack.tasks import without_overlap
from .discovery import LOADERS, task_manager
from .task import logger


def load_tasks(tasks: list[str], loader: Loader, settings: Settings) -> Any:
    sharing = LOADERS.set({loader.data: loader})
    try:
        names = without_overlap(tasks)
        return task_manager(asdict(settings) | {"subset": settings.subset or 1}, names).load(names)
    finally:
        LOADERS.reset(sharing)


def evaluate_tasks(model: Any, loaded: Any, limit: int | None, decoding: dict[str, Any], log: bool) -> Any:
    """This uses the tasks up."""
    for task in loaded["tasks"].values():
        task.set_config("generation_kwargs", decoding, update=True)
    no_bar = partial(lm_eval_task.tqdm, disable=True)  # there would be one for each task
    # Not `simple_evaluate`, which imports torch, runs pip and git, and warns of things that do not apply.
    # Each task would say why each metric is NaN. A run's notes say that once, of the figures that are shown.
    with patch.object(lm_eval_task, "tqdm", no_bar), patch.object(logger, "disabled", True):
        results = evaluate(lm=model, task_dict=loaded, limit=limit, log_samples=False)
    if log:
        results["samples"] = {name: list(_samples(task)) for name, task in loaded["tasks"].items()}
    for task in loaded["tasks"].values():
        vars(task).clear()  # it refers to itself, so its requests would pile up until a full collection
    return results | {"lm_eval_version": version("lm_eval")}


def _samples(task: Any) -> Iterator[dict[str, Any]]:
    """What `log_samples` gives. That hashes each doc for each reader and searches it for images, slowly."""
    hashes = [
        {
            "doc_hash": hash_string(msgspec.json.format(json.dumps(it.doc, ensure_ascii=False), indent=2)),
            "prompt_hash": hash_string(it.args[0]),
            "target_hash": hash_string(it.doc["gold"]),
        }
        for it in task.instances
    ]
    for reader in READERS:
        for request, hashed in zip(task.instances, hashes, strict=True):
            readings = [request.filtered_resps[reader]]
            outcomes = task.process_results(request.doc, readings)
            yield {
                "doc_id": request.doc_id,
                "doc": request.doc,
                "target": request.doc["gold"],
                "arguments": [request.args],
                "resps": [request.resps],
                "filtered_resps": readings,
                "filter": reader,
                "metrics": list(outcomes),
                **hashed,
                **outcomes,
            }
