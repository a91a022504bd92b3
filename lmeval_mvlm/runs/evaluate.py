"""The work of `mvlm run` and of `evaluate`: ask a model the tasks, and store its run.

tasks → requests → `Model.answer` → replies → sample logs and results. lm-eval's evaluator is not needed for
that, and would keep some thirty objects for each row.
"""

import gc
import json
import logging
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..backends.arguments import whole_number
from ..backends.distributed import Ranks
from ..backends.model import describe_replies
from ..backends.request import Reply, Request
from ..backends.store import digest
from ..data.load import Loader, held_by, select
from ..data.task import Task
from ..pack.benchmarks import SUITE
from ..pack.errors import InputError
from ..pack.items import Items
from ..pack.prompts import IMAGE_PLACEHOLDER
from ..pack.settings import MAX_NEW_TOKENS, Settings
from ..pack.tasks import parse_task, without_overlap
from .choose import Backend
from .folder import (
    REPLIES,
    home_of,
    is_unfinished,
    log_of,
    mark_finished,
    mark_unfinished,
    own_results,
    variant_of,
)
from .logs import ScoredTask, sample_of
from .saving import Results, saving_to
from .spec import CAP, SET_UP, Aspect, RunSpec

logger = logging.getLogger("lm_eval.tasks.mvlm")

_LOCK = ".lock"
_DECIDE_NOTHING = ("pretrained", "batch_size", "concurrency")  # a checkpoint may be named by another path


