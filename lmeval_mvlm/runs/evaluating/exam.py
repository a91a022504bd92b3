"""What every model of a sweep, or every step of a training, is asked."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from ...backends.arguments import whole_number
from ...backends.scheduling.store import digest
from ...data.declared import SUITE, parse_task
from ...data.groups import held_by, select, without_overlap
from ...data.loader import Loader
from ...harness.evaluator import load_tasks
from ...pack.errors import InputError

_DECIDE_NOTHING = ("pretrained", "batch_size", "concurrency")  # a checkpoint may be named by another path


class Exam:
    def __init__(
        self,
        tasks: str,
        loader: Loader,
        settings: dict[str, Any],
        limit: int | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        self.tasks, self.loader, self.settings = select(tasks, loader), loader, settings
        if tasks == SUITE:
            _require_suite(self.tasks, loader)
        self.limit = None if limit is None else whole_number("limit", limit, most=10**9)
        cap = None if max_new_tokens is None else whole_number("max_new_tokens", max_new_tokens)
        self.decoding = {"max_gen_toks": cap} if cap else {}
        self._warned = False

    @contextmanager
    def warning_once(self, first_process: bool) -> Iterator[None]:
        """What the tasks say of their data and metrics is the same for each model and in each process."""
        logger = logging.getLogger("lm_eval.tasks")
        level = logger.level
        logger.setLevel(level if first_process and not self._warned else logging.ERROR)
        try:
            yield
        finally:
            logger.setLevel(level)
        self._warned = True

    def load(self) -> Any:
        """lm-eval's tasks, new for each model because they keep its replies. The loader keeps their data."""
        return load_tasks(self.tasks, self.loader, self.settings)

    def digest(self, loaded: Any, arguments: Mapping[str, Any]) -> str:
        """Of all that decides a run's scores, besides the model's files."""
        # The metadata is of a task's whole data, but a translation's subset depends on English too.
        tasks = {
            name: [task.config.metadata, [doc["id"] for doc in task.eval_docs]]
            for name, task in loaded["tasks"].items()
        }
        languages = {parse_task(name)[1] for name in tasks}
        words = {it.code: repr([asdict(it.frame), it.reader]) for it in languages}
        options = {name: repr(value) for name, value in arguments.items() if name not in _DECIDE_NOTHING}
        return digest([version("lmeval-mvlm"), tasks, words, self.limit, self.decoding, options])


def _require_suite(suite: list[str], loader: Loader) -> None:
    """It is the default, so whoever brings data of their own has likely forgotten to name the tasks."""
    absent = [task for task in suite if not loader.source(*parse_task(task))]
    if absent and (held := held_by(loader)):
        raise InputError(
            f"{loader.data} lacks {len(absent)} of the {len(suite)} tasks of `{SUITE}`, the default, such as "
            f"{absent[0]}. For those that it has, give --tasks {','.join(without_overlap(held))}"
        )
