"""lm-eval's evaluator on our tasks."""

import json
from functools import partial
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import msgspec
from lm_eval import evaluator
from tqdm import tqdm

from ..data.groups import without_overlap
from ..data.loader import Loader
from .discovery import LOADERS, task_manager


def load_tasks(tasks: list[str], loader: Loader, settings: dict[str, Any]) -> Any:
    sharing = LOADERS.set({loader.data: loader})
    try:
        names = without_overlap(tasks)
        return task_manager(settings, names).load(names)
    finally:
        LOADERS.reset(sharing)


def evaluate_tasks(model: Any, loaded: Any, limit: int | None, decoding: dict[str, Any], log: bool) -> Any:
    """This uses the tasks up."""
    for task in loaded["tasks"].values():
        task.set_config("generation_kwargs", decoding, update=True)
    # Not `simple_evaluate`, which imports torch, runs pip and git, and warns of things that do not apply.
    # It would draw a bar for each task, and search every sample for images, which our tasks have taken out.
    with (
        patch("lm_eval.api.task.tqdm", partial(tqdm, disable=True)),
        patch.object(evaluator, "LMEVAL_HASHMM", False),
        patch.object(evaluator, "json", SimpleNamespace(dumps=partial(_indented, {}))),
    ):
        results = evaluator.evaluate(lm=model, task_dict=loaded, limit=limit, log_samples=log)
    for task in loaded["tasks"].values():
        vars(task).clear()  # it refers to itself, so its requests would pile up until a full collection
    return results | {"lm_eval_version": version("lm_eval")}


def _indented(texts: dict[int, str], doc: Any, indent: int, **options: Any) -> str:
    """The text that lm-eval hashes for a doc's two log lines. `json` would indent it in Python, slowly."""
    if (text := texts.pop(id(doc), None)) is None:
        text = texts[id(doc)] = msgspec.json.format(json.dumps(doc, **options), indent=indent)
    return text