class Plan:
    """What every model of a sweep, or every step of a training, is asked. Its files are read once."""

    def __init__(
        self,
        tasks: str,
        loader: Loader,
        settings: Settings,
        limit: int | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        self.names, self.loader, self.settings = select(tasks, loader), loader, settings
        if tasks == SUITE:
            _require_suite(self.names, loader)
        self.limit = None if limit is None else whole_number("limit", limit, most=10**9)
        self.cap = None if max_new_tokens is None else whole_number("max_new_tokens", max_new_tokens)
        self.tasks: list[Task] = []

    def load(self) -> None:
        """Read the data, unless that is done. It is slow, so all else is checked before."""
        if self.tasks:
            return
        self.tasks = [Task(name, self.loader, self.settings) for name in self.names]
        for task in self.tasks:
            for note in task.notes:
                logger.warning("%s: %s.", task.name, note)

    def items(self, task: Task) -> Items:
        return task.items[: self.limit]

    def requests(self, task: Task) -> list[Request]:
        cap, is_final = self.cap or MAX_NEW_TOKENS, self.cap is not None
        return [
            Request(task.prompt(item), task.pictures(item), cap, task.system, cap_is_final=is_final)
            for item in self.items(task)
        ]

    @property
    def decoding(self) -> dict[str, Any]:
        """Greedy decoding, in the words of lm-eval's `generation_kwargs`."""
        cap = self.cap or MAX_NEW_TOKENS
        return {"until": [], "do_sample": False, "temperature": 0.0, CAP: cap, "repetition_penalty": 1.0}

    def digest(self, model_arguments: Mapping[str, Any]) -> str:
        """Of all that decides a run's scores, besides the model's files."""
        # The metadata is of a task's whole data, but a translation's subset depends on English too.
        tasks = {task.name: [task.metadata, [item.id for item in task.items]] for task in self.tasks}
        languages = {task.language for task in self.tasks}
        words = {language.code: repr([asdict(language.frame), language.reader]) for language in languages}
        arguments = {
            name: repr(value) for name, value in model_arguments.items() if name not in _DECIDE_NOTHING
        }
        return digest([version("lmeval-mvlm"), tasks, words, self.limit, self.cap, arguments])


def _require_suite(suite: list[str], loader: Loader) -> None:
    """It is the default, so whoever brings data of their own has likely forgotten to name the tasks."""
    absent = [task for task in suite if not loader.source(*parse_task(task))]
    if absent and (held := held_by(loader)):
        raise InputError(
            f"{loader.data} lacks {len(absent)} of the {len(suite)} tasks of `{SUITE}`, the default, such as "
            f"{absent[0]}. For those that it has, give --tasks {','.join(without_overlap(held))}"
        )


def run_models(backends: list[Backend], plan: Plan, out: Path) -> list[Path]:
    """Evaluate the models of one command in turn, and give their results files to the first process.

    This empties `backends`, so that each model is freed before the next is loaded.
    """
    count, is_first_process = len(backends), backends[0].model.ranks.index == 0
    is_sweep = count > 1
    if is_sweep:
        _require_own_homes(backends, out)
        for backend in backends:  # a slip in the last name must not wait for the other models
            backend.model.require_files()

    plan.load()

    def say(line: str) -> None:
        if is_first_process:
            print(line, file=sys.stderr, flush=True)

    files = []
    while backends:
        backend = backends.pop(0)
        if is_sweep:
            say(f"{backend.model_name} ({count - len(backends)} of {count})")
        if is_sweep and (file := backend.model.ranks.from_first(partial(_finished, backend, plan, out))):
            say("Skipped: it has been run in the same way.")
            mark_finished(out)
        else:
            file = run_model(backend, plan, out)
            say(describe_replies(backend.model.info()))
        if file and is_first_process:
            files.append(file)
        del backend
        if is_sweep:
            free_models()
    return files


def run_model(backend: Backend, plan: Plan, out: Path) -> Path | None:
    """Ask one model, and add its run to `out`. Only the first process gets the results file."""
    started, model = time.time(), backend.model
    is_first_process, variant = model.ranks.index == 0, variant_of(plan.settings)
    plan.load()
    requests = [request for task in plan.tasks for request in plan.requests(task)]
    rows = [(task.name, item.id) for task in plan.tasks for item in plan.items(task)]
    # Any run that finishes lifts the folder's mark, but not that of another model.
    marked = (out, home_of(out, backend.model_name, variant)) if is_first_process else ()
    with _alone_in(out, model.ranks):
        for place in marked:
            mark_unfinished(place, backend.model_name)
        replies = model.answer(requests, rows)
        if not is_first_process:
            return None
        scored, about = _scored(plan, requests, replies), _about(backend, plan, started)
        with saving_to(out) as writer:
            file = writer.add(
                backend.model_name, about, scored, partial(_stays, model.weights_known), variant
            )
        for place in marked:
            mark_finished(place)
    return file


def _scored(plan: Plan, requests: Sequence[Request], replies: Sequence[Reply]) -> Iterator[ScoredTask]:
    """One task at a time, so that only its lines are in memory."""
    answered, decoding = zip(requests, replies, strict=True), plan.decoding
    for task in plan.tasks:
        docs, samples = task.docs(plan.limit), []
        for row, (doc, (request, reply)) in enumerate(zip(docs, islice(answered, len(docs)), strict=True)):
            doc["ending"] = reply.ending
            samples.append(sample_of(row, doc, reply.text, _as_lm_eval_asks(request, decoding)))
        config = {
            "task": task.name,
            "dataset_kwargs": {"benchmark": task.benchmark.name, "language": task.language.code},
            "output_type": "generate_until",
            "num_fewshot": 0,
            "generation_kwargs": decoding,
            "metadata": task.metadata,
        }
        yield ScoredTask(task.name, task.benchmark, config, samples, len(task.items))


def _as_lm_eval_asks(request: Request, decoding: Mapping[str, Any]) -> list[Any]:
    context = (request.system or "") + IMAGE_PLACEHOLDER * len(request.images) + request.text
    media = [{"visual": [picture.digest for picture in request.images]}] if request.images else []
    return [context, decoding, *media]


def _about(backend: Backend, plan: Plan, started: float) -> Results:
    return {
        "lm_eval_version": version("lm_eval"),
        "config": {
            "model": backend.name,
            "model_args": backend.arguments,
            "limit": plan.limit,
            "gen_kwargs": {CAP: plan.cap} if plan.cap else None,
            "step": backend.step,
            "exam": plan.digest(backend.arguments),
            "mvlm": backend.model.info(),
        },
        "date": started,
        "model_source": backend.name,
        "total_evaluation_time_seconds": str(time.time() - started),
    }


def _stays(weights_known: bool, old: RunSpec, new: RunSpec) -> bool:
    """An earlier run joins the new one only if it surely asked the same model other tasks alike."""
    return (
        weights_known and not old.diff(new, *SET_UP, Aspect.ROWS) and old.tasks.keys().isdisjoint(new.tasks)
    )


def _finished(backend: Backend, plan: Plan, out: Path) -> Path | None:
    """The results of this very plan and checkpoint, if they are whole. Refused rows are asked again."""
    home = home_of(out, backend.model_name, variant_of(plan.settings))
    if is_unfinished(home):
        return None
    for file in own_results(home):
        with suppress(LookupError, TypeError, ValueError):
            config = json.loads(file.read_bytes())["config"]
            whole = not config["mvlm"]["refused"] and all(log_of(file, name).is_file() for name in plan.names)
            same_plan = config["exam"] == plan.digest(backend.arguments)
            if whole and same_plan and backend.model.has_files_of(config["mvlm"]["engine"]):
                return file
    return None


def _require_own_homes(backends: list[Backend], out: Path) -> None:
    seen: dict[Path, object] = {}
    for backend in backends:
        given = backend.arguments.get("pretrained", backend.model_name)
        home = home_of(out, backend.model_name)
        if home in seen:
            raise InputError(
                f"{seen[home]} and {given} would both be kept as {backend.model_name}. Rename one, or give "
                "each an --out of its own."
            )
        seen[home] = given


def free_models() -> None:
    """A network is full of cycles, so its memory would wait for a later collection."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


@contextmanager
def _alone_in(out: Path, ranks: Ranks) -> Iterator[None]:
    """Wait for any other run in the folder. The system lifts the lock of one that was killed."""
    (out / REPLIES).mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        if ranks.index == 0:
            lock = FileLock(out / REPLIES / _LOCK)
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                print(f"Another run is using {out}. Waiting for it to end.", file=sys.stderr, flush=True)
                held.enter_context(lock)
        ranks.exchange(None)
        yield
