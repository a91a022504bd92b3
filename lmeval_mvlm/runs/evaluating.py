"""The work of `mvlm run`: choose the back end, evaluate, and store the run."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..backends.arguments import read_model_arguments
from ..backends.base import ScheduledModel
from ..backends.local_model import HuggingFaceModel
from ..backends.ranks import Ranks
from ..backends.server_model import ServerModel
from ..data.loader import Loader
from ..harness.evaluator import evaluate_tasks, load_tasks
from ..pack.errors import InputError, unknown
from .folder import REPLIES, home_of, mark_finished, mark_unfinished
from .publishing import Published, publish

_LOCK, _VLLM_LOG = ".lock", "vllm.log"
# The flags that each way to run a model takes.
_OPTIONS = {
    "--engine hf": ("dtype", "device", "batch_size"),
    "--engine vllm": ("dtype", "concurrency"),
    "--base-url": ("base_url", "concurrency"),
}


@dataclass(frozen=True)
class Backend:
    name: str
    model_name: str
    arguments: dict[str, Any]
    model: ScheduledModel


def choose_backend(
    model: str, options: Mapping[str, Any], model_args: str, out: Path, engine: str | None = None
) -> Backend:
    """`options` are model arguments that have a flag of their own, None where it was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if engine not in (None, "hf", "vllm"):
        raise unknown("engine", engine, ("hf", "vllm"))
    way = f"--engine {engine}" if engine else "--base-url" if "base_url" in given else "--engine hf"
    for name in given.keys() - _OPTIONS[way]:
        fault = "needs --base-url or --engine vllm" if name == "concurrency" else f"does not go with {way}"
        raise InputError(f"--{name.replace('_', '-')} {fault}.")
    further = read_model_arguments(model_args)
    for name in further.keys() & {"model", "pretrained", "store", "log", "base_url", *given}:
        raise InputError(f"`{name}` is set by the command's own arguments. Remove it from --model-args.")
    if way == "--base-url":
        arguments = {"model": model, **given, **further}
        return Backend("mvlm-api", model, arguments, ServerModel(**arguments, store=out / REPLIES))
    arguments = {"pretrained": model, **given, **further}
    name = _model_name(model, further.get("revision"))
    if engine == "vllm":
        from ..backends.vllm_model import VllmModel  # the `openai` client is slow to import

        return Backend(
            "mvlm-api", name, arguments, VllmModel(**arguments, store=out / REPLIES, log=out / _VLLM_LOG)
        )
    return Backend("mvlm-hf", name, arguments, HuggingFaceModel(**arguments, store=out / REPLIES))


def _model_name(pretrained: str, revision: object) -> str:
    if Path(pretrained).is_dir():
        # With its parent, because `checkpoint-500` or `final` alone says little.
        path = Path(pretrained).resolve()
        return Path(path.parent.name, path.name).as_posix()
    return f"{pretrained}@{revision}" if revision else pretrained


def run_evaluation(
    backend: Backend,
    tasks: list[str],
    loader: Loader,
    settings: dict[str, Any],
    out: Path,
    limit: int | None = None,
    max_new_tokens: int | None = None,
    then: Callable[[Published], None] | None = None,
) -> Published | None:
    """Evaluate and store the run. Only the first process gets a result.

    `then` is called with it before another run can enter the folder.
    """
    started = time.time()
    model = backend.model
    if model.ranks.index > 0:
        # The first process gives the same warnings.
        logging.getLogger("lm_eval.tasks").setLevel(logging.ERROR)
    loaded = load_tasks(tasks, loader, settings)
    gen_kwargs = {"max_gen_toks": max_new_tokens} if max_new_tokens else None
    with _alone_in(out, model.ranks):
        # Any run that finishes lifts the folder's mark, but not that of another model.
        places = out, home_of(out, backend.model_name)
        for place in places:
            mark_unfinished(place, backend.model_name)
        results = evaluate_tasks(model, loaded, limit, gen_kwargs or {}, log=model.ranks.index == 0)
        if model.ranks.index > 0:
            return None
        config = {
            "model": backend.name,
            "model_args": backend.arguments,
            "limit": limit,
            "gen_kwargs": gen_kwargs,
        }
        results |= {
            "config": config | model.get_model_info(),
            "date": started,
            "model_source": backend.name,
            "total_evaluation_time_seconds": str(time.time() - started),
        }
        published = publish(results, out, backend.model_name, model.weights_known)
        for place in places:
            mark_finished(place)
        del results, loaded  # a report needs the memory
        if then:
            then(published)
    return published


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
